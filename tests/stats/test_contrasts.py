"""The estimator and its errors, against the textbook's where a design has one, and against dense matrices."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from veracity.stats.bootstrap import smallest_p_by_chance
from veracity.stats.contrasts import Outcomes
from veracity.stats.design_matrix import DesignMatrix, Predictor
from veracity.stats.formula import parse_formula
from veracity.stats.model import Model
from veracity.stats.random_factors import Grouping, observer_weights


def grid(observers, trials, **columns):
    observer, stimulus = np.indices((observers, trials)).reshape(2, -1)
    table = pd.DataFrame({"observer": observer, "stimulus": stimulus})
    return table.assign(**{name: make(observer, stimulus) for name, make in columns.items()})


def model_of(table, formula, random=("observer",)):
    terms = {
        name: tuple(Predictor.of(each.name, table[each.column], as_factor=each.as_factor) for each in variables)
        for name, variables in parse_formula(formula).items()
    }
    groupings = [Grouping.of_column(table, name) for name in random]
    return Model(DesignMatrix.of(terms), Grouping.of_column(table, "observer"), groupings, np.empty((len(table), 0)))


def contrast_of(table, formula, term, random=("observer",), comparison=0):
    model = model_of(table, formula, random)
    return model.of_term(term).contrast(comparison, model.random)


def noise(table, seed=0):
    return np.random.default_rng(seed).normal(size=len(table))


def test_within_observers_it_is_the_paired_t_test():
    table = grid(9, 6, a=lambda observer, trial: trial % 2)
    means = pd.Series(noise(table)).groupby([table.observer, table.a]).mean().unstack()
    ours, theirs = contrast_of(table, "C(a)", "C(a)").of_values(noise(table)), stats.ttest_rel(means[0], means[1])
    assert (ours.t[0], ours.df[0], ours.p_values[0]) == pytest.approx((theirs.statistic, 8, theirs.pvalue), rel=1e-9)
    assert ours.interval() == pytest.approx(tuple(theirs.confidence_interval()))


def test_between_observers_it_is_welchs_t():
    table = grid(15, 4, a=lambda observer, trial: (observer > 4) * 1)
    means = pd.Series(noise(table)).groupby([table.a, table.observer]).mean()
    ours = contrast_of(table, "C(a)", "C(a)").of_values(noise(table))
    assert ours.t[0] == pytest.approx(stats.ttest_ind(means[0], means[1], equal_var=False).statistic)


def test_an_interaction_is_the_difference_of_differences_and_a_main_effect_weighs_groups_equally():
    table = grid(14, 12, a=lambda observer, trial: trial % 3, b=lambda observer, trial: (observer > 3) * 1)
    cells = pd.Series(noise(table)).groupby([table.a, table.b]).mean().unstack()
    for comparison, (first, second) in enumerate([(0, 1), (0, 2), (1, 2)]):
        differences = cells.loc[first] - cells.loc[second]
        for formula, term, expected in [
            ("C(a) * C(b)", "C(a)", differences.mean()),
            ("C(a) * C(b)", "C(a):C(b)", differences[0] - differences[1]),
            ("C(b) * C(a)", "C(b):C(a)", differences[0] - differences[1]),
        ]:
            contrast = contrast_of(table, formula, term, comparison=comparison)
            assert contrast.of_values(noise(table)).size[0] == pytest.approx(expected)


def test_two_factors_of_three_levels_have_their_contrasts_under_the_right_names():
    table = grid(4, 9, a=lambda observer, trial: trial % 3, b=lambda observer, trial: trial // 3)
    model = model_of(table, "C(a) * C(b)").of_term("C(a):C(b)")
    in_one_cell = ((table.a == 0) & (table.b == 2)).to_numpy(float)
    sizes = model.estimators.T @ model.space.weighted(in_one_cell[:, None])[:, 0]
    found = {each.name: round(size, 9) for each, size in zip(model.comparisons, sizes, strict=True) if abs(size) > 1e-9}
    assert found == {f"(“0” minus “{a}”) × (“{b}” minus “2”)": -1 for a in (1, 2) for b in (0, 1)}


def test_over_observers_and_stimuli_the_variance_is_that_of_the_anova():
    table, rng = grid(8, 12, a=lambda observer, stimulus: stimulus // 6), np.random.default_rng(1)
    y = rng.normal(size=(8, 2, 6)) + rng.normal(size=(8, 2, 1)) + rng.normal(size=(2, 6))
    by_observer, by_stimulus = contrast_of(table, "C(a)", "C(a)", ("observer", "stimulus")).clusters
    outcomes = Outcomes.of(by_observer.space, y.reshape(-1, 1))
    own, stimuli = y.mean(axis=2), y.mean(axis=0)
    assert by_observer.variance(outcomes)[0] == pytest.approx(np.var(own[:, 0] - own[:, 1], ddof=1) / 8)
    assert by_stimulus.variance(outcomes)[0] == pytest.approx(stimuli.var(axis=1, ddof=1).sum() / 6, rel=1e-6)


@given(st.integers(0, 10_000), st.sampled_from(["observer", "stimulus"]))
def test_errors_and_degrees_of_freedom_are_bell_and_mccaffreys_in_any_design(seed, clustered):
    rng = np.random.default_rng(seed)
    table = grid(9, 12, a=lambda observer, stimulus: (observer + stimulus) % 2, x=lambda *_: rng.normal(size=108))
    table = table[rng.random(108) < 0.85]
    model = model_of(table, "C(a) + x", ("observer", "stimulus"))
    term = model.of_term("x")
    ours = term.contrast(0, [Grouping.of_column(table, clustered)]).of_values(y := noise(table, seed))

    roots = np.sqrt(observer_weights(model.observers))
    dummies = [pd.get_dummies(table[each.name]) for each in term.within]
    columns = roots[:, None] * np.column_stack([table.x, table.a, np.ones(len(table)), *dummies]).astype(float)
    inverse = np.linalg.pinv(columns, 1e-10)
    residual_maker = np.eye(len(table)) - columns @ inverse
    scores = []
    for rows in table.groupby(clustered).indices.values():
        values, vectors = np.linalg.eigh(residual_maker[np.ix_(rows, rows)])
        root = vectors * np.where(values > 1e-9, np.abs(values) ** -0.5, 0) @ vectors.T
        scores.append(inverse[0, rows] @ root @ residual_maker[rows])
    scores = np.array(scores)
    eigenvalues = np.linalg.eigvalsh(scores @ scores.T)
    assert ours.size[0] == pytest.approx(inverse[0] @ (roots * y))
    assert ours.error[0] == pytest.approx(np.linalg.norm(scores @ (roots * y)), rel=1e-6)
    assert ours.df[0] == pytest.approx(eigenvalues.sum() ** 2 / np.square(eigenvalues).sum(), rel=1e-6)


def test_adjusting_for_a_control_is_fitting_the_formula_with_it():
    table = grid(8, 10, a=lambda observer, trial: trial % 2)
    table["x"] = table.a + noise(table, 1)
    adjusted = contrast_of(table, "C(a)", "C(a)").adjusted_for(table[["x", "observer"]].to_numpy(float))
    ours, refitted = adjusted.of_values(noise(table)), contrast_of(table, "C(a) + x", "C(a)").of_values(noise(table))
    assert (ours.size[0], ours.error[0]) == pytest.approx((refitted.size[0], refitted.error[0]))
    assert contrast_of(table, "C(a)", "C(a)").adjusted_for(table[["x", "a"]].to_numpy(float)) is None


def test_the_bootstrap_of_paired_means_is_mnes_sign_flipping_test_of_the_largest_t():
    from mne.stats import permutation_t_test

    table = grid(10, 2, a=lambda observer, trial: trial)
    y = np.random.default_rng(2).normal(size=(20, 15)).cumsum(axis=1) + 2.5 * (table[["a"]].to_numpy() == 0)
    contrast = contrast_of(table, "C(a)", "C(a)")
    outcomes = Outcomes.of(contrast.space, y)
    chance = smallest_p_by_chance(contrast.clusters, outcomes, 100_000, np.random.default_rng(0))
    ours = [(chance <= p_value * 1.000001).mean() for p_value in contrast.estimate(outcomes).p_values]
    theirs = permutation_t_test(y[::2] - y[1::2], n_permutations="all", verbose="error")[1]
    assert ours == pytest.approx(theirs, abs=0.008)
    assert min(ours) < 0.05 < max(ours)


# Each has 1,000 studies: a true 5% exceeds 7.5% once in 4,000 runs, and a true 10% stays within it once in 300.
@pytest.mark.parametrize(
    ("observers", "factor", "random"),
    [
        (4, lambda observer, stimulus: stimulus % 2, ["observer"]),
        (16, lambda observer, stimulus: (observer < 6) * 1, ["observer"]),
        (10, lambda observer, stimulus: stimulus % 2, ["observer", "stimulus"]),
        (10, lambda observer, stimulus: (observer + stimulus) % 2, ["observer", "stimulus"]),
    ],
    ids=["four observers", "unequal groups", "stimuli have one level", "stimuli have both levels"],
)
def test_what_belongs_to_single_observers_or_stimuli_is_no_effect(observers, factor, random):
    table, rng = grid(observers, 10, a=factor), np.random.default_rng(0)
    contrast = contrast_of(table, "C(a)", "C(a)", random)
    cells = [2 * table[name].to_numpy() + table.a.to_numpy() for name in random]
    found = 0
    for _ in range(1000):
        y = rng.normal(size=(len(table), 6)) + sum(rng.normal(size=(each.max() + 1, 6))[each] for each in cells)
        outcomes = Outcomes.of(contrast.space, y.cumsum(axis=1))
        smallest = contrast.estimate(outcomes).p_values.min()
        found += all(smallest < smallest_p_by_chance([each], outcomes, 99, rng)[4] for each in contrast.clusters)
    assert 15 <= found <= 75
