"""Traces of one length as the rows of a matrix, so that a step treats many at once and each on its own."""

from collections.abc import Iterator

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
