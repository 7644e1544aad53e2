"""Each trial's change from its baseline, less what the baseline itself predicts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import fdtri

from veracity.evaluation.effect.contrast import Means, basis_of, centred, compared_within
from veracity.evaluation.effect.responses import Responses
from veracity.study.design import Design, Level

_PRIOR_GROUPS = 4  # the groups' own slope on the baseline is drawn to the trials', as if by this many more groups
_USUAL = 0.8  # the quantile of F up to which classes' baselines are taken to differ by chance alone


@dataclass(frozen=True)
class Traces:
    """`changes - covariates @ slopes`, which is never formed whole: a large study has no room for a second copy."""

    changes: np.ndarray  # (trials, points)
    covariates: np.ndarray  # (trials, covariates)
    slopes: np.ndarray  # (covariates, points)

    def at(self, rows: np.ndarray, points: slice) -> np.ndarray:
        return self.changes[rows, points] - self.covariates[rows] @ self.slopes[:, points]

    def weighted(self, weights: np.ndarray) -> np.ndarray:
        """(trials, sums), from (points, sums)."""
        sums = self.changes @ weights
        sums -= self.covariates @ (self.slopes @ weights)
        return sums

    def mean(self, start: int, stop: int) -> np.ndarray:
        return self.changes[:, start:stop].mean(axis=1) - self.covariates @ self.slopes[:, start:stop].mean(axis=1)

    def of_groups(self, groups: Means) -> np.ndarray:
        return groups.of_groups(self.changes) - groups.of_groups(self.covariates) @ self.slopes


class Corrected(NamedTuple):
    """By two estimates of how much of the baseline carries over."""

    blind: Traces  # without the labels, so that they can be exchanged. This shrinks a large effect
    measured: Traces  # within the classes, as in an analysis of covariance
    covariate: bool


def subtracted(responses: Responses) -> Corrected:
    trials, points = responses.changes.shape
    traces = Traces(responses.changes, np.empty((trials, 0)), np.empty((0, points)))
    return Corrected(traces, traces, covariate=False)


def regressed(responses: Responses, design: Design) -> Corrected:
    """Only as much is subtracted as carries over, of the baseline's level and of its trend.

    A pupil that starts large tends to shrink, so plain subtraction adds the baseline's own noise to every later frame.
    """
    changes, groupings = responses.changes, list(map(Means, compared_within(design)))
    trends = np.zeros(len(design)) if responses.trends is None else responses.trends
    covariates = centred(np.column_stack([responses.baselines, trends]), groupings)
    chance = _share_of_chance(covariates[:, 0], design)
    rounding = 1e-16 * (np.vdot(changes, changes) + np.square(responses.baselines).sum())
    levels: tuple[Level, ...] = ("stimulus", "source")
    owner = next((each for each in levels if each in design.codes and not design.compares_within(each)), None)

    def per_square(cause: np.ndarray) -> np.ndarray:
        """The weights that give a slope on `cause`; none if it varies only by rounding."""
        spread = np.square(cause).sum()
        return cause / spread if spread > rounding else np.zeros_like(cause)

    def carried_over(removed: np.ndarray) -> Traces:
        """Within the groups, and without the orthonormal columns `removed`."""
        level, trend = (covariates - removed @ (removed.T @ covariates)).T
        weights = per_square(level)
        if owner:  # such groups are compared by their means, whose baselines may carry over differently
            groups = Means(design.groups(owner))
            own = per_square(groups.of_groups(level[:, None])[:, 0]) / groups.sizes
            own = centred(own[groups.groups, None], groupings)[:, 0]
            trust = len(groups.sizes) / (len(groups.sizes) + _PRIOR_GROUPS)
            weights += trust * (own - removed @ (removed.T @ own) - weights)
        on_level = chance * (weights @ changes).clip(-1, 0)  # between subtracting none of it and all
        on_trend = per_square(trend) @ changes - per_square(trend) @ level * on_level
        return Traces(changes, covariates, np.array([on_level, on_trend]))

    classes = basis_of(np.eye(len(design.classes))[design.labels], groupings)
    return Corrected(carried_over(classes[:, :0]), carried_over(classes), covariate=True)


def _share_of_chance(baselines: np.ndarray, design: Design) -> float:
    """How much of the difference between an observer's classes in `baselines` is that of single trials.

    The rest is slow, as where classes come in blocks. It outlasts a trial, and so has to be subtracted in full.
    """
    observers = Means(design.groups("observer"))
    cells = Means(observers.groups * len(design.classes) + design.labels)
    freedom = len(cells.sizes) - len(observers.sizes), len(design) - len(cells.sizes)
    if not freedom[1]:
        return 1
    own = cells.of_trials(baselines[:, None])
    between = np.square(own - observers.of_trials(own)).sum() / freedom[0]
    expected = fdtri(*freedom, _USUAL) * np.square(baselines[:, None] - own).sum() / freedom[1]
    return float(expected / between) if between > expected else 1
