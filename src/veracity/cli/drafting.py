"""The draft of a study.yaml for a folder of recordings, tried on them before it is shown."""

import glob
import math
from pathlib import Path
from textwrap import wrap

from veracity.describe.draft import Draft
from veracity.describe.folder import draft_folder
from veracity.describe.paths import drafted_files
from veracity.describe.variables import BASELINE_ADVICE, describe_variables, keep_variables, offer_covariates, varies
from veracity.errors import VeracityError
from veracity.ingest.read import RATE, open_study
from veracity.io.files import NOT, find_files
from veracity.text import printable

_WIDTH = 116
_BYTES_TRIED = 30_000_000
_FILES_TRIED = 100


def draft_study_yaml(folder: Path, cache: Path | None = None) -> str:
    """Draft the study.yaml that reads a folder, with comments on what is left to choose.

    Parameters
    ----------
    folder
        The recordings. If they are none that we recognise, a `VeracityError` says why.
    cache
        Where parsed files are kept, so that the next reading need not parse them again.

    Returns
    -------
    The file's text, in ASCII. It says what it reads, with the facts that were worked out, or why it reads nothing yet.
    """
    try:
        draft = draft_folder(folder)
    except VeracityError as error:
        raise VeracityError(printable(str(error))) from None  # it quotes the user's files
    try:
        _try_out(draft, folder, cache)
    except VeracityError as error:
        draft.opening += wrap(f"As it stands, this cannot be read: {_cause(draft, error, folder)}", _WIDTH)
    draft.comments.append(BASELINE_ADVICE)
    return draft.text()


def _try_out(draft: Draft, folder: Path, cache: Path | None) -> None:
    """Read the study as drafted, or a few files of a large one, and add what that shows."""
    patterns = drafted_files(draft)
    files = list(find_files(folder, patterns))
    spared = _spared(files)
    patterns = [*patterns, *(NOT + glob.escape(file.relative_to(folder).as_posix()) for file in spared)]
    with open_study(folder, RATE, False, settings=draft.settings() | {"files": patterns}, cache=cache) as (study, _):
        trials = study.trials
    source = f" from {len(files) - len(spared):,} of the files" if spared else ""
    counts = f"trials {len(trials):,}, observers {trials['observer'].nunique():,}"
    draft.opening.append(f"As it stands, it reads{source}: {counts}.")
    draft.add_facts(study.facts)
    varying = [name for name in study.variables if varies(trials[name])]
    if not spared:
        keep_variables(draft, varying)
    offer_covariates(draft, varying)
    if varying:
        heading = "Variables that differ between trials, for a formula, `columns.label`, `columns.stimulus` or `keep`:"
        draft.comments.append([heading, *(f"  {line}" for line in describe_variables(trials, varying))])


def _spared(files: list[Path]) -> list[Path]:
    """All but evenly spaced ones that together are quick to read."""
    size = sum(file.stat().st_size for file in files)
    step = math.ceil(max(size / _BYTES_TRIED, len(files) / _FILES_TRIED))
    tried = set(files[min(step, len(files)) // 2 :: step])
    return [file for file in files if file not in tried]


def _cause(draft: Draft, error: VeracityError, folder: Path) -> str:
    """Without the folder's path, since the draft goes into git."""
    if needed := draft.needed():
        return f"fill in {' and '.join(f'`{key}`' for key in needed)}."
    return str(error).replace(str(folder / "_")[:-1], "").replace(str(folder), folder.name)
