"""What tables really hold: signed values, marks, flags, uneven timestamps, and the columns of the design."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from veracity.ingest import recordings
from veracity.io import delimited, parquet
from veracity.study.store import hash_trials

RNG = np.random.default_rng(0)
WALK = np.cumsum(RNG.normal(0, 0.05, (8, 300)), axis=1)


def trials_of(pupils, milliseconds=None):
    trial = np.repeat(np.arange(len(pupils)), pupils.shape[1])
    time = np.arange(pupils.shape[1]) * 10.0 if milliseconds is None else milliseconds
    names = {"ID": np.where(trial < len(pupils) / 2, "a", "b"), "Trial": trial, "Type": trial % 2}
    return pd.DataFrame(names | {"Time": np.tile(time, len(pupils)), "L": pupils.ravel(), "R": np.nan})


SIGNED = {
    "z-scores": ((WALK - WALK.mean()) / WALK.std()).round(4),
    "two decimals": WALK.round(2),
    "less the first sample": (WALK - WALK[:, :1]).round(4),
    "whole tracker units": (100 * WALK).round(),
    "all below zero": (WALK - 9).round(4),
    "one observer above zero": np.vstack([WALK[:4], np.abs(WALK[4:] - WALK[4:, :1])]).round(4),
    "flat until the onset": np.maximum(np.arange(300) - 50, 0) * np.array([[1], [-1]] * 4) / 256,
    "noise": RNG.normal(0, 1, WALK.shape).round(4),
}


@pytest.mark.parametrize("kind", SIGNED)
def test_signed_values_are_all_kept(folder, kind):
    study = folder.table(trials_of(SIGNED[kind])).read(None)
    assert study.signed
    assert_array_equal(study.traces("left"), SIGNED[kind])


@pytest.mark.parametrize("mark", [-1, 0, -999, -99.9, 9999])
@pytest.mark.parametrize("kind", ["z-scores", "noise"])
def test_a_mark_among_signed_values_is_missing(folder, kind, mark):
    blink = np.abs(np.arange(300) - 30 * np.arange(1, 9)[:, None]) < 8
    study = folder.table(trials_of(np.where(blink, mark, SIGNED[kind]))).read(None)
    assert_array_equal(study.traces("left"), np.where(blink, np.nan, SIGNED[kind]))


def test_several_marks_and_some_garbage_do_not_make_sizes_signed(folder):
    pupils = (WALK + 4).round(4)
    pupils[:, 10:90], pupils[:, 100:120], pupils[:, 130:140], pupils[0, 200:215] = -1, 0, -2, -pupils[0, 200:215]
    study = folder.table(trials_of(pupils)).read(None)
    assert not study.signed
    assert_array_equal(study.traces("left"), np.where(pupils > 0, pupils, np.nan))


def test_workbooks_may_be_signed_and_have_an_onset_and_exclusions(folder):
    sheet = [["P1", "P2", "P3"], *SIGNED["z-scores"][:3].T.tolist()]
    folder.workbook("eye.xlsx", {"a": sheet, "b": sheet, "practice": sheet})
    layout = {"layout": "workbooks", "left": "eye.xlsx", "rate": 60, "labels": {"a": "a", "b": "b"}}
    study = folder.settings(**layout, exclude={"observer": "p2", "stimulus": "pr*"}, epochs={"onset_ms": 500}).read()
    assert_array_equal(study.traces("left"), SIGNED["z-scores"][[0, 0, 2, 2]])
    assert (study.signed, len(study.dropped), set(study.trials["onset"])) == (True, 5, {30})


BEAT = np.arange(300) * 10.0
ARRIVALS = {
    "delays": np.maximum.accumulate(BEAT + RNG.exponential(5, 300)),
    "pairs": BEAT // 20 * 20,
    "pairs a moment apart": BEAT // 20 * 20 + BEAT % 20 / 100,
    "bursts of five": BEAT // 50 * 50 + BEAT % 50 / 500,
    "a coarse system clock": BEAT // 15.625 * 15.625,
}


@pytest.mark.parametrize("kind", ARRIVALS)
def test_times_of_arrival_lose_no_sample_and_hide_no_gap(folder, kind):
    pupils = (WALK + 4).round(4)
    pupils[:, [7, 50, 51]] = -1
    table = trials_of(pupils, ARRIVALS[kind])
    study = folder.table(table).read(None)
    assert study.recorded_rate == 100
    assert_array_equal(study.traces("left"), np.where(pupils > 0, pupils, np.nan))
    gapped = folder.table(table.drop(range(100, 140))).read(None).traces("left")[0]
    assert np.isnan(gapped).sum() == pytest.approx(43, abs=2)


def test_two_eyes_on_rows_of_their_own_are_not_taken_for_pairs(folder):
    table = trials_of((WALK + 4 + np.arange(300) % 2).round(4), ARRIVALS["pairs"])
    assert "for two samples" in folder.table(table).refusal()


@pytest.mark.parametrize("mark", [np.nan, -1])
def test_a_pupil_on_every_third_row_is_a_slower_tracker(folder, mark):
    pupils = np.where(np.arange(300) % 3, mark, (WALK + 4).round(4))
    pupils[:, 30:60] = mark
    study = folder.table(trials_of(pupils, np.arange(300) * 1000 / 120)).read(None)
    assert study.recorded_rate == 40
    assert_array_equal(study.traces("left"), np.where(pupils > 0, pupils, np.nan)[:, ::3])


@pytest.mark.parametrize("deleted", [False, True])
def test_samples_lost_at_random_stay_missing(folder, deleted):
    pupils = np.where(np.random.default_rng(1).random(WALK.shape) < (0.3 if deleted else 0.6), np.nan, 4.0)
    pupils[:, [0, -1]] = 4
    table = trials_of(pupils)
    assert_array_equal(folder.table(table.dropna(subset="L") if deleted else table).read(None).traces("left"), pupils)


@pytest.mark.parametrize(
    "form",
    [
        "%H:%M:%S:%f",
        "0 days %H:%M:%S.%f",
        "%Y-%m-%d %H:%M:%S.%f",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%H:%M:%S,%f",
        "%d/%m/%Y %I:%M:%S.%f %p",
    ],
)
def test_times_as_text_run_through_midnight(folder, samples, assert_planted, form):
    clock = pd.Timestamp("2030-01-31 23:59:59.75") + pd.to_timedelta(np.tile(np.arange(60), 2) / 60, "s")
    assert_planted(folder.table(samples.assign(Time=clock.strftime(form)), time_unit=None).trials(), samples)


def test_a_header_may_end_in_a_unit_but_not_in_another(folder, samples, assert_planted):
    assert_planted(folder.table(samples.rename(columns={"L": "L [mm]", "Time": "Time (ms)"})).trials(), samples)
    assert "no column 'L [px]'" in folder.table(None, {"left": "L [px]"}).refusal()
    assert (
        "Give one of 'L [mm]', 'L [px]'"
        in folder.table(samples.assign(**{"L [px]": 1}).rename(columns={"L": "L [mm]"})).refusal()
    )


def test_a_last_name_that_is_cut_short_is_skipped(folder, samples):
    text = samples.assign(Type=samples.pop("Type")).to_csv(index=False)
    assert folder.table().text("samples.csv", text[:-3]).read().lengths.tolist() == [30, 30, 30, 29]


def test_a_last_number_that_is_cut_short_is_skipped(folder, samples):
    text = samples.assign(Time=samples.pop("Time").round() + 5e6).to_csv(index=False, float_format="%.8g")
    study = folder.table().text("samples.csv", text[:-4]).read()
    assert (study.lengths.tolist(), study.notes[0][-12:]) == ([30, 30, 30, 29], "skipped: 121")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mat", b"MATLAB 5.0\0\0\1\xff\xfe" * 20, "not a format that we read"),
        ("a.csv", gzip.compress(b"ID,Trial\n" * 9), "not a format that we read"),
        ("a.csv.gz", gzip.compress(b"ID,Trial\n" * 9)[:-9], "not a readable table"),
        ("a.edf", b"SR_RESEARCH\0", "`layout: eyelink`"),
        ("a.csv", "ID,Trial\n".encode("utf-16"), "`encoding: utf-16`"),
    ],
)
def test_advice_on_a_file_that_is_no_table_would_work(folder, name, content, message):
    (folder.path / name).write_bytes(content)
    refusal = folder.table(files=name).refusal()
    assert message in refusal
    assert ("encoding" in refusal) == ("encoding" in message)


def test_a_clock_of_ticks_is_not_taken_for_microseconds(folder, samples):
    refusal = folder.table(samples.assign(Time=samples["Time"] * 1e4)).refusal()
    assert "`time_unit: 100ns` gives 60 Hz" in refusal
    assert "time_unit: us" not in refusal


def test_gaze_and_the_design_come_with_the_trials(folder, samples):
    samples = samples.assign(X=np.arange(120.0) - 9, Y=0, Shown=np.repeat([2, 1, 1, 2], 30), Actor="Ann", Run=1)
    samples = samples.assign(Lux=np.repeat([1, 2, 3, np.nan], 30) + np.tile([0.5, -0.5], 60), Room="dark")
    samples.loc[3, ["L", "R"]] = 0
    columns = {"x": "X", "y": "Y", "order": "Shown", "source": "Actor", "block": "Run", "covariates": ["Lux", "Room"]}
    study = folder.table(samples, columns).read()
    assert_array_equal(study.channels["x"], samples["X"].where(samples["L"] > 0))
    assert study.trials.loc[0, ["order", "source", "block", "Room"]].tolist() == [2, "Ann", "1", "dark"]
    assert_allclose(study.trials["Lux"], [1, 2, 3, np.nan])
    assert study.covariates == ("Lux", "Room")


def test_order_comes_from_the_clock_or_else_from_numbers_or_is_unknown(folder, samples):
    running = samples.assign(Time=samples["Time"] + np.repeat([9000, 0, 0, 9000], 30))
    assert folder.table(running).trials()["order"].tolist() == [2, 1, 1, 2]
    assert folder.table(samples).trials()["order"].tolist() == [2, 10, 2, 10]
    assert "order" not in folder.table(samples.assign(Trial=samples["Type"])).trials()


@pytest.mark.parametrize(
    ("settings", "left", "reason"),
    [
        ({"exclude": {"observer": "007"}}, [2, 3], "excluded"),
        ({"exclude": {"ID": "NA", "trial": "10"}}, [0], "excluded"),
        ({"exclude": {"observer/trial": "NA/2"}}, [0, 1, 3], "excluded"),
        ({"exclude": {"RT": ">=900"}}, [0, 1], "excluded"),
        ({"exclude": {"Remark": "cough*"}}, [0, 2, 3], "excluded"),
        ({"keep": {"label": "low"}, "labels": {"low": "easy", "high": "hard"}}, [0, 2], "not kept"),
        ({"keep": {"Type": "hard", "RT": "<900"}}, [1], "not kept"),
    ],
)
def test_what_is_left_out_is_counted_with_its_class(folder, samples, settings, left, reason):
    samples = samples.assign(
        RT=np.repeat([300, 899.5, 900, 2000], 30), Remark=np.where(samples.index == 30, "coughed", "")
    )
    study = folder.table(samples, **settings).read(labelled=False)
    assert_array_equal(study.traces("left"), samples["L"].to_numpy().reshape(4, 30)[left])
    assert study.dropped["reason"].tolist() == [reason] * (4 - len(left))
    assert (study.dropped["label"] != "").all()
    assert not any("matches nothing" in note for note in study.notes)


def test_a_pattern_that_matches_nothing_is_reported(folder, samples):
    labels = {"low": ["easy", "simple"], "high": "hard"}
    notes = folder.table(samples, labels=labels, keep={"Trial": ["*", "3"]}, exclude={"observer": "7"}).read().notes
    assert [note.split("the pattern ")[1] for note in notes] == [
        "'3' of keep.Trial matches nothing",
        "'7' of exclude.observer matches nothing",
        "'simple' of labels.low matches nothing",
    ]
    assert "among easy, hard, the pattern 'esay'" in folder.table(samples, keep={"Type": "esay"}).refusal()


def test_an_excluded_observer_may_have_a_broken_clock(folder, samples):
    samples.loc[70, "Time"] = 0
    assert len(folder.table(samples, exclude={"observer": "NA"}).read()) == 2


def test_a_continuous_label_is_read_and_may_be_grouped(folder):
    table = trials_of(WALK + 4).assign(Type=lambda rows: (0.31 + rows["Trial"] / 10).round(2))
    assert folder.table(table).trials(labelled=True)["label"].tolist() == [str(each) for each in table["Type"].unique()]
    trials = folder.table(labels={"low": "<0.7", "high": ">=0.7"}).trials()
    assert trials["label"].tolist() == ["low"] * 4 + ["high"] * 4


@pytest.mark.parametrize("name", ["all.csv.gz", "all.parquet"])
@pytest.mark.parametrize("sort", ["ID", "Type"])
def test_blocks_and_threads_change_no_byte(folder, monkeypatch, name, sort):
    table = trials_of((WALK + 4).round(4)).assign(Note='two\nlines, "quoted"').sort_values(sort, kind="stable")
    table.to_parquet(folder.path / name) if name.endswith("parquet") else table.to_csv(folder.path / name, index=False)
    whole = folder.table(files=name).read()
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(parquet, "BLOCK_ROWS", 170)
    monkeypatch.setattr(recordings, "SMALL_BYTES", 0)
    monkeypatch.setattr(recordings, "SMALL_FILE_BYTES", 0)
    monkeypatch.setattr(recordings, "_cores", lambda: 3)
    streamed = folder.read()
    assert (len(whole), hash_trials(streamed)) == (8, hash_trials(whole))
    assert streamed.channels["left"].tobytes() == whole.channels["left"].tobytes()


def test_a_fault_in_a_later_block_has_its_line(folder, monkeypatch):
    table = trials_of(WALK + 4).astype(object)
    table.loc[2000, "L"] = "blink"
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 3000)
    assert "line 2002, column 'L': 'blink'" in folder.table(table).refusal()


def test_a_mark_that_a_filter_blended_with_sizes_does_not_make_them_signed(folder):
    pupils = (WALK + 4).round(4)
    for start in range(10, 290, 40):
        pupils[:, start : start + 10] = -np.random.default_rng(start).random((8, 10))
        pupils[:, start + 1 : start + 9] = -1
    assert_array_equal(folder.table(trials_of(pupils)).read(None).traces("left"), np.where(pupils > 0, pupils, np.nan))


def test_a_trial_that_a_column_excludes_is_counted_once(folder, samples):
    study = folder.table(samples.assign(Bad=samples.index // 30 == 0), exclude={"Bad": "true", "trial": []}).read()
    assert (len(study), len(study.dropped), study.notes) == (3, 1, ())


@pytest.mark.parametrize(("header", "other"), [("L [mm]", "7"), ("L", "0,4211"), ("L", "-12,5")])
def test_three_decimals_after_a_comma_are_told_by_the_rest_of_the_file(folder, header, other):
    rows = "".join(f"a\t1\t{at * 10}\t3,{125 + at}\t{other}\n" for at in range(20))
    folder.text("samples.csv", f"ID\tTrial\tTime\t{header}\tZ\n{rows}").table(None, {"label": None, "right": None})
    assert_allclose(folder.read(None).channels["left"], 3.125 + np.arange(20) / 1000)


def test_a_study_of_one_class_is_read_but_not_for_training(folder, samples):
    assert folder.table(samples.assign(Type="easy")).trials()["label"].tolist() == ["easy"] * 4
    assert "needs two classes" in folder.refusal(labelled=True)


def test_a_line_that_is_cut_inside_quotes_takes_no_other_with_it(folder, samples):
    lines = samples.to_csv(index=False).splitlines()
    lines[10] = '007,2,"ea'
    study = folder.text("samples.csv", "\n".join([*lines, ""])).table().read()
    assert_array_equal(study.channels["left"], samples["L"].mask(samples.index == 9))
    assert study.notes == ("samples.csv: lines that are cut short or odd are skipped: 11",)


def test_good_values_without_a_flag_are_refused(folder, samples):
    assert "left_valid" in folder.table(samples.assign(Good=1), {"valid": "Good"}).refusal()


def test_a_path_and_a_column_that_agree_by_chance_both_name_the_trial(folder, samples):
    folder.text("run2.csv", samples[:60].to_csv(index=False)).table(files="run{trial}.csv")
    assert folder.trials()["trial"].tolist() == ["2/2", "2/10"]


def test_a_dilation_from_a_short_baseline_is_signed_though_little_is_negative(folder):
    pupils = (np.maximum(np.arange(300) - 4, 0) / 300 + np.random.default_rng(0).normal(0, 0.002, (8, 300))).round(6)
    assert (pupils < 0).mean() < 0.01
    study = folder.table(trials_of(pupils)).read(None)
    assert study.signed
    assert_array_equal(study.traces("left"), pupils)


def test_a_number_is_one_value_with_or_without_its_zero(folder, samples):
    samples["Type"] = np.repeat([1.0, 0.5, 1.0, 2.0], 30)
    assert folder.table(samples).trials()["label"].tolist() == ["1", "0.5", "1", "2"]
    trials = folder.table(labels={"low": "0.5", "high": "1.0"}, exclude={"Type": "2.0"}).trials()
    assert trials["label"].tolist() == ["high", "low", "high"]


@pytest.mark.parametrize("short_rows", [range(120), range(16, 32)])
@pytest.mark.parametrize("by_messages", [False, True])
def test_rows_may_lack_their_empty_last_cells(folder, samples, assert_planted, short_rows, by_messages):
    header, *rows = samples.assign(Event=np.where(samples["Time"] == 0, "go", "")).to_csv(index=False).splitlines()
    rows = [row.rstrip(",") if at in short_rows else row for at, row in enumerate(rows)]
    folder.table(**{"columns": {"message": "Event"}, "epochs": {"onset": "go"}} if by_messages else {})
    assert_planted(folder.text("samples.csv", "\r\n".join([header, *rows, ""])).trials(), samples)


def test_a_table_may_be_called_asc(folder, samples, assert_planted):
    assert_planted(folder.table(files="a.asc").text("a.asc", samples.to_csv(index=False)).trials(), samples)


def test_a_label_may_be_na_on_some_of_a_trials_rows(folder, samples, assert_planted):
    written = samples.assign(Type=samples["Type"].where(samples["Time"] > 100, "NA"))
    assert_planted(folder.table(written).trials(), samples)


@pytest.mark.filterwarnings("error")
def test_a_whole_observer_may_be_excluded_where_the_onset_is_a_time(folder, samples):
    trials = folder.table(samples, exclude={"observer": "007"}, epochs={"onset_ms": 100}).trials()
    assert trials[["observer", "onset"]].to_numpy().tolist() == [["NA", 6], ["NA", 6]]


def test_a_trial_that_is_left_out_may_have_two_labels(folder, samples):
    samples = samples.assign(Practice=samples.index < 30, Type=samples["Type"].mask(samples.index == 9, "other"))
    assert "line 11, column 'Type': trial '2' of observer '007' has two labels" in folder.table(samples).refusal()
    assert len(folder.table(keep={"Practice": "false"}).read()) == 3
