from dataclasses import replace

import numpy as np
import pytest

from veracity.models.base import Task
from veracity.models.lstm import Lstm
from veracity.models.lstm_robust import LstmRobust
from veracity.nn.jitter import Jitter
from veracity.nn.jobs import Plan
from veracity.nn.rounds import Rounds
from veracity.nn.stack import Stack
from veracity.nn.trust import find_wrong, trust
from veracity.sequences import Sequences
from veracity.study.design import Design

TRAIN, TEST = np.arange(180), np.arange(180, 300)


def model(epochs=100, kind=LstmRobust, device="cpu"):
    return kind(lstm={"epochs": epochs}, device=device)


def planted(classes=2, flipped=0, train=TRAIN):
    """A shape for each class, under mostly slow noise like a pupil's. The first `flipped` labels are wrong."""
    rng, truth = np.random.default_rng(0), np.arange(300) % classes
    shapes = rng.normal(size=(classes, 1, 8))
    noises = (rng.normal(0, 0.5, (steps, 1)) + rng.normal(0, 0.1, (steps, 8)) for steps in rng.integers(2, 5, 300))
    inputs = Sequences.of(shapes[label] + noise for label, noise in zip(truth, noises, strict=True))
    labels = np.r_[(truth[:flipped] + 1) % classes, truth[flipped:]]
    design = Design(np.arange(classes).astype(str), labels[train], {"observer": train})
    return inputs, Task(train, design, (0, 0, 0))


def fit(model, inputs, task):
    return model.train(inputs, [task])[0]


def stack_of(inputs, task, device="cpu"):
    return Stack([model().job(inputs, task, model().new_weights(inputs, task, 32))], model().recipe, device)


@pytest.mark.parametrize("classes", [2, 3])
def test_it_removes_the_wrong_labels_that_the_plain_lstm_learns(classes):
    inputs, task = planted(classes, flipped=36)
    robust, plain = (fit(model(kind=kind), inputs, task) for kind in (LstmRobust, Lstm))
    (removal,) = robust.history.removals
    caught = np.count_nonzero(removal.rows < 36)
    assert caught >= 0.85 * 36
    assert caught >= 0.9 * len(removal.rows)
    assert np.mean(model().apply(robust.weights, inputs, TEST).argmax(axis=1) == TEST % classes) >= 0.97
    assert np.mean(model().apply(plain.weights, inputs, TEST).argmax(axis=1) == TEST % classes) <= 0.9


def test_it_leaves_clean_separable_data_alone():
    assert len(fit(model(), *planted()).history.removals[0].rows) == 0


def test_test_rows_change_nothing_even_when_watched():
    inputs, task = planted(flipped=36)
    other_inputs = Sequences.of([*(inputs[row] for row in TRAIN), *(np.full((5, 8), 9) for _ in TEST)])
    other = fit(model(25), other_inputs, replace(task, watched=TEST))
    np.testing.assert_equal(other.weights, fit(model(25), inputs, task).weights)
    assert (other.history.train.shape, other.history.watched.shape) == ((25, 2), (25, len(TEST), 2))
    assert np.isfinite(other.history.train).all() and np.isfinite(other.history.watched).all()


@pytest.mark.parametrize("epochs", [1, 21])
def test_a_tiny_fold_gives_ordinary_weights_and_keeps_every_class(epochs):
    inputs, task = planted(classes=3, train=np.array([0, 1, 2, 3, 6, 9]))
    trained = fit(model(epochs), inputs, task)
    assert set(np.setdiff1d(task.rows, trained.history.removals[0].rows) % 3) == {0, 1, 2}
    assert len(trained.history.train) == epochs
    plain = model().new_weights(inputs, task, 32)
    assert {k: (v.shape, v.dtype) for k, v in trained.weights.items()} == {
        k: (v.shape, v.dtype) for k, v in plain.items()
    }


def test_a_stack_in_torch_gives_what_the_compiled_engine_gives():
    inputs, task = planted(flipped=36)
    tasks = [replace(task, watched=TEST), replace(planted(flipped=20, train=TRAIN[7:150])[1], watched=TEST[:9])]
    short = {"lstm": {"epochs": 5}, "robust": {"round": 3, "learning_rate": 0.01}}
    compiled, stacked = (LstmRobust(**short, device=device).train(inputs, tasks) for device in ("cpu", "torch-cpu"))
    for ours, theirs in zip(stacked, compiled, strict=True):
        np.testing.assert_array_equal(ours.history.removals[0].rows, theirs.history.removals[0].rows)
        np.testing.assert_allclose(ours.history.train, theirs.history.train, atol=1e-3)
        np.testing.assert_allclose(ours.history.watched, theirs.history.watched, atol=1e-3)
        np.testing.assert_allclose(ours.weights["output.weight"], theirs.weights["output.weight"], atol=1e-3)


def test_a_row_with_no_chance_teaches_nothing():
    def trained(flipped):
        rounds = Rounds(stack_of(*planted(flipped=flipped)), model().robust, 2, "judging")
        return rounds.run(2, 1.0 * (TRAIN >= 36)[None])["output.weight"]

    assert np.array_equal(trained(0), trained(36))
    assert not np.array_equal(trained(0), trained(37))


@pytest.mark.parametrize(("level", "scale"), [(0, 1), (3.8, 0.2)])
@pytest.mark.parametrize(("gain", "shift"), [(0.5, 0), (0, 0.5)])
def test_jitter_follows_the_deviation_of_the_samples_that_are_not_padding(level, scale, gain, shift):
    rng = np.random.default_rng(0)
    values = rng.normal(level, scale, (len(TRAIN), 6))
    stack = stack_of(Sequences.of_vectors(np.pad(values, ((0, 0), (0, 2)))), planted()[1])
    scales, shifts = Jitter(stack, gain, shift).draw(30, [rng])[:, 0, :, :, None].swapaxes(0, 1)
    assert (values * scales + shifts - values).std() == pytest.approx(0.5 * scale, rel=0.05)


@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
def test_jitter_spares_padding(device):
    inputs, task = planted()
    inputs.values[:, 6:] = 0
    stack, rngs = stack_of(inputs, task, device), [np.random.default_rng(0)]
    stack.engine.start(stack.initial_weights, rngs)
    stack.engine.train(Plan(np.int32([[TRAIN]]), np.array([[len(TRAIN)]]), Jitter(stack, 1, 1).draw(1, rngs)))
    name = "layers.0.weight_ih_l0"
    assert (stack.engine.weights()[name] != stack.initial_weights[name]).any(axis=(0, 1)).tolist() == [1] * 6 + [0] * 2


def test_trust_is_bayes_rule():
    # Right: 0.2 * 0.7. Wrong: 0.8 * 0.3, of which half lands on this label.
    assert trust(np.array([[[0.2, 0.5, 0.3]]]), np.array([[0]]), 0.3).item() == pytest.approx(0.14 / (0.14 + 0.12))


def test_a_class_that_is_wholly_doubted_keeps_its_likeliest_trial():
    verdicts = np.array([[[0.9, 0.1], [1.0, 0.0], [0.7, 0.3]]])
    assert find_wrong(verdicts, np.array([[0, 1, 1]]), np.ones((1, 3), bool))[0].tolist() == [[False, True, False]]
