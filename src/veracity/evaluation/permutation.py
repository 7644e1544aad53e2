"""A permutation test of the strict score, dealing labels at the level where they were assigned."""

from collections import Counter
from dataclasses import replace
from functools import partial
from math import factorial, prod
from typing import Any

import numpy as np

from veracity.evaluation.confounds import find_confound
from veracity.evaluation.crossval import Outcome, Procedure
from veracity.evaluation.scores import Predictions, headline
from veracity.evaluation.splits import Level, class_counts, groups_of, held_out_unit, label_level
from veracity.models.base import Model
from veracity.parallel import run_all
from veracity.signals.dataset import Design, Examples

SIGNIFICANCE = 0.05


def deal_labels(design: Design, level: Level, rng: np.random.Generator) -> Design:
    """Shuffle the labels across stimuli, across observers, or (`trial`) within each observer."""
    labels = np.empty_like(design.labels)
    if level == "trial":
        shuffled = np.lexsort([rng.permutation(len(design)), design.observers])
        labels[np.argsort(design.observers, kind="stable")] = design.labels[shuffled]
    else:
        groups = groups_of(design, level)
        labels[:] = rng.permutation(class_counts(design, groups).argmax(axis=1))[groups]
    return replace(design, labels=labels)


def smallest_p_value(design: Design, deals: int) -> float:
    """The best that a design can do: deals that only rename its classes score as the real labels do."""
    level = label_level(design)
    counts = class_counts(design, groups_of(design, "observer" if level == "trial" else level))
    urns = counts if level == "trial" else np.count_nonzero(counts, axis=0)[None]
    arrangements = prod(factorial(sum(urn)) // prod(map(factorial, urn)) for urn in urns.tolist())
    renamings = prod(map(factorial, Counter(map(tuple, urns.T.tolist())).values()))
    return max(renamings / arrangements, 1 / (1 + deals))


def permutation_test(
    procedure: Procedure, model: Model, examples: Examples, deals: int, label: str = ""
) -> dict[str, Any]:
    if confound := find_confound(examples.design):
        return {"skipped": confound}  # a deal would break the other way too, and so call it an effect
    level = label_level(examples.design)
    work = partial(_score_deal, procedure, model, examples, level)
    real = procedure.cross_validate(model, examples, "strict")
    to_beat, dealt = _accuracy(real), run_all(work, range(1, deals + 1), procedure.run, label)
    smallest = smallest_p_value(examples.design, deals)
    return {
        "p_value": (1 + sum(score >= to_beat for score in dealt)) / (1 + deals),
        "real": headline(real),
        "deals": deals,
        "dealt": {"stimulus": "across stimuli", "observer": "across observers", "trial": "within each observer"}[level],
        "dealt_mean": float(np.mean(dealt)),
        "dealt_95th_percentile": float(np.quantile(dealt, 0.95)),
        "smallest_p_value": smallest,
        "can_be_significant": smallest < SIGNIFICANCE,
    }


def _score_deal(procedure: Procedure, model: Model, examples: Examples, level: Level, deal: int) -> float:
    """Every deal gets class-balanced folds of its own, just as the real labels do."""
    design = deal_labels(examples.design, level, np.random.default_rng([procedure.seed, deal, *b"deal"]))
    examples = Examples(design, examples.inputs)
    fits = [procedure.test(model, examples, split) for split in procedure.splits(model, design, "strict")]
    return _accuracy(Outcome(design, held_out_unit(design, "strict"), fits))


def _accuracy(outcome: Outcome) -> float:
    return float(Predictions.of(outcome).correct.mean())
