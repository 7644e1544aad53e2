"""Tables with a row for each trial and a column for each time, turned into rows of samples."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from veracity.errors import VeracityError
from veracity.io.coded import Coded
from veracity.io.columns import Rows, Table, TableFile
from veracity.io.layouts import CLOCK, ROW, TIME, Wide
from veracity.io.names import as_number, key, tidy
from veracity.io.units import PER_SECOND
from veracity.io.wanted import Wanted
from veracity.text import listed

# With a decimal point first, it is how R rewrites a minus in a name.
_TIME = r"(?P<time>[-+.]?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)"


def read_wide(file: TableFile, wanted: Wanted, layout: Wide) -> Table:
    """The file as a table with a row for each sample.

    Parameters
    ----------
    file : the open table.
    wanted : its `numbers` are patterns such as `t{time}`, which name the columns of the result.
    layout : gives the unit of those times.
    """
    headers = {pattern: _by_time(pattern, file) for pattern in wanted.numbers}
    times = sorted(set().union(*headers.values()))
    seconds = np.array(times) / (layout.rate or PER_SECOND[layout.time_unit or "s"])
    samples = [name for by_time in headers.values() for name in by_time.values()]
    table = file.read(replace(wanted, numbers=samples, ragged=True))

    def blocks() -> Iterator[Rows]:
        trials = 0
        for rows in table.blocks:
            values = {pattern: _matrix(rows, by_time, times) for pattern, by_time in headers.items()}
            lengths = _lengths(rows, list(values.values()))
            numbers = trials + np.cumsum(lengths > 0)
            trials += int(np.count_nonzero(lengths))
            rows.texts[ROW] = Coded.of(map(str, numbers.tolist()))
            yield _long(rows, values, seconds, lengths)

    def place(line: int, name: str) -> str:
        return table.place(line, name if name in table.headers else samples[0])

    names = {pattern: pattern.replace(TIME, "").strip(" _.") for pattern in headers}
    return replace(table, blocks=blocks(), place=place, headers=table.headers | names)


def _by_time(pattern: str, file: TableFile) -> dict[float, str]:
    """The headers that fit a pattern, by the time that each names."""
    before, _, after = key(pattern).partition(TIME)
    expression = re.compile(re.escape(before) + _TIME + re.escape(after))
    cells = [tidy(cell) for cell in file.header]
    headers: dict[float, str] = {}
    for cell in cells:
        if not (match := expression.fullmatch(key(cell).replace("−", "-"))):
            continue
        time = as_number(match["time"])
        if time is None or match["time"].startswith("."):
            raise VeracityError(
                f"{file.where}: which time is column {cell!r}? R writes a dot for a minus, unless it reads the table "
                "with check.names = FALSE. Write the minus"
            )
        if time in headers:
            raise VeracityError(f"{file.where}: the columns {headers[time]!r} and {cell!r} name the same time")
        headers[time] = cell
    if len(headers) < 2:
        known = listed((repr(cell[:40]) for cell in cells if cell), 10)
        raise VeracityError(
            f"{file.where}: no two columns fit {pattern!r}, which study.yaml names. The columns are {known}"
        )
    return headers


def _matrix(rows: Rows, headers: dict[float, str], times: Sequence[float]) -> np.ndarray:
    """(rows, times), with NaN at a time that has no column."""
    absent = np.full(len(rows), np.nan)
    return np.column_stack([rows.numbers[headers[time]] if time in headers else absent for time in times])


def _lengths(rows: Rows, values: list[np.ndarray]) -> np.ndarray:
    """A trial ends at its last value. One with only names is missing throughout, and an empty row is no trial."""
    filled = np.logical_or.reduce([~np.isnan(matrix) for matrix in values])
    lengths = filled.shape[1] - np.argmax(filled[:, ::-1], axis=1)
    is_named = [column.where(bool) for column in rows.texts.values()]
    is_trial = np.logical_or.reduce([filled.any(axis=1), *is_named])
    return np.where(is_trial, lengths, 0)


def _long(rows: Rows, values: dict[str, np.ndarray], seconds: np.ndarray, lengths: np.ndarray) -> Rows:
    within = np.arange(len(seconds)) < lengths[:, None]
    row, column = np.nonzero(within)
    numbers = {pattern: matrix[within] for pattern, matrix in values.items()}
    numbers[CLOCK] = seconds[column]
    texts = {name: names[row] for name, names in rows.texts.items()}
    return Rows(rows.lines[row], numbers, texts)
