"""Ridge regression on the means of a few equal parts of the trace."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from veracity.models.base import Fit, Model, Task, Weights, softmax
from veracity.params import Section
from veracity.sequences import Sequences
from veracity.signals.features import bin_means, sequences
from veracity.study.study import Study


class LinearParams(Section):
    bins: int = Field(ge=1, le=1000)
    penalty: float = Field(gt=0)


class Linear(Model):
    """Ridge regression on standardised bin means: quick enough to be fitted for every deal of a permutation test.

    >>> from veracity.models import Linear
    >>> study = vr.simulate()
    >>> Linear(linear={"bins": 6}).fit(study).predict_proba(study[:3]).shape
    (3, 2)
    """

    title = "Linear"
    summary = "ridge regression on bin means"
    linear: LinearParams

    def encode(self, examples: Study) -> Sequences:
        edges = np.linspace(0, 1, self.linear.bins + 1)
        return Sequences.of_vectors(bin_means(sequences(examples, "pupil"), edges))

    def train(self, inputs: Sequences, tasks: Sequence[Task]) -> list[Fit]:
        """Each fit needs only sums over its rows, and all the fits' equations are then solved at once."""
        bins, classes = inputs.channels, len(tasks[0].design.classes)
        origin = inputs.values[0].astype(float)  # sums of squares about zero would lose digits
        table = np.hstack([inputs.values - origin, np.zeros((len(inputs), classes))])
        sums, targets = np.empty((len(tasks), bins + classes, bins + classes)), np.eye(classes)
        for task, products in zip(tasks, sums, strict=True):
            rows = table.take(task.rows, axis=0)
            rows[:, bins:] = targets.take(task.design.labels, axis=0)
            np.dot(rows.T, rows, products)
        totals = sums[:, bins:].sum(axis=1)  # of every column, as the targets add up to one
        counts = totals[:, bins:].sum(axis=1)[:, None, None]
        means = totals[:, None] / counts
        scatter = sums - counts * means.mT * means
        # Penalising each bin by its variance is ridge on standardised bins, so the unit does not matter.
        spread, shared = scatter[:, :bins, :bins], scatter[:, :bins, bins:]
        variances = spread * np.eye(bins) / counts
        varies = variances > 1e-12 * sums[:, :bins, :bins].diagonal(0, 1, 2)[:, None] / counts
        slopes = np.linalg.solve(spread + self.linear.penalty * np.where(varies, variances, 1) * np.eye(bins), shared)
        # Over the residual variance, the scores are the logits of linear discriminant analysis.
        explained = (slopes * (2 * shared - spread @ slopes)).sum(axis=(1, 2))
        residuals = ((scatter[:, bins:, bins:].trace(0, 1, 2) - explained)[:, None, None] / counts).clip(1e-9)
        intercepts = means[..., bins:] - (means[..., :bins] + origin) @ slopes
        # Single precision hides the last digits, in which one BLAS differs from another.
        rounded = (slopes / residuals).astype(np.float32), (intercepts / residuals)[:, 0].astype(np.float32)
        return [Fit({"slopes": a, "intercepts": b}) for a, b in zip(*rounded, strict=True)]

    def apply(self, weights: Weights, inputs: Sequences, rows: np.ndarray) -> np.ndarray:
        return softmax(inputs.values[rows].astype(float) @ weights["slopes"] + weights["intercepts"])
