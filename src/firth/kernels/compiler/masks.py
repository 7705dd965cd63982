"""Compare vectors into masks, a bit for each lane, and count what is set."""

from typing import Any

import numpy as np

from firth.kernels.compiler.intrinsics import VECTOR_BYTES, intrinsic, ir, types
from firth.kernels.compiler.simd import compare


def _mask_of(flags: Any) -> Any:
    """Return a uint64 with a bit for each flag, for a twin."""
    return np.uint64(int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little"))


def _as_bits(builder: Any, flags: Any) -> Any:
    """Make a mask of flags.

    If the flags, a byte each, outgrow a register, LLVM carries them over a branch one by one. An
    empty piece of assembly then hides where the mask came from, so that only the mask is carried.
    """
    bits = builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), ir.IntType(64))
    if flags.type.count <= VECTOR_BYTES:
        return bits
    return builder.asm(ir.FunctionType(bits.type, [bits.type]), "", "=r,0", [bits], False)


@intrinsic
def nonzero(_: Any, vector: Any) -> Any:
    """Return a uint64 with a bit for each of up to 64 lanes that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        floats = isinstance(vector.dtype, types.Float)
        differs = builder.fcmp_ordered if floats else builder.icmp_unsigned
        return _as_bits(builder, differs("!=", arguments[0], arguments[0].type(None)))

    return types.uint64(vector), generate


@nonzero.twin
def _(vector: Any) -> Any:
    return _mask_of((vector < 0) | (vector > 0))


@intrinsic
def at_least(_: Any, left: Any, right: Any) -> Any:
    """Return a uint64 with a bit for each of up to 64 lanes where ``left >= right``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_bits(builder, compare(builder, left, ">=", arguments))

    return types.uint64(left, left), generate


@at_least.twin
def _(left: Any, right: Any) -> Any:
    return _mask_of(left >= right)


@intrinsic
def count_at_least(_: Any, left: Any, right: Any) -> Any:
    """Return in how many lanes ``left >= right``. Ask this, not `at_least`, whether any does."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(compare(builder, left, ">=", arguments), ir.IntType(left.width))
        return builder.zext(builder.ctpop(bits), ir.IntType(64))

    return types.int64(left, left), generate


@count_at_least.twin
def _(left: Any, right: Any) -> Any:
    return np.int64(np.count_nonzero(left >= right))


@intrinsic
def count_ones(_: Any, bits: Any) -> Any:
    """Return how many bits of a uint64 are set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@count_ones.twin
def _(bits: Any) -> Any:
    return np.int64(int(bits).bit_count())
