from dataclasses import replace

import numpy as np
import pytest

from veracity.nn import loop, stack
from veracity.nn.history import Diverged
from veracity.nn.jobs import Job, Recipe
from veracity.nn.loop import Decision, train
from veracity.nn.weights import new_lstm
from veracity.sequences import Sequences

INPUTS = Sequences.of_vectors(np.random.default_rng(0).normal(size=(12, 3)))


def job(rows, seed=0):
    weights = new_lstm(3, [4], 2, np.random.default_rng(0))
    return Job(weights, INPUTS, rows, rows % 2, lambda purpose: np.random.default_rng(seed))


class Recorder:
    """An engine that learns nothing, and notes the order in which each fit is shown its rows."""

    def __init__(self, jobs):
        self.jobs, self.orders = jobs, [[] for _ in jobs]

    def start(self, weights, rngs):
        self.weights = lambda: weights

    def train(self, plan):
        for orders, counts in zip(plan.orders, plan.counts, strict=True):
            for noted, each, order, count in zip(self.orders, self.jobs, orders, counts, strict=True):
                noted += [each.rows[order[:count]].tolist()] * bool(count)
        return plan.counts[:, :, None] * [0.7, 0.5], np.empty((*plan.counts.shape, 0, 2))

    def errors(self):
        return np.tile(np.arange(10.0), (len(self.jobs), 1))


class Script:
    """The first fit loses two rows at once, and halts at the third epoch."""

    def after_epoch(self, epoch, errors, labels, kept):
        first = np.arange(len(errors)) == 0
        if epoch == 1:
            return Decision(judged=first, remove=first[:, None] & (errors < 2))
        return Decision(halt=first if epoch == 3 else None)


@pytest.fixture
def recorded(monkeypatch):
    def run(jobs, epochs, **curator):
        recorder = Recorder(jobs)
        monkeypatch.setattr(stack, "open_engine", lambda *_: recorder)
        monkeypatch.setattr(loop, "stack_size", lambda *_: len(jobs))
        return recorder.orders, [history for _, history in train(jobs, Recipe("adam", 0.1, 4, epochs), **curator)]

    return run


def test_each_fit_is_shown_its_own_streams_permutations_however_they_are_planned(recorded, monkeypatch):
    monkeypatch.setattr(loop, "PLANNED", 30)
    jobs = [job(np.arange(2 + seed % 5, 12), seed) for seed in range(70)]  # enough for threads
    for each, orders in zip(jobs, recorded(jobs, 7)[0], strict=True):
        rng = each.rng("batches").spawn(2)[0]
        assert orders == [rng.permutation(each.rows).tolist() for _ in range(7)]


def test_removed_rows_leave_the_others_in_the_same_order_and_halting_ends_the_history(recorded):
    jobs = [job(np.arange(2, 12)), job(np.arange(5, 12))]
    (plain, _), (curated, (history, neighbours)) = recorded(jobs, 9), recorded(jobs, 9, curator=Script)
    assert curated[0] == [plain[0][0], *([row for row in order if row > 3] for order in plain[0][1:3])]
    assert [(each.epoch, each.rows.tolist(), len(each.errors)) for each in history.removals] == [(1, [2, 3], 10)]
    assert history.halted == 3
    np.testing.assert_allclose(history.train, [[0.7, 0.5]] * 3)
    assert (curated[1], neighbours.removals, neighbours.halted, len(neighbours.train)) == (plain[1], [], None, 9)


@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
def test_the_fit_that_diverges_is_the_one_named(device):
    sound = job(np.arange(12))
    broken = replace(sound, weights=sound.weights | {"output.bias": np.float32([0, 1e3])})
    with pytest.raises(Diverged, match="where guessing gives") as raised:
        train([sound, sound, broken, sound], Recipe("adam", 0.1, 4, 2), device)
    assert raised.value.fit == 2
