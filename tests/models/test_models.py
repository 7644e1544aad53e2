from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.base import clone, is_classifier
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import veracity as vr
from tests.helpers import simulated
from veracity.evaluation.scores import Scores
from veracity.models import MODELS, Linear, LstmBdr
from veracity.models.base import Task
from veracity.models.inputs import prepared
from veracity.models.length_only import LengthOnly
from veracity.models.registry import build_model
from veracity.nn.modules import LstmClassifier, to_weights
from veracity.nn.weights import new_lstm
from veracity.params import Params

QUICK = Params.of({name: {"epochs": 8, "hidden": 8} for name in ("lstm", "fcnn", "deep_lstm")} | {"run.workers": 1})
STUDY = simulated(observers=6, length_leak=False)
WHOLE = prepared(STUDY, "paper", QUICK)
TRAIN, TEST = np.arange(90), np.arange(90, len(WHOLE))


def probabilities(model, design):
    inputs = model.encode(WHOLE)
    return model.apply(model.train(inputs, [Task(TRAIN, design.take(TRAIN), (0, 0, 0))])[0].weights, inputs, TEST)


@pytest.mark.parametrize("classes", [2, 3])
def test_linear_agrees_with_scikit_learns_ridge(classes):
    model, labels = Linear(), WHOLE.design.codes["stimulus"] % classes
    ours = probabilities(model, replace(WHOLE.design, classes=np.arange(classes), labels=labels))
    bins = model.encode(WHOLE).values
    ridge = make_pipeline(StandardScaler(), RidgeClassifier(model.linear.penalty)).fit(bins[TRAIN], labels[TRAIN])
    assert np.array_equal(ours.argmax(axis=1), ridge.predict(bins[TEST]))


def test_length_only_answers_as_the_nearest_length_that_it_has_seen():
    labels, lengths = WHOLE.design.labels[TRAIN], WHOLE.lengths
    distances = lengths[TRAIN] - lengths[TEST, None] + 0.25  # a tie goes to the shorter
    nearest = np.abs(distances) == np.abs(distances).min(axis=1, keepdims=True)
    expected = (nearest * labels).sum(axis=1) / nearest.sum(axis=1)
    np.testing.assert_allclose(probabilities(LengthOnly(), WHOLE.design)[:, 1], expected)


def test_the_fcnns_six_features_end_in_a_pca_of_the_training_trials():
    model = build_model("fcnn", QUICK)
    inputs = model.encode(WHOLE)
    (fit,) = model.train(inputs, [Task(TRAIN, WHOLE.design.take(TRAIN), (0, 0, 0))])
    features, bins = model.feed(fit.weights, inputs).values, inputs.values[:, 4:]
    assert features.shape[1] == 6
    np.testing.assert_allclose(np.abs(features[:, 4:]), np.abs(PCA(2).fit(bins[TRAIN]).transform(bins)), atol=1e-3)


@pytest.mark.parametrize("name", MODELS)
def test_every_model_is_a_scikit_learn_classifier_of_studies_and_of_arrays(name):
    model, labels = build_model(name, QUICK), STUDY.trials.label
    assert is_classifier(model)
    assert clone(model).get_params() == model.get_params()
    with pytest.raises(NotFittedError):
        model.predict(STUDY)
    found = cross_val_predict(model, STUDY, labels, cv=vr.StrictFolds(2), method="predict_proba")
    np.testing.assert_allclose(found.sum(axis=1), np.ones(len(STUDY)), atol=1e-5)
    traces = np.array([trace[:40] for trace in STUDY.traces("truth")])
    assert set(make_pipeline(FunctionTransformer(np.sqrt), model).fit(traces, labels).predict(traces)) <= set(labels)
    with pytest.raises(ValueError, match="frames"):
        model.predict(traces[:, :30])


def test_a_grid_search_sets_a_sections_values():
    study = simulated(effect=0.3)
    search = GridSearchCV(Linear(), {"linear__bins": [1, 6], "linear__penalty": [1, 1e9]}, cv=vr.StrictFolds(3))
    search.fit(study, study.trials.label)
    assert search.best_params_["linear__penalty"] == search.best_estimator_.linear.penalty == 1
    assert search.best_score_ > 0.7
    assert repr(LstmBdr().set_params(bdr__alpha=0.25)) == "LstmBdr(bdr={'alpha': 0.25})"
    with pytest.raises(ValueError, match="alpah"):
        LstmBdr().set_params(bdr__alpah=0.9)


def test_a_fitted_model_predicts_a_trial_alike_in_any_company():
    model = Linear().fit(STUDY)
    chosen = (STUDY.trials.observer == "S03").to_numpy()
    np.testing.assert_allclose(model.predict_proba(STUDY[chosen]), model.predict_proba(STUDY)[chosen], atol=1e-12)


def test_the_deep_lstm_takes_each_eye_as_a_row_under_paper_only():
    params = QUICK.changed({"deep_lstm": {"frames": 100, "epochs": 1, "paper_splits": 3}, "cv.folds": 2})
    model = build_model("deep_lstm", params)
    assert len(model.examples(WHOLE, "strict")) == len(WHOLE)
    assert set(model.encode(model.examples(WHOLE, "paper")).lengths) == {100}
    scores = Scores.of(vr.cross_validate(WHOLE, model, "paper", params))
    eyes = scores.other_eye_in_training
    assert (scores.rows, scores.fits) == (WHOLE.trials[["left_used", "right_used"]].sum(axis=None), 3)
    assert eyes["test_rows"] == pytest.approx(0.3 * scores.rows, abs=3)
    assert eyes["with_other_eye"] / eyes["test_rows"] == pytest.approx(0.9, abs=0.1)


def test_initial_weights_are_drawn_as_torch_draws_them():
    torch.manual_seed(0)
    ours = new_lstm(25, [64, 64], 200, np.random.default_rng(0))
    for name, theirs in to_weights(LstmClassifier(25, [64, 64], 200, 0)).items():
        assert ours[name].shape == theirs.shape
        assert ours[name].std() == pytest.approx(theirs.std(), rel=0.15)
