"""Scale each eye's trace, then average the eyes."""

from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat

from veracity.params import Protocol, Section
from veracity.signals.auto import auto_or
from veracity.signals.blocks import blocks, medians
from veracity.study.study import EYES, Study

FLAT = 0.5  # what min-max makes of a trace that never moves
_NO_RANGE = 1e-9  # of the pupil's size: below it, differences are rounding


class NormalizeParams(Section):
    method: Literal["auto", "baseline", "minmax", "observer", "none"]
    baseline_ms: float = Field(ge=0)
    scale: Annotated[Literal["auto"] | PositiveFloat, auto_or("a positive number")]

    def under(self, protocol: Protocol) -> Self:
        auto = {"strict": "baseline", "paper": "minmax"}[protocol]
        return self.model_copy(update={"method": auto}) if self.method == "auto" else self


def normalize(study: Study, protocol: Protocol, params: NormalizeParams) -> Study:
    """The cleaned `study`, with the channels `left_scaled`, `right_scaled` and their mean, `pupil`."""
    match params.under(protocol).method:
        case "baseline":
            scale = usual_change(study) if params.scale == "auto" else params.scale
            eyes = [change / scale for change in _changes(study)]
        case "minmax":
            eyes = [_minmax(study, study.channels[eye]) for eye in EYES]
        case "observer":
            eyes = _by_observer(study)
        case _:
            eyes = [study.channels[eye] for eye in EYES]
    if params.baseline_ms:
        eyes = [eye - np.repeat(baselines(study, eye, params.baseline_ms), study.lengths) for eye in eyes]
    left, right = eyes
    channels = {"left_scaled": left, "right_scaled": right, "pupil": (left + right) / 2}
    return replace(study, channels={**study.channels, **channels})


def baseline_frames(study: Study, ms: float) -> int:
    """How many frames a baseline of `ms` has: at least one, and no more than the longest trial."""
    frames = max(round(ms * study.rate / 1000), 1)
    return min(frames, int(study.lengths.max(initial=1)))


def baselines(study: Study, values: np.ndarray, ms: float) -> np.ndarray:
    """Each trial's median over the last `ms` before its onset, or over its first `ms` if it starts at the onset."""
    width = baseline_frames(study, ms)
    onsets = study.trials["onset"].to_numpy()
    stops = np.where(onsets > 0, onsets, np.minimum(study.lengths, width))
    frames = stops[:, None] - np.arange(1, width + 1)
    taken = values.take(study.offsets[:-1, None] + frames, mode="clip")
    return medians(taken, frames < 0)[:, 0]


def usual_change(study: Study) -> float:
    """How far the pupil is from its baseline after the onset, in the median trial: a root mean square."""
    baseline, onsets = (study.trials[name].to_numpy() for name in ("baseline", "onset"))
    squares = np.zeros(len(study))
    for rows, frames in blocks(study.offsets):
        changes = sum(study.channels[eye][frames] for eye in EYES) / len(EYES) - baseline[rows, None]
        after = np.arange(frames.shape[1]) >= onsets[rows, None]
        squares[rows] = np.square(changes * after).sum(axis=1) / after.sum(axis=1)
    moving = squares[squares > np.square(_NO_RANGE * baseline)]
    return float(np.sqrt(np.median(moving))) if len(moving) else 1.0


def _changes(study: Study) -> list[np.ndarray]:
    """Each eye less the trial's baseline, and less its constant difference from the other eye."""
    left, right = (study.channels[eye] for eye in EYES)
    baseline = study.trials["baseline"].to_numpy()
    apart = np.add.reduceat(left - right, study.offsets[:-1]) / study.lengths / 2
    return [left - np.repeat(baseline + apart, study.lengths), right - np.repeat(baseline - apart, study.lengths)]


def _minmax(study: Study, values: np.ndarray) -> np.ndarray:
    """From 0 to 1 over what follows the onset."""
    shown = np.where(study.from_onset >= 0, values, np.nan)
    low, high = (np.repeat(end.reduceat(shown, study.offsets[:-1]), study.lengths) for end in (np.fmin, np.fmax))
    return np.divide(values - low, high - low, np.full(len(values), FLAT), where=high - low > _NO_RANGE * np.abs(high))


def _by_observer(study: Study) -> list[np.ndarray]:
    """z-scores by each observer's trials: those marked in the column `reference`, or all.

    Eyes differ in size, so each is scaled by its own samples, and stands in only after that.
    """
    trials, scaled = study.trials, []
    names, observers = np.unique(trials["observer"].to_numpy(str), return_inverse=True)
    reference = trials["reference"].to_numpy() if "reference" in trials else True
    used, owners = [trials[f"{eye}_used"].to_numpy() for eye in EYES], np.repeat(observers, study.lengths)
    for eye, own in zip(EYES, used, strict=True):
        never = np.bincount(observers, own & reference, len(names)) == 0
        values, weights = study.channels[eye], np.repeat((own | never[observers]) & reference, study.lengths)
        counts = np.bincount(owners, weights, len(names)).clip(1)
        means = np.bincount(owners, values * weights, len(names)) / counts
        centred = values - means[owners]
        deviations = np.sqrt(np.bincount(owners, np.square(centred) * weights, len(names)) / counts)
        scaled.append(centred / np.where(deviations > _NO_RANGE * np.abs(means), deviations, 1)[owners])
    sides = zip(used, scaled, scaled[::-1], strict=True)
    return [np.where(np.repeat(own, study.lengths), eye, other) for own, eye, other in sides]
