"""A formula's columns, and the contrasts that give each term its sizes. Factors are sum-coded and numbers centred."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, product
from math import comb, prod

import numpy as np
import pandas as pd
from formulaic import model_matrix

from veracity.errors import VeracityError
from veracity.io.names import as_number
from veracity.stats.variables import as_text, is_number
from veracity.text import listed

MOST_LEVELS = 20
MOST_CONTRASTS = 1000  # of one term


@dataclass(frozen=True)
class Predictor:
    """A variable of the formula, with a value for each trial."""

    name: str
    column: str  # of the trials
    values: np.ndarray  # a number, or an index into `levels`
    levels: tuple[str, ...]  # none for a slope

    @classmethod
    def of(cls, name: str, values: pd.Series, *, as_factor: bool) -> "Predictor":
        column = str(values.name)
        if is_number(values) and not as_factor:
            return cls(name, column, values.to_numpy(float), ())
        texts = as_text(values)
        levels = sorted(set(texts))
        if are_numbers(levels):
            levels.sort(key=lambda level: as_number(level) or 0)
        return cls(name, column, pd.Index(levels).get_indexer(texts), tuple(levels))

    def of_trials(self, table: pd.DataFrame) -> "Predictor":
        """With the values of other trials, and -1 for a level that it does not have."""
        column = table[self.column]
        values = pd.Index(self.levels).get_indexer(as_text(column)) if self.levels else column.to_numpy(float)
        return Predictor(self.name, self.column, values, self.levels)


@dataclass(frozen=True)
class Comparison:
    """One contrast of a term: a pair of levels from each of its factors, and the slope on each of its numbers."""

    name: str
    weights: np.ndarray  # of the term's columns
    classes: tuple[str, str] | None  # if the term is a single factor
    codes: tuple[np.ndarray, ...]  # for each variable and trial: 1, -1 or 0 for a pair of levels, or the number


@dataclass(frozen=True)
class DesignMatrix:
    terms: Mapping[str, tuple[Predictor, ...]]
    columns: Mapping[str, np.ndarray]  # (trials, columns) for each term; the intercept is left to the fit

    @classmethod
    def of(cls, terms: Mapping[str, tuple[Predictor, ...]]) -> "DesignMatrix":
        """Check that each term has trials in all its cells, and have formulaic code them."""
        for name, predictors in terms.items():
            _check(name, predictors)
        used = {each.name: each for predictors in terms.values() for each in predictors}
        data = {}
        factors = {}
        for number, predictor in enumerate(used.values()):
            stand_in = f"v{number}"  # the user's own names would be evaluated
            data[stand_in] = predictor.values if predictor.levels else predictor.values - predictor.values.mean()
            factors[predictor.name] = f"C({stand_in}, contr.sum)" if predictor.levels else stand_in
        spelt = {name: ":".join(factors[each.name] for each in predictors) for name, predictors in terms.items()}
        matrix = model_matrix(" + ".join(spelt.values()), pd.DataFrame(data), output="numpy", context={})
        places = {str(term): columns for term, columns in matrix.model_spec.term_slices.items()}
        return cls(terms, {name: np.asarray(matrix)[:, places[term]] for name, term in spelt.items()})

    @property
    def predictors(self) -> list[Predictor]:
        return list({each.name: each for predictors in self.terms.values() for each in predictors}.values())

    def comparisons(self, term: str) -> list[Comparison]:
        """Every contrast of a term. It has one unless a factor has more than two levels."""
        found = []
        predictors = self.terms[term]
        for parts in product(*map(_comparisons_of, predictors)):
            # In formulaic's columns, the first variable changes fastest.
            weights = reduce(np.kron, [part.weights for part in reversed(parts)])
            name = " × ".join(f"({part.name})" for part in parts)
            codes = tuple(part.codes[0] for part in parts)
            found.append(parts[0] if len(parts) == 1 else Comparison(name, weights, None, codes))
        return found

    def table(self) -> pd.DataFrame:
        """A column for each of the matrix's, named by its term and its levels."""
        named: dict[str, np.ndarray] = {}
        for term, predictors in self.terms.items():
            parts = [[f"{each.name}[{level}]" for level in each.levels[:-1]] or [each.name] for each in predictors]
            names = [":".join(reversed(each)) for each in product(*reversed(parts))]
            named |= dict(zip(names, self.columns[term].T, strict=True))
        return pd.DataFrame({"Intercept": 1.0} | named)


def are_numbers(levels: list[str] | tuple[str, ...]) -> bool:
    return all(as_number(level) is not None for level in levels)


def _comparisons_of(predictor: Predictor) -> list[Comparison]:
    levels = predictor.levels
    values = predictor.values
    if not levels:
        return [Comparison(f"the slope for one unit of {predictor.name}", np.ones(1), None, (values - values.mean(),))]
    coding = np.vstack([np.eye(len(levels) - 1), -np.ones(len(levels) - 1)])
    found = []
    for a, b in combinations(range(len(levels)), 2):
        codes = (values == a).astype(np.int8) - (values == b)
        name = f"“{levels[a]}” minus “{levels[b]}”"
        found.append(Comparison(name, coding[a] - coding[b], (levels[a], levels[b]), (codes,)))
    return found


def _check(term: str, predictors: tuple[Predictor, ...]) -> None:
    for predictor in predictors:
        _check_varies(predictor)
    factors = [each for each in predictors if each.levels]
    shape = [len(factor.levels) for factor in factors]
    if (contrasts := prod(comb(levels, 2) for levels in shape)) > MOST_CONTRASTS:
        raise VeracityError(
            f"the term {term} has {contrasts:,} contrasts, and may have {MOST_CONTRASTS:,}. Use fewer levels, or slopes"
        )
    if len(factors) < 2:
        return
    counts = np.zeros(shape, int)
    np.add.at(counts, tuple(factor.values for factor in factors), 1)
    empty = [
        " with ".join(f"{factor.name} “{factor.levels[level]}”" for factor, level in zip(factors, cell, strict=True))
        for cell in np.argwhere(counts == 0)
    ]
    if empty:
        raise VeracityError(
            f"the term {term} cannot be estimated, since no usable trial has {listed(empty, 3)}. "
            "Leave the interaction out of the formula, or a level out with effect.where"
        )


def _check_varies(predictor: Predictor) -> None:
    name = predictor.name
    levels = predictor.levels
    if not np.ptp(predictor.values):
        value = f"“{levels[0]}”" if levels else f"{predictor.values[0]:g}"
        what = f"is of class {value}" if name == "label" else f"has {name} {value}"
        raise VeracityError(f"every trial {what}, so the term {name} cannot be estimated: it needs two values")
    if len(levels) > MOST_LEVELS:
        kind = "is a number with" if are_numbers(levels) else "has"
        raise VeracityError(
            f"{name} {kind} {len(levels):,} different values ({listed(levels, 4)}), and a factor may have "
            f"{MOST_LEVELS}. For a slope, name a variable of numbers in effect.formula, without C()"
        )
