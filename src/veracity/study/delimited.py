"""CSV and TSV: find the header under any preamble, and leave the parsing to pyarrow."""

import csv
from bisect import insort
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from veracity.errors import VeracityError
from veracity.study import limits
from veracity.study.layout import Table
from veracity.study.sources import Source, count_matches, locate

DELIMITERS = ",\t;|"
BLOCK = 1 << 22


@dataclass(frozen=True)
class Header:
    line: int  # from 1
    delimiter: str
    names: list[str]


def count_lines(path: Path, encoding: str) -> int:
    """Stops counting soon after the limit on rows."""
    lines, last = 0, "\n"
    try:
        with path.open(encoding=encoding) as file:
            while lines <= limits.ROWS and (text := file.read(BLOCK)):
                lines, last = lines + text.count("\n"), text[-1]
    except UnicodeError:
        raise VeracityError(
            f"{path}: this is not {encoding} text. "
            "Give its encoding in study.yaml, such as `encoding: utf-16` or `encoding: cp1252`"
        ) from None
    return lines + (last != "\n")


def read_delimited(path: Path, layout: Table, lines: int, *, labelled: bool) -> Source:
    header = _find_header(path, layout)
    positions = locate(header.names, layout, f"{path}, line {header.line}", labelled=labelled)
    types = {str(position): pa.dictionary(pa.int32(), pa.string()) for position in positions.values()}
    types |= {str(positions[name]): pa.string() for name in layout.numeric}
    skipped: list[int] = []
    uneven: list[pyarrow.csv.InvalidRow] = []

    def on_uneven_row(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(f"{header.delimiter} \t\x1a") and not row.text.startswith("#"):
            uneven.append(row)
            return "error"
        insort(skipped, row.number)
        return "skip"

    def place(row: int, name: str) -> str:
        line = header.line + 1 + row
        for number in skipped:
            line += number <= line
        return f"{path}, line {line}, column {name!r}"

    try:
        table = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(
                column_names=[str(position) for position in range(len(header.names))],
                skip_rows=header.line,
                encoding=layout.encoding,
                block_size=BLOCK,
                use_threads=False,  # or an uneven row comes without its number
            ),
            pyarrow.csv.ParseOptions(
                delimiter=header.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_uneven_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types)),
        )
    except pa.ArrowException as error:
        if not uneven:
            raise VeracityError(f"{path}: not a readable table ({error})") from None
        raise VeracityError(
            f"{path}, line {uneven[0].number}: the row has {uneven[0].actual_columns} cells, "
            f"but the header has {uneven[0].expected_columns}: {uneven[0].text[:60]!r}"
        ) from None
    notes = []
    if (quoted := lines - header.line - len(skipped) - len(table)) > 0:
        notes.append(f"{path.name}: {quoted:,} line breaks are inside quotes; is a quote left open?")
    columns = {name: table[str(position)] for name, position in positions.items()}
    return Source(path, columns, place, header.delimiter == ";", notes)


def _find_header(path: Path, layout: Table) -> Header:
    """The line, and the delimiter, that give most of the columns that study.yaml names."""
    with path.open(encoding=layout.encoding) as file:
        lines = [line.lstrip("\ufeff") for line in islice(file, limits.PREAMBLE_LINES)]
    if not any(line.strip() for line in lines):
        raise VeracityError(f"{path}: the file is empty")
    best, rank = Header(1, ",", []), (-1, 0)
    for number, line in enumerate(lines, 1):
        for delimiter in DELIMITERS:
            names = _split(line, delimiter, path)
            if (matches := count_matches(names, layout)) > rank[0] or (
                matches == rank[0] == 0 and len(names) > rank[1]
            ):
                best, rank = Header(number, delimiter, names), (matches, len(names))
        if rank[0] == len({*layout.wanted}):
            break
    first = next((line for line in lines[best.line :] if line.strip()), None)
    if first is None and rank[0]:
        raise VeracityError(f"{path}: there are no samples under the header on line {best.line}")
    return Header(best.line, best.delimiter, _as_wide_as(best.names, _split(first or "", best.delimiter, path)))


def _split(line: str, delimiter: str, path: Path) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error as error:
        raise VeracityError(f"{path}: not a readable table ({error})") from None


def _as_wide_as(names: list[str], row: list[str]) -> list[str]:
    """Allow for a delimiter that ends the header alone, or every row but the header."""
    shorter, longer = sorted((names, row), key=len)
    if any(cell.strip() for cell in longer[len(shorter) :]):
        return names
    return (names + [""] * len(row))[: len(row)]
