"""Reference scores on the real studies, at few repeats."""

import pytest

from benchmarks.common import PARAMS, prepared, procedure
from replication import fetch
from veracity.evaluation.audit import length_leaks
from veracity.evaluation.permutation import permutation_test
from veracity.evaluation.scores import headline
from veracity.models.length_only import LengthOnly
from veracity.models.registry import build_model
from veracity.study.read import read_study


def scores(model, study, protocol, **changes):
    examples = model.examples(prepared(study, protocol, **changes), protocol)
    return headline(procedure(workers=1, repeats=2).cross_validate(model, examples, protocol))


def test_the_anger_study_scores_as_published_and_at_chance_under_strict(real_studies):
    study, lstm = read_study(real_studies / "anger", 60), build_model("lstm", PARAMS)
    paper, length, strict = (
        scores(lstm, study, "paper"),
        scores(LengthOnly(), study, "paper"),
        scores(lstm, study, "strict"),
    )
    assert paper["groups"] == 390
    assert 0.9 < paper["accuracy"] < 0.97
    assert length["accuracy"] > 0.9
    assert length_leaks(length)
    assert strict["accuracy"] == pytest.approx(0.5, abs=0.07)


def test_the_smiles_study_has_no_leak(real_studies):
    assert not length_leaks(scores(LengthOnly(), read_study(real_studies / "smiles", 60), "paper"))


def test_the_arithmetic_study_has_an_effect(real_studies):
    linear, study = build_model("linear", PARAMS), read_study(real_studies / "arithmetic", 60)
    examples = linear.examples(prepared(study, "strict", normalize={"method": "observer"}), "strict")
    test = permutation_test(procedure(workers=1, repeats=1), linear, examples, 199)
    assert test["real"]["accuracy"] >= 0.7
    assert test["p_value"] < 0.05


def test_the_replication_takes_only_the_papers_own_files(real_studies, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fetch.main(str(real_studies / "anger"))
    with (fetch.STUDY / "PDright.xlsx").open("ab") as workbook:
        workbook.write(b" ")
    with pytest.raises(SystemExit, match=r"PDright.xlsx is not the file that the papers used"):
        fetch.main(str(fetch.STUDY))
