"""Ridge regression on the means of a few equal parts of the trace."""

import numpy as np
from pydantic import Field

from veracity.models.base import Fit, Model, Task, softmax
from veracity.networks.weights import Weights
from veracity.params import Section
from veracity.sequences import Sequences
from veracity.signals.dataset import Dataset, Examples, ProtocolName
from veracity.signals.features import bin_means


class LinearParams(Section):
    bins: int = Field(ge=1, le=1000)
    penalty: float = Field(gt=0)


class Linear(Model):
    title = "Linear"
    summary = "ridge regression on bin means"
    worth_workers = False
    linear: LinearParams

    def examples(self, dataset: Dataset, protocol: ProtocolName) -> Examples:
        return Examples(dataset.design, Sequences.of_vectors(bin_means(dataset.pupil, self.linear.bins)))

    def fit(self, task: Task) -> Fit:
        design = task.examples.design
        features = task.examples.inputs.values[task.train].astype(float)
        targets = np.eye(len(design.classes))[design.labels[task.train]]
        mean, priors = features.mean(axis=0), targets.mean(axis=0)
        features -= mean
        scatter = features.T @ features
        # Penalising each bin by its variance is ridge on standardised bins, so the unit does not matter.
        variances = np.where(scatter.diagonal() > 0, scatter.diagonal() / len(features), 1)
        slopes = np.linalg.solve(scatter + np.diag(self.linear.penalty * variances), features.T @ targets)
        # Over the residual variance, the scores are the logits of linear discriminant analysis.
        residual = max(np.square(features @ slopes + priors - targets).sum() / len(features), 1e-9)
        return Fit({"slopes": slopes / residual, "intercepts": (priors - mean @ slopes) / residual})

    def predict(self, weights: Weights, inputs: Sequences, rows: np.ndarray, device: str) -> np.ndarray:
        return softmax(inputs.values[rows] @ weights["slopes"] + weights["intercepts"])
