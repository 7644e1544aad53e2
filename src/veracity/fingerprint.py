"""Tell one version of the source from another, wherever each is checked out."""

import hashlib
from pathlib import Path


def source_fingerprint(*parts: str) -> str:
    """A hash of the Python files in the named subpackages."""
    digest = hashlib.sha256()
    for part in parts:
        for path in sorted((Path(__file__).parent / part).glob("*.py")):
            digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:16]
