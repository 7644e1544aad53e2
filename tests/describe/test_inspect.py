import gzip
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from veracity.cli.main import main
from veracity.ingest.read import read_study


@pytest.fixture
def inspect(capsys):
    def run(path, *options):
        main(["inspect", str(path), *options])
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in options else printed

    return run


def test_the_figures_count_only_recorded_eyes_and_valid_samples(folder, samples, inspect):
    samples = samples.assign(Time=np.tile(np.arange(30) * 4, 4), L=4.0, R=np.repeat([2.0, 0], 60))
    samples.loc[5:22, "L"] = -1
    assert inspect(folder.table(samples).path, "--json") == {
        "trials": 4,
        "observers": 2,
        "stimuli": 0,
        "classes": {"easy": 2, "hard": 2},
        "rate": 250,
        "missing": pytest.approx(18 / 180),
        "mean_pupil": pytest.approx((102 * 4 + 60 * 2) / 162),
    }
    assert "250 Hz, read at 60 Hz" in inspect(folder.path)
    assert "250 Hz, read at 125 Hz" in inspect(folder.path, "--rate", "125")


def test_what_is_wrong_is_listed(folder, samples, inspect):
    samples.loc[:19, ["L", "R"]] = 0
    samples.loc[60:, "R"] = 0
    printed = inspect(folder.table(samples[:90], {"stimulus": "Trial"}).path)
    for concern in (
        "one eye only (1): NA in 2",
        "more than half missing in every eye (1): 007 in 2",
        "trials absent, by observer (1): NA (1)",
        "no usable eye: 1 (easy 1): 007 in 2",
    ):
        assert concern in printed


def test_the_design_is_that_of_the_trials_that_a_run_keeps(folder, samples, inspect):
    printed = inspect(folder.table(samples[:90], {"stimulus": "Trial"}).path)
    assert "holds out whole stimuli (2)" in printed
    assert "always answering easy scores 67%" in printed
    samples.loc[samples["Type"] == "hard", ["L", "R"]] = 0
    printed = inspect(folder.table(samples, {"stimulus": "Trial"}).path)
    assert "strict keeps no trial of hard" in printed
    assert "holds out" not in printed


def test_a_projects_own_parameters_are_used(folder, samples, inspect, tmp_path, monkeypatch):
    (tmp_path / "stages").mkdir()
    (tmp_path / "params.yaml").write_text("strict: {frames: 12}")
    monkeypatch.chdir(tmp_path)
    assert "keeps 4 trials, 12 frames (0.20 s) from the onset" in inspect(folder.table(samples).path)


def test_onset_gaze_signs_and_exclusions_are_shown_and_so_is_what_is_unknown(folder, samples, inspect):
    plain = inspect(folder.table(samples).path)
    samples = samples.assign(Time=samples["Time"] - 100, L=samples["L"] - 3.5, R=samples["R"] - 3.5, X=1, Y=2)
    rich = inspect(folder.table(samples, {"x": "X", "y": "Y"}, exclude={"observer": "NA"}).path)
    for shown in ("100 ms into a trial", "gaze        recorded", "signed: zero", "excluded: 2 (easy 1, hard 1)"):
        assert (shown in rich, shown in plain) == (True, False)
    for unknown in ("differed before the stimulus", "name `columns.x`"):
        assert (unknown in rich, unknown in plain) == (False, True)


def test_an_observer_in_another_unit_is_named(inspect):
    assert "s3: pupils of about" in inspect(Path(__file__).parents[1] / "cases" / "pooled-labs-units")


def test_a_draft_can_be_sent_straight_to_its_file(folder, samples, inspect):
    folder.table(samples).text("study.yaml", "")
    with pytest.raises(SystemExit, match="Without --json"):
        inspect(folder.path, "--json")
    folder.text("study.yaml", inspect(folder.path))
    assert inspect(folder.path, "--json")["classes"] == {"easy": 2, "hard": 2}


def test_observers_are_held_out_when_a_stimulus_has_two_labels(folder, samples, inspect):
    assert "whole observers (2)" in inspect(
        folder.table(samples.assign(Type="of " + samples["ID"]), {"stimulus": "Trial"}).path
    )


def test_wrong_labels_fail_after_the_report_and_no_labels_do_not(folder, samples, inspect, capsys):
    assert "trials with no label (4)" in inspect(folder.table(samples, {"label": None}).path)
    with pytest.raises(SystemExit, match="every trial is 'easy'"):
        inspect(folder.table(samples.assign(Type="easy")).path)
    assert "4 trials of 30 frames" in capsys.readouterr().out


def test_bids_without_a_trial_type_is_shown_and_not_refused(folder, inspect):
    about = {"Columns": ["pupil_size"], "SamplingFrequency": 100, "StartTime": 0, "RecordedEye": "left"}
    folder.text("physio.json", json.dumps(about)).text("sub-1_events.tsv", "onset\tduration\n0\t1\n1\t1\n")
    (folder.path / "sub-1_physio.tsv.gz").write_bytes(gzip.compress(b"3\n" * 200))
    folder.text("study.yaml", inspect(folder.path))
    assert "there is one class only" in inspect(folder.path)


def test_control_characters_are_shown_and_not_sent(folder, samples, inspect):
    printed = inspect(folder.table(samples.replace("easy", "\x1b[2Jeasy")).path)
    assert r"\x1b[2Jeasy" in printed
    assert "\x1b" not in printed + folder.table(samples.assign(Type="\x1b[2J")).refusal()


def test_inspect_loads_nothing_slow(folder, samples):
    code = "import sys, veracity.cli.main as cli; cli.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "inspect", str(folder.table(samples).path)]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert loaded & {"pyarrow", "scipy", "numba", "torch", "sklearn", "matplotlib"} == {"pyarrow"}


@pytest.mark.parametrize(
    ("name", "counts", "classes", "missing"),
    [
        ("anger", (390, 20, 20), {"genuine": 196, "posed": 194}, 0.031),
        ("smiles", (208, 11, 19), {"genuine": 98, "posed": 110}, 0.047),
        ("arithmetic", (48, 8, 0), {"Easy": 24, "Hard": 24}, 0.127),
    ],
)
def test_the_real_studies_have_their_known_counts(real_studies, inspect, name, counts, classes, missing):
    found = inspect(real_studies / name, "--json")
    assert (found["trials"], found["observers"], found["stimuli"]) == counts
    assert (found["classes"], found["rate"], round(found["missing"], 3)) == (classes, 60, missing)


def test_arithmetic_passes_through_unchanged(real_studies):
    study = read_study(real_studies / "arithmetic", 60)
    table = pd.read_csv(real_studies / "arithmetic" / "pupil_data.csv", engine="pyarrow")
    pupil = table.sort_values(["ID", "Trial", "Time"])["LPupil"]
    np.testing.assert_array_equal(study.traces("left"), pupil.where(pupil > 0).to_numpy().reshape(48, 600))


def test_a_pupil_that_never_changes_is_pointed_out(folder, samples, inspect):
    samples.loc[:29, ["L", "R"]] = 1
    assert "never changes, as if it were not measured (1): 007 in 2" in inspect(folder.table(samples).path)


def test_what_holds_for_several_files_is_said_once(folder, samples, inspect):
    for who, rows in samples.groupby("ID"):
        folder.text(f"{who}.csv", rows.to_csv(index=False) + "007,2\n")
    printed = inspect(folder.table(files="*.csv").path)
    assert "- 007.csv, NA.csv: lines that are cut short or odd are skipped: 62\n" in printed


@pytest.fixture
def project(folder, samples, tmp_path, monkeypatch, capsys):
    """Runs `inspect` in a project whose recordings have no study.yaml, and which has none yet."""
    folder.text("samples.csv", samples.assign(rt=np.repeat([410, 520, 480, 90], 30)).to_csv(index=False))
    (tmp_path / "project/stages").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")

    def run(*options, **params):
        Path("params.yaml").write_text(json.dumps({"data": {"dir": str(folder.path), "study": "study.yaml"}} | params))
        main(["inspect", *options])
        return capsys.readouterr().out

    return run


def test_a_project_gets_the_draft_and_is_inspected_with_no_argument(project, folder):
    draft = project()
    project("--write")
    assert Path("study.yaml").read_text() == draft
    assert not (folder.path / "study.yaml").exists()
    assert json.loads(project("--json"))["trials"] == 4
    assert project(str(folder.path)) == project()


def test_a_draft_never_replaces_a_study_yaml(project, folder, inspect, tmp_path, monkeypatch):
    Path("study.yaml").write_text("by hand")
    with pytest.raises(SystemExit, match="is there already"):
        project("--write")
    assert Path("study.yaml").read_text() == "by hand"
    monkeypatch.chdir(tmp_path)
    inspect(folder.path, "--write")
    assert inspect(folder.path, "--json")["trials"] == 4
    folder.text("study.yaml", "by hand")
    with pytest.raises(SystemExit, match="is there already"):
        inspect(folder.path, "--write")
    assert (folder.path / "study.yaml").read_text() == "by hand"


def test_outside_a_project_a_folder_is_needed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="give the study's FOLDER"):
        main(["inspect"])


def test_what_a_project_has_parsed_is_kept_for_the_pipeline(project):
    Path("study.yaml").write_text(project())
    shutil.rmtree("data", ignore_errors=True)
    project()
    assert any(path.is_file() for path in Path("data/.parsed").rglob("*"))


def test_variables_are_shown_for_a_formula_and_the_projects_rules_are_applied(project):
    project("--write")
    printed = project(exclude={"trials": {"rt": "<150"}})
    assert re.search("label +factor: easy, hard\n +rt +number: 90, 410, 480, 520\n", printed)
    assert "rule: rt <150: 1 (hard 1): NA in 10" in printed
    assert "no rule of yours" not in printed


def test_a_study_needs_no_label_if_the_formula_has_none(project):
    Path("study.yaml").write_text(project().replace("label: Type", ""))
    assert "name `columns.label`" in project()
    assert "name `columns.label`" not in project(effect={"formula": "rt"})


def test_facts_are_shown_with_their_source(folder, samples, inspect):
    printed = inspect(folder.table(samples, pupil={"measure": "area"}).path)
    assert re.search(r"pupil.measure +area \(as study.yaml states", printed)
    assert re.search(r"clock +trial \(inferred: \w", printed)
    assert re.search(r"order .*\(assumed", printed)


def test_trials_that_are_lost_unasked_are_something_to_check(folder, samples, inspect):
    samples.loc[:29, "Type"] = ""
    printed = inspect(folder.table(samples).path)
    assert "trials left out that no rule of yours excludes (1): no label" in printed
    assert "Nothing to check" not in printed


@pytest.mark.parametrize(("covariate", "is_asked"), [("age", True), ("luminance", False)])
def test_only_a_luminance_answers_whether_a_class_is_brighter(folder, samples, inspect, covariate, is_asked):
    printed = inspect(folder.table(samples.assign(**{covariate: 5}), {"covariates": covariate}).path)
    assert ("is brighter" in printed) == is_asked


def test_a_window_that_outlasts_the_recording_is_not_missing_data(folder, samples, inspect):
    path = folder.table(samples, epochs={"onset_ms": 0, "window_ms": [0, 60_000]}).path
    assert inspect(path, "--json")["missing"] == 0
    assert "half missing" not in inspect(path)
