"""The columns that are wanted from a table, and how their names are found in its header."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache

from veracity.errors import VeracityError
from veracity.io.names import as_number, key, tidy
from veracity.text import listed

_STEM_AND_END = re.compile(r"#*(.+?)(\[[^][]*\]|\([^()]*\)|)")
_YEAR = re.compile(r"\d{4}")


@dataclass(frozen=True)
class Wanted:
    """The columns to read, by the names that the user gave them, and how the file is written."""

    clocks: Sequence[str] = ()
    numbers: Sequence[str] = ()
    texts: Sequence[str] = ()
    optional: frozenset[str] = frozenset()
    unneeded: frozenset[str] = frozenset()  # those of `texts` that a row may stop short of
    all_texts: bool = False  # whether every other column with a name of its own is a text too
    messages: Sequence[str] | None = None  # which of `texts` hold messages; None if no message is looked for
    time_unit: str | None = None
    rate: float | None = None  # in place of `time_unit`, if the clocks only number the samples
    decimal: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    header: Sequence[str] | None = None  # the columns' names, if the file has none
    ragged: bool = False  # whether a row may stop anywhere, as a short trial's does

    @cached_property
    def measured(self) -> list[str]:
        return [*self.clocks, *self.numbers]

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.texts, *self.measured]))

    def count_in(self, header: Iterable[object]) -> int:
        """How many of the columns this would-be header has."""
        wanted = {_parted(name)[0] for name in self.columns}
        present = {_parted(tidy(cell))[0] for cell in header}
        return len(wanted & present)

    def locate(self, header: Sequence[object], place: object) -> tuple[dict[str, int], dict[str, str]]:
        """Each column's position in `header`, and the complaint about each optional one that is not there."""
        cells = [tidy(cell) for cell in header]
        by_stem: dict[str, dict[int, str]] = {}
        for position, cell in enumerate(cells):
            by_stem.setdefault(_parted(cell)[0], {})[position] = cell
        positions = {}
        absent = {}
        for name in self.columns:
            found = _called(name, by_stem.get(_parted(name)[0], {}))
            if len(found) > 1:
                spellings = sorted({repr(cells[position]) for position in found})
                advice = f"Give one of {listed(spellings)}" if len(spellings) > 1 else "Rename all but one"
                raise VeracityError(f"{place}: {len(found)} columns are called {name!r}. {advice}")
            if found:
                positions[name] = found[0]
                continue
            absent[name] = f"{place}: there is no column {name!r}, which study.yaml names. {self._hint(name, cells)}"
            if name not in self.optional:
                raise VeracityError(absent[name])
        return positions, absent

    def others_in(self, header: Sequence[object], taken: Iterable[int]) -> dict[str, int]:
        """The positions of the columns that `all_texts` adds to those `taken`, by their headers."""
        if not self.all_texts:
            return {}
        cells = [tidy(cell) for cell in header]
        counts = Counter(cells)
        free = sorted(set(range(len(cells))) - set(taken))
        return {cells[at]: at for at in free if cells[at] and counts[cells[at]] == 1}

    def _hint(self, name: str, cells: list[str]) -> str:
        known = listed((repr(cell[:40]) for cell in cells if cell), 20) or "none"
        has_numbers = any(as_number(cell) is not None for cell in cells)
        if has_numbers and self.numbers and not self.count_in(cells):
            return (
                f"The header seems to be missing, for this row holds {known}. "
                "Name the columns in their order, as in `header: [time, left, right, trial]`"
            )
        if close := get_close_matches(name, cells, 1):
            return f"Is it {close[0]!r}?"
        return f"The columns are {known}"


@lru_cache(maxsize=1 << 12)
def _parted(name: str) -> tuple[str, str]:
    """A header without any `#` before it, and the unit or the date that ends it."""
    parts = _STEM_AND_END.fullmatch(key(name))
    return (parts[1], parts[2]) if parts else ("", "")


def _called(name: str, cells: dict[int, str]) -> list[int]:
    """The positions of the best kind of match that there is, among cells that differ from `name` in their ends only."""
    exact = [position for position, cell in cells.items() if cell == tidy(name)]
    respelt = [position for position, cell in cells.items() if key(cell) == key(name)]
    alike = [position for position, cell in cells.items() if _ends_agree(_parted(name)[1], _parted(cell)[1])]
    return exact or respelt or alike


def _ends_agree(first: str, second: str) -> bool:
    """Two dates do, but two units do not."""
    if not first or not second or first == second:
        return True
    return bool(_YEAR.search(first) and _YEAR.search(second))
