"""Jiang's deep LSTM: stacked layers that read one frame a step."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from veracity.models.base import Task
from veracity.models.network import Network, NetworkParams
from veracity.nn.jobs import Recipe
from veracity.nn.weights import Weights, new_lstm
from veracity.params import Protocol
from veracity.sequences import Sequences
from veracity.signals.features import sequences, to_windows
from veracity.study.study import Study

_PAPER_FOLDS = 10  # so that each split is a random 90/10


class DeepLstmParams(NetworkParams):
    layers: int = Field(ge=1, le=16)
    dropout: float = Field(ge=0, lt=1)
    frames: int = Field(ge=1)
    strict_splits: int = Field(ge=1)
    paper_splits: int = Field(ge=1)


class DeepLstm(Network):
    """Jiang's LSTM. A fit at its full size takes minutes on a core; this one is small.

    >>> study = vr.simulate()
    >>> DeepLstm(deep_lstm={"hidden": 8, "epochs": 1}).fit(study).predict(study[:3]).shape
    (3,)
    """

    title = "Deep LSTM"
    summary = "Jiang's stacked LSTM, which reads a frame a step and is trained by Adagrad"
    deep_lstm: DeepLstmParams

    @property
    def recipe(self) -> Recipe:
        params = self.deep_lstm
        return Recipe("adagrad", params.learning_rate, params.batch, params.epochs, params.dropout)

    @property
    def hidden(self) -> int:
        return self.deep_lstm.hidden

    def examples(self, study: Study, protocol: Protocol) -> Study:
        """Under `paper`, each usable eye is a row of its own."""
        if protocol != "paper":
            return study
        trials, eyes = np.nonzero(study.trials[["left_used", "right_used"]].to_numpy(bool))
        rows = study[trials]
        pupil = np.where(eyes[rows.owners], rows.channels["right_scaled"], rows.channels["left_scaled"])
        return replace(rows, channels={**rows.channels, "pupil": pupil})

    def encode(self, examples: Study) -> Sequences:
        # As in the paper, the network reads the padding too. None is added past the longest trial.
        traces = sequences(examples.crop(None, self.deep_lstm.frames), "pupil")
        frames = int(traces.lengths.max())
        padded = to_windows(traces, frames)
        return Sequences(padded.values.reshape(-1, 1), padded.offsets * frames)

    def new_weights(self, inputs: Sequences, task: Task, hidden: int) -> Weights:
        return new_lstm(1, [hidden] * self.deep_lstm.layers, len(task.design.classes), task.rng("weights"))

    def own_splits(self, protocol: Protocol) -> tuple[int | None, int]:
        if protocol == "paper":
            return _PAPER_FOLDS, self.deep_lstm.paper_splits
        return None, self.deep_lstm.strict_splits
