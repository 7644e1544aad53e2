"""Hashes of code and parameters that are the same in every checkout and installation."""

import hashlib
import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from veracity.location import LIBRARY, PIPELINE

WHERE_TO_RUN = ("run.workers", "run.scheduler")  # these change no result


def hash_files(files: Mapping[str, bytes]) -> str:
    """Of their names and contents, whatever their line ends."""
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(name.encode() + hashlib.sha256(files[name].replace(b"\r\n", b"\n")).digest())
    return digest.hexdigest()[:16]


def is_code(path: str) -> bool:
    """Whether a file of a clone, named from its root, can change a result."""
    return bool(re.fullmatch(r"(src/veracity/(?!cli/|pipeline/)|stages/).*\.(py|j2|js|css)", path))


def installed_code() -> dict[str, bytes]:
    """The library and the stages that run here, by their names in a clone."""
    files = {
        f"{name}/{path.relative_to(folder).as_posix()}": path
        for name, folder in {"src/veracity": LIBRARY, "stages": PIPELINE / "stages"}.items()
        for pattern in ("*.py", "*.j2", "*.js", "*.css")
        for path in folder.rglob(pattern)
    }
    return {name: path.read_bytes() for name, path in files.items() if is_code(name)}


@cache
def source_fingerprint(folder: str = "", without: tuple[str, ...] = ()) -> str:
    """A hash of the Python files under a folder of the library, as they were when a process first asked.

    A long-lived worker keeps the code that it imported, whatever happens to the files.
    """
    paths = {path.relative_to(LIBRARY / folder).as_posix(): path for path in (LIBRARY / folder).rglob("*.py")}
    return hash_files({name: path.read_bytes() for name, path in paths.items() if not name.startswith(without)})


def flatten_params(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """By dotted key."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        name = f"{prefix}{key}"
        flat |= flatten_params(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat


def hash_params(tree: Mapping[str, Any]) -> str:
    values = {key: value for key, value in flatten_params(tree).items() if key not in WHERE_TO_RUN}
    # Read back with every number a float, so that 10 and 10.0 are one value.
    same = json.loads(json.dumps(values, default=str), parse_int=float)
    return hash_files({"": json.dumps(same, sort_keys=True).encode()})


def dvc_hash(files: Mapping[str, bytes], path: str) -> str | None:
    """As dvc.lock has it for a file or a folder; None if `files` has neither."""
    if path in files:
        return _md5(files[path])
    return dvc_folder_hash({name: _md5(files[name]) for name in files if name.startswith(f"{path}/")}, path)


def dvc_folder_hash(hashes: Mapping[str, str], folder: str) -> str | None:
    """From the hashes of its files."""
    listing = [{"md5": hashes[name], "relpath": name.removeprefix(f"{folder}/")} for name in sorted(hashes)]
    return _md5(json.dumps(listing).encode()) + ".dir" if listing else None


def _md5(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()
