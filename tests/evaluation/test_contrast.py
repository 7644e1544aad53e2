"""The estimator and the test, against the textbook's in designs where it has one."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.helpers import crossed
from veracity.evaluation.effect.contrast import Contrast
from veracity.evaluation.effect.curves import class_curves
from veracity.evaluation.effect.scan import Windows, scan
from veracity.evaluation.effect.traces import Traces
from veracity.study.design import Design


def noise(design, seed=0):
    return np.random.default_rng(seed).normal(size=(len(design), 1)) + 0.4 * (design.labels == 0)[:, None]


def cell_means(design, values, level):
    return pd.Series(values[:, 0]).groupby([design.groups(level), design.labels]).mean().unstack()


def scanned(design, level, values):
    (only,) = scan(Contrast(design, [level]), values, np.zeros(1), 20_000, 0.05, np.random.default_rng(0))
    return only


def within(observers):
    observer, trial = np.indices((observers, 6)).reshape(2, -1)
    return Design.of(pd.DataFrame({"observer": observer, "label": trial % 2}))


def test_within_observers_it_is_the_paired_t_test():
    design = within(9)
    means, ours = (
        cell_means(design, noise(design), "observer"),
        Contrast(design, ["observer"]).difference(noise(design)),
    )
    theirs = stats.ttest_rel(means[0], means[1])
    assert ours.p_values[0] == pytest.approx(theirs.pvalue)
    assert ours.size[0] + ours.reach()[0] == pytest.approx(theirs.confidence_interval().high)


def test_across_stimuli_it_is_welchs_t():
    design = crossed(4, 15, lambda observer, stimulus: (stimulus > 4) * 1)
    means, ours = (
        cell_means(design, noise(design), "stimulus"),
        Contrast(design, ["stimulus"]).difference(noise(design)),
    )
    theirs = stats.ttest_ind(means[0].dropna(), means[1].dropna(), equal_var=False)
    assert (ours.size / ours.error)[0] == pytest.approx(theirs.statistic)


def test_over_observers_and_stimuli_the_variance_is_that_of_the_anova():
    design, rng = crossed(8, 12, lambda observer, stimulus: stimulus // 6), np.random.default_rng(1)
    y = rng.normal(size=(8, 2, 6)) + rng.normal(size=(8, 2, 1)) + rng.normal(size=(2, 6))
    own, stimuli, classes = y.mean(axis=2, keepdims=True), y.mean(axis=0), y.mean(axis=(0, 2))[:, None]
    by_stimulus = 8 * np.square(stimuli - classes).sum() / 10
    by_observer = 3 * np.var(own[:, 0] - own[:, 1], ddof=1)
    residual = np.square(y - own - stimuli + classes).sum() / (7 * 10)
    ours = Contrast(design, ["stimulus", "observer"]).difference(y.reshape(-1, 1))
    assert ours.error[0] ** 2 == pytest.approx((by_stimulus + by_observer - residual) * 4 / y.size)


def test_with_missing_cells_and_a_nuisance_the_size_is_that_of_least_squares():
    design, rng = crossed(9, 10, lambda observer, stimulus: (observer + stimulus) % 2), np.random.default_rng(2)
    design = design.take(rng.random(90) < 0.8)
    values, nuisance = noise(design), rng.normal(size=(len(design), 2))
    dummies = [np.eye(10)[design.groups(level)] for level in ("observer", "stimulus")]
    theirs = np.linalg.lstsq(np.column_stack([design.labels == 0, nuisance, *dummies]), values)[0][0]
    assert Contrast(design, ["observer"], nuisance=nuisance).difference(values).size == pytest.approx(theirs, abs=1e-5)


def test_swapping_observers_classes_gives_scipys_exact_p_value():
    design = within(10)
    means = cell_means(design, noise(design), "observer")
    exact = stats.permutation_test([means[0] - means[1]], np.mean, permutation_type="samples", n_resamples=np.inf)
    assert scanned(design, "observer", noise(design)).p_values[0] == pytest.approx(exact.pvalue, abs=0.005)


def test_dealing_stimuli_gives_scipys_exact_p_value():
    design = crossed(3, 12, lambda observer, stimulus: stimulus % 2)
    means = cell_means(design, noise(design), "stimulus")
    exact = stats.permutation_test([means[0].dropna(), means[1].dropna()], lambda a, b: a.mean() - b.mean())
    assert scanned(design, "stimulus", noise(design)).p_values[0] == pytest.approx(exact.pvalue, abs=0.01)


def test_with_too_few_observers_to_swap_rotation_gives_the_t_tests_p_value():
    design = within(4)
    means, ours = cell_means(design, noise(design), "observer"), scanned(design, "observer", noise(design))
    assert ours.exchange == "by rotation"
    assert ours.p_values[0] == pytest.approx(stats.ttest_rel(means[0], means[1]).pvalue, abs=0.01)


def test_counterbalanced_lists_keep_the_tests_level():
    design = crossed(8, 4, lambda observer, stimulus: (observer + stimulus) % 2)
    values = np.random.default_rng(0).normal(size=(len(design), 1500))
    contrast, rng = Contrast(design, ["observer"]), np.random.default_rng(1)
    p_values = [scan(contrast, column[:, None], np.zeros(1), 399, 0.05, rng)[0].p_values[0] for column in values.T]
    assert np.mean(np.less(p_values, 0.05)) == pytest.approx(0.045, abs=0.015)


@pytest.mark.parametrize(("points", "rate"), [(1, 60), (7, 60), (51, 60), (300, 2.5)])
def test_the_windows_lie_in_the_period_and_the_whole_is_first(points, rate):
    windows, traces = Windows.over(3, 3 + points, rate), np.random.default_rng(0).normal(size=(2, points + 5))
    assert (windows.starts[0], windows.stops[0]) == (windows.starts.min(), windows.stops.max()) == (3, 3 + points)
    plain = [traces[:, start:stop].mean(axis=1) for start, stop in zip(windows.starts, windows.stops, strict=True)]
    np.testing.assert_allclose(traces @ windows.averaging(traces.shape[1]), np.transpose(plain), atol=1e-12)


def test_two_classes_bands_are_the_paired_interval_over_root_two():
    design = within(9)
    traces = Traces(noise(design), np.empty((len(design), 0)), np.empty((0, 1)))
    means, (_, bands) = cell_means(design, noise(design), "observer"), class_curves(design, traces)
    low, high = stats.ttest_rel(means[0], means[1]).confidence_interval()
    assert bands[:, 0] == pytest.approx((high - low) / 2 / np.sqrt(2))
