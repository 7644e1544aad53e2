"""Bring a project's own files in step with the installed release. Only what git can restore is replaced."""

import argparse
import shutil
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

from veracity import __version__
from veracity.errors import VeracityError
from veracity.git import git, git_paths
from veracity.provenance import REQUIREMENTS, names_this_library
from veracity.text import listed

_ROOT = Path()
_LISTS = (".gitignore", ".gitattributes", ".dvcignore")  # they gain the lines that they lack
_USERS = (".dvc/config", ".dvc/.gitignore", ".plots/dvc.yaml")  # they are written only if they are absent
# Release 0.1 copied its code into each project, where it would hide the installed code.
_SCRIPTS = "audit clean common demo fitting ingest normalize prune_sweep report reshape save_model train_cv"
_COPIED_CODE = ("src/veracity", "stages/models", *(f"stages/{name}.py" for name in _SCRIPTS.split()))
_RENAMED_MODELS = {"matched_filter": "stacked_lda"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(options: argparse.Namespace) -> None:
    from veracity.cli.scaffold import project_files, write_files
    from veracity.project import Project

    Project.required()
    if Path("stages/plan.py").exists():
        raise VeracityError("this is a clone of pupil-veracity itself: `git pull` upgrades it")
    if git(_ROOT, "rev-parse", "HEAD") is None:
        raise VeracityError("git has no commit of this project, so nothing could be restored. Commit it first")

    files = {name: _merged(name, content) for name, content in project_files().items()}
    files = {name: content for name, content in files.items() if content != _read(name)}
    old_wheels = {path.as_posix() for path in _ROOT.glob("wheels/pupil_veracity-*.whl")}
    required = (files.get(REQUIREMENTS) or _read(REQUIREMENTS)).decode()
    removed = [name for name in _COPIED_CODE if Path(name).exists()]
    removed += sorted(name for name in old_wheels if name not in required)
    _refuse_uncommitted([*files, *removed])

    write_files(_ROOT, files)
    for path in map(Path, removed):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    pictures = [name for name in git_paths(_ROOT, "ls-files", "--", "plots") if name.endswith(".png")]
    if pictures:  # git ignores them now, as their pixels differ between systems
        git(_ROOT, "rm", "--cached", "--quiet", "--", *pictures)
    if not (files or removed):
        print(f"The project is in step with pupil-veracity {__version__}.")
        return
    git(_ROOT, "add", "--", *files)
    if removed:
        git(_ROOT, "rm", "-r", "--cached", "--quiet", "--ignore-unmatch", "--", *removed)
    print(f"Upgraded to pupil-veracity {__version__}. Read `git diff --staged`, run `dvc repro`, and commit.")


def _read(name: str) -> bytes:
    return Path(name).read_bytes() if Path(name).is_file() else b""


def _refuse_uncommitted(paths: list[str]) -> None:
    if not paths:
        return
    edited = git_paths(_ROOT, "diff", "--name-only", "--relative", "HEAD", "--", *paths)
    untracked = git_paths(_ROOT, "ls-files", "--others", "--exclude=__pycache__", "--", *paths)
    if unsaved := sorted({*edited, *untracked}):
        raise VeracityError(
            f"upgrading would replace or delete {listed(unsaved)}, which git could not restore. "
            "Nothing was changed: commit or move them first"
        )


def _merged(name: str, fresh: bytes) -> bytes:
    """The release's file, with what is the user's in the project's."""
    own = _read(name)
    if not own:
        return fresh
    if name in _USERS:
        return own
    if name in _LISTS:
        lacking = [line for line in fresh.splitlines() if line not in own.splitlines()]
        return b"\n".join([*own.splitlines(), *lacking, b""])
    if name == REQUIREMENTS:
        others = [line for line in own.splitlines() if not names_this_library(line.decode(errors="replace"))]
        return fresh + b"".join(line + b"\n" for line in others if not line.startswith(b"# For colleagues and the"))
    if name == "params.yaml":
        return _merged_params(own, fresh)
    return _merged_pipeline(own, fresh) if name == "dvc.yaml" else fresh


def _merged_params(own: bytes, fresh: bytes) -> bytes:
    """Every value is kept. The file's comments are too, unless the release has keys that it lacks."""
    from veracity.cli.scaffold import dump_with_comments, load_with_comments

    values = load_with_comments(own)
    params = load_with_comments(fresh)
    if _keys(params) <= _keys(values):
        return own
    for section, value in values.items():
        if section in _RENAMED_MODELS:
            continue
        if isinstance(value, Mapping) and isinstance(params.get(section), MutableMapping):
            for key, each in value.items():
                _set(params[section], key, each)
        else:
            _set(params, section, value)
    return dump_with_comments(params)


def _keys(params: Mapping[str, Any]) -> set[str]:
    sections = {name: section for name, section in params.items() if isinstance(section, Mapping)}
    return {*params, *(f"{name}.{key}" for name, section in sections.items() for key in section)}


def _set(section: MutableMapping[str, Any], key: str, value: Any) -> None:
    if isinstance(value, list):
        value[:] = [_RENAMED_MODELS.get(each, each) if isinstance(each, str) else each for each in value]
    elif isinstance(value, str):
        value = _RENAMED_MODELS.get(value, value)
    if key not in section or section[key] != value:  # an equal value would bring its old comments along
        section[key] = value


def _merged_pipeline(own: bytes, fresh: bytes) -> bytes:
    """The release's stages, and any that the user added."""
    from veracity.cli.scaffold import dump_with_comments, load_with_comments

    pipeline = load_with_comments(fresh)
    stages = load_with_comments(own).get("stages", {})
    added = {name: stage for name, stage in stages.items() if name not in pipeline["stages"]}
    if not added:
        return fresh
    pipeline["stages"].update(added)
    return dump_with_comments(pipeline)
