"""Traces of one length as the rows of a matrix, so that a step treats many at once and each on its own."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_CELLS = 1 << 16  # in a block: few enough to stay in the processor's cache


class Block(NamedTuple):
    """Some traces of one length, and where their frames lie in a flat channel."""

    rows: np.ndarray
    width: int
    frames: slice | np.ndarray  # a slice where the traces are neighbours, which spares a copy

    @classmethod
    def all_of(cls, offsets: np.ndarray, wanted: np.ndarray | bool = True) -> Iterator["Block"]:
        """Blocks that together hold each `wanted` trace that has any frames."""
        lengths = np.diff(offsets) * wanted
        for width in np.unique(lengths[lengths > 0]):
            alike = np.flatnonzero(lengths == width)
            at_once = max(_CELLS // width, 1)
            for first in range(0, len(alike), at_once):
                rows = alike[first : first + at_once]
                start = offsets[rows[0]]
                stop = offsets[rows[-1] + 1]
                if stop - start == len(rows) * width:
                    yield cls(rows, int(width), slice(start, stop))
                else:
                    yield cls(rows, int(width), (offsets[rows, None] + np.arange(width)).ravel())

    def take(self, channel: np.ndarray) -> np.ndarray:
        """(traces, frames). It may be a view of the channel, so it is only to be read."""
        return channel[self.frames].reshape(len(self.rows), self.width)

    def put(self, channel: np.ndarray, traces: np.ndarray) -> None:
        channel[self.frames] = traces.ravel()


def blocks(offsets: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Which traces, and where their frames lie in a flat channel: (traces,) and (traces, frames)."""
    for block in Block.all_of(offsets):
        yield block.rows, offsets[block.rows, None] + np.arange(block.width)


def quantiles(values: np.ndarray, skip: np.ndarray, *shares: float) -> np.ndarray:
    """(shares, rows, 1): `np.quantile` of each row's values where `skip` is false; NaN if there are none."""
    last = values.shape[1] - 1 - count(skip)
    ordered = np.where(skip, np.inf, values)
    ordered.sort(axis=1)
    ordered[last < 0] = np.nan
    rows = np.arange(len(values))
    position = np.multiply.outer(shares, np.maximum(last, 0))
    low = ordered[rows, np.floor(position).astype(int)]
    high = ordered[rows, np.ceil(position).astype(int)]
    part = position % 1
    # From the nearer neighbour, as NumPy does, so that the last bit is the same.
    from_low = low + (high - low) * part
    from_high = high - (high - low) * (1 - part)
    return np.where(part < 0.5, from_low, from_high)[..., None]


def medians(values: np.ndarray, skip: np.ndarray) -> np.ndarray:
    """(rows, 1)."""
    return quantiles(values, skip, 0.5)[0]


def count(mask: np.ndarray) -> np.ndarray:
    """(rows,): how many of each row's flags are set."""
    return mask.sum(axis=1, dtype=np.int32)


class Runs(NamedTuple):
    """Unbroken stretches in the rows of a matrix. There are far fewer of them than frames."""

    rows: np.ndarray
    starts: np.ndarray
    stops: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray) -> "Runs":
        """The stretches in which `mask` is true."""
        height, width = mask.shape
        fenced = np.zeros((height, width + 2), bool)
        fenced[:, 1:-1] = mask
        changes = np.flatnonzero(fenced[:, 1:] != fenced[:, :-1])
        rows, columns = np.divmod(changes, width + 1)
        return cls(rows[::2], columns[::2], columns[1::2])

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
        shifts = self.stops - np.cumsum(self.lengths)
        return runs, np.arange(len(runs)) + shifts[runs]

    def touch(self, mask: np.ndarray) -> np.ndarray:
        """Whether `mask` is true anywhere in each run."""
        runs, columns = self.cells()
        touching = runs[mask[self.rows[runs], columns]]
        return np.bincount(touching, minlength=len(self.rows)) > 0

    def medians(self, values: np.ndarray, skip: np.ndarray) -> np.ndarray:
        """The lower median of each run's `values` where `skip` is false. Each run must have one."""
        runs, columns = self.cells()
        counted = ~skip[self.rows[runs], columns]
        runs = runs[counted]
        covered = values[self.rows[runs], columns[counted]]
        ordered = covered[np.lexsort((covered, runs))]
        counts = np.bincount(runs, minlength=len(self.rows))
        firsts = np.cumsum(counts) - counts
        return ordered[firsts + (counts - 1) // 2]

    def added_to(self, mask: np.ndarray) -> np.ndarray:
        """A copy of `mask` that is also true in these runs."""
        runs, columns = self.cells()
        mask = mask.copy()
        mask[self.rows[runs], columns] = True
        return mask
