"""Put samples on an even clock: kept as they are, low-passed or interpolated, with gaps left open."""

from dataclasses import dataclass

import numpy as np

from veracity.sequences import ranges

SAME_RATE = 0.03
# Neighbours further apart than this many sampling periods have lost a sample between them.
GAP = 1.6
# Spare frames between trials that are laid end to end, so that no filter reaches the next trial.
MARGIN = 4
BATCH_SAMPLES = 60_000


@dataclass(frozen=True)
class Samples:
    """One channel's samples, in order of trial and then of time, with NaN for missing. Each array is (samples,)."""

    trial: np.ndarray
    seconds: np.ndarray
    values: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "Samples":
        return Samples(self.trial[rows], self.seconds[rows], self.values[rows])

    def between(self, since: np.ndarray, until: np.ndarray) -> "Samples":
        """Those that lie between their trial's two times."""
        return self[(self.seconds > since[self.trial]) & (self.seconds < until[self.trial])]

    def bounds(self, trials: int) -> np.ndarray:
        """(trials + 1,) where each trial starts."""
        return np.searchsorted(self.trial, np.arange(trials + 1, dtype=self.trial.dtype))

    def any_valid(self, trials: int) -> np.ndarray:
        bounds = self.bounds(trials)
        return np.logical_or.reduceat(np.append(~np.isnan(self.values), False), bounds[:-1]) & (np.diff(bounds) > 0)


@dataclass(frozen=True)
class Grid:
    """Where each trial's frames and samples lie, in seconds on the samples' clock. Each array is (trials,)."""

    frames: np.ndarray
    origin: np.ndarray  # the first frame
    start: np.ndarray  # the first sample, valid or not
    stop: np.ndarray  # and the last
    period: np.ndarray


def count_frames(duration: np.ndarray, period: np.ndarray, rate: float) -> np.ndarray:
    """From a frame at 0 to the one nearest the last sample, which comes `duration` seconds later."""
    half_a_step = np.minimum(period * rate, 1) / 2
    last = np.floor(duration * rate + half_a_step + 1e-4)
    return last.astype(np.int64) + 1


def resample(samples: Samples, grid: Grid, rate: float) -> np.ndarray:
    """The trials' frames, end to end. No sample may lie more than two periods outside them."""
    bounds = samples.bounds(len(grid.frames))
    work = np.cumsum(np.diff(bounds) + grid.frames)
    batches = np.split(np.arange(len(work)), np.flatnonzero(np.diff(work // BATCH_SAMPLES)) + 1)
    frames = []
    for batch in batches:
        own = samples[bounds[batch[0]] : bounds[batch[-1] + 1]]
        frames.append(_resample_batch(own, grid, batch, rate))
    return np.concatenate(frames)


def _resample_batch(samples: Samples, grid: Grid, batch: np.ndarray, rate: float) -> np.ndarray:
    """From here on, time is in frames along one axis that holds all the trials."""
    lengths = grid.frames[batch]
    steps = grid.period[batch] * rate
    origin = grid.origin[batch]
    samples = samples[~np.isnan(samples.values)]
    if not len(samples.values):
        return np.full(lengths.sum(), np.nan)
    margins = MARGIN + 2 * np.ceil(steps).astype(np.int64)
    starts = np.cumsum(lengths + 2 * margins) - lengths - margins
    owner = np.repeat(np.arange(len(batch)), lengths + 2 * margins)
    counts = np.diff(samples.bounds(batch[-1] + 1)[batch[0] :])
    at = np.repeat(starts, counts) + (samples.seconds - np.repeat(origin, counts)) * rate
    step = np.repeat(steps, counts)
    joined = np.append(np.diff(at) < GAP * step[1:], False)
    frames = np.full(len(owner), np.nan)
    faster = steps < 1 - SAME_RATE
    if not faster.all():
        frames = _pick(at, samples.values, joined, interpolate=steps[owner] > 1 + SAME_RATE)
    if faster.any():
        first = starts + (grid.start[batch] - origin) * rate
        last = starts + (grid.stop[batch] - origin) * rate
        seen = _mostly_seen(at, joined, step, first[owner], (last + steps)[owner])
        filtered = np.where(seen, _low_pass(at, samples.values, len(owner)), np.nan)
        frames = np.where(faster[owner], filtered, frames)
    return frames[ranges(starts, lengths)]


def _pick(at: np.ndarray, pupil: np.ndarray, joined: np.ndarray, interpolate: np.ndarray) -> np.ndarray:
    """Each frame's nearest sample, or the line between its two. `joined`: no gap follows the sample."""
    frame = np.arange(len(interpolate))
    following = np.searchsorted(at, frame, side="right")
    before = np.maximum(following - 1, 0)
    after = np.minimum(following, len(at) - 1)
    nearest = np.where(frame - at[before] <= at[after] - frame, before, after)
    distance = np.abs(at[nearest] - frame)
    between = joined[before] & (following > 0)
    values = np.where(between | (distance <= 0.5001), pupil[nearest], np.nan)
    return np.where(interpolate & between & (distance > 1e-6), np.interp(frame, at, pupil), values)


def _low_pass(at: np.ndarray, pupil: np.ndarray, length: int) -> np.ndarray:
    """A weighted mean under a cubic B-spline four frames wide.

    Its response is a box's to the fourth power, with zeros at the multiples of the frame rate, which are
    what would alias to slow waves. No weight is negative, so it does not ring at the edge of a gap.
    """
    whole = at.astype(np.int64)
    past = at - whole
    firsts = np.flatnonzero(np.diff(whole, prepend=-1))
    # The weights are cubics in `past`, so a frame's samples count only through four sums.
    square = past * past
    powers = (past, square, square * past)
    of_values = [np.add.reduceat(each, firsts) for each in (pupil, *(pupil * power for power in powers))]
    of_ones = [np.diff(firsts, append=len(at)), *(np.add.reduceat(power, firsts) for power in powers)]
    total = np.zeros(length)
    weight = np.zeros(length)
    for sums, (s0, s1, s2, s3) in ((total, of_values), (weight, of_ones)):
        splines = (s0 - 3 * s1 + 3 * s2 - s3, 4 * s0 - 6 * s2 + 3 * s3, s0 + 3 * s1 + 3 * s2 - 3 * s3, s3)
        for shift, spline in enumerate(splines, -1):
            sums[whole[firsts] + shift] += spline
    return np.divide(total, weight, out=np.full(length, np.nan), where=weight > 1e-6)


def _mostly_seen(
    at: np.ndarray, joined: np.ndarray, step: np.ndarray, first: np.ndarray, last: np.ndarray
) -> np.ndarray:
    """Whether stretches of valid samples fill half of the frame's time between its trial's `first` and `last`."""
    ends = np.flatnonzero(~joined)
    since = at[np.append(0, ends[:-1] + 1)]
    until = at[ends] + np.minimum(step[ends], 1)
    lasted = np.cumsum(until - since)
    edges = np.column_stack([since, until]).ravel()
    seen = np.column_stack([lasted - (until - since), lasted]).ravel()
    # A hair late, so that a gap which starts or ends exactly on a frame falls one way at any sampling rate.
    centre = np.arange(len(first)) + 0.01
    start = np.maximum(centre - 0.5, first)
    end = np.minimum(centre + 0.5, last)
    filled = np.interp(end, edges, seen) - np.interp(start, edges, seen)
    return (end > start) & (filled >= 0.499 * (end - start))
