"""The processor that the kernels are compiled for, and the memory that suits it."""

import os
from math import prod
from typing import Any

import numpy as np
from llvmlite import binding

# The same on every processor, so that neither the padding nor the order of a sum depends on its registers.
LANES = 16

ENTRY = "veracity_run_epochs"  # the one function in a compiled kernel

TRIPLE = binding.get_process_triple()
X86 = TRIPLE.startswith("x86_64")


def _describe() -> tuple[str, str]:
    """The host, unless Numba's two variables name another processor."""
    name = os.environ.get("NUMBA_CPU_NAME")
    host = binding.get_host_cpu_features().flatten() if X86 else ""
    features = os.environ.get("NUMBA_CPU_FEATURES", "" if name else host)
    # Without it every product would be rounded twice, and a fit would end elsewhere.
    fused = ["+fma"] if "+fma" in host.split(",") else []
    return name or binding.get_host_cpu_name(), ",".join([*fused, features]).strip(",")


CPU, FEATURES = _describe()
FUSES = not X86 or "+fma" in FEATURES.split(",")
# The (rows, vectors) of a product that the registers hold. It changes the speed, and no result.
TILE = (8, 2) if "+avx512f" in FEATURES.split(",") else (6, 1)


def target_machine() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(TRIPLE)
    return target.create_target_machine(CPU, FEATURES, opt=3, reloc="static" if X86 else "default", jit=True)


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


def zeros(*shape: int) -> np.ndarray:
    """A float32 array whose rows are padded to whole vectors, and start on cache lines.

    They lie an odd number of lines apart: at a power of two, a column would crowd a few of the cache's sets.
    """
    width = padded(shape[-1])
    stride = width | LANES
    size = prod(shape[:-1]) * stride
    memory = np.zeros(size + LANES, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(*shape[:-1], stride)[..., :width]
