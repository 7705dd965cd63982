"""Cosines between given vectors, with no search."""

from typing import Any, Literal, overload

import numpy as np
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.blas import serial_blas
from firth.engine.core.checks import require_memory
from firth.engine.core.inputs import MatrixLike, as_rows, score_dtype
from firth.engine.core.matrices import offsets_of
from firth.engine.core.threads import run, split, thread_count
from firth.engine.search.metrics import Cosine
from firth.engine.search.operands import Operand, check_side, measure
from firth.errors import InvalidValueError
from firth.pickling import public


@overload
def cosine(
    a: MatrixLike, b: MatrixLike, *, paired: Literal[True], threads: int | None = None
) -> Array: ...
@overload
def cosine(
    a: MatrixLike, b: MatrixLike, *, paired: bool = False, threads: int | None = None
) -> float | Array: ...
@public
def cosine(
    a: MatrixLike, b: MatrixLike, *, paired: bool = False, threads: int | None = None
) -> float | Array:
    """Compute ``a . b / (|a| |b|)``, or 0 where either is a zero vector.

    The work is done on float64 copies of both.

    Args:
        a: A vector, or sparse or dense rows.
        b: The same, and as wide.
        paired: Compare only the first row with the first, the second with the second, and so on.

    Returns:
        A float for two vectors, and a vector for a vector and a matrix. For two matrices, a dense
        table with a row for each row of ``a``, or with ``paired`` a vector.

    Raises:
        ValueError: The shapes do not fit, or a value is not finite.
        MemoryError: The table cannot fit.

    >>> cosine([1, 0], [4, 0])
    1.0
    >>> cosine([[1, 0], [0, 1]], [[3, 4], [0, 2]], paired=True)
    array([0.6, 1. ])
    """
    threads = thread_count(threads)
    dense = not (sparse.issparse(a) or sparse.issparse(b))
    first = check_side("a", as_rows("a", a), dense, threads)
    second = check_side("b", as_rows("b", b), dense, threads)
    (n_rows, width), (n_others, other_width) = first.shape, second.shape
    if width != other_width:
        raise InvalidValueError(f"a has {width} columns, but b has {other_width}")
    if paired and n_rows != n_others:
        raise InvalidValueError(f"paired=True, but a has {n_rows} rows and b has {n_others}")

    dtype, others = score_dtype(first, second), measure("b", second, Cosine(), threads)
    left, right = _unit_rows(measure("a", first, Cosine(), threads, others)), _unit_rows(others)
    scores: Array
    if paired:
        scores = np.clip((left * right).sum(axis=1), -1, 1).astype(dtype)
    else:
        scores = _table(left, right, dtype, threads)
    if np.ndim(a) == np.ndim(b) == 1:
        return float(scores.item())
    return scores.ravel() if 1 in (np.ndim(a), np.ndim(b)) else scores


def _unit_rows(rows: Operand) -> Any:
    matrix, scales = rows.matrix, rows.scales
    indptr, indices, values = matrix.csr
    if rows.dense:
        return rows.table * scales[:, None]
    unit = values * np.repeat(scales, np.diff(indptr))
    return sparse.csr_array((unit, indices.astype(np.int64), indptr), matrix.shape)


def _table(left: Any, right: Any, dtype: np.dtype[Any], threads: int) -> Array:
    n_rows, n_others = left.shape[0], right.shape[0]
    require_memory(n_rows * n_others * dtype.itemsize, f"a table of {n_rows:,} by {n_others:,}")
    scores = np.empty((n_rows, n_others), dtype)
    others = right.T.tocsr() if sparse.issparse(right) else right.T

    def multiply(first: int, stop: int) -> None:
        block = left[first:stop] @ others
        np.clip(block.toarray() if sparse.issparse(block) else block, -1, 1, scores[first:stop])

    with serial_blas():
        run(multiply, split(_cost_bounds(left, others), threads), threads)
    return scores


def _cost_bounds(left: Any, others: Any) -> Array:
    """Return the running cost of multiplying the rows of ``left`` by ``others``."""
    cells = np.arange(left.shape[0] + 1) * others.shape[1]
    if sparse.issparse(left):
        products = offsets_of(np.diff(others.indptr)[left.indices])[left.indptr]
    else:
        products = cells * (left.shape[1] // 128)  # BLAS does that many in the time of one
    bounds: Array = 4 * (cells + products)
    return bounds
