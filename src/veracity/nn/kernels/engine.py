"""Epochs run by the compiled kernels: what the two networks have in common.

A kernel checks nothing, so every size and index that it will use is checked here.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from veracity.errors import VeracityError
from veracity.nn.jobs import Recipe
from veracity.nn.kernels.buffers import ADAGRAD, ADAM, Plan, State
from veracity.nn.kernels.loader import describe, load_kernel
from veracity.nn.kernels.target import zeros
from veracity.nn.weights import Weights
from veracity.sequences import Sequences

_PREDICTED_STEPS = 1024  # a batch's worth, which stays in the processor's cache
_WORK_A_CALL = 10**10  # weights times steps: a fraction of a second, for which Ctrl-C has to wait


class CompiledEngine(ABC):
    """One network, and the examples that it may be shown. `values` is read in place, so it may be rewritten."""

    network: ClassVar[str]  # the kernel's module
    smallest_batch: int

    def __init__(self, inputs: Sequences, classes: int, shape: tuple[int, int], width: int) -> None:
        """`shape` is that of the matrix of weights, and `width` the last hidden layer's."""
        self._offsets = inputs.offsets.astype(np.int64)
        self.lengths = np.diff(self._offsets)
        if not len(self.lengths) or self.lengths.min() < 1:
            raise VeracityError("a network needs at least one trial, and at least one step in each")
        self._values = np.ascontiguousarray(inputs.values, np.float32)
        _checked(self._offsets, len(self._values) + 1, "a trial's offset")
        self.width, self.longest, self.classes = width, int(self.lengths.max()), classes
        self.matrix, self.gradient, self._means, self._squares = zeros(4, *shape)
        self._decays, self._learning_rate = np.ones(2), np.zeros(1)
        self._labels = np.zeros(len(inputs), np.int64)
        self.log_probabilities = np.zeros((len(inputs), classes), np.float32)
        self._batch, self._optimiser, self._room = 0, ADAM, 0
        self._predicted = min(max(_PREDICTED_STEPS // self.longest, 8), 64)

    @property
    def values(self) -> np.ndarray:
        return self._values

    @abstractmethod
    def workspace(self, batch: int) -> tuple[np.ndarray, ...]:
        """The kernel's own buffers, for batches of up to `batch` rows."""

    @abstractmethod
    def views(self, matrix: np.ndarray) -> Weights:
        """Where each of torch's arrays lies in `matrix`. An LSTM layer's have an axis for the gate in front."""

    @abstractmethod
    def last_outputs(self, batch: np.ndarray) -> list[np.ndarray]:
        """`unit_outputs` for the batch that was just predicted."""

    def load(self, weights: Weights) -> None:
        for name, view in self.views(self.matrix).items():
            found = weights[name].shape if name in weights else "missing"
            if found != _torch_shape(name, view):
                raise VeracityError(
                    f"the network's {name} is {found}, but its other weights and inputs of width "
                    f"{self._values.shape[1]} need {_torch_shape(name, view)}"
                )
            view[...] = weights[name].reshape(view.shape)

    def weights(self) -> Weights:
        return self.unpack(self.matrix)

    def unpack(self, matrix: np.ndarray) -> Weights:
        return {name: view.copy().reshape(_torch_shape(name, view)) for name, view in self.views(matrix).items()}

    def start_training(self, labels: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> None:
        """Set up the optimiser, or reset it. `rng` drives dropout."""
        if np.shape(labels) != self._labels.shape:
            raise VeracityError(f"there are {np.size(labels)} labels for {len(self._labels)} trials")
        if recipe.batch < self.smallest_batch:
            raise VeracityError(f"this network needs a batch of at least {self.smallest_batch}, not {recipe.batch}")
        self._labels[:] = _checked(labels, self.classes, "a label")
        self._batch, self._optimiser = recipe.batch, {"adam": ADAM, "adagrad": ADAGRAD}[recipe.optimiser]
        self._means[:], self._squares[:], self._decays[:], self._learning_rate[:] = 0, 0, 1, recipe.learning_rate

    def train_epochs(self, orders: np.ndarray, counts: np.ndarray, watched: np.ndarray) -> tuple[np.ndarray, ...]:
        """Epoch `e` shows the rows `orders[e, : counts[e]]`. A last batch that is too small joins the one before.

        Returns (epochs, 2), the summed cross-entropy of the rows shown and how many were right, and the
        (epochs, watched, classes) log-probabilities of `watched`. `log_probabilities` keeps each row's last.
        """
        if not self._batch or orders.ndim != 2 or counts.shape != orders.shape[:1]:
            raise ValueError("call start_training first, and then give an order and a count for each epoch")
        counts = _checked(counts, orders.shape[1] + 1, "a count of rows")
        most = orders.shape[1]
        shown = _checked(np.where(np.arange(most) < counts[:, None], orders, 0), len(self._labels), "a row")
        return self._run(shown.reshape(orders.shape), counts, watched)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """(rows, classes) log-probabilities."""
        return self._run(np.zeros((1, 0), np.int64), np.zeros(1, np.int64), rows)[1][0]

    def unit_outputs(self, rows: np.ndarray) -> list[np.ndarray]:
        """For each layer, its units' outputs at every step of `rows`: (steps, units), in no set order."""
        batches = []
        for batch in np.split(rows, range(self._predicted, len(rows), self._predicted)):
            self.predict(batch)
            batches.append(self.last_outputs(batch))
        return [np.concatenate(layer) for layer in zip(*batches, strict=True)]

    def _run(self, orders: np.ndarray, counts: np.ndarray, watched: np.ndarray) -> tuple[np.ndarray, ...]:
        watched, (epochs, most) = _checked(watched, len(self._labels), "a row"), orders.shape
        totals, answers = np.zeros((epochs, 2)), np.empty((epochs, len(watched), self.classes), np.float32)
        batch, at_once = min(self._batch, most), _WORK_A_CALL // (self.matrix.size * self.longest * most + 1) + 1
        room = max(batch + self.smallest_batch - 1, min(self._predicted, len(watched)), 1)
        for start in range(0, epochs, at_once):
            part = slice(start, start + at_once)
            plan = Plan(orders[part].ravel(), counts[part], watched, totals[part], answers[part])
            if room > self._room:
                self._allocate(room, plan)
            self._kernel(*self._addresses, describe(plan), batch, self.smallest_batch, self._predicted, self._optimiser)
        return totals, answers

    def _allocate(self, batch: int, plan: Plan) -> None:
        state = State(
            *(self.matrix, self.gradient, self._means, self._squares, self._decays, self._learning_rate),
            *(self._values, self._offsets, self._labels, self.log_probabilities),
            *zeros(2, batch, self.width),
            *zeros(2, self.classes, batch),
        )
        space: Any = self.workspace(batch)
        self._kernel = load_kernel(self.network, state, space, plan)
        self.state, self.space, self._addresses, self._room = state, space, (describe(state), describe(space)), batch


def _torch_shape(name: str, view: np.ndarray) -> tuple[int, ...]:
    return (4 * view.shape[1], *view.shape[2:]) if name.startswith("layers.") else view.shape


def _checked(indices: np.ndarray, count: int, what: str) -> np.ndarray:
    """A flat copy, as the kernels read it."""
    flat = np.array(indices, np.int64, order="C").ravel()
    # As unsigned numbers, negative ones are too large as well.
    if flat.size and (np.asarray(indices).dtype.kind not in "iu" or flat.view(np.uint64).max() >= count):
        raise VeracityError(f"a network was given {what} that is not a whole number from 0 to {count - 1}")
    return flat
