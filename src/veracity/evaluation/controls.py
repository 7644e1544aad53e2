"""Whether the classes differ in something other than the response, and whether an effect survives it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from veracity.evaluation.contrast import Contrast, Difference
from veracity.evaluation.effect_result import SIGNIFICANCE, Control, Outcome
from veracity.evaluation.rivals import Rival
from veracity.study.design import Design
from veracity.study.study import Study

DIFFERS = 0.01  # stricter than the effect's level, since there are many controls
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
    strata = np.zeros(len(study)) if "observer" in design.owners else design.groups("observer")
    groups = lengths.groupby(strata)
    ranks = (groups.rank() / (groups.transform("size") + 1) - 0.5).to_numpy()
    if len(design.classes) < 2 or not ranks.any():
        return 1.0
    between = (np.bincount(design.labels, ranks) ** 2 / np.bincount(design.labels)).sum()
    return float(chdtrc(len(design.classes) - 1, (len(ranks) - groups.ngroups) * between / np.square(ranks).sum()))


def differences(contrast: Contrast, rivals: Sequence[Rival]) -> list[float]:
    """For each rival, the p-value that the classes differ in it: by rank, over the same populations as the effect."""
    ranks = pd.DataFrame(np.hstack([rival.measures for rival in rivals])).rank().to_numpy()
    each = np.split(contrast.difference(ranks).p_values, np.cumsum([rival.measures.shape[1] for rival in rivals])[:-1])
    return [min(float(p_values.min()) * len(p_values), 1) for p_values in each]


def judge(contrast: Contrast, scores: np.ndarray, rival: Rival, p_value: float) -> Control:
    """What a rival does to an effect that was found in `scores`, a value a trial."""
    differs = p_value < DIFFERS
    if not differs and not rival.acts:
        return Control(name=rival.name, p_value=p_value, outcome="same")
    apart = rival.acts and rival.graded and p_value < SIGNIFICANCE and _apart(contrast.design, rival.measures)
    adjusted = None if apart else _adjusted(contrast, scores, rival)
    if adjusted is None:
        return Control(name=rival.name, p_value=p_value, outcome="inseparable")
    size = float(contrast.fit(scores[:, None])[0][0])
    left = adjusted.size.min() / size if size > 0 else adjusted.size.max() / size
    holds = left > 0 and adjusted.p_values.max() < SIGNIFICANCE
    if rival.name == "baseline":
        explains = not holds
    else:
        # A rival is measured with error, so allowing for it never removes all that it did.
        explains = (not holds or left < _EXPLAINED) if differs else (not holds and left < _SUSPECT)
        explains = explains and (rival.acts or _goes_with(contrast, scores, rival))
    outcome: Outcome = "explains" if explains else "harmless" if differs else "same"
    return Control(name=rival.name, p_value=p_value, outcome=outcome, adjusted_size=left * size)


def _adjusted(contrast: Contrast, scores: np.ndarray, rival: Rival) -> Difference | None:
    """The effect with the rival allowed for, in each way that it has to hold; None if that leaves nothing to test."""
    design, values, measures = contrast.design, scores[:, None], rival.measures
    if rival.name == "baseline" and "observer" not in design.owners:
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


def _standardised(measures: np.ndarray) -> np.ndarray:
    varying = measures[:, np.ptp(measures, axis=0) > 1e-9 * np.abs(measures).max(axis=0)]
    return (varying - varying.mean(axis=0)) / varying.std(axis=0)


def _apart(design: Design, measures: np.ndarray) -> bool:
    """Whether the classes hardly overlap in some measure, so that allowing for it would be extrapolation."""
    strata = np.zeros(len(design), int) if "observer" in design.owners else design.groups("observer")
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
