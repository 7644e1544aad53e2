"""Tell one version of the source from another, wherever each is checked out."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def source_fingerprint(folder: str = "", without: tuple[str, ...] = ()) -> str:
    """A hash of the Python files under a folder of the package, as they were when a process first asked.

    A long-lived worker keeps the code that it imported, whatever happens to the files.
    """
    root, digest = Path(__file__).parent / folder, hashlib.sha256()
    for name in sorted(path.relative_to(root).as_posix() for path in root.rglob("*.py")):
        if not name.startswith(without):
            digest.update(repr((name, (root / name).read_text(encoding="utf-8"))).encode())
    return digest.hexdigest()[:16]
