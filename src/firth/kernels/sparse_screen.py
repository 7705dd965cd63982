"""Estimate every cosine between sparse rows, in 16-bit integers.

A few popular columns, the head, cause most multiplications. A block's cells in those columns are
laid out as a dense panel, and each streamed row is multiplied against it in vector registers. The
other columns, the tail, go through postings lists. Weights are uint16, or int16 if any is negative.
"""

from typing import NamedTuple

import numpy as np

from firth.kernels.exact import Vectors
from firth.kernels.jit import Array, kernel, signed, span, subroutine, unsigned
from firth.kernels.machine import prefetch
from firth.kernels.references import refer
from firth.kernels.rows import Rows, cells
from firth.kernels.sifting import LANES, Job, PairSink, Sides, TopSink, sift, stream_end
from firth.kernels.simd import add, add_high_product, load, splat, store

RUN = 32  # rows whose levels are sifted together, while they are in the nearest cache


class Split(NamedTuple):
    """Unit rows as 16-bit weights, in screen order, with the head and the tail apart."""

    head: Rows
    tail: Rows


class SparseScreen(NamedTuple):
    """The rows that take turns in the lanes, and the head and tail postings of the stream."""

    lanes: Split
    stream: Rows
    postings: Rows
    zero: int
    """The level of a cosine of 0."""


class Workspace(NamedTuple):
    """One thread's scratch. The panel and the tile are zero between calls."""

    panel: Array
    """`LANES` weights for each head column."""
    tile: Array
    """`LANES` levels for each of a stretch of streamed rows."""
    cursors: Array
    """How far each tail cell of a block has come in its postings."""


@kernel
def measure_split(
    rows: Rows, ranks: Array, n_head: int, first: int, stop: int, sizes: Array
) -> None:
    """Count each row's cells in the head and in the tail. A column of rank -1 is in neither."""
    for row in range(first, stop):
        head = used = 0
        for at in cells(rows, row):
            rank = ranks[rows.indices[at]] if rows.data[at] != 0 else -1
            used += rank >= 0
            head += unsigned(rank) < unsigned(n_head)
        sizes[0, row], sizes[1, row] = head, used - head


@kernel
def fill_split(
    vectors: Vectors,
    ids: Array,
    ranks: Array,
    n_head: int,
    unit: float,
    first: int,
    stop: int,
    out: Split,
) -> None:
    """Write the rows ``ids[first:stop]``, scaled to length ``unit`` and rounded toward zero."""
    rows = vectors.rows
    for position in range(first, stop):
        scale = unit * vectors.scales[ids[position]]
        head, tail = out.head.indptr[position], out.tail.indptr[position]
        for at in cells(rows, signed(ids[position])):
            rank, weight = ranks[rows.indices[at]], np.int32(rows.data[at] * scale)
            if rank < 0 or rows.data[at] == 0:
                continue
            if rank < n_head:
                out.head.indices[unsigned(head)], out.head.data[unsigned(head)] = rank, weight
                head += 1
            else:  # a weight of 0 would drop out of the postings, and hide that two rows overlap
                out.tail.indices[unsigned(tail)] = rank - n_head
                out.tail.data[unsigned(tail)] = weight + (weight == 0)
                tail += 1


@kernel
def screen_sparse(
    screen: SparseScreen, work: Workspace, sides: Sides, job: Job, sink: TopSink | PairSink
) -> None:
    """Estimate and sift the pairs of one job."""
    screen, work, sides, sink = refer(screen), refer(work), refer(sides), refer(sink)
    tile_rows = work.tile.size // LANES
    for block in range(job.stop_lane - 1 - (job.stop_lane - 1) % LANES, job.first_lane - 1, -LANES):
        stop_lane, end = min(block + LANES, job.stop_lane), stream_end(sides, job, block)
        _open_block(screen, work, block, stop_lane, job.first_row)
        for tile in range(job.first_row, end, tile_rows):
            tile_end = min(tile + tile_rows, end)
            _add_tails(screen, work, block, stop_lane, tile, tile_end)
            for first in range(tile, tile_end, RUN):
                stop, levels = min(first + RUN, tile_end), work.tile[(first - tile) * LANES :]
                _add_heads(screen, work.panel, first, stop, levels)
                sift(sink, sides, block, first, stop, levels)
                for at in span(0, (stop - first) * LANES):
                    levels[at] = 0
        _clear_panel(screen.lanes.head, work.panel, block, stop_lane)


@subroutine
def _open_block(
    screen: SparseScreen, work: Workspace, first: int, stop: int, first_row: int
) -> None:
    """Fill the panel, and set each cursor to the first posting at or after ``first_row``."""
    head, tail, postings = screen.lanes.head, screen.lanes.tail, screen.postings
    for position in range(first, stop):
        for at in cells(head, position):
            work.panel[unsigned(head.indices[at] * LANES + position - first)] = head.data[at]
    for cell in span(tail.indptr[first], tail.indptr[stop]):
        low, high = postings.indptr[tail.indices[cell]], postings.indptr[tail.indices[cell] + 1]
        while first_row and low < high:
            middle = (low + high) // 2
            low, high = (
                (middle + 1, high) if postings.indices[middle] < first_row else (low, middle)
            )
        cursor = signed(cell) - tail.indptr[first]
        work.cursors[cursor, 0] = low
        work.cursors[cursor, 1] = postings.indptr[tail.indices[cell] + 1]


@subroutine
def _clear_panel(head: Rows, panel: Array, first: int, stop: int) -> None:
    for position in range(first, stop):
        for at in cells(head, position):
            panel[unsigned(head.indices[at] * LANES + position - first)] = 0


@subroutine
def _add_tails(
    screen: SparseScreen, work: Workspace, first: int, stop: int, tile: int, end: int
) -> None:
    tail, postings, cursors = screen.lanes.tail, screen.postings, work.cursors
    trace = 0 if screen.zero else 1  # so that a level of 0 proves that two tails do not overlap
    for position in range(first, stop):
        origin = position - first - tile * LANES
        for cell in cells(tail, position):
            cursor = cell - unsigned(tail.indptr[first])
            ahead = cursors[cursor + unsigned(8), 0]
            prefetch(postings.indices, ahead)
            prefetch(postings.data, ahead)
            at, last, weight = (
                unsigned(cursors[cursor, 0]),
                unsigned(cursors[cursor, 1]),
                signed(tail.data[cell]),
            )
            while at < last and postings.indices[at] < end:
                slot = unsigned(origin + postings.indices[at] * LANES)
                work.tile[slot] = max(
                    np.uint16(work.tile[slot] + (weight * postings.data[at] >> 16)),
                    np.uint16(trace),
                )
                at += unsigned(1)
            cursors[cursor, 0] = at


@subroutine
def _add_heads(screen: SparseScreen, panel: Array, first: int, stop: int, levels: Array) -> None:
    stream = screen.stream
    for row in range(first, stop):
        total = load(levels, (row - first) * LANES, LANES)
        for at in cells(stream, row):
            lanes = load(panel, stream.indices[at] * LANES, LANES)
            total = add_high_product(total, lanes, splat(stream.data[at], LANES))
        store(levels, (row - first) * LANES, add(total, splat(np.uint16(screen.zero), LANES)))
