"""A cross-validation's single predictions and removals, as arrays for users to open. Never committed."""

import numpy as np

from veracity.evaluation.crossval import Outcome
from veracity.evaluation.scores import Predictions


def prediction_arrays(outcome: Outcome) -> dict[str, np.ndarray]:
    """`trial` is a row of the ingested table of trials, or -1 for a row of the study's feature table."""
    design, predictions = outcome.design, Predictions.of(outcome)
    removed = [
        (fit.split.repeat, fit.split.fold, removal.epoch, design.trials[row])
        for fit in outcome.fits
        if fit.history
        for removal in fit.history.removals
        for row in removal.rows
    ]
    return {
        "classes": design.classes,
        "trial": design.trials[predictions.rows],
        "repeat": predictions.repeats,
        "fold": predictions.folds,
        "label": predictions.labels,
        "probabilities": predictions.probabilities,
        "removed": np.array(removed, [(name, int) for name in ("repeat", "fold", "epoch", "trial")]),
    }
