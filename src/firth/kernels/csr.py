"""Compressed rows as kernels see them, and the kernels that check and reshape them."""

from typing import NamedTuple, TypeAlias

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import prefetch
from firth.kernels.compiler.jit import inline, kernel, signed, span, unsigned

AHEAD = 24  # cells

Findings: TypeAlias = tuple[int, int, int, int]
"""The largest column, and how many cells are out of order, not finite and negative."""


class Csr(NamedTuple):
    """The arrays of a CSR matrix: ``indptr`` is int64, and ``indices`` is viewed as unsigned."""

    indptr: Array
    indices: Array
    data: Array


@inline
def nonzeros(rows: Csr, row: int) -> range:
    """Return the subscripts of one row's stored cells."""
    return span(rows.indptr[unsigned(row)], rows.indptr[unsigned(row + 1)])


@kernel
def validate(rows: Csr, first: int, stop: int) -> Findings:
    """Look over rows that hold at least one cell between them. Only ``indptr`` must be valid."""
    start, end = rows.indptr[first], rows.indptr[stop]
    largest = rows.indices[start]
    unordered = infinite = negative = 0
    for at in span(start + 1, end):
        largest = max(largest, rows.indices[at])
        unordered += rows.indices[at] <= rows.indices[at - unsigned(1)]
    for row in range(first + 1, stop):  # columns may fall where a row begins
        at = rows.indptr[row]
        if start < at < rows.indptr[row + 1]:
            unordered -= rows.indices[at] <= rows.indices[at - 1]
    for at in span(start, end):
        infinite += rows.data[at] - rows.data[at] != 0
        negative += rows.data[at] < 0
    return signed(min(unsigned(largest), unsigned(2**63 - 1))), unordered, infinite, negative


@kernel
def has_duplicates(rows: Csr, first: int, stop: int, last_row: Array) -> bool:
    """Tell whether a row stores a column twice. ``last_row`` has a slot a column, at first -1."""
    for row in range(first, stop):
        for at in nonzeros(rows, row):
            if last_row[rows.indices[at]] == row:
                return True
            last_row[rows.indices[at]] = row
    return False


@kernel
def count_nonzero(rows: Csr, first: int, stop: int, sizes: Array) -> None:
    """Write how many cells of each row are not zero."""
    for row in range(first, stop):
        size = 0
        for at in nonzeros(rows, row):
            size += rows.data[at] != 0
        sizes[row] = size


@kernel
def copy_nonzero(rows: Csr, first: int, stop: int, out: Csr) -> None:
    """Copy the cells that are not zero. ``out.indptr`` already follows `count_nonzero`."""
    to, end = unsigned(out.indptr[first]), unsigned(out.indptr[stop])
    at = unsigned(rows.indptr[first])
    while to < end:  # writes every cell and advances past the kept ones, to avoid a branch
        out.indices[to], out.data[to] = rows.indices[at], rows.data[at]
        to += unsigned(rows.data[at] != 0)
        at += unsigned(1)


@kernel
def count_columns(rows: Csr, first: int, stop: int, counts: Array) -> None:
    """Add to ``counts`` how many cells of each column are not zero."""
    for at in span(rows.indptr[first], rows.indptr[stop]):
        counts[rows.indices[at]] += rows.data[at] != 0


@kernel
def place_slots(sizes: Array, starts: Array) -> None:
    """Turn sizes by piece and slot into where each piece starts to write, in a counting sort.

    ``starts`` takes where each slot starts, and last their end.
    """
    total = 0
    for slot in span(0, sizes.shape[1]):
        starts[slot] = total
        for piece in span(0, sizes.shape[0]):
            sizes[piece, slot], total = total, total + sizes[piece, slot]
    starts[sizes.shape[1]] = total


@kernel
def scatter_columns(
    rows: Csr, first: int, stop: int, wanted: Array, cursors: Array, out: Csr
) -> None:
    """Transpose: append each nonzero cell of the ``wanted`` columns at its column's cursor."""
    last = unsigned(rows.indices.size - 1)
    for row in range(first, stop):
        for at in nonzeros(rows, row):
            later = rows.indices[min(at + unsigned(AHEAD), last)]
            soon = cursors[unsigned(signed(later) * wanted[later])]
            prefetch(out.indices, soon)
            prefetch(out.data, soon)
            column = rows.indices[at]
            if wanted[column] and rows.data[at] != 0:
                to = unsigned(cursors[column])
                out.indices[to], out.data[to] = row, rows.data[at]
                cursors[column] += 1
