"""Lay out a working pipeline in a folder, with git and DVC initialised. Nothing is overwritten."""

import argparse
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from veracity.errors import VeracityError
from veracity.git import git
from veracity.recordings import SETTINGS

# The stages replace these whole.
_OUTPUTS = ("plan", "demo", "ingest", "clean", "normalize", "reshape", "results", "model", "report")
_CLAIMED = ("stages", ".dvc", "dvc.lock", "src/veracity", "metrics", "plots", *(f"data/{name}" for name in _OUTPUTS))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="where the project goes; made if need be")
    parser.add_argument(
        "--study", type=Path, metavar="FOLDER", help="set it for these recordings, and copy or draft their study.yaml"
    )


def run(options: argparse.Namespace) -> None:
    from veracity.cli.scaffold import project_files, write_files

    folder: Path = options.folder.expanduser()
    study = _checked_study(options.study, folder) if options.study else None
    files = project_files()
    if taken := [name for name in (*files, *_CLAIMED) if os.path.lexists(folder / name)]:
        raise VeracityError(f"{folder} already has {', '.join(taken)}. Nothing was changed: choose another folder")
    git(Path(), "--version")  # it raises if there is no git, which DVC needs

    advice = "There, `dvc repro` runs it on the simulated demo and writes metrics/report.md."
    if study:
        settings, advice = _describe(study, folder)
        files["params.yaml"] = _params_for(_data_dir(study, folder, options.study), files["params.yaml"])
        files[".gitignore"] += _ignore_line(study, folder)
        if settings:
            files[SETTINGS] = settings
    write_files(folder, files)
    kept = [SETTINGS] if study and (folder / SETTINGS).exists() else []
    if not _start_history(folder, [*files, *kept]):
        print("Commit the new files before `dvc exp run`, which needs a commit to start from.", file=sys.stderr)
    print(f"The pipeline is in {folder}. {advice}")


def _checked_study(given: Path, project: Path) -> Path:
    """Its whole path. A link keeps its own name, since a colleague's may lead elsewhere."""
    typed = given.expanduser()
    study = typed.parent.resolve() / typed.name if typed.is_symlink() else typed.resolve()
    if not study.is_dir():
        raise VeracityError(f"{given}: no such folder")
    if project.resolve().is_relative_to(study.resolve()):
        raise VeracityError(f"{project} is within the study's folder, which is only ever read: choose another")
    if "${" in str(study):
        raise VeracityError(f"{study}: DVC would take the ${{ in this path for a variable. Rename the folder")
    return study


def _describe(study: Path, project: Path) -> tuple[bytes | None, str]:
    """A study.yaml for the project, if it needs one and one is to be had, and what the user does next."""
    import yaml

    from veracity.io.files import look_up
    from veracity.io.settings_file import is_described, read_layout

    running = "`dvc repro` runs it on your study and writes metrics/report.md."
    if os.path.lexists(project / SETTINGS):
        return None, f"It keeps the {SETTINGS} that was there, and {running}"
    if is_described(study):
        if beside := look_up(study, SETTINGS):
            return beside.read_bytes(), f"The {SETTINGS} that counts is now the copy there, and {running}"
        implied = read_layout(study).model_dump(mode="json", by_alias=True, exclude_defaults=True)
        text = yaml.safe_dump({"layout": "workbooks"} | implied, sort_keys=False, default_flow_style=None)
        return text.encode(), f"There, {SETTINGS} describes the workbooks, and {running}"

    from veracity.cli.drafting import draft_study_yaml
    from veracity.project import PARSED

    try:
        draft = draft_study_yaml(study, cache=project / PARSED)
    except VeracityError as reason:
        return None, f"Write a {SETTINGS} there before you run it. None could be drafted: {reason}"
    return draft.encode(), f"Edit the draft of {SETTINGS} there until `veracity inspect` is right. Then {running}"


def _data_dir(study: Path, project: Path, given: Path) -> Path:
    """From the project if it holds the study, or if both were given that way: a copy of the two then runs anywhere."""
    both_relative = not (given.expanduser().anchor or project.anchor)
    if both_relative or study.is_relative_to(project.resolve()):
        return Path(os.path.relpath(study, project.resolve()))
    return study


def _params_for(data_dir: Path, defaults: bytes) -> bytes:
    """Only the strict protocol, and no networks."""
    from veracity.cli.scaffold import dump_with_comments, load_with_comments

    params = load_with_comments(defaults)
    params["data"]["dir"] = data_dir.as_posix()
    params["data"]["study"] = SETTINGS
    params["models"][:] = dict.fromkeys([params["save"]["model"], params["audit"]["model"]])
    params["cv"]["protocols"][:] = ["strict"]
    return dump_with_comments(params)


def _ignore_line(study: Path, project: Path) -> bytes:
    """For .gitignore, if the recordings lie within the project."""
    if not study.is_relative_to(project.resolve()):
        return b""
    path = study.relative_to(project.resolve()).as_posix()
    literal = re.sub(r"[][*?\\ ]", r"\\\g<0>", path)
    return f"/{literal}\n".encode()  # with a slash at its end it would not fit a link


def _start_history(folder: Path, files: Iterable[str]) -> bool:
    """Whether a first commit was made. It has only the pipeline's files: whatever else is there may be recordings."""
    if (folder / ".git").exists():
        return False
    steps = [["init", "--quiet"], ["add", "--", *files], ["commit", "--quiet", "-m", "Start a pupil-veracity pipeline"]]
    return all(git(folder, *step) is not None for step in steps)
