"""The leading eigenvectors of ``x.T @ x``, by block Lanczos with thick restarts.

Each step multiplies one block of vectors, and adds what is new in the product to an orthonormal
basis. The eigenvectors of the operator within that basis, its Ritz vectors, converge from the top.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import require_memory
from firth.engine.core.threads import Report, run
from firth.engine.svd.cholesky_qr import blocks, multiply, orthonormalize
from firth.kernels.svd.product import PANEL_WIDTH

STEPS = 1000
"""The total that progress is reported against."""

_BASIS_PER_DIM, _SPARE_BLOCKS = 4, 8  # the most vectors that are held
_MOST_RESTARTS = 20
_MOST_LOSS = 30  # how far normalising a block may magnify what is left of the basis in it
_MOST_PASSES = 5


class Operator(NamedTuple):
    """A symmetric matrix without negative eigenvalues."""

    times: Callable[[Array], object]
    """Overwrites a table of columns with their products."""
    size: int
    dtype: np.dtype[Any]


class RitzPairs(NamedTuple):
    """Approximate eigenvalues, descending, with their vectors and the worst relative residual."""

    values: Array
    vectors: Array
    residual: float


def leading_vectors(
    operator: Operator, dim: int, tolerance: float, seed: int, threads: int, progress: Report | None
) -> tuple[Array, float]:
    """Return orthonormal columns that span the ``dim`` leading eigenvectors, and their residual.

    A block finds only as many vectors of one eigenvalue as it is wide. So if it finds that many,
    others may be missing, and the work is done again with a wider one.
    """
    width = PANEL_WIDTH
    while operator.size > dim + 4 * width:
        lanczos = Lanczos(operator, dim, width, np.random.default_rng(seed), threads)
        pairs = lanczos.converge(tolerance, progress)
        if not _may_lack_ties(pairs, width, tolerance):
            return pairs.vectors, pairs.residual
        del lanczos, pairs
        width = min(4 * width, dim + -dim % PANEL_WIDTH)
    return np.eye(operator.size, dtype=operator.dtype), 0.0


def _may_lack_ties(pairs: RitzPairs, width: int, tolerance: float) -> bool:
    values, rounding = pairs.values, 100 * np.finfo(pairs.vectors.dtype).eps
    first, last = values[: max(len(values) - width, 0)], values[width - 1 : -1]
    tied = first - last <= (tolerance / 30 + rounding) * first
    return bool((tied & (first - values[-1] > tolerance * first + rounding**2 * values[0])).any())


def _eigenpairs(upper: Array, dtype: np.dtype[Any], tolerance: float) -> tuple[Array, Array]:
    """Decompose a symmetric matrix, largest first, in the quickest way that keeps its small values.

    Divide and conquer errs by a rounding of the largest value. The QR algorithm is slower, but
    does better on a matrix whose entries fall steeply along the diagonal.
    """
    from scipy.linalg import eigh  # a slow import, which most small jobs never need

    largest, allowed = upper.diagonal().max(), upper.diagonal().min() * tolerance / 10
    if np.finfo(dtype).eps * largest < allowed:
        upper = upper.astype(dtype)
    driver = "ev" if dtype == np.float64 and np.finfo(float).eps * largest > allowed else "evd"
    values, vectors = eigh(upper.T, lower=True, check_finite=False, driver=driver)
    return values[::-1].astype(float), vectors[:, ::-1]


class Lanczos:
    """A basis, the operator within it, and the block that it takes in next."""

    def __init__(
        self, operator: Operator, dim: int, width: int, random: np.random.Generator, threads: int
    ) -> None:
        self.operator, self.dim, self.width = operator, dim, width
        self.random, self.threads = random, threads
        size, dtype = operator.size, operator.dtype
        most = max(_BASIS_PER_DIM * dim + _SPARE_BLOCKS * PANEL_WIDTH, dim + 4 * width)
        most = min(most, size - width)
        require_memory(size * most * dtype.itemsize, f"svd to {dim} dimensions")
        self.basis = np.empty((size, most), dtype, order="F")  # what stays unused takes no memory
        self.projected = np.zeros((most, most))  # only its upper triangle is kept
        self.used = self.coupled = 0
        """The next product lies in the span of ``basis[:, coupled:used]`` and of two blocks."""
        self.block = self._noise(width)
        operator.times(self.block)
        self.coupling = self._orthonormalize(self.block)[1]
        """The last product, less its part in the basis, is ``block @ coupling``."""

    def converge(self, tolerance: float, progress: Report | None) -> RitzPairs:
        """Take steps until the residuals are within the tolerance, or the restarts are spent."""
        dim, width, most = self.dim, self.width, self.basis.shape[1]
        # A check costs as much as several steps, so the second is where word vectors pass it.
        check = 1.25 * dim + 2 * width
        expected = min(dim * (0.7 - 1.55 * math.log10(tolerance)) + 2 * width, most)
        done = restarts = 0
        while True:
            while self.used < check and self.used + width <= most:
                self._step()
                done += width
                if progress is not None:
                    progress(int(0.9 * STEPS * min(done / expected, 1)), STEPS)
            values, turn, residual = self._ritz_pairs(tolerance)
            is_full = self.used + width > most
            if residual <= tolerance or (is_full and restarts == _MOST_RESTARTS):
                vectors = np.empty((len(self.basis), dim), self.basis.dtype)
                multiply(self.basis[:, : self.used], turn[:, :dim], vectors, self.threads)
                return RitzPairs(values[:dim], vectors, residual)
            if is_full:
                self._restart(values, turn)
                restarts += 1
            check = most if restarts else max(expected, self.used + max(width, dim // 4))

    def _step(self) -> None:
        new = slice(self.used, self.used + self.width)
        self.basis[:, new], self.used = self.block, new.stop
        self.operator.times(self.block)
        near = self._project_out(self.block, self.coupled)
        self.projected[: self.used, new], self.coupling = self._orthonormalize(self.block)
        self.projected[self.coupled : self.used, new] += near
        self.coupled = new.start

    def _ritz_pairs(self, tolerance: float) -> tuple[Array, Array, float]:
        """Return the Ritz values, their vectors' coordinates, and the worst relative residual."""
        dtype = self.basis.dtype
        values, turn = _eigenpairs(self.projected[: self.used, : self.used], dtype, tolerance)
        wanted, eps = np.abs(values[: self.dim]), float(np.finfo(dtype).eps)
        residuals = np.linalg.norm(self.coupling @ turn[-self.width :, : self.dim], axis=0)
        residuals -= eps * np.sqrt(wanted[0] * (wanted + eps * wanted[0]))  # left by rounding
        return values, turn, float((residuals / np.where(wanted > 0, wanted, 1)).max())

    def _restart(self, values: Array, turn: Array) -> None:
        """Keep only the best Ritz vectors."""
        kept = self.dim + (self.used - self.dim) // 3
        multiply(self.basis[:, : self.used], turn[:, :kept], self.basis[:, :kept], self.threads)
        self.projected[:kept, :kept] = np.diag(values[:kept])
        self.used, self.coupled = kept, 0

    def _orthonormalize(self, block: Array) -> tuple[Array, Array]:
        """Factor a block as ``basis @ C + Q @ R``: overwrite it with Q, and return C and R."""
        inside, coupling = np.zeros((self.used, self.width)), np.eye(self.width)
        for turn in range(_MOST_PASSES):
            part = self._project_out(block, 0)
            triangle = orthonormalize(block, self.threads)
            inside, coupling = inside + part @ coupling, triangle @ coupling
            axes, lengths, _ = np.linalg.svd(triangle)
            if max(lengths[0], np.abs(part).max(initial=0)) < _MOST_LOSS * lengths[-1]:
                break
            if turn and (lost := lengths * _MOST_LOSS < 1).any():  # rounding alone made those
                multiply(block, axes, block, self.threads)
                block[:, lost], coupling = (
                    self._noise(lost.sum()),
                    axes.T @ coupling * ~lost[:, None],
                )
        return inside, coupling

    def _project_out(self, block: Array, first: int) -> Array:
        """Take from a block its part along ``basis[:, first:used]``, and return the coordinates."""
        basis = self.basis[:, first : self.used]
        tasks = blocks(len(basis), 4 * basis.shape[1] * self.width)
        parts = run(lambda a, b: basis[a:b].T @ block[a:b], tasks, self.threads)
        total: Array = np.sum(parts, axis=0)

        def subtract(a: int, b: int) -> None:
            block[a:b] -= (total.T @ basis[a:b].T).T  # BLAS is far quicker this way round

        run(subtract, tasks, self.threads)
        return total

    def _noise(self, width: int) -> Array:
        """Return random columns of about unit length."""
        size, dtype = self.operator.size, self.operator.dtype
        noise: Array = (self.random.random((size, width), dtype) - 0.5) * (12 / size) ** 0.5
        return noise
