"""A cross-validation's scores: counts and aggregates that may be committed."""

from typing import Any, Self

import numpy as np

from veracity.evaluation.results import CrossValidation
from veracity.params import Section
from veracity.study.design import Level

FEWEST_OBSERVERS = 3  # a value that rests on fewer is too near to one person's to be committed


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
            groups=int(result.estimate.freedom) + 1,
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
    """The last three are left unset where they have no meaning."""

    deviation: float | None  # of the accuracy, over repeats
    balanced_accuracy: float
    auc: float | None
    classes: list[str]
    confusion: list[list[int]]
    rows: int
    fits: int
    panel_accuracy: float | None = None
    by_stimulus: dict[str, tuple[float, int]] = {}  # noqa: RUF012 (pydantic copies it)
    other_eye_in_training: dict[str, int] | None = None

    @classmethod
    def of(cls, result: CrossValidation, **more: Any) -> Self:
        from sklearn.metrics import confusion_matrix

        design, by_repeat = result.design, result.accuracy_by(result.repeats)[0]
        if "stimulus" in design.owners and design.material:
            more |= {"panel_accuracy": _panel_accuracy(result), "by_stimulus": _by_stimulus(result)}
        if result.trials[0] >= 0 and len(np.unique(result.trials)) < len(design):
            more["other_eye_in_training"] = _other_eye_in_training(result)
        return super().of(
            result,
            deviation=by_repeat.std(ddof=1) if len(by_repeat) > 1 else None,
            balanced_accuracy=result.balanced_accuracy,
            auc=result.auc,
            classes=design.classes.tolist(),
            confusion=confusion_matrix(result.labels, result.answers, labels=range(len(design.classes))).tolist(),
            rows=len(design),
            fits=len(result.folds),
            **more,
        )


def _panel_accuracy(result: CrossValidation) -> float:
    """Each stimulus is judged once a repeat, by the mean of its observers' probabilities."""
    stimuli = result.design.codes["stimulus"]
    pairs = result.repeats * (stimuli.max() + 1) + stimuli[result.rows]
    _, first, panels = np.unique(pairs, return_index=True, return_inverse=True)
    pooled = np.zeros((len(first), len(result.design.classes)))
    np.add.at(pooled, panels, result.probabilities)
    return float(np.mean(pooled.argmax(axis=1) == result.labels[first]))


def _by_stimulus(result: CrossValidation) -> dict[str, tuple[float, int]]:
    """Each stimulus's accuracy and number of predictions, by which two runs are paired; none if one is too thin."""
    stimuli, observers = (result.design.codes[level][result.rows] for level in ("stimulus", "observer"))
    viewings = np.unique(stimuli * (observers.max() + 1) + observers) // (observers.max() + 1)
    if np.unique(viewings, return_counts=True)[1].min() < FEWEST_OBSERVERS:
        return {}
    names = result.stimuli[result.rows[np.unique(stimuli, return_index=True)[1]]]
    accuracies, sizes = result.accuracy_by(stimuli)
    return dict(zip(names.tolist(), zip(accuracies.tolist(), sizes.tolist(), strict=True), strict=True))


def _other_eye_in_training(result: CrossValidation) -> dict[str, int]:
    trials = result.trials
    shared = [np.isin(trials[fold.split.test], np.delete(trials, fold.split.test)) for fold in result.folds]
    return {"test_rows": sum(map(len, shared)), "with_other_eye": int(sum(map(np.count_nonzero, shared)))}
