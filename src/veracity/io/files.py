"""Find a study's files, whichever system its `study.yaml` was written on."""

import glob
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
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
    """The file of this name, in whatever case. A link that leads nowhere is refused."""
    path = folder / name.replace("\\", "/")
    if path.is_file():
        return path
    if _dangles(path):
        raise _out_of_reach(path)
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
    left_out = [pattern.removeprefix(NOT) for pattern in patterns if pattern.startswith(NOT)]
    for pattern in patterns:
        _require_inside(folder, pattern.removeprefix(NOT))
        if pattern.startswith(NOT):
            exact = folder / pattern.removeprefix(NOT)
            for path in [exact] if exact in paths else _glob(folder, pattern.removeprefix(NOT)):
                paths.pop(path, None)
            continue
        named = look_up(folder, pattern)
        wildcards = re.sub(PLACEHOLDER, "?*", pattern)
        found = [named] if named else _glob(folder, wildcards)
        for obstacle in () if named else _obstacles(folder, wildcards):
            if not any(_covers(other, obstacle.relative_to(folder)) for other in left_out):
                raise _out_of_reach(obstacle, f", or leave it out with a pattern after {NOT} in `files`")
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
        named = look_up(parent, filled)
        found = [named] if named else sorted(_glob(parent, filled))
        if not found and (obstacle := next(_obstacles(parent, filled), None)):
            raise _out_of_reach(obstacle)
        if len(found) > 1:
            raise VeracityError(f"{path}: {pattern!r} must pick one file for it, but picks {listed(found, 3)}")
        if found:
            return found[0]
    raise VeracityError(f"{path}: no file {filled!r}, which study.yaml names, lies beside it or in a folder above")


def could_be(path: Path, pattern: str) -> bool:
    """Whether the file's name fits the last part of the pattern, for some observer or trial."""
    name = re.sub(PLACEHOLDER, "*", _parts(pattern)[-1])
    return fnmatchcase(path.name.lower(), name.lower())


def walk(folder: Path, without: Path) -> Iterator[Path]:
    """Every file under `folder`, through links too, but for those in hidden folders and in the one left `without`."""
    seen = {without.resolve()}
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = [name for name in folders if name[0] != "." and Path(parent, name).resolve() not in seen]
        yield from (Path(parent, name) for name in names)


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
        if path.is_file() and path.name != SETTINGS and not _is_hidden(path.relative_to(folder))
    ]


def _is_hidden(relative: Path) -> bool:
    return any(part.startswith(("~$", ".")) for part in relative.parts)


def _obstacles(folder: Path, pattern: str) -> Iterator[Path]:
    """What a glob passes over in silence: folders on its way that cannot be read, and links that lead nowhere."""
    parts = _parts(pattern)
    for depth, part in enumerate(parts):
        is_last = depth == len(parts) - 1
        for parent in sorted(folder.glob("/".join(parts[:depth]))) if depth else [folder]:
            if _is_hidden(parent.relative_to(folder)) or not parent.is_dir():
                continue
            if not os.access(parent, os.R_OK | os.X_OK):
                yield parent
                continue
            with os.scandir(parent) as entries:
                fitting = [each for each in entries if fnmatchcase(each.name.lower(), part.lower())]
            for entry in sorted(fitting, key=lambda each: each.name):
                if _is_hidden(Path(entry.name)) or not (entry.is_symlink() or entry.is_dir()):
                    continue
                path = Path(entry.path)
                could_be_meant = is_last or not path.suffix  # on the way, only a folder is
                is_closed = not is_last and entry.is_dir() and not os.access(path, os.R_OK | os.X_OK)
                if is_closed or (could_be_meant and _dangles(path)):
                    yield path


def _covers(pattern: str, relative: Path) -> bool:
    """Whether the pattern fits this path, or what lies under it."""
    parts = _parts(pattern)
    leading = "/".join(parts[: len(relative.parts)])
    anywhere = "/".join(parts).replace("**/", "*")
    is_whole = all(part in ("*", "**") for part in parts[len(relative.parts) :])
    return fnmatchcase(relative.as_posix(), anywhere) or (is_whole and fnmatchcase(relative.as_posix(), leading))


def _parts(pattern: str) -> tuple[str, ...]:
    return Path(pattern.replace("\\", "/")).parts


def _dangles(path: Path) -> bool:
    return path.is_symlink() and not path.exists()


def _out_of_reach(path: Path, or_else: str = "") -> VeracityError:
    if not _dangles(path):
        return VeracityError(f"{path}: this folder cannot be read, and may hold recordings. Allow reading it{or_else}")
    target = path.readlink()
    if "annex" in target.parts:
        return VeracityError(
            f"{path}: its content has not been fetched. Run `datalad get` or `git annex get` on it{or_else}"
        )
    return VeracityError(f"{path}: this is a link to {target}, which does not exist. Mend it{or_else}")


def _in_any_case(suffix: re.Match[str]) -> str:
    return "".join(f"[{letter.lower()}{letter.upper()}]" for letter in suffix[0])


def _require_inside(folder: Path, name: str) -> None:
    """The pipeline watches the folder alone, so it would miss a change to a file outside."""
    path = Path(name.replace("\\", "/"))
    if path.anchor or ".." in path.parts:
        raise VeracityError(f"{folder / 'study.yaml'}: {name!r} must be a path within the study's folder")
