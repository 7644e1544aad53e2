"""Zero and below: marks for a lost sample, or values like any other, as in z-scores and changes from a baseline."""

from dataclasses import dataclass

import numpy as np

SIGNED_SHARE = 0.01
_MARKS = 3  # how many different marks a tracker may use
_CROSSING = 20  # no size passes smoothly through zero, so a step that does counts as this many negative values


@dataclass(frozen=True)
class Signs:
    """How many values there are, and how many of them are negative and no mark."""

    values: int = 0
    negative: int = 0

    @classmethod
    def of(cls, pupil: np.ndarray) -> "Signs":
        values, counts = np.unique(pupil[pupil < 0], return_counts=True)
        most = np.sort(counts)[::-1]
        negative = int(most[_MARKS:].sum())
        if negative and most[0] > 4 * most[1]:  # a filter or a resampler blends a mark with the sizes beside it
            marked = pupil == values[counts.argmax()]
            beside = (np.roll(marked, 1) | np.roll(marked, -1)) & ~marked
            negative = max(negative - int(np.count_nonzero(pupil[beside] < 0)), 0)
        positive = pupil[pupil > 0]
        if negative and len(positive):
            small = np.abs(pupil) < 0.05 * np.median(positive)
            crossings = pupil[1:][small[1:] & small[:-1] & (pupil[1:] < 0) & (pupil[:-1] > 0)]
            negative = max(negative, _CROSSING * (len(np.unique(crossings)) - _MARKS))
        return cls(len(positive) + negative, negative)

    def __add__(self, other: "Signs") -> "Signs":
        return Signs(self.values + other.values, self.negative + other.negative)

    @property
    def signed(self) -> bool:
        """Marks repeat, and garbage is rare. Signed data has many different values below zero."""
        return self.negative > SIGNED_SHARE * self.values


def without_marks(pupil: np.ndarray, *, signed: bool) -> np.ndarray:
    """The samples, in their order, with NaN for whatever stands for a lost one."""
    if not signed:
        return np.where(pupil > 0, pupil, np.nan)
    seen = pupil[~np.isnan(pupil)]
    values, counts = np.unique(seen, return_counts=True)
    if len(values) <= _MARKS:
        return np.where(pupil > 0, pupil, np.nan)
    whole = values == np.round(values)
    # A mark is far commoner than the values beside it, or lies far from them all.
    beside = np.maximum(np.append(counts[1:], 0), np.append(0, counts[:-1]))
    low, high = values[len(values) // 20], values[-1 - len(values) // 20]
    distance, is_common = np.maximum(low - values, values - high), counts > 4 * beside
    far = (whole & (distance > 10 * (high - low))) | (is_common & (distance > high - low))
    piled = whole & (values <= 0) & is_common
    marks = [value for value in values[piled] if _interrupts(seen, value)]
    return np.where(np.isin(pupil, [*marks, *values[far]]), np.nan, pupil)


def _interrupts(pupil: np.ndarray, value: float) -> bool:
    """Subtracting a baseline piles up zeros too, but the trace passes through those, and does not jump to them."""
    if value != 0:
        return True
    marked, steps = pupil == value, np.abs(np.diff(pupil))
    edges, others = marked[1:] != marked[:-1], ~(marked[1:] | marked[:-1])
    if not others.any():
        return True
    # The smaller of a run's two edges, since the other may be where a new trial begins.
    jumps = steps[edges][int(marked[0]) :]
    jumps = np.minimum(jumps[:-1:2], jumps[1::2]) if len(jumps) > 1 else steps[edges]
    step, is_held = steps[others].mean(), marked.sum() > 2 * len(jumps)
    return bool(np.median(jumps) > (1.5 if is_held else 4) * step or (is_held and step > 0.5 * pupil[~marked].std()))
