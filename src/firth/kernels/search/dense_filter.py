"""Estimate every cosine between dense rows, in 16-bit integers.

Unit rows are rounded to int16 and packed in groups of `GROUP`: for each pair of columns, an int32
for each row of the group. One instruction then does twice the multiplications of a float32 one.
"""

from typing import NamedTuple

import numpy as np

from firth.kernels.compiler.intrinsics import VECTOR_BYTES
from firth.kernels.compiler.jit import Array, kernel, span, subroutine, unsigned
from firth.kernels.compiler.references import refer
from firth.kernels.compiler.simd import add_pair_products, high_halves, load, splat, store
from firth.kernels.search.candidate_generation import (
    LANES,
    Job,
    PairSink,
    Sides,
    TopSink,
    generate_candidates,
    stream_end,
)
from firth.kernels.search.scoring import Vectors

UNIT = 32767
GROUP = {64: 64, 32: 16, 16: 8}[VECTOR_BYTES]  # four rows of totals fill half of the registers
STRIDE = 4  # streamed rows that share each load of the lanes


class DenseFilter(NamedTuple):
    """Both sides, packed and padded with zero rows to whole blocks."""

    lanes: Array
    stream: Array
    n_pairs: int
    """Pairs of columns."""


@kernel
def pack_dense(vectors: Vectors, ids: Array, first: int, stop: int, out: Array) -> None:
    """Pack the rows ``ids[first:stop]`` into zeroed int16 of shape (groups, pairs, GROUP, 2)."""
    rows = vectors.csr
    for position in range(first, stop):
        group, lane = unsigned(position // GROUP), unsigned(position % GROUP)
        start, scale = rows.indptr[ids[position]], UNIT * vectors.scales[ids[position]]
        for column in span(0, rows.indptr[ids[position] + 1] - start):
            weight = np.rint(rows.data[unsigned(start) + column] * scale)
            out[group, column >> unsigned(1), lane, column & unsigned(1)] = weight


@kernel
def filter_dense(
    screen: DenseFilter, levels: Array, sides: Sides, job: Job, sink: TopSink | PairSink
) -> None:
    """Estimate and generate_candidates the pairs of one job. ``levels`` is scratch for a block by a block."""
    screen, sides, sink = refer(screen), refer(sides), refer(sink)
    for block in range(job.first_lane, job.stop_lane, LANES):
        for first in range(job.first_row, job.stop_row, LANES):
            stop = min(first + LANES, stream_end(sides, job, block))
            for lane in range(0, LANES, GROUP):
                for row in range(first, stop, STRIDE):
                    _multiply(screen, block + lane, row, levels[(row - first) * LANES + lane :])
            generate_candidates(sink, sides, block, first, stop, levels)


@subroutine
def _multiply(screen: DenseFilter, lane: int, row: int, levels: Array) -> None:
    """Write the levels of a group of lanes against `STRIDE` rows."""
    lanes = screen.lanes[lane * screen.n_pairs :]
    rows = screen.stream[(row - row % GROUP) * screen.n_pairs + row % GROUP :]
    first = second = third = fourth = splat(np.int32(-(2**31)), GROUP)  # the level of a zero
    for pair in range(screen.n_pairs):
        at = pair * GROUP
        panel = load(lanes, at, GROUP)
        first = add_pair_products(first, panel, splat(rows[unsigned(at)], GROUP))
        second = add_pair_products(second, panel, splat(rows[unsigned(at + 1)], GROUP))
        third = add_pair_products(third, panel, splat(rows[unsigned(at + 2)], GROUP))
        fourth = add_pair_products(fourth, panel, splat(rows[unsigned(at + 3)], GROUP))
    store(levels, 0, high_halves(first))
    store(levels, LANES, high_halves(second))
    store(levels, 2 * LANES, high_halves(third))
    store(levels, 3 * LANES, high_halves(fourth))
