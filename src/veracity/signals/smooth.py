"""Straight lines over gaps, and a low-pass filter. Both take a trace a row."""

import math
from functools import lru_cache

import numpy as np

from veracity.signals.blocks import Runs

_SETTLING = 1.5  # periods of the cutoff, for each order of the filter, after which a step has died away
_BITS = 22  # that are kept of a trace's largest change
_SIZE_BITS = 3  # a size with no more leading bits than these has small factors, and is quick to transform
_STEEPEST = 1e9  # times the cutoff: the gain is nothing there, and higher powers would overflow


def bridge(traces: np.ndarray, bad: np.ndarray) -> np.ndarray:
    """Interpolate the `bad` samples linearly. A gap at either end takes the nearest good value."""
    width = traces.shape[1]
    gaps = Runs.of(bad)
    before = np.where(gaps.starts > 0, gaps.starts - 1, gaps.stops % width)
    after = np.where(gaps.stops < width, gaps.stops, before)
    first = traces[gaps.rows, before]
    last = traces[gaps.rows, after]
    slopes = (last - first) / (gaps.lengths + 1)
    gap, columns = gaps.cells()
    bridged = traces.copy()
    bridged[gaps.rows[gap], columns] = slopes[gap] * (columns - before[gap]) + first[gap]
    return bridged


def low_pass(traces: np.ndarray, rate: float, cutoff: float, order: int) -> np.ndarray:
    """A Butterworth filter run both ways, so that nothing is delayed, over traces mirrored at their ends.

    It is scipy.signal's `sosfiltfilt`, as a test shows, but applied to the spectrum: importing scipy.signal would cost
    `veracity predict` and the stage `clean` more than all the rest of their work on a small study.
    """
    width = traces.shape[1]
    if cutoff >= rate / 2 or width < 2:
        return traces
    mirrored, gains = _plan(width, cutoff / rate, order)
    changes = traces - traces[:, :1]
    spectra = np.fft.rfft(changes.take(mirrored, axis=1))
    spectra *= gains
    smooth = np.fft.irfft(spectra, len(mirrored))[:, :width]
    # Rounding hides the last digits, in which processors may differ.
    _, exponents = np.frexp(np.abs(changes).max(axis=1, keepdims=True))
    step = np.ldexp(1.0, exponents - _BITS)
    return traces[:, :1] + np.rint(smooth / step) * step


@lru_cache(maxsize=4)
def _plan(width: int, cutoff: float, order: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns that continue a trace into a circle, and the filter's gains. `cutoff` is in cycles a frame."""
    period = 2 * width - 2  # of the trace and its mirror image
    settling = math.ceil(_SETTLING * (order + 1) / min(cutoff, 0.5 - cutoff))
    needed = width + 2 * settling
    step = 1 << max(needed.bit_length() - _SIZE_BITS, 0)
    size = math.ceil(needed / step) * step if needed < 3 * period else period

    # The first half of the spare frames continues the trace's end, and the second leads up to its start.
    around = np.arange(size)
    distances = np.where(around < (size + width) // 2, around, size - around) % period
    columns = np.minimum(distances, period - distances)

    warped = np.array([math.tan(math.pi * cycles / size) for cycles in range(size // 2 + 1)])
    ratios = np.minimum(warped / math.tan(math.pi * cutoff), _STEEPEST)
    gains = 1 / (1 + np.prod([np.square(ratios)] * order, axis=0))
    return columns, gains.astype(np.float32).astype(float)
