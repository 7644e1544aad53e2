"""A project made by `veracity init --study`: its study.yaml, its recordings, and a colleague's copy of both."""

import contextlib
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from stages import ingest
from tests.helpers import needs_links
from veracity import VeracityError
from veracity.params import Params
from veracity.recordings import Listing


@pytest.fixture
def copy(study, tmp_path):
    """The same recordings at another path, under another name, and without their study.yaml."""
    folder = shutil.copytree(study, tmp_path / "their données")
    (folder / "study.yaml").unlink()
    (folder / ".DS_Store").write_text("litter")
    return folder


def test_init_commits_a_copy_of_study_yaml_and_trains_no_network(analysed, study):
    assert analysed.run("git", "show", "HEAD~:study.yaml").stdout == (study / "study.yaml").read_text()
    assert not [stage for stage in analysed.first_stages if "lstm" in stage or "fcnn" in stage]
    assert "LSTM" not in analysed.read("metrics/report.md")


def test_init_drafts_a_study_yaml_and_keeps_one_that_is_there(project_at, tmp_path):
    (tmp_path / "study").mkdir()
    rows = "".join(f"ann,{trial},{time},3.{trial}\n" for trial in (1, 2) for time in range(0, 1000, 20))
    (tmp_path / "study/samples.csv").write_text(f"subject,trial,time_ms,pupil\n{rows}")
    place = project_at(tmp_path)
    place.write("second/study.yaml", "# mine\n")
    for name in ("first", "second"):
        place.veracity("init", name, "--study", "study")
        assert not project_at(tmp_path / name).changed_files()
    assert yaml.safe_load(place.read("first/study.yaml"))["layout"] == "table"
    assert place.read("second/study.yaml") == "# mine\n"
    assert [path.name for path in (tmp_path / "study").iterdir()] == ["samples.csv"]


def test_recordings_within_the_project_stay_out_of_git(project_at, study, tmp_path):
    project = project_at(tmp_path)
    shutil.copytree(study, tmp_path / "my [study]")
    project.veracity("init", ".", "--study", "my [study]")
    assert not project.changed_files()
    project.plan()


@needs_links
@pytest.mark.parametrize(("given", "data_dir"), [("raw", "../raw"), ("{}/analysis/raw", "raw")])
def test_a_project_and_a_link_to_its_recordings_can_move_together(project_at, study, copy, tmp_path, given, data_dir):
    author = project_at(tmp_path / "author")
    (author.path / "analysis").mkdir(parents=True)
    (author.path / "analysis" / data_dir).symlink_to(study, target_is_directory=True)
    author.veracity("init", "analysis", "--study", given.format(author.path))
    project_at(author.path / "analysis").plan()
    moved = project_at(author.path.rename(tmp_path / "colleague") / "analysis")
    planned = moved.contents("data/plan")
    (moved.path / data_dir).unlink()
    (moved.path / data_dir).symlink_to(copy, target_is_directory=True)
    moved.plan()
    assert moved.contents("data/plan") == planned
    assert yaml.safe_load(moved.read("params.yaml"))["data"]["dir"] == data_dir
    assert not moved.changed_files()


def test_a_missing_git_is_called_that(project_at, tmp_path, monkeypatch):
    project = project_at(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SystemExit, match="git is not installed"):
        project.veracity("init", ".")
    assert not project.contents(".")


def test_a_colleague_with_the_recordings_elsewhere_finds_git_clean(analysed, project_at, study, copy, tmp_path):
    colleague = project_at(tmp_path / "clone")
    project_at(tmp_path).run("git", "clone", "--quiet", analysed.path, colleague.path)
    author = study.rename(study.with_name("out of reach"))
    try:
        assert "veracity locate FOLDER" in colleague.plan(fails=True).stderr
        colleague.veracity("locate", copy)
        assert {"ingest", "effect", "save_model", "report"} <= colleague.stages_run_by("dvc", "repro")
        assert not colleague.changed_files()
        # A copy of the project finds the recordings too, and what was parsed of them.
        (parsed,) = (colleague.path / "data/.parsed").iterdir()
        before = parsed.stat()
        colleague.append("study.yaml", "exclude: {observer: [Marrowgate]}\n")
        assert "of 4 observers" in colleague.run("dvc", "exp", "run", "--temp", "ingest").stdout
        assert list(parsed.parent.iterdir()) == [parsed]
        assert parsed.stat().st_ino == before.st_ino  # not written anew
        assert parsed.stat().st_mtime_ns > before.st_mtime_ns  # but marked as used
    finally:
        author.rename(study)
    assert colleague.run("git", "grep", "-lF", study.parent.name).stdout == "params.yaml\n"


def test_another_data_dir_is_read_as_given_and_by_the_projects_study_yaml(analysis, study, copy, tmp_path):
    analysis.veracity("locate", copy)
    other = shutil.copytree(study, tmp_path / "second wave")
    (other / "study.yaml").write_text("layout: eyelink\n")
    analysis.set(data={"dir": str(other)})
    assert "data.study: null reads that one" in analysis.plan().stderr
    assert str(other) in analysis.veracity("locate")
    assert json.loads(analysis.read("data/plan/report.json"))["settings"]["data"]["dir"] == "second wave"


def test_a_study_yaml_in_the_project_that_is_not_read_is_named(analysis):
    analysis.set(data={"study": None})
    assert "To read it, set data.study: study.yaml" in analysis.plan().stderr


@needs_links
def test_the_plan_sees_a_file_behind_a_link_and_names_a_dangling_one(analysis, copy, tmp_path):
    def planned():
        warnings = analysis.plan().stderr
        return analysis.read("data/plan/ingest.json"), warnings

    (tmp_path / "raw").mkdir()
    (copy / "linked").symlink_to(tmp_path / "raw", target_is_directory=True)
    (tmp_path / "raw/loop").symlink_to(copy, target_is_directory=True)
    committed = analysis.read("data/plan/ingest.json")
    analysis.veracity("locate", copy)
    assert planned() == (committed, "")
    (tmp_path / "raw/late.csv").write_text("more")
    with_another, _ = planned()
    assert "older than the files in the study's folder" in analysis.compare()[1]
    (copy / "lost.csv").symlink_to(tmp_path / "nowhere")
    with_a_link, warnings = planned()
    assert len({committed, with_another, with_a_link}) == 3
    assert "lost.csv (it is a link to nothing)" in warnings


@pytest.mark.parametrize("moment", ["before", "while"])
@pytest.mark.parametrize("name", ["late.txt", "samples.csv", "study.yaml"])
def test_a_file_that_changes_after_the_plan_fails_ingest(analysis, copy, monkeypatch, moment, name):
    def change():
        with ((analysis.path if name == "study.yaml" else copy) / name).open("a") as file:
            file.write("tracker: another\n")

    analysis.veracity("locate", copy)
    shutil.rmtree(analysis.path / "data/ingest")
    if moment == "before":
        change()
    else:
        monkeypatch.setattr(ingest, "save_study", lambda *_: change())
    with contextlib.chdir(analysis.path), pytest.raises(VeracityError, match="changed during this run"):
        ingest.main(Params(json.loads(Path("data/plan/ingest.json").read_text())["settings"]))
    assert not (analysis.path / "data/ingest").exists()


def test_a_changed_question_reruns_only_what_answers_it(analysis):
    run = ["dvc", "exp", "run", "-S", "+questions.raw.baseline=none"]
    assert analysis.stages_run_by(*run) == {"effect", "robustness", "report"}
    assert "questions.raw.label.verdict" in analysis.run("dvc", "exp", "show", "--csv").stdout
    assert analysis.compare()[0]["questions.raw.verdict"]["old"] is None
    assert not analysis.run("dvc", "plots", "diff").stderr


def test_a_study_with_no_label_gets_its_verdict_and_nothing_is_trained(analysis):
    settings = yaml.safe_load(analysis.read("study.yaml"))
    settings["columns"]["variables"] = [settings["columns"].pop("label")]
    analysis.write("study.yaml", yaml.safe_dump(settings))
    analysis.set(effect={"formula": "kind"})
    analysis.run("dvc", "repro")
    summary = json.loads(analysis.read("metrics/summary.json"))
    assert (list(summary), list(summary["effect"])) == (["data", "effect"], ["kind"])
    assert list(analysis.contents("data/model")) == ["data/model/NOT_SAVED.txt"]
    assert not [name for name in analysis.contents("data/results") if name.endswith(".npz")]
    for path in (analysis.path / "plots").rglob("*.csv"):
        assert pd.read_csv(path).notna().any().all(), path.name
    assert not analysis.run("dvc", "plots", "diff").stderr
    assert analysis.compare()[1] == ""


def test_a_folder_that_cannot_be_listed_is_named_and_changes_the_hash(copy, tmp_path, monkeypatch):
    (copy / "locked").mkdir()
    readable = Listing.of(copy, with_settings=True)
    iterdir = Path.iterdir

    def refusing(folder):  # as permissions do, for anyone but root
        if folder.name == "locked":
            raise PermissionError(13, "Permission denied")
        return iterdir(folder)

    monkeypatch.setattr(Path, "iterdir", refusing)
    listing = Listing.of(copy, with_settings=True)
    assert listing.unreadable == {"locked": "permission denied"}
    assert listing.hash(tmp_path) != readable.hash(tmp_path)
