"""An LSTM's weights and buffers, laid out for its kernel."""

from itertools import pairwise

import numpy as np

from veracity.nn.jobs import Recipe
from veracity.nn.kernels.buffers import LstmWorkspace
from veracity.nn.kernels.engine import CompiledEngine
from veracity.nn.kernels.target import padded, zeros
from veracity.nn.weights import Weights
from veracity.sequences import Sequences


class CompiledLstm(CompiledEngine):
    network = "lstm"

    def __init__(self, inputs: Sequences, widths: list[int], classes: int) -> None:
        self.widths = [inputs.channels, *widths]
        self.layer_rows = np.cumsum([0, *(below + units + 2 for below, units in pairwise(self.widths))], dtype=np.int64)
        self.dropout, self.dropout_key = np.zeros(1), np.zeros(1, np.int64)
        width = padded(max(widths))
        super().__init__(inputs, classes, (self.layer_rows[-1] + classes, 4 * width), width)

    def start_training(self, labels: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> None:
        super().start_training(labels, recipe, rng)
        if recipe.dropout:
            self.dropout_key[:] = rng.integers(2**32)
        self.dropout[:] = recipe.dropout

    def workspace(self, batch: int) -> LstmWorkspace:
        layers, steps, width = len(self.widths) - 1, batch * self.longest, self.width
        return LstmWorkspace(
            widths=np.array(self.widths, np.int64),
            layer_rows=self.layer_rows,
            dropout=self.dropout,
            dropout_key=self.dropout_key,
            rows=np.zeros(batch, np.int64),
            firsts=np.zeros(batch, np.int64),
            longer=np.zeros(self.longest + 1, np.int64),
            starts=np.zeros(self.longest + 2, np.int64),
            inputs=zeros(layers, steps, max(self.widths)),
            previous=zeros(layers, steps, width),
            cells=zeros(layers, steps, width),
            squashed=zeros(layers, steps, width),
            gates=zeros(layers, steps, 4 * width),
            d_inputs=zeros(steps, width),
            d_cells=zeros(batch, width),
            transposed=zeros(layers, 2, 4 * width, width),
        )

    def views(self, matrix: np.ndarray) -> Weights:
        views = {}
        for layer, units in enumerate(self.widths[1:]):
            rows = matrix[self.layer_rows[layer] : self.layer_rows[layer + 1]]
            stacked = rows.reshape(-1, 4, self.width)[:, :, :units].transpose(1, 2, 0)  # (gate, unit, input)
            views[f"layers.{layer}.weight_ih_l0"] = stacked[:, :, units:-2]
            views[f"layers.{layer}.weight_hh_l0"] = stacked[:, :, :units]
            views[f"layers.{layer}.bias_ih_l0"] = stacked[:, :, -2]
            views[f"layers.{layer}.bias_hh_l0"] = stacked[:, :, -1]
        output = matrix[self.layer_rows[-1] :]
        return views | {"output.weight": output[:, : self.widths[-1]], "output.bias": output[:, self.width]}

    def last_outputs(self, batch: np.ndarray) -> list[np.ndarray]:
        steps = self.lengths[batch].sum()
        outputs = self.space.gates[:, :steps, 3 * self.width :] * self.space.squashed[:, :steps]
        return [layer[:, :units] for layer, units in zip(outputs, self.widths[1:], strict=True)]
