"""A study's parts, from the cache or from its files, all read by the same facts."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from veracity.describe.fact import Fact
from veracity.describe.facts import Given
from veracity.errors import VeracityError
from veracity.ingest.cache import Entry
from veracity.ingest.choosing import Chooser
from veracity.ingest.finding import uses_of_rows
from veracity.ingest.found import Chosen
from veracity.ingest.part import Part
from veracity.ingest.recordings import Parser
from veracity.ingest.settling import Told, settle
from veracity.ingest.workbooks import choose_sheets, parse_workbooks
from veracity.io.layouts import Tables, Workbooks
from veracity.io.settings import Recordings
from veracity.io.sources import Samples, files_of

_MOST_PASSES = 5  # the wanted trials, the sign and the codes may each take one more, but only of the files in doubt


@dataclass(frozen=True)
class Parsed:
    """The lists have an entry for each recording, but for `notes`."""

    parts: list[Part]
    chosen: list[Chosen]
    told: list[Told]
    facts: dict[str, Fact]
    notes: list[str]


@dataclass(frozen=True)
class Source:
    """A folder and how to read it. Frames are at `rate` and wait in `scratch`; with no rate, samples stay."""

    folder: Path
    layout: Workbooks | Recordings
    given: Given
    rate: float | None
    scratch: Path
    labelled: bool

    def parsed(self, cache: Path | None) -> Parsed:
        """Parses only what the `cache` lacks."""
        entry = self._entry(cache)
        parts = self._load(entry) if entry else None
        if parts is None:
            parts = self._parse({})
            self._save(parts, entry, cache)  # before the labels are looked at, for they may be wrong

        for passes in range(_MOST_PASSES):
            chosen, notes = self._choose(parts)
            facts, told = settle(parts, chosen, self.given, self.layout.epochs)
            outcomes = list(zip(parts, chosen, told, strict=True))
            stale = {part.found.path for part, each, how in outcomes if not how.was_obeyed_by(part, each)}
            if not stale:
                if passes:
                    self._save(parts, entry, cache)
                notes += dict.fromkeys(note for part in parts for note in part.found.notes)
                return Parsed(parts, chosen, told, facts, notes)
            parts = self._parse_again(parts, told, stale)
        raise VeracityError(f"{min(stale)}: it changes while it is read")

    @cached_property
    def _files(self) -> dict[Path, dict[str, str]]:
        return files_of(self.folder, self.layout) if isinstance(self.layout, Recordings) else {}

    def _choose(self, parts: list[Part]) -> tuple[list[Chosen], list[str]]:
        found = [part.found for part in parts]
        if isinstance(self.layout, Workbooks):
            return choose_sheets(found, self.layout, labelled=self.labelled)
        return Chooser(self.layout, self.folder, self.labelled).choose(found)

    def _parse(self, told: dict[Path, dict[str, Told]]) -> list[Part]:
        """The files of which something is `told`, or else all."""
        if isinstance(self.layout, Workbooks):
            how = next((each[""] for each in told.values()), None)
            return [parse_workbooks(self.folder, self.layout, self.given, how, self.rate, self.scratch)]
        parser = Parser(Chooser(self.layout, self.folder, self.labelled), self.given, self.rate, self.scratch)
        return parser.parse({path: names for path, names in self._files.items() if path in told or not told}, told)

    def _parse_again(self, parts: list[Part], told: list[Told], stale: set[Path]) -> list[Part]:
        by_file: dict[Path, dict[str, Told]] = {path: {} for path in stale}
        for part, how in zip(parts, told, strict=True):
            if part.found.path in stale:
                by_file[part.found.path][part.found.identity] = how
        parts = [part for part in parts if part.found.path not in stale] + self._parse(by_file)
        places = {path: place for place, path in enumerate(self._files)}
        return sorted(parts, key=lambda part: places.get(part.found.path, 0))

    def _entry(self, cache: Path | None) -> Entry | None:
        if cache is None or self.rate is None:
            return None
        return Entry.of(Path(cache), self.folder, self.layout, self._files, self.given, self.rate)

    @property
    def _asked(self) -> list[str]:
        """Of a table's columns, only those that study.yaml names are parsed."""
        return self.layout.values if isinstance(self.layout, Tables) else []

    def _load(self, entry: Entry) -> list[Part] | None:
        loaded = entry.load(self.scratch)
        if loaded is None:
            return None
        parts, asked = loaded
        layout = self.layout
        if isinstance(layout, Recordings) and any(part.uses != uses_of_rows(part.found, layout) for part in parts):
            return None
        unasked = set(self._asked) - set(asked)
        if not (unasked and isinstance(layout, Tables)):
            return parts
        # A name that is new may be a logged variable or a column of the log. The headers tell.
        absent = {}
        for path in self._files:
            absent[path] = Samples.open(path, layout, 1).table.absent
            if not unasked <= set(absent[path]):
                return None
        for part in parts:
            part.found.absent |= absent[part.found.path]
        return parts

    def _save(self, parts: list[Part], entry: Entry | None, cache: Path | None) -> None:
        """Unless a file has changed since the `entry` was named."""
        if entry and entry == self._entry(cache):
            entry.save(parts, list(self._asked))
