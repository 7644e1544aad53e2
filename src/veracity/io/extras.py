"""Libraries that only one format needs, and that are installed on request."""

from importlib import import_module
from pathlib import Path
from typing import Any

from veracity.errors import VeracityError


def library(name: str, path: Path, files: str, otherwise: str) -> Any:
    """Import a library, or say that `files` such as `path` need it, and what to do `otherwise`."""
    try:
        return import_module(name)
    except ImportError:
        package = name.partition(".")[0]
        raise VeracityError(f"{path}: {files} need {package}. Run `pip install {package}`, or {otherwise}") from None
