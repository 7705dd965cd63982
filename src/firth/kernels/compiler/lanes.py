"""Operations that change the type of a vector's lanes, or sum across them."""

from typing import Any

import numpy as np

from firth.kernels.compiler.intrinsics import call_llvm, intrinsic, ir, numba_types, types
from firth.kernels.compiler.simd import pick, resized


@intrinsic
def as_float32(_: Any, vector: Any) -> Any:
    """Return a vector of unsigned integers as float32."""
    kind = numba_types.Vector(types.float32, vector.width)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.uitofp(arguments[0], context.get_value_type(kind))

    return kind(vector), generate


@as_float32.twin
def _(vector: Any) -> Any:
    return vector.astype(np.float32)


@intrinsic
def dot_bytes(_: Any, left: Any, right: Any) -> Any:
    """Return the dot product of two vectors of uint8."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = ir.VectorType(ir.IntType(32), left.width)
        products = builder.mul(*(builder.zext(vector, wide) for vector in arguments))
        name = f"llvm.vector.reduce.add.v{left.width}i32"
        return builder.zext(call_llvm(builder, name, wide.element, products), ir.IntType(64))

    return types.int64(left, left), generate


@dot_bytes.twin
def _(left: Any, right: Any) -> Any:
    return (left.astype(np.int64) * right).sum()


@intrinsic
def as_high_bytes(_: Any, vector: Any) -> Any:
    """Return a vector of uint8, times 256, as uint16."""
    kind = numba_types.Vector(types.uint16, vector.width)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = context.get_value_type(kind)
        return builder.shl(builder.zext(arguments[0], wide), wide([8] * kind.width))

    return kind(vector), generate


@as_high_bytes.twin
def _(vector: Any) -> Any:
    return vector.astype(np.uint16) << np.uint16(8)


@intrinsic
def high_halves(_: Any, vector: Any) -> Any:
    """Return the upper 16 bits of each 32-bit lane, as uint16."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shifted = builder.lshr(arguments[0], arguments[0].type([16] * vector.width))
        return builder.trunc(shifted, resized(shifted, 16))

    return numba_types.Vector(types.uint16, vector.width)(vector), generate


@high_halves.twin
def _(vector: Any) -> Any:
    return (vector >> 16).astype(np.uint16)


@intrinsic
def widen(_: Any, vector: Any) -> Any:
    """Return a vector of floats as float64."""
    kind = numba_types.Vector(types.float64, vector.width)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fpext(arguments[0], context.get_value_type(kind))

    return kind(vector), generate


@widen.twin
def _(vector: Any) -> Any:
    return vector.astype(np.float64)


@intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    """Sum a vector of floats, a power of two wide, by adding its halves again and again."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total = arguments[0]
        while half := total.type.count // 2:
            halves = (pick(builder, total, list(range(at, at + half))) for at in (0, half))
            total = builder.fadd(*halves)
        return builder.extract_element(total, ir.IntType(32)(0))

    return vector.dtype(vector), generate


@lane_sum.twin
def _(vector: Any) -> Any:
    while half := vector.size // 2:
        vector = vector[:half] + vector[half:]
    return vector[0]
