"""What a study holds and what is wrong with it, in figures and in words."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.io.names import natural
from veracity.study.design import PLURALS
from veracity.study.study import EYES, Study
from veracity.text import listed

_MOST_NOTES, _MOST_CLASSES = 20, 12


def figures(study: Study) -> dict[str, Any]:
    trials, rate = study.trials, study.recorded_rate or study.rate
    recorded = sum(int(study.lengths[trials[f"has_{eye}"]].sum()) for eye in EYES)
    valid = sum(np.count_nonzero(~np.isnan(study.channels[eye])) for eye in EYES)
    classes = trials["label"][trials["label"] != ""].value_counts()
    return {
        "trials": len(trials),
        "observers": trials["observer"].nunique(),
        "stimuli": trials["stimulus"][trials["stimulus"] != ""].nunique(),
        "classes": {name: int(classes[name]) for name in sorted(classes.index, key=natural)},
        "rate": int(rate) if float(rate).is_integer() else rate,
        "missing": float(1 - valid / recorded) if recorded else 1.0,
        "mean_pupil": float(sum(np.nansum(study.channels[eye]) for eye in EYES) / valid) if valid else None,
    }


def describe(study: Study, kept: Study) -> list[str]:
    """`kept` is the study as the strict protocol cleans it. The design is that of its trials, as in a run."""
    labelled = kept[kept.trials["label"].to_numpy() != ""] if (kept.trials["label"] == "").any() else kept
    comparable = labelled.trials["label"].nunique() > 1
    concerns = [*_sample_concerns(study), *_label_concerns(study, labelled), *_shortened(kept.notes)]
    sections = {
        "Classes": _classes(study),
        "Design": labelled.design.describe() if comparable else [],
        "Left out": _left_out(kept.dropped),
        "To check": [f"- {line}" for line in concerns] or ["Nothing to check"],
        "Cannot be checked": [f"- {line}" for line in _unknowns(study)],
    }
    lines = [study.name + " (simulated)" * study.simulated]
    lines += [f"  {name:<12}{value}" for name, value in _facts(study, kept, labelled if comparable else None).items()]
    for title, body in sections.items():
        if body:
            lines += ["", title, *(f"  {line}" for line in body)]
    return lines


def _shortened(notes: tuple[str, ...]) -> list[str]:
    """What is said of several files is said once."""
    places = defaultdict(list)
    for note in notes:
        end = max(note.find(": "), 0)  # of the file's name
        places[note[end:]].append(note[:end])
    lines = [listed(each, 3) + said for said, each in places.items()]
    more = len(lines) - _MOST_NOTES
    return lines if more <= 0 else [*lines[:_MOST_NOTES], f"and {more:,} more notes on the files"]


def _facts(study: Study, kept: Study, labelled: Study | None) -> dict[str, str]:
    found, before = figures(study), study.trials["onset"].to_numpy() * 1000 / study.rate
    mean = "no valid sample" if found["mean_pupil"] is None else f"{found['mean_pupil']:.4g}"
    facts = {
        "trials": f"{found['trials']:,}",
        "observers": f"{found['observers']:,}",
        "stimuli": f"{found['stimuli']:,}" if found["stimuli"] else "none named",
        "rate": f"{found['rate']:g} Hz" + f", read at {study.rate:g} Hz" * (study.rate != found["rate"]),
        "onset": f"{_span(before)} ms into a trial" if before.any() else "a trial's first frame",
        "missing": f"{found['missing']:.1%} of frames",
        "mean pupil": mean + ", signed: zero and below are values, not blinks" * study.signed,
        "gaze": "recorded" if _has_gaze(study) else "none",
    }
    if study.covariates:
        facts["covariates"] = listed(study.covariates)
    if study.features is not None:
        facts["features"] = f"{len(study.features):,} rows of {listed(study.features.columns[3:])}"
    if len(kept):
        frames = int(kept.lengths[0] - kept.trials["onset"].iloc[0])
        facts["strict"] = f"keeps {len(kept):,} trials, {frames:,} frames ({frames / kept.rate:.2f} s) from the onset"
    if labelled:
        level = labelled.design.held_out
        facts["strict"] += f", and holds out whole {PLURALS[level]} ({labelled.design.groups(level).max() + 1:,})"
    return facts


def _span(values: np.ndarray) -> str:
    low, high = f"{values.min():,.0f}", f"{values.max():,.0f}"
    return low if low == high else f"{low} to {high}"


def _classes(study: Study) -> list[str]:
    lines = []
    for label, frames in study.trials["frames"].groupby(study.trials["label"]):
        median = f", median {frames.median():,.0f}" * (frames.nunique() > 1)
        lines.append(f"{label or '(no label)':<11} {len(frames):,} trials of {_span(frames.to_numpy())} frames{median}")
    more = len(lines) - _MOST_CLASSES
    return lines if more <= 1 else [*lines[:_MOST_CLASSES], f"and {more:,} more"]


def _left_out(dropped: pd.DataFrame) -> list[str]:
    lines = []
    for reason, trials in dropped.groupby("reason", sort=False):
        classes = trials["label"][trials["label"] != ""].value_counts().sort_index()
        by_class = f" ({listed(f'{label} {count:,}' for label, count in classes.items())})" * (len(classes) > 0)
        lines.append(f"{reason}: {len(trials):,}{by_class}: {listed(_names(trials), 3)}")
    return lines


def _names(trials: pd.DataFrame) -> pd.Series:
    return trials["observer"] + " in " + trials["trial"]


def _sample_concerns(study: Study) -> list[str]:
    trials, lengths, owners, starts = study.trials, study.lengths, study.owners, study.offsets[:-1]
    lost = np.minimum(*(np.bincount(owners[np.isnan(study.channels[eye])], minlength=len(study)) for eye in EYES))
    one_eye = (trials["has_left"] != trials["has_right"]).to_numpy()
    extremes = [[end.reduceat(study.channels[eye], starts) for end in (np.fmin, np.fmax)] for eye in EYES]
    kinds = {
        "with one eye only": one_eye & ~one_eye.all(),  # a study of one eye is nothing odd
        "more than half missing in every eye": lost > lengths / 2,
        "whose pupil never changes, as if it were not measured": (
            np.logical_and.reduce([~(high > low) for low, high in extremes]) & (lost < lengths - 1)
        ),
        "under a quarter of the median length": lengths < np.median(lengths) / 4,
    }
    names = _names(trials)
    concerns = [f"trials {kind} ({ill.sum():,}): {listed(names[ill], 4)}" for kind, ill in kinds.items() if ill.any()]
    if (trials["stimulus"] != "").all():
        seen = trials.groupby("observer", sort=False)["stimulus"].nunique()
        absent = trials["stimulus"].nunique() - seen
        if absent.any():
            who = listed((f"{name} ({count})" for name, count in absent[absent > 0].items()), 4)
            concerns.append(f"trials absent, by observer ({absent.sum():,}): {who}")
    return concerns


def _label_concerns(study: Study, kept: Study) -> list[str]:
    concerns = []
    if unlabelled := (study.trials["label"] == "").sum():
        concerns.append(f"trials with no label ({unlabelled:,}) can be predicted, but not trained on")
    counts = kept.trials["label"].value_counts()
    if gone := sorted(set(study.trials["label"]) - {"", *counts.index}):
        concerns.append(f"strict keeps no trial of {listed(gone)}")
    elif len(counts) == 1:
        concerns.append(f"there is one class only, {counts.index[0]}, and so nothing to compare")
    if len(counts) < 2:
        return concerns
    design = kept.design
    try:
        design.check_labels()
    except VeracityError as error:
        return [*concerns, str(error)]
    if counts.max() > 1.5 * counts.min():
        share = counts.max() / counts.sum()
        concerns.append(f"the classes are unbalanced: always answering {counts.idxmax()} scores {share:.0%}")
    if (few := np.count_nonzero(design.class_counts(design.held_out), axis=0) < 2).any():
        concerns.append(f"strict needs more than one {design.held_out} in each class: {listed(design.classes[few])}")
    lengths = kept.trials["length"]
    means = lengths.groupby(design.labels).mean()
    by_stimulus = design.held_out == "stimulus" and lengths.groupby(design.groups("stimulus")).median().nunique() > 1
    if by_stimulus or means.max() > 1.1 * means.min():
        cause = "stimulus" if by_stimulus else "class"
        concerns.append(f"length varies with the {cause}, so it can give the label away; strict cuts it out")
    return concerns


def _unknowns(study: Study) -> list[str]:
    """What could make the classes differ, and is not in the study for us to look at."""
    trials = study.trials
    unknown = {
        "whether observers saw the same stimuli, which a model could recognise: name `columns.stimulus`": (
            (trials["stimulus"] == "").all()
        ),
        "whether one class came earlier in the session: name `columns.order`": (
            "order" not in trials or trials["order"].isna().all()
        ),
        "whether the classes differed before the stimulus: no trial starts before its onset": not trials["onset"].any(),
        "whether gaze, which changes the measured size, differs by class: name `columns.x` and `columns.y`": (
            not _has_gaze(study)
        ),
        "whether one class is brighter: name the luminance in `columns.covariates`": not study.covariates,
    }
    return [question for question, holds in unknown.items() if holds]


def _has_gaze(study: Study) -> bool:
    return any(axis in study.channels and not np.isnan(study.channels[axis]).all() for axis in ("x", "y"))
