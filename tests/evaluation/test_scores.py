from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.helpers import crossed
from veracity.evaluation.results import CrossValidation, FoldResult, Split
from veracity.evaluation.scores import Scores
from veracity.evaluation.statistics import Estimate, corrected_paired_difference, mean_over_groups, unpaired_difference
from veracity.evaluation.training import Training
from veracity.nn.history import Removal


def result(design, *repeats, folds=None):
    rows = np.arange(len(design))
    folds = folds or [FoldResult(Split(n, 0, rows), each) for n, each in enumerate(repeats)]
    return CrossValidation(design, "stimulus", folds, rows, design.codes["stimulus"].astype(str))


@given(st.integers(0, 999), st.integers(2, 4))
def test_scores_agree_with_their_definitions(seed, classes):
    design = crossed(5, 9, lambda observer, stimulus: stimulus % classes)
    votes = np.random.default_rng(seed).integers(1, 6, (2, len(design), classes))
    repeats = votes / votes.sum(axis=2, keepdims=True)
    scores, labels, probabilities = Scores.of(result(design, *repeats)), np.tile(design.labels, 2), np.vstack(repeats)
    answers = probabilities.argmax(axis=1)
    pairs = [(probabilities[labels == c, c], probabilities[labels != c, c]) for c in range(classes)]
    assert scores.accuracy == pytest.approx(np.mean(answers == labels))
    assert scores.balanced_accuracy == pytest.approx(
        np.mean([np.mean(answers[labels == c] == c) for c in range(classes)])
    )
    assert scores.confusion[0][1] == np.sum((labels == 0) & (answers == 1))
    assert scores.auc == pytest.approx(np.mean([stats.mannwhitneyu(a, b)[0] / a.size / b.size for a, b in pairs]))
    assert scores.deviation == pytest.approx((answers == labels).reshape(2, -1).mean(axis=1).std(ddof=1))


def test_saved_predictions_give_the_same_scores(tmp_path):
    design = crossed(4, 6, lambda observer, stimulus: stimulus % 2)
    before = result(design, *np.random.default_rng(0).dirichlet([1, 1], (3, len(design))))
    before.save(tmp_path / "strict.npz")
    after = CrossValidation.load(tmp_path / "strict.npz")
    assert Scores.of(after) == Scores.of(before)
    assert after.predictions().equals(before.predictions())


def test_saved_predictions_have_the_same_bytes_on_windows(tmp_path, monkeypatch):
    design = crossed(4, 6, lambda observer, stimulus: stimulus % 2)
    scored = result(design, np.full((len(design), 2), 0.5))
    for platform in ("linux", "win32"):
        with monkeypatch.context() as patch:
            patch.setattr("sys.platform", platform)
            scored.save(tmp_path / platform)
    assert (tmp_path / "linux").read_bytes() == (tmp_path / "win32").read_bytes()


def test_the_panel_pools_probabilities_and_not_votes():
    design = crossed(3, 4, lambda observer, stimulus: stimulus % 2)
    right = np.where(design.codes["observer"] == 0, 0.9, 0.45)
    scores = Scores.of(result(design, np.where(np.eye(2)[design.labels], right[:, None], 1 - right[:, None])))
    assert (scores.accuracy, scores.panel_accuracy) == pytest.approx((1 / 3, 1))
    assert scores.interval[0] < 1 / 3 - 0.1, "groups that score alike leave the score uncertain"


def test_four_videos_all_judged_rightly_are_not_clear_of_chance():
    designs = (crossed(20, stimuli, lambda observer, stimulus: stimulus % 2) for stimuli in (4, 20))
    few, many = (result(each, np.eye(2)[each.labels]).interval[0] for each in designs)
    assert few < 0.5 < 0.85 < many


def test_a_stimulus_seen_by_too_few_observers_is_not_itemised():
    designs = (crossed(observers, 4, lambda observer, stimulus: stimulus % 2) for observers in (2, 3))
    assert [len(Scores.of(result(each, np.eye(2)[each.labels])).by_stimulus) for each in designs] == [0, 4]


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


def test_a_few_equal_differences_prove_nothing():
    assert corrected_paired_difference(np.array([0.8, 0.7, 0.6]) - [0.7, 0.6, 0.5], 0.5).p_value() == 1
    assert corrected_paired_difference(np.zeros(3), 0.5).interval() == (0, 0)


def test_removals_are_scored_against_the_flips():
    curves, removals = np.tile([[0.5], [0.9], [0.6]], 4), [Removal(2, np.array([0, 1, 2, 3]), np.zeros(8))]
    fold = FoldResult(Split(0, 0, np.empty(0, int)), np.empty((0, 2)), np.array([3, 4]), curves, removals, halted=3)
    training = Training.of(result(crossed(2, 4, lambda observer, stimulus: stimulus % 2), folds=[fold]), 4)
    assert (training.best_epoch_accuracy, training.last_100_epochs_accuracy) == pytest.approx((0.9, 0.6))
    expected = {"precision": 0.25, "recall": 0.5, "first_epoch": 2, "halt_epoch": 3, "trials_removed_per_fit": 4}
    assert training.removal.model_dump().items() >= expected.items()
    assert training.curves["test_accuracy"] == [0.5, 0.9, 0.6, 0.6]


def test_a_model_that_weighs_unequal_classes_equally_is_above_chance_by_its_balanced_accuracy():
    design = crossed(20, 50, lambda observer, stimulus: (stimulus % 5 == 0).astype(int))
    right = np.random.default_rng(0).random(len(design)) < 0.7
    knowing, guessing = (Scores.of(result(design, np.eye(2)[each])) for each in (design.labels ^ ~right, 0 * right))
    assert knowing.accuracy < guessing.accuracy == pytest.approx(0.8)
    assert (knowing.above_chance, guessing.above_chance) == (True, False)
    assert np.mean(knowing.balanced_interval) == pytest.approx(knowing.balanced_accuracy)


def test_the_balanced_accuracys_error_and_its_parts_by_stimulus():
    design = crossed(6, 12, lambda observer, stimulus: (stimulus < 3).astype(int))
    right = np.random.default_rng(0).random(len(design)) < 0.6
    scores = Scores.of(result(design, np.eye(2)[design.labels ^ ~right]))
    accuracies = np.array([right[design.codes["stimulus"] == stimulus].mean() for stimulus in range(12)])
    is_rare = design.class_counts("stimulus")[:, 1] > 0
    shares = np.where(is_rare, 1 / 6, 1 / 18)
    parts = np.array([scores.balanced_by_stimulus[str(stimulus)] for stimulus in range(12)])
    assert parts == pytest.approx(np.column_stack([accuracies, shares]))
    assert scores.balanced_accuracy == pytest.approx(shares @ accuracies)
    variance = 2 * 12 / 11 * np.sum((shares * (accuracies - shares @ accuracies)) ** 2)
    assert scores.balanced_standard_error == pytest.approx(np.sqrt(variance))
    assert (list(scores.rows_by_class.values()), scores.observers) == ([54, 18], 6)


def test_the_hash_follows_who_was_scored_and_not_how_well():
    design = crossed(4, 6, lambda observer, stimulus: stimulus % 2)
    good, bad = (result(design, np.eye(2)[labels]) for labels in (design.labels, 1 - design.labels))
    others = replace(good, trials=good.trials + 6)  # as many of each class, but for another observer
    hashes = [Scores.of(each).scored_hash for each in (good, bad, others)]
    assert hashes[0] == hashes[1] != hashes[2]
