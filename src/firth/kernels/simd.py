"""Vectors of a fixed width as values inside kernels.

Each operation is plain LLVM vector arithmetic, which the compiler splits into whatever registers
the processor has. Widths must be compile-time constants. Arrays are indexed as if flattened.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types

from firth.kernels.machine import I32, address, call_llvm, intrinsic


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
def multiply_add(_: Any, total: Any, left: Any, right: Any) -> Any:
    """Return ``total + left * right`` for vectors of floats, fused where the processor can."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.fmuladd.v{total.width}f{total.dtype.bitwidth}"
        return call_llvm(builder, name, arguments[0].type, *arguments[1:], arguments[0])

    return total(total, total, total), generate
