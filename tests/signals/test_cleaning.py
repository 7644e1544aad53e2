import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from replication.published import TABLE_1
from tests.helpers import simulated
from tests.signals.studies import case, holed, mean_eye, steady, steps, study_of
from veracity.errors import VeracityError
from veracity.ingest.read import read_study
from veracity.signals.artefacts import gap_edges, islands
from veracity.signals.blocks import quantiles
from veracity.signals.losses import LONG_GAP, NO_EYE, check_classes_remain
from veracity.signals.repair import repair
from veracity.signals.smooth import bridge, low_pass

either_method = pytest.mark.parametrize("method", ["tukey", "speed"])
samples = st.lists(st.sampled_from([0, -1, np.nan]) | st.floats(1, 9), min_size=2, max_size=50)


def repaired(trace, method="speed", rate=60, **changes):
    traces = np.array([trace], float)
    values, bad = repair(traces, ~(traces > 0), rate, steps(method, **changes).clean)
    return values[0], bad[0]


def cleaned(*trials, **rest):
    return steps().cleaned(study_of(*trials, **rest), "strict")


def test_rongs_table_1_is_repaired():
    np.testing.assert_allclose(repaired(TABLE_1[0], "tukey")[0], TABLE_1[1], atol=1e-4)


@pytest.mark.parametrize("missing", [0, -1, np.nan])
def test_gaps_are_bridged_and_ends_take_the_nearest_value(missing):
    study = steps().cleaned(study_of([missing, missing, 3.1, 3.2, missing, 3.0]), "paper")
    np.testing.assert_allclose(study.channels["left"], [3.1, 3.1, 3.1, 3.2, 3.1, 3.0])


@given(samples)
def test_lines_and_quartiles_are_numpys_to_the_bit(values):
    traces = np.array([[*values, 2], [2, *values]], float)
    bad = ~(traces > 0)
    for trace, skip, line, quartiles in zip(
        traces, bad, bridge(traces, bad), quantiles(traces, bad, 0.25, 0.75)[..., 0].T, strict=True
    ):
        assert np.array_equal(line, np.interp(np.arange(len(trace)), np.flatnonzero(~skip), trace[~skip]))
        assert np.array_equal(quartiles, np.percentile(trace[~skip], [25, 75]))


@pytest.mark.parametrize(("rate", "frames"), [(60, 2), (60, 63), (60, 601), (10, 100), (1000, 3000)])
@pytest.mark.parametrize("order", [1, 4])
def test_the_low_pass_is_scipys_butterworth_run_both_ways(rate, frames, order):
    trace, margin = np.random.default_rng(0).normal(4, 1, frames), 10 * rate
    expected = signal.sosfiltfilt(signal.butter(order, 4, fs=rate, output="sos"), np.pad(trace, margin, "reflect"))
    np.testing.assert_allclose(low_pass(trace[None], rate, 4, order)[0], expected[margin:-margin], atol=2e-6)


def test_cleaning_keeps_slow_waves_in_place_and_halves_its_cutoff():
    time = np.arange(600) / 60
    for hertz, gain in [(0.2, 1), (3, 0.91), (4, 0.5), (25, 0)]:
        wave = 0.01 * np.sin(2 * np.pi * hertz * time)
        np.testing.assert_allclose(repaired(4 + wave)[0][60:-60] - 4, gain * wave[60:-60], atol=1e-4)


@given(st.lists(st.booleans(), min_size=2, max_size=60))
def test_islands_and_edges_follow_their_definitions_in_milliseconds(flags):
    bad = np.array([True, *flags, False])
    times = 10 * np.flatnonzero(~bad)
    clusters = np.split(times, np.flatnonzero(np.diff(times) > 40) + 1)
    mainland = [time for cluster in clusters if np.ptp(cluster) >= 50 for time in cluster]
    assert (10 * np.flatnonzero(~islands(bad[None], 4, 5)[0])).tolist() == mainland
    gaps = [(last, next_) for last, next_ in zip([-10, *times], times, strict=False) if next_ - last > 35]
    clear = [time for time in times if not any(last - 50 < time < next_ + 50 for last, next_ in gaps)]
    assert (10 * np.flatnonzero(~gap_edges(bad[None], 3.5, 5)[0])).tolist() == clear


def test_blinks_are_padded_and_short_dropouts_are_not():
    bad = repaired(holed(steady(120), (20, 21), (60, 72), (100, 104)))[1]
    assert np.flatnonzero(bad).tolist() == [20, *range(57, 75), *range(97, 107)]


def test_a_cluster_that_hides_from_the_speed_filter_is_off_the_trend():
    trace = steady(2000) + np.interp(np.arange(2000), [990, 1000, 1010], [0, 0.4, 0])
    assert not repaired(trace, rate=1000, trend_passes=0)[1].any()
    values, bad = repaired(trace, rate=1000)
    assert bad[996:1005].all()
    assert bad.sum() < 20
    np.testing.assert_allclose(values, 3.5, atol=0.02)


@pytest.mark.parametrize("unit", [1, 0.001, 300])
@pytest.mark.parametrize("size", [0.5, 1.4, 9.5, 40])
def test_a_lasting_impossible_size_is_rejected_in_any_unit(unit, size):
    trace = steady(240, 4)
    trace[100:130] += size - 4
    np.testing.assert_allclose(mean_eye(cleaned(unit * trace)) / unit, 4, atol=0.03)


def test_a_trial_that_is_impossible_throughout_is_dropped():
    assert cleaned(steady(60), steady(60), steady(60, 0.3)).dropped.reason.tolist() == [NO_EYE]


@pytest.mark.parametrize("power", [1, 2], ids=["diameter", "area"])
def test_a_strong_light_reflex_on_a_quiet_tracker_is_no_artefact(power):
    after = (np.arange(600) / 60 - 2).clip(0) / 1.2
    truth = (6.5 - 2.5 * (after * np.exp(1 - after)) ** 2) ** power
    study = cleaned(truth * np.random.default_rng(0).normal(1, 2e-4, 600))
    assert not study.channels["repaired"].any()
    np.testing.assert_allclose(mean_eye(study)[0], truth, rtol=0.005)


@either_method
def test_samples_repaired_to_their_neighbours_value_are_still_counted(method):
    study = steps(method).cleaned(study_of((holed(np.full(20, 3.0), (9, 11)), np.full(20, 3.0))), "paper")
    assert study.trials[["left_missing", "left_repaired", "right_repaired"]].to_numpy().tolist() == [[2, 2, 0]]
    assert study.channels["repaired"].sum() == 1


@either_method
def test_a_lost_eye_neither_halves_the_pupil_nor_makes_a_step(method):
    lost, dropping = ([3.2] * 60, [0] * 60), ([3.2] * 60, [3.6] * 40 + [0] * 20)
    whole, partial = steps(method, "none").scaled(study_of(lost, dropping), "paper").traces("pupil")
    np.testing.assert_allclose(whole, 3.2)
    np.testing.assert_allclose(partial, 3.4)


@either_method
def test_trials_mostly_missing_are_dropped_and_counted(method):
    study = steps(method).cleaned(study_of(np.zeros(180), holed(steady(180), (30, 150)), steady(180)), "paper")
    assert study.dropped.reason.to_dict() == {0: NO_EYE, 1: NO_EYE}
    assert study.dropped.left_missing.tolist() == [180, 120]
    with pytest.raises(VeracityError, match=r"class 'b'.*clean.max_missing"):
        check_classes_remain(study)


def test_a_trial_with_little_left_after_cleaning_is_dropped():
    flickering = holed(steady(60), *((start, start + 5) for start in range(0, 60, 12)))
    assert cleaned(flickering, steady(60)).dropped.reason.tolist() == [NO_EYE]


def test_a_study_with_nothing_usable_says_why():
    with pytest.raises(VeracityError, match=r"no trial has a usable eye: 1 have a gap longer than clean.max_gap_ms"):
        steps().prepare(study_of(holed(steady(600), (100, 300))), "strict")


@either_method
def test_a_half_closed_eye_at_onset_is_neither_the_minimum_nor_the_baseline(method):
    study = steps(method, "none", normalize={"baseline_ms": 30}).scaled(
        study_of(np.r_[0.5, 1.8, 3.4, steady(57)]), "paper"
    )
    assert study.channels["left"].min() > 3.35
    assert np.abs(study.channels["pupil"]).max() < 0.15


@either_method
def test_a_tracker_that_repeats_its_values_keeps_its_good_samples(method):
    bad = repaired(np.repeat([3.0, 3.1, 1.2, 3.0], [60, 6, 1, 30]), method)[1]
    assert bad[66]
    assert not bad[:65].any()
    assert not bad[68:].any()


@either_method
def test_the_same_blink_at_500_and_1000_hz_gets_the_same_repair(method):
    def blink(rate):
        time = np.arange(3 * rate) / rate
        lid = ((np.abs(time - 1.5) - 0.1) / 0.03).clip(0, 1)
        return repaired((3.5 + 0.1 * np.sin(2 * time)) * lid, method, rate)

    (slow, slow_bad), (fast, fast_bad) = blink(500), blink(1000)
    np.testing.assert_allclose(slow, fast[::2], atol=0.005 if method == "speed" else 0.2)
    assert slow_bad.mean() == pytest.approx(fast_bad.mean(), abs=0.003)
    assert slow.min() > 3


@either_method
def test_cleaning_brings_the_simulated_trace_near_its_truth(method):
    study = steps(method).cleaned(simulated(observers=4), "strict")
    study = study[study.trials.left_used & study.trials.right_used]
    errors = np.abs(mean_eye(study) - study.channels["truth"].reshape(len(study), -1))
    assert np.median(errors.mean(axis=1)) < 0.015


@either_method
@given(samples, st.sampled_from([2**-10, 2**9]))
def test_a_repair_is_complete_and_does_not_depend_on_the_unit(method, values, unit):
    study, converted = (steps(method).cleaned(study_of(np.array(values) * each), "strict") for each in (1, unit))
    assert np.array_equal(study.channels["repaired"], converted.channels["repaired"])
    assert ((study.channels["left"] > 0.999) & (study.channels["left"] < 9.001)).all()
    np.testing.assert_allclose(converted.channels["left"], study.channels["left"] * unit)


def test_noise_is_measured_on_the_good_samples_before_smoothing():
    trace = holed(np.random.default_rng(0).normal(4, 0.01, 6000), (3000, 3012), value=0.9)
    assert cleaned(trace).trials.noise[0] == pytest.approx(0.01 * np.sqrt(6 * 2 / np.pi), rel=0.03)


@either_method
def test_signed_data_keeps_its_zeros_and_negatives_and_loses_its_spikes(method):
    wave = np.sin(np.arange(240) / 20).round(2)
    study = steps(method).cleaned(study_of(wave, holed(wave, (100, 101), value=-9), signed=True), "strict")
    assert study.trials.left_missing.tolist() == [0, 0]
    assert study.trials.left_repaired[0] == 0
    np.testing.assert_allclose(mean_eye(study), [wave, wave], atol=0.08)


def test_the_lids_edges_leave_no_dip():
    blinked, clear = mean_eye(steps().cleaned(case("eyelink-lid-edges"), "strict"))
    assert blinked.min().round(9) >= 650
    np.testing.assert_allclose(blinked, clear, rtol=0.005)


def test_a_long_gap_drops_its_trial_under_strict_alone():
    study = steps().cleaned(case("long-gap"), "strict")
    assert study.trials.trial.tolist() == ["2"]
    assert study.dropped[["trial", "reason"]].to_numpy().tolist() == [["1", LONG_GAP]]
    assert len(steps().cleaned(case("long-gap"), "paper")) == 2


@pytest.mark.parametrize(
    ("seconds", "gap", "limit", "kept"),
    [(3, 0.5, "auto", 1), (3, 1.1, "auto", 0), (60, 1.5, "auto", 1), (60, 2.1, "auto", 0), (60, 0.3, 250, 0)],
)
def test_a_blink_is_bridged_and_a_long_gap_is_not(seconds, gap, limit, kept):
    study = study_of(holed(steady(60 * seconds), (60, 60 + round(60 * gap))))
    assert len(steps(max_gap_ms=limit).cleaned(study, "strict")) == kept


def test_the_other_eye_stands_in_across_a_long_gap():
    study = cleaned((holed(steady(600), (100, 300)), steady(600, 4)))
    np.testing.assert_allclose(study.channels["left"], 4, atol=0.02)


def test_no_blink_of_a_real_eyelink_export_leaves_a_dip(real_studies, tmp_path):
    """The reference is the tracker's own blink flag, widened by 100 ms and interpolated."""
    rows = pd.read_csv(real_studies / "exports/data-viewer/Pupildat.csv.gz", low_memory=False)
    names = ["RECORDING_SESSION_LABEL", "TRIAL_INDEX", "talker", "TIMESTAMP", "RIGHT_PUPIL_SIZE"]
    rows[names].set_axis(["o", "t", "k", "ms", "p"], axis=1).to_csv(tmp_path / "s.csv", index=False)
    columns = "{observer: o, trial: t, label: k, time: ms, right: p}"
    (tmp_path / "study.yaml").write_text(f"layout: table\nfiles: s.csv\ntime_unit: ms\ncolumns: {columns}")
    study, trials = read_study(tmp_path, 60), rows.groupby(names[:2])

    def dips(protocol):
        kept = steps().cleaned(study, protocol)
        for trial, trace in zip(kept.trials.itertuples(), kept.traces("right"), strict=True):
            raw = trials.get_group((int(trial.observer), int(trial.trial)))
            lost = (raw.RIGHT_IN_BLINK == 1) | raw.RIGHT_PUPIL_SIZE.isna()
            clear = np.flatnonzero(np.convolve(lost, np.ones(51), "same") == 0)
            if lost.any():
                reference = np.interp(np.arange(len(trace)) / 60, clear / 250, raw.RIGHT_PUPIL_SIZE.iloc[clear])
                yield 1 - (trace / reference).min()

    strict, paper = (np.array(list(dips(protocol))) for protocol in ("strict", "paper"))
    assert len(strict) == 53
    assert strict.max() < 0.06
    assert (paper > 0.2).sum() == 26


@pytest.mark.parametrize(("name", "trials"), [("sums", 336), ("luminance", 869)])
def test_real_signed_studies_keep_all_their_trials(real_studies, name, trials):
    study = read_study(real_studies / name, 60)
    assert [len(steps().cleaned(study, protocol)) for protocol in ("strict", "paper")] == [trials, trials]
