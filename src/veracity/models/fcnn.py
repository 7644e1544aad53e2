"""Jiang's fully connected network, on a handful of features of each trial."""

import numpy as np
from pydantic import Field

from veracity.models.base import Task
from veracity.models.network import Network, NetworkParams
from veracity.networks.weights import Weights, new_fcnn
from veracity.sequences import Sequences
from veracity.signals.dataset import Dataset, Examples, ProtocolName
from veracity.signals.features import bin_means, summary_features
from veracity.training.engine import Recipe

_COMPONENTS = 2


class FcnnParams(NetworkParams):
    batch: int = Field(ge=2)
    pca_bins: int = Field(ge=_COMPONENTS, le=1000)


class Fcnn(Network):
    title = "FCNN"
    summary = "Jiang's network of batch norm and one layer of leaky ReLUs, trained by Adam on summary features"
    fcnn: FcnnParams

    @property
    def recipe(self) -> Recipe:
        return Recipe("adam", self.fcnn.learning_rate, self.fcnn.batch, self.fcnn.epochs)

    def examples(self, dataset: Dataset, protocol: ProtocolName) -> Examples:
        """The study's own features; or ours, followed by the bin means that each fit reduces by PCA."""
        if protocol == "paper" and dataset.table is not None:
            return dataset.table
        columns = [summary_features(dataset.pupil, dataset.eyes), bin_means(dataset.pupil, self.fcnn.pca_bins)]
        return Examples(dataset.design, Sequences.of_vectors(np.hstack(columns)))

    def new_weights(self, task: Task) -> Weights:
        design, inputs = task.examples.design, task.examples.inputs
        pca = _fit_pca(inputs.values[task.train, -self.fcnn.pca_bins :]) if design.trials[0] >= 0 else {}
        features = self.feed(pca, inputs).channels
        return pca | new_fcnn(features, self.fcnn.hidden, len(design.classes), task.rng("weights"))

    def feed(self, weights: Weights, inputs: Sequences) -> Sequences:
        if "pca.axes" not in weights:
            return inputs
        summaries, bins = np.hsplit(inputs.values, [-self.fcnn.pca_bins])
        return Sequences.of_vectors(np.hstack([summaries, (bins - weights["pca.mean"]) @ weights["pca.axes"]]))


def _fit_pca(bins: np.ndarray) -> Weights:
    axes = np.linalg.eigh(np.cov(bins, rowvar=False, ddof=0))[1][:, : -_COMPONENTS - 1 : -1]
    # An axis's sign is arbitrary; fix it, so that it does not depend on the LAPACK in use.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(_COMPONENTS)])
    return {"pca.mean": bins.mean(axis=0), "pca.axes": np.ascontiguousarray(axes, np.float32)}
