"""`veracity compare` judges only results that are those of their own parameters and code."""

import json
import re
import sys

import pytest
import yaml

from tests.helpers import ROOT


def verdicts(project, *revisions):
    result = project.run("veracity", "compare", "--json", *revisions)
    return {change["verdict"] for change in json.loads(result.stdout)} - {None}, result.stderr


def edit_a_score(project):
    summary = json.loads(project.read("metrics/summary.json"))
    summary["strict"]["lstm"] = 0.99
    (project.path / "metrics/summary.json").write_text(json.dumps(summary, indent=2))


def run_one_stage(project):
    project.set(strict={"frames": 30})
    project.run("dvc", "repro", "clean")


def plan_only(project):
    project.set(bdr={"alpha": 0.5})
    project.run("dvc", "repro", "plan")


def skip_the_training(project):
    project.set(linear={"bins": 1})
    project.run("dvc", "repro", "--single-item", "plan", "report")


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (edit_a_score, "metrics/ is not as the pipeline wrote it"),
        (lambda project: project.set(bdr={"alpha": 0.5}), "the metrics are older than bdr.alpha."),
        (lambda project: project.append("src/veracity/nn/loop.py", "# edited\n"), "older than the code"),
        (lambda project: project.append("plots/effect.csv", "0\n"), "plots/ is not as"),
        (run_one_stage, "older than data/clean"),
        (skip_the_training, "a stage has not run since"),
        (plan_only, "older than params.yaml"),
    ],
)
def test_stale_or_edited_results_get_no_verdict(project, edit, reason):
    edit(project)
    found, message = verdicts(project)
    assert found == {"not comparable"}
    assert reason in message
    project.commit()
    assert verdicts(project, "HEAD~", "HEAD")[0] == {"not comparable"}
    assert reason in project.run("veracity", "compare", "HEAD~", "HEAD").stdout


def test_another_spelling_of_a_number_and_more_workers_leave_the_results_current(project):
    project.set(fcnn={"learning_rate": "6e-3"})
    assert "No parameter changed" in project.run("veracity", "compare").stdout
    project.set(run={"workers": 2})
    assert verdicts(project) == ({"within noise"}, "")


def test_the_workflow_installs_all_that_comparing_imports(finished):
    steps = yaml.safe_load((ROOT / "src/veracity/cli/compare.yml").read_text())["jobs"]["compare"]["steps"]
    assert "pip install numpy pydantic pyyaml scipy\n" in steps[2]["run"]
    log = finished.run(
        sys.executable, "-X", "importtime", "-c", "from veracity.cli.main import main; main(['compare'])"
    ).stderr
    loaded = set(re.findall(r"\| +(\w+)$", log, re.MULTILINE))
    assert "scipy" in loaded
    assert not loaded & {"pandas", "pyarrow", "sklearn", "dvc", "matplotlib", "jinja2", "joblib", "numba", "ruamel"}
