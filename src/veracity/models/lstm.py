"""Rong's LSTM: one layer that reads the pupil a window at a time."""

from pydantic import Field

from veracity.models.base import Task
from veracity.models.network import Network, NetworkParams
from veracity.nn.jobs import Recipe
from veracity.nn.weights import Weights, new_lstm
from veracity.params import Section
from veracity.sequences import Sequences
from veracity.signals.features import sequences, to_windows
from veracity.study.study import Study


class ReshapeParams(Section):
    window: int = Field(ge=1, le=10_000)


class Lstm(Network):
    """Rong's LSTM. It reads `reshape.window` frames a step, and classifies a trial at its last step.

    >>> study = vr.simulate()
    >>> Lstm(lstm={"epochs": 5}, reshape={"window": 10}).fit(study).predict_proba(study[:3]).shape
    (3, 2)
    """

    title = "LSTM"
    summary = "Rong's LSTM, which reads {window} frames a step and is trained by Adam"
    lstm: NetworkParams
    reshape: ReshapeParams

    @property
    def recipe(self) -> Recipe:
        return Recipe("adam", self.lstm.learning_rate, self.lstm.batch, self.lstm.epochs)

    @property
    def hidden(self) -> int:
        return self.lstm.hidden

    def encode(self, examples: Study) -> Sequences:
        return to_windows(sequences(examples, "pupil"), self.reshape.window)

    def new_weights(self, inputs: Sequences, task: Task, hidden: int) -> Weights:
        return new_lstm(inputs.channels, [hidden], len(task.design.classes), task.rng("weights"))
