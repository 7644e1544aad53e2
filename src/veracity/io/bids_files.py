"""Which of a BIDS dataset's files belong together, by their names and by the principle of inheritance."""

import json
import os
import re
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from veracity.errors import VeracityError
from veracity.io.files import look_up

SAMPLES = "_physio.tsv.gz"
PUPIL = ("pupil_size",)

_DEEPEST = 4  # dataset, subject, session, data type
_RECORDING = re.compile(r"_recording-[^_]*")
_MISSING = ["n/a", "", "NaN", "nan", "."]  # the last is EyeLink's, which eye2bids leaves in the second eye's file


def first_eyes(paths: Iterable[Path], pupils: Collection[str] = PUPIL) -> list[Path]:
    """One of these files for each run that has one of the columns `pupils`. `read_bids` finds the run's other eye."""
    runs: dict[tuple[Path, str], Path] = {}
    for path in paths:
        if path.name.endswith(SAMPLES) and _has_pupil(path, pupils):
            runs.setdefault((path.parent, _run(path)), path)
    return list(runs.values())


def entities(path: Path) -> dict[str, str]:
    """The pairs in a name, such as `sub-01` and `run-2`."""
    return dict(part.split("-", 1) for part in path.name.split("_")[:-1] if "-" in part)


def eye_files(path: Path, pupils: Collection[str]) -> list[Path]:
    """The files with a pupil that differ from this one in their `recording` only."""
    run = _run(path)
    subject = path.name.partition("_")[0]
    siblings = _ending(path.parent, SAMPLES, subject)
    return [file for file in siblings if _run(file) == run and _has_pupil(file, pupils)]


def tracker_events(path: Path) -> Path:
    """Where the tracker's own events would be, for this file of samples."""
    return path.with_name(path.name.replace(SAMPLES, "_physioevents.tsv.gz"))


def inherited(path: Path, suffix: str) -> list[Path]:
    """The files with this suffix that apply to `path`, from the most general to the most specific."""
    found: list[Path] = []
    for folder in path.absolute().parents[:_DEEPEST]:
        applying = [file for file in _ending(folder, suffix) if _applies(file, suffix, path)]
        found[:0] = sorted(applying, key=lambda file: (len(entities(file)), file.name))
        if (folder / "dataset_description.json").is_file():
            break
    return found


def sidecar(path: Path) -> dict[str, Any]:
    """What the JSON files that apply to a table say together. It always has `Columns`."""
    merged: dict[str, Any] = {}
    suffix = path.name.split("_")[-1].replace(".tsv.gz", ".json")
    for file in inherited(path, suffix):
        look_up(file.parent, file.name)  # which refuses a link to content that is not here
        try:
            merged |= json.loads(file.read_bytes())
        except (ValueError, TypeError, RecursionError) as error:
            raise VeracityError(f"{file}: not a valid JSON object: {error}") from None
    columns = merged.get("Columns")
    if not (isinstance(columns, list) and all(isinstance(name, str) for name in columns)):
        raise VeracityError(
            f"{path}: no JSON sidecar lists its Columns. If its first line names them, use `layout: table`"
        )
    return merged


def described(sidecar: dict[str, Any], column: str, field: str) -> str:
    """What a sidecar says of a column, such as its `Units`; or ""."""
    about = sidecar.get(column)
    return str(about.get(field) or "") if isinstance(about, dict) else ""


def read_table(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    """A table whose `columns` a sidecar names; or else one with a header, which is read as text."""
    look_up(path.parent, path.name)  # which refuses a link to content that is not here
    shape = {"dtype": str} if columns is None else {"names": columns, "dtype": {"message": str}}
    try:
        table = pd.read_csv(path, sep="\t", na_values=_MISSING, keep_default_na=False, skipinitialspace=True, **shape)
    except pd.errors.EmptyDataError:
        return pd.DataFrame()
    except (ValueError, EOFError, OSError, zlib.error) as error:
        raise VeracityError(f"{path}: not a table as BIDS defines one: {str(error).strip()}") from None
    if not table.index.equals(pd.RangeIndex(len(table))):
        raise VeracityError(f"{path}: its rows have more values than it has named columns")
    return table.rename(columns=str.strip)


def column(table: pd.DataFrame, name: str, path: Path) -> pd.Series:
    """A column that the table in `path` must have."""
    if name not in table:
        raise VeracityError(f"{path}: no column {name}")
    return table[name]


def numbers(table: pd.DataFrame, name: str, path: Path) -> np.ndarray:
    """A column that must hold numbers. Whole ones stay so, since a float cannot hold a clock's nanoseconds."""
    cells = column(table, name, path)
    if cells.dtype.kind in "if":
        return cells.to_numpy()
    converted = pd.to_numeric(cells, errors="coerce")
    wrong = cells[converted.isna() & cells.notna()]
    if len(wrong):
        header = ". A .tsv.gz file has no header in BIDS" if wrong.iloc[0] == name else ""
        place = f"{path}, row {wrong.index[0] + 1}, column {name}"
        raise VeracityError(f"{place}: {wrong.iloc[0]!r} is not a number{header}")
    return converted.to_numpy()


def _ending(folder: Path, suffix: str, start: str = "") -> list[Path]:
    """Faster than a glob, for a dataset's top folder is listed again for each of its runs."""
    names = os.listdir(folder) if os.access(folder, os.R_OK) else []  # noqa: PTH208
    fitting = [name for name in names if name.endswith(suffix) and name.startswith(start)]
    return [folder / name for name in sorted(fitting)]


def _applies(file: Path, suffix: str, path: Path) -> bool:
    """Whether each part of the file's name is in the other's. eye2bids keeps the EDF's name, which may be no pair."""
    *parts, last = file.name.split("_")
    return last == suffix and set(parts) <= set(path.name.split("_"))


def _run(path: Path) -> str:
    return _RECORDING.sub("", path.name)


def _has_pupil(path: Path, pupils: Collection[str]) -> bool:
    return not path.name.startswith(".") and any(name in pupils for name in sidecar(path)["Columns"])
