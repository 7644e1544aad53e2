"""What earlier releases left in users' repositories: their metrics can be compared, and their projects upgraded."""

import json
import shutil

import pytest
import yaml

import veracity as vr
from tests.helpers import ROOT
from veracity.params import Params, defaults

STORED = ROOT / "tests/saved/stored"
RUNS = {1: STORED / "run", 2: STORED / "format_2/run", 3: STORED / "format_3/run"}


def commit_stored_run(project, folder):
    for old in ("metrics", "plots"):
        shutil.rmtree(project.path / old, ignore_errors=True)
    # With their old times, git on Windows would miss a change that keeps a file's size.
    shutil.copytree(folder, project.path, copy_function=shutil.copyfile, dirs_exist_ok=True)
    (project.path / "lock.yaml").replace(project.path / "dvc.lock")  # stored under a name that DVC ignores
    project.run("git", "init", "--quiet")
    project.commit()


@pytest.mark.parametrize("folder", RUNS.values())
def test_a_stored_run_is_current_and_the_same_as_itself(project_at, tmp_path, folder):
    project = project_at(tmp_path)
    commit_stored_run(project, folder)
    changes, warnings = project.compare("HEAD", "HEAD")
    assert (changes["strict.linear"]["verdict"], warnings) == ("unchanged", "")
    with pytest.raises(SystemExit, match="nowhere is no commit"):
        project.compare("nowhere")


def test_format_2_can_be_compared_with_format_1(project_at, tmp_path):
    project = project_at(tmp_path)
    commit_stored_run(project, RUNS[1])
    commit_stored_run(project, RUNS[2])
    changes, warnings = project.compare("HEAD~", "HEAD")
    assert (changes["effect.verdict"]["old"], warnings) == (None, "")
    assert changes["strict.linear"]["old"] == 0.8449


def test_format_3_shows_each_term_and_shares_no_row_with_format_2s_other_contrast(project_at, tmp_path):
    project = project_at(tmp_path)
    commit_stored_run(project, RUNS[2])
    commit_stored_run(project, RUNS[3])
    changes, warnings = project.compare("HEAD~", "HEAD")
    summary = json.loads(project.read("metrics/summary.json"))
    assert list(summary["effect"]) == ["load", "group", "load:group"]
    for term, finding in summary["effect"].items():
        size = changes[f"effect.{term}.size"]
        low, high = changes[f"effect.{term}.interval"]["new"]
        assert (size["old"], size["new"]) == (None, finding["size"])
        assert low < size["new"] < high
    assert changes["effect.load.windows"]["new"]
    assert (changes["effect.label.size"]["new"], changes["questions.slow.verdict"]["new"]) == (None, "effect")
    assert not warnings


def test_the_stored_study_yaml_with_facts_variables_and_events_is_read_as_it_says():
    study = vr.read_study(STORED / "format_3/study", rate=20)
    assert (len(study), study.variables) == (80, ("load", "group", "response"))
    assert (study.fact("pupil.unit"), study.fact("missing"), study.fact("tracker")) == ("mm", [9999], "A simulator")
    assert set(study.trials["response"]) == {500, 600, 700}
    assert study.samples()["left"].max() < 6
    effect = vr.find_effect(study, {"effect.formula": "load * group", "effect.window_ms": [700, 950]})
    assert effect.terms["load"].size == pytest.approx(-0.2, abs=0.03)  # as it was planted


@pytest.fixture(params=[1, 2])
def old_project(project_at, tmp_path, request):
    """With the files by which each release's `veracity init` differed from today's, and some of the user's own."""
    project = project_at(tmp_path)
    project.write("dvc.yaml", "stages:\n  plan: {cmd: python -m stages.plan}\n  mine: {cmd: Rscript mine.R}\n")
    project.write(".gitignore", "/data/\n__pycache__/\n/secrets/\n")
    project.write("stages/__init__.py", "# the release's\n")
    project.write("stages/mine.py", "# the user's\n")
    project.write("src/mine.py", "# the user's\n")
    if request.param == 1:
        for name in ("src/veracity/__init__.py", "stages/clean.py", "stages/models/lstm/reads.yaml"):
            project.write(name, "# a copy of the release\n")
    else:
        project.write("requirements.txt", "./wheels/pupil_veracity-0.1.9-py3-none-any.whl\nxgboost==3\n")
    commit_stored_run(project, RUNS[request.param])
    return project


def test_upgrading_keeps_all_that_is_the_users(old_project):
    before = Params.read(old_project.path / "params.yaml")
    old_project.veracity("upgrade")
    after = Params.read(old_project.path / "params.yaml")
    assert list(after) == list(defaults())
    assert [after[key] for key in ("demo", "cv", "lstm")] == [before[key] for key in ("demo", "cv", "lstm")]
    assert "mine" in yaml.safe_load(old_project.read("dvc.yaml"))["stages"]
    assert "/secrets/" in old_project.read(".gitignore")
    assert sorted(old_project.contents("src", "stages")) == ["src/mine.py", "stages/__init__.py", "stages/mine.py"]
    assert old_project.read("requirements.txt").count(".whl") == 1
    old_project.plan()  # the parameters are valid, and the old results are not taken for the user's own files
    assert "in step" in old_project.veracity("upgrade")


def test_upgrading_refuses_to_lose_what_is_not_committed(old_project):
    old_project.append("dvc.yaml", "# edited\n")
    old_project.write("src/veracity/my_model.py", "# never committed\n")
    before = old_project.contents("src", "stages", "metrics", "plots"), old_project.changed_files()
    with pytest.raises(SystemExit, match=r"dvc\.yaml, src/veracity/my_model\.py, which git could not restore"):
        old_project.veracity("upgrade")
    assert (old_project.contents("src", "stages", "metrics", "plots"), old_project.changed_files()) == before
