"""A behavioural log: which of its rows are trials, and which of those are one observer's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from veracity.errors import VeracityError
from veracity.ingest.found import Columns
from veracity.ingest.labels import Matcher, rules_of
from veracity.ingest.sidefiles import as_matched, read_side_file
from veracity.io.names import as_number, key, matches
from veracity.io.settings import Log, Recordings
from veracity.io.table import BLANK
from veracity.io.wanted import Wanted

Groups = dict[tuple[str, ...], list[int]]


@dataclass
class LogFile:
    """Its arrays have an entry for each row that is not empty."""

    path: Path
    settings: Log
    columns: Columns
    keys: Columns  # by the keys of `match`, as they are compared
    times: np.ndarray | None
    is_trial: np.ndarray
    is_wanted: np.ndarray  # by the rules of `keep` and `exclude` on its own columns
    notes: list[str]
    _groups: dict[tuple[str, ...], Groups] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path, matcher: Matcher, layout: Recordings, settings: Log) -> "LogFile":
        skipped_by = map(_column_of, settings.skip)
        required = [*settings.match.values(), *(name for name in skipped_by if name not in ("row", "observer"))]
        wanted = Wanted(
            clocks=[settings.time] if settings.time else [],
            texts=[*required, *layout.values],
            optional=frozenset(layout.values) - set(required),
            time_unit=settings.time_unit or layout.time_unit,
            all_texts=True,
        )
        rows, table = read_side_file(path, wanted, layout)
        columns = {name: column.tidied().texts() for name, column in rows.texts.items()}
        is_filled = _any_filled(list(columns.values()), len(rows))
        times = None
        if settings.time:
            is_filled |= ~np.isnan(rows.numbers[settings.time])
            times = rows.numbers[settings.time][is_filled]
        columns = {name: cells[is_filled] for name, cells in columns.items()}

        keys = {}
        for name, column in settings.match.items():
            offset = settings.trial_offset if name == numbering_key(settings) else None
            keys[name] = np.array([_as_key(cell, name, offset) for cell in columns[column]], object)
        named = [columns[name] for name in layout.values if name in columns]
        count = int(is_filled.sum())
        is_trial = np.ones(count, bool) if "trial" in keys else _are_trials(columns, named, count)
        for cells in keys.values():
            is_trial &= cells != ""
        is_wanted = np.ones(count, bool)
        for section, name, _ in rules_of(layout):
            if name in columns and not layout.is_role(name):
                is_wanted &= ~matcher.leaves_out(section, name, columns[name])
        return cls(path, settings, columns, keys, times, is_trial, is_wanted, table.notes)

    def groups(self, names: Sequence[str]) -> Groups:
        """The trials' rows, by their values of these keys."""
        if tuple(names) not in self._groups:
            self._groups[tuple(names)] = group([self.keys[name] for name in names], np.flatnonzero(self.is_trial))
        return self._groups[tuple(names)]

    def unskipped(self, rows: Sequence[int], observer: str) -> list[int]:
        """Those of an observer's `rows` that `log.skip` leaves."""
        for name, patterns in self.settings.skip.items():
            column = _column_of(name)
            prefix = f"{observer}/" if name.startswith("observer/") else ""
            cells = [self._cell(row, column, observer) for row in rows]
            rows = [row for row, cell in zip(rows, cells, strict=True) if not matches(prefix + cell, patterns)]
        return list(rows)

    def values_in(self, rows: np.ndarray) -> Columns:
        """Each column's cells in these rows; "" for the row -1."""
        has_row = rows >= 0
        values = {name: np.full(len(rows), "", object) for name in self.columns}
        for name, cells in self.columns.items():
            values[name][has_row] = cells[rows[has_row]]
        return values

    def fault(self, problem: str) -> VeracityError:
        return VeracityError(f"{self.path}: {problem}")

    def _cell(self, row: int, column: str, observer: str) -> str:
        if column in self.columns:
            return str(self.columns[column][row])
        return observer if column == "observer" else str(row + 1)


def numbering_key(settings: Log) -> str:
    """The key of `match` that numbers the trials: `trial`, or else the last one, for a variable may stand for it."""
    return "trial" if "trial" in settings.match else next(reversed(settings.match), "")


def group(columns: Sequence[np.ndarray], positions: Sequence[int] | np.ndarray) -> Groups:
    """The `positions` that have each combination of values."""
    groups: Groups = {}
    for position in positions:
        groups.setdefault(tuple(column[position] for column in columns), []).append(int(position))
    return groups


def whole_number(text: str) -> int | None:
    number = as_number(text)
    return int(number) if number is not None and number.is_integer() else None


def _as_key(cell: str, name: str, offset: int | None) -> str:
    if name != "observer" and key(cell) in BLANK:
        return ""
    number = whole_number(cell)
    return str(number + offset) if offset and number is not None else as_matched(cell)


def _column_of(skip_key: str) -> str:
    return skip_key.removeprefix("observer/")


def _any_filled(columns: Sequence[np.ndarray], rows: int) -> np.ndarray:
    return np.logical_or.reduce([np.zeros(rows, bool), *(cells != "" for cells in columns)])


def _are_trials(columns: Columns, named: list[np.ndarray], rows: int) -> np.ndarray:
    """Not the rows of instructions and breaks, which lack what study.yaml names.

    Such a row is a trial's only if it has what else all trials have, and nothing that none of them has.
    """
    has_named = _any_filled(named, rows)
    if not has_named.any():
        return np.ones(rows, bool)
    others = [cells != "" for cells in columns.values() if not any(np.array_equal(cells, each) for each in named)]
    of_every_trial = [is_filled for is_filled in others if is_filled[has_named].all()]
    lacks_others = [~is_filled for is_filled in others if not is_filled[has_named].any()]
    return has_named | np.logical_and.reduce([np.ones(rows, bool), *of_every_trial, *lacks_others])
