"""Who saw what: what a label belongs to, what is held out, and what may be exchanged."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from veracity.errors import VeracityError
from veracity.study.permutations import Exchange

if TYPE_CHECKING:
    import pandas as pd

Level = Literal["source", "stimulus", "observer", "block", "trial"]
PLURALS: dict[Level, str] = {
    "source": "sources",
    "stimulus": "stimuli",
    "observer": "observers",
    "block": "blocks",
    "trial": "trials",
}

FEWEST_WITHIN, FEWEST_ACROSS = 3, 2  # groups that a class needs, where they have several classes and where one
_AGREEMENT = 0.25  # kappa within stimuli, above which knowing the stimulus is a real help
_MOSTLY = 0.5  # of the labels' variance: with less inside the groups, comparing there would waste most trials
_STRAYS = 0.05  # of the trials outside the commonest class: so many may differ from their group's label
_MOST_NUMBERS = 12  # classes named by numbers; more are a measurement
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")


@dataclass(frozen=True, eq=False)
class Design:
    """`labels` and each of `codes` have a whole number for each trial."""

    classes: np.ndarray  # the classes' names, sorted
    labels: np.ndarray  # indices into `classes`
    codes: Mapping[Level, np.ndarray]  # of the groupings that the study names. A block is one observer's
    real: "Design | None" = None  # where the labels were dealt, the design that they were dealt from

    @classmethod
    def of(cls, trials: "pd.DataFrame") -> "Design":
        """From a table with the columns `label` and `observer`, and optionally `stimulus`, `source` and `block`."""
        classes, labels = _named(trials["label"])
        codes: dict[Level, np.ndarray] = {"observer": _named(trials["observer"])[1]}
        for level in ("stimulus", "source", "block"):
            if level not in trials:
                continue
            names, numbers = _named(trials[level])
            if (unnamed := (names == "")[numbers]).all():
                continue
            if level == "block":
                codes[level] = _numbered(codes["observer"] * len(names) + numbers)
            else:  # what has no name shares nothing with the rest
                alone = len(names) + codes.get("stimulus", np.arange(len(trials)))
                codes[level] = _numbered(np.where(unnamed, alone, numbers))
        return cls(classes, labels, codes)

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray) -> "Design":
        codes = {level: codes[rows] for level, codes in self.codes.items()}
        return Design(self.classes, self.labels[rows], codes, self.real)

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

    def compares_within(self, level: Level) -> bool:
        """Whether the groups hold enough of several classes for each to be its own control."""
        counts = self.class_counts(level)
        mixed = np.count_nonzero(np.count_nonzero(counts, axis=1) > 1)
        if level in self.owners or mixed < min(FEWEST_WITHIN, len(counts)):
            return False
        return _label_variance(counts) > _MOSTLY * _label_variance(counts.sum(axis=0, keepdims=True))

    def nested(self, inner: Level, outer: Level) -> bool:
        """Whether each `inner` group lies in one `outer` group, stray trials apart."""
        return _follows(self.groups(inner), self.groups(outer))

    @cached_property
    def owners(self) -> tuple[Level, ...]:
        """The groupings in which each group has one label, stray trials apart."""
        if self.real:
            return self.real.owners
        return tuple(level for level in self.codes if _follows(self.groups(level), self.labels))

    @property
    def strays(self) -> np.ndarray:
        """For each trial, whether its label differs from that of a group that owns it."""
        differ = [self.class_counts(level).argmax(axis=1)[self.groups(level)] != self.labels for level in self.owners]
        return np.any([np.zeros(len(self), bool), *differ], axis=0)

    @cached_property
    def material(self) -> Level | None:
        """What the claim is about besides observers: the sources or stimuli that the labels go with."""
        if self.real:
            return self.real.material
        # A few sources that each give every class are a setting of the study, and no sample of sources.
        sampled = "source" in self.codes and (
            "source" in self.owners or self.groups("source").max() >= FEWEST_WITHIN - 1
        )
        level: Level = "source" if sampled else "stimulus"
        if level not in self.codes:
            return None
        if "stimulus" in self.codes and "stimulus" not in self.owners and not self._half_owned:
            return None
        # Where no two observers share any, holding out an observer holds out their material too.
        return None if "observer" in self.owners and self.nested(level, "observer") else level

    @property
    def label_level(self) -> Level:
        """What a label belongs to. `trial` means that labels vary within every grouping."""
        material: tuple[Level, ...] = ("source", "stimulus") if self.material else ()
        levels: tuple[Level, ...] = (*material, "observer", "block")
        return next((level for level in levels if level in self.owners), "trial")

    @property
    def held_out(self) -> Level:
        """What the strict protocol's folds keep whole."""
        return "observer" if self.material is None or self._half_owned else self.material

    @property
    def flaw(self) -> str | None:
        """Why holding out whole groups still leaves another way to the label, if it does."""
        if self.held_out != "observer" and "observer" in self.owners:
            return (
                f"each observer saw one class only, so a model can score on held-out {PLURALS[self.held_out]} "
                "by recognising the observer"
            )
        if self._half_owned and "observer" not in self.owners:
            return (
                "labels largely but not wholly follow the stimuli, so observers are held out and a model can score "
                "by recognising the stimulus. If each stimulus should have one label, correct the trials that differ"
            )
        return None

    @cached_property
    def exchanges(self) -> tuple[Exchange, ...]:
        """One for each population that the claim is about. A finding must hold over all of them."""
        levels: list[Level] = [self.material, "observer"] if self.material else ["observer"]
        return tuple(map(self.exchange, levels))

    def exchange(self, level: Level) -> Exchange:
        across = level == "trial" or level in self.owners
        words = f"across {PLURALS[level]}" if across else f"between the classes of whole {PLURALS[level]}"
        return Exchange(self, level, across, words)

    def describe(self) -> list[str]:
        """What every test and fold takes the design to be, in sentences."""
        level, strays = self.label_level, int(self.strays.sum())
        over = " and over ".join(f"new {PLURALS[exchange.level]}" for exchange in self.exchanges)
        lines = [
            "Labels vary within observers." if level == "trial" else f"Each {level} has one label.",
            f"An effect must hold over {over}.",
            f"The strict folds hold out whole {PLURALS[self.held_out]}.",
        ]
        if strays:
            lines.append(f"Trials whose label differs from the rest of their group: {strays:,}. Check them.")
        if self.flaw:
            lines.append(f"A classifier's score cannot be tested: {self.flaw}.")
        return lines

    def check_labels(self) -> None:
        """Refuse a continuous label, which a classifier cannot learn. This is the one rule for what is one."""
        names = self.classes.tolist()
        numbers = sorted(float(name.replace(",", ".")) for name in names if _NUMBER.fullmatch(name))
        if len(numbers) <= _MOST_NUMBERS:
            return
        middle = f"{numbers[len(numbers) // 2]:g}"
        raise VeracityError(
            f"the label takes {len(numbers):,} different values from {numbers[0]:g} to {numbers[-1]:g}, so it is a "
            "continuous number, and a classifier needs classes. To test it as a slope, set `models: []` in "
            "params.yaml. Or group it in study.yaml, at a bound that you choose beforehand, as in "
            f'`labels: {{low: "<{middle}", high: ">={middle}"}}`'
        )

    @cached_property
    def _half_owned(self) -> bool:
        """Labels go with the stimuli, but with too many exceptions for strays: the observer's answer, for example."""
        if self.real:
            return self.real._half_owned
        return "stimulus" in self.codes and "stimulus" not in self.owners and self.labels_follow("stimulus", _AGREEMENT)


def _named(column: "pd.Series") -> tuple[np.ndarray, np.ndarray]:
    """Its values as text, sorted, and each row's number among them. A missing value is the empty name."""
    rows, values = column.factorize(use_na_sentinel=False)
    names, numbers = np.unique(values.astype(str).fillna("").to_numpy(str), return_inverse=True)
    return names, numbers[rows]


def _numbered(names: np.ndarray) -> np.ndarray:
    return np.unique(names, return_inverse=True)[1]


def _label_variance(counts: np.ndarray) -> float:
    """Pooled over groups, from their (groups, classes) counts."""
    sizes = counts.sum(axis=1)
    return float((sizes - np.square(counts).sum(axis=1) / sizes).sum() / (sizes - 1).sum())


def _follows(groups: np.ndarray, values: np.ndarray) -> bool:
    """Whether each group has one value, but for a few trials: far fewer than if groups and values were unrelated."""
    width = values.max() + 1
    cells, counts = np.unique(groups * width + values, return_counts=True)
    commonest = np.zeros(groups.max() + 1, np.int64)
    np.maximum.at(commonest, cells // width, counts)
    strays = len(values) - commonest.sum()
    possible = min(len(values) - np.bincount(values).max(), len(values) - len(commonest))
    return bool(strays <= max(_STRAYS * possible, possible >= 6))
