import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import veracity as vr
from tests.helpers import another_processor, simulated
from veracity.models.base import Task, softmax
from veracity.models.inputs import prepared
from veracity.models.stacked_lda import StackedLda, discriminant, overlap_weights, stack
from veracity.params import Params
from veracity.signals.measures import against_observer
from veracity.simulation.kinds import Kind
from veracity.study.study import EYES, Study

MODEL = StackedLda()


def scored(study, protocol="strict", **params):
    return vr.cross_validate(study, MODEL, protocol, {"cv.folds": 4, "cv.repeats": 1} | params)


def ready(traces, labels, observers):
    """A study that needs no preparing: one eye, and no blinks."""
    trials = pd.DataFrame({"observer": observers, "label": labels}).astype(str)
    trials = trials.assign(baseline=traces[:, 0], left_used=True, right_used=True)  # as cleaning leaves them
    channels = dict.fromkeys(["pupil", *EYES], traces) | {"repaired": 0 * traces}
    return Study.of_traces("made up", 60, trials, channels)


def fit_and_apply(study, train, test):
    inputs = MODEL.encode(study)
    weights = MODEL.train(inputs, [Task(train, study.design.take(train), (0,))])[0].weights
    assert all(np.isfinite(array).all() for array in weights.values())
    return weights, MODEL.apply(weights, inputs, test)


@pytest.mark.parametrize(
    ("level", "response", "protocol"),
    [
        ("stimulus", "dilation", "strict"),
        ("stimulus", "dilation", "paper"),
        ("stimulus", "transient", "strict"),
        ("stimulus", "oscillation", "strict"),
        ("observer", "dilation", "strict"),
        ("trial", "tonic", "strict"),
    ],
)
def test_finds_a_planted_effect(level, response, protocol):
    study = simulated(Kind(level, response), effect=0.35, length_leak=False, observers=12, videos=12)
    assert scored(study, protocol).balanced_accuracy > 0.75


@pytest.mark.parametrize("cleaning", ["speed", "tukey"])
@pytest.mark.parametrize("nuisance", [{"blinkier": 4}, {"noisier": 8}], ids=["blinks", "noise"])
def test_is_at_chance_when_the_pupils_do_not_differ(nuisance, cleaning):
    studies = [simulated(Kind("trial", **nuisance), effect=0, seed=seed, frames=360) for seed in range(8)]
    scores = [scored(study, **{"clean.method": cleaning}).balanced_accuracy for study in studies]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.035)


def test_finds_a_rhythm_that_is_not_locked_to_the_onset():
    study = simulated(Kind("trial", "oscillation"), effect=0.08, observers=12, videos=12, frames=480)
    assert scored(study).balanced_accuracy > 0.85


def test_neither_the_unit_nor_the_normalisation_matters():
    study = simulated(observers=8, videos=8)
    metres = replace(study, channels={eye: study.channels[eye] / 1000 for eye in EYES})
    other = scored(metres, **{"normalize.method": "observer"})
    np.testing.assert_allclose(other.probabilities, scored(study).probabilities, atol=1e-3)


def test_videos_that_differ_without_an_effect_leave_it_at_chance_and_unsure():
    results = [scored(simulated(Kind(video_effect=0.1), effect=0, seed=seed, observers=12)) for seed in range(12)]
    assert np.mean([result.balanced_accuracy for result in results]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([result.probabilities.max(axis=1).mean() for result in results]) < 0.6


@pytest.mark.parametrize("turns", [(0, 1), (0, 1, 2)])
def test_it_is_right_about_as_often_as_it_says(turns):
    result = scored(simulated(Kind("trial", turns=turns), effect=0.15, observers=40, videos=36))
    sureness, right = result.probabilities.max(axis=1), result.answers == result.labels
    for third in np.array_split(np.argsort(sureness), 3):
        assert right[third].mean() == pytest.approx(sureness[third].mean(), abs=0.06)


def test_a_rare_class_is_recalled_as_well_as_a_common_one():
    result = scored(simulated(Kind("trial", turns=(0,) * 9 + (1,)), effect=0.15, observers=40, videos=40))
    common, rare = ((result.answers == label)[result.labels == label].mean() for label in (0, 1))
    assert rare > 0.65
    assert rare == pytest.approx(common, abs=0.08)


def test_as_a_scikit_learn_classifier_it_judges_each_trial_alone():
    study = simulated(Kind("trial"), effect=0.4, observers=8, videos=8)
    model, one_class = StackedLda().fit(study), (study.trials.label == "posed").to_numpy()
    np.testing.assert_allclose(model.predict_proba(study[one_class]), model.predict_proba(study)[one_class], atol=1e-9)
    assert np.mean(model.predict(study[one_class]) == "posed") > 0.8


def test_an_array_of_traces_may_be_negative():
    labels = np.arange(80) % 2
    traces = np.random.default_rng(0).normal(-5, 1, (80, 40)) + np.outer(labels, np.linspace(0, 2, 40))
    assert StackedLda().fit(traces[:60], labels[:60]).score(traces[60:], labels[60:]) > 0.9


def test_the_test_rows_labels_are_not_used():
    traces, rows = np.random.default_rng(0).normal(4, 0.1, (60, 30)), np.arange(60)
    studies = (ready(traces, labels, rows % 5) for labels in (rows % 2, (rows + (rows >= 40)) % 2))
    np.testing.assert_array_equal(*(fit_and_apply(study, rows[:40], rows[40:])[1] for study in studies))


@pytest.mark.parametrize(("frames", "noise"), [(1, 0.1), (2, 0.1), (20, 0.1), (20, 0), (20_000, 0.1)])
@pytest.mark.parametrize("observers", [[0, 0, 1, 1], [0, 1, 2, 3], [0, 0, 0, 0]])
def test_two_training_trials_and_a_class_that_they_lack(frames, noise, observers):
    study = ready(np.random.default_rng(0).normal(4, noise, (4, frames)), [0, 2, 1, 2], observers)
    _, probabilities = fit_and_apply(study, np.arange(2), np.arange(2, 4))
    np.testing.assert_allclose(probabilities[:, [0, 2]].sum(axis=1), 1)


def test_an_unshrunken_discriminant_and_its_held_out_scores_are_scikit_learns():
    rng, labels, folds = np.random.default_rng(0), np.arange(120) % 3, np.arange(120) // 30
    features = rng.normal(size=(120, 4)) @ rng.normal(size=(4, 4)) + rng.normal(size=(3, 4))[labels]
    slopes, intercepts, held_out = discriminant(features, labels, np.ones(120), folds, 0)

    def theirs(train, test):
        lda = LinearDiscriminantAnalysis(solver="lsqr").fit(features[train], labels[train])
        return lda.predict_proba(features[test])

    np.testing.assert_allclose(softmax(features @ slopes + intercepts), theirs(folds >= 0, folds >= 0), atol=1e-5)
    np.testing.assert_allclose(softmax(held_out[folds == 2]), theirs(folds != 2, folds == 2), atol=1e-5)


@given(st.integers(0, 999), st.integers(2, 4), st.sampled_from([-2, 0, 0.5, 5]), st.sampled_from([0.01, 1, 1e4]))
def test_the_votes_are_the_mode_that_scipy_finds(seed, classes, signal, scale):
    rng, labels = np.random.default_rng(seed), np.arange(40) % classes
    scores = scale * (rng.normal(size=(40, classes, 3)) + np.eye(classes)[labels, :, None] * [signal, 0, 0.3])
    weights = rng.uniform(0.5, 1.5, 40)

    def loss(values):
        votes, biases = np.exp(values[:3]), values[3:]
        likelihood = weights @ log_softmax(scores @ votes + biases, axis=1)[np.arange(40), labels]
        return (3 * votes - np.log(votes)).sum() + biases @ biases / 2 - likelihood

    votes, biases = stack(scores, labels, weights)
    ours = np.concatenate([np.log(votes), biases])
    assert loss(ours) <= minimize(loss, ours + 0.1).fun + 1e-6


def test_overlap_weights_even_out_the_repairs():
    labels = np.arange(4000) % 2
    repaired = np.random.default_rng(0).normal(0.2 + 0.1 * labels, 0.07)
    weights = overlap_weights(repaired, labels)
    first, second = (np.average(repaired[labels == label], weights=weights[labels == label]) for label in (0, 1))
    assert first == pytest.approx(second, abs=0.005)
    np.testing.assert_allclose(overlap_weights(np.zeros(4000), labels), 1)


def test_a_calibration_trial_and_another_come_out_equally_variable():
    study = ready(np.ones((12_000, 1)), np.zeros(12_000), np.arange(12_000) // 4)
    reference = np.arange(12_000) % 4 < 2
    flagged = replace(study, trials=study.trials.assign(reference=reference))
    relative, _ = against_observer(np.random.default_rng(0).normal(size=(12_000, 1)), flagged)
    assert [relative[reference].std(), relative[~reference].std()] == pytest.approx([1, 1], abs=0.04)


def test_the_weights_have_the_same_bytes_on_another_processor():
    script = (
        "import veracity as vr; from veracity.models import StackedLda;"
        "print([each.tobytes().hex() for each in StackedLda().fit(vr.simulate()).weights_.values()])"
    )
    here, there = (
        subprocess.run([sys.executable, "-c", script], env=os.environ | changes, capture_output=True, check=True).stdout
        for changes in ({}, another_processor())
    )
    assert here == there


@pytest.mark.parametrize(("name", "least"), [("sums", 0.85), ("cueing", 0.74), ("luminance", 0.76)])
def test_auc_on_real_studies(real_studies, name, least):
    assert vr.cross_validate(vr.read_study(real_studies / name), MODEL, params={"cv.repeats": 2}).auc > least


def test_the_measures_do_not_depend_on_how_many_observers_are_taken_at_once(monkeypatch):
    study = prepared(simulated(observers=4, videos=6), "strict", Params.of())
    study = study[np.random.default_rng(0).permutation(len(study))]
    together = MODEL.encode(study).values
    monkeypatch.setattr("veracity.study.study.FRAMES_AT_ONCE", 1)
    np.testing.assert_array_equal(MODEL.encode(study).values, together)


@pytest.mark.parametrize("alone", [0, 1])
def test_a_fit_that_is_not_kept_predicts_its_own_inputs_as_a_kept_one_does(alone):
    """With `alone`, one observer has a single trial, which needs the weights that the others do not."""
    study = prepared(simulated(observers=4, videos=8), "strict", Params.of())
    study = study[~(study.trials.duplicated("observer") & (study.trials.observer == "S01") & bool(alone))]
    inputs, rows = MODEL.encode(study), np.arange(len(study))
    kept, other = MODEL.train(inputs, [Task(rows, study.design, (0,), kept=kept) for kept in (True, False)])
    assert ("alone.slopes" in other.weights) == bool(alone)
    np.testing.assert_array_equal(MODEL.apply(other.weights, inputs, rows), MODEL.apply(kept.weights, inputs, rows))
