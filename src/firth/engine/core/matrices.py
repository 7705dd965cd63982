"""The engine's own view of a sparse matrix, and threaded ways to build one and hand it back."""

from ctypes import addressof, c_char
from functools import partial, reduce
from operator import iadd
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy.sparse import csr_array

from firth.arrays import Array, frozen
from firth.engine.core.checks import require_memory
from firth.engine.core.threads import (
    LARGEST_TASK,
    SMALLEST_TASK,
    Range,
    fill_tables,
    run,
    split,
    split_into,
)
from firth.errors import InvalidValueError
from firth.kernels.csr import (
    Csr,
    copy_nonzero,
    count_columns,
    count_nonzero,
    place_slots,
    scatter_columns,
)

SCATTER_COST = 8  # nanoseconds for each cell


class CheckedCsr(NamedTuple):
    """Read-only compressed rows that have passed every check."""

    csr: Csr
    n_columns: int
    signed: bool = False
    """Whether any value is negative."""

    @property
    def n_rows(self) -> int:
        return len(self.csr.indptr) - 1

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, self.n_columns

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.csr.data.dtype


def matrix_of(csr: Any, dtype: DTypeLike) -> CheckedCsr:
    """View a CSR matrix that is known to be valid, copying its values if they are not ``dtype``."""
    return CheckedCsr(csr_of(csr, dtype), csr.shape[1])


def csr_of(compressed: Any, dtype: DTypeLike) -> Csr:
    """View the arrays of a CSR or CSC matrix in the types that kernels expect."""
    size = compressed.indptr[-1]
    indices = compressed.indices[:size]
    width = 4 if indices.dtype == np.int32 else 8
    return freeze(
        Csr(
            compressed.indptr.astype(np.int64, copy=False),
            np.ascontiguousarray(indices, f"i{width}").view(f"u{width}"),
            compressed.data[:size].astype(dtype, copy=False),
        )
    )


def freeze(rows: Csr) -> Csr:
    """Return read-only views of compressed rows."""
    return Csr(frozen(rows.indptr), frozen(rows.indices), frozen(rows.data))


def offsets_of(sizes: ArrayLike) -> Array:
    """Return the int64 running total of ``sizes``, from 0: an ``indptr``."""
    sizes = np.asarray(sizes)
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=offsets[1:])
    return offsets


def empty_csr(sizes: Array, n_columns: int, dtype: DTypeLike) -> Csr:
    """Allocate rows of the given sizes, with indices as wide as SciPy will want them."""
    indptr = offsets_of(sizes)
    indices = np.empty(indptr[-1], index_dtype(indptr[-1], len(sizes), n_columns))
    return Csr(indptr, indices, np.empty(indptr[-1], dtype))


def index_dtype(*sizes: int) -> type[np.generic]:
    """Return the unsigned type of the indices of a matrix with so many cells, rows and columns."""
    return np.uint64 if max(sizes) > 2**31 - 1 else np.uint32


def to_csr(rows: Csr, n_columns: int) -> csr_array:
    """Hand canonical rows from `empty_csr` to SciPy, without copying the cells."""
    indices = rows.indices.view(f"i{rows.indices.itemsize}")
    shape = (len(rows.indptr) - 1, n_columns)
    csr = csr_array((rows.data, indices, rows.indptr.astype(indices.dtype)), shape)
    csr.has_canonical_format = True
    return csr


def without_zeros(matrix: CheckedCsr, threads: int) -> csr_array:
    """Return a copy that stores no zeros."""
    jobs = split(matrix.csr.indptr, threads)
    sizes = np.empty(matrix.n_rows, np.int64)
    run(count_nonzero, [(matrix.csr, *job, sizes) for job in jobs], threads)
    out = empty_csr(sizes, matrix.n_columns, matrix.dtype)
    run(copy_nonzero, [(matrix.csr, *job, out) for job in jobs], threads)
    return to_csr(out, matrix.n_columns)


def count_pieces(n_items: int, n_slots: int, threads: int) -> int:
    """Return into how many pieces to cut items, when each piece fills a table of ``n_slots``.

    There are only so many that the tables stay small beside the items.
    """
    wanted = max(min(threads, n_items // SMALLEST_TASK), n_items // LARGEST_TASK + 1)
    return max(1, min(wanted, n_items // (8 * n_slots + 1)))


def check_width(matrix: CheckedCsr) -> None:
    """Refuse a matrix so wide that the few tables by column which weighting takes cannot fit."""
    if matrix.n_columns > SMALLEST_TASK:  # asking the system would show in a small call
        require_memory(32 * matrix.n_columns, f"a matrix of {matrix.n_columns:,} columns")


def check_fits(what: str, largest: float, dtype: np.dtype[Any]) -> None:
    """Refuse results that their float type cannot hold."""
    if largest > float(np.finfo(dtype).max):
        wider = " or convert it to float64" if dtype == np.float32 else ""
        raise InvalidValueError(f"{what} overflow {dtype}; scale the input down{wider}")


def column_sizes(matrix: CheckedCsr, threads: int) -> Array:
    """Return how many cells of each column are not zero."""
    check_width(matrix)
    parts = count_pieces(matrix.csr.data.size, matrix.n_columns, threads)
    jobs = split_into(matrix.csr.indptr, parts)
    zeros = partial(np.zeros, matrix.n_columns, np.int64)
    tables = fill_tables(partial(count_columns, matrix.csr), jobs, threads, zeros)
    return reduce(iadd, tables) if tables else zeros()


def _sizes_by_piece(matrix: CheckedCsr, threads: int) -> tuple[list[Range], Array]:
    parts = count_pieces(matrix.csr.data.size, matrix.n_columns, threads)
    pieces = split_into(matrix.csr.indptr, parts)
    sizes = np.zeros((len(pieces), matrix.n_columns), np.int64)
    jobs = [(matrix.csr, *piece, table) for piece, table in zip(pieces, sizes, strict=True)]
    run(count_columns, jobs, threads)
    return pieces, sizes


def cursors_for(sizes: Array) -> Array:
    """Turn sizes by piece and slot into where each piece starts writing, in a counting sort."""
    cursors = sizes.astype(np.int64, order="C")
    place_slots(cursors, np.empty(sizes.shape[1] + 1, np.int64))
    return cursors


def transpose(matrix: CheckedCsr, threads: int, wanted: Array | None = None) -> CheckedCsr:
    """Return the transpose, without stored zeros. Columns not ``wanted`` come out empty.

    Threads share out the rows and, if the matrix is too wide for a table each, also the columns.
    """
    (pieces, cursors), width = _sizes_by_piece(matrix, threads), matrix.n_columns
    if wanted is not None:
        cursors *= wanted
    place_slots(cursors, indptr := np.empty(width + 1, np.int64))
    indices = np.empty(indptr[-1], index_dtype(matrix.n_rows))
    out = Csr(indptr, indices, np.empty(indptr[-1], matrix.dtype))

    def scatter(piece: Range, own: Array, columns: Range) -> None:
        chosen, span = np.zeros(width, bool), slice(*columns)
        chosen[span] = True if wanted is None else wanted[span]
        scatter_columns(matrix.csr, *piece, chosen, own, out)

    n_bands = min(threads // max(len(pieces), 1), SCATTER_COST * len(indices) // SMALLEST_TASK)
    bands = split_into(indptr, n_bands)
    jobs = [(*each, band) for each in zip(pieces, cursors, strict=True) for band in bands]
    run(scatter, jobs, threads)
    return CheckedCsr(freeze(out), matrix.n_rows, matrix.signed)


def aligned_zeros(size: int, dtype: DTypeLike) -> Array:
    """Return zeros that start on a cache line, so that no vector load straddles two."""
    raw = np.zeros(size * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(size, dtype, raw, -addressof(c_char.from_buffer(raw.data)) % 64)
