"""Find the bad samples in one eye's trace and draw straight lines over them."""

from typing import Literal

import numpy as np
from pydantic import Field

from veracity.params import Section

# A tracker that repeats its values leaves no spread to judge by. Then only a departure of this share of
# the pupil's size, which is a lid and not a pupil, counts as an artefact.
_LID = 0.2
_NO_SPREAD = 1e-6  # of the pupil's size


class CleanParams(Section):
    method: Literal["tukey", "speed"]
    max_missing: float = Field(ge=0, lt=1)
    fence: float = Field(gt=0)
    mads: float = Field(gt=0)
    min_gap_ms: float = Field(ge=0)
    padding_ms: float = Field(ge=0)
    low_pass_hz: float = Field(ge=0.01)


def repair(trace: np.ndarray, rate: float, params: CleanParams) -> tuple[np.ndarray | None, np.ndarray]:
    """The repaired trace, or None if too little is left of it; and which samples were not used."""
    missing = ~(trace > 0)
    if missing.mean() > params.max_missing:
        return None, missing
    if params.method == "tukey":
        bad = missing | beyond_fences(trace, missing, params.fence)
    else:
        bad = missing | too_fast(trace, missing, params.mads)
        bad = pad_gaps(bad, params.min_gap_ms * rate / 1000, round(params.padding_ms * rate / 1000))
    if bad.all():
        return None, bad
    frames = np.arange(len(trace))
    repaired = np.interp(frames, frames[~bad], trace[~bad])
    return (low_pass(repaired, rate, params.low_pass_hz) if params.method == "speed" else repaired), bad


def beyond_fences(trace: np.ndarray, missing: np.ndarray, fence: float) -> np.ndarray:
    """Tukey's outliers, with the quartiles taken over the samples that are there."""
    low, high = np.percentile(trace[~missing], [25, 75])
    reach = fence * (high - low) if high - low > _NO_SPREAD * high else _LID * high
    return (trace < low - reach) | (trace > high + reach)


def too_fast(trace: np.ndarray, missing: np.ndarray, mads: float) -> np.ndarray:
    """Kret and Sjak-Shie (2019): samples whose change from either neighbour is an outlier."""
    frames = np.flatnonzero(~missing)
    changes = np.abs(np.diff(trace[frames])) / np.diff(frames)
    speeds = np.maximum(np.append(changes, 0), np.append(0, changes))
    size, usual = np.median(trace[frames]), np.median(speeds)
    mad = np.median(np.abs(speeds - usual))
    outliers = np.zeros(len(trace), bool)
    outliers[frames] = speeds > usual + (mads * mad if mad > _NO_SPREAD * size else _LID * size)
    return outliers


def pad_gaps(bad: np.ndarray, min_gap: float, padding: int) -> np.ndarray:
    """Widen each run of bad frames that is longer than `min_gap` by `padding` frames on both sides."""
    padded = bad.copy()
    for start, stop in np.flatnonzero(np.diff(bad, prepend=False, append=False)).reshape(-1, 2):
        if stop - start > min_gap:
            padded[max(start - padding, 0) : stop + padding] = True
    return padded


def low_pass(trace: np.ndarray, rate: float, cutoff: float) -> np.ndarray:
    """A first-order Butterworth filter run both ways, so that nothing is delayed."""
    from scipy import signal  # slow to import, and Tukey's method does not need it

    if cutoff >= rate / 2:
        return trace
    numerator, denominator = signal.butter(1, cutoff, fs=rate)
    return signal.filtfilt(numerator, denominator, trace, padtype="even", padlen=min(len(trace) - 1, int(rate)))
