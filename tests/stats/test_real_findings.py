"""The verdict on other laboratories' studies, against what they published or what their design implies."""

import pytest

import veracity as vr


@pytest.fixture
def effect_in(real_studies):
    return lambda name: vr.find_effect(vr.read_study(real_studies / name))


def test_cueing_is_as_mathot_and_colleagues_published_it(effect_in):
    effect = effect_in("cueing")
    (window,) = effect.windows
    assert (effect.verdict, window.classes) == ("effect", ("dark", "bright"))
    assert (window.start_ms, effect.peak.time_ms, window.end_ms) == pytest.approx((476, 665, 893), abs=80)
    assert effect.peak.percent == pytest.approx(-2.8, abs=0.4)


def test_the_pupil_is_larger_in_whichever_half_has_the_sums(effect_in):
    effect = effect_in("sums")
    assert (effect.verdict, effect.percent) == ("effect", None)
    assert [(window.classes[0], window.start_ms > 10_000) for window in effect.windows] == [
        ("first", False),
        ("second", True),
    ]


@pytest.mark.parametrize(("name", "larger"), [("luminance", "dimmer"), ("arithmetic", "Hard")])
def test_light_and_effort_are_found(effect_in, name, larger):
    effect = effect_in(name)
    assert (effect.verdict, {window.classes[0] for window in effect.windows}) == ("effect", {larger})


@pytest.mark.parametrize(
    ("name", "confounds"), [("faces", {"block"}), ("shopping", {"order", "length"}), ("memory", set())]
)
def test_no_effect_is_claimed_where_none_is_known_or_could_be(effect_in, name, confounds):
    effect = effect_in(name)
    assert effect.verdict != "effect"
    assert confounds <= set(effect.confounds)
