"""Write a saved model's probabilities for each trial and stimulus of a study, as CSV."""

import argparse
import os
import sys
from pathlib import Path

from veracity.errors import VeracityError
from veracity.text import printable, to_csv


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a saved model, or the folder that holds it")
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a study, with or without labels")
    parser.add_argument(
        "--study",
        type=Path,
        metavar="YAML",
        help="the study.yaml that describes FOLDER (default: the one in it or, if it has none, the project's)",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="CSV", help="a new file (default: standard output)")
    comparing = parser.add_mutually_exclusive_group()
    comparing.add_argument(
        "--mixed",
        action="store_true",
        help="each observer saw a mix of the classes, so judge a trial against their others (default: alone)",
    )
    comparing.add_argument(
        "--calibration",
        nargs="+",
        metavar="TRIAL",
        help="judge against these trials, in which each observer saw a mix: patterns of trial or observer/trial",
    )


def run(options: argparse.Namespace) -> None:
    from veracity.saved.file import load_model

    if options.output and os.path.lexists(options.output):
        raise VeracityError(f"{options.output} exists already, and is left as it is")
    if options.output and not options.output.parent.is_dir():
        raise VeracityError(f"{options.output.parent}: no such folder")
    model = load_model(options.model)
    study = model.read_study(options.folder, options.study or _projects_settings(options.folder))
    table = model.predict(study, mixed=options.mixed, calibration=options.calibration)
    content = to_csv(table).encode()
    if options.output:
        _write_whole(options.output, content)
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.flush()
    print(*map(printable, table.attrs["notes"]), sep="\n", file=sys.stderr)


def _projects_settings(folder: Path) -> Path | None:
    """The study.yaml of the project that the command is run in, for a folder that has none of its own."""
    from veracity.io.settings_file import is_described
    from veracity.project import Project

    if not folder.is_dir() or is_described(folder):
        return None
    project = Project.here()
    return project.settings if project else None


def _write_whole(path: Path, content: bytes) -> None:
    draft = path.with_name(f".predictions.{os.getpid()}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        raise VeracityError(f"{path}: {error.strerror}, so nothing is written") from None
    finally:
        draft.unlink(missing_ok=True)
