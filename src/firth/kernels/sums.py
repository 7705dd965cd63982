"""Sums of floats, in float64 and in an order that is written out here.

A compiler that is free to vectorise a sum picks an order of its own, which Python cannot follow.
"""

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import fused, prefetch
from firth.kernels.compiler.instructions.simd import (
    add,
    lane_sum,
    load,
    look_up,
    multiply_add,
    splat,
    widen,
)
from firth.kernels.compiler.jit import inline, signed, span

LANES = 8
WIDE = 16  # for long rows, where a single register of sums would wait on itself
AHEAD = 512  # values; the processor alone is slow to follow a row that it has only just met


@inline
def sum_of(values: Array, start: int, end: int) -> float:
    """Return the sum of ``values[start:end]``."""
    at, lanes = signed(start), splat(0.0, LANES)
    while at + LANES <= signed(end):
        lanes = add(lanes, widen(load(values, at, LANES)))
        at += LANES
    total: float = lane_sum(lanes)
    for rest in span(at, end):
        total += values[rest]
    return total


@inline
def sum_of_squares(values: Array, start: int, end: int) -> float:
    """Return the sum of the squares of ``values[start:end]``."""
    at, lanes = signed(start), splat(0.0, LANES)
    while at + LANES <= signed(end):
        vector = widen(load(values, at, LANES))
        lanes = multiply_add(lanes, vector, vector)
        at += LANES
    total: float = lane_sum(lanes)
    for rest in span(at, end):
        total = fused(np.float64(values[rest]), values[rest], total)
    return total


@inline
def dot(left: Array, right: Array) -> float:
    """Return the dot product of ``left`` with as many values of ``right``."""
    at, lanes = 0, splat(0.0, WIDE)
    while at + WIDE <= left.size:
        lanes = multiply_add(lanes, widen(load(left, at, WIDE)), widen(load(right, at, WIDE)))
        at += WIDE
    total: float = lane_sum(lanes)
    for rest in span(at, left.size):
        total = fused(np.float64(left[rest]), right[rest], total)
    return total


@inline
def gather_dot(
    values: Array, indices: Array, start: int, end: int, table: Array, then: int
) -> float:
    """Return the sum of ``values[i] * table[indices[i]]`` over a range, for unsigned indices.

    It reads ahead, and near its end into the next range, which begins at ``then``.
    """
    at, lanes = signed(start), splat(0.0, LANES)
    ahead = min(signed(end) - at, AHEAD)
    while at + LANES <= signed(end):
        soon = at + ahead + (0 if at + ahead < signed(end) else signed(then) - signed(end))
        prefetch(values, soon)
        prefetch(indices, soon)
        others = widen(look_up(table, indices, at, LANES))
        lanes = multiply_add(lanes, widen(load(values, at, LANES)), others)
        at += LANES
    total: float = lane_sum(lanes)
    for rest in span(at, end):
        total = fused(np.float64(values[rest]), table[indices[rest]], total)
    return total
