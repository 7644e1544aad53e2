"""Whether a revision's metrics are those that its own parameters and code made, judged from its files alone."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from veracity.provenance import (
    WHERE_TO_RUN,
    dvc_folder_hash,
    dvc_hash,
    flatten_params,
    hash_files,
    hash_params,
    is_code,
)

Files = Mapping[str, bytes]


def why_stale(
    files: Files, params: Mapping[str, Any], locked: Mapping[str, Any], made_from: Mapping[str, Any] | None
) -> tuple[str, ...]:
    """`locked` is dvc.lock's stages, and `made_from` what the report noted, which format 1 did not."""
    # The lock keeps the stages of models that are no longer listed.
    listed = {f"train_cv@{model}" for model in params.get("models", ())}
    stages = {name: stage for name, stage in locked.items() if "@" not in name or name in listed}
    older = [*_edited_params(params, stages), *_edited_dependencies(files, stages)]
    if made_from:
        if not older and hash_params(params) != made_from["params"]:
            older.append("params.yaml")
        older += _edited_code(files, made_from)
    reasons = []
    if older:
        reasons.append(f"the metrics are older than {', '.join(dict.fromkeys(older))}")
    elif _skipped_a_stage(stages):
        reasons.append("a stage has not run since its settings or its code changed")
    written = {out["path"]: out for out in stages["report"]["outs"]}
    for folder in ("metrics", "plots"):
        # Format 1 never said that every file must be committed, and a folder's hash tells nothing of a part.
        whole = "plan" in stages or written[folder]["nfiles"] == sum(path.startswith(f"{folder}/") for path in files)
        if whole and dvc_hash(files, folder) != written[folder]["md5"]:
            reasons.append(f"{folder}/ is not as the pipeline wrote it")
    return tuple(reasons)


def _edited_params(params: Mapping[str, Any], stages: Mapping[str, Any]) -> Iterator[str]:
    now = flatten_params(params)
    for stage in stages.values():
        for used in stage.get("params", {}).values():
            for key, value in flatten_params(used).items():
                if key not in WHERE_TO_RUN and now.get(key) != value:
                    yield key


def _edited_dependencies(files: Files, stages: Mapping[str, Any]) -> Iterator[str]:
    """Those that git holds and that differ, and those that their own stage has made anew since they were read."""
    made = {_path(out): out["md5"] for stage in stages.values() for out in stage.get("outs", ())}
    for stage in stages.values():
        for dependency in stage.get("deps", ()):
            path = _path(dependency)
            if (made.get(path) or dvc_hash(files, path)) not in (None, dependency["md5"]):
                yield path


def _skipped_a_stage(stages: Mapping[str, Any]) -> bool:
    """The files that the stages ran from should add up to the folder that `plan` last wrote."""
    if "plan" not in stages:
        return False
    (plan,) = stages["plan"]["outs"]
    read = [each for stage in stages.values() for each in stage.get("deps", ())]
    hashes = {each["path"]: each["md5"] for each in read if each["path"].startswith(f"{plan['path']}/")}
    return bool(dvc_folder_hash(hashes, plan["path"]) != plan["md5"])


def _edited_code(files: Files, made_from: Mapping[str, Any]) -> Iterator[str]:
    """A commit of a project made by `veracity init` holds no library to check."""
    library = {path: content for path, content in files.items() if is_code(path)}
    if "src/veracity/__init__.py" in library and hash_files(library) != made_from["library"]:
        yield "the code"
    for path, digest in made_from["classifiers"].items():
        if hash_files({"": files.get(path, b"")}) != digest:
            yield path


def _path(entry: Mapping[str, Any]) -> str:
    return re.sub(r"^(\.\./)+", "", entry["path"])
