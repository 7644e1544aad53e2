"""Onsets and trials that messages mark. Each sample's pupil is 1 plus its time in seconds, so a cut shows its place."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

COLUMNS = {"trial": None, "label": None, "right": None, "message": "Text"}
MESSAGES = {
    0.5: "begin 7",
    1.0: "show easy",
    2.0: "var answer yes",
    2.1: "finish",
    3.5: "begin 8",
    4.2: "show hard",
    5.0: "finish",
    5.1: "!V TRIAL_VAR answer no",
}


def recording(messages=MESSAGES, seconds=6):
    """At 100 Hz, with each message on a row of its own."""
    time = np.arange(seconds * 100) * 10
    samples = pd.DataFrame({"ID": "a", "Time": time, "L": 1 + time / 1000})
    events = pd.DataFrame({"ID": "a", "Time": [round(at * 1000) for at in messages], "Text": list(messages.values())})
    return pd.concat([events, samples]).sort_values("Time", kind="stable")


def places(study):
    """For each trial, the times of its first frame, its onset and its last frame."""
    onsets = zip(study.traces("left"), study.trials["onset"], strict=True)
    return [[round(trace[at] - 1, 3) for at in (0, onset, -1)] for trace, onset in onsets]


@pytest.mark.parametrize(
    ("epochs", "expected"),
    [
        ({"onset": "show *"}, [[1, 1, 4.19], [4.2, 4.2, 5.99]]),
        ({"onset": "SHOW  *", "end": "finish"}, [[1, 1, 2.09], [4.2, 4.2, 4.99]]),
        ({"onset": "show *", "start": "begin*", "end": "finish"}, [[0.5, 1, 2.09], [3.5, 4.2, 4.99]]),
        ({"onset": ["show e*", "show h*"], "window_ms": [-200, 500]}, [[0.8, 1, 1.49], [4, 4.2, 4.69]]),
        ({"start": "begin [78]", "onset_ms": 300}, [[0.5, 0.8, 3.49], [3.5, 3.8, 5.99]]),
    ],
)
def test_a_trial_reaches_as_far_as_epochs_says(folder, epochs, expected):
    assert places(folder.table(recording(), COLUMNS, epochs=epochs).read(None, labelled=False)) == expected


def on_samples(table):
    texts = table.dropna(subset="Text").set_index("Time")["Text"]
    return table.dropna(subset="L").assign(Text=lambda rows: rows["Time"].map(texts))


WAYS = {
    "on rows of their own": lambda table: table.to_csv(index=False),
    "after all the samples": lambda table: table.sort_values("Text", na_position="first", kind="stable").to_csv(
        index=False
    ),
    "shuffled": lambda table: table.sample(frac=1, random_state=0).to_csv(index=False),
    "on samples": lambda table: on_samples(table).to_csv(index=False, na_rep="."),
    "held until the next": lambda table: on_samples(table).ffill().to_csv(index=False),
    "among others": lambda table: on_samples(table).replace({"show": "tick;show"}, regex=True).to_csv(index=False),
    "in the pupil's column": lambda table: table.assign(L=table["Text"].fillna(table["L"].astype(str))).to_csv(
        index=False
    ),
    "on short rows": lambda table: (
        "ID,Time,L,X,Text\n"
        + "".join(
            f"a,{at},{text}\n" if text == text else f"a,{at},{pupil},0,\n" for _, at, text, pupil in table.to_numpy()
        )
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_messages_give_names_and_variables_however_they_are_written(folder, way):
    epochs = {"start": "begin {trial}", "onset": "show {stimulus}", "end": "finish"}
    columns = COLUMNS | {"label": "Answer", "message": "L" if "pupil" in way else "Text"}
    study = folder.table(None, columns, epochs=epochs).text("samples.csv", WAYS[way](recording())).read(None)
    assert study.trials[["trial", "stimulus", "label"]].to_numpy().tolist() == [
        ["7", "easy", "yes"],
        ["8", "hard", "no"],
    ]
    assert places(study) == [[0.5, 1, 2.09], [3.5, 4.2, 4.99]]
    assert not np.isnan(study.channels["left"]).any()


@pytest.mark.parametrize(
    "messages",
    [
        {0.9: "var kind a", 1: "go", 1.9: "var kind b", 2: "go", 2.9: "var kind a", 3: "go"},
        {1: "go", 1.5: "var kind a", 2: "go", 2.5: "var kind b", 3: "go", 3.5: "var kind a"},
        {0.5: "TRIALID 1", 0.6: "var kind a", 1: "go", 1.5: "TRIALID 2", 1.6: "var kind b", 2: "go"}
        | {2.5: "TRIALID 3", 2.6: "var kind a", 3: "go", 3.5: "TRIALID 4", 3.6: "var kind c"},
    ],
    ids=["before", "after", "by the tracker's trials"],
)
def test_a_variable_goes_to_its_own_trial(folder, messages):
    folder.table(recording(messages), COLUMNS | {"label": "kind"}, epochs={"onset": "go"})
    assert folder.trials()["label"].tolist() == ["a", "b", "a"]


@pytest.mark.parametrize("start", ["begin*", None])
def test_a_column_that_is_written_ahead_of_the_onset_goes_to_that_trial(folder, start):
    table = recording().assign(Type=lambda rows: rows["Text"].map({"begin 7": "x", "begin 8": "y"}))
    folder.table(table, COLUMNS | {"label": "Type"}, epochs={"onset": "show *", "start": start})
    assert folder.trials()["label"].tolist() == ["x", "y"]


def test_a_named_trial_with_two_onsets_is_noted(folder):
    study = folder.table(recording().assign(Trial=1), COLUMNS | {"trial": "Trial"}, epochs={"onset": "show *"}).read()
    assert study.trials["trial"].tolist() == ["1", "1#2"]
    assert any("more than one onset" in note for note in study.notes)


def test_unfinished_trials_are_counted(folder):
    messages = MESSAGES | {2.5: "begin 0", 3: "finish", 5.2: "show late", 5.5: "begin 9", 5.6: "show hard"}
    epochs = {"start": "begin {trial}", "onset": "show *", "end": "finish"}
    study = folder.table(recording(messages), COLUMNS | {"label": "answer"}, epochs=epochs).read()
    assert study.trials["trial"].tolist() == ["7", "8"]
    assert study.dropped["reason"].tolist() == ["no onset", "no start", "no label"]


def test_a_window_beyond_the_recording_is_missing_there(folder):
    folder.table(recording(), COLUMNS, epochs={"onset": "show {label}", "window_ms": [-1200, 2000]})
    first, second = folder.read(None).traces("left")
    assert_array_equal(np.flatnonzero(np.isnan(first)), np.arange(20))
    assert_array_equal(np.flatnonzero(np.isnan(second)), np.arange(300, 320))


@pytest.mark.parametrize("trial", ["Trial", None])
def test_messages_work_on_a_clock_that_starts_again(folder, trial):
    parts = [recording({at: f"show {kind}"}, 3).assign(Trial=kind) for at, kind in ((1, "easy"), (1.3, "hard"))]
    folder.table(
        pd.concat(parts), COLUMNS | {"trial": trial}, epochs={"onset": "show {label}", "window_ms": [-200, 900]}
    )
    study = folder.read(None)
    assert (places(study), study.trials["label"].tolist()) == ([[0.8, 1, 1.89], [1.1, 1.3, 2.19]], ["easy", "hard"])


def test_a_baseline_may_lie_in_rows_that_keep_would_leave_out(folder):
    table = recording().assign(Screen=lambda rows: np.where(rows["Time"].between(1010, 2000), "film", "cross"))
    folder.table(table, COLUMNS, epochs={"onset": "show *", "window_ms": [-500, 500]}, keep={"Screen": "film"})
    assert places(folder.read(None, labelled=False)) == [[0.5, 1, 1.49]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epochs": {"onset": "shown"}}, "no message fits epochs.onset. Its commonest messages are 'finish'"),
        ({"epochs": {"onset": "show *"}, "keep": {"answr": "no"}}, "The variables are 'answer'"),
        ({"epochs": {"onset": "show *", "onset_ms": 5}}, "not both"),
        ({"epochs": {"onset": "show *", "window_ms": [-500, 0]}}, "must end after"),
    ],
)
def test_a_mistake_in_epochs_is_named(folder, settings, message):
    assert message in folder.table(recording(), COLUMNS, **settings).refusal(labelled=False)


LOG = "Subject,No,Kind,RT\n7,2,hard,0.8\n7,1,easy,0.5\n8,1,hard,0.1\n"


@pytest.mark.parametrize(
    ("name", "text", "log"),
    [
        ("log.csv", LOG, {"file": "log.csv", "match": {"observer": "Subject", "trial": "No"}}),
        ("logs/007.csv", "Kind;RT\neasy;0,5\nhard;0,8\n;\n", {"file": "logs/{observer}.csv"}),
    ],
)
def test_labels_and_covariates_come_from_a_behavioural_log(folder, name, text, log):
    columns = COLUMNS | {"label": "Kind", "covariates": "RT"}
    folder.table(recording().assign(ID="007"), columns, epochs={"onset": "show *"}, log=log).text(name, text)
    assert folder.trials()[["label", "RT"]].to_numpy().tolist() == [["easy", 0.5], ["hard", 0.8]]


def test_a_log_of_another_length_is_refused(folder):
    folder.table(recording(), COLUMNS | {"label": "Kind"}, epochs={"onset": "show *"}, log={"file": "log.csv"})
    assert "it has 3 rows, but samples.csv has 2 such trials" in folder.text("log.csv", LOG).refusal()


def test_events_in_a_file_bring_their_columns_and_must_share_the_clock(folder):
    events = {"file": "events.tsv", "time": "at", "message": "what", "time_unit": "s"}
    folder.table(recording(), COLUMNS | {"message": None, "label": "kind"}, epochs={"onset": "go"}, events=events)
    study = folder.text("events.tsv", "at\twhat\tkind\n4.2\tgo\tb\n1\tgo\ta\n").read(None)
    assert (places(study), study.trials["label"].tolist()) == ([[1, 1, 4.19], [4.2, 4.2, 5.99]], ["a", "b"])
    assert "must be on the same clock" in folder.text("events.tsv", "at\twhat\tkind\n4200\tgo\tb\n").refusal()


def restarting(starts, rate=100):
    """The pupil is 5 plus the time in seconds."""
    times = [np.arange(round(start * rate), rate) / rate for start in starts]
    rows = [pd.DataFrame({"Trial": n, "Type": "ab"[n % 2], "Time": t * 1000, "L": 5 + t}) for n, t in enumerate(times)]
    return pd.concat(rows).assign(ID="a", R=0)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(st.sampled_from([-2.55, -0.19, 0]), st.floats(0, 0.5), st.sampled_from([30, 60, 100, 500]))
def test_zero_is_the_onset_and_a_late_trial_has_a_gap(folder, start, lost, rate):
    study = folder.table(restarting([start, start + lost, start], rate)).read(60)
    samples = study.samples().dropna(subset="left")
    assert_allclose(samples["left"], 5 + samples["time_ms"] / 1000, atol=0.012)
    assert np.ptp(study.trials["onset"]) <= 1
    assert np.isnan(study.traces("left")[1]).sum() == pytest.approx(lost * 60, abs=2.5)


def test_baselines_of_every_length_are_not_padded(folder):
    study = folder.table(restarting([-0.2, -0.5, -0.9, -1.4])).read(None)
    assert (study.trials["onset"].tolist(), np.isnan(study.channels["left"]).sum()) == ([20, 50, 90, 140], 0)


def test_a_window_or_a_fixed_onset_needs_no_message(folder):
    table = restarting([-0.5, -0.5])
    assert places(folder.table(table, epochs={"window_ms": [-100, 300]}).read(None)) == [[3.9, 4, 4.29]] * 2
    assert places(folder.table(table, epochs={"onset_ms": 200}).read(None)) == [[3.5, 3.7, 4.99]] * 2


def test_a_running_clock_that_passes_zero_gives_no_onset(folder, samples):
    assert not folder.table(samples.assign(Time=(np.arange(120) - 9) * 1000 / 60)).trials()["onset"].any()


@pytest.mark.parametrize("starts", [[0, 0.2, 0.2, 0.2], [0.05, 0.1, 0.15, 0.2], [0.1, 0.1]])
@pytest.mark.parametrize("epochs", [{}, {"window_ms": [0, 900]}])
def test_zero_is_the_onset_though_most_trials_start_after_it(folder, starts, epochs):
    samples = folder.table(restarting(starts), epochs=epochs).read(None).samples().dropna(subset="left")
    assert_allclose(samples["left"], 5 + samples["time_ms"] / 1000)
    assert_allclose(samples.groupby("trial")["time_ms"].min() / 1000, starts)


def test_a_clock_that_counts_from_one_has_no_gap(folder):
    assert places(folder.table(restarting([0.01, 0.01])).read(None)) == [[4.01, 4.01, 4.99]] * 2


def test_a_fixed_onset_does_not_move_with_deleted_rows(folder):
    study = folder.table(restarting([0, 0.2, 0]), epochs={"onset_ms": 300}).read(None)
    assert [onset for _, onset, _ in places(study)] == [4.3] * 3


def test_a_message_between_samples_adds_no_frame_before_the_onset(folder):
    table = recording({1.001: "show a", 4.001: "show b"})
    study = folder.table(table, COLUMNS, epochs={"onset": "show {label}"}).read(None)
    assert [each[:2] for each in places(study)] == [[1.01, 1.01], [4.01, 4.01]]


@pytest.mark.parametrize(("logged", "shown"), [((0.4, 2.4, 4.4), (1, 3, 5)), ((1.5, 3.5), (3, 5))])
def test_variables_just_before_the_trackers_own_starts_go_to_the_right_trial(folder, logged, shown):
    """In the second case they follow their trials, of which the first has no onset and the last was stopped."""
    messages = {0.5 + 2 * n: f"TRIALID {n}" for n in range(3)} | dict.fromkeys(shown, "show")
    messages |= {at: f"var kind {kind}" for at, kind in zip(logged, "abc", strict=False)}
    folder.table(recording(messages), COLUMNS | {"label": "kind"}, epochs={"onset": "show"})
    assert folder.trials(labelled=False)["label"].tolist() == (["a", "b", "c"] if len(shown) == 3 else ["b", ""])


def test_a_window_reaches_into_the_rows_around_a_trial_that_a_column_names(folder):
    table = recording({}).assign(Trial=lambda rows: np.array(["cross", "a", "cross", "", "b", "c"])[rows.index // 100])
    epochs = {"window_ms": [-300, 1200]}
    folder.table(table, COLUMNS | {"trial": "Trial"}, epochs=epochs, keep={"Trial": ["a", "b"]})
    assert places(folder.read(None)) == [[0.7, 1, 2.19], [3.7, 4, 5.19]]


@pytest.mark.parametrize("word", ["VAR", "TRIAL_VAR"])
def test_other_spellings_of_a_variable(folder, word):
    messages = {1: "show", 2: f"{word} kind a", 3: "show", 4: f"{word} kind b"}
    folder.table(recording(messages), COLUMNS | {"label": "kind"}, epochs={"onset": "show"})
    assert folder.trials()["label"].tolist() == ["a", "b"]


def test_trials_with_a_start_and_one_onset_need_no_note(folder):
    time = np.arange(200) * 20
    events = pd.Series({0: "start", 10: "go", 100: "start", 110: "go"}).reindex(range(200))
    table = pd.DataFrame({"ID": "a", "Time": time, "L": 3 + time / 1e4, "Event": events})
    columns = dict.fromkeys(["trial", "label", "right"]) | {"message": "Event"}
    study = folder.table(table, columns, epochs={"start": "start", "onset": "go"}).read(50)
    assert (study.trials["onset"].tolist(), study.notes) == ([10, 10], ())
