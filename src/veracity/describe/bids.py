"""The draft for eye-tracking in BIDS."""

from pathlib import Path

import numpy as np
import pandas as pd

from veracity.describe import onsets
from veracity.describe.draft import Draft
from veracity.describe.messages import list_messages, literal, message_times
from veracity.describe.paths import Found
from veracity.describe.recordings import ask_about_offsets, mark_trials, read_one
from veracity.describe.trackers import ANY_TRACKER, PUPILS
from veracity.describe.yaml_text import quoted
from veracity.errors import VeracityError
from veracity.io import bids_files
from veracity.io.recording import EYES, Recording
from veracity.text import listed


def draft_bids(found: Found) -> Draft:
    """For the first task alone, and without the copies under derivatives/."""
    paths = sorted(found.paths, key=lambda path: "derivatives" in Path(path).parts)
    files = [found.folder / path for path in paths]
    columns = _own_columns(files, found.folder)
    pupils = [columns[role] for role in PUPILS if role in columns] or bids_files.PUPIL
    runs = bids_files.first_eyes(files, pupils)
    tasks = sorted({_task(run) for run in runs})
    runs = [run for run in runs if _task(run) == tasks[0]]
    example = runs[0].relative_to(found.folder).as_posix()

    draft = Draft("BIDS eye-tracking", len(runs))
    draft.set("layout", "bids")
    remark = f"the other tasks: {listed(map(quoted, tasks[1:]))}" if tasks[1:] else ""
    draft.set("files", _pattern(example, tasks), remark)
    draft.set_tracker(None)
    for role, name in columns.items():
        draft.set(f"columns.{role}", name)
    recording = read_one(draft, runs[0])
    messages = recording.messages
    events = messages[messages["duration"].notna()] if "duration" in messages else messages[:0]
    if len(events):
        _mark_by_events(draft, recording, events)
    else:
        mark_trials(draft, recording)
    draft.ask_for_names()
    return draft


def _own_columns(files: list[Path], folder: Path) -> dict[str, str]:
    """By role, the samples' columns, if the sidecars do not call the pupil's as the specification does."""
    listings = list(dict.fromkeys(tuple(bids_files.sidecar(file)["Columns"]) for file in files))
    if any(set(bids_files.PUPIL) & set(names) for names in listings):
        return {}
    for names in listings:
        columns = {eye: each[0] for eye in EYES if (each := ANY_TRACKER.find(eye, names))}
        for eye in list(columns):
            for flag in ANY_TRACKER.find(f"{eye}_valid", names)[:1]:
                columns[f"{eye}_valid"] = flag
        if columns:
            return columns
        if only := ANY_TRACKER.find("only", names):
            return {"pupil": only[0]}
    raise VeracityError(f"{folder}: this is BIDS, but no sidecar lists a pupil's size among its Columns")


def _task(run: Path) -> str:
    return bids_files.entities(run).get("task", "")


def _pattern(example: str, tasks: list[str]) -> str:
    """From the subjects' folders down."""
    root = example.partition("sub-")[0]
    folders = "sub-*/**/" if "/" in example.removeprefix(root) else ""
    task = f"task-{tasks[0]}_*" if tasks[1:] and tasks[0].isalnum() else ""
    return f"{literal(root)}{folders}sub-*_{task}physio.tsv.gz"


def _mark_by_events(draft: Draft, recording: Recording, events: pd.DataFrame) -> None:
    sent = message_times(recording.messages)
    starts = np.sort(events["time"].to_numpy(float))
    draft.ask("epochs.onset", "a trial_type, or a message. Until then, every event starts a trial")
    draft.ask("epochs.window_ms", "such as [-200, 3000]. Until then, a trial lasts as long as its event")
    onsets.offer_events(draft, sent, starts)
    ask_about_offsets(draft, recording)
    if "trial_type" in events:
        draft.set("columns.label", "trial_type")
    if "stim_file" in events:
        draft.set("columns.stimulus", "stim_file")
    draft.comments.append(list_messages(sent, starts, f"one run (events: {len(events):,})"))
