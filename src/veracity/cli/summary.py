"""What a study holds, in figures and in words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from veracity.cli.concerns import concerns, has_gaze, trial_names, unknowns
from veracity.describe.fact import Fact
from veracity.describe.variables import describe_variables
from veracity.describe.yaml_text import as_value, how_known
from veracity.io.names import natural
from veracity.signals.cut import as_recorded
from veracity.study.study import EYES, Study
from veracity.text import counted, listed, plural

_MOST_CLASSES = 12
_MOST_VARIABLES = 40


def figures(study: Study) -> dict[str, Any]:
    """What `inspect --json` prints."""
    study = as_recorded(study)
    trials = study.trials
    rate = study.recorded_rate or study.rate
    recorded = sum(int(study.lengths[trials[f"has_{eye}"]].sum()) for eye in EYES)
    valid = sum(np.count_nonzero(~np.isnan(study.channels[eye])) for eye in EYES)
    total = sum(np.nansum(study.channels[eye]) for eye in EYES)
    classes = trials["label"][trials["label"] != ""].value_counts()
    return {
        "trials": len(trials),
        "observers": trials["observer"].nunique(),
        "stimuli": trials["stimulus"][trials["stimulus"] != ""].nunique(),
        "classes": {name: int(classes[name]) for name in sorted(classes.index, key=natural)},
        "rate": int(rate) if float(rate).is_integer() else rate,
        "missing": float(1 - valid / recorded) if recorded else 1.0,
        "mean_pupil": float(total / valid) if valid else None,
    }


def describe(study: Study, kept: Study, *, needs_label: bool, doubts: Sequence[str]) -> list[str]:
    """What `inspect` prints.

    Parameters
    ----------
    study
        As it was read.
    kept
        As the strict protocol cleans it. The design is that of its trials, as in a run.
    needs_label
        Whether the project's formula is the label.
    doubts
        What would stop a run.
    """
    labelled = kept[kept.trials["label"].to_numpy() != ""]
    compared = labelled if labelled.trials["label"].nunique() > 1 else None
    to_check = [*doubts, *concerns(study, kept, labelled, needs_label=needs_label)]
    sections = {
        "Facts, which study.yaml can overrule": [_fact(key, fact) for key, fact in study.facts.items()],
        "Classes": _classes(study),
        "Variables that a formula or a filter can name": _variables(study),
        "Design": [] if compared is None else compared.design.describe(),
        "Left out": _left_out(kept.dropped),
        "To check": [f"- {line}" for line in dict.fromkeys(to_check)] or ["Nothing to check"],
        "Cannot be checked": [f"- {line}" for line in unknowns(study)],
    }
    lines = [f"{study.name} (simulated)" if study.simulated else study.name]
    overview = _overview(study) | _strict(kept, compared)
    lines += [f"  {name:<12}{value}" for name, value in overview.items()]
    for title, body in sections.items():
        if body:
            lines += ["", title, *(f"  {line}" for line in body)]
    return lines


def _overview(study: Study) -> dict[str, str]:
    found = figures(study)
    before_ms = study.trials["onset"].to_numpy() * 1000 / study.rate
    overview = {
        "trials": f"{found['trials']:,}",
        "observers": f"{found['observers']:,}",
        "stimuli": f"{found['stimuli']:,}" if found["stimuli"] else "none named",
        "rate": f"{found['rate']:g} Hz",
        "onset": f"{_span(before_ms)} ms into a trial" if before_ms.any() else "a trial's first frame",
        "missing": f"{found['missing']:.1%} of frames",
        "mean pupil": "no valid sample" if found["mean_pupil"] is None else f"{found['mean_pupil']:.4g}",
        "gaze": "recorded" if has_gaze(study) else "none",
    }
    if study.rate != found["rate"]:
        overview["rate"] += f", read at {study.rate:g} Hz"
    if study.signed:
        overview["mean pupil"] += ", signed: zero and below are values, not blinks"
    if study.covariates:
        overview["covariates"] = listed(study.covariates)
    if study.features is not None:
        overview["features"] = f"{len(study.features):,} rows of {listed(study.features.columns[3:])}"
    return overview


def _strict(kept: Study, compared: Study | None) -> dict[str, str]:
    if not len(kept):
        return {}
    frames = int(kept.lengths[0] - kept.trials["onset"].iloc[0])
    text = f"keeps {counted(len(kept), 'trial')}, {frames:,} frames ({frames / kept.rate:.2f} s) from the onset"
    if compared is not None:
        level = compared.design.held_out
        text += f", and holds out whole {plural(level)} ({compared.design.groups(level).max() + 1:,})"
    return {"strict": text}


def _fact(key: str, fact: Fact) -> str:
    value = "unknown" if fact.value is None else fact.value if isinstance(fact.value, str) else as_value(fact.value)
    return f"{key:<16} {value} ({how_known(fact)})"


def _variables(study: Study) -> list[str]:
    trials = study.trials
    names = [name for name in ("label", "block", *study.variables) if name in trials]
    lines = describe_variables(trials, names, _MOST_VARIABLES)
    if any("  number: " in line for line in lines):
        lines.append("A number is a slope in a formula; C(name) makes it a factor.")
    return lines


def _span(values: np.ndarray) -> str:
    low = f"{values.min():,.0f}"
    high = f"{values.max():,.0f}"
    return low if low == high else f"{low} to {high}"


def _classes(study: Study) -> list[str]:
    lines = []
    for label, frames in study.trials["frames"].groupby(study.trials["label"]):
        line = f"{label or '(no label)':<11} {counted(len(frames), 'trial')} of {_span(frames.to_numpy())} frames"
        if frames.nunique() > 1:
            line += f", median {frames.median():,.0f}"
        lines.append(line)
    more = len(lines) - _MOST_CLASSES
    return lines if more <= 1 else [*lines[:_MOST_CLASSES], f"and {more:,} more"]


def _left_out(dropped: pd.DataFrame) -> list[str]:
    lines = []
    for reason, trials in dropped.groupby("reason", sort=False):
        classes = trials["label"][trials["label"] != ""].value_counts().sort_index()
        counts = listed(f"{label} {count:,}" for label, count in classes.items())
        by_class = f" ({counts})" if counts else ""
        lines.append(f"{reason}: {len(trials):,}{by_class}: {listed(trial_names(trials), 3)}")
    return lines
