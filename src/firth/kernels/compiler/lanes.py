"""Operations that change the type of a vector's lanes, or sum across them."""

from typing import Any

import numpy as np

from firth.kernels.compiler.intrinsics import call_llvm, intrinsic, ir, numba_types, types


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
def count_ones(_: Any, bits: Any) -> Any:
    """Return how many bits of a uint64 are set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@count_ones.twin
def _(bits: Any) -> Any:
    return np.int64(int(bits).bit_count())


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
