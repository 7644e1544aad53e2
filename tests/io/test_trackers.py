"""The recipes in docs/trackers.md, on real exports where we have them and on made-up ones."""

import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

PAGE = Path(__file__).parents[2] / "docs" / "trackers.md"
CASES = Path(__file__).parents[1] / "cases"
PUPIL = np.random.default_rng(0).normal(3.5, 0.2, 60).round(4)
SECONDS = np.arange(60) / 60


@pytest.fixture
def example(folder):
    def write(tracker, source=None, more="", changes=()):
        """`more` and `changes` are the variations that the page gives in words."""
        if source:
            shutil.copytree(source, folder.path, dirs_exist_ok=True, copy_function=shutil.copyfile)
            folder.path.chmod(0o755)
        section = re.search(rf"^## {tracker}\n.*?```yaml\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL | re.MULTILINE)
        settings = section[1]
        for old, new in changes:
            assert old in settings
            settings = settings.replace(old, new)
        return folder.text("study.yaml", settings + more)

    return write


def lost(study):
    return np.isnan([study.channels["left"], study.channels["right"]]).mean()


def test_real_eyelink_files_are_cut_at_the_message_less_its_offset(example, real_studies):
    folder = example("EyeLink")
    for name in ("mono500", "mono2000", "bino1000"):
        shutil.copyfile(real_studies / f"exports/eyelink-asc/{name}.asc.gz", folder.path / f"{name}.asc.gz")
    study = folder.read(500)
    assert (len(study), set(study.trials["label"]), set(study.lengths)) == (12, {"Left", "Right"}, {250})
    text = gzip.decompress((folder.path / "mono500.asc.gz").read_bytes()).decode()
    sent, offset = map(int, re.search(r"MSG\t(\d+) (\S+) Target_display", text).groups())
    lines = re.findall(r"^(\d+)\t.*\t *(\S+)\t\.\.\.$", text, re.MULTILINE)
    expected = [float(size) for time, size in lines if -200 <= int(time) - (sent - offset) < 300]
    first = study[study.trials["observer"] == "mono500"][0]
    assert_array_equal(first.channels["left"], expected)


def test_a_real_data_viewer_report(example, real_studies):
    report = gzip.decompress((real_studies / "exports/data-viewer/Pupildat.csv.gz").read_bytes())
    study = example("EyeLink Data Viewer").text("samples.xls", report.decode()).read(250)
    assert (len(study), set(study.lengths), set(study.trials["onset"])) == (75, {625}, {125})
    assert sum(np.isnan(trace).any() for trace in study.traces("right")) == 53


def test_real_e_prime_files(example, real_studies):
    study = example("E-Prime", real_studies / "exports/e-prime").read(None)
    assert (study.rate, study.trials.groupby(["observer", "block"]).size().tolist()) == (60, [24, 24])


def test_a_real_imotions_export(example, real_studies):
    changes = [("SourceStimuliName", "Scene active")]
    study = example("iMotions", real_studies / "exports/imotions", changes=changes).read(None, labelled=False)
    assert (len(study), study.lengths.sum()) == (6, pytest.approx(25_797, rel=0.003))
    assert lost(study) == pytest.approx(0.069, abs=0.002)


def test_a_real_gazepoint_export(example, real_studies):
    folder = example("Gazepoint", real_studies / "exports/gazepoint", "keep: {observer: test}")
    study = folder.read(None, labelled=False)
    assert lost(study) == pytest.approx(0.121, abs=0.002)
    assert np.nanmean([study.channels["left"], study.channels["right"]]) == pytest.approx(4.443, abs=0.002)


def test_a_real_smi_export(example, real_studies):
    study = example("SMI", real_studies / "exports/smi").read(None, labelled=False)
    assert (study.rate, study.lengths.tolist(), set(study.trials["onset"])) == (250, [550] * 6, {50})


def test_tobii_can_keep_what_came_before_the_stimulus(example):
    changes = [("  time:", "  message: Event\n  left_valid: Validity left\n  right_valid: Validity right\n  time:")]
    more = 'epochs: {onset: "*StimulusStart", window_ms: [-200, 2000]}'
    study = example("Tobii Pro Lab", CASES / "tobii-stimulus-twice", more, changes).read()
    assert (study.lengths.tolist(), set(study.trials["onset"])) == ([132] * 3, {12})
    assert not np.isnan(study[study.trials["stimulus"] == "acted1"].channels["left"][:-1]).any()


def test_the_tobii_sdk_flags_each_eye(example):
    table = pd.DataFrame({"device_time_stamp": (SECONDS * 1e6).round() + 5e8, "left_pupil_diameter": PUPIL})
    table = table.assign(right_pupil_diameter=PUPIL, right_pupil_validity=1, left_pupil_validity=(SECONDS < 0.5) * 1)
    text = table.to_csv(index=False)
    trials = example("Tobii Pro SDK").text("s1_real1.csv", text).text("s1_acted1.csv", text).trials()
    assert_array_equal(trials["left"][0], np.where(SECONDS < 0.5, PUPIL, np.nan))
    assert_array_equal(trials["right"][1], PUPIL)


def test_neon_has_its_events_and_blinks_beside_the_samples(example):
    study = example("Neon", CASES / "neon-events-file").text("s1/rec/info.json", '{"wearer_name": "Ann"}').read(None)
    assert study.trials["label"].tolist() == ["genuine", "posed"]
    assert [(len(trace), np.isnan(trace).sum()) for trace in study.traces("left")] == [(300, 0), (300, 32)]


def test_each_wearer_in_a_download_from_pupil_cloud_is_an_observer(example):
    study = example("Neon", CASES / "neon-cloud-download").read(None)
    assert study.trials["observer"].nunique() == 6


def test_varjo_holds_its_size_while_the_eye_is_lost(example):
    assert lost(example("Varjo", CASES / "varjo-status").read(None)) == pytest.approx(0.1)


def test_eyetribe_has_pygazes_messages(example):
    study = example("EyeTribe", CASES / "eyetribe-unpadded-ms").read(None)
    assert (study.trials["label"].tolist(), lost(study), study.notes) == (["easy", "hard"] * 2, 0, ())


def test_the_glasses_have_their_events_beside_the_samples(example):
    folder = example("Tobii Pro Glasses")
    shutil.copytree(CASES / "glasses3-json", folder.path / "ann")
    event = {"type": "event", "timestamp": 0.2, "data": {"tag": "show", "object": "easy"}}
    (folder.path / "ann/eventdata.gz").write_bytes(gzip.compress(json.dumps(event).encode()))
    trials = folder.trials(100)
    assert trials[["observer", "label", "onset", "frames"]].to_numpy().tolist() == [["ann", "easy", 20, 120]]
    assert trials["left"][0][:3].tolist() == [3.001, 3.004, 3.008]


def test_iohub_has_its_messages_in_the_file(example):
    pytest.importorskip("h5py")
    from tests.io.test_iohub import samples, write

    folder = example("PsychoPy ioHub")
    write(folder.path / "ann.hdf5", [(1, 21, 0, b"show easy")], Monocular=samples("", eye=22))
    trials = folder.trials(100)
    assert trials[["observer", "label"]].to_numpy().tolist() == [["ann", "easy"]]
    assert_allclose(trials["right"][0], 3 + np.arange(80, 200) / 100)


def test_bids_joins_the_eyes_and_takes_each_trials_values_from_its_own_event(example):
    folder, run = example("BIDS"), "sub-01/beh/sub-01_task-faces"
    about = {"Columns": ["timestamp", "pupil_size"], "SamplingFrequency": 100, "StartTime": -1}
    events = "onset\tduration\ttrial_type\tstim_file\n0\t1\thappy\ta\n0.5\t0\tresponse\tn/a\n2\t1\tsad\tb\n"
    folder.text("task-faces_physio.json", json.dumps(about)).text(f"{run}_events.tsv", events)
    for number, eye in enumerate(("right", "left"), 1):
        folder.text(f"{run}_recording-eye{number}_physio.json", json.dumps({"RecordedEye": eye}))
        rows = "".join(f"{9000 + 10 * row}\t{1000 * number + row}\n" for row in range(500))
        (folder.path / f"{run}_recording-eye{number}_physio.tsv.gz").write_bytes(gzip.compress(rows.encode()))
    trials = folder.trials(100)
    assert trials[["observer", "label", "stimulus"]].to_numpy().tolist() == [["01", "happy", "a"], ["01", "sad", "b"]]
    assert_array_equal(trials["right"][0], 1000 + np.arange(80, 200))
    assert_array_equal(trials["left"][1], 2000 + np.arange(280, 400))


def test_pupil_core_is_cut_by_annotations(example):
    table = pd.DataFrame({"pupil_timestamp": SECONDS + 7, "eye_id": 1, "diameter_3d": PUPIL, "confidence": 1.0})
    more = 'events: {file: annotations.csv, time: timestamp, message: label}\nepochs: {onset: "{stimulus}"}'
    folder = example("Pupil Core", more=more, changes=[("{trial}", "*")])
    folder.text("s1/000/exports/000/pupil_positions.csv", table.to_csv(index=False))
    folder.text("s1/000/exports/000/annotations.csv", "index,timestamp,label,duration\n0,7.0,real1,0\n9,7.5,acted1,0\n")
    assert_array_equal(np.stack(folder.trials()["left"]), PUPIL.reshape(2, 30))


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
    samples = np.tile(np.arange(5000), 2)
    trial = np.repeat([1, 2], 5000)
    report = pd.DataFrame({"RECORDING_SESSION_LABEL": "s1", "TRIAL_INDEX": trial, "item": trial, "ExpLev": trial})
    report["TIMESTAMP"], report["RIGHT_PUPIL_SIZE"] = trial * 9000 + samples // 2, 900 + samples % 2
    report[["LEFT_PUPIL_SIZE", "LEFT_IN_BLINK"]], report[["RIGHT_IN_BLINK", "RIGHT_GAZE_X", "RIGHT_GAZE_Y"]] = ".", 0
    report["SAMPLE_MESSAGE"] = np.where(samples == 1000, "TIMER;PLAY_target", ".")
    folder = example("EyeLink Data Viewer", more="encoding: utf-16")
    trials = folder.text("samples.xls", report.to_csv(sep="\t", index=False), "utf-16").trials()
    assert_allclose(np.stack(trials["right"]), np.full((2, 150), 900.5), atol=0.05)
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
    folder = example("Pupil Core")
    for trial in ("real1", "acted1"):
        folder.text(f"007/{trial}/exports/000/pupil_positions.csv", export.to_csv(index=False))
    trials = folder.trials()
    assert trials[["observer", "trial"]].to_numpy().tolist() == [["007", "acted1"], ["007", "real1"]]
    assert_array_equal(trials["left"][0], np.where(np.arange(60) == 7, np.nan, PUPIL))
    assert_array_equal(trials["right"][0], PUPIL + 1)


def test_pupil_cores_two_methods_are_not_taken_for_samples_in_pairs(example):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"pupil_timestamp": SECONDS, "eye_id": 1, "confidence": 1, "diameter": PUPIL, "method": "2d"})
    other = table.assign(diameter=PUPIL + rng.normal(0, 0.01, 60), method="pye3d")
    rows = pd.concat([table, other]).sample(frac=1, random_state=0).sort_index(kind="stable")
    folder = example("Pupil Core", changes=[("diameter_3d", "diameter")])
    folder.text("s1/real1/exports/000/pupil_positions.csv", rows.to_csv(index=False))
    assert "method has rows of its own" in folder.refusal()
    folder = example("Pupil Core", more='keep: {method: "2d*"}', changes=[("diameter_3d", "diameter")])
    assert_array_equal(folder.read(None).channels["left"], PUPIL)


def test_eye_ids_are_never_guessed(folder, samples):
    folder.table(samples.assign(Eye=0), {"left": None, "right": None, "eye": "Eye", "pupil": "L"})
    assert "line 2, column 'Eye': which eye is '0'?" in folder.refusal()


def test_a_path_that_can_be_read_two_ways_is_refused(folder, samples):
    folder.table(None, {"observer": None}, files="{observer}_*.csv").text("P_1_a.csv", samples.to_csv())
    assert "P_1_a.csv: '{observer}_*.csv' does not pick one observer" in folder.refusal()
