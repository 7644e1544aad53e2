"""The draft for tables with a row for each sample, from the first rows of one."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from veracity.describe import side_files
from veracity.describe.columns import explain_codes, measured_columns, naming_columns, portable
from veracity.describe.draft import Draft
from veracity.describe.headers import set_encoding
from veracity.describe.paths import Found, set_files
from veracity.describe.table_trials import mark_by_files, mark_by_messages, read_marks, trial_numbers
from veracity.describe.time_column import Clock, clocks_among, numbers_in, set_time_unit
from veracity.describe.trackers import ANY_TRACKER, PUPILS, Tracker
from veracity.describe.variables import set_variables, trial_variables
from veracity.errors import VeracityError
from veracity.io.header import Header
from veracity.io.names import matches
from veracity.io.peek import peek
from veracity.io.table import SPREADSHEETS, open_table
from veracity.io.vendors import WEARER
from veracity.io.wanted import Wanted

_MOST_TYPED_ROWS = 20_000  # of a workbook or a Parquet file, whose cells are slow to turn into text
_MOST_ROWS = 5_000_000  # that are searched for an observer's second session
_SHEET_ROW = 50  # a spreadsheet's row takes as long as this many
_FEWEST_ROWS = 10  # of a trial, for them to be samples though they have no clock
_OF_SAMPLES = ("message", "session", *PUPILS)


def draft_table(found: Found, tracker: Tracker, header: Header) -> Draft:
    """`header` is the first file's."""
    rows = peek(found.first, header) if header.delimiter else peek(found.first, header, _MOST_TYPED_ROWS)
    if rows.empty:
        raise VeracityError(f"{found.first}: no samples follow the header")
    rows = rows[rows.iloc[:, 0] != "MSG"]  # PyGaze's messages, whose cells are under the wrong names
    names = naming_columns(tracker, rows)
    measured = measured_columns(tracker, rows)
    events = side_files.find_events(found)
    rows = _trial_by_trial(rows, names)
    clocks = _clocks(found.first, tracker, _samples(rows, measured), names)
    clock = side_files.clock_of(events, clocks) if clocks else None

    draft = Draft(tracker.name, len(found.paths))
    draft.set("layout", "table")
    set_encoding(draft, header)
    draft.set_tracker(tracker.make)
    _set_columns(draft, tracker, header, names | ({"time": clock.column} if clock else {}) | measured)
    explain_codes(draft, tracker, rows, measured)
    if clock is None:
        draft.ask("rate")
    elif clock.step:
        set_time_unit(draft, clock.unit, clock.step)

    trials = trial_numbers(rows, names)
    offset = side_files.offset_for(found, events, clock) if events and clock else None
    marks = read_marks(draft, found, events if offset is not None else None)
    by_messages = mark_by_messages(draft, marks, trials)
    _name_observers(draft, found, tracker, header, has_trials=by_messages or trials is not None)
    if not by_messages:
        trials = mark_by_files(draft, rows, names) if trials is None else trials
        _set_variables(draft, tracker, header, rows.drop(columns=list(measured.values())), trials, names)
    if events:
        side_files.set_events(draft, found, events, offset)
    side_files.set_blinks(draft, found, tracker)
    side_files.offer_log(draft, found, events)
    _leave_out_calibration(draft, tracker, rows, names)
    draft.ask_for_names()
    return draft


def _trial_by_trial(rows: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    """Where the trial changes from row to row, as in a table that was made long, bring each one's rows together."""
    trials = trial_numbers(rows, names)
    if trials is None or trials.value_counts().median() > _FEWEST_ROWS:
        return rows
    keys = [names[role] for role in ("observer", "block", "trial") if role in names]
    return rows.sort_values(keys, kind="stable", ignore_index=True)


def _samples(rows: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    """The rows that have a pupil, and of one eye if each has its own rows."""
    pupils = pd.DataFrame({role: numbers_in(rows[columns[role]]) for role in PUPILS if role in columns})
    has_pupil = pupils.notna().any(axis=1)
    samples = rows[has_pupil] if has_pupil.any() else rows
    if "eye" in columns:
        eyes = samples[columns["eye"]]
        samples = samples[eyes == eyes.iloc[0]]
    return samples


def _clocks(path: Path, tracker: Tracker, samples: pd.DataFrame, names: dict[str, str]) -> list[Clock]:
    """There are none if the rows are samples that are only numbered. Rows that are no samples are refused."""
    headers = list(samples)
    pupils = list({name for role in PUPILS for name in tracker.find(role, headers)})
    times = tracker.find("time", headers)
    trials = trial_numbers(samples, names)
    rows_a_trial = None if trials is None else trials.value_counts().median()
    clocks = clocks_among(times, samples, pupils)
    if clocks and rows_a_trial != 1:
        return clocks
    has_long_trials = rows_a_trial is not None and rows_a_trial > _FEWEST_ROWS
    are_events = any(name.casefold() == "duration" for name in headers)
    if are_events or not (has_long_trials or tracker.find("counter", headers)):
        raise VeracityError(
            f"{path}: it has a column for the pupil, but its rows seem to be trials or fixations, and no samples on a "
            "clock. Export the samples, with their times"
        )
    if not times or trials is None:
        return []
    in_order = samples.iloc[np.lexsort((numbers_in(samples[times[0]]), trials.reindex(samples.index)))]  # if shuffled
    return clocks_among(times[:1], in_order, pupils)


def _set_columns(draft: Draft, tracker: Tracker, header: Header, columns: dict[str, str]) -> None:
    for role, name in columns.items():
        draft.set(f"columns.{role}", portable(name, header.names))
    if messages := tracker.find("message", header.names):
        draft.set("columns.message", messages)


def _name_observers(draft: Draft, found: Found, tracker: Tracker, header: Header, *, has_trials: bool) -> None:
    """Draft `files`, taking from the paths what no column gives. An observer's second recording is a block."""
    roles = [] if has_trials else ["trial"]
    if observer := draft.get("columns.observer"):
        for session in tracker.find("session", header.names):
            if not draft.get("columns.block") and _has_two_sessions(found, observer, session, header.encoding):
                draft.set("columns.block", session)
    elif wearers := side_files.wearers(found):
        draft.set("columns.observer", WEARER, "from each recording's info.json")
        if len(set(wearers)) < len(wearers):
            roles.append("block")
    else:
        roles += ["observer", "block"]
    set_files(draft, found, roles, tracker.files)


def _has_two_sessions(found: Found, observer: str, session: str, encoding: str) -> bool:
    """Whether some observer has. The second may lie far down a file, or in another."""
    wanted = Wanted(texts=[observer, session], encoding=encoding)
    first_sessions: dict[str, str] = {}
    rows_read = 0
    for path in found.paths:
        cost = _SHEET_ROW if path.lower().endswith(SPREADSHEETS) else 1
        with suppress(VeracityError):  # reading the study will say what is wrong
            for rows in open_table(found.folder / path, wanted).blocks:
                pairs = pd.DataFrame({name: rows.texts[name].texts() for name in (observer, session)})
                for who, which in pairs.drop_duplicates().to_numpy():
                    if who and which and first_sessions.setdefault(who, which) != which:
                        return True
                rows_read += cost * len(rows)
                if rows_read > _MOST_ROWS:
                    return False
    return False


def _set_variables(
    draft: Draft, tracker: Tracker, header: Header, rows: pd.DataFrame, trials: pd.Series, names: dict[str, str]
) -> None:
    """The columns with one value a trial that have no role. One that changes within a trial cannot name it."""
    of_samples = [name for role in _OF_SAMPLES for name in tracker.find(role, list(rows))]
    constant = trial_variables(rows.drop(columns=of_samples), trials)
    for role in ("label", "stimulus", "block", "order"):
        if role in names and names[role] not in constant:
            draft.remove(f"columns.{role}")
            draft.ask(f"columns.{role}", "but it changes within a trial, or is empty", names[role])
    if tracker is ANY_TRACKER or trials.max() > 1:  # in one trial, a tracker's own columns may happen not to move
        set_variables(draft, [name for name in constant if name not in names.values()], header)


def _leave_out_calibration(draft: Draft, tracker: Tracker, rows: pd.DataFrame, names: dict[str, str]) -> None:
    if not draft.get("columns.stimulus"):
        return
    shown = rows[names["stimulus"]].unique()
    if patterns := [each for each in tracker.not_trials if any(matches(name, [each]) for name in shown)]:
        draft.set("exclude.stimulus", patterns)
