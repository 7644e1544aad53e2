"""A batch's forward and backward pass through batch norm, a layer of leaky ReLUs and the output layer.

The rows of `weights` are: one for each feature, the hidden biases, batch norm's scales, its shifts,
and then the output layer.
"""

import numpy as np

from veracity.nn.kernels.buffers import FcnnWorkspace, State
from veracity.nn.kernels.matmul import matmul
from veracity.nn.kernels.output_layer import backpropagate_loss, classify
from veracity.nn.kernels.simd import fma, kernel, load, scalar_sqrt, splat, store, total, where_positive
from veracity.nn.kernels.target import LANES

_LEAK, _MOMENTUM, _EPSILON = 0.01, 0.1, 1e-5  # torch's defaults


@kernel
def run_batch(state: State, space: FcnnWorkspace, batch: np.ndarray, training: bool) -> None:
    size, hidden = len(batch), state.hidden
    _normalise(state, space, batch, training)
    matmul(space.scaled[:, :size].T, state.weights, hidden, False)
    for i in range(size):
        for unit in range(0, hidden.shape[1], LANES):
            summed = load(hidden, i, unit)
            store(hidden, i, unit, where_positive(summed, summed, _LEAK * summed))
    classify(state, batch)
    if training:
        backpropagate_loss(state, batch)
        _backward(state, space, size)


@kernel
def _normalise(state: State, space: FcnnWorkspace, batch: np.ndarray, training: bool) -> None:
    weights, values, running, scaled = state.weights, state.values, space.running, space.scaled
    size, features = len(batch), values.shape[1]
    for feature in range(features):
        column = space.standard[feature]
        for i in range(size):
            column[i] = values[batch[i], feature]
        mean, variance = running[0, feature], running[1, feature]
        if training:
            mean = variance = 0.0
            for i in range(size):
                mean += column[i]
            mean /= size
            for i in range(size):
                variance += (column[i] - mean) * (column[i] - mean)
            variance /= size
            running[0, feature] += _MOMENTUM * (mean - running[0, feature])
            running[1, feature] += _MOMENTUM * (variance * size / (size - 1) - running[1, feature])
        precision = 1 / scalar_sqrt(variance + _EPSILON)
        scale, shift = weights[features + 1, feature], weights[features + 2, feature]
        for i in range(size):
            column[i] = (column[i] - mean) * precision
            scaled[feature, i] = column[i] * scale + shift


@kernel
def _backward(state: State, space: FcnnWorkspace, size: int) -> None:
    weights, gradient, hidden, d_hidden = state.weights, state.gradient, state.hidden, state.d_hidden
    features, width = state.values.shape[1], hidden.shape[1]
    for i in range(size):
        for unit in range(0, width, LANES):
            slope = where_positive(load(hidden, i, unit), 1.0, _LEAK)
            store(d_hidden, i, unit, slope * load(d_hidden, i, unit))
    # The gradients of the layer and of batch norm are all sums over this one product.
    matmul(space.standard[:, :size], d_hidden, gradient[:, :width], False)
    for feature in range(features):
        scale, shift = weights[features + 1, feature], weights[features + 2, feature]
        d_scale = d_shift = splat(0)
        for unit in range(0, width, LANES):
            product, d_bias = load(gradient, feature, unit), load(gradient, features, unit)
            d_scale = fma(load(weights, feature, unit), product, d_scale)
            d_shift = fma(load(weights, feature, unit), d_bias, d_shift)
            store(gradient, feature, unit, fma(scale, product, shift * d_bias))
        gradient[features + 1, feature] = total(d_scale)
        gradient[features + 2, feature] = total(d_shift)
