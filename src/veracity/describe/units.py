"""The unit of pupil sizes, where nothing states it. All the evidence is that pupils are 1.5 to 9 mm wide."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from veracity.describe.fact import Fact

ARBITRARY = "arbitrary"
MICROMETRES = {"m": 1_000_000, "mm": 1000, "um": 1}  # in each unit whose factor is exact

_USUAL_MM = (1.5, 9)  # a group's median diameter
_POSSIBLE_MM = (1, 10)  # any one observer's
# Micrometres are not: an EyeLink's arbitrary sizes lie between 1,500 and 9,000 too.
_TOLD_BY_SIZE = ("mm", "m")
_GAP_AT_A_UNITS_EDGE = 2  # times: sizes that run on past that edge with no such gap are all in one other unit

WIDEST_DIAMETERS = _USUAL_MM[1] / _USUAL_MM[0]  # how many times one person's pupil can be another's
WIDEST_AREAS = WIDEST_DIAMETERS**2


class Group(NamedTuple):
    """Observers who seem to share a unit."""

    unit: str
    members: np.ndarray  # their positions among the sizes


def infer_unit(sizes: np.ndarray, *, signed: bool = False, measure: str | None = None) -> Fact:
    """Work out `pupil.unit`.

    Parameters
    ----------
    sizes : each observer's median pupil size. Any that is NaN is passed over.
    signed : whether the values are z-scores or changes from a baseline.
    measure : `area` or `diameter`, if that is known.

    Returns
    -------
    The unit of most observers, which is `mm`, `m` or `arbitrary`, with its evidence.
    """
    sizes = np.asarray(sizes, float)
    sizes = sizes[sizes > 0]
    if signed or not len(sizes):
        return Fact(ARBITRARY, "assumed", "there are no pupil sizes to tell it by")
    if measure == "area":
        return Fact(ARBITRARY, "assumed", "an area's size does not tell its unit")
    largest = groups_by_unit(sizes)[0]
    usual = float(f"{np.median(sizes[largest.members]):.2g}")
    whose = "the median pupil" if len(largest.members) == len(sizes) else "most observers' median pupil"
    fits = "neither mm nor m" if largest.unit == ARBITRARY else f"a diameter in {largest.unit}"
    return Fact(largest.unit, "inferred", f"{whose} is about {usual:g}, which fits {fits}")


def groups_by_unit(sizes: np.ndarray, measure: str | None = None) -> list[Group]:
    """Part the observers wherever the step from one's size to the next cannot be a difference between people.

    Parameters
    ----------
    sizes : each observer's median pupil size, for at least one observer.
    measure : `area` or `diameter`, if that is known.

    Returns
    -------
    The groups, the largest first. Among equals, one in millimetres comes first.
    """
    order = np.argsort(sizes, kind="stable")
    widest = WIDEST_AREAS if measure == "area" else WIDEST_DIAMETERS
    may_be_one_unit = sizes.max() <= widest * sizes.min()
    steps = [not may_be_one_unit and in_two_units(smaller, larger) for smaller, larger in pairwise(sizes[order])]
    parts = np.split(order, np.flatnonzero(steps) + 1)
    groups = [Group(_unit_of_group(sizes[members]), members) for members in parts]
    return sorted(groups, key=lambda group: (-len(group.members), group.unit != "mm"))


def units_of_lengths(sizes: np.ndarray) -> list[str]:
    """Each observer's unit, in a study whose sizes should be diameters in a unit of length.

    Parameters
    ----------
    sizes : each observer's median pupil size.

    Returns
    -------
    `mm`, `m` or, if neither fits, `arbitrary`. It is `um` only where at least half of all are in one of the first two.
    """
    units = [_possible_unit(size) for size in sizes]
    if 2 * units.count(ARBITRARY) > len(units):
        return units
    return [
        _unit_within(size, _USUAL_MM, ["um"]) if unit == ARBITRARY else unit
        for size, unit in zip(sizes, units, strict=True)
    ]


def exact_factor(source: str, target: str, measure: str | None) -> float:
    """What a size in the unit `source` is multiplied by. An area's unit is the square of the one that is named."""
    power = 2 if measure == "area" else 1
    return MICROMETRES[source] ** power / MICROMETRES[target] ** power


def in_two_units(one: float, other: float) -> bool:
    """Whether two people's sizes lie too far apart for one unit."""
    smaller, larger = sorted((one, other))
    if _possible_unit(smaller) == _possible_unit(larger):
        return larger > WIDEST_AREAS * smaller
    return larger > _GAP_AT_A_UNITS_EDGE * smaller


def _unit_of_group(sizes: np.ndarray) -> str:
    unit = _unit_within(float(np.median(sizes)), _USUAL_MM)
    return unit if all(_possible_unit(size) == unit for size in sizes) else ARBITRARY


def _possible_unit(size: float) -> str:
    return _unit_within(size, _POSSIBLE_MM)


def _unit_within(size: float, millimetres: tuple[float, float], units: Sequence[str] = _TOLD_BY_SIZE) -> str:
    least, most = millimetres
    for unit in units:
        if least <= size * MICROMETRES[unit] / MICROMETRES["mm"] <= most:
            return unit
    return ARBITRARY
