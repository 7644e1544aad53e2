"""A researcher's own table, through a project laid out from a built wheel."""

import csv
import io
import json
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import yaml

import veracity
from tests.helpers import ROOT


@pytest.fixture(scope="module")
def experiment(project_at, study, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("installed")
    project_at(ROOT).run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", scratch)
    zipfile.ZipFile(next(scratch.glob("*.whl"))).extractall(scratch / "site")
    project = project_at(tmp_path_factory.mktemp("project"))
    project.env["PYTHONPATH"] = str(scratch / "site")
    project.run("veracity", "init", ".")
    project.site = scratch / "site"
    project.shrink(models=["fcnn", "stacked_lda"], cv={"protocols": ["strict"]})
    before = project_at(study).contents(".")
    project.run("dvc", "exp", "run", "--name", "mine", "-S", f"data.dir='{study}'")
    assert project_at(study).contents(".") == before
    return project


def test_no_observers_name_or_value_reaches_a_git_ref(experiment, study):
    names = experiment.run("git", "log", "--all", "--name-only", "--format=").stdout.split()
    assert "metrics/report.md" in names
    assert not [name for name in names if name.startswith("data/") or Path(name).name == "samples.csv"]
    history = experiment.run("git", "log", "--all", "--patch").stdout
    samples = pd.read_csv(study / "samples.csv", dtype=str)
    secrets = [*samples.who.unique(), *samples.l.dropna()[::20]]
    assert not [secret for secret in secrets if re.search(rf"(?<![\d.]){re.escape(secret)}(?!\d)", history)]
    assert "Quillfeather" in experiment.read("data/report/observers.csv")


def test_names_stay_text_in_every_page_and_csv(experiment, study):
    report = experiment.read("metrics/report.md")
    assert "<b>" not in report
    assert all(name in report for name in ("&lt;b&gt;", r"\$a\|b\$"))
    assert re.search(r"(?m)^\| \\\*\w+\\\* \|", report), "the stimuli that miss most are named, between their stars"
    predictions = experiment.run("veracity", "predict", "data/model", study).stdout
    for table in (predictions, experiment.read("data/report/observers.csv")):
        cells = {cell for row in csv.reader(io.StringIO(table)) for cell in row}
        assert "'=1+1" in cells
        assert not [cell for cell in cells if cell.startswith("=")]


def test_predict_needs_no_labels_and_states_the_held_out_score(experiment, study, tmp_path):
    unlabelled = shutil.copytree(study, tmp_path / "new")
    settings = yaml.safe_load((study / "study.yaml").read_text())
    del settings["columns"]["label"]
    (unlabelled / "study.yaml").write_text(yaml.safe_dump(settings))
    with_labels, without = (experiment.run("veracity", "predict", "data/model", each) for each in (study, unlabelled))
    assert without.stdout == with_labels.stdout
    saved = yaml.safe_load(experiment.read("params.yaml"))["save"]["model"]
    assert f"{json.loads(experiment.read('metrics/summary.json'))['strict'][saved]:.4f}" in without.stderr


def test_init_overwrites_nothing(project_at, tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    assert "already has params.yaml" in project_at(tmp_path).run("veracity", "init", ".", fails=True).stderr
    assert project_at(tmp_path).contents(".") == {"params.yaml": b"mine"}


def test_a_project_holds_no_library_and_follows_the_installed_one(experiment):
    assert [name for name in experiment.run("git", "ls-files").stdout.split() if name.endswith(".py")] == [
        "stages/__init__.py"
    ]
    assert f"pupil-veracity {veracity.__version__}" in experiment.read("requirements.txt")
    assert json.loads(experiment.read("metrics/data.json"))["version"] == veracity.__version__
    experiment.commit()
    assert "No verdict" not in experiment.run("veracity", "compare", "HEAD~", "HEAD").stdout
    with (experiment.site / "veracity/models/fcnn.py").open("a") as upgraded:
        upgraded.write("# a later release\n")
    assert "other code than" in experiment.run("veracity", "compare", "--check", "HEAD~", "HEAD", fails=True).stderr
    params = yaml.safe_load(experiment.read("params.yaml"))
    del params["linear"]  # as if the release had added it
    (experiment.path / "params.yaml").write_text(yaml.safe_dump(params))
    assert experiment.stages_run_by("dvc", "repro") == {"train_cv@fcnn", "prune_sweep", "report"}
