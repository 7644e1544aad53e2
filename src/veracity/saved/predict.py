"""A saved model's probabilities for another study's trials, and how far to trust them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TypeAlias

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.models.base import Model, Weights
from veracity.saved.description import Description, HeldOut, scaling
from veracity.saved.matched_filter import RETIRED
from veracity.saved.recordings import cleaned_for
from veracity.sequences import Sequences
from veracity.signals.prepare import Preprocessing
from veracity.signals.units import observers_named
from veracity.study.study import Study
from veracity.text import listed

Calibration: TypeAlias = str | Sequence[str] | Sequence[bool] | np.ndarray | pd.Series
# An observer has few trials to compare with if they are under this number, and under this share of those in training.
_FEW_TRIALS = 8
_FEW_SHARE = 0.25
_HOW_TO_COMPARE = "if each observer saw a mix of the classes, say so with --mixed (mixed=True)"


def predict(
    description: Description,
    weights: Weights,
    study: Study,
    *,
    mixed: bool = False,
    calibration: Calibration | None = None,
) -> pd.DataFrame:
    """See `SavedModel.predict`."""
    if mixed and calibration is not None:
        raise VeracityError("say that the observers saw a mix, or name their calibration trials, but not both")
    model = description.build_model()
    cleaned = cleaned_for(description, study, scaling(model, description.preprocessing))
    named = None if calibration is None else _named(study, calibration)[cleaned.trials.index]
    reference, score, how = _choose_reference(description, cleaned, mixed, named)
    inputs = encode_against(model, description.preprocessing, cleaned, reference)
    probabilities = np.full((len(study), len(description.classes)), np.nan)
    probabilities[cleaned.trials.index] = model.apply(weights, inputs, np.arange(len(cleaned)))
    table = _table(study, description.classes, probabilities)
    notes = [*_on_the_model(description, score, how), *_on_the_trials(description, study, cleaned, reference)]
    if description.comparing == "never" and (mixed or calibration is not None):
        notes.append("This model always judges a trial alone, so --mixed and --calibration change nothing.")
    table.attrs["notes"] = notes
    return table


def encode_against(model: Model, preprocessing: Preprocessing, cleaned: Study, reference: np.ndarray) -> Sequences:
    """The model's inputs, if an observer's trials may be compared with those of theirs that `reference` flags."""
    flagged = replace(cleaned, trials=cleaned.trials.assign(reference=reference))
    ready = preprocessing.as_used_for(cleaned).prepare(flagged, "strict")
    return model.encode(model.examples(ready, "strict"))


def _named(study: Study, calibration: Calibration) -> np.ndarray:
    given = np.atleast_1d(np.asarray(calibration))
    if given.dtype == bool:
        if given.shape != study.shape:
            raise VeracityError(f"{study.name}: it has {len(study):,} trials, but calibration flags {given.size:,}")
        return given
    short = study.trials["trial"].astype(str)
    full = study.trials["observer"].astype(str) + "/" + short
    named = np.zeros(len(study), bool)
    for pattern in map(str, given):
        fitting = [fnmatchcase(name, pattern) for name in (full if "/" in pattern else short)]
        matches = ((short == pattern) | (full == pattern) | np.array(fitting)).to_numpy()
        if not matches.any():
            raise VeracityError(f"{study.name}: no trial is called {pattern!r}. The first is {full.iloc[0]!r}")
        named |= matches
    return named


def _choose_reference(
    description: Description, cleaned: Study, mixed: bool, named: np.ndarray | None
) -> tuple[np.ndarray, HeldOut, str]:
    """The trials that an observer's are judged against; the score when the model is used so; and that use in words."""
    comparing = description.comparing
    asked = mixed or named is not None
    everyone = np.ones(len(cleaned), bool)
    if comparing == "never" or (comparing == "optional" and not asked) or not len(cleaned):
        return ~everyone, description.score, "with each trial judged alone"
    if comparing == "required" and not asked:
        naming = ", or name calibration trials in which they did with --calibration" * bool(description.calibrated)
        raise VeracityError(
            "the model judges a trial against the same observer's others (normalize.method was observer), so it gets "
            f"half wrong for an observer who saw one class: {_HOW_TO_COMPARE}{naming}"
        )
    if named is None:
        if mixed:
            _refuse_one_class(description, cleaned, everyone)
        each = f"about {description.trials_per_observer:.0f} trials each"
        how = f"for observers who saw a mix of classes like that in training, in {each}"
        return everyone, description.mixed or description.score, how
    if not description.calibrated:
        raise VeracityError(f"this model has no score that calibration trials improve on: {_HOW_TO_COMPARE}")
    counts = pd.Series(named).groupby(cleaned.trials["observer"].to_numpy()).sum()
    fewest = min(description.calibrated)
    if counts.min() < fewest:
        raise VeracityError(
            f"{cleaned.name}: the model needs {fewest} usable calibration trials from each observer, and has fewer "
            f"from {observers_named(counts.index[counts < fewest])}"
        )
    _refuse_one_class(description, cleaned, named)
    measured = max(count for count in description.calibrated if count <= counts.min())
    return named, description.calibrated[measured], f"against {measured} calibration trials with a mix of classes"


def _refuse_one_class(description: Description, cleaned: Study, reference: np.ndarray) -> None:
    """Labels are not needed, but those that there are may belie what the user said."""
    labels = cleaned.trials[reference].groupby("observer")["label"]
    alike = (labels.nunique() == 1) & (labels.size() > 1) & labels.first().isin(description.classes)
    if alike.any():
        raise VeracityError(
            f"{cleaned.name}: by their labels, the trials to compare with are of one class, not a mix, for "
            f"{observers_named(alike.index[alike])}"
        )


def _table(study: Study, classes: list[str], probabilities: np.ndarray) -> pd.DataFrame:
    columns = [f"p({name})" for name in classes]
    trials = study.trials[["stimulus", "observer", "trial"]].reset_index(drop=True)
    trials = trials.assign(level="trial", trials=np.isfinite(probabilities[:, 0]).astype(int))
    trials[columns] = probabilities
    pooling = {"trials": "sum"} | dict.fromkeys(columns, "mean")
    stimuli = trials[trials.stimulus != ""].groupby("stimulus", sort=False, as_index=False).agg(pooling)
    table = pd.concat([trials, stimuli.assign(level="stimulus", observer="", trial="")], ignore_index=True)
    likeliest = np.array(classes)[table[columns].fillna(0).to_numpy().argmax(axis=1)]
    table["predicted"] = np.where(table.trials > 0, likeliest, "")
    return table[["level", "stimulus", "observer", "trial", "trials", "predicted", *columns]]


def _on_the_model(description: Description, score: HeldOut, how: str) -> Iterator[str]:
    low, high = score.interval
    mixed = description.mixed
    balanced = f"; balanced accuracy {score.balanced_accuracy:.4f}" if score.balanced_accuracy is not None else ""
    yield (
        f"{description.model}, trained on the {'simulated ' * description.simulated}study {description.study!r}. "
        f"Its held-out (strict) accuracy there, {how}, was {score.accuracy:.4f} "
        f"(95% interval {low:.4f} to {high:.4f}; chance {score.chance:.4f}{balanced})."
    )
    reaches_chance = low <= score.chance  # format 1 has only this
    if score.balanced_interval:
        reaches_chance = score.balanced_interval[0] <= 1 / len(description.classes)
    if reaches_chance:
        yield "Its interval reaches chance, so these probabilities may mean nothing."
    if score.confound:
        yield f"Do not trust that score: {score.confound}."
    if mixed and score is description.score and description.comparing != "required":
        why = _HOW_TO_COMPARE if description.comparing == "optional" else "that gains too little to be kept"
        yield f"The report's {mixed.accuracy:.4f} comes from comparing each trial with the observer's others: {why}."
    if rules := description.preprocessing.exclude.rules:
        reasons = listed(rule.reason for rule in rules)
        yield f"That score is without the trials that were excluded ({reasons}). No such rule is applied here."
    if description.comparing == "assumed" and description.model == RETIRED:
        yield "In this older model the other observers in the folder move the probabilities a little. Save a new one."


def _on_the_trials(description: Description, study: Study, cleaned: Study, reference: np.ndarray) -> Iterator[str]:
    if study.simulated:
        yield "The trials predicted here are simulated."
    for reason, count in cleaned.dropped["reason"].astype(str).value_counts(sort=False).items():
        yield f"Trials with no prediction ({reason}): {count:,}."
    yield from (f"{note[0].upper()}{note[1:]}." for note in cleaned.notes)
    counts = cleaned.trials["observer"].value_counts()
    few = counts.index[counts < min(_FEW_SHARE * description.trials_per_observer, _FEW_TRIALS)]
    if reference.any() and len(few):
        yield f"Expect a lower score for {observers_named(few)}, with so few trials."
