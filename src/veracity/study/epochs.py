"""Trials that messages mark in a recording: their onsets, their rows and their variables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.io.columns import Coded
from veracity.io.names import listed, tidy
from veracity.io.recording import Recording
from veracity.study.layout import Bids, Epochs, Recordings, Tables
from veracity.study.messages import called, find, value_in, variables
from veracity.study.rows import Found

INSTANT = 1e-6  # seconds; closer times are the same
TRIAL_STARTS = (["TRIALID {trial}", "TRIALID"], ["start_trial {trial}", "start_trial"], ["recording.begin"])
_SETTLED = 0.05  # seconds after an onset, when a table's columns have caught up with it


@dataclass(frozen=True)
class _Marks:
    """For each trial, positions among the messages; -1 where it has no such message."""

    onset: np.ndarray
    start: np.ndarray
    end: np.ndarray
    open: np.ndarray  # its variables are logged from here
    limit: np.ndarray  # and before here
    span: np.ndarray  # the trial that the table's columns name, if they do


def cut_epochs(recording: Recording, layout: Recordings, spans: np.ndarray | None, names: list[str]) -> Found:
    """`spans` has each row's trial, where a table's columns name trials. `names` are the values to look for."""
    time, messages, spans = _on_one_clock(recording, spans)
    order = np.argsort(time, kind="stable")[: np.count_nonzero(~np.isnan(time))]
    clock, texts = time[order], messages["text"]
    samples = order[recording.is_sample[order]]
    span_starts, span_ends = _extents(time, spans)
    epochs = _with_defaults(layout, texts, has_spans=spans is not None)
    found = {kind: find(texts, getattr(epochs, kind)) for kind in ("start", "end", "onset")}
    if isinstance(layout, Bids) and not (epochs.onset or epochs.start) and "duration" in messages:
        events = np.flatnonzero(messages["duration"].notna())
        found["onset"], epochs = (events, [{}] * len(events)), epochs.model_copy(update={"onset": ["*"]})
    at = np.append(messages["time"].to_numpy(float), np.nan)  # so that position -1 has no time
    marks = _mark(epochs, {kind: each[0] for kind, each in found.items()}, texts, at[:-1], span_ends)

    stamps = np.append(time[samples], np.nan)
    step = float(np.nanmedian(np.append(stamps[2:9999] - stamps[:-2][:9997], 0))) / 2
    onset = at[marks.onset]
    begin = at[marks.start] if epochs.start else onset if epochs.onset else span_starts[marks.span]
    if not epochs.onset:
        begin = stamps[np.searchsorted(stamps[:-1], begin - INSTANT)]
        onset = begin + (epochs.onset_ms or 0) / 1000
    reason = np.select([np.isnan(at[marks.onset]) & bool(epochs.onset), np.isnan(begin)], ["no onset", "no start"], "")
    own_end = np.fmin(_ends(layout, messages, marks, onset, begin, clock), span_ends[marks.span] + 2 * INSTANT)
    finish = np.where(marks.end >= 0, np.fmin(at[marks.end], span_ends[marks.span] + 2 * INSTANT), own_end)
    if not (epochs.window_ms[0] if epochs.window_ms else epochs.start and epochs.onset):
        # The trial begins at its onset, so let the first sample be its first frame.
        first = stamps[np.searchsorted(stamps[:-1], onset - INSTANT)]
        onset = np.where(first - onset < step, first, onset)
    if epochs.window_ms:
        before, after = (onset + edge / 1000 for edge in epochs.window_ms)
        begin, finish = before - step * bool(epochs.window_ms[0]), after + step / 2
    firsts, lasts = (np.searchsorted(clock, edge - INSTANT) for edge in (begin, finish))
    counts = np.where(reason == "", np.maximum(lasts - firsts, 0), 0)
    reason = np.where((reason == "") & (counts < 2), "no samples", reason).astype(object)
    rows = order[np.repeat(firsts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())]
    added = (time - recording.time)[order[np.minimum(firsts, len(order) - 1)]] if len(order) else 0
    result = Found(rows, np.repeat(np.arange(len(counts), dtype=np.int32), counts), reason, onset - added)

    since = np.where(np.isnan(onset), np.fmin(at[marks.start], span_starts[marks.span]), onset)
    for name in set(names) & set(recording.columns):
        result.values[name] = _at_onset(recording.columns[name], time, (samples, order), since, own_end, spans, marks)
    _add_logged(result, [name for name in names if name not in result.values], messages, marks, found)
    if epochs.onset and not len(found["onset"][0]):
        common = listed(map(repr, texts.value_counts().index), 6) or "none"
        result.notes.append(f"{recording.path.name}: no message fits epochs.onset. Its commonest messages are {common}")
    elif epochs.end and not len(found["end"][0]):
        result.notes.append(f"{recording.path.name}: the pattern of epochs.end matches nothing")
    return result


def _on_one_clock(recording: Recording, spans: np.ndarray | None) -> tuple[np.ndarray, pd.DataFrame, np.ndarray | None]:
    """Where a table's clock starts again, its stretches are laid far apart. Spans are renumbered in order of time."""
    time, messages = recording.time, recording.messages
    stretches = _between_restarts(recording) if spans is None else spans
    starts, ends = (each[:-1] for each in _extents(np.where(recording.is_sample, time, np.nan), stretches))
    order = np.argsort(starts)
    if stretches is not None and (starts[order][1:] < ends[order][:-1]).any():
        if (messages.index < 0).any():
            raise VeracityError(f"{recording.path}: its clock starts again, so times in `events` fit no one trial")
        owner = pd.Series(np.where(stretches >= 0, stretches, np.nan)).bfill().ffill().to_numpy()
        added = owner * np.ceil(np.nanmax(time) - np.nanmin(time) + 1000)
        time, messages = time + added, messages.assign(time=messages["time"] + added[messages.index])
    if spans is not None:
        spans = np.append(np.argsort(np.argsort(_extents(time, spans)[1][:-1])), -1)[spans]
    return time, messages.sort_values("time", kind="stable", ignore_index=True), spans


def _between_restarts(recording: Recording) -> np.ndarray | None:
    samples = np.flatnonzero(recording.is_sample)
    lasts = np.flatnonzero(np.diff(recording.time[samples]) < -0.2)
    if not 0 < 10 * len(lasts) < len(samples):
        return None
    stretches = np.zeros(len(recording.time), np.int32)
    for last, following in zip(samples[lasts], samples[lasts + 1], strict=True):
        stretches[last + np.argmax(recording.time[last : following + 1] < recording.time[last] - 0.2) :] += 1
    return stretches


def _extents(time: np.ndarray, spans: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each span's first and last time, and then NaN, for the span -1."""
    if spans is None:
        return np.full(1, np.nan), np.full(1, np.nan)
    extents = pd.Series(time).groupby(spans).agg(["min", "max"]).reindex(range(spans.max(initial=-1) + 2))
    return extents["min"].to_numpy(), extents["max"].to_numpy()


def _with_defaults(layout: Recordings, texts: pd.Series, *, has_spans: bool) -> Epochs:
    """With nothing to go by, a trial starts where the tracker's software says that one does."""
    epochs = layout.epochs
    if epochs.onset or epochs.start or has_spans or isinstance(layout, Bids | Tables):
        return epochs
    start = next(patterns for patterns in TRIAL_STARTS if len(find(texts, patterns)[0]) or patterns == TRIAL_STARTS[-1])
    return epochs.model_copy(
        update={"start": [p.replace("{trial}", "*") for p in start] if layout.columns.trial else start}
    )


def _mark(
    epochs: Epochs, found: dict[str, np.ndarray], texts: pd.Series, at: np.ndarray, span_ends: np.ndarray
) -> _Marks:
    """A trial for each onset, and one for each start or span that has none."""
    onsets, starts, ends, count = found["onset"], found["start"], found["end"], len(texts)
    span_limits = np.searchsorted(at, span_ends[:-1] + INSTANT)
    if epochs.start:
        opens, limits = starts, np.append(starts[1:], count)[: len(starts)]
    else:
        opens, limits = np.append(0, span_limits[:-1])[: len(span_limits)], span_limits
    within = np.searchsorted(limits, onsets, side="right")
    within[onsets < np.append(opens, count)[within]] = -1
    if epochs.start:  # an onset after its trial's end belongs to none
        within[np.searchsorted(ends, onsets) > np.searchsorted(ends, np.append(opens, 0)[within], side="right")] = -1
    elif len(limits):
        onsets, within = onsets[within >= 0], within[within >= 0]
    empty = np.setdiff1d(np.arange(len(opens)), within)
    onset, within = np.append(onsets, np.full(len(empty), -1)), np.append(within, empty)
    opened = np.append(opens, -1)[within]
    order = np.lexsort((within, np.maximum(onset, opened)))
    onset, within, opened = onset[order], within[order], opened[order]

    is_first = (np.diff(within, prepend=-1) != 0) & (within >= 0)
    own = np.where(is_first, opened, onset)
    limit = np.minimum(np.append(own[1:], count)[: len(own)], np.append(limits, count)[within])
    if not len(opens) and len(onset) and (usual := _usual_starts(texts, onset)) is not None:
        following = np.searchsorted(usual, onset, side="right")
        own, limit = usual[following - 1], np.append(usual, count)[following]
    end = np.append(ends, -1)[np.searchsorted(ends, np.maximum(onset, opened), side="right")]
    end[end > np.where(within >= 0, np.append(limits, count)[within], limit)] = -1
    span = np.searchsorted(span_ends[:-1] + INSTANT, at[np.maximum(onset, opened)]) if epochs.start else within
    return _Marks(onset, opened if epochs.start else np.full(len(onset), -1), end, own, limit, span)


def _usual_starts(texts: pd.Series, onsets: np.ndarray) -> np.ndarray | None:
    """The tracker's own starts of trials, if there is one for each onset."""
    for patterns in TRIAL_STARTS:
        starts = find(texts, patterns)[0]
        if (np.diff(np.searchsorted(starts, onsets, side="right"), prepend=0) > 0).all():
            return starts
    return None


def _ends(
    layout: Recordings,
    messages: pd.DataFrame,
    marks: _Marks,
    onset: np.ndarray,
    begin: np.ndarray,
    clock: np.ndarray,
) -> np.ndarray:
    """With no message to end it, a trial lasts until the next onset, a pause in the recording, or its event's end."""
    since = onset if layout.epochs.onset else begin
    at = messages["time"].to_numpy(float)
    pauses = np.append(at[messages["text"] == "recording.end"], clock[:-1][np.diff(clock) > layout.longest_gap])
    ends = np.full(len(onset), np.inf)
    for stops in (since[~np.isnan(since)], pauses + 2 * INSTANT):
        stops = np.append(np.sort(stops), np.inf)
        ends = np.fmin(ends, stops[np.searchsorted(stops[:-1], since + INSTANT)])
    if layout.epochs.end and layout.epochs.start:
        ends = np.fmin(ends, np.append(at, np.inf)[marks.limit])
    if "duration" in messages:
        lasts = np.append(pd.to_numeric(messages["duration"], errors="coerce").to_numpy(float), np.nan)[marks.onset]
        ends = np.where(lasts > 0, onset + lasts, ends)
    return ends


def _at_onset(
    column: Coded,
    time: np.ndarray,
    orders: tuple[np.ndarray, np.ndarray],
    since: np.ndarray,
    until: np.ndarray,
    spans: np.ndarray | None,
    marks: _Marks,
) -> np.ndarray:
    """What the samples say just after each onset; or else any row from the onset on, or any of its span's."""
    named, values = column.where(bool), np.full(len(since), "", object)
    for rows, delay in zip(orders, (_SETTLED, -INSTANT), strict=True):
        if len(rows := rows[named[rows]]) and (values == "").any():
            found = rows[np.minimum(np.searchsorted(time[rows], since + delay), len(rows) - 1)]
            fits = (values == "") & (time[found] >= since + delay) & (time[found] < until - INSTANT)
            values[fits] = column[found[fits]].texts()
    if spans is not None and (values == "").any():
        of_span = np.full(spans.max() + 2, "", object)
        rows = np.flatnonzero(named & (spans >= 0))[::-1]
        of_span[spans[rows]] = column[rows].texts()
        values = np.where(values == "", of_span[marks.span], values)
    return values


def _add_logged(
    result: Found,
    names: list[str],
    messages: pd.DataFrame,
    marks: _Marks,
    found: dict[str, tuple[np.ndarray, list[dict[str, str]]]],
) -> None:
    """What the marks' patterns captured, the values that came with the onset, and the logged variables."""
    for kind, (positions, captures) in found.items():
        captured = dict(zip(positions.tolist(), captures, strict=True))
        for role in {role for each in captures for role in each}:
            texts = np.array([captured.get(mark, {}).get(role, "") for mark in getattr(marks, kind).tolist()], object)
            result.captured[role] = np.where(texts != "", texts, result.captured.get(role, texts))
    own = messages.reindex(np.where(marks.onset >= 0, marks.onset, marks.start)).drop(columns="time")
    result.captured["message"] = own["text"].fillna("").to_numpy(object)
    logged = variables(messages["text"]) if names else {}
    closes = np.where(marks.end >= 0, marks.end, marks.limit)
    for name in names:
        if (column := called(name, list(own.columns))) and own[column].notna().any():
            result.values[name] = np.array([tidy(cell) for cell in own[column].fillna("")], object)
        elif variable := called(name, list(logged)):
            result.values[name] = value_in(logged[variable], marks.open, closes, marks.limit)
