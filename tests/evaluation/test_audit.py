from dataclasses import replace

import numpy as np
import pytest

from benchmarks.calibration import judge
from benchmarks.common import PARAMS, prepared, procedure, simulated
from veracity.evaluation.audit import explain, length_leaks, run_controls
from veracity.evaluation.confounds import find_confound
from veracity.evaluation.permutation import deal_labels, permutation_test, smallest_p_value
from veracity.evaluation.scores import headline
from veracity.evaluation.splits import determines
from veracity.models.registry import build_model
from veracity.sequences import Sequences
from veracity.signals.dataset import Examples
from veracity.study.simulate import Kind

LSTM = build_model("lstm", PARAMS).changed("lstm", epochs=60)
LINEAR = build_model("linear", PARAMS)
ONCE = procedure(workers=1, repeats=1)


def controls(study):
    return run_controls(procedure(workers=1), 1, LSTM, prepared(study, "paper"), prepared(study, "strict"))


def test_with_a_length_leak_and_no_effect_only_strict_is_at_chance():
    found = controls(simulated(effect=0))
    assert length_leaks(found["length_only"])
    assert min(found[name]["accuracy"] for name in ("paper", "flat_line", "random_labels")) > 0.75
    assert found["strict"]["interval"][0] < 0.5 < found["strict"]["interval"][1]
    assert "explain most of the paper score" in explain(found)


def test_with_an_effect_and_no_leak_strict_is_above_chance():
    found = controls(simulated(effect=0.25, length_leak=False))
    assert not length_leaks(found["length_only"])
    assert found["strict"]["interval"][0] > 0.5
    assert explain(found).startswith("Trial length is not shown to give the label away")


def test_controls_that_make_no_sense_are_skipped_with_the_reason():
    study = simulated(Kind(label_belongs_to="trial"), observers=4, videos=6)
    equal = prepared(study, "strict")
    found = run_controls(ONCE, 1, LSTM, equal, equal)
    assert {name for name in found if "skipped" in found[name]} == {
        "flat_line",
        "equal_lengths",
        "random_labels",
        "held_out_stimuli",
    }
    assert "same length" in found["flat_line"]["skipped"]


def test_labels_are_dealt_at_the_level_where_they_were_assigned(crossed):
    rng = np.random.default_rng(0)
    for level, groups in [("stimulus", "stimuli"), ("observer", "observers")]:
        design = crossed(
            12, 12, lambda observer, stimulus, level=level: (stimulus if level == "stimulus" else observer) % 3
        )
        dealt = deal_labels(design, level, rng)
        assert determines(getattr(design, groups), dealt.labels)
        assert sorted(dealt.labels) == sorted(design.labels)
        assert (dealt.labels != design.labels).any()
    design = crossed(5, 12, lambda observer, stimulus: (stimulus <= observer).astype(int))
    dealt = deal_labels(design, "trial", rng)
    assert np.bincount(design.observers, dealt.labels).tolist() == [1, 2, 3, 4, 5]
    assert (dealt.labels != design.labels).any()


@pytest.mark.parametrize(("stimuli", "deals", "smallest"), [(6, 999, 2 / 20), (7, 999, 1 / 35), (20, 99, 0.01)])
def test_the_smallest_p_value_counts_the_distinct_deals(crossed, stimuli, deals, smallest):
    assert smallest_p_value(crossed(3, stimuli, lambda observer, stimulus: stimulus % 2), deals) == pytest.approx(
        smallest
    )


@pytest.mark.parametrize("level", ["stimulus", "observer", "trial"])
def test_a_planted_effect_beats_every_deal(level):
    examples = LINEAR.examples(prepared(simulated(Kind(label_belongs_to=level), effect=0.4), "strict"), "strict")
    test = permutation_test(ONCE, LINEAR, examples, 39)
    assert test["p_value"] == 1 / 40
    assert test["real"] == headline(ONCE.cross_validate(LINEAR, examples, "strict"))
    assert test["dealt_mean"] == pytest.approx(0.5, abs=0.05)


def test_a_design_with_another_way_to_the_label_gets_no_p_value(crossed):
    design = crossed(8, 8, lambda observer, stimulus: stimulus % 2)
    assert find_confound(design) is None
    assert find_confound(crossed(8, 8, lambda observer, stimulus: (observer + stimulus) % 2)) is None
    one_wrong = replace(design, labels=np.r_[1, design.labels[1:]])
    between_observers = design.take(design.observers % 2 == design.labels)
    for each, way in [(one_wrong, "recognising the stimulus"), (between_observers, "recognising the observer")]:
        examples = Examples(each, Sequences.of_vectors(np.ones((len(each), 1))))
        assert way in permutation_test(ONCE, LINEAR, examples, 9)["skipped"]


def test_studies_with_no_effect_are_seldom_significant():
    studies = [judge({"seed": seed, "effect": 0, "observers": 5}, repeats=1, deals=39) for seed in range(40)]
    assert sum(study["p_value"] < 0.05 for study in studies) <= 4
    assert sum(study["interval"][0] <= 0.5 <= study["interval"][1] for study in studies) >= 35
