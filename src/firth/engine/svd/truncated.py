"""The truncated singular value decomposition."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy import sparse

from firth.arrays import Array, frozen
from firth.engine.core.blas import serial_blas
from firth.engine.core.checks import positive_number, real_number, require_memory, whole_number
from firth.engine.core.inputs import MatrixLike, check_dense, check_sparse
from firth.engine.core.matrices import CheckedCsr, check_fits, transpose
from firth.engine.core.threads import Progress, check_progress, run, split_evenly, thread_count
from firth.engine.svd.cholesky_qr import multiply, orthonormalize
from firth.engine.svd.lanczos import STEPS, Operator, leading_vectors
from firth.engine.svd.projection import SparseProduct
from firth.errors import Argument
from firth.messages import warn
from firth.pickling import public

Product: TypeAlias = Callable[[Array, Array], Array]
"""Called as ``product(dense, out)``, it writes some matrix times ``dense`` to ``out``."""

_ROUNDINGS = 8  # no residual is reliably smaller


@public
def svd(
    x: MatrixLike,
    dim: int,
    *,
    tolerance: float = 0.01,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> tuple[Array, Array, Array]:
    """Return ``u, s, vt`` for the ``dim`` largest singular values: ``x`` is near ``u * s @ vt``.

    The method is block Lanczos. ``s`` descends, the columns of ``u`` and the rows of ``vt`` are
    orthonormal, and the largest entry of each column of ``u`` is positive. Values past the rank of
    ``x`` are 0, and ``dim`` is cut to the shorter side of ``x``.

    ``x`` is not changed. The call takes a transposed copy of a sparse ``x``, and three to four
    times the memory of the result. Past a thousand or so, the time grows as the cube of ``dim``.

    Args:
        x: Any SciPy sparse array or matrix, or a dense array, of finite numbers.
        dim: How many singular values to keep, at least 1.
        tolerance: For each triplet, ``x @ v - s * u`` and ``x.T @ u - s * v`` are no longer than
            this times ``s``, rounding aside. The values' errors go as its square. If some fifty
            products for each dimension do not reach it, the call warns and returns what it has.
        seed: Picks the random start.

    Returns:
        ``u`` of shape (rows, dim), ``s`` of shape (dim,) and ``vt`` of shape (dim, columns). They
        are float32 if ``x`` is, and otherwise float64.

    Raises:
        ValueError: ``x`` is malformed or not finite, or a number is out of range.
        TypeError: An argument has the wrong type.
        MemoryError: The work cannot fit in memory.

    >>> u, s, vt = svd([[3, 0], [0, 4], [0, 0]], 1)
    >>> s
    array([4.])
    >>> (u * s @ vt).round(6) + 0
    array([[0., 0.],
           [0., 4.],
           [0., 0.]])
    """
    threads = thread_count(threads)
    dim = whole_number("dim", dim, minimum=1)
    tolerance = real_number("tolerance", positive_number("tolerance", tolerance), maximum=1)
    seed = whole_number("seed", seed)
    progress = check_progress(progress)
    table = (check_sparse if sparse.issparse(x) else check_dense)("x", x, threads)
    shape, dtype = table.shape, table.dtype
    dim = min(dim, *shape)
    if dim == 0:
        return np.zeros((shape[0], 0), dtype), np.zeros(0, dtype), np.zeros((0, shape[1]), dtype)
    require_memory(2 * sum(shape) * dim * dtype.itemsize, f"svd to {dim} dimensions")

    table, unit = _rescale(table)
    forward, backward = _products(table, threads)
    wide = shape[0] < shape[1]
    if wide:  # the basis lies on the shorter side, where it is cheaper to keep orthonormal
        forward, backward = backward, forward

    def image_of(vectors: Array) -> Array:
        return forward(vectors, np.empty((max(shape), vectors.shape[1]), dtype))

    finest = _ROUNDINGS * float(np.finfo(dtype).eps)
    gram = Operator(lambda block: backward(image_of(block), block), min(shape), dtype)
    with serial_blas():
        basis, residual = leading_vectors(
            gram, dim, max(tolerance, finest), seed, threads, progress
        )
        long, values, short = _decompose(image_of(basis), basis, dim, threads)
    check_fits("the singular values", float(values[0]) * unit, dtype)
    if (reached := max(residual, finest)) > tolerance:
        cause = (
            "its last values lie too close to the next" if residual > finest else f"it is {dtype}"
        )
        warn(
            f"the svd stopped at a residual of about {reached:.1g}, short of ",
            Argument("tolerance", tolerance),
            f", because {cause}",
        )
    u, v = (short, long) if wide else (long, short)
    _fix_signs(u, v, threads)
    if progress is not None:
        progress(STEPS, STEPS)
    return u, (values * unit).astype(dtype), v.T


def _rescale(table: CheckedCsr | Array) -> tuple[CheckedCsr | Array, float]:
    """Return the table in a unit at which its fourth power stays in range, and that unit."""
    values = table.csr.data if isinstance(table, CheckedCsr) else table
    largest = float(max(values.max(initial=0), -values.min(initial=0)))
    if largest == 0 or 1e-3 < largest < 1e3:
        return table, 1.0
    values = frozen(values / largest)
    if isinstance(table, CheckedCsr):
        return table._replace(csr=table.csr._replace(data=values)), largest
    return values, largest


def _products(table: CheckedCsr | Array, threads: int) -> tuple[Product, Product]:
    """Return the products with a table and with its transpose."""
    if isinstance(table, CheckedCsr):
        return SparseProduct(table, threads), SparseProduct(transpose(table, threads), threads)
    return partial(multiply, table, threads=threads), partial(multiply, table.T, threads=threads)


def _decompose(image: Array, basis: Array, dim: int, threads: int) -> tuple[Array, Array, Array]:
    """Return the leading singular vectors and values of ``image @ basis.T``."""
    left, values, right = np.linalg.svd(orthonormalize(image, threads))
    values[values <= values[0] * np.finfo(image.dtype).eps * 4] = 0
    long, short = (
        multiply(side, turn[:, :dim], np.empty((len(side), dim), side.dtype), threads)
        for side, turn in ((image, left), (basis, right.T))
    )
    return long, values[:dim], short


def _fix_signs(u: Array, v: Array, threads: int) -> None:
    """Negate pairs of columns, so that the largest entry of each column of ``u`` is positive."""
    us, vs = (
        [(side[first:stop],) for first, stop in split_evenly(len(side), threads, weight=u.shape[1])]
        for side in (u, v)
    )
    extremes = np.vstack(run(lambda rows: (rows.max(axis=0), rows.min(axis=0)), us, threads))
    signs = np.where(extremes.max(axis=0) >= -extremes.min(axis=0), 1, -1).astype(u.dtype)
    run(lambda rows: np.multiply(rows, signs, out=rows), us + vs, threads)
