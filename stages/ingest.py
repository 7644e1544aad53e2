"""Read the study's folder into one table of trials."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from stages.common import run_stage
from stages.paths import PLAN, STUDY, output_folder, read_json
from veracity.errors import VeracityError
from veracity.ingest.read import open_study
from veracity.params import IngestParams, Params
from veracity.project import Project
from veracity.provenance import hash_settings
from veracity.recordings import DEMO, Listing, workspace
from veracity.study.store import save_study


def main(params: Params) -> None:
    project = Project.required()
    rate = params.typed("ingest", IngestParams).rate
    cache = None if project.recordings == DEMO else project.parsed
    with (
        output_folder(STUDY.parent) as out,
        as_planned(project),
        open_study(project.recordings, rate, None, out, settings=project.settings, cache=cache) as (study, channels),
    ):
        # The plan has the study's name in place of its path, which differs between colleagues.
        save_study(replace(study, name=params["data"]["dir"]), out / STUDY.name, channels)
    observers = study.trials["observer"].nunique()
    print(f"Read {len(study):,} trials of {observers:,} observer{'s' * (observers > 1)}.")
    if study.notes:
        print("The files have oddities, which `veracity inspect` lists.", file=sys.stderr)


@contextmanager
def as_planned(project: Project) -> Iterator[None]:
    """Fail unless what is read is what the plan hashed, for DVC files the result under that hash."""
    plan = read_json(PLAN / "ingest.json")
    listing, settings = _look_at(project)
    recordings = listing.hash(workspace()) if listing else None
    if recordings == plan["recordings"] and settings == plan["study"]:
        yield
        if _look_at(project) == (listing, settings):
            return
    raise VeracityError(
        f"the files in {project.recordings}, or their study.yaml, changed during this run. "
        "Run `dvc repro` again once they are complete"
    )


def _look_at(project: Project) -> tuple[Listing | None, str | None]:
    folder = project.recordings
    settings = project.settings
    listing = None if folder == DEMO else Listing.of(folder, with_settings=settings is None)
    return listing, hash_settings(settings.read_bytes()) if settings else None


if __name__ == "__main__":
    run_stage(main, "ingest")
