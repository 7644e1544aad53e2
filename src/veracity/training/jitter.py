"""An engine that never shows a trial the same way twice, so that its label is hard to learn by heart."""

import numpy as np

from veracity.networks.weights import Weights
from veracity.signals.sequences import Sequences
from veracity.training.engine import Recipe, open_engine
from veracity.training.loop import split_batches


def jittered(inputs: Sequences, copies: int, gain: float, shift: float, rng: np.random.Generator) -> np.ndarray:
    """(copies, steps, channels): each step is scaled and shifted at random. Zeros are padding, and stay.

    `gain` and `shift` are the deviations of the two changes, in deviations of the samples, so that
    they mean the same however the traces were scaled.
    """
    values, present = inputs.values, inputs.values != 0
    samples = values[present] if present.any() else np.ones(1, np.float32)
    draws = samples.std() * rng.standard_normal((2, copies, len(values), 1), np.float32)
    return values * (1 + draws[0] * gain / np.sqrt(np.square(samples).mean())) + present * (draws[1] * shift)


class JitteredEngine:
    """Each epoch shows the next copy of the training `rows`, and each row only with its `chances`."""

    def __init__(
        self,
        weights: Weights,
        inputs: Sequences,
        rows: np.ndarray,
        copies: np.ndarray,
        chances: np.ndarray,
        device: str,
    ) -> None:
        self.rows, self.chances, self.copies = rows, chances, len(copies)
        self.place = np.zeros(len(inputs), np.int64)  # of a training row, within a copy
        self.place[rows] = np.arange(len(rows))
        # The copies follow the unchanged inputs, which are what `predict` reads.
        values = np.concatenate([inputs.values, copies.reshape(-1, inputs.channels)], dtype=np.float32)
        lengths = np.concatenate([[0], inputs.lengths, np.tile(inputs.lengths[rows], len(copies))])
        self.engine = open_engine(weights, Sequences(values, lengths.cumsum()), device)
        self.smallest_batch = self.engine.smallest_batch
        classes = len(weights["output.bias"])
        self.log_probabilities = np.full((len(inputs), classes), -np.log(classes), np.float32)

    def start_training(self, labels: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> None:
        self.batch, self.rng, self.epochs_run = recipe.batch, rng, 0
        self.engine.start_training(np.concatenate([labels, np.tile(labels[self.rows], self.copies)]), recipe, rng)

    def train_epoch(self, batches: list[np.ndarray]) -> np.ndarray:
        """A row that is not shown keeps the log-probabilities that it last had."""
        order = np.concatenate(batches)
        shown = order[self.rng.random(len(order)) < self.chances[self.place[order]]]
        copied = len(self.place) + self.epochs_run % self.copies * len(self.rows) + self.place[shown]
        self.epochs_run += 1
        if len(shown) >= self.smallest_batch:
            trained = self.engine.train_epoch(split_batches(copied, self.batch, self.smallest_batch))
            self.log_probabilities[shown] = trained[copied]
        return self.log_probabilities

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.engine.predict(rows)

    def weights(self) -> Weights:
        return self.engine.weights()
