"""Threaded algebra on tall, narrow tables, with the same result for any number of threads."""

import numpy as np

from firth.engine.threads import LARGEST_TASK, SMALLEST_TASK, Range, run
from firth.kernels.jit import Array

_BLAS_SPEED = 32  # multiply-adds in one unit of a task's cost
_MOST_PASSES = 7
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
    gives R at the speed of a matrix product, but squares the condition number. So it is repeated,
    with a heavier diagonal while the columns are nearly dependent. Small tables, and columns that
    stay dependent, are left to Householder's method, which is slow but sure.
    """
    width, eps = table.shape[1], float(np.finfo(table.dtype).eps)
    triangle = np.eye(width)
    for _ in range(_MOST_PASSES if len(table) > _FEWEST_ROWS else 0):
        gram = _gram(table, threads)
        if not gram.diagonal().all():
            break
        expected = eps * _condition(gram)
        if expected > 0.1:
            np.fill_diagonal(gram, gram.diagonal() * (1 + eps**0.5 + width * eps))
        factor = np.linalg.cholesky(gram, upper=True)
        multiply(table, np.linalg.inv(factor), table, threads)
        triangle = factor @ triangle
        if expected <= error:
            return triangle
    table[:], factor = np.linalg.qr(table)
    return factor @ triangle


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
    values = np.linalg.eigvalsh(gram / np.outer(lengths, lengths))
    return float(values[-1] / values[0]) if values[0] > 0 else np.inf
