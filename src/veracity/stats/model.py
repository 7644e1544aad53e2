"""The model that each term is tested in: the whole formula, and a mean for each group within which the term varies."""

from dataclasses import dataclass, field

import numpy as np

from veracity.errors import VeracityError
from veracity.stats.contrasts import Contrast
from veracity.stats.design_matrix import Comparison, DesignMatrix
from veracity.stats.random_factors import Grouping, observer_weights
from veracity.stats.regression import COLLINEAR, Space
from veracity.text import listed

# The share of a term's information that must lie within groups for each to get a mean of its own.
# Observers differ far more than stimuli do, so removing their means is worth more.
WITHIN_OBSERVERS, WITHIN_ITEMS = 0.25, 0.75


@dataclass(frozen=True)
class TermModel:
    space: Space
    comparisons: list[Comparison]
    estimators: np.ndarray  # (trials, comparisons)
    within: list[Grouping]  # whose groups have means of their own

    @property
    def within_observers(self) -> bool:
        return any(grouping.name == "observer" for grouping in self.within)

    def contrast(self, comparison: int, groupings: list[Grouping]) -> Contrast:
        return Contrast(self.space, np.ascontiguousarray(self.estimators[:, comparison]), groupings)


@dataclass(frozen=True)
class Model:
    """All of it follows from the design. No pupil is looked at, unless the baseline is among the `covariates`."""

    matrix: DesignMatrix
    observers: Grouping
    random: list[Grouping]
    covariates: np.ndarray  # (trials, columns) that every term is adjusted for
    _terms: dict[str, TermModel] = field(default_factory=dict, init=False)
    _means: dict[tuple[str, ...], Space] = field(default_factory=dict, init=False)  # terms share them

    def of_term(self, term: str) -> TermModel:
        """Raises VeracityError if the formula's other terms leave nothing of this one."""
        if term not in self._terms:
            self._terms[term] = self._for(term)
        return self._terms[term]

    def _for(self, term: str) -> TermModel:
        others = [columns for name, columns in self.matrix.columns.items() if name != term]
        plain = self._with_means([])
        nuisance = plain.weighted(np.hstack([self.covariates - self.covariates.mean(axis=0), *others]))
        own = plain.weighted(self.matrix.columns[term])
        space = plain.extended(nuisance)
        rest = space.residuals(own)
        if _least_share(rest, own) < COLLINEAR:
            rivals = listed(name for name in self.matrix.columns if name != term) or "the baseline"
            raise VeracityError(
                f"the term {term} cannot be estimated: in these trials it follows from the others ({rivals}). "
                "Leave one of them out of the formula"
            )
        within: list[Grouping] = []
        items = [grouping for grouping in self.random if grouping.name != "observer"]
        for grouping, needed in [(self.observers, WITHIN_OBSERVERS), *((each, WITHIN_ITEMS) for each in items)]:
            larger = self._with_means([*within, grouping]).extended(nuisance)
            left = larger.residuals(own)
            if _least_share(left, rest) > needed:
                within.append(grouping)
                space = larger
                rest = left
        comparisons = self.matrix.comparisons(term)
        weights = np.array([comparison.weights for comparison in comparisons])
        estimators = rest @ np.linalg.solve(rest.T @ rest, weights.T)
        return TermModel(space.extended(rest), comparisons, estimators, within)

    def _with_means(self, groupings: list[Grouping]) -> Space:
        names = tuple(grouping.name for grouping in groupings)
        if names not in self._means:
            self._means[names] = Space.of_means(observer_weights(self.observers), groupings)
        return self._means[names]


def _least_share(part: np.ndarray, whole: np.ndarray) -> float:
    """The share of its sum of squares that `part` keeps of `whole`, in the combination of columns that keeps least."""
    if not whole.any(axis=0).all():
        return 0.0
    shares = np.linalg.eigvals(np.linalg.lstsq(whole.T @ whole, part.T @ part)[0])
    return float(shares.real.min())
