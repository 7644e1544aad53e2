"""How much a training set can say: twenty people watching one video are one case of its label, not twenty."""

import numpy as np

from veracity.signals.measures import group_sums


def labels_follow(groups: np.ndarray, labels: np.ndarray, agreement: float) -> bool:
    """Whether two trials of a group share their label more than `agreement` of the way from chance to always."""
    classes = labels.max() + 1
    counts = np.bincount(groups * classes + labels, minlength=(groups.max() + 1) * classes).reshape(-1, classes)
    sizes, chance = counts.sum(axis=1), np.square(counts.sum(axis=0) / len(labels)).sum()
    pairs, agreeing = (sizes * (sizes - 1)).sum(), (counts * (counts - 1)).sum()
    return bool(agreeing >= pairs * (chance + agreement * (1 - chance)))


def error_of_means(residuals: np.ndarray, labels: np.ndarray, groups: np.ndarray, prior_groups: float) -> np.ndarray:
    """(measures, measures): the sampling covariance of a class's mean, from (trials, measures) white `residuals`.

    It is the cluster-robust sandwich over `groups`, shrunk towards a sphere as if by `prior_groups` more of them.
    """
    counts, measures, count = np.bincount(labels), residuals.shape[1], groups.max() + 1
    classes = len(counts)
    pulls = group_sums(residuals / counts[labels, None], groups * classes + labels, count * classes)
    by_group = pulls.reshape(count, classes, measures)
    # What a group adds to every class alike does not move their differences.
    pulls = (by_group - by_group.mean(axis=1, keepdims=True)).reshape(-1, measures)
    scatter, freedom = pulls.T @ pulls * count / max(classes - 1, 1), max(count - classes, 1)
    # The error for each unit of the trials' own variance, which measures that never vary cannot dilute.
    inflated = scatter.trace() / freedom / (np.square(residuals).sum() / len(residuals) or 1)
    sphere = max(inflated, np.mean(1 / counts))  # no less than that of independent trials
    return (scatter + prior_groups * sphere * np.eye(measures)) / (freedom + prior_groups)


def class_shares(labels: np.ndarray, cases: int) -> np.ndarray:
    """Equal, unless the `cases` are more lopsided than chance would make them (James and Stein's shrinkage).

    Holding out a video makes its class the rarer one in training, so raw shares would vote against it.
    """
    shares = np.bincount(labels) / len(labels)
    excess = shares - shares.mean()
    chi_square, freedom = cases * len(shares) * np.square(excess).sum(), len(shares) - 1
    return shares.mean() + excess * (1 - freedom / chi_square if chi_square > freedom else 0)
