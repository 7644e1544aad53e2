"""Four shrunken linear discriminants, each of one aspect of the pupil, weighed by how they do on held-out groups."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from veracity.models.base import Fit, Model, Task, Weights, softmax
from veracity.params import Section
from veracity.sequences import Sequences
from veracity.signals import measures
from veracity.study.design import Design
from veracity.study.study import Study

_ASPECTS = ("slopes", "course", "size", "unrest")
_FOLLOWS = 0.25  # kappa within observers, above which their mean carries the label and must not be taken away
_NO_VARIANCE = 1e-6  # of a measure's size: below it, the measure varies by rounding alone
_NEVER = -1e3  # the score of a class that training did not have
_NEWTON_STEPS, _SETTLED = 50, 1e-9
_DECIMALS = 6  # of the weights, so that the last bits of a BLAS leave no mark

Bins = Annotated[int, Field(ge=2, le=128)]


class Aspect(Section):
    shrinkage: float = Field(ge=1e-3, le=1e6)
    damping: float = Field(ge=0, le=10)


class StackedLdaParams(Section):
    slope_bins: list[Bins] = Field(min_length=1, max_length=8)
    course_bins: Bins
    spans_ms: list[Annotated[float, Field(gt=0, le=1e6)]] = Field(min_length=1, max_length=16)
    bands: Bins
    slopes: Aspect
    course: Aspect
    size: Aspect
    unrest: Aspect
    folds: int = Field(ge=2, le=20)


class StackedLda(Model):
    """The default classifier. It reads the cleaned traces, so that neither their unit nor `normalize` matters.

    >>> from veracity.models import StackedLda
    >>> model = StackedLda().fit(vr.simulate())
    >>> model.predict_proba(vr.simulate({"demo.seed": 1})[:3]).shape
    (3, 2)
    """

    title = "Stacked LDA"
    summary = (
        "linear discriminants of the pupil's slopes, course, size and unrest, weighed on held-out training groups. "
        "It takes the unscaled traces and, unless labels belong to observers, judges each against all of that "
        "observer's trials, held-out ones included, using no label"
    )
    reads_scaled = False
    stacked_lda: StackedLdaParams

    def encode(self, examples: Study) -> Sequences:
        batches = examples.batches_of_observers()
        values = np.vstack([self._measures(examples[rows]) for rows in batches])
        return Sequences.of_vectors(values[np.argsort(np.concatenate(batches))])

    def _measures(self, examples: Study) -> np.ndarray:
        """A trial's measures alone and against its observer; whether there are others; and how well it was recorded."""
        params, (pupil, baselines) = self.stacked_lda, measures.log_pupil(examples)
        course = measures.course(pupil, params.course_bins)
        size = np.column_stack([baselines, baselines + course.mean(axis=1)])
        spans = [max(round(ms * examples.rate / 1000), 1) for ms in params.spans_ms]
        unrest = measures.unrest(pupil, spans), measures.rhythm(pupil, params.bands, examples.rate)
        alone = np.hstack([measures.slopes(pupil, params.slope_bins), course, size, *unrest])
        relative, references = measures.against_observer(alone, examples)
        columns = self._columns()
        deviations = measures.observer_deviations(relative[:, columns["course"]][:, :-2], examples)
        relative[:, : columns["unrest"].start] /= deviations[:, None]
        return np.column_stack([alone, relative, references > 1, measures.quality(examples)]).astype(np.float32)

    def train(self, inputs: Sequences, tasks: Sequence[Task]) -> list[Fit]:
        return [Fit(self._fit_views(inputs, task)) for task in tasks]

    def apply(self, weights: Weights, inputs: Sequences, rows: np.ndarray) -> np.ndarray:
        if "alone.slopes" not in weights:  # a fit that is not kept, among trials that are all compared
            return softmax(self._scores(weights, "relative", inputs, rows))
        scores = self._scores(weights, "alone", inputs, rows)
        if "relative.slopes" in weights:
            compared = _compared(inputs)[rows]
            scores[compared] = self._scores(weights, "relative", inputs, rows[compared])
        return softmax(scores)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each trial is judged alone, unless `trials` has a column `reference` that flags a mix of classes."""
        from veracity.models.inputs import as_study

        study = as_study(X)
        trials = study.trials.assign(reference=study.trials.get("reference", False))
        return super().predict_proba(replace(study, trials=trials))

    def _columns(self) -> dict[str, slice]:
        """Where each aspect lies in a view. The course includes the size, on which a response depends."""
        params = self.stacked_lda
        course = sum(2 * bins - 3 for bins in params.slope_bins)
        size = course + 2 * params.course_bins - 1
        bounds = (0, course), (course, size + 2), (size, size + 2), (size + 2, None)
        return {name: slice(*each) for name, each in zip(_ASPECTS, bounds, strict=True)}

    def _features(self, values: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> list[np.ndarray]:
        """Each aspect's measures, drawn in where a trial is far from the usual, as under heavy-tailed noise.

        `values` are standardised in place.
        """
        values -= centre
        values /= spread
        parts = {name: values[:, columns] for name, columns in self._columns().items()}
        distances = {name: 1 + np.einsum("ij,ij->i", part, part) / part.shape[1] for name, part in parts.items()}
        return [parts[name] / distances[name][:, None] ** getattr(self.stacked_lda, name).damping for name in parts]

    def _scores(self, weights: Weights, view: str, inputs: Sequences, rows: np.ndarray) -> np.ndarray:
        values = _view(view, inputs, rows)
        features = np.hstack(self._features(values, weights[f"{view}.centre"], weights[f"{view}.spread"]))
        return features @ weights[f"{view}.slopes"] + weights[f"{view}.intercepts"]

    def _fit_views(self, inputs: Sequences, task: Task) -> Weights:
        design = task.design
        compared = _compared(inputs)
        weights = {}
        among = compared[task.rows]
        has_every_class = np.array_equal(np.unique(design.labels), np.unique(design.labels[among]))
        if has_every_class and not design.labels_follow("observer", _FOLLOWS):
            with_others = replace(task, rows=task.rows[among], design=design.take(among))
            weights = self._fit_view("relative", inputs, with_others)
        if weights and compared.all() and not task.kept:
            return weights
        return self._fit_view("alone", inputs, task) | weights

    def _fit_view(self, view: str, inputs: Sequences, task: Task) -> Weights:
        design = task.design
        seen, labels = np.unique(design.labels, return_inverse=True)
        folds, independence = _inner_folds(design, self.stacked_lda.folds, task.rng("stacking"))
        order = np.argsort(folds, kind="stable")
        rows = task.rows[order]
        labels = labels[order]
        folds = folds[order]
        values, (repaired, noise) = _view(view, inputs, rows), inputs.values[rows, -2:].astype(float).T
        matched = overlap_weights(repaired, labels)
        shares = matched / (len(seen) * np.bincount(labels, matched)[labels])  # every class weighs the same
        centre = np.einsum("i,ij->j", shares, values)
        spread = np.sqrt(np.einsum("i,ij->j", shares, (values - centre) ** 2))
        spread[spread <= _NO_VARIANCE * np.abs(centre)] = 1
        centre = (np.round(centre / spread, _DECIMALS) * spread).astype(np.float32)
        spread = spread.astype(np.float32)

        shrinkages = [getattr(self.stacked_lda, name).shrinkage for name in _ASPECTS]
        parts = zip(self._features(values, centre, spread), shrinkages, strict=True)
        fits = [discriminant(part, labels, matched, folds, shrinkage) for part, shrinkage in parts]
        filters, offsets, held_out = zip(*fits, strict=True)
        # A tracker's noise passes for unrest, which therefore fades as the classes differ in noise.
        means, variance = _means_and_variance(noise, labels)
        trust = np.where(np.array(_ASPECTS) == "unrest", np.exp(-np.square(np.ptp(means)) / variance), 1)
        evidence = shares * independence / np.square(shares).sum()
        votes, biases = stack(np.stack(held_out, axis=-1) * trust, labels, evidence)
        votes = votes * trust

        slopes = np.zeros((sum(map(len, filters)), len(design.classes)))
        slopes[:, seen] = np.vstack([vote * each for vote, each in zip(votes, filters, strict=True)])
        intercepts = np.full(len(design.classes), _NEVER)
        intercepts[seen] = votes @ np.array(offsets) + biases
        slopes = np.round(slopes, _DECIMALS)
        intercepts = np.round(intercepts, _DECIMALS)
        arrays = {"centre": centre, "spread": spread, "slopes": slopes, "intercepts": intercepts}
        return {f"{view}.{name}": array + 0 for name, array in arrays.items()}  # adding 0 turns -0 into 0


def overlap_weights(repaired: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Weights, 1 on average, under which the classes are repaired alike (Li and Li 2019).

    Bridging a blink leaves a mark on a trace. So weighted, the mark says nothing of the class and is not learnt.
    """
    means, variance = _means_and_variance(repaired, labels)
    odds_against = softmax(np.square(repaired[:, None] - means) / (2 * variance))
    weights = odds_against[np.arange(len(labels)), labels] + _NO_VARIANCE
    return weights / weights.mean()


def discriminant(
    features: np.ndarray, labels: np.ndarray, weights: np.ndarray, folds: np.ndarray, shrinkage: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """LDA with equal priors: its slopes and intercepts, and each row's scores from the fit that lacks its fold.

    The rows are sorted by fold. The covariance gains a sphere worth `shrinkage` trials for each feature.
    """
    parts = [slice(*ends) for ends in pairwise([0, *np.flatnonzero(np.diff(folds)) + 1, len(folds)])]
    members = np.eye(labels.max() + 1)[labels] * weights[:, None]
    weighted = features * np.sqrt(weights)[:, None]
    scatters = _without_each(weighted, weighted, parts)
    sums = _without_each(features, members, parts)
    counts = _without_each(np.ones((len(labels), 1)), members, parts)
    means = sums / counts.clip(_NO_VARIANCE)
    total = counts.sum(axis=2, keepdims=True)
    diagonals = np.einsum("fii->fi", scatters)  # a view
    spheres = shrinkage * diagonals.sum(axis=1, keepdims=True) / total[:, 0].clip(1)
    scatters -= means @ sums.mT
    diagonals += spheres + _NO_VARIANCE
    slopes = np.linalg.solve(scatters, means) * total
    intercepts = -(means * slopes).sum(axis=1) / 2
    held_out = [features[part] @ slopes[fold] + intercepts[fold] for fold, part in enumerate(parts)]
    return slopes[-1], intercepts[-1], np.vstack(held_out)


def stack(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A vote for each discriminant and a bias for each class, from (rows, classes, discriminants) held-out `scores`.

    They are the mode of the softmax's weighted likelihood, under a standard normal prior on each bias and a gamma
    prior on each vote. Without evidence the discriminants are averaged; against it a vote falls towards zero but
    never below, so that a chance reversal is not learnt.
    """
    rows, classes, count = scores.shape
    inputs = np.concatenate([scores, np.broadcast_to(np.eye(classes), (rows, classes, classes))], axis=2)
    flat = inputs.reshape(rows * classes, -1)
    truth = weights @ inputs[np.arange(rows), labels]
    # From timid votes Newton's steps rise steadily; from bold ones they can overshoot.
    found = np.concatenate([1 / (count + count * scores.std(axis=1).mean(axis=0)), np.zeros(classes)])
    for _ in range(_NEWTON_STEPS):
        votes = found[:count]
        biases = found[count:]
        chances = softmax((flat @ found).reshape(rows, classes))
        expected = np.einsum("ic,icp->ip", chances, inputs)
        gradient = weights @ expected - truth + np.concatenate([count - 1 / votes, biases])
        curvature = (flat.T * (chances * weights[:, None]).ravel()) @ flat - (expected.T * weights) @ expected
        step = np.linalg.solve(curvature + np.diag(np.concatenate([votes**-2, np.ones(classes)])), gradient)
        found = found - step / max(1, (step[:count] / votes).max() / 0.8)
        if step @ gradient < _SETTLED:
            break
    return found[:count], found[count:]


def _means_and_variance(values: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, float]:
    """Of each class, and within them."""
    means = np.bincount(labels, values) / np.bincount(labels)
    return means, np.square(values - means[labels]).mean() + _NO_VARIANCE


def _without_each(left: np.ndarray, right: np.ndarray, parts: list[slice]) -> np.ndarray:
    """`left.T @ right` over all the rows but the first part's, all but the second's, and so on; and last, over all."""
    products = np.zeros((len(parts) + 1, left.shape[1], right.shape[1]))
    for at, part in enumerate(parts):
        np.matmul(left[part].T, right[part], out=products[at])
    return np.subtract(products.sum(axis=0), products, out=products)


def _inner_folds(design: Design, folds: int, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """Each row's fold, with groups whole if every class has two; and what a row is worth as evidence."""
    counts = design.class_counts(design.held_out)
    level = "trial" if (np.count_nonzero(counts, axis=0) == 1).any() else design.held_out
    groups = design.groups(level)
    counts = design.class_counts(level)
    order = np.lexsort([rng.permutation(len(counts)), (counts / counts.sum(axis=0).clip(1)).argmax(axis=1)])
    # Twenty viewings of one video say more about its label than one does, but far less than twenty videos.
    independence = 1 if design.label_level == "trial" else np.sqrt(len(counts) / len(design))
    return (np.argsort(order) % folds)[groups], independence


def _view(view: str, inputs: Sequences, rows: np.ndarray) -> np.ndarray:
    return np.hsplit(inputs.values[:, :-3], 2)[view == "relative"][rows].astype(float)


def _compared(inputs: Sequences) -> np.ndarray:
    """Whether each trial's observer has others to judge it against."""
    return inputs.values[:, -3] > 0
