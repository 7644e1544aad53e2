"""Names as people type them: the same name in another case or with other spaces is the same name."""

import operator
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache

_COMPARISONS: dict[str, Callable[..., bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NUMBER = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?"

# The columns that reading and cleaning give the trials and their frames.
RESERVED = {
    *("observer", "trial", "stimulus", "label", "block", "source", "order", "row", "reason"),
    *("first_frame", "frames", "onset", "recorded", "time_ms", "left", "right", "x", "y", "repaired"),
    *("length", "baseline", "noise", "unit_factor", "reference", "missing", "baseline_z", "gaze_distance", "kept"),
    *(name.format(eye) for eye in ("left", "right") for name in ("has_{}", "{}_used", "{}_missing", "{}_repaired")),
}


def variable_name(name: str, others: Container[str] = ()) -> str:
    """A variable's column among the trials: its name, with `_var` after it if that is one of our own columns."""
    if name not in RESERVED:
        return name
    name += "_var"
    while name in others:
        name += "_var"
    return name


def tidy(cell: object) -> str:
    """The text of a cell, with single spaces. The number 7 reads "7", and the text "007" stays."""
    if cell is None:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return " ".join(unicodedata.normalize("NFC", re.sub("[\0\u200b\ufeff]", "", str(cell))).split())


@lru_cache(maxsize=1 << 16, typed=True)
def key(name: object) -> str:
    return tidy(name).replace(" ", "").casefold()


@lru_cache(maxsize=1 << 16)
def value_key(name: str) -> str:
    """The key of a value in a table, where one program writes 1 and another 1.0."""
    return re.sub(r"(?<=\d)\.0+(?=/|$)", "", key(name))


def as_number(name: str) -> float | None:
    return float(name.replace(",", ".")) if re.fullmatch(_NUMBER, name) else None


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Whether some pattern fits: the name itself, a glob, or a bound on a number such as `<=300`."""
    name = key(name)
    for pattern in map(key, patterns):
        if value_key(name) == value_key(pattern) or fnmatchcase(name, pattern):
            return True
        bound = re.fullmatch(rf"([<>]=?)({_NUMBER})", pattern)
        if bound and (number := as_number(name)) is not None and _COMPARISONS[bound[1]](number, as_number(bound[2])):
            return True
    return False


def natural(name: str) -> tuple[str, str]:
    """A sort key that puts P2 before P10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(24), key(name)), key(name)


def usual_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each spelling to the commonest one with the same key."""
    usual: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        usual.setdefault(value_key(name), name)
    return {name: usual[value_key(name)] for name in counts}


def unify(names: Iterable[str]) -> dict[str, str]:
    return usual_spellings(Counter(names))
