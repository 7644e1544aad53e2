"""What timestamps say: the order of the samples, how often they were taken, and whether that can be right."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from veracity.describe.jitter import slow_steps
from veracity.errors import VeracityError
from veracity.ingest.resample import GAP
from veracity.io import limits
from veracity.io.recording import EYES
from veracity.io.units import PER_SECOND
from veracity.sequences import ranges

REUSED = "If the name is used for two trials, list the columns that tell them apart in `columns.trial`"
LONGEST_PERIOD = 1.01 / limits.SLOWEST_HZ  # seconds, with room for a clock that is rounded
_TRACKERS_HZ = np.array([20, 25, 30, 40, 50, 60, 72, 90, 100, 120, 133, 150, 200, 240, 300, 500, 600, 1000, 1200, 2000])
_LONG_RUN = 20  # rows
_NOW_AND_THEN = 0.02  # of the timestamps
_NEIGHBOURS = 4  # rows

Fault = Callable[[int, int, str], VeracityError]  # from a row, its trial, and what the clock does there


@dataclass(frozen=True)
class Stream:
    """Samples that share their rows, in order of trial. NaN is missing."""

    row: np.ndarray
    trial: np.ndarray
    time: np.ndarray
    channels: dict[str, np.ndarray]

    def take(self, which: np.ndarray) -> "Stream":
        channels = {name: values[which] for name, values in self.channels.items()}
        return Stream(self.row[which], self.trial[which], self.time[which], channels)

    @property
    def within(self) -> np.ndarray:
        """For each sample but the last, whether the next is in the same trial."""
        return self.trial[1:] == self.trial[:-1]

    def by_time(self) -> "Stream":
        is_sorted = (np.diff(self.time)[self.within] >= 0).all()
        return self if is_sorted else self.take(np.lexsort((self.time, self.trial)))


def put_in_order(stream: Stream, per_second: float, fault: Fault) -> Stream:
    """Sorted by time within each trial, with one sample for each timestamp."""
    if (stream.within & (stream.time[1:] < stream.time[:-1])).any():
        _refuse_restarts(stream, fault)
        stream = stream.by_time()
    repeated = stream.within & (stream.time[1:] == stream.time[:-1])
    return _merge_repeats(stream, repeated, per_second, fault) if repeated.any() else stream


def extents(stream: Stream, trials: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each trial's first and last time, which are NaN if it has no row, and its number of rows."""
    bounds = np.searchsorted(stream.trial, np.arange(trials + 1, dtype=stream.trial.dtype))
    counts = np.diff(bounds)
    first = np.full(trials, np.nan)
    last = np.full(trials, np.nan)
    if (filled := counts > 0).any():
        first[filled] = np.fmin.reduceat(stream.time, bounds[:-1][filled])
        last[filled] = np.fmax.reduceat(stream.time, bounds[:-1][filled])
    return first, last, counts


def sampling_periods(stream: Stream, trials: int) -> np.ndarray:
    """Each trial's mean step among those that skip no sample, which undoes rounding; NaN if it has one sample."""
    within = stream.within
    steps = np.diff(stream.time)[within]
    if not len(steps) or steps.max() < GAP * steps.min():
        first, last, counts = extents(stream, trials)
        return (last - first) / np.where(counts > 1, counts - 1, np.nan)
    trial = stream.trial[1:][within]
    adjacent = np.abs(np.diff(stream.row))[within] == 1
    # Where most samples are empty cells, the usual step skips some. The step to the next row does not.
    has_few_adjacent = 10 * np.bincount(trial, adjacent, trials) < np.bincount(trial, minlength=trials)
    telling = adjacent | has_few_adjacent[trial]
    median = pd.Series(steps[telling]).groupby(trial[telling]).median().reindex(range(trials)).to_numpy()
    single = steps < GAP * median[trial]
    with np.errstate(invalid="ignore"):
        return np.bincount(trial, steps * single, trials) / np.bincount(trial, single, trials)


def with_slow_stretches_filled(stream: Stream, period: np.ndarray, is_uneven: bool) -> Stream:
    """Where samples were logged more slowly than at their trial's `period`, with more on the lines between them.

    If the user states that the rate `is_uneven`, that is every long step within the slowest rate.
    """
    steps = np.diff(stream.time)
    is_long = steps >= GAP * np.fmin.reduce(period, initial=np.inf)
    is_long &= stream.within
    if not is_long.any():
        return stream
    is_long[is_long] = steps[is_long] >= GAP * period[stream.trial[1:][is_long]]
    is_long &= steps <= LONGEST_PERIOD
    slow = np.flatnonzero(is_long) if is_uneven else slow_steps(steps, is_long)
    if not len(slow):
        return stream
    pieces = np.round(steps[slow] / period[stream.trial[slow]]).astype(np.int64)
    before = np.repeat(slow, pieces - 1)
    share = ranges(np.ones_like(pieces), pieces - 1) / np.repeat(pieces, pieces - 1)

    def filled(values: np.ndarray) -> np.ndarray:
        between = values[before] + share * (values[before + 1] - values[before])
        return np.insert(values, before + 1, between)

    row = np.insert(stream.row, before + 1, stream.row[before])
    trial = np.insert(stream.trial, before + 1, stream.trial[before])
    return Stream(row, trial, filled(stream.time), {name: filled(values) for name, values in stream.channels.items()})


def require_plausible(period: float, unit: str | None, place: str) -> None:
    if limits.SLOWEST_HZ / 1.01 <= 1 / period <= limits.FASTEST_HZ * 1.01:
        return
    rates = {other: PER_SECOND[other] / PER_SECOND[unit] / period for other in PER_SECOND} if unit else {}
    usual = [
        f"`time_unit: {other}` gives {rate:.4g} Hz"
        for other, rate in rates.items()
        if np.abs(rate / _TRACKERS_HZ - 1).min() < 0.05
    ]
    advice = f"{' and '.join(usual)}: take the unit that gives your tracker's rate. If none does, is" if usual else "Is"
    raise VeracityError(
        f"{place}: with `time_unit: {unit}` the sampling rate is {1 / period:,.6g} Hz, outside "
        f"{limits.SLOWEST_HZ:g} to {limits.FASTEST_HZ:g}. {advice} this column the tracker's clock?"
    )


def refuse_jumps(stream: Stream, trials: int, longest_gap: float, fault: Fault) -> None:
    """A trial may lose rows, but not for very long, nor while another of the observer's takes place."""
    pause = np.where(stream.within, np.diff(stream.time), 0)
    advice = f"{REUSED}; if samples were lost, raise `longest_gap`"
    jumps = [(int(at), advice) for at in np.flatnonzero(pause > longest_gap)[:1]]
    first, last, counts = extents(stream, trials)
    starts = np.cumsum(counts) - counts
    order = np.argsort(first)
    earlier = order[:-1]
    later = order[1:]
    is_nested = (first[earlier] < first[later]) & (last[later] < last[earlier])
    for outer, inner in zip(earlier[is_nested], later[is_nested], strict=True):
        times = stream.time[starts[outer] : starts[outer] + counts[outer]]
        at = starts[outer] + np.searchsorted(times, first[inner])
        if stream.time[at] > last[inner] > first[inner]:
            jumps.append((int(at) - 1, REUSED))
    if jumps:
        at, advice = jumps[-1]
        raise fault(stream.row[at + 1], stream.trial[at], f"jumps by {pause[at]:.4g} s. {advice}")


def _refuse_restarts(stream: Stream, fault: Fault) -> None:
    """A few long runs of rows that cover the same time are a restart. Shuffled rows make many short runs."""
    back = stream.within & (np.diff(stream.time) < 0)
    woven = stream.within & (np.diff(np.lexsort((stream.time, stream.trial))) != 1)
    backs = np.bincount(stream.trial[1:], back)
    weaves = np.bincount(stream.trial[1:], woven)
    restarted = (weaves > _LONG_RUN * backs) & (backs > 0)
    if restarted.any():
        at = int((back & restarted[stream.trial[1:]]).argmax()) + 1
        raise fault(stream.row[at], stream.trial[at], f"starts again. {REUSED}")


def _merge_repeats(stream: Stream, repeated: np.ndarray, per_second: float, fault: Fault) -> Stream:
    """Neighbours share a timestamp at 2,000 Hz on a clock of whole ms, and now and then on any coarse clock."""
    firsts = np.flatnonzero(np.append(True, ~repeated))
    lows = {name: np.fmin.reduceat(values, firsts) for name, values in stream.channels.items()}
    highs = {name: np.fmax.reduceat(values, firsts) for name, values in stream.channels.items()}
    means = {name: (lows[name] + highs[name]) / 2 for name in lows}
    merged = Stream(stream.row[firsts], stream.trial[firsts], stream.time[firsts], means)
    clash = np.logical_or.reduce([lows[eye] < highs[eye] for eye in EYES if eye in lows])
    steps = np.diff(merged.time)[merged.within]
    is_coarse = len(steps) > 0 and np.median(steps) <= 1.001e-3
    if is_coarse:
        rows_apart = np.maximum.reduceat(stream.row, firsts) - np.minimum.reduceat(stream.row, firsts)
        clash &= rows_apart > _NEIGHBOURS
    elif clash.mean() < _NOW_AND_THEN:  # a computer that stalls stamps all the rows that waited alike
        rows_to_next = np.append(np.abs(np.diff(stream.row)) * repeated, 0)
        clash &= np.maximum.reduceat(rows_to_next, firsts) > _NEIGHBOURS
    if clash.any():
        at = firsts[clash.argmax()] + 1
        problem = f"gives {stream.time[at] * per_second:.15g} for two samples"
        advice = f"{REUSED}. If each eye or method has rows of its own, use `columns.eye` or `keep`"
        raise fault(stream.row[at], stream.trial[at], f"{problem}. {advice}")
    return merged
