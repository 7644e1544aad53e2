"""What divides a table into trials: a column, its messages, its files, or stretches of one label."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from veracity.describe import onsets
from veracity.describe.draft import Draft
from veracity.describe.messages import Sent, is_at_rest, is_blank, list_messages, message_times
from veracity.describe.paths import Found, drafted_files
from veracity.describe.side_files import EventsFile
from veracity.errors import VeracityError
from veracity.io.layouts import Tables
from veracity.io.messages import find
from veracity.io.peek import first_recording
from veracity.io.recording import BEGIN, END, NO_MESSAGES, Recording
from veracity.io.settings_file import read_layout
from veracity.io.table import RESTART
from veracity.io.units import PER_SECOND


@dataclass(frozen=True)
class Marks:
    """The first file's messages, and when the trials that a column names start. Both are in seconds."""

    place: str
    messages: pd.DataFrame
    starts: np.ndarray


def trial_numbers(rows: pd.DataFrame, names: dict[str, str]) -> pd.Series | None:
    """Each row's trial, counted from 1, if a column names them. A name holds until the next."""
    if "trial" not in names:
        return None
    keys = rows[[names[role] for role in ("observer", "trial") if role in names]]
    blanks = [cell for cell in pd.unique(keys.to_numpy().ravel()) if is_blank(cell)]
    keys = keys.mask(keys.isin(blanks)).ffill()
    keys = keys[keys.iloc[:, -1].notna()].fillna("")
    return keys.ne(keys.shift()).any(axis=1).cumsum()


def read_marks(draft: Draft, found: Found, events: EventsFile | None) -> Marks:
    """Read the start of the first file as drafted so far. There are no marks if it cannot be read yet."""
    place = "the first rows of one file"
    settings = draft.settings() | {"files": "{observer}", "epochs": {"onset": "*"}}
    try:
        layout = read_layout(found.folder, settings)
        assert isinstance(layout, Tables)
        recording = first_recording(found.first, layout)
    except VeracityError:  # reading the whole draft will say why
        return Marks(place, NO_MESSAGES, np.empty(0))
    time = _running_on(recording.time)
    messages = recording.messages.assign(time=time[recording.messages.index.to_numpy(int)])
    if events:
        seconds = events.rows["time"] / PER_SECOND[draft.get("time_unit")]
        messages = pd.concat([messages, events.rows.assign(time=seconds)], ignore_index=True)
        place = "one file of events"
    return Marks(place, messages, _starts(recording, time, draft.get("columns.trial")))


def mark_by_messages(draft: Draft, marks: Marks, trials: pd.Series | None) -> bool:
    """Draft what the messages say of the trials. Gives whether they alone mark them."""
    sent = message_times(marks.messages)
    starts = marks.starts
    # SMI numbers every row of a continuous recording as trial 1.
    is_continuous = trials is None or (trials.max() == 1 and not draft.get("columns.stimulus"))
    by_messages = is_continuous and sum(map(len, sent.values())) > 1
    if by_messages:
        draft.remove("columns.trial")
        starts = _mark_continuous(draft, sent, marks.messages["text"])
        if draft.get("labels"):
            draft.remove("columns.label")
    elif sent and trials is not None:
        onsets.choose_onset(draft, sent, starts)
    if sent:
        draft.ask("epochs.window_ms")
    onsets.offer_events(draft, sent, starts)
    draft.comments.append(list_messages(sent, starts, marks.place))
    return by_messages


def mark_by_files(draft: Draft, rows: pd.DataFrame, names: dict[str, str]) -> pd.Series:
    """After `files`, where no column and no message marks the trials. Gives each row's."""
    if "{trial}" in drafted_files(draft)[0]:
        return pd.Series(1, rows.index)
    if "label" in names and rows[names["label"]].nunique() > 1:
        remark = "nothing else marks the trials, so each stretch of one label is read as one"
        draft.set("columns.trial", names["label"], remark)
        stretches = trial_numbers(rows, names | {"trial": names["label"]})
        assert stretches is not None
        return stretches
    draft.set_one_trial_a_file()
    return pd.Series(1, rows.index)


def _mark_continuous(draft: Draft, sent: Sent, texts: pd.Series) -> np.ndarray:
    starts = onsets.mark_trials(draft, sent)
    if starts is not None:
        return starts
    texts = texts[~texts.isin([BEGIN, END])].dropna()
    others = texts.drop(texts.index[find(texts, list(sent))[0]]).unique()
    if not len(others):
        draft.set("epochs.onset", "{stimulus}", "every message starts a trial, and names its stimulus. Is that so?")
    elif all(map(is_at_rest, others)):
        draft.set("epochs.onset", "[!0]*", "every message but 0 starts a trial. Is that so?")
    else:
        draft.set("epochs.onset", list(sent), "all of the experiment's own messages in this file. Keep the onsets")
    return np.empty(0)


def _running_on(time: np.ndarray) -> np.ndarray:
    """Where the clock starts again, with a trial or an observer, it is moved to go on from where it was."""
    steps = pd.Series(time).ffill().diff().fillna(0).to_numpy()
    backwards = np.where(steps < -RESTART, RESTART - steps, 0)
    return time + np.cumsum(backwards)


def _starts(recording: Recording, time: np.ndarray, trial: str | None) -> np.ndarray:
    if trial not in recording.columns:
        return np.empty(0)
    rows = pd.DataFrame({"trial": recording.columns[trial].texts()})
    numbers = trial_numbers(rows, {"trial": "trial"})
    return np.sort(pd.Series(time).groupby(numbers).min().dropna().to_numpy())
