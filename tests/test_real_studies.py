"""Reference scores on the real studies, at few repeats."""

import pytest

import veracity as vr
from veracity.evaluation.audit import audit
from veracity.models.inputs import prepared
from veracity.models.length_only import LengthOnly
from veracity.params import Params

QUICK = Params.of({"cv.repeats": 2, "run.workers": 1})


def audited(study, **changes):
    params = QUICK.changed(changes)
    return audit(study, prepared(study, "strict", params), None, params)


def test_the_anger_study_scores_as_published_and_at_chance_under_strict(real_studies):
    study = vr.read_study(real_studies / "anger")
    paper, length, strict = (
        vr.cross_validate(study, model, protocol, QUICK)
        for model, protocol in [("lstm", "paper"), (LengthOnly(), "paper"), ("lstm", "strict")]
    )
    assert len(paper.design) == 390
    assert 0.9 < paper.accuracy < 0.97
    assert length.accuracy > 0.9
    assert audited(study, audit={"deals": 1}).leak
    assert strict.accuracy == pytest.approx(0.5, abs=0.07)


def test_the_smiles_study_has_no_leak(real_studies):
    assert not audited(vr.read_study(real_studies / "smiles"), audit={"deals": 1}).leak


def test_the_arithmetic_study_has_an_effect(real_studies):
    test = audited(vr.read_study(real_studies / "arithmetic"), normalize={"method": "observer"}).permutation
    assert test.real.accuracy >= 0.7
    assert test.p_value < 0.05
