"""The training loop: batches, removal of trials, halting and history, for every network and engine."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from veracity.errors import VeracityError
from veracity.training.engine import Engine, Recipe

CURVES = ("train_loss", "train_accuracy", "test_loss", "test_accuracy")
_DIVERGED = 10  # a last epoch's loss this many times that of guessing is no longer learning


class Diverged(VeracityError):
    pass


@dataclass(frozen=True)
class Decision:
    remove: np.ndarray | None = None  # which of the rows shown to leave out from now on
    halt: bool = False


class Curator(Protocol):
    """Watches the training rows' errors, and may remove rows or halt. It never sees a test row."""

    def after_epoch(self, epoch: int, errors: np.ndarray, labels: np.ndarray) -> Decision:
        """`epoch` counts from 1. `errors` is the cross-entropy of each row still in training."""


@dataclass(frozen=True)
class Removal:
    epoch: int
    rows: np.ndarray  # those removed
    errors: np.ndarray  # the cross-entropy of all the rows that were judged


@dataclass
class History:
    curves: np.ndarray  # (epochs run, CURVES); the test columns are NaN when no rows were watched
    removals: list[Removal] = field(default_factory=list)
    halted: int | None = None


def train(
    engine: Engine,
    labels: np.ndarray,
    rows: np.ndarray,
    recipe: Recipe,
    rng: np.random.Generator,
    curator: Curator | None = None,
    watched: np.ndarray | None = None,
) -> History:
    """Train on `rows`. The `watched` rows are scored after each epoch, for the history alone."""
    if len(rows) < engine.smallest_batch:
        raise VeracityError(f"{len(rows)} training trials are too few for this network")
    order_rng, dropout_rng = rng.spawn(2)
    engine.start_training(labels, recipe, dropout_rng)
    history = History(np.full((recipe.epochs, len(CURVES)), np.nan))
    kept, in_training = rows, np.ones(len(labels), bool)
    for epoch in range(1, recipe.epochs + 1):
        # Removed rows are shuffled too, so that the others meet in the same order as without a curator.
        order = order_rng.permutation(rows)
        batches = split_batches(order[in_training[order]], recipe.batch, engine.smallest_batch)
        log_probabilities = engine.train_epoch(batches).take(kept, axis=0)
        errors, loss, accuracy = _score(log_probabilities, labels[kept])
        history.curves[epoch - 1, :2] = loss, accuracy
        if not loss < np.inf:
            raise Diverged(f"training diverged: the loss is {loss} at epoch {epoch}")
        if watched is not None:
            history.curves[epoch - 1, 2:] = _score(engine.predict(watched), labels[watched])[1:]
        if curator is None:
            continue
        decision = curator.after_epoch(epoch, errors, labels[kept])
        if decision.halt:
            history.halted, history.curves = epoch, history.curves[:epoch]
            break
        if decision.remove is not None:
            history.removals.append(Removal(epoch, kept[decision.remove], errors))
            in_training[kept[decision.remove]] = False
            kept = kept[~decision.remove]
    guessing = np.log(log_probabilities.shape[1])
    if loss > _DIVERGED * guessing or not all(np.isfinite(array).all() for array in engine.weights().values()):
        raise Diverged(f"training diverged: the loss ends at {loss:.3g}, where guessing gives {guessing:.2f}")
    return history


def split_batches(order: np.ndarray, size: int, smallest: int) -> list[np.ndarray]:
    """Consecutive batches of `size`. A remainder under `smallest` joins the batch before it."""
    starts = range(0, len(order) - smallest + 1, size)
    return [order[start : start + size] for start in starts[:-1]] + [order[starts[-1] :]]


def _score(log_probabilities: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, float, float]:
    errors = -log_probabilities[np.arange(len(labels)), labels]
    correct = np.count_nonzero(log_probabilities.argmax(axis=1) == labels)
    return errors, float(errors.sum()) / len(labels), correct / len(labels)
