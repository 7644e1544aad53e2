"""Small exports in the shapes of real ones. Their values are made up, so the right reading of each is known."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_array_equal

from veracity.errors import VeracityError
from veracity.ingest.read import read_study

CASES = Path(__file__).parents[1] / "cases"


def read(case, rate=None):
    return read_study(CASES / case, rate)


def missing(study):
    eyes = [study[study.trials[f"has_{eye}"]].channels[eye] for eye in ("left", "right")]
    return np.isnan(np.concatenate(eyes)).mean()


@pytest.fixture
def rewritten(tmp_path):
    def read_with(case, columns=None, **settings):
        folder = shutil.copytree(CASES / case, tmp_path / case)
        old = yaml.safe_load((folder / "study.yaml").read_bytes())
        new = old | settings | {"columns": old.get("columns", {}) | (columns or {})}
        (folder / "study.yaml").write_text(yaml.safe_dump(new))
        return read_study(folder, None)

    return read_with


@pytest.mark.parametrize(
    ("case", "observers", "rate", "frames", "lost"),
    [
        ("imotions-name-on-events", 1, 150, [600] * 2, 0),
        ("smi-message-rows", 1, 60, [120] * 2, 0),
        ("tobii-stimulus-twice", 1, 60, [120] * 3, 0),
        ("eprime-block-files", 1, 60, [120] * 4, 0),
        ("gazepoint-held-values", 1, 60, [120] * 2, 0.1875),
        ("eprime-validity-codes", 1, 60, [120] * 2, 1 / 12),
        ("imotions-jitter", 1, 150, [600] * 2, 0),
        ("gazepoint-time-header", 2, 60, [120] * 4, 0),
        ("vive-datetime-text", 1, 90, [180] * 2, 0),
        ("tobii-unit-headers", 1, 60, [120] * 2, 0.05),
        ("eprime-inf-token", 1, 60, [120] * 2, 1 / 480),
        ("tobii-sdk-cut-last-line", 1, 90, [180], 0),
        ("bids-gzip", 1, 500, [500], 0.1),
        ("pooled-labs-units", 3, 60, [120] * 6, 0),
        ("long-gap", 1, 60, [600] * 2, 0.225),
    ],
)
def test_each_case_has_its_trials_rate_and_missing_share(case, observers, rate, frames, lost):
    study = read(case)
    assert (study.trials["observer"].nunique(), study.recorded_rate) == (observers, rate)
    assert study.lengths.tolist() == frames
    assert missing(study) == pytest.approx(lost)
    assert not study.trials["onset"].any()
    assert not study.signed


def test_trials_start_at_the_message_and_not_with_the_recording():
    study = read("eyelink-onset-message", 60)
    assert study.lengths.tolist() == [48] * 4
    assert study.trials["label"].tolist() == ["b", "a", "b", "a"]
    table = pd.read_csv(CASES / "eyelink-onset-message" / "samples.xls", sep="\t")
    last = table[table["TRIAL_INDEX"] == 4]
    assert_array_equal(read("eyelink-onset-message").traces("right")[3], last["RIGHT_PUPIL_SIZE"][-200:])


def test_events_and_blinks_come_from_files_of_their_own():
    study = read("neon-events-file")
    assert study.trials["label"].tolist() == ["genuine", "posed"]
    pupil = pd.read_csv(CASES / "neon-events-file/s1/rec/3d_eye_states.csv")["pupil diameter left [mm]"].to_numpy(
        copy=True
    )
    pupil[384:416] = np.nan  # 0.16 s from 1.92 s
    assert_array_equal(study.traces("left"), [pupil[50:350], pupil[350:650]])


def test_a_stimulus_that_is_shown_twice_is_two_trials_and_the_crosses_are_counted():
    study = read("tobii-stimulus-twice")
    assert study.trials[["trial", "stimulus", "order"]].to_numpy().tolist() == [
        ["acted1", "acted1", 3],
        ["real1", "real1", 1],
        ["real1#2", "real1", 2],
    ]
    assert study.dropped[["stimulus", "reason"]].to_numpy().tolist() == [["cross", "not kept"]] * 2


def test_jitter_changes_no_value():
    table = pd.read_csv(CASES / "imotions-jitter/001_P1.csv", skiprows=3).dropna(subset="ET_PupilLeft")
    assert_array_equal(read("imotions-jitter").traces("left")[1], table["ET_PupilLeft"][:600])


def test_a_cut_line_is_noted():
    assert "cut short or odd are skipped" in read("tobii-sdk-cut-last-line").notes[0]


def test_held_values_are_missing_in_the_flagged_eye_alone():
    study = read("gazepoint-held-values")
    real = study[study.trials["trial"] == "real1"]
    assert np.isnan(real.channels["left"]).mean() > 0.5 > np.isnan(real.channels["right"]).mean()


@pytest.mark.parametrize(
    ("files", "first"),
    [("Task_Block{block}_*", "1/1"), ("Task_{trial}_*", "Block1/1"), ("*.gazedata", "Task_Block1_001/1")],
)
def test_trial_numbers_may_start_again_in_each_file(rewritten, files, first):
    trials = rewritten("eprime-block-files", files=files).trials
    assert (trials["trial"][0], trials["trial"].nunique(), trials["order"].tolist()) == (first, 4, [1, 2, 3, 4])


@pytest.mark.parametrize("message", [None, "Type", "L Pupil Diameter [mm]", "L Event Info"])
@pytest.mark.parametrize("onset", ["# Message: {stimulus}", "{stimulus}"])
def test_smi_messages_are_found_whichever_column_is_named(rewritten, message, onset):
    columns = {"message": message, "trial": "Trial"}
    study = rewritten("smi-message-rows", columns, epochs={"onset": onset}, keep={"Type": "SMP"})
    assert (study.trials["stimulus"].tolist(), study.lengths.tolist()) == (["real1", "acted1"], [120, 120])


@pytest.mark.parametrize(
    ("case", "columns", "epochs", "frames"),
    [
        ("imotions-name-on-events", {"message": "SlideEvent"}, {"onset": "StartSlide", "end": "EndSlide"}, [600] * 2),
        ("imotions-name-on-events", {"message": "SlideEvent", "trial": None}, {"onset": "StartSlide"}, [600] * 2),
        ("tobii-stimulus-twice", {"message": "Event"}, {"onset": "*Start", "end": "*End"}, [120] * 3),
        ("tobii-stimulus-twice", {"message": "Event", "trial": None}, {"onset": "*Start"}, [120] * 3),
        ("eyelink-onset-message", {"trial": None}, {"onset": "FIRST_FRAME"}, [200] * 4),
    ],
)
def test_event_rows_can_cut_the_same_trials(rewritten, case, columns, epochs, frames):
    study = rewritten(case, columns, epochs=epochs)
    assert (study.lengths.tolist(), missing(study)) == (frames, 0)
    assert (study.trials["label"] != "").all()


def test_a_name_may_stand_on_the_onsets_row_alone(rewritten):
    columns = {"message": "Event", "trial": None, "stimulus": "Event value"}
    study = rewritten("tobii-stimulus-twice", columns, epochs={"onset": "*Start", "end": "*End"})
    assert study.trials["stimulus"].tolist() == ["real1", "real1", "acted1"]


def test_validity_codes_are_never_taken_for_flags(rewritten):
    with pytest.raises(VeracityError, match=r"'ValidityLeftEye' holds 0, 3\. List the values that mean a good"):
        rewritten("eprime-validity-codes", valid=None)


@pytest.mark.parametrize(
    ("case", "observers", "rate", "frames", "lost"),
    [
        ("bids-binocular-dots", 1, 100, [100] * 4, 0.025),
        ("bids-other-column-names", 1, 100, [100] * 4, 0),
        ("eyetribe-unpadded-ms", 1, 60, [72] * 4, 0),
        ("glasses3-json", 1, 100, [200], 0),
        ("no-clock", 1, 60, [120] * 4, 0),
        ("no-header", 1, 60, [120] * 2, 0),
        ("row-a-trial", 2, 50, [60] * 8, 0),
        ("varjo-status", 1, 100, [400], 0.1),
    ],
)
def test_each_further_case_has_its_trials_rate_and_missing_share(case, observers, rate, frames, lost):
    study = read(case)
    assert (study.trials["observer"].nunique(), study.recorded_rate) == (observers, rate)
    assert study.lengths.tolist() == frames
    assert missing(study) == pytest.approx(lost)


@pytest.mark.parametrize(
    ("case", "labels"),
    [
        ("bids-group-by-message", ["patient"] * 4 + ["control"] * 4),
        ("bids-label-in-sessions", ["active"] * 4 + ["placebo"] * 4),
        ("eyelink-input-triggers", ["easy", "hard"] * 2),
        ("eyelink-trial-var-data", ["a", "b"] * 2),
    ],
)
def test_each_case_has_its_labels(case, labels):
    assert read(case).trials["label"].tolist() == labels


def test_a_saccade_with_a_blink_in_it_is_missing():
    first, *others = read("bids-blink-column").traces("left")
    assert np.flatnonzero(np.isnan(first)).tolist() == list(range(20, 50))
    assert not np.isnan(others).any()


def test_bids_messages_are_moved_by_their_offsets(rewritten):
    samples = pd.read_csv(next((CASES / "bids-message-offset").rglob("*_physio.tsv.gz")), sep="\t", header=None)
    sizes = samples.set_index(0)[3]
    assert [trace[0] for trace in read("bids-message-offset").traces("left")] == list(
        sizes[501_100 + 2000 * np.arange(4)]
    )
    as_text = rewritten("bids-message-offset", message_offsets=False, epochs={"onset": "-100 show {label}"})
    assert as_text.traces("left")[0][0] == sizes[501_000]


def test_a_number_before_a_message_may_be_a_code():
    study = read("eyelink-code-before-word", 500)
    at_250_ms = [trace[100 + 125] for trace in study.traces("left")]
    assert at_250_ms == pytest.approx(study.trials["label"].map({"easy": 1050, "hard": 1100}).tolist(), abs=2)


@pytest.mark.parametrize("onset", ["{stimulus} target", ["101 target", "102 target"], "*target"], ids=str)
def test_a_number_that_the_pattern_spells_out_is_a_code_and_one_in_doubt_is_asked_about(onset):
    settings = {"layout": "eyelink", "files": "*.asc", "epochs": {"onset": onset, "window_ms": [-200, 600]}}
    if onset == "*target":
        with pytest.raises(VeracityError, match="fits '102 target' with its number and without"):
            read_study(CASES / "eyelink-code-before-word", 500, settings=settings)
        settings["message_offsets"] = False
    study = read_study(CASES / "eyelink-code-before-word", 500, settings=settings)
    assert np.array_equal(study.channels["left"], read("eyelink-code-before-word", 500).channels["left"])


def test_files_whose_offsets_differ_get_the_same_note(folder):
    text = (CASES / "eyelink-code-before-word/s1.asc").read_text()
    folder.text("a.asc", text).text("b.asc", text.replace("102 target", "103 target"))
    study = folder.settings(layout="eyelink", files="{observer}.asc", epochs={"onset": "target"}).read()
    notes = [note.partition(": ")[2] for note in study.notes if "offset" in note]
    assert len(set(notes)) == 1
    assert "the number before the onset 'target'" in notes[0]


def test_gazepoints_zero_is_no_message():
    columns = {"time": "TIME", "left": "LPMM", "message": "USER"}
    settings = {"layout": "table", "files": "{observer}.tsv", "time_unit": "s", "columns": columns}
    study = read_study(CASES / "gazepoint-user-zero", settings=settings | {"epochs": {"onset": "{stimulus}"}})
    assert {*study.trials["stimulus"], *study.dropped["stimulus"]} == {"START_TEXT", "STOP_TEXT"}


def test_a_trigger_is_the_onset():
    lines = (CASES / "eyelink-input-triggers/s1.asc").read_text().splitlines()
    sizes = [float(line.split()[3]) for line in lines if line[:1].isdigit() and 100_100 <= int(line[:6]) < 100_900]
    assert read("eyelink-input-triggers").traces("left")[0].tolist() == sizes


@pytest.mark.parametrize("clock", ["time", "timestamp"])
def test_eyetribes_messages_are_on_time_by_either_clock(rewritten, clock):
    traces = np.array(rewritten("eyetribe-unpadded-ms", {"time": clock}).traces("left"))
    assert traces[:, :13] == pytest.approx(20, abs=0.08)
    assert traces[:, 12 + 30 :] == pytest.approx(22, abs=0.08)


def test_varjos_status_is_heeded_unasked(rewritten):
    study = rewritten("varjo-status", {"left_valid": None, "right_valid": None}, valid=None)
    assert missing(study) == pytest.approx(0.1)


def test_gazepoints_flags_are_heeded_unasked(rewritten):
    study = rewritten("gazepoint-held-values", {"left_valid": None, "right_valid": None})
    assert missing(study) == missing(read("gazepoint-held-values")) > 0


@pytest.mark.parametrize("category", ["Category Left", "Category Binocular"])
def test_begazes_blinks_are_heeded_unasked(folder, category):
    kinds = ["Fixation"] * 5 + ["Blink"] * 3 + ["Saccade", "-"]
    rows = "".join(f"{20 * row},1,{kind},3.{row}\n" for row, kind in enumerate(kinds))
    folder.text("ann.csv", f"RecordingTime [ms],Trial,{category},Pupil Diameter Left [mm]\n{rows}")
    columns = {"trial": "Trial", "time": "RecordingTime", "left": "Pupil Diameter Left"}
    study = read_study(folder.path, None, settings={"layout": "table", "files": "{observer}.csv", "columns": columns})
    assert np.flatnonzero(np.isnan(study.channels["left"])).tolist() == [5, 6, 7]


def test_a_missing_header_is_called_that(rewritten):
    with pytest.raises(VeracityError, match=r"line 1: .*The header seems to be missing.*`header: \["):
        rewritten("no-header", header=None)


def test_a_row_a_trial_keeps_its_baseline_and_its_values():
    study = read("row-a-trial")
    table = pd.read_csv(CASES / "row-a-trial/pupil.csv")
    assert set(study.trials["onset"]) == {10}
    assert study.trials["label"].tolist() == table["condition"].tolist()
    assert_array_equal(study.traces("left"), table.iloc[:, 3:])


def test_the_trial_in_which_the_eye_model_is_refitted_is_left_out():
    study = read("core-model-refit")
    assert study.dropped[["trial", "reason"]].to_numpy().tolist() == [["2", "eye model refitted"]]
    assert [trace[-1] - trace[0] for trace in study.traces("right")] == pytest.approx([0.1] * 3, abs=0.01)


def test_refits_may_be_kept(rewritten):
    study = rewritten("core-model-refit", keep_refits=True)
    assert len(study) == 4
    assert any("eye model is refitted" in note for note in study.notes)
