"""Lay out a working pipeline in a folder, with git and DVC initialised. Nothing is overwritten."""

import argparse
import io
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from veracity import __version__
from veracity.errors import VeracityError
from veracity.location import PIPELINE

_COPIED = (
    "dvc.yaml",
    "params.yaml",
    "stages/__init__.py",
    ".gitignore",
    ".gitattributes",
    ".dvcignore",
    ".dvc/config",
    ".dvc/.gitignore",
)
# The stages replace these whole.
_OUTPUTS = ("plan", "demo", "ingest", "clean", "normalize", "reshape", "results", "model", "report")
_CLAIMED = ("stages", ".dvc", "dvc.lock", "src/veracity", "metrics", "plots", *(f"data/{name}" for name in _OUTPUTS))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where the project goes; made if need be")
    parser.add_argument("--study", type=Path, metavar="FOLDER", help="set it for this study: strict, and no networks")


def run(options: argparse.Namespace) -> None:
    folder: Path = options.folder.expanduser()
    files = {name: (PIPELINE / name).read_bytes() for name in _COPIED}
    files["requirements.txt"] = _requirement().encode()
    files[".github/workflows/compare.yml"] = Path(__file__).with_name("compare.yml").read_bytes()
    if options.study:
        study = _checked_study(options.study, folder)
        files["params.yaml"] = _params_for(study, files["params.yaml"])
        if study.is_relative_to(folder.resolve()):
            pattern = re.sub(r"[][*?\\ ]", r"\\\g<0>", study.relative_to(folder.resolve()).as_posix())
            files[".gitignore"] += f"/{pattern}/\n".encode()
    if taken := [name for name in (*files, *_CLAIMED) if (folder / name).exists() or (folder / name).is_symlink()]:
        raise VeracityError(f"{folder} already has {', '.join(taken)}. Nothing was changed: choose another folder")
    if not shutil.which("git"):
        raise VeracityError("git is not installed, and DVC needs it")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as draft:  # so that a full disk leaves no half of a project
        for number, content in enumerate(files.values()):
            Path(draft, str(number)).write_bytes(content)
        for number, name in enumerate(files):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Path(draft, str(number)).rename(folder / name)
    fresh = not (folder / ".git").exists()
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True, stderr=subprocess.DEVNULL)
    if not (fresh and _commit(folder, files)):
        print("Commit the new files before `dvc exp run`, which needs a commit to start from.", file=sys.stderr)
    subject = "your study" if options.study else "the simulated demo"
    print(f"The pipeline is in {folder}. There, `dvc repro` runs it on {subject} and writes metrics/report.md.")
    if options.study:
        from veracity.io.settings_file import is_described

        if not is_described(study):
            print(
                "First the study needs a study.yaml in its folder: `veracity inspect FOLDER` prints one to start from."
            )


def _checked_study(given: Path, project: Path) -> Path:
    study = given.expanduser().resolve()
    if not study.is_dir():
        raise VeracityError(f"{given}: no such folder")
    if project.resolve().is_relative_to(study):
        raise VeracityError(f"{project} is within the study's folder, which is only ever read: choose another")
    if "${" in str(study):
        raise VeracityError(f"{study}: DVC would take the ${{ in this path for a variable. Rename the folder")
    return study


def _params_for(study: Path, defaults: bytes) -> bytes:
    from ruamel.yaml import YAML  # it keeps the comments

    yaml = YAML()
    yaml.width = 4096
    params = yaml.load(defaults)
    params["data"]["dir"] = study.as_posix()
    params["models"][:] = dict.fromkeys([params["save"]["model"], params["audit"]["model"]])
    params["cv"]["protocols"][:] = ["strict"]
    yaml.dump(params, edited := io.BytesIO())
    return edited.getvalue()


def _requirement() -> str:
    """This release, by where it came from. Never by name alone: on a package index that may be a stranger's."""
    from importlib.metadata import distribution

    origin = json.loads(distribution("pupil-veracity").read_text("direct_url.json") or "{}")
    url, about = origin.get("url", "file:"), f"# This project uses pupil-veracity {__version__}.\n"
    if url.startswith("file:"):
        advice = "# For colleagues and the workflow, commit this wheel, or write: pupil-veracity @ git+URL@COMMIT\n"
        return f"{about}{advice}./wheels/pupil_veracity-{__version__}-py3-none-any.whl\n"
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{about}pupil-veracity @ {url}\n"


def _commit(folder: Path, files: Iterable[str]) -> bool:
    """Only the pipeline's own files: whatever else is in the folder may be recordings."""
    commands = [["add", "--", *files], ["commit", "--quiet", "-m", "Start a pupil-veracity pipeline"]]
    return not any(
        subprocess.run(["git", *each], cwd=folder, capture_output=True, check=False).returncode for each in commands
    )
