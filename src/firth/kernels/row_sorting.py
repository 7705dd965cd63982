"""Sort the cells of each row by column.

A radix sort takes many rows at once, by column and then by row, so that no branch follows a row's
length or the order of its cells.
"""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.jit import kernel, span, unsigned
from firth.kernels.csr import Csr, nonzeros


class RadixScratch(NamedTuple):
    """One thread's room for the rows of one call."""

    keys: Array
    """With ``spare``, a uint64 for each cell: ``column | position``."""
    spare: Array
    owners: Array
    """A uint32 for each cell: its row."""
    counts: Array
    """An int64 for each value of a digit, and at least one for each row."""


@kernel
def sort_rows(
    rows: Csr, first: int, stop: int, n_digits: int, bits: int, scratch: RadixScratch, out: Csr
) -> None:
    """Copy some rows, of under 2**32 cells, sorted. Columns have ``n_digits`` of so many bits."""
    keys, spare, owners, counts = scratch.keys, scratch.spare, scratch.owners, scratch.counts
    start, size = unsigned(rows.indptr[first]), rows.indptr[stop] - rows.indptr[first]
    for row in range(first, stop):
        for at in nonzeros(rows, row):
            keys[at - start] = unsigned(rows.indices[at]) << unsigned(32) | at - start
            owners[at - start] = row - first
    mask = unsigned((1 << bits) - 1)
    for digit in range(n_digits):
        shift, total = unsigned(32 + digit * bits), 0
        for value in span(0, 1 << bits):
            counts[value] = 0
        for at in span(0, size):
            counts[keys[at] >> shift & mask] += 1
        for value in span(0, 1 << bits):
            counts[value], total = total, total + counts[value]
        for at in span(0, size):
            value = keys[at] >> shift & mask
            spare[unsigned(counts[value])] = keys[at]
            counts[value] += 1
        keys, spare = spare, keys
    for row in range(first, stop):
        counts[row - first] = rows.indptr[row]
    for at in span(0, size):
        position = keys[at] & unsigned(2**32 - 1)
        to = unsigned(counts[owners[position]])
        out.indices[to], out.data[to] = keys[at] >> unsigned(32), rows.data[start + position]
        counts[owners[position]] += 1
