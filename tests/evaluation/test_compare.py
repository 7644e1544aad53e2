from dataclasses import replace

import numpy as np
import pytest

from veracity.evaluation.compare import Run, changed_params, compare

BY_STIMULUS = np.random.default_rng(0).uniform(0.3, 0.8, 20)
NOISE = np.random.default_rng(1).normal(0, 0.01, 20)


def run(accuracies, paired=True, trials="same", name="strict.lstm", **params):
    scores = {"accuracy": accuracies.mean(), "standard_error": 0.05, "groups": 20}
    scores["by_stimulus"] = {str(n): [accuracy, 200] for n, accuracy in enumerate(accuracies)} if paired else {}
    return Run(params, trials, False, {name: scores}, {"audit.leak": True})


@pytest.mark.parametrize(
    ("shift", "paired", "verdict"),
    [
        (0.03, True, "better"),
        (-0.03, True, "worse"),
        (0, True, "within noise"),
        (0.03, False, "within noise"),
        (-0.2, False, "worse"),
    ],
)
def test_verdicts(shift, paired, verdict):
    accuracy, leak = compare(run(BY_STIMULUS), run(BY_STIMULUS + shift + NOISE, paired))
    assert (accuracy.verdict, accuracy.paired, leak.verdict) == (verdict, paired, None)


def test_other_trials_or_a_model_on_one_side_are_not_comparable():
    assert compare(run(BY_STIMULUS), run(BY_STIMULUS, trials="other"))[0].verdict == "not comparable"
    changes = compare(run(BY_STIMULUS), run(BY_STIMULUS, name="strict.fcnn"))
    assert [(change.old is None, change.verdict) for change in changes[:2]] == [
        (True, "not comparable"),
        (False, "not comparable"),
    ]


def test_only_changed_parameters_are_listed():
    assert changed_params(run(BY_STIMULUS, a=1, b=2), run(BY_STIMULUS, a=1, b=3, c=4)) == {"b": (2, 3), "c": (None, 4)}


def test_a_changed_finding_comes_first_unless_a_run_is_stale():
    old, new = (replace(run(BY_STIMULUS), others={"effect.verdict": each}) for each in ("effect", "confounded"))
    assert [change.verdict for change in compare(old, new)] == ["changed", "within noise"]
    assert [change.verdict for change in compare(old, old)] == [None, "within noise"]
    assert [change.verdict for change in compare(old, replace(new, stale=("edited",)))] == [None, "not comparable"]
