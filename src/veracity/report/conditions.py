"""The conditions that a report splits trials by: the combinations of a formula's factors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from veracity.stats.result import Effect
from veracity.stats.variables import as_text, is_number

_NO_VALUE = "(no value)"


@dataclass(frozen=True)
class Conditions:
    factors: list[str]
    cells: list[tuple[str, ...]]  # a level of each factor, for the combinations that there are, in order

    @classmethod
    def of(cls, trials: pd.DataFrame, factors: Sequence[str]) -> Self:
        """From the columns `factors` of a table of trials. With no factor, all trials are in one condition."""
        factors = [factor for factor in factors if _levels(trials, [factor]).notna().any(axis=None)]
        if not factors:
            return cls([], [()])
        combinations = _levels(trials, factors).drop_duplicates().sort_values(factors, key=_in_order)
        return cls(factors, _named(combinations))

    @property
    def names(self) -> list[str]:
        return [", ".join(cell) or "all" for cell in self.cells]

    def classify(self, trials: pd.DataFrame) -> pd.Series:
        """Each trial's condition, as a category. A trial in none of them has no value."""
        places = {cell: place for place, cell in enumerate(self.cells)}
        codes = [places.get(cell, -1) for cell in _named(_levels(trials, self.factors))]
        return pd.Series(pd.Categorical.from_codes(codes, self.names), trials.index)


def factors_of(effect: Effect) -> list[str]:
    """The variables of a question that are factors, and not slopes."""
    return list(effect.design_cells[0].levels) if effect.design_cells else []


def _levels(trials: pd.DataFrame, factors: list[str]) -> pd.DataFrame:
    return trials.reindex(columns=factors).replace("", np.nan)


def _in_order(levels: pd.Series) -> pd.Series:
    """Labels that are numbers go by their value, so that 10 comes after 9."""
    numbers = pd.to_numeric(levels, errors="coerce")
    return numbers if numbers.count() == levels.count() else levels


def _named(levels: pd.DataFrame) -> list[tuple[str, ...]]:
    """A number alone would not say what it is of, so it has its factor's name before it."""
    names = np.empty(levels.shape, object)
    for place, (factor, values) in enumerate(levels.items()):
        prefix = f"{factor} " if is_number(values) else ""
        names[:, place] = [prefix + level if level else _NO_VALUE for level in as_text(values)]
    return [tuple(row) for row in names.tolist()]
