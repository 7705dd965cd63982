"""The quantized filter for dense rows: estimate every cosine in 16-bit integers.

Unit rows are rounded to int16 and packed in groups of `GROUP`: for each pair of columns, an int32
for each row of the group. One instruction then does twice the multiplications of a float32 one.
"""

import math
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.intrinsics import refer
from firth.kernels.compiler.jit import kernel, span, subroutine, unsigned
from firth.kernels.compiler.processor import VECTOR_BYTES
from firth.kernels.compiler.simd import add_pair_products, high_halves, load, splat, store
from firth.kernels.search.tiled_join.candidate_generation import (
    Job,
    Sink,
    flush_pending,
    generate_candidates,
    stream_end,
)
from firth.kernels.search.tiled_join.tiles import LANES, QuantizedTile, Sides
from firth.kernels.sums import dot, sum_of_squares

UNIT = 32767
GROUP = {64: 64, 32: 16, 16: 8}[VECTOR_BYTES]  # four rows of totals fill half of the registers
STRIDE = 4  # streamed rows that share each load of the lanes


class Packed(NamedTuple):
    """Unit rows less a common centre, scaled back to length `UNIT`, and padded to whole blocks.

    Rows that all point the same way keep their differences in 16 bits only without their centre.
    """

    values: Array
    centre: Array
    offsets: Array
    """With ``spreads``, what restores a cosine, as `Quantized` describes."""
    spreads: Array


class DenseFilter(NamedTuple):
    """The packed values of both sides, as int32."""

    lanes: Array
    stream: Array
    n_pairs: int
    """Pairs of columns."""


@kernel
def pack_dense(
    table: Array, lengths: Array, ids: Array, first: int, stop: int, residual: Array, out: Packed
) -> None:
    """Pack the rows ``ids[first:stop]`` into zeroed int16 of shape (groups, pairs, GROUP, 2).

    ``residual`` is scratch for one row.
    """
    half = dot(out.centre, out.centre) / 2
    for position in range(first, stop):
        row, scale = table[ids[position]], 1 / lengths[ids[position]]
        for column in span(0, row.size):
            residual[column] = row[column] * scale - out.centre[column]
        spread = math.sqrt(sum_of_squares(residual, 0, row.size))
        out.offsets[position], out.spreads[position] = dot(residual, out.centre) + half, spread
        group, lane = unsigned(position // GROUP), unsigned(position % GROUP)
        unit = UNIT / spread if spread > 1e-100 else 0.0
        for column in span(0, row.size):
            value = np.rint(residual[column] * unit)
            out.values[group, column >> unsigned(1), lane, column & unsigned(1)] = value


@kernel
def filter_dense(
    join: DenseFilter, tile: QuantizedTile, sides: Sides, job: Job, sink: Sink
) -> None:
    """Estimate the pairs of one job, a block by a block, and pass on the best."""
    join, tile, sides, sink = refer(join), refer(tile), refer(sides), refer(sink)
    for block in range(job.first_lane, job.stop_lane, LANES):
        for first in range(job.first_row, stream_end(sides, job, block), LANES):
            stop = min(first + LANES, job.stop_row)
            for lane in range(0, LANES, GROUP):
                for row in range(first, stop, STRIDE):
                    _multiply(join, block + lane, row, tile.values[(row - first) * LANES + lane :])
            generate_candidates(tile, sides, sink, block, first, stop)
    flush_pending(tile, sides, sink)


@subroutine
def _multiply(join: DenseFilter, lane: int, row: int, out: Array) -> None:
    """The inner loop: write the quantized cosines of a group of lanes with `STRIDE` rows."""
    lanes = join.lanes[lane * join.n_pairs :]
    rows = join.stream[(row - row % GROUP) * join.n_pairs + row % GROUP :]
    first = second = third = fourth = splat(np.int32(-(2**31)), GROUP)  # stands for a cosine of 0
    for pair in range(join.n_pairs):
        at = pair * GROUP
        panel = load(lanes, at, GROUP)
        first = add_pair_products(first, panel, splat(rows[unsigned(at)], GROUP))
        second = add_pair_products(second, panel, splat(rows[unsigned(at + 1)], GROUP))
        third = add_pair_products(third, panel, splat(rows[unsigned(at + 2)], GROUP))
        fourth = add_pair_products(fourth, panel, splat(rows[unsigned(at + 3)], GROUP))
    store(out, 0, high_halves(first))
    store(out, LANES, high_halves(second))
    store(out, 2 * LANES, high_halves(third))
    store(out, 3 * LANES, high_halves(fourth))
