"""Time every reader on many small files and on a large one, beside a bare parser: `python -m benchmarks.readers`.

The peers only parse. `read_study` also checks the cells, cuts the trials and brings them to 60 Hz. Times are CPU time.
"""

import argparse
import gzip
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
import pyarrow.json
import pyarrow.parquet

from benchmarks.common import print_table
from benchmarks.eyelink import SAMPLES_A_TRIAL, seconds, write_asc
from veracity.ingest.read import read_study

TABLE = "layout: table\ntime_unit: ms\ncolumns: {trial: trial, label: label, time: time, left: left, right: right}"
HEADLESS = TABLE + "\nheader: [trial, label, time, left, right]"
UNTIMED = TABLE.replace("time_unit: ms", "rate: 1000").replace("time: time, ", "")
WIDE = "layout: wide\ntime_unit: ms\ncolumns: {label: label, samples: 't{time}'}"
IOHUB_SAMPLES = "data_collection/events/eyetracker/BinocularEyeSampleEvent"
LIBRARIES = {"EDF": "eyelinkio", "R": "rdata", "ioHub": "h5py"}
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


def write_untimed(path: Path, trials: int) -> None:
    samples(trials).drop(columns="time").to_csv(path, index=False)


def write_headless(path: Path, trials: int) -> None:
    samples(trials).to_csv(path, index=False, header=False)


def write_wide(path: Path, trials: int) -> None:
    """A row for each second."""
    table = pd.DataFrame(samples(trials)["left"].to_numpy().reshape(-1, 1000)).add_prefix("t")
    table.assign(label=np.resize(["easy", "hard"], len(table))).to_csv(path, index=False)


def write_rds(path: Path, trials: int) -> None:
    import rdata

    rdata.write_rds(path, samples(trials).astype({"label": "category", "trial": "int32", "time": float}))


def read_rds(path: Path) -> object:
    import rdata

    return rdata.read_rds(path)


def write_iohub(path: Path, trials: int) -> None:
    """With as many bytes to a sample as ioHub has, and its size of chunk."""
    import h5py

    table = samples(trials)
    kinds = [("session_id", "u1"), ("time", "f8"), ("device_time", "f8"), ("status", "u1")]
    kinds += [(f"other_{number}", "f4") for number in range(36)]
    for eye in ("left", "right"):
        kinds += [(f"{eye}_{name}", "f4") for name in ("pupil_measure1", "gaze_x", "gaze_y")]
        kinds += [(f"{eye}_pupil_measure1_type", "u1")]
    rows = np.zeros(len(table), kinds)
    rows["time"] = rows["device_time"] = table["time"] / 1000
    rows["left_pupil_measure1"] = table["left"]
    rows["right_pupil_measure1"] = table["right"]
    with h5py.File(path, "w") as file:
        file.create_dataset(IOHUB_SAMPLES, data=rows, chunks=(340,))


def read_hdf5(path: Path) -> object:
    import h5py

    with h5py.File(path) as file:
        return pd.DataFrame(file[IOHUB_SAMPLES][:])


def write_glasses(path: Path, trials: int) -> None:
    """Glasses 3 at 100 Hz, with a tenth as many samples."""
    with gzip.open(path, "wt", compresslevel=1) as file:
        for row, size in enumerate(samples(trials)["left"][::10]):
            eye = {"gazeorigin": [size * 9, -size, -size * 7], "gazedirection": [size / 9, size / 7, 1]}
            eye["pupildiameter"] = size
            data = {"gaze2d": [size / 7, size / 9], "gaze3d": [size, size, 500], "eyeleft": eye, "eyeright": eye}
            print(json.dumps({"type": "gaze", "timestamp": row / 100, "data": data}), file=file)


def write_glasses_2(path: Path, trials: int) -> None:
    with gzip.open(path, "wt", compresslevel=1) as file:
        for row, size in enumerate(samples(trials)["left"][::10]):
            values = [{"gp": [size / 7, size / 9]}, {"gp3": [size, size, 500]}, {"ac": [0, -9.8, size]}]
            for eye in ("left", "right"):
                values += [{"pd": size, "eye": eye}, {"pc": [size, size, size], "eye": eye}]
            for value in values:
                print(json.dumps({"ts": 10_000 * row, "s": 0, "gidx": row} | value), file=file)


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
    "CSV, no clock": Form("{observer}.csv", UNTIMED, write_untimed, "pyarrow", pyarrow.csv.read_csv),
    "CSV, no header": Form("{observer}.csv", HEADLESS, write_headless, "pyarrow", pyarrow.csv.read_csv),
    "CSV, wide": Form("{observer}.csv", WIDE, write_wide, "pyarrow", pyarrow.csv.read_csv, ((10, 10), (1, 250))),
    "R": Form("{observer}.rds", TABLE, write_rds, "rdata", read_rds),
    "Parquet": Form("{observer}.parquet", TABLE, write_table, "pyarrow", pyarrow.parquet.read_table),
    "xlsx": Form("{observer}.xlsx", TABLE, write_table, "pandas", read_excel, ((10, 1), (1, 10))),
    "Workbooks": Form("{observer}.xlsx", WORKBOOKS, write_workbook, "pandas", read_excel, ((1, 2), (1, 50))),
    "ASC": Form("{observer}.asc", EYELINK, write_asc, "pandas", read_asc),
    "BIDS": Form("sub-{observer}_physio.tsv.gz", "layout: bids", write_bids, "pandas", read_tsv),
    "ioHub": Form("{observer}.hdf5", "layout: iohub", write_iohub, "h5py, pandas", read_hdf5),
    "Glasses 3": Form("{observer}.gz", "layout: glasses", write_glasses, "pyarrow", pyarrow.json.read_json),
    "Glasses 2": Form("{observer}.gz", "layout: glasses", write_glasses_2, "pyarrow", pyarrow.json.read_json),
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
    names = [name for name in options.only if name not in LIBRARIES or find_spec(LIBRARIES[name])]
    rows = [compare(name, *shape, options.repeats) for name in names for shape in FORMS[name].shapes]
    print_table(["Format", "Files", "`read_study`, s", "Peer", "Its parsing, s", "Ours to its"], rows)


if __name__ == "__main__":
    main()
