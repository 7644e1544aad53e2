from dataclasses import replace

import numpy as np
import pytest
import yaml
from scipy import stats

import veracity as vr
from tests.helpers import simulated
from tests.signals.studies import holed, steady, steps, study_of
from veracity.errors import VeracityError
from veracity.signals.losses import NO_EYE, check_classes_remain
from veracity.signals.quality import trial_quality

VARIABLES = {
    "observer": ["ann", "ann", "Bo B", "Bo B"],
    "rt": [120.5, 400, np.nan, 900],
    "correct": [1, 0, 1, 1],
    "practice": ["yes", "no", "no", "no"],
    "seen": [True, False, True, True],
    "age": [0.1, 0.1, 70, 70],
}


def excluding(study, rules, protocol="strict"):
    return steps(exclude=yaml.safe_load(rules)).cleaned(study, protocol)


def gone(study, rules):
    return excluding(study, rules).dropped.index.tolist()


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ('trials: {rt: "<150"}', [0]),
        ('trials: {RT: ["<150", ">= 900"]}', [0, 3]),
        ("trials: {rt: null}", [2]),
        ("trials: {rt: 400}", [1]),
        ("trials: {correct: 0}", [1]),
        ("trials: {correct: false}", [1]),
        ("trials: {practice: yes}", [0]),
        ('trials: {practice: "Y*"}', [0]),
        ("trials: {seen: 0}", [1]),
        ("trials: {stimulus: null}", [0, 1, 2, 3]),
        ("trials: {observer/trial: ann/1}", [1]),
        ("observers: {observer: bob}", [2, 3]),
        ('observers: {correct: "<0.6"}', [0, 1]),
        ("observers: {practice: yes}", [0, 1]),
        ("observers: {age: 0.1}", [0, 1]),
    ],
)
def test_a_rule_on_a_variable_takes_patterns_as_yaml_gives_them(rules, expected):
    assert gone(study_of(*[steady(60)] * 4, **VARIABLES), rules) == expected


def test_each_rule_gives_its_own_reason_and_none_names_a_person():
    study = study_of(steady(60), holed(steady(60), (10, 34)), steady(60), steady(60), **VARIABLES)
    dropped = excluding(study, '{trials: {missing: ">0.3", rt: "<150"}, observers: {observer: Bo B}}').dropped
    assert dropped.reason.tolist() == ["rule: rt <150", "rule: missing >0.3", *["observer rule: listed by name"] * 2]
    np.testing.assert_array_equal(dropped.rt, VARIABLES["rt"])
    np.testing.assert_allclose(dropped.baseline, 3.5, atol=0.02)


def test_missing_is_the_share_that_the_used_eyes_lost_from_the_onset_on():
    whole = steady(120)
    trials = [holed(whole, (0, 15)), holed(whole, (40, 60)), (holed(whole, (40, 60)), whole), (whole * 0, whole)]
    quality = trial_quality(vr.clean(study_of(*trials, holed(whole, (30, 110)), onset=20)))
    np.testing.assert_allclose(quality.missing, [0, 0.2, 0.1, 0, 0.8])
    assert quality.reason.tolist() == ["", "", "", "", NO_EYE]
    np.testing.assert_allclose(quality.repaired, np.array([18, 26, 13, 0, np.nan]) / 120)


def test_baseline_z_is_absolute_and_within_the_observer():
    levels = np.array([[4, 4.1, 3.9, 4, 4.1, 3.9, 4, 2.8], [6, 6.1, 5.9, 6, 6.1, 5.9, 6, 7.5]])
    study = study_of(*(np.full(60, level) for level in levels.ravel()), observer=np.repeat(["a", "b"], 8))
    quality = trial_quality(excluding(study, 'trials: {baseline_z: ">2"}'))
    np.testing.assert_allclose(quality.baseline_z, np.abs(stats.zscore(levels, axis=1, ddof=1)).ravel())
    assert quality.index[~quality.kept].tolist() == [7, 15]


def test_the_gaze_is_judged_from_where_it_started_and_not_during_a_blink():
    pupils = [steady(90), steady(90), holed(steady(90), (50, 60)), holed(steady(90), (0, 32))]
    x = np.array([[900.0], [100], [500], [500]]) + np.zeros(90)
    y = np.full((4, 90), 300.0)
    x[0, :10] += 400  # before the baseline
    x[1, 60:70] += 90
    y[1, 60:70] -= 120
    y[2, 48:62] += 500
    x[3, :32] = np.nan
    study = study_of(*pupils, onset=30)
    study = replace(study, channels=study.channels | {"x": x.ravel(), "y": y.ravel()})
    quality = trial_quality(excluding(study, 'trials: {gaze_distance: ">100"}'))
    assert quality.gaze_distance.tolist() == [0, 150, 0, 0]
    assert quality.kept.tolist() == [True, False, True, True]


def test_an_observer_goes_when_too_few_trials_remain_after_all_else():
    traces = [steady(60), steady(60) * 0, steady(60), steady(60), steady(60), steady(60)]
    study = study_of(*traces, observer=list("aaabbb"), rt=[100, 300, 300, 100, 300, 300])
    dropped = excluding(study, '{observers: {kept: "<0.5"}, trials: {rt: "<150"}}').dropped
    assert dropped.reason.to_dict() == {
        0: "rule: rt <150",
        1: NO_EYE,
        2: "observer rule: kept <0.5",
        3: "rule: rt <150",
    }


def test_trials_that_a_rule_excludes_do_not_shorten_the_cut():
    study = study_of(*map(steady, [30, 30, 90, 90]), rt=[100, 100, 500, 500])
    assert excluding(study, 'trials: {rt: "<150"}').lengths.tolist() == [90, 90]


def test_no_rule_applies_under_paper():
    assert len(excluding(study_of(*[steady(60)] * 4, **VARIABLES), "trials: {correct: 0}", "paper")) == 4


def test_the_rules_reach_the_classifiers():
    study = simulated(observers=5, videos=6, frames=60)
    params = {"exclude.observers": {"observer": "S01"}, "cv.repeats": 1, "cv.folds": 2, "run.workers": 1}
    others = study[study.trials.observer != "S01"]
    assert (
        vr.cross_validate(study, "linear", params=params).accuracy
        == vr.cross_validate(others, "linear", params=params).accuracy
    )


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ('trials: {tr: "<150"}', "exclude.trials.tr is not known. .* baseline_z, gaze_distance, and made has .*rt"),
        ("observers: {corect: 0}", r"Is it correct\? Cleaning measures .*kept"),
        ('trials: {kept: "<0.5"}', "exclude.trials.kept is not known"),
        ("trials: {missing: 0.3}", 'trials.missing is 0.3, but should be a bound such as ">0.3"'),
        ('trials: {missing: ">30"}', "it is a share, from 0 to 1"),
        ('trials: {gaze_distance: ">100"}', "needs the gaze, but made has none"),
        ('trials: {rt: "=<150"}', "rt holds numbers, and =<150 is neither"),
        ("trials: {label: a}", "no trial of class 'a' is left: 2 are excluded by the rule: label a"),
    ],
)
def test_a_rule_that_cannot_be_meant_is_refused(rules, message):
    with pytest.raises(VeracityError, match=message):
        check_classes_remain(excluding(study_of(*[steady(60)] * 4, **VARIABLES), rules))


def test_a_name_that_fits_nothing_is_noted():
    (note,) = excluding(study_of(*[steady(60)] * 4, **VARIABLES), "observers: {observer: [ann, anne]}").notes
    assert note == "exclude.observers.observer: anne fits nothing. There are Bo B, ann"


def test_a_study_needs_no_labels():
    study = vr.clean(study_of(steady(60), steady(90), steady(90) * 0, label=""))
    check_classes_remain(study)
    assert study.lengths.tolist() == [60, 60]
    with pytest.raises(VeracityError, match="no trial is left: 1 have more missing"):
        check_classes_remain(vr.clean(study_of(steady(90) * 0, label="")))
