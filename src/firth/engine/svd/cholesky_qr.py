"""Cholesky QR of tall-and-skinny matrices, with the same result for any number of threads."""

from itertools import pairwise

import numpy as np

from firth.arrays import Array
from firth.engine.core.threads import LARGEST_TASK, SMALLEST_TASK, Range, run

_BLAS_SPEED = 32  # multiply-adds in one unit of a task's cost
_MOST_PASSES = 7
_FEWEST_ROWS = 256  # BLAS slows down on less
_TINY = 48  # rows for which one call to LAPACK beats several cheaper ones
_POWER_STEPS = 6
_MOST_CONDITION = 100  # of the Gram matrix in the last pass


def blocks(n_rows: int, products_per_row: int) -> list[Range]:
    """Cut rows into tasks for BLAS. The cuts ignore the threads, because rounding follows them."""
    cost = (SMALLEST_TASK * LARGEST_TASK) ** 0.5
    step = max(_FEWEST_ROWS, int(cost * _BLAS_SPEED) // max(products_per_row, 1))
    parts = -(-n_rows // step)
    parts += parts % 2 if parts > 1 else 0
    return list(pairwise(n_rows * part // max(parts, 1) for part in range(parts + 1)))


def multiply(left: Array, right: Array, out: Array, threads: int) -> Array:
    """Write ``left @ right`` to ``out``, which may be ``left``, and return it."""
    right = right.astype(left.dtype, copy=False)

    def task(first: int, stop: int) -> None:
        np.matmul(left[first:stop], right, out=out[first:stop])

    run(task, blocks(len(left), right.size), threads)
    return out


def orthonormalize(table: Array, threads: int) -> Array:
    """Factor a table as ``Q @ R``: overwrite it with Q, and return the triangle R in float64.

    Q's columns are orthonormal to within a hundred roundings. The Cholesky factor of the Gram
    matrix gives R at the speed of a matrix product, but squares the condition number. So it is
    repeated, with a heavier diagonal while the columns are nearly dependent. Small tables, and
    columns that stay dependent, are left to Householder's method, slow but sure.
    """
    width, eps = table.shape[1], float(np.finfo(table.dtype).eps)
    triangle = np.eye(width)
    for _ in range(_MOST_PASSES if len(table) > max(width, _TINY) else 0):
        gram = _gram(table, threads)
        if gram.diagonal().min() < np.finfo(table.dtype).tiny / eps:  # underflow spoils the sums
            break
        factor, inverse, condition = _cholesky(gram)
        if eps * condition > 0.1:
            np.fill_diagonal(gram, gram.diagonal() * (1 + eps**0.5 + width * eps))
            factor = np.linalg.cholesky(gram, upper=True)
            inverse = _inverse(factor)
        multiply(table, inverse, table, threads)
        triangle = factor @ triangle
        if condition <= _MOST_CONDITION:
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


def _cholesky(gram: Array) -> tuple[Array, Array, float]:
    """Return the factor, its inverse, and the condition of ``gram`` for columns of unit length."""
    try:
        factor = np.linalg.cholesky(gram, upper=True)
    except np.linalg.LinAlgError:
        return gram, gram, np.inf
    inverse, lengths = _inverse(factor), np.sqrt(gram.diagonal())
    return factor, inverse, (_norm(factor / lengths) * _norm(inverse.T * lengths)) ** 2


def _inverse(triangle: Array) -> Array:
    """Invert an upper triangle whose diagonal has no zero."""
    from scipy.linalg.lapack import dtrtri  # a slow import, which most small jobs never need

    inverse: Array = dtrtri(triangle)[0]
    return inverse


def _norm(square: Array) -> float:
    """Estimate the largest singular value, by the power method from the longest row."""
    vector = square[np.einsum("ij,ij->i", square, square).argmax()]
    for _ in range(_POWER_STEPS):
        image = square @ (vector / np.abs(vector).max())
        vector = image @ square
    return float(np.linalg.norm(vector) / np.linalg.norm(image))
