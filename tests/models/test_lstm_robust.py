from dataclasses import replace

import numpy as np
import pytest

from benchmarks.common import PARAMS
from veracity.models.base import Task
from veracity.models.registry import build_model
from veracity.sequences import Sequences
from veracity.signals.dataset import Design, Examples
from veracity.training.jitter import Jitter, JitteredEngine
from veracity.training.trust import find_wrong, trust

TRAIN, TEST = np.arange(180), np.arange(180, 300)


def model(name="lstm_robust", epochs=100):
    return build_model(name, PARAMS).changed("lstm", epochs=epochs)


def planted(classes=2, flipped=0, train=TRAIN):
    """A shape for each class, under mostly slow noise like a pupil's. The first `flipped` labels are wrong."""
    rng, truth = np.random.default_rng(0), np.arange(300) % classes
    shapes = rng.normal(size=(classes, 1, 8))
    noises = (rng.normal(0, 0.5, (steps, 1)) + rng.normal(0, 0.1, (steps, 8)) for steps in rng.integers(2, 5, 300))
    inputs = Sequences.of(shapes[label] + noise for label, noise in zip(truth, noises, strict=True))
    labels = np.r_[(truth[:flipped] + 1) % classes, truth[flipped:]]
    rows = np.arange(300)
    design = Design(np.arange(classes).astype(str), labels, rows, np.full(300, -1), rows)
    return Task(Examples(design, inputs), train, TEST, (0, 0, 0), "cpu")


def accuracy(fit, task):
    probabilities = model().predict(fit.weights, task.examples.inputs, TEST, "cpu")
    return np.mean(probabilities.argmax(axis=1) == task.examples.design.labels[TEST])


@pytest.mark.parametrize("classes", [2, 3])
def test_it_removes_the_wrong_labels_that_the_plain_lstm_learns(classes):
    task = planted(classes, flipped=36)
    fit = model().fit(task)
    (removal,) = fit.history.removals
    caught = np.count_nonzero(removal.rows < 36)
    assert caught >= 0.85 * 36
    assert caught >= 0.9 * len(removal.rows)
    assert accuracy(fit, task) >= 0.97
    assert accuracy(model("lstm").fit(task), task) <= 0.9


def test_it_leaves_clean_separable_data_alone():
    assert len(model().fit(planted()).history.removals[0].rows) == 0


def test_test_rows_change_nothing_even_when_watched():
    task = planted(flipped=36)
    design, inputs = task.examples.design, task.examples.inputs
    other_inputs = Sequences.of([*(inputs[row] for row in TRAIN), *(np.full((5, 8), 9) for _ in TEST)])
    other_design = replace(design, labels=np.r_[design.labels[TRAIN], 1 - design.labels[TEST]])
    fit = model(epochs=25).fit(task)
    other = model(epochs=25).fit(replace(task, examples=Examples(other_design, other_inputs), curves=True))
    np.testing.assert_equal(other.weights, fit.weights)
    assert other.history.curves.shape == (25, 4)
    assert np.isfinite(other.history.curves).all()


@pytest.mark.parametrize("epochs", [1, 21])
def test_a_tiny_fold_gives_ordinary_weights_and_keeps_every_class(epochs):
    task = planted(classes=3, train=np.array([0, 1, 2, 3, 6, 9]))
    fit = model(epochs=epochs).fit(task)
    kept = np.setdiff1d(task.train, fit.history.removals[0].rows)
    assert set(task.examples.design.labels[kept]) == {0, 1, 2}
    assert len(fit.history.curves) == epochs
    plain = model("lstm").new_weights(task)
    assert {k: (v.shape, v.dtype) for k, v in fit.weights.items()} == {k: (v.shape, v.dtype) for k, v in plain.items()}


def test_torch_gives_what_the_compiled_engine_gives():
    task = planted(flipped=36)
    compiled, by_torch = (model(epochs=2).fit(replace(task, device=device)) for device in ("cpu", "torch-cpu"))
    np.testing.assert_array_equal(by_torch.history.removals[0].rows, compiled.history.removals[0].rows)
    np.testing.assert_allclose(by_torch.history.curves, compiled.history.curves, atol=0.01)


def test_a_row_with_no_chance_teaches_nothing():
    def trained(task):
        inputs, rng, recipe = task.examples.inputs, np.random.default_rng(0), model().recipe
        engine = JitteredEngine(model().new_weights(task), Jitter(inputs, TRAIN, 1, 0, 0), 1.0 * (TRAIN >= 36), "cpu")
        engine.start_training(task.examples.design.labels, recipe, rng)
        engine.train_epoch([TRAIN])
        return engine.weights()["output.weight"]

    assert np.array_equal(trained(planted()), trained(planted(flipped=36)))
    assert not np.array_equal(trained(planted()), trained(planted(flipped=37)))


@pytest.mark.parametrize(("level", "scale"), [(0, 1), (3.8, 0.2)])
@pytest.mark.parametrize(("gain", "shift"), [(0.5, 0), (0, 0.5)])
def test_jitter_follows_the_samples_deviation_and_spares_padding(level, scale, gain, shift):
    rng = np.random.default_rng(0)
    values = np.pad(rng.normal(level, scale, (500, 6)), ((0, 0), (0, 2)))
    jitter = Jitter(Sequences.of_vectors(values), np.arange(500), 10, gain, shift)
    jitter.draw(10, rng)
    change = jitter.copies - values
    assert change[..., :6].std() == pytest.approx(0.5 * scale, rel=0.05)
    assert not change[..., 6:].any()


def test_trust_is_bayes_rule():
    # Right: 0.2 * 0.7. Wrong: 0.8 * 0.3, of which half lands on this label.
    assert trust(np.array([[0.2, 0.5, 0.3]]), np.array([0]), 0.3) == pytest.approx(0.14 / (0.14 + 0.12))


def test_a_class_that_is_wholly_doubted_keeps_its_likeliest_trial():
    verdicts = np.array([[0.9, 0.1], [1.0, 0.0], [0.7, 0.3]])
    assert find_wrong(verdicts, np.array([0, 1, 1]))[0].tolist() == [False, True, False]
