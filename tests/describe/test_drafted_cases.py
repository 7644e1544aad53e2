"""What the unedited draft makes of each small export whose right result is known."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from veracity.cli.main import main
from veracity.cli.summary import figures
from veracity.errors import VeracityError
from veracity.ingest.read import read_study

CASES = Path(__file__).parents[1] / "cases"


@pytest.mark.parametrize(
    ("case", "trials", "observers", "rate", "classes"),
    [
        ("bids-binocular-dots", 4, 1, 100, 2),
        ("bids-blink-column", 4, 1, 100, 2),
        ("bids-group-by-message", 8, 2, 100, 2),
        ("bids-label-in-sessions", 8, 1, 100, 2),
        ("bids-message-offset", 4, 1, 100, 2),
        ("bids-other-column-names", 4, 1, 100, 2),
        ("core-events-in-unix-time", 4, 1, 60, 2),
        ("eyelink-area-and-diameter", 6, 3, 250, 2),
        ("eyelink-area-percent", 96, 8, 50, 2),
        ("eyelink-code-before-word", 4, 1, 250, 2),
        ("eyelink-input-triggers", 4, 1, 250, 2),
        ("eyelink-mixed-groups", 96, 16, 50, 2),
        ("eyelink-trial-var-data", 4, 1, 50, 2),
        ("eyetribe-unpadded-ms", 4, 1, 60, 2),
        ("gazepoint-user-zero", 1, 1, 60, 0),
        ("glasses3-json", 1, 1, 100, 0),
        ("log-counts-from-zero", 6, 1, 60, 0),
        ("log-lost-marker", 5, 1, 60, 0),
        ("methods-speed-rule", 12, 3, 60, 2),
        ("neon-cloud-download", 48, 6, 50, 2),
        ("no-header", 2, 1, 60, 0),
        ("row-a-trial", 8, 2, 50, 2),
        ("titta-two-clocks", 4, 1, 60, 2),
        ("varjo-status", 1, 1, 100, 0),
        ("vive-100ns", 1, 1, 120, 0),
    ],
)
def test_the_draft_reads_the_known_trials(follow, case, trials, observers, rate, classes):
    text, study = follow(CASES / case)
    found = figures(study)
    assert [found[name] for name in ("trials", "observers", "rate")] == [trials, observers, rate]
    assert len(found["classes"]) == classes
    assert f"it reads: trials {trials}, observers {observers}." in text


@pytest.fixture(params=["drafted", "its own study.yaml"])
def read(request, follow):
    return lambda case: follow(CASES / case)[1] if request.param == "drafted" else read_study(CASES / case, None)


def test_gazepoints_zero_is_no_message(read):
    assert read("gazepoint-user-zero").lengths.tolist() == [120]


def test_each_wearer_of_neon_is_an_observer(read):
    assert sorted(set(read("neon-cloud-download").trials["observer"])) == [f"w{number}" for number in range(6)]


def test_the_clock_is_the_one_that_tittas_messages_are_on(read):
    study = read("titta-two-clocks")
    assert study.trials["label"].tolist() == ["easy", "hard"] * 2
    assert [np.isnan(trace).sum() for trace in study.traces("left")] == [0, 12, 0, 0]


def test_a_clocks_header_gives_its_unit(read):
    study = read("vive-100ns")
    assert (study.rate, study.lengths.tolist()) == (120, [480])


def test_metrics_are_not_drafted_as_samples(drafted):
    with pytest.raises(VeracityError, match=r"Metrics export.*make a Data export"):
        drafted(CASES / "prolab-metrics")


def test_a_wearers_second_recording_is_a_block(folder, follow):
    shutil.copytree(CASES / "neon-cloud-download/Timeseries Data", folder.path / "download")
    for number, info in enumerate(sorted(folder.path.rglob("info.json"))):
        info.write_text(json.dumps({"wearer_name": ["ann", "bob"][number % 2]}))
    trials = follow()[1].trials
    assert trials.groupby("observer")["block"].nunique().to_dict() == {"ann": 3, "bob": 3}


def test_wearers_that_are_pooled_are_pointed_out(folder, capsys):
    shutil.copytree(CASES / "neon-cloud-download", folder.path, dirs_exist_ok=True)
    settings = yaml.safe_load((folder.path / "study.yaml").read_text())
    del settings["columns"]["observer"]
    folder.settings(**settings | {"files": "{observer}/{block}/3d_eye_states.csv"})
    main(["inspect", str(folder.path)])
    assert "several wearers count as one observer (Timeseries Data)" in capsys.readouterr().out


def test_each_pupil_core_recording_has_its_own_clock_offset(folder, follow):
    for name in ("p1", "p2"):
        shutil.copytree(CASES / "core-events-in-unix-time/p1", folder.path / name)
    folder.text("p2/info.player.json", '{"start_time_synced_s": 3941.0, "start_time_system_s": 1900005000.0}')
    events = (folder.path / "p2/events.csv").read_text()
    folder.text("p2/events.csv", events.replace("1900000", "1900005"))
    study = follow()[1]
    first, second = (study[study.trials["observer"] == name] for name in ("p1", "p2"))
    assert len(first) == 4
    np.testing.assert_array_equal(first.channels["left"], second.channels["left"])


def test_a_trial_in_which_the_eye_model_was_refitted_is_left_out(follow):
    study = follow(CASES / "core-model-refit")[1]
    assert study.trials["label"].tolist() == ["easy", "easy", "hard"]
    assert study.dropped["reason"].tolist() == ["eye model refitted"]


def test_no_line_of_pygazes_reports_is_an_onset(follow):
    text, study = follow(CASES / "eyetribe-unpadded-ms")
    assert "threshold" not in text
    for trace in study.traces("left"):
        assert trace[[0, 31]] == pytest.approx([20, 22], abs=0.1)
        assert not np.isnan(trace).any()


def test_varjos_status_marks_the_lost_samples(follow):
    text, study = follow(CASES / "varjo-status")
    assert "left_valid: left_status" in text
    assert figures(study)["missing"] == pytest.approx(0.1)


def test_triggers_on_the_port_are_the_onsets_if_nothing_else_is_sent(follow):
    study = follow(CASES / "eyelink-input-triggers")[1]
    assert sorted(study.trials["label"]) == ["11", "11", "12", "12"]
    assert study.lengths.tolist() == [175] * 4


def test_a_number_before_a_message_is_asked_about(drafted):
    assert '# message_offsets: false  # "102 target"' in drafted(CASES / "eyelink-code-before-word")


def test_a_table_with_no_clock_is_asked_for_its_rate(folder, drafted):
    text = drafted(CASES / "no-clock")
    assert "cannot be read: fill in `rate`" in text
    study = folder.text("study.yaml", re.sub("# rate:.*", "rate: 60", text)).read(None)
    assert (study.rate, study.lengths.tolist()) == (60, [120] * 4)


def test_a_row_a_trial_keeps_its_time_before_the_onset(follow):
    assert follow(CASES / "row-a-trial")[1].trials["onset"].tolist() == [10] * 8


def test_the_draft_names_no_observer_and_holds_no_value_of_one_trial(folder, samples, drafted, capsys):
    for name, rows in zip(["annika", "bartek"], (samples[:60], samples[60:]), strict=True):
        times = rows["Trial"].map({"2": 4171, "10": 5293}) + len(rows) * (name == "annika")
        table = rows[["Trial", "Time"]].assign(Pupil=rows["L"], demand=rows["Type"], rt=times, nickname=f"{name}ki")
        folder.text(f"{name}.csv", table.to_csv(index=False))
    text = drafted()
    assert "factor: easy, hard" in text
    assert "number: 4 values" in text
    assert not any(private in text for private in ("annika", "bartek", "4171", "5293"))
    assert "annika" in capsys.readouterr().err


def test_a_table_with_messages_is_asked_for_a_window_that_keeps_the_baseline(folder, drafted):
    text = drafted(CASES / "eyelink-onset-message")
    text = re.sub(r"# window_ms:.*", "window_ms: [-100, 200]", text)
    assert set(folder.text("study.yaml", text).read(100).trials["onset"]) == {10}
