import numpy as np
import pytest
from numpy.testing import assert_array_equal

from veracity.ingest.read import read_study
from veracity.io import limits

VALUES = np.random.default_rng(0).normal(3.5, 0.2, (10, 3)).round(4)
NAMES = ["P1", "P2", "P10"]
ROWS = [NAMES, *VALUES.tolist()]


@pytest.fixture
def anger(folder):
    """The anger layout with `left` as sheet T1 of the left eye."""

    def write(left=ROWS, right=ROWS):
        folder.workbook("PDleft.xlsx", {"T1": left, "F1": ROWS})
        return folder.workbook("PDright.xlsx", {"T1": right, "F1": ROWS})

    return write


def genuine(trials):
    return trials[trials["label"] == "genuine"]


def beside(name, values):
    return [[*row, value] for row, value in zip(ROWS, [name, *values], strict=True)]


def test_sheets_are_stimuli_and_columns_are_observers(anger):
    study = read_study(anger().path, 60)
    assert (study.name, study.rate, study.simulated, study.features) == ("study", 60, False, None)
    assert study.trials["observer"].tolist() == ["P1", "P1", "P2", "P2", "P10", "P10"]
    assert study.trials["stimulus"].tolist() == study.trials["trial"].tolist() == ["F1", "T1"] * 3
    assert study.trials["label"].tolist() == ["posed", "genuine"] * 3
    assert_array_equal(np.stack(study[study.trials["label"] == "genuine"].traces("left")), VALUES.T)


def test_a_marker_file_makes_the_study_simulated(anger):
    assert read_study(anger().text("SIMULATED.txt", "").path, 60).simulated


SAME_SHEET = {
    "titles": [["Raw signal"], [], ["Rate", 60], [], *ROWS],
    "margins": [[], [], *([None, None, *row] for row in ROWS)],
    "columns reversed": [row[::-1] for row in ROWS],
    "case and spaces": [["p1 ", "P 2", " p10"], *ROWS[1:]],
    "text": [[str(cell) for cell in row] for row in ROWS],
    "decimal commas": [[str(cell).replace(".", ",") for cell in row] for row in ROWS],
    "units": [NAMES, ["mm"] * 3, *ROWS[1:]],
    "spacer": [*ROWS[:5], [], *ROWS[5:]],
    "time": beside("Time (ms)", range(500, 510)),
    "unnamed index": beside(None, range(10)),
    "clock by another name": beside("Zeit", np.arange(10) / 60),
    "mean": beside("Mean", VALUES.mean(axis=1).round(1)),
    "mean by another name": beside("All", VALUES.mean(axis=1)),
    "remarks": beside("Remarks", ["checked"] + [None] * 9),
    "absent observer": beside("P11", [None] * 10),
}


@pytest.mark.parametrize("rows", SAME_SHEET.values(), ids=SAME_SHEET)
def test_a_sheet_reads_the_same_however_it_is_laid_out(anger, rows):
    trials = genuine(anger(rows).trials())
    assert trials["observer"].tolist() == NAMES
    assert_array_equal(np.stack(trials["left"]), VALUES.T)


@pytest.mark.parametrize("title", [[], [["Observers"]]])
@pytest.mark.parametrize("ids", [[1, 2, 10], ["007", "MS", "NA"], ["01", "02", "SD"]])
def test_numbers_and_initials_can_name_observers(anger, title, ids):
    rows = [*title, ids, *ROWS[1:]]
    trials = genuine(anger(rows, rows).trials())
    assert trials["observer"].tolist() == [str(name) for name in ids]
    assert_array_equal(np.stack(trials["left"]), VALUES.T)


@pytest.mark.parametrize("mark", [0, -1, ".", "NA", "NaN", "#N/A", None])
def test_every_way_to_write_missing_is_the_same(anger, mark):
    rows = [["P1"], *([value] for value in (mark, mark, 3.1, 3.2, mark, 3.0))]
    assert_array_equal(genuine(anger(rows, rows).trials())["left"].item(), [np.nan] * 2 + [3.1, 3.2, np.nan, 3])


def test_a_trial_ends_with_its_longer_eye_and_may_have_one_eye_or_none_valid(anger):
    left = [["P1", "P2", "P3"], [3.1, 0, 3.3], [None, "NaN"]]
    right = [["P1", "P2", "P3"], [3.2, 0], [3.4], [0]]
    first, lost, one_eyed = genuine(anger(left, right).trials()).itertuples()
    assert_array_equal([first.left, first.right], [[3.1, np.nan, np.nan], [3.2, 3.4, np.nan]])
    assert_array_equal([lost.left, lost.right], np.full((2, 2), np.nan))
    assert (lost.has_left, lost.has_right, one_eyed.has_left, one_eyed.has_right) == (True, True, True, False)


def test_one_eye_at_its_own_rate_with_its_own_classes(folder):
    ramp = [["P1"], *([3 + i / 30] for i in range(10))]
    folder.workbook("eye.xlsx", {"a1": ramp, "B1": ramp, "c": ramp, "Sheet3": [], "About": [["Notes"]]})
    folder.settings(layout="workbooks", right="eye.xlsx", rate=30, labels={"No": "A*", "1": ["b*"], "z": "C"})
    trials = folder.trials()
    assert trials["label"].tolist() == ["No", "1", "z"]
    assert not trials["has_left"].any()
    np.testing.assert_allclose(trials["right"][0], 3 + np.arange(19) / 60)
    assert len(folder.trials(None)["right"][0]) == 10


BAD_SHEET = {
    "sheet 'T1', cell B3: 'blink' is not a number": [*ROWS[:2], [3.1, "blink", 3.2], *ROWS[3:]],
    "cell B2: 'oops' is not a number": [NAMES[:2], [3.1, "oops"], [3.1, 3.2]],
    "cell A3: '#DIV/0!' is not a number": [*ROWS[:2], ["#DIV/0!", 3.1, 3.2]],
    "cell C3: the value is infinite": [*ROWS[:2], [3.1, 3.2, "inf"]],
    "cell A2: the comma in '3,125' may mark": [NAMES, ["3,125"] * 3],
    "cell D1: the column holds data, but no observer's name": beside(None, VALUES[::-1, 0]),
    "cell D1: 'p 1' already names column A": beside("p 1", VALUES[::-1, 0]),
    "row 1: samples begin with no row of observers' names": ROWS[1:],
    "no row of observers' names": [[901, 870], [903, 872], [899, 871]],
    "row 12: these are the columns' means": [*ROWS, VALUES.mean(axis=0).tolist()],
    "cell D12: 'Total' is not a number": [*beside("Frame", range(10)), [1.5, 2.5, 3.5, "Total"]],
}


@pytest.mark.parametrize("message", BAD_SHEET)
def test_a_bad_sheet_is_refused_with_its_place(anger, message):
    refusal = anger(BAD_SHEET[message]).refusal()
    assert "PDleft.xlsx" in refusal
    assert message in refusal


@pytest.mark.parametrize("keep", [0, 10, 2000])
def test_a_damaged_workbook_is_named(anger, keep):
    folder = anger()
    path = folder.path / "PDright.xlsx"
    path.write_bytes(path.read_bytes()[:keep])
    assert "PDright.xlsx: not a readable workbook" in folder.refusal()


def test_a_missing_workbook_or_folder_is_named(folder):
    assert "has no PDright.xlsx" in folder.workbook("PDleft.xlsx", {"T1": ROWS}).refusal()
    folder.path /= "elsewhere"
    assert "elsewhere: no such folder" in folder.refusal()


@pytest.mark.parametrize(
    ("sheet", "message", "label"),
    [("X1", "sheet 'X1': 'X1' has no label", ""), ("T2", "every trial is 'genuine'", "genuine")],
)
def test_labels_are_needed_only_for_training(folder, sheet, message, label):
    for name in ("PDleft.xlsx", "PDright.xlsx"):
        folder.workbook(name, {"T1": ROWS, sheet: ROWS})
    assert message in folder.refusal()
    assert folder.trials(labelled=False)["label"].tolist() == ["genuine", label] * 3


def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_built(anger):
    folder = anger([*ROWS, *[[]] * 5000, {"XFD": 1}])
    assert f"the limit is {limits.WORKBOOK_CELLS:,}. A sheet reaches to cell XFD5012" in folder.refusal()


def test_the_feature_table_takes_the_names_of_the_classes(anger):
    rows = [[None, "Video", "Mean", "Label"], ["O10", "t1", -0.5, "Genuine "], [], ["O2", "F1", 0, "POSED"]]
    folder = anger().workbook("Anger.xlsx", {"Sheet1": rows})
    assert read_study(folder.path, 60).features.to_dict("list") == {
        "observer": ["O2", "O10"],
        "stimulus": ["F1", "T1"],
        "label": ["posed", "genuine"],
        "Mean": [0, -0.5],
    }
    folder.workbook("Anger.xlsx", {"Sheet1": [*rows, ["O3", "F1", 1, "Genuine"]]})
    assert "cell D5: the label is 'Genuine', but 'F1' is posed" in folder.refusal()
