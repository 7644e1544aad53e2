"""The difference between two classes, with an error that allows for new observers and new material at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtr, stdtrit

from veracity.study.design import Design, Level

_SWEEPS = 50  # at most, to remove the means of crossed groupings
_SHOWINGS = 6  # trials that a stimulus needs, on average, to get a mean of its own
_NOTHING = 1e-9  # of a measure's deviation: less is rounding


@dataclass(frozen=True)
class Difference:
    """Each array has a value for each of several measures."""

    size: np.ndarray
    error: np.ndarray
    freedom: np.ndarray

    @property
    def p_values(self) -> np.ndarray:
        return 2 * stdtr(self.freedom, -np.abs(self.size) / self.error)

    def reach(self, alpha: float = 0.05) -> np.ndarray:
        """Half of the interval that misses with chance `alpha`."""
        return -stdtrit(self.freedom, alpha / 2) * self.error


@dataclass(frozen=True)
class Population:
    """The groups of one level, as a sample. Each array has a value a group."""

    level: Level
    sums: csr_array  # (groups, trials): each group's part in the difference
    shares: np.ndarray  # of the information
    inflation: np.ndarray  # of a squared residual, for what fitting took from it

    @property
    def freedom(self) -> float:
        return max(1 / float((self.shares**2 * self.inflation).sum()), 1)

    def variance(self, residuals: np.ndarray) -> np.ndarray:
        return self.inflation @ np.square(self.sums @ residuals)


class Contrast:
    """The slope of any measure on `regressor`, by default the first class minus the second.

    Least squares, with a mean for each group in which the classes can be compared, and with any `nuisance` columns.
    Each level's variance is Bell and McCaffrey's (2002), with their degrees of freedom: in a balanced study, that of a
    paired t test or of Welch's. Two crossed levels add up, less the noise that both hold (Clark 1973).
    """

    def __init__(
        self,
        design: Design,
        levels: Sequence[Level],
        regressor: np.ndarray | None = None,
        nuisance: np.ndarray | None = None,
    ) -> None:
        self.design, self.levels = design, levels
        self._means = [Means(groups) for groups in compared_within(design)]
        regressor = (design.labels == 0).astype(float) if regressor is None else regressor
        self._basis = np.empty((len(design), 0)) if nuisance is None else basis_of(nuisance, self._means)
        self._regressor = self.centred(regressor[:, None])[:, 0]
        information = np.square(self._regressor).sum()
        self.possible = bool(information > 1e-6 * len(design) * regressor.var() > 0)
        self._weights = self._regressor / information if self.possible else self._regressor

    def centred(self, values: np.ndarray) -> np.ndarray:
        """(trials, measures), without the groups' means and what the nuisance explains."""
        values = centred(values, self._means)
        return values - self._basis @ (self._basis.T @ values) if self._basis.size else values

    def fit(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each measure's size, and its residuals."""
        values = self.centred(values)
        size = self._weights @ values
        values -= np.outer(self._regressor, size)
        return size, values

    def difference(self, values: np.ndarray) -> Difference:
        size, residuals = self.fit(values)
        parts = [(population.variance(residuals), population.freedom) for population in self.populations]
        variance, freedom = parts[0][0], np.full(len(size), parts[0][1])
        if len(parts) == 2:
            (first, first_freedom), (second, second_freedom) = parts
            noise = self.noise(residuals)
            shared = np.minimum(np.minimum(first, second), np.inf if noise is None else np.square(noise).sum(axis=0))
            variance = first + second - shared
            spread = first**2 / first_freedom + second**2 / second_freedom
            freedom = np.maximum(variance**2 / np.maximum(spread, 1e-300), min(first_freedom, second_freedom))
        return Difference(size, np.maximum(np.sqrt(variance), floor_of(values)), freedom)

    @cached_property
    def populations(self) -> list[Population]:
        return [self._population(level) for level in self.levels]

    def _population(self, level: Level) -> Population:
        sums = summing(self.design.groups(level), self._weights)
        squares = np.bincount(self.design.groups(level), self._weights**2)
        informed = squares > 1e-12 * squares.max()
        sums, squares = sums[informed], squares[informed]
        fitted = np.column_stack([self._basis, self._regressor / np.sqrt(np.square(self._regressor).sum())])
        taken = np.square(sums @ fitted).sum(axis=1)
        taken += sum((sums @ means.sums.T).power(2) @ (1 / means.sizes) for means in self._means)
        return Population(level, sums, squares / squares.sum(), 1 / np.maximum(1 - taken / squares, 0.05))

    def noise(self, residuals: np.ndarray) -> np.ndarray | None:
        """(cells, measures), whose squares add up to the part of every level's variance that belongs to no level.

        A cell is one observer's response to one stimulus, or with a single level a trial. None if there are too few.
        """
        margins, cells, freedom = self._crossing
        if freedom <= 0:
            return None
        for means in margins:
            residuals = residuals - means.of_trials(residuals)
        return cells @ residuals / np.sqrt(freedom)

    @cached_property
    def _crossing(self) -> tuple[list["Means"], csr_array, float]:
        """Each level's means by class, the cells, and the share of the cells' freedom that those means leave."""
        first, second = map(self.design.groups, [*self.levels, "trial"][:2])
        pairs, labels = first * (second.max() + 1) + second, self.design.labels
        margins = [Means(2 * self.design.groups(level) + labels) for level in self.levels]
        fitted = sum(len(means.sizes) - 2 for means in margins) + 2
        return margins, summing(pairs, self._weights), 1 - fitted / len(np.unique(2 * pairs + labels))


class Means:
    """Averages the rows of any array by group."""

    def __init__(self, groups: np.ndarray) -> None:
        _, self.groups, self.sizes = np.unique(groups, return_inverse=True, return_counts=True)
        self.sums = summing(self.groups, np.ones(len(groups)))

    def of_groups(self, values: np.ndarray) -> np.ndarray:
        return self.sums @ values / self.sizes[:, None]

    def of_trials(self, values: np.ndarray) -> np.ndarray:
        return self.of_groups(values)[self.groups]


def summing(groups: np.ndarray, weights: np.ndarray) -> csr_array:
    """(groups, trials): the matrix that adds up each group's weighted trials."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1, append=-1))
    return csr_array((weights[order], order, starts), shape=(len(starts) - 1, len(groups)))


def compared_within(design: Design) -> list[np.ndarray]:
    """The groupings whose own level is removed: those that hold several classes. With none, the whole study."""
    levels = [level for level in design.codes if level != "block" and design.compares_within(level)]
    # A mean for each of many rarely shown stimuli costs more than it saves: five observers who are split over two lists
    # of stimuli would be left with two degrees of freedom.
    worthwhile = [
        design.groups(level)
        for level in levels
        if level in ("observer", design.material) or len(design) >= _SHOWINGS * (design.groups(level).max() + 1)
    ]
    return worthwhile or [np.zeros(len(design), np.int64)]


def centred(values: np.ndarray, groupings: Sequence[Means]) -> np.ndarray:
    values = values.astype(float)  # a copy
    for _ in range(_SWEEPS):
        for means in groupings:
            removed = means.of_groups(values)
            values -= removed[means.groups]
        if len(groupings) == 1 or (np.abs(removed).max(axis=0) <= 1e-6 * np.abs(values).max(axis=0)).all():
            break
    return values


def basis_of(columns: np.ndarray, groupings: Sequence[Means]) -> np.ndarray:
    """Orthonormal columns that span what the groups' means leave of these."""
    vectors, lengths, _ = np.linalg.svd(centred(columns, groupings), full_matrices=False)
    return vectors[:, lengths > 1e-5 * np.sqrt(np.square(columns).sum())]


def floor_of(values: np.ndarray) -> np.ndarray:
    """The least error for each column, so that neither a constant nor a perfect difference divides by zero."""
    return _NOTHING * np.abs(values).max(axis=0) + 1e-100
