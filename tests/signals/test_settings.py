"""One study under several settings: shared work, settings for a study that is cleaned already, and the methods."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import veracity as vr
from tests.helpers import simulated
from tests.signals.studies import holed, of_sizes, steady, steps, study_of
from veracity.errors import VeracityError
from veracity.signals import eyes
from veracity.signals.clean import Cleaner
from veracity.signals.methods import cleaning_methods
from veracity.simulation.kinds import Kind
from veracity.study.store import load_study, save_study

STUDY = simulated(Kind(blinks_per_second=1, before=0.5), observers=4, videos=6)


def assert_same(one, other):
    np.testing.assert_equal(one.channels, other.channels)
    pd.testing.assert_frame_equal(one.trials, other.trials)
    pd.testing.assert_frame_equal(one.dropped, other.dropped)
    assert one.cleaning == other.cleaning


def methods(study, params=None):
    return " ".join(cleaning_methods(vr.clean(study, params)).sentences)


def test_variants_share_their_work_and_are_what_each_is_alone(monkeypatch):
    changes = product([4, 10], [50, 150], [0.1, 0.5])
    variants = [steps(low_pass_hz=hertz, padding_ms=ms, max_missing=share) for hertz, ms, share in changes]
    variants += [steps(strict={"frames": 40}), steps("tukey"), steps(exclude={"trials": {"baseline_z": ">1"}})]
    alone = [each.cleaned(STUDY, "strict") for each in variants]
    assert len({len(each) for each in alone}) > 2

    searches = []
    search = eyes.Inspection.of
    monkeypatch.setattr(eyes.Inspection, "of", lambda *given: searches.append(given[1]) or search(*given))
    cleaner = Cleaner(STUDY)
    for count, (variant, expected) in enumerate(zip(variants, alone, strict=True), 1):
        assert_same(cleaner.cleaned(variant), expected)
        assert count > 8 or searches.count("left") <= 2
    assert_same(cleaner.cleaned_uncut(variants[0]), variants[0].cleaned_uncut(STUDY))


def test_uncut_trials_are_each_cleaned_as_if_the_cut_were_at_their_end():
    rules = {"trials": {"trial": "T1"}}
    uncut = steps(exclude=rules).cleaned_uncut(STUDY)
    np.testing.assert_array_equal(uncut.lengths, STUDY[uncut.trials.index].lengths)
    assert "T1" not in set(uncut.trials.trial)
    for row, trace in zip(uncut.trials.index, uncut.traces("left"), strict=True):
        np.testing.assert_array_equal(trace, vr.clean(STUDY[row]).channels["left"])


def test_a_window_that_outlasts_the_recording_is_no_lost_eye():
    traces = [holed(steady(192), (12 + recorded, 192)) for recorded in (60, 64, 70, 180)]
    study = study_of(*traces, onset=12, recorded=[60, 64, 70, 180], label="a")
    assert vr.clean(study).lengths.tolist() == [72] * 4
    assert vr.clean(study, {"strict.frames": 180}).dropped.reason.tolist() == ["too short"] * 3
    uncut = steps().cleaned_uncut(study)
    assert uncut.lengths.tolist() == [72, 76, 82, 192]
    assert not uncut.channels["repaired"].any()


def test_a_cleaned_study_keeps_its_own_settings_where_none_are_given(tmp_path):
    own = {"clean.low_pass_hz": 10, "strict.frames": 50, "exclude.trials": {"baseline_z": ">1"}}
    cleaned = vr.clean(STUDY, own)
    assert_same(vr.clean(cleaned), cleaned)
    assert_same(vr.clean(cleaned, own), cleaned)
    save_study(cleaned, tmp_path / "study")
    assert cleaning_methods(vr.clean(load_study(tmp_path / "study"), own)) == cleaning_methods(cleaned)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"clean.low_pass_hz": 4}, "with clean.low_pass_hz 10.0, so it cannot be given 4.0"),
        ({"clean": {"method": "tukey"}}, "with clean.method speed"),
        ({"strict.frames": 51}, "cut to strict.frames 50"),
        ({"strict.before": 31}, "cut to strict.before 30"),
        ({"exclude.trials": {}}, "other rules"),
    ],
)
def test_other_settings_for_a_cleaned_study_are_refused(params, message):
    cleaned = vr.clean(STUDY, {"clean.low_pass_hz": 10, "strict.frames": 50, "exclude.trials": {"trial": "T1"}})
    with pytest.raises(VeracityError, match=f"cleaned already, .*{message}"):
        vr.clean(cleaned, params)


def test_those_that_need_no_raw_sample_are_heeded():
    rules = {"exclude.trials": {"baseline_z": ">1", "trial": "T1"}, "strict.frames": 50}
    again = vr.clean(vr.clean(STUDY, {"strict.frames": 50}), rules | {"strict.frames": 40, "clean.units": "um"})
    direct = vr.clean(STUDY, rules)
    np.testing.assert_allclose(again.channels["left"], 1000 * direct.crop(None, 40).channels["left"])
    assert "to 667 ms after it" in methods(again)


def test_the_methods_say_that_a_light_reflex_is_kept():
    study = vr.read_study(Path(__file__).parents[1] / "cases" / "methods-speed-rule")
    cleaned = vr.clean(study)
    speeds = np.abs(np.diff(cleaned.traces("left")[0]))
    assert speeds.max() > np.median(speeds) + 16 * np.median(np.abs(speeds - np.median(speeds)))
    assert not cleaned.channels["repaired"].any()
    assert "more than 16 median absolute deviations above the median were kept" in methods(study)
    assert "at most 2 times the trace's median size a second" in methods(study)


@pytest.mark.parametrize(
    ("off", "words"),
    [
        ({"clean.max_ratio": None}, "fixed range"),
        ({"clean.max_speed": 0}, "a second"),
        ({"clean.island_ms": 0}, "clusters"),
        ({"clean.padding_ms": 0}, "both sides"),
        ({"clean.trend_passes": 0}, "trend"),
        ({"clean.low_pass_hz": 30}, "low-pass"),
        ({"clean.max_gap_ms": None}, "had a gap"),
        ({"clean.method": "tukey"}, "Kret"),
    ],
)
def test_the_methods_state_no_step_that_was_not_taken(off, words):
    assert words in methods(STUDY)
    assert words not in methods(STUDY, off)


def test_the_methods_count_what_each_rule_removed_and_name_nobody():
    rules = {"exclude": {"trials": {"trial": ["T1", "T2"], "baseline_z": ">9"}, "observers": {"observer": "S04"}}}
    study = simulated(Kind(absent=0, blinks_per_second=0), observers=4, videos=6)
    text = methods(study, rules)
    assert "the value of trial was T1 or T2, which removed 8 trials from 4 observers." in text
    assert "listed by name were excluded, which removed 4 trials from 1 observer." in text
    assert "was over 9, which removed none." in text
    assert "That left 12 trials from 3 observers" in text
    assert "S04" not in text


def test_the_methods_state_a_conversion_and_under_paper_no_cut():
    assert "1 observer were in another unit, and were multiplied by 1000 to give mm" in methods(of_sizes(4, 5, 0.004))
    paper = cleaning_methods(steps().cleaned(STUDY, "paper"))
    assert "cut" not in " ".join(paper.sentences)
    assert [reference.split(",")[0] for reference in paper.references] == ["Tukey"]
