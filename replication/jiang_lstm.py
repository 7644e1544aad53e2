"""Jiang's deep LSTM: Table 1, and Figures 6 and 8. These take most of the replication's time."""

from functools import partial
from typing import Any

import numpy as np

from replication.published import DEEP_BALANCE
from replication.scoring import run_protocols, summarise
from stages.paths import STUDY
from veracity.evaluation.crossval import Evaluator, fold_result, train_or_explain
from veracity.evaluation.results import CrossValidation, FoldResult, Split
from veracity.models.deep_lstm import DeepLstm
from veracity.models.inputs import prepared
from veracity.models.network import TaskAtWidth
from veracity.nn.pruning.curves import PruneParams, retrained_point
from veracity.parallel import run_all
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
    wanted = [(split, width) for width in widths for split in evaluator.splits(model, examples.design, "paper")]
    work = partial(_train_stack, evaluator, model, examples, params.typed("prune", PruneParams))
    stacks = [wanted] if model.trains_together else [[each] for each in wanted]
    fits = [fit for stack in run_all(work, stacks, evaluator.run, "deep_lstm, paper") for fit in stack]
    return examples, [fold for fold, _ in fits], [point for _, point in fits]


def _train_stack(
    evaluator: Evaluator, model: DeepLstm, examples: Study, prune: PruneParams, wanted: list[tuple[Split, int]]
) -> list[tuple[FoldResult, dict[str, Any]]]:
    design, inputs, results = examples.design, model.encode(examples), []
    tasks = [TaskAtWidth(**vars(evaluator.task(design, split, curves=True)), hidden=width) for split, width in wanted]
    for (split, width), task, fit in zip(wanted, tasks, train_or_explain(model, inputs, tasks), strict=True):
        assert fit.history
        point = retrained_point(model.job(inputs, task, fit.weights), fit.history, prune)
        angle = None if np.isnan(point.angle) else point.angle  # a single unit has none
        measured = {"units": width, "accuracy": point.accuracy(design.labels[split.test]), "angle": angle}
        probabilities = model.apply(fit.weights, inputs, split.test)
        results.append((fold_result(design, fit, task, split, probabilities), measured))
    return results
