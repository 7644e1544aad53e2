"""Show what is read from a study's folder and what is wrong with it, or suggest a study.yaml if it has none."""

import argparse
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from veracity.errors import VeracityError

if TYPE_CHECKING:
    from veracity.params import Params


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="the study's folder")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON, at the study's own rate")
    parser.add_argument("--rate", type=float, metavar="HZ", help="read at this rate, not at ingest.rate")


def run(options: argparse.Namespace) -> None:
    from veracity.cli.summary import describe, figures
    from veracity.ingest.labels import LabelError
    from veracity.ingest.read import read_study
    from veracity.io.settings_file import is_described, read_layout
    from veracity.signals.prepare import Preprocessing

    folder, params = options.folder.expanduser(), project_params()
    if folder.is_dir() and not is_described(folder):
        if options.json:
            raise VeracityError(f"{folder} has no study.yaml. Without --json, this command suggests one")
        from veracity.describe.folder import suggest

        print(suggest(folder), end="")
        return
    rate = params.typed("ingest.rate", float) if options.rate is None and not options.json else options.rate
    layout = read_layout(folder) if folder.is_dir() else None
    untrainable = None
    try:
        study = read_study(folder, rate, labelled=bool(layout and layout.has_labels))
    except LabelError as error:  # a study whose labels are wrong is shown too
        untrainable, study = error, read_study(folder, rate, labelled=False)
    if options.json:
        print(json.dumps(figures(study), indent=2))
    else:
        _show(describe(study, Preprocessing.of(params).cleaned(study, "strict")))
    if untrainable:
        raise untrainable


def project_params() -> "Params":
    """Those of the project that the command is run in, or else the defaults."""
    from veracity.params import Params

    in_project = Path("params.yaml").is_file() and Path("stages").is_dir()
    return Params.of().changed(Params.read(Path("params.yaml")) if in_project else {})


def _show(lines: Iterable[str]) -> None:
    from veracity.text import printable

    encoding = sys.stdout.encoding or "utf-8"
    print("\n".join(map(printable, lines)).encode(encoding, "backslashreplace").decode(encoding))
