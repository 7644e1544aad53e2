"""Call a network's kernel. It is compiled once for each version of its source, for every checkout on the machine.

The machine code is kept here, not by Numba, whose cache goes by path and misses a change to a callee.
So a process that finds it never imports Numba, which takes longer than a fit.
"""

import ctypes
import gc
import hashlib
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any
from uuid import uuid4

import llvmlite
import numpy as np
from llvmlite import binding
from platformdirs import user_cache_path

from veracity.nn.kernels.target import CPU, ENTRY, FEATURES, TRIPLE, target_machine
from veracity.provenance import source_fingerprint

_SIGNATURE = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5, *[ctypes.c_int64] * 4)
_loaded: dict[str, Callable[..., None]] = {}
_loading = Lock()


def describe(arrays: tuple[np.ndarray, ...]) -> Any:
    """Where the arrays lie, each as Numba lays out an array. The caller keeps them alive."""
    words = [word for a in arrays for word in (0, 0, a.size, a.itemsize, a.ctypes.data, *a.shape, *a.strides)]
    return (ctypes.c_int64 * len(words))(*words)


def load_kernel(network: str, *arguments: tuple[np.ndarray, ...]) -> Callable[..., None]:
    """`epochs.run_epochs` for the network of that module. `arguments` are named tuples, read for their types."""
    with _loading:
        if network not in _loaded:
            _loaded[network] = _link(_machine_code(network, arguments))
        return _loaded[network]


def _machine_code(network: str, arguments: tuple[tuple[np.ndarray, ...], ...]) -> bytes:
    key = repr((source_fingerprint("nn/kernels"), TRIPLE, CPU, FEATURES, llvmlite.__version__)).encode()
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("numba", appauthor=False)) / "veracity"
    path = folder / f"{network}-{hashlib.sha256(key).hexdigest()[:16]}"
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[:32] == hashlib.sha256(key + stored[32:]).digest():
            return stored[32:]
    code = _compile(network, arguments)
    draft = folder / uuid4().hex
    with suppress(OSError):  # a cache that cannot be written only costs time
        folder.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(hashlib.sha256(key + code).digest() + code)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return code


def _compile(network: str, arguments: tuple[Any, ...]) -> bytes:
    fields = [{name: (a.dtype.name, a.ndim) for name, a in arrays._asdict().items()} for arrays in arguments]
    # In a process of its own, because Numba's settings are global. It would optimise each callee once for every caller.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment |= {"NUMBA_OPT": "0", "NUMBA_CPU_NAME": CPU, "NUMBA_CPU_FEATURES": FEATURES}
    return subprocess.check_output(
        [sys.executable, "-P", "-m", __name__],
        input=json.dumps([network, fields]).encode(),
        env=environment | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
    )


def _link(code: bytes) -> Callable[..., None]:
    empty = binding.parse_assembly(f'target triple = "{TRIPLE}"')
    linker = binding.create_mcjit_compiler(empty, target_machine())
    linker.add_object_file(binding.ObjectFileRef.from_data(code))
    linker.finalize_object()
    function: Any = _SIGNATURE(linker.get_function_address(ENTRY))
    function.linker = linker  # which owns the memory that the code is in
    # Numba's functions begin with places for a result and an exception. A kernel has neither.
    return partial(function, (ctypes.c_void_p * 1)(), (ctypes.c_void_p * 1)())


if __name__ == "__main__":
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is for the parent to report
    from veracity.nn.kernels.compiler import compile_network

    sys.stdout.buffer.write(compile_network(*json.load(sys.stdin)))
