"""What was left out, repaired and converted, as counts and aggregates."""

from typing import Any

import pandas as pd

from veracity.params import Protocol
from veracity.report.conditions import Conditions
from veracity.signals.losses import LONG_GAP, NO_EYE, TOO_SHORT, is_lost
from veracity.signals.quality import FEWEST_OBSERVERS
from veracity.study.study import EYES, Study

_REASONS = {"too_short": TOO_SHORT, "no_usable_eye": NO_EYE, "long_gap": LONG_GAP}


def quality(cleaned: Study, conditions: Conditions) -> dict[str, Any]:
    """Of the trials that came to cleaning; the two `left_out` also count those that never did."""
    trials = _came_to_cleaning(cleaned)
    whole = pd.Series("all", trials.index)
    classes = Conditions.of(cleaned.trials, ["label"])
    stimuli = _tallies(trials, trials["stimulus"].replace("", None))
    observers_left_out = set(cleaned.dropped["observer"]) - {"", *cleaned.trials["observer"].unique()}
    converted = trials["observer"][trials["unit_factor"] != 1].nunique() if "unit_factor" in trials else 0
    return {
        "all": _tallies(trials, whole)["all"],
        "by_eye": {eye: _tallies(trials, whole, (eye,))["all"] for eye in EYES},
        "by_class": _tallies(trials, classes.classify(trials)) if classes.factors else {},
        "by_condition": _tallies(trials, conditions.classify(trials)),
        "by_stimulus": {name: tally for name, tally in stimuli.items() if tally["samples_repaired"] is not None},
        "left_out": _left_out(cleaned.dropped, classes),
        "left_out_by_condition": _left_out(cleaned.dropped, conditions),
        "observers_left_out": len(observers_left_out),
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
    unmatched = sum("matches nothing" in note or "fits nothing" in note for note in study.notes)
    return {"unmatched_patterns": unmatched, "other_notes": len(study.notes) - unmatched}


def _came_to_cleaning(cleaned: Study) -> pd.DataFrame:
    kept = cleaned.trials.assign(reason="")
    lost = cleaned.dropped[is_lost(cleaned.dropped["reason"])].reindex(columns=kept.columns)
    return pd.concat([kept, lost]).sort_index() if len(lost) else kept


def _left_out(dropped: pd.DataFrame, conditions: Conditions) -> dict[str, dict[str, int]]:
    """By reason and condition. A trial of none of the conditions counts under the empty name."""
    names = conditions.classify(dropped).astype(object).fillna("")
    by_reason = names.groupby(dropped["reason"].to_numpy(), sort=False)
    return {str(reason): each.value_counts().sort_index().to_dict() for reason, each in by_reason}


def _tallies(
    trials: pd.DataFrame, groups: pd.Series, eyes: tuple[str, ...] = EYES, fewest: int = FEWEST_OBSERVERS
) -> dict[str, dict[str, Any]]:
    """`missing` is a share of the recorded eyes' samples, and `repaired` of the used eyes'.

    A group of fewer than `fewest` observers shows its counts of trials, but not how much they blinked.
    """

    def over_eyes(column: str) -> pd.Series:
        return trials[[column.format(eye) for eye in eyes]].astype(int).sum(axis="columns")

    recorded = over_eyes("has_{}")
    used = over_eyes("{}_used")
    kept = trials["reason"] == ""
    counts = {"trials": 1, "kept": kept} | {key: trials["reason"] == reason for key, reason in _REASONS.items()}
    counts["excluded"] = ~kept & ~trials["reason"].isin(_REASONS.values())
    counts["eyes_dropped"] = kept * (recorded - used)
    samples = {
        "recorded": recorded * trials["frames"].astype(int),
        "used": used * trials["frames"].astype(int),
        "missing": over_eyes("{}_missing"),
        "repaired": over_eyes("{}_repaired"),
    }
    in_order = isinstance(groups.dtype, pd.CategoricalDtype)
    sums = pd.DataFrame(counts | samples).groupby(groups, sort=in_order).sum()
    shares = pd.DataFrame(
        {
            "missing": sums["missing"] / sums["recorded"],
            "repaired": sums["repaired"] / sums["used"],
            "samples_repaired": sums["repaired"],
        }
    )
    enough_observers = trials["observer"].groupby(groups, sort=in_order).nunique() >= fewest
    shown = shares.notna().mul(enough_observers, axis="index")
    return sums[list(counts)].join(shares.astype(object).where(shown, None)).to_dict("index")
