"""Fit the chosen model to a whole study, and score the same procedure on held-out groups."""

from typing import Literal

import numpy as np

from veracity.errors import VeracityError
from veracity.evaluation.crossval import cross_validate, train_or_explain
from veracity.evaluation.scores import Accuracy
from veracity.models.base import Model, Task, Weights
from veracity.models.network import Network
from veracity.models.pruned import Pruned
from veracity.models.registry import build_model
from veracity.nn.pruning.curves import PruneParams
from veracity.params import Params, Section
from veracity.study.study import Study


class SaveParams(Section):
    model: str
    prune: Literal["none", "angle", "magnitude", "least_squares"]


def model_to_save(params: Params) -> Model:
    """Refused here, before anything trains, if it could not be saved."""
    save = params.typed("save", SaveParams)
    model = build_model(save.model, params)
    if not model.can_be_saved:
        raise VeracityError(
            f"params.yaml: save.model is {save.model}, but a classifier of your own could be saved only as a pickle, "
            "which runs code when it is opened. List it in `models` to score it, and fit it from Python to use it"
        )
    if save.prune == "none":
        return model
    if not isinstance(model, Network):
        raise VeracityError(f"params.yaml: save.prune is {save.prune}, but {save.model} has no units to prune")
    return Pruned(model, save.prune, prune=params.typed("prune", PruneParams))


def fit_whole_study(study: Study, params: Params) -> tuple[Weights, Accuracy]:
    """`study` is prepared for `strict`."""
    # Flipping labels is an experiment on the method; a model that is kept learns the true ones.
    model, params = model_to_save(params), params.changed({"cv.flip_labels": 0})
    score = Accuracy.of(cross_validate(study, model, "strict", params, progress=f"scoring {params['save']['model']}"))
    task = Task(np.arange(len(study)), study.design, (params["seed"], 0, 0))
    return train_or_explain(model, model.encode(study), [task])[0].weights, score
