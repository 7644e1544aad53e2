"""What cleaning repaired and dropped, and what the trials look like, as aggregates."""

from typing import Any

import pandas as pd

from veracity.evaluation.scores import FEWEST_OBSERVERS
from veracity.signals.clean import NO_EYE, TOO_SHORT
from veracity.study.study import EYES, Study


def ledger(cleaned: Study) -> pd.DataFrame:
    """Every trial that came to cleaning, with the `reason` for which it was dropped, if it was."""
    dropped = cleaned.dropped.reindex(columns=[*cleaned.trials, "reason"]).dropna(subset="left_used")
    return pd.concat([cleaned.trials.assign(reason=""), dropped.astype(cleaned.trials.dtypes)]).sort_index()


def tally(trials: pd.DataFrame, eyes: tuple[str, ...] = EYES) -> dict[str, Any]:
    """`missing` is a share of the recorded eyes' samples, and `repaired` of the used eyes'."""

    def share(count: str, among: str) -> float | None:
        frames = sum(trials.frames[trials[among.format(eye)]].sum() for eye in eyes)
        return float(sum(trials[f"{eye}_{count}"].sum() for eye in eyes) / frames) if frames else None

    kept = trials.reason == ""
    return {
        "trials": len(trials),
        "too_short": int((trials.reason == TOO_SHORT).sum()),
        "no_usable_eye": int((trials.reason == NO_EYE).sum()),
        "eyes_dropped": int(sum((kept & trials[f"has_{eye}"] & ~trials[f"{eye}_used"]).sum() for eye in eyes)),
        "missing": share("missing", "has_{}"),
        "repaired": share("repaired", "{}_used"),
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


def quality_by_observer(cleaned: dict[str, Study]) -> pd.DataFrame:
    """Never committed."""
    return pd.DataFrame(
        {"protocol": protocol, "observer": observer} | tally(trials)
        for protocol, table in cleaned.items()
        for observer, trials in ledger(table).groupby("observer", sort=False)
    )
