"""The draft's facts, variables, events and questions."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from veracity.cli import drafting
from veracity.describe.luminance import is_luminance
from veracity.describe.time_column import clocks_among
from veracity.io.units import PER_SECOND


def uncommented(text, *keys):
    return re.sub(rf"# ({'|'.join(keys)}):", r"\1:", text)


def test_each_fact_is_shown_with_its_evidence_and_can_be_stated(folder, follow, samples):
    samples.loc[5:22, "L"] = -1
    folder.text("a.csv", samples.to_csv(index=False))
    text, study = follow()
    keys = ("pupil.measure", "pupil.unit", "pupil.signed", "missing", "clock", "timestamps")
    assert all(study.facts[key].evidence in text and study.facts[key].source != "stated" for key in keys)
    assert "# missing: [-1]" in text
    known = [key for key in keys if study.fact(key) is not None]
    stated = folder.text("study.yaml", uncommented(text, *(key.split(".")[-1] for key in known))).read(None)
    assert {key: stated.facts[key][:2] for key in known} == {key: (study.fact(key), "stated") for key in known}
    np.testing.assert_array_equal(stated.channels["left"], study.channels["left"])


def test_variables_are_the_columns_with_one_value_a_trial_that_differ_between_trials(folder, follow, samples):
    more = {
        "rt": np.repeat([410, 520, 480, 390], 30),
        "lab": "here",
        "head_z": np.arange(120),
        "meanLum": samples["Trial"],
    }
    for who, rows in samples.assign(**more).groupby("ID"):
        folder.text(f"{who}.csv", rows.assign(group=f"of {who}").to_csv(index=False))
    text, study = follow()
    assert yaml.safe_load(text)["columns"]["variables"] == ["rt", "meanLum", "group"]
    assert study.trials["rt"].tolist() == [410, 520, 480, 390]
    assert "# covariates: [meanLum]" in text
    assert "`effect.baseline: covariate`" in text


def test_a_message_whose_time_varies_is_offered_as_an_event(folder, follow):
    table = pd.DataFrame({"time": np.arange(400) * 10, "pupil": 3.0, "event": ""})
    for start, late in zip(range(0, 400, 100), (30, 42, 35, 61), strict=True):
        table.loc[[start, start + 10, start + late], "event"] = ["stimulus", "mask", "key press"]
    folder.text("s1.csv", table.to_csv(index=False))
    text, _ = follow()
    assert "mask_ms" not in text
    study = folder.text("study.yaml", uncommented(text, "key_press_ms")).read(None)
    assert study.trials["key_press_ms"].tolist() == pytest.approx([300, 420, 350, 610])


@pytest.mark.parametrize("rest", ["0", "0.0"])
def test_a_trigger_at_rest_starts_no_trial(folder, follow, rest):
    table = pd.DataFrame({"time": np.arange(300) * 10, "pupil": np.arange(300) + 1.0, "trigger": rest})
    table.loc[[10, 60, 110, 160, 210, 260], "trigger"] = ["11", "11", "12", "11", "12", "12"]
    folder.text("s1.csv", table.to_csv(index=False))
    assert [trace[0] for trace in follow()[1].traces("left")] == [11, 61, 111, 161, 211, 261]


def test_events_on_an_unknown_clock_are_asked_about(folder, follow):
    folder.text("s1.csv", pd.DataFrame({"time": np.arange(300) * 10, "pupil": 3.0}).to_csv(index=False))
    folder.text("s1_events.csv", "timestamp,event\n1900000000100,go\n1900000001100,go\n")
    assert '# events: {file: "{observer}_events.csv", time: timestamp, message: event, offset: 0}' in follow()[0]


def test_a_log_beside_each_recording_is_offered_and_not_joined(folder, follow):
    for who in ("s1", "s2"):
        folder.text(f"{who}_eye.csv", pd.DataFrame({"time": np.arange(30) * 10, "pupil": 3.0}).to_csv(index=False))
        folder.text(f"{who}_log.csv", "n,cond\n1,easy\n")
    assert '# log: {file: "{observer}_log.csv"}' in follow()[0]


def test_an_encoding_that_the_file_does_not_state_is_asked_for(folder, drafted, samples):
    folder.text("a.csv", samples.replace("007", "Zoë").to_csv(index=False), "cp1252")
    text = drafted()
    assert "encoding" not in yaml.safe_load(text)
    assert "Zoë" in set(folder.text("study.yaml", uncommented(text, "encoding")).read().trials["observer"])


def test_a_large_study_is_tried_on_some_of_its_files(folder, follow, samples, monkeypatch):
    for number in range(6):
        folder.text(f"s[{number}].csv", samples[:60].assign(ID=number).to_csv(index=False))
    monkeypatch.setattr(drafting, "_BYTES_TRIED", 2 * (folder.path / "s[0].csv").stat().st_size)
    text, study = follow()
    assert "it reads from 2 of the files: trials 4, observers 2." in text
    assert len(study) == 12


def test_numbers_with_no_header_that_are_no_millimetres_are_not_guessed_at(folder, drafted):
    folder.text("s1.csv", "".join(f"{4 * row},{512 + row % 7},{384 - row % 5},{900 + row % 3}\n" for row in range(50)))
    assert "cannot be read: fill in `columns.left`" in drafted()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    unit=st.sampled_from(list(PER_SECOND)),
    rate=st.sampled_from([30, 60, 90, 120, 250, 1000, 2000]),
    trials=st.integers(1, 4),
    seed=st.integers(0, 2**16),
)
def test_the_clock_is_found_among_other_times_with_its_unit(unit, rate, trials, seed):
    rng = np.random.default_rng(seed)
    seconds = np.tile(np.arange(100) / rate, trials) + rng.uniform(0, 0.2 / rate, 100 * trials)
    header = "time (100ns)" if unit == "100ns" else "time"
    columns = {
        "date": pd.to_datetime(seconds, unit="s").strftime("%H:%M:%S.%f"),
        "shuffled": rng.uniform(0, 1000, len(seconds)),
        "onset": np.repeat(np.arange(trials) * 5000, 100),
        header: seconds * PER_SECOND[unit],
    }
    clock = clocks_among(list(columns), pd.DataFrame(columns).astype(str), [])[0]
    assert (clock.column, clock.unit) == (header, unit)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("luminance", True), ("meanLum", True), ("screen_lux", True), ("volume", False), ("flight", False)],
)
def test_what_is_a_luminance(name, expected):
    assert is_luminance(name) == expected


def test_no_line_of_a_calibration_is_an_onset(folder, follow):
    texts = ["Calibration start", "point 1", "point 2", "Calibration end", "Validation: 0.4 deg", *"abbaab"]
    table = pd.DataFrame({"time": np.arange(220) * 10, "pupil": np.arange(220) + 1.0, "event": ""})
    table.loc[::20, "event"] = texts
    folder.text("s1.csv", table.to_csv(index=False))
    assert [trace[0] for trace in follow()[1].traces("left")] == [101, 121, 141, 161, 181, 201]


@pytest.mark.parametrize("order", ["woven", "reversed", "shuffled"])
def test_the_clock_is_found_in_rows_of_any_order(folder, follow, samples, order):
    orders = {
        "woven": samples.sort_values("Time"),
        "reversed": samples[::-1],
        "shuffled": samples.sample(frac=1, random_state=0),
    }
    folder.text("a.csv", orders[order].to_csv(index=False))
    study = follow()[1]
    assert (study.rate, study.lengths.tolist()) == (60, [30] * 4)


def test_numbered_columns_beside_samples_are_no_times(folder, follow, samples):
    folder.text("a.csv", samples.assign(**{f"landmark_{number}": number for number in range(30)}).to_csv(index=False))
    assert follow()[1].lengths.tolist() == [30] * 4
