import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.common import PARAMS, simulated
from replication.published import TABLE_1
from veracity.errors import VeracityError
from veracity.signals.clean import NO_EYE, TOO_SHORT, check_classes_remain, clean, usable
from veracity.signals.cut import StrictParams, frames_to_keep
from veracity.signals.normalize import NormalizeParams, normalize
from veracity.signals.repair import CleanParams, low_pass, repair

TUKEY, SPEED = (CleanParams(**PARAMS["clean"] | {"method": method}) for method in ("tukey", "speed"))
either_method = pytest.mark.parametrize("params", [TUKEY, SPEED], ids=["tukey", "speed"])


def trials(*pairs):
    rows = [
        {"observer": "o", "stimulus": "", "trial": str(n), "label": "ab"[n % 2], "has_left": True, "has_right": True}
        | {"left": np.array(left, float), "right": np.array(right, float)}
        for n, (left, right) in enumerate(pairs)
    ]
    return pd.DataFrame(rows)


def scaled(table, method, params=TUKEY, baseline_ms=0):
    return normalize(
        usable(clean(table, 60, params, None)), 60, NormalizeParams(method=method, baseline_ms=baseline_ms)
    )


def steady(frames, level=3.5):
    return level + np.random.default_rng(0).uniform(-0.02, 0.02, frames)


def test_rongs_table_1_is_repaired():
    np.testing.assert_allclose(repair(np.array(TABLE_1[0]), 60, TUKEY)[0], TABLE_1[1], atol=1e-4)


@pytest.mark.parametrize("missing", [0, -1, np.nan])
def test_gaps_are_bridged_and_ends_take_the_nearest_value(missing):
    trace = np.array([missing, missing, 3.1, 3.2, missing, 3.0])
    np.testing.assert_allclose(repair(trace, 60, TUKEY)[0], [3.1, 3.1, 3.1, 3.2, 3.1, 3.0])


@either_method
def test_samples_repaired_to_their_neighbours_value_are_still_counted(params):
    assert clean(trials(([3, 0, 0, 3], [3, 3, 3, 3])), 60, params, None).left_repaired.tolist() == [2]


@either_method
def test_a_lost_eye_neither_halves_the_pupil_nor_makes_a_step(params):
    lost, dropping = ([3.2] * 60, [0] * 60), ([3.2] * 60, [3.6] * 40 + [0] * 20)
    whole, partial = scaled(trials(lost, dropping), "none", params).pupil
    np.testing.assert_allclose(whole, 3.2)
    np.testing.assert_allclose(partial, 3.4)


@either_method
def test_trials_mostly_missing_are_dropped_and_counted(params):
    holed = np.r_[steady(30), np.zeros(120), steady(30)]
    cleaned = clean(trials(([0] * 180,) * 2, (holed, holed), (steady(180),) * 2), 60, params, None)
    assert cleaned.dropped.tolist() == [NO_EYE, NO_EYE, ""]
    with pytest.raises(VeracityError, match=r"class 'b'.*clean.max_missing"):
        check_classes_remain(cleaned)


@either_method
def test_a_half_closed_eye_at_onset_is_neither_the_minimum_nor_the_baseline(params):
    trace = np.r_[0.5, 1.8, 3.4, steady(57)]
    assert repair(trace, 60, params)[0].min() > 3.35
    assert np.abs(scaled(trials((trace, trace)), "none", params, baseline_ms=30).pupil[0]).max() < 0.15


@either_method
def test_a_tracker_that_repeats_its_values_keeps_its_good_samples(params):
    trace = np.repeat([3.0, 3.1, 1.2, 3.0], [60, 6, 1, 30])
    bad = repair(trace, 60, params)[1]
    assert bad[66]
    assert not bad[:65].any()
    assert not bad[68:].any()


@either_method
def test_the_same_blink_at_500_and_1000_hz_gets_the_same_repair(params):
    def repaired(rate):
        time = np.arange(3 * rate) / rate
        lid = ((np.abs(time - 1.5) - 0.1) / 0.03).clip(0, 1)
        return repair((3.5 + 0.1 * np.sin(2 * time)) * lid, rate, params)

    (slow, slow_bad), (fast, fast_bad) = repaired(500), repaired(1000)
    np.testing.assert_allclose(slow, fast[::2], atol=0.005 if params is SPEED else 0.2)
    assert slow_bad.mean() == pytest.approx(fast_bad.mean(), abs=0.003)
    assert slow.min() > 3


def test_blinks_are_padded_and_short_dropouts_are_not():
    trace = steady(120)
    trace[20], trace[60:72] = 0, 0
    assert np.flatnonzero(repair(trace, 60, SPEED)[1]).tolist() == [20, *range(57, 75)]


def test_the_low_pass_keeps_slow_waves_in_place_and_halves_its_cutoff():
    time = np.arange(600) / 60
    for hertz, gain in [(0.2, 1), (4, 0.5), (25, 0)]:
        wave = np.sin(2 * np.pi * hertz * time)
        np.testing.assert_allclose(low_pass(wave, 60, 4)[60:-60], gain * wave[60:-60], atol=0.01)


@either_method
def test_cleaning_brings_the_simulated_trace_near_its_truth(params):
    study = simulated(observers=4)
    kept = usable(clean(study.trials, 60, params, None)).query("left_used and right_used")
    errors = [np.abs((row.left + row.right) / 2 - study.trials.truth[row.Index]).mean() for row in kept.itertuples()]
    assert np.median(errors) < 0.015


@either_method
@given(
    st.lists(st.sampled_from([0, -1, np.nan]) | st.floats(1, 9), min_size=1, max_size=50),
    st.sampled_from([2**-10, 2**9]),
)
def test_a_repair_is_complete_and_does_not_depend_on_the_unit(params, values, unit):
    repaired, bad = repair(np.array(values), 60, params)
    converted, converted_bad = repair(np.array(values) * unit, 60, params)
    assert np.array_equal(bad, converted_bad)
    if repaired is not None:
        assert ((repaired > 0.999) & (repaired < 9.001)).all()
        np.testing.assert_allclose(converted, repaired * unit)


def test_the_automatic_cut_ignores_aborted_trials_and_pads_nothing():
    table = trials(*((steady(frames),) * 2 for frames in (10, 50, 100, 120, 140)))
    assert frames_to_keep(table, StrictParams(frames="auto")) == 50
    cleaned = clean(table, 60, TUKEY, 100)
    assert cleaned.dropped.tolist() == [TOO_SHORT, TOO_SHORT, "", "", ""]
    assert set(usable(cleaned).left.map(len)) == {100}


def test_minmax_scales_each_eye_before_averaging_and_a_flat_trace_to_a_constant():
    moving, flat = scaled(trials(([1, 2, 3], [30, 20, 20]), ([3] * 3, [4] * 3)), "minmax").pupil
    np.testing.assert_allclose(moving, [0.5, 0.25, 0.5])
    np.testing.assert_allclose(flat, 0.5)


def test_observer_scaling_is_not_shifted_by_a_lost_eye_of_another_size():
    pupils = scaled(trials(([3, 4], [6, 7]), ([3, 4], [0, 0]), ([0, 0], [6, 7])), "observer").pupil
    np.testing.assert_allclose(list(pupils), [[-1, 1]] * 3)
