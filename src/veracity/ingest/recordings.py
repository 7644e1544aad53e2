"""A study's files of samples, parsed one observer at a time on several threads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from veracity.describe.clocks import place_onsets
from veracity.describe.facts import Given
from veracity.describe.sparse import without_filler_rows
from veracity.errors import VeracityError
from veracity.ingest.choosing import Chooser
from veracity.ingest.cut import cut
from veracity.ingest.finding import find_trials, uses_of_rows
from veracity.ingest.found import Chosen, Found
from veracity.ingest.parsing import Source, ToldByFile
from veracity.ingest.part import LOWER_RATE, Part
from veracity.ingest.settling import Told
from veracity.ingest.sidefiles import SideFiles
from veracity.ingest.steady import with_steady_clock
from veracity.io import limits
from veracity.io.layouts import Tables
from veracity.io.recording import Recording
from veracity.io.settings import Recordings
from veracity.io.sources import Samples, files_of, read_file
from veracity.io.threads import in_order

SMALL_BYTES = 20_000_000  # below this, threads cost more than they save
SMALL_FILE_BYTES = 500_000  # as they do below this for each file
MOST_THREADS = 8  # each holds an observer's samples, and more only wait for the interpreter

Job = tuple[Path, dict[str, str], dict[str, Told]]


class RecordingsSource(Source[Recordings]):
    @cached_property
    def files(self) -> dict[Path, dict[str, str]]:
        return files_of(self.folder, self.layout)

    @property
    def chooser(self) -> Chooser:
        return Chooser(self.layout, self.folder, self.labelled)

    @property
    def paths(self) -> list[Path]:
        return list(self.files)

    @property
    def asked(self) -> list[str]:
        return self.layout.values if isinstance(self.layout, Tables) else []

    def parse(self, told: ToldByFile) -> list[Part]:
        files = {path: names for path, names in self.files.items() if path in told or not told}
        return Parser(self.chooser, self.given, self.rate, self.scratch).parse(files, told)

    def choose(self, recordings: list[Found]) -> tuple[list[Chosen], list[str]]:
        return self.chooser.choose(recordings)

    def is_served_by(self, parts: list[Part], asked: list[str]) -> bool:
        if any(part.uses != uses_of_rows(part.found, self.layout) for part in parts):
            return False
        unasked = set(self.asked) - set(asked)
        if not (unasked and isinstance(self.layout, Tables)):
            return True
        # A name that is new may be a logged variable or a column of the log. The headers tell.
        absent = {}
        for path in self.files:
            absent[path] = Samples.open(path, self.layout, 1).table.absent
            if not unasked <= set(absent[path]):
                return False
        for part in parts:
            part.found.absent |= absent[part.found.path]
        return True


@dataclass(frozen=True)
class Parser:
    """Its parts have frames at `rate`, spooled in `scratch`, or their samples if that is None."""

    chooser: Chooser
    given: Given
    rate: float | None
    scratch: Path
    threads: int = 1  # for each file

    @property
    def layout(self) -> Recordings:
        return self.chooser.layout

    def parse(self, files: Mapping[Path, dict[str, str]], told: ToldByFile) -> list[Part]:
        """A part for each recording of these files, which come with the names in their paths."""
        size = sum(path.stat().st_size for path in files)
        is_large = size > SMALL_BYTES and size > SMALL_FILE_BYTES * len(files)
        cores = _cores() if is_large else 1
        parser = replace(self, threads=max(cores // len(files), 1))
        jobs = [(path, in_path, told.get(path, {})) for path, in_path in files.items()]
        parts: list[Part] = []
        frames = 0
        for more in parser._each(jobs, cores):
            parts += more
            frames += sum(int(part.clock["frames"].sum()) for part in more if self.rate)
            limits.refuse_above(limits.FRAMES, frames, "frames or more", self.chooser.folder, LOWER_RATE)
        return parts

    def _each(self, jobs: list[Job], cores: int) -> Iterable[list[Part]]:
        if cores > 1 and any(path.suffix.lower() == ".edf" for path, _, _ in jobs):
            from veracity.parallel import RunParams, run_all  # SR Research's library reads one file in a process

            return run_all(self._file, jobs, RunParams(device="cpu", workers=cores, scheduler=None), "")
        return in_order(self._file, jobs, min(cores, len(jobs)))

    def _file(self, job: Job) -> list[Part]:
        path, in_path, told = job
        notes: list[str] = []
        parts = read_file(path, self.layout, lambda each: self._part(each, in_path, told), self.threads, notes)
        if not any(len(part.found) for part in parts):
            notes.append(f"{path.relative_to(self.chooser.folder).as_posix()} holds no trial")
        parts[0].found.notes.extend(notes)
        return parts

    def _part(self, recording: Recording, in_path: dict[str, str], told_by_observer: dict[str, Told]) -> Part:
        layout = self.layout
        if isinstance(layout, Tables) and layout.filler_rows:
            recording = without_filler_rows(recording)
        known = self.given.known("timestamps", [recording.facts])
        recording, timestamps = with_steady_clock(recording, layout, known.value if known else None)
        recording = SideFiles(self.chooser.folder, layout).added_to(recording, in_path)
        found, own = find_trials(recording, layout, in_path)
        told = told_by_observer.get(found.identity)
        reading = told.reading if told else None
        is_readable = found.reason == ""
        try:
            part = cut(recording, layout, found, own, is_readable, self.given, reading)
        except VeracityError:
            # The fault may lie in a trial that is not wanted.
            is_wanted = self.chooser.choose([found], is_whole=False)[0][0].reason == ""
            if np.array_equal(is_wanted, is_readable):
                raise
            part = cut(recording, layout, found, own, is_wanted, self.given, reading)
        evidence = replace(part.evidence, timestamps=timestamps)
        part = replace(part, evidence=evidence, uses=uses_of_rows(found, layout))
        if not self.rate:
            return part
        if told and np.array_equal(told.is_read, part.is_read):
            return part.as_frames(told.onset, layout.epochs, self.rate, self.scratch)
        clock = self.given.known("clock", [recording.facts])
        onset = place_onsets(part.extents, layout.epochs, clock.value if clock else None)
        return part.as_frames(onset, layout.epochs, self.rate, self.scratch)


def _cores() -> int:
    from joblib import cpu_count

    return min(cpu_count(), MOST_THREADS)
