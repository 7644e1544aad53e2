"""A drafted study.yaml is saved and read, and must give what is known of the files."""

import gzip
import json
import re
import shutil
import tarfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import ROOT
from veracity.cli.drafting import draft_study_yaml
from veracity.cli.summary import figures
from veracity.describe.yaml_text import Line, as_yaml
from veracity.errors import VeracityError

CASES = Path(__file__).parents[1] / "cases"
ASC = "START\t{0} \tLEFT\nSAMPLES\tGAZE\tLEFT\tRATE\t250.00\n{1}END\t{2}\n"


@pytest.mark.parametrize(
    ("case", "tracker", "observers", "rate", "frames", "missing"),
    [
        ("bids-gzip", "a table", 1, 500, [500], 0.1),
        ("blink-baseline", "a table", 1, 60, [120] * 2, 0.025),
        ("eprime-block-files", "E-Prime", 1, 60, [120] * 4, 0),
        ("eprime-inf-token", "E-Prime", 1, 60, [120] * 2, 1 / 480),
        ("eprime-validity-codes", "E-Prime", 1, 60, [120] * 2, 1 / 12),
        ("eyelink-lid-edges", "EyeLink Data Viewer", 1, 250, [500] * 2, 0.027),
        ("eyelink-onset-message", "EyeLink Data Viewer", 1, 250, [200] * 4, 0),
        ("gazepoint-held-values", "Gazepoint", 1, 60, [120] * 2, 0.1875),
        ("gazepoint-time-header", "Gazepoint", 2, 60, [120] * 4, 0),
        ("imotions-jitter", "iMotions", 1, 150, [600] * 2, 0),
        ("imotions-name-on-events", "iMotions", 1, 150, [600] * 2, 0),
        ("long-gap", "a table", 1, 60, [600] * 2, 0.225),
        ("neon-events-file", "Neon", 1, 200, [300, 450], 32 / 750),
        ("pooled-labs-units", "a table", 3, 60, [120] * 6, 0),
        ("smi-message-rows", "SMI", 1, 60, [120] * 2, 0),
        ("tobii-sdk-cut-last-line", "Tobii Pro SDK", 1, 90, [180], 0),
        ("tobii-stimulus-twice", "Tobii Pro Lab", 1, 60, [120, 60, 60, 120, 120], 0),
        ("tobii-unit-headers", "Tobii Pro Lab", 1, 60, [120, 60, 120], 0.06),
        ("vive-datetime-text", "a table", 1, 90, [180] * 2, 0),
    ],
)
def test_made_up_exports(follow, case, tracker, observers, rate, frames, missing):
    text, study = follow(CASES / case)
    found = figures(study)
    assert f"Recognised: {tracker}" in text
    assert (found["observers"], found["rate"], study.lengths.tolist()) == (observers, rate, frames)
    assert found["missing"] == pytest.approx(missing)


@pytest.mark.parametrize(
    ("export", "observers", "trials", "said"),
    [
        ("data-viewer", 5, 75, '75  "PLAY_target"  about 500 ms into each trial'),
        ("e-prime", 1, 48, "Target  factor: ImageL, ImageR"),
        ("eyelink-asc", 12, 49, '4  "TRIALID *"'),
        ("gazepoint", 2, 2, "left_valid: LPMMV"),
        ("imotions", 1, 6, "Recognised: iMotions"),
        ("opengaze", 3, 3, 'onset: "START=*"'),
        ("opensesame-asc", 2, 40, "factor: bottom, left, right, top"),
        ("tobii-sdk", 1, 1, "time: device_time_stamp"),
        ("smi", 1, 6, '6  "Tone 1"'),
    ],
)
def test_real_exports(follow, real_studies, export, observers, trials, said):
    text, study = follow(real_studies / "exports" / export)
    assert (study.trials["observer"].nunique(), len(study)) == (observers, trials)
    assert said in text


def test_a_real_edf_file_as_in_the_tutorial(follow, real_studies, folder):
    pytest.importorskip("eyelinkio")
    with tarfile.open(real_studies / "exports/eyelink-edf/P91607A.edf.tar.lzma") as packed:
        packed.extractall(folder.path, filter="data")
    text, study = follow()
    assert len(study) == 288
    assert '288  "start_phase cue"' in text
    assert re.search("cueSide +factor: left, right", text)
    assert '# end_phase_mask_ms: "end_phase mask"' in text
    tutorial = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.DOTALL)[0]
    trials = folder.text("study.yaml", tutorial).read().trials
    labels = trials["label"][trials["soa"] == 2445]
    assert labels.value_counts().to_dict() == {"bright": 64, "dark": 64}


def test_an_onset_and_a_condition_are_taken_up_and_a_file_in_both_forms_is_read_once(folder, follow):
    trials = []
    for start, condition in ((1000, "a"), (5000, "b")):
        rows = "".join(f"{start + 4 * row}\t1.0\t2.0\t{500 + row}.0\t...\n" for row in range(100))
        logged = f"MSG\t{start + 200} DISPLAY_ONSET\nMSG\t{start + 410} !V TRIAL_VAR condition {condition}\n"
        trials.append(f"MSG\t{start - 9} TRIALID {condition}\n{ASC.format(start, rows, start + 400)}{logged}")
    folder.text("s1/s1.asc", "".join(trials)).text("s1/s1.edf", "SR_RESEARCH")
    _, study = follow()
    assert study.trials[["observer", "label"]].to_numpy().tolist() == [["s1", "a"], ["s1", "b"]]
    assert study.channels["left"][0] == 550


def test_bids_is_read_a_task_at_a_time_and_without_its_derivatives(folder, follow):
    about = {"Columns": ["timestamp", "pupil_size"], "SamplingFrequency": 100, "StartTime": 0, "RecordedEye": "left"}
    folder.text("physio.json", json.dumps(about))
    for run in ("sub-1/beh/sub-1_task-a", "sub-1/beh/sub-1_task-b", "derivatives/sub-1/beh/sub-1_task-a"):
        folder.text(f"{run}_events.tsv", "onset\tduration\ttrial_type\n0\t0.5\tx\n1\t0.5\ty\n")
        rows = "".join(f"{10 * row}\t3\n" for row in range(200))
        (folder.path / f"{run}_recording-eye1_physio.tsv.gz").write_bytes(gzip.compress(rows.encode()))
    text, study = follow()
    assert (study.trials["label"].tolist(), study.lengths.tolist()) == (["x", "y"], [50, 50])
    assert 'the other tasks: "b"' in text


def test_pupil_core_is_cut_by_its_annotations(folder, follow):
    rows = pd.DataFrame({"pupil_timestamp": np.arange(240) / 240, "eye_id": [0, 1] * 120, "diameter_3d": [3, 4] * 120})
    for observer in ("ann", "bob"):
        folder.text(f"{observer}/exports/000/pupil_positions.csv", rows.assign(confidence=1).to_csv(index=False))
        folder.text(f"{observer}/exports/000/annotations.csv", "index,timestamp,label\n0,0,real\n9,0.5,acted\n")
    _, study = follow()
    assert (study.rate, study.trials["stimulus"].tolist()) == (120, ["real", "acted"] * 2)
    assert np.nanmean(study.channels["left"]) == 4


def test_neons_own_events_start_no_trial(folder, follow):
    shutil.copytree(CASES / "neon-events-file/s1", folder.path / "s1")
    with (folder.path / "s1/rec/events.csv").open("a") as events:
        events.write(
            "r1,1900000000000000000,recording.begin,recording\nr1,1900000003995000000,recording.end,recording\n"
        )
    assert follow()[1].trials["stimulus"].tolist() == ["real1", "acted1"]


@pytest.mark.parametrize(
    ("tracker", "header", "good"),
    [
        ("Tobii Studio", "ParticipantName,MediaName,RecordingTimestamp,PupilLeft,ValidityLeft", 0),
        ("SMI BeGaze", "Participant,Trial,RecordingTime [ms],Pupil Diameter Left [mm],Index", None),
        ("E-Prime Extensions for Tobii Pro", "Subject,Trial,RTTime,PupilDiameterLeftEye,PupilValidityLeftEye", 1),
    ],
)
@pytest.mark.parametrize(
    ("name", "encoding"), [("a.txt", "utf-16"), ("a.csv", "utf-8-sig"), ("a.xlsx", ""), ("a.parquet", "")]
)
def test_other_trackers_in_any_format_and_encoding(folder, follow, tracker, header, good, name, encoding):
    flags = np.where(np.arange(50) < 40, good or 0, 4 * (good == 0))
    table = pd.DataFrame(dict(zip(header.split(","), ["Zoë", "t", np.arange(50) * 10, 3.5, flags], strict=True)))
    write = {"xlsx": table.to_excel, "parquet": table.to_parquet}.get(name[2:])
    (write or partial(table.to_csv, encoding=encoding))(folder.path / name, index=False)
    text, study = follow()
    assert f"Recognised: {tracker}," in text
    assert (study.trials["observer"][0], study.rate) == ("Zoë", 100)
    assert figures(study)["missing"] == pytest.approx(0 if good is None else 0.2)


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["1_a.csv", "1_b.csv", "2_a.csv"], [["1", "a"], ["1", "b"], ["2", "a"]]),
        (
            ["raw/p1/p1_eye_a.csv", "raw/p1/p1_eye_b.csv", "raw/p2/p2_eye_a.csv"],
            [["p1", "a"], ["p1", "b"], ["p2", "a"]],
        ),
        (["[x] {y}/p1/a.csv", "[x] {y}/p1/b.csv", "[x] {y}/p2/a.csv"], [["p1", "a"], ["p1", "b"], ["p2", "a"]]),
        (["data/sub_01.csv", "data/sub_02.csv"], [["01", "1"], ["02", "1"]]),
        (["easy/P1.csv", "hard/P1.csv", "hard/P2.csv"], [["P1", "easy"], ["P1", "hard"], ["P2", "hard"]]),
        (["P1_x_a.csv", "P1_x_b.csv", "P1_y_a.csv"], [["P1", "x/a"], ["P1", "x/b"], ["P1", "y/a"]]),
        (
            [f"{recording}/exports/000/pupil_positions.csv" for recording in ("ann/000", "ann/001", "bob/000")],
            [["ann", "000"], ["ann", "001"], ["bob", "000"]],
        ),
    ],
)
def test_observers_and_trials_are_found_in_the_paths(folder, follow, paths, names):
    for path in paths:
        folder.text(path, pd.DataFrame({"time": np.arange(20) / 50, "pupil": 3.0}).to_csv(index=False))
    folder.text("log.csv", "who,age\n1,20\n").text(".hidden/3_a.csv", "time,pupil\n")
    assert follow()[1].trials[["observer", "trial"]].to_numpy().tolist() == names


def test_other_tables_beside_the_samples_are_not_taken_in(folder, follow, samples):
    for observer, rows in samples.groupby("ID"):
        folder.text(f"eye-{observer}.csv", rows.to_csv(index=False))
    folder.text("answers.csv", "ID,answer\n007,yes\n")
    assert len(follow()[1]) == 4


def test_files_that_no_pattern_tells_from_the_samples_are_taken_out(folder, follow, samples):
    for observer, rows in samples.groupby("ID"):
        folder.text(f"{observer}.csv", rows.drop(columns="ID").to_csv(index=False))
        folder.text(f"{observer}_events.csv", "time,event\n1,a\n").text(f"{observer}_means.csv", "t,pupil\n1,3\n")
    text, study = follow()
    assert yaml.safe_load(text)["files"] == ["{observer}.csv", "!*_events.csv", "!*_means.csv"]
    assert study.trials["observer"].tolist() == ["007", "007", "NA", "NA"]


@pytest.mark.parametrize(
    ("header", "eye"),
    [
        ("time L_P", "left"),
        ("# time_secs pupil_raw", "left"),
        ("#Time,pupilPosR.x,pupilsDiameterR", "right"),
        ("timestamp;pupil-x;pupil-area", "left"),
        ("AnnotationTime,pupilTime,Diameter", "left"),
        ("time\tRpsize", "right"),
    ],
)
def test_a_scripts_own_names_for_the_time_and_the_pupil(folder, follow, header, eye):
    names, delimiter = re.split("[,;\t ]", header.lstrip("# ")), re.search(r"\w([,;\t ])", header)[1]
    clock = next(name for name in reversed(names) if "time" in name.lower())
    table = pd.DataFrame(dict.fromkeys(names, 7) | {clock: np.arange(50) * 10, names[-1]: 3.5})
    folder.text("s1.txt", f"Pupil size over time\n{header}\n{table.to_csv(sep=delimiter, header=False, index=False)}")
    study = follow()[1]
    assert (study.rate, study.channels[eye].tolist()) == (100, [3.5] * 50)


def test_pygazes_messages_and_variables_are_on_short_rows(folder, follow):
    lines = ["timestamp\ttime\tfix\tstate\tLpsize\tLpupilx"]
    for start, condition in ((10, "a"), (20, "b")):
        lines += [f"10:00:{start + row / 50}\t{1000 * start + 20 * row}\tFalse\t7\t{1 + row}\t0.5" for row in range(50)]
        for late, text in enumerate(["show", "hide", f"var condition {condition}"], 1):
            lines.append(f"MSG\t10:00:{start + late / 5}\t{1000 * start + 200 * late}\t{text}")
    folder.text("s1.tsv", "\n".join(lines) + "\n")
    text, study = follow()
    assert "condition  factor: 2 values" in text
    assert yaml.safe_load(text)["columns"]["time"] == "time"
    assert [trace[0] for trace in study.traces("left")] == [11, 11]


@pytest.mark.parametrize(
    ("header", "good", "lost"),
    [
        ("time,pupilLeft,validityLeft", 0, 4),
        ("time,pupilLeft,validityLeft", True, False),
        ("RecordingTime [ms],Pupil Diameter Left [mm],Category Binocular", "Visual Intake", "Blink"),
    ],
)
def test_a_size_that_is_flagged_is_missing(folder, follow, header, good, lost):
    rows = "".join(f"{10 * row},3.5,{good if row < 40 else lost}\n" for row in range(50))
    folder.text("s1.csv", f"{header}\n{rows}")
    assert np.isnan(follow()[1].channels["left"]).tolist() == [False] * 40 + [True] * 10


def test_events_that_take_each_others_place_are_the_classes(folder, follow):
    events = [each for shape in ("circle", "square", "square", "circle") for each in ("cross", shape, "reward")]
    table = pd.DataFrame({"time": np.arange(240) * 10, "pupil": np.arange(240) + 1.0, "event": ""})
    table.loc[::20, "event"] = events
    folder.text("s1.csv", table.to_csv(index=False))
    study = follow()[1]
    assert study.trials["label"].tolist() == events[1::3]
    assert [trace[0] for trace in study.traces("left")] == [21, 81, 141, 201]


@pytest.mark.parametrize(("who", "block"), [("ann", "Recording name"), ("bob", None)])
def test_a_participants_second_recording_is_a_block(folder, follow, who, block):
    table = pd.DataFrame({"Recording timestamp": np.arange(50) * 10, "Pupil diameter left": 3.0})
    for name, recording in (("ann", "Recording1"), (who, "Recording2")):
        about = {"Participant name": name, "Recording name": recording, "Presented Stimulus name": "face"}
        folder.text(f"{recording}.tsv", table.assign(**about).to_csv(sep="\t", index=False))
    text, study = follow()
    assert (yaml.safe_load(text)["columns"].get("block"), len(study)) == (block, 2)


@pytest.mark.parametrize("clocks", [["TimeSignal", "Timestamp"], ["Timestamp"]])
def test_imotions_7_repeats_a_sample_on_other_sensors_rows(folder, follow, clocks):
    row = np.arange(300) if "TimeSignal" in clocks else np.arange(0, 300, 5)
    stamps = pd.to_datetime(row * 4, unit="ms").strftime("%Y%m%d_%H%M%S%f").str[:-3]
    table = pd.DataFrame({"TimeSignal": row // 5 * 20, "Timestamp": stamps})[clocks]
    table = table.assign(Name="t1", StimulusName="ad", EventSource="ET", PupilLeft=3 + row // 5 / 64)
    folder.text("Dump001_t1.txt", table.to_csv(sep="\t", index=False))
    study = follow()[1]
    assert (study.rate, study.channels["left"].tolist()) == (50, (3 + np.arange(60) / 64).tolist())


def test_an_asc_file_of_events_is_not_taken_for_a_recording(folder, follow):
    rows = "".join(f"{1000 + 4 * row}\t    1.0\t    2.0\t  500.0\t...\n" for row in range(100))
    for observer in ("s1", "s2"):
        folder.text(f"{observer}_samples.asc", rows).text(f"{observer}_events.asc", ASC.format(1000, "", 1400))
    assert follow()[1].trials[["observer", "frames"]].to_numpy().tolist() == [["s1", 100], ["s2", 100]]


def test_gazepoints_fixations_are_not_taken_for_samples(folder, follow):
    export = (CASES / "gazepoint-held-values/s1_all_gaze.csv").read_text()
    folder.text("result/User 0_all_gaze.csv", export).text("result/User 0_fixations.csv", export)
    assert follow()[1].trials["observer"].tolist() == ["User 0"] * 2


def test_a_row_for_each_eye_is_not_taken_for_one_eye(folder, follow):
    rows = pd.DataFrame({"time": np.arange(40) // 2 * 10, "eye": ["left", "right"] * 20, "pupil": [3, 4] * 20})
    folder.text("s1_a.csv", rows.to_csv(index=False, lineterminator="\r"))
    study = follow()[1]
    assert (study.rate, set(study.channels["left"]), set(study.channels["right"])) == (100, {3}, {4})


def test_eyelink_is_recognised_though_its_file_cannot_be_opened(folder, capsys):
    text = draft_study_yaml(folder.text("s1.edf", "SR_RESEARCH").path)
    assert yaml.safe_load(text) == {"layout": "eyelink", "files": "{observer}.edf"}
    assert "cannot be read" in text
    assert "cut short" in capsys.readouterr().err


@given(st.text(min_size=1, max_size=40))
def test_any_text_stays_one_value(text):
    written = as_yaml({"keep": Line({text: [text, "no"]}, remark=text)})
    assert written.isascii()
    assert len(written.splitlines()) == 1
    assert yaml.safe_load(written) == {"keep": {text: [text, "no"]}}


def test_a_files_text_cannot_add_a_setting_or_reach_the_terminal(folder, follow, samples):
    nasty = 'x"\u2028exclude: {observer: "*"} \x1b[2J'
    folder.text("a.csv", samples.assign(**{nasty: samples["Type"] + nasty}).to_csv(index=False))
    text, study = follow()
    assert len(study) == 4
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("s.idf", "", "SMI's binary .*s.idf.* IDF Converter"),
        ("s.edat2", "", "E-Prime's behavioural.*gazedata"),
        ("s.mat", "", "MATLAB"),
        ("s.hdf5", "", "HDF5"),
        ("s.rds", "not R's", "s.rds"),
        ("tobii.project", "", "Tobii project.*Data Export"),
        ("s.edf", "0       X X X", "European Data Format"),
        ("s.zip", "", "Unpack"),
        ("s.csv", "when,size\n1,2\n", '"when", "size"'),
        ("s.csv", "starttime,fixation,saccadeX,saccadeY,meanPupil\n1,2,3,4,5\n", "report of fixations"),
        ("s.csv", "TRIAL_INDEX,CURRENT_FIX_START,CURRENT_FIX_PUPIL\n1,2,3\n", "report of fixations"),
        ("s.csv", "subject,trial,pupil\n1,1,3.1\n1,2,3.2\n1,3,3.0\n", "rows seem to be trials"),
        ("s.csv", "trial,time,pupil\n1,4100,3.1\n2,8200,3.2\n3,12300,3.0\n", "rows seem to be trials"),
        ("s.csv", "trial,duration,pupil\n" + "1,200,3.1\n1,250,3.2\n" * 20, "trials or fixations"),
        ("s.csv", "3,4\n1,1\n5,9\n2,2\n", "has no header"),
        ("s.csv", "time,pupil\n", "no samples follow"),
        ("s.csv.gz", "not packed", "No table has columns"),
        ("s.xlsx", "not a workbook", "No table has columns"),
        ("notes.docx", "", "no recording that we recognise"),
    ],
)
def test_what_we_do_not_read_is_called_that(folder, name, content, said):
    with pytest.raises(VeracityError, match=said) as caught:
        draft_study_yaml(folder.text(name, content).path)
    assert "PDleft" not in str(caught.value)


def test_an_analysiss_files_and_damaged_ones_do_not_hide_the_samples(folder, follow, samples, capsys):
    folder.text("a.csv", samples.to_csv(index=False))
    for name in ("model.rds", "weights.hdf5", "old.asc.gz"):
        folder.text(name, "something else")
    _, study = follow()
    assert len(study) == 4
    assert 'cannot be opened are not read: "old.asc.gz"' in capsys.readouterr().err


def test_rs_data_frames_are_drafted_like_any_table(folder, follow, samples):
    pytest.importorskip("rdata").write_rds(
        folder.path / "pupil.rds", samples.astype({"ID": object, "Trial": object, "Type": object})
    )
    assert follow()[1].trials["label"].tolist() == ["easy", "hard"] * 2


def test_a_label_in_another_spelling_is_the_same_and_one_that_changes_is_only_offered(folder, drafted, samples):
    samples.loc[1, "Type"] = "EASY "
    folder.text("a.csv", samples.to_csv(index=False))
    assert yaml.safe_load(drafted())["columns"]["label"] == "Type"
    samples.loc[1, "Type"] = "hard"
    folder.text("a.csv", samples.to_csv(index=False))
    assert "# label: Type  # but it changes within a trial" in drafted()


def test_iohubs_recording_is_divided_by_its_messages(folder, follow):
    iohub = pytest.importorskip("tests.io.test_iohub")
    sent = [
        (1, 20 + trial + late, 0, text) for trial in range(3) for late, text in ((0, b"cross"), (0.2, b"face onset"))
    ]
    iohub.write(folder.path / "s1.hdf5", sent, Monocular=iohub.samples("", eye=21))
    assert [trace[0] for trace in follow()[1].traces("left")] == pytest.approx([3.2, 4.2, 5.2])
