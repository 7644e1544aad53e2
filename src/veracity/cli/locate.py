"""Say where your copy of the project's recordings is. Nothing that git tracks is changed."""

import argparse
from pathlib import Path

from veracity.errors import VeracityError
from veracity.recordings import DEMO, set_local_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, nargs="?", metavar="FOLDER", help="without it, show where they are read")


def run(options: argparse.Namespace) -> None:
    from veracity.project import Project

    project = Project.required()
    if options.folder:
        folder = options.folder.expanduser().resolve()
        if not folder.is_dir():
            raise VeracityError(f"{options.folder}: no such folder")
        if Path(project.data_dir) == DEMO:
            raise VeracityError("this project is set for the demo. To analyse a study, set data.dir in params.yaml")
        set_local_folder(project.root, project.data_dir, folder)
    print(f"On this computer, the recordings of data.dir are read from {project.recordings}.")
