"""A kernel's entry: the loop over epochs and batches, and Adam and Adagrad with torch's default constants."""

from collections.abc import Callable
from typing import Any

import numpy as np

from veracity.nn.kernels.buffers import ADAM, Plan, State
from veracity.nn.kernels.simd import (
    FLUSH_DENORMALS,
    fma,
    kernel,
    load,
    scalar_sqrt,
    splat,
    sqrt,
    store,
    swap_float_mode,
)
from veracity.nn.kernels.target import LANES

_BETA1, _BETA2, _ADAM_EPSILON = 0.9, 0.999, 1e-8
_ADAGRAD_EPSILON = 1e-10


def run_epochs(run_batch: Callable[..., None]) -> Callable[..., None]:
    """`run_batch` writes its rows' log-probabilities and, in training, the gradient."""

    def entry(state: State, space: Any, plan: Plan, batch: int, smallest: int, predicted: int, optimiser: int) -> None:
        mode, watched, log_probabilities = swap_float_mode(FLUSH_DENORMALS), plan.watched, state.log_probabilities
        for epoch in range(len(plan.counts)):
            start, count = epoch * (len(plan.orders) // len(plan.counts)), plan.counts[epoch]
            while count >= smallest:
                rows = plan.orders[start : start + (batch if count - batch >= smallest else count)]
                run_batch(state, space, rows, True)
                if optimiser == ADAM:
                    _adam(state)
                else:
                    _adagrad(state)
                _score(state, rows, plan.totals[epoch])
                start, count = start + len(rows), count - len(rows)
            for part in range((len(watched) + predicted - 1) // predicted):
                run_batch(state, space, watched[part * predicted : (part + 1) * predicted], False)
            for i in range(len(watched)):
                for label in range(log_probabilities.shape[1]):
                    plan.answers[epoch, i, label] = log_probabilities[watched[i], label]
        swap_float_mode(mode)

    return entry


@kernel
def _score(state: State, rows: np.ndarray, totals: np.ndarray) -> None:
    log_probabilities, labels, loss, right = state.log_probabilities, state.labels, totals[0], 0
    for row in rows:
        best = 0
        for label in range(1, log_probabilities.shape[1]):
            best = label if log_probabilities[row, label] > log_probabilities[row, best] else best
        loss -= log_probabilities[row, labels[row]]
        right += best == labels[row]
    totals[0], totals[1] = loss, totals[1] + right


@kernel
def _adam(state: State) -> None:
    weights, gradient, means, squares, decays = state.weights, state.gradient, state.means, state.squares, state.decays
    decays[0] *= _BETA1
    decays[1] *= _BETA2
    stride, unbias = splat(state.learning_rate[0] / (1 - decays[0])), splat(1 / scalar_sqrt(1 - decays[1]))
    for row in range(len(weights)):
        for column in range(0, weights.shape[1], LANES):
            slope = load(gradient, row, column)
            mean = fma(_BETA1, load(means, row, column), (1 - _BETA1) * slope)
            square = fma(_BETA2, load(squares, row, column), (1 - _BETA2) * slope * slope)
            store(means, row, column, mean)
            store(squares, row, column, square)
            move = stride * mean / fma(sqrt(square), unbias, _ADAM_EPSILON)
            store(weights, row, column, load(weights, row, column) - move)


@kernel
def _adagrad(state: State) -> None:
    weights, gradient, squares, rate = state.weights, state.gradient, state.squares, splat(state.learning_rate[0])
    for row in range(len(weights)):
        for column in range(0, weights.shape[1], LANES):
            slope = load(gradient, row, column)
            square = fma(slope, slope, load(squares, row, column))
            store(squares, row, column, square)
            move = rate * slope / (sqrt(square) + _ADAGRAD_EPSILON)
            store(weights, row, column, load(weights, row, column) - move)
