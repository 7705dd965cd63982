"""The truncated singular value decomposition."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy import sparse

from firth.arrays import Array, frozen
from firth.engine.core.blas import serial_blas
from firth.engine.core.checks import require_memory, whole_number
from firth.engine.core.inputs import MatrixLike, check_dense, check_sparse
from firth.engine.core.matrices import Matrix, aligned_zeros, transpose
from firth.engine.core.threads import (
    Progress,
    Report,
    check_progress,
    run,
    split,
    split_evenly,
    thread_count,
)
from firth.engine.svd.cholesky_qr import blocks, multiply, orthonormalize, smallest_value
from firth.kernels.svd.product import PANEL_WIDTH, multiply_panel

Product: TypeAlias = Callable[[Array, Array], object]
"""Called as ``product(dense, out)``, it writes some matrix times ``dense`` to ``out``."""

_ITERATIONS = 4
_LEAST_OVERSAMPLING, _MOST_OVERSAMPLING = 16, 32  # columns; the last panel decides between them


def svd(
    x: MatrixLike,
    dim: int,
    *,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> tuple[Array, Array, Array]:
    """Return ``u, s, vt`` for the ``dim`` largest singular values: ``x`` is near ``u * s @ vt``.

    The method is randomized subspace iteration, with shifts that hasten it where the spectrum is
    flat. ``s`` descends, the columns of ``u`` and the rows of ``vt`` are orthonormal, and the
    largest entry of each column of ``u`` is positive. Values past the rank of ``x`` are 0, and
    ``dim`` is cut to the shorter side of ``x``. A ``seed`` gives one result for any ``threads``.

    ``x`` is not changed. The call takes a transposed copy of a sparse ``x``, and about three
    times the memory of the result. Past a thousand or so, the time grows as the cube of ``dim``.

    Args:
        x: Any SciPy sparse array or matrix, or a dense array, of finite numbers.
        dim: How many singular values to keep, at least 1.
        seed: Picks the random start.
        threads: How many threads to use; by default all cores.
        progress: Called as ``progress(done, total)`` after each round.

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
    seed = whole_number("seed", seed)
    progress = check_progress(progress)
    table = (check_sparse if sparse.issparse(x) else check_dense)("x", x, threads)
    shape, dtype = table.shape, table.dtype
    dim = min(dim, *shape)
    if dim == 0:
        return np.zeros((shape[0], 0), dtype), np.zeros(0, dtype), np.zeros((0, shape[1]), dtype)
    width = _whole_panels(min(dim + _LEAST_OVERSAMPLING, *shape))
    used = min(shape) if min(shape) <= width else min(dim + _MOST_OVERSAMPLING, width)
    require_memory(2 * sum(shape) * width * dtype.itemsize, f"svd to {dim} dimensions")

    threads = _useful_threads(table, width, threads)
    table, unit = _rescale(table)
    forward, backward = _products(table, threads)
    wide = shape[0] < shape[1]
    if wide:  # the basis lies on the shorter side, where it is cheaper to keep orthonormal
        forward, backward = backward, forward
    basis, image = (_aligned_table(size, width, dtype) for size in sorted(shape))
    with serial_blas():
        if len(basis) <= width:
            np.fill_diagonal(basis, 1)
        else:
            _iterate(forward, backward, basis, image, used, seed, threads, progress)
        forward(basis, image)
        long, values, short = _decompose(image[:, :used], basis[:, :used], dim, threads)
    u, v = (short, long) if wide else (long, short)
    _fix_signs(u, v, threads)
    if progress is not None:
        progress(_ITERATIONS + 1, _ITERATIONS + 1)
    return u, (values * unit).astype(dtype), v.T


def _whole_panels(width: int) -> int:
    return -(-width // PANEL_WIDTH) * PANEL_WIDTH


def _useful_threads(table: Matrix | Array, width: int, threads: int) -> int:
    """Return how many threads repay being started afresh for each of some thirty steps."""
    nonzeros = table.csr.data.size if isinstance(table, Matrix) else table.size
    steps = nonzeros + sum(table.shape) * width // 4
    return min(threads, len(split_evenly(steps, threads, weight=width / PANEL_WIDTH)))


def _aligned_table(n_rows: int, width: int, dtype: np.dtype[np.generic]) -> Array:
    return aligned_zeros(n_rows * width, dtype).reshape(n_rows, width)


def _rescale(table: Matrix | Array) -> tuple[Matrix | Array, float]:
    """Return the table in a unit at which its fourth power stays in range, and that unit."""
    values = table.csr.data if isinstance(table, Matrix) else table
    largest = float(max(values.max(initial=0), -values.min(initial=0)))
    if largest == 0 or 1e-3 < largest < 1e3:
        return table, 1.0
    values = frozen(values / largest)
    if isinstance(table, Matrix):
        return table._replace(csr=table.csr._replace(data=values)), largest
    return values, largest


def _products(table: Matrix | Array, threads: int) -> tuple[Product, Product]:
    """Return the products with a table and with its transpose."""
    if isinstance(table, Matrix):
        return (
            partial(_multiply_sparse, table, threads=threads),
            partial(_multiply_sparse, transpose(table, threads), threads=threads),
        )
    return partial(multiply, table, threads=threads), partial(multiply, table.T, threads=threads)


def _multiply_sparse(matrix: Matrix, dense: Array, out: Array, threads: int) -> None:
    # All threads work on one panel at a time, so that they share it in the cache.
    costs = matrix.csr.indptr + np.arange(matrix.n_rows + 1)
    tasks = split(costs, threads, weight=PANEL_WIDTH / 8)
    columns = range(0, dense.shape[1], PANEL_WIDTH)
    jobs = [(matrix.csr, *task, frozen(dense), at, out) for at in columns for task in tasks]
    run(multiply_panel, jobs, threads)


def _iterate(
    forward: Product,
    backward: Product,
    basis: Array,
    image: Array,
    used: int,
    seed: int,
    threads: int,
    progress: Report | None,
) -> None:
    """Make ``basis[:, :used]`` orthonormal, and nearly span the leading right singular vectors.

    Each round multiplies by ``x.T @ x - shift``. A shift of half the smallest eigenvalue that the
    basis holds centres the unwanted ones on 0, where they fade fastest.
    """
    product, tasks = np.empty_like(basis), blocks(len(basis), basis.shape[1] ** 2)
    shift = 0.0

    def start(first: int, stop: int) -> None:
        np.random.default_rng([seed, first]).random(dtype=basis.dtype, out=basis[first:stop])
        basis[first:stop] -= 0.5

    def advance(first: int, stop: int) -> None:
        basis[first:stop, :used] *= -shift
        basis[first:stop, :used] += product[first:stop, :used]

    run(start, tasks, threads)
    for done in range(1, _ITERATIONS + 1):
        forward(basis, image)
        backward(image, product)
        run(advance, tasks, threads)
        error = _tolerance(basis) if done == _ITERATIONS else 0.01
        triangle = orthonormalize(basis[:, :used], threads, error=error)
        if done > 1:  # the random basis was not orthonormal, so it measured nothing
            shift = max(shift, (smallest_value(triangle) + shift) / 2)
        if progress is not None:
            progress(done, _ITERATIONS + 1)


def _decompose(image: Array, basis: Array, dim: int, threads: int) -> tuple[Array, Array, Array]:
    """Return the leading singular vectors and values of ``image @ basis.T``."""
    left, values, right = np.linalg.svd(orthonormalize(image, threads, error=_tolerance(image)))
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


def _tolerance(table: Array) -> float:
    return 100 * float(np.finfo(table.dtype).eps)
