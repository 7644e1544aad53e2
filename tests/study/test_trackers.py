"""Made-up exports in each tracker's shape, read with the examples in docs/your-data.md."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

PAGE = Path(__file__).parents[2] / "docs" / "your-data.md"
PUPIL = np.random.default_rng(0).normal(3.5, 0.2, 60).round(4)
SECONDS = np.arange(60) / 60


@pytest.fixture
def example(folder):
    def write(tracker):
        settings = re.search(rf"### {tracker}\n.*?```yaml\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
        return folder.text("study.yaml", settings[1])

    return write


def test_tobii_has_event_rows_and_rows_between_trials(example):
    gaze = pd.DataFrame(
        {
            "Recording timestamp": (5e6 + SECONDS * 1e6).round(),
            "Participant name": "P1",
            "Presented Stimulus name": np.repeat(["real1", "Text", "", "acted1"], [20, 10, 10, 20]),
            "Pupil diameter left": PUPIL,
            "Pupil diameter right": PUPIL + 1,
        }
    )
    events = gaze.iloc[[0, 5, 9, 19, 45], :3].copy()
    events["Recording timestamp"] += [-6000, 0, 7000, 11000, 0]
    export = pd.concat([events, gaze]).sort_values("Recording timestamp", kind="stable")
    folder = example("Tobii Pro Lab").text("P1.tsv", export.to_csv(sep="\t", decimal=",", index=False))
    trials = folder.trials()
    assert trials["label"].tolist() == ["posed", "genuine"]
    assert_array_equal(np.stack(trials["left"]), [PUPIL[40:], PUPIL[:20]])


def test_eyelink_is_utf16_with_dots_and_two_samples_a_millisecond(example):
    rows = ["RECORDING_SESSION_LABEL\tTRIAL_INDEX\tTIMESTAMP\tLEFT_PUPIL_SIZE\tRIGHT_PUPIL_SIZE\tcondition"]
    for trial in (1, 2):
        rows += [f"s1\t{trial}\t{trial * 9000 + i // 2}\t.\t{900 + i % 2}\tc{trial}" for i in range(1000)]
    trials = example("EyeLink Data Viewer").text("samples.xls", "\r\n".join(rows), "utf-16").trials()
    assert_allclose(np.stack(trials["right"]), np.full((2, 30), 900.5))
    assert not trials["has_left"].any()


def test_imotions_has_a_preamble_other_sensors_and_its_observer_in_the_file_name(example):
    eyes = pd.DataFrame({"Timestamp": SECONDS * 1000, "ET_PupilLeft": PUPIL, "ET_PupilRight": -1})
    skin = pd.DataFrame({"Timestamp": np.arange(1, 125) * 1000 / 128, "GSR": 1.0})
    export = pd.concat([eyes, skin]).sort_values("Timestamp").assign(SourceStimuliName="real1")
    text = "#INFO,,\n#Study name,Anger\n#DATA\n" + export.to_csv(index=False)
    folder = example("iMotions").text("001_Ann Lee.csv", text).text("002_P_2.csv", text.replace("real", "acted"))
    trials = folder.trials()
    assert trials[["observer", "label"]].to_numpy().tolist() == [["Ann Lee", "genuine"], ["P_2", "posed"]]
    assert_array_equal(trials["left"][0], PUPIL)


def test_pupil_labs_has_a_row_for_each_eye_and_method(example):
    left = pd.DataFrame({"pupil_timestamp": SECONDS - 9, "eye_id": 1, "diameter_3d": PUPIL, "confidence": 1.0})
    left.loc[7, "confidence"] = 0.2
    right = left.assign(pupil_timestamp=SECONDS - 8.996, eye_id=0, diameter_3d=PUPIL + 1, confidence=1.0)
    export = pd.concat([left, right, left.assign(diameter_3d=np.nan)]).sort_values("pupil_timestamp")
    folder = example("Pupil Labs")
    for trial in ("real1", "acted1"):
        folder.text(f"007/{trial}/exports/000/pupil_positions.csv", export.to_csv(index=False))
    trials = folder.trials()
    assert trials[["observer", "trial"]].to_numpy().tolist() == [["007", "acted1"], ["007", "real1"]]
    assert_array_equal(trials["left"][0], np.where(np.arange(60) == 7, np.nan, PUPIL))
    assert_array_equal(trials["right"][0], PUPIL + 1)


def test_eye_ids_are_never_guessed(folder, samples):
    folder.table(samples.assign(Eye=0), {"left": None, "right": None, "eye": "Eye", "pupil": "L"})
    assert "line 2, column 'Eye': which eye is '0'?" in folder.refusal()


def test_a_path_that_can_be_read_two_ways_is_refused(folder, samples):
    folder.table(None, {"observer": None}, files="{observer}_*.csv").text("P_1_a.csv", samples.to_csv())
    assert "P_1_a.csv: '{observer}_*.csv' does not pick one observer" in folder.refusal()
