"""Cross-validate one model under each protocol."""

import sys

from stages.common import run_stage, write_result
from stages.paths import RESULTS, output_folder, trials_after
from veracity.evaluation.crossval import CvParams, cross_validate
from veracity.evaluation.training import Training
from veracity.models.registry import build_model
from veracity.params import Params
from veracity.study.store import load_study


def main(params: Params) -> None:
    name = sys.argv[1]
    model = build_model(name, params)
    design = load_study(trials_after("reshape", "strict"), channels=()).design
    with output_folder(RESULTS / "train_cv" / name) as folder:
        for protocol in params.typed("cv", CvParams).scored_protocols(design):
            study = load_study(trials_after("reshape", protocol))
            result = cross_validate(study, model, protocol, params, curves=True, progress=f"{name}, {protocol}")
            result.save(folder / f"{protocol}.npz")
            if recipe := getattr(model, "recipe", None):
                write_result(folder / f"{protocol}.json", Training.of(result, recipe.epochs))


if __name__ == "__main__":
    run_stage(main, f"train_cv@{sys.argv[1]}")
