"""Formulas, baselines and times, on traces whose truth is planted."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import veracity as vr
from veracity.params import Params
from veracity.stats.effect import answer_questions

RATE, BEFORE = 50, 15
TIME = np.arange(-BEFORE, 100) / RATE


def lasting(start=0.3):
    return 1 - np.exp(-np.square((TIME - np.reshape(start, (-1, 1))).clip(0) / 0.25))


def trials_of(observers=12, each=24):
    observer, trial = np.indices((observers, each)).reshape(2, -1)
    rng = np.random.default_rng(0)
    load = np.concatenate([rng.permutation(np.arange(each) % 2) for _ in range(observers)])
    return pd.DataFrame(
        {
            "observer": observer.astype(str),
            "trial": trial.astype(str),
            "order": trial,
            "load": np.where(load, "high", "low"),
            "group": np.where(observer % 3, "control", "patient"),
            "level": trial % 3 + 1.0,
            "rt": rng.uniform(400, 1000, len(trial)).round(),
        }
    )


TRIALS = trials_of()
HIGH, PATIENT = (TRIALS[["load"]] == "high").to_numpy(), (TRIALS[["group"]] == "patient").to_numpy()


def study_with(response=0, trials=TRIALS, lengths=None):
    wander = np.random.default_rng(1).normal(0, 0.003, (len(trials), len(TIME))).cumsum(axis=1)
    pupil = 4 + wander + response
    traces = pupil if lengths is None else [trace[:end] for trace, end in zip(pupil, lengths, strict=True)]
    return vr.Study.of_traces("planted", RATE, trials.assign(onset=BEFORE), {"left": traces})


def ask(study, **effect):
    return vr.find_effect(study, {"effect": {"permutations": 499, "formula": "load"} | effect})


def test_each_term_gets_the_size_that_was_planted():
    sizes = 0.2 * (HIGH - 0.5) + 0.3 * (HIGH - 0.5) * (PATIENT - 0.5) + 0.0004 * TRIALS[["rt"]].to_numpy()
    effect = ask(study_with(sizes * lasting()), formula="load * group + rt", window_ms=[1000, 2000])
    assert {name: term.verdict for name, term in effect.terms.items()} == {
        "load": "effect",
        "group": "not shown",
        "rt": "effect",
        "load:group": "effect",
    }
    found = [effect.terms[name].size for name in ("load", "rt", "load:group")]
    assert found == pytest.approx([0.2, 0.0004, -0.3], rel=0.08)
    assert (effect.size, effect.classes) == (effect.terms["load"].size, ("high", "low"))
    assert [(cell.name, cell.observers, cell.trials) for cell in effect.design_cells] == [
        ("high, control", 8, 96),
        ("high, patient", 4, 48),
        ("low, control", 8, 96),
        ("low, patient", 4, 48),
    ]


def window_means(study, baseline, start=500, end=1500):
    cleaned = vr.clean(study)
    samples = cleaned.samples()
    means = samples["left"].where(samples["time_ms"].between(start, end, "left")).groupby(cleaned.owners).mean()
    before = samples["left"].where(samples["time_ms"].between(-200, 0, "left")).groupby(cleaned.owners).median()
    return {"subtract": means - before, "divide": means / before - 1, "none": means}[baseline]


@pytest.mark.parametrize("baseline", ["subtract", "divide", "none"])
def test_a_fixed_window_in_a_balanced_design_gives_the_paired_t_test(baseline):
    study = study_with(0.005 * HIGH * lasting())
    means = window_means(study, baseline).groupby([TRIALS.observer, TRIALS.load]).mean().unstack()
    theirs, differences = stats.ttest_rel(means["high"], means["low"]), means["high"] - means["low"]
    ours = ask(study, window_ms=[500, 1500], baseline=baseline)
    assert (ours.size, ours.t, ours.df) == pytest.approx((differences.mean(), theirs.statistic, 11), rel=1e-6)
    assert ours.interval == pytest.approx(tuple(theirs.confidence_interval()), rel=1e-6)
    assert ours.p_value == pytest.approx(theirs.pvalue, rel=1e-3)
    assert ours.standardised_size == pytest.approx(differences.mean() / differences.std(), rel=1e-3)
    assert "bootstrap" not in ours.methods


def test_between_observers_the_standardised_size_is_cohens_d():
    trials = TRIALS.assign(group=np.where(TRIALS.observer.astype(int) % 2, "a", "b"))
    means = window_means(study_with(trials=trials), "subtract").groupby([trials.group, trials.observer]).mean()
    ours = ask(study_with(trials=trials), formula="group", window_ms=[500, 1500])
    d = (means["a"].mean() - means["b"].mean()) / np.sqrt((means["a"].var() + means["b"].var()) / 2)
    assert (ours.standardised_as, ours.standardised_size) == ("d", pytest.approx(d, rel=1e-3))


def test_pupils_that_are_larger_throughout_never_read_as_no_difference():
    study = study_with(0.5 * HIGH + np.zeros(len(TIME)))
    subtracted = ask(study)
    assert (subtracted.verdict, subtracted.confounds) == ("not shown", ["baseline"])
    assert "The baselines themselves differ: “high” minus “low” is 0.50 mm" in subtracted.headline
    whole = ask(study, baseline="none")
    assert (whole.verdict, whole.size) == ("effect", pytest.approx(0.5, abs=0.01))
    assert "no baseline" in whole.headline


def test_the_baseline_as_a_covariate_takes_out_what_fades():
    fading = np.random.default_rng(2).normal(0, 0.2, (len(TRIALS), 1)) * (1 - lasting())
    widths = [np.ptp(ask(study_with(fading), baseline=each).overall_interval) for each in ("subtract", "covariate")]
    assert widths[1] < widths[0] / 3


def test_a_baseline_window_of_ones_own_is_used():
    study = study_with(0.2 * HIGH * lasting())
    effect = ask(study, baseline_window_ms=[1500, 2000], window_ms=[-200, 0])
    assert (effect.baseline_ms, effect.size) == ((1500, 2000), pytest.approx(-0.2, abs=0.01))


def test_time_can_be_locked_to_a_response():
    study = study_with(0.2 * HIGH * lasting(TRIALS.rt.to_numpy() / 1000))
    effect = ask(study, lock="rt", period_ms=[-300, 900])
    course = effect.table().set_index("time_ms")["difference"]
    assert course[[-200, 0, 240, 800]].tolist() == pytest.approx([0, 0, 0.2 * (1 - np.exp(-0.92)), 0.2], abs=0.012)
    assert (effect.verdict, effect.zero, effect.baseline_ms) == ("effect", "rt", (-200, 0))


def test_a_period_may_reach_past_the_cut_with_the_trials_that_last():
    is_short = (TRIALS.order < 4).to_numpy()
    study = study_with(0.2 * HIGH * lasting(1.1), lengths=np.where(is_short, BEFORE + RATE, len(TIME)))
    assert (ask(study).verdict, ask(study).analysed_ms) == ("not shown", (200, 1000))
    late = ask(study, period_ms=[1000, 2000])
    assert (late.verdict, late.left_out) == ("effect", {"too short": 48})
    assert [cell.lost for cell in late.cells] == TRIALS.load[is_short].value_counts().sort_index().tolist()
    assert "48 of 288 trials were lost" in late.headline
    with pytest.raises(vr.VeracityError, match="as it was read"):
        ask(vr.clean(study), period_ms=[1000, 2000])


@pytest.mark.parametrize("span", ["period_ms", "window_ms"])
def test_a_question_that_ends_before_the_cut_keeps_every_trial_that_lasts_until_then(span):
    lengths = np.full(len(TRIALS), len(TIME))
    lengths[:5] = BEFORE + RATE * np.array([0.5, 0.9, 1, 1.2, 1.5])
    study = study_with(0.2 * HIGH * lasting(), lengths=lengths)
    assert ask(study).left_out == {"too short": 5}
    early = ask(study, **{span: [400, 900]})
    assert (early.verdict, early.analysed_ms, early.left_out) == ("effect", (400, 900), {"too short": 1})
    stated = {"effect.formula": "load", f"effect.{span}": [400, 900], "strict.frames": int(1.1 * RATE)}
    assert vr.find_effect(study, stated).left_out == {"too short": 3}


def test_where_asks_of_some_trials_as_if_there_were_no_others():
    study = study_with(0.1 * HIGH * PATIENT * lasting())
    ours = ask(study, where={"group": "PATIENT", "rt": ">500"})
    alone = ask(study[(TRIALS.group == "patient") & (TRIALS.rt > 500)])
    assert (ours.size, ours.p_value, ours.trials) == (alone.size, alone.p_value, alone.trials)
    assert "Only trials with group PATIENT and rt >500" in ours.methods


def test_trials_that_lack_a_value_are_left_out_and_counted():
    effect = ask(study_with(trials=TRIALS.assign(rt=TRIALS.rt.mask(TRIALS.order == 0))), formula="load + rt")
    assert (effect.trials, effect.left_out) == (276, {"no value of rt": 12})


def test_ordered_levels_are_tested_as_a_whole_and_the_slope_is_suggested():
    study = study_with(
        0.1 * TRIALS[["level"]].to_numpy() * lasting(), TRIALS.assign(label=TRIALS.level.astype(int).astype(str))
    )
    effect = ask(study, formula="label", window_ms=[1000, 2000])
    assert (effect.verdict, effect.classes) == ("effect", ("1", "3"))
    assert [pair.size for pair in effect.pairs] == pytest.approx([-0.1, -0.2, -0.1], abs=0.01)
    assert "To test their slope" in effect.headline
    assert ask(study, formula="level", window_ms=[1000, 2000]).size == pytest.approx(0.1, abs=0.005)


def test_what_the_previous_trial_leaves_is_measured_and_can_be_a_term():
    trials = trials_of(each=40)
    rare = np.zeros(len(trials), bool)
    for row, chance in enumerate(np.random.default_rng(3).random(len(trials))):
        rare[row] = chance < 0.5 and not rare[row - 1]
    follows = np.roll(rare, 1) & (trials.order > 0).to_numpy()
    response = 0.1 * rare[:, None] * lasting() + 0.2 * follows[:, None] * (1 - lasting(-0.3))
    study = study_with(response, trials.assign(load=np.where(rare, "high", "low")))
    plain = ask(study, window_ms=[1000, 2000])
    (control,) = (each for each in plain.controls if each.name == "previous")
    assert (plain.verdict, control.outcome) == ("effect", "differs")
    assert plain.size > 0.14
    assert control.adjusted_size == pytest.approx(0.1, abs=0.01)
    assert ask(study, formula="load + previous(load)", window_ms=[1000, 2000]).size == pytest.approx(0.1, abs=0.01)


def test_a_difference_that_is_under_way_before_the_pupil_can_respond_is_confounded():
    effect = ask(study_with(0.2 * HIGH * lasting(-0.2)))
    assert (effect.verdict, effect.causes) == ("confounded", ["early"])


def test_abba_with_habituation_is_confounded_though_the_mean_order_is_balanced():
    trials = TRIALS.assign(load=np.where((TRIALS.order < 6) | (TRIALS.order >= 18), "high", "low"))
    effect = ask(study_with(0.3 * np.exp(-TRIALS[["order"]].to_numpy() / 8) * lasting(), trials))
    assert (effect.verdict, effect.causes) == ("confounded", ["order"])


def test_losing_one_conditions_weak_responses_is_named_and_is_no_effect():
    sizes = np.random.default_rng(4).normal(0, 0.1, (len(TRIALS), 1))
    effect = ask(study_with(np.where(HIGH & (sizes < -0.04), np.nan, sizes * lasting())))
    assert (effect.verdict, effect.causes) == ("confounded", ["dropped"])
    assert "lost unequally" in effect.headline


def test_stimuli_that_the_formula_names_are_no_sample_and_random_can_say_so_too():
    study = study_with(0.1 * HIGH * lasting(), TRIALS.assign(stimulus=TRIALS.load, label=TRIALS.load))
    assert "effect.random" in ask(study, formula="label").no_test
    assert ask(study, formula="label", random=["observer"]).verdict == "effect"
    assert "stimuli are conditions of the formula" in ask(study).headline


def test_the_design_matrix_is_sum_coded_and_centred():
    matrix = vr.design_matrix(study_with(), {"effect.formula": "load * rt"})
    assert list(matrix) == ["Intercept", "load[high]", "rt", "load[high]:rt"]
    assert matrix["load[high]"].tolist() == np.where(HIGH[:, 0], 1, -1).tolist()
    assert matrix["rt"].to_numpy() == pytest.approx(TRIALS.rt - TRIALS.rt.mean())


def test_each_question_is_answered_and_a_study_needs_no_label():
    params = Params.of({"effect.permutations": 99, "questions": {"load": {"formula": "load"}}})
    answers = answer_questions(study_with(0.1 * HIGH * lasting()), params)
    assert (answers["effect"].terms, answers["load"].verdict) == ({}, "effect")


def test_names_with_spaces_or_in_another_case_are_found():
    study = study_with(trials=TRIALS.rename(columns={"rt": "response time (ms)"}))
    assert list(ask(study, formula="LOAD + `response time (ms)`").terms) == ["LOAD", "response time (ms)"]


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        ({"formula": "laod"}, "'laod'.* Is it load"),
        ({"formula": "load:group"}, "load:group cannot be estimated without"),
        ({"formula": "load + twin"}, "term load cannot be estimated.*twin"),
        ({"formula": "group * site"}, "no usable trial has group “patient” with site “b”"),
        ({"formula": "load", "where": {"load": "high"}}, "every trial has load “high”"),
        ({"formula": "C(rt)"}, "different values"),
        ({"formula": "load + (1 | observer)"}, "effect.random"),
        ({"formula": "pupil ~ load"}, "not understood"),
        ({"formula": "load +"}, "not understood"),
        ({"formula": "1"}, "no variable"),
        ({"formula": "(load + rt) ** 999"}, "not understood"),
        ({"formula": "*".join("abcdefghi")}, "9 variables"),
        ({"where": {"grop": "patient"}}, "effect.where names 'grop'"),
        ({"where": {"group": "nurse"}}, "leaves no trial, since group has control, patient"),
        ({"lock": "load"}, "milliseconds"),
        ({"lock": "rt", "period_ms": [0, 9000]}, "no trial covers"),
        ({"random": ["item"]}, "effect.random names 'item'"),
        ({"baseline_window_ms": [-900, -800]}, "baseline_window_ms holds no frame"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused_with_its_cause(effect, message):
    site = np.where(PATIENT[:, 0] | (TRIALS.observer == "1"), "a", "b")
    with pytest.raises(vr.VeracityError, match=message):
        ask(study_with(trials=TRIALS.assign(twin=TRIALS.load, site=site)), **effect)


@pytest.mark.parametrize(
    "formula",
    ["open('{}', 'w')", "{{open('{}', 'w')}}", "C(open('{}', 'w'))", "I(open('{}', 'w'))", "`open('{}', 'w')`"],
)
def test_a_formula_runs_no_code(tmp_path, formula):
    with pytest.raises(vr.VeracityError):
        ask(study_with(), formula="load + " + formula.format((tmp_path / "ran").as_posix()))
    assert not (tmp_path / "ran").exists()


def test_each_variant_is_what_find_effect_gives_under_its_settings():
    study = vr.simulate({"demo.observers": 8})
    vary = {"effect.baseline": ["subtract", "divide"], "clean.padding_ms": [50, 150], "clean.low_pass_hz": [4, 10]}
    variants = vr.check_robustness(study, {"robustness.vary": vary, "effect.permutations": 199})
    assert (len(variants.drop_duplicates(list(vary))), variants["declared"].sum()) == (8, 1)
    for variant in variants.to_dict("records"):
        alone = vr.find_effect(study, {key: variant[key] for key in vary} | {"effect.permutations": 199})
        assert (variant["verdict"], variant["p_value"], variant["size"]) == (alone.verdict, alone.p_value, alone.size)
    declared = variants["size"][variants["declared"]].item()
    assert variants["comparable_size"].tolist() == pytest.approx([declared] * 8, rel=0.15)


def test_a_variant_that_leaves_no_trial_is_a_row_with_its_reason():
    vary = {"exclude.trials": [{}, {"rt": ">0"}]}
    variants = vr.check_robustness(study_with(), {"robustness.vary": vary, "effect.formula": "load"})
    assert variants["p_value"].isna().tolist() == [False, True]
    assert "rt" in variants["no_test"][1]


def test_a_question_with_no_baseline_is_given_none():
    params = {
        "robustness.vary": {"effect.baseline": ["subtract", "divide"]},
        "effect": {"baseline": "none", "formula": "load"},
    }
    assert vr.check_robustness(study_with(), params)["effect.baseline"].tolist() == ["none"]


def test_trials_that_lack_a_value_count_as_lost():
    sizes = np.random.default_rng(4).normal(0, 0.1, (len(TRIALS), 1))
    trials = TRIALS.assign(rt=TRIALS.rt.mask((HIGH & (sizes > 0.03))[:, 0]))
    effect = ask(study_with(sizes * lasting(), trials), formula="load + rt")
    assert (effect.verdict, effect.causes) == ("confounded", ["dropped"])
    assert [cell.lost for cell in effect.cells] == [trials.rt.isna().sum(), 0]


def test_to_select_by_a_variable_of_the_formula_confounds_nothing():
    study = study_with(0.00005 * TRIALS[["rt"]].to_numpy() * lasting())
    params = {"effect.formula": "rt", "effect.permutations": 499, "exclude.trials": {"rt": ">900"}}
    assert vr.find_effect(study, params).verdict == "effect"


def test_one_group_that_tires_is_no_interaction_with_a_condition_that_always_comes_last():
    trials = TRIALS.assign(load=np.where(TRIALS.order < 12, "low", "high"))
    study = study_with(-0.01 * PATIENT * TRIALS[["order"]].to_numpy() * lasting(), trials)
    assert ask(study, formula="load * group").terms["load:group"].causes == ["order"]


def test_a_variables_scale_changes_only_its_slopes():
    response = 0.0001 * TRIALS[["rt"]].to_numpy() * lasting()
    plain, vast = (ask(study_with(response, TRIALS.assign(rt=TRIALS.rt * by)), formula="rt") for by in (1, 1e9))
    assert (vast.t, vast.p_value, vast.size * 1e9) == pytest.approx((plain.t, plain.p_value, plain.size), rel=1e-5)


def test_trials_that_end_at_their_lock_are_kept_however_it_is_rounded():
    lengths = BEFORE + (TRIALS.rt * RATE / 1000).to_numpy(int)
    assert ask(study_with(lengths=lengths), lock="rt", period_ms=[-300, 0]).trials == len(TRIALS)


def test_a_window_that_no_trial_covers_is_said_to_be_shortened():
    assert "asks for 500 to 5,000 ms" in ask(study_with(), window_ms=[500, 5000]).headline


def test_a_users_variable_is_meant_where_it_shares_a_name_with_what_cleaning_measures():
    trials = TRIALS.assign(length_var=TRIALS.level)
    study = study_with(0.1 * TRIALS[["level"]].to_numpy() * lasting(), trials)
    assert ask(study, formula="length", window_ms=[1000, 2000]).size == pytest.approx(0.1, abs=0.005)


def test_a_variant_is_cut_by_the_trials_that_its_own_rules_leave():
    study = study_with(0.2 * HIGH * lasting(1.1), lengths=np.where(TRIALS.order < 4, BEFORE + RATE, len(TIME)))
    vary = {"exclude.trials": [{}, {"order": "<4"}]}
    variants = vr.check_robustness(study, {"robustness.vary": vary, "effect.formula": "load"})
    assert variants["verdict"].tolist() == ["not shown", "effect"]
