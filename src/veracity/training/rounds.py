"""Training in short rounds, between which the network forgets what it cannot learn again."""

from dataclasses import dataclass, field, replace

import numpy as np
from pydantic import Field

from veracity.networks.weights import Weights
from veracity.params import Section
from veracity.sequences import Sequences
from veracity.training.engine import Engine, Recipe
from veracity.training.jitter import Jitter, JitteredEngine
from veracity.training.loop import Decision, train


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


def average(several: list[Weights]) -> Weights:
    return {name: np.mean([weights[name] for weights in several], axis=0) for name in several[0]}


def count_averaged(total: int, share: float) -> int:
    return int(np.ceil(total * share))


@dataclass
class _Snapshots:
    """A curator that decides nothing: it keeps the weights of the epochs after `skipped`."""

    engine: Engine
    skipped: int
    kept: list[Weights] = field(default_factory=list)

    def after_epoch(self, epoch: int, errors: np.ndarray, labels: np.ndarray) -> Decision:
        if epoch > self.skipped:
            self.kept.append(self.engine.weights())
        return Decision()


@dataclass
class Rounds:
    """One network in training on `rows`. `weights` moves on with each round."""

    params: RobustParams
    recipe: Recipe
    weights: Weights
    inputs: Sequences
    labels: np.ndarray
    rows: np.ndarray
    device: str
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.jitter = Jitter(self.inputs, self.rows, self.params.round, self.params.gain, self.params.shift)

    def lengths(self, epochs: int) -> list[int]:
        """The epochs of each round. A short one comes first, where it counts least."""
        whole, rest = divmod(epochs, self.params.round)
        return [rest] * (rest > 0) + [self.params.round] * whole

    def run(self, epochs: int, chances: np.ndarray, watched: np.ndarray | None = None) -> tuple[Weights, np.ndarray]:
        """Show each of `rows` with its chance an epoch. Returns the last epochs' mean weights, and the curves."""
        params = self.params
        shrunk = {name: array * params.shrink for name, array in self.weights.items()}
        self.jitter.draw(epochs, self.rng)
        engine = JitteredEngine(shrunk, self.jitter, chances, self.device)
        snapshots = _Snapshots(engine, epochs - count_averaged(epochs, params.averaged))
        recipe = replace(self.recipe, learning_rate=params.learning_rate, epochs=epochs)
        history = train(engine, self.labels, self.rows, recipe, self.rng, snapshots, watched)
        self.weights = snapshots.kept[-1]
        return average(snapshots.kept), history.curves
