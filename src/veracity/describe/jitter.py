"""What uneven timestamps mean: samples that arrived late, a stretch that was logged more slowly, or lost rows."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from veracity.io import limits
from veracity.io.recording import Recording

CATCH_UP = 16  # samples within which a late one is caught up with
_LOOKED_AT = 20_000  # steps
_UNSORTED = 0.05  # of the steps: where more go back, the rows are shuffled
_SHORT_STEP = 0.45  # of the median step
_SHORT_STEPS = 0.005  # of the steps: with more short ones, samples came in bunches
_IN_PAIRS = 0.4  # of the steps, where rows come two at a time
_SLOW_RUN = 8  # steps: so many long ones in a row are no accident
_SLOW_SPREAD = 1.4  # the longest of them over the shortest; losing one row and then two gives 1.5


def usual_steps(steps: np.ndarray) -> tuple[float, float, np.ndarray]:
    """The sampling period, a step that few exceed, and the forward steps that these were taken from."""
    if len(steps) >= _LOOKED_AT:
        stretches = steps[: len(steps) // 1000 * 1000].reshape(20, -1)
        steps = stretches[:, :1000].ravel()
    forward = steps[steps >= 0]
    long = float(np.quantile(forward, 0.97))
    period = float(np.minimum(forward, 2 * long).mean())
    return period, long, forward


def unbroken(steps: np.ndarray) -> np.ndarray:
    """For each step between times of arrival, whether it is no gap and no restart."""
    period, long, _ = usual_steps(steps)
    return (steps >= 0) & (steps <= max(2 * long, 4 * period))


def can_tell(steps: np.ndarray) -> bool:
    return len(steps) > 2 * CATCH_UP and int(np.count_nonzero(steps < 0)) <= _UNSORTED * len(steps)


def are_arrivals(recording: Recording, eye: str, rows: np.ndarray, *, row_an_eye: bool) -> bool:
    """Whether the timestamps of an eye's `rows` jitter or come in bursts, though the tracker sampled evenly."""
    steps = np.diff(recording.time[rows])
    period, long, forward = usual_steps(steps)
    median = np.median(forward)
    is_short = (forward < _SHORT_STEP * median) | (forward == 0)
    is_bunched = is_short.mean() > _SHORT_STEPS or median < 0.3 * period
    # A clock of whole milliseconds is too coarse for 2,000 Hz, which is no jitter.
    is_coarse = long <= 1.001e-3 or period * limits.FASTEST_HZ <= 0.99
    if is_coarse or not is_bunched or _are_readings_of_one_sample(recording, rows, row_an_eye):
        return False
    return catches_up(steps) and not _is_two_series(steps, recording.channels[eye][rows], period)


def catches_up(steps: np.ndarray) -> bool:
    """A late sample is followed by early ones, so that the errors do not add up. Those of lost rows do."""
    without_gaps = np.where(unbroken(steps), steps, usual_steps(steps)[0])
    clock = np.cumsum(without_gaps)
    variance = np.var(clock[CATCH_UP:] - clock[:-CATCH_UP])
    if_independent = CATCH_UP * np.var(without_gaps)
    return bool(variance < 0.4 * if_independent)


def slow_steps(steps: np.ndarray, is_long: np.ndarray) -> np.ndarray:
    """The positions of the long steps that skip no sample: they come many in a row, and are alike."""
    long = np.flatnonzero(is_long)
    if len(long) < _SLOW_RUN:
        return long[:0]
    runs = sliding_window_view(long, _SLOW_RUN)
    runs = runs[runs[:, -1] - runs[:, 0] == _SLOW_RUN - 1]
    are_alike = steps[runs].max(axis=1) < _SLOW_SPREAD * steps[runs].min(axis=1)
    return np.unique(runs[are_alike])


def _are_readings_of_one_sample(recording: Recording, rows: np.ndarray, row_an_eye: bool) -> bool:
    """Rows that share a timestamp may be what two methods make of one image, and not two samples that came at once."""
    some = rows[:_LOOKED_AT]
    twins = np.diff(recording.time[some]) == 0
    if twins.mean() < _IN_PAIRS:
        return False
    names_differ = (np.diff(column.codes[some])[twins].all() for column in recording.columns.values())
    return row_an_eye or any(names_differ)


def _is_two_series(steps: np.ndarray, pupil: np.ndarray, period: float) -> bool:
    """Rows in pairs may be copies, or two eyes or trials woven together, and not one sample after another."""
    changes = np.abs(np.diff(pupil))
    is_known = ~np.isnan(changes)
    is_pair = steps < period / 10
    within_pairs = changes[is_known & is_pair]
    if is_pair.mean() < _IN_PAIRS or not 0 < len(within_pairs) < is_known.sum():
        return False
    if (steps[is_pair] == 0).all() and not within_pairs.any():
        return True
    to_next_but_one = np.nanmedian(np.append(np.abs(pupil[2:] - pupil[:-2]), 0))
    return bool(np.median(within_pairs) > 3 * to_next_but_one > 0)
