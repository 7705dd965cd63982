"""Dense rows as they are stored, in any of the `STORED_TYPES`."""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import fused, out_of_line, prefetch
from firth.kernels.compiler.instructions.simd import lane_sum, load, multiply_add, splat, store
from firth.kernels.compiler.instructions.stored_types import load_stored
from firth.kernels.compiler.jit import inline, subroutine, unsigned
from firth.kernels.sums import WIDE

FETCHED = 512  # bytes of a row; the processor then follows it alone


class DenseRows(NamedTuple):
    """A table's bytes, the code of their type, and how many make a row."""

    raw: Array
    code: int
    row_bytes: int


@inline
def prefetch_row(rows: DenseRows, row: int) -> None:
    """Start to load a row."""
    for at in range(0, min(rows.row_bytes, FETCHED), 64):
        prefetch(rows.raw, row * rows.row_bytes + at)


@subroutine
def widen_row(rows: DenseRows, row: int, out: Array) -> None:
    """Write a row into float64 of its width."""
    out_of_line()
    raw, code, at, start = rows.raw, rows.code, 0, row * out.size
    while at + WIDE <= out.size:
        store(out, at, load_stored(raw, code, start + at, WIDE))
        at += WIDE
    for rest in range(at, out.size):
        store(out, rest, load_stored(raw, code, start + rest, 1))


@inline
def dot_row(vector: Array, rows: DenseRows, row: int) -> float:
    """Return the product of a row with float64 of its width, summed in the order of `dot`."""
    raw, code, at, start, lanes = rows.raw, rows.code, 0, row * vector.size, splat(0.0, WIDE)
    while at + WIDE <= vector.size:
        values = load_stored(raw, code, start + at, WIDE)
        lanes = multiply_add(lanes, load(vector, at, WIDE), values)
        at += WIDE
    total: float = lane_sum(lanes)
    for rest in range(at, vector.size):
        value = lane_sum(load_stored(raw, code, start + rest, 1))
        total = fused(vector[unsigned(rest)], value, total)
    return total


@subroutine
def squared_distance_row(vector: Array, rows: DenseRows, row: int) -> float:
    """Return the sum of a row's squared differences from float64 of its width."""
    out_of_line()
    raw, code, at, start, lanes = rows.raw, rows.code, 0, row * vector.size, splat(0.0, WIDE)
    while at + WIDE <= vector.size:
        values = load_stored(raw, code, start + at, WIDE)
        gaps = multiply_add(load(vector, at, WIDE), values, splat(-1.0, WIDE))
        lanes = multiply_add(lanes, gaps, gaps)
        at += WIDE
    total: float = lane_sum(lanes)
    for rest in range(at, vector.size):
        gap = vector[unsigned(rest)] - lane_sum(load_stored(raw, code, start + rest, 1))
        total = fused(gap, gap, total)
    return total
