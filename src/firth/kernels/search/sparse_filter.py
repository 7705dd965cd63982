"""The quantized filter for sparse rows: estimate every cosine in 16-bit integers.

Unit rows are rounded to uint16, or to int16 if any value is negative, and split into head and tail.
"""

from typing import NamedTuple

import numpy as np

from firth.kernels.compiler.intrinsics import prefetch
from firth.kernels.compiler.jit import Array, inline, kernel, signed, span, subroutine, unsigned
from firth.kernels.compiler.references import refer
from firth.kernels.compiler.simd import add, add_high_product, load, scale_even, splat, store
from firth.kernels.compiler.transposition import SIDE, move_square
from firth.kernels.csr import Csr, nonzeros
from firth.kernels.search.candidate_generation import Job, Sink, generate_candidates, stream_end
from firth.kernels.search.head_tail import Split, Strip, write_panel
from firth.kernels.search.tiles import LANES, QuantizedTile, Sides

RUN = SIDE  # rows in a tile
STEP = 16  # postings multiplied at once
HALVES = 2 * STEP
QUEUE = 1024  # products that wait to be added


class SparseFilter(NamedTuple):
    """Both sides, and one thread's scratch. The panel and the tails are zero between calls."""

    lanes: Split
    stream: Split
    strip: Strip
    panel: Array
    tails: Array
    """For each lane, its sum in the tail with each row of the strip."""
    cursors: Array
    """``next posting | postings left | value`` in an int64, for each nonzero of a lane's tail."""
    queue: Array
    """``product, row`` for `QUEUE` postings, and `STEP` more pairs."""


@kernel
def filter_sparse(
    join: SparseFilter, tile: QuantizedTile, sides: Sides, job: Job, sink: Sink
) -> None:
    """Estimate the pairs of one job, whose rows are in the strip, and pass on the best."""
    join, tile, sides, sink = refer(join), refer(tile), refer(sides), refer(sink)
    for block in range(job.first_lane, job.stop_lane, LANES):
        stop_lane, end = min(block + LANES, job.stop_lane), stream_end(sides, job, block)
        for position in range(block, stop_lane):
            _add_tail(join, tile.zero, position, position - block)
        write_panel(join.lanes.head, block, stop_lane, join.panel, 1)
        for first in range(job.first_row, job.stop_row, RUN):
            stop = min(first + RUN, end)
            _take_tails(join.tails, first - job.first_row, tile.values)
            _add_heads(join.stream.head, join.panel, first, stop, tile)
            generate_candidates(tile, sides, sink, block, first, stop)
        write_panel(join.lanes.head, block, stop_lane, join.panel, 0)


@subroutine
def _add_heads(head: Csr, panel: Array, first: int, stop: int, tile: QuantizedTile) -> None:
    """The inner loop: multiply each nonzero of some rows by one column of all the lanes."""
    values, zero = tile.values, splat(np.uint16(tile.zero), LANES)
    for row in range(first, stop):
        total = add(load(values, (row - first) * LANES, LANES), zero)
        for at in nonzeros(head, row):
            lanes = load(panel, signed(head.indices[at]) * LANES, LANES)
            total = add_high_product(total, lanes, splat(head.data[at], LANES))
        store(values, (row - first) * LANES, total)


@subroutine
def _add_tail(join: SparseFilter, zero: int, position: int, lane: int) -> None:
    """Add up one lane's products in the tail columns.

    Most postings lists are short, and a loop over each would mispredict its end. So the lists take
    turns, a vector of postings each, which is multiplied into a queue over the excess of the last.
    """
    tail, cursors, queue = join.lanes.tail, join.cursors, join.queue
    starts, postings = join.strip.starts, join.strip.postings
    sums = join.tails[lane * (join.tails.size // LANES) :]
    trace = np.uint16(0 if zero else 1)  # so that a sum of 0 proves that no tails overlap
    n_lists = size = 0
    for nonzero in nonzeros(tail, position):
        column = tail.indices[nonzero]
        at, end = signed(starts[column]), signed(starts[unsigned(column + 1)])
        prefetch(postings, 2 * at)
        prefetch(postings, 2 * (at + STEP) - 1)
        cursors[unsigned(n_lists)] = (
            at << 32 | (end - at) << 16 | signed(tail.data[nonzero]) & 0xFFFF
        )
        n_lists += at < end
    while n_lists:
        turn, n_lists = cursors[:n_lists], 0
        for i in span(0, turn.size):
            cursor = turn[i]
            at, left, value = cursor >> 32, cursor >> 16 & 0xFFFF, tail.data.dtype.type(cursor)
            prefetch(postings, 2 * (at + 2 * STEP) - 1)
            store(queue, 2 * size, scale_even(load(postings, 2 * at, HALVES), splat(value, HALVES)))
            size += min(STEP, left)
            cursors[unsigned(n_lists)] = cursor + (STEP << 32) - (STEP << 16)
            n_lists += left > STEP
            if size >= QUEUE:
                size = _flush_queue(queue, size, sums, trace)
    _flush_queue(queue, size, sums, trace)


@inline
def _flush_queue(queue: Array, size: int, sums: Array, trace: np.uint16) -> int:
    for at in span(0, size):
        row = unsigned(np.uint16(queue[at + at + unsigned(1)]))
        sums[row] = max(np.uint16(sums[row] + np.uint16(queue[at + at])), trace)
    return 0


@subroutine
def _take_tails(tails: Array, row: int, values: Array) -> None:
    """Start a tile from the tails' sums, which lie by lane to keep their additions in cache."""
    stride = tails.size // LANES
    for lane in range(0, LANES, SIDE):
        move_square(tails, lane * stride + row, stride, values, lane, LANES)
