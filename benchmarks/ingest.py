"""Time the reading of a large table against pyarrow's bare read of it: `python -m benchmarks.ingest`."""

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

from veracity.study.read import read_study

SAMPLES_A_TRIAL = 5000
TRIALS_AN_OBSERVER = 40
SETTINGS = """\
layout: table
files: samples.{kind}
time_unit: ms
columns: {{observer: observer, trial: trial, label: label, time: time, left: left, right: right}}
"""


def write_samples(folder: Path, rows: int) -> None:
    """Five-second trials at 1000 Hz, each with a blink."""
    rng = np.random.default_rng(0)
    trial, sample = np.divmod(np.arange(rows), SAMPLES_A_TRIAL)
    blink = np.abs(sample - rng.integers(SAMPLES_A_TRIAL, size=trial[-1] + 1)[trial]) < 100
    table = pa.table(
        {
            "observer": pa.array([f"P{i}" for i in range(trial[-1] + 1)]).take(trial // TRIALS_AN_OBSERVER),
            "trial": trial % TRIALS_AN_OBSERVER,
            "label": pa.array(["genuine", "posed"]).take(trial % 2),
            "time": np.arange(rows),
            "left": np.where(blink, 0, rng.normal(3.5, 0.2, rows).round(4)),
            "right": np.where(blink, 0, rng.normal(3.5, 0.2, rows).round(4)),
        }
    )
    pyarrow.csv.write_csv(table, folder / "samples.csv")
    pyarrow.parquet.write_table(table, folder / "samples.parquet")


def measure(function: Callable[..., object], *arguments: object) -> tuple[float, float]:
    """Seconds, and the process's peak memory in GB."""
    start = time.perf_counter()
    function(*arguments)
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def bare_read(path: Path) -> None:
    (pyarrow.csv.read_csv if path.suffix == ".csv" else pyarrow.parquet.read_table)(path)


def in_new_process(function: Callable[..., Any], *arguments: object) -> Any:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--rate", type=float, default=60, help="frames a second to resample to")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        in_new_process(write_samples, folder, options.rows)
        print(f"{options.rows:,} rows at 1000 Hz, read at {options.rate:g} Hz")
        print(f"{'format':<10}{'pyarrow':>10}{'ingest':>10}{'ratio':>8}{'peak memory':>14}")
        for kind in ("csv", "parquet"):
            (folder / "study.yaml").write_text(SETTINGS.format(kind=kind), encoding="utf-8")
            bare, _ = in_new_process(measure, bare_read, folder / f"samples.{kind}")
            seconds, memory = in_new_process(measure, read_study, folder, options.rate)
            print(f"{kind:<10}{bare:>8.2f} s{seconds:>8.2f} s{seconds / bare:>8.1f}{memory:>11.2f} GB")


if __name__ == "__main__":
    main()
