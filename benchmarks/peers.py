"""The same fits as others would write them. Each returns its test accuracy, to show that it learnt."""

from typing import Any

import torch
from torch import nn

from veracity.models.base import Task
from veracity.networks.modules import to_module
from veracity.networks.weights import Weights, layer_widths
from veracity.training.engine import Recipe


class PackedLstm(nn.Module):
    def __init__(self, inputs: int, widths: list[int], classes: int, dropout: float) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, widths[0], len(widths), batch_first=True, dropout=dropout)
        self.output = nn.Linear(widths[0], classes)

    def forward(self, steps: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        if lengths.min() == steps.shape[1]:  # the deep LSTM's are all padded to one length
            return self.output(self.lstm(steps)[1][0][-1])
        packed = nn.utils.rnn.pack_padded_sequence(steps, lengths, batch_first=True, enforce_sorted=False)
        return self.output(self.lstm(packed)[1][0][-1])


def plain_lstm(task: Task, weights: Weights, recipe: Recipe) -> float:
    """nn.LSTM, packed sequences and the default optimiser."""
    torch.manual_seed(0)
    inputs, classes = task.examples.inputs.channels, len(task.examples.design.classes)
    return _fit(PackedLstm(inputs, layer_widths(weights), classes, recipe.dropout), task, recipe)


def tuned_lstm(task: Task, weights: Weights, recipe: Recipe) -> float:
    """Padded sequences, which torch's fused kernel takes, and the fused optimiser."""
    return _fit(to_module(weights, recipe.dropout), task, recipe, fused=True)


def plain_fcnn(task: Task, weights: Weights, recipe: Recipe) -> float:
    return _fit(to_module(weights), task, recipe)


def _padded(task: Task) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    inputs = task.examples.inputs
    steps = nn.utils.rnn.pad_sequence([torch.tensor(each) for each in inputs], batch_first=True)
    return steps, torch.tensor(inputs.lengths), torch.tensor(task.examples.design.labels)


def _fit(module: nn.Module, task: Task, recipe: Recipe, **options: Any) -> float:
    (steps, lengths, labels), rng = _padded(task), task.rng("batches")
    kind = torch.optim.Adam if recipe.optimiser == "adam" else torch.optim.Adagrad
    optimiser = kind(module.train().parameters(), recipe.learning_rate, **options)
    for _ in range(recipe.epochs):
        for batch in torch.tensor(rng.permutation(task.train)).split(recipe.batch):
            optimiser.zero_grad()
            nn.functional.cross_entropy(module(steps[batch], lengths[batch]), labels[batch]).backward()
            optimiser.step()
    answers = module.eval()(steps[task.test], lengths[task.test]).argmax(1)
    return (answers == labels[task.test]).float().mean().item()
