"""The linear output layer and cross-entropy, which end both networks.

`weights` has a row a class: a weight for each column of `hidden`, then the bias.
"""

import numpy as np

from veracity.nn.kernels.jit import kernel
from veracity.nn.kernels.simd import LANES, fma, load, splat, store, total


@kernel
def classify(weights: np.ndarray, hidden: np.ndarray, rows: np.ndarray, log_probabilities: np.ndarray) -> None:
    """Write the log-softmax of `hidden[i]`'s logits to `log_probabilities[rows[i]]`."""
    width = hidden.shape[1]
    for i in range(len(rows)):
        out = log_probabilities[rows[i]]
        largest = np.float32(-np.inf)
        for label in range(len(weights)):
            products = splat(0)
            for unit in range(0, width, LANES):
                products = fma(load(hidden, i, unit), load(weights, label, unit), products)
            out[label] = total(products) + weights[label, width]
            largest = max(largest, out[label])
        odds = np.float32(0)
        for label in range(len(weights)):
            out[label] -= largest
            odds += np.exp(out[label])
        log_odds = np.log(odds)
        for label in range(len(weights)):
            out[label] -= log_odds


@kernel
def backpropagate_loss(
    weights: np.ndarray,
    hidden: np.ndarray,
    rows: np.ndarray,
    log_probabilities: np.ndarray,
    labels: np.ndarray,
    d_weights: np.ndarray,
    d_hidden: np.ndarray,
) -> None:
    """The gradient of the batch's mean cross-entropy."""
    width = hidden.shape[1]
    share = np.float32(1 / len(rows))
    for label in range(len(weights)):
        for unit in range(width + 1):
            d_weights[label, unit] = 0
        for i in range(len(rows)):
            error = share * (np.exp(log_probabilities[rows[i], label]) - np.float32(labels[rows[i]] == label))
            d_weights[label, width] += error
            for unit in range(0, width, LANES):
                so_far = load(d_hidden, i, unit) if label else splat(0)
                store(d_hidden, i, unit, fma(error, load(weights, label, unit), so_far))
                store(d_weights, label, unit, fma(error, load(hidden, i, unit), load(d_weights, label, unit)))
