"""Made-up files with the lines that Tobii's glasses write."""

import gzip
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from veracity.errors import VeracityError
from veracity.io.glasses import read_glasses

sizes = st.integers(200, 800).map(lambda hundredths: hundredths / 100) | st.none()


def write(path, objects, end=b"\n"):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, objects)).encode() + end))
    return path


def glasses_3(pairs):
    for row, pair in enumerate(pairs):
        eyes = zip(("eyeleft", "eyeright"), pair, strict=True)
        data = {eye: {"gazeorigin": [1, 2, 3], "pupildiameter": size} if size else {} for eye, size in eyes}
        yield {"type": "gaze", "timestamp": row / 50, "data": data | {"gaze2d": [0.25, 0.5]} if any(pair) else {}}


def glasses_2(pairs):
    for row, pair in enumerate(pairs):
        yield {"ts": 20_000 * row + 7, "s": 0, "ac": [0, -9.8, 0]}
        for eye, size in zip(("left", "right"), pair, strict=True):
            yield {"ts": 20_000 * row, "s": int(not size), "gidx": row, "pd": size or 1.5, "eye": eye}
        yield {"ts": 20_000 * row, "s": int(not any(pair)), "gidx": row, "l": 9, "gp": [0.25, 0.5]}


@given(st.lists(st.tuples(sizes, sizes), min_size=1, max_size=20), st.sampled_from([glasses_2, glasses_3]))
def test_what_was_written_is_read(tmp_path_factory, pairs, lines):
    recording = read_glasses(write(tmp_path_factory.mktemp("glasses") / "data.gz", lines(pairs)))
    assert_allclose(recording.time, np.arange(len(pairs)) / 50)
    assert_array_equal([recording.channels["left"], recording.channels["right"]], np.array(pairs, float).T)
    assert_array_equal(recording.channels["x"], [0.25 if any(pair) else np.nan for pair in pairs])


def test_events_and_signals_that_come_in_are_messages(tmp_path):
    events = [
        {"type": "syncport", "timestamp": 0.01, "data": {"direction": "out", "value": 1}},
        {"type": "event", "timestamp": 0.02, "data": {"tag": "show", "object": {"image": "cat"}}},
        {"type": "syncport", "timestamp": 0.03, "data": {"direction": "in", "value": 1}},
    ]
    write(tmp_path / "eventdata.gz", events)
    third = write(tmp_path / "gazedata.gz", glasses_3([(3, 3)] * 3))
    events = [
        {"ts": 10_000, "s": 0, "dir": "out", "sig": 1},
        {"ts": 20_000, "s": 0, "ets": 1, "type": "show", "tag": "image cat"},
        {"ts": 30_000, "s": 0, "dir": "in", "sig": 1},
    ]
    second = write(tmp_path / "livedata.json.gz", [*glasses_2([(3, 3)] * 3), *events])
    for path in (second, third):
        expected = [[0, "recording.begin"], [0.02, "show image cat"], [0.03, "INPUT 1"], [0.04, "recording.end"]]
        assert read_glasses(path).messages.to_numpy().tolist() == expected


def test_a_cut_last_line_is_skipped_and_noted(tmp_path):
    recording = read_glasses(write(tmp_path / "gazedata.gz", glasses_3([(3, 4)] * 2), b'\n{"type":"gaze","time'))
    assert recording.channels["right"].tolist() == [4, 4]
    assert "cut short" in recording.notes[0]


@pytest.mark.parametrize(
    ("objects", "complaint"),
    [
        ([{"type": "imu", "timestamp": 0, "data": {"gyroscope": [0, 0, 0]}}], "no samples of gaze"),
        ([{"type": "gaze", "timestamp": "noon"}], "not the lines of JSON"),
        ([], "not the lines of JSON"),
    ],
)
def test_another_file_is_refused(tmp_path, objects, complaint):
    with pytest.raises(VeracityError, match=f"a.gz: {complaint}"):
        read_glasses(write(tmp_path / "a.gz", objects))
