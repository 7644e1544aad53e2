"""Who saw what, for the classifiers: what a label belongs to, and so what their folds hold out."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from veracity.errors import VeracityError
from veracity.text import plural

if TYPE_CHECKING:
    import pandas as pd

Level = Literal["source", "stimulus", "observer", "block", "trial"]

_FEWEST_SOURCES = 3  # that each give several classes, for them to be a sample of sources
_AGREEMENT = 0.25  # kappa within stimuli, above which knowing the stimulus is a real help
_STRAY_SHARE = 0.05  # of the trials that could differ from their group's commonest value: so many may
_ONE_STRAY_FROM = 6  # and where at least so many could, one may
_MOST_NUMBERS = 12  # classes named by numbers; more are a measurement
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")


@dataclass(frozen=True, eq=False)
class Design:
    """`labels` and each of `codes` have a whole number for each trial."""

    classes: np.ndarray  # the classes' names, sorted
    labels: np.ndarray  # indices into `classes`
    codes: Mapping[Level, np.ndarray]  # of the groupings that the study names. A block is one observer's
    unpermuted: "Design | None" = None  # where the labels are permuted, the real design, whose structure holds

    @classmethod
    def of(cls, trials: "pd.DataFrame") -> "Design":
        """From a table with the columns `label` and `observer`, and optionally `stimulus`, `source` and `block`."""
        classes, labels = _named(trials["label"])
        _, observers = _named(trials["observer"])
        codes: dict[Level, np.ndarray] = {"observer": observers}
        for level in ("stimulus", "source", "block"):
            if level not in trials:
                continue
            names, numbers = _named(trials[level])
            is_unnamed = (names == "")[numbers]
            if is_unnamed.all():
                continue
            if level == "block":
                codes[level] = _numbered(observers * len(names) + numbers)
            else:  # what has no name shares nothing with the rest
                own_numbers = len(names) + codes.get("stimulus", np.arange(len(trials)))
                codes[level] = _numbered(np.where(is_unnamed, own_numbers, numbers))
        return cls(classes, labels, codes)

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray) -> "Design":
        """The design of those trials alone."""
        codes = {level: codes[rows] for level, codes in self.codes.items()}
        return Design(self.classes, self.labels[rows], codes, self.unpermuted)

    def groups(self, level: Level) -> np.ndarray:
        """Each trial's group, numbered from 0 without gaps."""
        if level == "trial":
            return np.arange(len(self))
        codes = self.codes[level]
        is_used = np.bincount(codes) > 0
        group_of_code = np.cumsum(is_used) - 1
        return group_of_code[codes]

    def class_counts(self, level: Level) -> np.ndarray:
        """(groups, classes): how many trials of each class each group has."""
        groups = self.groups(level)
        classes = len(self.classes)
        cells = groups * classes + self.labels
        counts = np.bincount(cells, minlength=(groups.max() + 1) * classes)
        return counts.reshape(-1, classes)

    def labels_follow(self, level: Level, agreement: float) -> bool:
        """Whether two trials of a group share their label more than `agreement` of the way from chance to always."""
        counts = self.class_counts(level)
        sizes = counts.sum(axis=1)
        pairs = (sizes * (sizes - 1)).sum()
        agreeing_pairs = (counts * (counts - 1)).sum()
        class_shares = counts.sum(axis=0) / len(self)
        chance = np.square(class_shares).sum()
        return bool(agreeing_pairs >= pairs * (chance + agreement * (1 - chance)))

    @cached_property
    def owners(self) -> tuple[Level, ...]:
        """The groupings in which each group has one label, stray trials apart."""
        if self.unpermuted:
            return self.unpermuted.owners
        return tuple(level for level in self.codes if _is_constant_within(self.groups(level), self.labels))

    @property
    def strays(self) -> np.ndarray:
        """For each trial, whether its label differs from that of a group that owns it."""
        is_stray = np.zeros(len(self), bool)
        for level in self.owners:
            label_of_group = self.class_counts(level).argmax(axis=1)
            is_stray |= self.labels != label_of_group[self.groups(level)]
        return is_stray

    @cached_property
    def item_factor(self) -> Level | None:
        """What a score must generalise over besides observers: the sources or stimuli that the labels go with."""
        if self.unpermuted:
            return self.unpermuted.item_factor
        level: Level = "source" if self._sources_are_a_sample else "stimulus"
        if level not in self.codes:
            return None
        if "stimulus" in self.codes and "stimulus" not in self.owners and not self._labels_partly_follow_stimuli:
            return None
        # Where no two observers share an item, holding out an observer holds out their items too.
        if "observer" in self.owners and _is_constant_within(self.groups(level), self.groups("observer")):
            return None
        return level

    @property
    def populations(self) -> tuple[Level, ...]:
        """What a claim about a score is about. It must hold over new members of each."""
        return (self.item_factor, "observer") if self.item_factor else ("observer",)

    @property
    def label_level(self) -> Level:
        """What a label belongs to. `trial` means that labels vary within every grouping."""
        items: tuple[Level, ...] = ("source", "stimulus") if self.item_factor else ()
        levels: tuple[Level, ...] = (*items, "observer", "block")
        return next((level for level in levels if level in self.owners), "trial")

    @property
    def held_out(self) -> Level:
        """What the strict protocol's folds keep whole."""
        if self.item_factor is None or self._labels_partly_follow_stimuli:
            return "observer"
        return self.item_factor

    @property
    def flaw(self) -> str | None:
        """Why holding out whole groups still leaves another way to the label, if it does."""
        if self.held_out != "observer" and "observer" in self.owners:
            return (
                f"each observer saw one class only, so a model can score on held-out {plural(self.held_out)} "
                "by recognising the observer"
            )
        if self._labels_partly_follow_stimuli and "observer" not in self.owners:
            return (
                "labels largely but not wholly follow the stimuli, so observers are held out and a model can score "
                "by recognising the stimulus. If each stimulus should have one label, correct the trials that differ"
            )
        return None

    def describe(self) -> list[str]:
        """What the classifiers' folds and permutations take the design to be, in sentences."""
        level = self.label_level
        over = " and over ".join(f"new {plural(population)}" for population in self.populations)
        lines = [
            "Labels vary within observers." if level == "trial" else f"Each {level} has one label.",
            f"A classifier's score must hold over {over}.",
            f"The strict folds hold out whole {plural(self.held_out)}.",
        ]
        if strays := int(self.strays.sum()):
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

    @property
    def _sources_are_a_sample(self) -> bool:
        """A few sources that each give every class are only a setting of the study."""
        if "source" not in self.codes:
            return False
        sources = self.groups("source").max() + 1
        return "source" in self.owners or sources >= _FEWEST_SOURCES

    @cached_property
    def _labels_partly_follow_stimuli(self) -> bool:
        """With too many exceptions for strays, as when the label is the observer's answer."""
        if self.unpermuted:
            return self.unpermuted._labels_partly_follow_stimuli
        return "stimulus" in self.codes and "stimulus" not in self.owners and self.labels_follow("stimulus", _AGREEMENT)


def _named(column: "pd.Series") -> tuple[np.ndarray, np.ndarray]:
    """Its values as text, sorted, and each row's number among them. A missing value is the empty name."""
    rows, values = column.factorize(use_na_sentinel=False)
    texts = values.astype(str).fillna("").to_numpy(str)
    names, numbers = np.unique(texts, return_inverse=True)
    return names, numbers[rows]


def _numbered(names: np.ndarray) -> np.ndarray:
    return np.unique(names, return_inverse=True)[1]


def _is_constant_within(groups: np.ndarray, values: np.ndarray) -> bool:
    """Whether each group has one value, but for a few stray trials: far fewer than if the two were unrelated."""
    width = values.max() + 1
    cells, counts = np.unique(groups * width + values, return_counts=True)
    commonest_count = np.zeros(groups.max() + 1, np.int64)
    np.maximum.at(commonest_count, cells // width, counts)
    strays = len(values) - commonest_count.sum()
    # No grouping could have more strays than either of these.
    outside_commonest_value = len(values) - np.bincount(values).max()
    beyond_each_groups_first = len(values) - len(commonest_count)
    possible = min(outside_commonest_value, beyond_each_groups_first)
    allowed = _STRAY_SHARE * possible
    if possible >= _ONE_STRAY_FROM:
        allowed = max(allowed, 1)
    return bool(strays <= allowed)
