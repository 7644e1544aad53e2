"""Numbers written as text: the ways to say "missing", decimal commas and grouped thousands."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from veracity.errors import VeracityError

MISSING = ("", ".", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "<na>")
SPACES = " \u00a0\u202f"
MARKS = {".": r"\.", ",": ","}

Place = Callable[[int], str]
Texts: TypeAlias = pa.Array | pa.ChunkedArray


def to_numbers(texts: Texts, decimal: str | None, place: Place) -> np.ndarray:
    """Float64, with NaN for missing. `place` describes where the text with a given index was found."""
    texts = _without_missing(texts)
    numbers = None
    if decimal != ",":
        with suppress(pa.ArrowInvalid):
            numbers = pc.cast(texts, pa.float64())
    if numbers is None:
        plain = _with_decimal_points(texts, decimal or _decimal_mark(texts, place), place)
        numbers = pc.cast(plain, pa.float64())
    return require_finite(numbers.to_numpy(zero_copy_only=False), place)


def require_finite(numbers: np.ndarray, place: Place) -> np.ndarray:
    if (infinite := np.isinf(numbers)).any():
        raise VeracityError(f"{place(int(infinite.argmax()))}: the value is infinite")
    return numbers


def shows_decimal_commas(columns: Iterable[Texts], *, semicolons: bool) -> bool:
    """Whether some number's comma cannot be a thousands separator. Among semicolons, none is."""
    for texts in columns:
        commas = pc.utf8_trim_whitespace(texts.filter(pc.match_substring(texts, ",")))
        decimals = commas.filter(pc.match_substring_regex(commas, rf"^[+-]?[\d.{SPACES}]*,\d+([eE][+-]?\d+)?$"))
        grouped = pc.match_substring_regex(decimals, r"^[+-]?[1-9]\d{0,2},\d{3}$")
        if len(decimals) and (semicolons or not pc.all(grouped).as_py()):
            return True
    return False


def _without_missing(texts: Texts) -> Texts:
    texts = pc.utf8_trim_whitespace(texts)
    return pc.if_else(pc.is_in(pc.ascii_lower(texts), pa.array(MISSING)), None, texts)


def _decimal_mark(texts: Texts, place: Place) -> str:
    if shows_decimal_commas([texts], semicolons=False):
        return ","
    index = _first(pc.match_substring_regex(texts, r"^[+-]?\d+,\d{3}$"))
    if index < 0 or _first(pc.match_substring_regex(texts, r",\d{3}[.,]\d")) >= 0:
        return "."
    raise VeracityError(
        f"{place(index)}: the comma in {texts[index].as_py()!r} may mark decimals or thousands. "
        'Add `decimal: ","` or `decimal: "."` to study.yaml'
    )


def _with_decimal_points(texts: Texts, decimal: str, place: Place) -> Texts:
    thousands = f"[{'.' if decimal == ',' else ','}{SPACES}]"
    grouped = rf"[+-]?[1-9]\d{{0,2}}({thousands}\d{{3}})+({MARKS[decimal]}\d*)?"
    valid = pc.match_substring_regex(texts, rf"^({_number(MARKS[decimal])}|{grouped})$")
    if (index := _first(pc.invert(valid))) >= 0:
        raise _not_a_number(texts, index, place, " with a decimal comma" if decimal == "," else "")
    return pc.replace_substring(pc.replace_substring_regex(texts, thousands, ""), decimal, ".")


def _number(mark: str) -> str:
    return rf"[+-]?(\d+{mark}?\d*|{mark}\d+)([eE][+-]?\d+)?"


def _first(mask: Texts) -> int:
    return int(pc.index(mask, True).as_py())


def _not_a_number(texts: Texts, index: int, place: Place, kind: str = "") -> VeracityError:
    return VeracityError(f"{place(index)}: {texts[index].as_py()[:60]!r} is not a number{kind}")
