"""A cross-validation's scores: counts and aggregates that may be committed."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from veracity.evaluation.crossval import Outcome
from veracity.evaluation.splits import groups_of, label_level
from veracity.evaluation.statistics import Estimate, area_under_curve, mean_over_groups
from veracity.signals.dataset import Design

FEWEST_OBSERVERS = 3  # a value that rests on fewer is too near to one person's to be committed


@dataclass(frozen=True)
class Predictions:
    """Every prediction of every fit, end to end."""

    rows: np.ndarray
    repeats: np.ndarray
    folds: np.ndarray
    labels: np.ndarray
    probabilities: np.ndarray

    @classmethod
    def of(cls, outcome: Outcome) -> "Predictions":
        rows = np.concatenate([fit.split.test for fit in outcome.fits])
        sizes = [len(fit.split.test) for fit in outcome.fits]
        return cls(
            rows,
            np.repeat([fit.split.repeat for fit in outcome.fits], sizes),
            np.repeat([fit.split.fold for fit in outcome.fits], sizes),
            outcome.design.labels[rows],
            np.concatenate([fit.probabilities for fit in outcome.fits]),
        )

    @property
    def correct(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1) == self.labels

    def accuracy_by(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The accuracy and the number of predictions of each group that has any."""
        sizes = np.bincount(groups)
        return np.bincount(groups, self.correct)[sizes > 0] / sizes[sizes > 0], sizes[sizes > 0]


def estimate_accuracy(outcome: Outcome) -> Estimate:
    predictions = Predictions.of(outcome)
    estimate = mean_over_groups(*predictions.accuracy_by(groups_of(outcome.design, outcome.unit)[predictions.rows]))
    # Groups that happen to score alike do not make a score certain. The floors are the rule of three over the
    # rows, and the fall in the score if two of the groups had been at chance.
    floors = (
        1.5 / len(np.unique(predictions.rows)),
        2 * (estimate.value - chance(outcome.design)) / (estimate.freedom + 1),
    )
    return replace(estimate, error=max(estimate.error, *floors))


def headline(outcome: Outcome) -> dict[str, Any]:
    estimate = estimate_accuracy(outcome)
    return {
        "accuracy": estimate.value,
        "interval": estimate.interval(0, 1),
        "standard_error": estimate.error,
        "held_out": outcome.unit,
        "groups": int(estimate.freedom) + 1,
        "chance": chance(outcome.design),
    }


def above_chance(scores: dict[str, Any]) -> bool:
    """Whether the whole 95% interval of a `headline` is."""
    return bool(scores["interval"][0] > scores["chance"])


def chance(design: Design) -> float:
    """The accuracy of always answering with the commonest class."""
    return float(np.bincount(design.labels).max() / len(design))


def score(outcome: Outcome) -> dict[str, Any]:
    design, predictions = outcome.design, Predictions.of(outcome)
    by_repeat = predictions.accuracy_by(predictions.repeats)[0]
    confusion = np.zeros((len(design.classes),) * 2, int)
    np.add.at(confusion, (predictions.labels, predictions.probabilities.argmax(axis=1)), 1)
    tested = np.flatnonzero(confusion.sum(axis=1))
    areas = [
        area_under_curve(predictions.probabilities[:, c], predictions.labels == c) for c in tested if len(tested) > 1
    ]
    scores = headline(outcome) | {
        "deviation": float(by_repeat.std(ddof=1)) if len(by_repeat) > 1 else None,
        "balanced_accuracy": float(np.mean(confusion.diagonal()[tested] / confusion.sum(axis=1)[tested])),
        "auc": float(np.mean(areas)) if areas else None,
        "classes": design.classes.tolist(),
        "confusion": confusion.tolist(),
        "rows": len(design),
        "fits": len(outcome.fits),
    }
    if label_level(design) == "stimulus":
        scores["panel_accuracy"] = _panel_accuracy(design, predictions)
        scores["by_stimulus"] = _by_stimulus(design, predictions)
    if design.trials[0] >= 0 and len(np.unique(design.trials)) < len(design):
        scores["other_eye_in_training"] = _other_eye_in_training(outcome)
    return scores


def fold_accuracies(outcome: Outcome) -> np.ndarray:
    """These may be single observers' accuracies, so they are not committed."""
    labels = outcome.design.labels
    return np.array([np.mean(fit.probabilities.argmax(axis=1) == labels[fit.split.test]) for fit in outcome.fits])


def _panel_accuracy(design: Design, predictions: Predictions) -> float:
    """Each stimulus is judged once a repeat, by the mean of its observers' probabilities."""
    pairs = predictions.repeats * (design.stimuli.max() + 1) + design.stimuli[predictions.rows]
    _, first, panels = np.unique(pairs, return_index=True, return_inverse=True)
    pooled = np.zeros((len(first), len(design.classes)))
    np.add.at(pooled, panels, predictions.probabilities)
    return float(np.mean(pooled.argmax(axis=1) == predictions.labels[first]))


def _by_stimulus(design: Design, predictions: Predictions) -> dict[str, tuple[float, int]]:
    """Each stimulus's accuracy and number of predictions, by which two runs are paired; none if one is too thin."""
    viewings = np.unique(np.column_stack([design.stimuli, design.observers])[predictions.rows], axis=0)
    stimuli, observers = np.unique(viewings[:, 0], return_counts=True)
    if observers.min() < FEWEST_OBSERVERS or not len(design.stimulus_names):
        return {}
    accuracies, sizes = predictions.accuracy_by(design.stimuli[predictions.rows])
    return {
        str(name): (a, n)
        for name, a, n in zip(design.stimulus_names[stimuli], accuracies.tolist(), sizes.tolist(), strict=True)
    }


def _other_eye_in_training(outcome: Outcome) -> dict[str, int]:
    trials = outcome.design.trials
    shared = [np.isin(trials[fit.split.test], np.delete(trials, fit.split.test)) for fit in outcome.fits]
    return {"test_rows": sum(map(len, shared)), "with_other_eye": int(sum(map(np.count_nonzero, shared)))}
