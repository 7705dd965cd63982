"""Blocked postings: where nearby rows share a column, their postings become one dense vector.

Rows are sorted by their commonest columns, so that most postings of those columns lie close.
"""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.simd import add, add_high_product, load, splat, store
from firth.kernels.compiler.jit import inline, kernel, signed, span, subroutine, unsigned
from firth.kernels.csr import Csr, nonzeros
from firth.kernels.search.tiled_join.head_tail import Strip
from firth.kernels.search.tiled_join.tail_sums import Tails

WIDTH = 32  # rows in a vector
FEWEST = 3  # postings; fewer are added sooner one by one
LISTED = 32  # vectors listed at once
MOST_VECTORS = 2**16 - LISTED  # so that their numbers fit 16 bits
LARGE = 256  # the product of two such values does not round to 0
KEY_BITS = 12
LAST_RANK = (1 << KEY_BITS) - 1


class PostingVectors(NamedTuple):
    """One thread's vectors for the first few columns of a strip."""

    starts: Array
    """Where each of those columns' vectors start, and last their end."""
    rows: Array
    """The first row of each vector. There is room for each column to cover the strip."""
    values: Array
    queue: Array
    """``factor | vector`` in a uint32, for all the vectors and `LISTED` more."""
    steps: Array
    """The numbers up to `LISTED`, as uint32."""


@kernel
def key_by_commonest(rows: Csr, ranks: Array, first: int, stop: int, keys: Array) -> None:
    """Write for each row its five lowest ranks, as the digits of one number."""
    for row in range(first, stop):
        a = b = c = d = e = unsigned(LAST_RANK)
        for at in nonzeros(rows, row):
            rank = unsigned(signed(ranks[rows.indices[at]]))
            e = min(e, max(d, rank))
            d = min(d, max(c, rank))
            c = min(c, max(b, rank))
            b = min(b, max(a, rank))
            a = min(a, rank)
        key = 0
        for digit in (a, b, c, d, e):
            key = key << KEY_BITS | signed(digit)
        keys[row] = key


@kernel
def block_postings(strip: Strip, underflows: bool, out: PostingVectors) -> None:
    """Move the postings that lie close into vectors, but no small ones if ``underflows``.

    It works backward, so that the lists which are left close up against those of later columns.
    """
    starts, postings, n_columns = strip.starts, strip.postings, out.starts.size - 1
    stop = kept = signed(starts[n_columns])
    vector = out.starts[n_columns] = out.rows.size
    for column in range(n_columns - 1, -1, -1):
        while stop > starts[column]:
            first_row, at, large = postings[2 * stop - 1] // WIDTH * WIDTH, stop, True
            while at > starts[column] and postings[2 * at - 1] >= first_row:
                at -= 1
                large &= not underflows or postings[2 * at] >= LARGE
            if stop - at >= FEWEST and large:
                vector -= 1
                out.rows[vector], values = first_row, out.values[vector * WIDTH :]
                store(values, 0, splat(values.dtype.type(0), WIDTH))
                for moved in range(at, stop):
                    values[postings[2 * moved + 1] - first_row] = postings[2 * moved]
            else:
                for half in range(1, 2 * (stop - at) + 1):
                    postings[2 * kept - half] = postings[2 * stop - half]
                kept -= stop - at
            stop = at
        starts[column], out.starts[column] = kept, vector


@subroutine
def add_vectors(tails: Tails, position: int, vectors: PostingVectors, sums: Array) -> None:
    """Add one lane's products with the vectors to its uint16 sum with each row of the strip.

    The vectors are listed first, `LISTED` at a time, since a loop for each column would mispredict.
    """
    lanes, starts, queue, size = tails.lanes, vectors.starts, vectors.queue, 0
    last, steps = unsigned(starts.size - 1), load(vectors.steps, 0, LISTED)
    for nonzero in nonzeros(lanes, position):
        column, factor = unsigned(lanes.indices[nonzero]), signed(lanes.data[nonzero]) & 0xFFFF
        at, end = signed(starts[min(column, last)]), signed(starts[min(column + unsigned(1), last)])
        while True:
            store(queue, size, add(steps, splat(np.uint32(factor << 16 | at), LISTED)))
            size, at = size + min(end - at, LISTED), at + LISTED
            if at >= end:
                break
    rows, values = vectors.rows, vectors.values
    for i in span(0, size):
        at = signed(queue[i] & 0xFFFF)
        factors = splat(values.dtype.type(queue[i] >> 16), WIDTH)
        row, vector = signed(rows[unsigned(at)]), load(values, at * WIDTH, WIDTH)
        store(sums, row, add_high_product(load(sums, row, WIDTH), vector, factors))
    if tails.underflows:
        for listed in queue[:size]:
            if listed >> 16 < LARGE:
                _leave_trace(values[(listed & 0xFFFF) * WIDTH :], sums[rows[listed & 0xFFFF] :])


@inline
def _leave_trace(vector: Array, sums: Array) -> None:
    for at in span(0, WIDTH):
        sums[at] = max(sums[at], np.uint16(vector[at] != 0))
