"""What the neural models share: their common settings, and training through the one loop."""

from abc import abstractmethod
from typing import Self

import numpy as np
from pydantic import Field

from veracity.models.base import Fit, Model, Task
from veracity.networks.weights import Weights
from veracity.params import Section
from veracity.sequences import Sequences
from veracity.training.engine import Recipe, open_engine
from veracity.training.loop import Curator, train


class NetworkParams(Section):
    hidden: int = Field(ge=1, le=1024)
    learning_rate: float = Field(gt=0)
    batch: int = Field(ge=1)
    epochs: int = Field(ge=1, le=100_000)


class Network(Model):
    @property
    @abstractmethod
    def recipe(self) -> Recipe: ...

    @abstractmethod
    def new_weights(self, task: Task) -> Weights: ...

    def curator(self, task: Task) -> Curator | None:
        return None

    def feed(self, weights: Weights, inputs: Sequences) -> Sequences:
        """What the network is given, if something fitted in `new_weights` stands before it."""
        return inputs

    def fit(self, task: Task) -> Fit:
        weights = self.new_weights(task)
        engine = open_engine(weights, self.feed(weights, task.examples.inputs), task.device)
        labels, watched = task.examples.design.labels, task.test if task.curves else None
        history = train(engine, labels, task.train, self.recipe, task.rng("batches"), self.curator(task), watched)
        return Fit(weights | engine.weights(), history)

    def predict(self, weights: Weights, inputs: Sequences, rows: np.ndarray, device: str) -> np.ndarray:
        return np.exp(open_engine(weights, self.feed(weights, inputs), device).predict(rows))

    def changed(self, section: str, **values: object) -> Self:
        """The same model with other values in one section."""
        return self.model_copy(update={section: getattr(self, section).model_copy(update=values)})
