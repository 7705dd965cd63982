"""Split sparse rows into a head and a tail, for a tiled join.

A few popular columns, the *head*, cause most multiplications. A block's values in those columns are
laid out as a dense panel, and each streamed row is multiplied against it in vector registers. The
other columns, the *tail*, go through postings lists.
"""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.jit import kernel, signed, span, subroutine, unsigned
from firth.kernels.csr import Csr, nonzeros
from firth.kernels.search.tiled_join.tiles import LANES


class Split(NamedTuple):
    """Rows in the order of a join, with the head and the tail apart."""

    head: Csr
    tail: Csr


class Strip(NamedTuple):
    """One thread's postings lists for the tails of some streamed rows, which stay in cache."""

    starts: Array
    """Where each tail column's postings start, and two more slots."""
    postings: Array
    """``value, row`` for each posting, and some to spare."""
    rows: Array
    """The same memory, as unsigned integers."""


@kernel
def measure_split(
    rows: Csr, ranks: Array, n_head: int, first: int, stop: int, sizes: Array
) -> None:
    """Count each row's nonzeros in the head and in the tail. A column of rank -1 is in neither."""
    for row in range(first, stop):
        head = used = 0
        for at in nonzeros(rows, row):
            rank = ranks[rows.indices[at]] if rows.data[at] != 0 else -1
            used += rank >= 0
            head += unsigned(rank) < unsigned(n_head)
        sizes[0, row], sizes[1, row] = head, used - head


@kernel
def fill_split(
    rows: Csr,
    scales: Array,
    ids: Array,
    ranks: Array,
    n_head: int,
    first: int,
    stop: int,
    out: Split,
) -> None:
    """Write the rows ``ids[first:stop]``, each times its scale. Integers round toward zero."""
    for position in range(first, stop):
        scale = scales[position]
        head, tail = out.head.indptr[position], out.tail.indptr[position]
        for at in nonzeros(rows, signed(ids[position])):
            rank, weight = ranks[rows.indices[at]], rows.data[at] * scale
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
def index_tails(tail: Csr, first: int, stop: int, strip: Strip) -> None:
    """Sort the tails of some rows by column. The rows are numbered from 0."""
    starts, postings = strip.starts, strip.postings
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
            strip.rows[unsigned(2 * starts[column] + 1)] = row - first
            starts[column] += 1


@subroutine
def write_panel(head: Csr, first: int, stop: int, panel: Array, factor: int) -> None:
    """Lay out a block's head, `LANES` to a column, with a ``factor`` of 1. Or wipe it with 0."""
    for position in range(first, stop):
        for at in nonzeros(head, position):
            panel[unsigned(signed(head.indices[at]) * LANES + position - first)] = (
                factor * head.data[at]
            )
