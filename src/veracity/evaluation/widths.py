"""A network trained at several widths, on the same splits."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from veracity.evaluation.crossval import Evaluator, fold_result, train_or_explain
from veracity.evaluation.results import FoldResult, Split
from veracity.models.network import Network, TaskAtWidth
from veracity.nn.pruning.curves import Method, Point, PruneParams, removal_curve, retrained_point
from veracity.nn.weights import Weights
from veracity.sequences import Sequences
from veracity.study.design import Design


class WidthFit(NamedTuple):
    fold: FoldResult
    weights: Weights
    point: Point


@dataclass(frozen=True)
class WidthFits:
    """Trains and measures one network at any widths. It holds all that another process needs for that."""

    evaluator: Evaluator
    model: Network
    inputs: Sequences
    design: Design
    params: PruneParams

    def train(self, splits: list[Split], widths: list[int], progress: str = "") -> list[list[WidthFit]]:
        """For each width, a fit for each split."""
        wanted = [(split, width) for width in widths for split in splits]
        fits = self.evaluator.run_splits(self.model, self._train, wanted, progress)
        return [fits[start : start + len(splits)] for start in range(0, len(fits), len(splits))]

    def curves(self, methods: list[Method], pruned: bool, widths: Sequence[WidthFit]) -> dict[Method, list[Point]]:
        """One split's points by each method, from its networks of each width."""
        task = self.evaluator.task(self.design, widths[0].fold.split, curves=True)
        job = self.model.job(self.inputs, task, widths[0].weights)
        return {
            method: [fit.point for fit in widths]
            if method == "retrain"
            else [point for point, _ in islice(removal_curve(job, method, self.params), None if pruned else 1)]
            for method in methods
        }

    def _train(self, wanted: list[tuple[Split, int]]) -> list[WidthFit]:
        tasks = [
            TaskAtWidth(**vars(self.evaluator.task(self.design, split, curves=True)), hidden=width)
            for split, width in wanted
        ]
        results = []
        for (split, _), task, fit in zip(wanted, tasks, train_or_explain(self.model, self.inputs, tasks), strict=True):
            assert fit.history
            job = self.model.job(self.inputs, task, fit.weights)
            point = retrained_point(job, fit.history, self.params.probe_steps)
            fold = fold_result(self.design, fit, task, split, self.model.apply(fit.weights, self.inputs, split.test))
            results.append(WidthFit(fold, fit.weights, point))
        return results
