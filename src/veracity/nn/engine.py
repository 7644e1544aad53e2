"""The seam between the training loop and whatever does the arithmetic for a stack of fits."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Literal, Protocol

import numpy as np

from veracity.errors import VeracityError
from veracity.nn.weights import Weights
from veracity.sequences import Sequences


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


class Engine(Protocol):
    """The networks of some jobs. Its arrays, the weights too, have an axis of fits and are padded to the largest."""

    def start(self, weights: Weights, rngs: Sequence[np.random.Generator]) -> None:
        """Load `weights` and start the optimiser anew. `rngs` drive dropout."""

    def train(self, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
        """Step through each order in batches. A fit that is shown nothing stays as it is.

        Returns (epochs, fits, 2), the summed cross-entropy and the number right as the rows were trained on, and the
        watched rows' (epochs, fits, watched, classes) log-probabilities after each epoch.
        """

    def errors(self) -> np.ndarray:
        """(fits, rows): each training row's cross-entropy when it was last shown."""

    def predict(self) -> np.ndarray:
        """(fits, rows, classes): the training rows' log-probabilities."""

    def weights(self) -> Weights: ...


def open_engine(jobs: Sequence[Job], weights: Weights, recipe: Recipe, device: str) -> Engine:
    """`weights` are the jobs', stacked. Only the engine in use is imported, since that takes longer than a fit."""
    if device == "cpu":
        from veracity.nn.compiled import CompiledStack

        (job,) = jobs
        return CompiledStack(job, recipe)
    from veracity.nn.stacked.engine import TorchStack

    return TorchStack(jobs, weights, recipe, device)


def check_device(device: str) -> None:
    """Refuse a `run.device` that this machine lacks."""
    if device == "cpu":
        return
    if not find_spec("torch"):
        raise VeracityError(f"params.yaml: run.device is {device!r}, but torch is not installed: pip install torch")
    from veracity.nn.stacked.device import open_device

    open_device(device)


def stack_size(jobs: Sequence[Job], recipe: Recipe, device: str) -> int:
    """How many of `jobs` one engine takes. The kernels take one, which then stays in a core's cache."""
    if device == "cpu":
        return 1
    check_device(device)
    from veracity.nn.stacked.device import fits_with_room

    return fits_with_room(jobs, recipe, device)


def pad_rows(arrays: Iterable[np.ndarray]) -> np.ndarray:
    """One row of a matrix for each, filled up with zeros."""
    arrays = list(arrays)
    values, sizes = np.concatenate(arrays), np.array([len(array) for array in arrays])
    matrix = np.zeros((len(arrays), sizes.max()), values.dtype)
    matrix[np.arange(sizes.max()) < sizes[:, None]] = values
    return matrix


def take(inputs: Sequences, rows: np.ndarray) -> Sequences:
    """A copy of these `rows` alone."""
    lengths = inputs.lengths[rows]
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    steps = np.repeat(inputs.offsets[rows] - offsets[:-1], lengths) + np.arange(offsets[-1])
    return Sequences(inputs.values[steps], offsets)
