"""Trials that messages mark in a recording: their onsets, their rows and their variables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.ingest.messages import Marks, captures, logged_values, mark_trials
from veracity.ingest.rows import RUN, Found, first_names
from veracity.io.columns import Coded
from veracity.io.layouts import Bids, EyeLink
from veracity.io.messages import TRIAL_STARTS, Fits, find
from veracity.io.recording import Recording
from veracity.io.settings import Epochs, Recordings
from veracity.io.table import RESTART
from veracity.sequences import ranges
from veracity.text import listed

INSTANT = 1e-6  # seconds; closer times are the same
_SETTLED = 0.05  # seconds after an onset, when a table's columns have caught up with it


@dataclass(frozen=True)
class _Timeline:
    """A recording on a clock that only runs forwards."""

    time: np.ndarray  # of each row
    rows: np.ndarray  # in order of time
    samples: np.ndarray  # those of them that are no events
    messages: pd.DataFrame  # in order of time
    spans: np.ndarray | None  # each row's trial by the table's columns, numbered in order of time

    def at(self, positions: np.ndarray) -> np.ndarray:
        """The times of these messages; NaN for the position -1."""
        return np.append(self.messages["time"].to_numpy(float), np.nan)[positions]

    def next_sample(self, times: np.ndarray) -> np.ndarray:
        stamps = self.time[self.samples]
        return np.append(stamps, np.nan)[np.searchsorted(stamps, times - INSTANT)]

    @property
    def step(self) -> float:
        """Roughly the time between samples, even if they come in pairs."""
        stamps = self.time[self.samples[:10_000]]
        return float(np.median(stamps[2:] - stamps[:-2])) / 2 if len(stamps) > 2 else 0


def cut_epochs(recording: Recording, layout: Recordings, spans: np.ndarray | None) -> Found:
    """`spans` has each row's trial, where a table's columns name trials."""
    line = _on_one_clock(recording, spans)
    texts, (span_starts, span_ends) = line.messages["text"], _extents(line.time, line.spans)
    epochs, fits = _fitting(layout, line)
    marks = mark_trials(texts, fits, np.searchsorted(line.at(np.arange(len(texts))), span_ends[:-1] + INSTANT))
    span_start, span_end = span_starts[marks.span], span_ends[marks.span] + 2 * INSTANT

    onset, start = line.at(marks.onset), line.at(marks.start)
    begin = start if epochs.start else onset if epochs.onset else span_start
    if not epochs.onset:
        begin = line.next_sample(begin)
        onset = begin + (epochs.onset_ms or 0) / 1000
    lacks = [np.isnan(onset) & bool(epochs.onset), np.isnan(start) & bool(epochs.start)]
    reason = np.select(lacks, ["no onset", "no start"], "").astype(object)
    finish = np.where(marks.end >= 0, line.at(marks.end), _unmarked_ends(line, marks, onset, begin, layout))
    finish = np.fmin(finish, span_end)
    since = np.where(np.isnan(onset), np.fmin(start, span_start), onset) if epochs.onset else np.fmin(start, begin)
    values = {
        name: _at_onset(recording.columns[name], line, since, finish, marks.span)
        for name in layout.values
        if name in recording.columns
    }
    values |= logged_values([name for name in layout.values if name not in values], line.messages, marks)

    if not (epochs.window_ms[0] if epochs.window_ms else epochs.start and epochs.onset):
        # The trial begins at its onset, so let the first sample be its first frame.
        onset = np.where(line.next_sample(onset) - onset < line.step, line.next_sample(onset), onset)
        begin = onset if epochs.onset else begin
    if epochs.window_ms:
        begin = onset + epochs.window_ms[0] / 1000 - line.step * bool(epochs.window_ms[0])
        finish = onset + epochs.window_ms[1] / 1000 + line.step / 2
    firsts, lasts = (np.searchsorted(line.time[line.rows], edge - INSTANT) for edge in (begin, finish))
    reason[(reason == "") & (lasts - firsts < 2)] = "no samples"
    counts = np.where(reason == "", lasts - firsts, 0)
    rows = line.rows[ranges(firsts, counts)]
    added = np.append((line.time - recording.time)[line.rows], 0)[firsts]
    trial = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    notes = _notes(recording, fits, marks)
    return Found(rows, trial, reason, onset - added, values, captures(texts, fits, marks), notes)


def widened(
    recording: Recording, rows: np.ndarray, trial: np.ndarray, epochs: Epochs
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """The rows, their trials and the onsets of windows that reach beyond the trials which a table's columns name.

    None, unless each trial has a stretch of one running clock to itself.
    """
    if _between_restarts(recording) is not None:
        return None
    line = _on_one_clock(recording, None)
    clock, (starts, ends) = line.time[line.rows], (each[:-1] for each in _extents(line.time[rows], trial))
    held = np.searchsorted(line.time[line.samples], ends) - np.searchsorted(line.time[line.samples], starts, "right")
    is_shared = held > np.bincount(trial, recording.is_sample[rows], len(starts))
    if is_shared.any() or not ((starts >= 0) | (ends < 0)).all():
        return None
    onset, (since, until) = starts + (epochs.onset_ms or 0) / 1000, epochs.window_ms or (0, 0)
    firsts = np.searchsorted(clock, np.minimum(starts, onset + since / 1000 - line.step * bool(since)))
    counts = np.searchsorted(clock, np.maximum(ends, onset + until / 1000), "right") - firsts
    return line.rows[ranges(firsts, counts)], np.repeat(np.arange(len(counts), dtype=np.int32), counts), onset


def _fitting(layout: Recordings, line: _Timeline) -> tuple[Epochs, dict[str, Fits]]:
    """The messages that mark trials. With no pattern to go by, they are those that the format has for it."""
    epochs, texts = layout.epochs, line.messages["text"]
    is_unsaid = not (epochs.onset or epochs.start)
    if is_unsaid and isinstance(layout, EyeLink):
        start = next((each for each in TRIAL_STARTS if len(find(texts, each)[0])), TRIAL_STARTS[-1])
        unnamed = [pattern.replace("{trial}", "*") for pattern in start]
        epochs = epochs.model_copy(update={"start": unnamed if layout.columns.trial else start})
    fits = {kind: find(texts, patterns) for kind in ("start", "end", "onset") if (patterns := getattr(epochs, kind))}
    if is_unsaid and isinstance(layout, Bids):
        events = np.flatnonzero(line.messages.reindex(columns=["duration"])["duration"].notna())
        epochs, fits["onset"] = epochs.model_copy(update={"onset": ["*"]}), (events, [{}] * len(events))
    return epochs, fits


def _notes(recording: Recording, fits: dict[str, Fits], marks: Marks) -> list[str]:
    if several := np.count_nonzero(np.bincount(marks.span[(marks.span >= 0) & (marks.onset >= 0)]) > 1):
        return [f"{recording.path.name}: {several:,} trials have more than one onset, and each onset starts a trial"]
    if not (unfitted := [kind for kind, (positions, _) in fits.items() if not len(positions)]):
        return []
    common = listed(map(repr, recording.messages["text"].value_counts().index), 6) or "none"
    return [f"{recording.path.name}: no message fits epochs.{unfitted[-1]}. Its commonest messages are {common}"]


def _on_one_clock(recording: Recording, spans: np.ndarray | None) -> _Timeline:
    """Where a table's clock starts again, its stretches are laid far apart."""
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
    rows = np.argsort(time, kind="stable")[: np.count_nonzero(~np.isnan(time))]
    messages = messages.sort_values("time", kind="stable", ignore_index=True)
    return _Timeline(time, rows, rows[recording.is_sample[rows]], messages, spans)


def _between_restarts(recording: Recording) -> np.ndarray | None:
    """Each row's stretch, if the samples' clock now and then goes back. A message may open a stretch."""
    samples = np.flatnonzero(recording.is_sample)
    lasts = np.flatnonzero(np.diff(recording.time[samples]) < -RESTART)
    if not 0 < 10 * len(lasts) < len(samples):
        return None
    stretches = np.zeros(len(recording.time), np.int32)
    for last, following in zip(samples[lasts], samples[lasts + 1], strict=True):
        stretches[last + np.argmax(recording.time[last : following + 1] < recording.time[last] - RESTART) :] += 1
    return stretches


def _extents(time: np.ndarray, spans: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each span's first and last time, and then NaN, for the span -1."""
    if spans is None:
        return np.full(1, np.nan), np.full(1, np.nan)
    extents = pd.Series(time).groupby(spans).agg(["min", "max"]).reindex(range(spans.max(initial=-1) + 2))
    return extents["min"].to_numpy(), extents["max"].to_numpy()


def _unmarked_ends(
    line: _Timeline, marks: Marks, onset: np.ndarray, begin: np.ndarray, layout: Recordings
) -> np.ndarray:
    """With no message to end it, a trial lasts until the next onset, a pause in the recording, or its event's end."""
    since, clock = onset if layout.epochs.onset else begin, line.time[line.rows]
    stopped = line.at(np.flatnonzero(line.messages["text"] == "recording.end"))
    pauses = np.append(stopped, clock[:-1][np.diff(clock) > layout.longest_gap])
    stops = np.sort([*since[~np.isnan(since)], *pauses + 2 * INSTANT, np.inf])
    ends = stops[np.searchsorted(stops[:-1], since + INSTANT)]
    if layout.epochs.end and layout.epochs.start:
        ends = np.fmin(ends, line.at(np.where(marks.limit < len(line.messages), marks.limit, -1)))
    if isinstance(layout, Bids) and "duration" in line.messages:
        lasts = pd.to_numeric(line.messages["duration"], errors="coerce").reindex(marks.onset).to_numpy(float)
        ends = np.where(lasts > 0, onset + lasts, ends)
    return ends


def _at_onset(column: Coded, line: _Timeline, since: np.ndarray, until: np.ndarray, span: np.ndarray) -> np.ndarray:
    """What the samples say just after each onset; or else any row from the onset on, or any row of its span."""
    named, values = column.where(bool), np.full(len(since), "", object)
    times = line.time[rows := line.rows[named[line.rows]]]
    if not (len(rows) and len(since)):
        return values
    if line.spans is None and len(rows) <= RUN * len(since) and times[0] < since[0] and times[-1] < since[-1]:
        return column[rows[np.searchsorted(times, since) - 1]].texts()  # it is written once, ahead of its trial
    for among, earliest in ((line.samples[named[line.samples]], since + _SETTLED), (rows, since - INSTANT)):
        found = np.searchsorted(line.time[among], earliest)
        fits = (values == "") & (np.append(line.time[among], np.nan)[found] < until - INSTANT)
        values[fits] = column[among[found[fits]]].texts()
    if line.spans is not None and (values == "").any():
        rows = rows[line.spans[rows] >= 0]
        rows = rows[np.argsort(line.spans[rows], kind="stable")]
        values = np.where(values == "", first_names(column[rows], line.spans[rows], line.spans.max() + 2)[span], values)
    return values
