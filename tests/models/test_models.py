from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import veracity as vr
from tests.helpers import simulated
from veracity.models import MODELS, Linear, LstmBdr, StackedLda
from veracity.models.base import Task
from veracity.models.inputs import prepared
from veracity.models.length_only import LengthOnly
from veracity.models.registry import build_model
from veracity.params import Params
from veracity.sequences import Sequences

QUICK = Params.of({name: {"epochs": 8, "hidden": 8} for name in ("lstm", "fcnn", "deep_lstm")} | {"run.workers": 1})
STUDY = simulated(observers=6, length_leak=False)
WHOLE = prepared(STUDY, "paper", QUICK)
TRAIN, TEST = np.arange(90), np.arange(90, len(WHOLE))


def probabilities(model, design):
    inputs = model.encode(WHOLE)
    return model.apply(model.train(inputs, [Task(TRAIN, design.take(TRAIN), (0, 0, 0))])[0].weights, inputs, TEST)


def test_linear_counts_a_repeated_row_as_a_copy_of_it():
    rows, inputs = np.random.default_rng(0).choice(TRAIN, 90), Linear().encode(WHOLE)
    copied = Sequences.of_vectors(inputs.values[rows])
    (repeated,) = Linear().train(inputs, [Task(rows, WHOLE.design.take(rows), (0,))])
    (plain,) = Linear().train(copied, [Task(TRAIN, WHOLE.design.take(rows), (0,))])
    np.testing.assert_allclose(repeated.weights["slopes"], plain.weights["slopes"], rtol=1e-5)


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


@pytest.mark.parametrize("model", [Linear(), StackedLda()], ids=repr)
@pytest.mark.filterwarnings("ignore:.*delay parameter validation", "ignore:.*does not inherit from")
def test_scikit_learns_own_checks_pass(model):
    early = "a section is checked when it is given, and is no named argument"
    waived = dict.fromkeys(
        ["check_no_attributes_set_in_init", "check_do_not_raise_errors_in_init_or_set_params"], early
    )
    results = check_estimator(model, expected_failed_checks=waived, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 45
