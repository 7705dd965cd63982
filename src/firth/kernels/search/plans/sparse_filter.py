"""The quantized filter for sparse rows: estimate every cosine in 16-bit integers.

Unit rows are rounded to uint16, or to int16 if any value is negative, and split into head and tail.
"""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import prefetch, refer
from firth.kernels.compiler.instructions.simd import add_high_product, load, splat, store
from firth.kernels.compiler.instructions.transposition import (
    PIECE_COLUMNS,
    PIECE_ROWS,
    transpose_piece,
)
from firth.kernels.compiler.jit import inline, kernel, signed, subroutine, unsigned
from firth.kernels.compiler.processor import VECTOR_BYTES
from firth.kernels.csr import Csr, nonzeros
from firth.kernels.search.tiled_join.candidate_generation import (
    Job,
    Sink,
    flush_pending,
    generate_candidates,
    stream_end,
)
from firth.kernels.search.tiled_join.head_tail import write_panel
from firth.kernels.search.tiled_join.tail_sums import Tails, add_tail
from firth.kernels.search.tiled_join.tiles import LANES, QuantizedTile, Sides

RUN = 32  # rows in a tile
AHEAD = 24  # nonzeros
CACHED_PANEL = 2048 * LANES  # values; with AVX2, a larger panel repays reading ahead


class SparseFilter(NamedTuple):
    """Both sides, and one thread's scratch. The panel is zero between calls."""

    lane_heads: Csr
    row_heads: Csr
    tails: Tails
    panel: Array
    sums: Array
    """For each lane, its sum in the tail with each row of the strip."""


@kernel
def filter_sparse(
    join: SparseFilter, tile: QuantizedTile, sides: Sides, job: Job, sink: Sink
) -> None:
    """Estimate the pairs of one job, whose rows are in the strip, and pass on the best."""
    join, tile, sides, sink = refer(join), refer(tile), refer(sides), refer(sink)
    stride = join.sums.size // LANES
    for block in range(job.first_lane, job.stop_lane, LANES):
        stop_lane, end = min(block + LANES, job.stop_lane), stream_end(sides, job, block)
        for position in range(block, block + LANES):
            sums = join.sums[(position - block) * stride :]
            for row in range(0, job.stop_row - job.first_row, RUN):  # this also brings them near
                store(sums, row, splat(np.uint16(tile.zero), RUN))
            if position < stop_lane:
                add_tail(join.tails, position, sums)
        write_panel(join.lane_heads, block, stop_lane, join.panel, 1)
        for first in range(job.first_row, end, RUN):
            stop = min(first + RUN, end)
            _take_tails(join.sums, stride, first - job.first_row, tile.values)
            _add_heads(join.row_heads, join.panel, first, stop, tile.values)
            generate_candidates(tile, sides, sink, block, first, stop)
        write_panel(join.lane_heads, block, stop_lane, join.panel, 0)
    flush_pending(tile, sides, sink)


@subroutine
def _add_heads(head: Csr, panel: Array, first: int, stop: int, values: Array) -> None:
    """The inner loop: multiply each nonzero of some rows by one column of all the lanes."""
    far = VECTOR_BYTES == 32 and panel.size > CACHED_PANEL
    if far and head.indptr[stop] + AHEAD <= head.indices.size:
        _multiply_rows(head, panel, first, stop, values, True)
    else:
        _multiply_rows(head, panel, first, stop, values, False)


@inline
def _multiply_rows(
    head: Csr, panel: Array, first: int, stop: int, values: Array, read_ahead: bool
) -> None:
    for row in range(first, stop):
        total = load(values, (row - first) * LANES, LANES)
        for at in nonzeros(head, row):
            if read_ahead:
                prefetch(panel, signed(head.indices[at + unsigned(AHEAD)]) * LANES)
            lanes = load(panel, signed(head.indices[at]) * LANES, LANES)
            total = add_high_product(total, lanes, splat(head.data[at], LANES))
        store(values, (row - first) * LANES, total)


@subroutine
def _take_tails(sums: Array, stride: int, row: int, values: Array) -> None:
    """Start a tile from the tails' sums, which lie by lane to keep their additions in cache."""
    for lane in range(0, LANES, PIECE_ROWS):
        at = lane * stride + row
        for column in range(0, RUN, PIECE_COLUMNS):
            transpose_piece(sums, at + column, stride, values, column * LANES + lane, LANES)
        for each in range(PIECE_ROWS):
            prefetch(sums, at + each * stride + RUN)
