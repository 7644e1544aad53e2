"""The ways of dealing labels anew that leave a study as likely as it was, if the classes do not differ."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from math import factorial, prod
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from veracity.study.design import Design, Level


@dataclass(frozen=True)
class Exchange:
    """For a claim about new groups of one `level`.

    Groups that have one class each trade their classes (`across`). Where a group has several, they trade places
    within it as wholes, so that a group's own response to a class is never taken for everyone's.
    """

    design: "Design"
    level: "Level"
    across: bool
    description: str

    def deal(self, rng: np.random.Generator) -> "Design":
        """The design with other labels. It holds out what the real one does."""
        if self.across:
            usual = self._counts.argmax(axis=1)
            is_stray = usual[self._groups] != self.design.labels  # it keeps its label, or a rare class could vanish
            labels = np.where(is_stray, self.design.labels, rng.permutation(usual)[self._groups])
        else:
            # Sorting puts the classes that a group has first, so it gets none that it lacked.
            absent = self._counts == 0
            old, new = (np.argsort(key, axis=1, kind="stable") for key in (absent, absent + rng.random(absent.shape)))
            renamed = np.empty_like(old)
            np.put_along_axis(renamed, old, new, axis=1)
            labels = renamed[self._groups, self.design.labels]
        return replace(self.design, labels=labels, real=self.design.real or self.design)

    def keeping_counts(self, dealt: "Design", rng: np.random.Generator) -> np.ndarray:
        """After a deal within groups: rows, some left out and some repeated, that give each group its real counts.

        A swap makes a group's rare class its common one. A classifier learns such counts and the pooled AUC falls,
        so that the real labels would win without any effect.
        """
        wanted, cells = self._counts.ravel(), self._groups * len(dealt.classes) + dealt.labels
        shuffled, sizes = np.lexsort([rng.random(len(cells)), cells]), np.bincount(cells, minlength=len(wanted))
        cell = np.repeat(np.arange(len(wanted)), wanted)
        turn = np.arange(len(cell)) - (np.cumsum(wanted) - wanted)[cell]
        return np.sort(shuffled[(np.cumsum(sizes) - sizes)[cell] + turn % sizes[cell]])

    @property
    def smallest_p_value(self) -> float:
        """The best that dealing can do: deals that only rename the classes score as the real labels do."""
        present = self._counts > 0
        if self.across:
            sizes = [size for size in np.bincount(self._counts.argmax(axis=1)).tolist() if size]
            deals, alike = factorial(sum(sizes)) // prod(map(factorial, sizes)), Counter(sizes)
        else:
            deals = prod(map(factorial, present.sum(axis=1).tolist()))
            alike = Counter(column.tobytes() for column in present.T if column.any())
        return prod(map(factorial, alike.values())) / deals

    @cached_property
    def _groups(self) -> np.ndarray:
        return self.design.groups(self.level)

    @cached_property
    def _counts(self) -> np.ndarray:
        return self.design.class_counts(self.level)
