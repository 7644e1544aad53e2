"""What happened during training, summed over a cross-validation's fits."""

from typing import Any

import numpy as np

from veracity.evaluation.crossval import Outcome
from veracity.training.loop import CURVES, History

LAST_EPOCHS = 100  # Jiang averages the test accuracy over these
ERROR_EDGES = np.linspace(0, 3, 31)  # of the histograms of cross-entropy; larger errors join the last bin


def watched_accuracies(history: History) -> np.ndarray:
    return history.curves[:, CURVES.index("test_accuracy")]


def describe_training(outcome: Outcome) -> dict[str, Any]:
    """The scores that papers report beside the last epoch's, and what was removed from training."""
    histories = [fit.history for fit in outcome.fits if fit.history]
    if not histories:
        return {}
    description: dict[str, Any] = {
        "best_epoch_accuracy": float(np.mean([watched_accuracies(history).max() for history in histories])),
        "last_100_epochs_accuracy": float(np.mean([_late_accuracy(history) for history in histories])),
    }
    if any(history.removals or history.halted for history in histories):
        description["removal"] = _describe_removal(outcome, histories)
    return description


def learning_curves(outcome: Outcome, epochs: int) -> dict[str, list[float]]:
    """Means over the fits, by epoch. A fit that halted keeps its last values."""
    histories = [fit.history for fit in outcome.fits if fit.history]
    curves = np.mean([np.pad(h.curves, ((0, epochs - len(h.curves)), (0, 0)), "edge") for h in histories], axis=0)
    removed = np.zeros(epochs)
    for history in histories:
        for removal in history.removals:
            removed[removal.epoch - 1] += len(removal.rows) / len(histories)
    return dict(zip(CURVES, curves.T.tolist(), strict=True)) | {"removed": removed.tolist()}


def error_histograms(outcome: Outcome) -> dict[str, list[int]]:
    """Counts of the training errors at each fit's first removal, and at its last if that is another."""
    removals = [fit.history.removals for fit in outcome.fits if fit.history and fit.history.removals]
    moments = {"first": [each[0] for each in removals], "last": [each[-1] for each in removals if len(each) > 1]}
    return {
        moment: count_errors(np.concatenate([removal.errors for removal in chosen]))
        for moment, chosen in moments.items()
        if chosen
    }


def count_errors(errors: np.ndarray) -> list[int]:
    return np.histogram(errors.clip(0, ERROR_EDGES[-1]), ERROR_EDGES)[0].tolist()


def removed_rows(history: History) -> np.ndarray:
    return np.concatenate([np.empty(0, int), *(removal.rows for removal in history.removals)])


def _late_accuracy(history: History) -> float:
    """A fit that halted stays as it was."""
    return float(watched_accuracies(history)[-1 if history.halted else -LAST_EPOCHS :].mean())


def _describe_removal(outcome: Outcome, histories: list[History]) -> dict[str, Any]:
    starts = [history.removals[0].epoch for history in histories if history.removals]
    halts = [history.halted for history in histories if history.halted]
    removed = [removed_rows(history) for history in histories]
    description = {
        "fits_with_removal": len(starts),
        "first_epoch": float(np.median(starts)) if starts else None,
        "removals_per_fit": float(np.mean([len(history.removals) for history in histories])),
        "trials_removed_per_fit": float(np.mean([len(rows) for rows in removed])),
        "fits_halted": len(halts),
        "halt_epoch": float(np.median(halts)) if halts else None,
    }
    if flipped := sum(len(fit.flipped) for fit in outcome.fits):
        caught = sum(np.isin(rows, fit.flipped).sum() for rows, fit in zip(removed, outcome.fits, strict=True))
        total = sum(map(len, removed))
        description |= {"precision": float(caught / total) if total else None, "recall": float(caught / flipped)}
    return description
