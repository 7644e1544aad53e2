"""Which messages belong to one trial, and the values that they give it."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from veracity.ingest.found import Columns
from veracity.io.coded import Coded
from veracity.io.messages import SMI_PREFIX, TRIAL_STARTS, Fits, Variable, find, variables
from veracity.io.names import tidy
from veracity.io.recording import BEGIN


@dataclass(frozen=True)
class Marks:
    """For each trial, positions among the messages; -1 where it has no such message."""

    opening: int  # the tracker's own start of its first trial, which may have no onset; else past the end
    onset: np.ndarray
    start: np.ndarray
    end: np.ndarray
    first: np.ndarray  # its variables are logged from here
    limit: np.ndarray  # and before here
    span: np.ndarray  # the trial that a table's columns name; -1 if they name none

    def owning(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of these messages that lie in a trial, and their trials."""
        trials = np.searchsorted(self.first, positions, side="right") - 1
        is_inside = positions < np.append(self.limit, 0)[trials]
        return positions[is_inside], trials[is_inside]


def mark_trials(texts: pd.Series, fits: dict[str, Fits], span_limits: np.ndarray) -> Marks:
    """A trial for each onset, and one for each start or span that has none. A span's messages end at its limit."""
    places: dict[str, list[int]] = {kind: positions.tolist() for kind, (positions, _) in fits.items()}
    onsets = places.get("onset", [])
    starts = places.get("start", [])
    ends = places.get("end", [])
    spans = span_limits.tolist()
    by_spans = bool(spans) and "start" not in fits
    trackers_starts = [] if spans or "start" in fits else _trackers_starts(texts, onsets)
    edges = [0, *spans] if by_spans else [0, *(starts or trackers_starts), len(texts)]

    trials = []
    for number, (first, limit) in enumerate(pairwise(edges)):
        start = first if starts and number else -1
        is_trial = start >= 0 or by_spans
        inside = onsets[bisect_left(onsets, first) : bisect_left(onsets, limit)]
        if is_trial and not inside:
            inside = [-1]
        for at, onset in enumerate(inside):
            own_first = first if at == 0 and (is_trial or trackers_starts) else onset
            own_limit = inside[at + 1] if at + 1 < len(inside) else limit
            since = max(onset, first)
            end = _next(ends, since, limit if is_trial else own_limit)
            ended_before_onset = bisect_left(ends, onset) > bisect_right(ends, start)
            own_start = -1 if ended_before_onset else start
            span = number if by_spans else bisect_right(spans, since)
            trials.append((onset, own_start, end, own_first, own_limit, span if spans else -1))

    has_trials_of_its_own = trackers_starts and texts[trackers_starts[0]] != BEGIN
    opening = trackers_starts[0] if has_trials_of_its_own else len(texts)
    return Marks(opening, *np.array(trials, int).reshape(-1, 6).T)


def _next(positions: list[int], since: int, limit: int) -> int:
    """The first after `since` and up to `limit`, or -1."""
    at = bisect_right(positions, since)
    return positions[at] if at < len(positions) and positions[at] <= limit else -1


def _trackers_starts(texts: pd.Series, onsets: list[int]) -> list[int]:
    """The tracker's own starts of trials, if each onset has one to itself."""
    for patterns in TRIAL_STARTS:
        starts = find(texts, patterns)[0]
        starts_before = np.searchsorted(starts, onsets, side="right")
        if (np.diff(starts_before, prepend=0) > 0).all():
            return starts.tolist()
    return []


def captures(texts: pd.Series, fits: dict[str, Fits], marks: Marks) -> Columns:
    """For each trial, the names that its marks' patterns captured; and as `message`, its onset's or start's text."""
    own = np.append(texts.to_numpy(object), "")[np.maximum(marks.onset, marks.start)]
    captured = {"message": np.array([SMI_PREFIX.sub("", text) for text in own], object)}
    for kind, (positions, names) in fits.items():
        by_position = dict(zip(positions.tolist(), names, strict=True))
        of_trials = [by_position.get(position, {}) for position in getattr(marks, kind).tolist()]
        for role in sorted({role for each in names for role in each}):
            said = np.array([each.get(role, "") for each in of_trials], object)
            captured[role] = np.where(said != "", said, captured.get(role, said))
    return captured


def logged_values(messages: pd.DataFrame, marks: Marks) -> Columns:
    """Each trial's value of all that came with its onset, or that was logged as a variable."""
    values = {name: _value_in(variable, marks) for name, variable in variables(messages["text"]).items()}
    own_rows = np.maximum(marks.onset, marks.start)
    for name in messages.columns.drop(["time", "text"]):
        own = messages[name].reindex(own_rows)
        if own.notna().any():
            values[name] = np.array([tidy(cell) for cell in own.astype(object).fillna("")], object)
    return values


def on_both_sides(texts: pd.Series, marks: Marks) -> list[str]:
    """The variables that are logged once before the first onset and once after each, where only onsets part trials.

    They are read as following their onsets, but would look the same ahead of them, if the last onset were lost.
    """
    if not len(marks.first) or (marks.first != marks.onset).any():
        return []
    in_turn = np.arange(len(marks.first) + 1)
    logged = variables(texts).items()
    return [name for name, (at, _) in logged if np.array_equal(np.searchsorted(marks.first, at), in_turn)]


def _value_in(variable: Variable, marks: Marks) -> np.ndarray:
    """Each trial's value: the last one before its end, or else the last before the next trial.

    A variable that comes before the first trial and not after the last one's start goes to the trials that follow it.
    """
    positions, values = variable

    def last(since: np.ndarray | int, before: np.ndarray) -> np.ndarray:
        at = np.searchsorted(positions, before) - 1
        return np.where((at >= 0) & (positions[at] >= since), at, -1)

    trials = len(marks.first)
    is_ahead = trials > 0 and positions[0] < marks.first[0] and positions[-1] < marks.first[-1]
    is_for_blocks = 2 * len(positions) <= trials
    if is_ahead and is_for_blocks:
        chosen = last(0, marks.first)
    elif is_ahead and positions[0] < marks.opening:
        previous_first = np.append(0, marks.first[:-1])
        chosen = last(previous_first, marks.first)
    else:
        before_end = last(marks.first, marks.end)
        chosen = np.where(before_end >= 0, before_end, last(marks.first, marks.limit))
        chosen[_holds_next_trials_too(variable, marks)] = -1
    texts = Coded.of(np.append(values, "")[chosen])
    return texts.rename(lambda text: "" if text == "." else tidy(text)).texts()


def _holds_next_trials_too(variable: Variable, marks: Marks) -> np.ndarray:
    """Where only onsets part the trials and most log one value, two different ones mean that an onset was lost."""
    positions, values = variable
    firsts = np.searchsorted(positions, marks.first)
    counts = np.searchsorted(positions, marks.limit) - firsts
    is_doubtful = (counts > 1) & (marks.first == marks.onset) & (marks.end < 0)
    is_doubtful &= 2 * np.count_nonzero(counts == 1) >= len(counts)
    for trial in np.flatnonzero(is_doubtful):
        is_doubtful[trial] = len(set(values[firsts[trial] :][: counts[trial]])) > 1
    return is_doubtful
