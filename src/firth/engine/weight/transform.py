"""Give every cell of a matrix a new value: in place, in a new matrix, or on disk."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from firth.engine.core.inputs import MatrixLike, check_inplace, check_large, check_sparse
from firth.engine.core.matrices import Matrix, freeze, offsets_of, without_zeros
from firth.engine.core.memory import Cells, Memory, share_out, spool_csr
from firth.engine.core.threads import Range, map_ahead, per_thread, run, split, split_at_most
from firth.engine.weight.marginals import Marginals, Summing, marginals
from firth.kernels.compiler.jit import frozen
from firth.kernels.csr import Csr, copy_nonzero, count_nonzero

Weigh: TypeAlias = Callable[[Csr, int, int], None]
"""Overwrites the cells of the rows from ``first`` to ``stop``."""

# Bytes, for sharing out a limit.
TABLES_PER_LINE = 40  # for each row and each column
THREAD_PER_ROW = 8
THREAD_PER_COLUMN = 48  # sums, and the longest possible row in each block under way
BLOCK_PER_CELL = 24
LARGEST_BLOCK = 1 << 19  # cells; still in the cache when they are written


def check_counts(
    counts: MatrixLike, inplace: bool, memory: Memory | None, threads: int
) -> tuple[Matrix, int]:
    """Check the counts to be weighed, and return them with the threads that ``memory`` allows."""
    read = check_inplace if inplace else check_sparse if memory is None else check_large
    matrix = read("counts", counts, threads, counts=True)
    return matrix, threads if memory is None else _budget(matrix, memory, threads)[0]


def check_and_sum(
    counts: MatrixLike, inplace: bool, memory: Memory | None, threads: int
) -> tuple[Matrix, int, Marginals]:
    """Like `check_counts`, and also return the marginals: in one pass, if there is no limit."""
    if memory is not None:
        matrix, threads = check_counts(counts, inplace, memory, threads)
        return matrix, threads, marginals(matrix, threads)
    read, summing = check_inplace if inplace else check_sparse, Summing()
    return read("counts", counts, threads, counts=True, scan=summing), threads, summing.result()


def _budget(matrix: Matrix, memory: Memory, threads: int) -> tuple[int, int]:
    n_rows, n_columns = matrix.shape
    own = THREAD_PER_ROW * n_rows + THREAD_PER_COLUMN * n_columns
    what = f"weighing {n_rows:,} rows of {n_columns:,} columns"
    return share_out(memory, threads, TABLES_PER_LINE * (n_rows + n_columns), own, what)


def apply(
    weigh: Weigh, matrix: Matrix, owner: Any | None, threads: int, memory: Memory | None = None
) -> Any:
    """Weigh a matrix in the ``data`` of its ``owner``, or with no owner into a new matrix."""
    if owner is None and memory is not None:
        return apply_on_disk(weigh, matrix, threads, memory)
    indptr, _, counts = matrix.csr
    rows = matrix.csr._replace(data=np.empty_like(counts) if owner is None else owner.data)

    def task(first: int, stop: int) -> None:
        if owner is None:
            cells = slice(indptr[first], indptr[stop])
            rows.data[cells] = counts[cells]
        weigh(rows, first, stop)

    run(task, split(indptr, threads), threads)
    return without_zeros(matrix._replace(csr=freeze(rows)), threads) if owner is None else owner


def apply_on_disk(weigh: Weigh, matrix: Matrix, threads: int, memory: Memory) -> csr_array:
    """Weigh a block of rows at a time, and write out what is not zero."""
    threads, spare = _budget(matrix, memory, threads)
    indptr, indices, counts = matrix.csr
    own_indptr = per_thread(lambda: np.empty_like(indptr))  # so that rows keep their numbers

    def weigh_block(span: Range) -> Cells:
        first, stop = span
        bounds, cells = own_indptr(), slice(indptr[first], indptr[stop])
        bounds[first : stop + 1] = indptr[first : stop + 1] - indptr[first]
        rows = Csr(frozen(bounds), indices[cells], counts[cells].copy())
        weigh(rows, first, stop)
        block, sizes = (
            freeze(rows._replace(indptr=bounds[first:])),
            np.empty(stop - first, np.int64),
        )
        count_nonzero(block, 0, len(sizes), sizes)
        kept = offsets_of(sizes)
        out = Csr(kept, np.empty(kept[-1], indices.dtype), np.empty(kept[-1], counts.dtype))
        copy_nonzero(block, 0, len(sizes), out)
        return Cells(sizes, out.indices, out.data)

    most_cells = min(spare // (2 * threads + 2) // BLOCK_PER_CELL, LARGEST_BLOCK)
    spans = split_at_most(indptr + np.arange(len(indptr)), most_cells)
    return spool_csr(map_ahead(weigh_block, spans, threads), counts.dtype, matrix.n_columns)
