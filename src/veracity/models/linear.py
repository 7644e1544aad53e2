"""Ridge regression on the means of a few equal parts of the trace."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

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
    """Ridge regression on standardised bin means: quick enough to be fitted for every permutation of a test.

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
        bins, origin = inputs.channels, inputs.values[0].astype(float)  # squares about zero would lose digits
        centred = inputs.values - origin
        squares, sums = _sums(centred, tasks)
        sizes = sums[:, None, -1]
        totals = sums[:, :-1].sum(axis=2, keepdims=True)
        counts = sizes.sum(axis=2, keepdims=True)
        priors = sizes / counts
        means = totals.mT / counts
        spread = squares - totals * means
        shared = sums[:, :-1] - totals * priors
        # Penalising each bin by its variance is ridge on standardised bins, so the unit does not matter.
        varies = spread > 1e-12 * np.square(centred).sum(axis=0)
        variances = np.where(varies, spread / counts, 1) * np.eye(bins)
        slopes = np.linalg.solve(spread + self.linear.penalty * variances, shared)
        # Over the residual variance, the scores are the logits of linear discriminant analysis.
        explained = (slopes * (2 * shared - spread @ slopes)).sum(axis=(1, 2), keepdims=True) / counts
        residuals = ((priors * (1 - priors)).sum(axis=2, keepdims=True) - explained).clip(1e-9)
        intercepts = priors - (means + origin) @ slopes
        # Single precision hides the last digits, in which one BLAS differs from another.
        rounded = (slopes / residuals).astype(np.float32), (intercepts / residuals)[:, 0].astype(np.float32)
        return [Fit({"slopes": a, "intercepts": b}) for a, b in zip(*rounded, strict=True)]

    def apply(self, weights: Weights, inputs: Sequences, rows: np.ndarray) -> np.ndarray:
        return softmax(self._scores(weights, inputs, rows))

    def apply_each(self, fits: Sequence[Fit], inputs: Sequences, rows: Sequence[np.ndarray]) -> list[np.ndarray]:
        scores = [self._scores(fit.weights, inputs, each) for fit, each in zip(fits, rows, strict=True)]
        probabilities = softmax(np.concatenate(scores))
        return [probabilities[start:stop] for start, stop in pairwise([0, *accumulate(map(len, rows))])]

    def _scores(self, weights: Weights, inputs: Sequences, rows: np.ndarray) -> np.ndarray:
        return inputs.values.take(rows, axis=0).astype(float) @ weights["slopes"] + weights["intercepts"]


def _sums(values: np.ndarray, tasks: Sequence[Task]) -> tuple[np.ndarray, np.ndarray]:
    """Over each task's rows: (tasks, bins, bins) products, and (tasks, bins + 1, classes) sums and then counts."""
    everything = values.T @ values
    with_ones = np.vstack([values.T, np.ones(len(values))])
    classes = len(tasks[0].design.classes)
    count = len(values)
    squares = []
    sums = []
    for task in tasks:
        members = np.bincount(task.design.labels * count + task.rows, minlength=classes * count).reshape(classes, -1)
        beyond_once = members.sum(axis=0) - 1
        others = (beyond_once != 0).nonzero()[0]  # usually far fewer than the training rows
        rest = values.take(others, axis=0)
        squares.append(everything + (rest.T * beyond_once[others]) @ rest)
        sums.append(with_ones @ members.T.astype(float))
    return np.array(squares), np.array(sums)
