"""The draft for the formats that have their own layout, where messages mark the trials: EyeLink, ioHub, Glasses."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from veracity.describe import onsets, side_files
from veracity.describe.draft import Draft
from veracity.describe.headers import suffix
from veracity.describe.messages import Sent, list_messages, message_times
from veracity.describe.paths import Found, set_files
from veracity.describe.yaml_text import quoted
from veracity.errors import VeracityError
from veracity.io.eyelink_asc import events_file
from veracity.io.messages import TRIAL_STARTS, find, variables
from veracity.io.recording import Recording
from veracity.io.settings import Recordings
from veracity.io.settings_file import read_layout
from veracity.io.sources import read_file

NAMES = {"eyelink": "EyeLink", "iohub": "PsychoPy's ioHub", "glasses": "Tobii Glasses"}  # by layout
_LABELS = ("label", "condition", "cond")


def draft_recordings(found: Found, layout: str) -> Draft:
    if layout == "eyelink":
        found = _in_one_form(found)
    draft = Draft(NAMES[layout], len(found.paths))
    draft.set("layout", layout)
    set_files(draft, found, ["observer", "block"])
    draft.set_tracker(None)
    # The median size passes over a test run, or one that was stopped.
    by_size = sorted(found.paths, key=lambda path: (found.folder / path).stat().st_size)
    example = by_size[len(by_size) // 2]
    try:
        recording = read_one(draft, found.folder / example)
    except VeracityError:  # reading the whole draft will say why
        return draft
    mark_trials(draft, recording)
    others = {by_size[len(by_size) // 4], by_size[-1]} - {example}
    if not all(_has_onset(draft, found.folder / other) for other in sorted(others)):
        for key in ("epochs.onset", "epochs.end", "labels"):
            draft.remove(key)
        draft.ask("epochs.onset")
    logged = variables(recording.messages["text"])
    if labels := [name for name in logged if name.casefold() in _LABELS]:
        draft.set("columns.label", labels[0])
        draft.remove("labels")
    side_files.offer_log(draft, found, None)
    draft.ask_for_names()
    return draft


def read_one(draft: Draft, path: Path) -> Recording:
    """A file, as the draft so far reads it."""
    layout = read_layout(path.parent, draft.settings())
    assert isinstance(layout, Recordings)
    return read_file(path, layout, lambda recording: recording, 1, [])[0]


def mark_trials(draft: Draft, recording: Recording) -> None:
    """Draft `epochs`, and list the messages of this file."""
    sent = message_times(recording.messages)
    starts = _trial_starts(recording.messages)
    marked = _by_recurring(draft, sent) if len(starts) < 2 else None
    if marked is None:
        onsets.choose_onset(draft, sent, starts)
    else:
        starts = marked
    draft.ask("epochs.window_ms")
    onsets.offer_events(draft, sent, starts)
    ask_about_offsets(draft, recording)
    draft.comments.append(list_messages(sent, starts, f"one file (trials: {len(starts):,})"))


def ask_about_offsets(draft: Draft, recording: Recording) -> None:
    """A code before a message's text looks like an offset. One below zero is no code."""
    numbered = [(max(numbers), text) for text, numbers in recording.offsets.items()]
    number, text = max(numbered, default=(0, ""))
    if number > 0:
        question = f"{quoted(f'{number} {text}')} is read as sent {number} ms late. Say this if the number is a code"
        draft.ask("message_offsets", question, False)


def _by_recurring(draft: Draft, sent: Sent) -> np.ndarray | None:
    """One long recording is divided by its messages, if some of them come again."""
    recurs = any(len(times) > 1 for times in sent.values())
    return onsets.mark_trials(draft, sent) if recurs else None


def _trial_starts(messages: pd.DataFrame) -> np.ndarray:
    """Where reading starts the trials if `epochs` does not say."""
    for patterns in TRIAL_STARTS:
        positions = find(messages["text"], patterns)[0]
        if len(positions):
            return messages["time"].to_numpy(float)[positions]
    return np.empty(0)


def _has_onset(draft: Draft, path: Path) -> bool:
    """Whether another file has the drafted onset too."""
    onset = draft.get("epochs.onset")
    if onset is None:
        return True
    with suppress(VeracityError):
        patterns = [onset] if isinstance(onset, str) else onset
        return len(find(read_one(draft, path).messages["text"], patterns)[0]) > 0
    return True


def _in_one_form(found: Found) -> Found:
    """A folder often holds each EyeLink recording in both forms, and ASC needs nothing installed."""
    as_text = [path for path in found.paths if suffix(Path(path)) == ".asc"]
    as_binary = [path for path in found.paths if suffix(Path(path)) == ".edf"]
    only_events = {events_file(found.folder / path) for path in as_text}
    as_text = [path for path in as_text if found.folder / path not in only_events]
    paths = max(as_text, as_binary, key=len)
    return Found(found.folder, paths, sorted({*found.paths, *found.others} - set(paths)))
