"""Check a matrix that may be memory-mapped, and cut blocks of rows from it."""

from copy import copy
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.inputs import MatrixLike, check_dense, check_large, check_sparse
from firth.engine.core.matrices import Matrix
from firth.engine.core.memory import is_mapped, spooled
from firth.engine.core.threads import Range

Rows: TypeAlias = Matrix | Array
"""A checked matrix, sparse or dense."""


def check_side(name: str, x: MatrixLike, threads: int) -> Rows:
    """Check a sparse or a dense matrix once, for `row_block` to cut up."""
    if not sparse.issparse(x):
        return check_dense(name, x, threads)
    if x.format == "csr" and x.dtype == bool:
        floats = copy(x)
        floats.data = spooled([x.data], np.float64)
        if is_mapped((matrix := check_sparse(name, floats, threads)).csr.data):
            return matrix  # and so no cell was stored twice, which would have made it a 2
    return check_large(name, x, threads)


def row_block(matrix: Rows, span: Range) -> Any:
    """Return some rows of a checked matrix, in time and memory that follow only them."""
    if not isinstance(matrix, Matrix):
        return matrix[slice(*span)]
    indptr, indices, data = matrix.csr
    bounds = indptr[span[0] : span[1] + 1]
    cells, width = slice(bounds[0], bounds[-1]), f"i{indices.itemsize}"
    # SciPy copies a small view of a large array, but not a view of a buffer.
    arrays = (np.asarray(part.data) for part in (data[cells], indices[cells].view(width)))
    shape = (len(bounds) - 1, matrix.n_columns)
    return sparse.csr_array((*arrays, (bounds - bounds[0]).astype(width)), shape)


def without_empty_columns(*blocks: sparse.csr_array) -> list[sparse.csr_array]:
    """Return blocks of one width without the columns that none of them uses."""
    places = np.zeros(blocks[0].shape[1], blocks[0].indices.dtype)
    for block in blocks:
        places[block.indices] = 1
    width = int(np.count_nonzero(places))
    np.cumsum(places, out=places)
    return [
        sparse.csr_array(
            (block.data, places[block.indices] - 1, block.indptr), (block.shape[0], width)
        )
        for block in blocks
    ]
