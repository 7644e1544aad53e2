"""Jiang's deep LSTM: Table 1, and Figures 6 and 8. These take most of the replication's time."""

from itertools import chain
from typing import Any

import numpy as np

from replication.published import DEEP_BALANCE
from replication.scoring import run_protocols, summarise
from stages.paths import STUDY
from veracity.evaluation.crossval import Evaluator
from veracity.evaluation.results import CrossValidation, FoldResult
from veracity.evaluation.widths import WidthFits
from veracity.models.deep_lstm import DeepLstm
from veracity.models.inputs import prepared
from veracity.nn.pruning.curves import PruneParams
from veracity.params import Params
from veracity.study.store import load_study
from veracity.study.study import Study


def paper(params: Params) -> dict[str, Any]:
    """At the full width, which is also Figure 8's first point."""
    deep = params["deep_lstm"]
    examples, folds, points = _train(params, [deep["hidden"]], params["jiang"]["deep_splits"])
    names = examples.trials.index.to_numpy(), examples.trials["stimulus"].to_numpy(str)
    result = CrossValidation(examples.design, "trial", folds, *names)
    return summarise({"paper": result}, deep["epochs"]) | {"points": points}


def widths(params: Params) -> dict[str, Any]:
    asked, full = params["jiang"]["deep_widths"], params["deep_lstm"]["hidden"]
    narrower = [width for width in range(full - 1, 0, -1) if asked == "all" or width in asked]
    return {"points": _train(params, narrower, params["jiang"]["width_splits"])[2]}


def strict(params: Params) -> dict[str, Any]:
    return summarise(run_protocols("deep_lstm", params, "deep_lstm", ("strict",)), params["deep_lstm"]["epochs"])


def strict_narrow(params: Params) -> dict[str, Any]:
    return strict(params.changed({"deep_lstm.hidden": DEEP_BALANCE}))


def _train(params: Params, widths: list[int], splits: int) -> tuple[Study, list[FoldResult], list[dict[str, Any]]]:
    """Under `paper`, a fit for each width on each of the first `splits`. On a GPU they are one stack."""
    model, evaluator = DeepLstm.of(params.changed({"deep_lstm.paper_splits": splits})), Evaluator.of(params)
    examples = model.examples(prepared(load_study(STUDY), "paper", params), "paper")
    design, prune = examples.design, params.typed("prune", PruneParams)
    fits = WidthFits(evaluator, model, model.encode(examples), design, prune)
    trained = list(chain(*fits.train(evaluator.splits(model, design, "paper"), widths, "deep_lstm, paper")))
    points = [
        {
            "units": fit.point.units,
            "accuracy": fit.point.accuracy(design.labels[fit.fold.split.test]),
            "angle": None if np.isnan(fit.point.angle) else fit.point.angle,  # a single unit has none
        }
        for fit in trained
    ]
    return examples, [fit.fold for fit in trained], points
