"""What the neural models share: their common settings, and training through the one loop."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from veracity.models.base import Fit, Model, Task
from veracity.nn.jobs import Job, Recipe
from veracity.nn.loop import Curator, Trained, predict, train
from veracity.nn.weights import Weights
from veracity.params import Section
from veracity.sequences import Sequences


class NetworkParams(Section):
    hidden: int = Field(ge=1, le=1024)
    learning_rate: float = Field(gt=0)
    batch: int = Field(ge=1)
    epochs: int = Field(ge=1, le=100_000)


@dataclass(frozen=True, kw_only=True)
class TaskAtWidth(Task):
    """A fit with a width of its own. It still trains together with the others."""

    hidden: int


class Network(Model):
    """A subclass writes `recipe`, `hidden`, `encode` and `new_weights`."""

    @property
    @abstractmethod
    def recipe(self) -> Recipe: ...

    @property
    @abstractmethod
    def hidden(self) -> int:
        """The units in each layer."""

    @abstractmethod
    def new_weights(self, inputs: Sequences, task: Task, hidden: int) -> Weights: ...

    def curator(self) -> Curator | None:
        """A new one for each stack of fits."""
        return None

    def feed(self, weights: Weights, inputs: Sequences) -> Sequences:
        """What the network is given, if something fitted in `new_weights` stands before it."""
        return inputs

    @property
    def trains_together(self) -> bool:
        return self.device != "cpu"

    def job(self, inputs: Sequences, task: Task, weights: Weights) -> Job:
        return Job(weights, self.feed(weights, inputs), task.rows, task.design.labels, task.rng, task.watched)

    def train(self, inputs: Sequences, tasks: Sequence[Task]) -> list[Fit]:
        jobs = []
        for task in tasks:
            hidden = task.hidden if isinstance(task, TaskAtWidth) else self.hidden
            jobs.append(self.job(inputs, task, self.new_weights(inputs, task, hidden)))
        return [Fit(*trained) for trained in self.train_jobs(jobs)]

    def train_jobs(self, jobs: Sequence[Job]) -> list[Trained]:
        return train(jobs, self.recipe, self.device, self.curator)

    def apply(self, weights: Weights, inputs: Sequences, rows: np.ndarray) -> np.ndarray:
        # One pass through one network is too little work for a GPU, whichever device trained it.
        from veracity.nn.kernels.networks import open_compiled

        return _probabilities(open_compiled(weights, self.feed(weights, inputs)).predict(rows))

    def apply_each(self, fits: Sequence[Fit], inputs: Sequences, rows: Sequence[np.ndarray]) -> list[np.ndarray]:
        pairs = zip((fit.weights for fit in fits), rows, strict=True)
        if not self.trains_together:
            return [self.apply(weights, inputs, its_rows) for weights, its_rows in pairs]
        jobs = [
            Job(weights, self.feed(weights, inputs), its_rows, np.zeros_like(its_rows)) for weights, its_rows in pairs
        ]
        return [_probabilities(each) for each in predict(jobs, self.recipe, self.device)]


def _probabilities(logs: np.ndarray) -> np.ndarray:
    return np.exp(logs, dtype=float).astype(np.float32)  # rounded, for the same bits on every processor
