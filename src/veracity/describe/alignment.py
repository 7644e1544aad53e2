"""Pair markers with a log's rows by their times, which are on two clocks that differ by an unknown offset."""

import numpy as np

TOLERANCE = 0.05  # seconds between an event's two times, once the clocks' offset is taken away
DRIFT = 2e-4  # seconds a second, by which two computers' clocks may differ
_ANCHORS = 7  # markers that are tried against every row; one of them has to be in the log


def align(markers: np.ndarray, logged: np.ndarray) -> np.ndarray | None:
    """Each marker's row, or -1 if it has none; None if the times do not settle that.

    They do if one offset pairs most of them, and either pairs both ends or pairs twice as many as any other.
    """
    timed_markers = _timed(markers)
    timed_rows = _timed(logged)
    if not (len(timed_markers) and len(timed_rows)):
        return None
    pairs = _best_pairs(markers[timed_markers], logged[timed_rows])
    if pairs is None:
        return None
    rows = np.full(len(markers), -1)
    rows[timed_markers] = np.append(timed_rows, -1)[pairs]
    return rows


def _timed(times: np.ndarray) -> np.ndarray:
    """The positions of the times that are known, in their order."""
    return np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]


def _best_pairs(markers: np.ndarray, logged: np.ndarray) -> np.ndarray | None:
    anchors = np.unique(np.linspace(0, len(markers) - 1, _ANCHORS).astype(int))
    tried = [(anchor, row) for anchor in anchors for row in range(len(logged))]
    counts = np.array([np.count_nonzero(_pairs(markers, logged, *each) >= 0) for each in tried])
    best = _pairs(markers, logged, *tried[counts.argmax()])
    if 2 * counts.max() <= min(len(markers), len(logged)):
        return None
    if best[0] == 0 and best[-1] == len(logged) - 1:
        return best
    offset = np.median(logged[best[best >= 0]] - markers[best >= 0])
    slack = 2 * (TOLERANCE + DRIFT * (markers[-1] - markers[0]))
    is_other = np.array([abs(logged[row] - markers[anchor] - offset) > slack for anchor, row in tried])
    # An anchor is paired by construction, so it is no evidence.
    evidence = counts.max() - 1
    against = counts[is_other].max(initial=1) - 1
    return best if evidence >= max(2 * against, 2) else None


def _pairs(markers: np.ndarray, logged: np.ndarray, anchor: int, row: int) -> np.ndarray:
    """Each marker's row or -1, if the `anchor` is that `row`. A pair is each other's nearest."""
    elapsed = markers - markers[anchor]
    expected = logged[row] + elapsed
    nearest = _nearest(logged, expected)
    is_mutual = _nearest(expected, logged)[nearest] == np.arange(len(markers))
    is_close = np.abs(logged[nearest] - expected) <= TOLERANCE + DRIFT * np.abs(elapsed)
    return np.where(is_mutual & is_close, nearest, -1)


def _nearest(ascending: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.searchsorted((ascending[1:] + ascending[:-1]) / 2, times)
