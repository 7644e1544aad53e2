"""The stacked engine against torch's own modules and optimisers, one fit at a time."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from veracity.errors import VeracityError
from veracity.nn import loop, stack
from veracity.nn.bdr import Bdr, BdrParams
from veracity.nn.engine import check_device
from veracity.nn.jobs import Job, Recipe
from veracity.nn.loop import train
from veracity.nn.modules import to_module, to_weights
from veracity.nn.stack import Stack
from veracity.nn.stacked import device, engine
from veracity.nn.stacked.networks import Dropout
from veracity.nn.weights import is_lstm, new_fcnn, new_lstm
from veracity.params import Params
from veracity.sequences import Sequences

DEVICE = "cuda" if torch.cuda.is_available() else "torch-cpu"
sizes = st.lists(st.tuples(st.integers(1, 20), st.integers(5, 30)), min_size=1, max_size=3)


def jobs_of(sizes, layers, seed=0):
    """A job for each width and number of rows, with trials of its own. No layers make an FCNN."""
    rng, jobs = np.random.default_rng(seed), []
    for number, (width, rows) in enumerate(sizes):
        labels, order = np.arange(rows + 3 + number) % 3, rng.permutation(rows + 3 + number)
        inputs = Sequences.of(rng.normal(label, 1, (rng.integers(1, 6) if layers else 1, 4)) for label in labels)
        weights = new_lstm(4, [width] * layers, 3, rng) if layers else new_fcnn(4, width, 3, rng)
        streams = partial(lambda number, purpose: np.random.default_rng(number), number)
        jobs.append(Job(weights, inputs, order[:rows], labels[order[:rows]], streams, order[rows:]))
    return jobs


def plain_torch(job, recipe):
    """The weights, the last epoch's loss and the watched rows' log-probabilities."""
    module, rng = to_module(job.weights).double(), job.rng("batches").spawn(2)[0]
    optimiser = getattr(torch.optim, recipe.optimiser.title())(module.parameters(), recipe.learning_rate)

    def forward(rows):
        trials = [torch.tensor(job.inputs[row]).double() for row in rows]
        return module(torch.nn.utils.rnn.pad_sequence(trials, True), torch.tensor(job.inputs.lengths[rows]))

    module.train()
    for _ in range(recipe.epochs):
        starts = range(recipe.batch, len(job.rows) - (not is_lstm(job.weights)), recipe.batch)
        total = 0
        for batch in np.split(rng.permutation(len(job.rows)), starts):
            optimiser.zero_grad()
            loss = torch.nn.functional.cross_entropy(forward(job.rows[batch]), torch.tensor(job.labels[batch]))
            loss.backward()
            optimiser.step()
            total += loss.item() * len(batch)
    module.eval()
    return to_weights(module), total / len(job.rows), forward(job.watched).log_softmax(1).detach().numpy()


@settings(max_examples=15)
@given(sizes, st.integers(0, 3), st.sampled_from(["adam", "adagrad"]))
@example([(16, 17), (3, 8), (1, 30)], 0, "adam")  # the last trial joins the batch before it
@example([(20, 9), (1, 30)], 3, "adagrad")  # the last batch is one trial
def test_a_stack_of_unlike_fits_trains_each_as_torch_does_alone(sizes, layers, optimiser):
    jobs, recipe = jobs_of(sizes, layers), Recipe(optimiser, 0.01, 8, 2)
    for job, (weights, history) in zip(jobs, train(jobs, recipe, DEVICE), strict=True):
        expected, loss, watched = plain_torch(job, recipe)
        # Both optimisers divide by a gradient's size, which magnifies the rounding of the few that are nearly zero.
        apart = np.concatenate([np.abs(weights[name] - array).ravel() for name, array in expected.items()])
        assert np.quantile(apart, 0.95) < 1e-5
        assert history.train[-1, 0] == pytest.approx(loss, abs=1e-4)
        np.testing.assert_allclose(history.watched[-1], watched, atol=1e-3)


@pytest.mark.parametrize(("layers", "dropout"), [(0, 0), (1, 0), (2, 0.3)])
def test_removal_halting_and_dropout_do_not_depend_on_a_fits_neighbours(layers, dropout):
    jobs, recipe = jobs_of([(6, 40), (9, 23), (3, 33)], layers), Recipe("adam", 0.02, 8, 20, dropout)
    bdr = {"warm_up": 1, "every": 3, "trigger_variance": 1, "halt_variance": 0.03, "alpha": 1, "spread": "deviation"}
    curator = partial(Bdr, Params.of({"bdr": bdr}).typed("bdr", BdrParams))
    together = train(jobs, recipe, DEVICE, curator)
    assert len({history.halted for _, history in together}) > 1
    assert any(history.removals for _, history in together)
    for job, (weights, history) in zip(jobs, together, strict=True):
        ((alone, its_history),) = train([job], recipe, DEVICE if dropout else "cpu", curator)
        assert history.halted == its_history.halted
        np.testing.assert_equal(*([(r.epoch, r.rows) for r in each.removals] for each in (history, its_history)))
        np.testing.assert_allclose(history.train, its_history.train, atol=1e-3)
        np.testing.assert_allclose(history.watched, its_history.watched, atol=2e-3)
        np.testing.assert_allclose(weights["output.weight"], alone["output.weight"], atol=1e-3)
    np.testing.assert_equal([each for each, _ in train(jobs, recipe, DEVICE, curator)], [each for each, _ in together])


def test_dropout_takes_its_share_independently_of_unit_row_step_layer_batch_and_fit():
    steps, seeds = torch.zeros(4, 1), torch.tensor(np.random.default_rng(0).integers(2**62, size=(4, 1)))
    dropout, masks = Dropout(0.2, seeds, steps, 64), []
    for _ in range(4):
        masks.append(torch.stack([dropout(torch.ones(4, 30, 8, 64), layer) for layer in range(3)]))
        steps += 1
    masks = torch.stack(masks).numpy()
    assert set(np.unique(masks)) == {0, 1.25}
    assert masks.mean() == pytest.approx(1, abs=0.003)
    for axis, size in enumerate(masks.shape):
        series = np.moveaxis(masks, axis, 0).reshape(size, -1)
        assert np.abs(np.corrcoef(series) - np.eye(size)).max() < 5 / series.shape[1] ** 0.5


def test_dropout_follows_every_layer_and_only_in_training(monkeypatch):
    dropped = []
    monkeypatch.setattr(Dropout, "__call__", lambda self, outputs, layer: dropped.append(layer) or outputs)
    train(jobs_of([(4, 8)], 3), Recipe("adagrad", 0.01, 8, 1, 0.2), "torch-cpu")
    assert dropped == [0, 1, 2]


@pytest.mark.parametrize(("layers", "dropout"), [(0, 0), (2, 0.2)])
def test_what_a_cuda_graph_holds_reads_no_value_on_the_host(layers, dropout, monkeypatch):
    """Tensors on the meta device have no values, so reading one, or mixing in another device's, raises."""
    monkeypatch.setattr(engine, "open_device", lambda name: torch.device("meta"))
    fits = Stack(jobs_of([(6, 12), (3, 9)], layers), Recipe("adam", 0.01, 8, 1, dropout), "cuda").engine
    fits.jitter = torch.zeros(2, 2, 60, device="meta")
    before = dict(vars(fits))
    fits._step()
    fits._watch()
    assert all(value is before[name] for name, value in vars(fits).items())  # a graph would keep the old tensor


@pytest.mark.parametrize("layers", [0, 2])
def test_rehearsing_for_a_graph_changes_nothing(layers, monkeypatch):
    jobs, recipe = jobs_of([(6, 12), (3, 9)], layers), Recipe("adam", 0.01, 8, 2, 0.1 * layers)
    expected = [weights for weights, _ in train(jobs, recipe, "torch-cpu")]
    monkeypatch.setattr(engine, "replayable", lambda function, _: [function() for _ in range(4)] and function)
    np.testing.assert_equal([weights for weights, _ in train(jobs, recipe, "torch-cpu")], expected)


def test_stacks_are_sized_to_the_free_memory(monkeypatch):
    jobs, recipe = [replace(job, watched=None) for job in jobs_of([(4, 10)], 1)] * 7, Recipe("adam", 0.01, 8, 1)
    for room, size in {0: 1, 3: 2, 6: 4, 7: 7}.items():
        monkeypatch.setattr(device, "free_bytes", lambda _, room=room: 2 * room * device.bytes_a_fit(jobs, recipe))
        assert device.fits_with_room(jobs, recipe, "torch-cpu") == size
        assert [history.watched for _, history in train(jobs, recipe, "torch-cpu")] == [None] * 7


def test_drawing_orders_ahead_in_threads_changes_nothing(monkeypatch):
    jobs, recipe = jobs_of([(6, 12), (3, 9), (4, 10)], 1), Recipe("adam", 0.01, 8, 7)
    expected = [weights for weights, _ in train(jobs, recipe, "torch-cpu")]
    monkeypatch.setattr(stack, "_FITS_A_THREAD", 1)
    monkeypatch.setattr(loop, "PLANNED", 24)
    np.testing.assert_equal([weights for weights, _ in train(jobs, recipe, "torch-cpu")], expected)


def test_a_device_that_is_not_there_is_refused():
    check_device(DEVICE)
    for absent in ["cuda:99", *["mps"] * (not torch.backends.mps.is_available())]:
        with pytest.raises(VeracityError, match=f"run.device is '{absent}', but torch .* finds no such device"):
            check_device(absent)
