from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import simulated
from tests.signals.studies import steady, steps, study_of
from veracity.errors import VeracityError
from veracity.signals.cut import frames_to_keep
from veracity.signals.losses import TOO_SHORT


def automatic(lengths, **columns):
    return frames_to_keep(study_of(*map(np.ones, lengths), **columns), steps().strict)


def test_the_automatic_cut_ignores_aborted_trials_and_pads_nothing():
    lengths = (10, 50, 100, 120, 140)
    assert automatic(lengths) == 50
    study = steps(strict={"frames": 100}).cleaned(study_of(*map(steady, lengths)), "strict")
    assert study.dropped.reason.to_dict() == {0: TOO_SHORT, 1: TOO_SHORT}
    assert study.lengths.tolist() == [100] * 3
    assert study.trials.length.tolist() == [100, 120, 140]


def test_a_few_short_trials_do_not_set_the_cut_and_a_frame_of_jitter_costs_none():
    assert automatic([61, 120, 200] + [240] * 397) == 240
    assert automatic([239] + [240] * 399) == 239


def test_a_small_class_of_short_trials_is_kept():
    assert automatic([30] * 10 + [240] * 390, label=["rare"] * 10 + ["usual"] * 390) == 30


@given(st.lists(st.integers(2, 300), min_size=80, max_size=160))
def test_the_automatic_cut_keeps_95_percent_of_each_class(lengths):
    kept = np.array(lengths) >= automatic(lengths)
    assert min(kept[::2].mean(), kept[1::2].mean()) >= 0.95


@pytest.mark.parametrize(
    ("onsets", "common"), [([150] * 40, 60), ([0] + [30, 45] * 20, 30), ([0] * 10 + [50] * 30, 12), ([0, 0, 50], 0)]
)
def test_trials_line_up_at_their_onsets_behind_a_common_stretch(onsets, common):
    traces = [4 + 0.001 * np.arange(-onset, 90) for onset in onsets]
    study = steps("tukey").cleaned(study_of(*traces, onset=onsets), "strict")
    assert study.trials.onset.tolist() == [common] * len(onsets)
    for onset, trace, repaired in zip(onsets, study.traces("left"), study.traces("repaired"), strict=True):
        np.testing.assert_allclose(trace, 4 + 0.001 * np.arange(-common, 90).clip(-onset))
        assert repaired.sum() == max(common - onset, 0)


@pytest.mark.parametrize("protocol", ["strict", "paper"])
def test_a_trial_that_ends_at_its_onset_is_too_short(protocol):
    study = steps().prepare(study_of(steady(30), steady(90), steady(90), onset=30), protocol)
    assert study.dropped.reason.tolist() == [TOO_SHORT]
    assert study.lengths.tolist() == [60, 60]


@pytest.mark.parametrize("cleaning", ["tukey", "speed"])
@pytest.mark.parametrize("scaling", ["baseline", "minmax", "observer", "none"])
def test_frames_after_the_cut_change_nothing(cleaning, scaling):
    study, preprocessing = simulated(observers=3, videos=6), steps(cleaning, scaling)
    late, rng = study.from_onset >= frames_to_keep(study, preprocessing.strict), np.random.default_rng(0)
    assert late.any()
    eyes = {
        eye: np.where(late, rng.choice([np.nan, 0.1, 90], len(late)), study.channels[eye]) for eye in ("left", "right")
    }
    before, after = (preprocessing.prepare(each, "strict") for each in (study, replace(study, channels=eyes)))
    np.testing.assert_equal(before.channels, after.channels)
    assert before.trials.equals(after.trials)


def test_a_wrong_setting_gets_one_message():
    with pytest.raises(
        VeracityError, match=r"frames is 'all', but it should be auto, or a whole number of at least 2$"
    ):
        steps(strict={"frames": "all"})
