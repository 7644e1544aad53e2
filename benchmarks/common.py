"""What the benchmarks share."""

import argparse
import os
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq
import yaml

import veracity as vr
from veracity.parallel import RunParams, run_all
from veracity.params import Params
from veracity.simulation.kinds import Kind
from veracity.study.study import Study
from veracity.text import markdown_table

PARAMS = Params.of()
SIZES = {
    "Demo": {},
    "Ten times the trials": {"observers": 10 * PARAMS["demo"]["observers"]},
    "Ten times the frames": {"frames": 10 * PARAMS["demo"]["frames"]},
}


def simulated(kind: Kind | None = None, **demo: Any) -> Study:
    """The demo study, with other values for some of the `demo` parameters."""
    return vr.simulate({"demo": demo}, kind)


def _real_folder(name: str) -> Path:
    if "VERACITY_DATA" not in os.environ:
        raise SystemExit("error: set VERACITY_DATA to the folder that holds the real studies; see docs/real-data.md")
    return Path(os.environ["VERACITY_DATA"]) / name


def real(name: str) -> Study:
    return vr.read_study(_real_folder(name))


def with_variables(name: str) -> Study:
    """A converted study with all of its trials, and with its table's other columns as variables."""
    folder = _real_folder(name)
    settings = yaml.safe_load((folder / "study.yaml").read_bytes())
    settings = {key: value for key, value in settings.items() if key not in ("labels", "keep")}
    roles = ("observer", "trial", "block", "time", "left", "right", "x", "y")
    of_samples = {settings["columns"].get(role) for role in roles}
    others = [column for column in pq.read_schema(folder / settings["files"]).names if column not in of_samples]
    settings["columns"]["variables"] = others
    return vr.read_study(folder, settings=settings)


@cache
def cleaned_real(name: str) -> Study:
    """Kept here, as a worker cannot be sent a cached function of the script that is run."""
    return vr.clean(real(name))


def add_study_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--studies", type=int, default=200, help="for each design")
    parser.add_argument("--seed", type=int, default=1, help="the test was developed on seed 0")
    parser.add_argument("--draws", type=int, default=999, help="of the bootstrap, in each study")
    parser.add_argument("--only", default="", help="the designs with this in their name")
    parser.add_argument("--workers", type=int, default=0)


def over_studies(judge: Callable[[int], dict], design: str, options: argparse.Namespace) -> pd.DataFrame:
    """A row for each study of a design, which `judge` makes from a seed. Each design has seeds of its own."""
    first = zlib.crc32(f"{options.seed} {design}".encode())
    run = RunParams(**PARAMS["run"] | {"workers": options.workers})
    return pd.DataFrame(run_all(judge, range(first, first + options.studies), run, ""))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, ready for the docs."""
    print(markdown_table(header, rows), end="\n\n", flush=True)
