"""A vector of float32 lanes that kernels can use like a number.

The networks' rows are so short that a compiler's own vectorisation spends its time on entering and
leaving loops. LLVM maps these vectors to whatever registers the processor has.
"""

import operator
import platform
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

# Two registers' worth, which gives the processor two independent chains of work.
LANES = 32 if binding.get_host_cpu_features().get("avx512f") else 16

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT32 = ir.IntType(32)
_X86 = platform.machine().lower() in ("x86_64", "amd64")
FLUSH_DENORMALS = 0x9FC0  # x86's default floating-point mode, plus flush-to-zero and denormals-are-zero


intrinsic: Any = extending.intrinsic  # Numba's annotations count the typing context as an argument


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


def zeros(*shape: int) -> np.ndarray:
    """A float32 array that starts on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape))
    memory = np.zeros(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + size].reshape(shape)


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


vector = _Vector()


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == vector:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(None), scalar, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, LANES)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, arguments[0])
    row, column = (context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2))
    start = cgutils.pointer_add(builder, matrix.data, builder.mul(row, builder.extract_value(matrix.strides, 0)))
    return builder.bitcast(builder.gep(start, [column]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`matrix[row, column : column + LANES]`, unchecked. The matrix's rows must be contiguous."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return vector(matrix, row, column), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """`matrix[row, column : column + LANES] = value`, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = _as_vector(context, builder, arguments[3], signature.args[3])
        builder.store(lanes, _address(context, builder, signature, arguments), align=4)

    return types.void(matrix, row, column, value), generate


def _lanewise(emit: Callable[..., Any], result: Any = vector) -> Any:
    """An operation on vectors, among which a scalar stands for itself in every lane."""

    @intrinsic
    def operation(_: Any, *operands: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = zip(cgutils.unpack_tuple(builder, arguments[0]), signature.args[0], strict=True)
            return emit(builder, *(_as_vector(context, builder, value, kind) for value, kind in values))

        return result(types.StarArgTuple.from_types(operands)), generate

    return operation


def _call(builder: Any, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **flags)


def _clip(builder: Any, x: Any, low: Any, high: Any) -> Any:
    # Comparisons, unlike minnum and maxnum, let a NaN through, so that divergence shows.
    x = builder.select(builder.fcmp_ordered("<", x, low), low, x)
    return builder.select(builder.fcmp_ordered(">", x, high), high, x)


def _total(builder: Any, x: Any) -> Any:
    name = f"llvm.vector.reduce.fadd.v{LANES}f32"
    return _call(builder, name, ir.FloatType(), ir.FloatType()(0), x, fastmath=("reassoc",))


splat = _lanewise(lambda builder, x: x)
fma = _lanewise(lambda builder, *abc: _call(builder, f"llvm.fmuladd.v{LANES}f32", _VECTOR, *abc))
sqrt = _lanewise(lambda builder, x: _call(builder, f"llvm.sqrt.v{LANES}f32", _VECTOR, x))
clip = _lanewise(_clip)
total = _lanewise(_total, types.float32)
where_positive = _lanewise(lambda builder, x, a, b: builder.select(builder.fcmp_ordered(">", x, _VECTOR(None)), a, b))


def _define(symbol: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Give vectors an operator. `overload` would do, but compiles a function for each pair of types."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, value, kind) for value, kind in values))

    type_callable(symbol)(lambda context: lambda a, b: vector if vector in (a, b) else None)
    for operands in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
        lower_builtin(symbol, *operands)(generate)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)


@intrinsic
def swap_float_mode(_: Any, mode: Any) -> Any:
    """Set the floating-point mode and return the old one. Only x86 is slowed by denormals."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        old = cgutils.alloca_once_value(builder, _INT32(0))
        if _X86:
            new = cgutils.alloca_once_value(builder, arguments[0])
            _call(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), builder.bitcast(old, cgutils.voidptr_t))
            _call(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), builder.bitcast(new, cgutils.voidptr_t))
        return builder.load(old)

    return types.uint32(types.uint32), generate
