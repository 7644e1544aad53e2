"""Repeated cross-validation of any model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field, NonNegativeInt

from veracity.errors import VeracityError
from veracity.evaluation.results import CrossValidation, FoldResult, Split
from veracity.evaluation.splitters import SPLITTERS, StrictFolds
from veracity.models.base import Fit, Model, Task
from veracity.models.registry import as_model
from veracity.nn.history import Diverged, History
from veracity.parallel import Job, Result, RunParams, run_all
from veracity.params import PROTOCOLS, Params, Protocol, Section, parse
from veracity.sequences import Sequences
from veracity.study.design import Design

if TYPE_CHECKING:
    from veracity.study.study import Study


class CvParams(Section):
    folds: int = Field(ge=2)
    repeats: int = Field(ge=1, le=10_000)
    protocols: list[Protocol] = Field(min_length=1)
    flip_labels: float = Field(ge=0, lt=0.5)

    def scored_protocols(self, strict: Design) -> list[Protocol]:
        """In order. A study too small for the `strict` folds still gets its verdict, and a report that says why."""
        possible: Sequence[Protocol] = ["paper"] if StrictFolds(self.folds).obstacle(strict) else PROTOCOLS
        return [protocol for protocol in possible if protocol in self.protocols]


def cross_validate(
    study: "Study",
    model: Any = None,
    protocol: Protocol = "strict",
    params: Mapping[str, Any] | None = None,
    *,
    curves: bool = False,
    progress: str = "",
) -> CrossValidation:
    """Clean and scale the study as the `protocol` does, and score a model on trials that it did not train on.

    Parameters
    ----------
    study
        Labelled trials, as they were read or cleaned.
    model
        The name of one of ours, or any scikit-learn classifier or pipeline, which is given a (trials, frames) array
        of the scaled pupil. By default it is `save.model`.
    protocol
        `strict` or `paper`.
    params
        Changes to the values of params.yaml, such as `{"cv.repeats": 2}`.
    curves
        Whether a network is also scored after each epoch.
    progress
        The label of a progress bar, which is not shown without one.

    Returns
    -------
    Every held-out prediction, with `accuracy`, `interval`, `chance`, `balanced_accuracy`, `auc` and `predictions()`.

    >>> scores = vr.cross_validate(vr.simulate(), "linear", params={"cv.repeats": 2})
    >>> scores.interval[0] > scores.chance
    True
    """
    from veracity.models.inputs import prepared

    own = model.sections() if isinstance(model, Model) and not isinstance(params, Params) else {}
    if ignored := [key for key in params or () if key.partition(".")[0] in own]:
        raise VeracityError(f"{model!r} has settings of its own, so set {ignored[0]} on it, or give the model by name")
    params = Params.of(params)
    protocol = parse(Protocol, protocol, "cross_validate", "protocol")  # type: ignore[arg-type]
    model = as_model(model, params)
    examples = model.examples(prepared(study, protocol, params), protocol)
    return Evaluator.of(params).cross_validate(model, examples, protocol, curves=curves, progress=progress)


@dataclass(frozen=True)
class Evaluator:
    """How models are cross-validated. Given the same rows, all get the same splits and flips."""

    seed: int
    cv: CvParams
    run: RunParams

    @classmethod
    def of(cls, params: Params) -> "Evaluator":
        return cls(params.typed("seed", NonNegativeInt), params.typed("cv", CvParams), params.typed("run", RunParams))

    def splits(self, model: Model, design: Design, protocol: Protocol) -> list[Split]:
        folds, most = model.own_splits(protocol) or (None, None)
        splitter = SPLITTERS[protocol](folds or self.cv.folds, most or self.cv.repeats, self.seed)
        splits = (
            Split(repeat, fold, np.flatnonzero(fold_of_row == fold))
            for repeat, fold_of_row in enumerate(splitter.assign_folds(design))
            for fold in range(fold_of_row.max() + 1)
        )
        return list(islice(splits, most))

    def task(self, design: Design, split: Split, curves: bool = False, kept: bool = False) -> Task:
        in_training = np.ones(len(design), bool)
        in_training[split.test] = False
        rows = np.flatnonzero(in_training)
        watched = split.test if curves else None
        task = Task(rows, design.take(rows), (self.seed, split.repeat, split.fold), watched, kept)
        if not self.cv.flip_labels:
            return task
        rng = task.rng("flips")
        classes = len(design.classes)
        flipped = rng.choice(len(rows), round(self.cv.flip_labels * len(rows)), replace=False)
        labels = task.design.labels.copy()
        labels[flipped] = (labels[flipped] + rng.integers(1, classes, len(flipped))) % classes
        return replace(task, design=replace(task.design, labels=labels))

    def test(
        self, model: Model, inputs: Sequences, design: Design, splits: Sequence[Split], curves: bool = False
    ) -> list[FoldResult]:
        """Train these splits' fits together, in this process, and predict their held-out rows."""
        tasks = [self.task(design, split, curves) for split in splits]
        fits = train_or_explain(model, inputs, tasks)
        probabilities = model.apply_each(fits, inputs, [split.test for split in splits])
        return list(map(partial(fold_result, design), fits, tasks, splits, probabilities))

    def cross_validate(
        self, model: Model, examples: "Study", protocol: Protocol, *, curves: bool = False, progress: str = ""
    ) -> CrossValidation:
        design = examples.design
        inputs = model.encode(examples)
        splits = self.splits(model, design, protocol)
        work = partial(self.test, model, inputs, design, curves=curves)
        return self.collect(examples, design, protocol, self.run_splits(model, work, splits, progress))

    def collect(
        self, examples: "Study", design: Design, protocol: Protocol, folds: list[FoldResult]
    ) -> CrossValidation:
        names = examples.trials.index.to_numpy(), examples.trials["stimulus"].to_numpy(str)
        return CrossValidation(design, SPLITTERS[protocol](self.cv.folds).held_out(design), folds, *names)

    def run_splits(
        self, model: Model, work: Callable[[list[Job]], list[Result]], splits: list[Job], progress: str
    ) -> list[Result]:
        """A result for each split. `work` gets them singly, or all at once if that suits the model."""
        stacks = [splits] if model.trains_together else [[split] for split in splits]
        return [result for results in run_all(work, stacks, self.run_for(model), progress) for result in results]

    def run_for(self, model: Model) -> RunParams:
        return self.run if model.trains_together else self.run.on_cores


def train_or_explain(model: Model, inputs: Sequences, tasks: Sequence[Task]) -> list[Fit]:
    """A fit that diverges stops the run: scored, it would pass for a model at chance."""
    try:
        return model.train(inputs, tasks)
    except Diverged as error:
        task = tasks[error.fit]
        _, repeat, fold = task.seed
        place = f"repeat {repeat + 1}, fold {fold + 1}" if len(task.rows) < len(inputs) else "on the whole study"
        raise VeracityError(f"{model.title}, {place}: {error}. Lower its learning_rate in params.yaml") from None


def fold_result(design: Design, fit: Fit, task: Task, split: Split, probabilities: np.ndarray) -> FoldResult:
    """`design` has the true labels, which the task's may not."""
    flipped = task.rows[task.design.labels != design.labels[task.rows]]
    result = FoldResult(split, probabilities, flipped)
    if history := fit.history:
        curves = _curves(history, design.labels[split.test])
        return replace(result, curves=curves, removals=history.removals, halted=history.halted)
    return result


def _curves(history: History, labels: np.ndarray) -> np.ndarray | None:
    if history.watched is None:
        return None
    losses = -history.watched[:, np.arange(len(labels)), labels].mean(axis=1, dtype=float)
    return np.column_stack([history.train, losses, (history.watched.argmax(axis=2) == labels).mean(axis=1)])
