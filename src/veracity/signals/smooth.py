"""Straight lines over gaps, and a low-pass filter. Both take a trace a row."""

import math
from functools import lru_cache

import numpy as np

from veracity.signals.blocks import Runs

_SETTLING = 1.5  # periods of the cutoff, for each order of the filter, after which a step has died away
_BITS = 22  # that are kept of a trace's largest change


def bridge(traces: np.ndarray, bad: np.ndarray) -> np.ndarray:
    """Interpolate the `bad` samples linearly. A gap at either end takes the nearest good value."""
    gaps, width = Runs.of(bad), traces.shape[1]
    before = np.where(gaps.starts > 0, gaps.starts - 1, gaps.stops % width)
    after = np.where(gaps.stops < width, gaps.stops, before)
    first, last = traces[gaps.rows, before], traces[gaps.rows, after]
    slopes, (gap, columns), bridged = (last - first) / (gaps.lengths + 1), gaps.cells(), traces.copy()
    bridged[gaps.rows[gap], columns] = slopes[gap] * (columns - before[gap]) + first[gap]
    return bridged


def low_pass(traces: np.ndarray, rate: float, cutoff: float, order: int) -> np.ndarray:
    """A Butterworth filter run both ways, so that nothing is delayed, over traces mirrored at their ends.

    It is applied to the spectrum: scipy.signal takes longer to import than `veracity predict` takes to run.
    """
    width = traces.shape[1]
    if cutoff >= rate / 2 or width < 2:
        return traces
    mirrored, gains = _plan(width, cutoff / rate, order)
    changes = traces - traces[:, :1]
    smooth = np.fft.irfft(np.fft.rfft(changes.take(mirrored, axis=1)) * gains, len(mirrored))[:, :width]
    # Rounding hides the last digits, in which processors may differ.
    step = np.ldexp(1.0, np.frexp(np.abs(changes).max(axis=1, keepdims=True))[1] - _BITS)
    return traces[:, :1] + np.rint(smooth / step) * step


@lru_cache(maxsize=4)
def _plan(width: int, cutoff: float, order: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns that continue a trace into a circle of a size that is quick to transform, and the filter's gains."""
    period, needed = 2 * width - 2, width + 2 * math.ceil(_SETTLING * (order + 1) / min(cutoff, 0.5 - cutoff))
    step = 1 << max(needed.bit_length() - 3, 0)
    size = -(-needed // step) * step if needed < 3 * period else period
    around = np.arange(size)
    columns = np.where(around < (size + width) // 2, around, size - around) % period
    ratios = np.array([math.tan(math.pi * at / size) for at in range(size // 2 + 1)]) / math.tan(math.pi * cutoff)
    gains = 1 / (1 + np.prod([np.square(np.minimum(ratios, 1e9))] * order, axis=0))
    return np.minimum(columns, period - columns), gains.astype(np.float32).astype(float)
