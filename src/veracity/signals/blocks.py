"""Traces of one length as the rows of a matrix, so that a step treats many at once and each on its own."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_CELLS = 1 << 16  # in a block: few enough to stay in the processor's cache


def blocks(offsets: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Which traces, and where their frames lie in a flat channel: (traces,) and (traces, frames)."""
    lengths = np.diff(offsets)
    for length in np.unique(lengths[lengths > 0]):
        alike, step = np.flatnonzero(lengths == length), max(_CELLS // length, 1)
        for start in range(0, len(alike), step):
            rows = alike[start : start + step]
            yield rows, offsets[rows, None] + np.arange(length)


def quantiles(values: np.ndarray, skip: np.ndarray, *shares: float) -> np.ndarray:
    """(shares, rows, 1): `np.quantile` of each row's values where `skip` is false; NaN if there are none."""
    last = values.shape[1] - 1 - np.count_nonzero(skip, axis=1)
    ordered, rows = np.where(skip, np.inf, values), np.arange(len(values))
    ordered.sort(axis=1)
    ordered[last < 0] = np.nan
    at = np.multiply.outer(shares, np.maximum(last, 0))
    low, high, part = ordered[rows, np.floor(at).astype(int)], ordered[rows, np.ceil(at).astype(int)], at % 1
    return np.where(part < 0.5, low + (high - low) * part, high - (high - low) * (1 - part))[..., None]


def medians(values: np.ndarray, skip: np.ndarray) -> np.ndarray:
    """(rows, 1)."""
    return quantiles(values, skip, 0.5)[0]


class Runs(NamedTuple):
    """Unbroken stretches in the rows of a matrix. There are far fewer of them than frames."""

    rows: np.ndarray
    starts: np.ndarray
    stops: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray) -> "Runs":
        fenced = np.zeros((len(mask), mask.shape[1] + 2), bool)
        fenced[:, 1:-1] = mask
        rows, ends = np.divmod(np.flatnonzero(fenced[:, 1:] != fenced[:, :-1]), mask.shape[1] + 1)
        return cls(rows[::2], ends[::2], ends[1::2])

    @property
    def lengths(self) -> np.ndarray:
        return self.stops - self.starts

    def where(self, which: np.ndarray) -> "Runs":
        return Runs(self.rows[which], self.starts[which], self.stops[which])

    def widened(self, frames: int, width: int) -> "Runs":
        return Runs(self.rows, np.maximum(self.starts - frames, 0), np.minimum(self.stops + frames, width))

    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        """For each frame that they cover, its run and its column."""
        runs = np.repeat(np.arange(len(self.rows)), self.lengths)
        return runs, np.arange(len(runs)) + (self.stops - np.cumsum(self.lengths))[runs]

    def touch(self, mask: np.ndarray) -> np.ndarray:
        """Whether `mask` is true anywhere in each run."""
        runs, columns = self.cells()
        return np.bincount(runs[mask[self.rows[runs], columns]], minlength=len(self.rows)) > 0

    def added_to(self, mask: np.ndarray) -> np.ndarray:
        (runs, columns), mask = self.cells(), mask.copy()
        mask[self.rows[runs], columns] = True
        return mask
