"""Estimate every cosine between sparse rows, in 16-bit integers.

A few popular columns, the head, cause most multiplications. A block's cells in those columns are
laid out as a dense panel, and each streamed row is multiplied against it in vector registers. The
other columns, the tail, go through postings lists. Weights are uint16, or int16 if any is negative.
"""

from typing import NamedTuple

import numpy as np

from firth.kernels.compiler.intrinsics import prefetch
from firth.kernels.compiler.jit import Array, inline, kernel, signed, span, subroutine, unsigned
from firth.kernels.compiler.references import refer
from firth.kernels.compiler.simd import add, add_high_product, load, scale_even, splat, store
from firth.kernels.compiler.transposition import SIDE, move_square
from firth.kernels.csr import Csr, nonzeros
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

RUN = SIDE  # rows whose levels are sifted together, while they are in the nearest cache
STEP = 16  # postings copied at once
HALVES = 2 * STEP
QUEUE = 1024  # products that wait to be added


class Split(NamedTuple):
    """Unit rows as 16-bit weights, in screen order, with the head and the tail apart."""

    head: Csr
    tail: Csr


class SparseFilter(NamedTuple):
    """The rows that take turns in the lanes, and those that stream past them."""

    lanes: Split
    stream: Split
    zero: int
    """The level of a cosine of 0."""


class Workspace(NamedTuple):
    """One thread's scratch. The panel and the tile are zero between calls."""

    panel: Array
    """`LANES` weights for each head column."""
    tile: Array
    """For each lane, its sum in the tail with each streamed row of a job."""
    levels: Array
    """For each row of a run, `LANES` levels."""
    starts: Array
    """Where each tail column's postings start, and two more slots."""
    postings: Array
    """``weight, row`` for each tail cell of a job's streamed rows, and `STEP` more pairs."""
    walks: Array
    """``next posting | postings left | weight`` in an int64, for each tail cell of a lane."""
    queue: Array
    """``product, row`` for `QUEUE` postings, and `STEP` more pairs."""


@kernel
def measure_split(
    rows: Csr, ranks: Array, n_head: int, first: int, stop: int, sizes: Array
) -> None:
    """Count each row's cells in the head and in the tail. A column of rank -1 is in neither."""
    for row in range(first, stop):
        head = used = 0
        for at in nonzeros(rows, row):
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
    rows = vectors.csr
    for position in range(first, stop):
        scale = unit * vectors.scales[ids[position]]
        head, tail = out.head.indptr[position], out.tail.indptr[position]
        for at in nonzeros(rows, signed(ids[position])):
            rank, weight = ranks[rows.indices[at]], np.int32(rows.data[at] * scale)
            if rank < 0 or rows.data[at] == 0:
                continue
            if rank < n_head:
                out.head.indices[unsigned(head)], out.head.data[unsigned(head)] = rank, weight
                head += 1
            else:
                out.tail.indices[unsigned(tail)] = rank - n_head
                out.tail.data[unsigned(tail)] = weight
                tail += 1


@kernel
def filter_sparse(
    screen: SparseFilter, work: Workspace, sides: Sides, job: Job, sink: TopSink | PairSink
) -> None:
    """Estimate and generate_candidates the pairs of one job, whose rows have been through `index_tails`."""
    screen, work, sides, sink = refer(screen), refer(work), refer(sides), refer(sink)
    for block in range(job.first_lane, job.stop_lane, LANES):
        stop_lane, end = min(block + LANES, job.stop_lane), stream_end(sides, job, block)
        for position in range(block, stop_lane):
            _add_tail(screen, position, position - block, work)
        _write_panel(screen.lanes.head, block, stop_lane, work.panel, 1)
        for first in range(job.first_row, job.stop_row, RUN):
            stop = min(first + RUN, end)
            _take_tails(work, first - job.first_row)
            _add_heads(screen, work.panel, first, stop, work.levels)
            generate_candidates(sink, sides, block, first, stop, work.levels)
        _write_panel(screen.lanes.head, block, stop_lane, work.panel, 0)


@kernel
def index_tails(tail: Csr, first: int, stop: int, work: Workspace) -> None:
    """Sort the tail cells of some rows by column, into postings small enough to stay in cache."""
    starts, postings = work.starts, work.postings
    for column in span(0, starts.size):
        starts[column] = 0
    for at in span(tail.indptr[first], tail.indptr[stop]):
        starts[unsigned(tail.indices[at] + 2)] += 1
    total = 0
    for column in span(0, starts.size):
        total += starts[column]
        starts[column] = total
    for row in range(first, stop):
        for at in nonzeros(tail, row):
            column = unsigned(tail.indices[at] + 1)
            postings[unsigned(2 * starts[column])] = tail.data[at]
            postings[unsigned(2 * starts[column] + 1)] = row - first
            starts[column] += 1


@subroutine
def _add_tail(screen: SparseFilter, position: int, lane: int, work: Workspace) -> None:
    """Add one lane's products in the tail columns to the tile.

    Most postings lists are short, and a loop over each would mispredict its end. So the lists take
    turns, a vector of postings each, which is multiplied into a queue over the excess of the last.
    """
    tail, starts, postings, walks = screen.lanes.tail, work.starts, work.postings, work.walks
    n_walks = size = 0
    for cell in nonzeros(tail, position):
        column = tail.indices[cell]
        at, end = signed(starts[column]), signed(starts[unsigned(column + 1)])
        prefetch(postings, 2 * at)
        prefetch(postings, 2 * (at + STEP) - 1)
        walks[unsigned(n_walks)] = at << 32 | (end - at) << 16 | np.uint16(tail.data[cell])
        n_walks += at < end
    while n_walks:
        turn, n_walks = walks[:n_walks], 0
        for i in span(0, turn.size):
            walk = turn[i]
            at, left, weight = walk >> 32, walk >> 16 & 0xFFFF, tail.data.dtype.type(walk)
            prefetch(postings, 2 * (at + 2 * STEP) - 1)
            products = scale_even(load(postings, 2 * at, HALVES), splat(weight, HALVES))
            store(work.queue, 2 * size, products)
            size += min(STEP, left)
            walks[unsigned(n_walks)] = walk + (STEP << 32) - (STEP << 16)
            n_walks += left > STEP
            if size >= QUEUE:
                size = _flush_queue(screen, size, lane, work)
    _flush_queue(screen, size, lane, work)


@inline
def _flush_queue(screen: SparseFilter, size: int, lane: int, work: Workspace) -> int:
    trace = np.uint16(0 if screen.zero else 1)  # so that a level of 0 proves that no tails overlap
    queue, levels = work.queue, work.tile[lane * (work.tile.size // LANES) :]
    for at in span(0, size):
        row = queue[at + at + unsigned(1)]
        levels[row] = max(np.uint16(levels[row] + queue[at + at]), trace)
    return 0


@subroutine
def _take_tails(work: Workspace, row: int) -> None:
    """Start the levels of a run from the tile, which is by lane to keep its additions in cache."""
    stride = work.tile.size // LANES
    for lane in range(0, LANES, SIDE):
        move_square(work.tile, lane * stride + row, stride, work.levels, lane, LANES)


@subroutine
def _write_panel(head: Csr, first: int, stop: int, panel: Array, factor: int) -> None:
    """Lay out a block's head with a ``factor`` of 1, or wipe it again with 0."""
    for position in range(first, stop):
        for at in nonzeros(head, position):
            panel[unsigned(head.indices[at] * LANES + position - first)] = factor * head.data[at]


@subroutine
def _add_heads(screen: SparseFilter, panel: Array, first: int, stop: int, levels: Array) -> None:
    head, zero = screen.stream.head, splat(np.uint16(screen.zero), LANES)
    for row in range(first, stop):
        total = add(load(levels, (row - first) * LANES, LANES), zero)
        for at in nonzeros(head, row):
            lanes = load(panel, head.indices[at] * LANES, LANES)
            total = add_high_product(total, lanes, splat(head.data[at], LANES))
        store(levels, (row - first) * LANES, total)
