import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from veracity.nn.bdr import Bdr, BdrParams
from veracity.params import Params

# The mean is 0.3, so the candidates are the last four. Their mean is 0.675, their variance 0.046875
# and their deviation 0.2165. The variance of all ten is 0.1125.
ERRORS = np.array([0.05] * 6 + [0.4, 0.6, 0.7, 1.0])
LABELS = np.arange(10) % 2


def bdr(**changes):
    return Bdr(BdrParams(**Params.of()["bdr"] | {"trigger_variance": 0.2} | changes))


def decide(curator, epoch, errors, labels=LABELS):
    """For a stack of one fit."""
    return curator.after_epoch(epoch, errors[None], labels[None], np.ones((1, len(errors)), bool))


@pytest.mark.parametrize(
    ("alpha", "spread", "removed"),
    [(0.8, "variance", [9]), (0.5, "variance", [8, 9]), (0.5, "deviation", [9]), (0, "deviation", [8, 9])],
)
def test_removal_on_a_worked_example(alpha, spread, removed):
    assert np.flatnonzero(decide(bdr(alpha=alpha, spread=spread), 6, ERRORS).remove).tolist() == removed


def test_the_absolute_error_is_one_minus_the_labels_probability():
    cross_entropy = -np.log(1 - ERRORS * 0.9)
    assert np.flatnonzero(decide(bdr(error="absolute", alpha=0.5), 6, cross_entropy).remove).tolist() == [8, 9]


def test_removal_waits_for_the_warm_up_and_a_low_variance_and_repeats_every_50_epochs():
    curator = bdr()
    errors = {epoch: ERRORS * (3 if epoch in (6, 7, 108) else 1) for epoch in range(1, 120)}
    assert [epoch for epoch in errors if decide(curator, epoch, errors[epoch]).judged] == [8, 58, 109]


@pytest.mark.parametrize(("check", "halt"), [("every_epoch", 20), ("at_removal", 56)])
def test_halting(check, halt):
    curator = bdr(halt_check=check)
    errors = {epoch: ERRORS * (1 if 6 <= epoch < 20 else 0.1) for epoch in range(1, 99)}
    assert next(epoch for epoch in errors if decide(curator, epoch, errors[epoch]).halt) == halt


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 2)), min_size=1, max_size=20))
def test_no_class_is_emptied(rows):
    errors, labels = map(np.array, zip(*rows, strict=True))
    decision = decide(bdr(alpha=0, trigger_variance=1, halt_variance=0), 6, errors, labels)
    assert decision.halt or set(labels[~decision.remove[0]]) == set(labels)


def test_each_fit_of_a_stack_is_judged_on_its_own_kept_rows_and_keeps_its_own_time():
    curator, kept = bdr(), np.tile(np.arange(12) < 10, (4, 1))
    kept[3] = False  # it has halted

    def decide_all(epoch, scales):
        errors = np.outer(scales, np.r_[ERRORS, 50, 50])
        return curator.after_epoch(epoch, errors, np.tile(np.arange(12) % 2, (4, 1)), kept)

    first, second = decide_all(6, [1, 3, 0.1, 1]), decide_all(7, [1, 1, 3, 1])
    assert first.halt.tolist() == [False, False, True, False]
    assert np.argwhere(first.remove).tolist() == [[0, 9]]
    assert np.argwhere(second.remove).tolist() == [[1, 9]]
