"""A permutation test of a classifier's strict score, dealing labels at the level where they were assigned."""

from functools import partial

import numpy as np

from veracity.evaluation.crossval import Evaluator
from veracity.evaluation.results import CrossValidation
from veracity.evaluation.scores import Accuracy
from veracity.models.base import Model
from veracity.parallel import run_all
from veracity.params import Section
from veracity.sequences import Sequences
from veracity.study.study import Study

SIGNIFICANCE = 0.05


class PermutationTest(Section):
    p_value: float
    real: Accuracy
    deals: int
    dealt: str
    dealt_mean: float
    dealt_95th_percentile: float
    smallest_p_value: float
    can_be_significant: bool


def permutation_test(
    evaluator: Evaluator, model: Model, examples: Study, deals: int, label: str = ""
) -> PermutationTest:
    real = evaluator.cross_validate(model, examples, "strict")
    work = partial(_score_deal, evaluator, model, model.encode(examples), real)
    dealt = np.array(run_all(work, range(1, deals + 1), evaluator.run, label))
    smallest = max(real.design.smallest_p_value, 1 / (1 + deals))
    return PermutationTest(
        p_value=(1 + np.count_nonzero(dealt >= np.mean(real.answers == real.labels))) / (1 + deals),
        real=Accuracy.of(real),
        deals=deals,
        dealt=real.design.dealt,
        dealt_mean=dealt.mean(),
        dealt_95th_percentile=np.quantile(dealt, 0.95),
        smallest_p_value=smallest,
        can_be_significant=smallest < SIGNIFICANCE,
    )


def _score_deal(evaluator: Evaluator, model: Model, inputs: Sequences, real: CrossValidation, deal: int) -> float:
    """Every deal gets class-balanced folds of its own, just as the real labels do."""
    design = real.design.deal(np.random.default_rng([evaluator.seed, deal, *b"deal"]))
    folds = evaluator.test(model, inputs, design, evaluator.splits(model, design, "strict"))
    dealt = CrossValidation(design, real.held_out, folds, real.trials, real.stimuli)
    return float(np.mean(dealt.answers == dealt.labels))
