"""What chance gives: a wild cluster bootstrap, under the null, of the largest t over time.

Whole groups' scores get a random sign (Kline and Santos 2012), the same at every time and in every contrast, so that
the draws keep the traces' own correlations (Westfall and Young 1993).
"""

from typing import Literal

import numpy as np

from veracity.stats.contrasts import Clusters, Outcomes, two_sided_p

FEWEST_FOR_SIGNS = 8  # groups. Seven have 64 patterns of signs, too few to reach p = 0.01
_CELLS = 1 << 15  # draws × times at once: few enough to stay in the processor's cache


def method_for(contrasts: list[Clusters]) -> Literal["bootstrap", "rotation"]:
    return "bootstrap" if informed_groups(contrasts).sum() >= FEWEST_FOR_SIGNS else "rotation"


def smallest_p_by_chance(
    contrasts: list[Clusters], outcomes: Outcomes, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """The null distribution of a term's smallest p-value, over one grouping.

    Parameters
    ----------
    contrasts : list of Clusters
        That grouping's bearing on each of the term's contrasts.
    outcomes : Outcomes
        A column for each time that is tested.
    draws : int
    rng : numpy.random.Generator

    Returns
    -------
    array (draws,)
        In ascending order.
    """
    by_signs = method_for(contrasts) == "bootstrap"
    groups = np.flatnonzero(informed_groups(contrasts) | by_signs)
    shape = (draws, len(groups))
    multipliers = 2 * rng.integers(0, 2, shape, np.int8) - 1 if by_signs else rng.normal(size=shape)
    largest_t = _flipped if by_signs else _rotated
    smallest = np.ones(draws)
    for clusters in contrasts:
        scores = clusters.null_scores(outcomes)[groups]
        t, df = largest_t(multipliers, scores, clusters.shares[groups], clusters.floor(outcomes))
        smallest = np.minimum(smallest, two_sided_p(t, df))
    return np.sort(smallest)


def informed_groups(contrasts: list[Clusters]) -> np.ndarray:
    return np.any([clusters.informed for clusters in contrasts], axis=0)


def _flipped(signs: np.ndarray, scores: np.ndarray, shares: np.ndarray, floor: np.ndarray) -> tuple[np.ndarray, float]:
    """Each draw's largest t, and its degrees of freedom.

    A draw's variance is the sum over groups of (sign × score - share × size)² / (1 - share), multiplied out here so
    that two matrix products do the work.
    """
    inflation = 1 / (1 - shares)
    concentration = np.square(shares) @ inflation
    total = inflation @ np.square(scores)
    loadings = concentration - 2 * shares * inflation
    loaded = loadings[:, None] * scores
    largest = np.empty(len(signs))
    step = max(_CELLS // scores.shape[1], 32)
    for start in range(0, len(signs), step):
        batch = signs[start : start + step].astype(float)
        size = batch @ scores
        variance = batch @ loaded
        variance *= size
        variance += total
        np.maximum(variance, np.square(floor), out=variance)
        size *= size
        size /= variance
        largest[start : start + step] = size.max(axis=1)
    return np.sqrt(largest), max(1 / float(concentration), 1)


def _rotated(
    directions: np.ndarray, scores: np.ndarray, shares: np.ndarray, floor: np.ndarray
) -> tuple[np.ndarray, float]:
    """The same for too few groups. Like a t test, it takes their scores to be normal (Langsrud 2005)."""
    df = len(shares) - 1
    directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    scores = scores / np.maximum(np.linalg.norm(scores, axis=0), floor)
    squared_cosine = np.square(directions @ scores).max(axis=1)
    return np.sqrt(df * squared_cosine / np.maximum(1 - squared_cosine, 1e-300)), df
