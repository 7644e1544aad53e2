"""Fit one model to the whole study under `strict`, and save it."""

import numpy as np

from stages.common import DATA, Params, output_folder, read_json, run_stage
from stages.fitting import read_dataset, read_procedure
from veracity.models.registry import build_model
from veracity.pruning.curves import PruneParams
from veracity.saved.file import FORMAT, Description, save_model
from veracity.saved.fit import SaveParams, fit_whole_study
from veracity.signals.prepare import Preprocessing


def main(params: Params) -> None:
    save, dataset = params.typed("save", SaveParams), read_dataset("strict")
    model, study = build_model(save.model, params), read_json(DATA / "ingest" / "study.json")
    weights, score = fit_whole_study(read_procedure(params), model, dataset, save, params.typed("prune", PruneParams))
    description = Description(
        format=FORMAT,
        model=save.model,
        params=model.model_dump(),
        pruned=save.prune,
        classes=dataset.design.classes.tolist(),
        rate=study["rate"],
        preprocessing=Preprocessing.from_params(params, strict={"frames": len(dataset.pupil[0])}),
        score=score,
        study=study["name"],
        simulated=study["simulated"],
        mean_pupil=float(dataset.cleaned.values.mean()),
        trials_per_observer=float(np.median(np.bincount(dataset.design.observers))),
    )
    with output_folder(DATA / "model") as folder:
        save_model(folder / "model.safetensors", description, weights)


if __name__ == "__main__":
    run_stage(main)
