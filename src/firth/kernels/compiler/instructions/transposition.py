"""Transpose 16-bit numbers, in pieces that fit eight registers."""

from typing import Any

import numpy as np

from firth.kernels.compiler.instructions.intrinsics import address, intrinsic, ir, types
from firth.kernels.compiler.processor import VECTOR_BYTES

PIECE_ROWS = VECTOR_BYTES // 2
PIECE_COLUMNS = 8  # numbers in 128 bits, within which shuffles are quick on every processor


@intrinsic
def transpose_piece(
    _: Any, source: Any, at: Any, stride: Any, target: Any, to: Any, step: Any
) -> Any:
    """Copy `PIECE_ROWS` rows of `PIECE_COLUMNS` numbers to another table, transposed.

    Row ``i`` begins at ``source[at + i * stride]``, and column ``i`` goes to
    ``target[to + i * step]``.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def pointer(kind: Any, table: Any, i: int, width: int) -> Any:
            array, first, gap = table
            start = builder.add(first, builder.mul(gap, gap.type(i)))
            item = address(context, builder, kind, array, start, width)
            return builder.bitcast(item, ir.VectorType(ir.IntType(16), width).as_pointer())

        def shuffled(vectors: list[Any], *orders: list[int]) -> list[Any]:
            """Shuffle each of the first half of some vectors with its like in the second."""
            half = len(vectors) // 2
            masks = [ir.VectorType(ir.IntType(32), len(order))(order) for order in orders]
            pairs = zip(vectors[:half], vectors[half:], strict=True)
            return [builder.shuffle_vector(*pair, mask) for pair in pairs for mask in masks]

        rows = [
            builder.load(pointer(source, arguments[:3], i, PIECE_COLUMNS), align=1)
            for i in range(PIECE_ROWS)
        ]
        vectors = []
        for i in range(PIECE_COLUMNS):
            parts = rows[i::PIECE_COLUMNS]
            while len(parts) > 1:
                parts = shuffled(parts[::2] + parts[1::2], list(range(2 * parts[0].type.count)))
            vectors += parts
        low = [
            square + item + other
            for square in range(0, PIECE_ROWS, PIECE_COLUMNS)
            for item in range(PIECE_COLUMNS // 2)
            for other in (0, PIECE_ROWS)
        ]
        for _round in range(3):
            vectors = shuffled(vectors, low, [lane + PIECE_COLUMNS // 2 for lane in low])
        for i, vector in enumerate(vectors):
            builder.store(vector, pointer(target, arguments[3:], i, PIECE_ROWS), align=1)

    return types.void(source, types.intp, types.intp, target, types.intp, types.intp), generate


@transpose_piece.twin
def _(source: Any, at: Any, stride: Any, target: Any, to: Any, step: Any) -> Any:
    rows, columns = np.indices((PIECE_ROWS, PIECE_COLUMNS)).reshape(2, -1)
    numbers = source.take(int(at) + rows * int(stride) + columns)
    target.put(int(to) + columns * int(step) + rows, numbers)
