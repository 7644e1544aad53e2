"""Samples whose timestamps are times of arrival, spaced evenly, as the tracker took them."""

from dataclasses import replace

import numpy as np

from veracity.describe import jitter
from veracity.io.layouts import Tables
from veracity.io.recording import EYES, Recording
from veracity.io.settings import Recordings

SMOOTHING = 120  # samples over which delays are averaged
_ADDS_UP = (
    "its delays add up, as where rows are lost or the rate varies, so `timestamps: arrival` moves samples far from "
    "their times. Name the tracker's own clock, or state `timestamps: exact` for lost rows, `uneven` for a varying rate"
)


def with_steady_clock(recording: Recording, layout: Recordings, timestamps: str | None) -> tuple[Recording, str | None]:
    """The recording, and its kind of `timestamps`. If that is None, they show it, unless there are too few."""
    is_table = isinstance(layout, Tables)
    row_an_eye = isinstance(layout, Tables) and bool(layout.columns.eye)
    if timestamps is None and not is_table:  # a tracker's own files have its own clock
        timestamps = "exact"
    if timestamps in ("exact", "uneven"):
        return recording, timestamps
    masks: dict[int, tuple[str, np.ndarray]] = {}
    for eye in filter(recording.channels.__contains__, EYES):
        mask = recording.sampled.get(eye)
        masks.setdefault(id(mask), (eye, np.ones(len(recording.time), bool) if mask is None else mask))

    time = recording.time
    found = timestamps
    for eye, mask in masks.values():
        rows = np.flatnonzero(mask & ~np.isnan(time))
        steps = np.diff(time[rows])
        if not jitter.can_tell(steps):
            continue
        if not (timestamps or jitter.are_arrivals(recording, eye, rows, row_an_eye=row_an_eye)):
            found = found or "exact"
            continue
        found = "arrival"
        moved = _steadied(time, rows)
        if timestamps and _is_misplaced(steps, (moved - time)[rows]):  # inference has checked this already
            recording.notes.append(f"{recording.path.name}: {_ADDS_UP}")
        time = moved if len(masks) == 1 else np.where(mask, moved, time)
    if time is recording.time:
        return recording, found
    messages = recording.messages
    if is_table:  # whose messages are rows of it
        messages = messages.assign(time=time[messages.index])
    return replace(recording, time=time, messages=messages), found


def _is_misplaced(steps: np.ndarray, shifts: np.ndarray) -> bool:
    """Whether spacing the samples evenly moved one by over a period, for delays that are never caught up with."""
    return bool(np.abs(shifts).max() > jitter.usual_steps(steps)[0]) and not jitter.catches_up(steps)


def _steadied(time: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`time`, with these rows evenly spaced between their gaps. Any other row moves with the sample before it."""
    stamps = time[rows]
    steps = np.diff(stamps)
    period = jitter.usual_steps(steps)[0]
    breaks = np.flatnonzero(~jitter.unbroken(steps)) + 1
    runs = [run - run[0] for run in np.split(stamps, breaks)]
    shifts = np.concatenate([_even(run, period) - run for run in runs])
    sample_before = np.searchsorted(rows, np.arange(len(time)), side="right") - 1
    return time + shifts[np.maximum(sample_before, 0)]


def _even(stamps: np.ndarray, period: float) -> np.ndarray:
    """From 0. A moving mean of the delays is kept, so that samples stay beside their messages if the rate drifts."""
    index = np.arange(len(stamps))
    if len(stamps) <= 2 * jitter.CATCH_UP:
        mean_step = stamps[-1] / max(index[-1], 1)
        return index * min(period, mean_step or period)
    centred = index - index.mean()
    slope = (centred * stamps).sum() / (centred * centred).sum()
    line = index * slope
    summed_delays = np.append(0, np.cumsum(stamps - line))
    width = min(SMOOTHING, len(stamps))
    first = np.clip(index - width // 2, 0, len(stamps) - width)
    even = line + (summed_delays[first + width] - summed_delays[first]) / width
    return even - even[0]
