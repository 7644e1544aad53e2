"""Put samples on an even clock: kept as they are, low-passed or interpolated, with gaps left open."""

import numpy as np

from veracity.study.recording import Samples

SAME_RATE = 0.03
# Neighbours further apart than this many sampling periods have lost a sample between them.
GAP = 1.6
# Spare frames between trials that are laid end to end, so that no filter reaches the next trial.
MARGIN = 4
BATCH_SAMPLES = 250_000


def count_frames(duration: np.ndarray, period: np.ndarray, rate: float) -> np.ndarray:
    return np.floor(duration * rate + np.minimum(period * rate, 1) / 2).astype(np.int64) + 1


def resample(samples: Samples, duration: np.ndarray, period: np.ndarray, rate: float) -> list[np.ndarray]:
    """One array of frames a trial. `duration` and `period` are (trials,), in seconds."""
    bounds = np.searchsorted(samples.trial, np.arange(len(duration) + 1))
    work = np.cumsum(np.diff(bounds) + count_frames(duration, period, rate))
    traces = []
    for batch in np.split(np.arange(len(duration)), np.flatnonzero(np.diff(work // BATCH_SAMPLES)) + 1):
        rows = slice(bounds[batch[0]], bounds[batch[-1] + 1])
        part = Samples(samples.trial[rows] - batch[0], samples.seconds[rows], samples.pupil[rows])
        traces += _resample_batch(part, duration[batch], period[batch], rate)
    return traces


def _resample_batch(samples: Samples, duration: np.ndarray, period: np.ndarray, rate: float) -> list[np.ndarray]:
    """From here on, time is in frames along one axis that holds all the trials."""
    lengths = count_frames(duration, period, rate)
    ends = np.cumsum(lengths + MARGIN)
    starts = ends - lengths
    owner = np.repeat(np.arange(len(lengths)), lengths + MARGIN)
    frames = np.full(len(owner), np.nan)
    if len(samples.pupil):
        at = starts[samples.trial] + samples.seconds * rate
        steps = period * rate
        joined = (np.diff(at) < GAP * steps[samples.trial[1:]]) & (np.diff(samples.trial) == 0)
        joined = np.append(joined, False)
        frames = _pick(at, samples.pupil, joined, interpolate=steps[owner] > 1 + SAME_RATE)
        if (faster := steps[owner] < 1 - SAME_RATE).any():
            until = np.where(joined, np.roll(at, -1), at + np.minimum(steps[samples.trial], 1))
            seen = _mostly_seen(at, until, starts[owner], (starts + duration * rate + steps)[owner])
            frames = np.where(faster, np.where(seen, _low_pass(at, samples.pupil, len(owner)), np.nan), frames)
    return [frames[start:end].copy() for start, end in zip(starts, ends, strict=True)]


def _pick(at: np.ndarray, pupil: np.ndarray, joined: np.ndarray, interpolate: np.ndarray) -> np.ndarray:
    """Each frame's nearest sample, or the line between its two. `joined`: no gap follows the sample."""
    frame = np.arange(len(interpolate))
    following = np.searchsorted(at, frame, side="right")
    before, after = np.maximum(following - 1, 0), np.minimum(following, len(at) - 1)
    nearest = np.where(frame - at[before] <= at[after] - frame, before, after)
    distance = np.abs(at[nearest] - frame)
    between = joined[before] & (following > 0)
    values = np.where(between | (distance <= 0.5), pupil[nearest], np.nan)
    return np.where(interpolate & between & (distance > 1e-6), np.interp(frame, at, pupil), values)


def _low_pass(at: np.ndarray, pupil: np.ndarray, length: int) -> np.ndarray:
    """A weighted mean under a cubic B-spline four frames wide.

    Its response is a box's to the fourth power, with zeros at the multiples of the frame rate, which are
    what would alias to slow waves. No weight is negative, so it does not ring at the edge of a gap.
    """
    whole = at.astype(np.int64)
    past = at - whole
    total, weight = np.zeros(length), np.zeros(length)
    for near, far, distance in ((0, -1, past), (1, 2, 1 - past)):
        rest = 1 - distance
        for shift, weights in (
            (near, 4 + distance * distance * (3 * distance - 6)),
            (far, rest * rest * rest),
        ):
            total += np.bincount(whole + shift, weights * pupil, length)[:length]
            weight += np.bincount(whole + shift, weights, length)[:length]
    return np.divide(total, weight, out=np.full(length, np.nan), where=weight > 0)


def _mostly_seen(at: np.ndarray, until: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Whether valid samples, each lasting from `at` to `until`, fill half of the frame's time."""
    lasted = np.cumsum(until - at)
    edges = np.column_stack([at, until]).ravel()
    seen = np.column_stack([lasted - (until - at), lasted]).ravel()
    # A hair late, so that a gap which starts or ends exactly on a frame falls one way at any sampling rate.
    centre = np.arange(len(first)) + 0.01
    start, end = np.maximum(centre - 0.5, first), np.minimum(centre + 0.5, last)
    return np.interp(end, edges, seen) - np.interp(start, edges, seen) >= 0.499 * (end - start)
