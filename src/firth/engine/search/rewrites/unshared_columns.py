"""Rule out, before a Jaccard self-join, the rows with too many columns that no other row has.

Most shingles occur once, so this leaves few rows, and few columns to make tables for.
"""

from functools import partial

import numpy as np

from firth.arrays import Array
from firth.engine.core.matrices import CheckedCsr, freeze, offsets_of
from firth.engine.core.threads import run, split
from firth.kernels.csr import Csr, count_columns

FEWEST_NONZEROS = 1 << 14
SLACK = 1e-5  # wider than that of any threshold


def prune_by_unshared_columns(matrix: CheckedCsr, threshold: float, threads: int) -> CheckedCsr:
    """Empty the rows that can reach the threshold with none, and drop the unused columns.

    A row's Jaccard with any other is at most the share of its columns that occur twice.
    """
    (indptr, indices, data), width = matrix.csr, matrix.n_columns
    if data.size < FEWEST_NONZEROS or not data.size / 2 < width < 4 * data.size:
        return matrix
    jobs, sizes = split(indptr, threads, weight=8), np.diff(indptr)
    repeated = _repeated_columns(matrix, jobs)

    def may_pair(first: int, stop: int) -> Array:
        cells, ends = slice(indptr[first], indptr[stop]), indptr[first : stop + 1] - indptr[first]
        used = data[cells] != 0
        shared, zeros = (
            np.diff(np.flatnonzero(marks).searchsorted(ends))
            for marks in (repeated[indices[cells]] & used, ~used)
        )
        enough: Array = shared >= (threshold - SLACK) * (sizes[first:stop] - zeros)
        return enough

    kept = np.concatenate(run(may_pair, jobs, threads))
    if 4 * sizes[kept].sum() > data.size:
        return matrix
    cells = kept.repeat(sizes)
    columns, places = np.unique(indices[cells], return_inverse=True)
    rows = Csr(offsets_of(sizes * kept), places.astype(np.uint32), data[cells])
    return CheckedCsr(freeze(rows), len(columns), matrix.signed)


def _repeated_columns(matrix: CheckedCsr, jobs: list[tuple[int, int]]) -> Array:
    counts = np.zeros(matrix.n_columns, np.int64)  # one table, since a second would cost more
    run(partial(count_columns, matrix.csr), [(*job, counts) for job in jobs], 1)
    return counts > 1
