"""The messages in a table's first rows or in a file beside it, and which of them to suggest as the onset."""

import math
from typing import Any

import numpy as np
import pandas as pd

from veracity.describe.draft import Draft, Found
from veracity.describe.text import delay, is_blank
from veracity.describe.trackers import Tracker
from veracity.io import recognise

_MOST_CLASSES = 6


def numbers_in(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells.astype(str).str.replace(",", "."), errors="coerce")


def with_short_rows(rows: pd.DataFrame, short: pd.Series, time: str) -> pd.DataFrame:
    """PyGaze writes `MSG`, its clocks and a text. Such rows get the time in its place, and the text as SMI has it."""
    for row, cells in zip(rows.index[short], rows[short].to_numpy().tolist(), strict=True):
        *clocks, text = filter(None, cells)
        at = rows.columns.tolist().index(time)
        moved = [""] * len(cells)
        moved[at], moved[0 if at else 1] = (clocks[at + 1 :] or clocks[1:] or [""])[0], f"# Message: {text}"
        rows.loc[row] = moved
    return rows


def messages_in(rows: pd.DataFrame, seconds: pd.Series, columns: dict[str, Any]) -> pd.DataFrame:
    """Those in the columns, where they change, and those on SMI's short rows."""
    texts = pd.Series("", rows.index, object)
    for name in columns.get("message", ()):
        texts = (texts + " " + rows[name].mask(rows[name].map(is_blank), "")).str.strip()
    texts = texts.mask(texts == texts.shift(), "")
    for name in rows.columns[:6]:
        if (short := rows[name].astype(str).str.startswith("# Message:")).any():
            texts = texts.mask(short, rows[name].str.removeprefix("# Message:"))
    return pd.DataFrame({"time": seconds, "text": texts.str.split(";")})[texts != ""].explode("text")


def add_side_files(found: Found, tracker: Tracker, per_second: float, draft: Draft) -> pd.DataFrame | None:
    """Name those that lie beside every recording, and return the first recording's events."""
    for key, usual in tracker.beside.items():
        if all((found.folder / path).with_name(usual["file"]).is_file() for path in found.paths):
            draft.settings[key] = usual
    if side := draft.settings.get("events"):
        path = (found.folder / found.paths[0]).with_name(side["file"])
        for header in recognise.headers(path):
            if {side["time"], side["message"]} <= set(header.names):
                rows = recognise.preview(path, header)
                return pd.DataFrame(
                    {"time": numbers_in(rows[side["time"]]) / per_second, "text": rows[side["message"]]}
                )
        del draft.settings["events"]
    return None


def mark_trials(sent: dict[str, np.ndarray], texts: pd.Series, draft: Draft) -> np.ndarray:
    """Trials start at the first of the messages that take turns; if none do, each message names a stimulus."""
    draft.settings["columns"].pop("trial", None)
    if names := _alternatives(sent):
        draft.settings["epochs"] = {"onset": names}
        draft.remarks["onset"] = "each trial has one of these. Is it the stimulus's?"
        draft.settings["labels"] = {name: name for name in names}
        return np.sort(np.concatenate([sent[name] for name in names]))
    for first, starts in sent.items():
        if len(starts) > 1 and any(delay(sent[other], starts) is not None for other in sent if other != first):
            draft.settings["epochs"] = {"onset": first}
            draft.remarks["onset"] = "the first of the messages that recur. Is it the stimulus's?"
            return starts
    draft.settings["epochs"] = {"onset": "{stimulus}"}
    draft.remarks["onset"] = "every message starts a trial, and names its stimulus"
    if texts.astype(str).str.startswith("recording.").any():
        draft.settings["exclude"] = {"stimulus": "recording.*"}
    return np.empty(0)


def _alternatives(sent: dict[str, np.ndarray]) -> list[str]:
    """If messages come in a cycle, as `fixation, circle, fixation, square`: the first few that share a place in it."""
    recurring = [name for name in sent if len(sent[name]) > 1]
    times = np.sort(np.concatenate([[], *(sent[name] for name in recurring)]))
    places = {name: np.searchsorted(times, sent[name]) for name in recurring}
    cycle = math.gcd(*(int(step) for each in places.values() for step in np.diff(each)))
    turns = ([name for name in recurring if places[name][0] % cycle == turn] for turn in range(cycle * (cycle > 1)))
    return next((names for names in turns if 1 < len(names) <= _MOST_CLASSES), [])
