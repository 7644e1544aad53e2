from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import veracity as vr
from tests.helpers import simulated
from veracity.models import Linear
from veracity.study.store import hash_trials, load_study, save_study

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


@pytest.mark.parametrize("function", [vr.cross_validate, vr.find_effect])
def test_a_label_that_a_mapping_missed_is_named(function):
    study = replace(STUDY, trials=STUDY.trials.assign(label=STUDY.trials.label.map({"posed": "acted"})))
    assert len(vr.clean(study)) == len(vr.clean(STUDY))
    with pytest.raises(vr.VeracityError, match=f"{np.sum(STUDY.trials.label == 'genuine')} trials have no label"):
        function(study)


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
