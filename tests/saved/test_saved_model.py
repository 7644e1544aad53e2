"""What is in stored/ was written in format 1, from simulated trials. It must open in every later release."""

import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.numpy import save_file

from benchmarks.common import PARAMS, prepared, procedure, simulated
from veracity.cli.main import main
from veracity.errors import VeracityError
from veracity.models.registry import MODELS, build_model
from veracity.networks.modules import to_module
from veracity.networks.weights import layer_widths
from veracity.pruning.curves import PruneParams
from veracity.saved.file import load_model, save_model
from veracity.saved.fit import SaveParams, fit_whole_study
from veracity.saved.predict import caveats, predict
from veracity.study.read import read_study

STORED = Path(__file__).parent / "stored"
SMALL = PARAMS | {key: PARAMS[key] | {"epochs": 15, "hidden": 6} for key in ("lstm", "fcnn", "deep_lstm")}
STUDY = simulated(observers=4, videos=6, frames=60)


def saved_and_loaded(name, path, prune="none"):
    model, dataset, template = (
        build_model(name, SMALL),
        prepared(STUDY, "strict"),
        load_model(STORED / "lstm.safetensors")[0],
    )
    cv, save = procedure(workers=1, repeats=1), SaveParams(model=name, prune=prune)
    weights, score = fit_whole_study(cv, model, dataset, save, PruneParams(**PARAMS["prune"] | {"tolerance": 0.2}))
    preprocessing = template.preprocessing.from_params(PARAMS, strict={"frames": len(dataset.pupil[0])})
    changes = {"model": name, "params": model.model_dump(), "score": score, "preprocessing": preprocessing}
    save_model(path, template.model_copy(update=changes), weights)
    inputs = model.examples(dataset, "strict").inputs
    return *load_model(path), inputs, model.predict(weights, inputs, np.arange(len(inputs)), "cpu")


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_predicts_as_it_did_in_the_pipeline(name, tmp_path):
    description, weights, _, expected = saved_and_loaded(name, tmp_path / "model")
    table = predict(description, weights, replace(STUDY, trials=STUDY.trials.assign(label="")))
    trials, stimuli = (table[table.level == level] for level in ("trial", "stimulus"))
    np.testing.assert_allclose(trials.filter(like="p(").dropna(), expected, atol=1e-6)
    np.testing.assert_allclose(stimuli["p(posed)"], trials.groupby("stimulus", sort=False)["p(posed)"].mean())


def test_a_pruned_model_opens_as_a_smaller_torch_module(tmp_path):
    _, weights, inputs, expected = saved_and_loaded("lstm", tmp_path / "model", "least_squares")
    assert layer_widths(weights)[0] < 6
    logits = to_module(weights)(torch.tensor(np.stack(list(inputs))), torch.tensor(inputs.lengths))
    np.testing.assert_allclose(logits.softmax(1).detach(), expected, atol=1e-5)


def test_a_trial_that_is_too_short_gets_a_row_without_probabilities():
    description, weights = load_model(STORED / "lstm.safetensors")
    trials = STUDY.trials.copy()
    trials.at[0, "left"], trials.at[0, "right"] = trials.left[0][:5], trials.right[0][:5]
    first = predict(description, weights, replace(STUDY, trials=trials)).iloc[0]
    assert (first.trials, first.predicted, np.isnan(first["p(posed)"])) == (0, "", True)


def test_the_caveats_name_the_simulation_and_scaling_per_observer():
    def notes(name):
        description, weights = load_model(STORED / f"{name}.safetensors")
        return " ".join(caveats(description, weights, STUDY, predict(description, weights, STUDY)))

    assert "trained on the simulated study" in notes("linear")
    assert "mix of classes" in notes("matched_filter")
    assert "mix of classes" not in notes("linear")


def test_an_unscaled_model_refuses_another_unit():
    description, weights = load_model(STORED / "lstm.safetensors")
    unscaled = description.preprocessing.from_params(
        description.preprocessing.model_dump(), normalize={"method": "none"}
    )
    with pytest.raises(VeracityError, match="same unit"):
        predict(description.model_copy(update={"preprocessing": unscaled, "mean_pupil": 0.004}), weights, STUDY)


@pytest.mark.parametrize("name", ["lstm", "fcnn", "linear", "matched_filter"])
def test_format_1_models_and_study_settings_give_the_predictions_that_they_gave(name):
    table = predict(*load_model(STORED / f"{name}.safetensors"), read_study(STORED / "study", 60))
    np.testing.assert_allclose(table["p(posed)"], pd.read_csv(STORED / "predictions.csv")[name], atol=2e-4)


def test_format_1_metrics_can_be_compared(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(STORED / "run", tmp_path / "run"))
    Path("lock.yaml").rename("dvc.lock")  # stored under another name, so that DVC takes it for no pipeline's
    for command in ("init", "add --all", "-c user.name=test -c user.email=test commit -m run"):
        subprocess.run(["git", *command.split()], check=True, capture_output=True)
    main(["compare", "--json"])
    verdicts = {change["metric"]: change["verdict"] for change in json.loads(capsys.readouterr().out)}
    assert verdicts["strict.linear"] == verdicts["paper.length_only"] == "within noise"
    with pytest.raises(SystemExit, match="nowhere is no commit"):
        main(["compare", "nowhere"])


@pytest.mark.parametrize(
    ("metadata", "message"), [(None, "not a model"), ({"veracity": '{"format": 99}'}, "needs a newer")]
)
def test_another_kind_of_file_gets_a_message(tmp_path, metadata, message):
    save_file({"a": np.zeros(1)}, tmp_path / "model", metadata)
    with pytest.raises(VeracityError, match=message):
        load_model(tmp_path / "model")
