"""The product of small matrices.

BLAS first copies its operands into panels, which for matrices this small costs a good part of the
time. This reads them in place, and on one thread whatever the environment says.
"""

import numpy as np

from veracity.nn.kernels.jit import kernel
from veracity.nn.kernels.simd import LANES, fma, load, splat, store

_DEPTH = 128  # rows of `b` taken at a time, so that a strip of them stays in the first-level cache


def _matmul(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """`out[:] = a @ b`. `a` may be any view; `b` and `out` have contiguous rows of whole vectors."""
    rows, depth = a.shape
    last = rows - 1
    for start in range(0, depth, _DEPTH):
        stop = min(start + _DEPTH, depth)
        for column in range(0, out.shape[1], LANES):
            for row in range(0, rows, 4):
                # Four rows fill the registers. Past the end, the last row is worked out again.
                r0, r1 = np.uintp(row), np.uintp(min(row + 1, last))
                r2, r3 = np.uintp(min(row + 2, last)), np.uintp(min(row + 3, last))
                sum0 = sum1 = sum2 = sum3 = splat(0)
                if start:
                    sum0, sum1 = load(out, r0, column), load(out, r1, column)
                    sum2, sum3 = load(out, r2, column), load(out, r3, column)
                for k in range(np.uintp(start), np.uintp(stop)):
                    strip = load(b, k, column)
                    sum0 = fma(a[r0, k], strip, sum0)
                    sum1 = fma(a[r1, k], strip, sum1)
                    sum2 = fma(a[r2, k], strip, sum2)
                    sum3 = fma(a[r3, k], strip, sum3)
                store(out, r0, column, sum0)
                store(out, r1, column, sum1)
                store(out, r2, column, sum2)
                store(out, r3, column, sum3)


# One signature serves every view, so that it is compiled once.
matmul = kernel(_matmul, "void(f4[:, :], f4[:, :], f4[:, :])")
