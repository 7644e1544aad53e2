"""Epochs run by the compiled kernels: what the two networks have in common."""

from abc import ABC, abstractmethod

import numpy as np
from veracity.nn.engine import Recipe
from veracity.nn.weights import Weights, is_lstm

from veracity.nn.kernels.optimisers import OPTIMISERS
from veracity.nn.kernels.simd import zeros
from veracity.sequences import Sequences

_PREDICTION_BATCH = 64


class CompiledEngine(ABC):
    """All the weights sit in one zero-padded matrix. Padding gets no gradient, so it stays zero."""

    smallest_batch = 1

    def __init__(self, weights: Weights, inputs: Sequences, shape: tuple[int, int]) -> None:
        # Arrays from other processes may be read-only, for which Numba would compile a second kernel.
        self.values = np.require(inputs.values, np.float32, ["C", "W"])
        self.offsets = np.require(inputs.offsets, np.int64, ["C", "W"])
        self.labels = np.zeros(len(inputs), np.int64)
        self.log_probabilities = np.zeros((len(inputs), len(weights["output.bias"])), np.float32)
        self.matrix, self.gradient = zeros(*shape), zeros(*shape)
        self.shapes = {name: array.shape for name, array in weights.items()}
        self.allocate(_PREDICTION_BATCH)
        self.load(weights)

    @abstractmethod
    def allocate(self, batch: int) -> None:
        """Make room for batches of up to `batch` rows."""

    @abstractmethod
    def views(self, matrix: np.ndarray) -> Weights:
        """Where each of torch's arrays lies in `matrix`, as views in torch's order of elements."""

    @abstractmethod
    def run_batch(self, batch: np.ndarray, training: bool) -> None: ...

    @abstractmethod
    def unit_outputs(self, rows: np.ndarray) -> list[np.ndarray]:
        """For each layer, its units' outputs at every step of `rows`: (steps, units), in no set order."""

    def start_training(self, labels: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> None:
        self.labels = np.array(labels, np.int64)
        self.recipe, self.rng = recipe, rng
        self.moments, self.steps_taken = zeros(2, *self.matrix.shape), 0
        largest_batch = min(recipe.batch + self.smallest_batch - 1, len(labels))
        if largest_batch > _PREDICTION_BATCH:
            self.allocate(largest_batch)

    def train_epoch(self, batches: list[np.ndarray]) -> np.ndarray:
        optimise, rate = OPTIMISERS[self.recipe.optimiser], self.recipe.learning_rate
        for batch in batches:
            self.run_batch(batch, True)
            self.steps_taken += 1
            optimise(self.matrix, self.gradient, self.moments, rate, self.steps_taken)
        return self.log_probabilities

    def predict(self, rows: np.ndarray) -> np.ndarray:
        for batch in self.prediction_batches(rows):
            self.run_batch(batch, False)
        return self.log_probabilities[rows]

    def prediction_batches(self, rows: np.ndarray) -> list[np.ndarray]:
        rows = np.array(rows, np.int64)
        return [rows[start : start + _PREDICTION_BATCH] for start in range(0, len(rows), _PREDICTION_BATCH)]

    def load(self, weights: Weights) -> None:
        for name, view in self.views(self.matrix).items():
            view[...] = weights[name].reshape(view.shape)

    def weights(self) -> Weights:
        return self.unpack(self.matrix)

    def unpack(self, matrix: np.ndarray) -> Weights:
        return {name: view.copy().reshape(self.shapes[name]) for name, view in self.views(matrix).items()}


def open_compiled(weights: Weights, inputs: Sequences) -> CompiledEngine:
    """Loading a kernel takes longer than a fit, so only the one in use is imported."""
    if is_lstm(weights):
        from veracity.nn.kernels.lstm_engine import CompiledLstm

        return CompiledLstm(weights, inputs)
    from veracity.nn.kernels.fcnn_engine import CompiledFcnn

    return CompiledFcnn(weights, inputs)
