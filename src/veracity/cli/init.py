"""Lay out a working pipeline in a folder, with git and DVC initialised. Nothing is overwritten."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from veracity.errors import VeracityError

_LIBRARY = Path(__file__).resolve().parent.parent
_BUNDLED = _LIBRARY / "pipeline"  # a wheel gets the pipeline's files there as it is built; see pyproject.toml
PIPELINE = (
    "dvc.yaml",
    "params.yaml",
    "stages",
    ".gitignore",
    ".gitattributes",
    ".dvcignore",
    ".dvc/config",
    ".dvc/.gitignore",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where the project goes; made if need be")


def run(options: argparse.Namespace) -> None:
    folder: Path = options.folder
    files = _files()
    # The report stage replaces metrics/ and plots/ whole, and the other stages their folders in data/.
    claimed = [*PIPELINE, ".dvc", "dvc.lock", "src/veracity", "metrics", "plots", *_stage_folders()]
    if taken := [name for name in claimed if (folder / name).exists() or (folder / name).is_symlink()]:
        raise VeracityError(f"{folder} already has {', '.join(taken)}. Nothing was changed: choose another folder")
    if not shutil.which("git"):
        raise VeracityError("git is not installed, and DVC needs it")
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
    fresh = not (folder / ".git").exists()
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True, stderr=subprocess.DEVNULL)
    if not (fresh and _commit(folder, files)):
        print("Commit the new files before `dvc exp run`, which needs a commit to start from.", file=sys.stderr)
    print(f"The pipeline is in {folder}. There, `dvc repro` runs it on the simulated demo;")
    print("""`dvc exp run -S "data.dir='/absolute/path/to/study'"` runs it on your study.""")


def _files() -> dict[Path, Path]:
    """Where each file goes in the project, and where it comes from. DVC tracks the library's code, so
    the project gets its own copy."""
    root = _BUNDLED if _BUNDLED.is_dir() else _LIBRARY.parent.parent
    found = [path for name in PIPELINE for path in (root / name, *(root / name).rglob("*"))]
    files = {path.relative_to(root): path for path in found if path.is_file() and "__pycache__" not in path.parts}
    library = [path for path in _LIBRARY.rglob("*.py") if not path.is_relative_to(_BUNDLED)]
    return files | {"src/veracity" / path.relative_to(_LIBRARY): path for path in library}


def _stage_folders() -> list[str]:
    stages = ("demo", "ingest", "clean", "normalize", "reshape", "results", "model", "report")
    return [f"data/{stage}" for stage in stages]


def _commit(folder: Path, files: dict[Path, Path]) -> bool:
    """Only the pipeline's own files: whatever else is in the folder may be recordings."""
    commands = [["add", "--", *map(str, files)], ["commit", "--quiet", "-m", "Start a pupil-veracity pipeline"]]
    return not any(
        subprocess.run(["git", *each], cwd=folder, capture_output=True, check=False).returncode for each in commands
    )
