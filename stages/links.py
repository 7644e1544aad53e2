"""The files under a study's linked folders, which are read but which DVC's hash of the study leaves out."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path


def hash_linked_files(study: Path, known: dict[str, str]) -> tuple[str, dict[str, str]]:
    """One hash of their names and contents; and what to give as `known` next time, to read only those that changed."""
    digest, hashes = hashlib.sha256(), {}
    for path in _linked_files(study, ()):
        status = path.stat()
        state = f"{path} {status.st_ino} {status.st_size} {status.st_mtime_ns}"
        if state not in known:
            with path.open("rb") as file:
                known[state] = hashlib.file_digest(file, "sha256").hexdigest()
        hashes[state] = known[state]
        digest.update(os.fsencode(f"{path.relative_to(study).as_posix()} {known[state]}\n"))
    return digest.hexdigest(), hashes


def _linked_files(folder: Path, above: tuple[Path, ...], linked: bool = False) -> Iterator[Path]:
    if not os.access(folder, os.R_OK) or not folder.is_dir() or folder.resolve() in above:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith((".", "~$")):
            continue
        if entry.is_dir():
            yield from _linked_files(Path(entry), (*above, folder.resolve()), linked or entry.is_symlink())
        elif linked and entry.is_file():
            yield Path(entry)
