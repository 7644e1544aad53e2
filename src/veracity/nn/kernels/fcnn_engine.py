"""An FCNN's weights and buffers, laid out for its kernel."""

import numpy as np

from veracity.errors import VeracityError
from veracity.nn.kernels.buffers import FcnnWorkspace
from veracity.nn.kernels.engine import CompiledEngine
from veracity.nn.kernels.target import padded
from veracity.nn.weights import Weights
from veracity.sequences import Sequences


class CompiledFcnn(CompiledEngine):
    network = "fcnn"

    def __init__(self, inputs: Sequences, widths: list[int], classes: int) -> None:
        if not np.array_equal(inputs.offsets, np.arange(len(inputs.offsets))):
            raise VeracityError("an FCNN reads one row of features for each trial, not a sequence")
        self.units, self.features = widths[0], inputs.channels
        self.running = np.zeros((2, self.features), np.float32)
        width = padded(self.units)
        shape = self.features + 3 + classes, max(width + 1, self.features)
        super().__init__(inputs, classes, shape, width)

    def workspace(self, batch: int) -> FcnnWorkspace:
        return FcnnWorkspace(self.running, *np.ones((2, self.features + 1, batch), np.float32))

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

    def last_outputs(self, batch: np.ndarray) -> list[np.ndarray]:
        return [self.state.hidden[: len(batch), : self.units].copy()]
