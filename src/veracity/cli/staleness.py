"""Whether a revision's metrics are those that its own settings and code made."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from veracity.cli.snapshots import Snapshot
from veracity.evaluation.compare import differences
from veracity.params import Params
from veracity.provenance import (
    REQUIREMENTS,
    WHERE_TO_RUN,
    dvc_folder_hash,
    dvc_hash,
    flatten_params,
    hash_files,
    hash_params,
    hash_requirements,
    hash_settings,
    installed_code,
    is_code,
    noted_params,
)
from veracity.recordings import Listing, local_folder

Files = Mapping[str, bytes]
Tree = Mapping[str, Any]
_LIBRARY = "src/veracity/__init__.py"  # a clone has it, and a project made by `veracity init` does not


def why_stale(files: Files, params: Tree, study_yaml: bytes | None, locked: Tree, data: Tree) -> tuple[str, ...]:
    """The reasons, judged from the revision's own files.

    Parameters
    ----------
    files, params, study_yaml
        The revision's files by their paths, its params.yaml, and its own study.yaml if it has one.
    locked
        The stages of its dvc.lock.
    data
        Its metrics/data.json.
    """
    # The lock keeps the stages of models that are no longer listed.
    listed = {f"train_cv@{model}" for model in params.get("models", ())}
    stages = {name: stage for name, stage in locked.items() if "@" not in name or name in listed}
    older = [
        *_edited_locked_params(params, stages),
        *_edited_commands(files, stages),
        *_edited_dependencies(files, stages),
    ]
    if made_from := data.get("made_from"):  # format 1 has none
        older += _edited_params(params, made_from["params"], already_named=bool(older))
        older += _edited_files(files, study_yaml, made_from)
    reasons = []
    if older:
        reasons.append(f"the metrics are older than {', '.join(dict.fromkeys(older))}")
    elif _skipped_a_stage(stages):
        reasons.append("a stage has not run since its settings or its code changed")
    reasons += [f"{folder}/ is not as the pipeline wrote it" for folder in _edited_results(files, stages, data)]
    return tuple(reasons)


def changed_since_the_run(snapshot: Snapshot, params: Tree, made_from: Tree) -> Iterator[str]:
    """Reasons that git cannot hold: the library that is installed here, and the recordings. `params` are flat."""
    is_a_project = _LIBRARY not in snapshot.files and (snapshot.commit is None or REQUIREMENTS in snapshot.files)
    if made_from and is_a_project and snapshot.is_checked_out and hash_files(installed_code()) != made_from["library"]:
        yield "the metrics were made by other code than the pupil-veracity that is installed"
    if snapshot.commit is None and made_from.get("recordings"):
        folder = local_folder(snapshot.root, str(params["data.dir"]))
        listing = Listing.of(folder, with_settings=not params.get("data.study"))
        if folder.is_dir() and listing.hash(snapshot.root) != made_from["recordings"]:
            yield "the metrics are older than the files in the study's folder"


def _edited_params(params: Tree, noted: str | Tree, already_named: bool) -> list[str]:
    if not isinstance(noted, str):
        return list(differences(noted, noted_params(params)))
    # Format 2 noted one hash of them all, and left their values to the lock.
    return [] if already_named or hash_params(params) == noted else ["params.yaml"]


def _edited_locked_params(params: Tree, stages: Tree) -> Iterator[str]:
    now = flatten_params(params)
    for stage in stages.values():
        for used in stage.get("params", {}).values():
            for key, value in flatten_params(used).items():
                if key not in WHERE_TO_RUN and now.get(key) != value:
                    yield key


def _edited_commands(files: Files, stages: Tree) -> Iterator[str]:
    defined = Params.load(files["dvc.yaml"], "dvc.yaml").get("stages", {}) if "dvc.yaml" in files else {}
    for name, stage in stages.items():
        group, _, item = name.partition("@")
        if group not in defined:
            continue
        command = str(defined[group].get("do", defined[group])["cmd"]).replace("${item}", item)
        # DVC has filled in any other variable, with a parameter whose change is seen as such.
        pattern = ".*".join(map(re.escape, re.split(r"\$\{.*?\}", command)))
        if not re.fullmatch(pattern, str(stage["cmd"])):
            yield f"the cmd of {group} in dvc.yaml"


def _edited_dependencies(files: Files, stages: Tree) -> Iterator[str]:
    """Those that git holds and that differ, and those that their own stage has made anew since they were read."""
    made = {_path(out): out["md5"] for stage in stages.values() for out in stage.get("outs", ())}
    for stage in stages.values():
        for dependency in stage.get("deps", ()):
            path = _path(dependency)
            if (made.get(path) or dvc_hash(files, path)) not in (None, dependency["md5"]):
                yield path


def _edited_files(files: Files, study_yaml: bytes | None, made_from: Tree) -> Iterator[str]:
    if study_yaml is not None and hash_settings(study_yaml) != made_from.get("study"):
        yield "study.yaml"
    library = {path: content for path, content in files.items() if is_code(path)}
    if _LIBRARY in library and hash_files(library) != made_from["library"]:
        yield "the code"
    if "requirements" in made_from and hash_requirements(files) != made_from["requirements"]:
        yield f"{REQUIREMENTS} or its wheel"
    for path, digest in made_from["classifiers"].items():
        if hash_files({"": files.get(path, b"")}) != digest:
            yield path


def _skipped_a_stage(stages: Tree) -> bool:
    """The files that the stages ran from should add up to the folder that `plan` last wrote."""
    if "plan" not in stages:
        return False
    (plan,) = stages["plan"]["outs"]
    read = [each for stage in stages.values() for each in stage.get("deps", ())]
    hashes = {each["path"]: each["md5"] for each in read if each["path"].startswith(f"{plan['path']}/")}
    return bool(dvc_folder_hash(hashes, plan["path"]) != plan["md5"])


def _edited_results(files: Files, stages: Tree, data: Tree) -> Iterator[str]:
    if data["format"] >= 3:  # pixels differ between systems, so git and the lock have no PNG
        files = {path: content for path, content in files.items() if not path.endswith(".png")}
    written = {out["path"]: out for out in stages["report"]["outs"]}
    for folder in ("metrics", "plots"):
        present = sum(path.startswith(f"{folder}/") for path in files)
        # Format 1 never said that every file must be committed, and a folder's hash tells nothing of a part.
        if data["format"] == 1 and present != written[folder]["nfiles"]:
            continue
        if (present or written[folder]["nfiles"]) and dvc_hash(files, folder) != written[folder]["md5"]:
            yield folder


def _path(entry: Tree) -> str:
    return re.sub(r"^(\.\./)+", "", entry["path"])
