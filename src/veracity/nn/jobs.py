"""What an engine is asked to do: a fit's data, how it is trained, and the order of its rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from veracity.nn.weights import Weights
from veracity.sequences import Sequences, ranges


@dataclass(frozen=True)
class Recipe:
    optimiser: Literal["adam", "adagrad"]
    learning_rate: float
    batch: int
    epochs: int
    dropout: float = 0.0


def _seed_zero(purpose: str) -> np.random.Generator:
    return np.random.default_rng([0, *purpose.encode()])


@dataclass(frozen=True)
class Job:
    """One fit. It holds no label but those of its training rows."""

    weights: Weights  # to start from
    inputs: Sequences
    rows: np.ndarray  # of `inputs`, to train on
    labels: np.ndarray  # one for each of `rows`
    rng: Callable[[str], np.random.Generator] = _seed_zero  # the fit's random stream for a purpose
    watched: np.ndarray | None = None  # rows to predict after each epoch

    @property
    def rows_then_watched(self) -> np.ndarray:
        return self.rows if self.watched is None else np.concatenate([self.rows, self.watched])

    def without(self, rows: np.ndarray) -> "Job":
        kept = ~np.isin(self.rows, rows)
        return replace(self, rows=self.rows[kept], labels=self.labels[kept])


@dataclass(frozen=True)
class Plan:
    """What each fit is shown in some epochs. A row is named by its place in its job's `rows`."""

    orders: np.ndarray  # (epochs, fits, rows)
    counts: np.ndarray  # (epochs, fits): only so many of an order are shown
    jitter: np.ndarray | None = None  # (epochs, fits, 2, steps): a scale and a shift for each step of the rows


def pad_rows(arrays: Iterable[np.ndarray]) -> np.ndarray:
    """One row of a matrix for each, filled up with zeros."""
    arrays = list(arrays)
    values = np.concatenate(arrays)
    sizes = np.array([len(array) for array in arrays])
    is_filled = np.arange(sizes.max()) < sizes[:, None]
    matrix = np.zeros(is_filled.shape, values.dtype)
    matrix[is_filled] = values
    return matrix


def take(inputs: Sequences, rows: np.ndarray) -> Sequences:
    """A copy of these `rows` alone."""
    lengths = inputs.lengths[rows]
    steps = ranges(inputs.offsets[rows], lengths)
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    return Sequences(inputs.values[steps], offsets)
