"""A cleaned study as the effect is measured on it: a trace and a baseline for each trial."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
from pydantic import Field, field_validator

from veracity.errors import VeracityError
from veracity.evaluation.effect.contrast import Means, basis_of, centred, compared_within
from veracity.params import Section
from veracity.signals.normalize import baselines
from veracity.signals.smooth import bridge
from veracity.study.design import Design, Level
from veracity.study.study import Study

_LATENCY = 0.2  # seconds before a pupil can answer
_MOST_POINTS = 300  # after the onset. Longer trials are averaged in bins
_PRIOR_GROUPS = 4  # the groups' own slope on the baseline is drawn to the trials', as if by this many more groups


class EffectParams(Section):
    window_ms: tuple[float, float] | None
    permutations: int = Field(ge=99, le=1_000_000)

    @field_validator("window_ms")
    @classmethod
    def _after_the_onset(cls, window: tuple[float, float] | None) -> tuple[float, float] | None:
        if window and not 0 <= window[0] < window[1]:
            raise ValueError("it should be null, or a start of 0 or more and a later end")
        return window


class Corrected(NamedTuple):
    """Each trial's change from its baseline, (trials, points), by two estimates of how much of that carries over."""

    blind: np.ndarray  # without the labels, so that they can be exchanged. This shrinks a large effect
    measured: np.ndarray  # within the classes, as in an analysis of covariance
    covariate: bool


@dataclass(frozen=True)
class Responses:
    study: Study
    frames: np.ndarray  # (trials, frames): the mean of the eyes
    baselines: np.ndarray
    onset: int
    baseline_frames: slice
    edges: np.ndarray  # (points + 1,) the frame at which each point of a trace starts
    period: tuple[int, int]  # the points that are tested

    @classmethod
    def of(cls, study: Study, params: EffectParams, baseline_ms: float) -> "Responses":
        """From a study whose trials all have the same frames."""
        onset, length = int(study.trials["onset"].iloc[0]), int(study.lengths[0])
        if np.ptp(study.lengths) or np.ptp(study.trials["onset"].to_numpy()):
            raise VeracityError(f"{study.name}: its trials differ in length. Give it as read, or as `strict` cleans it")
        after = length - onset
        span = max(round(baseline_ms * study.rate / 1000), 1)
        baseline = slice(max(onset - span, 0), onset or span)
        first, last = max(baseline.stop, onset + min(round(_LATENCY * study.rate), after // 3)), length
        if params.window_ms:
            first, last = (onset + round(ms * study.rate / 1000) for ms in params.window_ms)
            first, last = max(first, baseline.stop), min(last, length)
        step = ceil(after / _MOST_POINTS)
        edges = np.append(np.arange(onset - step * min(onset // step, _MOST_POINTS // 2), length, step), length)
        start, stop = np.searchsorted(edges, [min(first, length), last]).tolist()
        if params.window_ms and start >= stop:
            raise VeracityError(
                f"params.yaml: effect.window_ms holds no frame between the baseline and the end of the cut trials, "
                f"{after * 1000 / study.rate:.0f} ms after their onset"
            )
        frames = _filled(study, length)
        return cls(study, frames, baselines(study, frames.ravel(), baseline_ms), onset, baseline, edges, (start, stop))

    @property
    def rate(self) -> float:
        """Points a second."""
        return self.study.rate / int(self.edges[1] - self.edges[0])

    @property
    def trends(self) -> np.ndarray | None:
        """How fast each pupil was changing as the onset came, if that was recorded."""
        half = min(self.onset, round(_LATENCY * self.study.rate)) // 2
        if not half:
            return None
        earlier, later = np.split(self.frames[:, self.onset - 2 * half : self.onset], 2, axis=1)
        return (later - earlier).mean(axis=1)

    def ms(self, frames: np.ndarray | int) -> np.ndarray:
        return (np.asarray(frames) - self.onset) * 1000 / self.study.rate

    def span_ms(self, start: int, stop: int) -> tuple[float, float]:
        """Of the points from `start` up to `stop`."""
        return float(self.ms(self.edges[start])), float(self.ms(self.edges[stop]))

    @property
    def times_ms(self) -> np.ndarray:
        """Of each point."""
        return self.ms((self.edges[:-1] + self.edges[1:] - 1) / 2)

    def corrected(self, design: Design, covariate: bool) -> Corrected:
        """The change from the baseline.

        A pupil that starts large tends to shrink, so plain subtraction adds the baseline's own noise to every later
        frame. With `covariate`, only as much is subtracted as carries over, of its level and of its trend.
        """
        traces = np.add.reduceat(self.frames, self.edges[:-1], axis=1) / np.diff(self.edges)
        changes = traces - self.baselines[:, None]
        if not covariate:
            return Corrected(changes, changes, covariate)
        groupings = list(map(Means, compared_within(design)))
        trends = np.zeros(len(design)) if self.trends is None else self.trends
        columns = centred(np.column_stack([self.baselines, trends, changes]), groupings)
        classes = basis_of(np.eye(len(design.classes))[design.labels], groupings)
        # Observers' baselines differ far more than anything else's, so where they are not removed they come first.
        levels: tuple[Level, ...] = ("observer", "stimulus", "source")
        level = next((each for each in levels if each in design.codes and not design.compares_within(each)), None)
        groups = Means(design.groups(level)) if level else None
        blind, measured = (
            changes - columns[:, :2] @ _carried_over(each, groups)
            for each in (columns, columns - classes @ (classes.T @ columns))
        )
        return Corrected(blind, measured, covariate)


def _carried_over(columns: np.ndarray, groups: Means | None) -> np.ndarray:
    """(2, points): the slopes of the later columns on the first two, the baseline's level and trend."""
    level, trend, changes = columns[:, 0], columns[:, 1], columns[:, 2:]
    on_level = _slopes(level, changes)
    if groups:  # that go with the labels are compared by their means, whose baselines may carry over differently
        means = groups.of_groups(columns)
        on_level += (_slopes(means[:, 0], means[:, 2:]) - on_level) * len(means) / (len(means) + _PRIOR_GROUPS)
    on_level = on_level.clip(-1, 0)  # between subtracting none of it and all
    return np.array([on_level, _slopes(trend, changes) - _slopes(trend, level[:, None]) * on_level])


def _filled(study: Study, length: int) -> np.ndarray:
    """The mean of the eyes, bent in each gap as the study's mean trace is.

    A straight line flattens the response that all trials share, which would set a class with more blinks apart.
    """
    frames = ((study.channels["left"] + study.channels["right"]) / 2).reshape(-1, length)
    gaps = study.channels["repaired"].reshape(frames.shape) == 1
    rows = gaps.any(axis=1)
    straight = frames[rows]
    for _ in range(2):  # the first mean is itself flattened
        usual = np.tile(frames.mean(axis=0), (len(straight), 1))
        frames[rows] = straight + (usual - bridge(usual, gaps[rows]))
    return frames


def _slopes(cause: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Of each column of `values`; zero if the `cause` varies only by rounding. All have a mean of zero."""
    spread = np.square(cause).sum()
    return cause @ values / spread if spread > 1e-16 * np.square(values).sum() else np.zeros(values.shape[1])
