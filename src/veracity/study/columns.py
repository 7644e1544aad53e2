"""A table's columns as arrays: names become codes, and measurements become floats."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from veracity.errors import VeracityError
from veracity.study.layout import PER_SECOND, Table
from veracity.study.names import tidy, usual_spellings
from veracity.study.numbers import require_finite, shows_decimal_commas, to_numbers
from veracity.study.sources import Source


@dataclass(frozen=True)
class Coded:
    """Row `i` holds `names[codes[i]]`. The names are distinct, and "" is no name."""

    codes: np.ndarray
    names: list[str]

    @classmethod
    def constant(cls, name: str, rows: int) -> "Coded":
        return cls(np.zeros(rows, np.int32), [name])

    def rename(self, new_name: Callable[[str], str]) -> "Coded":
        codes, names = pd.factorize(np.array([new_name(name) for name in self.names], dtype=object))
        return Coded(codes.astype(np.int32)[self.codes], list(names))

    def where(self, holds: Callable[[str], bool]) -> np.ndarray:
        return np.array([holds(name) for name in self.names], dtype=bool)[self.codes]

    def take(self, rows: np.ndarray) -> "Coded":
        codes, used = pd.factorize(self.codes[rows])
        return Coded(codes.astype(np.int32), [self.names[code] for code in used])

    def join(self, other: "Coded") -> "Coded":
        """Names of two parts, such as a block and a trial. Without either part there is no name."""
        codes, pairs = pd.factorize(self.codes.astype(np.int64) * len(other.names) + other.codes)
        parts = [(self.names[pair // len(other.names)], other.names[pair % len(other.names)]) for pair in pairs]
        return Coded(codes, ["/".join(pair) if all(pair) else "" for pair in parts]).rename(str)


def read_names(source: Source, name: str) -> Coded:
    try:
        column = pc.dictionary_encode(source.columns[name]).unify_dictionaries().combine_chunks()
    except pa.ArrowException:
        raise _wrong_type(source, name, "names") from None
    texts = [tidy(cell) for cell in column.dictionary.to_pylist()]
    # A column of whole numbers with a blank in it comes out of pandas as 1.0, 2.0, ...
    if all(re.fullmatch(r"(\d+\.0|nan)?", text) for text in texts):
        texts = [text.removesuffix(".0").removesuffix("nan") for text in texts]
    codes = pc.fill_null(column.indices.cast(pa.int32()), len(texts)).to_numpy()
    texts = ["" if text == "." else text for text in (*texts, "")]
    counts: Counter[str] = Counter()
    for text, count in zip(texts, np.bincount(codes, minlength=len(texts)), strict=True):
        counts[text] += int(count)
    return Coded(codes, texts).rename(usual_spellings(counts).__getitem__)


def read_numbers(source: Source, layout: Table) -> dict[str, np.ndarray]:
    """Every numeric column, with NaN for missing. One decimal mark holds for the whole file."""
    texts = {}
    for name in layout.numeric:
        column = source.columns[name]
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            texts[name] = _without_header(column, name)
    commas = shows_decimal_commas(texts.values(), semicolons=source.semicolons)
    decimal = layout.decimal or ("," if commas else None)
    numbers = {}
    for name in layout.numeric:
        place = partial(_place, source, name)
        if name in texts:
            numbers[name] = to_numbers(texts.pop(name), decimal, place)
        else:
            numbers[name] = require_finite(_stored_numbers(source, name, layout), place)
    return numbers


def _without_header(texts: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    """Exports that were joined end to end repeat their header."""
    repeated = pc.equal(texts, name)
    return pc.if_else(repeated, None, texts) if pc.any(repeated).as_py() else texts


def _stored_numbers(source: Source, name: str, layout: Table) -> np.ndarray:
    column, scale = source.columns[name], 1.0
    if name == layout.columns.time and hasattr(column.type, "unit"):
        scale = PER_SECOND[layout.time_unit] / PER_SECOND[column.type.unit]
        column = column.cast(pa.int32() if pa.types.is_time32(column.type) else pa.int64())
    if pa.types.is_boolean(column.type):
        raise _wrong_type(source, name, "numbers")
    try:
        return np.asarray(column.cast(pa.float64(), safe=False).to_numpy()) * scale
    except pa.ArrowException:
        raise _wrong_type(source, name, "numbers") from None


def _place(source: Source, name: str, row: int) -> str:
    return source.place(row, name)


def _wrong_type(source: Source, name: str, wanted: str) -> VeracityError:
    return VeracityError(f"{source.path}: column {name!r} holds {source.columns[name].type}, not {wanted}")
