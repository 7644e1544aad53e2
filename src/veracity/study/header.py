"""Find the row of observers' names in a sheet, under any titles."""

import re

import numpy as np

from veracity.errors import VeracityError
from veracity.study import limits
from veracity.study.cells import Sheet
from veracity.study.names import key, tidy
from veracity.study.numbers import MISSING


def find_header(sheet: Sheet) -> tuple[int, int] | None:
    """The row of names and the first row of frames, or None if the sheet has no samples.

    The names are the last row of text above the samples, or whole numbers that stand for observers.
    """
    above, first, named = None, 0, 0
    for row, cells in enumerate(sheet.cells[: limits.PREAMBLE_LINES]):
        filled = [cell for cell in cells if cell != ""]
        if 2 * sum(map(is_sample, filled)) > len(filled):
            break
        if filled:
            units = len(set(filled)) == 1 and 1 < len(filled) <= named
            above, first, named = (above, row + 1, named) if units else (row, row + 1, len(filled))
    else:
        if not any(is_sample(cell) for cell in sheet.cells[row + 1 :].ravel()):
            return None
    used = (sheet.cells[row:] != "").any(axis=0)
    named = 0 if above is None else len(set(sheet.cells[above, used]) - {""})
    if 2 * named <= used.sum() and _holds_ids(sheet.cells[row:]):
        return row, row + 1
    if above is None:
        raise VeracityError(f"{sheet}, row {row + 1}: samples begin with no row of observers' names above")
    names = sheet.cells[above]
    if any(isinstance(cell, float) and not cell.is_integer() for cell in names):
        column = next(i for i, cell in enumerate(names) if cell != "" and not is_sample(cell))
        raise VeracityError(f"{sheet.place(above, column)}: {names[column]!r} is not a number")
    return above, first


def is_sample(cell: float | str) -> bool:
    if isinstance(cell, float):
        return True
    return cell != "" and (cell.lower() in MISSING or bool(re.fullmatch(r"[+-]?[\d.,]+([eE][+-]?\d+)?", cell)))


def _holds_ids(cells: np.ndarray) -> bool:
    """Whether the first row is whole numbers that would not pass for samples of the columns below."""
    numbered = [column for column in cells.T if is_sample(column[0]) and key(column[0]) != "na"]
    if not all(tidy(column[0]).isdecimal() for column in numbered):
        return False
    for column in numbered:
        below = [cell for cell in column[1:50] if isinstance(cell, float) and cell > 0]
        whole = all(cell.is_integer() for cell in below)
        if below and not (whole and 0.7 < float(column[0]) / np.median(below) < 1.4) and float(column[0]) > 0:
            return True
    return not any(isinstance(cell, float) for cell in cells[1:50].ravel())
