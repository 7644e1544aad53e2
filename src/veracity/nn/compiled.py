"""The engine for `run.device: cpu`: a stack of one fit, run by the compiled kernels."""

from collections.abc import Sequence

import numpy as np

from veracity.nn.engine import Job, Plan, Recipe, take
from veracity.nn.kernels.engine import open_compiled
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
            totals, watched = self._epochs(orders, counts)
            return totals[:, None], watched[:, None]
        epochs = []
        for epoch, (scales, shifts) in enumerate(plan.jitter[:, 0, :, :, None]):
            np.multiply(self.original, scales, out=self.shown)
            self.shown += shifts
            self.shown.reshape(-1)[self.padding] = 0
            epochs.append(self._epochs(orders[epoch : epoch + 1], counts[epoch : epoch + 1]))
        self.shown[:] = self.original
        totals, watched = map(np.stack, zip(*epochs, strict=True))
        return totals, watched

    def errors(self) -> np.ndarray:
        return -self.network.log_probabilities[self.rows, self.labels][None]

    def predict(self) -> np.ndarray:
        return self.network.predict(self.rows)[None]

    def weights(self) -> Weights:
        return {name: array[None] for name, array in self.network.weights().items()}

    def _epochs(self, orders: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        network, totals, watched = self.network, np.zeros((len(orders), 2)), []
        for total, order, count in zip(totals, orders.astype(np.int64), counts.tolist(), strict=True):
            if count >= network.smallest_batch:
                rows = order[:count]
                shown = network.train_epoch(split_batches(rows, self.recipe.batch, network.smallest_batch))[rows]
                labels = self.labels[rows]
                total[:] = -shown[self.rows[:count], labels].sum(dtype=float), np.sum(shown.argmax(axis=1) == labels)
            watched.append(network.predict(self.watched))
        return totals, np.stack(watched)


def split_batches(order: np.ndarray, size: int, smallest: int) -> list[np.ndarray]:
    """Consecutive batches of `size`. A remainder under `smallest` joins the batch before it."""
    starts = range(0, len(order) - smallest + 1, size)
    return [order[start : start + size] for start in starts[:-1]] + [order[starts[-1] :]]
