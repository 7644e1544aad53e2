"""The baseline that sees how long a trial is, and nothing of the pupil."""

import numpy as np

from veracity.models.base import Fit, Model, Task
from veracity.networks.weights import Weights
from veracity.sequences import Sequences
from veracity.signals.dataset import Dataset, Examples, ProtocolName


class LengthOnly(Model):
    """A fully grown decision tree on one number: it answers as the nearest length that it has seen."""

    title = "Length alone"
    worth_workers = False

    def examples(self, dataset: Dataset, protocol: ProtocolName) -> Examples:
        return Examples(dataset.design, Sequences.of_vectors(dataset.pupil.lengths[:, None]))

    def fit(self, task: Task) -> Fit:
        design = task.examples.design
        lengths, leaves = np.unique(task.examples.inputs.values[task.train, 0], return_inverse=True)
        counts = np.zeros((len(lengths), len(design.classes)))
        np.add.at(counts, (leaves, design.labels[task.train]), 1)
        return Fit({"borders": (lengths[1:] + lengths[:-1]) / 2, "shares": counts / counts.sum(axis=1, keepdims=True)})

    def predict(self, weights: Weights, inputs: Sequences, rows: np.ndarray, device: str) -> np.ndarray:
        return weights["shares"][np.searchsorted(weights["borders"], inputs.values[rows, 0])]
