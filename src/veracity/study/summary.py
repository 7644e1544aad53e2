"""What a study holds and what is wrong with it, in figures and in words."""

from typing import Any

import numpy as np
import pandas as pd

from veracity.study.names import listed, natural
from veracity.study.study import EYES, Study


def figures(study: Study, recorded_rate: float) -> dict[str, Any]:
    trials = study.trials
    samples = np.concatenate([trace for eye in EYES for trace in trials[eye][trials[f"has_{eye}"]]])
    valid = samples[~np.isnan(samples)]
    classes = trials["label"][trials["label"] != ""].value_counts()
    return {
        "trials": len(trials),
        "observers": trials["observer"].nunique(),
        "stimuli": trials["stimulus"][trials["stimulus"] != ""].nunique(),
        "classes": {name: int(classes[name]) for name in sorted(classes.index, key=natural)},
        "rate": int(recorded_rate) if float(recorded_rate).is_integer() else recorded_rate,
        "missing": 1 - len(valid) / len(samples),
        "mean_pupil": float(valid.mean()) if len(valid) else None,
    }


def describe(study: Study, recorded_rate: float) -> list[str]:
    found = figures(study, recorded_rate)
    lengths = study.trials["left"].map(len)
    resampled = f", read at {study.rate:g} Hz" if study.rate != recorded_rate else ""
    facts = [
        ("trials", f"{found['trials']:,}"),
        ("observers", f"{found['observers']:,}"),
        ("stimuli", f"{found['stimuli']:,}" if found["stimuli"] else "none named"),
        ("rate", f"{recorded_rate:g} Hz{resampled}"),
        ("missing", f"{found['missing']:.1%} of samples"),
        ("mean pupil", f"{found['mean_pupil']:.4g}" if found["mean_pupil"] else "no valid sample"),
    ]
    if study.features is not None:
        facts.append(("features", f"{len(study.features):,} rows of {listed(study.features.columns[3:])}"))
    if len(found["classes"]) > 1:
        group = _held_out(study.trials)
        count = study.trials[group].nunique()
        facts.append(("strict", f"holds out whole {'stimuli' if group == 'stimulus' else 'observers'} ({count})"))
    lines = [study.name + (" (simulated)" if study.simulated else "")]
    lines += [f"  {name:<12}{value}" for name, value in facts]
    lines += ["", "Classes"]
    for label, frames in lengths.groupby(study.trials["label"]):
        span = f"{frames.min():,} to {frames.max():,} frames, median {frames.median():,.0f}"
        span = f"{frames.min():,} frames" if frames.nunique() == 1 else span
        lines.append(f"  {label or '(no label)':<11} {len(frames):,} trials of {span}")
    concerns = [*_sample_concerns(study.trials), *_design_concerns(study.trials), *study.notes[:20]]
    if len(study.notes) > 20:
        concerns.append(f"and {len(study.notes) - 20:,} more notes on the files")
    return [*lines, "", "To check" if concerns else "Nothing to check", *(f"  - {line}" for line in concerns)]


def _held_out(trials: pd.DataFrame) -> str:
    def one(value: str, per: str) -> bool:
        return bool((trials.groupby(per)[value].nunique() == 1).all())

    within_observers = one("label", per="observer") and one("observer", per="stimulus")
    return "stimulus" if one("label", per="stimulus") and not within_observers else "observer"


def _sample_concerns(trials: pd.DataFrame) -> list[str]:
    lengths = trials["left"].map(len)
    lost = np.minimum(*(trials[eye].map(lambda trace: np.isnan(trace).mean()) for eye in EYES))
    kinds = {
        "with one eye only": trials["has_left"] != trials["has_right"],
        "more than half missing in every eye": lost > 0.5,
        "under a quarter of the median length": lengths < lengths.median() / 4,
    }
    names = trials["observer"] + " in " + trials["trial"]
    concerns = [
        f"trials {kind} ({mask.sum():,}): {listed(names[mask], 4)}" for kind, mask in kinds.items() if mask.any()
    ]
    if (trials["stimulus"] != "").all():
        seen = trials.groupby("observer", sort=False)["stimulus"].nunique()
        absent = trials["stimulus"].nunique() - seen
        if absent.any():
            who = listed((f"{name} ({count})" for name, count in absent[absent > 0].items()), 4)
            concerns.append(f"trials absent, by observer ({absent.sum():,}): {who}")
    return concerns


def _design_concerns(trials: pd.DataFrame) -> list[str]:
    concerns = []
    if unlabelled := (trials["label"] == "").sum():
        concerns.append(f"trials with no label ({unlabelled:,}) can be predicted, but not trained on")
    trials = trials[trials["label"] != ""]
    counts = trials["label"].value_counts()
    if len(counts) < 2:
        return concerns
    if counts.max() > 1.5 * counts.min():
        share = counts.max() / counts.sum()
        concerns.append(f"the classes are unbalanced: always answering {counts.idxmax()} scores {share:.0%}")
    group = _held_out(trials)
    groups = trials.groupby("label")[group].nunique()
    if (groups < 2).any():
        concerns.append(f"strict needs more than one {group} in each class: {listed(groups.index[groups < 2])}")
    lengths = trials["left"].map(len)
    means = lengths.groupby(trials["label"]).mean()
    by_stimulus = group == "stimulus" and lengths.groupby(trials["stimulus"]).median().nunique() > 1
    if by_stimulus or means.max() > 1.1 * means.min():
        cause = "stimulus" if by_stimulus else "class"
        concerns.append(f"length varies with the {cause}, so it can give the label away; strict cuts it out")
    return concerns
