"""Which of a BIDS dataset's files belong together, by their names and by the principle of inheritance."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from veracity.errors import VeracityError

SAMPLES = "_physio.tsv.gz"

_DEEPEST = 4  # dataset, subject, session, data type


def first_eyes(paths: Iterable[Path]) -> list[Path]:
    """One of these files for each run that has a pupil. `read_bids` finds the run's other eye."""
    runs: dict[tuple[Path, frozenset], Path] = {}
    for path in paths:
        if path.name.endswith(SAMPLES) and _has_pupil(path):
            runs.setdefault((path.parent, _run(path)), path)
    return list(runs.values())


def entities(path: Path) -> dict[str, str]:
    """The pairs in a name, such as `sub-01` and `run-2`."""
    return dict(part.split("-", 1) for part in path.name.split("_")[:-1] if "-" in part)


def eye_files(path: Path) -> list[Path]:
    """The files with a pupil that differ from this one in their `recording` only."""
    run = _run(path)
    subject = f"sub-{entities(path)['sub']}_" if "sub" in entities(path) else ""
    return [file for file in _ending(path.parent, SAMPLES, subject) if _run(file) == run and _has_pupil(file)]


def tracker_events(path: Path) -> Path:
    return path.with_name(path.name.replace(SAMPLES, "_physioevents.tsv.gz"))


def inherited(path: Path, suffix: str) -> list[Path]:
    """The files with this suffix that apply to `path`, from the most general to the most specific."""
    own, found = entities(path).items(), list[Path]()
    for folder in path.absolute().parents[:_DEEPEST]:
        named = [file for file in _ending(folder, suffix) if file.name.split("_")[-1] == suffix]
        applying = [file for file in named if entities(file).items() <= own and not file.name.startswith(".")]
        found[:0] = sorted(applying, key=lambda file: (len(entities(file)), file.name))
        if (folder / "dataset_description.json").is_file():
            break
    return found


def sidecar(path: Path) -> dict[str, Any]:
    """What the JSON files that apply to a table say together. It always has `Columns`."""
    merged: dict[str, Any] = {}
    for file in _sidecars(path):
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


def _ending(folder: Path, suffix: str, holding: str = "") -> list[Path]:
    """Faster than a glob, for a dataset's top folder is listed again for each of its runs."""
    names = os.listdir(folder) if os.access(folder, os.R_OK) else []  # noqa: PTH208
    return [folder / name for name in sorted(name for name in names if name.endswith(suffix) and holding in name)]


def _sidecars(path: Path) -> list[Path]:
    return inherited(path, path.name.split("_")[-1].replace(".tsv.gz", ".json"))


def _run(path: Path) -> frozenset[tuple[str, str]]:
    return frozenset(pair for pair in entities(path).items() if pair[0] != "recording")


def _has_pupil(path: Path) -> bool:
    return not path.name.startswith(".") and "pupil_size" in sidecar(path)["Columns"]
