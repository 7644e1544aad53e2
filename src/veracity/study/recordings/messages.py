"""What messages say: which of them fit a pattern, which belong to one trial, and the variables that they log."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from veracity.io.names import key, tidy
from veracity.study.files import PLACEHOLDER

TRIAL_STARTS = (["TRIALID {trial}", "TRIALID"], ["start_trial {trial}", "start_trial"], ["recording.begin"])
_VARIABLE = re.compile(r"(?:# ?Message: ?)?(?:(?:!V\s+)?TRIAL_VAR|var)\s+(\S+)\s*(.*)", re.DOTALL | re.IGNORECASE)
_PREFIX = re.compile(r"^# ?Message: ?")  # SMI's

Variable = tuple[np.ndarray, np.ndarray]  # the positions of the messages that log it, and its value in each
Fits = tuple[np.ndarray, list[dict[str, str]]]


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


def find(texts: pd.Series, patterns: list[str]) -> Fits:
    """The positions of the messages that fit a pattern, and what `{label}` and its like stand for in each."""
    expressions = [_expression(pattern) for pattern in patterns]
    codes, distinct = pd.factorize(texts)
    fits = [_fit(text, expressions) for text in distinct.tolist()]
    positions = np.flatnonzero(np.array([fit is not None for fit in fits], bool)[codes])
    return positions, [fits[code] or {} for code in codes[positions]]


def _expression(pattern: str) -> re.Pattern[str]:
    parts, seen = [], set()
    for token in re.findall(r"\{\w+\}|\[[^]]+\]|.", tidy(pattern)):
        if re.fullmatch(PLACEHOLDER, token):
            parts.append(f"(?P={token[1:-1]})" if token in seen else rf"(?P<{token[1:-1]}>\S.*?)")
            seen.add(token)
        elif len(token) > 2 and token[0] == "[":
            letters = re.sub(r"^!", "^", re.sub(r"[\\\[^]", r"\\\g<0>", token[1:-1]))
            parts.append(f"(?:{re.escape(token)}|[{letters}])" if _compiles(f"[{letters}]") else re.escape(token))
        else:
            parts.append({"*": ".*?", "?": ".", " ": r"\s+"}.get(token, re.escape(token)))
    return re.compile("".join(parts).replace(r"\s+.*?", r"(?:\s.*?|$)"), re.IGNORECASE | re.DOTALL)


def _compiles(expression: str) -> bool:
    try:
        return bool(re.compile(expression))
    except re.error:
        return False


def _fit(text: str, expressions: list[re.Pattern[str]]) -> dict[str, str] | None:
    """Data Viewer puts all of a sample's messages in one cell, with semicolons between them."""
    readings = [text] if ";" not in text and text[:1] != "#" else [*_PREFIX.sub("", text).split(";"), text]
    for reading in readings:
        for expression in expressions:
            if match := expression.fullmatch(reading.strip()):
                return {role: tidy(name) for role, name in match.groupdict().items() if name}
    return None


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
    captured = {"message": np.array([_PREFIX.sub("", text) for text in own], object)}
    for kind, (positions, names) in fits.items():
        by_position = dict(zip(positions.tolist(), names, strict=True))
        for role in {role for each in names for role in each}:
            said = np.array([by_position.get(mark, {}).get(role, "") for mark in getattr(marks, kind).tolist()], object)
            captured[role] = np.where(said != "", said, captured.get(role, said))
    return captured


def variables(texts: pd.Series) -> dict[str, Variable]:
    """By name, what `!V TRIAL_VAR name value` and `var name value` log."""
    logged: dict[str, tuple[list[int], list[str]]] = {}
    for position, text in enumerate(texts.tolist()):
        statements = re.split(r"; ?(?=!V|var )", text) if ";" in text else [text]
        for match in filter(None, map(_VARIABLE.fullmatch, statements)):
            positions, values = logged.setdefault(match[1], ([], []))
            positions.append(position)
            values.append(match[2])
    return {name: (np.array(positions), np.array(values, object)) for name, (positions, values) in logged.items()}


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
