"""One fit at every width, and the rule that picks a width from its training trials alone."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from veracity.evaluation.histories import LAST_EPOCHS
from veracity.models.base import Fit, Task
from veracity.models.network import Network
from veracity.networks.weights import Weights, count_multiply_adds, count_parameters, layer_widths, network_only
from veracity.params import Section
from veracity.pruning.angles import from_parallel, mean_of_smallest, pair_angles
from veracity.pruning.methods import Probe, Removal, shrink
from veracity.training.loop import CURVES

Method = Literal["retrain", "angle", "magnitude", "least_squares"]


class PruneParams(Section):
    repeats: int = Field(ge=1, le=10_000)
    methods: dict[Literal["fcnn", "lstm", "deep_lstm"], list[Method]]
    widths: int = Field(ge=2)
    tolerance: float = Field(ge=0, le=1)
    angle: float = Field(ge=0, le=90)
    candidates: int = Field(ge=1)
    probe_steps: int = Field(ge=1)


@dataclass(frozen=True)
class Point:
    """One fit at one width."""

    units: int
    parameters: int
    bytes: int
    multiply_adds: int
    train_accuracy: float
    accuracy: float
    angle: float  # the mean of the five smallest
    closest: float  # how near any two units are to being the same or opposite


def choose(points: list[Point], method: Method, params: PruneParams) -> int:
    """The index of the width to keep among `points`, which run from the widest down."""
    if method == "angle":
        return next((index for index, point in enumerate(points) if point.closest >= params.angle), len(points) - 1)
    floor = points[0].train_accuracy - params.tolerance
    return max(index for index, point in enumerate(points) if point.train_accuracy >= floor)


def removal_curve(
    model: Network, fit: Fit, task: Task, method: Removal, params: PruneParams
) -> list[tuple[Point, Weights]]:
    probe, labels = make_probe(model, fit.weights, task, params), task.examples.design.labels
    curve = []
    for weights in shrink(fit.weights, method, probe, params.candidates):
        correct = probe.predict(weights, np.arange(len(labels))).argmax(axis=1) == labels
        accuracy = correct[task.test].mean() if len(task.test) else np.nan
        curve.append((_measure(weights, probe, correct[task.train].mean(), accuracy), weights))
    return curve


def retrained_point(model: Network, fit: Fit, task: Task, params: PruneParams) -> Point:
    """As Jiang scores a width: by the mean accuracy of its last 100 epochs."""
    assert fit.history is not None
    late = dict(zip(CURVES, fit.history.curves[-LAST_EPOCHS:].mean(axis=0), strict=True))
    return _measure(
        fit.weights, make_probe(model, fit.weights, task, params), late["train_accuracy"], late["test_accuracy"]
    )


def make_probe(model: Network, weights: Weights, task: Task, params: PruneParams) -> Probe:
    """All the training trials, or in a large study a random `probe_steps` steps' worth."""
    inputs, rows = model.feed(weights, task.examples.inputs), task.rng("probe").permutation(task.train)
    enough = np.searchsorted(np.cumsum(inputs.lengths[rows]), params.probe_steps) + 1
    return Probe(inputs, task.examples.design.labels, np.sort(rows[:enough]))


def _measure(weights: Weights, probe: Probe, train_accuracy: float, accuracy: float) -> Point:
    pairs = pair_angles([outputs for outputs, _ in probe.outputs(weights)])
    weights = network_only(weights)
    return Point(
        units=layer_widths(weights)[0],
        parameters=count_parameters(weights),
        bytes=sum(array.nbytes for array in weights.values()),
        multiply_adds=count_multiply_adds(weights, probe.inputs.lengths.mean()),
        train_accuracy=float(train_accuracy),
        accuracy=float(accuracy),
        angle=mean_of_smallest(pairs),
        closest=float(from_parallel(pairs).min(initial=90)),
    )
