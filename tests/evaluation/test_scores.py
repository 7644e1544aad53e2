import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from veracity.evaluation import crossval
from veracity.evaluation.histories import describe_training, learning_curves
from veracity.evaluation.scores import score
from veracity.evaluation.statistics import Estimate, corrected_paired_difference, mean_over_groups, unpaired_difference
from veracity.training.loop import History, Removal

NONE = np.empty(0, int)


def outcome(design, *repeats, unit="stimulus"):
    rows = np.arange(len(design))
    fits = [crossval.Tested(crossval.Split(n, 0, rows), each, None, NONE) for n, each in enumerate(repeats)]
    return crossval.Outcome(design, unit, fits)


@given(st.integers(0, 999), st.integers(2, 4))
def test_scores_agree_with_scikit_learn(crossed, seed, classes):
    design = crossed(5, 9, lambda observer, stimulus: stimulus % classes)
    votes = np.random.default_rng(seed).integers(1, 6, (2, len(design), classes))
    repeats = votes / votes.sum(axis=2, keepdims=True)
    scores, labels, probabilities = score(outcome(design, *repeats)), np.tile(design.labels, 2), np.vstack(repeats)
    answers = probabilities.argmax(axis=1)
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(labels, answers))
    assert scores["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(labels, answers))
    assert scores["confusion"] == metrics.confusion_matrix(labels, answers).tolist()
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(np.eye(classes)[labels], probabilities))
    assert scores["deviation"] == pytest.approx((answers == labels).reshape(2, -1).mean(axis=1).std(ddof=1))


def test_the_panel_pools_probabilities_and_not_votes(crossed):
    design = crossed(3, 4, lambda observer, stimulus: stimulus % 2)
    right = np.where(design.observers == 0, 0.9, 0.45)
    scores = score(outcome(design, np.where(np.eye(2)[design.labels], right[:, None], 1 - right[:, None])))
    assert (scores["accuracy"], scores["panel_accuracy"]) == pytest.approx((1 / 3, 1))
    assert scores["interval"][0] < 1 / 3 - 0.1, "groups that score alike leave the score uncertain"


def test_four_videos_all_judged_rightly_are_not_clear_of_chance(crossed):
    designs = (crossed(20, stimuli, lambda observer, stimulus: stimulus % 2) for stimuli in (4, 20))
    few, many = (score(outcome(each, np.eye(2)[each.labels]))["interval"][0] for each in designs)
    assert few < 0.5 < 0.85 < many


def test_a_stimulus_seen_by_too_few_observers_is_not_itemised(crossed):
    designs = (crossed(observers, 4, lambda observer, stimulus: stimulus % 2) for observers in (2, 3))
    assert [len(score(outcome(each, np.eye(2)[each.labels]))["by_stimulus"]) for each in designs] == [0, 4]


def test_the_interval_is_a_t_interval_with_twice_the_variance():
    values = np.random.default_rng(0).uniform(0.3, 0.7, 20)
    expected = stats.t.interval(0.95, 19, values.mean(), np.sqrt(2) * stats.sem(values))
    assert mean_over_groups(values, np.full(20, 7)).interval() == pytest.approx(expected)


def test_the_differences_agree_with_scipy():
    rng = np.random.default_rng(0)
    new, old = rng.normal(0.1, 0.1, 12), rng.normal(0, 0.3, 30)
    welch = unpaired_difference(*(Estimate(each.mean(), stats.sem(each), len(each) - 1) for each in (new, old)))
    assert welch.p_value() == pytest.approx(stats.ttest_ind(new, old, equal_var=False).pvalue)
    widened = stats.ttest_1samp(new, 0).statistic / np.sqrt(1 + 12 / 9)
    assert corrected_paired_difference(new, 1 / 9).p_value() == pytest.approx(2 * stats.t.sf(widened, 11))


def test_removals_are_scored_against_the_flips(crossed):
    curves = np.tile([[0.5], [0.9], [0.6]], 4)
    history = History(curves, [Removal(2, np.array([0, 1, 2, 3]), np.zeros(8))], halted=3)
    fit = crossval.Tested(crossval.Split(0, 0, NONE), np.empty((0, 2)), history, np.array([3, 4]))
    result = crossval.Outcome(crossed(2, 4, lambda observer, stimulus: stimulus % 2), "trial", [fit])
    training = describe_training(result)
    assert (training["best_epoch_accuracy"], training["last_100_epochs_accuracy"]) == pytest.approx((0.9, 0.6))
    expected = {"precision": 0.25, "recall": 0.5, "first_epoch": 2, "halt_epoch": 3, "trials_removed_per_fit": 4}
    assert training["removal"].items() >= expected.items()
    assert learning_curves(result, 4)["test_accuracy"] == [0.5, 0.9, 0.6, 0.6]
