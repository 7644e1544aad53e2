"""A stage reruns when its file in data/plan changes: here is what changes which."""

import json
import sys

import pytest


def replanned(project, finished):
    project.run(sys.executable, "-m", "stages.plan")
    before, after = finished.contents("data/plan"), project.contents("data/plan")
    return {name.removeprefix("data/plan/").removesuffix(".json") for name in after if after[name] != before[name]}


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("models/lstm_bdr.py", {"train_cv@lstm_bdr"}),
        ("nn/bdr.py", {"train_cv@lstm_bdr"}),
        ("models/fcnn.py", {"train_cv@fcnn", "prune_sweep"}),
        ("models/linear.py", {"train_cv@linear", "audit"}),
        ("models/deep_lstm.py", set()),
        ("models/__init__.py", set()),
        ("report/style.py", set()),
        ("ingest/read.py", {"ingest"}),
    ],
)
def test_editing_a_file_reruns_only_the_stages_that_use_it(project, finished, file, stages):
    project.append(f"src/veracity/{file}", "# a comment\n")
    assert replanned(project, finished) == stages | {"report"}


@pytest.mark.parametrize(
    ("changes", "stages"),
    [
        ({"reshape": {"window": 20}}, {"train_cv@lstm", "train_cv@lstm_bdr", "prune_sweep", "audit", "report"}),
        ({"deep_lstm": {"hidden": 5}}, {"report"}),
        ({"effect": {"permutations": 999}}, {"effect", "report"}),
        ({"fcnn": {"learning_rate": "6e-3"}, "run": {"workers": 2}}, set()),
    ],
)
def test_a_parameter_reruns_only_the_stages_that_read_it(project, finished, changes, stages):
    project.set(**changes)
    assert replanned(project, finished) == stages


@pytest.mark.parametrize("stage", ["ingest", "clean", "effect", "train_cv@fcnn", "prune_sweep", "audit", "save_model"])
def test_a_stages_plan_has_every_module_that_it_loads(project, stage):
    script, *arguments = stage.split("@")
    command = [sys.executable, "-X", "importtime", "-m", f"stages.{script}", *arguments]
    loaded = {line.rpartition("|")[2].strip() for line in project.run(*command).stderr.splitlines()}
    modules = {name for name in loaded if (project.path / "src" / f"{name.replace('.', '/')}.py").is_file()}
    assert "veracity.params" in modules
    assert modules <= set(json.loads(project.read(f"data/plan/{stage}.json"))["code"])
