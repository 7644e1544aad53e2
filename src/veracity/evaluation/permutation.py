"""A permutation test of a classifier's strict AUC, which permutes only what the design allows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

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
from veracity.study.permutations import PermutationScheme, schemes_of
from veracity.study.study import Study

_ENOUGH_HITS = 50  # permutations as good as the real labels, after which more would not change the answer
_FIRST_BATCH = 120
_MARGIN = 1.2  # a batch goes this far past the forecast, so that another is seldom needed
_STACKED_FITS = 2000  # enough to fill a GPU


class PermutationTest(Section):
    """Under the scheme that gives the largest p-value, since the claim must hold under each.

    The names are the released keys of metrics/audit.json.
    """

    p_value: float
    auc: float  # the score that is tested. Unlike the accuracy, it is not fooled by unequal classes
    real: Accuracy
    deals: int  # the number of permutations
    dealt: str  # how the labels were permuted
    dealt_mean: float  # of the permutations' AUCs
    dealt_95th_percentile: float
    smallest_p_value: float
    can_be_significant: bool


def permutation_test(
    evaluator: Evaluator, model: Model, examples: Study, permutations: int, label: str = ""
) -> PermutationTest:
    """Test whether a model's strict AUC is above chance.

    Parameters
    ----------
    evaluator
        Cross-validates each permutation as it does the real labels, with all of its repeats.
    model, examples
        The model and its rows, prepared for `strict`.
    permutations
        The most to draw. The test stops sooner once its answer is plain.
    label
        Of the progress bar.

    Returns
    -------
    The p-value, with the real score and a summary of the permutations'.
    """
    real = evaluator.cross_validate(model, examples, "strict")
    auc = _auc(real)
    schemes = schemes_of(real.design)
    for scheme in schemes:
        if not real.design.groups(scheme.level).any():
            raise TooFewGroups(f"the study has only one {scheme.level}, so nothing can be said about new ones")
    inputs = model.encode(examples)
    nulls = [_NullDistribution(evaluator, model, inputs, real, scheme) for scheme in schemes]
    # Only the largest p-value stands, and that is the first scheme's to have enough hits, so all stop there.
    null_aucs = np.empty((len(schemes), 0))
    while batch := _next_batch(null_aucs >= auc, permutations):
        null_aucs = np.hstack([null_aucs, [null.draw(batch, label) for null in nulls]])

    tests = [_sequential_p_value(aucs, auc) for aucs in null_aucs]
    largest = np.argmax([p_value for p_value, _ in tests])
    p_value, used = tests[largest]
    smallest = max(1 / (1 + permutations), *(scheme.smallest_p_value for scheme in schemes))
    return PermutationTest(
        p_value=max(p_value, smallest),  # random permutations can fall short of the ties that all of them would give
        auc=auc,
        real=Accuracy.of(real),
        deals=len(used),
        dealt=schemes[largest].description,
        dealt_mean=used.mean(),
        dealt_95th_percentile=np.quantile(used, 0.95),
        smallest_p_value=smallest,
        can_be_significant=smallest < SIGNIFICANCE,
    )


def _next_batch(is_hit: np.ndarray, most: int) -> range:
    """The numbers of the permutations to draw next, given the (schemes, permutations) so far. Empty when done."""
    done = is_hit.shape[1]
    hits = is_hit.sum(axis=1).max()
    if not done:
        return range(min(_FIRST_BATCH, most))
    if hits >= _ENOUGH_HITS:
        return range(0)
    hit_rate = max(hits, 0.1) / done  # with none yet, it is taken to be well under one in those drawn
    forecast = round(_MARGIN * _ENOUGH_HITS / hit_rate)
    return range(done, min(forecast, most))


def _sequential_p_value(null_aucs: np.ndarray, auc: float) -> tuple[float, np.ndarray]:
    """Besag and Clifford's (1991) p-value, and the AUCs of the permutations that it needed."""
    hits = np.flatnonzero(null_aucs >= auc)
    if len(hits) < _ENOUGH_HITS:
        return (1 + len(hits)) / (1 + len(null_aucs)), null_aucs
    needed = null_aucs[: hits[_ENOUGH_HITS - 1] + 1]
    return _ENOUGH_HITS / len(needed), needed


class _Permutation(NamedTuple):
    design: Design
    rows: np.ndarray  # the row of the inputs that each of its trials is
    splits: list[Split]


@dataclass(frozen=True)
class _NullDistribution:
    """The AUCs of one scheme's permutations. Each has a number, which seeds it."""

    evaluator: Evaluator
    model: Model
    inputs: Sequences
    real: CrossValidation
    scheme: PermutationScheme

    def draw(self, numbers: range, label: str) -> np.ndarray:
        together = max(_STACKED_FITS // len(self.real.folds), 1) if self.model.trains_together else 1
        stacks = [numbers[start : start + together] for start in range(0, len(numbers), together)]
        return np.concatenate(run_all(self._score, stacks, self.evaluator.run_for(self.model), label))

    def _score(self, numbers: range) -> list[float]:
        permutations = [self._permute(number) for number in numbers]
        tasks = []
        tested = []
        for design, rows, splits in permutations:
            for split in splits:
                task = self.evaluator.task(design, split)
                tasks.append(Task(rows[task.rows], task.design, task.seed, kept=False))
                tested.append(rows[split.test])
        fits = train_or_explain(self.model, self.inputs, tasks)
        probabilities = iter(self.model.apply_each(fits, self.inputs, tested))
        aucs = []
        for design, _, splits in permutations:
            folds = [FoldResult(split, next(probabilities)) for split in splits]
            aucs.append(_auc(replace(self.real, design=design, folds=folds)))
        return aucs

    def _permute(self, number: int) -> _Permutation:
        rng = np.random.default_rng([self.evaluator.seed, number, *b"deal"])  # the word is a part of the seed
        design = self.scheme.permute(rng)
        if self.scheme.across:  # groups that trade classes need new folds, to be as balanced as the real labels' are
            return _Permutation(design, np.arange(len(design)), self.evaluator.splits(self.model, design, "strict"))
        rows = self.scheme.rows_keeping_counts(design, rng)
        splits = []
        for fold in self.real.folds:
            is_tested = np.zeros(len(design), bool)
            is_tested[fold.split.test] = True
            test = np.flatnonzero(is_tested[rows])
            if len(test):
                splits.append(replace(fold.split, test=test))
        return _Permutation(design.take(rows), rows, splits)


def _auc(result: CrossValidation) -> float:
    """Rounded, so that renaming the classes is a tie."""
    auc = result.auc
    return 0.5 if auc is None else round(auc, 9)
