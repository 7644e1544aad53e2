"""Cross-validate a network at every width, by each method of making it narrower."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from veracity.evaluation.crossval import Outcome, Procedure, Split, Tested, fit_or_explain
from veracity.evaluation.scores import above_chance, headline
from veracity.evaluation.splits import held_out_unit
from veracity.models.network import Network
from veracity.parallel import run_all
from veracity.pruning.curves import Method, Point, PruneParams, choose, removal_curve, retrained_point
from veracity.signals.dataset import Examples, ProtocolName


@dataclass(frozen=True)
class Sweep:
    procedure: Procedure
    name: str  # the model's, and its section's
    model: Network
    examples: Examples
    methods: list[Method]
    params: PruneParams

    def run(self, protocol: ProtocolName) -> dict[Method, dict[str, Any]]:
        design, run = self.examples.design, self.procedure.run
        splits = self.procedure.repeated(self.params.repeats).splits(self.model, design, protocol)
        label = f"pruning {self.name}, {protocol}"
        tested, curves = zip(*run_all(self._train_and_prune, splits, run, label), strict=True)
        if "retrain" in self.methods:
            jobs = [(fit, width) for fit in range(len(splits)) for width in self._narrower_widths()]
            points = run_all(partial(self._retrain, splits), jobs, run, f"retraining {self.name}, {protocol}")
            for (fit, _), point in zip(jobs, points, strict=True):
                curves[fit]["retrain"].append(point)
        unpruned = headline(Outcome(design, held_out_unit(design, protocol), list(tested)))
        sizes = [len(split.test) for split in splits]
        return {
            method: summarise([each[method] for each in curves], sizes, method, self.params)
            | {"unpruned_at_chance": not above_chance(unpruned)}
            for method in self.methods
        }

    def _train_and_prune(self, split: Split) -> tuple[Tested, dict[Method, list[Point]]]:
        task = self.procedure.task(self.examples, split, curves=True)
        fit = fit_or_explain(self.model, task)
        curves = {
            method: [retrained_point(self.model, fit, task, self.params)]
            if method == "retrain"
            else [point for point, _ in removal_curve(self.model, fit, task, method, self.params)]
            for method in self.methods
        }
        return Tested.of(self.model, fit, task, self.examples, split), curves

    def _retrain(self, splits: list[Split], job: tuple[int, int]) -> Point:
        task = self.procedure.task(self.examples, splits[job[0]], curves=True)
        model = self.model.changed(self.name, hidden=job[1])
        return retrained_point(model, fit_or_explain(model, task), task, self.params)

    def _narrower_widths(self) -> list[int]:
        widest = getattr(self.model, self.name).hidden
        return np.unique(np.linspace(1, widest, self.params.widths).round().astype(int))[-2::-1].tolist()


def summarise(curves: list[list[Point]], sizes: list[int], method: Method, params: PruneParams) -> dict[str, Any]:
    """Each fit is scored at the width that it chose for itself; the size given is the median choice's."""
    choices = [choose(points, method, params) for points in curves]
    typical = curves[0][sorted(choices)[(len(choices) - 1) // 2]]

    def mean_curve(name: str) -> list[float]:
        return np.average([[getattr(point, name) for point in points] for points in curves], 0, sizes).tolist()

    chosen = [points[choice].accuracy for points, choice in zip(curves, choices, strict=True)]
    return {
        "units": typical.units,
        "parameters": typical.parameters,
        "bytes": typical.bytes,
        "multiply_adds": typical.multiply_adds,
        "accuracy": float(np.average(chosen, weights=sizes)),
        "unpruned_units": curves[0][0].units,
        "unpruned_parameters": curves[0][0].parameters,
        "unpruned_accuracy": mean_curve("accuracy")[0],
        "curve": {
            "units": [point.units for point in curves[0]],
            "parameters": [point.parameters for point in curves[0]],
            "accuracy": mean_curve("accuracy"),
            "train_accuracy": mean_curve("train_accuracy"),
            "angle": [None if np.isnan(angle) else angle for angle in mean_curve("angle")],
        },
    }
