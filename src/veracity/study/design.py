"""Who saw what: what a label belongs to, what is held out, and what may be exchanged."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import factorial, prod
from typing import TYPE_CHECKING, Literal

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

Level = Literal["stimulus", "observer", "trial"]
PLURALS: dict[Level, str] = {"stimulus": "stimuli", "observer": "observers", "trial": "trials"}

_GROUPINGS: tuple[Level, ...] = ("observer", "stimulus")
_AGREEMENT = 0.25  # kappa within stimuli, above which knowing the stimulus is a real help


@dataclass(frozen=True)
class Design:
    """`labels` and each of `codes` have a whole number for each trial."""

    classes: np.ndarray  # the classes' names, sorted
    labels: np.ndarray  # indices into `classes`
    codes: Mapping[Level, np.ndarray]  # of the groupings that the study names

    @classmethod
    def of(cls, trials: "pd.DataFrame") -> "Design":
        """From a table with the columns `label` and `observer`, and optionally `stimulus`."""
        classes, labels = np.unique(trials["label"].to_numpy(str), return_inverse=True)
        names = {level: trials[level].to_numpy(str) for level in _GROUPINGS if level in trials}
        named = {level: each for level, each in names.items() if level == "observer" or (each != "").any()}
        return cls(classes, labels, {level: np.unique(each, return_inverse=True)[1] for level, each in named.items()})

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray) -> "Design":
        return Design(self.classes, self.labels[rows], {level: codes[rows] for level, codes in self.codes.items()})

    def groups(self, level: Level) -> np.ndarray:
        """Each trial's group, numbered from 0 without gaps."""
        if level == "trial":
            return np.arange(len(self))
        return (np.cumsum(np.bincount(self.codes[level]) > 0) - 1)[self.codes[level]]

    def class_counts(self, level: Level) -> np.ndarray:
        """(groups, classes): how many trials of each class each group has."""
        groups, classes = self.groups(level), len(self.classes)
        return np.bincount(groups * classes + self.labels, minlength=(groups.max() + 1) * classes).reshape(-1, classes)

    def labels_follow(self, level: Level, agreement: float) -> bool:
        """Whether two trials of a group share their label more than `agreement` of the way from chance to always."""
        counts = self.class_counts(level)
        sizes, chance = counts.sum(axis=1), np.square(counts.sum(axis=0) / len(self)).sum()
        pairs, agreeing = (sizes * (sizes - 1)).sum(), (counts * (counts - 1)).sum()
        return bool(agreeing >= pairs * (chance + agreement * (1 - chance)))

    @cached_property
    def label_level(self) -> Level:
        """What a label belongs to. `trial` means that labels vary within observers and within stimuli."""
        observers, stimuli = self.codes["observer"], self.codes.get("stimulus")
        by_observer = _determines(observers, self.labels)
        if stimuli is not None and _determines(stimuli, self.labels):
            # Where no two observers share a stimulus, holding out an observer holds out their stimuli too.
            return "observer" if by_observer and _determines(stimuli, observers) else "stimulus"
        return "observer" if by_observer else "trial"

    @property
    def held_out(self) -> Level:
        """What the strict protocol's folds keep whole."""
        return "stimulus" if self.label_level == "stimulus" else "observer"

    @property
    def flaw(self) -> str | None:
        """Why holding out whole groups still leaves another way to the label, if it does."""
        if self.label_level == "stimulus" and _determines(self.codes["observer"], self.labels):
            return (
                "each observer saw one class only, so a model can score on held-out stimuli by recognising the observer"
            )
        shared = "stimulus" in self.codes and self.groups("stimulus").max() + 1 < len(self)
        if self.label_level == "trial" and shared and self.labels_follow("stimulus", _AGREEMENT):
            return (
                "labels largely but not wholly follow the stimuli, so observers are held out and a model can score "
                "by recognising the stimulus. If each stimulus should have one label, correct the trials that differ"
            )
        return None

    @property
    def dealt(self) -> str:
        """How `deal` moves the labels, in words."""
        return "within each observer" if self.label_level == "trial" else f"across {PLURALS[self.label_level]}"

    def deal(self, rng: np.random.Generator) -> "Design":
        """The same design with its labels shuffled where they were assigned."""
        observers, labels = self.codes["observer"], np.empty_like(self.labels)
        if self.label_level == "trial":
            shuffled = np.lexsort([rng.permutation(len(self)), observers])
            labels[np.argsort(observers, kind="stable")] = self.labels[shuffled]
        else:
            labels = rng.permutation(self.class_counts(self.label_level).argmax(axis=1))[self.groups(self.label_level)]
        return replace(self, labels=labels)

    @property
    def smallest_p_value(self) -> float:
        """The best that dealing can do: deals that only rename the classes score as the real labels do."""
        counts = self.class_counts("observer" if self.label_level == "trial" else self.label_level)
        urns = counts if self.label_level == "trial" else np.count_nonzero(counts, axis=0)[None]
        arrangements = prod(factorial(sum(urn)) // prod(map(factorial, urn)) for urn in urns.tolist())
        return prod(map(factorial, Counter(map(tuple, urns.T.tolist())).values())) / arrangements


def _determines(groups: np.ndarray, values: np.ndarray) -> bool:
    """Whether each group has one value."""
    one_of_each = np.empty(groups.max() + 1, values.dtype)
    one_of_each[groups] = values
    return bool((one_of_each[groups] == values).all())
