"""A trial keeps its variables and the times of its events."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import veracity as vr
from tests.ingest.test_epochs import COLUMNS, recording
from veracity.study.store import load_study, save_samples, save_study


def test_listed_variables_are_numbers_or_text_and_no_controls(folder, samples, tmp_path):
    samples = samples.assign(RT=np.repeat(["0.5", "None", "2", "7"], 30), Hand=np.repeat(["l", "", "r", "NA"], 30))
    folder.table(samples, {"label": None, "variables": ["RT", "Hand"]}, exclude={"RT": ">5"})
    save_study(folder.read(), tmp_path / "study.parquet")
    study = load_study(tmp_path / "study.parquet")
    assert (study.variables, study.covariates) == (("RT", "Hand"), ())
    assert_array_equal(study.trials["RT"], [0.5, np.nan, 2])
    assert study.trials["Hand"].tolist() == ["l", "", "r"]
    assert study.dropped[["reason", "RT", "Hand"]].to_numpy().tolist() == [["excluded", 7, ""]]
    save_samples(study, tmp_path / "samples.parquet")
    assert_array_equal(pd.read_parquet(tmp_path / "samples.parquet")["RT"], np.repeat([0.5, np.nan, 2], 30))


def test_logged_variables_and_a_logs_columns_are_kept_unlisted_and_overwrite_nothing(folder):
    messages = {1: "go", 1.5: "var load 2", 1.6: "var onset 9", 1.7: "var rt 1", 3: "go", 3.5: "var load 4"}
    folder.table(recording(messages), COLUMNS, epochs={"onset": "go"}, log={"file": "log.csv"})
    study = folder.text("log.csv", "block,rt,load\nx,350,2\ny,420,4\n").read()
    assert study.variables == ("load", "onset_var", "rt", "block_var", "rt_log")
    assert study.trials.loc[0, ["onset", *study.variables]].tolist() == [0, 2, 9, 1, "x", 350]
    assert "block" not in study.trials
    assert len(vr.clean(study, {"strict.frames": 30})) == 2


def test_a_variable_may_be_absent_from_some_files_but_not_from_all(folder, samples):
    folder.text("a.csv", samples[:60].assign(Age=30).to_csv(index=False)).text(
        "b.csv", samples[60:].to_csv(index=False)
    )
    assert_array_equal(
        folder.table(None, {"variables": "Age"}, files="?.csv").trials()["Age"], [30, 30, np.nan, np.nan]
    )
    assert "no column 'Agee'" in folder.table(None, {"variables": "Agee"}, files="?.csv").refusal()


def test_events_are_milliseconds_from_the_onset(folder):
    messages = {0.5: "begin", 0.6: "cue", 1: "show", 1.704: "key a", 1.9: "key b", 3: "begin", 3.2: "cue", 4: "show"}
    epochs = {"start": "begin", "onset": "show", "events": {"response": "key *", "cue": "cue", "typo": "kye"}}
    study = folder.table(recording(messages), COLUMNS, epochs=epochs).read()
    assert_array_equal(study.trials[["response", "cue"]], [[704, -400], [np.nan, -800]])
    assert study.variables == ("cue", "response", "typo")
    assert study.notes == ("study.yaml: no trial has a message that fits epochs.events.typo",)


def test_events_need_no_onset_message(folder, samples):
    samples = samples.assign(Time=samples["Time"] - 100, Text=np.where(samples.index.isin([18, 54]), "key", ""))
    trials = folder.table(samples, {"message": "Text"}, epochs={"events": {"response": "key"}}).trials()
    assert_array_equal(trials["response"], [200, 300, np.nan, np.nan])


@pytest.mark.parametrize("empty", ["", "NA"])
def test_an_empty_label_leaves_its_trial_out(folder, samples, empty):
    samples.loc[:29, "Type"] = empty
    study = folder.table(samples).read(labelled=True)
    assert (len(study), study.dropped["reason"].tolist()) == (3, ["no label"])


def test_a_window_that_outlasts_the_recording_says_how_much_was_recorded(folder):
    table = recording({1: "go", 1.5: "recording.end", 2.2: "go", 5.7: "go"})
    is_paused = table["L"].notna() & table["Time"].between(1500, 1890)
    is_blink = table["Time"].between(3000, 3400)
    study = folder.table(
        table[~(is_paused | is_blink)], COLUMNS, epochs={"onset": "go", "window_ms": [-100, 1000]}
    ).read(100)
    assert (study.trials["recorded"].tolist(), study.lengths.tolist()) == (
        [pytest.approx(50, abs=1), 100, 30],
        [110] * 3,
    )


def test_settings_may_lie_elsewhere_or_in_memory(folder, samples, tmp_path):
    path = folder.table(samples, exclude={"observer": "NA"}).path.joinpath("study.yaml").rename(tmp_path / "mine.yaml")
    assert len(vr.read_study(folder.path, settings=path)) == 2
    columns = {"observer": "ID", "trial": "Trial", "time": "Time", "left": "L"}
    given = {"layout": "table", "files": "*.csv", "time_unit": "ms", "columns": columns, "keep": {"trial": 10}}
    assert vr.read_study(folder.path, settings=given).trials["trial"].tolist() == ["10", "10"]
    refusal = folder.refusal()
    assert "has no study.yaml" in refusal
    assert "PDleft" not in refusal
