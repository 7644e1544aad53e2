"""Hashes of code and parameters that are the same in every checkout and installation."""

import hashlib
import json
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from veracity.location import LIBRARY, PIPELINE
from veracity.recordings import study_name

REQUIREMENTS = "requirements.txt"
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


def noted_params(tree: Mapping[str, Any]) -> dict[str, str]:
    """Each value that can change a result, as text, by its dotted key. Of data.dir, that is the study's name."""
    values = {key: value for key, value in flatten_params(tree).items() if key not in WHERE_TO_RUN}
    if "data.dir" in values:
        values["data.dir"] = study_name(str(values["data.dir"]))
    numbers_alike = _with_floats(values)
    return {key: json.dumps(numbers_alike[key], sort_keys=True) for key in sorted(values)}


def hash_params(tree: Mapping[str, Any]) -> str:
    """As metrics of format 2 note them."""
    values = {key: value for key, value in flatten_params(tree).items() if key not in WHERE_TO_RUN}
    return hash_files({"": json.dumps(_with_floats(values), sort_keys=True).encode()})


def _with_floats(values: dict[str, Any]) -> dict[str, Any]:
    """So that 10 and 10.0 are one value."""
    return dict(json.loads(json.dumps(values, default=str), parse_int=float))


def settings_as_typed(content: bytes) -> Any:
    """A study.yaml's values. They stay text, as the readers take them, for `007` is not `7`."""
    import yaml

    class Loader(yaml.CSafeLoader):
        pass

    Loader.yaml_implicit_resolvers = {}
    Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"(~|null|)$"), ["~", "n", ""])
    try:
        return yaml.load(content, Loader)
    except yaml.YAMLError:  # the readers say what is wrong with it
        return content.decode(errors="replace")


def hash_settings(content: bytes) -> str:
    """Of a study.yaml's values, whatever its comments and its spacing."""
    return hash_files({"": json.dumps(settings_as_typed(content), default=str).encode()})


def read_requirements(root: Path) -> dict[str, bytes]:
    """The files by which a project names what is to be installed."""
    paths = [*root.glob(REQUIREMENTS), *root.glob("wheels/*.whl")]
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def hash_requirements(files: Mapping[str, bytes]) -> str:
    """Of what requirements.txt names, and of the wheels among `files` that it does."""
    lines = _required(files)
    wheels = {line: files.get(line.removeprefix("./"), b"") for line in lines}
    return hash_files(wheels)


def hash_pins(files: Mapping[str, bytes]) -> str:
    """Of the other libraries alone. Our own is followed module by module, so that an upgrade reruns little."""
    return hash_files({line: b"" for line in _required(files) if not names_this_library(line)})


def names_this_library(requirement: str) -> bool:
    return bool(re.search("pupil[-_]veracity", requirement))


def _required(files: Mapping[str, bytes]) -> list[str]:
    text = files.get(REQUIREMENTS, b"").decode(errors="replace")
    lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in text.splitlines())
    return [line for line in lines if line]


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
