"""Which of a table's columns is its clock, and in what unit."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from veracity.describe.draft import Draft
from veracity.io import limits
from veracity.io.units import PER_SECOND, time_unit_in

_DOTNET_TICKS = (6.3e17, 6.6e17)  # steps of 100 ns from the year 1 to the years 1997 and 2092
_STEPS_AT_ONCE = 12  # since stamps may be rounded, or come in pairs
_FEWEST_MOVING = 0.05  # the share of rows on which a clock moves; an event's time stays for row after row
_FEWEST_ONE_WAY = 0.8  # the share of its moves that go one way; it may start again, or jitter


@dataclass(frozen=True)
class Clock:
    column: str
    step: float | None  # between samples, in the column's own unit; None for dates and times of day
    first: float = 0
    last: float = 0

    @property
    def unit(self) -> str | None:
        """The header's, or else the one unit that gives a rate which a tracker can have."""
        return likeliest_unit(self.step, self.column, self.first) if self.step else None


def numbers_in(cells: pd.Series) -> pd.Series:
    """NaN where a cell is no number."""
    return pd.to_numeric(cells.astype(str).str.replace(",", "."), errors="coerce")


def clocks_among(candidates: Sequence[str], samples: pd.DataFrame, pupils: Sequence[str]) -> list[Clock]:
    """The candidates that run as a clock does. Numbers come before dates, which programs write in lossy ways."""
    numeric = []
    dated = []
    for column in candidates:
        times = numbers_in(samples[column]).dropna()
        if times.empty and samples[column].str.contains(r"\d[:_]\d").any():
            dated.append(Clock(column, None))
        elif _runs_on(times):
            cells = samples.loc[times.index, [column, *pupils]]
            is_new = cells.ne(cells.shift()).any(axis=1)  # a sample may be repeated on other sensors' rows
            numeric.append(Clock(column, _usual_step(times[is_new]), times.min(), times.max()))
    possible = [clock for clock in numeric if clock.unit]
    return possible + dated + [clock for clock in numeric if not clock.unit]


def likeliest_unit(step: float, header: str, value: float = 0) -> str | None:
    """The unit of a clock that has this header and reaches this value. None, if none gives a possible rate."""
    units = ["s", "ms", "us", "ns"]
    if _DOTNET_TICKS[0] < value < _DOTNET_TICKS[1]:
        units.insert(0, "100ns")
    stated = time_unit_in(header)
    if stated and 1 <= PER_SECOND[stated] / step <= limits.FASTEST_HZ:  # a script's header may be plainly wrong
        return stated
    possible = [unit for unit in units if limits.SLOWEST_HZ <= PER_SECOND[unit] / step <= limits.FASTEST_HZ]
    return possible[0] if possible else None


def set_time_unit(draft: Draft, unit: str | None, step: float) -> None:
    if unit is None:
        draft.ask("time_unit", f"needed, but no unit makes steps of {step:g} a rate that a tracker can have")
        return
    remark = f"which gives about {PER_SECOND[unit] / step:,.0f} Hz"
    if step == 1:
        remark += ". If the times only number the samples, give `rate` in its place"
    draft.set("time_unit", unit, remark)


def _runs_on(times: pd.Series) -> bool:
    steps = times.diff().dropna()
    moves = steps[steps != 0]
    forwards = (moves > 0).mean()
    return len(moves) > _FEWEST_MOVING * len(steps) and max(forwards, 1 - forwards) >= _FEWEST_ONE_WAY


def _usual_step(times: pd.Series) -> float:
    span = min(_STEPS_AT_ONCE, len(times) // 4 + 1)
    lengths = times.diff(span).abs()
    return float(lengths[lengths > 0].median()) / span
