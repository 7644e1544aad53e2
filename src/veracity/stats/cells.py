"""The cells of a design, each as the mean of its observers' means. They describe, and no test rests on them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from veracity.stats.design_matrix import Predictor, are_numbers
from veracity.stats.question import Question
from veracity.stats.random_factors import Grouping
from veracity.stats.result import Cell

_MOST_VALUES = 9  # of a slope's variable that are shown one by one; more are shown in thirds


class Cells:
    """Every combination of the `predictors`' levels that has trials."""

    def __init__(self, question: Question, predictors: Sequence[Predictor]) -> None:
        self.question = question
        kept = len(question.responses.trials)
        lost = question.lost_among(predictors)
        levels = {}
        for predictor in predictors:
            values = np.append(predictor.values, predictor.of_trials(lost).values)
            levels[predictor.column] = _levels(predictor, values, _MOST_VALUES if len(predictors) == 1 else 3)
        everything = Grouping.of("cell", np.zeros(kept + len(lost)), *(each.codes for each in levels.values()))
        present, firsts = np.unique(everything.codes[:kept], return_index=True)
        self.cells = Grouping.of("cell", everything.codes[:kept])
        self.levels = [{name: str(each[first]) for name, each in levels.items()} for first in firsts]
        self.lost = np.bincount(everything.codes[kept:], minlength=len(everything))[present]

    @cached_property
    def _units(self) -> tuple[Grouping, Grouping, Grouping]:
        """Each observer's trials in each cell; and for each such unit, its cell and its observer."""
        observers = self.question.model.observers
        if len(observers) == 1:  # one observer's trials are all the sample there is
            observers = Grouping("trial", np.arange(len(observers.codes)))
        units = Grouping.of("unit", self.cells.codes, observers.codes)
        firsts = np.unique(units.codes, return_index=True)[1]
        return units, Grouping("cell", self.cells.codes[firsts]), Grouping("observer", observers.codes[firsts])

    def means(self, points: slice) -> list[Cell]:
        means, half_widths = self._summary(self.question.responses.mean(points)[:, None], within=False)
        observers = Grouping.of("unit", self.cells.codes, self.question.model.observers.codes)
        firsts = np.unique(observers.codes, return_index=True)[1]
        counts = zip(np.bincount(self.cells.codes[firsts]), np.bincount(self.cells.codes), self.lost, strict=True)
        return [
            Cell(
                levels=levels,
                mean=mean,
                interval=(mean - half_width, mean + half_width) if people > 1 else None,
                observers=people,
                trials=trials,
                lost=lost,
            )
            for levels, mean, half_width, (people, trials, lost) in zip(
                self.levels, means[:, 0], half_widths[:, 0], counts, strict=True
            )
        ]

    def curves(self, *, within: bool) -> tuple[dict[str, list[float]], dict[str, list[float]]]:
        """By each cell's name: its mean trace, and half of its 95% interval."""
        means, half_widths = self._summary(self.question.responses.traces, within=within)
        names = [", ".join(levels.values()) for levels in self.levels]
        return dict(zip(names, means.tolist(), strict=True)), dict(zip(names, half_widths.tolist(), strict=True))

    def _summary(self, values: np.ndarray, *, within: bool) -> tuple[np.ndarray, np.ndarray]:
        """`within` observers, each one's own mean is removed first (Cousineau 2005; Morey 2008)."""
        units, cells, observers = self._units
        own = _means(units, values)
        means = _means(cells, own)
        residuals = own - means[cells.codes]
        cells_each = len(own) / len(observers)
        if within and cells_each > 1:
            residuals -= _means(observers, residuals)[observers.codes]
            residuals *= np.sqrt(cells_each / (cells_each - 1))
        df = np.maximum(np.bincount(cells.codes) - 1, 1)[:, None]
        return means, stdtrit(df, 0.975) * np.sqrt(_means(cells, np.square(residuals)) / df)


def _means(grouping: Grouping, values: np.ndarray) -> np.ndarray:
    return grouping.sums(1 / np.bincount(grouping.codes)[grouping.codes]) @ values


def _levels(predictor: Predictor, values: np.ndarray, most: int) -> pd.Categorical:
    """A number alone would not say what it is of, so it has its variable's name before it."""
    if predictor.levels:
        prefix = f"{predictor.column} " if are_numbers(predictor.levels) and predictor.column != "label" else ""
        return pd.Categorical.from_codes(values, [f"{prefix}{level}" for level in predictor.levels])
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= most:
        return pd.Categorical.from_codes(codes, [f"{predictor.name} {value:.15g}" for value in distinct])
    low, high = np.quantile(predictor.values, [1 / 3, 2 / 3])
    thirds = (values > low).astype(int) + (values > high)
    return pd.Categorical.from_codes(thirds, [f"{third} {predictor.name}" for third in ("low", "middle", "high")])
