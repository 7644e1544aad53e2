"""The engine for `run.device: cpu`: a stack of one fit, run by the compiled kernels."""

from collections.abc import Sequence

import numpy as np

from veracity.nn.jobs import Job, Plan, Recipe, take
from veracity.nn.kernels.networks import open_compiled
from veracity.nn.weights import Weights, network_only


class CompiledStack:
    def __init__(self, job: Job, recipe: Recipe) -> None:
        # The kernels get a copy in which the training rows come first, so a row's place is its number there.
        inputs = take(job.inputs, job.rows_then_watched)
        self.network, self.recipe, self.labels = open_compiled(network_only(job.weights), inputs), recipe, job.labels
        self.rows, self.watched = np.split(np.arange(len(inputs)), [len(job.rows)])
        self.shown = self.network.values[: inputs.offsets[len(job.rows)]]
        self.original = self.shown.copy()
        self.padding = np.flatnonzero(self.original == 0)

    def start(self, weights: Weights, rngs: Sequence[np.random.Generator]) -> None:
        self.network.load({name: array[0] for name, array in weights.items()})
        self.network.start_training(np.concatenate([self.labels, np.zeros_like(self.watched)]), self.recipe, rngs[0])

    def train(self, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
        orders, counts = plan.orders[:, 0], plan.counts[:, 0]
        if plan.jitter is None:
            totals, watched = self.network.train_epochs(orders, counts, self.watched)
            return totals[:, None], watched[:, None]
        epochs = []
        for epoch, (scales, shifts) in enumerate(plan.jitter[:, 0, :, :, None]):
            np.multiply(self.original, scales, out=self.shown)
            self.shown += shifts
            self.shown.reshape(-1)[self.padding] = 0
            epochs.append(self.network.train_epochs(orders[epoch, None], counts[epoch, None], self.watched))
        self.shown[:] = self.original
        totals, watched = map(np.stack, zip(*epochs, strict=True))
        return totals, watched

    def errors(self) -> np.ndarray:
        return -self.network.log_probabilities[self.rows, self.labels][None]

    def predict(self) -> np.ndarray:
        return self.network.predict(self.rows)[None]

    def weights(self) -> Weights:
        return {name: array[None] for name, array in self.network.weights().items()}
