"""What a claim is about: the observers, and the stimuli or their sources. Each is a random sample of groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from veracity.errors import VeracityError
from veracity.stats.design_matrix import Predictor
from veracity.stats.variables import as_text, is_known
from veracity.text import plural

FEWEST_GROUPS = 3


@dataclass(frozen=True)
class Grouping:
    name: str
    codes: np.ndarray  # each trial's group, from 0 without gaps

    @classmethod
    def of(cls, name: str, *keys: np.ndarray) -> "Grouping":
        """A group for each combination of the `keys`."""
        codes = np.zeros(len(keys[0]), np.int64)
        for values in keys:
            own, distinct = pd.factorize(values, sort=True)
            codes = pd.factorize(codes * len(distinct) + own, sort=True)[0]
        return cls(name, codes)

    @classmethod
    def of_column(cls, trials: pd.DataFrame, column: str) -> "Grouping":
        """A trial with no value shares its group with no other."""
        names = as_text(trials[column])
        alone = np.where(names == "", np.arange(len(names)), -1)
        return cls.of(column, names, alone)

    def __len__(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def plural(self) -> str:
        return plural(self.name)

    def sums(self, weights: np.ndarray) -> csc_array:
        """(groups, trials): the matrix that adds up each group's weighted trials."""
        trials = np.arange(len(self.codes) + 1)
        return csc_array((weights, self.codes, trials), shape=(len(self), len(self.codes)))

    def lies_within(self, outer: "Grouping") -> bool:
        return len(Grouping.of("", self.codes, outer.codes)) == len(self)


def observer_weights(observers: Grouping) -> np.ndarray:
    """Each trial's weight, such that an observer with n trials counts n / (n + the median n).

    More trials make an observer's own effect surer, but no more like that of the next observer.
    """
    counts = np.bincount(observers.codes)
    return 1 / (counts + np.median(counts))[observers.codes]


def random_factors(
    trials: pd.DataFrame, named: Sequence[str] | None, predictors: Sequence[Predictor]
) -> tuple[list[Grouping], list[str]]:
    """The groupings that errors are clustered by.

    Parameters
    ----------
    trials : DataFrame
        Those that are tested.
    named : list of str, or None
        The columns that `effect.random` lists, or None for `auto`.
    predictors : list of Predictor
        The formula's variables.

    Returns
    -------
    groupings : list of Grouping
        One, or two that cross.
    limits : list of str
        What the claim is not about, though a reader might think so.
    """
    limits: list[str] = []
    if named is not None:
        groupings = [Grouping.of_column(trials, column) for column in named]
    else:
        items, limits = _item_factor(trials, predictors)
        groupings = [*items, Grouping.of_column(trials, "observer")]
    # What lies within another's groups varies with them, and is tested with them.
    for inner in groupings:
        if any(outer is not inner and inner.lies_within(outer) for outer in groupings):
            groupings = [each for each in groupings if each is not inner]
    if len(groupings) > 2:
        raise VeracityError(f"params.yaml: effect.random has {len(groupings)} factors that cross, and may have two")
    return groupings, limits


def _item_factor(trials: pd.DataFrame, predictors: Sequence[Predictor]) -> tuple[list[Grouping], list[str]]:
    """The sources, or else the stimuli, unless they are the conditions that the formula names."""
    named = [each for each in ("source", "stimulus") if each in trials and is_known(trials[each]).any()]
    if not named:
        return [], ["no stimulus is named, so a difference may belong to these stimuli alone"]
    factors = [each.values for each in predictors if each.levels]
    cells = Grouping.of("cell", np.zeros(len(trials)), *factors)
    # The default formula declares nothing, so it does not make one stimulus a class a condition.
    is_declared = [each.column for each in predictors] != ["label"]
    limits = []
    for column in named:
        items = Grouping.of_column(trials, column)
        are_conditions = cells.lies_within(items)
        if are_conditions and is_declared:
            limits.append(f"the {items.plural} are conditions of the formula, so nothing is claimed of new ones")
        elif len(items) < FEWEST_GROUPS and not are_conditions:
            limits.append(f"too few {items.plural} to speak of new ones")
        else:
            return [items], limits
    return [], limits
