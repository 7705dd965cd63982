"""Transpose a square of 16-bit numbers in vector registers."""

from typing import Any

import numpy as np

from firth.kernels.compiler.intrinsics import address, intrinsic, ir, types

SIDE = 32
PIECE = 8  # numbers in 128 bits, within which shuffles are quick on every processor


@intrinsic
def move_square(_: Any, source: Any, at: Any, stride: Any, target: Any, to: Any, step: Any) -> Any:
    """Move a square of `SIDE` rows to another table, transposed, and leave zeros behind.

    Row ``i`` begins at ``source[at + i * stride]``, and column ``i`` goes to
    ``target[to + i * step]``.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row_type = ir.VectorType(ir.IntType(16), SIDE)

        def rows(kind: Any, array: Any, first: Any, gap: Any) -> list[Any]:
            starts = (builder.add(first, builder.mul(gap, gap.type(i))) for i in range(SIDE))
            items = (address(context, builder, kind, array, start, SIDE) for start in starts)
            return [builder.bitcast(item, row_type.as_pointer()) for item in items]

        vectors = []
        for row in rows(source, *arguments[:3]):
            vectors.append(builder.load(row, align=1))
            builder.store(row_type(None), row, align=1)
        for i in range(0, SIDE, PIECE):
            vectors[i : i + PIECE] = _transposed(builder, vectors[i : i + PIECE], 1)
        for i in range(PIECE):
            vectors[i::PIECE] = _transposed(builder, vectors[i::PIECE], PIECE)
        for row, vector in zip(rows(target, *arguments[3:]), vectors, strict=True):
            builder.store(vector, row, align=1)

    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), generate


@move_square.twin
def _(source: Any, at: Any, stride: Any, target: Any, to: Any, step: Any) -> Any:
    rows, columns = np.indices((SIDE, SIDE)).reshape(2, -1)
    square = int(at) + rows * int(stride) + columns
    numbers = source.take(square)
    source.put(square, 0)
    target.put(int(to) + columns * int(step) + rows, numbers)


def _transposed(builder: Any, vectors: list[Any], size: int) -> list[Any]:
    """Transpose each square of items, ``size`` numbers each, that lies across these vectors.

    Each round zips the first half of the vectors with the second.
    """
    count, half = len(vectors), len(vectors) // 2
    low = [
        square + item * size + other + i
        for square in range(0, SIDE, count * size)
        for item in range(half)
        for other in (0, SIDE)
        for i in range(size)
    ]
    masks = [
        ir.VectorType(ir.IntType(32), SIDE)([at + shift for at in low])
        for shift in (0, half * size)
    ]
    for _ in range(half.bit_length()):
        pairs = zip(vectors[:half], vectors[half:], strict=True)
        vectors = [builder.shuffle_vector(*pair, mask) for pair in pairs for mask in masks]
    return vectors
