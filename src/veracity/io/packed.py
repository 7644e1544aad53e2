"""Files that may be compressed with gzip."""

import gzip
import zlib
from pathlib import Path

from veracity.errors import VeracityError


def unpacked(path: Path, most: int = -1) -> bytes:
    """The file's bytes, or the first `most` of them, unpacked if its name ends in `.gz`."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            return file.read(most)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise VeracityError(f"{path}: cannot be unpacked: {error}") from None
