"""Show what is read from a study's folder, and what is wrong with it."""

import argparse
import json
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="the study's folder")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_argument("--rate", type=float, metavar="HZ", help="read at this rate, not at the study's own")


def run(options: argparse.Namespace) -> None:
    from veracity.study.labels import LabelError
    from veracity.study.names import printable
    from veracity.study.read import on_clock, read_recording
    from veracity.study.settings import read_layout
    from veracity.study.summary import describe, figures

    folder = options.folder.expanduser()
    untrainable = None
    try:
        recording = read_recording(folder, labelled=True)
    except LabelError as error:
        # A study that claims no labels is there to be predicted. One whose labels are wrong is shown too.
        untrainable = error if read_layout(folder).has_labels else None
        recording = read_recording(folder, labelled=False)
    study = on_clock(folder, recording, options.rate)
    if options.json:
        print(json.dumps(figures(study, recording.rate), indent=2))
    else:
        text = "\n".join(printable(line) for line in describe(study, recording.rate))
        encoding = sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, "backslashreplace").decode(encoding))
    if untrainable:
        raise untrainable
