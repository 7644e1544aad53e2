"""Which files a layout names, and the reader for each."""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from veracity.errors import VeracityError
from veracity.io.bids import read_bids
from veracity.io.bids_files import entities, first_eyes
from veracity.io.columns import Rows, Wanted
from veracity.io.eyelink import read_eyelink
from veracity.io.files import find_files
from veracity.io.layouts import Bids, Tables
from veracity.io.recording import EYES, Recording
from veracity.io.settings import Recordings
from veracity.io.table import MixedObservers, Roles, by_observer, open_table, to_recording
from veracity.io.threads import in_order

T = TypeVar("T")


def files_of(folder: Path, layout: Recordings) -> dict[Path, dict[str, str]]:
    """Each file of samples, with the names that its path gives its trials."""
    files = find_files(folder, layout.files)
    return _bids_runs(folder, layout, files) if isinstance(layout, Bids) else files


def read_file(path: Path, layout: Recordings, use: Callable[[Recording], T], threads: int, notes: list[str]) -> list[T]:
    """What `use` makes of each recording in a file. A table has one for each observer, and few are held at once."""
    if isinstance(layout, Bids):
        return [use(read_bids(path))]
    if not isinstance(layout, Tables):
        return [use(read_eyelink(path, layout.encoding))]
    try:
        return _read_table(path, layout, use, threads, notes, mixed=False)
    except MixedObservers:
        return _read_table(path, layout, use, threads, notes, mixed=True)


def _read_table(
    path: Path, layout: Tables, use: Callable[[Recording], T], threads: int, notes: list[str], *, mixed: bool
) -> list[T]:
    wanted, roles = _wanted(layout), _roles(layout)
    table = open_table(path, wanted, threads)
    observers = by_observer(path, table, roles.observer, mixed=mixed)

    def read(rows: list[Rows]) -> T:
        return use(to_recording(path, table, rows, wanted, roles))

    try:
        results = list(in_order(read, observers, threads))
    except VeracityError:
        # The fault may be only that more of the observer's rows come later. Reading on then raises MixedObservers.
        if roles.observer and not mixed:
            deque(observers, maxlen=0)
        raise
    if not results:
        raise VeracityError(f"{path}: there are no samples under the header")
    notes.extend(table.notes)
    return results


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
