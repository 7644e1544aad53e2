import pytest

import veracity as vr
from veracity.params import Params
from veracity.provenance import hash_params
from veracity.schema import check_sections


def test_the_packaged_parameters_are_all_known_and_valid():
    check_sections(Params.of(), Params.of())
    with pytest.raises(vr.VeracityError, match="Is it bdr"):
        check_sections(Params.of().changed({"bdrr.alpha": 1}), ["bdrr"])


def test_a_change_may_be_dotted_or_nested_and_leaves_the_rest_alone():
    before = Params.of()["cv"].copy()
    assert Params.of({"cv.repeats": 77}) == Params.of({"cv": {"repeats": 77}})
    assert Params.of({"cv.repeats": 77})["cv"] == before | {"repeats": 77}
    assert Params.of()["cv"] == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bdr.alpha": 1.5}, "bdr.alpha is 1.5, but input should be less than or equal to 1"),
        ({"bdr": {"alpah": 1}}, r"bdr.alpah is not a known setting \(there are alpha, "),
        ({"lstm.hidden": "8x"}, "lstm.hidden is '8x', but input should be a valid integer"),
        ({"stacked_lda.size.dampin": 1}, r"stacked_lda.size.dampin is not a known setting \(there are shrinkage, "),
        ({"repeats": 2}, "repeats is not a known setting"),
        ({"cv": 2}, "cv is 2"),
    ],
)
def test_a_bad_parameter_is_named(changes, message):
    with pytest.raises(vr.VeracityError, match=f"params.yaml: {message}"):
        Params.of(changes)


def test_a_number_is_one_value_however_it_is_written():
    hashes = [hash_params(Params.load(text, "")) for text in (b"a: [6e-3, 10]", b"a: [0.006, 1e1]", b"a: [0.007, 10]")]
    assert hashes[0] == hashes[1] != hashes[2]


@pytest.mark.parametrize(
    "changes",
    [
        {"robustness.vary.clean.low_pass_hz": [2]},
        {"robustness": {"vary.clean.low_pass_hz": [2]}},
        # As `dvc exp run -S +robustness.vary.clean.low_pass_hz=[2]` leaves params.yaml.
        {"robustness": {"vary": Params.of()["robustness"]["vary"] | {"clean": {"low_pass_hz": [2]}}}},
    ],
)
def test_one_varied_setting_can_be_changed_though_its_name_has_a_dot(changes):
    assert Params.of(changes)["robustness"]["vary"] == Params.of()["robustness"]["vary"] | {"clean.low_pass_hz": [2]}


@pytest.mark.parametrize("changes", [{"robustness.vary": {}}, {"robustness.vary": None}, {"robustness": {}}])
def test_robustness_can_be_turned_off(changes):
    assert Params.of(changes)["robustness"] == {"vary": {}}


def test_a_table_and_the_questions_are_replaced_whole():
    first = Params.of({"effect.where": {"a": 1}, "questions": {"one": {"where": {"b": 1}}}})
    second = first.changed({"effect.where": {"key_resp.corr": 1}, "questions": {"two": {}}})
    assert (second["effect"]["where"], second["questions"]) == ({"key_resp.corr": 1}, {"two": {}})
    added = first.changed({"questions.one.where.key_resp.corr": 1})
    assert added["questions"] == {"one": {"where": {"b": 1, "key_resp.corr": 1}}}


def test_the_keys_that_a_caller_gave_are_known():
    params = Params.of({"clean": {"mads": 3}, "seed": 1})
    assert params.changed({"cv.repeats": 2}).given == {"clean.mads", "seed", "cv.repeats"}
    assert (Params.of().given, Params(params).changed({"seed": 2}).given) == (frozenset(), None)
