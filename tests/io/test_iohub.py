"""Made-up files with the tables and fields of PsychoPy's ioHub."""

import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from veracity.errors import VeracityError
from veracity.io.iohub import read_iohub

h5py = pytest.importorskip("h5py")

TIME = np.arange(300) / 100
PUPIL = 3 + TIME


def write(path, messages=(), sessions=(), **tables):
    with h5py.File(path, "w") as file:
        for name, table in tables.items():
            file[f"data_collection/events/eyetracker/{name}EyeSampleEvent"] = table.to_records(index=False)
        kinds = [("session_id", "u1"), ("time", "f8"), ("msg_offset", "f4"), ("text", "S128")]
        file["data_collection/events/experiment/MessageEvent"] = np.array(list(messages), kinds)
        kinds = [("session_id", "u1"), ("code", "S24"), ("user_variables", "S2048")]
        file["data_collection/session_meta_data"] = np.array(list(sessions), kinds)
    return path


def samples(*prefixes, **fields):
    table = pd.DataFrame({"session_id": 1, "time": TIME + 20, "device_time": TIME + 500, "status": 0})
    for side, prefix in enumerate(prefixes):
        own = {"pupil_measure1": PUPIL + side, "pupil_measure1_type": 77, "gaze_x": 10.0 * side, "gaze_y": 1.0}
        table = table.assign(**{prefix + name: values for name, values in own.items()})
    return table.assign(**fields)


def test_the_status_says_which_eye_was_lost(tmp_path):
    both = samples("left_", "right_", status=[0, 20, 2, 22] * 75)
    (recording,) = read_iohub(write(tmp_path / "a.hdf5", Binocular=both, Monocular=samples("", eye=21)[:0]))
    assert_array_equal(recording.channels["left"][:4], [3, np.nan, 3.02, np.nan])
    assert_array_equal(recording.channels["right"][:4], [4, 4.01, np.nan, np.nan])
    assert_array_equal(recording.channels["x"][:4], [5, 10, 0, np.nan])
    assert recording.facts == {"pupil.measure": "diameter", "pupil.unit": "mm"}


def test_an_eyelinks_size_is_not_taken_for_an_area(tmp_path):
    (recording,) = read_iohub(write(tmp_path / "a.hdf5", Monocular=samples("", eye=22, pupil_measure1_type=70)))
    assert (recording.facts, set(recording.channels)) == ({"pupil.unit": "arbitrary"}, {"right", "x", "y"})


def test_jitter_goes_and_the_samples_stay_on_the_messages_clock(tmp_path):
    jitter = np.random.default_rng(0).uniform(-0.004, 0.004, 300)
    (recording,) = read_iohub(write(tmp_path / "a.hdf5", Monocular=samples("", eye=22, time=TIME + 20 + jitter)))
    assert_allclose(recording.time, TIME + 20, atol=5e-4)


def test_messages_with_offsets_cut_each_session_apart(folder):
    table = pd.concat([samples("", eye=21), samples("", eye=21, session_id=2, pupil_measure1=PUPIL + 1)])
    messages = [(1, 21, 0, "fácil".encode()), (2, 21.5, -0.25, b"hard")]
    write(folder.path / "a.hdf5", messages, [(1, b"ann", b'{"age": 30}'), (2, b"bo", b'{"age')], Monocular=table)
    settings = {"columns": {"observer": "session"}, "epochs": {"onset": "{label}", "window_ms": [0, 500]}}
    trials = folder.settings(layout="iohub", files="a.hdf5", **settings).trials(100)
    assert trials[["observer", "label"]].to_numpy().tolist() == [["ann", "fácil"], ["bo", "hard"]]
    assert_allclose(np.stack(trials["left"]), [PUPIL[100:150], PUPIL[125:175] + 1])


def test_with_no_messages_each_stretch_of_recording_is_a_trial_of_its_own_eye(folder):
    later = TIME + 2 * (TIME >= 1)
    write(folder.path / "a.hdf5", Monocular=samples("", eye=21 + (TIME >= 1), time=later, device_time=later))
    trials = folder.settings(layout="iohub", files="{observer}.hdf5").trials(100)
    assert trials[["has_left", "has_right"]].to_numpy().tolist() == [[True, False], [False, True]]
    assert_allclose(trials["left"][0], PUPIL[:100])
    assert_allclose(trials["right"][1], PUPIL[100:])


def test_what_is_not_a_recording_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "a.hdf5"
    with pytest.raises(VeracityError, match="not ioHub's record of an eye tracker"):
        list(read_iohub(write(path)))
    with pytest.raises(VeracityError, match="it has no samples"):
        list(read_iohub(write(path, Monocular=samples("")[:0])))
    path.write_bytes(path.read_bytes()[:999])
    with pytest.raises(VeracityError, match="not a readable HDF5 file"):
        list(read_iohub(path))
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(VeracityError, match="pip install h5py"):
        list(read_iohub(path))
