import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import veracity as vr
from tests.helpers import simulated
from veracity.models import MODELS, Linear, Lstm

LABELLINGS = {
    "stimulus": lambda observer, stimulus: stimulus % 2,
    "observer": lambda observer, stimulus: observer % 2,
    "trial": lambda observer, stimulus: (observer + stimulus) % 2,
}
QUICK = {"cv.repeats": 1, "cv.folds": 3, "run.workers": 1} | {
    name: {"epochs": 1, "hidden": 2} for name in ("lstm", "fcnn", "deep_lstm")
}


def table(observers, stimuli, label):
    observer, stimulus = np.indices((observers, stimuli)).reshape(2, -1)
    return pd.DataFrame({"observer": observer, "stimulus": stimulus, "label": label(observer, stimulus)})


@given(
    st.integers(4, 12), st.integers(4, 25), st.sampled_from(list(LABELLINGS)), st.integers(2, 10), st.integers(0, 99)
)
def test_strict_folds_hold_out_whole_groups_and_balance_the_classes(observers, stimuli, level, folds, seed):
    trials, splitter = table(observers, stimuli, LABELLINGS[level]), vr.StrictFolds(folds, seed=seed)
    groups, labels = trials["stimulus" if level == "stimulus" else "observer"].to_numpy(), trials.label.to_numpy()
    splits = list(splitter.split(trials))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(trials)))
    assert len(splits) == min(folds, *(len(set(groups[labels == label])) for label in (0, 1)))
    assert len(splits) == splitter.get_n_splits(trials)
    for train, test in splits:
        assert len(train) + len(test) == len(trials)
        assert not set(groups[train]) & set(groups[test])
    for label in (0, 1):
        counts = [len(set(groups[test][labels[test] == label])) for _, test in splits]
        assert min(counts) >= max(1, max(counts) - 1)


def test_strict_folds_hold_out_whole_sources():
    trials = table(4, 24, LABELLINGS["stimulus"])
    trials["source"] = trials.stimulus // 2  # each actor gives a clip of each class
    for train, test in vr.StrictFolds(4, 2).split(trials):
        assert not set(trials.source[train]) & set(trials.source[test])


def test_paper_folds_are_stratified_rows_that_differ_by_repeat():
    trials = table(20, 20, lambda observer, stimulus: (stimulus < 5).astype(int))
    tests = [test for _, test in vr.PaperFolds(10, 2).split(trials)]
    assert {tuple(np.bincount(trials.label[test])) for test in tests} == {(30, 10)}
    assert len(set(map(tuple, tests))) == 20


def test_the_folds_stop_a_users_features_from_scoring_by_the_stimulus():
    trials = table(10, 20, LABELLINGS["stimulus"])
    identity, scores = np.eye(20)[trials.stimulus], []
    for folds in (vr.PaperFolds(), vr.StrictFolds()):
        answers = cross_val_predict(LogisticRegression(), identity, trials.label, groups=trials, cv=folds)
        scores.append(np.mean(answers == trials.label))
    assert scores == [1, 0.5]
    with pytest.raises(ValueError, match="who saw what"):
        cross_val_predict(LogisticRegression(), identity, trials.label, cv=vr.StrictFolds())


@pytest.mark.parametrize("name", MODELS)
def test_no_model_trains_on_a_test_trials_other_eye_or_video_under_strict(name):
    result = vr.cross_validate(simulated(observers=3, videos=6), name, params=QUICK)
    for fold in result.folds:
        for groups in (result.trials, result.stimuli):
            assert not set(groups[fold.split.test]) & set(np.delete(groups, fold.split.test))


def test_observers_are_held_out_when_each_has_one_label_and_stimuli_of_their_own():
    trials = table(6, 4, LABELLINGS["observer"]).assign(stimulus=range(24))
    for train, test in vr.StrictFolds().split(trials):
        assert not set(trials.observer[train]) & set(trials.observer[test])


def test_a_class_with_one_stimulus_gets_a_message():
    with pytest.raises(vr.VeracityError, match="class '1' has only one stimulus"):
        next(vr.StrictFolds().split(table(5, 3, LABELLINGS["stimulus"])))


def test_every_model_is_trained_on_the_same_flips_and_on_no_test_label(monkeypatch):
    study, given_to = simulated(observers=5), {Lstm: [], Linear: []}
    for kind, tasks in given_to.items():

        def spy(self, inputs, some, train=kind.train, tasks=tasks):
            tasks.extend(some)
            return train(self, inputs, some)

        monkeypatch.setattr(kind, "train", spy)
    changes = QUICK | {"cv.flip_labels": 0.2}
    result, _ = (vr.cross_validate(study, name, "paper", changes) for name in ("lstm", "linear"))
    assert len(given_to[Lstm]) == 3
    for fold, first, second in zip(result.folds, *given_to.values(), strict=True):
        assert np.array_equal(first.rows, second.rows)
        assert np.array_equal(first.design.labels, second.design.labels)
        assert len(first.design) == len(first.rows) == len(result.design) - len(fold.split.test)
        assert not set(first.rows) & set(fold.split.test)
        assert (first.design.labels != result.design.labels[first.rows]).sum() == round(0.2 * len(first.rows))
