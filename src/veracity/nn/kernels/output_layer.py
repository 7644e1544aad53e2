"""The linear output layer and cross-entropy, which end both networks.

It has the last rows of the weights, one a class: a weight for each column of `hidden`, then the bias.
"""

import numpy as np

from veracity.nn.kernels.buffers import State
from veracity.nn.kernels.functions import exp, log
from veracity.nn.kernels.simd import fma, kernel, load, splat, store, total, where_positive
from veracity.nn.kernels.target import LANES


@kernel
def classify(state: State, rows: np.ndarray) -> None:
    """From `hidden[i]` to `log_probabilities[rows[i]]`, and to `probabilities[:, i]`."""
    weights, hidden, out = state.weights, state.hidden, state.log_probabilities
    logits, probabilities = state.logits, state.probabilities
    width, classes = hidden.shape[1], len(logits)
    for label in range(classes):
        own = len(weights) - classes + label
        for i in range(len(rows)):
            products = splat(0)
            for unit in range(0, width, LANES):
                products = fma(load(hidden, i, unit), load(weights, own, unit), products)
            logits[label, i] = total(products) + weights[own, width]
    for i in range(0, len(rows), LANES):
        largest, summed = load(logits, 0, i), splat(0)
        for label in range(1, classes):
            largest = where_positive(load(logits, label, i) - largest, load(logits, label, i), largest)
        for label in range(classes):
            store(probabilities, label, i, exp(load(logits, label, i) - largest))
            summed = summed + load(probabilities, label, i)
        log_summed = log(summed)
        for label in range(classes):
            store(probabilities, label, i, load(probabilities, label, i) / summed)
            store(logits, label, i, load(logits, label, i) - largest - log_summed)
    for label in range(classes):
        for i in range(len(rows)):
            out[rows[i], label] = logits[label, i]


@kernel
def backpropagate_loss(state: State, rows: np.ndarray) -> None:
    """The gradient of the batch's mean cross-entropy, for this layer's weights and for `hidden`."""
    weights, gradient, hidden, d_hidden = state.weights, state.gradient, state.hidden, state.d_hidden
    errors, labels, share = state.probabilities, state.labels, np.float32(1 / len(rows))
    width, classes = hidden.shape[1], len(errors)
    for label in range(classes):
        own, d_bias = len(weights) - classes + label, np.float32(0)
        for i in range(len(rows)):
            errors[label, i] = share * (errors[label, i] - np.float32(labels[rows[i]] == label))
            d_bias += errors[label, i]
        gradient[own, width] = d_bias
        for unit in range(0, width, LANES):
            weight, d_weight = load(weights, own, unit), splat(0)
            for i in range(len(rows)):
                store(d_hidden, i, unit, fma(errors[label, i], weight, load(d_hidden, i, unit) if label else splat(0)))
                d_weight = fma(errors[label, i], load(hidden, i, unit), d_weight)
            store(gradient, own, unit, d_weight)
