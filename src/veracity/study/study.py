"""The one type that holds trials, from reading to fitting."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from veracity.describe.fact import Fact
from veracity.errors import VeracityError
from veracity.sequences import ranges
from veracity.study import traced
from veracity.study.design import Design

EYES = ("left", "right")
NAMES = ("observer", "stimulus", "trial", "label")
SIMULATED_MARKER = "SIMULATED.txt"
FRAMES_AT_ONCE = 500_000


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Trials on an even clock: a table with a row a trial, and their frames end to end in named channels.

    `trials` always has these columns, and any others that the study names (`order`, `block`, `source`, variables):

    observer, trial       text; together they name the trial
    stimulus, label       text; empty where the study has none
    first_frame, frames   where the trial lies in each channel
    onset                 how many of its frames come before time zero
    has_left, has_right   whether the eye was recorded

    Trials that were read with `epochs.window_ms` also have `recorded`: the frames from the onset until the recording
    stopped.

    Each channel is one flat array with NaN for missing: `left` and `right`, gaze as `x` and `y`, and whatever a later
    step adds. Select trials as in pandas; each keeps its place in the index:

    >>> study = vr.simulate()
    >>> study[study.trials.observer == "S01"].trials.shape[0]
    20
    """

    name: str
    rate: float  # frames a second
    trials: pd.DataFrame
    channels: Mapping[str, np.ndarray]
    dropped: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=[*NAMES, "reason"], dtype=str))
    covariates: tuple[str, ...] = ()  # columns of `trials` that the classes may differ in
    variables: tuple[str, ...] = ()  # columns of `trials` for formulas and filters, covariates and events among them
    facts: Mapping[str, Fact] = field(default_factory=dict)  # by their keys in study.yaml, such as `pupil.unit`
    cleaning: Mapping[str, Any] | None = None  # the settings that it was cleaned with, as JSON
    features: pd.DataFrame | None = None  # the study's own feature table: observer, stimulus, label, then numbers
    recorded_rate: float | None = None  # the tracker's
    signed: bool = False  # z-scores or changes from a baseline, where zero and below are values like any other
    simulated: bool = False
    notes: tuple[str, ...] = ()  # what was odd about the files. They may name observers, so they stay out of git

    def __post_init__(self) -> None:
        """A table that was filtered or sorted takes its own frames along. Without `first_frame`, they are in order."""
        frames = self.trials["frames"].to_numpy(np.int64)
        packed = np.cumsum(frames) - frames
        starts = self.trials["first_frame"].to_numpy(np.int64) if "first_frame" in self.trials else packed
        if (starts != packed).any() or any(len(values) != frames.sum() for values in self.channels.values()):
            taken = ranges(starts, frames)
            object.__setattr__(self, "channels", {name: values[taken] for name, values in self.channels.items()})
        object.__setattr__(self, "trials", self.trials.assign(first_frame=packed))

    @classmethod
    def of_traces(
        cls, name: str, rate: float, trials: pd.DataFrame, traces: Mapping[str, Iterable[np.ndarray]], **rest: Any
    ) -> "Study":
        """A study from arrays that are in memory.

        Parameters
        ----------
        name
            What to call it.
        rate
            Frames a second.
        trials
            A row a trial, with `observer` and any of `trial`, `stimulus`, `label`, `block`, `source`, `order` and
            `onset`. Its other columns become variables.
        traces
            For each channel, such as `left`, an array for each trial, with NaN for missing. A trial's arrays start
            together, and one that ends early is missing from there.
        **rest
            Other fields. `signed` is worked out from the values unless it is given.

        Returns
        -------
        Study
        """
        if not (isinstance(rate, Real) and 0 < rate < np.inf):
            raise VeracityError(f"{name}: the rate is {rate!r}, but must be a number of frames a second")
        if not isinstance(trials, pd.DataFrame) or not trials.columns.is_unique:
            raise VeracityError(f"{name}: `trials` must be a data frame with a row a trial, and no column twice")
        frames, channels = traced.end_to_end(name, traces, len(trials))
        table, variables = traced.as_trials(
            name, trials, frames, channels=list(channels), known=rest.get("covariates", ())
        )
        channels = {eye: np.full(frames.sum(), np.nan) for eye in EYES} | channels
        if "signed" not in rest:
            rest["signed"] = traced.find_sign(channels)
        return cls(name, rate, table, channels, **{"variables": variables} | rest)

    def fact(self, key: str) -> Any:
        """Look up one of `facts`.

        Parameters
        ----------
        key
            As in study.yaml, such as `pupil.unit`.

        Returns
        -------
        Its value, or None if it is not known.
        """
        return self.facts[key].value if key in self.facts else None

    @property
    def offsets(self) -> np.ndarray:
        """(trials + 1,) where each trial starts in a channel."""
        offsets = np.concatenate([[0], np.cumsum(self.trials["frames"].to_numpy(np.int64))])
        if (offsets[:-1] != self.trials["first_frame"].to_numpy()).any() or any(
            len(values) != offsets[-1] for values in self.channels.values()
        ):
            raise VeracityError(f"{self.name}: its table of trials was sorted or filtered in place. Use study[rows]")
        return offsets

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def owners(self) -> np.ndarray:
        """For each frame, the position of its trial."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def from_onset(self) -> np.ndarray:
        """For each frame, how many frames it comes after its trial's onset."""
        return ranges(-self.trials["onset"].to_numpy(), self.lengths)

    @property
    def design(self) -> Design:
        return Design.of(self.trials)

    def traces(self, channel: str) -> list[np.ndarray]:
        """Split a channel into trials.

        Parameters
        ----------
        channel
            Such as `left` or `x`.

        Returns
        -------
        A view of the channel for each trial.
        """
        return [self.channels[channel][start:stop] for start, stop in pairwise(self.offsets)]

    def batches_of_observers(self) -> list[np.ndarray]:
        """Take a few whole observers at a time, for work that would copy a large study.

        Returns
        -------
        For each batch, the positions of its trials.
        """
        observers = pd.factorize(self.trials["observer"])[0]
        batches = (np.cumsum(np.bincount(observers, self.lengths)) // FRAMES_AT_ONCE)[observers]
        return [np.flatnonzero(batches == batch) for batch in np.unique(batches)] or [observers]

    def samples(self) -> pd.DataFrame:
        """The frames as one long table.

        Returns
        -------
        DataFrame
            A row a frame: `observer`, `trial`, `time_ms` (0 is the onset) and each channel.

        >>> list(vr.simulate().samples().columns[:5])
        ['observer', 'trial', 'time_ms', 'left', 'right']
        """
        names = self.trials[["observer", "trial"]].take(self.owners).reset_index(drop=True)
        return names.assign(time_ms=self.from_onset * 1000 / self.rate, **self.channels)

    def crop(self, before: int | None, after: int | None) -> "Study":
        """Shorten each trial around its onset.

        Parameters
        ----------
        before, after
            The most frames to keep before the onset, and from it on. None keeps them all.

        Returns
        -------
        Study
        """
        onsets = self.trials["onset"].to_numpy()
        kept = onsets if before is None else np.minimum(onsets, before)
        frames = kept + np.minimum(self.lengths - onsets, self.offsets[-1] if after is None else after)
        starts = self.offsets[:-1] + onsets - kept
        return replace(self, trials=self.trials.assign(onset=kept, frames=frames, first_frame=starts))

    def with_frames(self, frames: np.ndarray, onset: Any, channels: Mapping[str, np.ndarray]) -> "Study":
        """Give the same trials other frames.

        Parameters
        ----------
        frames, onset
            How many each trial has, and how many of those come before time zero.
        channels
            For each, the trials' frames end to end.

        Returns
        -------
        Study
        """
        trials = self.trials.drop(columns="first_frame").assign(onset=onset, frames=frames)
        return replace(self, trials=trials, channels=channels)

    def check_labels(self) -> None:
        """Refuse a study whose labels cannot be learnt or tested."""
        if unlabelled := (self.trials["label"].isna() | (self.trials["label"] == "")).sum():
            raise VeracityError(f"{self.name}: {unlabelled:,} trials have no label. Label them, or leave them out")
        if len(self):
            self.design.check_labels()

    def drop(self, which: np.ndarray, reason: str | np.ndarray) -> "Study":
        """Leave trials out, and say why.

        Parameters
        ----------
        which
            A flag for each trial, true for those that go.
        reason
            One for them all, or one for each that goes.

        Returns
        -------
        Study
            With those trials' rows in `dropped`.
        """
        if not which.any():
            return self
        gone = self.trials[which].assign(reason=reason)
        return replace(self[~which], dropped=pd.concat([self.dropped, gone]) if len(self.dropped) else gone)

    @property
    def shape(self) -> tuple[int]:
        """With this and `__getitem__`, scikit-learn splits a study as it would an array of trials."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self.trials)

    def __getitem__(self, rows: Any) -> "Study":
        """By position or by a mask; as in pandas, an index or a series of flags goes by the table's index."""
        by_index = isinstance(rows, pd.Index) or (isinstance(rows, pd.Series) and rows.dtype == bool)
        trials = self.trials.loc[rows] if by_index else self.trials.iloc[np.atleast_1d(np.arange(len(self))[rows])]
        return replace(self, trials=trials)

    def __repr__(self) -> str:
        counts = f"{len(self):,} trials of {self.trials['observer'].nunique():,} observers at {self.rate:g} Hz"
        return f"<Study {self.name!r}: {counts}{', simulated' * self.simulated}>"
