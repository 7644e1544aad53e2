"""One planted study, written with any mix of the habits that trackers and scripts have."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.folders import Folder

LABELS = ["easy", "hard", "hard", "easy", "easy"]
ROWS, ONSET = 60, 20  # of each trial, at 50 Hz
HABITS = {
    "lost": ["empty", "zero", "minus one", "flag", "no row"],
    "message": ["once", "held", "held for a while", "own row", "own file", "none"],
    "label": ["every row", "first row", "from the onset"],
    "clock": ["runs on", "pauses", "starts again", "counts from the onset"],
    "trial": ["number", "stimulus", "number in its block", "none"],
    "eyes": ["columns", "rows", "one after the other"],
    "between": ["nothing", "another sensor's rows"],
    "observers": ["one", "two"],
}
habits = st.fixed_dictionaries({name: st.sampled_from(kinds) for name, kinds in HABITS.items()})
blinks = st.lists(st.tuples(st.integers(1, ROWS - 2), st.integers(0, 25)), min_size=len(LABELS), max_size=len(LABELS))


def write(folder, habit, blinks):
    """Returns the pupil of each trial from 200 ms before its onset to 600 ms after."""
    trial, row = np.divmod(np.arange(len(LABELS) * ROWS), ROWS)
    since, length = np.array(blinks)[trial].T
    lost = (since <= row) & (row < np.minimum(since + length, ROWS - 1))
    if habit["lost"] == "no row":
        lost &= row != ONSET
    pupil = 3 + trial + row / 100
    starts = {"runs on": 5000 + trial * 1200, "pauses": 5000 + trial * 4000, "starts again": 0}
    table = pd.DataFrame({"ID": "a", "Time": 20 * row + starts.get(habit["clock"], -20 * ONSET)})
    names = {"stimulus": np.array(list("pqrps"))[trial], "number in its block": trial % 3}
    table["Trial"], table["Block"] = names.get(habit["trial"], trial), trial // 3
    table["L"] = np.where(lost, {"empty": np.nan, "zero": 0, "minus one": -1}.get(habit["lost"], 9), pupil)
    table["Good"] = ~lost
    is_labelled = {"every row": row >= 0, "first row": row == 0, "from the onset": row >= ONSET}[habit["label"]]
    table["Type"] = np.where(is_labelled, np.array(LABELS)[trial], "")
    lasting = {"once": 1, "held": ROWS, "held for a while": 15}.get(habit["message"], 0)
    table["Text"] = np.where((row >= ONSET) & (row < ONSET + lasting), "show", "")
    events = table[row == ONSET].assign(Text="show", L=np.nan, Good=None)
    table = table[~lost] if habit["lost"] == "no row" else table

    columns, more = {"right": None, "message": "Text"}, {}
    columns |= {"left_valid": "Good"} if habit["lost"] == "flag" else {}
    columns |= {"trial": None} if habit["trial"] == "none" else {}
    if habit["trial"] == "number in its block":
        columns["block"] = "Block"
    if habit["eyes"] != "columns":
        table = pd.concat([table.assign(Eye="left"), table.assign(Eye="right", L=2 * table["L"])])
        columns |= {"left": None, "eye": "Eye", "pupil": "L"}
    if habit["message"] == "own row":
        table = pd.concat([events, table])
    if habit["between"] != "nothing":
        table = pd.concat([table, table[["ID", "Trial", "Block", "Time"]].assign(Time=table["Time"] + 7)])
    table = table.sort_index(kind="stable")
    if habit["eyes"] == "one after the other":
        table = table.iloc[np.lexsort((table["Eye"] == "right", table.index // ROWS))]
    epochs = {"onset": "show"}
    if habit["message"] == "none":
        epochs = {} if habit["clock"] == "counts from the onset" else {"onset_ms": 20 * ONSET}
    if habit["message"] == "own file":
        folder.text("events.csv", events[["Time", "Text"]].to_csv(index=False))
        more = {"events": {"file": "events.csv", "time": "Time", "message": "Text"}}
    if habit["observers"] == "two":
        table = pd.concat([table, table.assign(ID="b")])
    folder.table(table, columns, epochs=epochs | {"window_ms": [-200, 600]}, **more)
    return np.where(lost, np.nan, pupil).reshape(-1, ROWS)[:, ONSET - 10 : ONSET + 30]


def is_readable(habit):
    """Times in another file cannot say which trial they are in, if every trial has them."""
    if habit["trial"] == "none" and habit["message"] == "none":
        return False
    return habit["message"] != "own file" or habit["clock"] in ("runs on", "pauses")


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(habits.filter(is_readable), blinks)
def test_trials_labels_and_values_do_not_depend_on_how_they_were_written(tmp_path_factory, habit, blinks):
    folder = Folder(tmp_path_factory.mktemp("habits") / "study")
    expected = write(folder, habit, blinks)
    study = folder.read(50)
    study = study[study.trials["observer"] == study.trials["observer"].iloc[-1]]
    study = study[np.argsort([np.nanmean(trace) for trace in study.traces("left")])]
    assert study.trials["label"].tolist() == LABELS
    assert_allclose(study.traces("left"), expected)
