"""An engine that never shows a trial the same way twice, so that its label is hard to learn by heart."""

import numpy as np

from veracity.networks.weights import Weights
from veracity.sequences import Sequences
from veracity.training.engine import Recipe, open_engine
from veracity.training.loop import split_batches


class Jitter:
    """Copies of the training `rows`, in which each step is scaled and shifted at random.

    `gain` and `shift` are the deviations of the two changes, in deviations of the samples, so that
    they mean the same however the traces were scaled. Zeros are padding, and stay.
    """

    def __init__(self, inputs: Sequences, rows: np.ndarray, copies: int, gain: float, shift: float) -> None:
        self.rows, self.examples, self.gain, self.shift = rows, len(inputs), gain, shift
        self.original = Sequences.of(inputs[row] for row in rows).values
        self.padding = np.flatnonzero(self.original == 0)
        samples = self.original[self.original != 0] if self.original.any() else np.ones(1, np.float32)
        self.deviation, self.size = samples.std(), np.sqrt(np.square(samples).mean())
        # Allocated once: fresh memory for every round would cost a tenth of a fit.
        lengths = np.concatenate([[0], inputs.lengths, np.tile(inputs.lengths[rows], copies)])
        self.inputs = Sequences(np.concatenate([inputs.values, *[self.original] * copies]), lengths.cumsum())
        self.copies = self.inputs.values[len(inputs.values) :].reshape(copies, *self.original.shape)

    def draw(self, copies: int, rng: np.random.Generator) -> None:
        """Renew the first `copies`. In `inputs` they follow the unchanged examples."""
        draws = self.deviation * rng.standard_normal((2, copies, len(self.original), 1), np.float32)
        scales, shifts = 1 + draws[0] * self.gain / self.size, draws[1] * self.shift
        for copy, scale, shift in zip(self.copies[:copies], scales, shifts, strict=True):
            np.multiply(self.original, scale, out=copy)
            copy += shift
            copy.reshape(-1)[self.padding] = 0


class JitteredEngine:
    """Each epoch shows the next copy of the training rows, and each row only with its `chances`."""

    def __init__(self, weights: Weights, jitter: Jitter, chances: np.ndarray, device: str) -> None:
        self.rows, self.chances, self.copies = jitter.rows, chances, len(jitter.copies)
        self.place = np.zeros(jitter.examples, np.int64)  # of a training row, within a copy
        self.place[self.rows] = np.arange(len(self.rows))
        self.engine = open_engine(weights, jitter.inputs, device)
        self.smallest_batch = self.engine.smallest_batch
        classes = len(weights["output.bias"])
        self.log_probabilities = np.full((jitter.examples, classes), -np.log(classes), np.float32)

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
