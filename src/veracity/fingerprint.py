"""Tell one version of the source from another, wherever each is checked out."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def source_fingerprint(*parts: str) -> str:
    """A hash of the Python files in the named subpackages, as they were when a process first asked.

    A long-lived worker keeps the code that it imported, whatever happens to the files.
    """
    digest = hashlib.sha256()
    for part in parts:
        for path in sorted((Path(__file__).parent / part).glob("*.py")):
            digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:16]
