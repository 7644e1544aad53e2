"""What every format of table shares: the columns that are wanted, and their cells as floats or as coded names."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache, partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from veracity.errors import VeracityError
from veracity.io.names import key, tidy, usual_spellings
from veracity.io.numbers import are_numbers, holds_times, require_finite, shows_decimal_commas, to_numbers, to_seconds
from veracity.text import listed

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "100ns": 10**7, "ns": 10**9}
SHORT_ROWS = "\n"  # the name under which messages on rows of their own are kept; no column has it

Place = Callable[[int, str], str]


@dataclass(frozen=True)
class Coded:
    """Row `i` holds `names[codes[i]]`. The names are distinct, and "" is no name."""

    codes: np.ndarray
    names: list[str]

    @classmethod
    def constant(cls, name: str, rows: int) -> "Coded":
        return cls(np.zeros(rows, np.int32), [name])

    @classmethod
    def of(cls, names: Iterable[str]) -> "Coded":
        known: dict[str, int] = {}
        return cls(np.array([known.setdefault(name, len(known)) for name in names], np.int32), list(known))

    @classmethod
    def concatenate(cls, parts: Sequence["Coded"]) -> "Coded":
        merged = cls.of(name for part in parts for name in part.names)
        firsts = np.cumsum([0, *(len(part.names) for part in parts)])
        codes = [merged.codes[first:].take(part.codes) for first, part in zip(firsts, parts, strict=False)]
        return cls(np.concatenate(codes), merged.names)

    @staticmethod
    def spaced(parts: Iterable["Coded"]) -> "Coded":
        """Each row's texts as one message."""
        return reduce(lambda a, b: a.join(b, lambda first, second: f"{first} {second}".strip()), parts)

    def __getitem__(self, rows: np.ndarray | slice) -> "Coded":
        return Coded(self.codes[rows], self.names)

    def texts(self) -> np.ndarray:
        return np.array(self.names, object)[self.codes]

    def rename(self, new_name: Callable[[str], str]) -> "Coded":
        renamed = Coded.of(map(new_name, self.names))
        return Coded(self.codes, renamed.names) if len(renamed.names) == len(self.names) else renamed[self.codes]

    def where(self, holds: Callable[[str], bool]) -> np.ndarray:
        held = [holds(name) for name in self.names]
        return np.full(len(self.codes), held[0]) if len(set(held)) == 1 else np.array(held, bool).take(self.codes)

    def join(self, other: "Coded", joined: Callable[[str, str], str] = lambda a, b: a and b and f"{a}/{b}") -> "Coded":
        """Names of two parts, such as a block and a trial. By default there is no name without both."""
        pairs = pc.dictionary_encode(pa.array(self.codes.astype(np.int64) * len(other.names) + other.codes))
        parts = (divmod(pair, len(other.names)) for pair in pairs.dictionary.to_pylist())
        return Coded.of(joined(self.names[a], other.names[b]) for a, b in parts)[pairs.indices.to_numpy()]

    def tidied(self) -> "Coded":
        """With only the names that occur, each in its commonest spelling."""
        counts = np.bincount(self.codes).tolist() if len(self.names) > 1 else [1]
        used = {name: count for name, count in zip(self.names, counts, strict=False) if count}
        spellings, spare = usual_spellings(used), next(iter(used), "")
        # A column of whole numbers with a blank in it comes out of pandas as 1.0, 2.0, ...
        if all(re.fullmatch(r"(\d+\.0|nan)?", name) for name in used):
            spellings = {name: name.removesuffix(".0").removesuffix("nan") for name in used}
        return self.rename(lambda name: spellings.get(name if name in used else spare, ""))


@dataclass(frozen=True)
class Wanted:
    """The columns to read, by the names that the user gave them, and how the file is written."""

    clocks: Sequence[str] = ()
    numbers: Sequence[str] = ()
    texts: Sequence[str] = ()
    optional: frozenset[str] = frozenset()
    messages: Sequence[str] | None = None  # which of `texts` hold messages; None if no message is looked for
    time_unit: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None

    @property
    def measured(self) -> list[str]:
        return [*self.clocks, *self.numbers]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.texts, *self.measured]))

    def count_in(self, header: Iterable[object]) -> int:
        return len({_parted(name)[0] for name in self.columns} & {_parted(tidy(cell))[0] for cell in header})

    def locate(self, header: Sequence[object], place: object) -> tuple[dict[str, int], dict[str, str]]:
        """Each column's position in `header`, and the complaint about each optional one that is not there."""
        cells = [tidy(cell) for cell in header]
        positions, absent = {}, {}
        for name in self.columns:
            found = _called(name, cells)
            if len(found) > 1:
                others = {cells[i] for i in found}
                advice = f"Give one of {listed(map(repr, sorted(others)))}" if len(others) > 1 else "Rename all but one"
                raise VeracityError(f"{place}: {len(found)} columns are called {name!r}. {advice}")
            if found:
                positions[name] = found[0]
                continue
            close = get_close_matches(name, cells, 1)
            known = listed((repr(cell[:40]) for cell in cells if cell), 20) or "none"
            hint = f"Is it {close[0]!r}?" if close else f"The columns are {known}"
            absent[name] = f"{place}: there is no column {name!r}, which study.yaml names. {hint}"
            if name not in self.optional:
                raise VeracityError(absent[name])
        return positions, absent


@lru_cache(maxsize=1 << 12)
def _parted(name: str) -> tuple[str, str]:
    """A header without any `#` before it, and the unit or the date that ends it."""
    parts = re.fullmatch(r"#*(.+?)(\[[^][]*\]|\([^()]*\)|)", key(name))
    return (parts[1], parts[2]) if parts else ("", "")


def _called(name: str, cells: list[str]) -> list[int]:
    """The best kind of match that there is. Two dates are alike, but two units are not."""

    def alike(cell: str) -> bool:
        stems, ends = zip(_parted(name), _parted(cell), strict=True)
        are_dates = all(re.search(r"\d{4}", end) for end in ends)
        return stems[0] == stems[1] and (not all(ends) or ends[0] == ends[1] or are_dates)

    for fits in (tidy(name).__eq__, lambda cell: key(cell) == key(name), alike):
        if found := [position for position, cell in enumerate(cells) if fits(cell)]:
            return found
    return []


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
        """`commas`: the file shows that a comma in a number is decimal."""

        def cell(name: str, row: int) -> str:
            return place(int(lines[row]), name)

        measured = {name: _decoded(columns[name]) for name in wanted.measured}
        named = {name: columns[name] for name in wanted.texts if name in columns}
        for name in set(measured) & set(wanted.messages or ()):  # messages in place of samples
            is_number = are_numbers(texts := measured[name].cast(pa.string()))
            measured[name], named[name] = pc.if_else(is_number, texts, None), pc.if_else(is_number, None, texts)
        written = [column for column in measured.values() if pa.types.is_string(column.type)]
        decimal = wanted.decimal or ("," if shows_decimal_commas(written, known=commas) else None)
        numbers = {}
        for name, column in measured.items():
            read = partial(_seconds, unit=wanted.time_unit) if name in wanted.clocks else _numbers
            numbers[name] = read(column, decimal, partial(cell, name))
        return cls(lines, numbers, {name: _coded(column, partial(cell, name)) for name, column in named.items()})

    @classmethod
    def concatenate(cls, parts: Sequence["Rows"]) -> "Rows":
        """A column that some parts lack is empty there."""
        numbers = {name: np.concatenate([part.numbers[name] for part in parts]) for name in parts[0].numbers}
        texts = {
            name: Coded.concatenate([part.texts.get(name) or Coded.constant("", len(part)) for part in parts])
            for name in dict.fromkeys(name for part in parts for name in part.texts)
        }
        return cls(np.concatenate([part.lines for part in parts]), numbers, texts)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: np.ndarray | slice) -> "Rows":
        numbers = {name: column[rows] for name, column in self.numbers.items()}
        return Rows(self.lines[rows], numbers, {name: column[rows] for name, column in self.texts.items()})


@dataclass(frozen=True)
class Table:
    """An open file. `place` takes one of `Rows.lines` and a column's name; `notes` grows as the blocks are read."""

    blocks: Iterator[Rows]
    place: Place
    absent: dict[str, str]
    notes: list[str] = field(default_factory=list)


def _decoded(column: pa.Array) -> pa.Array:
    column = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
    return column.cast(pa.string()) if pa.types.is_large_string(column.type) else column


def _coded(column: pa.Array, place: Callable[[int], str]) -> Coded:
    try:
        column = pc.dictionary_encode(column)
    except pa.ArrowException:
        raise VeracityError(f"{place(0)}: the column holds {column.type}, not names") from None
    cells = column.dictionary
    if pa.types.is_float32(cells.type):
        cells = cells.cast(pa.string())  # 0.1, not 0.10000000149
    codes = pc.fill_null(column.indices.cast(pa.int32()), len(cells)).to_numpy()
    texts = Coded(codes, cells.to_pylist() + [None] * bool(column.null_count))
    return texts.rename(lambda cell: "" if (text := tidy(cell)) == "." else text)


def _numbers(column: pa.Array, decimal: str | None, place: Callable[[int], str]) -> np.ndarray:
    if pa.types.is_string(column.type):
        return to_numbers(column, decimal, place)
    if not any(kind(column.type) for kind in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)):
        if column.null_count < len(column):
            raise VeracityError(f"{place(0)}: the column holds {column.type}, not numbers")
        return np.full(len(column), np.nan)
    return require_finite(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), place)


def _seconds(column: pa.Array, decimal: str | None, place: Callable[[int], str], unit: str | None) -> np.ndarray:
    if hasattr(column.type, "unit"):
        unit, column = column.type.unit, column.cast(pa.int32() if pa.types.is_time32(column.type) else pa.int64())
    elif pa.types.is_string(column.type) and holds_times(column):
        return to_seconds(column, place)
    numbers = _numbers(column, decimal, place)
    if unit is None and not np.isnan(numbers).all():
        raise VeracityError(f"{place(0)}: time_unit is missing from study.yaml. Give one of {listed(PER_SECOND)}")
    return numbers / PER_SECOND[unit or "s"]
