"""Trials that messages mark in a recording, and windows that reach beyond the trials which a table's columns name."""

import numpy as np
import pandas as pd

from veracity.describe.clocks import starts_again
from veracity.errors import VeracityError
from veracity.ingest.found import Found, TrialRows
from veracity.ingest.messages import Marks, captures, logged_values, mark_trials, on_both_sides
from veracity.ingest.rows import RUN, Runs
from veracity.ingest.timeline import INSTANT, Timeline, between_restarts, span_extents
from veracity.io.coded import Coded
from veracity.io.layouts import Bids, Tables
from veracity.io.messages import TRIAL_STARTS, Fits, find
from veracity.io.recording import Recording
from veracity.io.settings import Epochs, Recordings
from veracity.sequences import ranges
from veracity.text import listed

_REFRESH_MS = 17  # of a screen at 60 Hz
_SETTLED = 0.05  # seconds after an onset, when a table's columns have caught up with it


def cut_epochs(recording: Recording, layout: Recordings, spans: np.ndarray | None) -> tuple[Found, TrialRows]:
    """The trials that messages mark. `spans` has each row's trial, where a table's columns name trials."""
    line = Timeline.of(recording, spans)
    texts = line.messages["text"]
    span_starts, span_ends = span_extents(line.time, line.spans)
    epochs, fits = _fitting(layout, line)
    span_limits = np.searchsorted(line.messages["time"].to_numpy(float), span_ends[:-1] + INSTANT)
    marks = mark_trials(texts, fits, span_limits)

    start = line.at(marks.start)
    if epochs.onset:
        marked = line.at(marks.onset)
        begin = start if epochs.start else marked
        since = np.where(np.isnan(marked), np.fmin(start, span_starts[marks.span]), marked)
    else:
        begin = line.next_sample(start if epochs.start else span_starts[marks.span])
        marked = begin + (epochs.onset_ms or 0) / 1000
        since = np.fmin(start, begin)
    finish = np.where(marks.end >= 0, line.at(marks.end), _unmarked_ends(line, marks, marked, begin, layout))
    finish = np.fmin(finish, span_ends[marks.span] + 2 * INSTANT)
    columns = {
        name: _at_onset(recording.columns[name], line, since, finish, marks.span)
        for name in layout.values
        if name in recording.columns
    }

    onset = marked
    begins_at_onset = epochs.window_ms[0] == 0 if epochs.window_ms else not (epochs.start and epochs.onset)
    if begins_at_onset:  # so let its first sample be its first frame
        first_sample = line.next_sample(marked)
        onset = np.where(first_sample - marked < line.step, first_sample, marked)
        begin = onset if epochs.onset else begin
    if epochs.window_ms:
        begin = _window_start(onset, epochs.window_ms, line)
        finish = onset + epochs.window_ms[1] / 1000 + line.step / 2
    firsts = np.searchsorted(line.row_times, begin - INSTANT)
    counts = np.searchsorted(line.row_times, finish - INSTANT) - firsts

    reason = np.where(counts < 2, "no samples", "").astype(object)
    if epochs.start:
        reason[np.isnan(start)] = "no start"
    if epochs.onset:
        reason[np.isnan(onset)] = "no onset"
    counts[reason != ""] = 0
    laid_apart = np.append(line.row_times - recording.time[line.rows], 0)[firsts]
    found = Found(reason, onset - laid_apart, columns=columns)
    found.variables = logged_values(line.messages, marks)
    found.captured = captures(texts, fits, marks)
    found.notes = [*_notes(recording, fits, marks), *_of_offsets(recording, layout)]
    if in_doubt := on_both_sides(texts, marks):
        found.notes.append(
            f"{recording.path.name}: there is one more value of {listed(in_doubt, 3)} than there are onsets, and each "
            "trial takes the one after its onset. If they are logged ahead of it, delete the last, which has no trial"
        )
    for name, patterns in epochs.events.items():
        positions, owners = marks.owning(find(texts, patterns)[0])
        found.events[name] = (owners, found.onset[owners] + (line.at(positions) - marked[owners]))
    stopped = line.stopped(onset, span_ends, layout.longest_gap) - laid_apart if epochs.window_ms else None
    return found, _rows(line, firsts, counts, stopped)


def widened(recording: Recording, own: TrialRows, layout: Recordings) -> tuple[TrialRows, np.ndarray] | None:
    """The rows and the onsets of windows that reach beyond the trials which a table's columns name.

    None, unless each trial has a stretch of one running clock to itself.
    """
    epochs = layout.epochs
    has_other_rows = own.trial[-1] > 0 or len(own.rows) < len(recording.time)
    if not (epochs.window_ms and has_other_rows) or epochs.origin_ms is not None:
        return None
    if between_restarts(recording) is not None:
        return None
    line = Timeline.of(recording, None)
    starts, ends = (each[:-1] for each in span_extents(line.time[own.rows], own.trial))
    sample_times = line.time[line.samples]
    held = np.searchsorted(sample_times, ends) - np.searchsorted(sample_times, starts, "right")
    is_shared = held > np.bincount(own.trial, recording.is_sample[own.rows], len(starts))
    if is_shared.any() or (layout.clock != "session" and starts_again(starts, ends)):
        return None
    onset = starts + (epochs.onset_ms or 0) / 1000
    since = np.minimum(starts, _window_start(onset, epochs.window_ms, line))
    until = np.maximum(ends, onset + epochs.window_ms[1] / 1000)
    firsts = np.searchsorted(line.row_times, since)
    counts = np.searchsorted(line.row_times, until, "right") - firsts
    return _rows(line, firsts, counts, line.stopped(onset, ends, layout.longest_gap)), onset


def _window_start(onset: np.ndarray, window_ms: tuple[float, float], line: Timeline) -> np.ndarray:
    """With the sample before it, from which its first frame may be interpolated."""
    return onset + window_ms[0] / 1000 - (line.step if window_ms[0] else 0)


def _rows(line: Timeline, firsts: np.ndarray, counts: np.ndarray, stopped: np.ndarray | None) -> TrialRows:
    trial = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    return TrialRows(line.rows[ranges(firsts, counts)], trial, stopped)


def _fitting(layout: Recordings, line: Timeline) -> tuple[Epochs, dict[str, Fits]]:
    """The messages that mark trials. With no pattern to go by, they are those that the format has for it."""
    epochs = layout.epochs
    texts = line.messages["text"]
    fits: dict[str, Fits] = {}
    if not (epochs.onset or epochs.start or isinstance(layout, Tables)):
        events = np.flatnonzero(line.messages.reindex(columns=["duration"])["duration"].notna())
        if isinstance(layout, Bids) and len(events):
            fits["onset"] = (events, [{}] * len(events))
            epochs = epochs.model_copy(update={"onset": ["*"]})
        else:
            start = next((each for each in TRIAL_STARTS if len(find(texts, each)[0])), TRIAL_STARTS[-1])
            unnamed = [pattern.replace("{trial}", "*") for pattern in start]
            epochs = epochs.model_copy(update={"start": unnamed if layout.columns.trial else start})
    for kind in ("start", "end", "onset"):
        if kind not in fits and (patterns := getattr(epochs, kind)):
            fits[kind] = find(texts, patterns)
    return epochs, fits


def _notes(recording: Recording, fits: dict[str, Fits], marks: Marks) -> list[str]:
    file = recording.path.name
    onsets_in_spans = np.bincount(marks.span[(marks.span >= 0) & (marks.onset >= 0)])
    if several := np.count_nonzero(onsets_in_spans > 1):
        return [f"{file}: {several:,} trials have more than one onset, and each onset starts a trial"]
    unfitted = [kind for kind, (positions, _) in fits.items() if not len(positions)]
    if not unfitted:
        return []
    common = listed(map(repr, recording.messages["text"].value_counts().index), 6) or "none"
    return [f"{file}: no message fits epochs.{unfitted[-1]}. Its commonest messages are {common}"]


def _of_offsets(recording: Recording, layout: Recordings) -> list[str]:
    """By EyeLink's rule, `101 target` was sent 101 ms late. Refuse a pattern that reads 101 as a code just as well."""
    if "message_offsets" in layout.model_fields_set or not layout.epochs.onset:
        return []
    texts = pd.Series(list(recording.offsets), dtype=str)
    onsets = texts[find(texts, layout.epochs.onset)[0]]
    numbered = [(number, text) for text in onsets for number in recording.offsets[text]]
    # Codes are positive, and within one refresh of a screen the two readings give the same frame.
    if not numbered or min(numbered)[0] <= 0 or max(numbered)[0] <= _REFRESH_MS:
        return []
    message = "{} {}".format(*max(numbered))
    if len(find(pd.Series([message]), layout.epochs.onset)[0]):
        raise VeracityError(
            f"{recording.path}: epochs.onset fits {message!r} with its number and without. In study.yaml, state "
            "`message_offsets: false` if the number is a code, or `true` if it says how many ms late the message was"
        )
    return [  # without the number, so that all the files share one note
        f"{recording.path.name}: the number before the onset {min(onsets)!r} is read as its offset in ms. "
        "If it is a code, state `message_offsets: false`"
    ]


def _unmarked_ends(
    line: Timeline, marks: Marks, onset: np.ndarray, begin: np.ndarray, layout: Recordings
) -> np.ndarray:
    """With no message to end it, a trial lasts until the next onset, a pause in the recording, or its event's end."""
    since = onset if layout.epochs.onset else begin
    pauses = line.pauses(layout.longest_gap) + 2 * INSTANT
    stops = np.sort([*since[~np.isnan(since)], *pauses, np.inf])
    ends = stops[np.searchsorted(stops[:-1], since + INSTANT)]
    if layout.epochs.end and layout.epochs.start:
        next_start = np.where(marks.limit < len(line.messages), marks.limit, -1)
        ends = np.fmin(ends, line.at(next_start))
    if isinstance(layout, Bids) and "duration" in line.messages:
        durations = pd.to_numeric(line.messages["duration"], errors="coerce")
        lasts = durations.reindex(marks.onset).to_numpy(float)
        ends = np.where(lasts > 0, onset + lasts, ends)
    return ends


def _at_onset(column: Coded, line: Timeline, since: np.ndarray, until: np.ndarray, span: np.ndarray) -> np.ndarray:
    """What the samples say just after each onset; or else any row from the onset on, or any row of its span."""
    is_named = column.where(bool)
    rows = line.rows[is_named[line.rows]]
    times = line.time[rows]
    values = np.full(len(since), "", object)
    if not (len(rows) and len(since)):
        return values
    is_written_once = line.spans is None and len(rows) <= RUN * len(since)
    if is_written_once and times[0] < since[0] and times[-1] < since[-1]:  # ahead of its trial
        return column[rows[np.searchsorted(times, since) - 1]].texts()

    samples = line.samples[is_named[line.samples]]
    for among, earliest in ((samples, since + _SETTLED), (rows, since - INSTANT)):
        following = np.searchsorted(line.time[among], earliest)
        is_in_trial = np.append(line.time[among], np.nan)[following] < until - INSTANT
        fills = (values == "") & is_in_trial
        values[fills] = column[among[following[fills]]].texts()
    if line.spans is not None and (values == "").any():
        rows = rows[line.spans[rows] >= 0]
        rows = rows[np.argsort(line.spans[rows], kind="stable")]
        of_spans = Runs.of(column[rows], line.spans[rows]).first_names(line.spans.max() + 2)
        values = np.where(values == "", of_spans[span], values)
    return values
