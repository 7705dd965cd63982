"""Add up a quantized row's products with a strip of rows, through the strip's postings lists."""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import prefetch
from firth.kernels.compiler.instructions.simd import add, load, scale_even, splat, store
from firth.kernels.compiler.jit import inline, signed, span, subroutine, unsigned
from firth.kernels.csr import Csr, nonzeros
from firth.kernels.search.tiled_join.head_tail import Strip

STEP = 16  # postings multiplied at once
HALVES = 2 * STEP
LONG = 2 * STEP  # postings; a longer list takes longer steps
LONG_STEP = 4 * STEP
AHEAD = 24  # nonzeros
QUEUE = 1024  # products that wait to be added


class Tails(NamedTuple):
    """The tails of the lanes by row and those of a strip by column, with one thread's scratch."""

    lanes: Csr
    strip: Strip
    underflows: bool
    """Whether a product may round to 0. It then counts as 1, so a sum of 0 still proves none."""
    rounding: Array
    """``1, 0`` for `STEP` postings if products are rounded up, and ``0, 0`` if down."""
    cursors: Array
    """``next posting | postings left | value`` in an int64, for each nonzero of a lane's tail."""
    queue: Array
    """``product, row`` for `QUEUE` postings, and `LONG_STEP` more pairs."""
    queued_pairs: Array
    """The same memory, as uint32."""


@subroutine
def add_tail(tails: Tails, position: int, sums: Array) -> None:
    """Add one lane's products to its uint16 sum with each row of the strip."""
    tail, cursors = tails.lanes, tails.cursors
    starts, postings = tails.strip.starts, tails.strip.postings
    n_short, first_long, last = 0, cursors.size, unsigned(max(tail.indices.size - 1, 0))
    for nonzero in nonzeros(tail, position):
        column = tail.indices[nonzero]
        prefetch(starts, tail.indices[min(nonzero + unsigned(AHEAD), last)])
        at, end = signed(starts[column]), signed(starts[unsigned(column + 1)])
        prefetch(postings, 2 * at)
        prefetch(postings, 2 * (at + STEP) - 1)
        cursor = at << 32 | (end - at) << 16 | signed(tail.data[nonzero]) & 0xFFFF
        cursors[unsigned(n_short)] = cursors[unsigned(first_long - 1)] = cursor
        n_short += (at < end) & (end - at <= LONG)
        first_long -= end - at > LONG
    size = _take_turns(tails, cursors[:n_short], STEP, 0, sums)
    size = _take_turns(tails, cursors[first_long:], LONG_STEP, size, sums)
    _flush_queue(tails, size, sums)


@inline
def _take_turns(tails: Tails, cursors: Array, step: int, size: int, sums: Array) -> int:
    """Multiply some lists into the queue, which holds ``size`` products. Return its new size.

    A loop over each list would mispredict its end. So the lists take turns, ``step`` postings
    each, which are written over the excess of the last.
    """
    postings, queue, n_lists = tails.strip.postings, tails.queue, cursors.size
    rounding = load(tails.rounding, 0, HALVES)
    while n_lists:
        turn, n_lists = cursors[:n_lists], 0
        for i in span(0, turn.size):
            cursor = turn[i]
            at, left = cursor >> 32, cursor >> 16 & 0xFFFF
            factors = splat(tails.lanes.data.dtype.type(cursor), HALVES)
            for part in range(0, step, STEP):
                prefetch(postings, 2 * (at + step + part + STEP) - 1)
                products = scale_even(load(postings, 2 * (at + part), HALVES), factors)
                store(queue, 2 * (size + part), add(products, rounding))
            size += min(step, left)
            cursors[unsigned(n_lists)] = cursor + (step << 32) - (step << 16)
            n_lists += left > step
            if size >= QUEUE:
                size = _flush_queue(tails, size, sums)
    return size


@inline
def _flush_queue(tails: Tails, size: int, sums: Array) -> int:
    queue, pairs = tails.queue, tails.queued_pairs
    if tails.underflows:
        for at in span(0, size):
            row = unsigned(queue[at + at + unsigned(1)])
            sums[row] = max(np.uint16(sums[row] + queue[at + at]), np.uint16(1))
    else:
        for at in span(0, size):
            sums[unsigned(pairs[at] >> 16)] += np.uint16(pairs[at])
    return 0
