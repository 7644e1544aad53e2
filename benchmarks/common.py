"""What the benchmarks share."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import veracity as vr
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


def real(name: str) -> Study:
    if "VERACITY_DATA" not in os.environ:
        raise SystemExit("error: set VERACITY_DATA to the folder that holds the real studies; see docs/real-data.md")
    return vr.read_study(Path(os.environ["VERACITY_DATA"]) / name)


@cache
def cleaned_real(name: str) -> Study:
    """Kept here, as a worker cannot be sent a cached function of the script that is run."""
    return vr.clean(real(name))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, ready for the docs."""
    print(markdown_table(header, rows), end="\n\n", flush=True)
