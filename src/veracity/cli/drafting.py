"""The draft of a study.yaml for a folder of recordings, tried on them before it is shown."""

import glob
import math
import sys
from pathlib import Path

from veracity.describe.draft import Draft
from veracity.describe.folder import draft_folder
from veracity.describe.paths import drafted_files
from veracity.describe.variables import BASELINE_ADVICE, describe_variables, keep_variables, offer_covariates, varies
from veracity.errors import VeracityError
from veracity.ingest.read import RATE, open_study
from veracity.io.files import NOT, find_files
from veracity.text import printable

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
    It goes into git, so remarks that name an observer or a file go to the standard error instead.
    """
    try:
        draft = draft_folder(folder)
    except VeracityError as error:
        raise VeracityError(printable(str(error))) from None  # it quotes the user's files
    try:
        _try_out(draft, folder, cache)
    except VeracityError as error:
        _say_why_not(draft, error)
    draft.comments.append(BASELINE_ADVICE)
    for aside in draft.asides:
        print(printable(aside), file=sys.stderr)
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
        lines = describe_variables(trials, varying, is_public=True)
        draft.comments.append([heading, *(f"  {line}" for line in lines)])


def _spared(files: list[Path]) -> list[Path]:
    """All but evenly spaced ones that together are quick to read."""
    size = sum(file.stat().st_size for file in files)
    step = math.ceil(max(size / _BYTES_TRIED, len(files) / _FILES_TRIED))
    tried = set(files[min(step, len(files)) // 2 :: step])
    return [file for file in files if file not in tried]


def _say_why_not(draft: Draft, error: VeracityError) -> None:
    if needed := draft.needed():
        advice = f"fill in {' and '.join(f'`{key}`' for key in needed)}"
    else:
        advice = "`veracity inspect` says why, once it is saved"
        draft.asides.append(f"The draft cannot be read as it stands: {error}")
    draft.opening.append(f"As it stands, this cannot be read: {advice}.")
