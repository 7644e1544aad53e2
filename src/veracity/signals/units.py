"""Observers whose pupils were measured in different units, told by sizes further apart than people's are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import PositiveFloat

from veracity.signals.blocks import blocks, medians
from veracity.study.study import EYES, Study
from veracity.text import listed

_APART = 5  # times: no observer's pupil is this much larger than the next one's, even in area
_APART_FROM_MM = 2  # suffices where one size could be in millimetres and the other could not
_LIKELY_MM, _POSSIBLE_MM = (1.5, 9), (1, 10)


class Unit(NamedTuple):
    """The usual pupil sizes of the observers who were measured in it."""

    smallest: PositiveFloat
    median: PositiveFloat
    largest: PositiveFloat


def observer_sizes(study: Study) -> pd.Series:
    """Each observer's usual pupil size: the median of their traces' medians. A signed study has none."""
    sizes = np.full((len(EYES), len(study)), np.nan)
    for rows, frames in () if study.signed else blocks(study.offsets):
        for side, eye in enumerate(EYES):
            traces = study.channels[eye][frames]
            sizes[side, rows] = medians(traces, ~(traces > 0))[:, 0]
    observers = np.tile(study.trials["observer"].to_numpy(), len(EYES))
    return pd.Series(sizes.ravel()).groupby(observers).median().dropna()


def find_units(sizes: pd.Series) -> tuple[Unit, ...]:
    """The first is the study's own: that of most observers, or of as many and millimetres."""
    ordered = np.sort(sizes.to_numpy())
    groups = np.split(ordered, [at for at in range(1, len(ordered)) if _apart(ordered[at - 1], ordered[at])])
    groups = sorted(filter(len, groups), key=lambda group: (-len(group), not _within(np.median(group), _LIKELY_MM)))
    # The extremes are two people's sizes, and a saved model carries them, so they keep two digits.
    return tuple(Unit(float(f"{group[0]:.2g}"), float(np.median(group)), float(f"{group[-1]:.2g}")) for group in groups)


def conversions(sizes: pd.Series, units: Sequence[Unit]) -> pd.Series:
    """The factor that brings an observer to the first of the `units`, for each who is in another.

    All who share a unit share a factor, so that the differences among them remain.
    """
    factors = pd.Series({name: _factor(size, units) for name, size in sizes.items() if units}, dtype=float)
    return factors[factors != 1]


def unit_note(sizes: pd.Series, units: Sequence[Unit]) -> str:
    """Who is converted, and how."""
    factors = conversions(sizes, units)
    who = f"observer{'s' * (len(factors) > 1)} {listed(factors.index)}"
    return (
        f"{who}: pupils of about {_extremes(sizes[factors.index])} are in another unit than the usual "
        f"{units[0].median:.4g}, so cleaning multiplies them by {_extremes(factors)}. "
        "If one unit is an area and the other a diameter, take the areas' square roots first"
    )


def _extremes(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys([f"{values.min():.4g}", f"{values.max():.4g}"]))


def _factor(size: float, units: Sequence[Unit]) -> float:
    nearest = [min(max(size, unit.smallest), unit.largest) for unit in units]
    _, at = min((max(size / near, near / size), at) for at, near in enumerate(nearest))
    source, target = size if _apart(size, nearest[at]) else units[at].median, units[0].median
    # Metres are the one unit whose factor is known exactly.
    if _within(source * 1000, _LIKELY_MM) and _within(target, _LIKELY_MM):
        return 1000
    if _within(source, _LIKELY_MM) and _within(target * 1000, _LIKELY_MM):
        return 0.001
    return target / source


def _apart(one: float, other: float) -> bool:
    one_in_mm = any(_within(a, _LIKELY_MM) and not _within(b, _POSSIBLE_MM) for a, b in ((one, other), (other, one)))
    return max(one / other, other / one) > (_APART_FROM_MM if one_in_mm else _APART)


def _within(size: float, bounds: tuple[float, float]) -> bool:
    return bounds[0] <= size <= bounds[1]
