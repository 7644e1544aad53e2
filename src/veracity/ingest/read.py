"""A folder in, a study out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from veracity.describe.fact import Fact
from veracity.describe.facts import Given, conflicts
from veracity.errors import VeracityError
from veracity.ingest.features import read_features
from veracity.ingest.gather import gather, require_trials, usual_rate
from veracity.ingest.labels import LabelError, require_two_classes
from veracity.ingest.parsing import Source
from veracity.ingest.spool import SpooledChannel
from veracity.ingest.workbooks import WorkbooksSource
from veracity.io import limits
from veracity.io.files import SETTINGS
from veracity.io.layouts import Workbooks
from veracity.io.settings import Layout
from veracity.io.settings_file import Settings, read_layout
from veracity.io.vendors import WEARER
from veracity.params import Params
from veracity.study.study import SIMULATED_MARKER, Study
from veracity.text import listed, printable

RATE: float = Params.of().typed("ingest.rate", float)


def read_study(
    folder: str | Path,
    rate: float | None = RATE,
    *,
    labelled: bool | None = None,
    settings: Settings | None = None,
    cache: Path | None = None,
    fallbacks: Mapping[str, Fact] | None = None,
) -> Study:
    """Read the study that a `study.yaml` describes. Nothing is cleaned.

    Parameters
    ----------
    folder
        Where the recordings are.
    rate
        Frames a second; None for the tracker's own.
    labelled
        True insists on two classes, as training does. With False, a trial that lacks its label is kept.
        By default the trials have the labels that `study.yaml` gives, if any.
    settings
        The path of the `study.yaml`, or its contents as a mapping. By default it is the one in `folder`.
    cache
        A folder that keeps what was parsed at a `rate`, so that another label or filter needs no parsing.
    fallbacks
        A saved model's facts. They stand in for those that would be worked out from the folder's other files.

    Returns
    -------
    Study
        Its `facts` say how the files were read, and its `dropped` which trials were left out and why.

    Examples
    --------
    >>> _ = Path("ann.csv").write_text("Trial,Time,Pupil\\n1,0,3.1\\n1,20,3.2\\n")
    >>> _ = Path("study.yaml").write_text(
    ...     "{layout: table, files: '{observer}.csv', time_unit: ms, columns: {trial: Trial, time: Time, left: Pupil}}"
    ... )
    >>> vr.read_study(".", rate=50).samples()[["observer", "trial", "time_ms", "left"]].to_numpy().tolist()
    [['ann', '1', 0.0, 3.1], ['ann', '1', 20.0, 3.2]]
    """
    with open_study(folder, rate, labelled, settings=settings, cache=cache, fallbacks=fallbacks) as (study, channels):
        return replace(study, channels={name: channel[:] for name, channel in channels.items()})


@contextmanager
def open_study(
    folder: str | Path,
    rate: float | None,
    labelled: bool | None,
    scratch: Path | None = None,
    *,
    settings: Settings | None = None,
    cache: Path | None = None,
    fallbacks: Mapping[str, Fact] | None = None,
) -> Iterator[tuple[Study, dict[str, SpooledChannel]]]:
    """As `read_study`, but the channels come apart, and wait under `scratch` or in the system's temporary folder."""
    if rate is not None and not 0 < rate <= limits.FASTEST_HZ:
        raise VeracityError(f"the rate is {rate:g} Hz, but must be above 0 and at most {limits.FASTEST_HZ:g}")
    folder = Path(folder).expanduser()
    with TemporaryDirectory(dir=scratch) as spool:
        try:
            if not folder.is_dir():
                problem = "this is a file; give the folder that holds it" if folder.exists() else "no such folder"
                raise VeracityError(f"{folder}: {problem}")
            layout = read_layout(folder, settings)
            if labelled and not layout.can_label:
                raise _no_labels(layout, settings if isinstance(settings, str | Path) else folder / SETTINGS)
            given = Given(layout.stated_facts, dict(fallbacks or {}))
            has_labels = layout.has_labels if labelled is None else labelled
            source = _kind_of_source(layout)(folder, layout, given, rate, Path(spool).absolute(), has_labels)
            study, channels = _read(source, cache)
            if labelled:
                require_two_classes(study.trials["label"].unique(), folder)
        except OSError as error:
            raise VeracityError(printable(f"{error.filename or folder}: {error.strerror or error}")) from None
        except VeracityError as error:
            # Messages quote the user's files, and go to a terminal.
            raise type(error)(printable(str(error))) from None
        yield study, channels


def _kind_of_source(layout: Layout) -> type[Source]:
    if isinstance(layout, Workbooks):
        return WorkbooksSource
    from veracity.ingest.recordings import RecordingsSource  # a study of workbooks starts sooner without it

    return RecordingsSource


def _no_labels(layout: Layout, place: str | Path) -> LabelError:
    if isinstance(layout, Workbooks):
        return LabelError(f"{place}: training needs `labels`, the sheets of each class")
    return LabelError(f"{place}: training needs a `label` under `columns`, or `labels`")


def _read(source: Source, cache: Path | None) -> tuple[Study, dict[str, SpooledChannel]]:
    folder = source.folder
    layout = source.layout
    parsed = source.parsed(cache)
    require_trials(parsed.chosen, folder, parsed.notes)
    rate = float(source.rate or usual_rate(parsed.parts, parsed.chosen, []))
    parts = parsed.parts
    for at, told in enumerate(parsed.told):
        if parts[at].samples and len(told.onset):
            parts[at] = parts[at].as_frames(told.onset, layout.epochs, rate, source.scratch)
    used = [part for part, told in zip(parts, parsed.told, strict=True) if len(told.onset)]
    notes = [*parsed.notes, *conflicts(parsed.facts, [part.evidence for part in used])]

    study, channels = gather(parts, parsed.chosen, layout, folder, rate, parsed.facts, notes)
    if isinstance(layout, Workbooks):
        features = read_features(folder, layout, study.trials, labelled=source.labelled) if layout.features else None
        study = replace(study, features=features, recorded_rate=layout.rate)
    is_simulated = (folder / SIMULATED_MARKER).is_file()
    return replace(study, simulated=is_simulated, notes=(*study.notes, *_of_wearers(study))), channels


def _of_wearers(study: Study) -> list[str]:
    """Pupil Cloud names its folders for the recordings, so a path does not tell the people apart."""
    if WEARER not in study.trials:
        return []
    wearers = study.trials.groupby("observer", sort=False)[WEARER].nunique()
    pooled = listed(wearers.index[wearers > 1], 4)
    return [f"several wearers count as one observer ({pooled}): name `columns.observer: {WEARER}`"] if pooled else []
