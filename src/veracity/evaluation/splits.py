"""Which rows are held out together."""

from typing import Literal

import numpy as np

from veracity.errors import VeracityError
from veracity.signals.dataset import Design, ProtocolName

Level = Literal["stimulus", "observer", "trial"]


class TooFewGroups(VeracityError):
    pass


def label_level(design: Design) -> Level:
    """What a label belongs to. `trial` means that labels vary within observers and within stimuli."""
    by_observer = determines(design.observers, design.labels)
    if design.stimuli[0] >= 0 and determines(design.stimuli, design.labels):
        # Where no two observers share a stimulus, holding out an observer holds out their stimuli too.
        return "observer" if by_observer and determines(design.stimuli, design.observers) else "stimulus"
    return "observer" if by_observer else "trial"


def held_out_unit(design: Design, protocol: ProtocolName) -> Level:
    if protocol == "paper":
        return "trial"
    return "stimulus" if label_level(design) == "stimulus" else "observer"


def groups_of(design: Design, unit: Level) -> np.ndarray:
    """Each row's group, numbered from 0 without gaps."""
    groups = {"stimulus": design.stimuli, "observer": design.observers, "trial": np.arange(len(design))}[unit]
    return np.unique(groups, return_inverse=True)[1]


def class_counts(design: Design, groups: np.ndarray) -> np.ndarray:
    """(groups, classes): how many rows of each class each group has."""
    classes = len(design.classes)
    return np.bincount(groups * classes + design.labels, minlength=(groups.max() + 1) * classes).reshape(-1, classes)


def deal_folds(design: Design, unit: Level, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's fold. Groups stay whole, and there are fewer folds if a class has too few groups."""
    groups = groups_of(design, unit)
    counts = class_counts(design, groups)
    groups_per_class = np.count_nonzero(counts, axis=0)
    if groups_per_class.min() < 2:
        advice = " If the stimuli are only the conditions, leave stimulus out of study.yaml." * (unit == "stimulus")
        raise TooFewGroups(
            f"class {str(design.classes[groups_per_class.argmin()])!r} has only one {unit}, so none can be "
            f"held out and still leave the class to learn from.{advice}"
        )
    # Dealing round in order of their make-up gives each fold a like share of every class, the rarest first.
    shares = counts / counts.sum(axis=1, keepdims=True)
    commonest_first = np.argsort(-groups_per_class, kind="stable")
    order = np.lexsort([rng.permutation(len(counts)), *shares[:, commonest_first].T])
    fold_of_group = np.empty(len(counts), int)
    fold_of_group[order] = np.arange(len(counts)) % min(folds, groups_per_class.min())
    return fold_of_group[groups]


def determines(groups: np.ndarray, values: np.ndarray) -> bool:
    """Whether each group has one value."""
    one_of_each = np.empty(groups.max() + 1, values.dtype)
    one_of_each[groups] = values
    return bool((one_of_each[groups] == values).all())
