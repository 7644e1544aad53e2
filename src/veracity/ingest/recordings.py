"""A study's files of samples, read one observer at a time on several threads."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from veracity.describe.jitter import with_steady_clock
from veracity.describe.signs import Signs
from veracity.ingest.cut import cut
from veracity.ingest.labels import LabelError
from veracity.ingest.part import LOWER_RATE, Part
from veracity.ingest.sidefiles import SideFiles
from veracity.io import limits
from veracity.io.files import SETTINGS
from veracity.io.layouts import Tables
from veracity.io.recording import Recording
from veracity.io.settings import Recordings
from veracity.io.sources import files_of, read_file
from veracity.io.threads import in_order

SMALL_BYTES, SMALL_FILE_BYTES = 20_000_000, 500_000  # below either, threads cost more than they save
MOST_THREADS = 8  # each holds an observer's samples, and more only wait for the interpreter


def read_recordings(
    folder: Path, layout: Recordings, rate: float | None, scratch: Path, *, labelled: bool
) -> list[Part]:
    """The parts have frames at `rate`, spooled in `scratch`, or their samples if that is None."""
    if labelled and not layout.can_label:
        raise LabelError(f"{folder / SETTINGS}: training needs a `label` under `columns`, or `labels`")
    files = files_of(folder, layout)
    size = sum(path.stat().st_size for path in files)
    cores = _cores() if size > SMALL_BYTES and size > SMALL_FILE_BYTES * len(files) else 1
    reader = partial(_Reader, SideFiles(folder, layout), rate, scratch, labelled, max(cores // len(files), 1))
    parts = reader(None).all(files, cores)
    signed = sum((part.signs for part in parts), Signs()).signed
    # One observer's values may all lie above a baseline, or hold enough garbage to pass for signed.
    if any(part.signed != signed and len(part) for part in parts):
        parts.clear()
        parts = reader(signed).all(files, cores)
    return parts


def _cores() -> int:
    from joblib import cpu_count

    return min(cpu_count(), MOST_THREADS)


@dataclass(frozen=True)
class _Reader:
    side_files: SideFiles
    rate: float | None
    scratch: Path
    labelled: bool
    threads: int  # for each file
    signed: bool | None

    def all(self, files: dict[Path, dict[str, str]], cores: int) -> list[Part]:
        parts, frames = list[Part](), 0
        for more in self._each(files, cores):
            parts += more
            frames += sum(int(part.clock["frames"].sum()) for part in more if self.rate)
            limits.refuse_above(limits.FRAMES, frames, "frames or more", self.side_files.folder, LOWER_RATE)
        return parts

    def _each(self, files: dict[Path, dict[str, str]], cores: int) -> Iterable[list[Part]]:
        if cores > 1 and any(path.suffix.lower() == ".edf" for path in files):
            from veracity.parallel import RunParams, run_all  # SR Research's library reads one file in a process

            return run_all(self._file, list(files.items()), RunParams(device="cpu", workers=cores, scheduler=None), "")
        return in_order(self._file, files.items(), min(cores, len(files)))

    def _file(self, file: tuple[Path, dict[str, str]]) -> list[Part]:
        (path, in_path), layout = file, self.side_files.layout
        notes: list[str] = []
        parts = read_file(path, layout, lambda recording: self._part(recording, in_path), self.threads, notes)
        parts[0].notes.extend(notes)
        if not any(len(part) or len(part.dropped["reason"]) for part in parts):
            parts[0].notes.append(f"{path.relative_to(self.side_files.folder)} holds no trial")
        return parts

    def _part(self, recording: Recording, in_path: dict[str, str]) -> Part:
        layout = self.side_files.layout
        if isinstance(layout, Tables):
            recording = with_steady_clock(recording, row_an_eye=bool(layout.columns.eye))
        part = cut(recording, in_path, self.side_files, labelled=self.labelled, signed=self.signed)
        return part.as_frames(self.rate, recording.path, self.scratch) if self.rate else part
