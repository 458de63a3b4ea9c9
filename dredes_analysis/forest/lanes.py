"""Vectors of 16 float32 lanes for Numba kernels, with arithmetic and comparison operators.

The forest tries 16 features at once, one in each lane. Most nodes have only a few rows, and on
loops that short LLVM's automatic vectoriser loses more than it gains, so the vectors are
explicit. LLVM maps them onto whichever vector instructions the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 16

# Callers do not pass an intrinsic's first parameter, which Numba's annotations overlook.
intrinsic: Any = extending.intrinsic

Lanes = Any
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)


class _VectorType(types.Type):
    def __init__(self, name: str, llvm_type: ir.VectorType) -> None:
        super().__init__(name)
        self.llvm_type = llvm_type


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: _VectorType) -> None:
        super().__init__(manager, vector_type, vector_type.llvm_type)


_LANES = _VectorType("Lanes", _FLOATS)
_MASK = _VectorType("LaneMask", ir.VectorType(ir.IntType(1), WIDTH))


def _repeat(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, WIDTH), ir.Undefined)
    first = builder.insert_element(empty, scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, _INTEGERS([0] * WIDTH))


def _operands(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arguments, with each plain number repeated in every lane."""
    return [
        value
        if isinstance(kind, _VectorType)
        else _repeat(builder, context.cast(builder, value, kind, types.float32))
        for value, kind in zip(arguments, signature.args, strict=True)
    ]


def _define_operator(function: Callable, result: _VectorType, emit: Callable) -> None:
    @type_callable(function)
    def infer(context: Any) -> Callable:
        return lambda left, right: result if _LANES in (left, right) else None

    @lower_builtin(function, _VectorType, _VectorType)
    @lower_builtin(function, _VectorType, types.Number)
    @lower_builtin(function, types.Number, _VectorType)
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *_operands(context, builder, signature, arguments))


_define_operator(operator.add, _LANES, ir.IRBuilder.fadd)
_define_operator(operator.iadd, _LANES, ir.IRBuilder.fadd)
_define_operator(operator.sub, _LANES, ir.IRBuilder.fsub)
_define_operator(operator.mul, _LANES, ir.IRBuilder.fmul)
_define_operator(operator.truediv, _LANES, ir.IRBuilder.fdiv)
_define_operator(operator.lt, _MASK, lambda builder, a, b: builder.fcmp_ordered("<", a, b))
_define_operator(operator.le, _MASK, lambda builder, a, b: builder.fcmp_ordered("<=", a, b))
_define_operator(operator.eq, _MASK, lambda builder, a, b: builder.fcmp_ordered("==", a, b))


def _lane_by_lane(emit: Callable) -> Callable:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *_operands(context, builder, signature, arguments))

    return generate


def _llvm_function(name: str, *flags: str) -> Callable:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
        return builder.call(function, vectors, fastmath=flags)

    return emit


# Lanes must not hold NaN here. Written as a comparison and a choice, storing a minimum over one of
# its operands becomes a masked store, which takes AMD's Zen 3 some ten times as long.
_emit_minimum = _llvm_function("minnum", "nnan", "nsz")
_emit_maximum = _llvm_function("maxnum", "nnan", "nsz")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Where the vector starts that the first two arguments, an array and an index, name."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [index]), _FLOATS.as_pointer())


@intrinsic
def fill(typing: Any, number: Any) -> Any:
    """The number in every lane."""
    return _LANES(number), _lane_by_lane(lambda builder, lanes: lanes)


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """0, 1, ..., 15."""
    return _LANES(), _lane_by_lane(lambda builder: _FLOATS([float(i) for i in range(WIDTH)]))


@intrinsic
def where(typing: Any, mask: Any, a: Any, b: Any) -> Any:
    return _LANES(mask, a, b), _lane_by_lane(ir.IRBuilder.select)


@intrinsic
def minimum(typing: Any, a: Any, b: Any) -> Any:
    return _LANES(a, b), _lane_by_lane(_emit_minimum)


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Any:
    return _LANES(a, b), _lane_by_lane(_emit_maximum)


@intrinsic
def floor(typing: Any, lanes: Any) -> Any:
    return _LANES(lanes), _lane_by_lane(_llvm_function("floor"))


@intrinsic
def add_square(typing: Any, total: Any, lanes: Any) -> Any:
    """total + lanes², in one instruction where the processor has it."""
    fused = _llvm_function("fmuladd")
    return _LANES(total, lanes), _lane_by_lane(lambda builder, t, x: fused(builder, x, x, t))


@intrinsic
def largest(typing: Any, lanes: Any) -> Any:
    """The largest number in any lane."""

    def emit(builder: Any, vector: Any) -> Any:
        for bit in range(WIDTH.bit_length() - 1):
            partners = _INTEGERS([lane ^ (1 << bit) for lane in range(WIDTH)])
            swapped = builder.shuffle_vector(vector, vector, partners)
            vector = _emit_maximum(builder, vector, swapped)
        return builder.extract_element(vector, cgutils.int32_t(0))

    return types.float32(lanes), _lane_by_lane(emit)


@intrinsic
def uniform(typing: Any, seed: Any) -> Any:
    """Random numbers in [0, 1): MurmurHash3's finaliser on 16 consecutive integers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.cast(builder, arguments[0], seed, types.uint32)
        bits = builder.add(_repeat(builder, first), _INTEGERS(list(range(WIDTH))))
        for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
            bits = builder.xor(bits, builder.lshr(bits, _INTEGERS([shift] * WIDTH)))
            bits = builder.mul(bits, _INTEGERS([factor] * WIDTH))
        leading = builder.sitofp(builder.lshr(bits, _INTEGERS([8] * WIDTH)), _FLOATS)
        return builder.fmul(leading, _FLOATS([2.0**-24] * WIDTH))

    return _LANES(seed), generate


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """array[index : index + 16] of a float32 array, without a bounds check."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=_FLOATS)

    return _LANES(array, index), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """array[index : index + 16] = lanes, without a bounds check."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, index, lanes), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to fetch array[index] from memory, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = _address(context, builder, signature, arguments)
        how = [cgutils.int32_t(n) for n in (0, 2, 1)]  # to read, into the second cache, as data
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *how])

    return types.void(array, index), generate
