import pytest

import veracity as vr

PLAIN = """\
layout: table
files: samples.csv
time_unit: ms
columns:
  observer: ID
  trial: Trial
  label: Type
  time: Time
  left: L
  right: R
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_saved_by_notepad(folder, samples, assert_planted, encoding):
    text = PLAIN.replace("samples.csv", r".\Samples.csv") + "  stimulus:\n"
    assert_planted(folder.table(samples).text("study.yaml", text.replace("\n", "\r\n"), encoding).trials(), samples)


def test_values_that_look_like_numbers_or_booleans_stay_text(folder, samples):
    folder.table(samples.rename(columns={"Trial": "No"}))
    folder.text("study.yaml", PLAIN.replace("Trial", "No") + "labels: {yes: easy, 010: hard}\n")
    assert folder.trials()["label"].tolist() == ["yes", "010"] * 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (PLAIN, "", "it needs a line `layout:"),
        (PLAIN, "- table", "it needs a line `layout:"),
        ("samples.csv", "*.csv", "line 2, column 9: not valid YAML"),
        ("samples.csv", "other.csv", "no file matches 'other.csv'"),
        ("samples.csv", "../samples.csv", "must be a path within the study's folder"),
        ("right: R", "left: R", "line 10, column 3: not valid YAML: left is given twice"),
        ("right: R", "right: l", "need a column of their own"),
        ("right: R", "rihgt: R", "columns.rihgt is not a known setting"),
        ("  left: L\n  right: R\n", "", "give `left`, `right` or both"),
        ("  observer: ID\n", "", "columns.observer is missing"),
        ("time_unit: ms", "time_unit: min", "time_unit is 'min'"),
        ("time_unit: ms", "time_unit: ms\nencoding: ansi-1", "no encoding has that name"),
        ("time_unit: ms", "time_unit: ms\nlabels: {a: e*, b: '*y'}", "more than one class: a, b"),
        (PLAIN, "layout: workbooks\nleft: a.xlsx\nrate: 0", "rate is '0'"),
        (PLAIN, "layout: workbooks\nleft: a.xlsx\nrate: 60\nlabels: {a: b}", "a.xlsx: no such file"),
    ],
)
def test_a_mistake_is_named(folder, samples, old, new, message):
    assert message in folder.table(samples).text("study.yaml", PLAIN.replace(old, new)).refusal()


def test_no_covariate_is_overwritten_by_cleaning(folder, samples):
    samples.loc[samples["ID"] == "NA", ["L", "R"]] *= 1000  # which adds unit_factor
    for name in vr.clean(folder.table(samples).read()).trials:
        assert f"Write it as {name.upper()}" in folder.table(columns={"covariates": name}).refusal()
