"""New recordings, read, cut and cleaned as a saved model's own study was, or refused."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from veracity.describe.fact import Fact
from veracity.errors import VeracityError
from veracity.ingest.read import read_study
from veracity.io.layouts import Workbooks
from veracity.io.settings import Recordings
from veracity.io.settings_file import Settings, read_layout
from veracity.saved.description import Description
from veracity.saved.older_units import at_usual_size
from veracity.saved.sizes import check_sizes, in_models_terms, require_told_units
from veracity.signals.cut import cut, frames_to_keep, lengths_from_onset
from veracity.signals.exclude import NO_RULES
from veracity.signals.prepare import Preprocessing
from veracity.signals.repair import CleanParams
from veracity.signals.units import observer_sizes, observers_named
from veracity.study.study import EYES, Study

# A slower tracker's last sample comes earlier. It is held for at most this many seconds, and this share of the window.
_SHORTFALL = 0.1
_ROUNDING = 1e-6  # frames
_READ_ALIKE = ("missing", "clock", "timestamps")  # the facts that reading would otherwise take from the whole folder
_SCALE_FREE = ("minmax", "observer")  # the values of normalize.method under which no unit matters


class _OlderCleanParams(CleanParams):
    follows_the_pupil = False


def read_for(description: Description, folder: str | Path, settings: str | Path | None) -> Study:
    """See `SavedModel.read_study`."""
    folder = Path(folder).expanduser()
    layout: Settings | None = settings
    if description.older and description.older.format == 1 and folder.is_dir():
        layout = _as_format_1_read(read_layout(folder, settings))
    values = {key: description.fact(key) for key in _READ_ALIKE if key in description.facts}
    # Never `false`: z-scores would then be read as sizes with many lost samples, where they should be refused.
    if description.signed:
        values["pupil.signed"] = True
    fallbacks = {key: Fact(value, "assumed", "as in the model's own study") for key, value in values.items()}
    return read_study(folder, description.rate, labelled=False, settings=layout, fallbacks=fallbacks)


def cleaned_for(description: Description, study: Study, scaling: str) -> Study:
    """The usable trials, indexed by their position in `study`, for a model that reads traces under this `scaling`."""
    scale_free = scaling in _SCALE_FREE
    preprocessing = _for_new_trials(description, scale_free)
    older = description.older
    channels = {name: study.channels[name] for name in (*EYES, "repaired") if name in study.channels}
    study = replace(study, trials=study.trials.reset_index(drop=True), channels=channels)
    study = _with_sign(description, study)
    if older and older.format == 1:
        study = _from_first_frame(study)
    if preprocessing.strict.before and not study.trials["onset"].any():
        raise VeracityError(
            f"{study.name}: the model takes its baseline from before the onset, but these trials start at theirs. "
            "Export them with what came before, or say where the onset is with `epochs` in study.yaml"
        )
    study = _on_clock(study, description.rate, frames_to_keep(study, preprocessing.strict))
    study = in_models_terms(description, study, scale_free)
    if older and older.size_groups:
        sizes = observer_sizes(cut(study, preprocessing.strict))
        exactly = description.between_observers and not scale_free
        return preprocessing.cleaned(at_usual_size(study, sizes, older.size_groups, exactly=exactly), "strict")
    if not older:
        require_told_units(study, preprocessing.clean.units)
    cleaned = preprocessing.cleaned(study, "strict")
    return cleaned if scale_free or not len(cleaned) else check_sizes(description, cleaned)


def _for_new_trials(description: Description, scale_free: bool) -> Preprocessing:
    """Without the rules of `exclude`, and with any cleaned study's own rules left standing.

    New trials may lack the variables, and a rule such as `baseline_z` would make one trial depend on the others.
    """
    preprocessing = description.preprocessing
    cleaning = _OlderCleanParams(**dict(preprocessing.clean)) if description.older else preprocessing.clean
    if scale_free:
        cleaning = cleaning.model_copy(update={"units": ()})
    given = frozenset(f"clean.{name}" for name, _ in cleaning if name != "units")
    return preprocessing.model_copy(update={"clean": cleaning, "exclude": NO_RULES, "given": given})


def _with_sign(description: Description, study: Study) -> Study:
    if study.signed and not description.signed:
        negative = np.logical_or(*(study.channels[eye] < 0 for eye in EYES))
        if negative.any():
            theirs = study.trials["observer"].iloc[np.unique(study.owners[negative])]
            raise VeracityError(
                f"{study.name}: the model learnt from pupil sizes, but there are z-scores or changes from a baseline "
                f"for {observers_named(theirs)}"
            )
    return replace(study, signed=description.signed)


def _as_format_1_read(layout: Workbooks | Recordings) -> Workbooks | Recordings:
    """It counted from each trial's first sample, as on a clock that runs on, and took timestamps as given."""
    if isinstance(layout, Workbooks):
        return layout
    return layout.model_copy(update={"clock": layout.clock or "session", "timestamps": layout.timestamps or "exact"})


def _from_first_frame(study: Study) -> Study:
    """Format 1 knew no onset: a trial began with its first sample, whatever its clock read."""
    trials = study.trials
    if not trials["onset"].any():
        return study
    if "recorded" in trials:
        trials = trials.assign(recorded=trials["recorded"] + trials["onset"])
    note = (
        "this model, of format 1, counts from each trial's first sample and not from its onset, as it did in training"
    )
    return replace(study, trials=trials.assign(onset=0), notes=(*study.notes, note))


def _on_clock(study: Study, rate: float, window: int) -> Study:
    """At `rate`, by lines between the frames; and with the trials that only just fall short of `window` made up."""
    step = study.rate / rate  # of the study's frames, from one of the model's to the next
    onsets = study.trials["onset"].to_numpy()
    lengths = lengths_from_onset(study)
    before = np.floor(onsets / step + _ROUNDING).astype(np.int64)
    after = np.floor(lengths / step + _ROUNDING).astype(np.int64)
    least = window - _SHORTFALL * min(rate, window)
    after[(after >= least) & (after < window)] = window
    if step == 1 and (after == lengths).all():
        return study

    frames = np.where(lengths > 0, before + after, 0)
    owners = np.repeat(np.arange(len(study)), frames)
    new_onsets = np.cumsum(frames) - frames + before
    from_onset = np.arange(frames.sum()) - new_onsets[owners]
    position = np.clip(onsets[owners] + from_onset * step, 0, (onsets + lengths - 1)[owners])
    earlier = study.offsets[owners] + np.floor(position).astype(np.int64)
    later = study.offsets[owners] + np.ceil(position).astype(np.int64)
    share = position % 1
    channels = {name: each[earlier] + share * (each[later] - each[earlier]) for name, each in study.channels.items()}
    study = study.with_frames(frames, np.minimum(before, frames), channels)
    # The trials now end where their recordings do, and a cleaned study's cut is in frames of another rate.
    trials = study.trials.drop(columns="recorded", errors="ignore")
    cleaning = study.cleaning and {**study.cleaning, "extent": "uncut"}
    return replace(study, rate=rate, trials=trials, cleaning=cleaning)
