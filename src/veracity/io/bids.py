"""Eye-tracking in BIDS: a file of samples for each eye, JSON sidecars that are inherited, and two kinds of events."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.io import bids_files
from veracity.io.bids_eye import EyeFile, read_eye_file
from veracity.io.bids_files import described
from veracity.io.eyelink import model_name
from veracity.io.layouts import Bids
from veracity.io.messages import without_offsets
from veracity.io.names import key, tidy
from veracity.io.recording import BEGIN, END, EYES, NO_MESSAGES, Recording, as_messages
from veracity.io.units import agreed, pupil_facts, pupil_facts_in
from veracity.text import listed

_BOUNDS = {"START": BEGIN, "END": END}  # as eye2bids writes EyeLink's
# The specification's example, which eye2bids and MNE-BIDS write whatever the tracker measured.
_STOCK_DESCRIPTION = "Pupil area of the recorded eye as calculated by the eye-tracker"
_SAME_SAMPLE = 0.6  # sampling periods, within which two eyes' rows are one

Sidecars = dict[Path, dict[str, Any]]


def runs_of(folder: Path, layout: Bids, files: dict[Path, dict[str, str]]) -> dict[Path, dict[str, str]]:
    """One of `files` for each run, with its names. The subject is the observer, and the rest of its name the block."""
    if "files" not in layout.model_fields_set:
        files = {path: names for path, names in files.items() if "derivatives" not in path.parts[len(folder.parts) :]}
    runs = {path: bids_files.entities(path) for path in bids_files.first_eyes(files, layout.columns.pupils)}
    if not runs:
        samples = [path for path in files if path.name.endswith(bids_files.SAMPLES)]
        columns = dict.fromkeys(name for path in samples for name in bids_files.sidecar(path)["Columns"])
        raise VeracityError(
            f"{folder}: no _physio.tsv.gz file has a {layout.columns.pupils[0]} among its sidecar's Columns, which are "
            f"{listed(columns, 20) or 'none'}. Name the pupil's column as `columns.pupil`, or as `left` and `right`"
        )
    differing = [name for name in ("ses", "task", "acq", "run") if len({run.get(name) for run in runs.values()}) > 1]
    named = {}
    for path, run in runs.items():
        usual = {"observer": run.get("sub") or path.name.partition("_recording-")[0]}
        if differing:
            usual["block"] = "_".join(f"{name}-{run[name]}" for name in differing if name in run) or "1"
        named[path] = {role: name for role, name in usual.items() if not layout.states(role)} | files[path]
    return named


def read_bids(path: Path, layout: Bids | None = None) -> Recording:
    """Read the run that a file of samples belongs to, on the clock of its `_events.tsv`.

    Parameters
    ----------
    path : a `_physio.tsv.gz` file.
    layout : may name other columns than the specification's.

    Returns
    -------
    A recording with a message for each row of `_events.tsv`. Its text is the `trial_type`, and the row's columns are
    further columns of the message; the tracker's own messages have none. The variables are the subject's row of
    `participants.tsv`, and the session's of `sessions.tsv`.
    """
    layout = layout or Bids()
    sidecars = {file: bids_files.sidecar(file) for file in bids_files.eye_files(path, layout.columns.pupils)}
    if not sidecars:
        raise VeracityError(f"{path}: its sidecar's Columns have no {layout.columns.pupils[0]}")
    notes: list[str] = []
    pupils = _pupil_columns(sidecars, layout, notes)
    files = [read_eye_file(file, sidecars[file], columns, layout) for file, columns in pupils.items()]
    notes += files[0].notes
    time, channels = _joined(files)

    sidecar = sidecars[next(iter(pupils))]
    events = _task_events(path)
    sent = _tracker_messages(files, time, with_bounds=events.empty)
    maker = key(sidecar.get("Manufacturer")).replace("-", "")
    has_offsets = layout.message_offsets and (not maker or "srresearch" in maker or "eyelink" in maker)
    messages = events
    offsets: dict[str, set[int]] = {}
    if sent:
        logged = as_messages(sent)
        if has_offsets:
            logged, offsets = without_offsets(sent, millisecond=1e-3, patterns=layout.epochs.sought)
        messages = pd.concat([events, logged])
    messages = messages.sort_values("time", kind="stable", ignore_index=True)
    if len(events) and not events["time"].between(time[0] - 1, time[-1]).any():
        notes.append(f"{path.name}: no event falls within the samples, which StartTime puts at {time[0]:,.1f} s")

    facts = agreed(_pupil_facts(sidecars[file], name) for file in pupils for name in pupils[file].values())
    if tracker := _tracker(sidecar):
        facts["tracker"] = tracker
    variables = _own_row(path, "participants.tsv") | _own_row(path, "sessions.tsv")
    return Recording(path, time, channels, messages, notes, facts=facts, variables=variables, offsets=offsets)


def _pupil_columns(sidecars: Sidecars, layout: Bids, notes: list[str]) -> dict[Path, dict[str, str]]:
    """The files to read, and the column of each eye in them. A cyclopean recording serves only if there is no other."""
    named = {eye: name for eye in EYES if (name := getattr(layout.columns, eye))}
    pupils = {}
    for file, sidecar in sidecars.items():
        side = key(sidecar.get("RecordedEye"))
        if named:
            pupils[file] = {eye: name for eye, name in named.items() if name in sidecar["Columns"]}
        elif side in EYES:
            pupils[file] = {side: layout.columns.pupil}
    if not pupils:
        pupils = {file: {"left": layout.columns.pupil} for file in sidecars}
        notes.append(f"{next(iter(pupils)).name}: RecordedEye is neither left nor right, so it is read as the left")
    eyes = [eye for columns in pupils.values() for eye in columns]
    if len(set(eyes)) < len(eyes):
        cause = "the same column. Name it as `columns.pupil`" if named else "the same RecordedEye"
        raise VeracityError(f"{list(pupils)[-1]}: another file of this run has {cause}")
    if absent := [name for eye, name in named.items() if eye not in eyes]:
        raise VeracityError(f"{next(iter(pupils))}: its sidecar's Columns have no {absent[0]}, which study.yaml names")
    return pupils


def _joined(files: list[EyeFile]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Both eyes on the first one's clock, which is extended by the other's samples where it has none."""
    both = files[0].samples
    nearest = {"on": "time", "direction": "nearest", "tolerance": _SAME_SAMPLE / files[0].rate}
    for file in files[1:]:
        times = file.samples[["time"]]
        matched = pd.merge_asof(times, both[["time"]].assign(near=True), **nearest)
        both = pd.concat([both, times[matched["near"].isna()]]).sort_values("time", kind="stable")
        both = pd.merge_asof(both, file.samples, suffixes=("", "2"), **nearest)
        for axis in ("x", "y"):
            if f"{axis}2" in both:
                both[axis] = both[[axis, f"{axis}2"]].mean(axis=1)
    names = [name for name in (*EYES, "x", "y") if name in both]
    return both["time"].to_numpy(), {name: both[name].to_numpy(copy=True) for name in names}


def _tracker_messages(files: list[EyeFile], time: np.ndarray, *, with_bounds: bool) -> list[tuple[float, str]]:
    """Once each, though each eye's file repeats them. Without the tracker's own bounds, those are the run's."""
    once = {(round(at, 6), text): (at, text) for file in files for at, text in file.messages}
    sent = list(once.values())
    bounds = [(at, _BOUNDS[text]) for at, text in sent if text in _BOUNDS]
    if not with_bounds:
        return sent
    return [*sent, *bounds] if bounds else [(time[0], BEGIN), *sent, (time[-1], END)]


def _task_events(path: Path) -> pd.DataFrame:
    files = bids_files.inherited(path, "events.tsv")
    events = bids_files.read_table(files[-1]) if files else NO_MESSAGES
    if events.empty:
        return NO_MESSAGES
    events = events.rename(columns={"time": "events.time", "text": "events.text"})
    time = bids_files.numbers(events, "onset", files[-1]).astype(float)
    text = events["trial_type"].fillna("event") if "trial_type" in events else "event"
    return events.fillna("").assign(time=time, text=text).dropna(subset="time")


def _own_row(path: Path, suffix: str) -> dict[str, str]:
    """The values that a table of participants or of sessions has for this run; "" if it has no row for it."""
    files = bids_files.inherited(path, suffix)
    if not files:
        return {}
    table = bids_files.read_table(files[-1]).fillna("")
    own = bids_files.entities(path)
    ids = {"participant_id": "sub", "session_id": "ses"}
    bids_files.column(table, "session_id" if suffix == "sessions.tsv" else "participant_id", files[-1])
    for name, entity in ids.items():
        if name in table:
            labels = table[name].map(key).astype(str).str.removeprefix(f"{entity}-")
            table = table[labels == key(own.get(entity))]
    rows = table.drop_duplicates().to_dict("records")
    if len(rows) > 1:
        raise VeracityError(f"{files[-1]}: {len(rows)} rows that differ are for {path.name}")
    row = rows[0] if rows else dict.fromkeys(table.columns, "")
    return {name: tidy(value) for name, value in row.items()}


def _pupil_facts(sidecar: dict[str, Any], column: str) -> dict[str, str]:
    description = described(sidecar, column, "Description").removeprefix(_STOCK_DESCRIPTION)
    words = f"{described(sidecar, column, 'LongName')} {description}"
    return pupil_facts_in(column) | pupil_facts(words, described(sidecar, column, "Units"))


def _tracker(sidecar: dict[str, Any]) -> str:
    maker = tidy(sidecar.get("Manufacturer"))
    model = tidy(sidecar.get("ManufacturersModelName"))
    if model.casefold().startswith(maker.casefold()):
        maker = ""
    return model_name(model) or f"{maker} {model}".strip()
