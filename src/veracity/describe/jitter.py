"""Timestamps that are times of arrival: they jitter or come in bursts, though the tracker sampled evenly."""

from dataclasses import replace

import numpy as np

from veracity.io import limits
from veracity.io.recording import EYES, Recording

REACH = 16  # samples within which a late one is caught up with
SMOOTHING = 120  # samples over which delays are averaged


def with_steady_clock(recording: Recording, *, row_an_eye: bool) -> Recording:
    """A table's recording, with its samples evenly spaced if their timestamps jitter."""
    time, own = recording.time, {eye: rows for eye, rows in recording.sampled.items() if eye in EYES}
    masks = {id(mask): eye for eye, mask in reversed(own.items())}
    for eye in reversed(masks.values()):
        if not _are_readings_of_one_sample(recording, own[eye], row_an_eye):
            moved = steadied(time, own[eye], recording.channels[eye])
            time = moved if len(masks) == 1 else np.where(own[eye], moved, time)
    if time is recording.time:
        return recording
    messages = recording.messages.assign(time=time[recording.messages.index])
    return replace(recording, time=time, messages=messages)


def _are_readings_of_one_sample(recording: Recording, own: np.ndarray, row_an_eye: bool) -> bool:
    """Rows that share a timestamp may be what two methods make of one image, and not two samples that came at once."""
    some = np.flatnonzero(own[:20_000])
    twins = np.diff(recording.time[some]) == 0
    if not len(twins) or twins.mean() < 0.4:
        return False
    return row_an_eye or any(np.diff(each.codes[some])[twins].all() for each in recording.columns.values())


def steadied(time: np.ndarray, sampled: np.ndarray, pupil: np.ndarray) -> np.ndarray:
    """`time`, with the `sampled` rows evenly spaced if they jitter. Any other row moves with the sample before it."""
    timed = sampled & ~np.isnan(time)
    stamps = time if timed.all() else time[timed]
    steps = np.diff(stamps)
    if len(steps) <= 2 * REACH or np.count_nonzero(steps < 0) > 0.05 * len(steps):
        return time
    some = steps if len(steps) < 20_000 else steps[: len(steps) // 1000 * 1000].reshape(20, -1)[:, :1000].ravel()
    ahead = some[some >= 0]
    typical, long = np.quantile(ahead, [0.5, 0.97])
    period = np.minimum(ahead, 2 * long).mean()
    bunched = (ahead < 0.45 * typical).mean() > 0.005 or typical < 0.3 * period or (ahead == 0).mean() > 0.005
    if not (bunched and long > 1.001 / 1000 and period * limits.FASTEST_HZ > 0.99):
        return time  # a clock of whole milliseconds is too coarse for 2,000 Hz, which is no jitter
    rows, joined = np.flatnonzero(timed), (steps >= 0) & (steps <= max(2 * long, 4 * period))
    if not _catches_up(np.where(joined, steps, period)) or _is_two_series(steps, pupil[rows], period):
        return time
    shift = np.zeros(len(rows))
    for run in np.split(np.arange(len(rows)), np.flatnonzero(~joined) + 1):
        shift[run] = _even(stamps[run] - stamps[run[0]], period) - (stamps[run] - stamps[run[0]])
    return time + shift[np.maximum(np.searchsorted(rows, np.arange(len(time)), side="right") - 1, 0)]


def _catches_up(steps: np.ndarray) -> bool:
    """A late sample is followed by early ones, so that the errors do not add up. Those of lost rows do."""
    clock = np.cumsum(steps)
    return bool(np.var(clock[REACH:] - clock[:-REACH]) < 0.4 * REACH * np.var(steps))


def _is_two_series(steps: np.ndarray, pupil: np.ndarray, period: float) -> bool:
    """Rows in pairs may be copies, or two eyes or trials woven together, and not one sample after another."""
    changes, close = np.abs(np.diff(pupil)), steps < 0.1 * period
    known = ~np.isnan(changes)
    if close.mean() < 0.4 or not (known & close).any() or not (known & ~close).any():
        return False
    second = np.abs(pupil[2:] - pupil[:-2])
    copies = (steps[close] == 0).all() and not changes[known & close].any()
    return bool(copies or np.median(changes[known & close]) > 3 * np.nanmedian(np.append(second, 0)) > 0)


def _even(stamps: np.ndarray, period: float) -> np.ndarray:
    """From 0. A moving mean of the delays is kept, so that samples stay beside their messages if the rate drifts."""
    index = np.arange(len(stamps))
    if len(stamps) <= 2 * REACH:
        return index * min(period, stamps[-1] / max(index[-1], 1) or period)
    centred = index - index.mean()
    line = index * ((centred * stamps).sum() / (centred * centred).sum())
    delays = np.append(0, np.cumsum(stamps - line))
    width = min(SMOOTHING, len(stamps))
    first = np.clip(index - width // 2, 0, len(stamps) - width)
    even = line + (delays[first + width] - delays[first]) / width
    return even - even[0]
