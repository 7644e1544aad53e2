"""What a cross-validation leaves: every held-out prediction, and the scores that follow from them."""

import zipfile
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from veracity.evaluation.statistics import Estimate, mean_over_groups
from veracity.nn.history import Removal
from veracity.study.design import Design, Level

if TYPE_CHECKING:
    import pandas as pd

CURVES = ("train_loss", "train_accuracy", "test_loss", "test_accuracy")


@dataclass(frozen=True)
class Split:
    repeat: int
    fold: int
    test: np.ndarray  # the held-out rows


@dataclass(frozen=True)
class FoldResult:
    split: Split
    probabilities: np.ndarray  # (test rows, classes)
    flipped: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # training rows mislabelled on purpose
    curves: np.ndarray | None = None  # a network's, if they were asked for: (epochs run, CURVES)
    removals: list[Removal] = field(default_factory=list)
    halted: int | None = None


@dataclass(frozen=True, repr=False)
class CrossValidation:
    """One model's held-out predictions under one protocol. A row is a trial, unless the model's paper did otherwise."""

    design: Design
    held_out: Level
    folds: list[FoldResult]
    trials: np.ndarray  # each row's index in the study; -1 for a row of its feature table
    stimuli: np.ndarray  # each row's stimulus, by name

    @cached_property
    def rows(self) -> np.ndarray:
        """The row of each prediction, with the folds end to end."""
        return np.concatenate([fold.split.test for fold in self.folds])

    @cached_property
    def probabilities(self) -> np.ndarray:
        return np.concatenate([fold.probabilities for fold in self.folds], dtype=np.float32)

    @property
    def labels(self) -> np.ndarray:
        return self.design.labels[self.rows]

    @property
    def repeats(self) -> np.ndarray:
        return self._for_each_prediction([fold.split.repeat for fold in self.folds])

    @property
    def answers(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1)

    @property
    def accuracy(self) -> float:
        return self.estimate.value

    @property
    def interval(self) -> tuple[float, float]:
        """The accuracy's, at 95%, with the held-out groups as the sample."""
        return self.estimate.interval(0, 1)

    @property
    def chance(self) -> float:
        """The accuracy of always answering with the commonest class."""
        return float(np.bincount(self.design.labels).max() / len(self.design))

    @property
    def confusion(self) -> np.ndarray:
        """(true classes, predicted classes): the number of predictions."""
        classes = len(self.design.classes)
        counts = np.bincount(self.labels * classes + self.answers, minlength=classes**2)
        return counts.reshape(classes, classes)

    @property
    def balanced_accuracy(self) -> float:
        """The mean of the tested classes' recalls."""
        recalls, _ = self.accuracy_by(self.labels)
        return float(recalls.mean())

    @property
    def auc(self) -> float | None:
        """Each class against the rest, averaged; None if only one was tested.

        By Mann and Whitney's U: scikit-learn's takes several times as long, and longer still to import.
        """
        areas = []
        for is_own, scores in self.against_the_rest():
            own = np.sort(scores.compress(is_own))
            rest = np.sort(scores.compress(~is_own))
            beaten = np.searchsorted(rest, own, "left").sum()
            beaten_or_tied = np.searchsorted(rest, own, "right").sum()
            areas.append((beaten + beaten_or_tied) / (2 * len(own) * len(rest)))
        return float(np.mean(areas)) if areas else None

    def against_the_rest(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each class that can be told from others: which predictions are of its trials, and their scores for it."""
        labels = self.labels
        tested = np.flatnonzero(np.bincount(labels))
        if len(tested) < 2:
            return []
        if len(self.design.classes) == 2:  # the two classes' areas are one and the same
            return [(labels == 1, np.subtract(*self.probabilities.T[::-1], dtype=float))]
        return [(labels == label, self.probabilities[:, label]) for label in tested]

    @cached_property
    def estimate(self) -> Estimate:
        return self._estimate(np.ones(len(self.rows)), self.chance)

    @cached_property
    def balanced_estimate(self) -> Estimate:
        classes_tested = len(np.unique(self.labels))
        return self._estimate(self.balancing_weights, 1 / classes_tested)

    @property
    def balanced_interval(self) -> tuple[float, float]:
        return self.balanced_estimate.interval(0, 1)

    @property
    def balancing_weights(self) -> np.ndarray:
        """A weight for each prediction, such that each class's add up to one."""
        return 1 / np.bincount(self.labels)[self.labels]

    @property
    def fold_accuracies(self) -> np.ndarray:
        """These may be single observers' accuracies, so they are not committed."""
        return self.accuracy_by(self._for_each_prediction(list(range(len(self.folds)))))[0]

    def accuracy_by(self, groups: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Given each prediction's group: the accuracy and the number of predictions of each group that has any.

        With `weights`, each prediction counts for its weight in both.
        """
        is_right = self.answers == self.labels
        right = np.bincount(groups, is_right if weights is None else weights * is_right)
        sizes = np.bincount(groups, weights)
        tested = sizes > 0
        return right[tested] / sizes[tested], sizes[tested]

    def predictions(self) -> "pd.DataFrame":
        """A row for each held-out prediction, indexed as the study's `trials` are."""
        import pandas as pd

        classes = self.design.classes
        folds = self._for_each_prediction([fold.split.fold for fold in self.folds])
        columns = {"repeat": self.repeats, "fold": folds, "label": classes[self.labels]}
        columns |= {"predicted": classes[self.answers]}
        columns |= {f"p({name})": column for name, column in zip(classes, self.probabilities.T, strict=True)}
        return pd.DataFrame(columns, self.trials[self.rows])

    def save(self, path: Path) -> None:
        """The predictions and the removed trials, as arrays for users to open. Never committed."""
        removed = [
            (fold.split.repeat, fold.split.fold, removal.epoch, self.trials[row])
            for fold in self.folds
            for removal in fold.removals
            for row in removal.rows
        ]
        arrays = {
            "classes": self.design.classes,
            "trial": self.trials[self.rows],
            "repeat": self.repeats,
            "fold": self._for_each_prediction([fold.split.fold for fold in self.folds]),
            "label": self.labels,
            "probabilities": self.probabilities,
            "removed": np.array(removed, [(name, int) for name in ("repeat", "fold", "epoch", "trial")]),
        }
        by_row = {"trial": self.trials, "name": self.stimuli, "label": self.design.labels}
        arrays |= {"row": self.rows, "held_out": np.array(self.held_out)} | {f"rows.{k}": v for k, v in by_row.items()}
        _save_arrays(path, arrays | {f"codes.{k}": v for k, v in self.design.codes.items()})

    @classmethod
    def load(cls, path: Path) -> "CrossValidation":
        """With the predictions, but not what happened in training."""
        with np.load(path) as file:
            arrays = dict(file)
        codes = {name.removeprefix("codes."): array for name, array in arrays.items() if name.startswith("codes.")}
        repeat = arrays["repeat"]
        fold = arrays["fold"]
        parts = np.split(np.arange(len(fold)), np.flatnonzero(np.diff(repeat) | np.diff(fold)) + 1)
        folds = [
            FoldResult(Split(repeat[part[0]], fold[part[0]], arrays["row"][part]), arrays["probabilities"][part])
            for part in parts
        ]
        design = Design(arrays["classes"], arrays["rows.label"], codes)
        return cls(design, arrays["held_out"].item(), folds, arrays["rows.trial"], arrays["rows.name"])

    def __repr__(self) -> str:
        low, high = self.interval
        score = f"accuracy {self.accuracy:.3f} ({low:.3f} to {high:.3f}), chance {self.chance:.3f}"
        return f"<CrossValidation: {score}; {len(self.folds)} fits, by {self.held_out}>"

    def _estimate(self, weights: np.ndarray, chance: float) -> Estimate:
        """The accuracy with each prediction so weighted, and the held-out groups as the sample."""
        groups = self.design.groups(self.held_out)[self.rows]
        estimate = mean_over_groups(*self.accuracy_by(groups, weights))
        # Groups that happen to score alike do not make a score certain. The floors are the rule of three over the
        # rows, and the fall in the score if two of the groups had been at chance.
        rule_of_three = 1.5 / len(np.unique(self.rows))  # half of 3 / n, as an interval is two errors wide
        two_at_chance = 2 * (estimate.value - chance) / (estimate.df + 1)
        return replace(estimate, error=max(estimate.error, rule_of_three, two_at_chance))

    def _for_each_prediction(self, values: list[int]) -> np.ndarray:
        return np.repeat(values, [len(fold.split.test) for fold in self.folds])


def _save_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    """As `np.savez` does, but that notes the operating system, and the file's hash is in dvc.lock."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.create_system = 3  # Unix
            with archive.open(entry, "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)
