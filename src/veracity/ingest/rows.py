"""Trials that a table's columns name: which rows each has, and the one value that they give it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from itertools import groupby

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.io import limits
from veracity.io.columns import Coded
from veracity.io.layouts import Tables
from veracity.io.names import as_number, key
from veracity.io.recording import Recording
from veracity.io.table import BLANK, without_blanks

RUN = 5  # rows; fewer in a row are no showing of a stimulus
PAUSE = 0.1  # seconds of something else, after which a name is shown again


@dataclass
class Found:
    """A recording's trials before they are named and chosen. Trials may share rows."""

    rows: np.ndarray  # of the recording, in order of trial
    trial: np.ndarray  # for each of `rows`
    reason: np.ndarray  # for each trial, why it is left out, or ""
    onset: np.ndarray  # for each trial, on the recording's clock; NaN if no message gives it
    values: dict[str, np.ndarray] = field(default_factory=dict)  # a text for each trial, by column or variable
    captured: dict[str, np.ndarray] = field(default_factory=dict)  # likewise, what patterns took from messages
    notes: list[str] = field(default_factory=list)


def trial_of_rows(recording: Recording, layout: Tables) -> np.ndarray:
    """Each row's trial, numbered from 0 in the order of the file; -1 between trials."""
    columns, sampled = layout.columns, recording.is_sample
    parts = [recording.columns[name] for name in columns.trial or () if name in recording.columns]
    if not parts:
        return np.zeros(len(sampled), np.int32)
    names = reduce(Coded.join, map(without_blanks, parts))
    named = names.where(bool)
    named &= ~np.isnan(recording.time) | sampled
    is_counter = all(as_number(name) is not None for part in parts for name in part.names if key(name) not in BLANK)
    for block in filter(None, map(recording.columns.get, columns.block or ())):
        if (block.where(bool) | ~named).all():
            names = names.join(block)
    limits.refuse_above(limits.TRIALS, len(names.names), "trials", recording.path, "Is `columns.trial` right?")
    trial = np.where(named, names.codes, -1)
    if sampled.any() and named.any() and not (named & sampled).any():
        trial = _from_event_rows(trial, recording.time)
    elif not is_counter or columns.trial == columns.stimulus:
        trial = _each_showing(trial, recording.time, sampled | named)
    shown = pd.unique(trial[np.diff(trial, prepend=-1) != 0])
    numbers = np.full(trial.max(initial=-1) + 2, -1, np.int32)
    numbers[shown[shown >= 0]] = np.arange(np.count_nonzero(shown >= 0))
    return numbers[trial]


def _from_event_rows(names: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Only events have a name. It holds from the first of them to the last, or else until another name."""
    events = np.flatnonzero((names >= 0) & ~np.isnan(time))
    runs = [list(run) for _, run in groupby(events[np.argsort(time[events], kind="stable")], names.__getitem__)]
    # One stimulus that is shown twice running has twice the events of the others.
    sizes = np.array([len(run) for run in runs])
    if (sizes % sizes.min() == 0).all() and (sizes.min() > 1 or np.median(sizes) < 2):
        runs = [run[at : at + sizes.min()] for run in runs for at in range(0, len(run), sizes.min())]
    starts, lasts = (time[[run[end] for run in runs]] for end in (0, -1))
    nexts = np.append(starts[1:], np.nanmax(time))
    # Events that follow each other at once, as StartSlide and StartMedia do, open a trial and do not close it.
    ends = np.where(lasts - starts < np.minimum(1, 0.1 * (nexts - lasts)), np.inf, lasts)
    trial = np.searchsorted(starts, time, side="right") - 1
    trial[~(time <= ends[trial])] = -1
    for number, run in enumerate(runs):
        trial[run] = number
    return trial


def _each_showing(names: np.ndarray, time: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A name that comes back after something else starts a new trial."""
    rows = np.flatnonzero(counts & ~np.isnan(time))
    runs = names[rows[np.diff(names[rows], prepend=-2) != 0]]
    if len(np.unique(runs[runs >= 0])) == np.count_nonzero(runs >= 0):
        return names
    by_time = rows[np.argsort(time[rows], kind="stable")]
    for order in (by_time, rows):
        starts = np.flatnonzero(np.diff(names[order], prepend=-2))
        if RUN * len(starts) > len(order):
            continue  # trials are woven together in this order, as they are by time on a clock that restarts
        trial, count = names.copy(), names.max() + 1
        latest: dict[int, tuple[int, float]] = {}
        for run in np.split(order, starts[1:]):
            if (name := names[run[0]]) < 0:
                continue
            number, ended = latest.get(name, (name, np.nan))
            again = time[run[0]] > ended + PAUSE if order is by_time else time[run[0]] < ended - PAUSE
            if again and len(run) >= RUN:
                number, count = count, count + 1
            trial[run], latest[name] = number, (number, time[run[-1]])
        return trial
    return names


def first_names(column: Coded, trial: np.ndarray, trials: int) -> np.ndarray:
    """The first name in each trial's rows, which are in order of trial; "" if they have none."""
    changes = _changes(column, trial)[::-1]
    names = np.full(trials, "", object)
    names[trial[changes]] = column[changes].texts()
    return names


def require_one_name(column: Coded, trial: np.ndarray, fault: Callable[[int, str, str], VeracityError]) -> None:
    """A trial's rows may leave a column blank, but not disagree."""
    changes = _changes(column, trial)
    differs = (np.diff(trial[changes]) == 0) & (np.diff(column.codes[changes]) != 0)
    if differs.any():
        first, second = changes[differs.argmax() :][:2]
        raise fault(second, *column[np.array([first, second])].texts())


def mean_numbers(column: Coded, trial: np.ndarray, trials: int) -> np.ndarray | None:
    """Each trial's mean, as text, if the column holds numbers that vary within a trial."""
    numbers = [np.nan if key(name) in BLANK else as_number(name) for name in column.names]
    if None in numbers or np.diff(trial[_changes(column, trial)]).all():
        return None
    values = np.array(numbers, float)[column.codes]
    known = ~np.isnan(values)
    sums, counts = np.bincount(trial[known], values[known], trials), np.bincount(trial[known], minlength=trials)
    means = [f"{total / count:.12g}" if count else "" for total, count in zip(sums, counts, strict=True)]
    return np.array(means, object)


def _changes(column: Coded, trial: np.ndarray) -> np.ndarray:
    """The rows with a name that the row before, in the same trial, does not have."""
    differs = (column.codes[1:] != column.codes[:-1]) | (trial[1:] != trial[:-1])
    rows = np.flatnonzero(np.append(len(trial) > 0, differs))
    return rows[column[rows].where(bool)]
