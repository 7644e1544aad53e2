"""Whether a term goes with the loss of trials, and the most that such a loss could add to its size."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from veracity.signals.exclude import REASON_STARTS
from veracity.stats.contrasts import Estimate
from veracity.stats.design_matrix import DesignMatrix, Predictor
from veracity.stats.model import Model
from veracity.stats.question import Question
from veracity.stats.random_factors import Grouping


def loss_difference(question: Question, term: str, comparison: int) -> Estimate:
    """The contrast in the share of trials that were lost.

    Only the term and those within it are fitted, since a trial may be lost for lack of another term's value.
    """
    model = question.model
    variables = {predictor.name for predictor in model.matrix.terms[term]}
    terms = {name: each for name, each in model.matrix.terms.items() if {one.name for one in each} <= variables}
    lost = question.lost_among(model.matrix.terms[term])
    # To select by a variable of the formula biases no estimate in it.
    by_design = tuple(f"{REASON_STARTS['trials']}{each.column} " for each in model.matrix.predictors)
    lost = lost[~lost["reason"].str.startswith(by_design)]
    if not len(lost):
        return Estimate(np.zeros(1), np.ones(1), np.ones(1))

    def with_lost(predictor: Predictor) -> Predictor:
        return replace(predictor, values=np.append(predictor.values, predictor.of_trials(lost).values))

    kept = question.responses.trials
    names = list({"observer", *(grouping.name for grouping in model.random)})
    table = pd.concat([kept[names], lost[names]])
    matrix = DesignMatrix.of({name: tuple(map(with_lost, predictors)) for name, predictors in terms.items()})
    random = [Grouping.of_column(table, grouping.name) for grouping in model.random]
    of_loss = Model(matrix, Grouping.of_column(table, "observer"), random, np.empty((len(table), 0)))
    is_lost = np.repeat([0.0, 1.0], [len(kept), len(lost)])
    return of_loss.of_term(term).contrast(comparison, random).of_values(is_lost)


def trimming_shift(share: float) -> float:
    """How far the mean of a normal sample moves, in deviations, when this share is cut off one end (Lee 2009)."""
    share = min(abs(share), 0.99)
    density = np.exp(-(ndtri(share) ** 2) / 2) / np.sqrt(2 * np.pi)
    return float(density / (1 - share))
