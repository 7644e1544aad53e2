"""Jiang's fully connected network, on a handful of features of each trial."""

import numpy as np
from pydantic import Field

from veracity.errors import VeracityError
from veracity.models.base import Task
from veracity.models.network import Network, NetworkParams
from veracity.nn.jobs import Recipe
from veracity.nn.weights import Weights, new_fcnn
from veracity.params import Protocol
from veracity.sequences import Sequences
from veracity.signals.features import bin_means, sequences, summary_features
from veracity.study.study import Study

_COMPONENTS = 2


class FcnnParams(NetworkParams):
    batch: int = Field(ge=2)
    pca_bins: int = Field(ge=_COMPONENTS, le=1000)


class _FeatureTable(Sequences):
    """A study's own features, which the network is given as they are."""


class Fcnn(Network):
    """Jiang's FCNN, on four summaries of a trial and two principal components of its course.

    >>> study = vr.simulate()
    >>> Fcnn(fcnn={"hidden": 4, "epochs": 5}).fit(study).weights_["hidden.weight"].shape
    (4, 6)
    """

    title = "FCNN"
    summary = "Jiang's network of batch norm and one layer of leaky ReLUs, trained by Adam on summary features"
    fcnn: FcnnParams

    @property
    def recipe(self) -> Recipe:
        return Recipe("adam", self.fcnn.learning_rate, self.fcnn.batch, self.fcnn.epochs)

    @property
    def hidden(self) -> int:
        return self.fcnn.hidden

    def examples(self, study: Study, protocol: Protocol) -> Study:
        """Under `paper`, the rows of the study's feature table if it has one: one frame, a channel a feature."""
        if protocol != "paper" or study.features is None:
            return study
        names = ["observer", "stimulus", "label"]
        rows = study.features[names].assign(trial="", frames=1, onset=0).set_axis(np.full(len(study.features), -1))
        features = {str(name): column.to_numpy(float) for name, column in study.features.drop(columns=names).items()}
        return Study(study.name, study.rate, rows, features, simulated=study.simulated)

    def encode(self, examples: Study) -> Sequences:
        """The study's own features; or ours, followed by the bin means that each fit reduces by PCA."""
        if (examples.trials.index < 0).any():
            return _FeatureTable.of_vectors(sequences(examples, *examples.channels).values)
        pupil = sequences(examples, "pupil")
        eyes = sequences(examples, "left_scaled", "right_scaled")
        bins = bin_means(pupil, np.linspace(0, 1, self.fcnn.pca_bins + 1))
        return Sequences.of_vectors(np.hstack([summary_features(pupil, eyes), bins]))

    def new_weights(self, inputs: Sequences, task: Task, hidden: int) -> Weights:
        if len(task.rows) < 2:  # batch norm and the PCA need a variance
            raise VeracityError(f"{len(task.rows)} training trials are too few for this network")
        if isinstance(inputs, _FeatureTable):
            pca = {}
            features = inputs.channels
        else:
            pca = _fit_pca(inputs.values[task.rows, -self.fcnn.pca_bins :])
            features = inputs.channels - self.fcnn.pca_bins + _COMPONENTS
        return pca | new_fcnn(features, hidden, len(task.design.classes), task.rng("weights"))

    def feed(self, weights: Weights, inputs: Sequences) -> Sequences:
        if "pca.axes" not in weights:
            return inputs
        summaries, bins = np.hsplit(inputs.values, [-self.fcnn.pca_bins])
        components = (bins.astype(float) - weights["pca.mean"]) @ weights["pca.axes"]
        return Sequences.of_vectors(np.hstack([summaries, components]))


def _fit_pca(bins: np.ndarray) -> Weights:
    """In double precision and then rounded, so that no bit hangs on the BLAS. scikit-learn fixes the axes' signs."""
    from sklearn import config_context
    from sklearn.decomposition import PCA

    # Flat traces have no variance to explain, and checking the arguments would take as long as fitting.
    with np.errstate(invalid="ignore"), config_context(assume_finite=True, skip_parameter_validation=True):
        pca = PCA(_COMPONENTS, svd_solver="covariance_eigh").fit(bins.astype(float))
    return {"pca.mean": pca.mean_.astype(np.float32), "pca.axes": np.ascontiguousarray(pca.components_.T, np.float32)}
