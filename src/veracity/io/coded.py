"""A column of names, held as small integers."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from veracity.io.names import usual_spellings

_PANDAS_WHOLE_NUMBER = re.compile(r"(\d+\.0|nan)?")  # how it writes a column of them that has a blank


def _with_slash(first: str, second: str) -> str:
    return f"{first}/{second}" if first and second else ""


def _with_space(first: str, second: str) -> str:
    return f"{first} {second}".strip()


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
        codes = [known.setdefault(name, len(known)) for name in names]
        return cls(np.array(codes, np.int32), list(known))

    @classmethod
    def concatenate(cls, parts: Sequence["Coded"]) -> "Coded":
        merged = cls.of(name for part in parts for name in part.names)
        codes = []
        first = 0
        for part in parts:
            codes.append(merged.codes[first:].take(part.codes))
            first += len(part.names)
        return cls(np.concatenate(codes), merged.names)

    @staticmethod
    def spaced(parts: Iterable["Coded"]) -> "Coded":
        """Each row's texts as one message."""
        return reduce(lambda first, second: first.join(second, _with_space), parts)

    def __getitem__(self, rows: np.ndarray | slice) -> "Coded":
        return Coded(self.codes[rows], self.names)

    def texts(self) -> np.ndarray:
        return np.array(self.names, object)[self.codes]

    def rename(self, new_name: Callable[[str], str]) -> "Coded":
        """Names that become the same are merged."""
        renamed = Coded.of(map(new_name, self.names))
        if len(renamed.names) == len(self.names):
            return Coded(self.codes, renamed.names)
        return renamed[self.codes]

    def where(self, holds: Callable[[str], bool]) -> np.ndarray:
        """For each row, whether this holds of its name."""
        held = [holds(name) for name in self.names]
        if len(set(held)) == 1:
            return np.full(len(self.codes), held[0])
        return np.array(held, bool).take(self.codes)

    def join(self, other: "Coded", joined: Callable[[str, str], str] = _with_slash) -> "Coded":
        """Names of two parts, such as a block and a trial. By default there is no name without both."""
        base = len(other.names)
        pairs = pc.dictionary_encode(pa.array(self.codes.astype(np.int64) * base + other.codes))
        names = []
        for pair in pairs.dictionary.to_pylist():
            ours, theirs = divmod(pair, base)
            names.append(joined(self.names[ours], other.names[theirs]))
        return Coded.of(names)[pairs.indices.to_numpy()]

    def tidied(self) -> "Coded":
        """With only the names that occur, each in its commonest spelling."""
        counts = np.bincount(self.codes).tolist() if len(self.names) > 1 else [1]
        used = {name: count for name, count in zip(self.names, counts, strict=False) if count}
        if all(map(_PANDAS_WHOLE_NUMBER.fullmatch, used)):
            spellings = {name: name.removesuffix(".0").removesuffix("nan") for name in used}
        else:
            spellings = usual_spellings(used)
        any_used = next(iter(spellings.values()), "")
        return self.rename(lambda name: spellings.get(name, any_used))
