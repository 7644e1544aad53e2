"""Training in short rounds, between which the network forgets what it cannot learn again."""

from math import ceil

import numpy as np
from pydantic import Field

from veracity.nn.jitter import Jitter
from veracity.nn.jobs import Plan
from veracity.nn.loop import Loop, Trained, only, shuffle
from veracity.nn.stack import Stack
from veracity.nn.weights import Weights
from veracity.params import Section


class RobustParams(Section):
    learning_rate: float = Field(gt=0)
    round: int = Field(ge=1, le=100)
    shrink: float = Field(gt=0, le=1)
    gain: float = Field(ge=0)
    shift: float = Field(ge=0)
    averaged: float = Field(gt=0, le=1)
    judging: float = Field(gt=0, le=100)
    memory: float = Field(ge=0, lt=1)
    doubt: float = Field(gt=0, lt=1)


class Rounds:
    """A stack in training for `epochs`, drawing on each job's stream for `purpose`."""

    def __init__(self, stack: Stack, params: RobustParams, epochs: int, purpose: str) -> None:
        self.stack, self.params, self.loop = stack, params, Loop(stack, epochs)
        self.weights, self.rngs = stack.initial_weights, [job.rng(purpose) for job in stack.jobs]
        self.jitter = Jitter(stack, params.gain, params.shift)
        whole, rest = divmod(epochs, params.round)
        self.lengths = [rest] * (rest > 0) + [params.round] * whole  # a short round comes first, where it counts least

    def run(self, epochs: int, chances: np.ndarray | None = None) -> Weights:
        """One round, in which a row is shown with its (fits, rows) chance. Returns the last epochs' mean weights."""
        stack, jitter = self.stack, self.jitter.draw(epochs, self.rngs)
        orders, others = zip(*(rng.spawn(2) for rng in self.rngs), strict=True)
        stack.engine.start({name: array * self.params.shrink for name, array in self.weights.items()}, others)
        plan = shuffle(stack, epochs, orders)
        if chances is not None:
            luck = np.ones(plan.orders.shape)

            def draw(fit: int) -> None:
                luck[:, fit, : stack.sizes[fit]] = others[fit].random((epochs, stack.sizes[fit]))

            stack.for_each(draw)
            plan = only(plan.orders, luck < np.take_along_axis(chances[None], plan.orders, axis=2))
        stops, late = range(epochs - ceil(epochs * self.params.averaged) + 1, epochs + 1), []
        for part in map(slice, [0, *stops], stops):
            self.loop.run(Plan(plan.orders[part], plan.counts[part], jitter[part]))
            late.append(stack.engine.weights() if part.stop < epochs else self.loop.checked_weights())
        self.weights = late[-1]
        return _average(late)


def train_in_rounds(stack: Stack, params: RobustParams, epochs: int) -> list[Trained]:
    """Believing every label. A fit's weights are the mean of its last rounds'."""
    rounds = Rounds(stack, params, epochs, "batches")
    results = [rounds.run(length) for length in rounds.lengths]
    weights = _average(results[-ceil(len(results) * params.averaged) :])
    return list(zip(stack.unstack(weights), rounds.loop.histories(), strict=True))


def _average(several: list[Weights]) -> Weights:
    return {name: np.mean([weights[name] for weights in several], axis=0) for name in several[0]}
