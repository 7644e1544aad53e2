import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from veracity.sequences import Sequences
from veracity.signals.features import bin_means, summary_features, to_windows

traces = st.lists(st.lists(st.integers(-9, 9), min_size=1, max_size=40), min_size=1, max_size=4)


def test_only_the_last_window_is_padded_with_zeros():
    windows = to_windows(Sequences.of([np.arange(1, 6), np.arange(1, 5)]), 2)
    assert [each.tolist() for each in windows] == [[[1, 2], [3, 4], [5, 0]], [[1, 2], [3, 4]]]


@given(traces, st.integers(1, 15), st.sampled_from([1, 2]))
def test_even_and_uneven_bin_means_agree_with_repeating_each_frame(values, bins, power):
    cuts = np.arange(1, bins) ** power
    expected = [[part.mean() for part in np.split(np.repeat(each, bins**power), cuts * len(each))] for each in values]
    means = bin_means(Sequences.of(map(np.array, values)), np.linspace(0, 1, bins + 1) ** power)
    np.testing.assert_allclose(means, expected, atol=1e-9)


def test_summary_features_are_the_level_the_spread_and_each_eyes_change():
    ramps = [np.arange(20.0), np.arange(3.0)]
    features = summary_features(Sequences.of(ramps), Sequences.of(np.c_[ramp, -2 * ramp] for ramp in ramps))
    np.testing.assert_allclose(features, [[9.5, np.sqrt(399 / 12), 18, -36], [1, np.sqrt(2 / 3), 2, -4]], rtol=1e-6)
