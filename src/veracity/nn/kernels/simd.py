"""A vector of float32 lanes that kernels can use like a number.

The networks' rows are so short that a compiler's own vectorisation spends its time on entering and
leaving loops. LLVM maps these vectors to whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

from veracity.nn.kernels.target import FUSES, LANES, X86

OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}  # kernels raise nothing and allocate nothing
kernel: Any = register_jitable(**OPTIONS)
inlined: Any = register_jitable(forceinline=True, **OPTIONS)
intrinsic: Any = extending.intrinsic  # Numba's annotations count the typing context as an argument

VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_WORDS = ir.VectorType(_INT32, LANES)


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, VECTOR)


vector = _Vector()


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == vector:
        return value
    return emit_splat(builder, context.cast(builder, value, kind, types.float32))


def emit_splat(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(ir.VectorType(scalar.type, LANES)(None), scalar, _INT32(0))
    return builder.shuffle_vector(first, first, _WORDS(None))


def moved(builder: Any, pointer: Any, index: Any, stride: Any) -> Any:
    place = builder.gep(builder.bitcast(pointer, cgutils.voidptr_t), [builder.mul(index, stride)])
    return builder.bitcast(place, pointer.type)


def address(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    start = moved(builder, matrix.data, row, builder.extract_value(matrix.strides, 0))
    return builder.bitcast(builder.gep(start, [column]), VECTOR.as_pointer())


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, arguments[0])
    row, column = (context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2))
    return address(builder, matrix, row, column)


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


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _clip(builder: Any, x: Any, low: Any, high: Any) -> Any:
    # Comparisons, unlike minnum and maxnum, let a NaN through, so that divergence shows.
    x = builder.select(builder.fcmp_ordered("<", x, low), low, x)
    return builder.select(builder.fcmp_ordered(">", x, high), high, x)


def emit_fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    # Not fmuladd, which leaves it to the compiler whether to round once or twice.
    return _call(builder, f"llvm.fma.v{LANES}f32", VECTOR, a, b, c) if FUSES else builder.fadd(builder.fmul(a, b), c)


def _total(builder: Any, x: Any) -> Any:
    """Half is added to half, so the order is the same whatever the registers' width."""
    while half := x.type.count // 2:
        picks = (ir.VectorType(_INT32, half)(list(range(start, start + half))) for start in (0, half))
        x = builder.fadd(*(builder.shuffle_vector(x, x, pick) for pick in picks))
    return builder.extract_element(x, _INT32(0))


def _words(value: int) -> Any:
    return _WORDS([value] * LANES)


def _power_of_two(builder: Any, whole: Any) -> Any:
    # The sum has the biased exponent in its lowest bits.
    biased = builder.bitcast(builder.fadd(whole, VECTOR([2.0**23 + 127] * LANES)), _WORDS)
    return builder.bitcast(builder.shl(biased, _words(23)), VECTOR)


def _exponent(builder: Any, positive: Any) -> Any:
    return builder.sitofp(builder.sub(builder.lshr(builder.bitcast(positive, _WORDS), _words(23)), _words(127)), VECTOR)


splat = _lanewise(lambda builder, x: x)
fma = _lanewise(emit_fma)
power_of_two = _lanewise(_power_of_two)
exponent = _lanewise(_exponent)
sqrt = _lanewise(lambda builder, x: _call(builder, f"llvm.sqrt.v{LANES}f32", VECTOR, x))
clip = _lanewise(_clip)
total = _lanewise(_total, types.float32)
where_positive = _lanewise(lambda builder, x, a, b: builder.select(builder.fcmp_ordered(">", x, VECTOR(None)), a, b))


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
def scalar_sqrt(_: Any, x: Any) -> Any:
    """Numba's own is a call into libm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "llvm.sqrt.f64", ir.DoubleType(), *arguments)

    return types.float64(types.float64), generate


@intrinsic
def uniform(_: Any, key: Any, position: Any) -> Any:
    """Draws from [0, 1): those from `position` on, in the stream that `key` names."""

    def scramble(builder: Any, x: Any) -> Any:  # Wellons's lowbias32
        for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B), (16, 1)):
            x = builder.mul(builder.xor(x, builder.lshr(x, _words(shift))), _words(factor))
        return x

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        keys, first = (emit_splat(builder, builder.trunc(argument, _INT32)) for argument in arguments)
        positions = builder.add(first, _WORDS(list(range(LANES))))
        bits = scramble(builder, builder.xor(scramble(builder, positions), scramble(builder, keys)))
        return builder.fmul(builder.sitofp(builder.lshr(bits, _words(8)), VECTOR), VECTOR([2.0**-24] * LANES))

    return vector(types.int64, types.int64), generate


# The default floating-point mode, but that denormals are read and written as zero. They slow x86 a hundredfold.
FLUSH_DENORMALS = 0x9FC0 if X86 else 1 << 24


@intrinsic
def swap_float_mode(_: Any, mode: Any) -> Any:
    """Set the floating-point mode of x86-64 or 64-bit Arm, and return the old one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not X86:
            old = _call(builder, "llvm.aarch64.get.fpcr", _INT64)
            _call(builder, "llvm.aarch64.set.fpcr", ir.VoidType(), arguments[0])
            return old
        old, new = (cgutils.alloca_once_value(builder, value) for value in (_INT64(0), arguments[0]))
        _call(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), builder.bitcast(old, cgutils.voidptr_t))
        _call(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), builder.bitcast(new, cgutils.voidptr_t))
        return builder.load(old)

    return types.int64(types.int64), generate
