"""One sheet of one eye: find its header, and tell observers' columns from the rest."""

import re

import numpy as np

from veracity.errors import VeracityError
from veracity.study import limits
from veracity.study.cells import Sheet, column_letters
from veracity.study.names import key, tidy
from veracity.study.numbers import MISSING

NOT_AN_OBSERVER = re.compile(
    r"(time(stamp)?|frame|sample|index|row|sec(ond)?|ms|mean|average|avg|median|std(ev)?|sd|sem|total)s?"
    r"([ _]?(ms|s|secs?|no\.?|number|#|index|pd|pupil|[(\[].*[)\]]))?"
)
# Fewer values than this can rise evenly, or equal their neighbours' mean, by chance.
TELLING_LENGTH = 8


def read_observers(sheet: Sheet, decimal: str | None, notes: list[str]) -> dict[str, np.ndarray]:
    """Each observer's samples, down to their last filled cell. An empty column is left out."""
    header = _header_row(sheet)
    if header is None:
        return {}
    names = [tidy(cell) for cell in sheet.cells[header]]
    filled = sheet.cells[header + 1 :] != ""
    used = [int(column) for column in np.flatnonzero(filled.any(axis=0))]
    columns = [column for column in used if not NOT_AN_OBSERVER.fullmatch(names[column].casefold())]
    values = dict(zip(columns, sheet.numbers(header + 1, columns, decimal).T, strict=True))
    values = {column: values[column] for column in columns if not _counts_up(values[column])}
    if _last_is_the_mean(list(values.values())):
        values.popitem()
    for column in sorted(set(used) - set(values)):
        _refuse_summary_row(sheet, header, column)
        called = repr(names[column]) if names[column] else column_letters(column)
        notes.append(f"{sheet.path.name}: column {called} is a clock or a summary, not an observer")
    if blank := int((~filled.any(axis=1))[: _length(filled.any(axis=1))].sum()):
        notes.append(f"{sheet.path.name}, sheet {sheet.name!r}: {blank} empty rows count as missing frames")

    seen: dict[str, int] = {}
    for column in values:
        place = sheet.place(header, column)
        if not names[column]:
            raise VeracityError(f"{place}: the column holds data, but no observer's name")
        if (other := seen.setdefault(key(names[column]), column)) != column:
            raise VeracityError(f"{place}: {names[column]!r} already names column {column_letters(other)}")
    return {names[column]: values[column][: _length(filled[:, column])] for column in values}


def _header_row(sheet: Sheet) -> int | None:
    """The last row of text above the samples, or a row of whole numbers that stand for observers."""
    above = None
    for row, cells in enumerate(sheet.cells[: limits.PREAMBLE_LINES]):
        kinds = [_is_sample(cell) for cell in cells if cell != ""]
        if 2 * sum(kinds) > len(kinds):
            break
        above = row if kinds else above
    else:
        if not any(_is_sample(cell) for cell in sheet.cells[row + 1 :].ravel()):
            return None
    used = (sheet.cells[row:] != "").any(axis=0)
    named = 0 if above is None else (sheet.cells[above, used] != "").sum()
    if 2 * named <= used.sum() and _holds_ids(sheet.cells[row:]):
        return row
    if above is None:
        raise VeracityError(f"{sheet}, row {row + 1}: samples begin with no row of observers' names above")
    if any(isinstance(cell, float) and not cell.is_integer() for cell in sheet.cells[above]):
        column = next(i for i, cell in enumerate(sheet.cells[above]) if cell != "" and not _is_sample(cell))
        raise VeracityError(f"{sheet.place(above, column)}: {sheet.cells[above, column]!r} is not a number")
    return above


def _is_sample(cell: float | str) -> bool:
    if isinstance(cell, float):
        return True
    return cell != "" and (
        cell.lower() in MISSING or bool(re.fullmatch(r"[+-]?[\d.,]+([eE][+-]?\d+)?", cell))
    )


def _holds_ids(cells: np.ndarray) -> bool:
    """Whether the first row is whole numbers that would not pass for samples of the columns below."""
    numbered = [column for column in cells.T if _is_sample(column[0]) and key(column[0]) != "na"]
    if not all(tidy(column[0]).isdecimal() for column in numbered):
        return False
    for column in numbered:
        below = [cell for cell in column[1:50] if isinstance(cell, float) and cell > 0]
        whole = all(cell.is_integer() for cell in below)
        if below and not (whole and 0.7 < float(column[0]) / np.median(below) < 1.4) and float(column[0]) > 0:
            return True
    return not any(isinstance(cell, float) for cell in cells[1:50].ravel())


def _counts_up(values: np.ndarray) -> bool:
    """A clock or an index rises evenly from nothing; a pupil never does."""
    values = values[: _length(~np.isnan(values))]
    if len(values) < TELLING_LENGTH:
        return False
    step = (values[-1] - values[0]) / (len(values) - 1)
    return bool(step > 0 and values[0] < 1.1 * step and np.allclose(np.diff(values), step, rtol=0.2, atol=0))


def _last_is_the_mean(columns: list[np.ndarray]) -> bool:
    if len(columns) < 3:
        return False
    table = np.array(columns)
    table = table[:, (table > 0).all(axis=0)]
    others, last = table[:-1], table[-1]
    distance = np.abs(others.mean(axis=0) - last)
    varies = len(np.unique(last)) >= TELLING_LENGTH
    return varies and bool((distance < 1e-6 * np.ptp(others, axis=0)).all())


def _refuse_summary_row(sheet: Sheet, header: int, column: int) -> None:
    cells = sheet.cells[header + 1 :, column]
    last = _length(cells != "") - 1
    if _is_sample(cells[0]) and not _is_sample(cells[last]) and not cells[last].startswith("#"):
        place = sheet.place(header + 1 + last, column)
        raise VeracityError(f"{place}: {cells[last]!r} is not a number. Remove rows that are not samples")


def _length(filled: np.ndarray) -> int:
    return int(np.flatnonzero(filled).max(initial=-1)) + 1
