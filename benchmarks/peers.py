"""The same fits as others would write them. Each returns its answers for the watched rows, to show that it learnt."""

from typing import Any

import numpy as np
import torch
from torch import nn

from veracity.nn.jobs import Job, Recipe
from veracity.nn.modules import to_module
from veracity.nn.weights import layer_widths


class PackedLstm(nn.Module):
    def __init__(self, inputs: int, widths: list[int], classes: int, dropout: float) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, widths[0], len(widths), batch_first=True, dropout=dropout)
        self.output = nn.Sequential(nn.Dropout(dropout), nn.Linear(widths[0], classes))

    def forward(self, steps: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        if lengths.min() == steps.shape[1]:  # the deep LSTM's are all padded to one length
            return self.output(self.lstm(steps)[1][0][-1])
        packed = nn.utils.rnn.pack_padded_sequence(steps, lengths, batch_first=True, enforce_sorted=False)
        return self.output(self.lstm(packed)[1][0][-1])


def plain_lstm(job: Job, recipe: Recipe) -> np.ndarray:
    """nn.LSTM, packed sequences and the default optimiser."""
    torch.manual_seed(0)
    inputs, classes = job.inputs.channels, len(job.weights["output.bias"])
    return _fit(PackedLstm(inputs, layer_widths(job.weights), classes, recipe.dropout), job, recipe)


def tuned_lstm(job: Job, recipe: Recipe) -> np.ndarray:
    """Padded sequences, which torch's fused kernel takes, and the fused optimiser."""
    return _fit(to_module(job.weights, recipe.dropout), job, recipe, fused=True)


def plain_fcnn(job: Job, recipe: Recipe) -> np.ndarray:
    return _fit(to_module(job.weights), job, recipe)


def labels_by_row(job: Job) -> np.ndarray:
    labels = np.zeros(len(job.inputs), np.int64)
    labels[job.rows] = job.labels
    return labels


def _fit(module: nn.Module, job: Job, recipe: Recipe, **options: Any) -> np.ndarray:
    steps = nn.utils.rnn.pad_sequence([torch.tensor(each) for each in job.inputs], batch_first=True)
    lengths, labels, rng = torch.tensor(job.inputs.lengths), torch.tensor(labels_by_row(job)), job.rng("batches")
    kind = torch.optim.Adam if recipe.optimiser == "adam" else torch.optim.Adagrad
    optimiser = kind(module.train().parameters(), recipe.learning_rate, **options)
    for _ in range(recipe.epochs):
        for batch in torch.tensor(rng.permutation(job.rows)).split(recipe.batch):
            optimiser.zero_grad()
            nn.functional.cross_entropy(module(steps[batch], lengths[batch]), labels[batch]).backward()
            optimiser.step()
    return module.eval()(steps[job.watched], lengths[job.watched]).argmax(1).numpy()
