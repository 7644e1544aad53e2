from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import veracity as vr
from tests.helpers import simulated
from veracity.models import Linear
from veracity.study.store import hash_trials, load_study, save_samples, save_study

STUDY = simulated(observers=3, videos=4, length_leak=False)


def traces_by_name(study):
    names = zip(study.trials.observer, study.trials.trial, strict=True)
    return {name: trace.tobytes() for name, trace in zip(names, study.traces("left"), strict=True)}


@given(st.lists(st.integers(0, len(STUDY) - 1), min_size=1, unique=True))
def test_a_trial_keeps_its_frames_however_the_table_is_filtered_or_sorted(rows):
    table = STUDY.trials.iloc[rows]
    for study in (STUDY[rows], STUDY[table.index], replace(STUDY, trials=table.reset_index(drop=True))):
        assert list(study.trials.trial) == list(table.trial)
        assert traces_by_name(study).items() <= traces_by_name(STUDY).items()
        assert traces_by_name(study[study.trials.sort_values("label").index]) == traces_by_name(study)


def test_a_table_sorted_in_place_is_refused():
    study = vr.clean(STUDY)
    study.trials.sort_values("label", inplace=True)
    with pytest.raises(vr.VeracityError, match="in place"):
        vr.cross_validate(study, "linear")


def test_a_stored_study_comes_back_whole(tmp_path):
    study = STUDY.drop(STUDY.lengths < 100, "too short")
    save_study(study, tmp_path / "study.parquet")
    back = load_study(tmp_path / "study.parquet")
    assert hash_trials(back) == hash_trials(study) != hash_trials(STUDY)
    assert back.trials.equals(study.trials)
    assert list(back.dropped.reason) == ["too short"] * (len(STUDY) - len(study))


def test_a_label_that_a_mapping_missed_is_named():
    study = replace(STUDY, trials=STUDY.trials.assign(label=STUDY.trials.label.map({"posed": "acted"})))
    assert len(vr.clean(study)) == len(vr.clean(STUDY))
    with pytest.raises(vr.VeracityError, match=f"{np.sum(STUDY.trials.label == 'genuine')} trials have no label"):
        vr.cross_validate(study)


def test_what_would_be_ignored_is_refused():
    with pytest.raises(vr.VeracityError, match="needs it as it was read"):
        vr.cross_validate(vr.clean(STUDY), "linear", "paper")
    with pytest.raises(vr.VeracityError, match=r"set linear\.bins on it"):
        vr.cross_validate(STUDY, Linear(), params={"linear.bins": 1})


@given(st.permutations(range(len(STUDY))), st.integers(1, 2000))
def test_batches_hold_each_trial_once_and_split_no_observer(order, at_once):
    study = STUDY[order]
    with mock.patch("veracity.study.study.FRAMES_AT_ONCE", at_once):
        batches = study.batches_of_observers()
    assert sorted(np.concatenate(batches)) == list(range(len(study)))
    assert sum(study[rows].trials.observer.nunique() for rows in batches) == 3


TWO = pd.DataFrame({"observer": [1, 2], "load": [3, 4], "hand": ["l", None], "noise": [0.1, 0.2]})


def test_an_eye_that_ends_early_shifts_no_frame_and_other_columns_are_variables():
    study = vr.Study.of_traces("mine", 60, TWO, {"left": [[1, 2, 3], [4]], "right": [[5], [6, 7]]})
    np.testing.assert_array_equal(study.channels["left"], [1, 2, 3, 4, np.nan])
    np.testing.assert_array_equal(study.channels["right"], [5, np.nan, np.nan, 6, 7])
    assert study.variables == ("load", "hand", "noise_var")
    assert study.trials.loc[1, ["observer", *study.variables]].tolist() == ["2", 4, "", 0.2]


def test_signed_traces_are_not_cleaned_away():
    waves = np.sin(np.arange(240) / 40 + np.arange(2)[:, None])
    study = vr.Study.of_traces("mine", 60, TWO, {"left": waves})
    np.testing.assert_allclose(vr.clean(study, {"strict.frames": 240}).traces("left"), waves, atol=0.05)
    assert not vr.Study.of_traces("mine", 60, TWO, {"left": np.where(waves > 0, 3 + waves, -1)}).signed


@pytest.mark.parametrize(
    ("rate", "trials", "traces", "message"),
    [
        (0, TWO, {"left": [[1], [2]]}, "the rate is 0"),
        (60, {"observer": [1, 2]}, {"left": [[1], [2]]}, "data frame"),
        (60, TWO, {}, "`left`, `right` or both"),
        (60, TWO, {"left": [[1]]}, "1 traces, and `trials` has 2 rows"),
        (60, TWO, {"left": [1, 2]}, "shape"),
        (60, TWO, {"left": [["a"], [2]]}, "array of numbers"),
        (60, TWO, {"left": [[np.inf], [2]]}, "infinite"),
        (60, TWO.assign(onset=[0, 5]), {"left": [[1], [2]]}, "`onset` is 5 in row 1"),
    ],
)
def test_a_mistake_in_the_traces_is_named(rate, trials, traces, message):
    with pytest.raises(vr.VeracityError, match=message):
        vr.Study.of_traces("mine", rate, trials, traces)


def test_no_second_eye_is_exported_where_one_was_recorded(tmp_path):
    traces = {"left": np.full((2, 60), 3.0), "right": [np.full(60, 4.0), np.full(60, np.nan)]}
    study = vr.clean(vr.Study.of_traces("mine", 60, TWO.assign(has_right=[True, False]), traces))
    save_samples(study, tmp_path / "both.parquet")
    assert pd.read_parquet(tmp_path / "both.parquet")["right"].isna().tolist() == [False] * 60 + [True] * 60
    save_samples(study[[1]], tmp_path / "one.parquet")
    assert "right" not in pd.read_parquet(tmp_path / "one.parquet")
