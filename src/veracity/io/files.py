"""Find a study's files, whichever system its `study.yaml` was written on."""

import glob
import re
from pathlib import Path

from veracity.errors import VeracityError
from veracity.io import limits
from veracity.io.names import natural, tidy
from veracity.text import listed

SETTINGS = "study.yaml"
ROLES = ("observer", "trial", "stimulus", "label", "block")
PLACEHOLDER = rf"\{{({'|'.join(ROLES)})\}}"
NOT = "!"  # before a pattern of `files`: what it fits is taken out again


def look_up(folder: Path, name: str) -> Path | None:
    path = folder / name.replace("\\", "/")
    if path.is_file():
        return path
    siblings = path.parent.iterdir() if path.parent.is_dir() else []
    others = [other for other in siblings if other.name.casefold() == path.name.casefold()]
    return others[0] if len(others) == 1 and others[0].is_file() else None


def find_file(folder: Path, name: str) -> Path:
    _require_inside(folder, name)
    path = look_up(folder, name)
    if path is None:
        raise VeracityError(f"{folder / name}: no such file, though study.yaml names it")
    return path


def find_files(folder: Path, patterns: list[str]) -> dict[Path, dict[str, str]]:
    """Each file, with the names that placeholders such as `{observer}` pick out of its path."""
    paths: dict[Path, str] = {}
    for pattern in patterns:
        _require_inside(folder, pattern.removeprefix(NOT))
        if pattern.startswith(NOT):
            for path in _glob(folder, pattern.removeprefix(NOT)):
                paths.pop(path, None)
            continue
        named = look_up(folder, pattern)
        found = [named] if named else _glob(folder, re.sub(PLACEHOLDER, "?*", pattern))
        if not found:
            raise VeracityError(f"{folder}: no file matches {pattern!r}, which study.yaml names in `files`")
        paths |= dict.fromkeys(found, pattern)
    if not paths:
        raise VeracityError(f"{folder}: the patterns with {NOT} in `files` leave no file")
    limits.refuse_above(limits.FILES, len(paths), "files", folder)
    limits.refuse_above(limits.BYTES, sum(path.stat().st_size for path in paths), "bytes", folder)
    ordered = sorted(paths, key=lambda path: (natural(path.as_posix()), path))
    return {path: _names_in_path(folder, path, paths[path]) for path in ordered}


def find_beside(folder: Path, path: Path, pattern: str, names: dict[str, str]) -> Path:
    """The one file that goes with the samples in `path`: in their folder, or else in one above it."""
    _require_inside(folder, pattern)
    filled = re.sub(PLACEHOLDER, lambda role: glob.escape(names.get(role[1], role[0])), pattern)
    for parent in path.parents[: len(path.relative_to(folder).parts)]:
        found = [named] if (named := look_up(parent, filled)) else sorted(_glob(parent, filled))
        if len(found) > 1:
            raise VeracityError(f"{path}: {pattern!r} must pick one file for it, but picks {listed(found, 3)}")
        if found:
            return found[0]
    raise VeracityError(f"{path}: no file {filled!r}, which study.yaml names, lies beside it or in a folder above")


def stem(path: Path) -> str:
    """`s1.asc.gz` is `s1`."""
    return Path(path.name.removesuffix(".gz")).stem


def _names_in_path(folder: Path, path: Path, pattern: str) -> dict[str, str]:
    roles = re.findall(PLACEHOLDER, pattern)
    if not roles:
        return {}
    tokens = re.findall(r"\{\w+\}|\*\*/|\[[^]]+\]|.", Path(pattern.replace("\\", "/")).as_posix())
    wildcards = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}
    readings = []
    for name in ("([^/]+)", "([^/]+?)"):
        meanings = wildcards | {f"{{{role}}}": name for role in roles}
        parts = [meanings.get(token, "[^/]" if token[1:].endswith("]") else re.escape(token)) for token in tokens]
        match = re.fullmatch("".join(parts), path.relative_to(folder).as_posix(), re.IGNORECASE)
        readings.append([tidy(part) for part in match.groups()] if match else [])
    names = dict(zip(roles, readings[0], strict=False))
    if not names or readings[0] != readings[1] or [names[role] for role in roles] != readings[0]:
        raise VeracityError(f"{path}: {pattern!r} does not pick one {roles[0]} out of this path")
    return names


def _glob(folder: Path, pattern: str) -> list[Path]:
    """Matching files, less the lock files and hidden copies that Excel and macOS leave."""
    pattern = pattern.replace("\\", "/")
    pattern = re.sub(r"(?<=\.)[A-Za-z]+$", _in_any_case, pattern)
    try:
        matches = list(folder.glob(pattern))
    except (ValueError, IndexError):
        raise VeracityError(f"{folder / 'study.yaml'}: {pattern!r} is not a pattern of files") from None
    return [
        path
        for path in matches
        if path.is_file()
        and path.name != SETTINGS
        and not any(part.startswith(("~$", ".")) for part in path.relative_to(folder).parts)
    ]


def _in_any_case(suffix: re.Match[str]) -> str:
    return "".join(f"[{letter.lower()}{letter.upper()}]" for letter in suffix[0])


def _require_inside(folder: Path, name: str) -> None:
    """The pipeline watches the folder alone, so it would miss a change to a file outside."""
    path = Path(name.replace("\\", "/"))
    if path.anchor or ".." in path.parts:
        raise VeracityError(f"{folder / 'study.yaml'}: {name!r} must be a path within the study's folder")
