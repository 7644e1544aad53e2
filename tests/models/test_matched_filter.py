from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from veracity.evaluation.crossval import CvParams, Procedure
from veracity.evaluation.scores import Predictions
from veracity.models.base import Task
from veracity.models.cases import class_shares, error_of_means, labels_follow
from veracity.models.registry import build_model
from veracity.models.shape_average import expected_effects
from veracity.parallel import RunParams
from veracity.sequences import Sequences
from veracity.signals.dataset import Dataset, Design
from veracity.signals.measures import measure_trials
from veracity.signals.prepare import Preprocessing
from veracity.study.simulate import DemoParams, Kind, simulate

PARAMS = yaml.safe_load((Path(__file__).parents[2] / "params.yaml").read_text(encoding="utf-8"))
MODEL = build_model("matched_filter", PARAMS)
STEPS = Procedure(
    0,
    CvParams(folds=4, repeats=1, protocols=["strict"], flip_labels=0),
    RunParams(device="cpu", workers=1, scheduler=None),
)


def simulated(kind, effect, protocol="strict", method="minmax", unit=1.0):
    study = simulate(DemoParams(seed=0, effect=effect, length_leak=False, observers=12, videos=12, frames=120), kind)
    study = replace(study, trials=study.trials.assign(left=study.trials.left * unit, right=study.trials.right * unit))
    sections = {name: PARAMS[name] for name in Preprocessing.model_fields}
    return Preprocessing(**sections | {"normalize": {"method": method, "baseline_ms": 0}}).prepare(study, protocol)


def dataset_of(traces, labels, observers, stimuli=None, classes=2):
    """One eye, and no blinks."""
    rows = np.arange(len(labels))
    stimuli = np.full(len(rows), -1) if stimuli is None else stimuli
    design = Design(np.arange(classes).astype(str), np.array(labels), np.array(observers), stimuli, rows)
    pupil, eyes = Sequences.of(traces), Sequences.of(np.column_stack([trace, trace]) for trace in traces)
    repaired = Sequences.of(np.zeros(len(trace)) for trace in traces)
    return Dataset(design, pupil, pupil, eyes, eyes, repaired, np.tile([True, False], (len(rows), 1)))


def predictions(dataset, protocol="strict"):
    return Predictions.of(STEPS.cross_validate(MODEL, MODEL.examples(dataset, protocol), protocol))


def fit_and_predict(dataset, train, test):
    examples = MODEL.examples(dataset, "strict")
    weights = MODEL.fit(Task(examples, train, test, (0,), "cpu")).weights
    assert all(array.flags.c_contiguous and np.isfinite(array).all() for array in weights.values())
    return weights, MODEL.predict(weights, examples.inputs, test, "cpu")


@pytest.mark.parametrize(
    ("level", "response", "protocol"),
    [
        ("stimulus", "dilation", "strict"),
        ("stimulus", "dilation", "paper"),
        ("stimulus", "transient", "strict"),
        ("stimulus", "oscillation", "strict"),
        ("stimulus", "blinks", "strict"),
        ("observer", "dilation", "strict"),
        ("trial", "tonic", "strict"),
    ],
)
def test_finds_a_planted_effect(level, response, protocol):
    assert predictions(simulated(Kind(level, response), 0.35, protocol), protocol).correct.mean() > 0.75


def test_neither_the_unit_nor_the_normalisation_matters():
    usual, other = simulated(Kind(), 0.15), simulated(Kind(), 0.15, method="observer", unit=1e-3)
    np.testing.assert_allclose(predictions(other).probabilities, predictions(usual).probabilities, atol=1e-3)


def test_videos_that_differ_without_an_effect_leave_it_at_chance_and_unsure():
    rng = np.random.default_rng(0)
    videos, observers = np.divmod(np.arange(16 * 12), 12)
    results = []
    for _ in range(12):
        walks = rng.normal(size=(16, 30))[videos] + rng.normal(size=(len(videos), 30))
        results.append(predictions(dataset_of(4 + 0.02 * walks.cumsum(axis=1), videos % 2, observers, videos)))
    assert np.mean([result.correct.mean() for result in results]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([result.probabilities.max(axis=1).mean() for result in results]) < 0.57


def test_with_many_trials_it_is_linear_discriminant_analysis_of_three_classes():
    rng, rows = np.random.default_rng(0), np.arange(2400)
    labels, time = rng.choice(3, len(rows), p=[0.5, 0.3, 0.2]), np.linspace(0, 1, 40)
    effects = np.array([0 * time, time, np.sin(np.pi * time)])
    dataset = dataset_of(4 + 0.1 * effects[labels] + rng.normal(0, 0.2, (len(rows), 40)), labels, rows, classes=3)
    bins = measure_trials(dataset, 16, [1])[:, :16]
    theirs = LinearDiscriminantAnalysis().fit(bins[:2000], labels[:2000]).predict_proba(bins[2000:])
    assert np.abs(fit_and_predict(dataset, rows[:2000], rows[2000:])[1] - theirs).mean() < 0.04


def test_a_new_observer_with_one_trial_is_judged_by_its_shape():
    rng, rows, time = np.random.default_rng(0), np.arange(80), np.linspace(0, 1, 40)
    traces = 4 + rng.normal(0, 0.3, (8, 1))[rows // 10] + np.outer(rows % 2, time) + rng.normal(0, 0.1, (80, 40))
    weights, _ = fit_and_predict(dataset_of(traces[:70], rows[:70] % 2, rows[:70] // 10), rows[:70], rows[:1])
    for row in (70, 71):
        alone = MODEL.examples(dataset_of(traces[[row]] * 1000, [0], [0], classes=1), "strict")
        assert MODEL.predict(weights, alone.inputs, rows[:1], "cpu")[0, row % 2] > 0.9


def test_the_test_rows_labels_are_not_used():
    dataset, rows = simulated(Kind(), 0.15), np.arange(130)
    labels = dataset.design.labels.copy()
    labels[100:] = 1 - labels[100:]
    changed = replace(dataset, design=replace(dataset.design, labels=labels))
    np.testing.assert_array_equal(*(fit_and_predict(each, rows[:100], rows[100:])[1] for each in (dataset, changed)))


@pytest.mark.parametrize(("frames", "noise"), [(2, 0.1), (20, 0.1), (20, 0), (20_000, 0.1)])
@pytest.mark.parametrize("observers", [[0, 0, 1, 1], [0, 1, 2, 3], [0, 0, 0, 0]])
def test_two_training_trials_and_a_class_that_they_lack(frames, noise, observers):
    traces = np.random.default_rng(0).normal(4, noise, (4, frames))
    dataset = dataset_of(traces, [0, 2, 1, 2], observers, classes=3)
    _, probabilities = fit_and_predict(dataset, np.arange(2), np.arange(2, 4))
    np.testing.assert_allclose(probabilities[:, [0, 2]].sum(axis=1), 1)


def test_the_closed_form_is_the_posterior_mean_of_a_plain_loop():
    rng = np.random.default_rng(0)
    shapes, chances, sizes, blend = rng.normal(size=(3, 5)), np.array([0.5, 0.3, 0.2]), [0.5, 2], 0.3
    difference = rng.normal(size=5) + shapes[1]  # between two classes, so its noise has variance 2
    kernels = [(np.outer(shape, shape), chance * (1 - blend)) for shape, chance in zip(shapes, chances, strict=True)]
    kernels.append((sum(kernel * chance for (kernel, _), chance in zip(kernels, chances, strict=True)), blend))
    priors = [(size**2 * kernel, chance / len(sizes)) for kernel, chance in kernels for size in sizes]
    weights, means = [], []
    for prior, chance in [*priors, (np.zeros((5, 5)), 1)]:
        weights.append(chance * multivariate_normal(cov=prior + 2 * np.eye(5)).pdf(difference))
        means.append(prior @ np.linalg.solve(prior + 2 * np.eye(5), difference))
    first, second = expected_effects(np.array([difference, -difference]) / 2, shapes, chances, sizes, blend)
    np.testing.assert_allclose(first - second, np.average(means, axis=0, weights=weights))


def test_copies_of_a_case_do_not_make_its_class_mean_surer():
    cases, labels = np.random.default_rng(0).normal(size=(20, 3)), np.arange(20) % 2
    cases -= np.array([cases[::2].mean(axis=0), cases[1::2].mean(axis=0)])[labels]
    copies = np.repeat(np.arange(20), 15)
    textbook = (np.cov(cases[::2].T) + np.cov(cases[1::2].T)) / 2 / 10
    np.testing.assert_allclose(error_of_means(cases[copies], labels[copies], copies, 0), textbook)


def test_labels_follow_their_videos_even_when_a_fifth_are_wrong():
    videos, observers = np.divmod(np.arange(400), 20)
    labels = (videos + (np.random.default_rng(0).permutation(400) < 80)) % 2
    assert labels_follow(videos, labels, MODEL.matched_filter.agreement)
    assert not labels_follow(observers, labels, MODEL.matched_filter.agreement)


def test_only_a_clear_imbalance_moves_the_class_shares():
    np.testing.assert_allclose(class_shares(np.repeat([0, 1], [180, 160]), cases=17), 0.5)
    np.testing.assert_allclose(class_shares(np.repeat([0, 1], [900, 100]), cases=1000), [0.9, 0.1], atol=0.01)
