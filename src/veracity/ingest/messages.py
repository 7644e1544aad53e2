"""Which messages belong to one trial, and the values that they give it."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from veracity.io.messages import SMI_PREFIX, TRIAL_STARTS, Fits, Variable, find, variables
from veracity.io.names import key, tidy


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


def mark_trials(texts: pd.Series, fits: dict[str, Fits], span_limits: np.ndarray) -> Marks:
    """A trial for each onset, and one for each start or span that has none. A span's messages end at its limit."""
    places: dict[str, list[int]] = {kind: found[0].tolist() for kind, found in fits.items()}
    onsets, starts, ends = (places.get(kind, []) for kind in ("onset", "start", "end"))
    spans, usual = span_limits.tolist(), []
    if "start" not in fits and not spans:
        usual = _usual_starts(texts, onsets)
    edges = [0, *spans] if spans and "start" not in fits else [0, *(starts or usual), len(texts)]
    trials = []
    for number, (first, limit) in enumerate(pairwise(edges)):
        start = first if starts and number else -1
        inside = onsets[bisect_left(onsets, first) : bisect_left(onsets, limit)]
        is_trial = start >= 0 or (bool(spans) and "start" not in fits)
        if is_trial and not inside:
            inside = [-1]
        for at, onset in enumerate(inside):
            own_first = first if at == 0 and (is_trial or usual) else onset
            own_limit = inside[at + 1] if at + 1 < len(inside) else limit
            next_end = bisect_right(ends, max(onset, first))
            end = ends[next_end] if next_end < len(ends) else -1
            has_ended = bisect_left(ends, onset) > bisect_right(ends, start)
            span = bisect_right(spans, max(onset, first)) if "start" in fits else number
            end = end if end <= (limit if is_trial else own_limit) else -1
            trials.append((onset, -1 if has_ended else start, end, own_first, own_limit, span if spans else -1))
    opening = usual[0] if usual and texts[usual[0]] != "recording.begin" else len(texts)
    return Marks(opening, *np.array(trials, int).reshape(-1, 6).T)


def _usual_starts(texts: pd.Series, onsets: list[int]) -> list[int]:
    """The tracker's own starts of trials, if each onset has one to itself."""
    for patterns in TRIAL_STARTS:
        starts = find(texts, patterns)[0]
        if (np.diff(np.searchsorted(starts, onsets, side="right"), prepend=0) > 0).all():
            return starts.tolist()
    return []


def captures(texts: pd.Series, fits: dict[str, Fits], marks: Marks) -> dict[str, np.ndarray]:
    """For each trial, the names that its marks' patterns captured; and as `message`, its onset's or start's text."""
    own = np.append(texts.to_numpy(object), "")[np.maximum(marks.onset, marks.start)]
    captured = {"message": np.array([SMI_PREFIX.sub("", text) for text in own], object)}
    for kind, (positions, names) in fits.items():
        by_position = dict(zip(positions.tolist(), names, strict=True))
        for role in {role for each in names for role in each}:
            said = np.array([by_position.get(mark, {}).get(role, "") for mark in getattr(marks, kind).tolist()], object)
            captured[role] = np.where(said != "", said, captured.get(role, said))
    return captured


def logged_values(names: list[str], messages: pd.DataFrame, marks: Marks) -> dict[str, np.ndarray]:
    """Each trial's value of those `names` that came with its onset, or that were logged as variables."""
    rows, columns = np.maximum(marks.onset, marks.start), [name for name in messages if name not in ("time", "text")]
    logged, values = variables(messages["text"]) if names else {}, {}
    for name in names:
        if (column := _called(name, columns)) and (own := messages[column].reindex(rows)).notna().any():
            values[name] = np.array([tidy(cell) for cell in own.fillna("")], object)
        elif variable := _called(name, list(logged)):
            values[name] = _value_in(logged[variable], marks)
    return values


def _called(name: str, names: list[str]) -> str | None:
    return name if name in names else next((each for each in names if key(each) == key(name)), None)


def _value_in(variable: Variable, marks: Marks) -> np.ndarray:
    """Each trial's value: the last one before its end, or else the last before the next trial."""
    positions, values = variable

    def last(since: np.ndarray | int, before: np.ndarray) -> np.ndarray:
        at = np.searchsorted(positions, before) - 1
        return np.where((at >= 0) & (positions[at] >= since), at, -1)

    is_ahead = len(marks.first) and positions[0] < marks.first[0] and positions[-1] < marks.first[-1]
    if is_ahead and 2 * len(positions) <= len(marks.first):  # once for a block or a session
        at = last(0, marks.first)
    elif is_ahead and positions[0] < marks.opening:
        at = last(np.append(0, marks.first[:-1]), marks.first)
    else:
        at = np.where((within := last(marks.first, marks.end)) >= 0, within, last(marks.first, marks.limit))
    return np.array(["" if each < 0 or values[each] == "." else tidy(values[each]) for each in at], object)
