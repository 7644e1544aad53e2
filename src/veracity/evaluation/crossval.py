"""Repeated cross-validation of a model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice

import numpy as np
from pydantic import Field

from veracity.evaluation.splits import Level, deal_folds, held_out_unit
from veracity.models.base import Fit, Model, Task
from veracity.parallel import RunParams, run_all
from veracity.params import Section
from veracity.signals.dataset import PROTOCOLS, Design, Examples, ProtocolName
from veracity.training.loop import Diverged, History


class CvParams(Section):
    folds: int = Field(ge=2)
    repeats: int = Field(ge=1, le=10_000)
    protocols: list[ProtocolName] = Field(min_length=1)
    flip_labels: float = Field(ge=0, lt=0.5)

    @property
    def ordered_protocols(self) -> list[ProtocolName]:
        return [protocol for protocol in PROTOCOLS if protocol in self.protocols]


@dataclass(frozen=True)
class Split:
    repeat: int
    fold: int
    test: np.ndarray


@dataclass(frozen=True)
class Tested:
    """What one fit leaves."""

    split: Split
    probabilities: np.ndarray  # (test rows, classes)
    history: History | None
    flipped: np.ndarray  # the training rows whose labels were flipped

    @classmethod
    def of(cls, model: Model, fit: Fit, task: Task, examples: Examples, split: Split) -> "Tested":
        """`examples` has the true labels, which the task's may not."""
        flipped = np.flatnonzero(task.examples.design.labels != examples.design.labels)
        return cls(split, model.predict(fit.weights, examples.inputs, split.test, task.device), fit.history, flipped)


@dataclass(frozen=True)
class Outcome:
    design: Design
    unit: Level  # what was held out
    fits: list[Tested]


def fit_or_explain(model: Model, task: Task) -> Fit:
    """A fit that diverges stops the run: scored, it would pass for a model at chance."""
    try:
        return model.fit(task)
    except Diverged as error:
        _, repeat, fold = task.seed
        place = f"repeat {repeat + 1}, fold {fold + 1}" if len(task.test) else "on the whole study"
        raise Diverged(f"{model.title}, {place}: {error}. Lower its learning_rate in params.yaml") from None


@dataclass(frozen=True)
class Procedure:
    """How models are cross-validated. Given the same examples, all get the same splits and flips."""

    seed: int
    cv: CvParams
    run: RunParams

    def repeated(self, repeats: int) -> "Procedure":
        return replace(self, cv=self.cv.model_copy(update={"repeats": repeats}))

    def splits(self, model: Model, design: Design, protocol: ProtocolName) -> list[Split]:
        unit, own = held_out_unit(design, protocol), model.own_splits(protocol)
        if own is None:
            return [split for repeat in range(self.cv.repeats) for split in self._deal(design, unit, None, repeat)]
        endless = (split for repeat in count() for split in self._deal(design, unit, own[0], repeat))
        return list(islice(endless, own[1]))

    def task(self, examples: Examples, split: Split, curves: bool = False) -> Task:
        design = examples.design
        in_training = np.ones(len(design), bool)
        in_training[split.test] = False
        seed = self.seed, split.repeat, split.fold
        task = Task(examples, np.flatnonzero(in_training), split.test, seed, self.run.device, curves)
        if not self.cv.flip_labels:
            return task
        rng, labels, classes = task.rng("flips"), design.labels.copy(), len(design.classes)
        rows = rng.choice(task.train, round(self.cv.flip_labels * len(task.train)), replace=False)
        labels[rows] = (labels[rows] + rng.integers(1, classes, len(rows))) % classes
        return replace(task, examples=Examples(replace(design, labels=labels), examples.inputs))

    def test(self, model: Model, examples: Examples, split: Split, curves: bool = False) -> Tested:
        task = self.task(examples, split, curves)
        return Tested.of(model, fit_or_explain(model, task), task, examples, split)

    def cross_validate(
        self, model: Model, examples: Examples, protocol: ProtocolName, label: str = "", curves: bool = False
    ) -> Outcome:
        splits = self.splits(model, examples.design, protocol)
        work = partial(self.test, model, examples, curves=curves)
        fits = run_all(work, splits, self.run, label) if model.worth_workers else [work(split) for split in splits]
        return Outcome(examples.design, held_out_unit(examples.design, protocol), fits)

    def _deal(self, design: Design, unit: Level, folds: int | None, repeat: int) -> Iterator[Split]:
        rng = np.random.default_rng([self.seed, repeat, *b"folds"])
        fold_of_row = deal_folds(design, unit, folds or self.cv.folds, rng)
        return (Split(repeat, fold, np.flatnonzero(fold_of_row == fold)) for fold in range(fold_of_row.max() + 1))
