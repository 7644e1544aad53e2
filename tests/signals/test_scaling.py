import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from tests.helpers import simulated
from tests.signals.studies import RISE, case, holed, mean_eye, of_sizes, steady, steps, study_of
from veracity.saved.upgrade import from_format_1
from veracity.signals.prepare import Preprocessing


def pupils(study, preprocessing=None, protocol="strict"):
    return np.array((preprocessing or steps()).prepare(study, protocol).traces("pupil"))


def test_minmax_scales_each_eye_before_averaging_and_a_flat_trace_to_a_constant():
    moving, flat = pupils(study_of(([1, 2, 3], [30, 20, 20]), ([3] * 3, [4] * 3)), protocol="paper")
    np.testing.assert_allclose(moving, [0.5, 0.25, 0.5])
    np.testing.assert_allclose(flat, 0.5)


def test_observer_scaling_is_not_shifted_by_a_lost_eye_of_another_size():
    study = study_of(([3, 4], [6, 7]), ([3, 4], [0, 0]), ([0, 0], [6, 7]))
    np.testing.assert_allclose(pupils(study, steps("tukey", "observer")), [[-1, 1]] * 3)


def test_observer_scaling_learns_from_the_reference_trials_alone():
    study = study_of(([3, 4], [0, 0]), ([4, 5], [4, 5]))
    study = replace(study, trials=study.trials.assign(reference=[True, False]))
    np.testing.assert_allclose(pupils(study, steps("tukey", "observer")), [[-1, 1], [1, 3]])


@pytest.mark.parametrize("unit", [0.001, 1, 500])
def test_strict_keeps_the_responses_size_and_comes_out_near_one_in_any_unit(unit):
    rises = np.array([0.2, 0.4, 0.6])
    study = study_of(*(unit * (level + rise * RISE) for level, rise in zip((5, 3, 4), rises, strict=True)))
    np.testing.assert_allclose(pupils(study), np.outer(rises / 0.4, RISE) / np.sqrt(np.mean(RISE**2)), atol=0.003)


def test_the_baseline_is_the_end_of_the_stretch_before_the_onset():
    trace = np.interp(np.arange(-60, 120), [-60, -20, 0, 12], [3.6, 4, 4, 4.2])
    study = steps().scaled(study_of(trace, holed(trace, (44, 54)), onset=60), "strict")
    np.testing.assert_allclose(study.trials.baseline, 4, atol=0.005)
    np.testing.assert_allclose(study.channels["pupil"][study.from_onset == -5], 0, atol=0.02)


def test_a_trial_that_opens_in_a_blink_gets_the_right_baseline():
    study = steps().cleaned(case("blink-baseline"), "strict")
    np.testing.assert_allclose(mean_eye(study)[:, -1] - study.trials.baseline, [0.4, 0.4], atol=0.02)


def test_fixed_preprocessing_treats_a_new_observer_the_same_in_any_company():
    stored = json.dumps(steps().fixed_for(of_sizes(3, 4, 5)).model_dump(mode="json"))
    assert '"auto"' not in stored.replace('"max_gap_ms": "auto"', "")
    fixed, new = Preprocessing(**json.loads(stored)), of_sizes(4, 7, 0.004)
    together = pupils(new, fixed)
    np.testing.assert_array_equal(together, [pupils(new[row], fixed)[0] for row in range(len(new))])
    np.testing.assert_allclose(together[2:], [together[0]], atol=1e-4)


@pytest.mark.parametrize("protocol", ["strict", "paper"])
def test_a_step_that_is_done_is_not_repeated(protocol):
    study = simulated(observers=3, videos=6)
    direct = steps().prepare(study, protocol)
    for step in (steps().cleaned, steps().scaled, steps().prepare):
        np.testing.assert_equal(steps().prepare(step(study, protocol), protocol).channels, direct.channels)


def test_fixing_changes_nothing_for_the_study_itself():
    study = simulated(observers=3, videos=6)
    fixed = steps().fixed_for(study)
    np.testing.assert_array_equal(pupils(study, fixed), pupils(study))
    np.testing.assert_array_equal(pupils(steps().prepare(study, "strict"), fixed), pupils(study))


def test_a_study_cleaned_before_is_brought_to_a_models_frames_and_unit():
    fixed = steps().fixed_for(of_sizes(3, 4, 5).crop(0, 100))
    np.testing.assert_allclose(
        pupils(steps().cleaned(of_sizes(0.004), "strict"), fixed), pupils(of_sizes(4), fixed), atol=0.005
    )


def test_models_see_nothing_but_the_pupil_from_the_onset_on():
    study = study_of(steady(90), steady(120), onset=30, light=[1.0, 2.0], block="1")
    study = replace(study, channels=study.channels | {"x": np.ones(210)}, covariates=("light",))
    prepared = steps().prepare(study, "strict")
    assert {name: (values.dtype, len(values)) for name, values in prepared.channels.items()} == dict.fromkeys(
        ("pupil", "left_scaled", "right_scaled", "left", "right", "repaired"), (np.float32, 120)
    )
    assert {"block", "baseline"} <= set(prepared.trials)
    assert not {"light", "length", "left_missing"} & set(prepared.trials)


def test_format_1_cleans_by_speed_as_it_did():
    clean = {"method": "speed", "max_missing": 0.5, "fence": 1.5, "mads": 16}
    clean |= {"min_gap_ms": 75, "padding_ms": 55, "low_pass_hz": 4}
    stored = {"strict": {"frames": 300}, "clean": clean, "normalize": {"method": "none", "baseline_ms": 0}}
    trace = holed(steady(300), (20, 24), (50, 55), (100, 200))
    good = np.flatnonzero(~np.isnan(holed(trace, (47, 58), (97, 203))))
    line = np.interp(np.arange(300), good, trace[good])
    expected = signal.filtfilt(*signal.butter(1, 4, fs=60), line, padtype="even", padlen=60)
    upgraded = from_format_1({"model": "linear", "params": {}, "rate": 60, "preprocessing": stored}, {})
    upgraded = Preprocessing(**upgraded["preprocessing"])
    np.testing.assert_allclose(pupils(study_of(trace), upgraded)[0], expected, atol=1e-6)
