"""The report's files: users' names stay text, the bytes repeat, and DVC finds what it plots."""

import csv
import html
import io
import os
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import veracity as vr
from tests.helpers import ROOT, another_processor, simulated

NAMES = {"genuine": "=1+1 <b>$a|b$</b>", "posed": "_[x](y)\x07\n# *z*"}
OWN = {"_my__tree_": {"import": "sklearn.tree.DecisionTreeClassifier", "arguments": {"max_depth": 2}}}


@pytest.fixture(scope="module")
def report(report_on):
    study = simulated(effect=0.5, observers=6)
    trials = study.trials.assign(label=study.trials.label.map(NAMES), stimulus="*" + study.trials.stimulus + "|")
    trials["<i>lux|"] = range(len(trials))
    study = replace(study, name="<script> #1", trials=trials, covariates=("<i>lux|",))
    models = [*OWN, "sklearn.naive_bayes.GaussianNB", "fcnn"]
    return report_on(
        study, {"models": models, "classifiers": OWN, "audit.model": "_my__tree_", "prune.methods": {"fcnn": ["angle"]}}
    )


def test_names_stay_text_on_the_page(report):
    for name in (NAMES["genuine"], "_[x](y)  # *z*", "<script> #1", "<i>lux|", "_my__tree_", "*T1|"[:2]):
        assert html.escape(" ".join(name.split()), False) in report.html
    assert not [tag for tag in ("<b>", "<i>", "<em>", "<a ", "<script") if tag in report.html]


def test_names_stay_text_in_figures_and_tables(report):
    files = report.files("plots", "data/report")
    texts = {name: " ".join(ElementTree.fromstring(files[name]).itertext()) for name in files if name.endswith(".svg")}
    assert all("(simulated data)" in text for text in texts.values())
    for figure in ("plots/effect.svg", "plots/lengths.svg"):
        assert NAMES["genuine"] in texts[figure]
        assert "_[x](y)" in texts[figure]
    cells = {
        cell
        for name in files
        if name.endswith(".csv")
        for row in csv.reader(io.StringIO(files[name].decode("utf-8-sig")))
        for cell in row
    }
    assert f"'{NAMES['genuine']}" in cells
    assert not [cell for cell in cells if cell.startswith("=")]


def test_a_users_classifier_is_reported_like_any_model(report):
    assert list(report.metrics("summary")["strict"]) == ["_my__tree_", "sklearn.naive_bayes.GaussianNB", "fcnn"]
    accuracy = report.metrics("sklearn.naive_bayes.GaussianNB")["strict"]["accuracy"]
    assert report.row(r"sklearn.naive_bayes.GaussianNB")[0].startswith(f"{accuracy:.1%}")
    assert report.table("accuracy").set_index("model").accuracy["strict sklearn.naive_bayes.GaussianNB"] == accuracy
    assert "DecisionTreeClassifier(max_depth=2)" in report.section("The classifiers' methods")


def test_the_metrics_say_what_made_them(report):
    data = report.metrics("data")
    assert (data["format"], data["version"], data["made_from"]) == (3, vr.__version__, {"library": "abc"})


def test_the_stage_itself_lists_what_it_wrote(report):
    listed = (report.root / "metrics/written.txt").read_text().splitlines()
    assert {*listed, "metrics/written.txt"} == report.files().keys()


def test_the_bytes_repeat_with_more_workers_another_processor_and_a_users_own_style(report):
    before = report.files("metrics", "plots", "data/report")
    (report.root / "matplotlibrc").write_text("font.size: 30\nsvg.fonttype: path\n")
    (report.root / "params.yaml").write_text("run: {workers: 3}")
    env = os.environ | another_processor() | {"PYTHONPATH": str(ROOT), "PYTHONHASHSEED": "7", "SOURCE_DATE_EPOCH": "1"}
    subprocess.run([sys.executable, "-m", "stages.report"], cwd=report.root, env=env, check=True)
    assert report.files("metrics", "plots", "data/report") == before
    assert max(map(len, report.files().values())) < 60_000
