"""Show what is read from a study and what is wrong with it, or draft a study.yaml if it has none."""

import argparse
import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from veracity.errors import VeracityError

if TYPE_CHECKING:
    from veracity.params import Params
    from veracity.study.study import Study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, nargs="?", metavar="FOLDER", help="the recordings; the project's if none")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the figures as JSON, at the study's own rate")
    output.add_argument("--write", action="store_true", help="save the draft as study.yaml, unless there is one")
    parser.add_argument("--rate", type=float, metavar="HZ", help="read at this rate, not at ingest.rate")


@dataclass(frozen=True)
class _Subject:
    folder: Path
    settings: Path | None = None  # None for the study.yaml in the folder
    cache: Path | None = None


def run(options: argparse.Namespace) -> None:
    subject = _subject(options.folder)
    if options.write:
        _write_draft(subject)
    elif _is_described(subject):
        _inspect(subject, options)
    elif options.json:
        raise VeracityError(f"{subject.folder} has no study.yaml. Without --json, this command drafts one")
    else:
        print(_draft(subject), end="")
        print("This is a draft. To save it as study.yaml, add --write.", file=sys.stderr)


def project_params() -> "Params":
    """Those of the project that the command is run in, or else the defaults."""
    from veracity.params import defaults
    from veracity.project import Project

    project = Project.here()
    return project.params if project else defaults()


def _subject(folder: Path | None) -> _Subject:
    from veracity.project import Project

    project = Project.here()
    if folder is None and project is None:
        raise VeracityError("give the study's FOLDER, or run this in a project, where params.yaml is")
    if project and (folder is None or folder.expanduser().resolve() == project.recordings.resolve()):
        if not project.recordings.exists():
            advice = "`dvc repro` simulates the demo, and `veracity locate FOLDER` says where a study lies"
            raise VeracityError(f"{project.recordings}: no such folder. {advice}")
        return _Subject(project.recordings, project.settings, project.parsed)
    assert folder is not None
    return _Subject(folder.expanduser())


def _is_described(subject: _Subject) -> bool:
    from veracity.io.settings_file import is_described

    if not subject.folder.is_dir():
        return True  # reading says what is wrong with it
    if subject.settings:
        return subject.settings.is_file() and subject.settings.stat().st_size > 0
    return is_described(subject.folder)


def _draft(subject: _Subject) -> str:
    from veracity.cli.drafting import draft_study_yaml

    if not subject.folder.is_dir():
        raise VeracityError(f"{subject.folder}: no such folder")
    return draft_study_yaml(subject.folder, subject.cache)


def _write_draft(subject: _Subject) -> None:
    from veracity.io.files import SETTINGS, look_up

    path = subject.settings or look_up(subject.folder, SETTINGS) or subject.folder / SETTINGS
    if path.exists():
        raise VeracityError(f"{path} is there already, and is left as it is. For a new draft, move it away first")
    text = _draft(subject)
    with path.open("xb") as file:  # which fails if one has appeared meanwhile
        file.write(text.encode())
    print(f"The draft is in {path}. Check each line, and then inspect again.")


def _inspect(subject: _Subject, options: argparse.Namespace) -> None:
    """A study whose labels are wrong is shown too, before the error."""
    from veracity.cli.summary import describe, figures
    from veracity.ingest.labels import LabelError
    from veracity.ingest.read import read_study
    from veracity.io.settings_file import read_layout

    params = project_params()
    rate = options.rate
    if rate is None and not options.json:
        rate = params.typed("ingest.rate", float)
    has_labels = subject.folder.is_dir() and read_layout(subject.folder, subject.settings).has_labels
    read = partial(read_study, subject.folder, rate, settings=subject.settings, cache=subject.cache)
    needs_label = params.typed("effect.formula", str) == "label"
    wrong_labels = None
    try:
        study = read(labelled=(has_labels and needs_label) or None)
    except LabelError as error:
        wrong_labels = error
        study = read(labelled=False)
    if options.json:
        print(json.dumps(figures(study), indent=2))
    else:
        kept, doubts = _cleaned(study, params)
        if wrong_labels:
            doubts.append(str(wrong_labels))
        _show(describe(study, kept, needs_label=needs_label, doubts=doubts))
    if wrong_labels:
        raise wrong_labels


def _cleaned(study: "Study", params: "Params") -> tuple["Study", list[str]]:
    """The study as `strict` has it, and the question about its units that would stop a run, if there is one."""
    from veracity.signals.prepare import Preprocessing

    try:
        return Preprocessing.of(params).cleaned(study, "strict"), []
    except VeracityError as error:
        as_recorded = Preprocessing.of(params.changed({"clean.units": []}))
        return as_recorded.cleaned(study, "strict"), [str(error)]


def _show(lines: Iterable[str]) -> None:
    from veracity.text import printable

    encoding = sys.stdout.encoding or "utf-8"
    print("\n".join(map(printable, lines)).encode(encoding, "backslashreplace").decode(encoding))
