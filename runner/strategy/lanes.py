"""Vectors of 8 doubles for Numba kernels. LLVM maps them onto the processor's instructions.

All lanes go through the same instructions, so a number's lane has no effect on its last bit.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

WIDTH = 8

intrinsic: Any = extending.intrinsic  # callers do not pass its first parameter
_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)


class _Vector(types.Type):
    pass


_LANES, _MASK = _Vector("DoubleLanes"), _Vector("DoubleLaneMask")


@extending.register_model(_Vector)
class _Model(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        bits = ir.VectorType(ir.IntType(1), WIDTH)
        super().__init__(manager, kind, _DOUBLES if kind == _LANES else bits)


def _on_vectors(emit: Callable) -> Callable:
    """Code for an operation, with each plain number among its arguments put in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def vector(value: Any, kind: Any) -> Any:
            if isinstance(kind, _Vector):
                return value
            number = context.cast(builder, value, kind, types.float64)
            first = builder.insert_element(_DOUBLES(None), number, cgutils.int32_t(0))
            return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, WIDTH)(None))

        return emit(builder, *map(vector, arguments, signature.args, strict=True))

    return generate


def _define(function: Callable, result: _Vector, emit: Callable) -> None:
    def typer(left: Any, right: Any) -> Any:
        return result if isinstance(left, _Vector) or isinstance(right, _Vector) else None

    extending.type_callable(function)(lambda context: typer)
    for kinds in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
        extending.lower_builtin(function, *kinds)(_on_vectors(emit))


# As with fastmath={"contract"}, a product and a sum may become one instruction.
for _function, _emit in (
    (operator.add, ir.IRBuilder.fadd),
    (operator.sub, ir.IRBuilder.fsub),
    (operator.mul, ir.IRBuilder.fmul),
    (operator.truediv, ir.IRBuilder.fdiv),
):
    _define(_function, _LANES, partial(_emit, flags=("contract",)))
_define(operator.lt, _MASK, lambda builder, a, b: builder.fcmp_ordered("<", a, b))
_define(operator.le, _MASK, lambda builder, a, b: builder.fcmp_ordered("<=", a, b))
_define(operator.eq, _MASK, lambda builder, a, b: builder.fcmp_ordered("==", a, b))
_define(operator.and_, _MASK, ir.IRBuilder.and_)


def _llvm(name: str, returns: Any = _DOUBLES, flags: tuple[str, ...] = ()) -> Callable:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(returns, [_DOUBLES] * len(vectors))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, vectors, fastmath=flags)

    return _on_vectors(emit)


@intrinsic
def everywhere(typing: Any, number: Any) -> Any:
    return _LANES(number), _on_vectors(lambda builder, lanes: lanes)


@intrinsic
def where(typing: Any, mask: Any, a: Any, b: Any) -> Any:
    return _LANES(mask, a, b), _on_vectors(ir.IRBuilder.select)


@intrinsic
def sqrt(typing: Any, lanes: Any) -> Any:
    return _LANES(lanes), _llvm("sqrt")


@intrinsic
def absolute(typing: Any, lanes: Any) -> Any:
    return _LANES(lanes), _llvm("fabs")


@intrinsic
def copysign(typing: Any, size: Any, sign: Any) -> Any:
    return _LANES(size, sign), _llvm("copysign")


@intrinsic
def largest(typing: Any, lanes: Any) -> Any:
    """The largest number in any lane, none of which is NaN."""
    return types.float64(lanes), _llvm("vector.reduce.fmax", ir.DoubleType(), ("nnan", "nsz"))


@intrinsic
def add_product(typing: Any, total: Any, a: Any, b: Any) -> Any:
    """total + a * b, rounded twice as without fastmath."""
    return _LANES(total, a, b), _on_vectors(lambda make, t, x, y: make.fadd(t, make.fmul(x, y)))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    place = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [place]), _DOUBLES.as_pointer())


@intrinsic
def load(typing: Any, array: Any, place: Any) -> Any:
    """A vector from a place in a contiguous array's flat order, without a bounds check."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8, typ=_DOUBLES)

    return _LANES(array, place), generate


@intrinsic
def store(typing: Any, array: Any, place: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, place, lanes), generate


def padded(*shape: int) -> np.ndarray:
    """Zeros whose rows are lengthened to whole vectors, each of which is one cache line."""
    shape = (*shape[:-1], -(-shape[-1] // WIDTH) * WIDTH)
    numbers = np.zeros(math.prod(shape) + WIDTH)
    return numbers[-numbers.ctypes.data // 8 % WIDTH :][: math.prod(shape)].reshape(shape)
