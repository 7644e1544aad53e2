"""Why cleaning drops a trial, and what to say when too many are gone."""

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.signals.exclude import REASON_STARTS
from veracity.study.study import Study

TOO_SHORT = "too short"
NO_EYE = "no usable eye"
LONG_GAP = "long gap"
_ADVICE = {
    TOO_SHORT: "are shorter than strict.frames",
    NO_EYE: "have more missing than clean.max_missing allows",
    LONG_GAP: "have a gap longer than clean.max_gap_ms",
}


def is_lost(reasons: pd.Series) -> np.ndarray:
    """Which of the `reasons` in a study's `dropped` are cleaning's or a rule's. The others are reading's."""
    by_rule = reasons.astype(str).str.startswith(tuple(REASON_STARTS.values()))
    return (reasons.isin(_ADVICE) | by_rule).to_numpy(bool)


def check_classes_remain(study: Study) -> None:
    """Refuse a cleaned study that has lost a whole class or, if it has no labels, every trial."""
    lost = study.dropped[is_lost(study.dropped["reason"])]
    lost = lost[~lost["label"].isin(study.trials["label"])]
    if len(study):
        lost = lost[lost["label"] != ""]
    if len(lost):
        label = min(lost["label"])
        which = f" of class {label!r}" if label else ""
        raise VeracityError(f"no trial{which} is left: {explain(lost['reason'][lost['label'] == label])} (params.yaml)")


def explain(reasons: pd.Series) -> str:
    """How many trials cleaning dropped for each reason, with the parameter that decides it."""
    counts = reasons[is_lost(reasons)].astype(str).value_counts()
    return " and ".join(f"{n} {_ADVICE.get(str(why), f'are excluded by the {why}')}" for why, n in counts.items())
