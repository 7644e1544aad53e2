"""Check every parameter, and write down what each stage depends on: its settings and the code that it imports.

DVC cannot follow imports or linked folders, nor see that the installed library was upgraded, so this stage always
runs. The others depend on their files in data/plan, and rerun when those change.
"""

import shutil

from stages.links import hash_linked_files
from stages.paths import DATA, PARAMS, PLAN, RESULTS, output_folder, read_json, write_json
from veracity.errors import VeracityError, plain_errors
from veracity.provenance import hash_files, installed_code

_MEMO = DATA / ".plan.json"  # checking takes most of a second, so the last answer is kept


def main() -> None:
    inputs = hash_files(installed_code() | {PARAMS.name: PARAMS.read_bytes()})
    try:
        memo = read_json(_MEMO)
    except (OSError, ValueError):
        memo = {"inputs": None, "links": {}}
    if memo["inputs"] != inputs or memo["stages"]["report"]["made_from"]["classifiers"]:
        from stages.needs import plan_stages

        memo |= {"inputs": inputs, "stages": plan_stages()}
    folder = DATA.parent / memo["stages"]["ingest"]["settings"]["data"]["dir"]
    if folder != DATA / "demo" and not folder.exists():
        advice = "" if folder.is_absolute() else ". Give an absolute path, which --temp and --queue can find too"
        raise VeracityError(f"params.yaml: data.dir is {folder}, but there is no such folder{advice}")
    linked, memo["links"] = hash_linked_files(folder, memo["links"])
    # The report depends on all the results, so those of models that are no longer listed would get into dvc.lock.
    for results in (RESULTS / "train_cv").glob("*"):
        if f"train_cv@{results.name}" not in memo["stages"]:
            shutil.rmtree(results, ignore_errors=True)
    with output_folder(PLAN) as out:
        for name, needs in memo["stages"].items():
            write_json(out / f"{name}.json", needs | ({"linked": linked} if name == "ingest" else {}))
        write_json(_MEMO, memo)


if __name__ == "__main__":
    with plain_errors():
        main()
