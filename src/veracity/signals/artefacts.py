"""Which samples are not the pupil's: by Tukey's fences, or by the steps of Kret and Sjak-Shie (2019).

Each function takes a trace a row, with the mask of what is `bad` so far, and most return that mask with more.
Times are in frames. `sizes` is a column with each pupil's usual size, which makes the rules hold in any unit.
"""

import numpy as np

from veracity.signals.blocks import Runs, medians, quantiles
from veracity.signals.movements import constricting
from veracity.signals.smooth import bridge, low_pass

# A tracker that repeats its values leaves no spread to judge by. Then only a departure of this share of
# the pupil's size, which is a lid and not a pupil, counts as an artefact.
_LID = 0.2
_NO_SPREAD = 1e-6  # of the pupil's size
_TREND_HZ = 16
ON_TREND = 0.01  # of the pupil's size: in a trace that was smoothed before, every bend would be an outlier


def beyond_fences(traces: np.ndarray, bad: np.ndarray, fence: float, sizes: np.ndarray | None) -> np.ndarray:
    """Tukey's outliers, with the quartiles taken over the samples that are there."""
    low, high = quantiles(traces, bad, 0.25, 0.75)
    sizes = high if sizes is None else sizes
    spread = high - low
    margin = np.where(spread > _NO_SPREAD * sizes, fence * spread, _LID * sizes)
    return bad | (traces < low - margin) | (traces > high + margin)


def too_fast(
    traces: np.ndarray, bad: np.ndarray, sizes: np.ndarray, mads: float, max_speed: float, pace: float | None
) -> np.ndarray:
    """Samples whose change from either good neighbour is an outlier.

    On a quiet tracker the pupil's own movements are outliers too. So a run of them stays if it borders no gap and is
    nowhere faster than `max_speed` sizes a frame, and so does a constriction that keeps to the pupil's `pace`.
    """
    height, width = traces.shape
    bridged = bridge(traces, bad)
    changes = np.zeros((height, width + 1))
    np.abs(np.diff(bridged), out=changes[:, 1:-1])
    speeds = np.maximum(changes[:, :-1], changes[:, 1:])
    limits = _outlying(speeds, bad, sizes, mads)
    outliers = ~bad & (speeds > limits)
    if pace:
        outliers &= ~constricting(bridged, bad, outliers, limits, pace)
    runs = Runs.of(outliers)
    suspect = runs.widened(1, width).touch(bad) | runs.touch(speeds > max_speed * sizes)
    return runs.where(suspect).added_to(bad)


def far_stretches(traces: np.ndarray, bad: np.ndarray, sizes: np.ndarray, ratio: float) -> Runs:
    """The stretches between gaps or jumps that never come within `ratio` times the usual size.

    A pupil that is seen to move that far is believed: in bright light its area does.
    """
    far = Runs.of(~bad & ((traces > sizes * ratio) | (traces < sizes / ratio)))
    near = ~far.added_to(bad)
    return far.where(~far.widened(1, bad.shape[1]).touch(near))


def islands(bad: np.ndarray, apart: float, min_width: float) -> np.ndarray:
    """Clusters of samples that span less than `min_width` and lie more than `apart` from all others."""
    width = bad.shape[1]
    gaps = Runs.of(bad)
    sea = gaps.where((gaps.lengths + 1 > apart) | (gaps.starts == 0) | (gaps.stops == width))
    land = Runs.of(~sea.added_to(np.zeros_like(bad)))
    return land.where((land.lengths - 1 < min_width) & (land.lengths < width)).added_to(bad)


def gap_edges(bad: np.ndarray, min_gap: float, padding: int) -> np.ndarray:
    """`padding` frames on both sides of each gap whose good neighbours lie more than `min_gap` apart."""
    gaps = Runs.of(bad)
    return gaps.where(gaps.lengths + 1 > min_gap).widened(padding, bad.shape[1]).added_to(bad)


def off_trend(
    traces: np.ndarray, bad: np.ndarray, rejected: np.ndarray, sizes: np.ndarray, mads: float, rate: float
) -> np.ndarray:
    """Outliers from a smooth line through the samples that the last pass has not `rejected`. Those may come back."""
    trend = low_pass(bridge(traces, rejected), rate, min(_TREND_HZ, rate / 3), order=1)
    residuals = np.abs(traces - trend)
    outliers = ~bad & (residuals > ON_TREND * sizes)
    rows = np.flatnonzero(outliers.any(axis=1))
    outliers[rows] &= residuals[rows] > _outlying(residuals[rows], bad[rows], sizes[rows], mads)
    return bad | outliers


def _outlying(values: np.ndarray, skip: np.ndarray, sizes: np.ndarray, mads: float) -> np.ndarray:
    """For each row, the value that lies so many median absolute deviations above its median."""
    median = medians(values, skip)
    mad = medians(np.abs(values - median), skip)
    return median + np.where(mad > _NO_SPREAD * sizes, mads * mad, _LID * sizes)
