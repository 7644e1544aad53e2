"""An LSTM's weights and buffers, laid out for its kernel."""

import numpy as np
from veracity.nn.weights import Weights, layer_widths

from veracity.nn.kernels.engine import CompiledEngine
from veracity.nn.kernels.lstm import Workspace, run_batch
from veracity.nn.kernels.simd import LANES, padded, zeros
from veracity.sequences import Sequences


class CompiledLstm(CompiledEngine):
    def __init__(self, weights: Weights, inputs: Sequences) -> None:
        self.widths = layer_widths(weights)
        self.width = padded(max(self.widths))
        self.lengths = inputs.lengths
        below = [inputs.channels] + [self.width] * (len(self.widths) - 1)
        self.layer_rows = np.cumsum([0] + [self.width + size + 2 for size in below], dtype=np.int64)
        super().__init__(weights, inputs, (self.layer_rows[-1] + len(weights["output.bias"]), 4 * self.width))

    def allocate(self, batch: int) -> None:
        layers, width, heights = len(self.widths), self.width, np.diff(self.layer_rows)
        steps = int(np.sort(self.lengths)[-batch:].sum())
        self.space = Workspace(
            layer_rows=self.layer_rows,
            rows=np.zeros(batch, np.int64),
            starts=np.zeros(self.lengths.max() + 2, np.int64),
            joined=zeros(layers, steps, padded(heights.max()) + LANES),
            gates=zeros(layers, steps, 4 * width + LANES),  # rows a power of two apart would share cache sets
            cells=zeros(layers, steps, width),
            squashed=zeros(layers, steps, width),
            dropout=zeros(layers - 1, steps, width),
            out=zeros(steps, width),
            carried=zeros(3, batch, width),
            transposed=zeros(4 * width, 2 * width + LANES),
        )
        for layer, height in enumerate(heights):
            self.space.joined[layer, :, height - 2 : height] = 1

    def views(self, matrix: np.ndarray) -> Weights:
        views = {}
        for layer, units in enumerate(self.widths):
            rows = matrix[self.layer_rows[layer] : self.layer_rows[layer + 1]]
            stacked = rows.reshape(-1, 4, self.width)[:, :, :units].transpose(1, 2, 0)  # (gate, unit, input)
            inputs = self.shapes[f"layers.{layer}.weight_ih_l0"][1]
            views[f"layers.{layer}.weight_ih_l0"] = stacked[:, :, self.width : self.width + inputs]
            views[f"layers.{layer}.weight_hh_l0"] = stacked[:, :, :units]
            views[f"layers.{layer}.bias_ih_l0"] = stacked[:, :, -2]
            views[f"layers.{layer}.bias_hh_l0"] = stacked[:, :, -1]
        output = matrix[self.layer_rows[-1] :]
        return views | {"output.weight": output[:, : self.widths[-1]], "output.bias": output[:, self.width]}

    def run_batch(self, batch: np.ndarray, training: bool) -> None:
        if training and len(self.widths) > 1:
            self._draw_dropout(self.space.dropout[:, : self.lengths[batch].sum()])
        run_batch(
            self.matrix,
            self.gradient,
            self.values,
            self.offsets,
            self.labels,
            batch,
            training,
            self.log_probabilities,
            self.space,
        )

    def unit_outputs(self, rows: np.ndarray) -> list[np.ndarray]:
        batches = []
        for batch in self.prediction_batches(rows):
            self.run_batch(batch, False)
            steps = self.lengths[batch].sum()
            output_gates = self.space.gates[:, :steps, 3 * self.width : 4 * self.width]
            batches.append(output_gates * self.space.squashed[:, :steps])
        outputs = np.concatenate(batches, axis=1)  # (layer, step, unit)
        return [outputs[layer, :, :units] for layer, units in enumerate(self.widths)]

    def _draw_dropout(self, factors: np.ndarray) -> None:
        dropout = self.recipe.dropout
        draws = self.rng.bit_generator.random_raw(factors.size // 4).view(np.uint16).reshape(factors.shape)
        np.multiply(draws >= round(dropout * 2**16), np.float32(1 / (1 - dropout)), out=factors)
