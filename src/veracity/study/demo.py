"""Write a simulated study as workbooks in the anger layout."""

from datetime import datetime
from pathlib import Path

import numpy as np
import xlsxwriter

from veracity.study.study import EYES, SIMULATED_MARKER, Study

_NOTICE = """These recordings are simulated: no person was measured.
The pipeline deletes this folder whenever it makes it again, so keep your own study elsewhere.
"""


def write_workbooks(study: Study, folder: Path) -> None:
    observers = sorted(set(study.trials.observer))
    for eye in EYES:
        with xlsxwriter.Workbook(folder / f"PD{eye}.xlsx", {"in_memory": True}) as workbook:
            workbook.set_properties({"created": datetime(2000, 1, 1)})  # so that the bytes repeat
            for video, trials in study.trials.groupby("stimulus", sort=False):
                sheet = workbook.add_worksheet(video)
                sheet.write_row(0, 0, observers)
                for observer, trace in zip(trials.observer, trials[eye], strict=True):
                    sheet.write_column(1, observers.index(observer), np.nan_to_num(trace).round(4).tolist())
    (folder / SIMULATED_MARKER).write_text(_NOTICE, newline="\n")
