"""Made-up datasets that follow the examples in the BIDS specification."""

import gzip
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.helpers import needs_links
from veracity.errors import VeracityError
from veracity.io.bids import read_bids
from veracity.io.bids_files import first_eyes

RUN = "sub-01/beh/sub-01_task-look_run-1"
EYE1, EYE2 = (f"{RUN}_recording-eye{number}_physio" for number in (1, 2))
COLUMNS = ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"]


@pytest.fixture
def write(tmp_path):
    def put(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        rows = [[json.dumps(content)]] if isinstance(content, dict) else content
        text = "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()
        path.write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
        return path

    put("dataset_description.json", {"Name": "Look"})
    shared = {"Columns": COLUMNS, "SamplingFrequency": 100, "StartTime": 99, "timestamp": {"Units": "ms"}}
    put("task-look_physio.json", shared)
    put("task-other_physio.json", {"SamplingFrequency": 7})
    put(f"{EYE1}.json", {"RecordedEye": "Right", "StartTime": -2})
    put(f"{EYE1}.tsv.gz", [(7000 + 10 * row, 1, 2, 500 + row) for row in range(6)])
    return put


@pytest.fixture
def read(tmp_path, write):
    return lambda: read_bids(tmp_path / f"{EYE1}.tsv.gz")


def test_the_nearest_sidecar_wins_and_the_eye_is_the_one_it_names(read):
    recording = read()
    assert_allclose(recording.time, -2 + np.arange(6) / 100)
    assert recording.channels["right"].tolist() == list(range(500, 506))
    assert set(recording.channels) == {"right", "x", "y"}


def test_events_on_another_clock_are_noted(write, read):
    write(f"{RUN}_events.tsv", [("onset", "duration"), (7000, 1)])
    assert "no event falls within the samples" in read().notes[0]


def test_two_eyes_are_joined_by_time_and_other_recordings_are_left(tmp_path, write, read):
    write(f"{EYE2}.json", {"RecordedEye": "left", "StartTime": -1.979})
    write(f"{EYE2}.tsv.gz", [(7021 + 10 * row, 3, 4, "n/a" if row == 1 else 600 + row) for row in range(5)])
    write(f"{RUN}_recording-eye3_physio.json", {"RecordedEye": "cyclopean"})
    write(f"{RUN}_recording-eye3_physio.tsv.gz", [(7000, 9, 9, 9)])
    write(f"{RUN}_recording-cardiac_physio.json", {"Columns": ["cardiac"]})
    write(f"{RUN}_recording-cardiac_physio.tsv.gz", [(1,)])
    assert first_eyes(sorted(tmp_path.rglob("*.gz"))) == [tmp_path / f"{EYE1}.tsv.gz"]
    channels = read().channels
    assert_array_equal(channels["left"], [np.nan, np.nan, 600, np.nan, 602, 603, 604])
    assert_array_equal(channels["right"], [*range(500, 506), np.nan])
    assert_array_equal(channels["x"], [1, 1, 2, 2, 2, 2, 3])


@pytest.mark.parametrize("step", [0.01, 10, 10_000, 10_000_000])
def test_timestamps_with_no_stated_unit_take_it_from_the_rate_and_keep_their_pause(write, read, step):
    write(f"{EYE1}.json", {"RecordedEye": "right", "StartTime": 0, "timestamp": {}})
    rows = np.array([0, 1, 2, 3, 4, 5, 300, 301])
    write(f"{EYE1}.tsv.gz", [(190_000_000_000 * step + row * step, 1, 2, 3) for row in rows])
    assert_allclose(read().time, rows / 100, atol=1e-6)


@pytest.mark.parametrize(("source", "onsets"), [("timestamp", (6970, 7010, 7030)), ("n/a", (-3, 1, 3))])
def test_the_trackers_events_are_timestamps_or_rows(write, read, source, onsets):
    write(
        "task-look_physioevents.json",
        {"Columns": ["onset", "duration", "trial_type", "message"], "OnsetSource": source},
    )
    ready, blink, go = onsets
    rows = [(ready, "n/a", "n/a", '"Ready now"'), (blink, go - blink, "blink", "n/a"), (go, "n/a", "n/a", "007")]
    write(f"{EYE1}events.tsv.gz", rows)
    recording = read()
    assert recording.messages["text"].tolist() == ["Ready now", "recording.begin", "007", "recording.end"]
    assert_allclose(recording.messages["time"], [-2.03, -2, -1.97, -1.95])
    assert_array_equal(recording.channels["right"], [500, np.nan, np.nan, 503, 504, 505])


def test_task_events_carry_their_columns_and_the_subjects(write, read):
    write("participants.tsv", [("participant_id", "group"), ("sub-02", "old"), ("sub-01", "young")])
    write("task-look_events.tsv", [("onset", "duration"), (5, 5)])
    rows = [("onset", "duration", "trial_type", "stim_file"), (-1.98, 1, "n/a", "007"), (-1.99, 0, "go", "n/a")]
    write(f"{RUN}_events.tsv", rows)
    messages = read().messages[["time", "text", "stim_file"]]
    assert messages.to_numpy().tolist() == [[-1.99, "go", ""], [-1.98, "event", "007"]]
    assert read().variables["group"] == "young"


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        (f"{EYE1}.tsv.gz", [COLUMNS, (1, 2, 3, 4)], "row 1, column timestamp.* has no header"),
        (f"{EYE1}.tsv.gz", [(1, 2, 3, 4, 5), (2, 2, 3, 4, 5)], "more values than"),
        (f"{EYE1}.tsv.gz", [(2, 2, 3, 4), (1, 2, 3, 4)], "row 2: the timestamp"),
        (f"{EYE1}.tsv.gz", [], "no samples"),
        (f"{EYE1}.json", [["{"]], "not a valid JSON"),
        (f"{EYE1}.json", {"SamplingFrequency": "fast"}, "SamplingFrequency"),
        (f"{EYE1}.json", {"Columns": COLUMNS[:3]}, "no pupil_size"),
        ("task-look_physio.json", {}, "no JSON sidecar lists its Columns"),
        (f"{RUN}_events.tsv", [["start"], [1]], "events.tsv: no column onset"),
    ],
)
def test_what_breaks_the_specification_is_named(write, read, name, content, complaint):
    write(name, content)
    with pytest.raises(VeracityError, match=complaint):
        read()


@pytest.mark.parametrize(
    ("row", "about"),
    [
        ((7010, 20, "saccade", 1), {}),
        ((7010, 0.02, "saccade", 1), {}),
        ((7010, 0.02, "blink", "n/a"), {}),
        ((7010, 20_000, "blink", 0), {"duration": {"Units": "us"}}),
        ((1, 0.02, "blink", 0), {"OnsetSource": "n/a"}),
    ],
)
def test_a_blink_is_a_type_or_a_column_and_lasts_for_seconds_or_steps_of_the_clock(write, read, row, about):
    write("task-look_physioevents.json", {"Columns": ["onset", "duration", "trial_type", "blink"]} | about)
    write(f"{EYE1}events.tsv.gz", [row, (7040, row[1], "saccade", 0)])
    assert_array_equal(read().channels["right"], [500, np.nan, np.nan, 503, 504, 505])


def test_samples_may_have_a_blink_column_of_their_own(write, read):
    write(f"{EYE1}.json", {"RecordedEye": "right", "Columns": ["pupil_size", "blink"]})
    write(f"{EYE1}.tsv.gz", [(5, 0), (2, 1), ("   .", 0), (5, 0)])
    assert_array_equal(read().channels["right"], [5, np.nan, np.nan, 5])


@pytest.mark.parametrize(("maker", "text", "time"), [("SR-Research", "show", -1.98), ("Tobii", "10 show", -1.97)])
def test_only_an_eyelinks_messages_have_offsets(write, read, maker, text, time):
    write(f"{EYE1}.json", {"RecordedEye": "right", "StartTime": -2, "Manufacturer": maker})
    write("task-look_physioevents.json", {"Columns": ["onset", "message"]})
    write(f"{EYE1}events.tsv.gz", [(7030, "10 show")])
    assert read().messages.iloc[1].tolist() == [pytest.approx(time), text]


def test_the_sidecar_states_the_measure_the_unit_and_the_tracker(write, read):
    pupil = {"Description": "Pupil area of the recorded eye", "Units": "a.u."}
    write(f"{EYE1}.json", {"pupil_size": pupil, "ManufacturersModelName": "EYELINK II CL v5.12 May 12 2017"})
    assert read().facts == {"pupil.measure": "area", "pupil.unit": "arbitrary", "tracker": "EyeLink 1000 Plus"}


def test_the_sentence_that_converters_always_write_states_no_measure(write, read):
    stock = "Pupil area of the recorded eye as calculated by the eye-tracker in arbitrary units"
    write(f"{EYE1}.json", {"pupil_size": {"Description": stock, "Units": "a.u."}})
    assert read().facts == {"pupil.unit": "arbitrary"}


def test_what_eye2bids_writes_for_two_edf_files_in_one_folder(folder):
    about = {"Columns": ["timestamp", "pupil_size"], "SamplingFrequency": 100, "StartTime": 7000, "RecordedEye": "Left"}
    events = {"Columns": ["onset", "message"], "ForeignIndexColumn": "timestamp"}
    for size, name in enumerate(("ann", "bo"), 1):
        stem = f"{name}_recording-eye1_physio"
        folder.text(f"{stem}.json", json.dumps(about)).text(f"{stem}events.json", json.dumps(events))
        rows = "".join(f"{stamp}\t{size}\n" for stamp in (*range(7000, 7500, 10), *range(9000, 9300, 10)))
        (folder.path / f"{stem}.tsv.gz").write_bytes(gzip.compress(rows.encode()))
        (folder.path / f"{stem}events.tsv.gz").write_bytes(gzip.compress(b"7000\tSTART\n7491\tEND\n9000\tSTART\n"))
    trials = folder.settings(layout="bids", files="*_physio.tsv.gz").trials(100)
    assert trials[["observer", "frames"]].to_numpy().tolist() == [["ann", 50], ["ann", 30], ["bo", 50], ["bo", 30]]
    assert [trace[0] for trace in trials["left"]] == [1, 1, 2, 2]


def test_a_start_time_that_is_the_first_timestamp_is_not_seconds(write, read):
    write(f"{EYE1}.json", {"RecordedEye": "right", "StartTime": 7000})
    assert read().time[0] == 0


@needs_links
def test_a_link_to_content_that_was_not_fetched_is_called_that(tmp_path, read):
    (tmp_path / f"{EYE1}.tsv.gz").unlink()
    (tmp_path / f"{EYE1}.tsv.gz").symlink_to(tmp_path / ".git/annex/objects/absent")
    with pytest.raises(VeracityError, match="datalad get"):
        read()


def test_a_whole_number_that_is_shorter_than_a_sample_is_of_seconds(write, read):
    write(f"{EYE1}events.json", {"Columns": ["onset", "duration", "trial_type"]})
    write(f"{EYE1}events.tsv.gz", [(7020, 1, "blink")])
    assert np.isnan(read().channels["right"]).tolist() == [False] * 2 + [True] * 4
