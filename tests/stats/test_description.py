"""The test of docs/effect.md, redone in plain NumPy from that page and the methods paragraph alone.

It was written without reading `veracity.stats`. Each function is a numbered step of the page, with whole matrices and
no short cut. If it fails, either the library or its description has changed, and the other must follow.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import veracity as vr

RATE = 25
FRAME_MS = 1000 / RATE
FRAMES = 50
DRAWS = 4000
FORMULA = "load * group + rt"

# Sum-coded, a level is +1 or -1, so a difference is twice the coefficient, and a difference of those four times.
CONTRAST_OF_COEFFICIENT = {"load": 2, "group": 2, "rt": 1, "load:group": 4}


def unbalanced_study(observers, stimuli, effects, seed):
    """Observers who each see some of the stimuli once or twice. Both have levels and effects of their own."""
    rng = np.random.default_rng(seed)
    response = np.sin(np.linspace(0, np.pi, FRAMES)) ** 2
    stimulus_level, stimulus_slope = rng.normal(0, 0.03, (2, stimuli))
    rows = []
    traces = []
    for observer in range(observers):
        group = 1 if observer % 5 < 2 else -1
        observer_level, observer_slope = rng.normal(0, 0.03, 2)
        count = rng.integers(stimuli, 2 * stimuli)
        for trial, stimulus in enumerate(rng.permutation(2 * stimuli)[:count] % stimuli):
            load = rng.choice([1, -1], p=[0.4, 0.6])
            rt = rng.normal(600 + 30 * load, 80)
            height = observer_level + stimulus_level[stimulus]
            height += load * (observer_slope + stimulus_slope[stimulus])
            height += np.dot(effects, [load, group, (rt - 600) / 80, load * group])
            traces.append(4 + height * response + rng.normal(0, 0.015, FRAMES).cumsum())
            rows.append(
                {
                    "observer": f"o{observer}",
                    "stimulus": f"s{stimulus}",
                    "trial": str(trial),
                    "label": "any",
                    "load": "high" if load == 1 else "low",
                    "group": "old" if group == 1 else "young",
                    "rt": rt,
                }
            )
    return vr.Study.of_traces("unbalanced", RATE, pd.DataFrame(rows), {"left": traces})


def changes_from_baseline(study):
    """Step 1: the trials, the times from 200 ms, and the change at each as (trials, times)."""
    cleaned = vr.clean(study)
    trials = cleaned.trials.reset_index(drop=True)
    traces = cleaned.samples().pivot(index=["observer", "trial"], columns="time_ms", values="left")
    traces = traces.loc[pd.MultiIndex.from_frame(trials[["observer", "trial"]])]
    times = traces.columns.to_numpy()
    sizes = traces.to_numpy(float)
    baseline = np.median(sizes[:, times < 200], axis=1, keepdims=True)
    return trials, times[times >= 200], (sizes - baseline)[:, times >= 200]


def root_weights(trials):
    """Step 2, as a column."""
    counts = trials.observer.value_counts()
    weights = 1 / (trials.observer.map(counts) + counts.median())
    return np.sqrt(weights.to_numpy(float))[:, None]


def members(*columns):
    """Which trials belong to each group that the columns make together, as (groups, trials)."""
    codes, groups = pd.factorize(pd.MultiIndex.from_arrays(columns))
    return codes == np.arange(len(groups))[:, None]


def left_over(column, others):
    """The sum of squares of a column that the others do not explain."""
    return np.sum((column - others @ np.linalg.pinv(others, rcond=1e-10) @ column) ** 2)


def design(trials, term, random):
    """Step 3: the weighted design, whose first column is the term's. Only random factors get means."""
    load = np.where(trials.load == "high", 1, -1)
    group = np.where(trials.group == "old", 1, -1)
    rt = trials.rt.to_numpy(float)
    columns = {"load": load, "group": group, "rt": rt - rt.mean(), "load:group": load * group}
    roots = root_weights(trials)
    own = roots * columns.pop(term)[:, None]
    others = roots * np.column_stack([np.ones(len(trials)), *columns.values()])
    for factor, share in [("observer", 0.25), ("stimulus", 0.75)]:
        with_means = np.hstack([others, roots * members(trials[factor]).T])
        if factor in random and left_over(own, with_means) > share * left_over(own, others):
            others = with_means
    return np.hstack([own, others])


@dataclass
class Fit:
    """Step 4: `size = c'y` and the residuals at each time, and `I - H`."""

    c: np.ndarray
    size: np.ndarray
    residuals: np.ndarray
    residual_maker: np.ndarray


def least_squares(trials, term, changes, random):
    x = design(trials, term, random)
    y = root_weights(trials) * changes
    inverse = np.linalg.pinv(x, rcond=1e-10)
    c = CONTRAST_OF_COEFFICIENT[term] * inverse[0]
    residual_maker = np.eye(len(x)) - x @ inverse
    return Fit(c, c @ y, residual_maker @ y, residual_maker)


def cr2(fit, groups):
    """Step 5: the variance at each time, and its degrees of freedom."""
    a = np.zeros(groups.shape)
    for g, rows in enumerate(groups):
        values, vectors = np.linalg.eigh(fit.residual_maker[np.ix_(rows, rows)])
        vectors = vectors[:, values > 1e-8]
        values = values[values > 1e-8]
        a[g, rows] = (vectors / np.sqrt(values)) @ vectors.T @ fit.c[rows]
    gamma = a @ fit.residual_maker @ a.T
    return np.sum((a @ fit.residuals) ** 2, axis=0), np.trace(gamma) ** 2 / np.sum(gamma**2)


def variance_and_df(fit, trials, random):
    """Step 6, or step 5 alone for one random factor."""
    v1, df1 = cr2(fit, members(trials[random[0]]))
    if len(random) == 1:
        return v1, np.full_like(v1, df1)
    v2, df2 = cr2(fit, members(trials[random[1]]))
    v0, _ = cr2(fit, members(trials[random[0]], trials[random[1]]))
    variance = v1 + v2 - np.min([v0, v1, v2], axis=0)
    df = variance**2 / (v1**2 / df1 + v2**2 / df2)
    return variance, np.maximum(df, min(df1, df2))


def two_sided(t, df):
    return 2 * stats.t.sf(np.abs(t), df)


def null_statistics(fit, groups, rng):
    """Step 8, or the rotation test under eight groups: each draw's smallest p-value."""
    shares = groups @ fit.c**2 / (fit.c @ fit.c)
    scores = (groups * fit.c) @ fit.residuals + np.outer(shares, fit.size)
    count = len(groups)
    if count < 8:
        directions = rng.normal(size=(DRAWS, count))
        lengths = np.outer(np.linalg.norm(directions, axis=1), np.linalg.norm(scores, axis=0))
        r = directions @ scores / lengths
        t = r * np.sqrt((count - 1) / (1 - r**2))
        return two_sided(np.abs(t).max(axis=1), count - 1)
    signed = rng.choice([-1, 1], (DRAWS, count, 1)) * scores
    b = signed.sum(axis=1)
    s = shares[:, None]
    variance = np.sum((signed - s * b[:, None]) ** 2 / (1 - s), axis=1)
    return two_sided(np.abs(b / np.sqrt(variance)).max(axis=1), 1 / np.sum(s**2 / (1 - s)))


@dataclass
class Redone:
    """A term's test at each time, and the draws for each random factor."""

    size: np.ndarray
    t: np.ndarray
    df: np.ndarray
    p: np.ndarray
    draws: list

    def p_value(self):
        """Steps 7 and 9."""
        return max((1 + np.sum(draws <= self.p.min())) / (1 + DRAWS) for draws in self.draws)

    def threshold(self, level):
        """Step 10: what one time's p-value must beat for the term's to be under a level."""
        return min(np.quantile(draws, level) for draws in self.draws)


def redo(trials, term, changes, random):
    fit = least_squares(trials, term, changes, random)
    variance, df = variance_and_df(fit, trials, random)
    t = fit.size / np.sqrt(variance)
    rng = np.random.default_rng(0)
    draws = [null_statistics(fit, members(trials[factor]), rng) for factor in random]
    return Redone(fit.size, t, df, two_sided(t, df), draws)


def mean_in(window, times, changes):
    """Each trial's mean from a window's start up to, and without, its end, as (trials, 1)."""
    start, end = window
    return changes[:, (times >= start) & (times < end)].mean(axis=1, keepdims=True)


def best_run(redone, times):
    """Step 10: the run of one sign and p < 0.05 around the best time, from its first frame to its last one's end."""
    best = redone.p.argmin()
    outside = (redone.p >= 0.05) | (np.sign(redone.t) != np.sign(redone.t[best]))
    edges = np.concatenate([[-1], np.flatnonzero(outside), [len(times)]])
    first = edges[edges < best].max() + 1
    last = edges[edges > best].min() - 1
    return times[first], times[last] + FRAME_MS


def monte_carlo_error(p):
    """Three standard errors of the difference between two p-values, each from draws of its own."""
    return 3 * np.sqrt(2 * p * (1 - p) / DRAWS)


def find(study, random, **settings):
    settings |= {"formula": FORMULA, "random": random, "permutations": DRAWS}
    return vr.find_effect(study, {f"effect.{key}": value for key, value in settings.items()})


CROSSED = ["observer", "stimulus"]
CASES = {
    "signs for both factors": (14, 12, CROSSED),
    "rotation alone": (6, 16, ["observer"]),
    "rotation and signs": (6, 16, CROSSED),
}
# In mm, of load, group, rt and load:group: sized for p-values neither tiny nor near 1, where any two tests agree.
EFFECTS = {14: [0.035, 0.05, 0.025, 0.045], 6: [0.06, 0.025, 0.03, 0.025]}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    observers, stimuli, random = CASES[request.param]
    study = unbalanced_study(observers, stimuli, EFFECTS[observers], seed=1)
    return study, random, find(study, random)


@pytest.mark.parametrize("name", CONTRAST_OF_COEFFICIENT)
def test_the_p_value_is_as_described(case, name):
    study, random, effect = case
    trials, _, changes = changes_from_baseline(study)
    expected = redo(trials, name, changes, random).p_value()
    assert 0.005 < expected < 0.4
    assert effect.terms[name].p_value == pytest.approx(expected, abs=monte_carlo_error(expected))


@pytest.mark.parametrize("name", CONTRAST_OF_COEFFICIENT)
def test_size_t_and_df_are_as_described(case, name):
    study, random, effect = case
    term = effect.terms[name]
    trials, times, changes = changes_from_baseline(study)
    expected = redo(trials, name, mean_in(term.size_window_ms, times, changes), random)
    # The library reports seven digits of a size and of t, and four of the degrees of freedom.
    assert term.size == pytest.approx(expected.size.item(), rel=1e-5)
    assert term.t == pytest.approx(expected.t.item(), rel=1e-5)
    assert term.df == pytest.approx(expected.df.item(), rel=5e-4)


def test_the_window_and_its_interval_are_as_described(case):
    study, random, effect = case
    term = effect.terms["load"]
    trials, times, changes = changes_from_baseline(study)
    course = redo(trials, "load", changes, random)
    window = best_run(course, times)
    assert [(found.start_ms, found.end_ms) for found in term.windows] == [window]
    assert term.size_window_ms == window

    mean = redo(trials, "load", mean_in(window, times, changes), random)
    half_width = (term.interval[1] - term.interval[0]) / 2
    threshold = two_sided(half_width * mean.t / mean.size, mean.df)
    error = monte_carlo_error(0.05)
    assert course.threshold(0.05 - error) < threshold < course.threshold(0.05 + error)


def test_a_fixed_window_needs_no_draws(case):
    study, random, _ = case
    window = (600, 1400)
    effect = find(study, random, window_ms=list(window))
    trials, times, changes = changes_from_baseline(study)
    for name, term in effect.terms.items():
        expected = redo(trials, name, mean_in(window, times, changes), random)
        assert term.p_value == pytest.approx(expected.p.item(), rel=1e-3)
