"""Read the study's folder into one table of trials."""

import subprocess
import sys
from pathlib import Path

from stages.common import run_stage
from stages.paths import STUDY, output_folder
from veracity.errors import VeracityError
from veracity.ingest.read import open_study
from veracity.params import DataParams, IngestParams, Params
from veracity.study.store import save_study


def refuse_if_git_sees(folder: Path) -> None:
    """DVC copies a dependency that git does not ignore into every experiment's ref."""
    if not any(path.is_relative_to(Path.cwd().resolve()) for path in (folder.absolute(), folder.resolve())):
        return
    listing = ["git", "--literal-pathspecs", "ls-files", "--cached", "--others", "--exclude-standard", "--"]
    if subprocess.run([*listing, str(folder)], capture_output=True, check=False).stdout:
        raise VeracityError(
            f"data.dir is {folder}, which is inside this repository and not ignored by git, so DVC would copy "
            "the recordings into git with each experiment. Move the folder out of the repository"
        )


def main(params: Params) -> None:
    folder = params.typed("data", DataParams).dir
    refuse_if_git_sees(folder)
    rate = params.typed("ingest", IngestParams).rate
    with output_folder(STUDY.parent) as out, open_study(folder, rate, labelled=True, scratch=out) as (study, channels):
        save_study(study, out / STUDY.name, channels)
    observers = study.trials["observer"].nunique()
    print(f"Read {len(study):,} trials of {observers:,} observer{'s' * (observers > 1)}.")
    if study.notes:
        print("The files have oddities, which `veracity inspect` lists.", file=sys.stderr)


if __name__ == "__main__":
    run_stage(main, "ingest")
