"""A user's own scikit-learn classifier or pipeline, so that it goes through the same folds, audit and report."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from veracity.errors import VeracityError
from veracity.models.base import Fit, Model, Task, softmax
from veracity.sequences import Sequences
from veracity.study.study import Study


class Classifier(Model):
    """It is given the scaled pupil as (trials, frames). Under `paper`, zeros pad each trial to the longest."""

    can_be_saved = False

    def __init__(self, estimator: Any, title: str = "") -> None:
        if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__") or not is_classifier(estimator):
            raise VeracityError(f"{title or 'the model'} is {estimator!r}, which is not a scikit-learn classifier")
        super().__init__()
        _check_arguments(estimator, title or "the model")
        self.estimator = estimator
        self.title = title or type(estimator).__name__
        self.summary = f"the classifier {' '.join(repr(estimator).split())}, on every frame of the scaled pupil"

    def encode(self, examples: Study) -> Sequences:
        padded = np.zeros((len(examples), examples.lengths.max()), np.float32)
        padded[np.arange(padded.shape[1]) < examples.lengths[:, None]] = examples.channels["pupil"]
        return Sequences.of_vectors(padded)

    def train(self, inputs: Sequences, tasks: Sequence[Task]) -> list[Fit]:
        return [Fit({"estimator": self._fit(inputs, task), "classes": task.design.classes}) for task in tasks]

    def apply(self, weights: dict[str, Any], inputs: Sequences, rows: np.ndarray) -> np.ndarray:
        estimator = weights["estimator"]
        try:
            known = _probabilities(estimator, inputs.values[rows].astype(float))
        except (ValueError, TypeError) as error:
            raise VeracityError(f"{self.title} could not predict: {error}") from error
        if not np.isfinite(known).all():
            raise VeracityError(f"{self.title} gives probabilities that are not numbers, so it cannot be scored")
        probabilities = np.zeros((len(rows), len(weights["classes"])))
        probabilities[:, estimator.classes_] = known
        return probabilities

    def __repr__(self) -> str:
        return repr(self.estimator)

    def _fit(self, inputs: Sequences, task: Task) -> Any:
        estimator = clone(self.estimator)
        # A generator that the user left unseeded would give other results on every run.
        unseeded = [key for key, value in estimator.get_params().items() if "random_state" in key and value is None]
        estimator.set_params(**dict.fromkeys(unseeded, int(task.rng("classifier").integers(2**31))))
        # It learns the classes by number, as some insist. Weights may name them either way.
        numbers = {str(number): number for number in range(len(task.design.classes))}
        numbers |= {str(name): number for number, name in enumerate(task.design.classes)}
        for key, weights in estimator.get_params().items():
            if key.endswith("class_weight") and isinstance(weights, dict):
                estimator.set_params(**{key: {numbers.get(str(name), name): each for name, each in weights.items()}})
        try:
            return estimator.fit(inputs.values[task.rows].astype(float), task.design.labels)
        except (ValueError, TypeError) as error:
            raise VeracityError(f"{self.title} could not be fitted: {error}") from error


def _probabilities(estimator: Any, features: np.ndarray) -> np.ndarray:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(features)
    if hasattr(estimator, "decision_function"):  # these rank the trials, but are not calibrated
        scores = estimator.decision_function(features)
        return softmax(scores if scores.ndim == 2 else np.column_stack([-scores, scores]) / 2)
    return estimator.predict(features)[:, None] == estimator.classes_


def _check_arguments(estimator: Any, place: str) -> None:
    """scikit-learn would wait until `fit`, by when other models have trained."""
    for part in (estimator, *estimator.get_params().values()):
        if hasattr(part, "_parameter_constraints") and not isinstance(part, type):
            try:
                part._validate_params()
            except ValueError as error:
                raise VeracityError(f"{place}: {error}") from None
