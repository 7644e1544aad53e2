"""The pipeline through DVC, as users run it."""

import csv
import io
import json
import os
import shutil
import signal
import subprocess
import time

import psutil
import pytest
import yaml


def test_a_second_run_does_nothing_and_a_forced_one_on_two_workers_gives_the_same_bytes(finished, project):
    assert finished.stages_run_by("dvc", "repro") == set()
    project.set(run={"workers": 2})
    assert project.stages_run_by("dvc", "repro") == set()
    assert project.stages_run_by("dvc", "repro", "--force") >= {"demo", "train_cv@lstm", "report"}
    assert project.contents("data", "metrics", "plots") == finished.contents("data", "metrics", "plots")


def test_the_summary_holds_the_accuracies_and_nothing_else(finished):
    summary, models = (
        json.loads(finished.read("metrics/summary.json")),
        yaml.safe_load(finished.read("params.yaml"))["models"],
    )
    assert list(summary) == ["data", "strict", "paper"]
    assert (summary["data"], list(summary["strict"]), list(summary["paper"])) == (
        "demo",
        models,
        [*models, "length_only"],
    )
    assert "Simulated data" in finished.read("metrics/report.md")


def test_changing_alpha_retrains_one_model_and_going_back_trains_nothing(project):
    before = project.contents("metrics", "plots")
    experiment = "dvc", "exp", "run", "--name", "lower", "-S", "bdr.alpha=0.1"
    assert project.stages_run_by(*experiment) == {"train_cv@lstm_bdr", "report"}
    table = project.run("veracity", "compare", "HEAD", "lower").stdout
    assert "| bdr.alpha | 0.8 | 0.1 |" in table
    changes = {each["metric"]: each for each in json.loads(project.run("veracity", "compare", "--json").stdout)}
    assert changes["paper.lstm"]["verdict"] == "within noise"
    assert changes["audit.p_value"]["verdict"] is None
    assert not project.run("dvc", "plots", "diff").stderr
    assert project.stages_run_by("dvc", "exp", "run", "-S", "bdr.alpha=0.8") == {"report"}
    assert project.contents("metrics", "plots") == before


def test_compare_says_when_a_parameter_has_not_been_run(project):
    assert "dvc repro" not in project.run("veracity", "compare").stdout
    project.set(bdr={"alpha": 0.5})
    assert "the metrics are older than bdr.alpha." in project.run("veracity", "compare").stdout


def test_a_temp_run_uses_its_own_copy_of_the_code(project):
    with (project.path / "src/veracity/report/page.py").open("a") as page:
        page.write("\nprint('report code from', __file__)\n")
    output = project.run("dvc", "exp", "run", "--temp", "-S", "bdr.alpha=0.9").stdout
    assert [line.split("'")[1] for line in output.splitlines() if "Running stage" in line] == [
        "train_cv@lstm_bdr",
        "report",
    ]
    assert f"report code from {project.path.resolve() / '.dvc/tmp/exps'}" in output


def test_other_models_and_one_protocol_leave_no_stale_file(project):
    deep = {"epochs": 1, "hidden": 4, "strict_splits": 1}
    pruning = {"methods": {"deep_lstm": ["retrain", "least_squares"]}}
    saving = {"model": "lstm", "prune": "least_squares"}
    cv = {"protocols": ["strict"], "flip_labels": 0.2}
    project.set(
        models=["deep_lstm", "lstm_robust"], deep_lstm=deep, prune=pruning, save=saving, cv=cv, audit={"model": "fcnn"}
    )
    project.run("dvc", "repro")
    assert list(json.loads(project.read("metrics/summary.json"))) == ["data", "strict"]
    assert list(json.loads(project.read("metrics/prune.json"))["strict"]["deep_lstm"]) == ["retrain", "least_squares"]
    assert not {"metrics/lstm.json", "metrics/lstm_bdr.json", "plots/errors.png"} & set(
        project.contents("metrics", "plots")
    )
    assert not project.run("dvc", "plots", "show").stderr
    rows = list(csv.DictReader(io.StringIO(project.run("veracity", "predict", "data/model", "data/demo").stdout)))
    assert sum(row["level"] == "stimulus" for row in rows) == 8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("+bdr.alpah=1", "params.yaml: bdr.alpah is not a known setting"),
        ("strict.frames=9999", "are shorter than strict.frames"),
        ("data.dir=no/such/folder", "no/such/folder"),
        ("models=[lstmm]", "lstmm"),
    ],
)
def test_a_bad_parameter_gives_one_message(project, change, message):
    assert message in project.run("dvc", "exp", "run", "-S", change, fails=True).stderr


def test_a_study_that_git_would_see_is_refused(project):
    (project.path / "mine").mkdir()
    for name, content in project.contents("data/demo").items():
        (project.path / "mine" / name.rsplit("/", 1)[1]).write_bytes(content)
    assert "not ignored by git" in project.run("dvc", "exp", "run", "-S", "data.dir=mine", fails=True).stderr
    assert "mine/" not in project.run("git", "log", "--all", "--name-only").stdout


@pytest.mark.skipif(os.name == "nt", reason="Windows has no process groups to send Ctrl-C to")
def test_ctrl_c_leaves_no_process_and_no_output_that_passes_for_finished(project):
    project.set(lstm={"epochs": 100_000}, cv={"repeats": 100}, run={"workers": 2})
    options = {
        "cwd": project.path,
        "env": project.env,
        "stderr": subprocess.PIPE,
        "text": True,
        "start_new_session": True,
    }
    # As in a terminal: a test run that was started in the background would pass on an ignored SIGINT.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(["dvc", "repro", "train_cv@lstm"], **options) as dvc:
        try:
            assert "lstm, strict" in dvc.stderr.read(15), "the progress bar shows that fits are under way"
            children = psutil.Process(dvc.pid).children(recursive=True)
        finally:
            os.killpg(dvc.pid, signal.SIGINT)
        assert "Traceback" not in dvc.communicate(timeout=60)[1]
    assert len(children) >= 3
    for _ in range(100):
        if not (
            alive := [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]
        ):
            break
        time.sleep(0.1)
    assert not alive
    assert not (project.path / "data/results/train_cv/lstm").exists()
    assert "train_cv@lstm" in project.run("dvc", "status").stdout


def test_no_models_and_too_few_videos_still_give_a_report_that_claims_nothing(project):
    shutil.rmtree(project.path / "data/results")
    project.set(models=[], demo={"videos": 4, "effect": 0.9}, audit={"deals": 99})
    project.run("dvc", "repro")
    report = project.read("metrics/report.md")
    assert "This study does not show" in report
    assert "this design has too few groups" in report
