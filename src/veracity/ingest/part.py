"""Some of a study's trials, as a reader hands them on, and how their samples become frames."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from veracity.describe.signs import Signs
from veracity.ingest.labels import Matcher
from veracity.ingest.resample import Grid, Samples, count_frames, resample
from veracity.ingest.spool import Spooled, spool
from veracity.io import limits

LOWER_RATE = "Choose a lower rate, or a shorter `epochs.window_ms`"
LATE_START = 0.5  # seconds; if every trial starts later than this, the clock's zero is not their onset

Columns = dict[str, np.ndarray]  # with a file for each trial, making data frames would take longer than the reading


@dataclass(frozen=True)
class Part:
    """`trials` has their names and `has_` columns.

    `clock` has each one's `file`, its `first` value, whether `left` and `right` saw anything, and in seconds:

    start, stop   its first and last sample
    period        NaN if it has too few samples to tell
    onset         NaN if nothing but the clock's zero can give it
    """

    trials: Columns
    clock: Columns
    samples: dict[str, Samples]
    dropped: Columns
    matcher: Matcher
    signs: Signs
    signed: bool
    notes: list[str]
    channels: dict[str, Spooled] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.trials["trial"])

    def as_frames(self, rate: float, place: object, scratch: Path) -> "Part":
        """With `channels` in place of `samples`. `clock` gains `frames`, and `before`: how many precede the onset."""
        epochs = self.matcher.layout.epochs
        start, stop, onset = (self.clock[name] for name in ("start", "stop", "onset"))
        period = np.nan_to_num(self.clock["period"], nan=1 / rate)
        restarts = counts_from_zero(start, stop, period)
        if epochs.onset_ms is not None:
            usual = np.quantile(start[restarts], 0.5, method="lower") if restarts.any() else np.nan
            most_start_alike = 2 * np.count_nonzero(abs(start - usual) < period) >= len(start)
            lost_rows = restarts & (start - usual >= 0.98 * period) & most_start_alike
            anchor = np.where(lost_rows, usual, start) + epochs.onset_ms / 1000
        else:  # a first sample may come up to a period after the event that started its clock
            anchor = np.where(restarts & ((start < 0) | (start >= 0.98 * period)), 0, start)
        anchor = np.where(np.isnan(onset), anchor, onset)
        if epochs.onset_ms is not None or epochs.window_ms:
            onset = anchor
        first, last = np.round((start - anchor) * rate), count_frames(stop - anchor, period, rate) - 1
        samples = self.samples
        if epochs.window_ms:
            first, last = (np.full(len(start), round(edge * rate / 1000)) for edge in epochs.window_ms)
            last = last - 1
            since, until = anchor + first / rate - 1.5 * period, anchor + (last + 1) / rate + period
            samples = {
                name: s[(s.seconds > since[s.trial]) & (s.seconds < until[s.trial])] for name, s in samples.items()
            }
        first = np.where(np.isnan(onset), first, np.minimum(first, 0))
        frames = np.maximum(last - first + 1, 1)
        limits.refuse_above(limits.FRAMES, frames.sum(), f"frames at {rate:g} Hz", place, LOWER_RATE)
        grid = Grid(frames.astype(np.int64), anchor + first / rate, start, stop, period)
        channels = {name: spool(resample(each, grid, rate), scratch) for name, each in samples.items() if len(frames)}
        clock = self.clock | {"onset": onset, "frames": grid.frames, "before": -first.astype(np.int64)}
        return replace(self, clock=clock, samples={}, channels=channels)


def counts_from_zero(start: np.ndarray, stop: np.ndarray, period: np.ndarray) -> np.ndarray:
    """The trials on a clock that starts again with each: they reach its zero, or overlap others that nearly do."""
    spanning = (start < 0.98 * period) & (stop >= 0)
    near = spanning | ((start < np.minimum(LATE_START, (stop - start) / 4)) & (stop >= 0))
    counts_from_one = not spanning.any() and (start < 1.5 * period).any()
    if counts_from_one or not near.any():
        return spanning
    overlapping = (start < stop[near].max()) & (stop > start[near].min())
    return overlapping if overlapping.sum() >= max(2, len(start) / 2) else spanning
