"""Fit one model to the whole study under `strict`, and save it."""

import numpy as np

from stages.common import DATA, Params, output_folder, read_json, run_stage
from stages.fitting import read_dataset, read_procedure
from veracity.evaluation.splits import TooFewGroups
from veracity.models.registry import build_model
from veracity.pruning.curves import PruneParams
from veracity.saved.file import FORMAT, Description, save_model
from veracity.saved.fit import SaveParams, fit_whole_study
from veracity.signals.prepare import Preprocessing


def main(params: Params) -> None:
    save, dataset = params.typed("save", SaveParams), read_dataset("strict")
    model, study = build_model(save.model, params), read_json(DATA / "ingest" / "study.json")
    procedure, prune = read_procedure(params), params.typed("prune", PruneParams)
    try:
        weights, score = fit_whole_study(procedure, model, dataset, save, prune)
    except TooFewGroups as reason:
        # A model with no held-out score is not kept, but the paper protocol can still be reported.
        with output_folder(DATA / "model") as folder:
            (folder / "NOT_SAVED.txt").write_bytes(f"No model is saved: {reason}\n".encode())
        print(f"No model is saved: {reason}")
        return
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
