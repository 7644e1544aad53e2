"""What every format of table shares: an open file, and the cells of its columns as floats or as coded names."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from veracity.errors import VeracityError
from veracity.io.coded import Coded
from veracity.io.names import tidy
from veracity.io.numbers import are_numbers, holds_times, require_finite, shows_decimal_commas, to_numbers, to_seconds
from veracity.io.units import PER_SECOND, time_unit_in
from veracity.io.wanted import Wanted
from veracity.text import listed

SHORT_ROWS = "\n"  # the name under which messages on rows of their own are kept; no column has it

Place = Callable[[int, str], str]  # where a line's cell in a column is
CellPlace = Callable[[int], str]  # where a row's cell is, in one column


@dataclass(frozen=True)
class Rows:
    """Some of a table's rows. Clocks are in seconds, and NaN is an empty cell."""

    lines: np.ndarray  # where each is in the file
    numbers: dict[str, np.ndarray]
    texts: dict[str, Coded]

    @classmethod
    def of(
        cls, columns: Mapping[str, pa.Array], lines: np.ndarray, wanted: Wanted, place: Place, commas: bool = False
    ) -> "Rows":
        """Convert a block's cells. `commas`: the file shows that a comma in a number is decimal."""

        def cell(name: str, row: int) -> str:
            return place(int(lines[row]), name)

        measured = {name: _decoded(columns[name]) for name in wanted.measured}
        named = {name: columns[name] for name in wanted.texts if name in columns}
        for name in set(measured) & set(wanted.messages or ()):  # messages in place of samples
            texts = measured[name].cast(pa.string())
            is_number = are_numbers(texts)
            measured[name] = pc.if_else(is_number, texts, None)
            named[name] = pc.if_else(is_number, None, texts)
        written = [column for column in measured.values() if pa.types.is_string(column.type)]
        decimal = wanted.decimal or ("," if shows_decimal_commas(written, known=commas) else None)
        numbers = {}
        for name, column in measured.items():
            if name in wanted.clocks:
                numbers[name] = _seconds(column, decimal, partial(cell, name), wanted)
            else:
                numbers[name] = _numbers(column, decimal, partial(cell, name))
        coded = {name: _coded(column, partial(cell, name)) for name, column in named.items()}
        return cls(lines, numbers, coded)

    @classmethod
    def concatenate(cls, parts: Sequence["Rows"]) -> "Rows":
        """A column of names that some parts lack is empty there."""
        lines = np.concatenate([part.lines for part in parts])
        numbers = {name: np.concatenate([part.numbers[name] for part in parts]) for name in parts[0].numbers}
        texts = {}
        for name in dict.fromkeys(name for part in parts for name in part.texts):
            columns = [part.texts.get(name) or Coded.constant("", len(part)) for part in parts]
            texts[name] = Coded.concatenate(columns)
        return cls(lines, numbers, texts)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: np.ndarray | slice) -> "Rows":
        numbers = {name: column[rows] for name, column in self.numbers.items()}
        texts = {name: column[rows] for name, column in self.texts.items()}
        return Rows(self.lines[rows], numbers, texts)


@dataclass(frozen=True)
class Table:
    """The wanted columns of a file, a block of rows at a time."""

    blocks: Iterator[Rows]
    place: Place  # takes one of `Rows.lines`
    notes: list[str] = field(default_factory=list)  # it grows as the blocks are read
    absent: dict[str, str] = field(default_factory=dict)  # the complaint about each optional column that it lacks
    headers: dict[str, str] = field(default_factory=dict)  # what the file calls each of the others


@dataclass(frozen=True)
class TableFile:
    """A file whose header has been found."""

    header: Sequence[object]
    where: str  # the header's place
    read_at: Callable[[Wanted, dict[str, int]], Table]  # the columns at these positions

    def read(self, wanted: Wanted) -> Table:
        """A clock with no `time_unit` has the one in its header."""
        positions, absent = wanted.locate(self.header, self.where)
        others = wanted.others_in(self.header, positions.values())
        wanted = replace(wanted, texts=[*wanted.texts, *others], unneeded=frozenset(others))
        positions |= others
        headers = {name: tidy(self.header[position]) for name, position in positions.items()}
        clock = headers[wanted.clocks[0]] if wanted.clocks else ""
        own_unit = time_unit_in(clock)
        table = self.read_at(replace(wanted, time_unit=wanted.time_unit or own_unit), positions)
        if own_unit and wanted.time_unit not in (None, own_unit):
            table.notes.append(f"`time_unit` is {wanted.time_unit}, though the header {clock!r} says {own_unit}")
        return replace(table, absent=absent, headers=headers)


def _decoded(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_large_string(column.type):
        column = column.cast(pa.string())
    return column


def _coded(column: pa.Array, place: CellPlace) -> Coded:
    try:
        column = pc.dictionary_encode(column)
    except pa.ArrowException:
        raise VeracityError(f"{place(0)}: the column holds {column.type}, not names") from None
    cells = column.dictionary
    if pa.types.is_float32(cells.type):
        cells = cells.cast(pa.string())  # 0.1, not 0.10000000149
    names = cells.to_pylist()
    if column.null_count:
        names.append(None)
    codes = pc.fill_null(column.indices.cast(pa.int32()), len(cells)).to_numpy()
    return Coded(codes, names).rename(_name)


def _name(cell: object) -> str:
    text = tidy(cell)
    return "" if text == "." else text


def _numbers(column: pa.Array, decimal: str | None, place: CellPlace) -> np.ndarray:
    kind = column.type
    if pa.types.is_string(kind):
        return to_numbers(column, decimal, place)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        floats = column.cast(pa.float64(), safe=False)
        return require_finite(floats.to_numpy(zero_copy_only=False), place)
    if column.null_count < len(column):
        raise VeracityError(f"{place(0)}: the column holds {kind}, not numbers")
    return np.full(len(column), np.nan)


def _seconds(column: pa.Array, decimal: str | None, place: CellPlace, wanted: Wanted) -> np.ndarray:
    if hasattr(column.type, "unit"):
        ticks = column.cast(pa.int32() if pa.types.is_time32(column.type) else pa.int64())
        return _numbers(ticks, decimal, place) / PER_SECOND[column.type.unit]
    if pa.types.is_string(column.type) and holds_times(column):
        return to_seconds(column, place)
    numbers = _numbers(column, decimal, place)
    if wanted.rate:
        return numbers / wanted.rate
    if wanted.time_unit is None and not np.isnan(numbers).all():
        raise VeracityError(
            f"{place(0)}: time_unit is missing from study.yaml. Give one of {listed(PER_SECOND)}; "
            "or `rate`, if the column only numbers the samples"
        )
    return numbers / PER_SECOND[wanted.time_unit or "s"]
