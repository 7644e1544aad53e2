"""A recording on a clock that only runs forwards, on which windows can be cut."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.io.recording import END, Recording
from veracity.io.table import RESTART

INSTANT = 1e-6  # seconds; closer times are the same
_APART = 1000  # seconds between stretches that had the same timestamps


@dataclass(frozen=True)
class Timeline:
    time: np.ndarray  # of each row
    rows: np.ndarray  # in order of time
    samples: np.ndarray  # those of them that are no events
    messages: pd.DataFrame  # in order of time
    spans: np.ndarray | None  # each row's trial by the table's columns, numbered in order of time

    @classmethod
    def of(cls, recording: Recording, spans: np.ndarray | None) -> "Timeline":
        """Where a table's clock starts again, its stretches are laid far apart."""
        time = recording.time
        messages = recording.messages
        stretches = between_restarts(recording) if spans is None else spans
        if stretches is not None and _overlap(np.where(recording.is_sample, time, np.nan), stretches):
            if (messages.index < 0).any():
                raise VeracityError(f"{recording.path}: its clock starts again, so times in `events` fit no one trial")
            owner = pd.Series(np.where(stretches >= 0, stretches, np.nan)).bfill().ffill().to_numpy()
            added = owner * np.ceil(np.nanmax(time) - np.nanmin(time) + _APART)
            time = time + added
            messages = messages.assign(time=messages["time"] + added[messages.index])
        if spans is not None:
            ends = span_extents(time, spans)[1][:-1]
            ranks = np.argsort(np.argsort(ends))
            spans = np.append(ranks, -1)[spans]
        timed = np.count_nonzero(~np.isnan(time))
        rows = np.argsort(time, kind="stable")[:timed]
        messages = messages.sort_values("time", kind="stable", ignore_index=True)
        return cls(time, rows, rows[recording.is_sample[rows]], messages, spans)

    @cached_property
    def row_times(self) -> np.ndarray:
        return self.time[self.rows]

    @cached_property
    def step(self) -> float:
        """Roughly the time between samples, even if they come in pairs."""
        stamps = self.time[self.samples[:10_000]]
        return float(np.median(stamps[2:] - stamps[:-2])) / 2 if len(stamps) > 2 else 0

    def at(self, positions: np.ndarray) -> np.ndarray:
        """The times of these messages; NaN for the position -1."""
        return np.append(self.messages["time"].to_numpy(float), np.nan)[positions]

    def next_sample(self, times: np.ndarray) -> np.ndarray:
        stamps = self.time[self.samples]
        return np.append(stamps, np.nan)[np.searchsorted(stamps, times - INSTANT)]

    def pauses(self, longest_gap: float) -> np.ndarray:
        """The times at which the tracker says that it stopped, or after which there is long no row."""
        said = self.at(np.flatnonzero(self.messages["text"] == END))
        return np.append(said, self.row_times[:-1][np.diff(self.row_times) > longest_gap])

    def stopped(self, onsets: np.ndarray, trial_ends: np.ndarray, longest_gap: float) -> np.ndarray:
        """For each onset, the last row before the recording stops: at a pause, or at a gap after a table's trial."""
        times = self.row_times
        if not len(times):
            return onsets
        trial_ends = trial_ends[~np.isnan(trial_ends)]
        gaps_after = self.next_sample(trial_ends + 2 * INSTANT) - trial_ends
        stops = np.sort([*self.pauses(longest_gap), *trial_ends[gaps_after > 2.5 * self.step], np.inf])
        following = stops[np.searchsorted(stops[:-1], onsets + INSTANT)]
        last_rows = np.searchsorted(times, following + INSTANT) - 1
        return times[np.maximum(last_rows, 0)]


def between_restarts(recording: Recording) -> np.ndarray | None:
    """Each row's stretch, if the samples' clock now and then goes back. A message may open a stretch."""
    samples = np.flatnonzero(recording.is_sample)
    lasts = np.flatnonzero(np.diff(recording.time[samples]) < -RESTART)
    is_shuffled = 10 * len(lasts) >= len(samples)
    if is_shuffled or not len(lasts):
        return None
    stretches = np.zeros(len(recording.time), np.int32)
    for last, following in zip(samples[lasts], samples[lasts + 1], strict=True):
        has_gone_back = recording.time[last : following + 1] < recording.time[last] - RESTART
        stretches[last + has_gone_back.argmax()] = 1
    return np.cumsum(stretches, dtype=np.int32)


def span_extents(time: np.ndarray, spans: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each span's first and last time, and then NaN, for the span -1."""
    if spans is None:
        return np.full(1, np.nan), np.full(1, np.nan)
    extents = pd.Series(time).groupby(spans).agg(["min", "max"])
    extents = extents.reindex(range(spans.max(initial=-1) + 2))
    return extents["min"].to_numpy(), extents["max"].to_numpy()


def _overlap(time: np.ndarray, stretches: np.ndarray) -> bool:
    starts, ends = span_extents(time, stretches)
    order = np.argsort(starts[:-1])
    return bool((starts[order][1:] < ends[order][:-1]).any())
