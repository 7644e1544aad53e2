"""Epochs of a whole stack in torch.

A step and a look at the watched rows read and write fixed tensors, and ask the host for nothing. So each can be
a CUDA graph, and the host waits only at the end of a plan.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod

import numpy as np
import torch
from torch import Tensor

from veracity.nn.jobs import Job, Plan, Recipe
from veracity.nn.stacked import networks, recurrence
from veracity.nn.stacked.device import PREDICTED_AT_ONCE, open_device, replayable
from veracity.nn.stacked.examples import Examples
from veracity.nn.stacked.optimisers import OPTIMISERS
from veracity.nn.weights import Weights, is_lstm, smallest_batch


class TorchStack:
    def __init__(self, jobs: Sequence[Job], weights: Weights, recipe: Recipe, device: str) -> None:
        self.device, self.recipe = open_device(device), recipe
        self.examples, self.smallest = Examples(jobs, self.device), smallest_batch(weights)
        (fits, rows), (_, classes, width) = self.examples.rows.shape, weights["output.weight"].shape
        zeros, whole = partial(torch.zeros, device=self.device), torch.int64

        # All that is learnt is one matrix, so that the optimiser is a few large operations.
        self.shapes = {name: array.shape[1:] for name, array in weights.items() if "running" not in name}
        self.running = {name: zeros(array.shape) for name, array in weights.items() if "running" in name}
        self.matrix = zeros(fits, sum(map(prod, self.shapes.values())))
        self.moments, self.steps_taken, self.seeds = (
            zeros(2, *self.matrix.shape),
            zeros(fits, 1),
            zeros(fits, 1, dtype=whole),
        )
        self.recur: recurrence.Recurrence | None = recurrence.plain if is_lstm(weights) else None
        optimisers = OPTIMISERS
        if self.recur and recurrence.suits_triton(self.device, width):
            from veracity.nn.stacked import triton_adam, triton_recurrence

            self.recur, optimisers = triton_recurrence.TritonRecurrence.apply, OPTIMISERS | {"adam": triton_adam.adam}
        self.optimise = optimisers[recipe.optimiser]
        self.dropout = networks.Dropout(recipe.dropout, self.seeds, self.steps_taken, width) if recipe.dropout else None

        # The epoch under way.
        self.order, self.count, self.done = (
            zeros(fits, rows, dtype=whole),
            zeros(fits, 1, dtype=whole),
            zeros(1, dtype=whole),
        )
        self.slots = torch.arange(min(recipe.batch + self.smallest - 1, rows), device=self.device)
        self.totals, self.watched = zeros(fits, 2), zeros(*self.examples.watched.shape, classes)
        self.last_errors = zeros(fits, rows + 1)  # a batch's empty slots write to the last column
        self.jitter: Tensor | None = None
        self.graphs: tuple[Callable[[], None], Callable[[], None]] | None = None

    def start(self, weights: Weights, rngs: Sequence[np.random.Generator]) -> None:
        for name, tensor in self._named(self.matrix).items():
            tensor.copy_(torch.from_numpy(weights[name]))
        self.moments.zero_()
        self.steps_taken.zero_()
        if self.dropout:
            self.seeds.copy_(torch.tensor([[rng.integers(2**62)] for rng in rngs]))

    def train(self, plan: Plan) -> tuple[np.ndarray, np.ndarray]:
        step, watch = self.graphs = self.graphs or self._capture(plan)
        orders, counts = (torch.from_numpy(array).to(self.device) for array in (plan.orders, plan.counts))
        totals, watched = (each.new_empty(len(orders), *each.shape) for each in (self.totals, self.watched))
        for epoch, most in enumerate(plan.counts.max(axis=1).tolist()):
            self.order.copy_(orders[epoch])
            self.count.copy_(counts[epoch, :, None])
            if self.jitter is not None and plan.jitter is not None:
                self.jitter.copy_(torch.from_numpy(plan.jitter[epoch]))
            self.done.zero_()
            self.totals.zero_()
            for _ in range(0, most - self.smallest + 1, self.recipe.batch):
                step()
            watch()
            totals[epoch], watched[epoch] = self.totals, self.watched
        return _to_host(totals), _to_host(watched)

    def errors(self) -> np.ndarray:
        return _to_host(self.last_errors[:, :-1])

    def predict(self) -> np.ndarray:
        return _to_host(self._predict(self.examples.rows))

    def weights(self) -> Weights:
        return {name: _to_host(tensor) for name, tensor in self._named(self.matrix).items()}

    def _capture(self, plan: Plan) -> tuple[Callable[[], None], Callable[[], None]]:
        """A stack's plans all have jitter, or none has. Every count is still zero, so rehearsals change no weight."""
        if plan.jitter is not None:
            self.jitter = torch.zeros(plan.jitter.shape[1:], device=self.device)
        watch = replayable(self._watch, self.device) if self.watched.numel() else lambda: None
        return replayable(self._step, self.device), watch

    def _step(self) -> None:
        """Train each fit on its next batch, if it has one. A remainder that is too small joins the batch before it."""
        examples, batch, left = self.examples, self.recipe.batch, self.count - self.done
        size = torch.where(left >= batch + self.smallest, batch, left) * (left >= self.smallest)
        live, active = self.slots < size, (size > 0).float()
        places = self.order.index_select(1, (self.done + self.slots).clamp(max=self.order.shape[1] - 1))
        (inputs, lengths), labels = examples.take(examples.rows.gather(1, places)), examples.labels.gather(1, places)
        if self.jitter is not None:
            inputs = examples.jittered(inputs, places, lengths, self.jitter)

        with torch.enable_grad():
            matrix = self.matrix.detach().requires_grad_()
            log_probabilities = self._forward(matrix, inputs, lengths, live)
            errors = -log_probabilities.gather(2, labels[:, :, None])[:, :, 0] * live
            (gradient,) = torch.autograd.grad((errors / size.clamp(min=1)).sum(), matrix)
        self.steps_taken += active
        self.optimise(self.matrix, gradient, self.moments, self.recipe.learning_rate, self.steps_taken, active)

        errors, right = errors.detach(), (log_probabilities.argmax(2) == labels) & live
        self.totals += torch.stack([errors, right.float()], dim=2).sum(1)
        self.last_errors.scatter_(1, torch.where(live, places, self.order.shape[1]), errors)
        self.done += batch

    def _watch(self) -> None:
        self.watched.copy_(self._predict(self.examples.watched))

    def _predict(self, rows: Tensor) -> Tensor:
        batches = rows.split(PREDICTED_AT_ONCE, dim=1)
        return torch.cat([self._forward(self.matrix, *self.examples.take(batch), None) for batch in batches], dim=1)

    def _forward(self, matrix: Tensor, inputs: Tensor, lengths: Tensor, live: Tensor | None) -> Tensor:
        """`live` is None outside training."""
        if self.recur is None:
            return networks.fcnn(self._named(matrix), inputs[:, 0], live)
        return networks.lstm(self._named(matrix), inputs, lengths, self.recur, None if live is None else self.dropout)

    def _named(self, matrix: Tensor) -> networks.Tensors:
        parts = zip(self.shapes.items(), matrix.split([*map(prod, self.shapes.values())], dim=1), strict=True)
        return {name: part.unflatten(1, shape) for (name, shape), part in parts} | self.running


def _to_host(tensor: Tensor) -> np.ndarray:
    return tensor.to("cpu", copy=True).numpy()
