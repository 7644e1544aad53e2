"""Ask git."""

import subprocess
from pathlib import Path

from veracity.errors import VeracityError


def git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes | None:
    """What the command prints when it is run in `folder`, or None if it fails. Paths are never taken for patterns."""
    command = ["git", "-C", str(folder), "--literal-pathspecs", *arguments]
    try:
        result = subprocess.run(command, input=stdin, capture_output=True, check=False)
    except FileNotFoundError:
        raise VeracityError("git is not installed, or is not on the PATH. It is at https://git-scm.com") from None
    return None if result.returncode else result.stdout


def git_paths(folder: Path, command: str, *arguments: str) -> list[str]:
    """The paths that a command such as `ls-files` lists."""
    listing = git(folder, command, "-z", *arguments) or b""
    return listing.decode(errors="surrogateescape").split("\0")[:-1]
