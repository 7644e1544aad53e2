from dataclasses import replace

import numpy as np
import pytest

from veracity.evaluation.compare import Run, compare, differences

BY_STIMULUS = np.random.default_rng(0).uniform(0.3, 0.8, 20)
NOISE = np.random.default_rng(1).normal(0, 0.01, 20)
TERM = {"contrast": "a minus b", "verdict": "effect", "size": 0.1, "interval": [0.05, 0.15], "unit": "mm"}


def run(accuracies=BY_STIMULUS, paired=True, trials="same", name="strict.lstm", **more):
    scores = {
        "balanced_accuracy": accuracies.mean(),
        "balanced_standard_error": 0.05,
        "balanced_by_stimulus": {str(n): [each, 0.05] for n, each in enumerate(accuracies)} if paired else {},
        "groups": 20,
        "classes": ["a", "b"],
        "rows_by_class": {"a": 200, "b": 200},
    }
    return Run(trials_hash=trials, accuracies={name: scores | more})


def asking(**terms):
    return Run(questions={"effect": terms})


def rows(old, new):
    return {change.metric: (change.old, change.new, change.verdict) for change in compare(old, new)}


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
    (change,) = compare(run(), run(BY_STIMULUS + shift + NOISE, paired))
    assert (change.verdict, change.paired) == (verdict, paired)


def test_identical_runs_are_unchanged_and_get_no_interval():
    (change,) = compare(run(paired=False), run(paired=False))
    assert (change.verdict, change.interval) == ("unchanged", None)


@pytest.mark.parametrize("stored_error", [{"balanced_standard_error": 0.01}, {}])
def test_naming_the_commonest_class_is_no_gain_and_the_loss_of_trials_is_shown(stored_error):
    def guessing(confusion):
        counts = np.sum(confusion, axis=1)
        scores = {
            "accuracy": np.trace(confusion) / counts.sum(),
            "balanced_accuracy": np.mean(np.diag(confusion) / counts),
            "standard_error": 0.01,
            "confusion": confusion,
            "rows": counts.sum(),
        }
        return Run(accuracies={"strict.linear": scores | stored_error | {"groups": 20, "classes": ["a", "b"]}})

    changes = rows(guessing([[200, 200], [200, 200]]), guessing([[398, 2], [53, 1]]))
    assert changes["strict.linear"][2] == "within noise"
    assert changes["strict.scored"] == ("400 a, 400 b", "400 a, 54 b", "changed")


def test_other_trials_in_the_same_numbers_are_a_change_in_who_was_scored():
    assert rows(run(scored_hash="one"), run(scored_hash="other"))["strict.scored"][2] == "changed"


def test_other_trials_or_a_model_on_one_side_are_not_comparable():
    assert compare(run(), run(trials="other"))[0].verdict == "not comparable"
    changes = compare(run(), run(name="strict.fcnn"))
    assert [(change.old is None, change.verdict) for change in changes] == [
        (True, "not comparable"),
        (False, "not comparable"),
    ]


def test_only_changed_keys_are_listed():
    assert differences({"a": 1, "b": 2}, {"a": 1, "b": 3, "c": 4}) == {"b": (2, 3), "c": (None, 4)}


def test_a_changed_finding_is_called_that_unless_a_run_is_stale():
    old, new = asking(label=TERM), asking(label=TERM | {"verdict": "confounded"})
    assert rows(old, new)["effect.verdict"] == ("effect", "confounded", "changed")
    assert rows(old, old)["effect.verdict"][2] == "unchanged"
    assert rows(old, asking(label=TERM | {"size": 0.2}))["effect.verdict"][2] is None
    assert rows(old, replace(new, stale=("edited",)))["effect.verdict"][2] == "not comparable"


@pytest.mark.parametrize("new", [asking(label=TERM | {"contrast": "a minus c"}), asking(load=TERM)])
def test_two_contrasts_never_share_a_row(new):
    changes = compare(asking(label=TERM), new)
    assert not [change for change in changes if change.old is not None and change.new is not None]
    assert len([change for change in changes if 0.1 in (change.old, change.new)]) == 2


def test_terms_are_matched_by_name_and_sizes_in_other_units_are_not_compared():
    changes = rows(asking(load=TERM), asking(group=TERM | {"size": 9}, load=TERM | {"size": 2.5, "unit": "%"}))
    assert changes["effect.load.size (old measure)"] == (0.1, None, "not comparable")
    assert changes["effect.load.size (new measure)"] == (None, 2.5, "not comparable")
    assert changes["effect.load.unit"][:2] == ("mm", "%")
    assert changes["effect.group.size"][:2] == (None, 9)
