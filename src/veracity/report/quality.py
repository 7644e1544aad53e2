"""What was left out, repaired and converted, as counts and aggregates."""

from typing import Any

import pandas as pd

from veracity.evaluation.scores import FEWEST_OBSERVERS
from veracity.params import Protocol
from veracity.signals.clean import LONG_GAP, NO_EYE, TOO_SHORT
from veracity.study.study import EYES, Study

_REASONS = {"too_short": TOO_SHORT, "no_usable_eye": NO_EYE, "long_gap": LONG_GAP}


def quality(cleaned: Study) -> dict[str, Any]:
    """Of the trials that came to cleaning; `left_out` also counts those that never did."""
    trials = _came_to_cleaning(cleaned)
    whole = pd.Series("all", trials.index)
    converted = trials["observer"][trials["unit_factor"] != 1].nunique() if "unit_factor" in trials else 0
    stimuli = _tallies(trials, trials["stimulus"].replace("", None))
    return {
        "all": _tallies(trials, whole)["all"],
        "by_eye": {eye: _tallies(trials, whole, (eye,))["all"] for eye in EYES},
        "by_class": dict(sorted(_tallies(trials, trials["label"]).items())),
        "by_stimulus": {name: tally for name, tally in stimuli.items() if tally["samples_repaired"] is not None},
        "left_out": _left_out(cleaned),
        "observers_left_out": len(set(cleaned.dropped["observer"]) - {"", *cleaned.trials["observer"].unique()}),
        "observers_converted": converted,
    }


def quality_by_observer(cleaned: dict[Protocol, Study]) -> pd.DataFrame:
    """Never committed."""
    rows = []
    for protocol, study in cleaned.items():
        trials = _came_to_cleaning(study)
        for observer, tally in _tallies(trials, trials["observer"], fewest=1).items():
            rows.append({"protocol": protocol, "observer": observer} | tally)
    return pd.DataFrame(rows)


def count_notes(study: Study) -> dict[str, int]:
    """The notes themselves may name observers."""
    unmatched = sum("matches nothing" in note for note in study.notes)
    return {"unmatched_patterns": unmatched, "other_notes": len(study.notes) - unmatched}


def _came_to_cleaning(cleaned: Study) -> pd.DataFrame:
    dropped = cleaned.dropped[cleaned.dropped["reason"].isin(_REASONS.values())]
    dropped = dropped.reindex(columns=[*cleaned.trials, "reason"]).dropna(subset="left_used")
    return pd.concat([cleaned.trials.assign(reason=""), dropped.astype(cleaned.trials.dtypes)]).sort_index()


def _left_out(cleaned: Study) -> dict[str, dict[str, int]]:
    """By reason and class. A trial of none of the classes counts under the empty name."""
    dropped = cleaned.dropped
    labels = dropped["label"].where(dropped["label"].isin(cleaned.trials["label"].unique()), "")
    return {
        str(why): each.value_counts().sort_index().to_dict()
        for why, each in labels.groupby(dropped["reason"].to_numpy(), sort=False)
    }


def _tallies(
    trials: pd.DataFrame, groups: pd.Series, eyes: tuple[str, ...] = EYES, fewest: int = FEWEST_OBSERVERS
) -> dict[str, dict[str, Any]]:
    """`missing` is a share of the recorded eyes' samples, and `repaired` of the used eyes'.

    A group of fewer than `fewest` observers shows its counts of trials, but not how much they blinked.
    """
    recorded, used, missing, repaired = (
        trials[[column.format(eye) for eye in eyes]].to_numpy(int).sum(axis=1)
        for column in ("has_{}", "{}_used", "{}_missing", "{}_repaired")
    )
    kept = trials["reason"] == ""
    counts = {"trials": 1, "kept": kept} | {key: trials["reason"] == reason for key, reason in _REASONS.items()}
    counts["eyes_dropped"] = kept * (recorded - used)
    samples = {
        "recorded": recorded * trials["frames"],
        "used": used * trials["frames"],
        "missing": missing,
        "repaired": repaired,
    }
    sums = pd.DataFrame(counts | samples).groupby(groups, sort=False).sum()
    shares = pd.DataFrame(
        {
            "missing": sums["missing"] / sums["recorded"],
            "repaired": sums["repaired"] / sums["used"],
            "samples_repaired": sums["repaired"],
        }
    )
    shown = shares.notna().mul(trials["observer"].groupby(groups, sort=False).nunique() >= fewest, axis=0)
    return sums[list(counts)].join(shares.astype(object).where(shown, None)).to_dict("index")
