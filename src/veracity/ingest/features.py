"""A study's own feature table: a row for each trial, with its observer, stimulus, label and numbers."""

from pathlib import Path

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.ingest.labels import LabelError, Matcher, label_of
from veracity.ingest.workbooks import left_out
from veracity.io import limits
from veracity.io.files import find_file
from veracity.io.layouts import Workbooks
from veracity.io.names import key, natural, tidy, unify
from veracity.io.spreadsheet import Sheet, read_sheets
from veracity.text import listed

HEADERS = {
    "observer": ("observer", "participant", "subject"),
    "stimulus": ("stimulus", "video"),
    "label": ("label", "class"),
}


def read_features(folder: Path, layout: Workbooks, trials: pd.DataFrame, *, labelled: bool) -> pd.DataFrame:
    sheet, header = _find_header(find_file(folder, layout.features or ""))
    names = [tidy(cell) for cell in sheet.cells[header]]
    filled = sheet.cells[header + 1 :] != ""
    rows = header + 1 + np.flatnonzero(filled.any(axis=1))
    used = [int(column) for column in np.flatnonzero(filled.any(axis=0))]
    roles = {role: column for role in HEADERS for column in used if key(names[column]) in HEADERS[role]}
    if "observer" not in roles and used and not names[used[0]]:
        roles["observer"] = used[0]
    measures = [column for column in used if column not in roles.values()]
    if not ({"observer", "stimulus"} <= set(roles) and measures):
        raise VeracityError(f"{sheet}, row {header + 1}: it needs an observer, a stimulus and a feature")

    table = pd.DataFrame({role: [tidy(cell) for cell in sheet.cells[rows, roles[role]]] for role in roles})
    stimuli = {key(name): name for name in trials["stimulus"]}
    table["stimulus"] = [stimuli.get(key(name), name) for name in table["stimulus"]]
    table["observer"] = table["observer"].map(unify(table["observer"]))
    table["label"] = [_label(sheet, int(row), roles, layout, labelled=False) for row in rows]
    kept = left_out({name: table[name].to_numpy(object) for name in table}, Matcher(layout)) == ""
    table = table[kept]
    rows = rows[kept]
    table["label"] = [_label(sheet, int(row), roles, layout, labelled) for row in rows]
    table = table[list(HEADERS)]
    for column, values in zip(measures, sheet.numbers(header + 1, measures, layout.decimal).T, strict=True):
        values = values[rows - header - 1]
        if not names[column] or names[column] in table:
            raise VeracityError(f"{sheet.place(header, column)}: a feature needs a name of its own")
        if np.isnan(values).any():
            raise VeracityError(f"{sheet.place(rows[np.isnan(values)][0], column)}: the feature is missing")
        table[names[column]] = values
    records = sorted(table.itertuples(index=False), key=lambda row: (natural(row[0]), natural(row[1]), row))
    return pd.DataFrame(records, columns=table.columns)


def _find_header(path: Path) -> tuple[Sheet, int]:
    for sheet in read_sheets(path):
        for row, cells in enumerate(sheet.cells[: limits.PREAMBLE_LINES]):
            if any(key(cell) in HEADERS["stimulus"] for cell in cells):
                return sheet, row
    raise VeracityError(f"{path}: a feature table needs a column called Stimulus or Video")


def _label(sheet: Sheet, row: int, roles: dict[str, int], layout: Workbooks, labelled: bool) -> str:
    """The class as the trials spell it: the one that the row states, else its stimulus's."""
    stimulus = tidy(sheet.cells[row, roles["stimulus"]])
    place = sheet.place(row, roles.get("label", roles["stimulus"]))
    implied = label_of(stimulus, layout.labels, place, required=labelled and "label" not in roles)
    if "label" not in roles or not labelled:
        return implied
    stated = tidy(sheet.cells[row, roles["label"]])
    label = next((name for name in layout.labels if key(name) == key(stated)), None)
    if label is None:
        raise LabelError(f"{place}: {stated!r} is not one of the study's classes ({listed(layout.labels)})")
    if implied not in ("", label):
        raise LabelError(f"{place}: the label is {stated!r}, but {stimulus!r} is {implied}")
    return label
