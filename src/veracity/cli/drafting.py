"""The draft of a study.yaml for a folder of recordings."""

from pathlib import Path

from veracity.describe.folder import suggest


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
    The file's text, in ASCII.
    """
    return suggest(folder)
