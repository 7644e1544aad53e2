"""A batch's forward and backward pass through stacked LSTM layers.

The batch is sorted by length and laid out step after step, so that a step touches only the rows
still running. A step is one product of `[h, x, 1, 1]` by the layer's stacked weights (torch has two
biases), and a layer's whole weight gradient is one more.
"""

from typing import NamedTuple

import numpy as np

from veracity.nn.kernels.jit import kernel
from veracity.nn.kernels.lstm_cell import advance, open_gates, retreat
from veracity.nn.kernels.matmul import matmul
from veracity.nn.kernels.output_layer import backpropagate_loss, classify
from veracity.nn.kernels.simd import FLUSH_DENORMALS, LANES, fma, load, store, swap_float_mode


class Workspace(NamedTuple):
    """Buffers allocated once a fit. `steps` counts the time steps of all the batch's rows together."""

    layer_rows: np.ndarray  # (layers + 1,) where each layer, then the output layer, starts in the weights
    rows: np.ndarray  # (batch,) the batch, longest first
    starts: np.ndarray  # (longest + 2,) where each time step's rows start
    joined: np.ndarray  # (layers, steps, h | x | 1 | 1)
    gates: np.ndarray  # (layers, steps, 4 width and a gap)
    cells: np.ndarray  # (layers, steps, width)
    squashed: np.ndarray  # (layers, steps, width) tanh of the cells
    dropout: np.ndarray  # (layers - 1, steps, width) what each layer's outputs are multiplied by
    out: np.ndarray  # (steps, width) a layer's outputs; on the way back, their gradient
    carried: np.ndarray  # (3, batch, width) the last outputs, and the gradients of outputs and cells
    transposed: np.ndarray  # (4 width, 2 width)


@kernel
def _arrange(values: np.ndarray, offsets: np.ndarray, batch: np.ndarray, space: Workspace) -> int:
    """Sort the batch by length, copy its inputs into place, and return the longest length."""
    rows, starts, joined, width = space.rows, space.starts, space.joined[0], space.cells.shape[2]
    for i in range(len(batch)):
        length, place = offsets[batch[i] + 1] - offsets[batch[i]], i
        while place and offsets[rows[place - 1] + 1] - offsets[rows[place - 1]] < length:
            rows[place] = rows[place - 1]
            place -= 1
        rows[place] = batch[i]
    longest = offsets[rows[0] + 1] - offsets[rows[0]]
    filled = 0
    for step in range(longest):
        for row in rows[: len(batch)]:
            if offsets[row] + step >= offsets[row + 1]:
                break
            source, target = values[offsets[row] + step], joined[filled, width:]
            for column in range(len(source)):
                target[column] = source[column]
            filled += 1
        starts[step + 1] = filled
    starts[longest + 1] = filled
    return longest


@kernel
def _forward(weights: np.ndarray, longest: int, training: bool, space: Workspace) -> None:
    starts, out, last_outputs = space.starts, space.out, space.carried[0]
    layers, _, width = space.cells.shape
    for layer in range(layers):
        stacked = weights[space.layer_rows[layer] : space.layer_rows[layer + 1]]
        joined, gates = space.joined[layer], space.gates[layer]
        if layer:
            for row in range(starts[longest]):
                for unit in range(0, width, LANES):
                    below = load(out, row, unit)
                    if training:
                        below = below * load(space.dropout[layer - 1], row, unit)
                    store(joined, row, width + unit, below)
        for step in range(longest):
            start, stop = starts[step], starts[step + 1]
            skip = 0 if step else width  # the first step has no h
            matmul(joined[start:stop, skip : len(stacked)], stacked[skip:], gates[start:stop, : 4 * width])
            open_gates(gates, width, start, stop - start)
            advance(gates, space.cells[layer], space.squashed[layer], out, start, starts[step - 1], stop - start)
            going_on = starts[step + 2] - stop
            for i in range(stop - start):
                target, place = (joined, stop + i) if i < going_on else (last_outputs, i)
                for unit in range(0, width, LANES):
                    store(target, place, unit, load(out, start + i, unit))


@kernel
def _backward(weights: np.ndarray, gradient: np.ndarray, longest: int, space: Workspace) -> None:
    starts, d_out, d_cells, transposed = space.starts, space.carried[1], space.carried[2], space.transposed
    layers, _, width = space.cells.shape
    size, steps = starts[1], starts[longest]
    for layer in range(layers - 1, -1, -1):
        first, last = space.layer_rows[layer], space.layer_rows[layer + 1]
        joined, gates, top = space.joined[layer], space.gates[layer], layer == layers - 1
        for gate in range(np.uintp(4 * width)):
            for unit in range(np.uintp(2 * width if layer else width)):
                transposed[gate, unit] = weights[np.uintp(first) + unit, gate]
        for i in range(size):
            for unit in range(0, width, LANES):
                store(d_cells, i, unit, 0)
                if not top:
                    store(d_out, i, unit, 0)
        for step in range(longest - 1, -1, -1):
            start, count = starts[step], starts[step + 1] - starts[step]
            for i in range(0 if top else count):
                for unit in range(0, width, LANES):
                    from_above, kept = load(space.out, start + i, unit), load(space.dropout[layer], start + i, unit)
                    store(d_out, i, unit, fma(from_above, kept, load(d_out, i, unit)))
            retreat(gates, space.cells[layer], space.squashed[layer], d_out, d_cells, start, starts[step - 1], count)
            if step:
                matmul(gates[start : start + count, : 4 * width], transposed, d_out[:count])
        if longest > 1:
            matmul(joined[size:steps, :width].T, gates[size:steps], gradient[first : first + width])
        else:
            for row in range(first, first + width):
                for gate in range(0, 4 * width, LANES):
                    store(gradient, row, gate, 0)
        matmul(joined[:steps, width : last - first].T, gates[:steps], gradient[first + width : last])
        if layer:
            matmul(gates[:steps, : 4 * width], transposed[:, width:], space.out[:steps])


@kernel
def run_batch(
    weights: np.ndarray,
    gradient: np.ndarray,
    values: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray,
    batch: np.ndarray,
    training: bool,
    log_probabilities: np.ndarray,
    space: Workspace,
) -> None:
    """Write `log_probabilities[batch]` and, if `training`, the gradient."""
    mode = swap_float_mode(FLUSH_DENORMALS)
    longest = _arrange(values, offsets, batch, space)
    rows, output = space.rows[: len(batch)], space.layer_rows[-1]
    _forward(weights, longest, training, space)
    classify(weights[output:], space.carried[0], rows, log_probabilities)
    if training:
        backpropagate_loss(
            weights[output:], space.carried[0], rows, log_probabilities, labels, gradient[output:], space.carried[1]
        )
        _backward(weights, gradient, longest, space)
    swap_float_mode(mode)
