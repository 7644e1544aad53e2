"""A folder in, a study out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from veracity.describe.fact import Fact
from veracity.errors import VeracityError
from veracity.ingest.features import read_features
from veracity.ingest.gather import gather, usual_rate
from veracity.ingest.labels import require_classes
from veracity.ingest.spool import SpooledChannel
from veracity.ingest.workbooks import read_workbooks
from veracity.io import limits
from veracity.io.layouts import Workbooks
from veracity.io.settings import Recordings
from veracity.io.settings_file import Settings, read_layout
from veracity.params import Params
from veracity.study.study import SIMULATED_MARKER, Study
from veracity.text import printable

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
    """Read the study that the folder's `study.yaml` describes, at `rate` frames a second or, if None, at its own.

    Nothing is cleaned. Trials have the labels that `study.yaml` gives, if any. `labelled=True` insists on what training
    needs, which is a label for each trial and two classes; with `labelled=False`, any trial may lack its label.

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
    """The study without its channels, and those, which wait under `scratch` or in the system's temporary folder."""
    if rate is not None and not 0 < rate <= limits.FASTEST_HZ:
        raise VeracityError(f"the rate is {rate:g} Hz, but must be above 0 and at most {limits.FASTEST_HZ:g}")
    with TemporaryDirectory(dir=scratch) as spool:
        try:
            opened = _read(Path(folder).expanduser(), rate, labelled, Path(spool).absolute(), settings)
        except OSError as error:
            raise VeracityError(printable(f"{error.filename or folder}: {error.strerror or error}")) from None
        except VeracityError as error:
            # Messages quote the user's files, and go to a terminal.
            raise type(error)(printable(str(error))) from None
        yield opened


def _read(
    folder: Path, rate: float | None, needs_classes: bool | None, scratch: Path, settings: Settings | None
) -> tuple[Study, dict[str, SpooledChannel]]:
    if not folder.is_dir():
        problem = "this is a file; give the folder that holds it" if folder.exists() else "no such folder"
        raise VeracityError(f"{folder}: {problem}")
    layout = read_layout(folder, settings)
    labelled = layout.has_labels if needs_classes is None else needs_classes
    if isinstance(layout, Recordings):
        from veracity.ingest.recordings import read_recordings  # a study of workbooks starts sooner without it

        parts = read_recordings(folder, layout, rate, scratch, labelled=labelled)
    else:
        parts = [read_workbooks(folder, layout, labelled=labelled)]
    rate = float(rate or usual_rate(parts, []))
    for at, part in enumerate(parts):
        parts[at] = part.as_frames(rate, folder, scratch) if part.samples else part
    study, channels = gather(parts, layout, folder, rate)
    classes = study.trials["label"].unique()
    if needs_classes or (labelled and len(classes) > 1):
        require_classes(classes, folder, named=bool(layout.labels))
    if isinstance(layout, Workbooks):
        features = read_features(folder, layout, study.trials, labelled=labelled) if layout.features else None
        study = replace(study, features=features, recorded_rate=layout.rate)
    study = replace(study, facts={key: Fact(value, "stated") for key, value in layout.stated_facts.items()})
    return replace(study, simulated=(folder / SIMULATED_MARKER).is_file()), channels
