"""Zero and below: codes for a lost sample, or values like any other, as in z-scores and changes from a baseline."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

MOST_CODES = 3  # that one tracker uses
_SIGNED_SHARE = 0.01  # of negative values: garbage is rarer
_CLEARLY_SIGNED_SHARE = 0.1
_COMMONER = 4  # times: a code repeats so much more than any measured value
_NEAR_ZERO = 0.05  # of the usual value
_CROSSING = 20  # no size passes smoothly through zero, so a step that does counts as this many negative values
_FAR = 10  # times the range of the values: nothing that was measured lies so far outside it
_JUMP, _JUMP_IF_HELD = 4, 1.5  # times the usual step


@dataclass(frozen=True)
class Signs:
    """How many measured values there are, how many of them are negative, and which other numbers repeat."""

    values: int = 0
    negative: int = 0
    repeated: tuple[tuple[float, int], ...] = ()  # the commonest numbers that are zero or below, with their counts

    @classmethod
    def of(cls, pupil: np.ndarray) -> "Signs":
        """Of one eye's samples, in their order."""
        numbers, counts = np.unique(pupil[pupil <= 0], return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[:MOST_CODES]
        repeated = tuple((float(numbers[at]), int(counts[at])) for at in commonest if counts[at] > 1)
        negative = _count_negative(pupil, numbers[numbers < 0], counts[numbers < 0])
        if negative:
            negative = max(negative, _CROSSING * _count_crossings(pupil))
        positive = int(np.count_nonzero(pupil > 0))
        return cls(positive + negative, negative, repeated)

    @classmethod
    def total(cls, parts: Iterable["Signs"]) -> "Signs":
        values = 0
        negative = 0
        repeated: Counter[float] = Counter()
        for part in parts:
            values += part.values
            negative += part.negative
            repeated.update(dict(part.repeated))
        return cls(values, negative, tuple(repeated.most_common(MOST_CODES)))

    @property
    def share(self) -> float:
        return self.negative / max(self.values, 1)

    @property
    def signed(self) -> bool:
        """Codes repeat, and garbage is rare. Signed data has many different values below zero."""
        return self.share > _SIGNED_SHARE

    @property
    def clearly_signed(self) -> bool:
        return self.share > _CLEARLY_SIGNED_SHARE


def _count_negative(pupil: np.ndarray, numbers: np.ndarray, counts: np.ndarray) -> int:
    """Without the commonest of these negative `numbers`, which may be codes."""
    descending = np.sort(counts)[::-1]
    negative = int(descending[MOST_CODES:].sum())
    if not negative or descending[0] <= _COMMONER * descending[1]:
        return negative
    # A filter or a resampler blends a code with the sizes beside it.
    coded = pupil == numbers[counts.argmax()]
    beside = (np.roll(coded, 1) | np.roll(coded, -1)) & ~coded
    blended = int(np.count_nonzero(pupil[beside] < 0))
    return max(negative - blended, 0)


def _count_crossings(pupil: np.ndarray) -> int:
    """How many different values are reached by a small step down through zero."""
    positive = pupil[pupil > 0]
    if not len(positive):
        return 0
    is_small = np.abs(pupil) < _NEAR_ZERO * np.median(positive)
    from_above = (is_small & (pupil > 0))[:-1]
    to_below = (is_small & (pupil < 0))[1:]
    reached = np.unique(pupil[1:][from_above & to_below])
    return len(reached) - MOST_CODES


def holds_only_codes(pupil: np.ndarray) -> bool:
    """As the column of an eye that was not recorded may."""
    return not (pupil > 0).any() and len(np.unique(pupil[pupil <= 0])) <= MOST_CODES


def codes_among_signed(pupil: np.ndarray) -> dict[float, bool]:
    """The numbers that stand for a lost sample among one eye's signed values, and whether each lies far from those."""
    seen = pupil[~np.isnan(pupil)]
    numbers, counts = np.unique(seen, return_counts=True)
    if len(numbers) <= MOST_CODES:
        return {}
    is_whole = numbers == np.round(numbers)
    neighbours = np.maximum(np.append(counts[1:], 0), np.append(0, counts[:-1]))
    is_common = counts > _COMMONER * neighbours

    twentieth = len(numbers) // 20
    low = numbers[twentieth]
    high = numbers[-1 - twentieth]
    outside = np.maximum(low - numbers, numbers - high)
    is_far = is_whole & (outside > _FAR * (high - low))
    is_far |= is_common & (outside > high - low)

    is_code = is_far | (is_whole & is_common & (numbers < 0))
    if is_common[numbers == 0].any() and _jumps_to_zero(seen):
        is_code |= numbers == 0
    return dict(zip(numbers[is_code].tolist(), is_far[is_code].tolist(), strict=True))


def _jumps_to_zero(pupil: np.ndarray) -> bool:
    """Subtracting a baseline piles up zeros too, but the trace passes through those, and does not jump to them."""
    is_zero = pupil == 0
    steps = np.abs(np.diff(pupil))
    between_values = ~(is_zero[1:] | is_zero[:-1])
    if not between_values.any():
        return True
    usual_step = steps[between_values].mean()

    edges = steps[is_zero[1:] != is_zero[:-1]]
    paired = edges[1:] if is_zero[0] else edges
    # The smaller of a run's two edges, since the other may be where a new trial begins.
    jumps = np.minimum(paired[:-1:2], paired[1::2]) if len(paired) > 1 else edges
    is_held = is_zero.sum() > 2 * len(jumps)
    if not is_held:
        return bool(np.median(jumps) > _JUMP * usual_step)
    is_noise = usual_step > pupil[~is_zero].std() / 2  # where every step is a jump, and nothing stays at zero
    return bool(is_noise or np.median(jumps) > _JUMP_IF_HELD * usual_step)
