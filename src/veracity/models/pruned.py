"""A network that prunes itself after training, so that it can be scored and saved like any model."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from veracity.models.base import Fit, Model, Task, Weights
from veracity.models.network import Network
from veracity.nn.pruning.curves import PruneParams, choose, removal_curve
from veracity.nn.pruning.methods import Removal
from veracity.params import Protocol
from veracity.sequences import Sequences
from veracity.study.study import Study


class Pruned(Model):
    """`network`, at the width that `method` chooses on the training trials.

    >>> from veracity.models.lstm import Lstm
    >>> model = Pruned(Lstm(lstm={"epochs": 5, "hidden": 8}), "magnitude").fit(vr.simulate())
    >>> model.weights_["output.weight"].shape[1] <= 8
    True
    """

    title = "Pruned network"
    summary = "a network from which units are removed after training"
    prune: PruneParams

    def __init__(self, network: Network, method: Removal = "least_squares", **settings: Any) -> None:
        inherited: dict[str, Any] = {"seed": network.seed, "device": network.device}
        super().__init__(**inherited | settings)
        self.network = network
        self.method = method

    def examples(self, study: Study, protocol: Protocol) -> Study:
        return self.network.examples(study, protocol)

    def encode(self, examples: Study) -> Sequences:
        return self.network.encode(examples)

    def train(self, inputs: Sequences, tasks: Sequence[Task]) -> list[Fit]:
        network = copy(self.network)
        fits = []
        network.device = self.device
        for task, fit in zip(tasks, network.train(inputs, tasks), strict=True):
            curve = list(removal_curve(network.job(inputs, task, fit.weights), self.method, self.prune))
            fits.append(Fit(curve[choose([point for point, _ in curve], self.method, self.prune)][1]))
        return fits

    def apply(self, weights: Weights, inputs: Sequences, rows: np.ndarray) -> np.ndarray:
        return self.network.apply(weights, inputs, rows)

    @property
    def trains_together(self) -> bool:
        return self.device != "cpu"

    def own_splits(self, protocol: Protocol) -> tuple[int | None, int] | None:
        return self.network.own_splits(protocol)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"network": self.network, "method": self.method} | super().get_params(deep)

    def __repr__(self) -> str:
        return f"Pruned({self.network!r}, {self.method!r})"
