"""One sheet of one eye: tell observers' columns from the rest, and read their samples."""

import re

import numpy as np

from veracity.errors import VeracityError
from veracity.study.cells import Sheet, column_letters
from veracity.study.header import find_header, is_sample
from veracity.study.names import key, tidy

DETAIL = r"([ _]?(ms|s|secs?|no\.?|number|#|index|pd|pupil|[(\[].*[)\]]))?"
CLOCK = re.compile(rf"(time(stamp)?|frame|sample|index|row|sec(ond)?)s?{DETAIL}")
MEAN = re.compile(rf"(mean|average|avg|median|total){DETAIL}")
SPREAD = re.compile(rf"(std?(dev|ev)?|sd|sem?){DETAIL}")
# Fewer values than this can rise evenly, or equal a mean, by chance.
TELLING_LENGTH = 8


def read_observers(sheet: Sheet, decimal: str | None, notes: list[str]) -> dict[str, np.ndarray]:
    """Each observer's samples, down to their last filled cell. An empty column is left out."""
    found = find_header(sheet)
    if found is None:
        return {}
    header, first = found
    names = [tidy(cell) for cell in sheet.cells[header]]
    filled = sheet.cells[first:] != ""
    used = [int(column) for column in np.flatnonzero(filled.any(axis=0))]
    columns = _may_be_observers(sheet.cells[first:], names, used)
    values = dict(zip(columns, sheet.numbers(first, columns, decimal).T, strict=True))
    values = {column: values[column] for column in columns if not _counts_up(values[column])}
    if _last_is_the_mean(list(values.values())):
        values.popitem()
    for column in sorted(set(used) - set(values)):
        _refuse_summary_row(sheet, first, column)
        called = repr(names[column]) if names[column] else column_letters(column)
        notes.append(f"{sheet.path.name}: column {called} is not an observer's samples, and is left out")

    seen: dict[str, int] = {}
    for column in values:
        place = sheet.place(header, column)
        if not names[column]:
            raise VeracityError(f"{place}: the column holds data, but no observer's name")
        if (other := seen.setdefault(key(names[column]), column)) != column:
            raise VeracityError(f"{place}: {names[column]!r} already names column {column_letters(other)}")
    last = _length(filled.any(axis=1))
    if values and all(_ends_in_its_mean(trace[:last]) for trace in values.values()):
        raise VeracityError(f"{sheet}, row {first + last}: these are the columns' means. Remove the row")
    frames = _frames(sheet, filled[:last].any(axis=1), len(values), notes)
    return {names[column]: values[column][frames[frames < _length(filled[:, column])]] for column in values}


def _may_be_observers(body: np.ndarray, names: list[str], used: list[int]) -> list[int]:
    """Not a clock, a summary or remarks. "SD" is somebody's initials, unless there is a mean too."""
    others = [CLOCK, MEAN, SPREAD] if any(MEAN.fullmatch(name.casefold()) for name in names) else [CLOCK]
    return [
        column
        for column in used
        if not any(other.fullmatch(names[column].casefold()) for other in others)
        and any(is_sample(cell) or re.search(r"^#|^\d", cell) for cell in body[:, column])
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


def _ends_in_its_mean(trace: np.ndarray) -> bool:
    above = trace[:-1][~np.isnan(trace[:-1])]
    return len(above) >= TELLING_LENGTH and bool(abs(above.mean() - trace[-1]) < 1e-9 * np.ptp(above))


def _refuse_summary_row(sheet: Sheet, first: int, column: int) -> None:
    cells = sheet.cells[first:, column]
    last = _length(cells != "") - 1
    if is_sample(cells[0]) and not is_sample(cells[last]) and cells[last].isalpha():
        place = sheet.place(first + last, column)
        raise VeracityError(f"{place}: {cells[last]!r} is not a number. Remove rows that are not samples")


def _length(filled: np.ndarray) -> int:
    return int(np.flatnonzero(filled).max(initial=-1)) + 1
