"""A recording's trials as its file gives them, before any label or filter, so that those can change cheaply."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

Columns = dict[str, np.ndarray]  # with a file for each trial, making data frames would take longer than the reading


@dataclass
class Found:
    """The arrays have an entry for each trial. Values are texts, and "" is none."""

    reason: np.ndarray  # why it cannot be read, or ""
    onset: np.ndarray  # on the recording's clock; NaN if no message gives it
    times: np.ndarray = field(default_factory=lambda: np.empty(0))  # the onset, or else the first sample
    path: Path = Path()
    identity: str = ""  # tells it from the file's other recordings
    in_path: dict[str, str] = field(default_factory=dict)  # the names that the file's path gives
    columns: Columns = field(default_factory=dict)  # those of a table that study.yaml names
    variables: Columns = field(default_factory=dict)  # all that messages and sidecars give
    captured: Columns = field(default_factory=dict)  # the names that patterns took from messages
    events: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)  # each one's trial and time
    absent: dict[str, str] = field(default_factory=dict)  # for each column that was not found, the complaint
    faults: dict[int, tuple[str, str]] = field(default_factory=dict)  # by trial, a cell and what is wrong, if wanted
    of_rows: dict[str, list[str]] = field(default_factory=dict)  # columns that speak of single rows; values if ruled
    changing: list[str] = field(default_factory=list)  # columns with two values in some trial
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.reason)

    def blanks(self) -> np.ndarray:
        return np.full(len(self), "", object)


@dataclass(frozen=True)
class Chosen:
    """One recording's trials, with an entry for each that was found."""

    names: Columns  # by role, and `order` if a column gives it
    reason: np.ndarray  # why it is left out, or ""
    variables: Columns = field(default_factory=dict)


@dataclass(frozen=True)
class TrialRows:
    """Which of a recording's rows each trial has. Trials may share rows."""

    rows: np.ndarray  # in order of trial
    trial: np.ndarray  # for each of `rows`
    stopped: np.ndarray | None = None  # for each trial, when the recording stopped, if its window may outlast that

    def where(self, stays: np.ndarray) -> "TrialRows":
        return TrialRows(self.rows[stays], self.trial[stays], self.stopped)

    def of_trials(self, chosen: np.ndarray) -> "TrialRows":
        """With only the `chosen` trials, numbered afresh."""
        if chosen.all():
            return self
        stays = chosen[self.trial]
        numbers = np.cumsum(chosen, dtype=np.int32) - 1
        stopped = None if self.stopped is None else self.stopped[chosen]
        return TrialRows(self.rows[stays], numbers[self.trial[stays]], stopped)
