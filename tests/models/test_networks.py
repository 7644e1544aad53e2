import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone

import veracity as vr
from tests.helpers import simulated
from veracity.errors import VeracityError
from veracity.evaluation.scores import Scores
from veracity.models.base import Fit, Task
from veracity.models.deep_lstm import DeepLstm
from veracity.models.fcnn import Fcnn
from veracity.models.inputs import prepared
from veracity.models.lstm import Lstm
from veracity.models.pruned import Pruned
from veracity.nn.modules import LstmClassifier, to_weights
from veracity.nn.weights import new_lstm
from veracity.params import Params

ONCE = {"cv.repeats": 1, "run.workers": 1}
TRAIN = np.arange(90)


@pytest.fixture(scope="module")
def study():
    return prepared(simulated(observers=8), "paper", Params.of())


def first_weights(model, examples):
    inputs = model.encode(examples)
    return inputs, model.new_weights(inputs, Task(TRAIN, examples.design.take(TRAIN), (0, 0, 0)), model.hidden)


def test_the_fcnns_six_features_end_in_a_pca_of_the_training_trials(study):
    inputs, weights = first_weights(Fcnn(), study)
    features, bins = Fcnn().feed(weights, inputs).values, inputs.values[:, 4:].astype(float)
    axes = np.linalg.eigh(np.cov(bins[TRAIN], rowvar=False))[1][:, [-1, -2]]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])
    assert features.shape[1] == 6
    np.testing.assert_allclose(features[:, 4:], (bins - bins[TRAIN].mean(axis=0)) @ axes, atol=1e-5)


@pytest.mark.parametrize("columns", [1, 34])  # our own inputs are 34 wide too
def test_the_fcnn_takes_a_studys_feature_table_as_it_is_under_paper_only(study, columns):
    names = study.trials[["observer", "stimulus", "label"]].iloc[::-1][:150].reset_index(drop=True)
    values = (
        np.random.default_rng(0).normal(size=(150, columns)) + 3 * (names.label == names.label[0]).to_numpy()[:, None]
    )
    study = replace(study, features=names.join(pd.DataFrame(values).add_prefix("feature ")))
    assert Fcnn().examples(study, "strict") is study
    inputs, weights = first_weights(Fcnn(), Fcnn().examples(study, "paper"))
    np.testing.assert_array_equal(Fcnn().feed(weights, inputs).values, np.float32(values))
    result = vr.cross_validate(study, "fcnn", "paper", ONCE | {"fcnn.epochs": 30})
    assert result.trials.tolist() == [-1] * 150
    assert result.accuracy > 0.85


def test_the_deep_lstm_takes_each_eye_as_a_row_under_paper_only(study):
    model = DeepLstm(deep_lstm={"frames": 100, "epochs": 1, "hidden": 8, "paper_splits": 3})
    assert len(model.examples(study, "strict")) == len(study)
    inputs, used = model.encode(model.examples(study, "paper")), study.trials[["left_used", "right_used"]].to_numpy()
    eyes = np.array(list(zip(study.traces("left_scaled"), study.traces("right_scaled"), strict=True)), object)[used]
    np.testing.assert_array_equal([row[:, 0] for row in inputs], [np.r_[eye, np.zeros(100)][:100] for eye in eyes])
    scores = Scores.of(vr.cross_validate(study, model, "paper", ONCE | {"cv.folds": 2}))
    shared = scores.other_eye_in_training
    assert (scores.rows, scores.fits) == (used.sum(), 3)
    assert shared["test_rows"] == pytest.approx(0.3 * scores.rows, abs=3)
    assert shared["with_other_eye"] / shared["test_rows"] == pytest.approx(0.9, abs=0.1)


def test_initial_weights_are_drawn_as_torch_draws_them():
    torch.manual_seed(0)
    ours = new_lstm(25, [64, 64], 200, np.random.default_rng(0))
    for name, theirs in to_weights(LstmClassifier(25, [64, 64], 200, 0)).items():
        assert ours[name].shape == theirs.shape
        assert ours[name].std() == pytest.approx(theirs.std(), rel=0.15)


@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
@pytest.mark.parametrize("name", ["lstm", "fcnn"])
@pytest.mark.parametrize("rate", [1e3, 1e38])
def test_a_fit_that_diverges_is_reported(study, name, rate, device):
    changes = {name: {"learning_rate": rate, "epochs": 3}, "run.device": device}
    with pytest.raises(VeracityError, match=r"repeat 1, fold \d+: training diverged.*learning_rate"):
        vr.cross_validate(study, name, "paper", ONCE | changes)


def test_the_compiled_and_torch_paths_reach_the_same_accuracy(study):
    changes = ONCE | {"cv.repeats": 2, "lstm.epochs": 25}
    ours, theirs = (
        vr.cross_validate(study, "lstm_bdr", "paper", changes | {"run.device": device}).accuracy
        for device in ("cpu", "torch-cpu")
    )
    assert ours > 0.7
    assert ours == pytest.approx(theirs, abs=0.03)


def test_a_missing_gpu_gives_a_message(study):
    with pytest.raises(VeracityError, match=r"run\.device is 'cuda:99'"):
        vr.cross_validate(study, "lstm", "paper", ONCE | {"run.device": "cuda:99"})


def test_a_pruned_network_is_an_estimator_like_any_other(study):
    model = clone(Pruned(Lstm(lstm={"epochs": 10, "hidden": 6}), "magnitude")).set_params(prune__tolerance=1)
    assert model.fit(study).weights_["output.weight"].shape == (2, 1)
    assert model.predict(study).shape == (len(study),)


def test_the_fcnn_refuses_a_single_trial_and_bears_flat_ones(study):
    with pytest.raises(VeracityError, match="1 training trials are too few"):
        Fcnn().train(Fcnn().encode(study), [Task(TRAIN[:1], study.design.take(TRAIN[:1]), (0, 0, 0))])
    flat = np.ones((4, 50))
    np.testing.assert_allclose(Fcnn().fit(flat, [0, 1, 0, 1]).predict_proba(flat), 0.5, atol=0.01)


def test_a_torch_device_without_torch_gives_a_message(study, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(VeracityError, match="'mps', but torch is not installed"):
        vr.cross_validate(study, "lstm", "paper", ONCE | {"run.device": "mps"})


@pytest.mark.parametrize("kind", [Fcnn, DeepLstm])
def test_a_stack_predicts_as_each_network_does_alone(study, kind):
    model, task = kind(device="torch-cpu"), Task(TRAIN, study.design.take(TRAIN), (0, 0, 0))
    inputs, rows = model.encode(study), [np.arange(70), np.array([150, 3])]
    fits = [Fit(model.new_weights(inputs, task, width)) for width in (3, 8)]
    for fit, its_rows, together in zip(fits, rows, model.apply_each(fits, inputs, rows), strict=True):
        np.testing.assert_allclose(together, model.apply(fit.weights, inputs, its_rows), atol=1e-6)
