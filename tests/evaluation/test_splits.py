from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.common import PARAMS, prepared, procedure, simulated
from veracity.errors import VeracityError
from veracity.evaluation.splits import held_out_unit, label_level
from veracity.models.registry import MODELS, build_model

LINEAR = build_model("linear", PARAMS)
LABELLINGS = {
    "stimulus": lambda observer, stimulus: stimulus % 2,
    "observer": lambda observer, stimulus: observer % 2,
    "trial": lambda observer, stimulus: (observer + stimulus) % 2,
}


@given(
    st.integers(4, 12), st.integers(4, 25), st.sampled_from(list(LABELLINGS)), st.integers(2, 10), st.integers(0, 99)
)
def test_strict_folds_hold_out_whole_groups_and_balance_the_classes(crossed, observers, stimuli, level, folds, seed):
    design = crossed(observers, stimuli, LABELLINGS[level])
    assert label_level(design) == level
    groups = design.stimuli if level == "stimulus" else design.observers
    splits = procedure(seed=seed, folds=folds, repeats=1).splits(LINEAR, design, "strict")
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(design)))
    assert len(splits) == min(folds, *(len(set(groups[design.labels == label])) for label in (0, 1)))
    for split in splits:
        assert not set(groups[split.test]) & set(np.delete(groups, split.test))
    for label in (0, 1):
        counts = [len(set(groups[split.test][design.labels[split.test] == label])) for split in splits]
        assert min(counts) >= max(1, max(counts) - 1)


def test_paper_folds_are_stratified_rows_that_differ_by_repeat(crossed):
    design = crossed(20, 20, lambda observer, stimulus: (stimulus < 5).astype(int))
    splits = procedure(repeats=2).splits(LINEAR, design, "paper")
    assert {tuple(np.bincount(design.labels[split.test])) for split in splits} == {(30, 10)}
    assert len({tuple(split.test) for split in splits}) == 20


@pytest.mark.parametrize("name", MODELS)
def test_no_model_trains_on_a_test_trials_other_eye_or_video_under_strict(name):
    model, cv = build_model(name, PARAMS), procedure(repeats=1)
    examples = model.examples(prepared(simulated(observers=3), "strict"), "strict")
    for split in cv.splits(model, examples.design, "strict"):
        task = cv.task(examples, split)
        for groups in (examples.design.trials, examples.design.stimuli):
            assert not set(groups[task.train]) & set(groups[task.test])


def test_observers_are_held_out_when_each_has_one_label_and_stimuli_of_their_own(crossed):
    design = crossed(6, 4, LABELLINGS["observer"])
    assert held_out_unit(replace(design, stimuli=np.arange(len(design))), "strict") == "observer"


def test_a_class_with_one_stimulus_gets_a_message(crossed):
    with pytest.raises(VeracityError, match="class '1' has only one stimulus"):
        procedure().splits(LINEAR, crossed(5, 3, LABELLINGS["stimulus"]), "strict")


def test_flips_are_the_same_for_every_model_and_spare_the_test_labels():
    dataset, cv = prepared(simulated(observers=5), "paper"), procedure(flip_labels=0.2)
    split = cv.splits(LINEAR, dataset.design, "paper")[3]
    first, second = (
        cv.task(build_model(name, PARAMS).examples(dataset, "paper"), split) for name in ("lstm", "linear")
    )
    flipped = first.examples.design.labels != dataset.design.labels
    assert np.array_equal(first.examples.design.labels, second.examples.design.labels)
    assert flipped.sum() == round(0.2 * len(first.train))
    assert not flipped[split.test].any()
