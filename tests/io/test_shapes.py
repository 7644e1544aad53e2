"""Tables that are wide, that lack a clock or a header, or that R saved. Each gives what the plain table does."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tests.folders import Folder

NAMES = ["ID", "Trial", "Type"]
WIDE = {"observer": "ID", "trial": "Trial", "label": "Type", "samples": "t{time}"}


def widened(samples, column="L", prefix="t"):
    return samples.pivot_table(column, NAMES, "Time", sort=False).add_prefix(prefix).reset_index()


def wide(folder, columns=WIDE, **settings):
    return folder.settings(**{"layout": "wide", "files": "w.*", "time_unit": "ms", "columns": columns} | settings)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("w.csv", lambda table, path: table.to_csv(path, index=False)),
        ("w.csv", lambda table, path: table.sort_index(axis=1).to_csv(path, sep=";", decimal=",")),
        ("w.xlsx", lambda table, path: table.to_excel(path, index=False, startrow=2)),
        ("w.parquet", lambda table, path: table.to_parquet(path)),
    ],
)
def test_a_wide_table_may_have_columns_for_each_eye(folder, samples, assert_planted, name, write):
    write(widened(samples).merge(widened(samples, "R", "r_"), on=NAMES), folder.path / name)
    columns = WIDE | {"samples": None, "left": "t{time}", "right": "r_{time}"}
    assert_planted(wide(folder, columns).trials(), samples)


def test_a_wide_table_may_have_a_row_for_each_eye(folder, samples, assert_planted):
    table = pd.concat([widened(samples).assign(Eye="left"), widened(samples, "R").assign(Eye="right")])
    assert_planted(wide(folder, WIDE | {"eye": "Eye"}).text("w.csv", table.to_csv()).trials(), samples)


@given(
    st.lists(st.lists(st.integers(1, 9) | st.none(), min_size=2, max_size=10), min_size=1, max_size=6),
    st.booleans(),
    st.booleans(),
)
def test_a_wide_trial_ends_at_its_last_value(tmp_path_factory, starts, is_padded, has_last_break):
    traces = [[5, 5, 5, *start, 5] for start in starts]
    lines = [["ID", *range(0, 280, 20)]]
    lines += [["a", *trace, *[None] * (14 - len(trace)) * is_padded] for trace in traces]
    text = "\n".join(",".join("" if cell is None else str(cell) for cell in line) for line in lines)
    folder = Folder(tmp_path_factory.mktemp("wide") / "study").text("w.csv", text + "\n" * has_last_break)
    study = wide(folder, {"observer": "ID", "samples": "{time}"}, pupil={"signed": False}).read(50)
    assert study.trials["trial"].tolist() == [str(number + 1) for number in range(len(traces))]
    for read, trace in zip(study.traces("left"), traces, strict=True):
        assert_array_equal(read, np.array(trace, float))


def test_wide_columns_may_only_number_the_samples(folder):
    folder.text("w.csv", "ID,V1,V2,V3\na,3,4,5\n")
    study = wide(folder, {"observer": "ID", "samples": "V{time}"}, time_unit=None, rate=30).read(None)
    assert (study.rate, study.channels["left"].tolist()) == (30, [3, 4, 5])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("ID,x0,x20\na,3,3\n", "no two columns fit 't{time}'"),
        ("ID,t.20,t0,t20\na,3,3,3\n", "R writes a dot for a minus"),
        ("ID,t0,t20,t20.0\na,3,3,3\n", "'t20' and 't20.0' name the same time"),
        ("ID,t0,t20\na,3,3\na,3,blink\n", "line 3, column 't20': 'blink' is not a number"),
    ],
)
def test_a_wide_table_that_is_unclear_is_refused(folder, text, complaint):
    assert complaint in wide(folder, {"observer": "ID", "samples": "t{time}"}).text("w.csv", text).refusal(
        labelled=False
    )


@pytest.mark.parametrize("between", ["", "\n", "\r\n", ",,,,\n"])
def test_rows_with_no_clock_are_counted_and_lost_samples_keep_their_place(folder, samples, assert_planted, between):
    samples.loc[[3, 4, 59], ["L", "R"]] = np.nan
    text = samples.drop(columns="Time").to_csv(index=False).replace("\n", f"\n{between}", 9)
    folder.table(None, {"time": None}, time_unit=None, rate=60).text("samples.csv", text)
    assert_planted(folder.trials(), samples)


def test_with_no_clock_a_word_among_the_samples_is_not_skipped(folder, samples):
    samples = samples.astype(object)
    samples.loc[7, "L"] = "blink"
    folder.table(samples, {"time": None, "right": None}, time_unit=None, rate=60)
    assert "line 9, column 'L': 'blink' is not a number" in folder.refusal()


def test_each_eyes_rows_are_counted_apart(folder, samples, assert_planted):
    long = pd.concat([samples.assign(Eye="left"), samples.assign(Eye="right", L=samples["R"])]).sort_index(
        kind="stable"
    )
    columns = {"time": None, "left": None, "right": None, "eye": "Eye", "pupil": "L"}
    assert_planted(folder.table(long, columns, time_unit=None, rate=60).trials(), samples)


def test_a_column_that_numbers_the_samples_shows_which_were_lost(folder, samples, assert_planted):
    numbered = samples.assign(Time=np.arange(120) % 30 + 1).drop([7, 8])
    samples.loc[[7, 8], ["L", "R"]] = np.nan
    assert_planted(folder.table(numbered, time_unit=None, rate=60).trials(), samples)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_an_empty_line_is_no_sample_but_an_empty_row_is(folder, end):
    folder.text("a_1.csv", end.join(["L,R", "3,3", "3,3", "", "4,4", ",", "5,5", "5,5", ""]))
    folder.settings(layout="table", files="{observer}_{trial}.csv", rate=60, columns={"left": "L"})
    assert_array_equal(folder.read().channels["left"], [3, 3, 4, np.nan, 5, 5])


def test_messages_cut_rows_that_have_no_clock(folder):
    rows = "".join(f"{'' if row == 12 else 1 + row},{'show' if row in (10, 30) else ''}\n" for row in range(50))
    settings = {"rate": 50, "columns": {"left": "L", "message": "M"}, "epochs": {"onset": "show", "window_ms": [0, 80]}}
    study = folder.text("a.csv", "L,M\n" + rows).settings(layout="table", files="{observer}.csv", **settings).read(50)
    assert_array_equal(study.traces("left"), [[11, 12, np.nan, 14], [31, 32, 33, 34]])


@pytest.mark.parametrize(
    ("top", "options"),
    [
        ("", {}),
        ("\ufeff", {"sep": "\t"}),
        ("", {"sep": ";", "decimal": ","}),
        ("Recorded on 1 May,,,,,\n\n", {}),
        ("# 60 Hz\n", {"sep": " "}),
        ("a,b,c,d,e,f\n", {}),
    ],
)
def test_a_header_may_be_given(folder, samples, assert_planted, top, options):
    folder.table(header=list(samples)).text("samples.csv", top + samples.to_csv(index=False, header=False, **options))
    assert_planted(folder.trials(), samples)


def test_a_header_may_be_given_for_a_sheet(folder, samples, assert_planted):
    samples.to_excel(folder.path / "a.xlsx", index=False, header=False)
    assert_planted(folder.table(files="a.xlsx", header=list(samples)).trials(), samples)


def test_a_given_header_must_name_every_column(folder, samples):
    folder.table(header=list(samples)).text("samples.csv", samples.to_csv(header=False))
    assert "`header` names 6 columns, but no line" in folder.refusal()


@pytest.fixture
def rdata():
    return pytest.importorskip("rdata")


def test_r_saves_one_data_frame_with_factors(folder, samples, assert_planted, rdata):
    samples.loc[5, "L"] = np.nan
    rdata.write_rds(folder.path / "a.rds", samples.astype({"Type": "category", "Trial": "int32", "ID": object}))
    assert_planted(folder.table(files="a.rds").trials(), samples)


def test_of_several_data_frames_the_one_with_the_columns_is_read(folder, samples, assert_planted, rdata):
    table = samples.astype(dict.fromkeys(NAMES, object))
    rdata.write_rda(folder.path / "a.RData", {"people": table[["ID"]], "raw": table, "rate": 60.0})
    assert_planted(folder.table(files="a.RData").trials(), samples)
    rdata.write_rda(folder.path / "a.RData", {"clean": table.assign(L=1.0), "raw": table})
    assert "'clean', 'raw'. Choose one as `sheet`" in folder.refusal()
    assert_planted(folder.table(files="a.RData", sheet="raw").trials(), samples)


def test_a_workspace_that_r_saved_may_hold_functions_models_and_scaled_columns(folder, rdata):
    """Made in R by the lines in workspace.R."""
    shutil.copyfile(Path(__file__).with_name("workspace.RData"), folder.path / "a.RData")
    trials = folder.table(None, {"right": None}, files="a.RData").trials(50)
    assert trials[["observer", "trial", "label"]].to_numpy().tolist() == [["José", "1", "easy"], ["José", "2", "hard"]]
    assert_array_equal(np.stack(trials["left"]), [[3, 3.5, np.nan, 4.5], [5, 5.5, 6, 6.5]])


def test_what_is_no_data_frame_is_refused(folder, rdata):
    rdata.write_rds(folder.path / "a.rds", np.arange(3.0))
    assert "a.rds: it holds no data frame" in folder.table(files="a.rds").refusal()
    assert "a.rds: not a readable R file" in folder.text("a.rds", "ID,Time\n").refusal()


def test_r_files_say_which_library_they_need(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdata", None)
    assert "Run `pip install rdata`" in folder.table(files="a.rds").text("a.rds", "X").refusal()


@pytest.mark.parametrize(("filler_rows", "rate"), [(True, 30), (False, 60)])
def test_a_code_on_every_second_row_is_filler_unless_that_is_denied(folder, samples, filler_rows, rate):
    samples.loc[1::2, ["L", "R"]] = -1
    assert folder.table(samples, filler_rows=filler_rows).read(None).recorded_rate == rate
