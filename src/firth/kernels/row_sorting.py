"""Sort the cells of each row by column.

A radix sort takes many rows at once, by column and then by row, so that no branch follows a row's
length or the order of its cells.
"""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.jit import kernel, span, unsigned
from firth.kernels.csr import Csr, nonzeros

DIGITS = 3  # of a column, at most


class RadixScratch(NamedTuple):
    """One thread's room for the rows of one call."""

    keys: Array
    """With ``spare``, a uint64 for each cell: ``column | position``."""
    spare: Array
    owners: Array
    """A uint32 for each cell: its row."""
    counts: Array
    """An int64 for each value of `DIGITS` digits, and at least one for each row."""


@kernel
def sort_rows(
    rows: Csr, first: int, stop: int, n_digits: int, bits: int, scratch: RadixScratch, out: Csr
) -> None:
    """Copy some rows, of under 2**32 cells, sorted. Columns have ``n_digits`` of so many bits."""
    keys, spare, owners, counts = scratch.keys, scratch.spare, scratch.owners, scratch.counts
    start, size = unsigned(rows.indptr[first]), rows.indptr[stop] - rows.indptr[first]
    mask, width = unsigned((1 << bits) - 1), unsigned(1 << bits)
    for value in span(0, DIGITS << bits):
        counts[value] = 0
    for row in range(first, stop):
        for at in nonzeros(rows, row):
            column = unsigned(rows.indices[at])
            keys[at - start], owners[at - start] = column << unsigned(32) | at - start, row - first
            counts[column & mask] += 1
            counts[width + (column >> unsigned(bits) & mask)] += 1
            if n_digits == DIGITS:
                counts[width + width + (column >> unsigned(2 * bits))] += 1
    for digit in range(n_digits):
        shift, total, cursors = unsigned(32 + digit * bits), 0, counts[digit << bits :]
        for value in span(0, 1 << bits):
            cursors[value], total = total, total + cursors[value]
        for at in span(0, size):
            key = keys[at]
            to = cursors[key >> shift & mask]
            cursors[key >> shift & mask], spare[unsigned(to)] = to + 1, key
        keys, spare = spare, keys
    for row in range(first, stop):
        counts[row - first] = rows.indptr[row]
    for at in span(0, size):
        key = keys[at]
        position = key & unsigned(2**32 - 1)
        owner = owners[position]
        to, cell = counts[owner], rows.data[start + position]
        counts[owner] = to + 1
        out.indices[unsigned(to)], out.data[unsigned(to)] = key >> unsigned(32), cell
