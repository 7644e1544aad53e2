"""A row of the ledger, and the rules that give its verdict."""

from typing import NamedTuple

LEEWAY = 0.02  # for an accuracy or a difference of two, unless the paper's own deviation is larger


class Row(NamedTuple):
    claim: str
    published: object
    measured: object
    strict: object
    verdict: str
    note: str


def near(claim: str, published: float, measured: float, strict: object, note: str, deviation: float = 0) -> Row:
    leeway = max(LEEWAY, deviation)
    return Row(claim, published, measured, strict, _place(measured, published - leeway, published + leeway), note)


def between(
    claim: str, bounds: tuple[float, float], measured: float | None, strict: object, note: str, leeway: float = 0
) -> Row:
    low, high = bounds
    verdict = "not reproduced" if measured is None else _place(measured, low - leeway, high + leeway)
    return Row(claim, low if low == high else f"{low:g} to {high:g}", measured, strict, verdict, note)


def holds(claim: str, published: object, measured: object, strict: object, true: bool, note: str) -> Row:
    return Row(claim, published, measured, strict, "reproduced" if true else "not reproduced", note)


def ours(claim: str, measured: object, strict: object, note: str) -> Row:
    return Row(claim, None, measured, strict, "not in the papers", note)


def _place(value: float, low: float, high: float) -> str:
    return "measured lower" if value < low else "measured higher" if value > high else "reproduced"
