"""No trial gets another's label. Each trial's pupil is 10 plus its true place, so a wrong join shows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import veracity as vr
from tests.folders import Folder
from tests.ingest.test_epochs import COLUMNS, recording
from veracity.io.settings_file import parse_layout

CASES = Path(__file__).parents[1] / "cases"
TRIALS = 8
UNEVEN = np.cumsum([1, 1.3, 2.1, 1.5, 2.6, 1.1, 1.8, 2.35]).round(2)
EVEN = np.arange(1, TRIALS + 1) * 1.5
JOINS = {
    "position": {"onset": "go *", "log": {}},
    "count": {"onset": "go *", "log": {"match": {"trial": "n"}}},
    "number": {"onset": "go {trial}", "log": {"match": {"trial": "n"}}},
    "time": {"onset": "go *", "log": {"time": "at", "time_unit": "s"}},
}


def faulty(items, fault, at):
    if fault == "dropped":
        return items[:at] + items[at + 1 :]
    return items[: at + 1] + items[at:] if fault == "repeated" else items


def write(folder, join, markers=None, rows=None, first=(1, 1), onsets=UNEVEN, log=None, **more):
    """`markers` and `rows` are true places, and `first` is the number that each side counts from."""
    markers, rows = (range(TRIALS) if each is None else each for each in (markers, rows))
    time = np.arange(1600) / 100
    table = pd.DataFrame({"ID": "a", "Time": time * 1000, "L": 9 + np.searchsorted(onsets, time + 1e-6), "Text": ""})
    for at, place in enumerate(markers):
        again = place in markers[:at]
        table.loc[round(onsets[place] * 100) + 30 * again, "Text"] = f"go {place + first[0]}"
    lines = [f"{place + first[1]},t{place},{onsets[place] * 1.00005 + 777.7:.3f}\n" for place in rows]
    folder.text("log.csv", "n,Type,at\n" + "".join(lines))
    epochs = {"onset": JOINS[join]["onset"], "window_ms": [0, 200]}
    log = {"file": "log.csv"} | JOINS[join]["log"] | (log or {})
    return folder.table(table, {"trial": None, "right": None, "message": "Text"}, epochs=epochs, log=log, **more)


def places(folder):
    """Of the trials that are read, each of which must have its own label."""
    trials = folder.trials(100)
    true = [round(trace[0]) - 10 for trace in trials["left"]]
    assert trials["label"].tolist() == [f"t{place}" for place in true]
    return true


faults = st.tuples(st.sampled_from(["none", "dropped", "repeated"]), st.integers(0, TRIALS - 1))


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.sampled_from(list(JOINS)), faults, faults, st.tuples(st.integers(0, 1), st.integers(0, 2)), st.booleans())
def test_no_fault_gives_a_wrong_label_without_an_error(tmp_path_factory, join, of_markers, of_rows, first, is_even):
    # Two faults can cancel, so that nothing in the files shows them. Only uneven times always do.
    if of_markers[0] != "none" and (join != "time" or is_even) and (join != "number" or first[0] != first[1]):
        of_rows = ("none", 0)
    markers = faulty(list(range(TRIALS)), *of_markers)
    rows = faulty(list(range(TRIALS)), *of_rows)
    folder = Folder(tmp_path_factory.mktemp("joins") / "study")
    # A log that starts one lower and lacks its first row is, byte for byte, that of a session that was stopped.
    assume(not (join == "number" and first[1] == first[0] - 1 and of_rows == ("dropped", 0)))
    write(folder, join, markers, rows, first, EVEN if is_even else UNEVEN)
    try:
        read = places(folder)
    except vr.VeracityError as error:
        is_sound = markers == rows == list(range(TRIALS)) and first[0] == first[1]
        assert not is_sound
        assert join != "time" or is_even
        assert "log.csv" in str(error)
    else:
        assert set(read) == set(markers) & set(rows)


@pytest.mark.parametrize("join", ["position", "count"])
def test_the_error_names_the_keys_that_save_the_observer(folder, join):
    lost = [0, 1, 3, 4, 5, 6, 7]
    refusal = write(folder, join, lost).refusal()
    assert all(words in refusal for words in ("8 rows", "7 such trials", "log.time", 'observer/row: ["a/3"]'))
    assert places(write(folder, join, lost, log={"skip": {"observer/row": ["a/3"]}})) == lost
    assert places(write(folder, join, lost, log={"skip": {"Type": "t2"}})) == lost
    extra = [0, 1, 1, 2, 3, 4, 5, 6, 7]
    assert 'exclude: {observer/trial: ["a/3"]}' in write(folder, join, extra).refusal()
    assert places(write(folder, join, extra, exclude={"observer/trial": "a/3"})) == list(range(TRIALS))


def test_numbers_that_are_one_off_are_refused_until_the_offset_is_stated(folder):
    assert "state `trial_offset: 1`" in write(folder, "number", first=(1, 0)).refusal()
    assert places(write(folder, "number", first=(1, 0), log={"trial_offset": 1})) == list(range(TRIALS))


@pytest.mark.parametrize("first", [0, 1])
def test_a_session_that_was_stopped_is_read_where_the_numbers_start_alike(folder, first):
    assert places(write(folder, "number", rows=range(7), first=(first, first))) == list(range(7))
    assert folder.read().dropped["reason"].tolist() == ["no label"]
    assert places(write(folder, "number", markers=range(5), first=(first, first))) == list(range(5))


def test_markers_that_may_have_lost_their_zero_are_read_once_the_numbers_are_vouched_for(folder):
    assert "runs from 1 to 8" in write(folder, "number", markers=range(1, 8), first=(0, 1)).refusal()
    assert "`trial_offset: 0`" in write(folder, "number", markers=range(7)).refusal()
    assert places(write(folder, "number", markers=range(7), log={"trial_offset": 0})) == list(range(7))


@pytest.mark.parametrize("join", JOINS)
def test_practice_that_a_rule_leaves_out_needs_no_markers(folder, join):
    rule = {"exclude": {"at": "<780.5"}}  # the first two rows
    assert places(write(folder, join, markers=range(2, 8), **rule)) == list(range(2, 8))
    assert not any("matches nothing" in note for note in folder.read().notes)
    assert places(write(folder, join, **rule)) == list(range(2, 8))


@pytest.mark.parametrize("join", ["position", "count"])
def test_a_lost_marker_is_not_taken_for_a_row_of_practice(folder, join):
    assert "8 rows" in write(folder, join, markers=[0, 1, 2, 3, 5, 6, 7], exclude={"at": "<779"}).refusal()


def test_an_aborted_trial_does_not_cancel_with_one_that_is_excluded(folder):
    assert "7 rows" in write(folder, "count", rows=range(7), exclude={"trial": "1"}).refusal()


@pytest.mark.parametrize("first", [0, 1])
def test_counted_trials_are_joined_across_a_hole_in_the_rows_numbers(folder, first):
    rows = [0, 1, 2, 4, 5, 6, 7]
    assert places(write(folder, "count", rows=rows, first=(1, first))) == rows


@pytest.mark.parametrize(("numbers", "labels"), [(range(1, 9), ["i5", "i2"]), ([1, 4], None)], ids=["more", "one off"])
def test_items_need_not_all_be_shown_but_may_not_be_one_off(folder, samples, numbers, labels):
    samples = samples.assign(Item=np.repeat([5, 2, 5, 2], 30)).drop(columns="Type")
    folder.table(samples, log={"file": "log.csv", "match": {"Item": "n"}})
    folder.text("log.csv", "n,Type\n" + "".join(f"{number},i{number}\n" for number in numbers))
    if labels:
        assert folder.trials()["label"].tolist() == labels * 2
    else:
        assert "the numbers are off" in folder.refusal()


def test_what_is_left_over_on_either_side_is_noted(folder):
    study = write(folder, "number", [0, 1, 3, 4, 5, 6, 7], [0, 1, 2, 3, 4, 6, 7]).read()
    assert [note.partition("'a', ")[2] for note in study.notes] == [
        "these rows fit no trial: 3",
        "these trials have no row: 6",
    ]


def test_a_lost_marker_and_a_lost_row_do_not_cancel_where_the_rows_are_numbered(folder):
    assert "do not count up" in write(folder, "count", [0, 2, 3, 4, 5, 6, 7], [0, 1, 2, 3, 4, 6, 7]).refusal()


def test_times_that_fit_nothing_are_refused(folder):
    write(folder, "time").text("log.csv", "n,Type,at\n" + "".join(f"{n},t{n},{n * 7.77}\n" for n in range(TRIALS)))
    assert "do not settle" in folder.refusal()


def test_rows_of_instructions_are_no_trials_but_a_row_with_no_label_is(folder):
    rows = "".join(f"{n},{'' if n == 2 else f't{n}'},,a\n" for n in range(TRIALS))
    write(folder, "position").text("log.csv", f"n,Type,welcome.rt,who\n,,1.5,a\n{rows},,2.5,a\n")
    assert places(folder) == [0, 1, 3, 4, 5, 6, 7]


def test_a_row_of_instructions_is_told_by_its_own_column(folder):
    rows = "".join(f"t{n},,a\n" for n in range(TRIALS))
    write(folder, "position").text("log.csv", f"Type,welcome.rt,who\n,1.5,a\n{rows}")
    assert places(folder) == list(range(TRIALS))


def test_two_files_of_one_observer_do_not_take_the_same_rows(folder):
    write(folder, "count", files="samples*.csv")
    table = pd.read_csv(folder.path / "samples.csv")
    folder.text("samples2.csv", table.assign(Time=table["Time"] + 50_000).to_csv(index=False))
    assert "would take the same rows" in folder.refusal()


def test_a_row_for_each_stimulus_serves_all_its_showings_and_an_excluded_observer_needs_no_log(folder, samples):
    samples = samples.assign(Item=np.repeat(["x", "x", "y", "y"], 30)).drop(columns="Type")
    log = {"file": "{observer}.csv", "match": {"stimulus": "Item"}}
    folder.table(samples, {"stimulus": "Item"}, log=log, exclude={"observer": "NA"})
    assert folder.text("007.csv", "Item,Type\ny,hard\nx,easy\n").trials()["label"].tolist() == ["easy"] * 2


def test_a_log_that_counts_from_zero():
    study = vr.read_study(CASES / "log-counts-from-zero")
    assert study.trials["label"].tolist() == ["easy", "hard", "easy", "hard", "hard", "easy"]
    rises = [np.nanmax(trace) - trace[0] for trace in study.traces("left")]
    assert rises == pytest.approx([0.1, 0.5, 0.1, 0.5, 0.5, 0.1], abs=0.02)


def test_a_lost_marker():
    with pytest.raises(vr.VeracityError, match=r"6 rows, but s1_eye\.csv has 5 such trials"):
        vr.read_study(CASES / "log-lost-marker")


def test_events_on_another_clock():
    folder = CASES / "core-events-in-unix-time"
    study = vr.read_study(folder, None)
    table = pd.read_csv(folder / "p1/exports/000/pupil_positions.csv").set_index(["eye_id", "pupil_timestamp"])
    at_onsets = study.samples().query("time_ms == 0")["right"]
    assert at_onsets.tolist() == [table.loc[(0, 3941.5 + 2 * n), "diameter_3d"] for n in range(4)]
    assert study.trials["label"].tolist() == ["easy", "hard"] * 2

    stated = (folder / "study.yaml").read_text().replace("info.player.json", str(3941 - 1900000000))
    same = vr.read_study(folder, None, settings=parse_layout(stated))
    np.testing.assert_array_equal(same.channels["right"], study.channels["right"])


def test_a_lost_onset_does_not_give_the_trial_before_it_the_next_ones_variable(folder):
    messages = {1: "go", 1.5: "var kind a", 2: "go", 2.5: "var kind b", 3.5: "var kind c", 4: "go", 4.5: "var kind d"}
    study = folder.table(recording(messages), COLUMNS | {"label": "kind"}, epochs={"onset": "go"}).read()
    assert (study.trials["label"].tolist(), study.dropped["reason"].tolist()) == (["a", "d"], ["no label"])


def test_a_variable_that_may_be_ahead_of_its_onset_or_after_it_is_noted(folder):
    messages = {0.5: "var kind a", 1: "go", 1.5: "var kind b", 2: "go", 2.5: "var kind c"}
    study = folder.table(recording(messages), COLUMNS | {"label": "kind"}, epochs={"onset": "go"}).read()
    assert any("one more value of kind than there are onsets" in note for note in study.notes)
