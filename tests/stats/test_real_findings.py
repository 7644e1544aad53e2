"""The verdict on other laboratories' studies, against what they published or what their design implies."""

import pytest

import veracity as vr
from benchmarks.common import with_variables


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


def ask(name, **effect):
    return vr.find_effect(with_variables(name), {"effect": effect})


@pytest.mark.usefixtures("real_studies")
class TestStudiesThatNeedAFormula:
    """Against t tests on the same windows' means, which were made without this library."""

    def test_glare_constricts_the_pupil_over_all_places(self):
        term = ask("glare-field", formula="pattern * place", window_ms=[0, 4000]).terms["pattern"]
        assert (term.verdict, term.classes, term.df) == ("effect", ("Control", "Glare"), 16)
        assert (term.size, term.t) == pytest.approx((0.080, 2.78), rel=0.02)

    def test_a_slower_response_leaves_the_pupil_larger(self):
        effect = ask("flash-lag", formula="rt_ms", window_ms=[2500, 3500])
        assert (effect.verdict, 1000 * effect.size) == ("effect", pytest.approx(0.089, abs=0.01))

    def test_the_pupil_is_smaller_at_each_step_of_light(self):
        effect = ask("light-steps", formula="step", baseline="none", window_ms=[1250, 3000])
        assert (effect.verdict, effect.size) == ("effect", pytest.approx(-540, rel=0.05))

    def test_an_impossible_scene_dilates_the_pupil(self):
        term = ask("physics", formula="condition * scene", baseline="none", window_ms=[0, 4000]).terms["condition"]
        assert (term.verdict, term.classes, term.size) == ("effect", ("control", "test"), pytest.approx(-34, abs=2))
