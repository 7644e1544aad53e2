from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from benchmarks.common import PARAMS, prepared, procedure, simulated
from veracity.errors import VeracityError
from veracity.evaluation.scores import score
from veracity.models.base import Task
from veracity.models.length_only import LengthOnly
from veracity.models.registry import MODELS, build_model
from veracity.networks.modules import LstmClassifier, to_weights
from veracity.networks.weights import new_lstm
from veracity.signals.dataset import Examples

WHOLE = prepared(simulated(observers=6, length_leak=False), "paper")
TRAIN, TEST = np.arange(90), np.arange(90, len(WHOLE.design))


def quick(name):
    sections = {key: PARAMS[key] | {"epochs": 8, "hidden": 8} for key in ("lstm", "fcnn", "deep_lstm")}
    return build_model(name, PARAMS | sections)


def probabilities(model, examples):
    weights = model.fit(Task(examples, TRAIN, TEST, (0, 0, 0), "cpu", curves=True)).weights
    return model.predict(weights, examples.inputs, TEST, "cpu")


@pytest.mark.parametrize("classes", [2, 3])
def test_linear_agrees_with_scikit_learns_ridge(classes):
    model, labels = build_model("linear", PARAMS), WHOLE.design.stimuli % classes
    inputs = model.examples(WHOLE, "paper").inputs
    ours = probabilities(model, Examples(replace(WHOLE.design, classes=np.arange(classes), labels=labels), inputs))
    ridge = make_pipeline(StandardScaler(), RidgeClassifier(model.linear.penalty)).fit(
        inputs.values[TRAIN], labels[TRAIN]
    )
    assert np.array_equal(ours.argmax(axis=1), ridge.predict(inputs.values[TEST]))


def test_length_only_agrees_with_scikit_learns_tree():
    examples = LengthOnly().examples(WHOLE, "paper")
    tree = DecisionTreeClassifier().fit(examples.inputs.values[TRAIN], WHOLE.design.labels[TRAIN])
    np.testing.assert_allclose(probabilities(LengthOnly(), examples), tree.predict_proba(examples.inputs.values[TEST]))


def test_the_fcnns_six_features_end_in_a_pca_of_the_training_trials():
    model = quick("fcnn")
    examples = model.examples(WHOLE, "strict")
    features = model.feed(model.new_weights(Task(examples, TRAIN, TEST, (0, 0, 0), "cpu")), examples.inputs).values
    bins = examples.inputs.values[:, 4:]
    assert features.shape[1] == 6
    np.testing.assert_allclose(np.abs(features[:, 4:]), np.abs(PCA(2).fit(bins[TRAIN]).transform(bins)), atol=1e-3)


@pytest.mark.parametrize("name", MODELS)
def test_no_model_learns_from_the_test_labels(name):
    model = quick(name)
    examples = model.examples(WHOLE, "strict")
    labels = np.r_[examples.design.labels[TRAIN], 1 - examples.design.labels[TEST]]
    honest = probabilities(model, examples)
    assert np.array_equal(
        honest, probabilities(model, Examples(replace(examples.design, labels=labels), examples.inputs))
    )
    np.testing.assert_allclose(honest.sum(axis=1), 1, atol=1e-5)


def test_the_deep_lstm_takes_each_eye_as_a_row_under_paper_only():
    model = quick("deep_lstm").changed("deep_lstm", frames=100, epochs=1, paper_splits=3)
    assert len(model.examples(WHOLE, "strict").design) == len(WHOLE.design)
    examples = model.examples(WHOLE, "paper")
    assert set(examples.inputs.lengths) == {100}
    scores = score(procedure(workers=1, folds=2).cross_validate(model, examples, "paper"))
    eyes = scores["other_eye_in_training"]
    assert (scores["rows"], scores["fits"]) == (WHOLE.eyes_used.sum(), 3)
    assert eyes["test_rows"] == pytest.approx(0.3 * scores["rows"], abs=3)
    assert eyes["with_other_eye"] / eyes["test_rows"] == pytest.approx(0.9, abs=0.1)


def test_initial_weights_are_drawn_as_torch_draws_them():
    torch.manual_seed(0)
    ours = new_lstm(25, [64, 64], 200, np.random.default_rng(0))
    for name, theirs in to_weights(LstmClassifier(25, [64, 64], 200, 0)).items():
        assert ours[name].shape == theirs.shape
        assert ours[name].std() == pytest.approx(theirs.std(), rel=0.15)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bdr": {"alpha": 1.5}}, "bdr.alpha is 1.5, but input should be less than or equal to 1"),
        ({"bdr": {"alpah": 1}}, "bdr.alpah is not a known setting"),
        ({"lstm": {"hidden": "8x"}}, "lstm.hidden is '8x', but input should be a valid integer"),
    ],
)
def test_a_bad_parameter_is_named(changes, message):
    with pytest.raises(VeracityError, match=f"params.yaml: {message}"):
        build_model("lstm_bdr", PARAMS | {key: PARAMS[key] | values for key, values in changes.items()})


def test_a_number_that_yaml_reads_as_text_is_converted():
    assert build_model("lstm", {"lstm": PARAMS["lstm"] | {"learning_rate": "2e-05"}}).lstm.learning_rate == 2e-5
