import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.signals.studies import case, of_sizes, steps
from veracity.describe.units import infer_unit
from veracity.errors import VeracityError


@pytest.mark.parametrize(
    ("sizes", "unit"),
    [
        ([2.1, 4, 7.5], "mm"),
        ([0.003, 0.004, 5], "m"),
        ([0.004, 4], "mm"),
        ([4, 5, 1200], "mm"),
        ([3000, 4000], "arbitrary"),
        ([6, 7, 8, 11, 14], "arbitrary"),
        ([22, np.nan], "arbitrary"),
    ],
)
def test_the_unit_is_that_of_most_observers(sizes, unit):
    assert infer_unit(np.array(sizes))[:2] == (unit, "inferred")


@pytest.mark.parametrize("known", [{"signed": True}, {"measure": "area"}], ids=str)
def test_only_a_diameter_tells_its_unit(known):
    assert infer_unit(np.array([4.0]), **known)[:2] == ("arbitrary", "assumed")


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ((2.1, 7.5), (2.1, 7.5)),
        ((400, 1500, 1700, 5200), (400, 1500, 1700, 5200)),
        ((3, 4, 5, 0.006, 0.007), (3, 4, 5, 6, 7)),
        ((0.003, 0.004, 6), (0.003, 0.004, 0.006)),
        ((4, 5, 6000), (4, 5, 6)),
    ],
    ids=["mm", "areas", "metres", "to metres", "micrometres"],
)
def test_units_of_length_are_brought_together_and_peoples_differences_remain(sizes, expected):
    study = of_sizes(*sizes)
    for preprocessing in (steps(), steps().fixed_for(study)):
        cleaned = preprocessing.cleaned(study, "strict")
        np.testing.assert_allclose(cleaned.trials.baseline, expected, rtol=1e-3)
        assert bool(cleaned.notes) == (sizes != expected)


def test_a_group_with_larger_pupils_is_left_as_it_is_and_named():
    sizes = (480, 500, 520, 3400, 3600)
    cleaned = steps().cleaned(of_sizes(*sizes), "strict")
    np.testing.assert_allclose(cleaned.trials.baseline, sizes, rtol=1e-3)
    assert [note.split(":")[0] for note in cleaned.notes] == ["observers s3, s4"]


@given(st.lists(st.floats(-4, 4).map(lambda power: 10**power), min_size=1, max_size=6))
def test_no_factor_but_an_exact_one_is_ever_used(sizes):
    try:
        cleaned = steps().cleaned(of_sizes(*sizes), "strict")
    except VeracityError as error:
        assert "no exact factor" in str(error)
    else:
        assert set(cleaned.trials.get("unit_factor", [1])) <= {1, 1000, 0.001, 1e-6}


@pytest.mark.parametrize(
    ("sizes", "who"),
    [((3, 4, 5, 15, 25), "s3, s4"), ((900, 4), "s0"), ((4, 4000, 5000), "s0"), ((22, 1500, 2000), "s0")],
    ids=["pixels", "a tie", "most may be areas", "neither is a length"],
)
def test_a_unit_with_no_exact_factor_is_asked_about_unless_it_is_stated(sizes, who):
    with pytest.raises(VeracityError, match=rf"observers? {who}: pupils of about .* state it in study.yaml"):
        steps().cleaned(of_sizes(*sizes), "strict")
    for preprocessing, facts in [(steps(), {"unit": "arbitrary"}), (steps(units=[]), {})]:
        cleaned = preprocessing.cleaned(of_sizes(*sizes, **facts), "strict")
        np.testing.assert_allclose(cleaned.trials.baseline, sizes, rtol=1e-3)


def test_the_question_goes_once_a_rule_leaves_that_observer_out():
    with pytest.raises(VeracityError, match="observer s3"):
        steps().cleaned(case("pooled-labs-units"), "strict")
    cleaned = steps(exclude={"observers": {"observer": "s3"}}).cleaned(case("pooled-labs-units"), "strict")
    np.testing.assert_allclose(cleaned.trials.baseline, [4] * 4, atol=0.01)


@pytest.mark.parametrize(
    ("size", "facts", "expected"),
    [(4000, {"unit": "um"}, 4), (0.004, {}, 4), (12e6, {"unit": "um", "measure": "area"}, 12)],
)
def test_all_can_be_converted_to_a_named_unit(size, facts, expected):
    cleaned = steps(units="mm").cleaned(of_sizes(size, **facts), "strict")
    assert (cleaned.trials.baseline[0], cleaned.fact("pupil.unit")) == (pytest.approx(expected, rel=1e-3), "mm")
    with pytest.raises(VeracityError, match="is px, which no exact factor converts to mm"):
        steps(units="mm").cleaned(of_sizes(size, unit="px"), "strict")


@pytest.mark.parametrize(
    ("sizes", "facts"),
    [
        ((3.6, 4, 4.4, 10.8, 12, 13.2), {}),
        ((0.9, 2.7), {}),
        ((7, 8, 63, 72), {"measure": "area"}),
        ((3, 4, 0.004), {"unit": "mm"}),
        ((3, 4), {"unit": "m"}),
    ],
    ids=["three times", "small", "their areas", "a stated unit", "that fits nobody"],
)
def test_sizes_that_may_have_one_unit_or_are_said_to_are_left_as_they_are(sizes, facts):
    cleaned = steps().cleaned(of_sizes(*sizes, **facts), "strict")
    np.testing.assert_allclose(cleaned.trials.baseline, sizes, rtol=1e-3)
