"""Where the project keeps things, and how a stage writes its output whole or not at all."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from veracity.errors import VeracityError

PARAMS = Path("params.yaml")
PIPELINE_FILE = Path("dvc.yaml")
DATA = Path("data")
PLAN = DATA / "plan"
RESULTS = DATA / "results"
METRICS = Path("metrics")
PLOTS = Path("plots")
PRIVATE = DATA / "report"  # the pages and tables that git must not get
STUDY = DATA / "ingest" / "trials.parquet"


def trials_after(stage: str, protocol: str) -> Path:
    return DATA / stage / f"{protocol}.parquet"


@contextmanager
def output_folder(folder: Path) -> Iterator[Path]:
    """A folder to write in, which becomes `folder` only if the block finishes."""
    draft = DATA / ".unfinished" / folder.name
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        yield draft
        _remove(folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(draft, folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _remove(folder: Path) -> None:
    """Wholly or with an error: a draft that is moved onto what is left would land inside it, beside stale files."""
    try:
        if folder.exists():
            shutil.rmtree(folder)
    except PermissionError as error:
        raise VeracityError(
            f"{error.filename} cannot be replaced. If a program such as Excel has it open, close it and run this again"
        ) from None


def write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=2, allow_nan=False) + "\n", newline="\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
