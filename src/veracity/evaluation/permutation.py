"""A permutation test of a classifier's strict AUC, exchanging only what the design exchanges."""

from dataclasses import replace
from functools import partial

import numpy as np

from veracity.evaluation.crossval import Evaluator, train_or_explain
from veracity.evaluation.results import CrossValidation, FoldResult, Split
from veracity.evaluation.scores import Accuracy
from veracity.evaluation.splitters import TooFewGroups
from veracity.models.base import Model, Task
from veracity.parallel import run_all
from veracity.params import Section
from veracity.sequences import Sequences
from veracity.stats.level import SIGNIFICANCE
from veracity.study.design import Design
from veracity.study.permutations import Exchange
from veracity.study.study import Study

_ENOUGH = 50  # deals as good as the real labels, after which more would not change the answer
_FIRST_BATCH = 120
_STACKED_FITS = 2000  # enough to fill a GPU


class PermutationTest(Section):
    """Of the exchange that gives the largest p-value, since the claim must hold over each."""

    p_value: float
    auc: float  # the score that is tested. Unlike the accuracy, it is not fooled by unequal classes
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
    """Each of up to `deals` is cross-validated as the real labels are, with all of the evaluator's repeats."""
    real, inputs = evaluator.cross_validate(model, examples, "strict"), model.encode(examples)
    exchanges, auc = real.design.exchanges, _auc(real)
    smallest = max(1 / (1 + deals), *(exchange.smallest_p_value for exchange in exchanges))
    if lone := [exchange.level for exchange in exchanges if not real.design.groups(exchange.level).any()]:
        raise TooFewGroups(f"the study has only one {lone[0]}, so nothing can be said about new ones")
    together = max(_STACKED_FITS // len(real.folds), 1) if model.trains_together else 1
    works = [partial(_score_deals, evaluator, model, inputs, real, exchange) for exchange in exchanges]
    scores = np.empty((len(exchanges), 0))
    # Only the largest p-value stands, and that is the first exchange's to have enough hits, so all stop there.
    while (done := scores.shape[1]) < deals and (hits := (scores >= auc).sum(axis=1).max()) < _ENOUGH:
        more = range(done, min(round(1.2 * done * _ENOUGH / max(hits, 0.1)) or _FIRST_BATCH, deals))
        stacks = [more[start : start + together] for start in range(0, len(more), together)]
        batch = [np.concatenate(run_all(work, stacks, evaluator.run_for(model), label)) for work in works]
        scores = np.hstack([scores, batch])
    tests = [(*_p_value(each, auc), exchange) for each, exchange in zip(scores, exchanges, strict=True)]
    p_value, dealt, exchange = max(tests, key=lambda test: test[0])
    return PermutationTest(
        p_value=max(p_value, smallest),  # random deals can fall short of the ties that all deals would give
        auc=auc,
        real=Accuracy.of(real),
        deals=len(dealt),
        dealt=exchange.description,
        dealt_mean=dealt.mean(),
        dealt_95th_percentile=np.quantile(dealt, 0.95),
        smallest_p_value=smallest,
        can_be_significant=smallest < SIGNIFICANCE,
    )


def _p_value(dealt: np.ndarray, auc: float) -> tuple[float, np.ndarray]:
    """Besag and Clifford's (1991) sequential p-value, and the deals that it needed."""
    hits = np.flatnonzero(dealt >= auc)
    if len(hits) < _ENOUGH:
        return (1 + len(hits)) / (1 + len(dealt)), dealt
    needed = dealt[: hits[_ENOUGH - 1] + 1]
    return _ENOUGH / len(needed), needed


def _score_deals(
    evaluator: Evaluator, model: Model, inputs: Sequences, real: CrossValidation, exchange: Exchange, deals: range
) -> list[float]:
    dealt = [_deal(evaluator, model, real, exchange, deal) for deal in deals]
    tasks, tested = [], []
    for design, rows, splits in dealt:
        for split in splits:
            task = evaluator.task(design, split)
            tasks.append(Task(rows[task.rows], task.design, task.seed, kept=False))
            tested.append(rows[split.test])
    probabilities = iter(model.apply_each(train_or_explain(model, inputs, tasks), inputs, tested))
    return [
        _auc(replace(real, design=design, folds=[FoldResult(split, next(probabilities)) for split in splits]))
        for design, _, splits in dealt
    ]


def _deal(
    evaluator: Evaluator, model: Model, real: CrossValidation, exchange: Exchange, deal: int
) -> tuple[Design, np.ndarray, list[Split]]:
    """A design with other labels, the row of the inputs that each of its trials is, and its splits."""
    rng = np.random.default_rng([evaluator.seed, deal, *b"deal"])
    design = exchange.deal(rng)
    if exchange.across:  # groups that trade classes need folds dealt anew, to be as balanced as the real labels' are
        return design, np.arange(len(design)), evaluator.splits(model, design, "strict")
    rows, splits = exchange.keeping_counts(design, rng), []
    for split in (fold.split for fold in real.folds):
        is_tested = np.zeros(len(design), bool)
        is_tested[split.test] = True
        if len(test := is_tested[rows].nonzero()[0]):
            splits.append(Split(split.repeat, split.fold, test))
    return design.take(rows), rows, splits


def _auc(result: CrossValidation) -> float:
    """Rounded, so that renaming the classes is a tie."""
    auc = result.auc
    return 0.5 if auc is None else round(auc, 9)
