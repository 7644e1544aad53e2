"""A question made ready to test: its trials' traces, its design matrix and its random factors."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.params import Params
from veracity.signals.losses import check_classes_remain
from veracity.stats.design_matrix import DesignMatrix, Predictor
from veracity.stats.formula import Variable, parse_formula
from veracity.stats.model import Model
from veracity.stats.random_factors import Grouping, random_factors
from veracity.stats.responses import Responses, select_and_clean
from veracity.stats.selection import NO_VALUE, is_left_out
from veracity.stats.settings import EffectParams
from veracity.stats.thresholding import TermTest
from veracity.stats.variables import find_column, is_known, previous
from veracity.study.study import Study

_MEASURED = ("baseline",)  # what cleaning adds to the trials, and a formula may name

Terms = dict[str, tuple[Variable, ...]]


@dataclass(frozen=True)
class Question:
    responses: Responses
    model: Model
    limits: list[str]  # of the claim, which follow from the choice of random factors
    seed: int

    @classmethod
    def of(cls, study: Study, params: Params) -> "Question":
        """From a study as it was read, or cleaned."""
        settings = params.typed("effect", EffectParams)
        terms = terms_in(study, settings.formula)
        selection, cleaned = select_and_clean(study, params, shown_columns(study, terms))
        return cls.of_cleaned(cleaned, selection.shown, terms, settings, params["seed"])

    @classmethod
    def of_cleaned(cls, study: Study, shown: range, terms: Terms, settings: EffectParams, seed: int) -> "Question":
        """From a `Selection`'s cleaned study, and its frames."""
        study = _with_all_values(study, terms)
        responses = Responses.of(study, settings, shown)
        trials = study.trials
        if settings.formula.strip() == "label" and trials["label"].nunique() < 2:
            check_classes_remain(study)
        matrix = DesignMatrix.of(_predictors(trials, terms))
        named = None if settings.random == "auto" else [find_column(study, n, "effect.random") for n in settings.random]
        random, limits = random_factors(trials, named, matrix.predictors)
        covariates = responses.baselines[:, None] if settings.baseline == "covariate" else np.empty((len(study), 0))
        return cls(responses, Model(matrix, Grouping.of_column(trials, "observer"), random, covariates), limits, seed)

    @property
    def settings(self) -> EffectParams:
        return self.responses.settings

    def test(self, term: str, random: list[Grouping] | None = None) -> TermTest:
        """Over the question's random factors, unless others are given."""
        model = self.model.of_term(term)
        contrasts = {each: model.contrast(each, random or self.model.random) for each in range(len(model.comparisons))}
        testable = {each: contrast for each, contrast in contrasts.items() if contrast.can_be_tested}
        return TermTest(self.responses, model, testable, self.settings.permutations, self.seed)

    @cached_property
    def lost(self) -> pd.DataFrame:
        """The trials that cleaning or a rule dropped, or that lack a value, with the `reason`."""
        dropped = self.responses.study.dropped
        columns = self.responses.trials.columns.union(["reason"])
        return dropped[is_left_out(dropped["reason"])].reindex(columns=columns).astype({"reason": str})

    def lost_among(self, predictors: Iterable[Predictor]) -> pd.DataFrame:
        """Those that have a place among these predictors' values."""
        lost = self.lost
        for predictor in predictors:
            lost = lost[is_known(lost[predictor.column])]
            if predictor.levels:
                lost = lost[predictor.of_trials(lost).values >= 0]
        return lost


def terms_in(study: Study, formula: str) -> Terms:
    """The formula's terms, with each variable's column as the study spells it."""

    def found(variable: Variable) -> Variable:
        if variable.column in _MEASURED and f"{variable.column}_var" not in study.trials:
            return variable
        return replace(variable, column=find_column(study, variable.column, "effect.formula"))

    return {name: tuple(map(found, variables)) for name, variables in parse_formula(formula).items()}


def shown_columns(study: Study, terms: Terms) -> list[str]:
    """The formula's columns that describe what was shown, so that the next trial may feel them."""
    return list(dict.fromkeys(each.column for term in terms.values() for each in term if each.column in study.trials))


def _column(variable: Variable) -> str:
    return previous(variable.column) if variable.from_previous_trial else variable.column


def _with_all_values(study: Study, terms: Terms) -> Study:
    for variable in dict.fromkeys(each for term in terms.values() for each in term):
        column = _column(variable)
        if column not in study.trials:
            raise VeracityError(f"{column} needs the order of the trials: name `columns.order` in study.yaml")
        known = is_known(study.trials[column])
        if len(study) and not known.any():
            raise VeracityError(
                f"{study.name}: its trials have no {column}, which effect.formula names. "
                "Give them one in study.yaml, or ask about another variable"
            )
        study = study.drop(~known, NO_VALUE + column)
    return study


def _predictors(trials: pd.DataFrame, terms: Terms) -> dict[str, tuple[Predictor, ...]]:
    predictors = {
        variable: Predictor.of(
            variable.name, trials[_column(variable)], as_factor=variable.as_factor or variable.column == "label"
        )
        for variable in {each for term in terms.values() for each in term}
    }
    return {name: tuple(predictors[variable] for variable in term) for name, term in terms.items()}
