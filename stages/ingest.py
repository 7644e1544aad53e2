"""Read the study's folder into one table of trials."""

import subprocess
import sys
from pathlib import Path

from pydantic import Field

from stages.common import DATA, Params, output_folder, run_stage
from veracity.errors import VeracityError
from veracity.params import Section
from veracity.study.read import read_study
from veracity.study.store import save_study


class DataParams(Section):
    dir: Path


class IngestParams(Section):
    rate: float = Field(ge=1, le=2000)


def refuse_if_git_sees(folder: Path) -> None:
    """DVC copies a dependency that git does not ignore into every experiment's ref."""
    if not any(path.is_relative_to(Path.cwd().resolve()) for path in (folder.absolute(), folder.resolve())):
        return
    command = [
        "git",
        "--literal-pathspecs",
        "ls-files",
        "--cached",
        "--others",
        "--exclude-standard",
        "--",
        str(folder),
    ]
    if subprocess.run(command, capture_output=True, check=False).stdout:
        raise VeracityError(
            f"data.dir is {folder}, which is inside this repository and not ignored by git, so DVC would copy "
            "the recordings into git with each experiment. Move the folder out of the repository, or under data/"
        )


def main(params: Params) -> None:
    folder = params.typed("data", DataParams).dir
    refuse_if_git_sees(folder)
    study = read_study(folder, params.typed("ingest", IngestParams).rate)
    print(f"Read {len(study.trials)} trials of {study.trials.observer.nunique()} observers.")
    if study.notes:
        print("The files have oddities, which `veracity inspect` lists.", file=sys.stderr)
    with output_folder(DATA / "ingest") as out:
        save_study(study, out)


if __name__ == "__main__":
    run_stage(main)
