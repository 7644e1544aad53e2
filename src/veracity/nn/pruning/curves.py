"""One fit at every width, and the rule that picks a width from its training trials alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from veracity.nn.history import LAST_EPOCHS, History
from veracity.nn.jobs import Job
from veracity.nn.pruning.angles import from_parallel, mean_of_smallest, pair_angles
from veracity.nn.pruning.methods import Probe, Removal, shrink
from veracity.nn.weights import Weights, count_multiply_adds, count_parameters, layer_widths, network_only
from veracity.params import Section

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
    predicted: np.ndarray  # (verdicts, watched rows) classes: one verdict, or one for each late epoch
    angle: float  # the mean of the five smallest
    closest: float  # how near any two units are to being the same or opposite

    def accuracy(self, labels: np.ndarray) -> float:
        """On the watched rows, given their `labels`."""
        return float(np.mean(self.predicted == labels))


def choose(points: list[Point], method: Method, params: PruneParams) -> int:
    """The index of the width to keep among `points`, which run from the widest down."""
    if method == "angle":
        return next((index for index, point in enumerate(points) if point.closest >= params.angle), len(points) - 1)
    floor = points[0].train_accuracy - params.tolerance
    return max(index for index, point in enumerate(points) if point.train_accuracy >= floor)


def removal_curve(job: Job, method: Removal, params: PruneParams) -> Iterator[tuple[Point, Weights]]:
    """From the job's weights, which are trained, down to one unit a layer."""
    probe = make_probe(job, params.probe_steps)
    for weights in shrink(job.weights, method, probe, params.candidates):
        trained, watched = np.split(probe.predict(weights, job.rows_then_watched).argmax(axis=1), [len(job.rows)])
        yield _measure(weights, probe, np.mean(trained == job.labels), watched[None]), weights


def retrained_point(job: Job, history: History, probe_steps: int) -> Point:
    """As Jiang scores a width: by the mean accuracy of its last 100 epochs. The job's weights are trained."""
    assert history.watched is not None
    train_accuracy = history.train[-LAST_EPOCHS:, 1].mean()
    predicted = history.watched[-LAST_EPOCHS:].argmax(axis=2)
    return _measure(job.weights, make_probe(job, probe_steps), train_accuracy, predicted)


def make_probe(job: Job, probe_steps: int) -> Probe:
    """All the training trials, or in a large study a random `probe_steps` steps' worth."""
    order = job.rng("probe").permutation(len(job.rows))
    lengths = job.inputs.lengths[job.rows[order]]
    enough = np.searchsorted(np.cumsum(lengths), probe_steps) + 1
    places = np.sort(order[:enough])
    return Probe(job.inputs, job.rows[places], job.labels[places])


def _measure(weights: Weights, probe: Probe, train_accuracy: float, predicted: np.ndarray) -> Point:
    pairs = pair_angles([outputs for outputs, _ in probe.outputs(weights)])
    weights = network_only(weights)
    return Point(
        units=layer_widths(weights)[0],
        parameters=count_parameters(weights),
        bytes=sum(array.nbytes for array in weights.values()),
        multiply_adds=count_multiply_adds(weights, probe.inputs.lengths.mean()),
        train_accuracy=float(train_accuracy),
        predicted=predicted,
        angle=mean_of_smallest(pairs),
        closest=float(from_parallel(pairs).min(initial=90)),
    )
