"""Give every cell of a matrix a new value: in place, in a new matrix, or on disk."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array, frozen
from firth.engine.core.inputs import MatrixLike, check_inplace, check_large, check_sparse
from firth.engine.core.matrices import (
    CheckedCsr,
    column_sizes,
    freeze,
    matrix_of,
    offsets_of,
    without_zeros,
)
from firth.engine.core.memory import Budget, Cells, Limit, Resources, spool_csr
from firth.engine.core.threads import Range, map_ahead, per_thread, run, split, split_at_most
from firth.engine.weight.marginals import Marginals, Summing, marginals
from firth.kernels.csr import Csr, copy_nonzero, count_nonzero

Weigh: TypeAlias = Callable[[Csr, int, int], None]
"""Overwrites the cells of the rows from ``first`` to ``stop``."""

# Bytes, for sharing out a limit.
TABLES_PER_LINE = 40  # for each row and each column
THREAD_PER_ROW = 8
THREAD_PER_COLUMN = 48  # sums, and the longest possible row in each block under way
BLOCK_PER_CELL = 24
LARGEST_BLOCK = 1 << 19  # cells; still in the cache when they are written


@dataclass(eq=False)
class Counts:
    """Checked counts, with the sums that weightings ask for, each taken at most once."""

    matrix: CheckedCsr
    resources: Resources
    owner: csr_array | None = None
    """The SciPy matrix that holds the counts, if they may be overwritten."""

    @classmethod
    def check(
        cls,
        x: MatrixLike,
        resources: Resources,
        *,
        inplace: bool = False,
        summed: bool = False,
        name: str = "counts",
    ) -> Self:
        """Check a ``counts`` argument. With ``summed``, the same pass takes its marginals."""
        threads, owner = resources.threads, x if inplace else None
        if resources.limit is not None:
            matrix = (check_inplace if inplace else check_large)(name, x, threads, counts=True)
            return cls(matrix, _within_limit(matrix, resources), owner)
        check, summing = check_inplace if inplace else check_sparse, Summing() if summed else None
        counts = cls(check(name, x, threads, counts=True, scan=summing), resources, owner)
        if summing is not None:
            counts.sums = summing.result()
        return counts

    @classmethod
    def own(cls, x: csr_array, resources: Resources) -> Self:
        """Take over canonical float counts that firth has made, and that nobody else holds."""
        matrix = matrix_of(x, x.dtype)
        return cls(matrix, _within_limit(matrix, resources), x)

    @cached_property
    def sums(self) -> Marginals:
        """The row sums, the column sums and the total."""
        return marginals(self.matrix, self.resources.threads)

    @cached_property
    def df(self) -> Array:
        """In how many rows each column is not zero."""
        return column_sizes(self.matrix, self.resources.threads)


def _within_limit(matrix: CheckedCsr, resources: Resources) -> Resources:
    if resources.limit is None:
        return resources
    return resources._replace(threads=_budget(matrix, resources.limit, resources.threads).threads)


def _budget(matrix: CheckedCsr, limit: Limit, threads: int) -> Budget:
    n_rows, n_columns = matrix.shape
    own = THREAD_PER_ROW * n_rows + THREAD_PER_COLUMN * n_columns
    what = f"weighing {n_rows:,} rows of {n_columns:,} columns"
    return limit.share_out(threads, TABLES_PER_LINE * (n_rows + n_columns), own, what)


def apply(
    weigh: Weigh,
    matrix: CheckedCsr,
    owner: csr_array | None,
    threads: int,
    limit: Limit | None = None,
) -> csr_array:
    """Weigh a matrix in the ``data`` of its ``owner``, or with no owner into a new matrix."""
    if owner is None and limit is not None:
        return apply_on_disk(weigh, matrix, threads, limit)
    indptr, _, counts = matrix.csr
    rows = matrix.csr._replace(data=np.empty_like(counts) if owner is None else owner.data)

    def task(first: int, stop: int) -> None:
        if owner is None:
            cells = slice(indptr[first], indptr[stop])
            rows.data[cells] = counts[cells]
        weigh(rows, first, stop)

    run(task, split(indptr, threads), threads)
    return without_zeros(matrix._replace(csr=freeze(rows)), threads) if owner is None else owner


def apply_on_disk(weigh: Weigh, matrix: CheckedCsr, threads: int, limit: Limit) -> csr_array:
    """Weigh a block of rows at a time, and write out what is not zero."""
    threads, spare = _budget(matrix, limit, threads)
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
