"""A sheet with a column for each observer: find their names under any titles, and tell their columns from the rest."""

import re

import numpy as np

from veracity.errors import VeracityError
from veracity.io import limits
from veracity.io.names import key, tidy
from veracity.io.numbers import MISSING
from veracity.io.spreadsheet import Sheet, column_letters

DETAIL = r"([ _]?(ms|s|secs?|no\.?|number|#|index|pd|pupil|[(\[].*[)\]]))?"
CLOCK = re.compile(rf"(time(stamp)?|frame|sample|index|row|sec(ond)?)s?{DETAIL}")
MEAN = re.compile(rf"(mean|average|avg|median|total){DETAIL}")
SPREAD = re.compile(rf"(std?(dev|ev)?|sd|sem?){DETAIL}")
# Fewer values than this can rise evenly, or equal a mean, by chance.
TELLING_LENGTH = 8
_ROWS_COMPARED = 50
_ALIKE = (0.7, 1.4)  # times the samples below it, a whole number may be the first of them


def read_observers(sheet: Sheet, decimal: str | None, notes: list[str]) -> dict[str, np.ndarray]:
    """Each observer's samples, down to their last filled cell. An empty column is left out."""
    found = _find_header(sheet)
    if found is None:
        return {}
    header, first = found
    names = [tidy(cell) for cell in sheet.cells[header]]
    filled = sheet.cells[first:] != ""
    used = np.flatnonzero(filled.any(axis=0)).tolist()
    columns = _may_be_observers(sheet.cells[first:], names, used)
    numbers = sheet.numbers(first, columns, decimal).T
    values = {column: trace for column, trace in zip(columns, numbers, strict=True) if not _counts_up(trace)}
    if _last_is_the_mean(list(values.values())):
        values.popitem()
    for column in sorted(set(used) - set(values)):
        _refuse_summary_row(sheet, first, column)
        called = repr(names[column]) if names[column] else column_letters(column)
        notes.append(f"{sheet.path.name}: column {called} is not an observer's samples, and is left out")
    _require_own_names(sheet, header, {column: names[column] for column in values})

    last = _length(filled.any(axis=1))
    if values and all(_ends_in_its_mean(trace[:last]) for trace in values.values()):
        raise VeracityError(f"{sheet}, row {first + last}: these are the columns' means. Remove the row")
    frames = _frames(sheet, filled[:last].any(axis=1), len(values), notes)
    traces = {}
    for column, trace in values.items():
        own_frames = frames[frames < _length(filled[:, column])]
        traces[names[column]] = trace[own_frames]
    return traces


def _require_own_names(sheet: Sheet, header: int, names: dict[int, str]) -> None:
    seen: dict[str, int] = {}
    for column, name in names.items():
        place = sheet.place(header, column)
        if not name:
            raise VeracityError(f"{place}: the column holds data, but no observer's name")
        other = seen.setdefault(key(name), column)
        if other != column:
            raise VeracityError(f"{place}: {name!r} already names column {column_letters(other)}")


def _find_header(sheet: Sheet) -> tuple[int, int] | None:
    """The row of names and the first row of frames, or None if the sheet has no samples.

    The names are the last row of text above the samples, or whole numbers that stand for observers.
    """
    above = None
    first = 0
    named = 0
    for row, cells in enumerate(sheet.cells[: limits.PREAMBLE_LINES]):
        filled = [cell for cell in cells if cell != ""]
        if 2 * sum(map(_is_sample, filled)) > len(filled):
            break
        if not filled:
            continue
        first = row + 1
        is_units = len(set(filled)) == 1 and 1 < len(filled) <= named
        if not is_units:
            above = row
            named = len(filled)
    else:
        if not any(_is_sample(cell) for cell in sheet.cells[row + 1 :].ravel()):
            return None
    used = (sheet.cells[row:] != "").any(axis=0)
    named = 0 if above is None else len(set(sheet.cells[above, used]) - {""})
    if 2 * named <= used.sum() and _holds_ids(sheet.cells[row:]):
        return row, row + 1
    if above is None:
        raise VeracityError(f"{sheet}, row {row + 1}: samples begin with no row of observers' names above")
    names = sheet.cells[above]
    if any(isinstance(cell, float) and not cell.is_integer() for cell in names):
        column = next(at for at, cell in enumerate(names) if cell != "" and not _is_sample(cell))
        raise VeracityError(f"{sheet.place(above, column)}: {names[column]!r} is not a number")
    return above, first


def _is_sample(cell: float | str) -> bool:
    if isinstance(cell, float):
        return True
    return cell != "" and (cell.lower() in MISSING or bool(re.fullmatch(r"[+-]?[\d.,]+([eE][+-]?\d+)?", cell)))


def _holds_ids(cells: np.ndarray) -> bool:
    """Whether the first row is whole numbers that would not pass for samples of the columns below."""
    numbered = [column for column in cells.T if _is_sample(column[0]) and key(column[0]) != "na"]
    if not all(tidy(column[0]).isdecimal() for column in numbered):
        return False
    for column in numbered:
        below = [cell for cell in column[1:_ROWS_COMPARED] if isinstance(cell, float) and cell > 0]
        if not below or (top := float(column[0])) <= 0:
            continue
        are_whole = all(cell.is_integer() for cell in below)
        is_alike = _ALIKE[0] < top / np.median(below) < _ALIKE[1]
        if not (are_whole and is_alike):
            return True
    return not any(isinstance(cell, float) for cell in cells[1:_ROWS_COMPARED].ravel())


def _may_be_observers(body: np.ndarray, names: list[str], used: list[int]) -> list[int]:
    """Not a clock, a summary or remarks. "SD" is somebody's initials, unless there is a mean too."""
    others = [CLOCK, MEAN, SPREAD] if any(MEAN.fullmatch(name.casefold()) for name in names) else [CLOCK]
    return [
        column
        for column in used
        if not any(other.fullmatch(names[column].casefold()) for other in others)
        and any(_is_sample(cell) or re.search(r"^#|^\d", cell) for cell in body[:, column])
    ]


def _frames(sheet: Sheet, filled: np.ndarray, observers: int, notes: list[str]) -> np.ndarray:
    """The rows that are frames. Three observers do not lose one and the same frame, and no other with it."""
    empty = np.flatnonzero(~filled)
    spacers = observers >= 3 and not (np.diff(empty) == 1).any()
    if len(empty):
        fate = "are skipped" if spacers else "count as missing frames"
        notes.append(f"{sheet.path.name}, sheet {sheet.name!r}: empty rows ({len(empty):,}) {fate}")
    return np.flatnonzero(filled | (not spacers))


def _counts_up(values: np.ndarray) -> bool:
    """A clock or an index rises evenly from nothing; a pupil never does."""
    values = values[: _length(~np.isnan(values))]
    if len(values) < TELLING_LENGTH:
        return False
    step = (values[-1] - values[0]) / (len(values) - 1)
    starts_from_nothing = values[0] < 1.1 * step
    is_even = np.allclose(np.diff(values), step, rtol=0.2, atol=0)
    return bool(step > 0 and starts_from_nothing and is_even)


def _last_is_the_mean(columns: list[np.ndarray]) -> bool:
    if len(columns) < 3:
        return False
    table = np.array(columns)
    table = table[:, (table > 0).all(axis=0)]
    others = table[:-1]
    last = table[-1]
    distance = np.abs(others.mean(axis=0) - last)
    varies = len(np.unique(last)) >= TELLING_LENGTH
    return varies and bool((distance < 1e-6 * np.ptp(others, axis=0)).all())


def _ends_in_its_mean(trace: np.ndarray) -> bool:
    above = trace[:-1][~np.isnan(trace[:-1])]
    return len(above) >= TELLING_LENGTH and bool(abs(above.mean() - trace[-1]) < 1e-9 * np.ptp(above))


def _refuse_summary_row(sheet: Sheet, first: int, column: int) -> None:
    cells = sheet.cells[first:, column]
    last = _length(cells != "") - 1
    if _is_sample(cells[0]) and not _is_sample(cells[last]) and cells[last].isalpha():
        place = sheet.place(first + last, column)
        raise VeracityError(f"{place}: {cells[last]!r} is not a number. Remove rows that are not samples")


def _length(filled: np.ndarray) -> int:
    return int(np.flatnonzero(filled).max(initial=-1)) + 1
