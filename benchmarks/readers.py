"""Time every reader on many small files and on a large one, beside a bare parser: `python -m benchmarks.readers`.

The peers only parse. `read_study` also checks the cells, cuts the trials and brings them to 60 Hz. Times are CPU time.
"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet

from benchmarks.common import print_table
from benchmarks.eyelink import SAMPLES_A_TRIAL, seconds, write_asc
from veracity.ingest.read import read_study

TABLE = "layout: table\ntime_unit: ms\ncolumns: {trial: trial, label: label, time: time, left: left, right: right}"
SIDECAR = {"Columns": ["timestamp", "pupil_size"], "SamplingFrequency": 1000, "StartTime": 0, "RecordedEye": "left"}


def samples(trials: int) -> pd.DataFrame:
    """Made-up trials of 4 s at 1,000 Hz."""
    trial, sample = np.divmod(np.arange(trials * SAMPLES_A_TRIAL), SAMPLES_A_TRIAL)
    left, right = np.random.default_rng(0).normal(3.5, 0.1, (2, len(trial))).round(4)
    label = np.array(["easy", "hard"])[trial % 2]
    return pd.DataFrame({"trial": trial, "label": label, "time": trial * 5000 + sample, "left": left, "right": right})


def write_table(path: Path, trials: int) -> None:
    table = samples(trials)
    writers = {".parquet": table.to_parquet, ".xlsx": table.to_excel}
    writers.get(path.suffix, table.to_csv)(path, index=False)


def write_workbook(path: Path, trials: int) -> None:
    """A sheet for each trial, with 20 observers of 200 frames."""
    with pd.ExcelWriter(path) as workbook:
        for trial, rows in samples(trials).groupby("trial"):
            sheet = pd.DataFrame(rows["left"].to_numpy().reshape(-1, 20)).add_prefix("P")
            sheet.to_excel(workbook, sheet_name=f"video {trial}", index=False)


def write_bids(path: Path, trials: int) -> None:
    samples(trials)[["time", "left"]].to_csv(path, sep="\t", header=False, index=False)
    events = pd.DataFrame({"onset": 5 * np.arange(trials), "duration": 4, "trial_type": "easy"})
    events.to_csv(path.with_name("events.tsv"), sep="\t", index=False)
    path.with_name("physio.json").write_text(json.dumps(SIDECAR), encoding="utf-8")


def copy_edf(path: Path, _trials: int) -> None:
    """A real file that comes with eyelinkio, since nothing but a tracker writes EDF."""
    import eyelinkio

    shutil.copy(Path(eyelinkio.__file__).parent / "tests/data/test_2_raw.edf", path)


def read_edf(path: Path) -> object:
    import eyelinkio

    return eyelinkio.read_edf(path)


@dataclass(frozen=True)
class Form:
    file: str
    settings: str
    write: Callable[[Path, int], None]
    peer: str
    parse: Callable[[Path], object]
    shapes: tuple[tuple[int, int], ...] = ((100, 1), (1, 250))  # files, and trials in each


read_excel = partial(pd.read_excel, sheet_name=None, engine="openpyxl")
read_asc = partial(pd.read_csv, sep="\t", names=range(12), low_memory=False)
read_tsv = partial(pd.read_csv, sep="\t", header=None)
EYELINK, WORKBOOKS = "layout: eyelink", "layout: workbooks\nrate: 60\nleft: 0.xlsx"
FORMS = {
    "CSV": Form("{observer}.csv", TABLE, write_table, "pyarrow", pyarrow.csv.read_csv),
    "CSV, gzip": Form("{observer}.csv.gz", TABLE, write_table, "pyarrow", pyarrow.csv.read_csv),
    "Parquet": Form("{observer}.parquet", TABLE, write_table, "pyarrow", pyarrow.parquet.read_table),
    "xlsx": Form("{observer}.xlsx", TABLE, write_table, "pandas", read_excel, ((10, 1), (1, 10))),
    "Workbooks": Form("{observer}.xlsx", WORKBOOKS, write_workbook, "pandas", read_excel, ((1, 2), (1, 50))),
    "ASC": Form("{observer}.asc", EYELINK, write_asc, "pandas", read_asc),
    "BIDS": Form("sub-{observer}_physio.tsv.gz", "layout: bids", write_bids, "pandas", read_tsv),
    "EDF": Form("{observer}.edf", EYELINK, copy_edf, "eyelinkio", read_edf, ((1, 40),)),
}


def write_study(folder: Path, form: Form, files: int, trials: int) -> list[Path]:
    first, *others = paths = [folder / form.file.format(observer=number) for number in range(files)]
    form.write(first, trials)
    for path in others:
        shutil.copy(first, path)
    named = "" if form.settings == WORKBOOKS else f"\nfiles: '{form.file}'"
    (folder / "study.yaml").write_text(form.settings + named, encoding="utf-8")
    return paths


def compare(name: str, files: int, trials: int, repeats: int) -> list[object]:
    form = FORMS[name]
    with tempfile.TemporaryDirectory() as temporary:
        paths = write_study(folder := Path(temporary), form, files, trials)
        read_study(folder)  # so that a refusal is shown, and imports are not timed
        ours = seconds(read_study, folder, repeats) or np.nan
        theirs = seconds(lambda _: [form.parse(path) for path in paths], folder, repeats) or np.nan
        megabytes = paths[0].stat().st_size / 1e6
    return [name, f"{files} of {megabytes:.2f} MB", f"{ours:.3f}", form.peer, f"{theirs:.3f}", f"{ours / theirs:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=FORMS, default=list(FORMS), metavar="FORMAT")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    names = [name for name in options.only if name != "EDF" or find_spec("eyelinkio")]
    rows = [compare(name, *shape, options.repeats) for name in names for shape in FORMS[name].shapes]
    print_table(["Format", "Files", "`read_study`, s", "Peer", "Its parsing, s", "Ours to its"], rows)


if __name__ == "__main__":
    main()
