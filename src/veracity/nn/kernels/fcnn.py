"""A batch's forward and backward pass through batch norm, a layer of leaky ReLUs and the output layer.

The rows of `weights` are: one for each feature, the hidden biases, batch norm's scales, its shifts,
and then the output layer.
"""

from typing import NamedTuple

import numpy as np

from veracity.nn.kernels.jit import kernel
from veracity.nn.kernels.matmul import matmul
from veracity.nn.kernels.output_layer import backpropagate_loss, classify
from veracity.nn.kernels.simd import LANES, fma, load, splat, store, total, where_positive

_LEAK, _MOMENTUM, _EPSILON = 0.01, 0.1, 1e-5  # torch's defaults


class Workspace(NamedTuple):
    running: np.ndarray  # (2, features) batch norm's means and variances
    standard: np.ndarray  # (features + 1, batch) standardised inputs, then ones
    scaled: np.ndarray  # (features + 1, batch) the same after batch norm's scale and shift
    hidden: np.ndarray  # (batch, width)
    d_hidden: np.ndarray  # (batch, width)


@kernel
def _normalise(weights: np.ndarray, values: np.ndarray, batch: np.ndarray, training: bool, space: Workspace) -> None:
    size, features = len(batch), values.shape[1]
    for feature in range(features):
        column = space.standard[feature]
        for i in range(size):
            column[i] = values[batch[i], feature]
        mean, variance = space.running[0, feature], space.running[1, feature]
        if training:
            mean = variance = 0.0
            for i in range(size):
                mean += column[i]
            mean /= size
            for i in range(size):
                variance += (column[i] - mean) ** 2
            variance /= size
            space.running[0, feature] += _MOMENTUM * (mean - space.running[0, feature])
            space.running[1, feature] += _MOMENTUM * (variance * size / (size - 1) - space.running[1, feature])
        precision = 1 / np.sqrt(variance + _EPSILON)
        scale, shift = weights[features + 1, feature], weights[features + 2, feature]
        for i in range(size):
            column[i] = (column[i] - mean) * precision
            space.scaled[feature, i] = column[i] * scale + shift


@kernel
def _backward(weights: np.ndarray, gradient: np.ndarray, size: int, space: Workspace) -> None:
    features, width = space.running.shape[1], space.hidden.shape[1]
    for i in range(size):
        for unit in range(0, width, LANES):
            slope = where_positive(load(space.hidden, i, unit), 1.0, _LEAK)
            store(space.d_hidden, i, unit, slope * load(space.d_hidden, i, unit))
    # The gradients of the layer and of batch norm are all sums over this one product.
    matmul(space.standard[:, :size], space.d_hidden[:size], gradient[: features + 1, :width])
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


@kernel
def run_batch(
    weights: np.ndarray,
    gradient: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    batch: np.ndarray,
    training: bool,
    log_probabilities: np.ndarray,
    space: Workspace,
) -> None:
    """Write `log_probabilities[batch]` and, if `training`, the gradient."""
    size, features, hidden = len(batch), values.shape[1], space.hidden
    _normalise(weights, values, batch, training, space)
    matmul(space.scaled[:, :size].T, weights[: features + 1], hidden[:size])
    for i in range(size):
        for unit in range(0, hidden.shape[1], LANES):
            summed = load(hidden, i, unit)
            store(hidden, i, unit, where_positive(summed, summed, _LEAK * summed))
    output = features + 3
    classify(weights[output:], hidden, batch, log_probabilities)
    if training:
        backpropagate_loss(
            weights[output:], hidden, batch, log_probabilities, labels, gradient[output:], space.d_hidden
        )
        _backward(weights, gradient, size, space)
