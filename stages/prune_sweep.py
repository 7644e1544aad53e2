"""Make each listed network narrower, by each of its methods."""

from typing import Any

from stages.common import RESULTS, Params, output_folder, run_stage, write_json
from stages.fitting import read_dataset, read_procedure
from veracity.models.network import Network
from veracity.models.registry import ModelName, build_model
from veracity.pruning.curves import PruneParams
from veracity.pruning.sweep import Sweep


def main(params: Params) -> None:
    prune, procedure = params.typed("prune", PruneParams), read_procedure(params)
    listed = params.typed("models", list[ModelName])
    results: dict[str, Any] = {}
    for protocol in procedure.cv.ordered_protocols:
        results[protocol], dataset = {}, read_dataset(protocol)
        for name, methods in prune.methods.items():
            if name in listed and methods:
                model = build_model(name, params)
                assert isinstance(model, Network)
                sweep = Sweep(procedure, name, model, model.examples(dataset, protocol), methods, prune)
                results[protocol][name] = sweep.run(protocol)
    with output_folder(RESULTS / "prune_sweep") as folder:
        write_json(folder / "results.json", results)


if __name__ == "__main__":
    run_stage(main)
