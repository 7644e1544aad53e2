"""Whether a trial's length gives its label away."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from veracity.evaluation.crossval import Evaluator
from veracity.evaluation.scores import Accuracy
from veracity.params import Params
from veracity.stats.level import DIFFERS
from veracity.study.design import Design
from veracity.study.study import Study

_FEWEST_MIXED = 3  # observers with several classes, for each observer to be their own control
_MOSTLY = 0.5  # of the labels' variance: with less inside the observers, comparing there would waste most trials


def length_leaks(study: Study, params: Params) -> bool:
    """Whether one class is longer; or neither is, but length tells which stimulus it was."""
    from veracity.models.length_only import LengthOnly  # scikit-learn is slow to import

    if lengths_differ(study) < DIFFERS:
        return True
    lengths = replace(study, channels={}).crop(0, None)
    smallest_class = np.bincount(lengths.design.labels).min()
    if np.ptp(lengths.lengths) == 0 or smallest_class < 2:
        return False
    result = Evaluator.of(params).cross_validate(LengthOnly(), lengths, "paper")
    return Accuracy.of(result).above_chance


def lengths_differ(study: Study) -> float:
    """The p-value of Kruskal and Wallis's test on the trials' lengths from their onsets.

    Trials are the sample, as they are for random folds: this asks whether length gives the label away in this study.
    Where labels vary within observers, so do the ranks, and no one's own pace hides a difference.
    """
    trials = study.trials
    design = study.design
    lengths = trials["length"] if "length" in trials else trials["frames"] - trials["onset"]
    strata = lengths.groupby(design.groups("observer") if _varies_within_observers(design) else np.zeros(len(design)))
    ranks = (strata.rank() / (strata.transform("size") + 1) - 0.5).to_numpy()  # centred on zero in each stratum
    if len(design.classes) < 2 or not ranks.any():
        return 1.0
    class_sums = np.bincount(design.labels, ranks)
    between_classes = (class_sums**2 / np.bincount(design.labels)).sum()
    statistic = (len(ranks) - strata.ngroups) * between_classes / np.square(ranks).sum()
    return float(chdtrc(len(design.classes) - 1, statistic))


def _varies_within_observers(design: Design) -> bool:
    counts = design.class_counts("observer")
    mixed = np.count_nonzero(np.count_nonzero(counts, axis=1) > 1)
    if "observer" in design.owners or mixed < min(_FEWEST_MIXED, len(counts)):
        return False
    pooled = counts.sum(axis=0, keepdims=True)
    return _label_variance(counts) > _MOSTLY * _label_variance(pooled)


def _label_variance(counts: np.ndarray) -> float:
    """Within groups, from their (groups, classes) counts."""
    sizes = counts.sum(axis=1)
    sums_of_squares = sizes - np.square(counts).sum(axis=1) / sizes
    return float(sums_of_squares.sum() / (sizes - 1).sum())
