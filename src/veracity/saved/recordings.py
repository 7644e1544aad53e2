"""New recordings, brought to a saved model's clock, window and unit, or refused."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from veracity.errors import VeracityError
from veracity.saved.description import Description
from veracity.signals.cut import cut, frames_to_keep, lengths_from_onset
from veracity.signals.units import conversions, observer_sizes
from veracity.study.study import EYES, Study
from veracity.text import listed

# A slower tracker's last sample comes earlier. It is held for at most this many seconds, and this share of the window.
_SHORTFALL = 0.1
# Pupils this many times larger or smaller are in another unit. Signed changes vary more among people than sizes do.
_OTHER_UNIT, _OTHER_SIGNED_UNIT = 3, 8
_EXACT_FACTORS = (1000, 0.001)  # between metres and millimetres


def cleaned_for(description: Description, study: Study, scaling: str) -> Study:
    """The usable trials, indexed by their position in `study`, for a model that reads traces under this `scaling`."""
    preprocessing = description.preprocessing
    channels = {name: study.channels[name] for name in (*EYES, "repaired") if name in study.channels}
    study = replace(study, trials=study.trials.reset_index(drop=True), channels=channels)
    study = _with_sign(description, study)
    if preprocessing.strict.before and not study.trials["onset"].any():
        raise VeracityError(
            f"{study.name}: the model takes its baseline from before the onset, but these trials start at theirs. "
            "Export them with what came before, or say where the onset is with `epochs` in study.yaml"
        )
    study = _on_clock(study, description.rate, frames_to_keep(study, preprocessing.strict))
    cleaned = preprocessing.cleaned(study, "strict")
    if scaling not in ("minmax", "observer") and len(cleaned):
        _check_units(description, study, cleaned)
    return cleaned


def observers(names: Iterable[str]) -> str:
    names = sorted(set(names))
    return f"observer{'s' * (len(names) > 1)} {listed(names)}"


def _with_sign(description: Description, study: Study) -> Study:
    if study.signed and not description.signed:
        negative = np.logical_or(*(study.channels[eye] < 0 for eye in EYES))
        if negative.any():
            raise VeracityError(
                f"{study.name}: the model learnt from pupil sizes, but there are z-scores or changes from a baseline "
                f"for {observers(study.trials['observer'].iloc[np.unique(study.owners[negative])])}"
            )
    return replace(study, signed=description.signed)


def _on_clock(study: Study, rate: float, window: int) -> Study:
    """At `rate`, by lines between the frames; and with the trials that only just fall short of `window` made up."""
    step, onsets, lengths = study.rate / rate, study.trials["onset"].to_numpy(), lengths_from_onset(study)
    before, after = (np.floor(frames / step + 1e-6).astype(np.int64) for frames in (onsets, lengths))
    after[(after < window) & (after >= window - _SHORTFALL * min(rate, window))] = window
    if step == 1 and (after == lengths).all():
        return study
    frames = np.where(lengths > 0, before + after, 0)
    owners = np.repeat(np.arange(len(study)), frames)
    from_onset = np.arange(frames.sum()) - (np.cumsum(frames) - frames + before)[owners]
    at = np.clip(onsets[owners] + from_onset * step, 0, study.lengths[owners] - 1)
    low, high = (study.offsets[owners] + end(at).astype(np.int64) for end in (np.floor, np.ceil))
    channels = {name: each[low] + at % 1 * (each[high] - each[low]) for name, each in study.channels.items()}
    return replace(study.with_frames(frames, np.minimum(before, frames), channels), rate=rate)


def _check_units(description: Description, study: Study, cleaned: Study) -> None:
    preprocessing, advice = description.preprocessing, "Convert them to the same unit"
    if preprocessing.clean.units:
        # Cleaning converts an unknown unit by making the observer's size the usual one, which erases what tells
        # observers apart.
        if description.between_observers:
            factors = conversions(observer_sizes(cut(study, preprocessing.strict)), preprocessing.clean.units)  # type: ignore[arg-type]
            if len(unknown := factors.index[~factors.isin(_EXACT_FACTORS)]):
                raise VeracityError(
                    f"{study.name}: the model tells observers apart by pupils of about {description.mean_pupil:.4g}, "
                    f"but those of {observers(unknown)} are in another unit. {advice}"
                )
        return
    names, of_trials = np.unique(cleaned.trials["observer"].to_numpy(str), return_inverse=True)
    of_frames = of_trials[cleaned.owners]
    sizes = np.bincount(of_frames, absolute_pupil(cleaned)) / np.bincount(of_frames)
    has_negatives = np.bincount(of_frames, cleaned.channels["left"] < 0) > 0
    limit = np.where(has_negatives, _OTHER_SIGNED_UNIT, _OTHER_UNIT)  # sizes are not taken for large changes
    least = _OTHER_SIGNED_UNIT if description.signed else _OTHER_UNIT
    if (other := (sizes > description.mean_pupil * limit) | (sizes < description.mean_pupil / least)).any():
        raise VeracityError(
            f"{study.name}: the model learnt from pupils of about {description.mean_pupil:.4g}, but those of "
            f"{observers(names[other].tolist())} are about {np.median(sizes[other]):.4g}. {advice}"
        )


def absolute_pupil(cleaned: Study) -> np.ndarray:
    return np.abs(sum(cleaned.channels[eye] for eye in EYES)) / len(EYES)
