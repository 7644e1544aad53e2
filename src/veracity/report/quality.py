"""What cleaning repaired and dropped, and what the trials look like, as aggregates."""

from typing import Any

import numpy as np
import pandas as pd

from veracity.evaluation.scores import FEWEST_OBSERVERS
from veracity.evaluation.statistics import Estimate
from veracity.signals.clean import NO_EYE, TOO_SHORT
from veracity.study.study import EYES


def tally(trials: pd.DataFrame, eyes: tuple[str, ...] = EYES) -> dict[str, Any]:
    """`missing` is a share of the recorded eyes' samples, and `repaired` of the used eyes'."""

    def share(count: str, among: str) -> float | None:
        frames = sum(trials.frames[trials[f"{eye}_{among}"]].sum() for eye in eyes)
        return float(sum(trials[f"{eye}_{count}"].sum() for eye in eyes) / frames) if frames else None

    kept = trials.dropped == ""
    return {
        "trials": len(trials),
        "too_short": int((trials.dropped == TOO_SHORT).sum()),
        "no_usable_eye": int((trials.dropped == NO_EYE).sum()),
        "eyes_dropped": int(sum((kept & trials[f"{eye}_recorded"] & ~trials[f"{eye}_used"]).sum() for eye in eyes)),
        "missing": share("missing", "recorded"),
        "repaired": share("repaired", "used"),
        "samples_repaired": int(sum(trials[f"{eye}_repaired"].sum() for eye in eyes)),
    }


def is_aggregate(trials: pd.DataFrame) -> bool:
    return trials.observer.nunique() >= FEWEST_OBSERVERS


def quality(cleaned: pd.DataFrame) -> dict[str, Any]:
    def shared(trials: pd.DataFrame, eyes: tuple[str, ...] = EYES) -> dict[str, Any]:
        """One observer's counts may be committed, but not how much they blinked."""
        return tally(trials, eyes) | ({} if trials.observer.nunique() > 1 else {"missing": None, "repaired": None})

    stimuli = cleaned[cleaned.stimulus != ""].groupby("stimulus", sort=False)
    return {
        "all": shared(cleaned),
        "by_eye": {eye: shared(cleaned, (eye,)) for eye in EYES},
        "by_class": {label: shared(trials) for label, trials in cleaned.groupby("label")},
        "by_stimulus": {name: tally(trials) for name, trials in stimuli if is_aggregate(trials)},
    }


def quality_by_observer(cleaned: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Never committed."""
    return pd.DataFrame(
        {"protocol": protocol, "observer": observer} | tally(trials)
        for protocol, table in cleaned.items()
        for observer, trials in table.groupby("observer", sort=False)
    )


def mean_responses(scaled: pd.DataFrame, unit: str) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """By class: the mean trace, and the reach of its 95% band with the held-out groups as the sample."""
    responses = {}
    for label, trials in scaled.groupby("label"):
        means = np.array([np.mean(list(traces), axis=0) for _, traces in trials.groupby(unit).pupil])
        if is_aggregate(trials) and len(means) > 1:
            t = Estimate(0, 1, len(means) - 1).interval(-np.inf, np.inf)[1]
            responses[str(label)] = means.mean(axis=0), t * means.std(axis=0, ddof=1) / np.sqrt(len(means))
    return responses
