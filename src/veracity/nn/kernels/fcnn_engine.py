"""An FCNN's weights and buffers, laid out for its kernel."""

import numpy as np
from veracity.nn.weights import Weights

from veracity.nn.kernels.engine import CompiledEngine
from veracity.nn.kernels.fcnn import Workspace, run_batch
from veracity.nn.kernels.simd import LANES, padded, zeros
from veracity.sequences import Sequences


class CompiledFcnn(CompiledEngine):
    smallest_batch = 2  # batch norm needs a variance

    def __init__(self, weights: Weights, inputs: Sequences) -> None:
        self.units, self.features = weights["hidden.weight"].shape
        self.width = padded(self.units)
        self.running = zeros(2, self.features)
        shape = self.features + 3 + len(weights["output.bias"]), max(self.width + LANES, padded(self.features))
        super().__init__(weights, inputs, shape)

    def allocate(self, batch: int) -> None:
        standard, scaled = np.ones((2, self.features + 1, batch), np.float32)
        self.space = Workspace(self.running, standard, scaled, zeros(batch, self.width), zeros(batch, self.width))

    def views(self, matrix: np.ndarray) -> Weights:
        features, units = self.features, self.units
        return {
            "norm.weight": matrix[features + 1, :features],
            "norm.bias": matrix[features + 2, :features],
            "norm.running_mean": self.running[0],
            "norm.running_var": self.running[1],
            "hidden.weight": matrix[:features, :units].T,
            "hidden.bias": matrix[features, :units],
            "output.weight": matrix[features + 3 :, :units],
            "output.bias": matrix[features + 3 :, self.width],
        }

    def run_batch(self, batch: np.ndarray, training: bool) -> None:
        run_batch(
            self.matrix, self.gradient, self.values, self.labels, batch, training, self.log_probabilities, self.space
        )

    def unit_outputs(self, rows: np.ndarray) -> list[np.ndarray]:
        batches = []
        for batch in self.prediction_batches(rows):
            self.run_batch(batch, False)
            batches.append(self.space.hidden[: len(batch), : self.units].copy())
        return [np.concatenate(batches)]
