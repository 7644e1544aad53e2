"""Events and logs in files of their own, however they are shared out and written."""

import numpy as np
import pandas as pd
import pytest

EVENTS = {"a": "100,on x\n2000,on y\n", "b": "700,on y\n3000,on x\n"}


@pytest.fixture
def with_events(folder):
    """Two observers in one table, each on a clock from zero. The pupil tells the time."""
    time = np.tile(np.arange(300) * 20, 2)
    table = pd.DataFrame({"ID": np.repeat(["a", "b"], 300), "Time": time, "L": 1000 + time})
    columns, epochs = dict.fromkeys(["trial", "label", "right"]), {"onset": "on {label}", "window_ms": [0, 500]}
    return lambda file: folder.table(table, columns, epochs=epochs, events={"file": file, "time": "T", "message": "M"})


def onsets(folder):
    return [(trial.observer, trial.label, trial.left[0] - 1000) for trial in folder.trials(50).itertuples()]


def test_each_observer_has_only_their_own_events(with_events):
    expected = [("a", "x", 100), ("a", "y", 2000), ("b", "y", 700), ("b", "x", 3000)]
    rows = "".join(f"{who},{row}\n" for who, text in EVENTS.items() for row in text.splitlines())
    assert onsets(with_events("events.csv").text("events.csv", "ID,T,M\n" + rows)) == expected
    folder = with_events("{observer}.csv")
    for who, text in EVENTS.items():
        folder.text(f"{who}.csv", "T,M\n" + text)
    assert onsets(folder) == expected


def test_an_event_may_lack_its_last_cells(with_events):
    folder = with_events("events.csv").text("events.csv", "T,M,RT\n100,on x,3\n2000,on y\n3000,on x,4\n")
    assert [onset for who, _, onset in onsets(folder) if who == "a"] == [100, 2000, 3000]


def test_a_skipped_event_is_noted(with_events):
    study = with_events("events.csv").text("events.csv", "T,M\n100,on x\n2000,on y,z\n3000,on y\n").read()
    assert study.notes == ("events.csv: lines that are cut short or odd are skipped: 3",)


@pytest.mark.parametrize(
    ("log", "match"),
    [
        ("Type\nvery easy\nvery hard\n", {}),
        ("Trial,Type,RT\n2,very easy,3\n10,very hard\n", {"trial": "Trial"}),
        ("Trial,Type\n1.5,none\n10.0,very hard\n2.0,very easy\n", {"trial": "Trial"}),
    ],
)
def test_a_log_gives_the_labels(folder, samples, log, match):
    folder.table(samples.drop(columns="Type"), log={"file": "log.csv", "match": match}).text("log.csv", log)
    assert folder.trials()["label"].tolist() == ["very easy", "very hard"] * 2


def test_a_mistyped_covariate_is_noted(folder, samples):
    log = "ID,Trial,Lum\n007,2,1.5\n007,10,2\nNA,2,about 3\nNA,10,4\n"
    folder.table(samples, {"covariates": "Lum"}, log={"file": "log.csv", "match": {"observer": "ID", "trial": "Trial"}})
    assert folder.text("log.csv", log).read().notes == (
        "the covariate Lum is read as categories, since 'about 3' is not a number",
    )


def test_an_observer_without_events_gets_nobody_elses(with_events):
    study = with_events("events.csv").text("events.csv", "ID,T,M\na,100,on x\na,2000,on y\n").read()
    assert study.trials["observer"].tolist() == ["a", "a"]
    assert "events.csv: it has no row of observer 'b'" in study.notes


def test_events_in_another_unit_are_noted(with_events):
    study = with_events("events.csv").text("events.csv", "T,M\n0.1,on x\n2.0,on y\n").read()
    assert "events.csv: its times span only 0.0019 s. Is its `time_unit` right?" in study.notes


def test_events_that_serve_every_observers_file_are_noted(folder):
    for who in ("P1", "P2"):
        folder.text(f"{who}.tsv", pd.DataFrame({"Time": np.arange(300) * 20, "L": 3}).to_csv(index=False))
    folder.text("events.csv", "T,M\n" + EVENTS["a"]).table(
        columns=dict.fromkeys(["observer", "trial", "label", "right"]),
        files="{observer}.tsv",
        epochs={"onset": "on {label}"},
        events={"file": "events.csv", "time": "T", "message": "M"},
    )
    assert [note.partition(". ")[0] for note in folder.read().notes] == [
        "events.csv: all its rows count for every observer"
    ]
