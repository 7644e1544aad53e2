"""A user's own scikit-learn classifiers."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import veracity as vr
from tests.helpers import simulated
from veracity.models.inputs import prepared
from veracity.params import Params
from veracity.saved.fit import model_to_save

PARAMS = Params.of({"cv.repeats": 1, "cv.folds": 4, "run.workers": 1})
STUDY = prepared(simulated(observers=8), "strict", PARAMS)
TRACES, LABELS = np.array(STUDY.traces("pupil"), float), STUDY.design.labels
SCALED_SVM = {
    "import": "sklearn.pipeline.make_pipeline",
    "arguments": [
        {"import": "sklearn.preprocessing.StandardScaler"},
        {"import": "sklearn.svm.LinearSVC", "arguments": {"C": 0.01}},
    ],
}


def test_an_object_gets_the_probabilities_that_scikit_learn_gives_it_on_our_folds():
    ours = vr.cross_validate(STUDY, LogisticRegression(), params=PARAMS).predictions().sort_index()
    folds = vr.StrictFolds(4)
    theirs = cross_val_predict(
        LogisticRegression(), TRACES, LABELS, groups=STUDY.trials, cv=folds, method="predict_proba"
    )
    np.testing.assert_allclose(ours["p(posed)"], theirs[:, 1], atol=1e-6)


def test_a_pipeline_named_in_the_parameters_is_the_one_built_by_hand_and_needs_no_probabilities():
    named = vr.cross_validate(STUDY, "svm", params=PARAMS.changed({"classifiers.svm": SCALED_SVM}))
    pipeline = make_pipeline(StandardScaler(), LinearSVC(C=0.01))
    scores = cross_val_predict(pipeline, TRACES, LABELS, groups=STUDY, cv=vr.StrictFolds(4), method="decision_function")
    assert named.auc == pytest.approx(roc_auc_score(LABELS, scores), abs=1e-4)


def test_an_unseeded_classifier_repeats_and_trials_of_any_length_serve_under_paper():
    study, forest = simulated(observers=4), ExtraTreesClassifier(5)
    first, second = (vr.cross_validate(study, forest, "paper", PARAMS) for _ in range(2))
    assert np.array_equal(first.probabilities, second.probabilities)
    assert forest.random_state is None


@pytest.mark.parametrize(
    ("model", "classifiers", "message"),
    [
        ("lstmm", {}, "no model 'lstmm'. Is it lstm\\? The models are lstm, lstm_bdr"),
        (LinearRegression(), {}, "not a scikit-learn classifier"),
        (LogisticRegression, {}, "not a scikit-learn classifier"),
        ("sklearn.svm.SVM", {}, "sklearn.svm.SVM cannot be made"),
        ("mine", {"mine": {"import": "sklearn.svm.SVC", "arguments": {"c": 1}}}, "unexpected keyword argument 'c'"),
        ("mine", {"mine": {"import": "sklearn.svm.SVC", "arguments": {"C": -1}}}, "'C' parameter of SVC"),
        (KNeighborsClassifier(999), {}, "could not predict"),
        ("veracity.models.Lstm", {}, "is one of ours"),
        ("mine", {"mine": {"class": "sklearn.svm.SVC"}}, "classifiers.mine.import is missing"),
        ("linear", {"linear": SCALED_SVM}, "classifiers.linear needs another name"),
        ("summary", {"summary": SCALED_SVM}, "classifiers.summary needs another name"),
    ],
)
def test_what_cannot_be_used_is_named(model, classifiers, message):
    with pytest.raises(vr.VeracityError, match=message):
        vr.cross_validate(STUDY, model, params={"classifiers": classifiers, "cv.repeats": 1})


def test_arguments_that_yaml_cannot_spell_as_python_does():
    scaler = {"import": "sklearn.preprocessing.MinMaxScaler", "arguments": {"feature_range": [0, 2]}}
    for weights in ({"posed": 1000}, {"1": 1000}):
        biased = {"import": "sklearn.linear_model.LogisticRegression", "arguments": {"class_weight": weights}}
        mine = SCALED_SVM | {"arguments": [scaler, biased]}
        result = vr.cross_validate(STUDY, "mine", params=PARAMS.changed({"classifiers.mine": mine}))
        assert np.mean(result.predictions().predicted == "posed") > 0.9


def test_saving_one_is_refused():
    with pytest.raises(vr.VeracityError, match="only as a pickle"):
        model_to_save(PARAMS.changed({"classifiers.svm": SCALED_SVM, "save.model": "svm"}))
