"""New studies like a pilot: its design at another size, and traces drawn from its own residuals."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack

from veracity.errors import VeracityError
from veracity.stats.design_matrix import DesignMatrix
from veracity.stats.model import Model, TermModel
from veracity.stats.random_factors import Grouping
from veracity.stats.variation import Variation

# A larger study is simulated at these sizes, with the variance of its own. Only degrees of freedom are lost.
MOST_GROUPS = 80  # of a random factor
_ENOUGH_TRIALS = 12  # of each group, where there is one random factor


def resized(pilot: Model, sizes: tuple[int, int], rng: np.random.Generator) -> Model:
    """The pilot's design, with copies of its groups in the pilot's shares.

    Parameters
    ----------
    pilot : Model
    sizes : (int, int)
        The groups of its first random factor; and those of its second, or else each group's trials.
    rng : numpy.random.Generator

    Returns
    -------
    Model

    Raises
    ------
    VeracityError
        If the design does not fit into so small a study.
    """
    factors = [each.values for each in pilot.matrix.predictors if each.levels]
    trials = pd.DataFrame({"row": np.arange(len(pilot.observers.codes))})
    trials["cell"] = Grouping.of("cell", np.zeros(len(trials)), *factors).codes
    names = [f"group {number}" for number in range(len(pilot.random))]
    trials = trials.assign(**{name: each.codes for name, each in zip(names, pilot.random, strict=True)})
    if len(names) == 2:
        slopes = len(pilot.matrix.predictors) - len(factors)
        trials = trials.groupby([*names, "cell"]).head(1 + slopes)  # repeats add no degrees of freedom
    for name, grouping, size in zip(names, pilot.random, sizes, strict=False):
        originals = _in_shares(_kinds(grouping, factors), min(size, MOST_GROUPS), rng)
        trials = trials.merge(pd.DataFrame({name: originals, f"new {name}": np.arange(len(originals))}), on=name)
    if len(names) == 1:
        trials = _with_trials_each(trials, sizes[1], rng)
    rows = trials["row"].to_numpy()
    random = [
        Grouping.of(each.name, trials[f"new {name}"].to_numpy()) for name, each in zip(names, pilot.random, strict=True)
    ]
    terms = {
        name: tuple(replace(each, values=each.values[rows]) for each in predictors)
        for name, predictors in pilot.matrix.terms.items()
    }
    for predictor in {each.name: each for predictors in terms.values() for each in predictors}.values():
        if predictor.levels and len(np.unique(predictor.values)) < len(predictor.levels):
            raise VeracityError(f"so small a study lacks a level of {predictor.name}")
    observers = Grouping.of("observer", random[0].codes, pilot.observers.codes[rows])
    return Model(DesignMatrix.of(terms), observers, random, pilot.covariates[rows])


def _kinds(grouping: Grouping, factors: list[np.ndarray]) -> np.ndarray:
    """For each group, the number of its cell among the factors that are traits of the groups."""
    traits = [values for values in factors if grouping.lies_within(Grouping.of("trait", values))]
    kinds = Grouping.of("kind", np.zeros(len(grouping.codes)), *traits)
    return kinds.codes[np.unique(grouping.codes, return_index=True)[1]]


def _in_shares(kinds: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` positions in `kinds`, with each kind in its share and none repeated before all were taken."""
    shuffled = rng.permutation(len(kinds))
    of_shuffled = pd.Series(kinds[shuffled])
    progress = (of_shuffled.groupby(of_shuffled).cumcount() + 0.5) / np.bincount(kinds)[of_shuffled]
    return np.resize(shuffled[np.argsort(progress.to_numpy(), kind="stable")], count)


def _with_trials_each(trials: pd.DataFrame, count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Groups that had more trials than others in the pilot still have."""
    groups = trials.groupby("new group 0")
    conditions = int(groups["cell"].nunique().median())
    if count < conditions:
        raise VeracityError(f"each observer has {conditions} conditions")
    count = min(count, conditions * ceil(_ENOUGH_TRIALS / conditions))
    cells = trials["cell"].to_numpy()
    usual = groups.size().mean()
    taken = [
        rows[_in_shares(cells[rows], max(round(count * len(rows) / usual), conditions), rng)]
        for rows in groups.indices.values()
    ]
    return trials.iloc[np.concatenate(taken)]


@dataclass(frozen=True)
class Noise:
    """Draws traces with no effect for a new design, such that its first contrast varies by given amounts."""

    loadings: list[csr_array]  # for each random factor, (trials, its groups' own effects)
    effects: list[np.ndarray]  # for each, (pilot's groups, times): what those are drawn from
    residuals: np.ndarray  # (pilot's trials, times), by observer
    pilot_counts: np.ndarray  # of each pilot observer's trials
    observers: Grouping  # of the new design

    @classmethod
    def of(cls, pilot: Model, variation: Variation, new: Model, term: TermModel, variances: np.ndarray) -> "Noise":
        """`variances` is (factors + 1, times), as `Variation.parts` gives it."""
        weights = term.space.weighted(term.estimators)
        directions = np.linalg.svd(weights, full_matrices=False)[0][:, : np.linalg.matrix_rank(weights)]
        loadings = [_own_effects(grouping, directions, weights[:, 0]) for grouping in new.random]
        effects = [_scaled(scores, variance) for scores, variance in zip(variation.scores, variances, strict=False)]
        order = np.argsort(pilot.observers.codes, kind="stable")
        counts = np.bincount(pilot.observers.codes)
        chances = 1 / np.repeat(counts, counts)
        residuals = _scaled(variation.noise[order], variances[-1] / np.square(weights[:, 0]).sum(), chances)
        return cls(loadings, effects, residuals, counts, new.observers)

    def draw(self, seed: list[int]) -> np.ndarray:
        """(trials, times). Each part has a stream of its own, so that studies of two sizes share what they can."""
        rng = np.random.default_rng(seed)
        copied = rng.integers(len(self.pilot_counts), size=len(self.observers))[self.observers.codes]
        starts = np.cumsum(self.pilot_counts) - self.pilot_counts
        places = rng.random((len(copied), 2))
        traces = self.residuals[starts[copied] + (places[:, 0] * self.pilot_counts[copied]).astype(int)]
        traces *= np.where(places[:, 1:] < 0.5, 1, -1)
        for factor, (loadings, effects) in enumerate(zip(self.loadings, self.effects, strict=True)):
            either_way = np.vstack([effects, -effects])
            drawn = np.random.default_rng([*seed, 1 + factor]).integers(len(either_way), size=loadings.shape[1])
            traces += loadings @ either_way[drawn]
        return traces


def _own_effects(grouping: Grouping, directions: np.ndarray, weights: np.ndarray) -> csr_array:
    """Each group gets an effect of its own in each of the term's `directions`. In all, they add 1 to the variance."""
    lengths = np.sqrt(np.bincount(grouping.codes, np.square(directions).sum(axis=1)))
    lengths[lengths < 1e-9] = np.inf  # the term does not rest on that group
    loadings = hstack([grouping.sums(each / lengths[grouping.codes]).T for each in directions.T], format="csr")
    return loadings / np.linalg.norm(weights @ loadings)


def _scaled(pool: np.ndarray, variance: np.ndarray, chances: np.ndarray | None = None) -> np.ndarray:
    """So that a row that is drawn by its `chances`, and given a random sign, has this `variance` at each time."""
    return pool * np.sqrt(variance / np.maximum(np.average(np.square(pool), axis=0, weights=chances), 1e-300))
