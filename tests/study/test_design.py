import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import crossed
from veracity.errors import VeracityError
from veracity.study.design import Design
from veracity.study.permutations import PermutationScheme, schemes_of

OBSERVER, STIMULUS = np.indices((6, 12)).reshape(2, -1)
DESIGNS = {
    "stimuli": ({"label": STIMULUS % 2}, "stimulus", "stimulus", ["across stimuli", "whole observers"]),
    "counterbalanced": ({"label": (OBSERVER + STIMULUS) % 2}, "trial", "observer", ["whole observers"]),
    "groups": ({"label": OBSERVER % 2}, "observer", "observer", ["across observers"]),
    "groups with their own stimuli": (
        {"label": OBSERVER % 2, "stimulus": OBSERVER * 2 + STIMULUS % 2},
        *("observer", "observer", ["across observers"]),
    ),
    "a class an actor": (
        {"label": STIMULUS // 3 % 2, "source": STIMULUS // 3},
        *("source", "source", ["across sources", "whole observers"]),
    ),
    "both classes from each actor": (
        {"label": STIMULUS % 2, "source": STIMULUS // 2},
        *("stimulus", "source", ["whole sources", "whole observers"]),
    ),
    "both classes from two actors": (
        {"label": STIMULUS % 2, "source": STIMULUS // 6},
        *("stimulus", "stimulus", ["across stimuli", "whole observers"]),
    ),
    "blocks": (
        {"label": (OBSERVER + STIMULUS // 6) % 2, "block": STIMULUS // 6, "stimulus": ""},
        *("block", "observer", ["whole observers"]),
    ),
}


def table(**columns):
    return pd.DataFrame({"observer": OBSERVER, "stimulus": STIMULUS} | columns)


@pytest.mark.parametrize("stray", [False, True])
@pytest.mark.parametrize("name", DESIGNS)
def test_the_design_is_recognised_and_a_stray_trial_does_not_change_it(name, stray):
    columns, level, held_out, schemes = DESIGNS[name]
    trials = table(**columns)
    trials.loc[17, "label"] ^= stray
    design = Design.of(trials)
    assert (design.label_level, design.held_out, design.flaw) == (level, held_out, None)
    assert all(each.description.endswith(words) for each, words in zip(schemes_of(design), schemes, strict=True))
    assert np.flatnonzero(design.strays).tolist() == [17] * (stray and level != "trial")


def test_a_stray_trial_does_not_hide_that_each_observer_saw_one_class():
    trials = table(label=OBSERVER % 2, stimulus=STIMULUS + 12 * (OBSERVER % 2))
    trials.loc[0, "label"] = 1
    assert "recognising the observer" in Design.of(trials).flaw


def test_a_rare_class_is_not_taken_for_strays():
    design = crossed(10, 50, lambda observer, stimulus: (stimulus == observer) * 1)
    assert (design.label_level, design.strays.sum()) == ("trial", 0)


def test_labels_that_only_largely_follow_the_stimuli_are_a_flaw():
    design = crossed(10, 20, lambda observer, stimulus: (stimulus % 2) ^ ((observer + stimulus) % 7 == 0))
    assert design.held_out == "observer"
    assert "largely but not wholly" in design.flaw
    assert design.flaw in design.describe()[-1]


def test_trials_without_a_stimulus_do_not_share_one():
    assert Design.of(table(label=STIMULUS % 2, stimulus=np.where(STIMULUS < 4, "", STIMULUS.astype(str)))).owners == (
        "stimulus",
    )


@given(st.sampled_from(list(DESIGNS)), st.integers(0, 1000))
def test_a_permutation_moves_whole_groups_and_keeps_the_folds_level(name, seed):
    design = Design.of(table(**DESIGNS[name][0]))
    for scheme in schemes_of(design):
        permuted = scheme.permute(np.random.default_rng(seed))
        cells = pd.DataFrame({"group": design.groups(scheme.level), "old": design.labels, "new": permuted.labels})
        assert (cells.groupby(["group", "old"])["new"].nunique() == 1).all()
        assert np.bincount(permuted.labels).tolist() == np.bincount(design.labels).tolist()
        assert (permuted.held_out, permuted.label_level) == (design.held_out, design.label_level)


@given(st.lists(st.integers(0, 2), min_size=24, max_size=24), st.integers(0, 1000))
def test_a_swap_can_keep_each_observers_counts_and_then_uses_trials_evenly(labels, seed):
    design, rng = crossed(3, 8, lambda *_: labels), np.random.default_rng(seed)
    scheme = PermutationScheme(design, "observer", across=False)
    permuted = scheme.permute(rng)
    rows = scheme.rows_keeping_counts(permuted, rng)
    np.testing.assert_array_equal(permuted.take(rows).class_counts("observer"), design.class_counts("observer"))
    uses = pd.Series(np.bincount(rows, minlength=24)).groupby([design.groups("observer"), design.labels])
    assert (uses.max() - uses.min() <= 1).all()


@pytest.mark.parametrize(
    "design",
    [
        crossed(3, 6, lambda observer, stimulus: stimulus % 2),
        crossed(4, 5, lambda observer, stimulus: (stimulus < 2) * 1),
        crossed(2, 4, lambda observer, stimulus: stimulus % 3),
    ],
)
def test_the_smallest_p_value_is_the_share_of_permutations_that_only_rename_the_classes(design):
    rng = np.random.default_rng(0)
    for scheme in schemes_of(design):
        permutations = {tuple(scheme.permute(rng).labels) for _ in range(600)}
        pairings = [set(zip(labels, design.labels, strict=True)) for labels in permutations]
        renamings = [pairs for pairs in pairings if len(pairs) == len(design.classes)]
        assert scheme.smallest_p_value == pytest.approx(len(renamings) / len(permutations))


def test_a_measurement_is_refused_as_a_label_but_a_few_numbers_are_classes():
    Design.of(table(label=STIMULUS % 4 / 2)).check_labels()
    with pytest.raises(VeracityError, match="72 different values"):
        Design.of(table(label=np.linspace(-1, 1, 72))).check_labels()


def test_a_word_among_the_numbers_does_not_make_a_measurement_a_class():
    with pytest.raises(VeracityError, match=r'71 different values from 1\.5 to 71\.5.*low: "<36\.5"'):
        Design.of(table(label=["NA", *(f"{whole},5" for whole in range(1, 72))])).check_labels()
