"""A stage reruns when its file in data/plan changes: here is what changes which."""

import json
import sys

import pytest


def replanned(project, finished):
    project.plan()
    before, after = finished.contents("data/plan"), project.contents("data/plan")
    return {name.removeprefix("data/plan/").removesuffix(".json") for name in after if after[name] != before[name]}


def loaded_by(project, stage):
    log = project.run(sys.executable, "-X", "importtime", "-m", "stages", *stage.split("@")).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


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
        ("ingest/read.py", {"ingest", "save_model"}),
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
        ({"effect": {"permutations": 999}}, {"effect", "robustness", "report"}),
        ({"questions": {"raw": {"baseline": "none"}}}, {"effect", "robustness", "report"}),
        ({"robustness": {"vary": {"clean.padding_ms": [0, 50]}}}, {"robustness", "report"}),
        ({"normalize": {"method": "observer"}}, {"normalize", "save_model", "report"}),
        ({"fcnn": {"learning_rate": "6e-3"}, "run": {"workers": 2}}, set()),
    ],
)
def test_a_parameter_reruns_only_the_stages_that_read_it(project, finished, changes, stages):
    project.set(**changes)
    assert replanned(project, finished) == stages


@pytest.mark.parametrize("stage", ["ingest", "clean", "effect", "train_cv@fcnn", "prune_sweep", "audit", "save_model"])
def test_a_stages_plan_has_every_module_that_it_loads(project, stage):
    loaded = loaded_by(project, stage)
    modules = {name for name in loaded if (project.path / "src" / f"{name.replace('.', '/')}.py").is_file()}
    assert "veracity.params" in modules
    assert modules <= set(json.loads(project.read(f"data/plan/{stage}.json"))["code"])


def test_another_version_of_a_library_reruns_everything(project, finished):
    project.append("requirements.txt", "# a comment\n")
    assert replanned(project, finished) == set()
    project.append("requirements.txt", "numpy==99\n")
    assert replanned(project, finished) >= {"ingest", "clean", "effect", "train_cv@lstm", "report"}


def test_with_no_models_the_classifiers_stages_import_no_library(project):
    project.set(models=[])
    project.plan()
    for stage in ("normalize", "reshape", "prune_sweep", "audit", "save_model"):
        assert not loaded_by(project, stage) & {"numpy", "pydantic"}
    assert "lists no models" in project.read("data/model/NOT_SAVED.txt")


def test_a_plan_with_nothing_changed_imports_no_library(analysis):
    assert not loaded_by(analysis, "plan") & {"numpy", "pydantic", "yaml"}
