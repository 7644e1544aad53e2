"""The product of small matrices, and their transposes.

BLAS first copies its operands into panels, which for matrices this small costs a good part of the
time. This reads them in place. Each element is summed in the order of `a`'s columns, whatever the tile.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from veracity.nn.kernels.simd import VECTOR, address, emit_fma, emit_splat, intrinsic, kernel, moved
from veracity.nn.kernels.target import LANES, TILE

_ROWS, _VECTORS = TILE
_MATRIX = types.Array(types.float32, 2, "A")
_INT = ir.IntType(64)
_FLOAT = _INT(4)  # bytes


@kernel
def matmul(a: np.ndarray, b: np.ndarray, out: np.ndarray, add: bool) -> None:
    """`out[:] = a @ b`, or `+=`, over `a`'s rows and columns and `out`'s columns, which are whole vectors.

    `b` and `out` have contiguous rows, and `a` contiguous rows or columns.
    """
    tiles = (len(a) + _ROWS - 1) // _ROWS
    if tiles == 0:
        return
    # The rows are shared evenly, because a tile of one or two would wait on its own sums.
    height, taller = len(a) // tiles, len(a) % tiles
    for column in range(0, out.shape[1], _VECTORS * LANES):
        vectors = min(_VECTORS, (out.shape[1] - column) // LANES)
        for rows, row, count in ((height + 1, 0, taller), (height, taller * (height + 1), tiles - taller)):
            _multiply_tiles(a, b, out, row, column, count, rows, vectors, add)


@intrinsic
def _multiply_tiles(
    _: Any, a: Any, b: Any, out: Any, row: Any, column: Any, count: Any, rows: Any, vectors: Any, add: Any
) -> Any:
    """`count` tiles, one below the other. Each kind has a loop of its own, which holds all its sums in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        a, b, out = (context.make_array(_MATRIX)(context, builder, each) for each in arguments[:3])
        row, column, count, rows, vectors, add = arguments[3:]
        done = builder.append_basic_block()
        by_rows = builder.icmp_signed("==", builder.extract_value(a.strides, 1), _FLOAT)
        number = builder.add(builder.mul(vectors, _INT(_ROWS)), rows)
        kinds = builder.switch(builder.select(by_rows, number, builder.neg(number)), done)
        for width, height, sign in product(range(1, _VECTORS + 1), range(1, _ROWS + 1), (1, -1)):
            builder.position_at_end(builder.append_basic_block())
            kinds.add_case(sign * (width * _ROWS + height), builder.block)
            with cgutils.for_range(builder, count) as tile:
                first = builder.add(row, builder.mul(tile.index, _INT(height)))
                _emit_tile(builder, (a, b, out), (first, column), (height, width), sign > 0, add)
            builder.branch(done)
        builder.position_at_end(done)

    return types.void(*[_MATRIX] * 3, *[types.intp] * 5, types.boolean), generate


def _emit_tile(builder: Any, matrices: Any, corner: Any, size: tuple[int, int], by_rows: bool, add: Any) -> None:
    (a, b, out), (row, column), (height, width) = matrices, corner, size
    down, across = cgutils.unpack_tuple(builder, a.strides)
    first, sums = moved(builder, a.data, row, down), {}
    starts = _rows(builder, first, down, height) if by_rows else [builder.gep(first, [_INT(i)]) for i in range(height)]
    for i, j in product(range(height), range(width)):
        sums[i, j] = cgutils.alloca_once_value(builder, VECTOR(None))

    def places() -> Iterator[tuple[Any, Any]]:
        targets = _rows(builder, address(builder, out, row, column), builder.extract_value(out.strides, 0), height)
        return ((held, builder.gep(targets[i], [_INT(j)])) for (i, j), held in sums.items())

    with builder.if_then(add):
        for held, place in places():
            builder.store(builder.load(place, align=4), held)
    with cgutils.for_range(builder, builder.extract_value(a.shape, 1)) as k:
        strip = address(builder, b, k.index, column)
        vectors = [builder.load(builder.gep(strip, [_INT(j)]), align=4) for j in range(width)]
        for i, start in enumerate(starts):
            factor = emit_splat(builder, builder.load(moved(builder, start, k.index, _FLOAT if by_rows else across)))
            for j, vector in enumerate(vectors):
                builder.store(emit_fma(builder, factor, vector, builder.load(sums[i, j])), sums[i, j])
    for held, place in places():
        builder.store(builder.load(held), place, align=4)


def _rows(builder: Any, first: Any, stride: Any, count: int) -> list[Any]:
    """Addresses, hidden by empty assembly: if LLVM saw how they are related, it would add them up in the loop."""
    pointers, kind = [first], ir.FunctionType(first.type, [first.type])
    while len(pointers) < count:
        pointers.append(builder.asm(kind, "", "=r,0", [moved(builder, pointers[-1], _INT(1), stride)], True))
    return pointers


@kernel
def transpose(matrix: np.ndarray, out: np.ndarray) -> None:
    """`out[:, : len(matrix)] = matrix.T`, where the rows of `matrix` are whole vectors."""
    whole = len(matrix) // LANES * LANES
    for column in range(0, matrix.shape[1], LANES):
        for row in range(0, whole, LANES):
            _transpose_square(matrix, out, row, column)
    for row in range(whole, len(matrix)):
        for column in range(matrix.shape[1]):
            out[column, row] = matrix[row, column]


@intrinsic
def _transpose_square(_: Any, matrix: Any, out: Any, row: Any, column: Any) -> Any:
    """Riffling the upper rows with the lower, once for each bit of an index, swaps rows and columns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        matrix, out = (context.make_array(_MATRIX)(context, builder, each) for each in arguments[:2])
        (row, column), half = arguments[2:], LANES // 2
        picks = [[start + lane // 2 + lane % 2 * LANES for lane in range(LANES)] for start in (0, half)]
        riffles = [ir.VectorType(ir.IntType(32), LANES)(pick) for pick in picks]
        rows = [
            builder.load(address(builder, matrix, builder.add(row, _INT(i)), column), align=4) for i in range(LANES)
        ]
        for _ in range(half.bit_length()):
            rows = [builder.shuffle_vector(rows[i], rows[half + i], riffle) for i in range(half) for riffle in riffles]
        for i, lanes in enumerate(rows):
            builder.store(lanes, address(builder, out, builder.add(column, _INT(i)), row), align=4)

    return types.void(_MATRIX, _MATRIX, types.intp, types.intp), generate
