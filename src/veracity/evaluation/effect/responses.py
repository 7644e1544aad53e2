"""A cleaned study as the effect is measured on it: a trace and a baseline for each trial."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

from veracity.errors import VeracityError
from veracity.signals.smooth import bridge
from veracity.stats.settings import EffectParams
from veracity.study.study import EYES, Study

_LATENCY = 0.2  # seconds before a pupil can answer
_MOST_POINTS = 300  # after the onset. Longer trials are averaged in bins
_CELLS = 1 << 16  # trials × frames at once


@dataclass(frozen=True)
class Responses:
    study: Study
    changes: np.ndarray  # (trials, points): the mean of the eyes, less the baseline
    baselines: np.ndarray
    trends: np.ndarray | None  # how fast each pupil was changing as the onset came, if that was recorded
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
        changes, (baselines, trends) = np.empty((len(study), len(edges) - 1)), np.empty((2, len(study)))
        half = min(onset, round(_LATENCY * study.rate)) // 2
        for rows, frames in _filled(study, length):
            baselines[rows] = np.median(frames[:, baseline], axis=1)
            trends[rows] = frames[:, onset - 2 * half : onset] @ np.repeat([-1, 1], half) / max(half, 1)
            points = np.add.reduceat(frames, edges[:-1], axis=1) / np.diff(edges) if step > 1 else frames[:, edges[0] :]
            changes[rows] = points - baselines[rows, None]
        return cls(study, changes, baselines, trends if half else None, onset, baseline, edges, (start, stop))

    @property
    def rate(self) -> float:
        """Points a second."""
        return self.study.rate / int(self.edges[1] - self.edges[0])

    def ms(self, frames: np.ndarray | int) -> np.ndarray:
        return (np.asarray(frames) - self.onset) * 1000 / self.study.rate

    def span_ms(self, start: int, stop: int) -> tuple[float, float]:
        """Of the points from `start` up to `stop`."""
        return float(self.ms(self.edges[start])), float(self.ms(self.edges[stop]))

    @property
    def times_ms(self) -> np.ndarray:
        """Of each point."""
        return self.ms((self.edges[:-1] + self.edges[1:] - 1) / 2)


def _filled(study: Study, length: int) -> Iterator[tuple[slice, np.ndarray]]:
    """Some trials at a time: the mean of their eyes, bent in each gap as the study's mean trace is.

    A straight line flattens the response that all trials share, which would set a class with more blinks apart.
    """
    left, right, repaired = (study.channels[name].reshape(-1, length) for name in (*EYES, "repaired"))
    step = max(_CELLS // length, 1)
    parts = [slice(start, start + step) for start in range(0, len(study), step)]

    def bends(usual: np.ndarray, rows: slice) -> np.ndarray:
        gaps = repaired[rows] == 1
        return usual - bridge(np.broadcast_to(usual, gaps.shape), gaps)

    flattened = (left.mean(axis=0) + right.mean(axis=0)) / 2
    usual = flattened + sum(bends(flattened, rows).sum(axis=0) for rows in parts) / len(study)
    for rows in parts:
        yield rows, (left[rows] + right[rows]) / 2 + bends(usual, rows)
