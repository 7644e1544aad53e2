"""Rong's LSTM on the anger study under `paper`, pruned without retraining."""

from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from timeit import repeat

import numpy as np
import torch

import veracity as vr
from benchmarks.common import PARAMS, print_table, real
from veracity.evaluation.sweep import sweep
from veracity.models.base import Task
from veracity.models.inputs import prepared
from veracity.models.length_only import LengthOnly
from veracity.models.lstm import Lstm
from veracity.nn.kernels.networks import open_compiled
from veracity.nn.modules import to_module
from veracity.nn.weights import Weights
from veracity.study.study import Study

REPEATS = 5
WIDTHS = [32, 16, 12, 8, 6, 4]


def untrained(study: Study, width: int) -> Weights:
    return Lstm().new_weights(Lstm().encode(study), Task(np.arange(len(study)), study.design, (0,)), width)


def try_torch_pruning(study: Study) -> str:
    """Whether it can take even one unit out of this network."""
    import torch_pruning

    module = to_module(untrained(study, WIDTHS[0]))
    example = torch.zeros(2, 3, PARAMS["reshape"]["window"]), torch.tensor([3, 2])
    graph = torch_pruning.DependencyGraph().build_dependency(module, example)
    try:
        graph.get_pruning_group(
            module.get_submodule("layers.0"), torch_pruning.function.prune_lstm_out_channels, [0]
        ).prune()
        module(*example)
    except (IndexError, RuntimeError) as error:
        return f"cannot prune this network: {error!r}"
    return "can prune this network"


def time_predictions(study: Study) -> None:
    """A pruned network is an ordinary one, so its time depends on its width alone."""
    inputs, rows = Lstm().encode(study), np.arange(len(study))
    predictions = [partial(open_compiled(untrained(study, width), inputs).predict, rows) for width in WIDTHS]
    times = [min(repeat(predict, number=1, repeat=200)) for predict in predictions]
    print_table(
        ["Units", *map(str, WIDTHS)], [["Time a prediction, relative", *(f"{each / times[0]:.2f}" for each in times)]]
    )


def main() -> None:
    study = prepared(real("anger"), "paper", PARAMS)
    sweeps = sweep(study, "lstm", "paper", ["angle", "magnitude", "least_squares"], {"prune.repeats": REPEATS})
    rows = []
    for name, each in sweeps.items():
        curve = each.curve
        last = max(index for index, accuracy in enumerate(curve.accuracy) if accuracy >= curve.accuracy[0] - 0.01)
        accuracies = (f"{curve.accuracy[curve.units.index(width)]:.1%}" for width in WIDTHS)
        rows.append([f"`{name}`", *accuracies, f"{curve.units[last]}, {curve.parameters[last]:,}"])
    print_table(["Accuracy by units left", *map(str, WIDTHS), "Fewest units and parameters within a point"], rows)
    print_table(
        ["Width chosen on training trials", "Units", "Parameters", "Accuracy"],
        ([f"`{name}`", each.units, f"{each.parameters:,}", f"{each.accuracy:.1%}"] for name, each in sweeps.items()),
    )
    print(f"Length alone: {vr.cross_validate(study, LengthOnly(), 'paper', {'cv.repeats': REPEATS}).accuracy:.1%}\n")
    time_predictions(study)
    if find_spec("torch_pruning"):
        print("Torch-Pruning", version("torch-pruning"), try_torch_pruning(study))


if __name__ == "__main__":
    main()
