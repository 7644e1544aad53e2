"""What is in stored/ was written in formats 1 to 4, from simulated trials. It must open in every later release."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

import veracity as vr
from tests.helpers import simulated
from veracity.cli.main import main
from veracity.errors import VeracityError
from veracity.models import MODELS
from veracity.models.registry import build_model
from veracity.nn.weights import layer_widths
from veracity.params import Params
from veracity.saved.fit import fit_whole_study
from veracity.study.study import EYES

STORED = Path(__file__).parent / "stored"
DEFAULT = STORED / "format_2" / "stacked_lda.safetensors"
SMALL = {"cv.folds": 2, "cv.repeats": 1, "run.workers": 1, "prune.tolerance": 0.2}
SMALL |= {name: {"epochs": 5, "hidden": 6} for name in ("lstm", "fcnn", "deep_lstm")}
STUDY = simulated(observers=4, videos=6, frames=60)


def saved_and_loaded(path, **params):
    fit_whole_study(STUDY, SMALL | params).save(path)
    return vr.load_model(path)


def rewritten(source, target, change=lambda stored: None, **arrays):
    with safe_open(source, "numpy") as file:
        stored = json.loads(file.metadata()["veracity"])
        weights = {name: file.get_tensor(name) for name in file.offset_keys()}
    change(stored)
    save_file(weights | arrays, target, {"veracity": json.dumps(stored)})
    return target


@pytest.mark.parametrize("name", MODELS)
def test_a_saved_model_predicts_as_the_fitted_one_whoever_else_is_in_the_folder(name, tmp_path):
    saved = saved_and_loaded(tmp_path / "model", **{"save.model": name})
    table = saved.predict(replace(STUDY, trials=STUDY.trials.assign(label="")))
    trials, stimuli = (table[table.level == level] for level in ("trial", "stimulus"))
    expected = build_model(name, Params.of(SMALL)).fit(STUDY).predict_proba(STUDY)
    np.testing.assert_allclose(trials.filter(like="p(").fillna(0.5), expected, atol=1e-6)
    np.testing.assert_allclose(stimuli["p(posed)"], trials.groupby("stimulus", sort=False)["p(posed)"].mean())
    for observer, theirs in trials.groupby("observer"):
        alone = saved.predict(STUDY[STUDY.trials.observer == observer])
        np.testing.assert_allclose(alone["p(posed)"][: len(theirs)], theirs["p(posed)"], atol=1e-6)


def test_a_pruned_model_opens_as_a_smaller_torch_module(tmp_path):
    torch = pytest.importorskip("torch")
    from veracity.nn.modules import to_module

    saved = saved_and_loaded(tmp_path / "model", **{"save.model": "lstm", "save.prune": "least_squares"})
    description, weights = saved
    assert layer_widths(weights)[0] < 6
    inputs = description.build_model().encode(description.preprocessing.prepare(STUDY, "strict"))
    logits = to_module(weights)(torch.tensor(np.stack(list(inputs))), torch.tensor(inputs.lengths))
    expected = saved.predict(STUDY).query("level == 'trial'").filter(like="p(").dropna()
    np.testing.assert_allclose(logits.softmax(1).detach(), expected, atol=1e-5)


@pytest.mark.parametrize("folder", [STORED, *(STORED / f"format_{number}" for number in (2, 3, 4))], ids=list("1234"))
def test_stored_models_and_study_settings_give_the_predictions_that_they_gave(folder):
    study, stored = vr.read_study(STORED / "study"), pd.read_csv(folder / "predictions.csv")
    assert {column.split(",")[0] for column in stored} >= {path.stem for path in folder.glob("*.safetensors")}
    for column in stored.select_dtypes(float):
        table = vr.load_model(folder / f"{column.split(',')[0]}.safetensors").predict(study, mixed="mixed" in column)
        np.testing.assert_allclose(table["p(posed)"], stored[column], atol=2e-4, err_msg=column)


@pytest.mark.parametrize("start", [-500, -205, 100])
def test_a_format_1_model_counts_from_the_first_sample_whatever_the_clock_reads(start, tmp_path):
    """Release 0.1 never saw the clock's zero, so it gave these same predictions."""
    samples = pd.read_csv(STORED / "study" / "samples.csv", dtype=str)
    samples.assign(ms=samples.ms.astype(float) + start).to_csv(tmp_path / "samples.csv", index=False)
    shutil.copy(STORED / "study" / "study.yaml", tmp_path)
    stored = pd.read_csv(STORED / "predictions.csv")
    for name in ("linear", "lstm", "matched_filter"):
        model = vr.load_model(STORED / f"{name}.safetensors")
        studies = [model.read_study(tmp_path), *([vr.read_study(tmp_path)] if start == -500 else [])]
        for study in studies:
            np.testing.assert_allclose(model.predict(study)["p(posed)"], stored[name], atol=2e-4)


def test_a_format_2_model_cleans_and_rescales_as_release_0_2_did():
    """That release, which gave these numbers, took the size before the blink for an artefact."""
    area = np.repeat([7.4, np.nan, 3.6], [12, 5, 13]) + 0.01 * np.sin(np.arange(30))
    trials = pd.DataFrame({"observer": ["a", "b"], "trial": "1"})
    study = vr.Study.of_traces("lit", 60, trials, {"left": [area, 300 * area]})
    np.testing.assert_allclose(vr.load_model(DEFAULT).predict(study)["p(posed)"], [0.6659, 0.5134], atol=1e-4)


@pytest.mark.parametrize(("number", "lids"), [(2, False), (3, False), (4, True)])
def test_a_model_treats_lids_as_it_did_in_training(number, lids):
    model = vr.load_model(STORED / f"format_{number}" / "linear.safetensors")
    assert model.description.preprocessing.clean.lids is lids


def test_a_model_of_a_cleaned_study_keeps_the_settings_that_it_was_cleaned_with():
    own = {"clean.low_pass_hz": 10, "clean.padding_ms": 100, "strict.frames": 25}
    cleaned = vr.clean(STUDY, own)
    model, direct = fit_whole_study(cleaned, SMALL), fit_whole_study(STUDY, SMALL | own)
    assert model.description == direct.description
    pd.testing.assert_frame_equal(model.predict(STUDY), direct.predict(STUDY))
    with pytest.raises(VeracityError, match="cleaned already"):
        fit_whole_study(cleaned, SMALL | {"clean.low_pass_hz": 4})
    with pytest.raises(VeracityError, match="cleaned already"):
        model.predict(vr.clean(STUDY))


@pytest.mark.parametrize("name", ["lstm", "matched_filter"])
def test_a_format_1_model_can_be_saved_in_todays_format(name, tmp_path):
    old = vr.load_model(STORED / f"{name}.safetensors")
    old.save(tmp_path / "model")
    pd.testing.assert_frame_equal(vr.load_model(tmp_path / "model").predict(STUDY), old.predict(STUDY))


def test_a_format_1_matched_filter_takes_its_scale_from_its_own_study():
    old = vr.load_model(STORED / "matched_filter.safetensors")
    plain = old._replace(weights={name: array for name, array in old.weights.items() if name.startswith("plain")})
    first = (STUDY.trials.observer == "S01").to_numpy()
    together = plain.predict(STUDY)["p(posed)"][: len(STUDY)][first]
    np.testing.assert_allclose(plain.predict(STUDY[first])["p(posed)"][: first.sum()], together, atol=1e-6)
    metres = replace(STUDY, channels={eye: STUDY.channels[eye] / 1000 for eye in EYES})
    np.testing.assert_allclose(old.predict(metres)["p(posed)"], old.predict(STUDY)["p(posed)"], atol=1e-4)


def test_the_notes_name_the_simulation_and_scaling_per_observer():
    def notes(name):
        return " ".join(vr.load_model(STORED / f"{name}.safetensors").predict(STUDY).attrs["notes"])

    assert "trained on the simulated study" in notes("linear")
    assert "mix of classes" in notes("matched_filter")
    assert "mix of classes" not in notes("linear")


def test_no_observer_is_named_in_the_file(tmp_path):
    rules = {"exclude.observers": {"observer": "S05"}, "exclude.trials": {"missing": ">0.4"}}
    model = fit_whole_study(simulated(observers=5), SMALL | rules)
    model.save(tmp_path / "model")
    assert b"S05" not in (tmp_path / "model").read_bytes()
    assert "rule: missing >0.4" in " ".join(vr.load_model(tmp_path / "model").predict(STUDY).attrs["notes"])


def test_an_unscaled_format_1_model_refuses_another_unit(tmp_path):
    def unscaled(stored):
        stored["preprocessing"]["normalize"]["method"], stored["mean_pupil"] = "none", 0.004

    with pytest.raises(VeracityError, match=r"observers S01, .* same unit"):
        vr.load_model(rewritten(STORED / "lstm.safetensors", tmp_path / "model", unscaled)).predict(STUDY)


@pytest.mark.parametrize(
    ("metadata", "message"),
    [(None, "not a model"), ({"veracity": "[]"}, "not a model"), ({"veracity": '{"format": 99}'}, "needs a newer")],
)
def test_another_kind_of_file_gets_a_message(tmp_path, metadata, message):
    save_file({"a": np.zeros(1)}, tmp_path / "model", metadata)
    with pytest.raises(VeracityError, match=message):
        vr.load_model(tmp_path / "model")


def test_damaged_weights_are_refused(tmp_path):
    with pytest.raises(VeracityError, match="damaged"):
        vr.load_model(rewritten(DEFAULT, tmp_path / "model", **{"alone.intercepts": np.ones(2)}))


def test_a_model_that_is_not_ours_is_not_imported(tmp_path):
    path = rewritten(DEFAULT, tmp_path / "model", lambda stored: stored.update(model="sklearn.svm.SVC"))
    with pytest.raises(VeracityError, match="does not have"):
        vr.load_model(path).predict(STUDY)


def test_a_folder_without_a_model_says_why(tmp_path):
    (tmp_path / "NOT_SAVED.txt").write_text("No model is saved: too few groups\n")
    with pytest.raises(VeracityError, match="too few groups"):
        vr.load_model(tmp_path)


def test_a_model_that_the_lock_does_not_name_is_refused(tmp_path):
    def run(model):
        (tmp_path / f"{model}.py").write_text(f"import shutil; shutil.copytree('{model}', 'model')")
        stage = {"cmd": f'"{sys.executable}" {model}.py', "outs": ["model"]}
        (tmp_path / "dvc.yaml").write_text(json.dumps({"stages": {"save": stage}}))
        subprocess.run([sys.executable, "-m", "dvc", "repro"], cwd=tmp_path, check=True, capture_output=True)

    for name in ("linear", "lstm"):
        (tmp_path / name).mkdir()
        shutil.copy(STORED / f"{name}.safetensors", tmp_path / name / "model.safetensors")
    (tmp_path / ".dvc").mkdir()
    (tmp_path / ".dvc" / "config").write_text("[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n")
    run("linear")
    committed = (tmp_path / "dvc.lock").read_bytes()
    run("lstm")
    assert vr.load_model(tmp_path / "model").description.model == "lstm"
    (tmp_path / "dvc.lock").write_bytes(committed)
    with pytest.raises(VeracityError, match="dvc checkout"):
        vr.load_model(tmp_path / "model")
    assert vr.load_model(tmp_path / "lstm").description.model == "lstm"


def test_the_model_and_the_predictions_have_ordinary_permissions(tmp_path):
    (tmp_path / "ordinary").touch()
    vr.load_model(DEFAULT).save(tmp_path / "model")
    main(["predict", str(DEFAULT), str(STORED / "study"), "-o", str(tmp_path / "out.csv")])
    assert len({path.stat().st_mode for path in tmp_path.iterdir()}) == 1
    assert len(pd.read_csv(tmp_path / "out.csv")) == 12
    with pytest.raises(SystemExit, match="exists already"):
        main(["predict", str(DEFAULT), str(STORED / "study"), "-o", str(tmp_path / "ordinary")])


def test_a_write_that_fails_leaves_no_file(tmp_path):
    resource = pytest.importorskip("resource")
    script = "import sys; from veracity.cli.main import main; main(sys.argv[1:])"
    result = subprocess.run(
        [sys.executable, "-B", "-c", script, "predict", DEFAULT, STORED / "study", "-o", tmp_path / "out.csv"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
        text=True,
    )
    assert "nothing is written" in result.stderr
    assert not list(tmp_path.iterdir())


def test_predicting_loads_none_of_the_slow_libraries():
    script = (
        "import sys; from veracity.cli.main import main; main(sys.argv[1:]);"
        "assert not (slow := {'scipy', 'sklearn', 'torch', 'numba', 'matplotlib'} & sys.modules.keys()), slow"
    )
    subprocess.run([sys.executable, "-c", script, "predict", DEFAULT, STORED / "study"], check=True)
