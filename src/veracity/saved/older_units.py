"""How the models of formats 1 and 2 treat another unit: they bring it to their study's usual size.

Newer models convert by exact factors only. This is what the stored ones need, to predict as they did.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd
from pydantic import PositiveFloat

from veracity.errors import VeracityError
from veracity.signals.units import multiplied, observers_named
from veracity.study.study import Study

_APART = 5  # times: a larger step between sizes was taken for a change of unit
_APART_FROM_MM = 2  # sufficed where one size could be in millimetres and the other could not
_LIKELY_MM = (1.5, 9)
_POSSIBLE_MM = (1, 10)
_EXACT_FACTORS = (1000, 0.001)  # between metres and millimetres


class SizeGroup(NamedTuple):
    """The usual pupil sizes of the training study's observers who seemed to share a unit."""

    smallest: PositiveFloat
    median: PositiveFloat
    largest: PositiveFloat


def at_usual_size(study: Study, sizes: pd.Series, groups: Sequence[SizeGroup], *, exactly: bool) -> Study:
    """Bring observers of these `sizes` to the first of the `groups`; with `exactly`, only from or to metres."""
    factors = pd.Series({name: _factor(size, groups) for name, size in sizes.items()}, dtype=float)
    factors = factors[factors != 1]
    usual = groups[0].median
    inexact = factors.index[~factors.isin(_EXACT_FACTORS)]
    # Making an observer's size the usual one erases what tells observers apart.
    if exactly and len(inexact):
        raise VeracityError(
            f"{study.name}: the model tells observers apart by pupils of about {usual:.4g}, "
            f"but those of {observers_named(inexact)} are in another unit. Convert them to the same unit"
        )
    if not len(factors):
        return study
    note = f"{observers_named(factors.index)}: their pupils seem to be in another unit than the usual {usual:.4g}"
    note += ", so this older model rescales them" if len(inexact) else ", and are converted"
    return replace(multiplied(study, factors), notes=(*study.notes, note))


def _factor(size: float, groups: Sequence[SizeGroup]) -> float:
    closest = [min(max(size, group.smallest), group.largest) for group in groups]
    ratios = [_ratio(size, each) for each in closest]
    nearest = ratios.index(min(ratios))
    source = size if _apart(size, closest[nearest]) else groups[nearest].median
    target = groups[0].median
    if _within(source * 1000, _LIKELY_MM) and _within(target, _LIKELY_MM):
        return 1000
    if _within(source, _LIKELY_MM) and _within(target * 1000, _LIKELY_MM):
        return 0.001
    return target / source


def _apart(one: float, other: float) -> bool:
    only_one_in_mm = _within(one, _LIKELY_MM) and not _within(other, _POSSIBLE_MM)
    only_other_in_mm = _within(other, _LIKELY_MM) and not _within(one, _POSSIBLE_MM)
    return _ratio(one, other) > (_APART_FROM_MM if only_one_in_mm or only_other_in_mm else _APART)


def _ratio(one: float, other: float) -> float:
    return max(one / other, other / one)


def _within(size: float, bounds: tuple[float, float]) -> bool:
    return bounds[0] <= size <= bounds[1]
