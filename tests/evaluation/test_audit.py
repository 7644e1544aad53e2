from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import veracity as vr
from tests.helpers import simulated
from veracity.evaluation.audit import audit, run_controls
from veracity.evaluation.crossval import Evaluator
from veracity.evaluation.lengths import lengths_differ
from veracity.evaluation.permutation import permutation_test
from veracity.evaluation.scores import Accuracy
from veracity.models.inputs import prepared
from veracity.models.registry import build_model
from veracity.params import Params
from veracity.simulation.kinds import Kind

PARAMS = Params.of({"run.workers": 1, "lstm.epochs": 60})
QUICK = PARAMS.changed({"cv.repeats": 1, "cv.folds": 5, "audit.deals": 39})


def controls(study):
    return run_controls(prepared(study, "paper", PARAMS), prepared(study, "strict", PARAMS), PARAMS, 1)


def audited(study, **changes):
    params = QUICK.changed(changes)
    return audit(study, prepared(study, "strict", params), None, params)


def test_with_a_length_leak_and_no_effect_only_strict_is_at_chance():
    found = controls(simulated(effect=0))
    assert found.scores["length_only"].above_chance
    assert min(found.scores[name].accuracy for name in ("paper", "flat_line", "random_labels")) > 0.75
    assert found.scores["strict"].interval[0] < 0.5 < found.scores["strict"].interval[1]
    assert "explain most of the paper score" in found.explanation


def test_with_an_effect_and_no_leak_strict_is_above_chance():
    found = controls(simulated(effect=0.25, length_leak=False))
    assert not found.scores["length_only"].above_chance
    assert found.scores["strict"].above_chance
    assert found.explanation.startswith("Trial length is not shown to give the label away")


def test_controls_that_make_no_sense_are_skipped_with_the_reason():
    equal = prepared(simulated(Kind(label_belongs_to="trial"), observers=4, videos=6), "strict", PARAMS)
    skipped = run_controls(equal, equal, QUICK, 1).skipped
    assert set(skipped) == {"flat_line", "equal_lengths", "random_labels", "held_out_stimuli"}
    assert "same length" in skipped["flat_line"]


def test_lengths_are_compared_by_kruskal_and_wallis():
    study = simulated(Kind("observer", longer=0.1, turns=(0, 1, 2)), length_leak=False)
    lengths = [each for _, each in study.trials.groupby("label")["frames"]]
    assert lengths_differ(study) == pytest.approx(stats.kruskal(*lengths).pvalue)
    assert lengths_differ(simulated(Kind("trial", longer=0.3), length_leak=False)) < 0.001
    assert lengths_differ(study.crop(None, 30)) == 1


def test_lengths_that_only_name_the_video_are_a_leak_without_the_paper_protocol_too():
    study = next(each for seed in range(20) if lengths_differ(each := simulated(seed=seed, observers=8)) > 0.3)
    assert audited(study, audit={"deals": 1}).leak


def test_lengths_that_differ_by_half_a_deviation_are_a_leak():
    study = simulated(Kind(label_belongs_to="trial"), effect=0, length_leak=False)
    assert not audited(study, audit={"deals": 1}).leak
    longer = study.lengths + np.random.default_rng(0).normal(0, 100, len(study)) > np.median(study.lengths)
    relabelled = replace(study, trials=study.trials.assign(label=np.where(longer, "long", "short")))
    assert audited(relabelled, audit={"deals": 1}).leak


@pytest.mark.parametrize("level", ["stimulus", "observer", "trial"])
def test_a_planted_effect_beats_every_permutation_with_the_score_that_is_reported(level):
    study = simulated(Kind(label_belongs_to=level), effect=0.4)
    test = audited(study, cv={"repeats": 2}).permutation
    reported = vr.cross_validate(study, "linear", params=QUICK.changed({"cv.repeats": 2}))
    assert test.p_value == 1 / 40
    assert (test.real, test.auc) == (Accuracy.of(reported), pytest.approx(reported.auc))
    assert test.dealt_mean == pytest.approx(0.5, abs=0.06)


def test_an_effect_is_found_in_unequal_classes_where_the_accuracy_is_at_chance():
    study = simulated(Kind(label_belongs_to="trial"), effect=0.1, videos=60)
    rare = (study.trials.label == "genuine") & (np.random.default_rng(0).random(len(study)) < 0.2)
    test = audited(study[rare | (study.trials.label == "posed")]).permutation
    assert test.real.interval[0] < test.real.chance
    assert test.p_value < 0.05


def test_unequal_classes_within_observers_are_permuted_to_chance_and_not_below_it():
    kind = Kind("trial", turns=(0, 1, 1, 1, 1), own_effect=0.15)
    studies = (simulated(kind, seed=seed, effect=0, observers=10, videos=40) for seed in range(20))
    tests = [audited(study).permutation for study in studies]
    assert np.mean([test.dealt_mean for test in tests]) == pytest.approx(0.5, abs=0.03)
    assert sum(test.p_value < 0.05 for test in tests) <= 2


@pytest.mark.parametrize("model", ["stacked_lda", "lstm_bdr", "fcnn", "sklearn.naive_bayes.GaussianNB"])
def test_every_kind_of_model_takes_the_repeated_rows_of_such_a_permutation(model):
    study = simulated(Kind("trial", turns=(0, 1, 1, 1)), effect=0.5, observers=8, videos=16)
    test = audited(study, audit={"model": model, "deals": 6}, fcnn={"epochs": 60}).permutation
    assert test.auc > test.dealt_mean + 0.15


def test_the_test_stops_once_its_answer_is_plain():
    study = simulated(effect=0, observers=6)
    short, long = (audited(study, audit={"deals": deals}).permutation for deals in (1000, 100_000))
    assert short.p_value == long.p_value == 50 / short.deals > 0.05


def test_five_observers_never_give_less_than_their_sixteen_permutations_allow():
    study = simulated(Kind(label_belongs_to="trial"), effect=0.5, observers=5)
    assert min(audited(study, seed=seed, audit={"deals": 60}).permutation.p_value for seed in range(8)) == 1 / 16


def test_one_observer_gets_no_p_value():
    study = simulated(observers=2)
    found = audited(study[study.trials.observer == "S01"])
    assert found.permutation is None
    assert "only one observer" in found.not_tested


def test_a_class_of_two_stray_trials_is_still_there_in_every_permutation():
    study = simulated(observers=8, effect=0.4)
    strays = study.trials.drop_duplicates("stimulus").index[:2]
    study = replace(
        study, trials=study.trials.assign(label=study.trials.label.mask(study.trials.index.isin(strays), "x"))
    )
    assert audited(study).permutation.deals == 39


def test_a_design_with_another_way_to_the_label_gets_no_p_value():
    study = simulated(observers=8, videos=8)
    found = audited(study[study.design.codes["observer"] % 2 == study.design.labels])
    assert found.permutation is None
    assert "recognising the observer" in found.not_tested


def test_studies_with_no_effect_are_seldom_significant():
    """A true 5% exceeds 14 of 150 once in a hundred runs, and a true 15% stays within it three times in a hundred."""
    studies = (simulated(seed=seed, effect=0, observers=6, frames=60) for seed in range(150))
    tests = [audited(study).permutation for study in studies]
    assert 1 <= sum(test.p_value <= 0.05 for test in tests) <= 14
    assert sum(test.real.interval[0] <= 0.5 <= test.real.interval[1] for test in tests) >= 130


def test_permutations_that_train_in_one_stack_score_as_they_do_alone():
    params = Params.of({"cv": {"repeats": 1, "folds": 3}, "fcnn.epochs": 5, "run.workers": 1})
    examples = prepared(simulated(observers=4), "strict", params)
    alone, stacked = (
        permutation_test(Evaluator.of(each), build_model("fcnn", each), examples, 6)
        for each in (params, params.changed({"run.device": "torch-cpu"}))
    )
    assert (stacked.p_value, stacked.deals) == (alone.p_value, 6)
    assert stacked.dealt_mean == pytest.approx(alone.dealt_mean, abs=1e-3)
