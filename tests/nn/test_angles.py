"""Against the worked example of Gedeon and Harris, "Network Reduction Techniques" (1991)."""

import numpy as np
import pytest

from veracity.nn.pruning.angles import angles, mean_of_smallest, pair_angles

OUTPUTS = np.array(
    [
        [0.330, 1.000, 0.910, 0.582, 0.593, 0.381],
        [0.091, 0.994, 0.339, 0.101, 0.834, 0.839],
        [0.098, 0.994, 0.348, 0.130, 0.874, 0.868],
        [0.022, 0.488, 0.026, 0.012, 0.960, 0.982],
        [0.094, 0.994, 0.325, 0.128, 0.853, 0.849],
        [0.021, 0.489, 0.024, 0.012, 0.952, 0.979],
        [0.023, 0.488, 0.025, 0.016, 0.965, 0.984],
        [0.005, 0.006, 0.001, 0.001, 0.990, 0.998],
        [0.117, 0.994, 0.339, 0.132, 0.875, 0.870],
        [0.026, 0.488, 0.025, 0.012, 0.960, 0.983],
        [0.029, 0.488, 0.026, 0.016, 0.971, 0.986],
        [0.006, 0.006, 0.001, 0.001, 0.991, 0.998],
        [0.027, 0.489, 0.024, 0.016, 0.965, 0.984],
        [0.006, 0.006, 0.001, 0.001, 0.990, 0.998],
        [0.006, 0.006, 0.001, 0.002, 0.992, 0.998],
        [0.001, 0.000, 0.000, 0.000, 0.998, 1.000],
    ]
)
# Units 1 and 2, 1 and 3, ..., 5 and 6.
PRINTED = [81.8, 25.2, 8.4, 176.5, 169.9, 63.0, 77.8, 100.8, 103.7, 18.0, 157.7, 163.7, 173.7, 177.5, 7.3]


def test_angles_match_the_printed_ones():
    np.testing.assert_allclose(pair_angles([OUTPUTS - 0.5]), PRINTED, atol=1.3)


def test_jiangs_index_is_the_mean_of_the_five_smallest():
    assert mean_of_smallest(np.array(PRINTED)) == pytest.approx((7.3 + 8.4 + 18.0 + 25.2 + 63.0) / 5)


def test_a_dead_unit_is_redundant_with_every_other():
    assert angles(np.array([[1, 0, 0], [0, 1, 0]])).tolist() == [[0, 90, 0], [90, 0, 0], [0, 0, 0]]
