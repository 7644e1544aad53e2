"""A contrast's size, with an error that allows for new observers and new stimuli at once.

Each grouping's variance is the cluster-robust CR2 of Bell and McCaffrey (2002), with their degrees of freedom: in a
balanced study, that of a paired t test or of Welch's. Two crossed groupings add up, less the noise that both hold
(Cameron, Gelbach and Miller 2011; Clark 1973).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array
from scipy.special import stdtr, stdtrit

from veracity.stats.level import SIGNIFICANCE
from veracity.stats.random_factors import FEWEST_GROUPS, Grouping
from veracity.stats.regression import Space

FEWEST_DF = 1.5  # two groups in each of two conditions have 2, or a little less if their trials differ in number
_ROUNDING = 1e-9  # of an outcome's largest value
_MOST_TERMS = 300  # of the series in `_cr2`. Ten are usual


@dataclass(frozen=True)
class Estimate:
    """Each array has a value for each of several outcomes, such as times."""

    size: np.ndarray
    error: np.ndarray
    df: np.ndarray

    @property
    def t(self) -> np.ndarray:
        return self.size / self.error

    @property
    def p_values(self) -> np.ndarray:
        return two_sided_p(self.t, self.df)

    def half_width(self, alpha: float = SIGNIFICANCE) -> np.ndarray:
        """Of the interval that misses with chance `alpha`."""
        return -stdtrit(self.df, alpha / 2) * self.error

    def interval(self, alpha: float = SIGNIFICANCE) -> tuple[float, float]:
        """Of the first outcome."""
        half_width = self.half_width(alpha)[0]
        return float(self.size[0] - half_width), float(self.size[0] + half_width)


@dataclass(frozen=True)
class Outcomes:
    """Columns of values with a row a trial, in the weighted space of a model."""

    values: np.ndarray
    residuals: np.ndarray
    floor: np.ndarray  # for each column: a smaller difference between two trials is rounding

    @classmethod
    def of(cls, space: Space, values: np.ndarray) -> "Outcomes":
        floor = _ROUNDING * np.abs(values).max(axis=0) + 1e-100
        weighted = space.weighted(values)
        return cls(weighted, space.residuals(weighted), floor)


class Clusters:
    """One grouping's bearing on one contrast."""

    def __init__(self, space: Space, grouping: Grouping, estimator: np.ndarray) -> None:
        self.space = space
        self.grouping = grouping
        self.estimator = estimator
        self.adjusted = _cr2(space, grouping, estimator)
        self._scoring = grouping.sums(self.adjusted)

    def scores(self, outcomes: Outcomes) -> np.ndarray:
        """(groups, outcomes): each group's departure from the estimate."""
        return self._scoring @ outcomes.residuals

    def variance(self, outcomes: Outcomes) -> np.ndarray:
        scores = self.scores(outcomes)
        return np.einsum("gt,gt->t", scores, scores)

    def floor(self, outcomes: Outcomes) -> np.ndarray:
        """The least error, so that neither a constant nor a perfect difference divides by zero."""
        return outcomes.floor * (np.abs(self.estimator) @ self.space.roots)

    def null_scores(self, outcomes: Outcomes) -> np.ndarray:
        """(groups, outcomes): each group's part in the size, which is its score in the model without the contrast."""
        size = self.estimator @ outcomes.values
        return self.grouping.sums(self.estimator) @ outcomes.residuals + np.outer(self.shares, size)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each group's share of the information."""
        squares = np.bincount(self.grouping.codes, np.square(self.estimator))
        return squares / squares.sum()

    @property
    def informed(self) -> np.ndarray:
        """For each group, whether the contrast varies in it, and does not just brush it through another term."""
        return self.shares > 0.01 * self.shares.max()

    @property
    def df(self) -> float:
        """Satterthwaite's, were all trials independent."""
        trace, squares = self._moments
        return trace**2 / squares if squares > 0 else 0.0

    @property
    def is_a_sample(self) -> bool:
        """If one group alone gives part of the contrast, the model fits that part, and no residual shows its error."""
        shown = self._moments[0] / (self.estimator @ self.estimator)
        return bool(shown > 0.9 and self.df >= FEWEST_DF and self.informed.sum() >= FEWEST_GROUPS)

    @cached_property
    def _moments(self) -> tuple[float, float]:
        """The trace and the sum of squares of the scores' covariance, which is a diagonal less F F'."""
        diagonal = np.bincount(self.grouping.codes, np.square(self.adjusted))
        sparse, dense = self.space.coordinates(self._scoring)
        taken = sparse.power(2).sum(axis=1) + np.square(dense).sum(axis=1)
        products = _squares_of_gram(sparse) + 2 * np.square(sparse.T @ dense).sum() + np.square(dense.T @ dense).sum()
        return float((diagonal - taken).sum()), float(diagonal @ (diagonal - 2 * taken) + products)


class Contrast:
    """One estimate of a model, by the weights that give it from any outcome."""

    def __init__(self, space: Space, estimator: np.ndarray, groupings: list[Grouping]) -> None:
        self.space = space
        self.estimator = estimator
        self.groupings = groupings
        self.clusters = [Clusters(space, grouping, estimator) for grouping in groupings]

    @property
    def can_be_tested(self) -> bool:
        return all(each.is_a_sample for each in self.clusters)

    def estimate(self, outcomes: Outcomes) -> Estimate:
        size = self.estimator @ outcomes.values
        variance = self.clusters[0].variance(outcomes)
        df = np.full(len(size), self.clusters[0].df)
        if len(self.clusters) == 2:
            variance, df = self._crossed(variance, outcomes)
        return Estimate(size, np.maximum(np.sqrt(variance), self.clusters[0].floor(outcomes)), np.maximum(df, 1))

    def of_values(self, values: np.ndarray) -> Estimate:
        """From the trials' own values: (trials,) or (trials, outcomes)."""
        return self.estimate(Outcomes.of(self.space, values.reshape(len(values), -1)))

    def adjusted_for(self, columns: np.ndarray) -> "Contrast | None":
        """The same contrast with more columns in the model; None if they cannot be told from it."""
        space, estimator = self.space.adjusting(self.space.weighted(columns - columns.mean(axis=0)), self.estimator)
        return None if estimator is None else Contrast(space, estimator, self.groupings)

    def _crossed(self, first: np.ndarray, outcomes: Outcomes) -> tuple[np.ndarray, np.ndarray]:
        """As in a mixed model, a grouping that varies less than its noise alone would adds nothing."""
        second = self.clusters[1].variance(outcomes)
        noise = self._cells.variance(outcomes)
        first_df, second_df = (max(each.df, 1) for each in self.clusters)
        variance = first + second - np.minimum(noise, np.minimum(first, second))
        uncertainty = first**2 / first_df + second**2 / second_df
        df = variance**2 / np.maximum(uncertainty, 1e-300)
        return variance, np.maximum(df, min(first_df, second_df))

    @cached_property
    def _cells(self) -> Clusters:
        """Each observer's trials of each stimulus."""
        cells = Grouping.of("cell", *(each.codes for each in self.groupings))
        return Clusters(self.space, cells, self.estimator)


def two_sided_p(t: np.ndarray, df: np.ndarray | float) -> np.ndarray:
    return 2 * stdtr(df, -np.abs(t))


def _cr2(space: Space, grouping: Grouping, estimator: np.ndarray) -> np.ndarray:
    """(I - H)^(-1/2) of each group's block of the hat matrix, times the estimator: it gives back what fitting took.

    The binomial series needs only products with H, where an eigendecomposition would cost the cube of a group's size.
    """
    hat = space.hat_within(grouping)
    adjusted = estimator.copy()
    term = estimator
    for power in range(1, _MOST_TERMS):
        term = hat(term) * (1 - 0.5 / power)
        adjusted += term
        if term @ term < 1e-22 * (estimator @ estimator):
            break
    return adjusted


def _squares_of_gram(matrix: csc_array) -> float:
    """Both of its Gram matrices have the same sum of squares, so take the smaller."""
    gram = matrix @ matrix.T if matrix.shape[0] < matrix.shape[1] else matrix.T @ matrix
    return float(gram.power(2).sum())
