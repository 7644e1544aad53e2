"""Numbers written as text: the ways to say "missing", decimal commas, grouped thousands and times of day."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from veracity.errors import VeracityError

MISSING: tuple[str, ...] = ("", ".", "-", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "<na>")
MISSING += ("1.#inf", "-1.#inf", "1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan", "-nan(ind)")  # as Windows prints them
SPACES = " \u00a0\u202f"
_TIME = (
    r"^(?:(?P<date>\d{4}[-/.]\d\d?[-/.]\d\d?)[T _]+|\d\d?[-/. ]\w{1,3}[-/. ]\d{2,4},?[T _]+|0 days )?"
    r"(?:(?P<hours>\d+):)?(?P<minutes>\d+):(?P<seconds>\d\d?(?:[.,]\d+)?)(?::(?:(?P<ms>\d{1,3})|(?P<us>\d{6})))?"
    r" ?(?P<half>[AaPp][Mm])? ?(?:Z|UTC|[+-][\d:]+)?$"
)
_COMPACT_TIME = r"^(\d{4})(\d\d)(\d\d)[T_](\d\d)(\d\d)(\d\d)\.?(\d*)$"

Place = Callable[[int], str]
Texts: TypeAlias = pa.Array | pa.ChunkedArray


def to_numbers(texts: Texts, decimal: str | None, place: Place) -> np.ndarray:
    """Float64, with NaN for missing. `place` describes where the text with a given index was found."""
    texts = _without_missing(texts)
    numbers = None
    with suppress(pa.ArrowInvalid):  # most are plain numbers
        if decimal != ",":
            numbers = pc.cast(texts, pa.float64())
        elif _first(pc.match_substring(texts, ".")) < 0:
            numbers = pc.cast(pc.replace_substring(texts, ",", "."), pa.float64())
    if numbers is None:
        texts = pc.replace_substring(texts, "−", "-")
        plain = _with_decimal_points(texts, decimal or _decimal_mark(texts, place), place)
        numbers = pc.cast(plain, pa.float64())
    return require_finite(numbers.to_numpy(zero_copy_only=False), place)


def holds_times(texts: Texts) -> bool:
    """Whether the first of these that is filled is a time of day, with or without a date."""
    first = _without_missing(texts[:1000]).drop_null()[:1]
    return _first(pc.match_substring_regex(_punctuated(first), _TIME)) >= 0


def has_no_digit(texts: Texts) -> np.ndarray:
    """For each text, whether it is empty or has only words."""
    has_digit = pc.fill_null(pc.match_substring_regex(texts, r"\p{Nd}"), False)
    return ~has_digit.to_numpy(zero_copy_only=False)


def to_seconds(texts: Texts, place: Place) -> np.ndarray:
    """Times of day as seconds. A date counts only if its year comes first: 01/02 could be either of two days."""
    texts = _without_missing(texts)
    parts = pc.extract_regex(_punctuated(texts), _TIME)
    wrong = _first(pc.and_(pc.is_null(parts), pc.is_valid(texts)))
    if wrong >= 0:
        raise VeracityError(f"{place(wrong)}: {texts[wrong].as_py()[:60]!r} is not a time")

    def part(name: str) -> np.ndarray:
        digits = pc.utf8_lpad(pc.struct_field(parts, name), 1, "0")
        digits = pc.replace_substring(digits, ",", ".")
        return pc.cast(digits, pa.float64()).to_numpy(zero_copy_only=False)

    dates = pc.replace_substring_regex(pc.struct_field(parts, "date"), "[/.]", "-")
    dates = pc.strptime(dates, "%Y-%m-%d", "s", error_is_null=True)
    midnight = pc.fill_null(dates.cast(pa.int64()), 0).to_numpy()
    half = pc.ascii_lower(pc.struct_field(parts, "half")).to_numpy(zero_copy_only=False)
    hours = part("hours")
    hours = np.select([half == "am", half == "pm"], [hours % 12, hours % 12 + 12], hours)
    seconds = hours * 3600 + part("minutes") * 60 + part("seconds")
    return midnight + (seconds + part("ms") / 1e3 + part("us") / 1e6)


def are_numbers(texts: Texts) -> Texts:
    """For each text, whether it is a number or stands for a missing one."""
    fits = pc.match_substring_regex(_without_missing(texts), rf"^{_number('.,')}$")
    return pc.fill_null(fits, True)


def require_finite(numbers: np.ndarray, place: Place) -> np.ndarray:
    """The numbers, unless one is infinite."""
    if (infinite := np.isinf(numbers)).any():
        raise VeracityError(f"{place(int(infinite.argmax()))}: the value is infinite")
    return numbers


def shows_decimal_commas(columns: Iterable[Texts], *, known: bool = False) -> bool:
    """Whether some number's comma cannot be a thousands separator. If that is `known`, any comma will do."""
    for texts in columns:
        commas = pc.utf8_trim_whitespace(texts.filter(pc.match_substring(texts, ",")))
        decimals = commas.filter(pc.match_substring_regex(commas, rf"^[+-]?[\d.{SPACES}]*,\d+([eE][+-]?\d+)?$"))
        grouped = pc.match_substring_regex(decimals, r"^[+-]?[1-9]\d{0,2},\d{3}$")
        if len(decimals) and (known or not pc.all(grouped).as_py()):
            return True
    return False


def _without_missing(texts: Texts) -> Texts:
    texts = pc.utf8_trim_whitespace(texts)
    return pc.if_else(pc.is_in(pc.ascii_lower(texts), pa.array(MISSING)), None, texts)


def _punctuated(times: Texts) -> Texts:
    """iMotions writes 20300101_100000011."""
    return pc.replace_substring_regex(times, _COMPACT_TIME, r"\1-\2-\3 \4:\5:\6.\70")


def _decimal_mark(texts: Texts, place: Place) -> str:
    if shows_decimal_commas([texts]):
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
    grouped = rf"[+-]?[1-9]\d{{0,2}}({thousands}\d{{3}})+([{decimal}]\d*)?"
    valid = pc.match_substring_regex(texts, rf"^({_number(decimal)}|{grouped})$")
    if (index := _first(pc.invert(valid))) >= 0:
        kind = "a number with a decimal comma" if decimal == "," else "a number"
        raise VeracityError(f"{place(index)}: {texts[index].as_py()[:60]!r} is not {kind}")
    return pc.replace_substring(pc.replace_substring_regex(texts, thousands, ""), decimal, ".")


def _number(marks: str) -> str:
    return rf"[+-]?(\d+[{marks}]?\d*|[{marks}]\d+)([eE][+-]?\d+)?"


def _first(mask: Texts) -> int:
    return int(pc.index(mask, True).as_py())
