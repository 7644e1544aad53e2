"""What a pupil can do, which the rules for artefacts must leave alone.

A lid makes the pupil look smaller and gives it back at once. Light makes it smaller nearly as fast, but it stays so.
A pupil's `pace` is the most that it can change in a frame, as a share of its size at that moment.
"""

import numpy as np

from veracity.signals.blocks import Runs


def constricting(
    bridged: np.ndarray, bad: np.ndarray, outliers: np.ndarray, noise: np.ndarray, pace: float
) -> np.ndarray:
    """Which `outliers` in speed lie on the way down from one lasting size to a smaller one, at a pupil's pace.

    The two sizes lie on either side of the outliers and of any gap among them. Each must last as long as the way
    between them took, and they must differ by more than `noise`, which is a column.
    """
    width = bridged.shape[1]
    doubtful = bad | outliers
    spans = Runs.of(doubtful)
    spans = spans.where((spans.starts > 0) & (spans.stops < width))
    fall = bridged[spans.rows, spans.starts - 1] - bridged[spans.rows, spans.stops]
    spans = spans.where(fall > noise[spans.rows, 0])
    earlier = Runs(spans.rows, np.maximum(spans.starts - spans.lengths, 0), spans.starts)
    later = Runs(spans.rows, spans.stops, np.minimum(spans.stops + spans.lengths, width))
    lasting_fall = earlier.medians(bridged, doubtful) - later.medians(bridged, doubtful)
    falling = spans.where(lasting_fall > noise[spans.rows, 0])

    span, columns = falling.cells()
    rows = falling.rows[span]
    values = bridged[rows, columns]
    step_in = bridged[rows, columns - 1] - values
    step_out = values - bridged[rows, columns + 1]
    paced = (np.minimum(step_in, step_out) > 0) & (np.maximum(step_in, step_out) <= pace * values)
    # A closing lid goes on below the size at which the pupil is next seen.
    on_the_way = values >= bridged[rows, falling.stops[span]]

    found = np.zeros_like(bad)
    found[rows, columns] = paced & on_the_way
    return found & outliers


def under_a_lid(traces: np.ndarray, bad: np.ndarray, min_gap: float, pace: float) -> np.ndarray:
    """`bad`, with the slopes down into each gap of over `min_gap` and up out of it that no pupil could keep pace with.

    On a noisy tracker they are no outliers in speed.
    """
    width = bad.shape[1]
    gaps = Runs.of(bad)
    blinks = gaps.where(gaps.lengths + 1 > min_gap).added_to(np.zeros_like(bad))
    seen = np.where(bad, np.nan, traces)
    earlier, later = seen[:, :-1], seen[:, 1:]
    # Each run of steps is moved to the samples at their lower ends.
    falls = Runs.of(later < earlier * (1 - pace))
    closing = Runs(falls.rows, falls.starts + 1, falls.stops + 1)
    opening = Runs.of(earlier < later * (1 - pace))
    for slopes in (closing, opening):
        bad = slopes.where(slopes.widened(1, width).touch(blinks)).added_to(bad)
    return bad


def at_pace(traces: np.ndarray, which: np.ndarray, pace: float) -> np.ndarray:
    """Of the samples in `which`, those that differ from both of their neighbours by no more than a pupil can."""
    rows, columns = np.nonzero(which)
    values = traces[rows, columns]
    step_in = np.abs(values - traces[rows, np.maximum(columns - 1, 0)])
    step_out = np.abs(values - traces[rows, np.minimum(columns + 1, traces.shape[1] - 1)])
    found = np.zeros_like(which)
    found[rows, columns] = np.maximum(step_in, step_out) <= pace * values
    return found


def unreachable(stretches: Runs, traces: np.ndarray, bad: np.ndarray, ratio: float, pace: float) -> np.ndarray:
    """For each of the `stretches`, whether the trace changes across a gap beside it as no pupil can.

    That is faster than its `pace`, or up by more than `ratio` times: a pupil dilates slowly, and a lid opens.
    """
    width = bad.shape[1]
    gaps = Runs.of(bad)
    gaps = gaps.where((gaps.starts > 0) & (gaps.stops < width))
    before = traces[gaps.rows, gaps.starts - 1]
    after = traces[gaps.rows, gaps.stops]
    steps = np.abs(after - before) / (gaps.lengths + 1)
    possible = (steps <= pace * (before + after) / 2) & (after <= ratio * before)
    jumps = gaps.where(~possible).added_to(np.zeros_like(bad))
    return stretches.widened(1, width).touch(jumps)
