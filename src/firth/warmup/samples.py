"""Small inputs for the recipes."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array

FLOATS = (np.float32, np.float64)


def table(dtype: Any, n_rows: int = 12, n_columns: int = 21) -> Array:
    """Return counts that follow no simple pattern, of which a fifth or so are 0."""
    counts: Array = np.arange(n_rows * n_columns) ** 3 % 101 % 5
    return counts.reshape(n_rows, n_columns).astype(dtype)


def compressed(dense: Array, index_dtype: Any = np.int32) -> csr_array:
    """Return a table as a CSR matrix with indices of a given type."""
    matrix = csr_array(dense)
    matrix.indices, matrix.indptr = (
        part.astype(index_dtype) for part in (matrix.indices, matrix.indptr)
    )
    return matrix
