"""A study's files of samples, read one observer at a time on several threads."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from veracity.errors import VeracityError
from veracity.io import limits
from veracity.io.bids import read_bids
from veracity.io.bids_files import entities, first_eyes
from veracity.io.columns import Rows, Wanted
from veracity.io.eyelink import read_eyelink
from veracity.io.recording import Recording
from veracity.io.table import MixedObservers, Roles, by_observer, open_table, to_recording
from veracity.io.threads import in_order
from veracity.study.files import SETTINGS, find_files
from veracity.study.labels import LabelError
from veracity.study.layout import Bids, Recordings, Tables
from veracity.study.part import LOWER_RATE, Part
from veracity.study.recordings.cut import cut
from veracity.study.recordings.sidefiles import SideFiles
from veracity.study.signs import Signs
from veracity.study.study import EYES

SMALL_BYTES, SMALL_FILE_BYTES = 20_000_000, 500_000  # below either, threads cost more than they save
MOST_THREADS = 8  # each holds an observer's samples, and more only wait for the interpreter


def read_recordings(
    folder: Path, layout: Recordings, rate: float | None, scratch: Path, *, labelled: bool
) -> list[Part]:
    """The parts have frames at `rate`, spooled in `scratch`, or their samples if that is None."""
    if labelled and not layout.can_label:
        raise LabelError(f"{folder / SETTINGS}: training needs a `label` under `columns`, or `labels`")
    files = find_files(folder, layout.files)
    if isinstance(layout, Bids):
        files = _bids_runs(folder, layout, files)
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


def _bids_runs(folder: Path, layout: Bids, files: dict[Path, dict[str, str]]) -> dict[Path, dict[str, str]]:
    """A file for each run. Its subject is the observer, and what tells an observer's runs apart is the block."""
    is_named = "files" in layout.model_fields_set
    runs = {
        path: entities(path)
        for path in first_eyes(files)
        if is_named or "derivatives" not in path.parts[len(folder.parts) :]
    }
    if not runs:
        raise VeracityError(f"{folder}: no _physio.tsv.gz file has a pupil_size among its sidecar's Columns")
    differing = [name for name in ("ses", "task", "acq", "run") if len({run.get(name) for run in runs.values()}) > 1]
    named = {}
    for path, run in runs.items():
        block = "_".join(f"{name}-{run[name]}" for name in differing if name in run)
        usual = {"observer": run.get("sub", ""), "block": block or "1" * bool(differing)}
        named[path] = {role: name for role, name in usual.items() if name and not layout.states(role)} | files[path]
    return named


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
        if isinstance(layout, Tables):
            try:
                parts = self._table(path, in_path, layout, mixed=False)
            except MixedObservers:
                parts = self._table(path, in_path, layout, mixed=True)
        else:
            recording = read_bids(path) if isinstance(layout, Bids) else read_eyelink(path, layout.encoding)
            parts = [self._part(recording, in_path)]
        if not any(len(part) or len(part.dropped["reason"]) for part in parts):
            parts[0].notes.append(f"{path.relative_to(self.side_files.folder)} holds no trial")
        return parts

    def _table(self, path: Path, in_path: dict[str, str], layout: Tables, *, mixed: bool) -> list[Part]:
        wanted, roles = _wanted(layout), _roles(layout)
        table = open_table(path, wanted, self.threads)
        observers = by_observer(path, table, roles.observer, mixed=mixed)

        def read(rows: list[Rows]) -> Part:
            return self._part(to_recording(path, table, rows, wanted, roles), in_path)

        try:
            parts = list(in_order(read, observers, self.threads))
        except VeracityError:
            # The fault may be only that more of the observer's rows come later. Reading on then raises MixedObservers.
            if roles.observer and not mixed:
                deque(observers, maxlen=0)
            raise
        if not parts:
            raise VeracityError(f"{path}: there are no samples under the header")
        parts[0].notes.extend(table.notes)
        return parts

    def _part(self, recording: Recording, in_path: dict[str, str]) -> Part:
        part = cut(recording, in_path, self.side_files, labelled=self.labelled, signed=self.signed)
        return part.as_frames(self.rate, recording.path, self.scratch) if self.rate else part


def _wanted(layout: Tables) -> Wanted:
    columns = layout.columns
    own = [name for name in (columns.eye, columns.left_valid, columns.right_valid, *(columns.message or ())) if name]
    own += columns.observer or ()
    # A message or the log may give these in place of a column, and a study that is only predicted needs no label.
    elsewhere = layout.values if layout.by_messages or layout.log else columns.label or ()
    needed = {*own, columns.time, *columns.numeric, *(() if layout.by_messages else columns.trial or ())}
    return Wanted(
        clocks=[columns.time],
        numbers=columns.numeric,
        texts=[*own, *layout.values],
        optional=frozenset(elsewhere) - needed,
        messages=(columns.message or []) if layout.by_messages else None,
        time_unit=layout.time_unit,
        decimal=layout.decimal,
        encoding=layout.encoding,
        sheet=layout.sheet,
    )


def _roles(layout: Tables) -> Roles:
    columns = layout.columns

    def named(roles: dict[str, str]) -> dict[str, str]:
        return {channel: name for channel, role in roles.items() if (name := getattr(columns, role))}

    return Roles(
        observer=columns.observer or (),
        pupils=named(dict.fromkeys(layout.eyes, "pupil") if columns.eye else {eye: eye for eye in EYES}),
        gaze=named({"x": "x", "y": "y"}),
        eye=columns.eye,
        eye_names={str(eye): name for eye, name in layout.eyes.items()},
        flags=named({eye: f"{eye}_valid" for eye in EYES}),
        valid=layout.valid or columns.valid,
        confidence=columns.confidence,
        min_confidence=layout.min_confidence,
    )
