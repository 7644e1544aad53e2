"""Write a simulated study as workbooks in the anger layout."""

import io
import zipfile
from datetime import datetime
from itertools import zip_longest
from pathlib import Path

import numpy as np
from openpyxl import Workbook
from openpyxl.writer.excel import ExcelWriter

from veracity.study.study import EYES, SIMULATED_MARKER, Study

_NOTICE = """These recordings are simulated: no person was measured.
The pipeline deletes this folder whenever it makes it again, so keep your own study elsewhere.
"""


def write_workbooks(study: Study, folder: Path) -> None:
    observers = sorted(set(study.trials["observer"]))
    for eye in EYES:
        workbook = Workbook(write_only=True)
        traces = study.traces(eye)
        for video, rows in study.trials.reset_index(drop=True).groupby("stimulus", sort=False):
            seen = {who: np.nan_to_num(traces[row]).round(4).tolist() for row, who in rows["observer"].items()}
            sheet = workbook.create_sheet(video)
            for cells in (observers, *zip_longest(*(seen.get(who, []) for who in observers))):
                sheet.append(cells)
        _save_undated(workbook, folder / f"PD{eye}.xlsx")
    (folder / SIMULATED_MARKER).write_text(_NOTICE, newline="\n")


def _save_undated(workbook: Workbook, path: Path) -> None:
    """`Workbook.save` stamps the time on the workbook and on each part of its archive, so its bytes never repeat."""
    workbook.properties.created = workbook.properties.modified = datetime(2000, 1, 1)
    ExcelWriter(workbook, zipfile.ZipFile(buffer := io.BytesIO(), "w")).save()
    with zipfile.ZipFile(buffer) as dated, zipfile.ZipFile(path, "w") as undated:
        for name in dated.namelist():
            part = zipfile.ZipInfo(name)
            part.create_system = 0
            undated.writestr(part, dated.read(name))  # not compressed, as builds of zlib differ
