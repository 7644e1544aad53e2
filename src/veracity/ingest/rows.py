"""Trials that a table's columns name: which rows each has, and the values that they give it."""

from dataclasses import dataclass
from functools import reduce
from itertools import groupby

import numpy as np
import pandas as pd

from veracity.io import limits
from veracity.io.coded import Coded
from veracity.io.layouts import Tables
from veracity.io.names import as_number, key
from veracity.io.recording import Recording
from veracity.io.table import BLANK, without_blanks

RUN = 5  # rows; fewer in a row are no showing of a stimulus
PAUSE = 0.1  # seconds of something else, after which a name is shown again


@dataclass(frozen=True)
class Runs:
    """A column whose rows are in order of trial, with each run of one name in one trial given once."""

    names: Coded
    trial: np.ndarray
    first: np.ndarray  # where it begins among the rows
    length: np.ndarray

    @classmethod
    def of(cls, column: Coded, trial: np.ndarray) -> "Runs":
        changes = (column.codes[1:] != column.codes[:-1]) | (trial[1:] != trial[:-1])
        first = np.flatnonzero(np.append(len(trial) > 0, changes))
        return cls(column[first], trial[first], first, np.diff(first, append=len(trial)))

    @property
    def varies(self) -> bool:
        """Whether some trial's rows differ, if only by blanks."""
        return bool((np.diff(self.trial) == 0).any())

    def renamed(self, names: Coded) -> "Runs":
        """With other names, and without the runs that then have none."""
        stays = names.where(bool)
        return Runs(names[stays], self.trial[stays], self.first[stays], self.length[stays])

    def first_names(self, trials: int) -> np.ndarray:
        """Each trial's first name; "" if it has none."""
        named = self.renamed(self.names)
        names = np.full(trials, "", object)
        names[named.trial[::-1]] = named.names.texts()[::-1]
        return names

    def changes(self) -> np.ndarray:
        """The runs whose name differs from the one before in the same trial."""
        differs = (np.diff(self.trial) == 0) & (np.diff(self.names.codes) != 0)
        return np.flatnonzero(differs) + 1

    def means(self, trials: int) -> np.ndarray | None:
        """Each trial's mean, as text, if the names are numbers."""
        numbers = [as_number(name) if name else np.nan for name in self.names.names]
        if None in numbers:
            return None
        values = np.array(numbers, float)[self.names.codes]
        sums = np.bincount(self.trial, values * self.length, trials)
        counts = np.bincount(self.trial, self.length, trials)
        means = [f"{total / count:.12g}" if count else "" for total, count in zip(sums, counts, strict=True)]
        return np.array(means, object)


def trial_of_rows(recording: Recording, layout: Tables) -> np.ndarray:
    """Each row's trial, numbered from 0 in the order of the file; -1 between trials."""
    columns = layout.columns
    is_sample = recording.is_sample
    parts = [recording.columns[name] for name in columns.trial or () if name in recording.columns]
    if not parts:
        return np.zeros(len(is_sample), np.int32)
    names = reduce(Coded.join, map(without_blanks, parts))
    is_named = names.where(bool) & (is_sample | ~np.isnan(recording.time))
    for block in filter(None, map(recording.columns.get, columns.block or ())):
        if (block.where(bool) | ~is_named).all():
            names = names.join(block)
    limits.refuse_above(limits.TRIALS, len(names.names), "trials", recording.path, "Is `columns.trial` right?")

    trial = np.where(is_named, names.codes, -1)
    is_counter = all(as_number(name) is not None for part in parts for name in part.names if key(name) not in BLANK)
    if is_sample.any() and is_named.any() and not (is_named & is_sample).any():
        trial = _from_event_rows(trial, recording.time)
    elif not is_counter or columns.trial == columns.stimulus:
        trial = _each_showing(trial, recording.time, is_sample | is_named)

    shown = pd.unique(trial[np.diff(trial, prepend=-1) != 0])
    shown = shown[shown >= 0]
    numbers = np.full(trial.max(initial=-1) + 2, -1, np.int32)
    numbers[shown] = np.arange(len(shown))
    return numbers[trial]


def _from_event_rows(names: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Only events have a name. It holds from the first of them to the last, or else until another name."""
    events = np.flatnonzero((names >= 0) & ~np.isnan(time))
    events = events[np.argsort(time[events], kind="stable")]
    runs = [list(run) for _, run in groupby(events, names.__getitem__)]
    # One stimulus that is shown twice running has twice the events of the others.
    sizes = np.array([len(run) for run in runs])
    fewest = sizes.min()
    if (sizes % fewest == 0).all() and (fewest > 1 or np.median(sizes) < 2):
        runs = [run[at : at + fewest] for run in runs for at in range(0, len(run), fewest)]

    starts = time[[run[0] for run in runs]]
    lasts = time[[run[-1] for run in runs]]
    until_next = np.append(starts[1:], np.nanmax(time)) - lasts
    # Events that follow each other at once, as StartSlide and StartMedia do, open a trial and do not close it.
    only_open = lasts - starts < np.minimum(1, until_next / 10)
    ends = np.where(only_open, np.inf, lasts)
    trial = np.searchsorted(starts, time, side="right") - 1
    trial[~(time <= ends[trial])] = -1
    for number, run in enumerate(runs):
        trial[run] = number
    return trial


def _each_showing(names: np.ndarray, time: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A name that comes back after something else starts a new trial. Only the rows that `counts` flags decide."""
    rows = np.flatnonzero(counts & ~np.isnan(time))
    shown = names[rows[np.diff(names[rows], prepend=-2) != 0]]
    shown = shown[shown >= 0]
    if len(np.unique(shown)) == len(shown):
        return names
    by_time = rows[np.argsort(time[rows], kind="stable")]
    for order in (by_time, rows):
        starts = np.flatnonzero(np.diff(names[order], prepend=-2))
        is_woven = RUN * len(starts) > len(order)  # as trials are by time, on a clock that starts again
        if not is_woven:
            return _number_showings(names, time, np.split(order, starts[1:]), clock_runs_on=order is by_time)
    return names


def _number_showings(names: np.ndarray, time: np.ndarray, runs: list[np.ndarray], *, clock_runs_on: bool) -> np.ndarray:
    trial = names.copy()
    unused = names.max() + 1
    latest: dict[int, tuple[int, float]] = {}
    for run in runs:
        name = names[run[0]]
        if name < 0:
            continue
        number, ended = latest.get(name, (name, np.nan))
        since = time[run[0]] - ended
        is_shown_again = since > PAUSE if clock_runs_on else since < -PAUSE
        if is_shown_again and len(run) >= RUN:
            number = unused
            unused += 1
        trial[run] = number
        latest[name] = (number, time[run[-1]])
    return trial
