"""Whether a clock runs on or starts again with each trial, and so where the onsets are that no message gives.

Each observer's clock is judged by their own trials, so that a folder with two kinds moves nobody's values.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from veracity.describe.fact import Fact
from veracity.io.settings import Epochs

_LATE_START = 0.5  # seconds; if every trial starts later, or after a quarter of its length, zero is not their onset
_A_SAMPLE = 0.98  # of a sampling period, for timestamps that are rounded


@dataclass(frozen=True)
class Extents:
    """For each trial, in seconds: its first and last sample, its sampling period, and its onset or NaN."""

    start: np.ndarray
    stop: np.ndarray
    period: np.ndarray
    onset: np.ndarray

    def __getitem__(self, trials: np.ndarray) -> "Extents":
        return Extents(self.start[trials], self.stop[trials], self.period[trials], self.onset[trials])


def starts_again(start: np.ndarray, stop: np.ndarray) -> bool:
    """Whether most of these trials cover one reading of the clock. One trial alone must pass through zero."""
    if len(start) == 1:
        return bool(start[0] < 0 <= stop[0])
    return 2 * int(np.count_nonzero(_cover_middle_start(start, stop))) > len(start)


def place_onsets(trials: Extents, epochs: Epochs, clock: str | None) -> np.ndarray:
    """Each trial's onset. The trials share a kind of `clock`; if that is None, they show which."""
    is_marked = ~np.isnan(trials.onset)
    if is_marked.all():
        return trials.onset
    restarts = clock == "trial" if clock else starts_again(trials.start, trials.stop)
    if epochs.onset_ms is not None:
        began = _with_deleted_rows(trials) if restarts else trials.start
        onset = began + epochs.onset_ms / 1000
    elif epochs.origin_ms is not None:
        onset = np.full(len(is_marked), epochs.origin_ms / 1000)
    else:
        onset = _at_origin(trials) if restarts else trials.start
    return np.where(is_marked, trials.onset, onset)


def deleted_frames(before: pd.Series, period: pd.Series, observers: pd.Series) -> np.ndarray:
    """How many frames each trial lacks at its start: where most of an observer's start alike, a later one lost rows.

    `before` is how many frames precede the onset, and `period` is the sampling period in frames.
    """
    period = np.maximum(period, 1)
    usual = before.groupby(observers).transform("quantile", 0.5, interpolation="higher")
    start_alike = ((before - usual).abs() <= period).groupby(observers).transform("mean") >= 0.5
    is_late = start_alike & (usual - before >= _A_SAMPLE * period)
    return np.where(is_late, usual - before, 0).astype(np.int64)


def work_out_clock(
    trials: Extents, observers: np.ndarray, epochs: Epochs, known: Fact | None, fallback: Fact | None
) -> tuple[Fact, np.ndarray]:
    """The study's kind of clock, and `place_onsets` for all its trials.

    A `known` clock is obeyed. An observer with one trial shows none, and has the `fallback`, or else the others'.
    """
    groups = list(pd.Series(observers).groupby(observers, sort=False).indices.values())
    several = [own for own in groups if len(own) > 1]
    alone = [own for own in groups if len(own) == 1]
    kinds = [_kind(trials[own]) for own in several]
    if alone and not fallback:
        alone = [np.concatenate(alone)]
    fact = known or _usual_clock(kinds, fallback) or _clock_of_single_trials(trials)
    kinds += [(fallback or fact).value] * len(alone)

    onset = np.empty(len(observers))
    for own, kind in zip([*several, *alone], kinds, strict=True):
        onset[own] = place_onsets(trials[own], epochs, known.value if known else kind)
    evidence = "; ".join(filter(None, [fact.evidence, _describe_onsets(trials, onset, epochs)]))
    return fact._replace(evidence=evidence), onset


def _kind(trials: Extents) -> str:
    return "trial" if starts_again(trials.start, trials.stop) else "session"


def _usual_clock(kinds: list[str], fallback: Fact | None) -> Fact | None:
    if not kinds:
        return fallback
    kind, count = Counter(sorted(kinds)).most_common(1)[0]
    seen = "cover the same timestamps" if kind == "trial" else "follow one another on the clock"
    evidence = f"the trials of {count:,} of {len(kinds):,} observers {seen}"
    if count < len(kinds):
        evidence += ", and the others are read by their own kind of clock"
    return Fact(kind, "inferred", evidence)


def _clock_of_single_trials(trials: Extents) -> Fact:
    return Fact(_kind(trials), "assumed", "no observer has two trials to compare")


def _describe_onsets(trials: Extents, onset: np.ndarray, epochs: Epochs) -> str:
    if epochs.onset_ms is not None or epochs.origin_ms is not None or not np.isnan(trials.onset).all():
        return ""
    usual = _lower_median(onset)
    if 2 * np.count_nonzero(np.abs(onset - usual) < trials.period) <= len(onset) or len(onset) == 1:
        return "" if usual == 0 else "each trial's first sample is its onset"
    reading = 0 if abs(usual) < _A_SAMPLE * _lower_median(trials.period) else usual * 1000
    return f"the onset is at {reading:.6g} ms on that clock"


def _at_origin(trials: Extents) -> np.ndarray:
    origin = _origin(trials)
    if origin is None:
        return trials.start
    # A first sample may come up to a period after the event that started its clock, and is then the onset itself.
    is_late = trials.start - origin >= _A_SAMPLE * trials.period
    is_early = (trials.start < 0) & (origin == 0)
    return np.where((is_late | is_early) & _overlap_the_rest(trials), origin, trials.start)


def _origin(trials: Extents) -> float | None:
    """What a clock that starts again reads at the onset: zero, unless the trials all start after it."""
    usual = trials[_cover_middle_start(trials.start, trials.stop)]
    if not len(usual.start):
        return None
    earliest = usual.start.min()
    period = _lower_median(usual.period)
    counts_from_one = _A_SAMPLE * period <= earliest < 1.5 * period
    if counts_from_one:
        return float(earliest)
    soon = min(_LATE_START, _lower_median(usual.stop - usual.start) / 4)
    if earliest < max(soon, _A_SAMPLE * period) and usual.stop.max() >= 0:
        return 0.0
    return _shared_start(trials)


def _with_deleted_rows(trials: Extents) -> np.ndarray:
    """Where most trials start alike, one that starts later has lost its first rows."""
    shared = _shared_start(trials)
    if shared is None:
        return trials.start
    is_late = trials.start - shared >= _A_SAMPLE * trials.period
    return np.where(is_late & _overlap_the_rest(trials), shared, trials.start)


def _shared_start(trials: Extents) -> float | None:
    middle = _lower_median(trials.start)
    alike = np.count_nonzero(np.abs(trials.start - middle) < trials.period)
    return middle if 2 * alike >= len(trials.start) else None


def _overlap_the_rest(trials: Extents) -> np.ndarray:
    usual = _cover_middle_start(trials.start, trials.stop)
    earliest = trials.start[usual].min(initial=np.inf)
    latest = trials.stop[usual].max(initial=-np.inf)
    return (trials.start < latest) & (trials.stop > earliest)


def _cover_middle_start(start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    middle = np.sort(start)[len(start) // 2]
    return (start <= middle) & (middle < stop)


def _lower_median(values: np.ndarray) -> float:
    return float(np.sort(values)[(len(values) - 1) // 2])
