"""What the benchmarks share: the pipeline's own parameters, and studies prepared as it prepares them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from stages.common import Params
from stages.fitting import read_procedure
from veracity.evaluation.crossval import Procedure
from veracity.signals.dataset import Dataset, ProtocolName
from veracity.signals.prepare import Preprocessing
from veracity.study.read import read_study
from veracity.study.simulate import DemoParams, Kind, simulate
from veracity.study.study import Study
from veracity.text import markdown_table

ROOT = Path(__file__).resolve().parent.parent
PARAMS = Params.read(ROOT / "params.yaml")
SIZES = {
    "Demo": {},
    "Ten times the trials": {"observers": 10 * PARAMS["demo"]["observers"]},
    "Ten times the frames": {"frames": 10 * PARAMS["demo"]["frames"]},
}


def simulated(kind: Kind | None = None, **demo: Any) -> Study:
    """The demo study, with other values for some of the `demo` parameters."""
    return simulate(DemoParams(**PARAMS["demo"] | demo), kind)


def real(name: str) -> Study:
    if "VERACITY_DATA" not in os.environ:
        raise SystemExit("error: set VERACITY_DATA to the folder that holds the real studies; see docs/real-data.md")
    return read_study(Path(os.environ["VERACITY_DATA"]) / name, PARAMS["ingest"]["rate"])


def prepared(study: Study, protocol: ProtocolName, **changes: dict[str, Any]) -> Dataset:
    """For example `prepared(study, "strict", normalize={"method": "observer"})`."""
    return Preprocessing.from_params(PARAMS, **changes).prepare(study, protocol)


def procedure(workers: int = 0, seed: int = PARAMS["seed"], device: str = "cpu", **cv: Any) -> Procedure:
    changes = {"cv": PARAMS["cv"] | cv, "run": PARAMS["run"] | {"workers": workers, "device": device}}
    return replace(read_procedure(Params(PARAMS | changes)), seed=seed)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, ready for the docs."""
    print(markdown_table(header, rows), end="\n\n", flush=True)
