import numpy as np
import pandas as pd
import pytest

from veracity.ingest.read import read_study
from veracity.io import limits


def csv(samples, **options):
    return samples.to_csv(index=False, **options)


def with_row_names(samples, **options):
    return samples.set_axis(samples.index.map(lambda row: str(row + 1))).to_csv(index_label=False, **options)


def retyped(samples):
    samples = samples.copy()
    samples.loc[::7, "Type"] = " " + samples["Type"].str.upper()
    return csv(samples.rename(columns={"ID": " id", "Time": "TIME ", "Trial": "Tri al"}))


SAME_TABLE = {
    "plain": csv,
    "tabs": lambda samples: csv(samples, sep="\t"),
    "semicolons and decimal commas": lambda samples: csv(samples, sep=";", decimal=","),
    "tabs and decimal commas": lambda samples: csv(samples, sep="\t", decimal=","),
    "BOM, quotes and CRLF": lambda samples: "\ufeff" + csv(samples, quoting=1, lineterminator="\r\n"),
    "preamble": lambda samples: 'Export "v2\n\nTime,12:00\n' + csv(samples),
    "blank rows": lambda samples: csv(samples).replace("\n", "\n\n,,,,,\n  \n"),
    "trailing delimiters": lambda samples: csv(samples).replace("\n", ",\n").replace(",\n", "\n", 1),
    "joined exports": lambda samples: csv(samples[:60]) + csv(samples[60:]),
    "a row of units": lambda samples: csv(samples).replace("\n", "\n,,,ms,mm,mm\n", 1),
    "a row of totals": lambda samples: csv(samples) + "Total,,,,420,421\n",
    "totals of every column": lambda samples: csv(samples) + "Total,720,,29000,420,421\n",
    "one odd line": lambda samples: csv(samples).replace("\nNA,", "\nbuffer overrun\nNA,", 1),
    "case and spaces": retyped,
    "shuffled": lambda samples: csv(samples.sample(frac=1, random_state=0)),
    "reversed": lambda samples: csv(samples[::-1]),
    "a running clock": lambda samples: csv(samples.assign(Time=1.7e12 + np.arange(120) * 1000 / 60)),
    "label on the first row": lambda samples: csv(samples.assign(Type=samples["Type"][::30])),
    "spaces": lambda samples: csv(samples, sep=" "),
    "aligned by spaces": lambda samples: samples.to_string(index=False).replace("\n", "  \n") + "\n",
    "NumPy's header": lambda samples: "# Time in ms\n# " + csv(samples, sep=" "),
    "a # before the header": lambda samples: "#" + csv(samples),
    "R's write.table": lambda samples: with_row_names(samples, sep=" ", quoting=2),
    "R's row names, unquoted": lambda samples: with_row_names(samples, sep="\t"),
    "the columns described first": lambda samples: "Name,ID,Trial,Type,Time,L,R\nUnit,,,,ms,mm,mm\n" + csv(samples),
    "trials as floats": lambda samples: csv(samples.astype({"Trial": float})),
}


@pytest.mark.parametrize("write", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_table_reads_the_same_however_it_is_saved(folder, samples, assert_planted, write):
    assert_planted(folder.table().text("samples.csv", write(samples)).trials(), samples)


def test_files_of_each_kind_make_one_study_and_lock_files_do_not_count(folder, samples, assert_planted):
    samples[90:].to_excel(folder.path / "a.xlsx", index=False, startrow=2, startcol=1)
    samples[60:90].astype({"Trial": int, "Type": "category"}).to_parquet(folder.path / "b.parquet")
    folder.text("c.TSV", csv(samples[:60], sep="\t"), "utf-16").text("~$a.xlsx", "lock")
    folder.table(files=["*.xlsx", "b.parquet", "*.tsv"], encoding="utf-16")
    assert_planted(folder.trials(), samples)


@pytest.mark.parametrize(("unit", "scale"), [("s", 1e-3), ("us", 1e3), ("ns", 1e6)])
def test_time_has_any_unit_and_a_wrong_one_is_named(folder, samples, assert_planted, unit, scale):
    scaled = samples.assign(Time=samples["Time"] * scale)
    assert_planted(folder.table(scaled, time_unit=unit).trials(), samples)
    assert f"`time_unit: {unit}` gives 60 Hz" in folder.table(scaled).refusal()


def test_parquet_timestamps_carry_their_own_unit(folder, samples, assert_planted):
    samples.assign(Time=pd.to_datetime(samples["Time"], unit="ms")).to_parquet(folder.path / "a.parquet")
    assert_planted(folder.table(files="a.parquet").trials(), samples)


@pytest.mark.parametrize("mark", ["0", "-1", ".", "NA", "NaN", "#N/A", ""])
def test_every_way_to_write_missing_is_the_same(folder, samples, assert_planted, mark):
    samples.loc[[0, 1, 4, 29, *range(30, 60)], ["L", "R"]] = np.nan
    samples.loc[70:80, "R"] = np.nan
    trials = folder.table().text("samples.csv", csv(samples, na_rep=mark)).trials()
    assert_planted(trials, samples)
    assert trials[["has_left", "has_right"]].all(axis=None)


def test_missing_rows_are_missing_frames(folder, samples, assert_planted):
    lost = [3, *range(35, 55)]
    trials = folder.table(samples.drop(lost)).trials()
    samples.loc[lost, ["L", "R"]] = np.nan
    assert_planted(trials, samples)


def test_a_short_gap_does_not_pass_for_a_slow_tracker(folder):
    rows = "".join(f"a,1,x,{time},{pupil},0\n" for time, pupil in zip((0, 17, 33, 50), "3003", strict=True))
    trial = folder.table().text("samples.csv", "ID,Trial,Type,Time,L,R\n" + rows).trials(labelled=False)
    np.testing.assert_array_equal(trial["left"][0], [3, np.nan, np.nan, 3])
    assert (trial["has_left"][0], trial["has_right"][0]) == (True, False)


def test_names_stay_as_they_were_typed(folder, samples, assert_planted):
    samples = samples.replace({"NA": "=1+1", "hard": "<b>"})
    assert_planted(folder.table(samples).trials(), samples)


def test_labels_come_from_patterns_over_the_label_or_the_stimulus(folder, samples):
    labels = {"low": "E*", "high": ["h*"]}
    assert folder.table(samples, labels=labels).trials()["label"].tolist() == ["low", "high"] * 2
    trials = folder.table(samples, {"label": None, "stimulus": "Type", "right": None}, labels=labels).trials()
    assert trials[["stimulus", "label"]].to_numpy().tolist() == [["easy", "low"], ["hard", "high"]] * 2
    assert not trials["has_right"].any()


@pytest.mark.parametrize(("column", "message"), [(None, "needs a `label`"), ("Kind", "no column 'Kind'")])
def test_labels_are_needed_only_for_training(folder, samples, column, message):
    assert message in folder.table(samples, {"label": column}).refusal()
    assert folder.trials(labelled=False)["label"].tolist() == [""] * 4


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("L", "blink", "line 44, column 'L': 'blink' is not a number"),
        ("L", "inf", "line 44, column 'L': the value is infinite"),
        ("L", "3,125", "line 44, column 'L': the comma in '3,125' may mark decimals or thousands"),
        ("Time", "", "line 44, column 'Time': the time is missing"),
        ("ID", "", "line 44, column 'ID': the sample has no observer"),
        ("Type", "odd", "trial '10' of observer '007' has two labels, 'hard' and 'odd'"),
        ("Time", 0, "the clock of trial '10' of observer '007' gives 0 for two samples"),
    ],
)
def test_a_bad_cell_is_refused_with_its_place(folder, samples, column, value, message):
    samples = samples.astype(object)
    samples.loc[40, column] = value
    refusal = folder.table().text("samples.csv", csv(samples).replace("\n", "\n\n \n", 1)).refusal()
    assert "samples.csv" in refusal
    assert message in refusal


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda samples: "", "the file is empty"),
        (lambda samples: csv(samples[:0]), "no samples under the header"),
        (lambda samples: csv(samples) + "007,2,ea\n" * 3, "line 122: the row has 3 cells, but the header has 6"),
        (lambda samples: csv(samples.rename(columns={"Time": "Times"})), "no column 'Time'"),
        (lambda samples: csv(samples[["R", *samples]]), "2 columns are called 'R'"),
        (lambda samples: csv(samples.assign(ID="José")), "`encoding: cp1252`"),
        (lambda samples: csv(samples.assign(Type="easy")), "every trial is 'easy'"),
        (lambda samples: csv(samples.assign(Trial=samples["Trial"][::30])), "no trial has two samples"),
    ],
)
def test_a_bad_file_is_refused(folder, samples, write, message):
    assert message in folder.table().text("samples.csv", write(samples), "cp1252").refusal()


def test_a_damaged_parquet_file_is_named(folder):
    assert "a.parquet: not a readable" in folder.table(files="a.parquet").text("a.parquet", "PAR1").refusal()


def test_two_files_may_not_hold_the_same_trial(folder, samples):
    refusal = folder.table(samples, files="*.csv").text("copy.csv", csv(samples[30:60])).refusal()
    assert all(part in refusal for part in ("copy.csv", "samples.csv", "trial '10' of observer '007'"))


@pytest.mark.parametrize(("later", "message"), [(0, "starts again"), (3, "starts again"), (60e3, "jumps by")])
def test_a_reused_trial_name_needs_a_second_column(folder, samples, later, message):
    again = samples.assign(Time=samples["Time"] + later, L=samples["R"], Block="b")
    both = pd.concat([samples.assign(Block="a"), again])
    assert f"the clock of trial '2' of observer '007' {message}" in folder.table(both).refusal()
    trials = folder.table(both, {"trial": ["Block", "Trial"]}).trials()
    assert trials["trial"].tolist() == ["a/2", "a/10", "b/2", "b/10"] * 2


def test_a_trial_that_resumes_after_another_is_refused(folder, samples):
    samples = samples[:90].assign(ID="007", Time=np.arange(90) * 1000 / 60)
    assert "trial '2' of observer '007' jumps by 0.5167 s" in folder.table(samples).refusal()


@pytest.mark.parametrize(("file", "place"), [("a.csv", "line 62, column 'Trial'"), ("a.xlsx", "cell B62")])
def test_a_trial_that_resumes_with_no_clock_is_refused_at_its_name(folder, samples, file, place):
    samples = samples[:90].assign(ID="007")
    folder.text("a.csv", csv(samples)).workbook("a.xlsx", {"a": [list(samples), *samples.to_numpy().tolist()]})
    refusal = folder.table(columns={"time": None}, files=file, time_unit=None, rate=60).refusal()
    assert f"{place}: trial '2' of observer '007' comes back after other rows" in refusal


def test_a_quote_left_open_is_noticed(folder, samples):
    samples["Note"] = np.where(samples.index == 100, "QUOTE", "")
    folder.table().text("samples.csv", csv(samples).replace("QUOTE", '"look'))
    assert "19 line breaks are inside quotes" in read_study(folder.path, 60).notes[0]


@pytest.mark.parametrize(("limit", "what"), [("ROWS", "rows"), ("BYTES", "bytes"), ("FRAMES", "frames")])
def test_a_study_past_a_limit_is_refused(folder, samples, monkeypatch, limit, what):
    monkeypatch.setattr(limits, limit, 100)
    refusal = folder.table(samples).refusal()
    assert what in refusal
    assert "the limit is 100" in refusal
