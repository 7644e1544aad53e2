"""The pipeline through DVC, as users run it."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
import yaml
from dvc.utils.hydra import apply_overrides

from tests.helpers import another_processor


def test_a_second_run_does_nothing_and_another_processor_with_two_workers_gives_the_same_bytes(finished, project):
    assert finished.stages_run_by("dvc", "repro") == set()
    project.set(run={"workers": 2})
    assert project.stages_run_by("dvc", "repro") == set()
    project.env |= another_processor()
    assert project.stages_run_by("dvc", "repro", "--force") >= {"demo", "effect", "train_cv@lstm", "report"}
    ours, theirs = (each.contents("data", "metrics", "plots") for each in (finished, project))
    assert [name for name in ours | theirs if ours.get(name) != theirs.get(name)] == ["data/.plan.json"]
    project.set(run={"workers": 1})
    assert project.stages_run_by("dvc", "repro") == set()
    assert not project.run("git", "status", "--porcelain").stdout
    assert project.stages_run_by("dvc", "exp", "run", "-S", "bdr.alpha=0.9") == {"train_cv@lstm_bdr", "report"}


def test_the_summary_holds_each_terms_finding_and_the_accuracies_and_dvc_lists_them(finished):
    summary = json.loads(finished.read("metrics/summary.json"))
    models = yaml.safe_load(finished.read("params.yaml"))["models"]
    assert list(summary) == ["data", "effect", "strict", "paper"]
    assert (summary["data"], list(summary["strict"])) == ("demo", models)
    assert list(summary["paper"]) == [*models, "length_only"]
    assert "Simulated data" in finished.read("metrics/report.md")
    workspace = next(csv.DictReader(io.StringIO(finished.run("dvc", "exp", "show", "--csv").stdout)))
    assert workspace["effect.label.verdict"] == summary["effect"]["label"]["verdict"]
    assert {"effect.label.p_value", "effect.label.size", "strict.lstm", "bdr.alpha"} <= workspace.keys()


def test_changing_alpha_retrains_one_model_and_going_back_trains_nothing(project):
    before = project.contents("metrics", "plots")
    experiment = "dvc", "exp", "run", "--name", "lower", "-S", "bdr.alpha=0.1"
    assert project.stages_run_by(*experiment) == {"train_cv@lstm_bdr", "report"}
    assert "| bdr.alpha | 0.8 | 0.1 |" in project.veracity("compare", "HEAD", "lower")
    changes, _ = project.compare()
    assert changes["paper.lstm"]["verdict"] == changes["effect.verdict"]["verdict"] == "unchanged"
    assert changes["audit.p_value"]["verdict"] is None
    assert not project.run("dvc", "plots", "diff").stderr
    assert project.stages_run_by("dvc", "exp", "run", "-S", "bdr.alpha=0.8") == {"report"}
    assert project.contents("metrics", "plots") == before


def test_a_temp_run_uses_its_own_copy_of_the_code(project):
    project.append("src/veracity/report/page.py", "\nprint('report code from', __file__)\n")
    output = project.run("dvc", "exp", "run", "--temp", "-S", "bdr.alpha=0.9").stdout
    assert [line.split("'")[1] for line in output.splitlines() if "Running stage" in line] == [
        "plan",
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
    assert list(json.loads(project.read("metrics/summary.json"))) == ["data", "effect", "strict"]
    assert list(json.loads(project.read("metrics/prune.json"))["strict"]["deep_lstm"]) == ["retrain", "least_squares"]
    assert not {"metrics/lstm.json", "metrics/lstm_bdr.json", "plots/errors.png"} & set(
        project.contents("metrics", "plots")
    )
    assert not project.run("dvc", "plots", "show").stderr
    assert not project.run("dvc", "plots", "diff").stderr
    rows = list(csv.DictReader(io.StringIO(project.run("veracity", "predict", "data/model", "data/demo").stdout)))
    assert sum(row["level"] == "stimulus" for row in rows) == 8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("+bdr.alpah=1", "params.yaml: bdr.alpah is not a known setting"),
        ("+bdrr.alpha=1", "params.yaml: bdrr is not a known setting. Is it bdr?"),
        ("deep_lstm.layers=0", "params.yaml: deep_lstm.layers is 0"),
        ("data.dir=no/such/folder", "data.dir is no/such/folder, but there is no such folder"),
        ("models=[linear,lstmm]", "there is no model 'lstmm'. Is it lstm? The models are lstm, lstm_bdr,"),
        ("+questions.late.baseline=ratio", "questions.late.baseline is 'ratio'"),
        ("save.model=sklearn.svm.SVC", "only as a pickle"),
        ("run.device='cuda:99'", "run.device is 'cuda:99'"),
    ],
)
def test_a_bad_parameter_gives_one_message_before_anything_trains(project, change, message):
    apply_overrides(project.path / "params.yaml", [change])  # what `dvc exp run -S` does
    assert message in project.plan(fails=True).stderr


def test_values_with_dots_and_tables_can_be_set_from_the_command_line(project):
    changes = [
        "effect.formula='C(load) * group'",
        "+effect.where={key_resp.corr: 1}",
        "+questions.raw.baseline=none",
        "+robustness.vary.clean.low_pass_hz=[2,8]",
    ]
    apply_overrides(project.path / "params.yaml", changes)
    project.plan()
    settings = json.loads(project.read("data/plan/report.json"))["settings"]
    assert (settings["effect"]["formula"], settings["effect"]["where"]) == ("C(load) * group", {"key_resp.corr": 1})
    assert settings["questions"] == {"raw": {"baseline": "none"}}
    assert settings["robustness"]["vary"] == {"effect.baseline": ["subtract", "divide"], "clean.low_pass_hz": [2, 8]}


def test_a_users_own_files_among_the_results_are_refused_and_kept(analysis):
    own = ["plots/figure 1.png", "metrics/questions/notes.json", "data/report/means.jasp"]
    for name in own:
        analysis.write(name, "mine")
    analysis.write("data/report/.~lock.trials.csv#", "LibreOffice has the table open")
    before = analysis.contents("metrics", "plots", "data/report")
    for command in (["dvc", "repro", "--single-item", "--force", "report"], ["dvc", "repro"]):
        message = analysis.run(*command, fails=True).stderr
        assert all(name in message for name in own)
        assert "lock.trials" not in message
    assert analysis.contents("metrics", "plots", "data/report") == before


def test_ctrl_c_while_a_stage_imports_prints_no_traceback(project):
    project.write("stages/effect.py", "import signal\nsignal.raise_signal(signal.SIGINT)\n")
    start = "import runpy, signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    project.run(sys.executable, "-c", f"{start}; runpy.run_module('stages', run_name='__main__')", "effect", fails=True)


def test_a_cut_longer_than_the_trials_is_named(project):
    assert (
        "are shorter than strict.frames"
        in project.run("dvc", "exp", "run", "-S", "strict.frames=9999", fails=True).stderr
    )


def test_a_users_own_classifier_goes_through_the_folds_the_audit_and_the_report(project):
    (project.path / "mine.py").write_text("from sklearn.naive_bayes import GaussianNB as Bayes\n")
    own = {"bayes": {"import": "mine.Bayes", "arguments": {"var_smoothing": 0.1}}}
    project.set(classifiers=own, models=["linear", "bayes"], audit={"model": "bayes"})
    project.run("dvc", "repro")
    assert list(json.loads(project.read("metrics/summary.json"))["strict"]) == ["linear", "bayes"]
    assert json.loads(project.read("metrics/audit.json"))["permutation"]["model"] == "bayes"
    assert "GaussianNB" in project.read("metrics/report.md")
    project.append("mine.py", "# edited\n")
    assert project.stages_run_by("dvc", "repro") == {"train_cv@bayes", "audit", "report"}
    project.run("git", "restore", ".")
    project.run("dvc", "repro")
    assert project.run("git", "status", "--porcelain").stdout == "?? mine.py\n"


def test_pushing_and_pulling_carry_the_saved_model_and_nothing_else(analysis, project_at, tmp_path):
    project = analysis
    project.run("dvc", "config", "core.autostage", "true")
    project.run("git", "init", "--quiet", "--bare", tmp_path / "origin")
    project.run("git", "remote", "add", "origin", tmp_path / "origin")
    project.run("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    project.commit()
    project.run("dvc", "push", "--run-cache")
    models = [project.contents("data/model")]
    project.run("dvc", "exp", "run", "-S", "strict.frames=30")
    project.run("dvc", "exp", "push", "origin", "--run-cache")
    models.append(project.contents("data/model"))
    uploaded = {
        path.read_bytes() for path in (tmp_path / "store/files").rglob("*") if path.is_file() and not path.suffix
    }
    assert uploaded == {content for model in models for content in model.values()}
    assert not project.run("git", "log", "--all", "--name-only", "--format=", "--", "data").stdout
    colleague = project_at(tmp_path / "clone")
    project.run("git", "clone", "--quiet", ".", colleague.path)
    assert not colleague.run("dvc", "pull").stderr
    assert colleague.contents("data") == models[0]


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


def test_too_few_videos_still_give_a_report_that_claims_nothing(project):
    project.set(models=["linear"], demo={"videos": 4, "effect": 0}, cv={"protocols": ["strict"]}, audit={"deals": 39})
    project.run("dvc", "repro")
    assert json.loads(project.read("metrics/effect.json"))["verdict"] == "not shown"
    assert "since this design has too few groups" in project.read("metrics/report.md")
