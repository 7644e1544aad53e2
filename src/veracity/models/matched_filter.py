"""A linear discriminant that averages filters matched to plausible pupil responses, each by its evidence."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from veracity.models.base import Fit, Model, Task, Weights, softmax
from veracity.models.effect_shapes import ShapeParams, effect_shapes, expected_effects
from veracity.sequences import Sequences
from veracity.signals.old_measures import group_sums, measure_trials, relative_to_observer
from veracity.study.design import Design
from veracity.study.study import Study

_NO_VARIANCE = 1e-10  # the measures have no unit; below this they vary by rounding alone
_NEVER = -1e3  # the score of a class that training did not have


class MatchedFilterParams(ShapeParams):
    sizes: list[Annotated[float, Field(gt=0, le=100)]] = Field(min_length=1)
    blend: float = Field(gt=0, lt=1)
    ridge: float = Field(ge=1e-6)
    prior_trials: float = Field(ge=0)
    prior_groups: float = Field(ge=0.01)
    agreement: float = Field(gt=0, lt=1)
    mean_pupil: float | None = None


class MatchedFilter(Model):
    title = "Matched filter"
    summary = (
        "a linear discriminant that averages filters for plausible pupil responses, each by its evidence. It takes "
        "the unscaled traces and, unless labels belong to observers, scales them by all of that observer's trials, "
        "held-out ones included, using no label"
    )
    reads_scaled = False
    worth_workers = False
    matched_filter: MatchedFilterParams

    def encode(self, examples: Study) -> Sequences:
        """The measures as they are, the same relative to the observer, and whether the observer has other trials."""
        params, observers = self.matched_filter, examples.design.groups("observer")
        plain = measure_trials(examples, params.bins, params.spans, params.mean_pupil)
        relative = relative_to_observer(plain, observers, params.bins, params.prior_trials)
        has_others = (np.bincount(observers)[observers] > 1) & np.all(examples.trials.get("reference", True))
        return Sequences.of_vectors(np.column_stack([plain, relative, has_others]))

    def train(self, inputs: Sequences, tasks: Sequence[Task]) -> list[Fit]:
        shapes = effect_shapes(self.matched_filter)
        return [Fit(self._fit_views(*_views(inputs, task.rows), task.design, shapes)) for task in tasks]

    def apply(self, weights: Weights, inputs: Sequences, rows: np.ndarray) -> np.ndarray:
        plain, relative, has_others = _views(inputs, rows)
        scores = plain @ weights["plain.slopes"] + weights["plain.intercepts"]
        if "relative.slopes" in weights:
            scores[has_others] = relative[has_others] @ weights["relative.slopes"] + weights["relative.intercepts"]
        return softmax(scores)

    def _fit_views(
        self, plain: np.ndarray, relative: np.ndarray, has_others: np.ndarray, design: Design, shapes: tuple
    ) -> Weights:
        """A filter for each view. The plain one also serves a new observer who has a single trial."""
        weights = self._fit_view("plain", plain, design, *shapes)
        # Where the label is the observer's, taking away their mean would take the effect with it.
        erased = design.labels_follow("observer", self.matched_filter.agreement)
        if not erased and np.isin(design.labels, design.labels[has_others]).all():
            weights |= self._fit_view("relative", relative[has_others], design.take(has_others), *shapes)
        return weights

    def _fit_view(
        self, view: str, measures: np.ndarray, design: Design, shapes: np.ndarray, chances: np.ndarray
    ) -> Weights:
        params = self.matched_filter
        seen, labels, counts = np.unique(design.labels, return_inverse=True, return_counts=True)
        groups, cases = self._groups(design)
        means = group_sums(measures, labels, len(seen)) / counts[:, None]
        centre, residuals = means.mean(axis=0), measures - means[labels]
        variances = measures.var(axis=0) + _NO_VARIANCE
        variances[: params.bins] = variances[: params.bins].mean()  # one unit for all bins keeps a shape its shape

        # Whiten twice: by the trials' noise, for the discriminant; then by the means' error, for the evidence.
        whiten = np.linalg.inv(np.linalg.cholesky(self._noise(residuals, len(seen), variances))).T
        error = np.linalg.cholesky(error_of_means(residuals @ whiten, labels, groups, params.prior_groups)).T
        both = whiten @ np.linalg.inv(error)
        shapes = shapes * np.sqrt(variances) @ both
        effects = expected_effects((means - centre) @ both, shapes, chances, params.sizes, params.blend) @ error

        slopes, intercepts = np.zeros((len(centre), len(design.classes))), np.full(len(design.classes), _NEVER)
        slopes[:, seen] = whiten @ effects.T
        intercepts[seen] = np.log(class_shares(labels, cases)) - np.square(effects).sum(axis=1) / 2
        return {f"{view}.slopes": slopes, f"{view}.intercepts": intercepts - centre @ slopes}

    def _groups(self, design: Design) -> tuple[np.ndarray, int]:
        """Each trial's group, within which errors may be shared; and how many labels were assigned independently."""
        levels = [level for level in ("observer", "stimulus") if level in design.codes]
        agreement = self.matched_filter.agreement
        followed = [design.groups(level) for level in levels if design.labels_follow(level, agreement)]
        coarsest = min(followed, key=np.max, default=None)
        if coarsest is None or coarsest.max() + 1 == len(design):
            return design.groups("observer"), len(design)
        return coarsest, int(coarsest.max()) + 1

    def _noise(self, residuals: np.ndarray, classes: int, variances: np.ndarray) -> np.ndarray:
        """The covariance within a class, shrunk towards `variances`."""
        params = self.matched_filter
        scatter = residuals.T @ residuals
        # The time course tells next to nothing about the other measures, and estimating it would only add noise.
        scatter[: params.bins, params.bins :] = scatter[params.bins :, : params.bins] = 0
        prior = params.prior_trials / (params.prior_trials + len(residuals))
        return (1 - prior) * scatter / max(len(residuals) - classes, 1) + np.diag((prior + params.ridge) * variances)


def _views(inputs: Sequences, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    values = inputs.values[rows].astype(float)
    plain, relative = np.hsplit(values[:, :-1], 2)
    return plain, relative, values[:, -1] > 0


def error_of_means(residuals: np.ndarray, labels: np.ndarray, groups: np.ndarray, prior_groups: float) -> np.ndarray:
    """(measures, measures): the sampling covariance of a class's mean, from (trials, measures) white `residuals`.

    It is the cluster-robust sandwich over `groups`, shrunk towards a sphere as if by `prior_groups` more of them.
    """
    counts, measures, count = np.bincount(labels), residuals.shape[1], groups.max() + 1
    classes = len(counts)
    pulls = group_sums(residuals / counts[labels, None], groups * classes + labels, count * classes)
    by_group = pulls.reshape(count, classes, measures)
    # What a group adds to every class alike does not move their differences.
    pulls = (by_group - by_group.mean(axis=1, keepdims=True)).reshape(-1, measures)
    scatter, freedom = pulls.T @ pulls * count / max(classes - 1, 1), max(count - classes, 1)
    # The error for each unit of the trials' own variance, which measures that never vary cannot dilute.
    inflated = scatter.trace() / freedom / (np.square(residuals).sum() / len(residuals) or 1)
    sphere = max(inflated, np.mean(1 / counts))  # no less than that of independent trials
    return (scatter + prior_groups * sphere * np.eye(measures)) / (freedom + prior_groups)


def class_shares(labels: np.ndarray, cases: int) -> np.ndarray:
    """Equal, unless the `cases` are more lopsided than chance would make them (James and Stein's shrinkage).

    Holding out a video makes its class the rarer one in training, so raw shares would vote against it.
    """
    shares = np.bincount(labels) / len(labels)
    excess = shares - shares.mean()
    chi_square, freedom = cases * len(shares) * np.square(excess).sum(), len(shares) - 1
    return shares.mean() + excess * (1 - freedom / chi_square if chi_square > freedom else 0)
