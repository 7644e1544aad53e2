import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.common import PARAMS, prepared, procedure, simulated
from veracity.errors import VeracityError
from veracity.evaluation.scores import fold_accuracies
from veracity.models.registry import build_model
from veracity.training.engine import Recipe
from veracity.training.loop import Decision, split_batches, train


class Recorder:
    """An engine that learns nothing, and notes the order in which it is shown the rows."""

    smallest_batch = 1

    def start_training(self, labels, recipe, rng):
        self.orders, self.rows = [], len(labels)

    def train_epoch(self, batches):
        self.orders.append(np.concatenate(batches).tolist())
        return np.log(np.tile([0.25, 0.75], (self.rows, 1)))

    def weights(self):
        return {}


class Script:
    def after_epoch(self, epoch, errors, labels):
        return Decision(np.arange(len(errors)) < 2 if epoch == 1 else None, halt=epoch == 3)


@given(st.integers(2, 200), st.integers(2, 70), st.integers(1, 2))
def test_batches_cover_the_rows_once(rows, size, smallest):
    batches = split_batches(np.arange(rows), size, smallest)
    assert np.concatenate(batches).tolist() == list(range(rows))
    assert {len(batch) for batch in batches[:-1]} <= {size}
    assert smallest <= len(batches[-1]) < size + smallest


def test_removed_rows_leave_the_others_in_the_same_order_and_halting_ends_the_history():
    labels, rows, recipe = np.arange(12) % 2, np.arange(2, 12), Recipe("adam", 0.1, 4, 9)
    plain, curated = Recorder(), Recorder()
    train(plain, labels, rows, recipe, np.random.default_rng(0))
    history = train(curated, labels, rows, recipe, np.random.default_rng(0), Script())
    assert sorted(plain.orders[0]) == rows.tolist()
    assert curated.orders == [plain.orders[0], *([row for row in order if row > 3] for order in plain.orders[1:3])]
    assert [(removal.epoch, removal.rows.tolist()) for removal in history.removals] == [(1, [2, 3])]
    assert history.halted == 3
    np.testing.assert_allclose(history.curves[:, :2], [[-np.log(0.25 * 0.75) / 2, 0.5]] * 3)


@pytest.mark.parametrize("name", ["lstm", "fcnn"])
@pytest.mark.parametrize("rate", [1e3, 1e38])
def test_a_fit_that_diverges_is_reported(name, rate):
    model = build_model(name, PARAMS).changed(name, learning_rate=rate, epochs=3)
    examples = model.examples(prepared(simulated(observers=8), "paper"), "paper")
    with pytest.raises(VeracityError, match=r"repeat 1, fold \d+: training diverged.*learning_rate"):
        procedure(workers=1, repeats=1).cross_validate(model, examples, "paper")


def test_the_compiled_and_torch_paths_reach_the_same_accuracy():
    model = build_model("lstm_bdr", PARAMS).changed("lstm", epochs=25)
    examples = model.examples(prepared(simulated(observers=8), "paper"), "paper")
    ours, theirs = (
        fold_accuracies(procedure(workers=1, repeats=2, device=device).cross_validate(model, examples, "paper"))
        for device in ("cpu", "torch-cpu")
    )
    assert ours.mean() > 0.7
    assert ours.mean() == pytest.approx(theirs.mean(), abs=0.03)


def test_a_missing_gpu_gives_a_message():
    model = build_model("lstm", PARAMS)
    examples = model.examples(prepared(simulated(observers=2), "paper"), "paper")
    with pytest.raises(VeracityError, match=r"run\.device is 'cuda:99'"):
        procedure(workers=1, device="cuda:99").cross_validate(model, examples, "paper")
