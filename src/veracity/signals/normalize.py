"""Scale each eye's trace, then average the eyes."""

from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat

from veracity.params import Protocol, Section
from veracity.signals.auto import auto_or
from veracity.signals.blocks import Block, medians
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


def baseline_columns(onsets: np.ndarray, lengths: np.ndarray | int, frames: int) -> np.ndarray:
    """(trials, frames): the last frames before each onset or, if a trial starts at it, the first ones.

    A frame that the trial does not have is negative.
    """
    stops = np.minimum(np.where(onsets > 0, onsets, frames), lengths)
    return stops[:, None] - np.arange(1, frames + 1)


def baselines(study: Study, values: np.ndarray, ms: float) -> np.ndarray:
    """Each trial's median over the last `ms` before its onset, or over its first `ms` if it starts at the onset."""
    columns = baseline_columns(study.trials["onset"].to_numpy(), study.lengths, baseline_frames(study, ms))
    taken = values.take(study.offsets[:-1, None] + columns, mode="clip")
    return medians(taken, (columns < 0) | np.isnan(taken))[:, 0]


def usual_change(study: Study) -> float:
    """How far the pupil is from its baseline after the onset, in the median trial: a root mean square."""
    baseline = study.trials["baseline"].to_numpy()
    onsets = study.trials["onset"].to_numpy()
    squares = np.zeros(len(study))
    for block in Block.all_of(study.offsets):
        pupil = sum(block.take(study.channels[eye]) for eye in EYES) / len(EYES)
        changes = pupil - baseline[block.rows, None]
        after = np.arange(block.width) >= onsets[block.rows, None]
        squares[block.rows] = np.square(changes * after).sum(axis=1) / after.sum(axis=1)
    moving = squares[squares > np.square(_NO_RANGE * baseline)]
    return float(np.sqrt(np.median(moving))) if len(moving) else 1.0


def _changes(study: Study) -> list[np.ndarray]:
    """Each eye less the trial's baseline, and less its constant difference from the other eye."""
    left = study.channels["left"]
    right = study.channels["right"]
    baseline = study.trials["baseline"].to_numpy()
    half_difference = np.add.reduceat(left - right, study.offsets[:-1]) / study.lengths / 2
    left_baseline = np.repeat(baseline + half_difference, study.lengths)
    right_baseline = np.repeat(baseline - half_difference, study.lengths)
    return [left - left_baseline, right - right_baseline]


def _minmax(study: Study, values: np.ndarray) -> np.ndarray:
    """From 0 to 1 over what follows the onset."""
    shown = np.where(study.from_onset >= 0, values, np.nan)
    starts = study.offsets[:-1]
    low = np.repeat(np.fmin.reduceat(shown, starts), study.lengths)
    high = np.repeat(np.fmax.reduceat(shown, starts), study.lengths)
    moves = high - low > _NO_RANGE * np.abs(high)
    return np.divide(values - low, high - low, np.full(len(values), FLAT), where=moves)


def _by_observer(study: Study) -> list[np.ndarray]:
    """Eyes differ in size, so each is scaled by its own samples, and stands in only after that."""
    left = _z_scores(study, "left")
    right = _z_scores(study, "right")
    left_used = np.repeat(study.trials["left_used"].to_numpy(), study.lengths)
    right_used = np.repeat(study.trials["right_used"].to_numpy(), study.lengths)
    return [np.where(left_used, left, right), np.where(right_used, right, left)]


def _z_scores(study: Study, eye: str) -> np.ndarray:
    """By each observer's trials in which the eye was used: those marked in the column `reference`, or all."""
    trials = study.trials
    names, observers = np.unique(trials["observer"].to_numpy(str), return_inverse=True)
    reference = trials["reference"].to_numpy() if "reference" in trials else True
    used = trials[f"{eye}_used"].to_numpy()
    never_used = np.bincount(observers, used & reference, len(names)) == 0
    weights = np.repeat((used | never_used[observers]) & reference, study.lengths)
    owners = np.repeat(observers, study.lengths)
    counts = np.bincount(owners, weights, len(names)).clip(1)

    values = study.channels[eye]
    means = np.bincount(owners, values * weights, len(names)) / counts
    centred = values - means[owners]
    deviations = np.sqrt(np.bincount(owners, np.square(centred) * weights, len(names)) / counts)
    divisors = np.where(deviations > _NO_RANGE * np.abs(means), deviations, 1)
    return centred / divisors[owners]
