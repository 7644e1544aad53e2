"""A batch's forward and backward pass through stacked LSTM layers.

The batch is sorted by length and laid out step after step, so that a step touches only the rows
still running. A layer's rows of the weights are those for its own outputs, those for its inputs, and
torch's two biases.
"""

import numpy as np

from veracity.nn.kernels.buffers import LstmWorkspace, State
from veracity.nn.kernels.lstm_cell import advance, retreat
from veracity.nn.kernels.matmul import matmul, transpose
from veracity.nn.kernels.output_layer import backpropagate_loss, classify
from veracity.nn.kernels.simd import kernel, load, store, uniform, where_positive
from veracity.nn.kernels.target import LANES

_CHUNK = 96  # products that need not wait for a step take this many rows together, or the step's


@kernel
def run_batch(state: State, space: LstmWorkspace, batch: np.ndarray, training: bool) -> None:
    longest, layers, size = _arrange(state, space, batch), len(space.gates), len(batch)
    rows, steps, dropout = space.rows[:size], space.starts[longest], space.dropout[0] if training else 0.0
    key = space.dropout_key[0]
    for layer in range(layers):
        _forward(state, space, layer, longest)
        if dropout:
            _drop(state.hidden[:size] if layer == layers - 1 else space.inputs[layer + 1, :steps], dropout, key + layer)
    classify(state, rows)
    if not training:
        return
    backpropagate_loss(state, rows)
    for layer in range(layers - 1, -1, -1):
        if dropout:
            _drop(state.d_hidden[:size] if layer == layers - 1 else space.d_inputs[:steps], dropout, key + layer)
        _backward(state, space, layer, longest)
        _clear(state.d_hidden[:size])
    space.dropout_key[0] += layers


@kernel
def _arrange(state: State, space: LstmWorkspace, batch: np.ndarray) -> int:
    """Sort the batch by length, copy its inputs into place, and return the longest length."""
    values, offsets, inputs = state.values, state.offsets, space.inputs[0]
    rows, firsts, starts, longer = space.rows, space.firsts, space.starts, space.longer
    longest, channels = 0, values.shape[1]
    for row in batch:
        length = offsets[row + 1] - offsets[row]
        longest = max(longest, length)
        longer[length - 1] += 1
    for step in range(longest - 1, 0, -1):
        longer[step - 1] += longer[step]
    for step in range(longest + 1):
        starts[step + 1] = starts[step] + longer[step]
    for row in batch:
        length = offsets[row + 1] - offsets[row]
        rows[longer[length]], firsts[longer[length]] = row, offsets[row]
        longer[length] += 1
    for step in range(longest + 1):
        longer[step] = 0
        start, count = starts[step], starts[step + 1] - starts[step]
        for column in range(0, channels if channels >= LANES else 0, LANES):
            within = min(column, channels - LANES)  # the last vector overlaps the one before
            for i in range(count):
                store(inputs, start + i, within, load(values, firsts[i] + step, within))
        for column in range(0 if channels >= LANES else channels):
            for i in range(count):
                inputs[start + i, column] = values[firsts[i] + step, column]
    return longest


@kernel
def _forward(state: State, space: LstmWorkspace, layer: int, longest: int) -> None:
    starts, gates, below, units = space.starts, space.gates[layer], space.widths[layer], space.widths[layer + 1]
    first, ready = space.layer_rows[layer], 0
    for step in range(longest):
        start, stop = starts[step], starts[step + 1]
        if ready < stop:
            ahead = min(max(stop, start + _CHUNK), starts[longest])
            matmul(space.inputs[layer, ready:ahead, :below], state.weights[first + units :], gates[ready:], False)
            ready = ahead
        if step:
            matmul(space.previous[layer, start:stop, :units], state.weights[first:], gates[start:], True)
        advance(state, space, layer, step)


@kernel
def _backward(state: State, space: LstmWorkspace, layer: int, longest: int) -> None:
    starts, gates, below, units = space.starts, space.gates[layer], space.widths[layer], space.widths[layer + 1]
    first, done, gradient = space.layer_rows[layer], starts[longest], state.gradient
    own, lower = space.transposed[layer, 0], space.transposed[layer, 1]
    transpose(state.weights[first : first + units], own)
    if layer:
        transpose(state.weights[first + units : first + units + below], lower)
    _clear(gradient[first : space.layer_rows[layer + 1]])
    _clear(space.d_cells[: starts[1]])
    for step in range(longest - 1, -1, -1):
        start = starts[step]
        retreat(state, space, layer, step)
        if step:
            matmul(gates[start : starts[step + 1]], own, state.d_hidden, False)
        if step and done - start < _CHUNK:
            continue
        later = max(start, starts[1])  # the first step has no outputs before it
        matmul(space.previous[layer, later:done, :units].T, gates[later:], gradient[first:], True)
        matmul(space.inputs[layer, start:done, :below].T, gates[start:], gradient[first + units :], True)
        if layer:
            matmul(gates[start:done], lower, space.d_inputs[start:], False)
        done = start


@kernel
def _drop(matrix: np.ndarray, share: float, key: int) -> None:
    """Dropout. The same key draws the same mask, so none is stored for the way back."""
    for row in range(len(matrix)):
        for unit in range(0, matrix.shape[1], LANES):
            factor = where_positive(share - uniform(key, unit * len(matrix) + row * LANES), 0.0, 1 / (1 - share))
            store(matrix, row, unit, factor * load(matrix, row, unit))


@kernel
def _clear(matrix: np.ndarray) -> None:
    for row in range(len(matrix)):
        for column in range(0, matrix.shape[1], LANES):
            store(matrix, row, column, 0)
