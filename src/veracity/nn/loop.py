"""The training loop: orders, removal of trials, halting and history, for a stack of fits on any engine."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np

from veracity.nn.engine import stack_size
from veracity.nn.history import Diverged, History, Removal
from veracity.nn.jobs import Job, Plan, Recipe
from veracity.nn.stack import Stack
from veracity.nn.weights import Weights

T = TypeVar("T")
Trained = tuple[Weights, History]

PLANNED = 2**15  # rows of one fit whose order is drawn at once
_DIVERGED = 10  # a last epoch's loss this many times that of guessing is no longer learning


@dataclass(frozen=True)
class Decision:
    """Each is None where it holds for no fit."""

    halt: np.ndarray | None = None  # (fits,)
    judged: np.ndarray | None = None  # (fits,) those that have a removal now, though it may take no row
    remove: np.ndarray | None = None  # (fits, rows) what they leave out from now on


class Curator(Protocol):
    """Watches one stack's training errors, and may remove rows or halt fits. It never sees a test row."""

    def after_epoch(self, epoch: int, errors: np.ndarray, labels: np.ndarray, kept: np.ndarray) -> Decision:
        """`epoch` counts from 1, and the arrays are (fits, rows). Only the `kept` rows are still in training."""


def spare_each_class(remove: np.ndarray, errors: np.ndarray, labels: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """A class that a removal would empty keeps its row of least error. All are (fits, rows)."""
    remove = remove.copy()
    for label in range(labels.max() + 1):
        members = kept & (labels == label)
        emptied = np.flatnonzero(~(members & ~remove).any(axis=1) & members.any(axis=1))
        remove[emptied, np.where(members, errors, np.inf)[emptied].argmin(axis=1)] = False
    return remove


def train(
    jobs: Sequence[Job], recipe: Recipe, device: str = "cpu", curator: Callable[[], Curator | None] = lambda: None
) -> list[Trained]:
    """Train these fits. Each gives the same result, but for rounding, whichever others it is trained with."""

    def train_stack(stack: Stack) -> list[Trained]:
        loop = Loop(stack, recipe.epochs, curator())
        orders, dropouts = zip(*(job.rng("batches").spawn(2) for job in stack.jobs), strict=True)
        stack.engine.start(stack.initial_weights, dropouts)
        for plan in plans(stack, recipe.epochs, orders):
            loop.run(plan)
            if not loop.kept.any():
                break
        return list(zip(stack.unstack(loop.checked_weights()), loop.histories(), strict=True))

    return in_stacks(train_stack, jobs, recipe, device)


def predict(jobs: Sequence[Job], recipe: Recipe, device: str) -> list[np.ndarray]:
    """The (rows, classes) log-probabilities that each job's weights give its `rows`."""

    def predict_stack(stack: Stack) -> list[np.ndarray]:
        stack.engine.start(stack.initial_weights, [])
        return [each[:size] for each, size in zip(stack.engine.predict(), stack.sizes, strict=True)]

    return in_stacks(predict_stack, jobs, replace(recipe, dropout=0), device)


def in_stacks(work: Callable[[Stack], list[T]], jobs: Sequence[Job], recipe: Recipe, device: str) -> list[T]:
    """`work`'s result for each job, from as few stacks as the device has room for."""
    results: list[T] = []
    size = stack_size(jobs, recipe, device) if jobs else 1
    for start in range(0, len(jobs), size):
        try:
            results += work(Stack(jobs[start : start + size], recipe, device))
        except Diverged as error:
            error.fit += start
            raise
    return results


def plans(stack: Stack, epochs: int, rngs: Sequence[np.random.Generator]) -> Iterator[Plan]:
    """Every row in a new order for each epoch, many epochs at a time."""
    at_once = max(PLANNED // stack.real.shape[1], 1)
    return stack.ahead(shuffle(stack, min(at_once, epochs - done), rngs) for done in range(0, epochs, at_once))


def shuffle(stack: Stack, epochs: int, rngs: Sequence[np.random.Generator]) -> Plan:
    orders = np.empty((epochs, *stack.real.shape), np.int32)

    def draw(fit: int) -> None:
        places = np.tile(np.arange(orders.shape[2]), (epochs, 1))
        real = places[:, : stack.sizes[fit]]
        rngs[fit].permuted(real, axis=1, out=real)
        orders[:, fit] = places

    stack.for_each(draw)
    return Plan(orders, np.tile(stack.sizes, (epochs, 1)))


def only(orders: np.ndarray, shown: np.ndarray) -> Plan:
    """The entries of `orders` that are `shown`. They meet in the same order as they would among the others."""
    counts, packed = shown.sum(axis=2), np.zeros_like(orders)
    packed[np.arange(orders.shape[2]) < counts[:, :, None]] = orders[shown]
    return Plan(packed, counts)


class Loop:
    """The epochs that a stack has run, and which of its rows and fits are still in training."""

    def __init__(self, stack: Stack, epochs: int, curator: Curator | None = None) -> None:
        self.stack, self.curator, self.epoch = stack, curator, 0
        self.kept, self.whole = stack.real.copy(), True
        self.totals, self.counts = np.zeros((epochs, len(stack), 2)), np.zeros((epochs, len(stack)), int)
        most_watched = max(0 if job.watched is None else len(job.watched) for job in stack.jobs)
        self.watched = np.empty((epochs, len(stack), most_watched, stack.classes), np.float32)
        self.removals: list[list[Removal]] = [[] for _ in stack.jobs]
        self.halted = np.zeros(len(stack), int)

    def run(self, plan: Plan) -> None:
        start = self.epoch
        if self.curator is None:
            self._train(plan)
        else:
            self._curate(plan, self.curator)
        lost = ~np.isfinite(self.totals[start : self.epoch, :, 0])
        if lost.any():
            epoch, fit = np.argwhere(lost)[0].tolist()
            loss = self.totals[start + epoch, fit, 0]
            raise Diverged(f"training diverged: the loss is {loss} at epoch {start + epoch + 1}", fit)

    def checked_weights(self) -> Weights:
        """The stack's weights now, unless a fit has diverged."""
        weights, last = self.stack.engine.weights(), (self._epochs_run - 1, np.arange(len(self.stack)))
        losses, guessing = self.totals[last][:, 0] / self.counts[last].clip(1), np.log(self.stack.classes)
        finite = np.all([np.isfinite(array).reshape(len(array), -1).all(axis=1) for array in weights.values()], axis=0)
        for fit in np.flatnonzero(~finite | (losses > _DIVERGED * guessing)).tolist():
            ending = f"the loss ends at {losses[fit]:.3g}, where guessing gives {guessing:.2f}"
            raise Diverged(f"training diverged: {ending}", fit)
        return weights

    def histories(self) -> list[History]:
        means = self.totals / self.counts.clip(1)[:, :, None]
        return [
            History(
                means[:epochs, fit],
                None if job.watched is None else self.watched[:epochs, fit, : len(job.watched)],
                self.removals[fit],
                int(self.halted[fit]) or None,
            )
            for fit, (job, epochs) in enumerate(zip(self.stack.jobs, self._epochs_run, strict=True))
        ]

    @property
    def _epochs_run(self) -> np.ndarray:
        return np.where(self.halted, self.halted, self.epoch)

    def _train(self, plan: Plan) -> None:
        epochs = slice(self.epoch, self.epoch + len(plan.orders))
        self.totals[epochs], self.watched[epochs] = self.stack.engine.train(plan)
        self.counts[epochs], self.epoch = plan.counts, epochs.stop

    def _curate(self, plan: Plan, curator: Curator) -> None:
        starts = np.arange(0, self.kept.size, self.kept.shape[1])[:, None]
        for orders, counts in zip(plan.orders[:, None], plan.counts[:, None], strict=True):
            self._train(Plan(orders, counts) if self.whole else only(orders, self.kept.take(starts + orders)))
            errors = self.stack.engine.errors()
            decision = curator.after_epoch(self.epoch, errors, self.stack.labels, self.kept)
            if decision.judged is not None and decision.remove is not None:
                for fit in np.flatnonzero(decision.judged).tolist():
                    rows = self.stack.jobs[fit].rows[np.flatnonzero(decision.remove[fit])]
                    self.removals[fit].append(Removal(self.epoch, rows, errors[fit, self.kept[fit]]))
                self.kept, self.whole = self.kept & ~decision.remove, False
            if decision.halt is not None:
                self.halted[decision.halt], self.kept[decision.halt], self.whole = self.epoch, False, False
                if self.halted.all():
                    return
