"""The settings to suggest for EyeLink's files and for BIDS."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from veracity.describe.draft import NO_LABEL, NO_ONSET, NO_STIMULUS, Draft, Found, named_onset
from veracity.describe.text import message_times, quoted
from veracity.errors import VeracityError
from veracity.io import bids_files
from veracity.io.bids import read_bids
from veracity.io.eyelink import read_eyelink
from veracity.io.eyelink_asc import events_file
from veracity.io.messages import TRIAL_STARTS, find, variables
from veracity.io.recognise import suffix
from veracity.text import listed

_LABELS = ("label", "condition")


def for_eyelink(found: Found) -> Draft:
    # A folder often holds each recording in both forms, and ASC needs nothing installed.
    forms = [[path for path in found.paths if suffix(Path(path)) == form] for form in (".asc", ".edf")]
    halves = {events_file(found.folder / path) for path in forms[0]}
    paths = max([path for path in forms[0] if found.folder / path not in halves], forms[1], key=len)
    draft = Draft("EyeLink", len(paths), {"layout": "eyelink"})
    others = sorted({*found.paths, *found.others} - set(paths))
    draft.name_files(Found(found.folder, paths, others), ["observer"])
    # The median size passes over a test run, or one that was stopped.
    by_size = sorted(paths, key=lambda path: (found.folder / path).stat().st_size)
    example = by_size[len(paths) // 2]
    try:
        messages = read_eyelink(found.folder / example).messages
    except VeracityError as error:
        draft.comments.append([f"The messages cannot be listed: {quoted(str(error))}"])
        return draft
    marks = (find(messages["text"], patterns)[0] for patterns in TRIAL_STARTS)
    starts = messages["time"].to_numpy()[next(filter(len, marks), [])]
    sent = message_times(messages)
    logged = {name: values for name, (_, values) in variables(messages["text"]).items()}
    onset = named_onset(sent, starts)
    for other in {by_size[len(paths) // 4], by_size[-1]} - {example}:
        with suppress(VeracityError):  # reading the study will say what is wrong
            if onset and not len(find(read_eyelink(found.folder / other).messages["text"], [onset])[0]):
                onset = None
    draft.ask("epochs", "onset", onset, NO_ONSET)
    draft.ask("epochs", "window_ms", None, "such as [-200, 3000]: what to keep around the onset")
    draft.ask("columns", "label", next((name for name in logged if name.casefold() in _LABELS), None), NO_LABEL)
    draft.ask("columns", "stimulus", None, NO_STIMULUS)
    draft.add_comments(f"In {quoted(example)} (trials: {len(starts):,}):", sent, starts, logged)
    return draft


def for_bids(found: Found) -> Draft:
    runs = bids_files.first_eyes(found.folder / path for path in found.paths)
    if not runs:
        raise VeracityError(f"{found.folder}: this is BIDS, but no sidecar lists pupil_size among its Columns")
    tasks = sorted({bids_files.entities(run).get("task", "") for run in runs})
    runs = [run for run in runs if bids_files.entities(run).get("task", "") == tasks[0]]
    draft = Draft("BIDS eye-tracking", len(runs), {"layout": "bids"})
    example = runs[0].relative_to(found.folder).as_posix()
    # From the subjects' folders down, so that copies under derivatives/ are not read as well.
    root = re.sub(r"[][*?{}]", "?", example[: example.find("sub-")])
    task = f"task-{tasks[0]}_*" if len(tasks) > 1 and tasks[0].isalnum() else ""
    draft.settings["files"] = f"{root}{'sub-*/**/' * ('/' in example[len(root) :])}sub-*_{task}physio.tsv.gz"
    if len(tasks) > 1:
        draft.remarks["files"] = f"the other tasks: {listed(map(quoted, tasks[1:]))}"
    messages = read_bids(runs[0]).messages
    events = messages[messages["duration"].notna()] if "duration" in messages else messages[:0]
    draft.ask("epochs", "onset", None, "a trial_type, or a message. Until then, every event starts a trial")
    draft.ask("epochs", "window_ms", None, "such as [-200, 3000]. Until then, a trial lasts as long as its event")
    draft.ask("columns", "label", "trial_type" if "trial_type" in events else None, NO_LABEL)
    draft.ask("columns", "stimulus", "stim_file" if "stim_file" in events else None, NO_STIMULUS)
    columns = {name: events[name] for name in events if name not in ("time", "text", "onset", "sample")}
    draft.add_comments(
        f"In {quoted(example)} (events: {len(events):,}):", message_times(messages), np.empty(0), columns
    )
    return draft
