"""Tables in any format: open one, and part its rows by observer."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise
from pathlib import Path

import numpy as np

from veracity.errors import VeracityError
from veracity.io import limits
from veracity.io.coded import Coded
from veracity.io.columns import Rows, Table, TableFile
from veracity.io.delimited import open_delimited
from veracity.io.eyelink import is_eyelink
from veracity.io.names import key, value_key
from veracity.io.parquet import open_parquet
from veracity.io.r_data import open_r_data
from veracity.io.spreadsheet import open_spreadsheet
from veracity.io.wanted import Wanted

PARQUET = (".parquet", ".pq")
R_DATA = (".rds", ".rda", ".rdata")
# Not .xls, which is what EyeLink Data Viewer calls its tab-separated text.
SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".ods")
BLANK = ("", "na", "n/a", "nan", "#n/a")
GOOD = ("1", "true", "valid")
BAD = ("0", "false", "invalid")
RESTART = 0.2  # seconds; a clock that goes back by less only jitters

_SPLIT = "Give each observer or session a file of its own, or sort the rows by observer"


class MixedObservers(Exception):
    """An observer's rows resume after another's, so the file has to be read whole."""


def without_blanks(column: Coded) -> Coded:
    """With no name where R or Excel wrote that the cell is empty."""
    return column.rename(lambda name: "" if key(name) in BLANK else name)


def open_file(path: Path, wanted: Wanted, threads: int = 1) -> TableFile:
    """Find the header that has the `wanted` columns. The file's name says which format it has."""
    suffix = path.suffix.lower()
    if suffix in PARQUET:
        return open_parquet(path, wanted)
    if suffix in SPREADSHEETS:
        return open_spreadsheet(path, wanted)
    if suffix in R_DATA:
        return open_r_data(path, wanted)
    if is_eyelink(path):
        raise VeracityError(f"{path}: this is EyeLink's own format and no table. Read it with `layout: eyelink`")
    return open_delimited(path, wanted, threads)


def open_table(path: Path, wanted: Wanted, threads: int = 1) -> Table:
    """The `wanted` columns of a table, whose blocks are parsed on this many threads as they are asked for."""
    return open_file(path, wanted, threads).read(wanted)


def by_observer(path: Path, table: Table, observer: Sequence[str], *, mixed: bool) -> Iterator[list[Rows]]:
    """Each observer's rows, as soon as they end; or, if `mixed`, once the file has. Nobody's rows stay in place."""
    held: dict[str, list[Rows]] = {}
    ended = set()
    current = ""
    count = 0
    for rows in filter(len, table.blocks):
        count += len(rows)
        limits.refuse_above(limits.ROWS, count, "rows or more at once", path, _SPLIT)
        names = _observers(rows, observer)
        last = names.names[names.codes[-1]]
        if mixed:
            order = np.argsort(np.where(names.where(bool), names.codes, -1), kind="stable")
            rows = rows[order]
            names = names[order]
        changes = np.flatnonzero(np.diff(names.codes)) + 1
        for start, stop in pairwise([0, *changes, len(rows)]):
            name = names.names[names.codes[start]] or current
            if name in ended:
                raise MixedObservers
            if name != current and not current:
                held = {name: held.get("", [])}
            elif name != current and not mixed:
                ended.add(current)
                count -= sum(map(len, held[current]))
                yield held.pop(current)
            current = name
            held.setdefault(current, []).append(rows[start:stop])
        current = last or current
    while held:
        yield held.pop(next(iter(held)))


def _observers(rows: Rows, columns: Sequence[str]) -> Coded:
    """Each row's observer. A row that names none goes with the row above it."""
    parts = [rows.texts[name] for name in columns] or [Coded.constant("", len(rows))]
    names = reduce(Coded.join, parts).rename(value_key)
    if "" not in names.names or not (named := names.where(bool)).any():
        return names
    last_named = np.maximum.accumulate(np.where(named, np.arange(len(rows)), 0))
    return names[last_named]
