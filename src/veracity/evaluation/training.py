"""What happened while a network trained, summed over a cross-validation's fits."""

import numpy as np

from veracity.evaluation.results import CURVES, CrossValidation, FoldResult
from veracity.nn.history import LAST_EPOCHS
from veracity.params import Section

ERROR_EDGES = np.linspace(0, 3, 31)  # of the histograms of cross-entropy; larger errors join the last bin


class Removals(Section):
    """Epochs are medians. The last two are set only when labels were flipped on purpose."""

    fits_with_removal: int
    first_epoch: float | None
    removals_per_fit: float
    trials_removed_per_fit: float
    fits_halted: int
    halt_epoch: float | None
    precision: float | None = None
    recall: float | None = None

    @classmethod
    def of(cls, folds: list[FoldResult]) -> "Removals":
        starts = [fold.removals[0].epoch for fold in folds if fold.removals]
        halts = [fold.halted for fold in folds if fold.halted]
        removed = [np.concatenate([np.empty(0, int), *(each.rows for each in fold.removals)]) for fold in folds]
        flipped = [fold.flipped for fold in folds]
        total = sum(map(len, removed))
        caught = {}
        if wrong := sum(map(len, flipped)):
            hits = sum(np.isin(*pair).sum() for pair in zip(removed, flipped, strict=True))
            caught = {"precision": hits / total if total else None, "recall": hits / wrong}
        return cls(
            fits_with_removal=len(starts),
            first_epoch=float(np.median(starts)) if starts else None,
            removals_per_fit=sum(len(fold.removals) for fold in folds) / len(folds),
            trials_removed_per_fit=total / len(folds),
            fits_halted=len(halts),
            halt_epoch=float(np.median(halts)) if halts else None,
            **caught,
        )


class Training(Section):
    best_epoch_accuracy: float  # what papers report; it is chosen on the test trials
    last_100_epochs_accuracy: float
    removal: Removals | None
    curves: dict[str, list[float]]  # CURVES and `removed`, as means by epoch; a fit that halted keeps its last values
    errors: dict[str, list[int]]  # counts of the training errors at the fits' `first` and `last` removals

    @classmethod
    def of(cls, result: CrossValidation, epochs: int) -> "Training":
        """From a network's cross-validation with `curves`."""
        folds = result.folds
        curves = [fold.curves for fold in folds if fold.curves is not None]
        tested = [each[:, CURVES.index("test_accuracy")] for each in curves]
        late = [each[-1 if fold.halted else -LAST_EPOCHS :].mean() for each, fold in zip(tested, folds, strict=True)]
        means = np.mean([np.pad(each, ((0, epochs - len(each)), (0, 0)), "edge") for each in curves], axis=0)
        removed = np.zeros(epochs)
        for fold in folds:
            for removal in fold.removals:
                removed[removal.epoch - 1] += len(removal.rows) / len(folds)
        moments = {
            "first": [fold.removals[0].errors for fold in folds if fold.removals],
            "last": [fold.removals[-1].errors for fold in folds if len(fold.removals) > 1],
        }
        return cls(
            best_epoch_accuracy=float(np.mean([each.max() for each in tested])),
            last_100_epochs_accuracy=float(np.mean(late)),
            removal=Removals.of(folds) if any(fold.removals or fold.halted for fold in folds) else None,
            curves=dict(zip(CURVES, means.T.tolist(), strict=True)) | {"removed": removed.tolist()},
            errors={moment: count_errors(np.concatenate(errors)) for moment, errors in moments.items() if errors},
        )


def count_errors(errors: np.ndarray) -> list[int]:
    return np.histogram(errors.clip(0, ERROR_EDGES[-1]), ERROR_EDGES)[0].tolist()
