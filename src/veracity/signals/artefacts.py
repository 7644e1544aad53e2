"""Which samples are not the pupil's: by Tukey's fences, or by the steps of Kret and Sjak-Shie (2019).

Each function takes a trace a row, with the mask of what is `bad` so far, and returns that mask with more in it.
Times are in frames. `sizes` is a column with each pupil's usual size, which makes the rules hold in any unit.
"""

import numpy as np

from veracity.signals.blocks import Runs, medians, quantiles
from veracity.signals.smooth import bridge, low_pass

# A tracker that repeats its values leaves no spread to judge by. Then only a departure of this share of
# the pupil's size, which is a lid and not a pupil, counts as an artefact.
_LID = 0.2
_NO_SPREAD = 1e-6  # of the pupil's size
ON_TREND = 0.01  # of the pupil's size: in a trace that was smoothed before, every bend would be an outlier
_TREND_HZ = 16


def beyond_fences(traces: np.ndarray, bad: np.ndarray, fence: float, sizes: np.ndarray | None) -> np.ndarray:
    """Tukey's outliers, with the quartiles taken over the samples that are there."""
    low, high = quantiles(traces, bad, 0.25, 0.75)
    sizes = high if sizes is None else sizes
    reach = np.where(high - low > _NO_SPREAD * sizes, fence * (high - low), _LID * sizes)
    return bad | (traces < low - reach) | (traces > high + reach)


def too_fast(traces: np.ndarray, bad: np.ndarray, sizes: np.ndarray, mads: float, max_speed: float) -> np.ndarray:
    """Samples whose change from either good neighbour is an outlier.

    On a quiet tracker the light reflex is one too. So a run of outliers stays if it borders no gap and is
    nowhere faster than a pupil can be: `max_speed` sizes a frame.
    """
    changes = np.zeros((len(traces), traces.shape[1] + 1))
    np.abs(np.diff(bridge(traces, bad)), out=changes[:, 1:-1])
    speeds = np.maximum(changes[:, :-1], changes[:, 1:])
    usual, mad = _median_and_mad(speeds, bad)
    fast = Runs.of(~bad & (speeds > usual + np.where(mad > _NO_SPREAD * sizes, mads * mad, _LID * sizes)))
    return fast.where(fast.widened(1, bad.shape[1]).touch(bad | (speeds > max_speed * sizes))).added_to(bad)


def out_of_range(traces: np.ndarray, bad: np.ndarray, sizes: np.ndarray, ratio: float) -> np.ndarray:
    """Stretches between gaps or jumps that never come within `ratio` times the usual size.

    A pupil that is seen to move that far is believed: in bright light its area does.
    """
    far = Runs.of(~bad & ((traces > sizes * ratio) | (traces < sizes / ratio)))
    near = ~far.added_to(bad)
    return far.where(~far.widened(1, bad.shape[1]).touch(near)).added_to(bad)


def islands(bad: np.ndarray, apart: float, min_width: float) -> np.ndarray:
    """Clusters of samples that span less than `min_width` and lie more than `apart` from all others."""
    gaps, width = Runs.of(bad), bad.shape[1]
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
    residuals = np.abs(traces - low_pass(bridge(traces, rejected), rate, min(_TREND_HZ, rate / 3), 1))
    outliers = ~bad & (residuals > ON_TREND * sizes)
    rows = np.flatnonzero(outliers.any(axis=1))
    usual, mad = _median_and_mad(residuals[rows], bad[rows])
    outliers[rows] &= residuals[rows] > usual + np.where(mad > _NO_SPREAD * sizes[rows], mads * mad, _LID * sizes[rows])
    return bad | outliers


def _median_and_mad(values: np.ndarray, skip: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    usual = medians(values, skip)
    return usual, medians(np.abs(values - usual), skip)
