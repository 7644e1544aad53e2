"""What looks wrong in a study, and what it does not let us check."""

from collections import defaultdict

import numpy as np
import pandas as pd

from veracity.describe.luminance import is_luminance
from veracity.errors import VeracityError
from veracity.ingest.labels import REASONS
from veracity.signals.cut import as_recorded
from veracity.study.study import EYES, Study
from veracity.text import listed

_MOST_NOTES = 20
_UNBALANCED = 1.5  # the largest class, over the smallest
_LONGER = 1.1  # the longest class's mean length, over the shortest's


def concerns(study: Study, kept: Study, labelled: Study, *, needs_label: bool) -> list[str]:
    """`kept` is the study as it is cleaned, and `labelled` those of its trials that have a label."""
    found = [*_of_samples(study), *_of_observers(study), *_of_losses(kept), *_of_facts(study)]
    unlabelled = (study.trials["label"] == "").sum()
    if unlabelled == len(study) and needs_label:
        found.append(f"trials with no label ({unlabelled:,}): name `columns.label`, or variables in `effect.formula`")
    elif 0 < unlabelled < len(study):
        found.append(f"trials with no label ({unlabelled:,}) can be predicted, but not trained on")
    return [*found, *_of_classes(study, labelled), *_shortened(kept.notes)]


def unknowns(study: Study) -> list[str]:
    """What could make the conditions differ, and is not in the study for us to look at."""
    trials = study.trials
    questions = []
    if (trials["stimulus"] == "").all():
        questions.append(
            "whether observers saw the same stimuli, which a model could recognise: name `columns.stimulus`"
        )
    if "order" not in trials or trials["order"].isna().all():
        questions.append("whether one class came earlier in the session: name `columns.order`")
    if not trials["onset"].any():
        questions.append("whether the classes differed before the stimulus: no trial starts before its onset")
    if not has_gaze(study):
        questions.append(
            "whether gaze, which changes the measured size, differs by class: name `columns.x` and `columns.y`"
        )
    if "pupil.measure" not in study.facts:
        questions.append("whether the values are diameters or areas: state `pupil.measure`")
    if not any(map(is_luminance, study.covariates)):
        questions.append("whether one class is brighter: name the luminance in `columns.covariates`")
    return questions


def has_gaze(study: Study) -> bool:
    return any(axis in study.channels and not np.isnan(study.channels[axis]).all() for axis in ("x", "y"))


def trial_names(trials: pd.DataFrame) -> pd.Series:
    return trials["observer"] + " in " + trials["trial"]


def _of_samples(study: Study) -> list[str]:
    study = as_recorded(study)
    trials = study.trials
    lengths = study.lengths
    starts = study.offsets[:-1]
    lost = lengths
    moves = np.zeros(len(study), bool)
    for eye in EYES:
        pupil = study.channels[eye]
        lost = np.minimum(lost, np.add.reduceat(np.isnan(pupil), starts, dtype=np.int64))
        moves |= np.fmax.reduceat(pupil, starts) > np.fmin.reduceat(pupil, starts)
    one_eye = (trials["has_left"] != trials["has_right"]).to_numpy()
    kinds = {
        "with one eye only": one_eye & ~one_eye.all(),  # a study of one eye is nothing odd
        "more than half missing in every eye": lost > lengths / 2,
        "whose pupil never changes, as if it were not measured": ~moves & (lengths - lost > 1),
        "under a quarter of the median length": lengths < np.median(lengths) / 4,
    }
    names = trial_names(trials)
    return [f"trials {kind} ({odd.sum():,}): {listed(names[odd], 4)}" for kind, odd in kinds.items() if odd.any()]


def _of_observers(study: Study) -> list[str]:
    trials = study.trials
    by_observer = trials.groupby("observer", sort=False)
    if (trials["stimulus"] == "").any():
        return []
    absent = trials["stimulus"].nunique() - by_observer["stimulus"].nunique()
    who = listed((f"{name} ({count})" for name, count in absent[absent > 0].items()), 4)
    return [f"trials absent, by observer ({absent.sum():,}): {who}"] if absent.any() else []


def _of_losses(study: Study) -> list[str]:
    """The trials that are left out though no setting asks for it."""
    reasons = study.dropped["reason"]
    is_asked_for = reasons.isin(REASONS.values()) | reasons.str.match("(observer )?rule: ")
    unasked = reasons[~is_asked_for]
    if unasked.empty:
        return []
    return [f"trials left out that no rule of yours excludes ({len(unasked):,}): {listed(unasked.unique())}"]


def _of_facts(study: Study) -> list[str]:
    assumed = [key for key, fact in study.facts.items() if fact.source == "assumed"]
    return [f"assumed, as the files do not show it: {listed(assumed)}"] if assumed else []


def _of_classes(study: Study, labelled: Study) -> list[str]:
    found = []
    counts = labelled.trials["label"].value_counts()
    if gone := sorted(set(study.trials["label"]) - {"", *counts.index}):
        found.append(f"strict keeps no trial of {listed(gone)}")
    elif len(counts) == 1:
        found.append(f"there is one class only, {counts.index[0]}, and so nothing to compare")
    if len(counts) < 2:
        return found
    design = labelled.design
    try:
        design.check_labels()
    except VeracityError as error:
        return [*found, str(error)]
    if counts.max() > _UNBALANCED * counts.min():
        share = counts.max() / counts.sum()
        found.append(f"the classes are unbalanced: always answering {counts.idxmax()} scores {share:.0%}")
    groups_by_class = np.count_nonzero(design.class_counts(design.held_out), axis=0)
    if (groups_by_class < 2).any():
        scarce = listed(design.classes[groups_by_class < 2])
        found.append(f"strict needs more than one {design.held_out} in each class: {scarce}")
    if cause := _length_varies_with(labelled):
        found.append(f"length varies with the {cause}, so it can give the label away; strict cuts it out")
    return found


def _length_varies_with(labelled: Study) -> str | None:
    design = labelled.design
    lengths = labelled.trials["length"]
    if design.held_out == "stimulus" and lengths.groupby(design.groups("stimulus")).median().nunique() > 1:
        return "stimulus"
    means = lengths.groupby(design.labels).mean()
    return "class" if means.max() > _LONGER * means.min() else None


def _shortened(notes: tuple[str, ...]) -> list[str]:
    """What is said of several files is said once."""
    places = defaultdict(list)
    for note in notes:
        end = max(note.find(": "), 0)  # of the file's name
        places[note[end:]].append(note[:end])
    lines = [listed(files, 3) + said for said, files in places.items()]
    more = len(lines) - _MOST_NOTES
    return lines if more <= 0 else [*lines[:_MOST_NOTES], f"and {more:,} more notes on the files"]
