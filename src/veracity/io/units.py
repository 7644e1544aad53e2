"""The units and measures that a file names, in the words of `study.yaml`."""

import re
from collections.abc import Iterable

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "100ns": 10**7, "ns": 10**9}

_TIME_UNITS = {
    "s": r"s|secs?|seconds?",
    "ms": r"ms|msecs?|milliseconds?",
    "us": r"[uμ]s|microseconds?",
    "100ns": r"100 ?ns",
    "ns": r"ns|nanoseconds?",
}
_SQUARED = r"(\^?2|²)"
_PUPIL_UNITS = {
    "mm": rf"(mm|millimet(er|re)s?){_SQUARED}?",
    "m": rf"(m|met(er|re)s?){_SQUARED}?",
    "um": rf"([uμ]m|micromet(er|re)s?){_SQUARED}?",
    "px": rf"(px|pixels?){_SQUARED}?",
    "arbitrary": r"a\.? ?u\.?|arbitrary( units?)?",
}
# `Time [ms]`, `time(s)` or `time_ms`. A single letter needs its brackets: `pupil_m` may be a mean.
_UNIT_IN_HEADER = re.compile(r".*(?:[\[(]\s*(?P<bracketed>[^][()]+?)\s*[\])]|[ _.](?P<suffix>\w{2,}))")


def time_unit(name: str) -> str | None:
    """The key of `PER_SECOND` for a unit as it is spelt, such as `μs`; or None."""
    return _spelt(name, _TIME_UNITS)


def time_unit_in(header: str) -> str | None:
    """The unit of time that ends a header, or None."""
    return time_unit(_unit_in(header))


def pupil_facts(description: str, unit: str) -> dict[str, str]:
    """`pupil.measure` and `pupil.unit`, as far as the words that describe a pupil's size, and its unit, state them."""
    facts = {}
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", description).casefold())
    is_diameter = any("diameter" in word or word in ("dia", "diam") for word in words)
    is_area = "area" in words or "pupilarea" in words
    if own_unit := _spelt(unit, _PUPIL_UNITS):
        facts["pupil.unit"] = own_unit
        is_area = is_area or bool(re.search(f"{_SQUARED}$", unit))
    if is_diameter != is_area:
        facts["pupil.measure"] = "area" if is_area else "diameter"
    return facts


def pupil_facts_in(header: str) -> dict[str, str]:
    """What a header such as `Pupil diameter left [mm]` states."""
    return pupil_facts(header, _unit_in(header))


def agreed(stated: Iterable[dict[str, str]]) -> dict[str, str]:
    """The facts that all of these state alike."""
    first, *others = stated
    return {name: value for name, value in first.items() if all(other.get(name) == value for other in others)}


def _unit_in(header: str) -> str:
    match = _UNIT_IN_HEADER.fullmatch(header)
    return (match["bracketed"] or match["suffix"]) if match else ""


def _spelt(name: str, units: dict[str, str]) -> str | None:
    name = name.strip().casefold()  # which also makes the micro sign a Greek mu
    return next((unit for unit, spellings in units.items() if re.fullmatch(spellings, name)), None)
