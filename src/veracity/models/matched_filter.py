"""A linear discriminant that averages filters matched to plausible pupil responses, each by its evidence."""

from typing import Annotated

import numpy as np
from pydantic import Field

from veracity.models.base import Fit, Model, Task, softmax
from veracity.models.cases import class_shares, error_of_means, labels_follow
from veracity.models.effect_shapes import ShapeParams, effect_shapes
from veracity.models.shape_average import expected_effects
from veracity.networks.weights import Weights
from veracity.sequences import Sequences
from veracity.signals.dataset import Dataset, Design, Examples, ProtocolName
from veracity.signals.measures import group_sums, measure_trials, relative_to_observer

_NO_VARIANCE = 1e-10  # the measures have no unit; below this they vary by rounding alone
_NEVER = -1e3  # the score of a class that training did not have


class MatchedFilterParams(ShapeParams):
    sizes: list[Annotated[float, Field(gt=0, le=100)]] = Field(min_length=1)
    blend: float = Field(gt=0, lt=1)
    ridge: float = Field(ge=1e-6)
    prior_trials: float = Field(ge=0)
    prior_groups: float = Field(ge=0.01)
    agreement: float = Field(gt=0, lt=1)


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

    def examples(self, dataset: Dataset, protocol: ProtocolName) -> Examples:
        """The measures as they are, the same relative to the observer, and whether the observer has other trials."""
        params, observers = self.matched_filter, dataset.design.observers
        plain = measure_trials(dataset, params.bins, params.spans)
        relative = relative_to_observer(plain, observers, params.bins, params.prior_trials)
        has_others = np.bincount(observers)[observers] > 1
        return Examples(dataset.design, Sequences.of_vectors(np.column_stack([plain, relative, has_others])))

    def fit(self, task: Task) -> Fit:
        """A filter for each view. The plain one also serves a new observer who has a single trial."""
        design = task.examples.design.take(task.train)
        plain, relative, has_others = _views(task.examples.inputs, task.train)
        shapes = effect_shapes(self.matched_filter)
        weights = self._fit_view("plain", plain, design, *shapes)
        # Where the label is the observer's, taking away their mean would take the effect with it.
        erased = labels_follow(design.observers, design.labels, self.matched_filter.agreement)
        if not erased and np.isin(design.labels, design.labels[has_others]).all():
            weights |= self._fit_view("relative", relative[has_others], design.take(has_others), *shapes)
        return Fit(weights)

    def predict(self, weights: Weights, inputs: Sequences, rows: np.ndarray, device: str) -> np.ndarray:
        plain, relative, has_others = _views(inputs, rows)
        scores = plain @ weights["plain.slopes"] + weights["plain.intercepts"]
        if "relative.slopes" in weights:
            scores[has_others] = relative[has_others] @ weights["relative.slopes"] + weights["relative.intercepts"]
        return softmax(scores)

    def scales_per_observer(self, weights: Weights) -> bool:
        return "relative.slopes" in weights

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
        groupings = [np.unique(ids, return_inverse=True)[1] for ids in (design.observers, design.stimuli)]
        known = groupings if design.stimuli[0] >= 0 else groupings[:1]
        followed = [groups for groups in known if labels_follow(groups, design.labels, self.matched_filter.agreement)]
        coarsest = min(followed, key=np.max, default=None)
        if coarsest is None or coarsest.max() + 1 == len(design):
            return groupings[0], len(design)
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
