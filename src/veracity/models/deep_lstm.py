"""Jiang's deep LSTM: stacked layers that read one frame a step."""

import numpy as np
from pydantic import Field

from veracity.models.base import Task
from veracity.models.network import Network, NetworkParams
from veracity.networks.weights import Weights, new_lstm
from veracity.sequences import Sequences
from veracity.signals.dataset import Dataset, Examples, ProtocolName
from veracity.training.engine import Recipe

_PAPER_FOLDS = 10  # so that each split is a random 90/10


class DeepLstmParams(NetworkParams):
    layers: int = Field(ge=1, le=16)
    dropout: float = Field(ge=0, lt=1)
    frames: int = Field(ge=1)
    strict_splits: int = Field(ge=1)
    paper_splits: int = Field(ge=1)


class DeepLstm(Network):
    title = "Deep LSTM"
    summary = "Jiang's stacked LSTM, which reads a frame a step and is trained by Adagrad"
    deep_lstm: DeepLstmParams

    @property
    def recipe(self) -> Recipe:
        params = self.deep_lstm
        return Recipe("adagrad", params.learning_rate, params.batch, params.epochs, params.dropout)

    def examples(self, dataset: Dataset, protocol: ProtocolName) -> Examples:
        design, traces = dataset.design, list(dataset.pupil)
        if protocol == "paper":
            trials, eyes = np.nonzero(dataset.eyes_used)
            design = design.take(trials)
            traces = [dataset.eyes[trial][:, [eye]] for trial, eye in zip(trials.tolist(), eyes, strict=True)]
        # As in the paper, the network reads the padding too. None is added past the longest trial.
        frames = min(self.deep_lstm.frames, max(map(len, traces)))
        padded = (np.pad(trace[:frames, 0], (0, max(frames - len(trace), 0))) for trace in traces)
        return Examples(design, Sequences.of(padded))

    def new_weights(self, task: Task) -> Weights:
        widths = [self.deep_lstm.hidden] * self.deep_lstm.layers
        return new_lstm(1, widths, len(task.examples.design.classes), task.rng("weights"))

    def own_splits(self, protocol: ProtocolName) -> tuple[int | None, int]:
        if protocol == "paper":
            return _PAPER_FOLDS, self.deep_lstm.paper_splits
        return None, self.deep_lstm.strict_splits
