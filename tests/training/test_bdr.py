import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.common import PARAMS
from veracity.training.bdr import Bdr, BdrParams

# The mean is 0.3, so the candidates are the last four. Their mean is 0.675, their variance 0.046875
# and their deviation 0.2165. The variance of all ten is 0.1125.
ERRORS = np.array([0.05] * 6 + [0.4, 0.6, 0.7, 1.0])
LABELS = np.arange(10) % 2


def bdr(**changes):
    return Bdr(BdrParams(**PARAMS["bdr"] | {"trigger_variance": 0.2} | changes))


@pytest.mark.parametrize(
    ("alpha", "spread", "removed"),
    [(0.8, "variance", [9]), (0.5, "variance", [8, 9]), (0.5, "deviation", [9]), (0, "deviation", [8, 9])],
)
def test_removal_on_a_worked_example(alpha, spread, removed):
    assert np.flatnonzero(bdr(alpha=alpha, spread=spread).after_epoch(6, ERRORS, LABELS).remove).tolist() == removed


def test_the_absolute_error_is_one_minus_the_labels_probability():
    cross_entropy = -np.log(1 - ERRORS * 0.9)
    assert np.flatnonzero(bdr(error="absolute", alpha=0.5).after_epoch(6, cross_entropy, LABELS).remove).tolist() == [
        8,
        9,
    ]


def test_removal_waits_for_the_warm_up_and_a_low_variance_and_repeats_every_50_epochs():
    curator = bdr()
    errors = {epoch: ERRORS * (3 if epoch in (6, 7, 108) else 1) for epoch in range(1, 120)}
    fired = [epoch for epoch in errors if curator.after_epoch(epoch, errors[epoch], LABELS).remove is not None]
    assert fired == [8, 58, 109]


@pytest.mark.parametrize(("check", "halt"), [("every_epoch", 20), ("at_removal", 56)])
def test_halting(check, halt):
    curator = bdr(halt_check=check)
    errors = {epoch: ERRORS * (1 if 6 <= epoch < 20 else 0.1) for epoch in range(1, 99)}
    assert next(epoch for epoch in errors if curator.after_epoch(epoch, errors[epoch], LABELS).halt) == halt


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 2)), min_size=1, max_size=20))
def test_no_class_is_emptied(rows):
    errors, labels = map(np.array, zip(*rows, strict=True))
    decision = bdr(alpha=0, trigger_variance=1, halt_variance=0).after_epoch(6, errors, labels)
    assert decision.halt or set(labels[~decision.remove]) == set(labels)
