"""The wanted columns of one table file, and the place of each of their cells."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from veracity.errors import VeracityError
from veracity.study import limits
from veracity.study.cells import Sheet, read_sheets
from veracity.study.labels import LabelError
from veracity.study.layout import Table
from veracity.study.names import key, listed, tidy


@dataclass(frozen=True)
class Source:
    """`columns` is keyed by the names in study.yaml. `place` takes a row's index and such a name."""

    path: Path
    columns: dict[str, pa.ChunkedArray]
    place: Callable[[int, str], str]
    semicolons: bool = False
    notes: list[str] = field(default_factory=list)


def count_matches(header: Iterable[object], layout: Table) -> int:
    return len({key(name) for name in layout.wanted} & {key(cell) for cell in header})


def locate(header: Sequence[object], layout: Table, place: object, *, labelled: bool) -> dict[str, int]:
    """The position in `header` of each column that study.yaml names. Only the label's may be lacking."""
    names = [tidy(cell) for cell in header]
    positions = {}
    for name in layout.wanted:
        matches = [i for i, cell in enumerate(names) if key(cell) == key(name)]
        matches = [i for i in matches if names[i] == tidy(name)] or matches
        if len(matches) > 1:
            raise VeracityError(f"{place}: {len(matches)} columns are called {name!r}. Rename all but one")
        if matches:
            positions[name] = matches[0]
        elif name in layout.essential or labelled:
            close = get_close_matches(name, names, 1)
            found = listed((repr(cell[:40]) for cell in names if cell), 20) or "none"
            hint = f"Is it {close[0]!r}?" if close else f"The columns are {found}"
            kind = VeracityError if name in layout.essential else LabelError
            raise kind(f"{place}: there is no column {name!r}, which study.yaml names. {hint}")
    return positions


def count_parquet_rows(path: Path) -> int:
    try:
        return int(pq.read_metadata(path).num_rows)
    except (pa.ArrowException, OSError) as error:
        raise VeracityError(f"{path}: not a readable Parquet file ({error})") from None


def read_parquet(path: Path, layout: Table, *, labelled: bool) -> Source:
    try:
        header = pq.read_schema(path).names
        positions = locate(header, layout, path, labelled=labelled)
        stored = {name: header[position] for name, position in positions.items()}
        as_codes = [stored[name] for name in stored if name not in layout.numeric]
        with pq.ParquetFile(path, read_dictionary=as_codes) as file:
            table = file.read(sorted(set(stored.values())))
    except (pa.ArrowException, OSError, KeyError) as error:
        raise VeracityError(f"{path}: not a readable Parquet file ({error})") from None
    columns = {name: table[stored[name]] for name in stored}
    return Source(path, columns, lambda row, name: f"{path}, row {row + 1}, column {name!r}")


def read_spreadsheet(path: Path, layout: Table, *, labelled: bool) -> Source:
    sheet, header = _sheet_of_samples(path, layout)
    positions = locate(list(sheet.cells[header]), layout, sheet, labelled=labelled)
    columns = {}
    for name, position in positions.items():
        cells = sheet.cells[header + 1 :, position]
        if name in layout.numeric:
            values = pa.array(sheet.numbers(header + 1, [position], layout.decimal).ravel())
        else:
            texts = {cell: tidy(cell) for cell in set(cells)}
            values = pa.array([texts[cell] for cell in cells], pa.string())
        columns[name] = pa.chunked_array([values])
    return Source(path, columns, lambda row, name: sheet.place(header + 1 + row, positions[name]))


def _sheet_of_samples(path: Path, layout: Table) -> tuple[Sheet, int]:
    """The sheet, and the row in it, that has most of the wanted columns."""
    candidates = []
    for sheet in read_sheets(path):
        if layout.sheet is None or key(sheet.name) == key(layout.sheet):
            scores = [count_matches(row, layout) for row in islice(sheet.cells, limits.PREAMBLE_LINES)]
            candidates.append((max(scores), sheet, scores.index(max(scores))))
    if not candidates:
        called = f" called {layout.sheet!r}" if layout.sheet else ""
        raise VeracityError(f"{path}: there is no sheet{called} with anything in it")
    most = max(score for score, _, _ in candidates)
    best = [(sheet, row) for score, sheet, row in candidates if score == most]
    if len(best) > 1 and most >= len(layout.essential):
        names = listed(repr(sheet.name) for sheet, _ in best)
        raise VeracityError(f"{path}: the sheets {names} all hold samples. Choose one as `sheet` in study.yaml")
    return best[0]
