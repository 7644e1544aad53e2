"""Fit the chosen model to a whole study, and score the same procedure on held-out groups."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from veracity.errors import VeracityError
from veracity.evaluation.confounds import find_confound
from veracity.evaluation.crossval import Procedure, fit_or_explain
from veracity.evaluation.scores import headline
from veracity.models.base import Model, Task
from veracity.models.network import Network
from veracity.models.registry import ModelName
from veracity.networks.weights import Weights
from veracity.parallel import run_all
from veracity.params import Section
from veracity.pruning.curves import PruneParams
from veracity.pruning.pruned import Pruned
from veracity.saved.file import HeldOut
from veracity.signals.dataset import Dataset


class SaveParams(Section):
    model: ModelName
    prune: Literal["none", "angle", "magnitude", "least_squares"]


def fit_whole_study(
    procedure: Procedure, model: Model, dataset: Dataset, save: SaveParams, prune: PruneParams
) -> tuple[Weights, HeldOut]:
    if save.prune != "none":
        if not isinstance(model, Network):
            raise VeracityError(f"params.yaml: save.prune is {save.prune}, but {save.model} has no units to prune")
        model = Pruned(network=model, method=save.prune, prune=prune)
    # Flipping labels is an experiment on the method; a model that is kept learns the true ones.
    procedure = replace(procedure, cv=procedure.cv.model_copy(update={"flip_labels": 0}))
    examples = model.examples(dataset, "strict")
    score = headline(procedure.cross_validate(model, examples, "strict", f"scoring {save.model}"))
    score["confound"] = find_confound(examples.design)
    task = Task(
        examples, np.arange(len(examples.design)), np.empty(0, int), (procedure.seed, 0, 0), procedure.run.device
    )
    (fit,) = run_all(partial(fit_or_explain, model), [task], procedure.run, "")
    return fit.weights, HeldOut(**{name: score[name] for name in HeldOut.model_fields})
