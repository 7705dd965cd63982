"""Carry rows into a dense space, and even that space out. The bits do not depend on threads."""

from typing import Any

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.blas import serial_blas
from firth.engine.core.checks import require_memory
from firth.engine.core.matrices import CheckedCsr, aligned_zeros, matrix_of
from firth.engine.core.threads import run, split
from firth.engine.svd.cholesky_qr import blocks, multiply
from firth.kernels.svd.product import PANEL_WIDTH, multiply_panel

_LEAST_VARIANCE = 1e-4  # of the largest; whitening would blow less up from rounding alone


class SparseProduct:
    """Multiplies a sparse matrix by dense tables, a panel of their columns at a time."""

    def __init__(self, matrix: CheckedCsr, threads: int) -> None:
        self.matrix, self.threads = matrix, threads
        costs = matrix.csr.indptr + np.arange(matrix.n_rows + 1)
        self.tasks = split(costs, threads, weight=PANEL_WIDTH / 8)
        self.image, self.panel = (
            aligned_zeros(size * PANEL_WIDTH, matrix.dtype).reshape(size, PANEL_WIDTH)
            for size in matrix.shape
        )

    def __call__(self, dense: Array, out: Array) -> Array:
        """Write the product to ``out``, and return that."""

        def task(first: int, stop: int, panel: Array, columns: Array) -> None:
            multiply_panel(self.matrix.csr, first, stop, panel, self.image)
            columns[first:stop] = self.image[first:stop, : columns.shape[1]]

        for at in range(0, dense.shape[1], PANEL_WIDTH):
            columns = out[:, at : at + PANEL_WIDTH]
            self.panel[:, : columns.shape[1]] = dense[:, at : at + PANEL_WIDTH]
            run(task, [(*span, frozen(self.panel), columns) for span in self.tasks], self.threads)
        return out


def project(rows: Any, dense: Array, threads: int) -> Array:
    """Return ``rows @ dense`` for a valid CSR matrix, in the float type of ``dense``."""
    (n_rows, n_columns), (_, width), dtype = rows.shape, dense.shape, dense.dtype
    require_memory(n_rows * width * dtype.itemsize, f"{n_rows:,} vectors of {width:,} values")
    if rows.nnz < n_columns // 8:  # too few to repay copying ``dense`` into panels
        few: Array = rows.astype(dtype, copy=False) @ dense
        return few
    return SparseProduct(matrix_of(rows, dtype), threads)(dense, np.empty((n_rows, width), dtype))


def to_unit(vectors: Array) -> Array:
    """Scale dense rows to unit length in place, but for rows of zeros, and return them."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors /= np.where(lengths > 0, lengths, 1)[:, None]
    return vectors


def whiten(vectors: Array, power: float, threads: int, weights: Array | None = None) -> Array:
    """Centre rows, multiply them by their covariance to the ``-power / 2``, and return them.

    This works in place, and turns the axes as little as it can, as ZCA whitening does. Rows count
    alike in the mean and the covariance, or by ``weights`` with a positive sum.
    """
    shares = np.ones(len(vectors)) if weights is None else weights
    shares = (shares / shares.sum()).astype(vectors.dtype)[:, None]
    covariance = np.zeros((vectors.shape[1],) * 2)
    tasks = blocks(len(vectors), covariance.size // 8)

    def moments(first: int, stop: int) -> Array:
        rows = vectors[first:stop] * np.sqrt(shares[first:stop])
        products: Array = rows.T @ rows
        return products

    with serial_blas():
        vectors -= shares.T @ vectors
        for at in range(0, len(tasks), 4 * threads):  # few partial sums are held at once
            for part in run(moments, tasks[at : at + 4 * threads], threads):
                covariance += part
        variances, axes = np.linalg.eigh(covariance)
        if not variances.any():
            return vectors
        scales = np.maximum(variances / variances.max(), _LEAST_VARIANCE) ** (-power / 2)
        return multiply(vectors, axes * scales @ axes.T, vectors, threads)
