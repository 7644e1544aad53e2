"""Spreadsheets: their cells and where each one is, and a sheet as a table with a row for each sample."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, PasswordError, SheetTypeEnum

from veracity.errors import VeracityError
from veracity.io import limits
from veracity.io.columns import Rows, Table, Wanted
from veracity.io.names import key, tidy
from veracity.io.numbers import require_finite, to_numbers
from veracity.text import listed


@dataclass(frozen=True)
class Sheet:
    """`cells` is (rows, columns) from A1. A cell is a float or else text, which is "" when it is empty."""

    path: Path
    name: str
    cells: np.ndarray

    def __str__(self) -> str:
        return f"{self.path}, sheet {self.name!r}"

    def place(self, row: int, column: int) -> str:
        return f"{self}, cell {column_letters(column)}{row + 1}"

    def numbers(self, first_row: int, columns: list[int], decimal: str | None) -> np.ndarray:
        """(rows, columns) of float64, from `first_row` down. Numbers stored as text count."""
        block = self.cells[first_row:, columns]
        cells = block.ravel()

        def place(index: int) -> str:
            return self.place(first_row + index // len(columns), columns[index % len(columns)])

        is_text = np.fromiter((type(cell) is str for cell in cells), bool, len(cells))
        texts = np.flatnonzero(is_text)
        numbers = np.where(is_text, np.nan, cells).astype(float)
        numbers[texts] = to_numbers(pa.array(cells[texts], pa.string()), decimal, lambda i: place(texts[i]))
        return require_finite(numbers, place).reshape(block.shape)


def read_sheets(path: Path) -> Iterator[Sheet]:
    """The worksheets that hold anything."""
    cells = 0
    try:
        _refuse_if_too_large(path)
        with CalamineWorkbook.from_path(path) as workbook:
            for about in workbook.sheets_metadata:
                if about.typ != SheetTypeEnum.WorkSheet:
                    continue
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                if sheet.end is None:
                    continue
                cells += (sheet.end[0] + 1) * (sheet.end[1] + 1)
                limits.refuse_above(limits.WORKBOOK_CELLS, cells, "cells or more", path)
                rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                plain = [[cell if type(cell) is float else _plain(cell) for cell in row] for row in rows]
                if any(cell != "" for row in plain for cell in row):
                    yield Sheet(path, tidy(about.name), np.array(plain, dtype=object))
    except PasswordError:
        raise VeracityError(f"{path}: the workbook is encrypted. Save it without a password") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError) as error:
        reason = error if path.stat().st_size else "the file is empty"
        raise VeracityError(f"{path}: not a readable workbook ({reason})") from None


def open_spreadsheet(path: Path, wanted: Wanted) -> Table:
    sheet, header = _sheet_of_samples(path, wanted)
    positions, absent = wanted.locate(list(sheet.cells[header]), sheet)

    def place(line: int, name: str) -> str:
        return sheet.place(line, positions[name])

    columns = {}
    for name, position in positions.items():
        cells = sheet.cells[header + 1 :, position]
        if name in wanted.measured and any(type(cell) is float for cell in cells) and name not in wanted.texts:
            columns[name] = pa.array(sheet.numbers(header + 1, [position], wanted.decimal).ravel())
        else:
            texts = {cell: tidy(cell) for cell in set(cells)}
            columns[name] = pa.array([texts[cell] for cell in cells], pa.string())
    rows = Rows.of(columns, np.arange(header + 1, len(sheet.cells)), wanted, place)
    return Table(iter([rows]), place, absent)


def _sheet_of_samples(path: Path, wanted: Wanted) -> tuple[Sheet, int]:
    """The sheet, and the row in it, that has most of the wanted columns."""
    candidates = []
    for sheet in read_sheets(path):
        if wanted.sheet is None or key(sheet.name) == key(wanted.sheet):
            scores = [wanted.count_in(row) for row in sheet.cells[: limits.PREAMBLE_LINES]]
            candidates.append((max(scores), sheet, scores.index(max(scores))))
    if not candidates:
        called = f" called {wanted.sheet!r}" if wanted.sheet else ""
        raise VeracityError(f"{path}: there is no sheet{called} with anything in it")
    most = max(score for score, _, _ in candidates)
    best = [(sheet, row) for score, sheet, row in candidates if score == most]
    if len(best) > 1 and most >= len(set(wanted.columns) - wanted.optional):
        names = listed(repr(sheet.name) for sheet, _ in best)
        raise VeracityError(f"{path}: the sheets {names} all hold samples. Choose one as `sheet` in study.yaml")
    return best[0]


def column_letters(column: int) -> str:
    return (column_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _plain(cell: object) -> float | str:
    if type(cell) is int:
        return float(cell)
    return cell.value if isinstance(cell, CellError) else tidy(cell)


def _refuse_if_too_large(path: Path) -> None:
    """Calamine allocates a sheet's whole rectangle, so read the sizes that the archive declares first."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        advice = "Export the samples as CSV or Parquet"
        limits.refuse_above(limits.UNPACKED_WORKBOOK_BYTES, unpacked, "bytes when unpacked", path, advice)
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if corner:
                width = sum((letter - 64) * 26**power for power, letter in enumerate(corner[1][::-1]))
                advice = f"A sheet reaches to cell {corner[1].decode()}{int(corner[2])}"
                limits.refuse_above(limits.WORKBOOK_CELLS, width * int(corner[2]), "cells", path, advice)
