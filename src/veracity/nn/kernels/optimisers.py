"""Adam and Adagrad with torch's default constants, over one matrix that holds all the weights."""

import numpy as np

from veracity.nn.kernels.jit import kernel
from veracity.nn.kernels.simd import FLUSH_DENORMALS, LANES, fma, load, sqrt, store, swap_float_mode

_BETA1, _BETA2, _ADAM_EPSILON = 0.9, 0.999, 1e-8
_ADAGRAD_EPSILON = 1e-10


@kernel
def adam(weights: np.ndarray, gradient: np.ndarray, moments: np.ndarray, rate: float, step: int) -> None:
    mode = swap_float_mode(FLUSH_DENORMALS)
    means, squares = moments[0], moments[1]
    stride = rate / (1 - _BETA1**step)
    unbias = 1 / np.sqrt(1 - _BETA2**step)
    for row in range(len(weights)):
        for column in range(0, weights.shape[1], LANES):
            slope = load(gradient, row, column)
            mean = fma(_BETA1, load(means, row, column), (1 - _BETA1) * slope)
            square = fma(_BETA2, load(squares, row, column), (1 - _BETA2) * slope * slope)
            store(means, row, column, mean)
            store(squares, row, column, square)
            move = stride * mean / fma(sqrt(square), unbias, _ADAM_EPSILON)
            store(weights, row, column, load(weights, row, column) - move)
    swap_float_mode(mode)


@kernel
def adagrad(weights: np.ndarray, gradient: np.ndarray, moments: np.ndarray, rate: float, step: int) -> None:
    mode = swap_float_mode(FLUSH_DENORMALS)
    squares = moments[1]
    for row in range(len(weights)):
        for column in range(0, weights.shape[1], LANES):
            slope = load(gradient, row, column)
            square = fma(slope, slope, load(squares, row, column))
            store(squares, row, column, square)
            move = rate * slope / (sqrt(square) + _ADAGRAD_EPSILON)
            store(weights, row, column, load(weights, row, column) - move)
    swap_float_mode(mode)


OPTIMISERS = {"adam": adam, "adagrad": adagrad}
