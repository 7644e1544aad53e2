"""Rong's LSTM: one layer that reads the pupil a window at a time."""

from veracity.models.base import Task
from veracity.models.network import Network, NetworkParams
from veracity.networks.weights import Weights, new_lstm
from veracity.signals.dataset import Dataset, Examples, ProtocolName
from veracity.training.engine import Recipe


class Lstm(Network):
    title = "LSTM"
    summary = "Rong's LSTM, which reads {window} frames a step and is trained by Adam"
    lstm: NetworkParams

    @property
    def recipe(self) -> Recipe:
        return Recipe("adam", self.lstm.learning_rate, self.lstm.batch, self.lstm.epochs)

    def examples(self, dataset: Dataset, protocol: ProtocolName) -> Examples:
        return Examples(dataset.design, dataset.windows)

    def new_weights(self, task: Task) -> Weights:
        classes = len(task.examples.design.classes)
        return new_lstm(task.examples.inputs.channels, [self.lstm.hidden], classes, task.rng("weights"))
