"""Weighted least squares as a projection, with a mean for each of many groups and no column for them.

All vectors here are in the weighted space, where each trial's values are multiplied by the root of its weight.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from veracity.stats.random_factors import Grouping

COLLINEAR = 1e-10  # of a column's sum of squares: less than this is rounding


@dataclass(frozen=True)
class Space:
    """All that a model can fit: a mean for each of the `groups`, and the orthonormal columns of `basis`."""

    roots: np.ndarray  # of the trials' weights
    groups: Grouping
    means: np.ndarray  # each trial's entry in the unit vector of its group
    basis: np.ndarray  # (trials, rank), at right angles to the means

    @classmethod
    def of_means(cls, weights: np.ndarray, groupings: list[Grouping]) -> "Space":
        """A mean for each group of the `groupings`, or with none an intercept."""
        intercept = Grouping("intercept", np.zeros(len(weights), np.int64))
        largest, *others = sorted(groupings, key=len, reverse=True) or [intercept]
        roots = np.sqrt(weights)
        totals = np.bincount(largest.codes, weights)
        space = cls(roots, largest, roots / np.sqrt(totals)[largest.codes], np.empty((len(weights), 0)))
        for grouping in others:
            space = space.extended(grouping.sums(roots).T.toarray())
        return space

    def weighted(self, values: np.ndarray) -> np.ndarray:
        """(trials, columns), from the trials' own values."""
        return self.roots[:, None] * values

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """(trials, columns): what the model leaves."""
        residuals = values - self._of_groups.T @ (self._of_groups @ values)
        residuals -= self.basis @ (self.basis.T @ residuals)
        return residuals

    def extended(self, columns: np.ndarray) -> "Space":
        """The model with these columns too. Those that add nothing are passed over."""
        return self.adjusting(columns, np.zeros(len(columns)))[0]

    def adjusting(self, columns: np.ndarray, estimator: np.ndarray) -> tuple["Space", np.ndarray | None]:
        """Add columns to the model, and see what becomes of one of its estimates.

        Parameters
        ----------
        columns : array (trials, columns)
        estimator : array (trials,)
            The weights that give the estimate from the outcomes.

        Returns
        -------
        space : Space
            The larger model.
        estimator : array (trials,), or None
            The same estimate's weights in it; None if the columns leave nothing to estimate it from.
        """
        lengths = np.linalg.norm(columns, axis=0)
        columns = columns / np.where(lengths > 0, lengths, 1)
        rest = self.residuals(columns)
        squares, directions = np.linalg.eigh(rest.T @ rest)
        is_new = squares > COLLINEAR
        scales = np.sqrt(squares[is_new])
        added = rest @ (directions[:, is_new] / scales)
        space = replace(self, basis=np.hstack([self.basis, added]))
        overlap = directions.T @ (columns.T @ estimator)
        if np.square(overlap[~is_new]).sum() > 100 * COLLINEAR * (estimator @ estimator):
            return space, None
        return space, estimator - added @ (overlap[is_new] / scales)

    def hat_within(self, grouping: Grouping) -> Callable[[np.ndarray], np.ndarray]:
        """What multiplies each group's part of a vector by that group's own block of the hat matrix."""
        cells = pd.factorize(grouping.codes * len(self.groups) + self.groups.codes)[0]
        sums = grouping.sums(np.ones(len(cells)))

        def times(vector: np.ndarray) -> np.ndarray:
            by_means = self.means * np.bincount(cells, self.means * vector)[cells]
            sums.data = vector
            coordinates = sums @ self.basis
            return by_means + np.einsum("ij,ij->i", self.basis, coordinates[grouping.codes])

        return times

    def coordinates(self, sums: csc_array) -> tuple[csc_array, np.ndarray]:
        """Of each row of `sums`: along the groups' means, and along the basis."""
        return sums @ self._of_groups.T, sums @ self.basis

    @cached_property
    def _of_groups(self) -> csc_array:
        return self.groups.sums(self.means)
