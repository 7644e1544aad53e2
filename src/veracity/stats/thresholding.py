"""One term put to the test: whether it is not zero, when, and by how much."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from veracity.stats.bootstrap import informed_groups, method_for, smallest_p_by_chance
from veracity.stats.contrasts import Clusters, Contrast, Estimate, Outcomes
from veracity.stats.level import SIGNIFICANCE
from veracity.stats.model import TermModel
from veracity.stats.responses import Responses
from veracity.stats.result import RandomTest

_TIE = 1 + 1e-6  # a draw that repeats the real signs gives the real p-value, but for rounding


@dataclass(frozen=True)
class Stretch:
    comparison: int
    points: slice  # of a trace
    p_value: float  # allowing for all that was tried
    sign: int


@dataclass(frozen=True)
class TermTest:
    responses: Responses
    model: TermModel
    contrasts: dict[int, Contrast]  # by comparison: those that can be tested
    draws: int
    seed: int

    @cached_property
    def outcomes(self) -> Outcomes:
        """A column for each time that is tested, or the one mean of a window that was fixed in advance."""
        responses = self.responses
        if responses.window_is_fixed:
            return Outcomes.of(self.model.space, responses.mean(responses.period)[:, None])
        return Outcomes.of(self.model.space, responses.traces[:, responses.period])

    @cached_property
    def estimates(self) -> dict[int, Estimate]:
        return {comparison: contrast.estimate(self.outcomes) for comparison, contrast in self.contrasts.items()}

    @property
    def is_one_test(self) -> bool:
        return len(self.contrasts) == 1 and self.outcomes.values.shape[1] == 1

    @cached_property
    def chance(self) -> list[np.ndarray]:
        """For each random factor, the smallest p-value in each draw. One test needs none."""
        if self.is_one_test:
            return []
        rng = np.random.default_rng([self.seed, *b"effect"])
        return [smallest_p_by_chance(clusters, self.outcomes, self.draws, rng) for clusters in self._by_factor]

    def corrected(self, p_value: float) -> float:
        """One time's p-value, allowing for all times and contrasts, over whichever factor it holds least."""
        return max((self._share_reaching(chance, p_value) for chance in self.chance), default=p_value)

    @property
    def tests(self) -> list[RandomTest]:
        found = []
        smallest = min(self.smallest_p(comparison) for comparison in self.contrasts)
        for factor, clusters in enumerate(self._by_factor):
            method = "t test" if self.is_one_test else method_for(clusters)
            p_value = smallest if self.is_one_test else self._share_reaching(self.chance[factor], smallest)
            grouping = clusters[0].grouping
            is_within = any(each.name == grouping.name for each in self.model.within)
            units = int(informed_groups(clusters).sum()) if is_within else len(grouping)
            found.append(RandomTest(over=grouping.plural, units=units, method=method, p_value=p_value))
        return found

    @cached_property
    def alpha(self) -> float:
        """How small one time's own p-value has to be. Intervals at this level hold at all times at once."""
        allowed = int(np.ceil(SIGNIFICANCE * (self.draws + 1))) - 2  # draws that may do as well
        return min([SIGNIFICANCE, *(float(chance[allowed]) / _TIE for chance in self.chance)])

    def smallest_p(self, comparison: int) -> float:
        return float(self.estimates[comparison].p_values.min())

    @cached_property
    def stretches(self) -> list[Stretch]:
        """From the strongest down."""
        found = [each for comparison in self.contrasts for each in self._stretches_of(comparison)]
        return [stretch for _, stretch in sorted(found, key=lambda each: each[0])]

    @cached_property
    def main(self) -> Stretch:
        """The strongest stretch. With none, the strongest contrast over all that was tested."""
        if self.stretches:
            return self.stretches[0]
        comparison = min(self.contrasts, key=lambda each: _rank(self.smallest_p(each)))
        return Stretch(comparison, self.responses.period, self.corrected(self.smallest_p(comparison)), 0)

    def size(self, comparison: int, points: slice) -> Estimate:
        """The contrast of the trials' means between two points."""
        return self.contrasts[comparison].of_values(self.responses.mean(points))

    @property
    def _by_factor(self) -> list[list[Clusters]]:
        """For each random factor, its bearing on each contrast."""
        return [list(each) for each in zip(*(contrast.clusters for contrast in self.contrasts.values()), strict=True)]

    def _share_reaching(self, chance: np.ndarray, p_value: float) -> float:
        return (1 + int(np.searchsorted(chance, p_value * _TIE, "right"))) / (1 + self.draws)

    def _stretches_of(self, comparison: int) -> list[tuple[float, Stretch]]:
        """Each run of times that pass their own t tests, if one of them passes the corrected test too."""
        estimate = self.estimates[comparison]
        p_values = estimate.p_values
        signs = np.sign(estimate.size)
        runs = _runs(signs * (p_values < SIGNIFICANCE))
        found = []
        for run in np.unique(runs[p_values < self.alpha]):
            of_run = np.where(runs == run, p_values, 1)
            best = int(of_run.argmin())
            points = self._narrowed(comparison, of_run, best)
            stretch = Stretch(comparison, points, self.corrected(p_values[best]), int(signs[best]))
            found.append((_rank(p_values[best]), stretch))
        return found

    def _narrowed(self, comparison: int, p_values: np.ndarray, best: int) -> slice:
        """The run, less as little as makes its mean pass the corrected test, so that its interval leaves out zero.

        Its threshold is halved each time.
        """
        threshold = SIGNIFICANCE
        while True:
            runs = _runs(p_values < max(threshold, self.alpha))
            points = self._points(runs == runs[best])
            if threshold <= self.alpha or self.size(comparison, points).p_values[0] < self.alpha:
                return points
            threshold /= 2

    def _points(self, chosen: np.ndarray) -> slice:
        """In a whole trace, from a run of the tested times."""
        period = self.responses.period
        if self.responses.window_is_fixed:
            return period
        at = period.start + np.flatnonzero(chosen)
        return slice(int(at[0]), int(at[-1]) + 1)


def _runs(values: np.ndarray) -> np.ndarray:
    """Numbers the runs of equal values."""
    return np.cumsum(np.diff(values, prepend=values[0]) != 0)


def _rank(p_value: float) -> float:
    """Without the last digits, which would break a tie differently on another processor."""
    return float(f"{p_value:.6g}")
