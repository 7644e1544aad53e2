"""The compiled engines against autograd."""

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from torch import nn
from veracity.nn.engine import Recipe, open_engine
from veracity.nn.modules import to_module
from veracity.nn.weights import LSTM_PARTS, new_fcnn, new_lstm

from veracity.nn.kernels.matmul import matmul
from veracity.nn.kernels.simd import LANES
from veracity.sequences import Sequences
from veracity.training.loop import split_batches

seeds = st.integers(0, 2**32 - 1)
lengths = st.lists(st.integers(1, 9), min_size=1, max_size=70)


def lstm_problem(seed, lengths, window, widths, classes, gain=1):
    rng = np.random.default_rng(seed)
    weights = new_lstm(window, widths, classes, rng)
    weights = {name: array * (gain if "ih" in name else 1) for name, array in weights.items()}
    inputs = Sequences.of(rng.normal(size=(length, window)) for length in lengths)
    return weights, inputs, rng.integers(classes, size=len(lengths))


def started(weights, inputs, labels, recipe, device="cpu"):
    engine = open_engine(weights, inputs, device)
    engine.start_training(labels, recipe, np.random.default_rng(0))
    return engine


def assert_close(ours, theirs, tolerance):
    for name, expected in theirs.items():
        np.testing.assert_allclose(ours[name], expected, atol=tolerance * max(1, np.abs(expected).max()), err_msg=name)


@given(seeds, st.integers(1, 30), st.integers(1, 300), st.integers(1, 3))
def test_matmul_agrees_with_numpy(seed, rows, depth, vectors):
    rng = np.random.default_rng(seed)
    a = rng.normal(size=(depth, rows)).astype(np.float32).T
    b = rng.normal(size=(depth, vectors * LANES)).astype(np.float32)
    out = np.full((rows + 1, vectors * LANES), 7, np.float32)
    matmul(a, b, out[:rows])
    np.testing.assert_allclose(out[:rows], a.astype(float) @ b, atol=1e-4)
    assert (out[rows] == 7).all()


@given(
    seeds,
    lengths,
    st.integers(1, 30),
    st.integers(1, 70),
    st.integers(1, 3),
    st.integers(2, 5),
    st.sampled_from([1, 60]),
)
@example(0, [1], 1, 1, 1, 2, 1)
@example(0, [1, 1, 1], 25, 32, 2, 2, 1)
@example(0, [8, 3, 5], 25, 32, 1, 2, 100_000)
def test_lstm_loss_and_gradients_agree_with_packed_nn_lstm(seed, lengths, window, width, layers, classes, gain):
    weights, inputs, labels = lstm_problem(seed, lengths, window, [width] * layers, classes, gain)
    lstm, linear = nn.LSTM(window, width, layers).double(), nn.Linear(width, classes).double()
    parameters = {"output.weight": linear.weight, "output.bias": linear.bias}
    for layer in range(layers):
        parameters |= {f"layers.{layer}.{part}": getattr(lstm, f"{part[:-1]}{layer}") for part in LSTM_PARTS}
    for name, parameter in parameters.items():
        parameter.data = torch.tensor(weights[name]).double()
    packed = nn.utils.rnn.pack_sequence([torch.tensor(trial).double() for trial in inputs], enforce_sorted=False)
    loss = nn.functional.cross_entropy(linear(lstm(packed)[1][0][-1]), torch.tensor(labels))
    loss.backward()

    engine = started(weights, inputs, labels, Recipe("adam", 0.1, len(labels), 1))
    rows = np.arange(len(labels))
    assert -engine.train_epoch([rows])[rows, labels].mean() == pytest.approx(loss.item(), abs=1e-5)
    expected = {name: parameter.grad.numpy() for name, parameter in parameters.items()}
    assert_close(engine.unpack(engine.gradient), expected, 1e-5)


@given(seeds, lengths, st.lists(st.integers(1, 40), min_size=1, max_size=3), st.sampled_from(["adam", "adagrad"]))
@example(0, [4] * 8 + [1], [32], "adam")  # the last batch is one trial of one step
def test_lstm_optimiser_steps_agree_with_torch(seed, lengths, widths, optimiser):
    weights, inputs, labels = lstm_problem(seed, lengths, 5, widths, 3)
    assert_same_training(weights, inputs, labels, Recipe(optimiser, 0.01, 8, 2))


@given(seeds, st.integers(5, 100), st.integers(1, 70), st.integers(1, 40), st.integers(2, 4))
@example(0, 21, 6, 16, 2)  # the last trial joins the batch before it
def test_fcnn_gradients_and_steps_agree_with_torch(seed, trials, features, width, classes):
    rng = np.random.default_rng(seed)
    weights = new_fcnn(features, width, classes, rng)
    weights["norm.weight"], weights["norm.bias"] = rng.normal(size=(2, features)).astype(np.float32)
    inputs = Sequences.of_vectors(rng.normal(3, 2, (trials, features)))
    labels = rng.integers(classes, size=trials)
    module = to_module(weights).double().train()
    nn.functional.cross_entropy(module(torch.tensor(inputs.values).double()), torch.tensor(labels)).backward()
    engine = started(weights, inputs, labels, Recipe("adam", 0.006, trials, 1))
    engine.train_epoch([np.arange(trials)])
    assert_close(engine.unpack(engine.gradient), {n: p.grad.numpy() for n, p in module.named_parameters()}, 1e-5)
    assert_same_training(weights, inputs, labels, Recipe("adam", 0.006, 20, 2))


def assert_same_training(weights, inputs, labels, recipe):
    ours, theirs = (started(weights, inputs, labels, recipe, device) for device in ("cpu", "torch-cpu"))
    rows = np.arange(len(labels))
    for engine in (ours, theirs):
        for _ in range(recipe.epochs):
            engine.train_epoch(split_batches(rows, recipe.batch, engine.smallest_batch))
    np.testing.assert_allclose(ours.predict(rows), theirs.predict(rows), atol=1e-3)
    # Both optimisers divide by a gradient's size, which magnifies the rounding of the few that are nearly zero.
    apart = np.concatenate([np.abs(array - ours.weights()[name]).ravel() for name, array in theirs.weights().items()])
    assert np.quantile(apart, 0.99) < recipe.learning_rate / 100


def test_dropout_gradient_agrees_with_autograd_under_the_same_masks():
    trials, steps, widths = 6, 5, [20, 20, 20]
    weights, inputs, labels = lstm_problem(1, [steps] * trials, 3, widths, 2)
    engine = started(weights, inputs, labels, Recipe("adagrad", 0.004, trials, 1, dropout=0.2))
    engine.train_epoch([np.arange(trials)])
    masks = engine.space.dropout[:, :, :20].reshape(2, steps, trials, 20).transpose(0, 2, 1, 3)
    assert set(np.unique(masks)) == {0, 1.25}
    assert (masks == 0).mean() == pytest.approx(0.2, abs=0.04)

    module = to_module(weights)
    hidden = module.layers[0](torch.tensor(inputs.values).reshape(trials, steps, 3))[0]
    for layer, mask in zip(module.layers[1:], masks, strict=True):
        hidden = layer(hidden * torch.tensor(mask))[0]
    nn.functional.cross_entropy(module.output(hidden[:, -1]), torch.tensor(labels)).backward()
    assert_close(engine.unpack(engine.gradient), {n: p.grad.numpy() for n, p in module.named_parameters()}, 1e-6)


@given(seeds, lengths)
def test_padding_past_a_trials_last_window_changes_no_prediction(seed, lengths):
    weights, inputs, _ = lstm_problem(seed, lengths, 4, [9], 2)
    together = open_engine(weights, inputs, "cpu").predict(np.arange(len(inputs)))
    alone = open_engine(weights, Sequences.of([inputs[0]]), "cpu").predict(np.arange(1))
    assert np.array_equal(together[0], alone[0])
    junk = torch.cat([torch.tensor(inputs[0]), torch.full((3, 4), 9.0)])
    padded = to_module(weights)(junk[None], torch.tensor(lengths[:1])).log_softmax(1)
    np.testing.assert_allclose(padded.detach(), alone, atol=1e-5)


def test_kernels_leave_the_floating_point_mode_as_they_found_it():
    weights, inputs, labels = lstm_problem(0, [3, 2], 4, [8], 2)
    started(weights, inputs, labels, Recipe("adam", 0.1, 2, 1)).train_epoch([np.arange(2)])
    assert np.float32(1e-38) * np.float32(0.01) > 0
