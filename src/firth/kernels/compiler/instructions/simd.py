"""Vectors of a fixed width as values inside kernels.

Each operation is plain LLVM vector arithmetic, which the compiler splits into whatever registers
the processor has. Widths must be compile-time constants. Arrays are indexed as if flattened.
In Python, a vector is a NumPy array.
"""

from typing import Any

import numpy as np

from firth.kernels.compiler.instructions.intrinsics import (
    address,
    call_llvm,
    fused,
    generate_fused,
    intrinsic,
    ir,
    numba_types,
    types,
)
from firth.kernels.compiler.processor import VECTOR_BYTES


def places(index: Any, width: Any) -> Any:
    """Return the subscripts of a vector's lanes, for a twin."""
    return np.arange(int(index), int(index) + int(width))


def pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    """Generate a vector of some of the lanes, in the given order."""
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def resized(vector: Any, bits: int) -> Any:
    """Return the LLVM type of as many lanes, each an integer of so many bits."""
    return ir.VectorType(ir.IntType(bits), vector.type.count)


# Memory


@intrinsic
def load(_: Any, array: Any, index: Any, width: Any) -> Any:
    """Return ``array[index : index + width]``."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    kind = numba_types.Vector(array.dtype, width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = address(context, builder, array, arguments[0], arguments[1], kind.width)
        pointer = builder.bitcast(item, context.get_value_type(kind).as_pointer())
        return builder.load(pointer, align=1)

    return kind(array, types.intp, width), generate


@load.twin
def _(array: Any, index: Any, width: Any) -> Any:
    return array.take(places(index, width))


@intrinsic
def look_up(_: Any, table: Any, keys: Any, index: Any, width: Any) -> Any:
    """Return ``table[keys[index : index + width]]`` for unsigned keys.

    It loads lane by lane, since a gather instruction is slower on many processors.
    """
    if not isinstance(width, types.IntegerLiteral):
        return None
    kind = numba_types.Vector(table.dtype, width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = address(context, builder, keys, arguments[1], arguments[2], kind.width)
        vector = context.get_value_type(kind)(ir.Undefined)
        for lane in map(ir.IntType(32), range(kind.width)):
            key = builder.zext(builder.load(builder.gep(first, [lane])), arguments[2].type)
            item = builder.load(address(context, builder, table, arguments[0], key))
            vector = builder.insert_element(vector, item, lane)
        return vector

    return kind(table, keys, types.intp, width), generate


@look_up.twin
def _(table: Any, keys: Any, index: Any, width: Any) -> Any:
    return table.take(keys.take(places(index, width)).astype(np.intp))


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector of the array's own type at ``array[index]`` and on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        item = address(context, builder, array, arguments[0], arguments[1], vector.width)
        builder.store(arguments[2], builder.bitcast(item, arguments[2].type.as_pointer()), align=1)

    return types.void(array, types.intp, numba_types.Vector(array.dtype, vector.width)), generate


@store.twin
def _(array: Any, index: Any, vector: Any) -> Any:
    array.put(places(index, vector.size), vector)


# Arithmetic


@intrinsic
def splat(_: Any, value: Any, width: Any) -> Any:
    """Return ``width`` copies of a number, in its own type."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    kind = numba_types.Vector(types.unliteral(value), width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        blank = context.get_value_type(kind)(ir.Undefined)
        return pick(
            builder,
            builder.insert_element(blank, arguments[0], ir.IntType(32)(0)),
            [0] * kind.width,
        )

    return kind(kind.dtype, width), generate


@splat.twin
def _(value: Any, width: Any) -> Any:
    return np.full(width, value)


@intrinsic
def multiply(_: Any, left: Any, right: Any) -> Any:
    """Return ``left * right`` in the type of ``left``, worked out in ``right``'s, if wider."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(builder.fpext(arguments[0], arguments[1].type), arguments[1])
        return builder.fptrunc(product, arguments[0].type)

    return left(left, right), generate


@multiply.twin
def _(left: Any, right: Any) -> Any:
    return (left * right).astype(left.dtype)


@intrinsic
def multiply_add(_: Any, total: Any, left: Any, right: Any) -> Any:
    """Return ``total + left * right`` for vectors of floats, fused where the processor can."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        suffix = f"v{total.width}f{total.dtype.bitwidth}"
        return generate_fused(builder, suffix, arguments[1], arguments[2], arguments[0])

    return total(total, total, total), generate


@multiply_add.twin
def _(total: Any, left: Any, right: Any) -> Any:
    return np.array(list(map(fused, left, right, total)))


@intrinsic
def minimum(_: Any, left: Any, right: Any) -> Any:
    """Return the smaller number in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(compare(builder, left, "<", arguments), *arguments)

    return left(left, left), generate


@minimum.twin
def _(left: Any, right: Any) -> Any:
    return np.where(left < right, left, right)


def compare(builder: Any, kind: Any, relation: str, operands: Any) -> Any:
    """Generate a flag for each lane, by the comparison that suits its type."""
    if isinstance(kind.dtype, types.Float):
        return builder.fcmp_ordered(relation, *operands)
    icmp = builder.icmp_signed if kind.dtype.signed else builder.icmp_unsigned
    return icmp(relation, *operands)


def _high_product(builder: Any, kind: Any, left: Any, right: Any) -> Any:
    wide = resized(left, 32)
    widen = builder.sext if kind.dtype.signed else builder.zext
    product = builder.mul(widen(left, wide), widen(right, wide))
    return builder.trunc(builder.lshr(product, wide([16] * kind.width)), left.type)


@intrinsic
def add_high_product(_: Any, total: Any, left: Any, right: Any) -> Any:
    """Return ``total + (left * right >> 16)`` for vectors of 16-bit integers, wrapping around."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.add(arguments[0], _high_product(builder, left, *arguments[1:]))

    return total(total, left, left), generate


@add_high_product.twin
def _(total: Any, left: Any, right: Any) -> Any:
    return total + (left.astype(np.int64) * right >> 16).astype(total.dtype)


@intrinsic
def scale_even(_: Any, vector: Any, factors: Any) -> Any:
    """Return ``vector * factors >> 16`` in even 16-bit lanes, and ``vector`` in odd ones."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        width = vector.width
        lanes = ir.VectorType(ir.IntType(32), width)(
            [lane + lane % 2 * width for lane in range(width)]
        )
        products = _high_product(builder, factors, *arguments)
        return builder.shuffle_vector(products, arguments[0], lanes)

    return vector(vector, factors), generate


@scale_even.twin
def _(vector: Any, factors: Any) -> Any:
    products = vector.view(factors.dtype).astype(np.int64) * factors >> 16
    return np.where(np.arange(vector.size) % 2, vector, products.astype(vector.dtype))


@intrinsic
def add_pair_products(_: Any, total: Any, left: Any, right: Any) -> Any:
    """Treat each int32 lane of ``left`` and ``right`` as two int16, and add their dot product."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        halves = ir.VectorType(ir.IntType(16), 2 * total.width)
        wide = ir.VectorType(ir.IntType(32), 2 * total.width)
        factors = [builder.sext(builder.bitcast(pairs, halves), wide) for pairs in arguments[1:]]
        products = builder.mul(*factors)
        even, odd = (pick(builder, products, list(range(i, wide.count, 2))) for i in (0, 1))
        return builder.add(arguments[0], builder.add(even, odd))

    return total(total, total, total), generate


@add_pair_products.twin
def _(total: Any, left: Any, right: Any) -> Any:
    products = left.view(np.int16).astype(np.int32) * right.view(np.int16)
    return total + products[::2] + products[1::2]


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    """Return the sum of two vectors. Integers wrap around."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return (builder.fadd if isinstance(left.dtype, types.Float) else builder.add)(*arguments)

    return left(left, left), generate


@add.twin
def _(left: Any, right: Any) -> Any:
    return left + right


# Changes of type, and sums across lanes


@intrinsic
def as_float32(_: Any, vector: Any) -> Any:
    """Return a vector of integers as float32."""
    kind = numba_types.Vector(types.float32, vector.width)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convert = builder.sitofp if vector.dtype.signed else builder.uitofp
        return convert(arguments[0], context.get_value_type(kind))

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


# Masks, with a bit for each lane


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
