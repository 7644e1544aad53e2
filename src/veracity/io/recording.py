"""What a reader hands on: one file's samples on the tracker's clock, and its messages."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from veracity.io.columns import Coded

EYES = ("left", "right")
NO_MESSAGES = pd.DataFrame({"time": np.empty(0), "text": pd.array([], str)})


def in_stretches(time: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For each time, whether more of these stretches have begun by then than have ended."""
    return np.searchsorted(np.sort(starts), time) > np.searchsorted(np.sort(ends), time)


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
    place: Callable[[int, str], str] | None = None  # where a row's cell in a column is

    @property
    def is_sample(self) -> np.ndarray:
        """For each row, whether it is some channel's own."""
        return np.logical_or.reduce(list(self.sampled.values())) if self.sampled else np.ones(len(self.time), bool)

    def cell(self, row: int, column: str) -> str:
        return self.place(int(row), column) if self.place else f"{self.path}, at {self.time[row]:.3f} s"
