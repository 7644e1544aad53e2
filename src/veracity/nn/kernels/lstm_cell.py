"""One time step of an LSTM layer between its matrix products, for the rows that are still running.

A row of `gates` is four blocks of the layer's width, in torch's order: input, forget, cell, output.
"""

from veracity.nn.kernels.buffers import LstmWorkspace, State
from veracity.nn.kernels.functions import sigmoid, tanh
from veracity.nn.kernels.simd import fma, kernel, load, splat, store
from veracity.nn.kernels.target import LANES


@kernel
def advance(state: State, space: LstmWorkspace, layer: int, step: int) -> None:
    """Turn the sums in `gates` into activations, and update the cells and the outputs."""
    weights, hidden, starts = state.weights, state.hidden, space.starts
    gates, cells, squashed = space.gates[layer], space.cells[layer], space.squashed[layer]
    previous, outputs, top = space.previous[layer], space.inputs[layer + 1], layer == len(space.gates) - 1
    before, start, stop, width = starts[step - 1], starts[step], starts[step + 1], cells.shape[1]
    biases, going_on = space.layer_rows[layer + 1] - 2, starts[step + 2] - stop
    # Short loops, so that the processor sees several rows at a time.
    for column in range(0, 4 * width, LANES):
        bias = load(weights, biases, column) + load(weights, biases + 1, column)
        if 2 * width <= column < 3 * width:
            for row in range(start, stop):
                store(gates, row, column, tanh(load(gates, row, column) + bias))
        else:
            for row in range(start, stop):
                store(gates, row, column, sigmoid(load(gates, row, column) + bias))
    for unit in range(0, width, LANES):
        for i in range(stop - start):
            row = start + i
            cell = load(gates, row, unit) * load(gates, row, 2 * width + unit)
            if step:
                cell = fma(load(gates, row, width + unit), load(cells, before + i, unit), cell)
            tanh_cell = tanh(cell)
            output = load(gates, row, 3 * width + unit) * tanh_cell
            store(cells, row, unit, cell)
            store(squashed, row, unit, tanh_cell)
            if i < going_on:
                store(previous, stop + i, unit, output)
            else:
                store(hidden, i, unit, output)
            if not top:
                store(outputs, row, unit, output)


@kernel
def retreat(state: State, space: LstmWorkspace, layer: int, step: int) -> None:
    """Overwrite the activations in `gates` with the gradient of their sums, and carry `d_cells` back."""
    gradient, d_hidden, d_cells, starts = state.gradient, state.d_hidden, space.d_cells, space.starts
    gates, cells, squashed = space.gates[layer], space.cells[layer], space.squashed[layer]
    d_outputs, top = space.d_inputs, layer == len(space.gates) - 1
    before, start, stop, width = starts[step - 1], starts[step], starts[step + 1], cells.shape[1]
    biases = space.layer_rows[layer + 1] - 2
    for unit in range(0, width, LANES):
        all_admit = all_keep = all_news = all_emit = splat(0)
        for i in range(stop - start):
            row = start + i
            admit, keep = load(gates, row, unit), load(gates, row, width + unit)
            news, emit = load(gates, row, 2 * width + unit), load(gates, row, 3 * width + unit)
            tanh_cell, d_output = load(squashed, row, unit), load(d_hidden, i, unit)
            if not top:
                d_output = d_output + load(d_outputs, row, unit)
            old_cell = load(cells, before + i, unit) if step else splat(0)
            d_emitted = d_output * emit
            d_cell = fma(d_emitted, 1.0 - tanh_cell * tanh_cell, load(d_cells, i, unit))
            d_admitted, d_kept = d_cell * admit, d_cell * keep
            d_admit, d_keep = d_admitted * news * (1.0 - admit), d_kept * old_cell * (1.0 - keep)
            d_news, d_emit = d_admitted * (1.0 - news * news), d_emitted * tanh_cell * (1.0 - emit)
            store(gates, row, unit, d_admit)
            store(gates, row, width + unit, d_keep)
            store(gates, row, 2 * width + unit, d_news)
            store(gates, row, 3 * width + unit, d_emit)
            store(d_cells, i, unit, d_kept)
            all_admit, all_keep = all_admit + d_admit, all_keep + d_keep
            all_news, all_emit = all_news + d_news, all_emit + d_emit
        for block, summed in enumerate((all_admit, all_keep, all_news, all_emit)):
            d_bias = load(gradient, biases, block * width + unit) + summed
            store(gradient, biases, block * width + unit, d_bias)
            store(gradient, biases + 1, block * width + unit, d_bias)
