"""Whether the classes differ in something other than the response, and whether an effect survives it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from veracity.evaluation.effect.comparison import Comparison
from veracity.evaluation.effect.contrast import Contrast, Difference
from veracity.evaluation.effect.pairs import Pair
from veracity.evaluation.effect.result import Control, Outcome
from veracity.evaluation.effect.rivals import Rival
from veracity.evaluation.statistics import SIGNIFICANCE
from veracity.study.design import Design
from veracity.study.study import Study

DIFFERS = 0.01  # stricter than the effect's level, since there are many controls
_HINTED = 0.2  # what acts on the pupil is allowed for already at this p, since its test may be a weak one
_APART = 0.95  # of pairs of trials, one of each class: if so many lie the same way, the classes do not overlap
_SUSPECT, _EXPLAINED = 0.75, 0.5  # of the size, left when a rival is allowed for
_FEWEST_BLOCKS = 4  # of each class, for blocks that everyone had in the same order to be a sample


def lengths_differ(study: Study) -> float:
    """The p-value of Kruskal and Wallis's test on the trials' lengths from their onsets.

    Trials are the sample, as they are for random folds: this asks whether length gives the label away in this study.
    Where labels vary within observers, so do the ranks, and no one's own pace hides a difference.
    """
    trials, design = study.trials, study.design
    lengths = trials["length"] if "length" in trials else trials["frames"] - trials["onset"]
    strata = _strata(design)
    groups = lengths.groupby(strata)
    ranks = (groups.rank() / (groups.transform("size") + 1) - 0.5).to_numpy()
    if len(design.classes) < 2 or not ranks.any():
        return 1.0
    between = (np.bincount(design.labels, ranks) ** 2 / np.bincount(design.labels)).sum()
    return float(chdtrc(len(design.classes) - 1, (len(ranks) - groups.ngroups) * between / np.square(ranks).sum()))


def differences(pair: Pair, rivals: Sequence[Rival]) -> np.ndarray:
    """For each rival, the p-value that two classes differ in it: by rank, over the same populations as the effect."""
    ranks = pd.DataFrame(np.hstack([rival.measures[pair.rows] for rival in rivals])).rank().to_numpy()
    widths = np.array([rival.measures.shape[1] for rival in rivals])
    least = np.minimum.reduceat(pair.contrast.difference(ranks).p_values, np.cumsum(widths) - widths)
    return np.minimum(least * widths, 1)


def any_differences(pairs: Sequence[Pair], rivals: Sequence[Rival]) -> np.ndarray:
    """The same for any of the pairs of classes."""
    return np.minimum(np.min([differences(pair, rivals) for pair in pairs], axis=0) * len(pairs), 1)


def check(comparison: Comparison, rivals: Sequence[Rival], p_values: np.ndarray) -> list[Control]:
    """What each rival does to the effect. `p_values` are those of `any_differences`."""
    pair, controls = comparison.pair, []
    own = p_values if comparison.pairs == 1 else differences(pair, rivals)
    scores = comparison.scores(comparison.main.start, comparison.main.stop)
    for rival, p_value, own_p_value in zip(rivals, p_values, own, strict=True):
        cause, size = None, None
        if comparison.shown:
            cause, size = _judge(pair.contrast, scores, rival.take(pair.rows), own_p_value)
        outcome = cause or ("same" if p_value >= DIFFERS else "harmless" if comparison.shown else "differs")
        controls.append(Control(name=rival.name, p_value=p_value, outcome=outcome, adjusted_size=size))
    return controls


def _judge(contrast: Contrast, scores: np.ndarray, rival: Rival, p_value: float) -> tuple[Outcome | None, float | None]:
    """How the rival undoes an effect in `scores`, if it does, and the size that it leaves."""
    if p_value >= (_HINTED if rival.acts else DIFFERS):
        return None, None
    differs, inseparable = p_value < DIFFERS, rival.acts and p_value < SIGNIFICANCE
    apart = inseparable and rival.graded and _apart(contrast.design, rival.measures)
    adjusted = None if apart else _adjusted(contrast, scores, rival)
    if adjusted is None:  # a length that is fixed by the class, for one, lies beyond the cut and cannot act
        return "inseparable" if inseparable else None, None
    size = float(contrast.fit(scores[:, None])[0][0])
    left = adjusted.size.min() / size if size > 0 else adjusted.size.max() / size
    holds = left > 0 and adjusted.p_values.max() < SIGNIFICANCE
    if rival.name == "baseline":
        explains = not holds
    else:
        # A rival is measured with error, so allowing for it never removes all that it did.
        explains = (not holds or left < _EXPLAINED) if differs else (not holds and left < _SUSPECT)
        explains = explains and (rival.acts or _goes_with(contrast, scores, rival))
    return "explains" if explains else None, left * size


def _adjusted(contrast: Contrast, scores: np.ndarray, rival: Rival) -> Difference | None:
    """The effect with the rival allowed for, in each way that it has to hold; None if that leaves nothing to test."""
    design, values, measures = contrast.design, scores[:, None], rival.measures
    if rival.name == "baseline" and design.compares_within("observer"):
        # A difference from before may last or fade, so the effect must hold with the baseline subtracted and without.
        values, measures = np.column_stack([scores, scores + measures[:, 0]]), measures[:, 1:]
    measures = _standardised(measures)
    nuisance = np.hstack([measures, np.square(measures)]) if rival.graded else measures
    adjusted = Contrast(design, contrast.levels, nuisance=nuisance if nuisance.size else None)
    if adjusted.possible:
        return adjusted.difference(values)
    if rival.name == "block":
        places = rival.measures.argmax(axis=1)
        blocks = replace(design, codes={"observer": design.codes["observer"], "stimulus": places})
        if np.count_nonzero(blocks.class_counts("stimulus"), axis=0).min() >= _FEWEST_BLOCKS:
            return Contrast(blocks, ["stimulus", "observer"]).difference(values)
    return None


def _strata(design: Design) -> np.ndarray:
    return design.groups("observer") if design.compares_within("observer") else np.zeros(len(design), np.int64)


def _standardised(measures: np.ndarray) -> np.ndarray:
    varying = measures[:, np.ptp(measures, axis=0) > 1e-9 * np.abs(measures).max(axis=0)]
    return (varying - varying.mean(axis=0)) / varying.std(axis=0)


def _apart(design: Design, measures: np.ndarray) -> bool:
    """Whether the classes hardly overlap in some measure, so that allowing for it would be extrapolation."""
    strata = _strata(design)
    first = design.labels == 0
    ranks = pd.DataFrame(measures).groupby(strata).rank().to_numpy()
    firsts, seconds = np.bincount(strata, first), np.bincount(strata, ~first)
    ahead = (ranks[first].sum(axis=0) - (firsts * (firsts + 1) / 2).sum()) / (firsts * seconds).sum()
    return bool((np.maximum(ahead, 1 - ahead) >= _APART).any())


def _goes_with(contrast: Contrast, scores: np.ndarray, rival: Rival) -> bool:
    """Whether the rival predicts the response within the classes."""
    labels = contrast.design.labels[:, None].astype(float)
    slope = Contrast(contrast.design, contrast.levels, rival.measures[:, 0], labels)
    return slope.possible and bool(slope.difference(scores[:, None]).p_values[0] < SIGNIFICANCE)
