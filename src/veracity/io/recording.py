"""What a reader hands on: one file's samples on the tracker's clock, and its messages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from veracity.io.coded import Coded

EYES = ("left", "right")
BEGIN, END = "recording.begin", "recording.end"  # the messages around each stretch of recording
NO_MESSAGES = pd.DataFrame({"time": np.empty(0), "text": pd.array([], str)})


def in_stretches(time: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For each time, whether more of these stretches have begun by then than have ended."""
    begun = np.searchsorted(np.sort(starts), time)
    ended = np.searchsorted(np.sort(ends), time)
    return begun > ended


def mean_of_seen(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The mean of two eyes' values, or the one that is not NaN."""
    return (np.fmin(first, second) + np.fmax(first, second)) / 2


def as_messages(sent: Sequence[tuple[float, str]]) -> pd.DataFrame:
    """A recording's table of messages, in order of time, from the time and the text of each."""
    times = np.array([time for time, _ in sent], float)
    texts = pd.array([text for _, text in sent], str)
    messages = pd.DataFrame({"time": times, "text": texts})
    return messages.sort_values("time", kind="stable", ignore_index=True)


@dataclass(frozen=True)
class Recording:
    """Values are as the file has them, with NaN where the tracker says that it saw nothing.

    A table gives a recording for each observer, with its rows in the file's order, and fills `sampled` and `columns`.
    Its messages are indexed by their rows.
    """

    path: Path
    time: np.ndarray  # (samples,) seconds on the tracker's clock, which jumps where recording paused
    channels: dict[str, np.ndarray]  # (samples,) each: any of `left`, `right`, and gaze as `x` and `y`
    messages: pd.DataFrame  # `time` on the same clock, `text`, and any values that come with a message
    notes: list[str] = field(default_factory=list)
    sampled: dict[str, np.ndarray] = field(default_factory=dict)  # a channel's own rows, if others are events
    columns: dict[str, Coded] = field(default_factory=dict)  # what else each row says
    absent: dict[str, str] = field(default_factory=dict)  # for each column that was not found, the complaint
    facts: dict[str, Any] = field(default_factory=dict)  # what the file says of itself, by the keys of study.yaml
    variables: dict[str, str] = field(default_factory=dict)  # values that all its trials share, such as a group
    offsets: dict[str, set[int]] = field(default_factory=dict)  # by a message's text, numbers read as its offset
    untracked: dict[str, np.ndarray] = field(default_factory=dict)  # by eye, the rows in which it was not recorded
    refits: np.ndarray = field(default_factory=lambda: np.empty(0))  # times at which a new eye model makes sizes step
    place: Callable[[int, str], str] | None = None  # where a row's cell in a column is

    @property
    def is_sample(self) -> np.ndarray:
        """For each row, whether it is some channel's own."""
        if not self.sampled:
            return np.ones(len(self.time), bool)
        return np.logical_or.reduce(list(self.sampled.values()))

    def cell(self, row: int, column: str) -> str:
        """Where a row's value is, for an error message."""
        if self.place:
            return self.place(int(row), column)
        return f"{self.path}, at {self.time[row]:.3f} s"
