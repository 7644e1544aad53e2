"""What timestamps say: the order of the samples, how often they were taken, and whether that can be right."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.study import limits
from veracity.study.clock import GAP
from veracity.study.layout import PER_SECOND, Table
from veracity.study.rows import Rows

REUSED = "If the name is used for two trials, list the columns that tell them apart in `columns.trial`"


@dataclass(frozen=True)
class Stream:
    """Samples that share a clock. `row` indexes `Rows`; `time` is in the file's unit; NaN is missing."""

    row: np.ndarray
    trial: np.ndarray
    time: np.ndarray
    pupils: dict[str, np.ndarray]

    def take(self, which: np.ndarray) -> "Stream":
        pupils = {eye: pupil[which] for eye, pupil in self.pupils.items()}
        return Stream(self.row[which], self.trial[which], self.time[which], pupils)

    @property
    def valid(self) -> np.ndarray:
        return np.logical_or.reduce([~np.isnan(pupil) for pupil in self.pupils.values()])

    @property
    def within(self) -> np.ndarray:
        """For each sample but the last, whether the next is in the same trial."""
        return self.trial[1:] == self.trial[:-1]


def put_in_order(stream: Stream, rows: Rows, layout: Table) -> Stream:
    """Sorted by trial and time, with one sample for each timestamp."""
    if (np.diff(stream.trial) < 0).any():
        stream = stream.take(np.argsort(stream.trial, kind="stable"))
    if (stream.within & (np.diff(stream.time) < 0)).any():
        _refuse_restarts(stream.take(stream.valid), rows, layout)
        stream = stream.take(np.lexsort((stream.time, stream.trial)))
    repeated = stream.within & (np.diff(stream.time) == 0)
    return _merge_repeats(stream, repeated, rows, layout) if repeated.any() else stream


def sampling_periods(stream: Stream, trials: int) -> np.ndarray:
    """(trials,), in the file's unit; NaN where a trial has one sample."""
    period, regular = _usual_step(stream, trials)
    if (regular < 0.98).any():
        # Rows for events and other sensors fall between the samples.
        between_valid, _ = _usual_step(stream.take(stream.valid), trials)
        enough = np.bincount(stream.trial, stream.valid, trials) >= 10
        period = np.where((regular < 0.98) & enough, between_valid, period)
    return period


def require_plausible(period: float, rows: Rows, layout: Table) -> None:
    def rate(unit: str) -> float:
        return PER_SECOND[unit] / period

    likely = [unit for unit in PER_SECOND if limits.SLOWEST_HZ / 1.01 <= rate(unit) <= limits.FASTEST_HZ * 1.01]
    if layout.time_unit not in likely:
        advice = f"`time_unit: {likely[0]}` gives {rate(likely[0]):.4g} Hz" if likely else "Is it the clock?"
        raise VeracityError(
            f"{rows.source.path}, column {layout.columns.time!r}: with `time_unit: {layout.time_unit}` the "
            f"sampling rate is {rate(layout.time_unit):,.6g} Hz, outside {limits.SLOWEST_HZ:g} to "
            f"{limits.FASTEST_HZ:g}. {advice}"
        )


def refuse_jumps(stream: Stream, rows: Rows, layout: Table) -> None:
    """A trial may lose rows, but not for very long, nor while another of the observer's takes place."""
    pause = np.where(stream.within, np.diff(stream.time), 0) / PER_SECOND[layout.time_unit]
    advice = f"{REUSED}; if samples were lost, raise `longest_gap`"
    jumps = [(int(at), advice) for at in np.flatnonzero(pause > layout.longest_gap)[:1]]
    starts = np.flatnonzero(np.append(True, ~stream.within))
    ends = np.append(starts[1:], len(stream.time))
    observer = pd.factorize(rows.trials["observer"])[0][stream.trial[starts]]
    first, last = stream.time[starts], stream.time[ends - 1]
    order = np.lexsort((first, observer))
    outer, inner = order[:-1], order[1:]
    nested = (observer[outer] == observer[inner]) & (first[outer] < first[inner]) & (last[inner] < last[outer])
    for a, b in zip(outer[nested], inner[nested], strict=True):
        at = starts[a] + np.searchsorted(stream.time[starts[a] : ends[a]], first[b])
        if stream.time[at] > last[b] > first[b]:
            jumps.append((int(at) - 1, REUSED))
    if jumps:
        at, advice = jumps[-1]
        raise _fault(stream, at + 1, rows, layout, f"jumps by {pause[at]:.4g} s", advice)


def _usual_step(stream: Stream, trials: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the steps that skip no sample, which undoes rounding; and the share that are not short."""
    within = stream.within
    steps, trial = np.diff(stream.time)[within], stream.trial[1:][within]
    median = pd.Series(steps).groupby(trial).median().reindex(range(trials)).to_numpy()[trial]
    single = steps < GAP * median
    with np.errstate(invalid="ignore"):
        mean = np.bincount(trial, steps * single, trials) / np.bincount(trial, single, trials)
        regular = np.bincount(trial, steps > 0.8 * median, trials) / np.bincount(trial, minlength=trials)
    return mean, regular


def _refuse_restarts(stream: Stream, rows: Rows, layout: Table) -> None:
    """A few long runs of rows that cover the same time are a restart. Shuffled rows make many short runs."""
    trials = len(rows.trials)
    back = stream.within & (np.diff(stream.time) < 0)
    woven = stream.within & (np.diff(np.lexsort((stream.time, stream.trial))) != 1)
    backs, weaves = (np.bincount(stream.trial[1:], mask, trials) for mask in (back, woven))
    restarted = (weaves > 20 * backs) & (backs > 0)
    if restarted.any():
        at = int((back & restarted[stream.trial[1:]]).argmax())
        raise _fault(stream, at + 1, rows, layout, "starts again", REUSED)


def _merge_repeats(stream: Stream, repeated: np.ndarray, rows: Rows, layout: Table) -> Stream:
    """Event rows repeat a timestamp with no value. So do neighbours at 2000 Hz on a clock of whole ms."""
    firsts = np.flatnonzero(np.append(True, ~repeated))
    lows = {eye: np.fmin.reduceat(pupil, firsts) for eye, pupil in stream.pupils.items()}
    highs = {eye: np.fmax.reduceat(pupil, firsts) for eye, pupil in stream.pupils.items()}
    pupils = {eye: (lows[eye] + highs[eye]) / 2 for eye in lows}
    merged = Stream(stream.row[firsts], stream.trial[firsts], stream.time[firsts], pupils)
    clash = np.logical_or.reduce([lows[eye] < highs[eye] for eye in lows])
    steps = np.diff(merged.time)[merged.within]
    if len(steps) and np.median(steps) <= 1.001e-3 * PER_SECOND[layout.time_unit]:
        clash &= np.maximum.reduceat(stream.row, firsts) - np.minimum.reduceat(stream.row, firsts) > 4
    if clash.any():
        at = firsts[clash.argmax()] + 1
        raise _fault(stream, at, rows, layout, f"gives {stream.time[at]:.15g} for two samples", REUSED)
    return merged


def _fault(stream: Stream, at: int, rows: Rows, layout: Table, problem: str, advice: str) -> VeracityError:
    place = rows.place(stream.row[at], layout.columns.time)
    return VeracityError(f"{place}: the clock of {rows.name(stream.trial[at])} {problem}. {advice}")
