"""A tiled join of sparse rows in float64, which needs no rescoring.

It multiplies more slowly than the quantized filter, and wins where many pairs would have to be
rescored: for a large k, for long rows, and for scores that lie close together.
"""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import prefetch, refer
from firth.kernels.compiler.instructions.simd import load, multiply_add, splat, store, widen
from firth.kernels.compiler.jit import kernel, signed, span, subroutine, unsigned
from firth.kernels.compiler.processor import VECTOR_BYTES
from firth.kernels.csr import Csr, nonzeros
from firth.kernels.search.tiled_join.candidate_generation import (
    Job,
    Sink,
    flush_pending,
    generate_candidates,
    stream_end,
)
from firth.kernels.search.tiled_join.head_tail import Split, Strip, write_panel
from firth.kernels.search.tiled_join.tiles import LANES, ExactTile, Sides

RUN = 32  # rows in a tile
WIDTH = VECTOR_BYTES  # lanes whose sums fill eight registers


class ExactJoin(NamedTuple):
    """Both sides, and one thread's scratch. The panel and the tails are zero between calls."""

    lanes: Split
    stream: Split
    strip: Strip
    panel: Array
    tails: Array
    """For each lane, its float64 sum in the tail with each row of the strip."""


@kernel
def join_exactly(join: ExactJoin, tile: ExactTile, sides: Sides, job: Job, sink: Sink) -> None:
    """Multiply the pairs of one job, whose rows are in the strip, and pass on the best."""
    join, tile, sides, sink = refer(join), refer(tile), refer(sides), refer(sink)
    stride = join.tails.size // LANES
    for block in range(job.first_lane, job.stop_lane, LANES):
        stop_lane, end = min(block + LANES, job.stop_lane), stream_end(sides, job, block)
        for position in range(block, stop_lane):
            _add_tail(
                join.lanes.tail, position, join.strip, join.tails[(position - block) * stride :]
            )
        write_panel(join.lanes.head, block, stop_lane, join.panel, 1)
        for first in range(job.first_row, job.stop_row, RUN):
            stop = min(first + RUN, end)
            _take_tails(join.tails[first - job.first_row :], stride, tile.values)
            _add_heads(join.stream.head, join.panel, first, stop, tile.values)
            generate_candidates(tile, sides, sink, block, first, stop)
        write_panel(join.lanes.head, block, stop_lane, join.panel, 0)
    flush_pending(tile, sides, sink)


@subroutine
def _add_heads(head: Csr, panel: Array, first: int, stop: int, values: Array) -> None:
    """The inner loop: multiply each nonzero of some rows by one column of the lanes."""
    for lane in range(0, LANES, WIDTH):
        for row in range(first, stop):
            total = load(values, (row - first) * LANES + lane, WIDTH)
            for at in nonzeros(head, row):
                lanes = widen(load(panel, signed(head.indices[at]) * LANES + lane, WIDTH))
                total = multiply_add(total, lanes, splat(np.float64(head.data[at]), WIDTH))
            store(values, (row - first) * LANES + lane, total)


@subroutine
def _add_tail(tail: Csr, position: int, strip: Strip, sums: Array) -> None:
    """Add up one lane's products in the tail columns."""
    starts, postings, last = strip.starts, strip.postings, unsigned(tail.indices.size - 1)
    for nonzero in nonzeros(tail, position):
        soon = 2 * signed(starts[tail.indices[min(nonzero + unsigned(4), last)]])
        for ahead in (0, 15, 31):
            prefetch(postings, soon + ahead)
        column, value = tail.indices[nonzero], np.float64(tail.data[nonzero])
        for at in span(starts[column], starts[unsigned(column + 1)]):
            sums[strip.rows[at + at + unsigned(1)]] += value * postings[at + at]


@subroutine
def _take_tails(tails: Array, stride: int, values: Array) -> None:
    """Start a tile from the tails' sums, which lie by lane to keep their additions in cache."""
    for lane in range(LANES):
        for ahead in range(RUN, 2 * RUN, 8):
            prefetch(tails, lane * stride + ahead)
        for row in range(RUN):
            values[unsigned(row * LANES + lane)] = tails[unsigned(lane * stride + row)]
        store(tails, lane * stride, splat(0.0, RUN))
