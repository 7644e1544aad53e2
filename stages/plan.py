"""Check every parameter, and write down what each stage depends on: its settings, its code and the recordings.

DVC cannot follow imports or linked folders, nor see that the installed library was upgraded, and it would write the
recordings' path into dvc.lock. So this stage always runs. The others depend on their files in data/plan, and rerun
when those change.
"""

import shutil
import sys
from copy import deepcopy
from pathlib import Path
from typing import Any

from stages.own_files import refuse_users_files
from stages.paths import DATA, PARAMS, PIPELINE_FILE, PLAN, RESULTS, output_folder, read_json, write_json
from veracity.errors import VeracityError, plain_errors
from veracity.git import git_paths
from veracity.provenance import (
    hash_files,
    hash_pins,
    hash_requirements,
    hash_settings,
    installed_code,
    read_requirements,
)
from veracity.recordings import DEMO, SETTINGS, Listing, local_folder, study_name, workspace
from veracity.text import listed, printable

Plans = dict[str, dict[str, Any]]  # by stage

_MEMO = DATA / ".plan.json"  # checking takes most of a second, so the last answers are kept
_SKIPPED = "SKIPPED.txt"


def main() -> None:
    refuse_users_files()
    memo = _read_memo()
    code = hash_files(installed_code())
    plans = _plan_from_params(memo, code)
    data = plans["ingest"]["settings"]["data"]
    folder = local_folder(workspace(), data["dir"])
    settings = Path(data["study"]) if data["study"] else None
    recordings = None if folder == DEMO else _hash_recordings(folder, data["dir"], settings)
    description = _describe(memo, folder, settings, inputs=[code, recordings])

    for stage in ("ingest", "report"):
        plans[stage]["settings"]["data"] = data | {"dir": study_name(data["dir"])}
    plans["report"]["settings"]["run"] = {"device": plans["report"]["settings"]["run"]["device"]}  # not WHERE_TO_RUN
    study = {"recordings": recordings, "study": description["hash"]}
    plans["ingest"] |= study
    requirements = read_requirements(Path())
    plans["report"]["made_from"] |= study | {"requirements": hash_requirements(requirements)}
    for plan in plans.values():
        plan["libraries"] = hash_pins(requirements)

    if folder != DEMO:
        plans["demo"] = _skipped(DEMO / _SKIPPED, "Nothing is simulated: data.dir names another study.")
    if not plans["report"]["settings"]["models"]:
        _skip_classifiers(plans, "params.yaml lists no models")
    elif not description["labelled"]:
        _skip_classifiers(plans, "the study has no label")
    _write(plans)
    write_json(_MEMO, memo)


def _read_memo() -> dict[str, Any]:
    try:
        return dict(read_json(_MEMO))
    except (OSError, ValueError):
        return {}


def _plan_from_params(memo: dict[str, Any], code: str) -> Plans:
    pipeline = [code, hash_files({"": PIPELINE_FILE.read_bytes()})]
    written = hash_files({"": PARAMS.read_bytes()})
    # A classifier of the user's own may have been edited too.
    if memo.get("pipeline") != pipeline or memo["plans"]["report"]["made_from"]["classifiers"]:
        memo.clear()
    if memo.get("written") != written:
        from stages.replan import replan

        memo |= {"pipeline": pipeline, "written": written, "plans": replan(memo.get("plans"))}
    return deepcopy(memo["plans"])


def _hash_recordings(folder: Path, data_dir: str, settings: Path | None) -> str:
    if not folder.is_dir():
        place = "" if folder == workspace() / data_dir else f", which is looked for in {folder}"
        raise VeracityError(
            f"params.yaml: data.dir is {data_dir}{place}, but there is no such folder. "
            "If your copy of the recordings is elsewhere, say where: veracity locate FOLDER"
        )
    _refuse_if_git_sees(folder)
    listing = Listing.of(folder, with_settings=settings is None)
    if listing.unreadable:
        problems = [f"{name} ({reason})" for name, reason in listing.unreadable.items()]
        print(printable(f"warning: in {folder}, these cannot be read: {listed(problems)}"), file=sys.stderr)
    return listing.hash(workspace())


def _refuse_if_git_sees(folder: Path) -> None:
    root = workspace().resolve()
    for path in (folder.absolute(), folder.resolve()):
        if path.is_relative_to(root) and git_paths(root, "ls-files", "-co", "--exclude-standard", "--", str(path)):
            raise VeracityError(
                f"data.dir is {folder}, which is inside this repository and not ignored by git, so the recordings "
                "would be committed with the results. Move the folder out of the repository, or add it to .gitignore"
            )


def _describe(memo: dict[str, Any], folder: Path, settings: Path | None, inputs: list[str | None]) -> dict[str, Any]:
    """The hash of the project's study.yaml, if it has one, and whether the trials have a label."""
    if settings is None and folder == DEMO:
        return {"hash": None, "labelled": True}
    if settings is None and Path(SETTINGS).is_file():
        print(f"The project's {SETTINGS} is not read. To read it, set data.study: {SETTINGS}.", file=sys.stderr)
    content = _read_settings(settings, folder) if settings else b""
    inputs = [*inputs, hash_files({str(settings): content})]
    if memo.get("described") != inputs:
        from veracity.io.settings_file import read_layout

        labelled = read_layout(folder, settings).has_labels
        digest = hash_settings(content) if settings else None
        memo |= {"described": inputs, "description": {"hash": digest, "labelled": labelled}}
    return dict(memo["description"])


def _read_settings(settings: Path, folder: Path) -> bytes:
    if not settings.is_file():
        raise VeracityError(
            f"params.yaml: data.study is {settings}, but there is no such file. `veracity inspect --write` drafts it; "
            "--temp and --queue see it once git tracks it"
        )
    content = settings.read_bytes()
    beside = folder / SETTINGS
    if beside.is_file() and beside.read_bytes().split() != content.split():
        print(
            f"The project's {settings} is read, and not {beside}, which differs. data.study: null reads that one.",
            file=sys.stderr,
        )
    return content


def _skip_classifiers(plans: Plans, because: str) -> None:
    reason = f"Nothing is trained: {because}."
    for stage in ("normalize", "reshape"):
        plans[stage] = _skipped(DATA / stage / _SKIPPED, reason)
    for stage in plans:
        if stage in ("prune_sweep", "audit") or stage.startswith("train_cv@"):
            plans[stage] = _skipped(RESULTS / stage.replace("@", "/") / _SKIPPED, reason)
    plans["save_model"] = _skipped(DATA / "model" / "NOT_SAVED.txt", f"No model is saved: {because}.")
    plans["report"]["settings"]["models"] = []
    for stage in ("clean", "report"):
        plans[stage]["settings"]["cv"]["protocols"] = ["strict"]


def _skipped(note: Path, reason: str) -> dict[str, str]:
    """The plan of a stage that only writes its `reason` into the file `note`."""
    return {"skipped": reason, "note": note.as_posix()}


def _write(plans: Plans) -> None:
    # The report depends on all the results, so those of models that are no longer listed would get into dvc.lock.
    for results in (RESULTS / "train_cv").glob("*"):
        if f"train_cv@{results.name}" not in plans:
            shutil.rmtree(results, ignore_errors=True)
    with output_folder(PLAN) as folder:
        for stage, plan in plans.items():
            write_json(folder / f"{stage}.json", plan)


if __name__ == "__main__":
    with plain_errors():
        main()
