"""Cross-validate one model under each protocol."""

import sys
from typing import Any

import numpy as np

from stages.common import RESULTS, Params, output_folder, run_stage, write_json
from stages.fitting import read_dataset, read_procedure
from veracity.evaluation.histories import describe_training, error_histograms, learning_curves
from veracity.evaluation.records import prediction_arrays
from veracity.evaluation.scores import fold_accuracies, score
from veracity.models.network import Network
from veracity.models.registry import build_model


def main(params: Params) -> None:
    name = sys.argv[1]
    model, procedure = build_model(name, params), read_procedure(params)
    results: dict[str, Any] = {}
    with output_folder(RESULTS / "train_cv" / name) as folder:
        for protocol in procedure.cv.ordered_protocols:
            examples = model.examples(read_dataset(protocol), protocol)
            outcome = procedure.cross_validate(model, examples, protocol, f"{name}, {protocol}", curves=True)
            results[protocol] = {
                "scores": score(outcome) | describe_training(outcome),
                "fold_accuracies": fold_accuracies(outcome).tolist(),
                "curves": learning_curves(outcome, model.recipe.epochs) if isinstance(model, Network) else {},
                "errors": error_histograms(outcome),
            }
            np.savez(folder / f"{protocol}.npz", allow_pickle=False, **prediction_arrays(outcome))
        write_json(folder / "results.json", results)


if __name__ == "__main__":
    run_stage(main)
