"""Spreadsheets: their cells and where each one is, and a sheet as a table with a row for each sample."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, PasswordError, SheetTypeEnum

from veracity.errors import VeracityError
from veracity.io import limits
from veracity.io.columns import Rows, Table, TableFile
from veracity.io.header import has_number
from veracity.io.names import key, tidy
from veracity.io.numbers import require_finite, to_numbers
from veracity.io.wanted import Wanted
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


def first_rows(path: Path, most: int) -> list[list[object]]:
    """The top of the first sheet; or nothing, if the workbook is damaged."""
    try:
        _refuse_if_too_large(path)
        with CalamineWorkbook.from_path(path) as workbook:
            sheet = workbook.get_sheet_by_index(0, load_merged_cells=False)
            return list(map(list, sheet.to_python(nrows=most)))
    except (CalamineError, zipfile.BadZipFile, zlib.error):
        return []


def open_spreadsheet(path: Path, wanted: Wanted) -> TableFile:
    """The sheet, and the row in it, that has most of the `wanted` columns."""
    sheets = [sheet for sheet in read_sheets(path) if wanted.sheet is None or key(sheet.name) == key(wanted.sheet)]
    if not sheets:
        called = f" called {wanted.sheet!r}" if wanted.sheet else ""
        raise VeracityError(f"{path}: there is no sheet{called} with anything in it")
    if wanted.header:
        sheet = _only(sheets)
        first = _first_row_of_samples(sheet, wanted)
        return TableFile(wanted.header, f"{sheet}, by `header`", partial(_read_columns, sheet, first))
    sheet, header = _sheet_of_samples(sheets, wanted)
    return TableFile(list(sheet.cells[header]), str(sheet), partial(_read_columns, sheet, header + 1))


def _read_columns(sheet: Sheet, first: int, wanted: Wanted, positions: dict[str, int]) -> Table:
    def place(line: int, name: str) -> str:
        return sheet.place(line, positions[name])

    columns = {}
    only_numbers = set(wanted.measured) - set(wanted.texts)
    for name, position in positions.items():
        cells = sheet.cells[first:, position]
        if name in only_numbers and any(type(cell) is float for cell in cells):
            columns[name] = pa.array(sheet.numbers(first, [position], wanted.decimal).ravel())
        else:
            texts = {cell: tidy(cell) for cell in set(cells)}
            columns[name] = pa.array([texts[cell] for cell in cells], pa.string())
    rows = Rows.of(columns, np.arange(first, len(sheet.cells)), wanted, place)
    return Table(iter([rows]), place)


def _sheet_of_samples(sheets: list[Sheet], wanted: Wanted) -> tuple[Sheet, int]:
    scores = [[wanted.count_in(row) for row in sheet.cells[: limits.PREAMBLE_LINES]] for sheet in sheets]
    most = max(map(max, scores))
    best = [(sheet, rows.index(most)) for sheet, rows in zip(sheets, scores, strict=True) if most in rows]
    if most >= len(set(wanted.columns) - wanted.optional):
        _only([sheet for sheet, _ in best])
    return best[0]


def _only(sheets: list[Sheet]) -> Sheet:
    if len(sheets) > 1:
        names = listed(repr(sheet.name) for sheet in sheets)
        raise VeracityError(
            f"{sheets[0].path}: the sheets {names} all hold samples. Choose one as `sheet` in study.yaml"
        )
    return sheets[0]


def _first_row_of_samples(sheet: Sheet, wanted: Wanted) -> int:
    named = len(wanted.header or ())
    if sheet.cells.shape[1] != named:
        raise VeracityError(f"{sheet}: it has {sheet.cells.shape[1]} columns, but `header` names {named}")
    for row, cells in enumerate(sheet.cells[: limits.PREAMBLE_LINES]):
        if has_number(map(tidy, cells)):
            return row
    return 0


def column_letters(column: int) -> str:
    """A for 0, and AA for 26."""
    rounds, letter = divmod(column, 26)
    before = column_letters(rounds - 1) if rounds else ""
    return before + chr(ord("A") + letter)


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
