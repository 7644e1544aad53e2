from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.common import prepared, simulated
from veracity.sequences import Sequences
from veracity.signals.dataset import Dataset
from veracity.signals.features import bin_means, to_windows


def arrays(dataset, path):
    dataset.save(path)
    with np.load(path) as stored:
        return dict(stored)


def test_only_the_last_window_is_padded_with_zeros():
    windows = to_windows(Sequences.of([np.arange(1, 6), np.arange(1, 5)]), 2)
    assert [each.tolist() for each in windows] == [[[1, 2], [3, 4], [5, 0]], [[1, 2], [3, 4]]]


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=40), st.integers(1, 15))
def test_bin_means_agree_with_repeating_each_frame(values, bins):
    expected = np.repeat(values, bins).reshape(bins, -1).mean(axis=1)
    np.testing.assert_allclose(bin_means(Sequences.of([np.array(values)]), bins)[0], expected, atol=1e-9)


@pytest.mark.parametrize("cleaning", ["tukey", "speed"])
@pytest.mark.parametrize("scaling", ["minmax", "observer", "none"])
def test_frames_after_the_cut_change_nothing(cleaning, scaling, tmp_path):
    study = simulated(observers=3, videos=6)
    cut, rng = study.trials.left.map(len).min(), np.random.default_rng(0)

    def spoil(trace):
        return np.r_[trace[:cut], rng.choice([np.nan, 0.1, 90], len(trace) - cut)]

    spoilt = replace(
        study, trials=study.trials.assign(left=study.trials.left.map(spoil), right=study.trials.right.map(spoil))
    )
    changes = {"clean": {"method": cleaning}, "normalize": {"method": scaling}}
    before, after = (arrays(prepared(each, "strict", **changes), tmp_path / "d.npz") for each in (study, spoilt))
    np.testing.assert_equal(before, after)


def test_a_dataset_comes_back_from_disk_whole(tmp_path):
    study = simulated(observers=3, videos=4)
    table = study.trials[["observer", "stimulus", "label"]].assign(size=study.trials.left.map(len))
    saved = arrays(prepared(replace(study, features=table), "paper"), tmp_path / "first.npz")
    np.testing.assert_equal(arrays(Dataset.load(tmp_path / "first.npz"), tmp_path / "second.npz"), saved)
    assert saved["table.inputs.values"][:, 0].tolist() == table["size"].tolist()
