"""A study's parts, from the cache or from its files, all read by the same facts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from veracity.describe.fact import Fact
from veracity.describe.facts import Given
from veracity.errors import VeracityError
from veracity.ingest.cache import Entry
from veracity.ingest.found import Chosen, Found
from veracity.ingest.part import Part
from veracity.ingest.settling import Told, settle
from veracity.io.settings import Layout

_MOST_PASSES = 5  # the wanted trials, the sign and the codes may each take one more, but only of the files in doubt

L = TypeVar("L", bound=Layout)
ToldByFile = dict[Path, dict[str, Told]]  # and then by the recording's identity


@dataclass(frozen=True)
class Parsed:
    """The lists have an entry for each recording, but for `notes`."""

    parts: list[Part]
    chosen: list[Chosen]
    told: list[Told]
    facts: dict[str, Fact]
    notes: list[str]


@dataclass(frozen=True)
class Source(ABC, Generic[L]):
    """A folder and how to read it. Frames are at `rate` and wait in `scratch`; with no rate, samples stay."""

    folder: Path
    layout: L
    given: Given
    rate: float | None
    scratch: Path
    labelled: bool

    @abstractmethod
    def parse(self, told: ToldByFile) -> list[Part]:
        """The files of which something is `told`, or else all."""

    @abstractmethod
    def choose(self, recordings: list[Found]) -> tuple[list[Chosen], list[str]]:
        """What becomes of each recording's trials, and notes."""

    @property
    def paths(self) -> list[Path]:
        """The files of samples, in their order, where patterns find them."""
        return []

    @property
    def asked(self) -> list[str]:
        """The columns that are parsed only because study.yaml names them."""
        return []

    def is_served_by(self, parts: list[Part], asked: list[str]) -> bool:
        """Whether parts that were parsed under other labels and filters, and with these columns, will do."""
        return True

    def parsed(self, cache: Path | None) -> Parsed:
        """Parses only what the `cache` lacks."""
        entry = self._entry(cache)
        loaded = entry.load(self.scratch) if entry else None
        if loaded and self.is_served_by(*loaded):
            parts = loaded[0]
        else:
            parts = self.parse({})
            self._save(parts, entry, cache)  # before the labels are looked at, for they may be wrong

        for passes in range(_MOST_PASSES):
            chosen, notes = self.choose([part.found for part in parts])
            facts, told = settle(parts, chosen, self.given, self.layout.epochs)
            outcomes = zip(parts, chosen, told, strict=True)
            stale = {part.found.path for part, each, how in outcomes if not how.was_obeyed_by(part, each)}
            if not stale:
                if passes:
                    self._save(parts, entry, cache)
                notes += dict.fromkeys(note for part in parts for note in part.found.notes)
                return Parsed(parts, chosen, told, facts, notes)
            parts = self._parse_again(parts, told, stale)
        raise VeracityError(f"{min(stale)}: it changes while it is read")

    def _parse_again(self, parts: list[Part], told: list[Told], stale: set[Path]) -> list[Part]:
        by_file: ToldByFile = {path: {} for path in stale}
        for part, how in zip(parts, told, strict=True):
            if part.found.path in stale:
                by_file[part.found.path][part.found.identity] = how
        parts = [part for part in parts if part.found.path not in stale] + self.parse(by_file)
        places = {path: place for place, path in enumerate(self.paths)}
        return sorted(parts, key=lambda part: places.get(part.found.path, 0))

    def _entry(self, cache: Path | None) -> Entry | None:
        if cache is None or self.rate is None:
            return None
        return Entry.of(Path(cache), self.folder, self.layout, self.paths, self.given, self.rate)

    def _save(self, parts: list[Part], entry: Entry | None, cache: Path | None) -> None:
        """Unless a file has changed since the `entry` was named."""
        if entry and entry == self._entry(cache):
            entry.save(parts, self.asked)
