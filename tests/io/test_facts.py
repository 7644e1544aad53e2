"""What files say of themselves."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from veracity.io.header import Header
from veracity.io.messages import find, variables
from veracity.io.peek import first_recording, peek
from veracity.io.settings_file import read_layout
from veracity.io.units import pupil_facts_in, time_unit_in


def recording(folder, name="samples.csv"):
    return first_recording(folder.path / name, read_layout(folder.path))


@pytest.mark.parametrize(
    ("header", "measure", "unit"),
    [
        ("Pupil diameter left [mm]", "diameter", "mm"),
        ("left_pupil_diameter_in_mm", "diameter", "mm"),
        ("DiameterPupilLeftEye", "diameter", None),
        ("L Dia X [px]", "diameter", "px"),
        ("Pupil (µm)", None, "um"),
        ("Pupil size [mm²]", "area", "mm"),
        ("pupilArea", "area", None),
        ("LEFT_PUPIL_SIZE", None, None),
        ("pupil_m", None, None),
        ("median pupil (left)", None, None),
    ],
)
def test_a_header_may_state_the_measure_and_the_unit(header, measure, unit):
    facts = pupil_facts_in(header)
    assert (facts.get("pupil.measure"), facts.get("pupil.unit")) == (measure, unit)


@pytest.mark.parametrize(
    ("header", "unit"),
    [("Recording timestamp [μs]", "us"), ("time(100ns)", "100ns"), ("time_ms", "ms"), ("TIME(2030/01/01)", None)],
)
def test_a_header_may_state_the_clocks_unit(header, unit):
    assert time_unit_in(header) == unit


def test_the_files_own_headers_count_and_the_eyes_must_agree(folder, samples):
    folder.table(samples.rename(columns={"L": "L [mm]", "R": "R [mm]"}))
    assert recording(folder).facts == {"pupil.unit": "mm"}
    folder.table(samples.rename(columns={"L": "L [mm]", "R": "R [px]"}))
    assert recording(folder).facts == {}


def test_the_clocks_header_gives_its_unit_and_a_contradiction_is_noted(folder, samples, assert_planted):
    assert_planted(folder.table(samples.rename(columns={"Time": "Time [ms]"}), time_unit=None).trials(), samples)
    study = folder.table(samples.rename(columns={"Time": "Time [s]"})).read()
    assert any("the header 'Time [s]' says s" in note for note in study.notes)


def test_data_viewer_says_which_eye_was_tracked(folder, samples):
    report = samples.rename(columns={"L": "LEFT_PUPIL_SIZE", "R": "RIGHT_PUPIL_SIZE"})
    report["EYE_TRACKED"] = np.repeat(["Left", "Right", "Binocular", "Binocular"], 30)
    report.loc[:29, "RIGHT_PUPIL_SIZE"] = np.nan
    report.loc[30:89, "LEFT_PUPIL_SIZE"] = np.nan
    trials = folder.table(report, {"left": "LEFT_PUPIL_SIZE", "right": "RIGHT_PUPIL_SIZE"}).trials()
    assert trials["has_left"].tolist() == [True, False, True, True]
    assert trials["has_right"].tolist() == [False, True, True, True]


def test_each_eye_has_models_of_its_own_and_the_2d_detector_has_none(folder):
    table = pd.DataFrame({"t": np.repeat(np.arange(8) / 50, 3), "eye": ["left", "right", "left"] * 8})
    table["diameter_3d"] = [3, 3, np.nan] * 8
    table["model_id"] = [1, 7, None] * 5 + [1, 8, None] * 3
    columns = {"time": "t", "eye": "eye", "pupil": "diameter_3d"}
    folder.settings(layout="table", files="{observer}_{trial}.csv", time_unit="s", columns=columns)
    assert recording(folder.text("a_1.csv", table.to_csv()), "a_1.csv").refits.tolist() == [0.1]


def test_neons_wearer_is_named_beside_the_samples(folder, samples):
    for number, wearer in enumerate(["Ann", "Bo"]):
        folder.text(f"r{number}/3d_eye_states.csv", samples[60 * number :][:60].to_csv())
        folder.text(f"r{number}/info.json", json.dumps({"wearer_name": wearer}))
    folder.table(None, {"observer": "wearer_name"}, files="**/3d_eye_states.csv")
    assert folder.trials()["observer"].tolist() == ["Ann", "Ann", "Bo", "Bo"]


def test_trial_var_data_goes_with_the_last_labels_and_only_if_it_fits_them():
    sent = [
        "!V TRIAL_VAR_DATA too early",
        "TRIAL_VAR_LABELS item cond",
        "!V TRIAL_VAR_DATA 1 easy",
        "!V TRIAL_VAR_DATA big cat.png hard",
        "!V TRIAL_VAR_DATA big cat.png\thard",
        "TIMER;!V TRIAL_VAR_LABELS cond item;!V TRIAL_VAR_DATA easy 4;TRIAL_RESULT 0",
    ]
    logged = {name: (at.tolist(), values.tolist()) for name, (at, values) in variables(pd.Series(sent)).items()}
    assert logged == {
        "item": ([2, 3, 4, 5], ["1", "", "big cat.png", "4"]),
        "cond": ([2, 3, 4, 5], ["easy", "", "hard", "easy"]),
    }


def test_a_recordings_bounds_are_no_label():
    texts = pd.Series(["recording.begin", "easy", "recording.end"])
    assert find(texts, ["{label}"])[0].tolist() == [1]
    assert find(texts, ["recording.*"])[0].tolist() == [0, 2]


def test_a_peek_keeps_short_rows_in_their_place(folder):
    folder.text("a.tsv", "title\nt\tp\tp\tq\n1\t007\t2\t\nMSG\t1\tgo\n\n2\tNA\t3\tx\n3\t4\t5\t6\n")
    table = peek(folder.path / "a.tsv", Header(1, ("t", "p", "p", "q"), "\t"), most_rows=3)
    assert list(table) == ["t", "p", "q"]
    assert_array_equal(table, [["1", "007", ""], ["MSG", "1", ""], ["2", "NA", "x"]])


def test_a_data_viewer_report_may_log_its_variables_as_trial_var_data(folder):
    report = pd.DataFrame({"ID": "a", "Trial": np.repeat([1, 2, 3], 30), "Time": np.arange(90) * 20, "L": 900})
    report["SAMPLE_MESSAGE"] = "."
    report.loc[0, "SAMPLE_MESSAGE"] = "TRIAL_VAR_LABELS item Type"
    report.loc[[5, 35, 65], "SAMPLE_MESSAGE"] = "show"
    report.loc[[29, 59, 89], "SAMPLE_MESSAGE"] = [f"blank;!V TRIAL_VAR_DATA 7 {kind}" for kind in "aba"]
    folder.table(report, {"right": None, "message": "SAMPLE_MESSAGE"}, epochs={"onset": "show"})
    assert folder.trials()["label"].tolist() == ["a", "b", "a"]
