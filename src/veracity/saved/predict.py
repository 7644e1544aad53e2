"""A saved model's probabilities for another study's trials."""

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.models.base import Model
from veracity.models.registry import build_model
from veracity.networks.weights import Weights
from veracity.saved.file import Description
from veracity.study.study import Study

_OTHER_UNIT = 3  # pupils this many times larger or smaller were not measured in the same unit


def predict(description: Description, weights: Weights, study: Study) -> pd.DataFrame:
    """A row for each trial, then one for each stimulus with its trials' probabilities averaged.

    A trial that is too short or has no usable eye has `trials` 0 and no probabilities.
    """
    dataset = description.preprocessing.prepare(study, "strict")
    model = build_model(description.model, description.params, "the saved model")
    ratio = dataset.cleaned.values.mean() / description.mean_pupil
    if _scaling(description, model, weights) == "none" and not 1 / _OTHER_UNIT < ratio < _OTHER_UNIT:
        raise VeracityError(
            f"{study.name}: its pupil sizes are {ratio:.3g} times those that the model learnt, and the model does "
            "not scale them (normalize.method was none). Convert them to the same unit"
        )
    examples = model.examples(dataset, "strict")
    columns = [f"p({name})" for name in description.classes]
    trials = study.trials[["stimulus", "observer", "trial"]].assign(level="trial", trials=0)
    probabilities = np.full((len(trials), len(columns)), np.nan)
    probabilities[dataset.design.trials] = model.predict(
        weights, examples.inputs, np.arange(len(dataset.design)), "cpu"
    )
    trials[columns] = probabilities
    trials.loc[dataset.design.trials, "trials"] = 1
    pooling = {"trials": "sum"} | dict.fromkeys(columns, "mean")
    stimuli = trials[trials.stimulus != ""].groupby("stimulus", sort=False, as_index=False).agg(pooling)
    table = pd.concat([trials, stimuli.assign(level="stimulus", observer="", trial="")], ignore_index=True)
    likeliest = np.array(description.classes)[table[columns].fillna(0).to_numpy().argmax(axis=1)]
    table["predicted"] = np.where(table.trials > 0, likeliest, "")
    return table[["level", "stimulus", "observer", "trial", "trials", "predicted", *columns]]


def caveats(description: Description, weights: Weights, study: Study, table: pd.DataFrame) -> list[str]:
    """How far to trust `table`, starting with the model's held-out score."""
    score, (low, high) = description.score, description.score.interval
    notes = [
        f"{description.model}, trained on the {'simulated ' * description.simulated}study {description.study!r}. "
        f"Its held-out (strict) accuracy there was {score.accuracy:.4f} "
        f"(95% interval {low:.4f} to {high:.4f}; chance {score.chance:.4f})."
    ]
    if low <= score.chance:
        notes.append("That interval reaches chance, so these probabilities may mean nothing.")
    if score.confound:
        notes.append(f"Do not trust that score: {score.confound}.")
    if study.simulated:
        notes.append("The trials predicted here are simulated.")
    if skipped := ((table.level == "trial") & (table.trials == 0)).sum():
        frames = description.preprocessing.strict.frames
        notes.append(f"Trials with no prediction, being under {frames} frames or without a usable eye: {skipped}.")
    if _scaling(description, build_model(description.model, description.params), weights) == "observer":
        notes.append(
            "The model judges a trial against the same observer's others. Its score holds for observers who saw a "
            f"mix of classes like that in training, with about {description.trials_per_observer:.0f} trials each."
        )
    return notes


def _scaling(description: Description, model: Model, weights: Weights) -> str:
    if model.reads_scaled:
        return description.preprocessing.normalize.method
    return "observer" if model.scales_per_observer(weights) else "its own"
