"""Rong's LSTM in JAX, with the whole fit under `jit` and `scan`."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.peers import labels_by_row
from veracity.nn.jobs import Job, Recipe


def jax_lstm(job: Job, recipe: Recipe) -> np.ndarray:
    inputs, labels, rng = job.inputs, labels_by_row(job), job.rng("batches")
    steps = np.stack([np.pad(each, ((0, inputs.lengths.max() - len(each)), (0, 0))) for each in inputs])
    # Shapes must be fixed, so each epoch's last batch is filled with rows numbered -1 that carry no weight.
    filler = np.full(-len(job.rows) % recipe.batch, -1)
    batches = np.reshape([np.r_[rng.permutation(job.rows), filler] for _ in range(recipe.epochs)], (-1, recipe.batch))
    trained = _train(job.weights, steps, inputs.lengths, labels, batches, recipe.learning_rate)
    return np.argmax(np.asarray(_logits(trained, steps[job.watched], inputs.lengths[job.watched])), axis=1)


@jax.jit
def _logits(weights: Any, steps: Any, lengths: Any) -> Any:
    part = {name.split(".")[-1]: array for name, array in weights.items() if name.startswith("layers")}

    def step(state: Any, summed: Any) -> Any:
        admit, keep, news, emit = jnp.split(summed + state[0] @ part["weight_hh_l0"].T, 4, axis=1)
        cell = jax.nn.sigmoid(keep) * state[1] + jax.nn.sigmoid(admit) * jnp.tanh(news)
        out = jax.nn.sigmoid(emit) * jnp.tanh(cell)
        return (out, cell), out

    zeros = jnp.zeros((len(steps), part["weight_hh_l0"].shape[1]))
    sums = steps.swapaxes(0, 1) @ part["weight_ih_l0"].T + part["bias_ih_l0"] + part["bias_hh_l0"]
    outputs = jax.lax.scan(step, (zeros, zeros), sums, unroll=True)[1]
    return outputs[lengths - 1, jnp.arange(len(steps))] @ weights["output.weight"].T + weights["output.bias"]


@partial(jax.jit, static_argnames="rate")
def _train(weights: Any, steps: Any, lengths: Any, labels: Any, batches: Any, rate: float) -> Any:
    def loss(weights: Any, batch: Any) -> Any:
        log_probabilities = jax.nn.log_softmax(_logits(weights, steps[batch], lengths[batch]))
        return -jnp.average(log_probabilities[jnp.arange(len(batch)), labels[batch]], weights=batch >= 0)

    def adam(state: Any, batch: Any) -> Any:
        weights, means, squares, count = state
        slopes = jax.grad(loss)(weights, batch)
        means = jax.tree.map(lambda mean, slope: 0.9 * mean + 0.1 * slope, means, slopes)
        squares = jax.tree.map(lambda square, slope: 0.999 * square + 0.001 * slope**2, squares, slopes)

        def move(weight: Any, mean: Any, square: Any) -> Any:
            return weight - rate * mean / (1 - 0.9**count) / (jnp.sqrt(square / (1 - 0.999**count)) + 1e-8)

        return (jax.tree.map(move, weights, means, squares), means, squares, count + 1), None

    zeros = jax.tree.map(jnp.zeros_like, weights)
    return jax.lax.scan(adam, (weights, zeros, zeros, 1.0), batches)[0][0]
