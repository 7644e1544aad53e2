import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from veracity.ingest import resample as clock
from veracity.ingest.resample import Grid, Samples, count_frames

quick = settings(derandomize=True, max_examples=40, deadline=None, database=None)
RATES = st.sampled_from([25, 30, 50, 60, 90, 120, 250, 300, 500, 1000])


def resample(traces, rates):
    valid = [np.flatnonzero(~np.isnan(trace)) for trace in traces]
    samples = Samples(
        np.repeat(np.arange(len(traces)), [len(kept) for kept in valid]),
        np.concatenate([kept / rate for kept, rate in zip(valid, rates, strict=True)]),
        np.concatenate([trace[kept] for trace, kept in zip(traces, valid, strict=True)]),
    )
    period = 1 / np.array(rates)
    duration, zero = (np.array([len(trace) for trace in traces]) - 1) * period, np.zeros(len(traces))
    frames = count_frames(duration, period, 60)
    return np.split(clock.resample(samples, Grid(frames, zero, zero, duration, period), 60), np.cumsum(frames)[:-1])


@pytest.fixture
def through_a_table(folder):
    def read(milliseconds, pupil):
        samples = pd.DataFrame({"ID": "a", "Trial": 1, "Type": "x", "Time": milliseconds, "L": pupil, "R": 0})
        return folder.table(samples).trials(labelled=False)["left"][0]

    return read


@pytest.mark.parametrize("jitter", [0, 3])
def test_rounded_and_jittered_timestamps_change_no_value(through_a_table, jitter):
    rng = np.random.default_rng(0)
    pupil = np.where(rng.random(600) < 0.1, np.nan, rng.normal(3.5, 0.2, 600))
    times = (np.arange(1, 601) * 1000 / 60 + rng.uniform(-jitter, jitter, 600)).round()
    assert_array_equal(through_a_table(times, pupil), pupil)


@pytest.mark.parametrize("rate", [30, 59.94, 120, 300, 600, 1200, 2000])
def test_a_slow_wave_survives_any_rate_on_a_clock_of_whole_milliseconds(through_a_table, rate):
    seconds = np.arange(round(20 * rate)) / rate
    frames = through_a_table((seconds * 1000).round(), 3.5 + 0.3 * np.sin(seconds))
    assert abs(len(frames) - 1200) <= 1
    assert_allclose(frames, 3.5 + 0.3 * np.sin(np.arange(len(frames)) / 60), atol=0.004)


@pytest.mark.parametrize("tone", [50, 59, 61, 85, 100, 150, 181, 250])
def test_a_fast_tone_does_not_alias(tone):
    (frames,) = resample([3 + np.sin(2 * np.pi * tone * np.arange(2000) / 1000 + 1)], [1000])
    assert np.abs(frames[2:-2] - 3).max() < 0.003


def test_a_4_hz_wave_keeps_its_height_and_phase():
    (frames,) = resample([3 + np.sin(8 * np.pi * np.arange(1000) / 500)], [500])
    assert_allclose(frames[2:-2], 3 + np.sin(8 * np.pi * np.arange(120) / 60)[2:-2], atol=0.03)


@quick
@given(st.integers(0, 500), st.integers(10, 200))
def test_a_blink_loses_the_same_frames_at_500_and_1000_hz(start, length):
    fast = np.full(2000, 3.0)
    fast[2 * start : 2 * (start + length)] = np.nan
    at_1000, at_500 = resample([fast, fast[::2]], [1000, 500])
    assert_array_equal(np.isnan(at_1000), np.isnan(at_500))
    assert abs(np.isnan(at_1000).sum() - length * 0.12) <= 1.1


@quick
@given(RATES, st.floats(0.1, 1), st.floats(0.1, 0.8))
def test_a_gap_stays_open_and_leaks_into_no_value(rate, start, length):
    seconds, frame = np.arange(2 * rate) / rate, np.arange(119) / 60
    (frames,) = resample([np.where((seconds >= start) & (seconds < start + length), np.nan, 3.0)], [rate])
    edge = 1 / rate + 1 / 120
    assert np.isnan(
        frames[:119][(frame[: len(frames)] > start + edge) & (frame[: len(frames)] < start + length - edge)]
    ).all()
    clear = np.flatnonzero((frame < start - edge) | (frame > start + length + edge))
    assert not np.isnan(frames[clear[clear < len(frames)]]).any()
    assert_allclose(frames[~np.isnan(frames)], 3.0)


@quick
@given(st.lists(st.tuples(RATES, st.integers(1, 200), st.sampled_from([0, 0.2, 1])), min_size=2, max_size=5))
def test_trials_do_not_affect_each_other(kinds):
    rng = np.random.default_rng(0)
    traces = [np.where(rng.random(n) < lost, np.nan, rng.uniform(2, 8, n)) for _, n, lost in kinds]
    rates = [rate for rate, _, _ in kinds]
    for frames, trace, rate in zip(resample(traces, rates), traces, rates, strict=True):
        assert_allclose(frames, resample([trace], [rate])[0])


def test_a_stall_that_stamps_many_rows_alike_is_a_gap(through_a_table):
    milliseconds = np.arange(3000) * 1000 / 60
    milliseconds[100:108] = milliseconds[108]
    pupil = np.linspace(3, 4, 3000)
    expected = pupil.copy()
    expected[108] = pupil[104]
    expected[100:108] = np.nan
    assert_allclose(through_a_table(milliseconds, pupil), expected)


def test_a_trial_that_lost_most_of_its_rows_is_mostly_missing(folder):
    frame = np.arange(900)
    samples = pd.DataFrame({"ID": "a", "Trial": frame // 300, "Type": "x", "Time": frame * 1000 / 60, "L": 3.5, "R": 0})
    trials = folder.table(samples[(frame < 600) | (frame % 20 == 0)]).trials(labelled=False)
    assert [np.isfinite(trace).sum() for trace in trials["left"]] == [300, 300, 15]


def test_batches_change_nothing(monkeypatch):
    traces = list(np.random.default_rng(0).uniform(2, 8, (9, 100)))
    whole = resample(traces, [250] * 9)
    monkeypatch.setattr(clock, "BATCH_SAMPLES", 300)
    assert_allclose(resample(traces, [250] * 9), whole)
