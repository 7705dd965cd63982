"""Threaded algebra on tall, narrow tables, with the same result for any number of threads."""

import numpy as np

from firth.engine.threads import LARGEST_TASK, SMALLEST_TASK, Range, run
from firth.kernels.jit import Array

_BLAS_SPEED = 32  # multiply-adds in one unit of a task's cost
_FEWEST_ROWS = 256  # BLAS slows down on less


def blocks(n_rows: int, products_per_row: int) -> list[Range]:
    """Cut rows into tasks for BLAS. The cuts ignore the threads, because rounding follows them."""
    cost = (SMALLEST_TASK * LARGEST_TASK) ** 0.5
    step = max(_FEWEST_ROWS, int(cost * _BLAS_SPEED) // max(products_per_row, 1))
    return [(first, min(first + step, n_rows)) for first in range(0, n_rows, step)]


def multiply(left: Array, right: Array, out: Array, threads: int) -> Array:
    """Write ``left @ right`` to ``out``, which may be ``left``, and return it."""
    right = right.astype(left.dtype, copy=False)

    def task(first: int, stop: int) -> None:
        np.matmul(left[first:stop], right, out=out[first:stop])

    run(task, blocks(len(left), right.size), threads)
    return out


def orthonormalize(table: Array, threads: int, *, error: float) -> Array:
    """Factor a table as ``Q @ R``: overwrite it with Q, and return the triangle R in float64.

    Q's columns are orthonormal to within about ``error``. The Cholesky factor of the Gram matrix
    gives R at the speed of a matrix product, but squares the condition number, so it is repeated
    if need be, and columns that are nearly dependent are left to Householder's slower method.
    """
    gram = _gram(table, threads)
    expected = np.finfo(table.dtype).eps * _condition(gram)
    if expected > 0.1:
        table[:], triangle = np.linalg.qr(table)
        return triangle.astype(np.float64)
    triangle = np.linalg.cholesky(gram, upper=True)
    multiply(table, np.linalg.inv(triangle), table, threads)
    if expected > error:
        triangle = orthonormalize(table, threads, error=np.inf) @ triangle
    return triangle


def _gram(table: Array, threads: int) -> Array:
    """Return ``table.T @ table`` in float64."""
    width = table.shape[1]
    jobs = blocks(len(table), width * width // 2)
    total = np.zeros((width, width))
    wave = 16 * threads  # bounds the memory that the partial sums take
    for at in range(0, len(jobs), wave):
        pieces = [(table[first:stop],) for first, stop in jobs[at : at + wave]]
        for part in run(lambda piece: piece.T @ piece, pieces, threads):
            total += part
    return total


def _condition(gram: Array) -> float:
    """Return the condition number of a Gram matrix, as if its columns had unit length."""
    lengths = np.sqrt(gram.diagonal())
    if not lengths.all():
        return np.inf
    values = np.linalg.eigvalsh(gram / np.outer(lengths, lengths))
    return float(values[-1] / values[0]) if values[0] > 0 else np.inf
