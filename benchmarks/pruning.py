"""Rong's LSTM on the anger study under `paper`, pruned without retraining."""

from functools import partial
from importlib.metadata import version
from importlib.util import find_spec

import numpy as np
import torch

from benchmarks.common import PARAMS, prepared, print_table, procedure, real
from benchmarks.fits import first_task, one_core, race
from veracity.evaluation.scores import headline
from veracity.models.length_only import LengthOnly
from veracity.models.registry import build_model
from veracity.networks.modules import to_module
from veracity.pruning.curves import PruneParams, removal_curve
from veracity.pruning.sweep import Sweep
from veracity.study.study import Study
from veracity.training.engine import open_engine

LSTM, PRUNE = build_model("lstm", PARAMS), PruneParams(**PARAMS["prune"] | {"repeats": 5})
WIDTHS = [32, 16, 12, 8, 6, 4]


def try_torch_pruning(study: Study) -> str:
    """Whether it can take even one unit out of this network."""
    import torch_pruning

    task = first_task(LSTM, study)
    module = to_module(LSTM.new_weights(task))
    example = torch.zeros(2, 3, task.examples.inputs.channels), torch.tensor([3, 2])
    graph = torch_pruning.DependencyGraph().build_dependency(module, example)
    try:
        graph.get_pruning_group(module.layers[0], torch_pruning.function.prune_lstm_out_channels, [0]).prune()
        module(*example)
    except (IndexError, RuntimeError) as error:
        return f"cannot prune this network: {error!r}"
    return "can prune this network"


def time_predictions(study: Study) -> None:
    task = first_task(LSTM, study)
    pruned = {
        point.units: weights for point, weights in removal_curve(LSTM, LSTM.fit(task), task, "least_squares", PRUNE)
    }
    rows, table = np.arange(len(task.examples.design)), []
    with one_core():
        for device in ("cpu", "torch-cpu"):
            engines = {width: open_engine(pruned[width], task.examples.inputs, device) for width in WIDTHS}
            times = race({width: partial(engine.predict, rows) for width, engine in engines.items()}, 50)
            table.append([f"`{device}`", *(f"{times[width][0] / times[WIDTHS[0]][0]:.2f}" for width in WIDTHS)])
    print_table(["Time a prediction, relative", *WIDTHS], table)


def main() -> None:
    study, cv = real("anger"), procedure(repeats=PRUNE.repeats)
    dataset = prepared(study, "paper")
    examples = LSTM.examples(dataset, "paper")
    sweeps = Sweep(cv, "lstm", LSTM, examples, ["angle", "magnitude", "least_squares"], PRUNE).run("paper")
    curves = {f"`{method}`": sweep["curve"]["accuracy"] for method, sweep in sweeps.items()}
    units, parameters = (sweeps["angle"]["curve"][key] for key in ("units", "parameters"))
    rows = []
    for name, accuracies in curves.items():
        last = max(index for index, accuracy in enumerate(accuracies) if accuracy >= accuracies[0] - 0.01)
        rows.append(
            [
                name,
                *(f"{accuracies[units.index(width)]:.1%}" for width in WIDTHS),
                f"{units[last]}, {parameters[last]:,}",
            ]
        )
    print_table(["Accuracy by units left", *WIDTHS, "Fewest units and parameters within a point"], rows)
    print_table(
        ["Width chosen on training trials", "Units", "Parameters", "Accuracy"],
        (
            [f"`{name}`", each["units"], f"{each['parameters']:,}", f"{each['accuracy']:.1%}"]
            for name, each in sweeps.items()
        ),
    )
    baseline = headline(cv.cross_validate(LengthOnly(), LengthOnly().examples(dataset, "paper"), "paper"))
    print(f"Length alone: {baseline['accuracy']:.1%}\n")
    time_predictions(study)
    if find_spec("torch_pruning"):
        print("Torch-Pruning", version("torch-pruning"), try_torch_pruning(study))


if __name__ == "__main__":
    main()
