"""The compiled engines against autograd."""

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from torch import nn

from veracity.errors import VeracityError
from veracity.nn.jobs import Recipe
from veracity.nn.kernels.networks import open_compiled
from veracity.nn.modules import to_module, to_weights
from veracity.nn.weights import LSTM_PARTS, new_fcnn, new_lstm, smallest_batch
from veracity.sequences import Sequences

seeds = st.integers(0, 2**32 - 1)
lengths = st.lists(st.integers(1, 9), min_size=1, max_size=70)


def lstm_problem(seed, lengths, window, widths, classes, gain=1):
    rng = np.random.default_rng(seed)
    weights = new_lstm(window, widths, classes, rng)
    weights = {name: array * (gain if "ih" in name else 1) for name, array in weights.items()}
    inputs = Sequences.of(rng.normal(size=(length, window)) for length in lengths)
    return weights, inputs, rng.integers(classes, size=len(lengths))


def started(weights, inputs, labels, recipe):
    engine = open_compiled(weights, inputs)
    engine.start_training(labels, recipe, np.random.default_rng(0))
    return engine


def train(engine, rows, epochs=1, watched=()):
    return engine.train_epochs(np.tile(rows, (epochs, 1)), np.full(epochs, len(rows)), np.array(watched, int))


def padded(inputs):
    steps = nn.utils.rnn.pad_sequence([torch.tensor(trial) for trial in inputs], batch_first=True)
    return steps, torch.tensor(inputs.lengths)


def assert_close(ours, theirs, tolerance):
    for name, expected in theirs.items():
        np.testing.assert_allclose(ours[name], expected, atol=tolerance * max(1, np.abs(expected).max()), err_msg=name)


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
    ((summed, right),), _ = train(engine, np.arange(len(labels)))
    assert summed / len(labels) == pytest.approx(loss.item(), abs=1e-5)
    assert right == np.sum(engine.log_probabilities.argmax(axis=1) == labels)
    expected = {name: parameter.grad.numpy() for name, parameter in parameters.items()}
    # A high gain magnifies rounding from layer to layer: torch's own float32 is then up to 2e-5 off.
    assert_close(engine.unpack(engine.gradient), expected, 1e-5 if gain == 1 or layers == 1 else 5e-5)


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
    train(engine, np.arange(trials))
    assert_close(engine.unpack(engine.gradient), {n: p.grad.numpy() for n, p in module.named_parameters()}, 1e-5)
    assert_same_training(weights, inputs, labels, Recipe("adam", 0.006, 20, 2))


def assert_same_training(weights, inputs, labels, recipe):
    ours, rows = started(weights, inputs, labels, recipe), np.arange(len(labels))
    _, answers = train(ours, rows, recipe.epochs, watched=rows)
    theirs, (steps, lengths) = to_module(weights), padded(inputs)
    kind = {"adam": torch.optim.Adam, "adagrad": torch.optim.Adagrad}[recipe.optimiser]
    optimiser = kind(theirs.parameters(), recipe.learning_rate)
    for answer in answers:
        for batch in np.split(rows, range(recipe.batch, len(rows) - smallest_batch(weights) + 1, recipe.batch)):
            optimiser.zero_grad()
            logits = theirs.train()(steps[batch], lengths[batch])
            nn.functional.cross_entropy(logits, torch.tensor(labels[batch])).backward()
            optimiser.step()
        np.testing.assert_allclose(answer, theirs.eval()(steps, lengths).log_softmax(1).detach(), atol=1e-3)
    # Both optimisers divide by a gradient's size, which magnifies the rounding of the few that are nearly zero.
    apart = np.concatenate([np.abs(each - ours.weights()[name]).ravel() for name, each in to_weights(theirs).items()])
    assert np.quantile(apart, 0.99) < recipe.learning_rate / 100


def dropout_masks(engine, steps, trials, units):
    """Read off the zeros among the last batch's outputs: (layers - 1, trials, steps, units), and the last layer's."""
    between = engine.space.inputs[1:, : steps * trials, :units].reshape(-1, steps, trials, units).swapaxes(1, 2)
    return [np.float32(1.25) * (outputs != 0) for outputs in (between, engine.state.hidden[:trials, :units])]


def test_dropout_is_independent_across_batches_layers_trials_steps_and_units():
    weights, inputs, labels = lstm_problem(1, [20] * 16, 3, [40, 40, 40], 2)
    engine, masks = started(weights, inputs, labels, Recipe("adagrad", 0.004, 16, 1, dropout=0.2)), []
    for _ in range(4):
        train(engine, np.arange(16))
        masks.append(dropout_masks(engine, 20, 16, 40)[0] == 0)
    masks = np.array(masks)
    for axis, size in enumerate(masks.shape):
        for shift in range(1, size):
            assert np.mean(masks & np.roll(masks, shift, axis)) == pytest.approx(0.2**2, abs=0.004)


def test_dropout_gradient_agrees_with_autograd_under_the_same_masks():
    trials, steps, widths = 6, 5, [20, 20, 20]
    weights, inputs, labels = lstm_problem(1, [steps] * trials, 3, widths, 2)
    engine = started(weights, inputs, labels, Recipe("adagrad", 0.004, trials, 1, dropout=0.2))
    train(engine, np.arange(trials))
    between, last = dropout_masks(engine, steps, trials, 20)
    assert (between == 0).mean() == pytest.approx(0.2, abs=0.04)
    assert (last == 0).mean() == pytest.approx(0.2, abs=0.1)

    module = to_module(weights)
    hidden = module.layers[0](padded(inputs)[0])[0]
    for layer, mask in zip(module.layers[1:], between, strict=True):
        hidden = layer(hidden * torch.tensor(mask))[0]
    nn.functional.cross_entropy(module.output(hidden[:, -1] * torch.tensor(last)), torch.tensor(labels)).backward()
    assert_close(engine.unpack(engine.gradient), {n: p.grad.numpy() for n, p in module.named_parameters()}, 1e-6)


@given(seeds, lengths)
def test_padding_past_a_trials_last_window_changes_no_prediction(seed, lengths):
    weights, inputs, _ = lstm_problem(seed, lengths, 4, [9], 2)
    together = open_compiled(weights, inputs).predict(np.arange(len(inputs)))
    alone = open_compiled(weights, Sequences.of([inputs[0]])).predict(np.arange(1))
    assert np.array_equal(together[0], alone[0])
    junk = torch.cat([torch.tensor(inputs[0]), torch.full((3, 4), 9.0)])
    theirs = to_module(weights)(junk[None], torch.tensor(lengths[:1])).log_softmax(1)
    np.testing.assert_allclose(theirs.detach(), alone, atol=1e-5)


def test_kernels_leave_the_floating_point_mode_as_they_found_it():
    weights, inputs, labels = lstm_problem(0, [3, 2], 4, [8], 2)
    train(started(weights, inputs, labels, Recipe("adam", 0.1, 2, 1)), np.arange(2))
    assert np.float32(1e-38) * np.float32(0.01) > 0


def test_gates_and_softmax_are_as_exact_as_float32_over_their_whole_range():
    sums = np.concatenate([np.linspace(-30, 30, 6001), [-1e6, -200, -1e-20, 1e-20, 200, 1e6]]).astype(np.float32)
    weights = {name: np.zeros_like(array) for name, array in new_lstm(1, [1], 2, np.random.default_rng(0)).items()}
    weights["layers.0.weight_ih_l0"][:], weights["output.weight"][:, 0] = 1, (150, 0)
    engine, rows = open_compiled(weights, Sequences.of_vectors(sums[:, None])), np.arange(len(sums))
    gate = 0.5 + np.tanh(sums.astype(float) / 2) / 2
    outputs = engine.unit_outputs(rows)[0][:, 0]
    np.testing.assert_allclose(outputs, gate * np.tanh(gate * np.tanh(sums.astype(float))), atol=4e-7)
    logits = (np.float32(150) * outputs).astype(float)
    expected = -np.logaddexp(0, np.c_[-logits, logits])
    np.testing.assert_allclose(engine.predict(rows), expected, atol=2e-7, rtol=3e-7)


def test_a_weight_that_is_no_number_shows_in_the_loss():
    weights, inputs, labels = lstm_problem(0, [3, 2], 4, [8], 2)
    weights["layers.0.weight_ih_l0"][0, 0] = np.nan
    assert np.isnan(train(started(weights, inputs, labels, Recipe("adam", 0.1, 2, 1)), np.arange(2))[0][0, 0])


def test_a_row_may_come_many_times_in_a_batch():
    weights, inputs, _ = lstm_problem(0, [1, 1, 200], 4, [8], 2)
    engine = open_compiled(weights, inputs)
    assert np.array_equal(engine.predict(np.full(100, 2)), np.tile(engine.predict(np.array([2])), (100, 1)))


def test_an_epoch_shows_only_its_count_of_rows():
    problem, recipe = lstm_problem(0, [3, 2, 4, 1], 4, [8], 2), Recipe("adam", 0.1, 2, 1)
    whole, cut = started(*problem, recipe), started(*problem, recipe)
    train(whole, np.array([2, 0, 1]))
    totals, _ = cut.train_epochs(np.array([[-1] * 4, [2, 0, 1, 99]]), np.array([0, 3]), np.arange(0))
    assert not totals[0].any()
    np.testing.assert_equal(cut.weights(), whole.weights())


def test_epochs_give_the_same_in_one_call_or_in_many(monkeypatch):
    problem, recipe = lstm_problem(0, [3, 2, 4, 1], 4, [8, 8], 2), Recipe("adam", 0.1, 2, 5, dropout=0.2)
    together = train(started(*problem, recipe), np.arange(3), 5, watched=[3])
    monkeypatch.setattr("veracity.nn.kernels.engine._WORK_A_CALL", 0)
    np.testing.assert_equal(train(started(*problem, recipe), np.arange(3), 5, watched=[3]), together)


NETWORKS = {
    "lstm": new_lstm(6, [5, 4], 2, np.random.default_rng(0)),
    "fcnn": new_fcnn(6, 5, 2, np.random.default_rng(0)),
}
VECTORS = Sequences.of_vectors(np.ones((4, 6)))
each_network = pytest.mark.parametrize("weights", NETWORKS.values(), ids=NETWORKS)


@each_network
@pytest.mark.parametrize(
    ("values", "offsets", "message"),
    [
        (np.ones((4, 7)), range(5), r"inputs of width 7 need"),
        (np.ones((4, 5)), range(5), r"inputs of width 5 need"),
        (np.ones((4, 0)), range(5), "a row of values at each step"),
        (np.ones(4), range(5), "a row of values at each step"),
        (np.ones((3, 6)), range(5), "offset"),
        (np.ones((4, 6)), [-1, 0, 1], "offset|one row of features"),
        (np.ones((4, 6)), [0, 1, 1, 4], "at least one step|one row of features"),
        (np.ones((4, 6)), [0, 3, 2], "at least one step|one row of features"),
        (np.ones((0, 6)), [0], "at least one trial"),
    ],
)
def test_inputs_that_do_not_fit_are_refused(weights, values, offsets, message):
    with pytest.raises(VeracityError, match=message):
        open_compiled(weights, Sequences(values, np.array(offsets)))


def test_an_fcnn_refuses_sequences():
    with pytest.raises(VeracityError, match="one row of features"):
        open_compiled(NETWORKS["fcnn"], Sequences.of([np.ones((2, 6))] * 3))


@each_network
def test_every_damaged_weight_is_refused(weights):
    for name, array in weights.items():
        others = {other: each for other, each in weights.items() if other != name}
        damages = [array[1:], array[..., 1:], array[:0], array[None], np.zeros(()), np.concatenate([array, array])]
        for damaged in [others, *(others | {name: damage} for damage in damages)]:
            with pytest.raises(VeracityError, match="the network's"):
                open_compiled(damaged, VECTORS)


@each_network
@pytest.mark.parametrize("wrong", [-1, 4, 2**40, 0.5])
def test_rows_labels_and_counts_out_of_range_are_refused(weights, wrong):
    recipe, good, bad = Recipe("adam", 0.1, 2, 1), np.array([0, 1, 1, 0]), np.array([0, 1, 1, wrong])
    engine = started(weights, VECTORS, good, recipe)
    for attempt in (
        lambda: started(weights, VECTORS, bad, recipe),
        lambda: started(weights, VECTORS, good[1:], recipe),
        lambda: engine.predict(bad),
        lambda: engine.unit_outputs(bad),
        lambda: train(engine, bad),
        lambda: engine.train_epochs(good[None], np.array([4]), bad),
        lambda: engine.train_epochs(good[None, 1:], bad[3:], good),
    ):
        with pytest.raises(VeracityError):
            attempt()
    assert engine.predict(good[:0]).shape == (0, 2)
