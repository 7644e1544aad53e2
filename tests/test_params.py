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
