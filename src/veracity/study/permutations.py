"""The permutations of the labels that leave a study as likely as it was, if the classes do not differ."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from math import factorial, prod

import numpy as np

from veracity.study.design import Design, Level
from veracity.text import plural


@dataclass(frozen=True)
class PermutationScheme:
    """For a claim about new groups of one `level`.

    Groups that have one class each trade their classes (`across`). Where a group has several, they trade places
    within it as wholes, so that a group's own response to a class is never taken for everyone's.
    """

    design: Design
    level: Level
    across: bool

    @classmethod
    def of(cls, design: Design, level: Level) -> "PermutationScheme":
        return cls(design, level, across=level in design.owners)

    @property
    def description(self) -> str:
        """Ends the sentence "The labels were permuted ..."."""
        groups = plural(self.level)
        return f"across {groups}" if self.across else f"between the classes of whole {groups}"

    def permute(self, rng: np.random.Generator) -> Design:
        """The design with permuted labels. It holds out what the real one does."""
        labels = self._permute_across(rng) if self.across else self._permute_within(rng)
        return replace(self.design, labels=labels, unpermuted=self.design.unpermuted or self.design)

    def rows_keeping_counts(self, permuted: Design, rng: np.random.Generator) -> np.ndarray:
        """After a permutation within groups: rows, some left out and some repeated, that restore each one's counts.

        A swap makes a group's rare class its common one. A classifier learns such counts and the pooled AUC falls,
        so that the real labels would win without any effect.
        """
        # A cell is one group's trials of one class. Each gives its rows in a random order, round and round.
        wanted = self._counts.ravel()
        cell_of_row = self._groups * len(permuted.classes) + permuted.labels
        rows_by_cell = np.lexsort([rng.random(len(cell_of_row)), cell_of_row])
        available = np.bincount(cell_of_row, minlength=len(wanted))
        cell_of_pick = np.repeat(np.arange(len(wanted)), wanted)
        turn = np.arange(len(cell_of_pick)) - _starts(wanted)[cell_of_pick]
        places = _starts(available)[cell_of_pick] + turn % available[cell_of_pick]
        return np.sort(rows_by_cell[places])

    @property
    def smallest_p_value(self) -> float:
        """The share of the permutations that only rename the classes, and so score as the real labels do."""
        if self.across:
            groups_per_class = [size for size in np.bincount(self._counts.argmax(axis=1)).tolist() if size]
            permutations = factorial(sum(groups_per_class)) // prod(map(factorial, groups_per_class))
            alike = Counter(groups_per_class)  # classes with as many groups can trade names
        else:
            has_class = self._counts > 0
            permutations = prod(map(factorial, has_class.sum(axis=1).tolist()))
            alike = Counter(groups.tobytes() for groups in has_class.T if groups.any())  # or with the same groups
        renamings = prod(map(factorial, alike.values()))
        return renamings / permutations

    def _permute_across(self, rng: np.random.Generator) -> np.ndarray:
        label_of_group = self._counts.argmax(axis=1)
        permuted = rng.permutation(label_of_group)[self._groups]
        is_stray = self.design.labels != label_of_group[self._groups]
        return np.where(is_stray, self.design.labels, permuted)  # a stray keeps its label, or a rare class could vanish

    def _permute_within(self, rng: np.random.Generator) -> np.ndarray:
        # Sorting puts the classes that a group has first, so it gets none that it lacked.
        is_absent = self._counts == 0
        old = np.argsort(is_absent, axis=1, kind="stable")
        new = np.argsort(is_absent + rng.random(is_absent.shape), axis=1, kind="stable")
        renamed = np.empty_like(old)
        np.put_along_axis(renamed, old, new, axis=1)
        return renamed[self._groups, self.design.labels]

    @cached_property
    def _groups(self) -> np.ndarray:
        return self.design.groups(self.level)

    @cached_property
    def _counts(self) -> np.ndarray:
        return self.design.class_counts(self.level)


def schemes_of(design: Design) -> list[PermutationScheme]:
    """One for each population that the claim is about. A finding must hold under all of them."""
    return [PermutationScheme.of(design, level) for level in design.populations]


def _starts(sizes: np.ndarray) -> np.ndarray:
    return np.cumsum(sizes) - sizes
