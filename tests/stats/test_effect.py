from dataclasses import replace

import numpy as np
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

import veracity as vr
from tests.helpers import simulated
from veracity.simulation.kinds import Kind
from veracity.stats.result import Effect

QUICK = {"effect.permutations": 499}


def found(kind=None, effect=0.3, observers=12, videos=16, **demo):
    return vr.find_effect(simulated(kind, effect=effect, observers=observers, videos=videos, **demo), QUICK)


def with_columns(study, **columns):
    return replace(study, trials=study.trials.assign(**columns))


def outcome(effect, name):
    return next(control.outcome for control in effect.controls if control.name == name)


@pytest.fixture(scope="module")
def demo():
    return vr.find_effect(vr.simulate())


def test_the_demo_has_an_effect_despite_its_leak(demo):
    assert (demo.verdict, demo.causes, demo.unit) == ("effect", [], "mm")
    assert [test.over for test in demo.tests] == ["stimuli", "observers"]
    assert demo.p_value == max(test.p_value for test in demo.tests) == demo.windows[0].p_value
    times = np.arange(*demo.size_window_ms) / 1000
    assert 0 < demo.interval[0] < np.mean(0.15 * (1 - np.exp(-((times / 0.7) ** 2)))) < demo.interval[1]
    assert all(words in demo.headline for words in ("Simulated", "no gaze", "no luminance", "of the median trial"))


def test_raw_and_cleaned_studies_give_one_result_that_survives_json(demo):
    assert vr.find_effect(vr.clean(vr.simulate())) == demo == Effect.model_validate_json(demo.model_dump_json())


def test_the_figure_and_its_table_show_the_curves(demo):
    above, below = demo.plot().axes
    assert list(above.lines[1].get_ydata()) == demo.table()["mean posed"].tolist()
    assert list(below.lines[0].get_ydata()) == demo.table()["difference"].tolist()
    assert abs(demo.table()["difference"][0]) < 0.03
    assert [reference[:5] for reference in demo.references] == ["Kret,", "Bell,", "Camer", "Kline", "Morey", "Westf"]


def test_a_passing_effect_is_placed_in_time_and_measured():
    effect = found(Kind("trial", "transient", before=0.5), frames=400)
    (window,) = effect.windows
    assert 200 <= window.start_ms < 450 < 800 < window.end_ms < 1500
    assert effect.peak.time_ms == pytest.approx(600, abs=50)
    assert effect.peak.size == pytest.approx(0.3, abs=0.06)
    assert effect.observers_showing == (12, 12)


def test_the_unit_and_the_classes_names_change_only_the_sizes_scale_and_sign(demo):
    study = vr.simulate()
    scaled = replace(study, channels=study.channels | {eye: study.channels[eye] * 1024 for eye in ("left", "right")})
    renamed = study.trials["label"].map({"genuine": "b", "posed": "a"})
    effect = vr.find_effect(with_columns(scaled, label=renamed))
    assert (effect.size, effect.percent) == pytest.approx((-1024 * demo.size, -demo.percent), rel=1e-3)
    assert (effect.unit, effect.size_window_ms, effect.p_value) == ("tracker units", demo.size_window_ms, demo.p_value)


@pytest.mark.parametrize(
    ("kind", "over"),
    [
        (Kind("observer"), ["stimuli", "observers"]),
        (Kind("block", order="random", block=4, stimuli_named=False), ["observers"]),
        (Kind("source", clips=2), ["sources", "observers"]),
        (Kind(clips=2, source_effect=0.3), ["sources", "observers"]),
        (Kind(turns=(0, 1, 1, 1), absent=0.3), ["stimuli", "observers"]),
        (Kind(turns=(2, 1, 0)), ["stimuli", "observers"]),
    ],
)
def test_a_plain_effect_is_found_over_what_the_design_samples(kind, over):
    effect = found(kind, effect=0.4, videos=20)
    assert (effect.verdict, effect.classes[0], [test.over for test in effect.tests]) == ("effect", "genuine", over)
    assert effect.size > 0


@pytest.mark.parametrize(
    ("kind", "effect", "cause"),
    [
        (Kind("trial", order="by class", common=0.4, fatigue=0.01), 0, "order"),
        (Kind("trial", order="by class", block=8), 0.3, "block"),
        (Kind("trial", glance=20, before=0.3), 0, "gaze"),
        (Kind("trial", light=0.3, darker=0.7, stimuli_named=False), 0, "luminance"),
    ],
)
def test_a_difference_that_something_else_makes_is_confounded(kind, effect, cause):
    effect = found(kind, effect)
    assert effect.verdict == "confounded"
    assert cause in effect.causes
    assert cause in effect.confounds
    assert cause in effect.headline.split("As measured")[0]


def planted(change):
    """A study with no effect, to whose cleaned traces `change(trials, time)` is added."""
    study = vr.clean(simulated(Kind("trial", before=0.5, longer=0.6), effect=0, length_leak=False))
    added = change(study.trials, study.from_onset[: study.lengths[0]] / study.rate)
    channels = {eye: study.channels[eye] + added.ravel() for eye in ("left", "right")}
    return vr.find_effect(replace(study, channels=study.channels | channels), QUICK)


def test_a_difference_from_before_the_onset_that_fades_is_confounded():
    effect = planted(lambda trials, time: np.outer(trials["label"] == "posed", 0.4 * np.exp(-time.clip(0) / 0.15)))
    assert (effect.verdict, effect.causes) == ("confounded", ["early"])


def test_a_response_that_outgrows_a_difference_in_baseline_is_an_effect():
    """As in an oddball task. It is surest at its start, where it is still smaller than the baselines' difference."""

    def change(trials, time):
        gains = np.random.default_rng(0).uniform(0.4, 1.6, 20)[trials["observer"].factorize()[0], None]
        response = 0.3 * (time > 0.2) + gains * (time > 0.5)
        return (trials["label"] == "posed").to_numpy()[:, None] * (response - 0.3)

    effect = planted(change)
    (baseline,) = (control for control in effect.controls if control.name == "baseline")
    assert (effect.verdict, baseline.outcome, baseline.difference) == (
        "effect",
        "differs",
        pytest.approx(0.3, abs=0.05),
    )


def test_with_nothing_before_the_onset_a_difference_in_baseline_that_fades_is_confounded():
    study = vr.clean(simulated(Kind("trial"), effect=0, length_leak=False))
    raised = np.random.default_rng(0).normal(0.3 * (study.trials["label"] == "posed"), 0.3)
    added = np.outer(raised, np.exp(-np.arange(study.lengths[0]) / 20)).ravel()
    channels = {eye: study.channels[eye] + added for eye in ("left", "right")}
    effect = vr.find_effect(replace(study, channels=study.channels | channels), QUICK)
    assert (effect.verdict, effect.causes) == ("confounded", ["baseline"])


def test_the_interval_of_an_effect_leaves_out_zero():
    effects = [found(Kind("trial", unrest=0.1), effect=0.15, observers=6, frames=400, seed=seed) for seed in range(20)]
    lows = [effect.interval[0] for effect in effects if effect.windows]
    assert len(lows) > 5
    assert min(lows) > 0


def test_an_effect_beside_harmless_differences_stays_one():
    study = simulated(Kind("trial", longer=3, noisier=3, blinkier=3), effect=0.2, length_leak=False)
    hum = (study.trials["label"] == "posed") + np.random.default_rng(0).normal(size=len(study))
    effect = vr.find_effect(replace(with_columns(study, hum=hum, room="a"), covariates=("hum", "room")), QUICK)
    assert (effect.verdict, effect.confounds) == ("effect", ["missing", "hum", "length", "noise"])
    assert (outcome(effect, "hum"), outcome(effect, "room")) == ("harmless", "same")


@pytest.mark.parametrize(
    ("name", "light"),
    [("meanLum", True), ("screen_lux", True), ("Illuminance", True), ("volume", False), ("flight", False)],
)
def test_only_a_covariate_of_light_counts_as_a_check_of_luminance(name, light):
    study = simulated(observers=4, videos=6)
    effect = vr.find_effect(replace(with_columns(study, **{name: 1.0}), covariates=(name,)), QUICK)
    assert ("no luminance" not in effect.unchecked) == light


def test_the_headline_says_that_a_rare_class_was_not_tested():
    study = simulated(Kind("trial", stimuli_named=False), observers=6)
    labels = study.trials["label"].mask(np.arange(len(study)) < 2, "rare")
    effect = vr.find_effect(with_columns(study, label=labels), QUICK)
    assert "2 of its 3 contrasts rest on too few" in effect.headline


def test_gaze_that_does_not_differ_confounds_nothing_though_the_trials_are_too_few_to_allow_for_it():
    study = simulated(Kind("trial", glance=0, before=0.3, absent=0), effect=1, observers=8, videos=4)
    effect = vr.find_effect(study[study.trials["trial"].isin(["T1", "F1"])], QUICK)
    assert (effect.verdict, outcome(effect, "gaze"), effect.trials) == ("effect", "same", 16)


def test_between_observers_the_size_is_the_plain_difference_in_change_from_baseline():
    study = vr.clean(simulated(Kind("observer", blinks_per_second=0, absent=0, before=0.3), effect=0.2))
    effect, samples = vr.find_effect(study, QUICK), study.samples()
    pupil, owners = (samples["left"] + samples["right"]) / 2, study.owners
    baselines = pupil.where(samples["time_ms"].between(-200, -1)).groupby(owners).median()
    changes = pupil.where(samples["time_ms"] >= 200).groupby(owners).mean() - baselines
    means = changes.groupby(study.trials["label"].to_numpy()).mean()
    assert effect.overall_size == pytest.approx(means["genuine"] - means["posed"], rel=2e-3)


def test_a_length_that_the_class_fixes_is_harmless():
    study = vr.clean(vr.simulate())
    effect = vr.find_effect(with_columns(study, length=np.where(study.trials["label"] == "posed", 120, 180)), QUICK)
    assert (effect.verdict, outcome(effect, "length")) == ("effect", "differs")


def test_blocks_that_alternate_alike_for_everyone_confound_unless_they_are_declared_a_sample():
    study = simulated(Kind("trial", stimuli_named=False, video_effect=0), effect=0.3, observers=10, videos=40)
    turn = study.trials.groupby(["observer", "label"]).cumcount() % 5
    blocked = with_columns(study, block=study.trials["label"] + turn.astype(str))
    assert vr.find_effect(blocked, QUICK).causes == ["block"]
    assert vr.find_effect(blocked, QUICK | {"effect.random": ["observer", "block"]}).verdict == "effect"


def test_counterbalanced_blocks_named_after_their_class_are_no_confound():
    study = simulated(Kind("block", order="random", block=10, stimuli_named=False), effect=0.3)
    assert vr.find_effect(with_columns(study, block=study.trials["label"]), QUICK).verdict == "effect"


def test_a_stray_label_and_a_mistyped_class_change_next_to_nothing(demo):
    study = vr.simulate()
    labels = study.trials["label"].to_numpy(copy=True)
    labels[[0, 30]] = "posed", "psoed"
    effect = vr.find_effect(with_columns(study, label=labels))
    assert (effect.verdict, effect.size) == ("effect", pytest.approx(demo.size, rel=0.05))
    assert [pair.p_value is None for pair in effect.pairs] == [False, True, True]


def test_classes_within_and_between_observers_are_each_compared_where_they_can_be():
    study = simulated(Kind("trial", stimuli_named=False), effect=0.3)
    group = np.where(study.trials["observer"] < "S11", " young", " old")
    effect = vr.find_effect(with_columns(study, label=study.trials["label"] + group), QUICK)
    assert (effect.verdict, len(effect.pairs)) == ("effect", 6)
    assert {window.classes[0].split()[0] for window in effect.windows} == {"genuine"}


def test_two_groups_that_each_see_their_own_stimuli_are_compared_over_both():
    study = simulated(Kind("observer"), effect=0.3)
    effect = vr.find_effect(with_columns(study, stimulus=study.trials["stimulus"] + study.trials["label"]), QUICK)
    assert (effect.verdict, [test.over for test in effect.tests]) == ("effect", ["stimuli", "observers"])


@pytest.mark.parametrize("clips", [1, 2])
def test_sources_of_which_few_give_both_classes_are_all_used(clips):
    study = simulated(Kind("source", clips=clips), effect=0.3)
    effect = vr.find_effect(with_columns(study, source=study.trials["source"].replace({"A1": "A2", "A3": "A4"})), QUICK)
    assert (effect.verdict, effect.tests[0].over, effect.tests[0].units) == ("effect", "sources", 20 // clips - 2)


def test_one_observer_allows_no_verdict_but_is_described():
    study = simulated(Kind("trial", stimuli_named=False), effect=0.5, observers=2, videos=40)
    effect = vr.find_effect(study[study.trials["observer"] == "S01"], QUICK)
    assert (effect.verdict, effect.p_value, effect.interval, effect.windows) == ("not shown", None, None, [])
    assert "new observers" in effect.no_test
    assert [(test.over, test.units) for test in effect.tests] == [("trials", effect.trials)]
    assert "Within this study alone" in effect.headline


def test_one_stimulus_a_class_allows_no_verdict():
    study = vr.simulate()
    effect = vr.find_effect(with_columns(study, stimulus=study.trials["label"]), QUICK)
    assert (effect.verdict, effect.p_value) == ("not shown", None)
    assert "new stimuli needs 2 in each class" in effect.headline


def test_flat_traces_show_nothing():
    study = vr.simulate()
    effect = vr.find_effect(replace(study, channels=dict.fromkeys(("left", "right"), np.full(study.offsets[-1], 3.3))))
    assert (effect.verdict, effect.p_value, effect.confounds) == ("not shown", 1, [])


@pytest.mark.parametrize(
    ("labels", "params", "message"),
    [
        (lambda trials: trials.index / 7, {}, "is a number with"),
        (lambda trials: "", {}, "have no label"),
        (lambda trials: "a", {}, "every trial is of class “a”"),
        (lambda trials: trials["label"], {"effect.window_ms": [5000, 6000]}, "effect.window_ms holds no frame"),
        (lambda trials: trials["label"], {"effect.window_ms": [600, 300]}, "a later end"),
    ],
)
def test_bad_input_is_refused(labels, params, message):
    with pytest.raises(vr.VeracityError, match=message):
        vr.find_effect(with_columns(simulated(observers=3), label=labels), params)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(phases=[Phase.generate])  # shrinking would take minutes
@given(
    st.sampled_from(["stimulus", "observer", "trial", "source", "block"]), st.integers(0, 10_000), st.integers(2, 60)
)
def test_any_part_of_any_study_gets_a_coherent_answer(level, seed, trials):
    kind = Kind(level, turns=(0, 1, 2)[: 2 + seed % 2], clips=seed % 3, block=2, order="random", glance=1, darker=1)
    study = simulated(kind, seed=seed, effect=1, observers=7, videos=9, frames=40 + seed % 50)
    study = vr.clean(study[np.random.default_rng(seed).permutation(len(study))[:trials]])
    assume(study.trials["label"].nunique() > 1)
    effect = vr.find_effect(study, QUICK)
    assert (effect.p_value is None) == (effect.no_test is not None)
    assert (
        bool(effect.windows)
        == (effect.verdict != "not shown")
        == (effect.p_value is not None and effect.p_value < 0.05)
    )
    assert bool(effect.causes) == (effect.verdict == "confounded")
    assert effect.verdict in effect.headline.lower()
    assert Effect.model_validate_json(effect.model_dump_json()) == effect
