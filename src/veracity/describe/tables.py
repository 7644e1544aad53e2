"""The settings to suggest for a tracker's tables, from the first rows of one."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from veracity.describe.draft import NO_LABEL, NO_ONSET, NO_STIMULUS, Draft, Found, named_onset
from veracity.describe.marks import add_side_files, mark_trials, messages_in, numbers_in, with_short_rows
from veracity.describe.text import is_blank, message_times, quoted
from veracity.describe.trackers import NO_BLINK, PUPILS, TRACKERS, Tracker
from veracity.errors import VeracityError
from veracity.io import limits, recognise
from veracity.io.columns import PER_SECOND, Wanted
from veracity.io.header import Header
from veracity.io.messages import variables as logged_variables
from veracity.io.names import matches
from veracity.io.recording import EYES
from veracity.io.table import BAD, GOOD, SPREADSHEETS, open_table
from veracity.text import printable

_MEASURED = ("time", "left", "right", "only", "eye", "pupil", "confidence", "left_valid", "right_valid", "x", "y")
_RIGHT = ("r", "right", "22")  # the last is ioHub's
_MOST_ROWS = 5_000_000  # that are searched for an observer's second session
_SHEET_ROW = 50  # a spreadsheet's row takes as long as this many


def for_table(found: Found, tracker: Tracker, header: Header) -> Draft:
    rows = recognise.preview(found.folder / found.paths[0], header)
    if rows.empty:
        raise VeracityError(printable(f"{found.folder / found.paths[0]}: no samples follow the header"))
    columns = _columns(tracker, rows[~(short := rows.iloc[:, 0] == "MSG")])
    rows = with_short_rows(rows, short, columns["time"])
    draft = Draft(tracker.name, len(found.paths), {"layout": "table", "files": []})
    if header.encoding != "utf-8":
        draft.settings["encoding"] = header.encoding
    seconds, per_second = _clock(rows, columns, draft)
    draft.settings["columns"] = columns
    _explain_codes(tracker, rows, draft)
    messages = pd.concat([messages_in(rows, seconds, columns), add_side_files(found, tracker, per_second, draft)])
    sent, trials = message_times(messages), _trials(rows, columns)
    # SMI numbers every row of a continuous recording as trial 1.
    if sum(map(len, sent.values())) > 1 and (trials is None or (trials.max() == 1 and "stimulus" not in columns)):
        trials, starts = None, mark_trials(sent, messages["text"], draft)
    else:
        starts = np.empty(0) if trials is None else np.sort(seconds.groupby(trials).min().to_numpy())
        draft.settings.pop("events", None)
        if sent and trials is not None:
            draft.ask("epochs", "onset", named_onset(sent, starts), NO_ONSET)
    variables = _variables(rows, trials, columns)
    logged = {name: values for name, (_, values) in logged_variables(messages["text"].dropna().str.strip()).items()}
    for role in ("label", "stimulus", "block") if trials is not None else ():
        if columns.get(role) not in variables:  # it changes within a trial, so it is something else
            columns.pop(role, None)
    for session in tracker.find("session", header.names) if "observer" in columns else ():
        if "block" not in columns and _come_again(found, columns["observer"], session, header.encoding):
            columns["block"] = session
    _name_trials(found, tracker, rows, draft)
    draft.add_comments(
        f"In the first {len(rows):,} rows of {quoted(found.paths[0])}:", sent, starts, variables | logged
    )
    draft.settings["columns"] = {role: _portable(name, rows) for role, name in columns.items()}
    return draft


def _columns(tracker: Tracker, rows: pd.DataFrame) -> dict[str, Any]:
    """Of the headers that could play a role, the first whose values vary. An eye may be empty in this file alone."""
    columns: dict[str, Any] = {}
    names = tuple(rows.columns)
    for role in ("observer", "trial", "stimulus", "label", "block", *_MEASURED):
        candidates = tracker.find(role, names)
        values = {name: sum(not is_blank(cell) for cell in rows[name].unique()) for name in candidates}
        varying = [name for name in candidates if values[name] > 1 and role in ("trial", "stimulus")]
        if role == "label":  # what is the same throughout says `diameter` as often as it names a class
            candidates = [name for name in candidates if values[name] > 1 or name.lower() not in ("type", "kind")]
        if role == "time":  # not an event's time, which stays for row after row
            varying = [name for name in candidates if rows[name].ne(rows[name].shift()).mean() > 0.05]
        needed = role in (*PUPILS, "time", "left_valid", "right_valid")
        if choices := varying or [name for name in candidates if values[name]] or candidates * needed:
            columns[role] = choices[0]
    if "trial" not in columns and "stimulus" in columns and rows[columns["stimulus"]].nunique() > 1:
        columns = {"trial": columns["stimulus"]} | columns
    if (only := columns.pop("only", None)) and not {"left", "right"} & set(columns):
        eyes = rows[columns["eye"]].str.lower().unique() if "eye" in columns else ["left"]
        columns["pupil" if len(eyes) > 1 else "right" if eyes[0] in _RIGHT else "left"] = only
    if "pupil" not in columns:
        columns.pop("eye", None)
    for eye in {"left", "right"} - set(columns):
        columns.pop(f"{eye}_valid", None)
    if messages := tracker.find("message", names):
        columns["message"] = messages
    return columns


def _explain_codes(tracker: Tracker, rows: pd.DataFrame, draft: Draft) -> None:
    """Say what the values of the eye's column and of the flags mean. A flag that cannot be understood is not used."""
    settings, columns = draft.settings, draft.settings["columns"]
    for role in columns:
        settings |= tracker.with_column.get(role, {})
    if "eye" in columns and "eyes" not in settings:
        sides = {side: name for name in rows[columns["eye"]].unique() for side in EYES if name.lower() == side[0]}
        settings |= {"eyes": sides} if sides else {}
    if settings.get("valid") == [NO_BLINK]:
        draft.remarks["valid"] = "any category but Blink"
    for eye in (eye for eye in EYES if tracker is TRACKERS[-1] and f"{eye}_valid" in columns):
        flags = rows[columns[f"{eye}_valid"]].str.casefold()
        codes, usual = set(flags) - {"", "na"}, set(flags[numbers_in(rows[columns[eye]]) > 0].mode())
        if usual == {"0"} and "4" in codes:  # Tobii's, from 0, sure, to 4, lost
            settings["valid"] = ["0", "1"]
        elif "valid" in settings or not (usual and usual <= set(GOOD) and codes <= {*GOOD, *BAD}):
            del columns[f"{eye}_valid"]


def _come_again(found: Found, observer: str, session: str, encoding: str) -> bool:
    """Whether some observer has two sessions. The second may lie far down a file, or in another."""
    wanted, pairs, read = Wanted(texts=[observer, session], encoding=encoding), set[str](), 0
    for path in (found.folder / path for path in found.paths):
        with suppress(VeracityError):  # reading the study will say what is wrong
            for rows in open_table(path, wanted).blocks:
                pairs |= set(rows.texts[observer].join(rows.texts[session], lambda a, b: a and b and f"{a}\n{b}").names)
                if len({pair.partition("\n")[0] for pair in pairs}) < len(pairs):
                    return True
                if (read := read + len(rows) * (_SHEET_ROW if path.suffix.lower() in SPREADSHEETS else 1)) > _MOST_ROWS:
                    return False
    return False


def _portable(name: Any, rows: pd.DataFrame) -> Any:
    """Without the date, which differs from file to file, or a unit that is hard to type."""
    if not isinstance(name, str) or (name.isascii() and not re.search(r"\(\d{4}", name)):
        return name
    stems = [re.sub(r"(?<=.)\s*[(\[][^(\[]*$", "", each) for each in (name, *rows.columns)]
    return stems[0] if stems.count(stems[0]) == 2 else name


def _trials(rows: pd.DataFrame, columns: dict[str, Any]) -> pd.Series | None:
    """Each row's trial, counted from 1."""
    if "trial" not in columns:
        return None
    names = rows[columns["trial"]]
    names = names.mask(names.map(is_blank)).ffill().dropna()
    observers = rows[columns["observer"]][names.index] if "observer" in columns else names
    return (names.ne(names.shift()) | observers.ne(observers.shift())).cumsum()


def _name_trials(found: Found, tracker: Tracker, rows: pd.DataFrame, draft: Draft) -> None:
    """Take from the paths what no column and no message gives, and say what is still to be named."""
    columns, onset = draft.settings["columns"], draft.settings.get("epochs", {}).get("onset")
    roles = ["observer"] * ("observer" not in columns) + ["trial"] * ("trial" not in columns and not onset)
    draft.name_files(found, roles, tracker.files)
    if "trial" in roles and "{trial}" not in draft.settings["files"][0]:
        if "label" in columns and rows[columns["label"]].nunique() > 1:
            columns["trial"] = columns["label"]
            draft.remarks["trial"] = "nothing else marks the trials, so each stretch of one label is read as one"
        else:
            draft.settings["epochs"] = {"onset_ms": 0}
            draft.remarks["onset_ms"] = "each file is read as one trial. If it holds more, name what marks them instead"
    shown = rows[columns["stimulus"]].unique() if "stimulus" in columns else []
    if patterns := [each for each in tracker.not_trials if any(matches(name, [each]) for name in shown)]:
        draft.settings["exclude"] = {"stimulus": patterns}
    if "labels" in draft.settings:
        columns.pop("label", None)
    else:
        draft.ask("columns", "label", columns.get("label"), NO_LABEL)
    if onset != "{stimulus}":
        draft.ask("columns", "stimulus", columns.get("stimulus"), NO_STIMULUS)


def _clock(rows: pd.DataFrame, columns: dict[str, Any], draft: Draft) -> tuple[pd.Series, float]:
    """Each row's seconds, and the clock's steps in one. Just one unit gives a rate that a tracker can have."""
    time = numbers_in(rows[columns["time"]])
    if time.isna().all():  # dates or times of day
        moments = pd.to_datetime(rows[columns["time"]], format="mixed", errors="coerce", utc=True)
        return (moments - moments.min()).dt.total_seconds(), 1
    pupils = pd.concat([numbers_in(rows[columns[role]]) for role in PUPILS if role in columns], axis=1)
    own = pupils.notna().any(axis=1) if pupils.notna().to_numpy().any() else time.notna()
    if "eye" in columns:
        own &= rows[columns["eye"]] == rows[columns["eye"]][own].iloc[0]
    stamps = pupils.assign(time=time)[own].drop_duplicates()["time"]
    steps = stamps.diff(span := min(12, len(stamps) // 4 + 1)) / span  # stamps may be rounded, or come in pairs
    step = steps[steps > 0].median()
    fitting = (
        unit for unit in ("s", "ms", "us", "ns") if limits.SLOWEST_HZ <= PER_SECOND[unit] / step <= limits.FASTEST_HZ
    )
    unit = draft.settings["time_unit"] = next(fitting, None)
    draft.remarks["time_unit"] = f"which gives about {PER_SECOND[unit] / step:,.0f} Hz" if unit else "s, ms, us or ns"
    return time / PER_SECOND[unit or "s"], PER_SECOND[unit or "s"]


def _variables(rows: pd.DataFrame, trials: pd.Series | None, columns: dict[str, Any]) -> dict[str, pd.Series]:
    """The columns that have one value in each trial."""
    if trials is None:
        return {}
    others = rows.drop(columns=[columns[role] for role in _MEASURED if role in columns])
    by_trial = others.mask(others.isin(["", ".", "NA"])).groupby(trials)
    constant = by_trial.nunique().max() == 1
    return {name: values.dropna() for name, values in by_trial.first().items() if constant[name]}
