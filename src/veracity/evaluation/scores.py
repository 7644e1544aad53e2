"""A cross-validation's scores: counts and aggregates that may be committed."""

import hashlib
import json
from typing import Any, Self

import numpy as np

from veracity.evaluation.results import CrossValidation
from veracity.params import Section
from veracity.signals.quality import FEWEST_OBSERVERS
from veracity.study.design import Level


class Accuracy(Section):
    accuracy: float
    interval: tuple[float, float]
    standard_error: float
    held_out: Level
    groups: int
    chance: float
    balanced_interval: tuple[float, float]
    balanced_chance: float

    @classmethod
    def of(cls, result: CrossValidation, **more: Any) -> Self:
        return cls(
            accuracy=result.accuracy,
            interval=result.interval,
            standard_error=result.estimate.error,
            held_out=result.held_out,
            groups=int(result.estimate.df) + 1,
            chance=result.chance,
            balanced_interval=result.balanced_interval,
            balanced_chance=1 / len(np.unique(result.labels)),
            **more,
        )

    @property
    def above_chance(self) -> bool:
        """Whether the balanced accuracy's whole 95% interval is.

        Where classes are unequal, a model may know a lot and yet be right less often than the commonest class is.
        """
        return self.balanced_interval[0] > self.balanced_chance


class Scores(Accuracy):
    """Those with a default are left unset where they have no meaning, or where an earlier release wrote the file."""

    deviation: float | None  # of the accuracy, over repeats
    balanced_accuracy: float
    auc: float | None
    classes: list[str]
    confusion: list[list[int]]
    rows: int
    fits: int
    balanced_standard_error: float | None = None
    rows_by_class: dict[str, int] | None = None  # of the rows that were tested
    observers: int | None = None  # who have such a row
    scored_hash: str | None = None  # the same for two runs on one study only if they tested the same rows and labels
    panel_accuracy: float | None = None
    # For pairing two runs: each stimulus's accuracy and its number of predictions; and its accuracy and share with
    # the classes weighted equally, whose weighted mean is the balanced accuracy.
    by_stimulus: dict[str, tuple[float, int]] = {}  # noqa: RUF012 (pydantic copies it)
    balanced_by_stimulus: dict[str, tuple[float, float]] = {}  # noqa: RUF012
    other_eye_in_training: dict[str, int] | None = None

    @classmethod
    def of(cls, result: CrossValidation, **more: Any) -> Self:
        design = result.design
        classes = design.classes.tolist()
        tested = np.unique(result.rows)
        counts = np.bincount(design.labels[tested], minlength=len(classes))
        by_repeat, _ = result.accuracy_by(result.repeats)
        if "stimulus" in design.owners and design.item_factor:
            weights = result.balancing_weights
            more["panel_accuracy"] = _panel_accuracy(result)
            more["by_stimulus"] = _by_stimulus(result)
            more["balanced_by_stimulus"] = _by_stimulus(result, weights / weights.sum())
        if result.trials[0] >= 0 and len(np.unique(result.trials)) < len(design):
            more["other_eye_in_training"] = _other_eye_in_training(result)
        return super().of(
            result,
            deviation=by_repeat.std(ddof=1) if len(by_repeat) > 1 else None,
            balanced_accuracy=result.balanced_accuracy,
            auc=result.auc,
            classes=classes,
            confusion=result.confusion.tolist(),
            rows=len(design),
            fits=len(result.folds),
            balanced_standard_error=result.balanced_estimate.error,
            rows_by_class=dict(zip(classes, counts.tolist(), strict=True)),
            observers=len(np.unique(design.codes["observer"][tested])),
            scored_hash=_hash_rows(result, tested),
            **more,
        )


def _hash_rows(result: CrossValidation, rows: np.ndarray) -> str:
    """Of their places in the study and their labels. No name goes into it, so none can be guessed from it."""
    places = result.trials[rows].tolist()
    labels = result.design.classes[result.design.labels[rows]].tolist()
    return hashlib.sha256(json.dumps([places, labels]).encode()).hexdigest()[:16]


def _panel_accuracy(result: CrossValidation) -> float:
    """Each stimulus is judged once a repeat, by the mean of its observers' probabilities."""
    stimuli = result.design.codes["stimulus"]
    pairs = result.repeats * (stimuli.max() + 1) + stimuli[result.rows]
    _, first, panels = np.unique(pairs, return_index=True, return_inverse=True)
    pooled = np.zeros((len(first), len(result.design.classes)))
    np.add.at(pooled, panels, result.probabilities)
    return float(np.mean(pooled.argmax(axis=1) == result.labels[first]))


def _by_stimulus(result: CrossValidation, weights: np.ndarray | None = None) -> dict[str, tuple[float, float]]:
    """`accuracy_by` stimulus, by name. Empty if one was seen by too few observers."""
    stimuli = result.design.codes["stimulus"][result.rows]
    observers = result.design.codes["observer"][result.rows]
    width = observers.max() + 1
    viewings = np.unique(stimuli * width + observers)
    _, viewers = np.unique(viewings // width, return_counts=True)
    if viewers.min() < FEWEST_OBSERVERS:
        return {}
    _, first_predictions = np.unique(stimuli, return_index=True)
    names = result.stimuli[result.rows[first_predictions]].tolist()
    accuracies, sizes = result.accuracy_by(stimuli, weights)
    pairs = zip(accuracies.tolist(), sizes.tolist(), strict=True)
    return dict(zip(names, pairs, strict=True))


def _other_eye_in_training(result: CrossValidation) -> dict[str, int]:
    trials = result.trials
    shared = [np.isin(trials[fold.split.test], np.delete(trials, fold.split.test)) for fold in result.folds]
    return {"test_rows": sum(map(len, shared)), "with_other_eye": int(sum(map(np.count_nonzero, shared)))}
