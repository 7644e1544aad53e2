"""Compile kernels once per version of their source, for every checkout on the machine.

Numba keys its cache by path, so each `dvc exp run --temp` would compile afresh; and by file, so a
change to a callee in another file would go unnoticed. The key here is the content of this package.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import config
from numba.core.caching import UserWideCacheLocator

from veracity.fingerprint import source_fingerprint

# Kernels allocate nothing, so they go without reference counting (_nrt).
_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}


class ContentLocator(UserWideCacheLocator):
    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return f"veracity-{source_fingerprint('kernels')}"


def kernel(function: Callable[..., Any], signature: str | None = None) -> Any:
    usual = config.CACHE_LOCATOR_CLASSES  # type: ignore[attr-defined]
    config.CACHE_LOCATOR_CLASSES = f"{__name__}.ContentLocator"  # type: ignore[attr-defined]
    try:
        return numba.njit(signature, **_OPTIONS)(function)
    finally:
        config.CACHE_LOCATOR_CLASSES = usual  # type: ignore[attr-defined]
