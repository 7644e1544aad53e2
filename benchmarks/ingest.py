"""Time the reading of a laboratory's study, against pyarrow's bare read of it: `python -m benchmarks.ingest`."""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.common import print_table
from veracity.ingest.read import read_study

TRIALS, SAMPLES = 200, 4000
FORMS = {"a CSV an observer": "P*.csv", "one CSV": "all.csv", "one Parquet file": "all.parquet"}
SETTINGS = """\
layout: table
files: "{files}"
time_unit: ms
columns: {{observer: observer, trial: trial, label: label, time: time, left: left, right: right}}
"""


def observer_samples(observer: int) -> pa.Table:
    """Trials of four seconds at 1,000 Hz, each with a blink. The hard ones dilate."""
    rng = np.random.default_rng(observer)
    trial, sample = np.divmod(np.arange(TRIALS * SAMPLES), SAMPLES)
    blink = np.abs(sample - rng.integers(SAMPLES, size=TRIALS)[trial]) < 100
    size = (
        rng.normal(3.5, 0.1, TRIALS)[trial] + rng.normal(0.1 * (np.arange(TRIALS) % 2), 0.2)[trial] * sample / SAMPLES
    )
    eyes = {eye: np.where(blink, 0, rng.normal(size, 0.02).round(4)) for eye in ("left", "right")}
    names = {"observer": pa.repeat(f"P{observer}", len(trial)), "label": pa.array(["easy", "hard"]).take(trial % 2)}
    return pa.table(names | {"trial": trial, "time": trial * 5000 + sample} | eyes)


def write_study(folder: Path, files: str, observers: int) -> None:
    (folder / "study.yaml").write_text(SETTINGS.format(files=files), encoding="utf-8")
    if "*" in files:
        for observer in range(observers):
            pyarrow.csv.write_csv(observer_samples(observer), folder / files.replace("*", str(observer)))
        return
    writer = pyarrow.csv.CSVWriter if files.endswith(".csv") else pyarrow.parquet.ParquetWriter
    with writer(folder / files, observer_samples(0).schema) as file:
        for observer in range(observers):
            file.write_table(observer_samples(observer))


def bare_read(folder: Path, files: str) -> None:
    """Parses every row on all cores, and keeps none."""
    for path in folder.glob(files):
        if path.suffix == ".parquet":
            batches = pyarrow.parquet.ParquetFile(path).iter_batches()
        else:
            batches = pyarrow.csv.read_csv(path).to_batches() if "*" in files else pyarrow.csv.open_csv(path)
        sum(map(len, batches))


def measure(function: Callable[..., object], *arguments: object) -> tuple[float, float, float]:
    """Seconds, seconds of CPU, and the process's peak memory in GB."""
    start, cpu = time.perf_counter(), time.process_time()
    function(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, time.process_time() - cpu, peak / 1e9


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--observers", type=int, default=40)
    parser.add_argument("--files", choices=FORMS.values(), help="time this form alone")
    options = parser.parse_args()
    print(f"{options.observers} observers, {options.observers * TRIALS * SAMPLES:,} rows at 1,000 Hz, read at 60 Hz")
    rows = []
    for form, files in FORMS.items():
        if options.files in (None, files):
            with tempfile.TemporaryDirectory() as scratch:
                in_new_process(write_study, Path(scratch), files, options.observers)
                bare, *_ = in_new_process(measure, bare_read, Path(scratch), files)
                seconds, cpu, memory = in_new_process(measure, read_study, scratch, 60)
            rows.append([form, *(f"{each:.1f} s" for each in (bare, seconds, cpu)), f"{memory:.2f} GB"])
    print_table(["Form", "pyarrow alone", "`read_study`", "Its CPU time", "Peak memory"], rows)


if __name__ == "__main__":
    main()
