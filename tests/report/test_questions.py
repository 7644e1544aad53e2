"""A report of several questions and terms, with their robustness, on a study that has no label."""

import re
from dataclasses import replace

import numpy as np
import pytest

import veracity as vr
from tests.helpers import simulated
from veracity.report.robustness import Robustness
from veracity.simulation.kinds import Kind
from veracity.stats.result import Variant

PARAMS = {
    "models": [],
    "effect.formula": "C(step) * hand",
    "effect.permutations": 199,
    "questions": {"slope": {"formula": "step", "where": {"hand": "left"}, "window_ms": [600, 900]}},
    "robustness.vary": {"effect.baseline": ["subtract", "divide"]},
    "exclude.trials": {"rt": "<150"},
    "strict.frames": 56,
}
PER_STEP = 0.1  # mm, from 500 ms on


@pytest.fixture(scope="module")
def study():
    """Nine steps by two hands, twice each. One fast trial an observer is at step 8 with the right hand."""
    kind = Kind("trial", stimuli_named=False, before=0.3, absent=0, blinks_per_second=0)
    study = simulated(kind, observers=8, videos=36, effect=0)
    place = study.trials.groupby("observer").cumcount().to_numpy()
    variables = {"step": place % 9, "hand": np.where(place % 2, "right", "left"), "rt": np.where(place == 17, 90, 400)}
    response = PER_STEP * np.repeat(variables["step"], study.lengths) * np.clip((study.from_onset - 18) / 12, 0, 1)
    channels = {eye: study.channels[eye] + response for eye in ("left", "right")}
    trials = study.trials.assign(label="", **variables)
    return replace(study, trials=trials, channels=channels, variables=tuple(variables))


@pytest.fixture(scope="module")
def report(report_on, study):
    return report_on(study, PARAMS)


def test_the_sections_come_in_the_readers_order_and_none_is_of_classifiers(report):
    assert re.findall(r"(?m)^## (.*)", report.page) == [
        r"The main question: C(step) \* hand",
        "The question “slope”: step",
        "Robustness",
        "The data",
        "Methods",
        "References",
    ]
    assert sorted(name for name in report.files() if name.endswith(".json")) == [
        f"metrics/{name}.json" for name in ("data", "effect", "questions/slope", "robustness", "summary")
    ]
    assert not [name for name, content in report.files("plots").items() if name.endswith("csv") and b"NaN" in content]


def test_the_summary_holds_every_terms_verdict_as_the_library_gives_it(report, study):
    summary = report.metrics("summary")
    assert list(summary) == ["data", "effect", "questions"]
    terms = vr.find_effect(study, PARAMS).terms
    assert summary["effect"] == {
        name: term.model_dump(include={"verdict", "p_value", "size"}) for name, term in terms.items()
    }
    assert summary["questions"]["slope"]["step"]["size"] == pytest.approx(PER_STEP, rel=0.2)
    assert report.metrics("effect")["size"] == report.metrics("effect")["terms"]["C(step)"]["size"]


def test_a_term_has_its_cells_its_pairs_and_a_figure_that_names_each_of_nine_curves(report):
    section = report.section(r"Verdict on C\(step\): effect")
    means = [float(report.row(f"step {step}")[0].split()[0]) for step in range(9)]
    assert np.polyfit(range(9), means, 1)[0] == pytest.approx(PER_STEP, rel=0.3)
    assert report.row("step 8")[1:] == ["8", "24", "8 (25.0%)"]
    assert len(re.findall(r"(?m)^\| “\d” minus “\d” \|", section)) == 1 + 36
    assert re.search(r"d_z = .*t\(7(\.\d)?\) = ", section)
    figure = report.files()["plots/effect.svg"].decode()
    assert [figure.count(f" step {step}<") for step in range(9)] == [2] * 9  # at its end, and in the legend


def test_each_rule_is_counted_by_condition(report):
    assert report.row("step, hand", "The data")[:2] == ["Left out (rule: rt &lt;150)", "Kept"]
    assert report.row("step 8, right", "The data")[:2] == ["8", "8"]
    assert report.row("step 8, left", "The data")[:2] == ["0", "16"]


def test_robustness_is_summed_up_under_the_verdict_and_drawn(report):
    found = report.metrics("robustness")["slope"]["step"]
    assert (found["variants"], found["holds"], found["matters_most"]) == (2, 2, "effect.baseline")
    assert found["size_range"] == pytest.approx([PER_STEP] * 2, rel=0.2)
    assert "the effect holds in 2 of 2 variants" in report.section("Verdict on step")
    assert sorted(report.table("questions/slope.robustness")["effect.baseline"]) == ["divide", "subtract"]


def test_only_an_effect_that_goes_the_same_way_holds_and_the_choice_that_decides_it_matters_most(study):
    term = vr.find_effect(study, {"effect.formula": "step", "effect.permutations": 99})
    findings = {
        ("a", 1): {"verdict": "effect", "p_value": 0.01, "comparable_size": 1},
        ("a", 2): {"verdict": "effect", "p_value": 0.01, "comparable_size": 90},
        ("b", 1): {"verdict": "effect", "p_value": 0.02, "comparable_size": -1},
        ("b", 2): {"verdict": "confounded", "p_value": 0.01, "comparable_size": 80},
        ("c", 1): {"no_test": "observer Quill has no trial"},
        ("c", 2): {"verdict": "not shown", "p_value": 0.3, "comparable_size": 70},
    }
    variants = [
        Variant(settings={"number": number, "letter": letter}, term="step", declared=False, **finding)
        for (letter, number), finding in findings.items()
    ]
    robustness = Robustness.of(term, variants)
    counts = [robustness.summary[key] for key in ("variants", "holds", "other_way", "confounded", "untested")]
    assert counts == [6, 2, 1, 1, 1]
    assert (robustness.summary["size_range"], robustness.summary["matters_most"]) == ([-1, 90], "letter")
    assert "Quill" not in robustness.plot().table.to_csv()


def test_a_study_with_no_label_and_no_question_still_gets_its_pages_and_tables(report_on, study):
    report = report_on(study, {"models": []})
    assert report.headings[0] == "No question was asked"
    assert report.metrics("summary") == {"data": "simulated", "effect": {}}
    files = {name.removeprefix("data/report/") for name in report.files("data/report")}
    assert files == {"report.html", "quality.html", "trials.csv", "means.csv", "observers.csv"}
