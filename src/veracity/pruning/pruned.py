"""A network that prunes itself after training, so that it can be scored and saved like any model."""

import numpy as np

from veracity.models.base import Fit, Model, Task
from veracity.models.network import Network
from veracity.networks.weights import Weights
from veracity.pruning.curves import PruneParams, choose, removal_curve
from veracity.pruning.methods import Removal
from veracity.sequences import Sequences
from veracity.signals.dataset import Dataset, Examples, ProtocolName


class Pruned(Model):
    title = "Pruned network"
    network: Network
    method: Removal
    prune: PruneParams

    def examples(self, dataset: Dataset, protocol: ProtocolName) -> Examples:
        return self.network.examples(dataset, protocol)

    def fit(self, task: Task) -> Fit:
        curve = removal_curve(self.network, self.network.fit(task), task, self.method, self.prune)
        return Fit(curve[choose([point for point, _ in curve], self.method, self.prune)][1])

    def predict(self, weights: Weights, inputs: Sequences, rows: np.ndarray, device: str) -> np.ndarray:
        return self.network.predict(weights, inputs, rows, device)

    def own_splits(self, protocol: ProtocolName) -> tuple[int | None, int] | None:
        return self.network.own_splits(protocol)
