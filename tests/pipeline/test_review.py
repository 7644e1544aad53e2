"""`veracity compare` judges only results that are those of their own parameters and code."""

import json
import os
import shutil
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement


def verdicts(project, *revisions):
    changes, warnings = project.compare(*revisions)
    return {change["verdict"] for change in changes.values()} - {None}, warnings


def edit_a_command(project):
    project.write("dvc.yaml", project.read("dvc.yaml").replace("train_cv ${item}", "train_cv linear"))


def edit_a_score(project):
    summary = json.loads(project.read("metrics/summary.json"))
    summary["strict"]["lstm"] = 0.99
    (project.path / "metrics/summary.json").write_text(json.dumps(summary, indent=2))


def run_one_stage(project):
    project.set(strict={"frames": 30})
    project.run("dvc", "repro", "--single-item", "plan", "clean")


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
        (plan_only, "older than bdr.alpha"),
        (edit_a_command, "older than the cmd of train_cv in dvc.yaml"),
        (lambda project: project.append("requirements.txt", "numpy==99\n"), "older than requirements.txt"),
    ],
)
def test_stale_or_edited_results_get_no_verdict(project, edit, reason):
    edit(project)
    found, message = verdicts(project)
    assert found == {"not comparable"}
    assert reason in message
    project.commit()
    assert verdicts(project, "HEAD~", "HEAD")[0] == {"not comparable"}
    assert reason in project.veracity("compare", "HEAD~", "HEAD")


def test_another_spelling_of_a_number_and_more_workers_leave_the_results_current(project):
    project.set(fcnn={"learning_rate": "6e-3"})
    assert "No parameter changed" in project.veracity("compare")
    project.set(run={"workers": 2})
    assert verdicts(project) == ({"unchanged"}, "")


def test_a_changed_study_yaml_makes_results_stale_and_is_shown_key_by_key(analysis):
    analysis.append("study.yaml", "# a comment\n")
    assert verdicts(analysis) == ({"unchanged"}, "")
    analysis.append("study.yaml", "exclude: {who: [Marrowgate]}\n")
    assert "older than study.yaml" in verdicts(analysis)[1]
    analysis.commit()
    page = analysis.veracity("compare", "HEAD~", "HEAD")
    assert "older than study.yaml" in page
    assert "| study.yaml | HEAD\\~ | HEAD |\n| --- | --- | --- |\n| exclude.who |  | " in page
    analysis.run("dvc", "repro")
    changes, warnings = analysis.compare("HEAD~")
    assert (changes["data.observers"]["old"], changes["data.observers"]["new"], warnings) == (5, 4, "")
    assert changes["strict.scored"]["verdict"] == "changed"


def test_a_label_from_another_column_or_another_onset_never_shares_a_row_of_sizes(analysis):
    def sharing_a_row(**changes):
        analysis.write("study.yaml", yaml.safe_dump(settings | changes))
        return {name for name, row in analysis.compare()[0].items() if None not in (row["old"], row["new"])}

    settings = yaml.safe_load(analysis.read("study.yaml"))
    assert "effect.size" in sharing_a_row(columns=settings["columns"] | {"label": ["kind"]})
    assert "effect.size" not in sharing_a_row(epochs={"onset_ms": 100})
    relabelled = sharing_a_row(columns=settings["columns"] | {"label": "answer"})
    assert not [name for name in relabelled if name.startswith("effect.")]


def test_the_documented_steps_settle_a_conflict_in_the_lock(analysis):
    analysis.run("git", "branch", "other")
    for changes in ({"effect": {"baseline": "none"}}, {"linear": {"bins": 5}}):
        analysis.run("git", "switch", "--quiet", "other" if "effect" in changes else "-")
        analysis.set(**changes)
        analysis.run("dvc", "repro")
        analysis.commit()
    assert "conflict in dvc.lock" in analysis.run("git", "merge", "other", fails=True).stdout
    analysis.run("git", "rm", "-rqf", "dvc.lock", "metrics", "plots", ".plots")
    assert analysis.stages_run_by("dvc", "repro") == {"report"}
    analysis.commit()
    assert verdicts(analysis) == ({"unchanged"}, "")


@pytest.mark.skipif(os.name == "nt", reason="the workflow runs on Linux")
def test_the_workflow_passes_on_a_first_pull_request_and_fails_on_stale_results(analysed, project_at, tmp_path):
    runner = project_at(tmp_path / "runner")
    project_at(tmp_path).run("git", "clone", "--quiet", analysed.path, runner.path)
    bin_folder = environment_with(["numpy", "pydantic", "pyyaml", "scipy", "pip"], tmp_path / "python")
    summary = tmp_path / "summary.md"
    del runner.env["PYTHONPATH"]
    runner.env |= {
        "PATH": os.pathsep.join([str(bin_folder), str(Path(shutil.which("git")).parent), os.defpath]),
        "PIP_NO_INDEX": "1",
        "GITHUB_STEP_SUMMARY": str(summary),
        "BASE": "HEAD~",
        "HEAD": "HEAD",
    }
    steps = yaml.safe_load(runner.read(".github/workflows/compare.yml"))["jobs"]["compare"]["steps"]
    install, compare = (step["run"] for step in steps if "run" in step)
    runner.run("bash", "-e", "-c", install)
    runner.run("bash", "-e", "-c", compare)
    assert "these are the first" in summary.read_text()
    assert "| effect.verdict |" in summary.read_text()
    runner.set(clean={"padding_ms": 1})
    runner.commit()
    assert "older than clean.padding_ms" in runner.run("bash", "-e", "-c", compare, fails=True).stderr


def environment_with(names, folder):
    """A virtual environment that has only these libraries and theirs, as links, so that nothing is downloaded."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    while names:
        library = distribution(names.pop())
        needed = map(Requirement, library.requires or ())
        names += [each.name for each in needed if not each.marker or each.marker.evaluate({"extra": ""})]
        for top in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(library.locate_file(top))
    (folder / "bin/pip").write_text('#!/bin/sh\nexec python -m pip "$@"\n')
    (folder / "bin/pip").chmod(0o755)
    return folder / "bin"
