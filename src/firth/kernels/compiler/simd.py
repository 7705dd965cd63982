"""Vectors of a fixed width as values inside kernels.

Each operation is plain LLVM vector arithmetic, which the compiler splits into whatever registers
the processor has. Widths must be compile-time constants. Arrays are indexed as if flattened.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types

from firth.kernels.compiler.intrinsics import I32, address, call_llvm, intrinsic


class Vector(types.Type):  # type: ignore[misc]
    """The Numba type of ``width`` numbers of one ``dtype``."""

    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Vector({dtype}, {width})")


@extending.register_model(Vector)
class _VectorModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        item = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(item, kind.width))


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(I32, len(lanes))(lanes))


def _resized(vector: Any, bits: int) -> Any:
    return ir.VectorType(ir.IntType(bits), vector.type.count)


@intrinsic
def load(_: Any, array: Any, index: Any, width: Any) -> Any:
    """Return ``array[index : index + width]``."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    kind = Vector(array.dtype, width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = address(context, builder, array, arguments[0], arguments[1], kind.width)
        pointer = builder.bitcast(item, context.get_value_type(kind).as_pointer())
        return builder.load(pointer, align=1)

    return kind(array, types.intp, width), generate


@intrinsic
def look_up(_: Any, table: Any, keys: Any, index: Any, width: Any) -> Any:
    """Return ``table[keys[index : index + width]]`` for unsigned keys.

    It loads lane by lane, since a gather instruction is slower on many processors.
    """
    if not isinstance(width, types.IntegerLiteral):
        return None
    kind = Vector(table.dtype, width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = address(context, builder, keys, arguments[1], arguments[2], kind.width)
        vector = context.get_value_type(kind)(ir.Undefined)
        for lane in map(I32, range(kind.width)):
            key = builder.zext(builder.load(builder.gep(first, [lane])), arguments[2].type)
            item = builder.load(address(context, builder, table, arguments[0], key))
            vector = builder.insert_element(vector, item, lane)
        return vector

    return kind(table, keys, types.intp, width), generate


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write a vector of the array's own type at ``array[index]`` and on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        item = address(context, builder, array, arguments[0], arguments[1], vector.width)
        builder.store(arguments[2], builder.bitcast(item, arguments[2].type.as_pointer()), align=1)

    return types.void(array, types.intp, Vector(array.dtype, vector.width)), generate


@intrinsic
def splat(_: Any, value: Any, width: Any) -> Any:
    """Return ``width`` copies of a number, in its own type."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    kind = Vector(value, width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        blank = context.get_value_type(kind)(ir.Undefined)
        return _pick(builder, builder.insert_element(blank, arguments[0], I32(0)), [0] * kind.width)

    return kind(value, width), generate


@intrinsic
def multiply(_: Any, left: Any, right: Any) -> Any:
    """Return ``left * right`` in the type of ``left``, worked out in ``right``'s, if wider."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(builder.fpext(arguments[0], arguments[1].type), arguments[1])
        return builder.fptrunc(product, arguments[0].type)

    return left(left, right), generate


@intrinsic
def multiply_add(_: Any, total: Any, left: Any, right: Any) -> Any:
    """Return ``total + left * right`` for vectors of floats, fused where the processor can."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.fmuladd.v{total.width}f{total.dtype.bitwidth}"
        return call_llvm(builder, name, arguments[0].type, *arguments[1:], arguments[0])

    return total(total, total, total), generate


def _as_bits(builder: Any, flags: Any) -> Any:
    bits = builder.bitcast(flags, ir.IntType(flags.type.count))
    return builder.zext(bits, ir.IntType(64))


@intrinsic
def nonzero(_: Any, vector: Any) -> Any:
    """Return a uint64 with a bit for each of up to 64 lanes that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        floats = isinstance(vector.dtype, types.Float)
        compare = builder.fcmp_ordered if floats else builder.icmp_unsigned
        return _as_bits(builder, compare("!=", arguments[0], arguments[0].type(None)))

    return types.uint64(vector), generate


@intrinsic
def at_least(_: Any, left: Any, right: Any) -> Any:
    """Return a uint64 with a bit for each of up to 64 lanes where ``left >= right``."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_bits(builder, _compare(builder, left, ">=", arguments))

    return types.uint64(left, left), generate


@intrinsic
def minimum(_: Any, left: Any, right: Any) -> Any:
    """Return the smaller number in each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(_compare(builder, left, "<", arguments), *arguments)

    return left(left, left), generate


def _compare(builder: Any, kind: Vector, relation: str, operands: Any) -> Any:
    if isinstance(kind.dtype, types.Float):
        return builder.fcmp_ordered(relation, *operands)
    compare = builder.icmp_signed if kind.dtype.signed else builder.icmp_unsigned
    return compare(relation, *operands)


def _high_product(builder: Any, kind: Vector, left: Any, right: Any) -> Any:
    wide = _resized(left, 32)
    widen = builder.sext if kind.dtype.signed else builder.zext
    product = builder.mul(widen(left, wide), widen(right, wide))
    return builder.trunc(builder.lshr(product, wide([16] * kind.width)), left.type)


@intrinsic
def add_high_product(_: Any, total: Any, left: Any, right: Any) -> Any:
    """Return ``total + (left * right >> 16)`` for vectors of 16-bit integers, wrapping around."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.add(arguments[0], _high_product(builder, left, *arguments[1:]))

    return total(total, left, left), generate


@intrinsic
def scale_even(_: Any, vector: Any, factors: Any) -> Any:
    """Return ``vector * factors >> 16`` in even 16-bit lanes, and ``vector`` in odd ones."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        width = vector.width
        lanes = ir.VectorType(I32, width)([lane + lane % 2 * width for lane in range(width)])
        products = _high_product(builder, factors, *arguments)
        return builder.shuffle_vector(products, arguments[0], lanes)

    return vector(vector, factors), generate


@intrinsic
def add_pair_products(_: Any, total: Any, left: Any, right: Any) -> Any:
    """Treat each int32 lane of ``left`` and ``right`` as two int16, and add their dot product."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        halves = ir.VectorType(ir.IntType(16), 2 * total.width)
        wide = ir.VectorType(I32, 2 * total.width)
        factors = [builder.sext(builder.bitcast(pairs, halves), wide) for pairs in arguments[1:]]
        products = builder.mul(*factors)
        even, odd = (_pick(builder, products, list(range(i, wide.count, 2))) for i in (0, 1))
        return builder.add(arguments[0], builder.add(even, odd))

    return total(total, total, total), generate


@intrinsic
def high_halves(_: Any, vector: Any) -> Any:
    """Return the upper 16 bits of each 32-bit lane, as uint16."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shifted = builder.lshr(arguments[0], arguments[0].type([16] * vector.width))
        return builder.trunc(shifted, _resized(shifted, 16))

    return Vector(types.uint16, vector.width)(vector), generate


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    """Return the sum of two vectors of integers, wrapping around."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.add(*arguments)

    return left(left, left), generate
