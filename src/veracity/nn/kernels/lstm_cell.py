"""One time step of an LSTM layer between its matrix products, for the rows that are still running.

A row of `gates` is four blocks of the layer's width, in torch's order: input, forget, cell, output.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from veracity.nn.kernels.jit import kernel
from veracity.nn.kernels.simd import LANES, clip, fma, load, splat, store


@register_jitable(forceinline=True, _nrt=False)
def tanh(x: Any) -> Any:
    """A minimax rational function, as exact as float32. Calls into libm would not vectorise."""
    x = clip(x, -9.0, 9.0)
    s = x * x
    above = fma(fma(fma(fma(1.341977710e-08, s, 2.066123064e-05), s, 3.498994150e-03), s, 1.338397865e-01), s, 1.0)
    below = fma(fma(fma(fma(7.804711165e-07, s, 3.291035213e-04), s, 2.589019906e-02), s, 4.671730013e-01), s, 1.0)
    return x * above / below


@kernel
def open_gates(gates: np.ndarray, width: int, start: int, count: int) -> None:
    """Turn the sums in `count` rows of `gates` into activations."""
    for block in range(4):
        # sigmoid(x) = tanh(x / 2) / 2 + 1 / 2
        scale, shift = (splat(1.0), splat(0.0)) if block == 2 else (splat(0.5), splat(0.5))
        for unit in range(block * width, (block + 1) * width, LANES):
            for row in range(start, start + count):
                store(gates, row, unit, fma(tanh(scale * load(gates, row, unit)), scale, shift))


@kernel
def advance(
    gates: np.ndarray, cells: np.ndarray, squashed: np.ndarray, out: np.ndarray, start: int, before: int, count: int
) -> None:
    """Update the cells and outputs. This step's rows begin at `start`, the last step's at `before`."""
    width = cells.shape[1]
    for i in range(count):
        row = start + i
        for unit in range(0, width, LANES):
            cell = load(gates, row, unit) * load(gates, row, 2 * width + unit)
            if start:
                cell = fma(load(gates, row, width + unit), load(cells, before + i, unit), cell)
            tanh_cell = tanh(cell)
            store(cells, row, unit, cell)
            store(squashed, row, unit, tanh_cell)
            store(out, row, unit, load(gates, row, 3 * width + unit) * tanh_cell)


@kernel
def retreat(
    gates: np.ndarray,
    cells: np.ndarray,
    squashed: np.ndarray,
    d_out: np.ndarray,
    d_cells: np.ndarray,
    start: int,
    before: int,
    count: int,
) -> None:
    """Overwrite the activations in `gates` with the gradient of their sums, and carry `d_cells` back."""
    width = cells.shape[1]
    for i in range(count):
        row = start + i
        for unit in range(0, width, LANES):
            admit, keep = load(gates, row, unit), load(gates, row, width + unit)
            news, emit = load(gates, row, 2 * width + unit), load(gates, row, 3 * width + unit)
            tanh_cell = load(squashed, row, unit)
            old_cell = load(cells, before + i, unit) if start else splat(0)
            d_emitted = load(d_out, i, unit) * emit
            d_cell = fma(d_emitted, 1.0 - tanh_cell * tanh_cell, load(d_cells, i, unit))
            d_admitted, d_kept = d_cell * admit, d_cell * keep
            store(gates, row, unit, d_admitted * news * (1.0 - admit))
            store(gates, row, width + unit, d_kept * old_cell * (1.0 - keep))
            store(gates, row, 2 * width + unit, d_admitted * (1.0 - news * news))
            store(gates, row, 3 * width + unit, d_emitted * tanh_cell * (1.0 - emit))
            store(d_cells, i, unit, d_kept)
