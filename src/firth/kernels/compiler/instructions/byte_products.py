"""Dot products of bytes, four to an int32 lane, by the best instruction that the processor has.

One factor is signed, and the other is stored plus `OFFSET`. Both lie within `LIMIT` of 0.
"""

from typing import Any

import numpy as np

from firth.kernels.compiler.instructions.intrinsics import (
    call_llvm,
    intrinsic,
    ir,
    numba_types,
    types,
)
from firth.kernels.compiler.instructions.simd import add_pair_products, pick, resized
from firth.kernels.compiler.processor import FEATURES, VECTOR_BYTES

if {64: "+avx512vnni", 32: "+avxvnni"}.get(VECTOR_BYTES) in FEATURES:
    INSTRUCTION = "vpdpbusd"
elif VECTOR_BYTES > 16:
    INSTRUCTION = "pmaddubsw"
else:
    INSTRUCTION = "sdot" if "+dotprod" in FEATURES else "plain"

SHORT_SUMS = INSTRUCTION == "pmaddubsw"
"""Whether a lane holds two sums, of two products each, that wrap around at 16 bits.

To widen them at once would take a second multiplication, and gain nothing over 16-bit factors.
"""

LIMIT = 90 if SHORT_SUMS else 127  # pmaddubsw saturates above 2 * 180 * 90 or so
OFFSET = LIMIT if SHORT_SUMS else 0 if INSTRUCTION == "sdot" else 128


def _register_products(builder: Any, total: Any, stored: Any, signed: Any) -> Any:
    kind, count = total.type, total.type.count
    if INSTRUCTION == "vpdpbusd":
        name = f"llvm.x86.avx512.vpdpbusd.{32 * count}"
        return call_llvm(builder, name, kind, total, stored, signed)
    octets = ir.VectorType(ir.IntType(8), 4 * count)
    left, right = (builder.bitcast(quads, octets) for quads in (stored, signed))
    if INSTRUCTION == "sdot":
        return call_llvm(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", kind, total, left, right)
    if INSTRUCTION == "pmaddubsw":
        name = "avx512.pmaddubs.w.512" if VECTOR_BYTES == 64 else "avx2.pmadd.ub.sw"
        halves = ir.VectorType(ir.IntType(16), 2 * count)
        sums = call_llvm(builder, f"llvm.x86.{name}", halves, left, right)
        return builder.bitcast(builder.add(builder.bitcast(total, halves), sums), kind)
    wide = resized(left, 32)
    products = builder.mul(builder.zext(left, wide), builder.sext(right, wide))
    for first in range(4):
        total = builder.add(total, pick(builder, products, list(range(first, 4 * count, 4))))
    return total


@intrinsic
def add_quad_products(_: Any, total: Any, stored: Any, signed: Any) -> Any:
    """Treat each int32 lane of two vectors as four bytes, and add their products.

    The vectors fill a number of registers that is a power of two.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = arguments[0].type.count
        if 4 * count == VECTOR_BYTES:
            return _register_products(builder, *arguments)
        parts = [
            generate(context, builder, signature, [pick(builder, each, half) for each in arguments])
            for half in (list(range(count // 2)), list(range(count // 2, count)))
        ]
        return builder.shuffle_vector(*parts, arguments[0].type(list(range(count))))

    return total(total, total, total), generate


@add_quad_products.twin
def _(total: Any, stored: Any, signed: Any) -> Any:
    products = stored.view(np.uint8 if OFFSET else np.int8).astype(np.int32) * signed.view(np.int8)
    if SHORT_SUMS:
        sums = (products[::2] + products[1::2]).clip(-(2**15), 2**15 - 1).astype(np.int16)
        return (total.view(np.int16) + sums).view(np.int32)
    return total + products.reshape(-1, 4).sum(axis=1, dtype=np.int32)


@intrinsic
def add_sums(typing: Any, total: Any, sums: Any) -> Any:
    """Add to int32 lanes what `add_quad_products` has left in those of ``sums``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not SHORT_SUMS:
            return builder.add(*arguments)
        ones = arguments[0].type([0x10001] * total.width)
        _, pair_products = add_pair_products.define(typing, total, total, total)
        return pair_products(context, builder, signature, [*arguments, ones])

    return total(total, total), generate


@add_sums.twin
def _(total: Any, sums: Any) -> Any:
    return (
        add_pair_products(total, sums, np.full_like(sums, 0x10001)) if SHORT_SUMS else total + sums
    )


@intrinsic
def saturated(_: Any, vector: Any) -> Any:
    """Cut floats that lie within the range of int32 to whole numbers, and clip those to uint16."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = builder.fptosi(arguments[0], resized(arguments[0], 32))
        for name, end in (("smax", 0), ("smin", 2**16 - 1)):
            ends = whole.type([end] * vector.width)
            whole = call_llvm(builder, f"llvm.{name}.v{vector.width}i32", whole.type, whole, ends)
        return builder.trunc(whole, resized(whole, 16))

    return numba_types.Vector(types.uint16, vector.width)(vector), generate


@saturated.twin
def _(vector: Any) -> Any:
    return vector.clip(0, 2**16 - 1).astype(np.uint16)
