"""The SVD behind every `reduce`, in which what no dimension reaches is exactly zero.

A row that is cut off from the rest, as a text in another language is, holds only the solver's
error, which a cosine would take for a direction. That error can be longer than a rare word's true
vector, so no length tells the two apart.
"""

from typing import Any

import numpy as np

from firth.arrays import Array
from firth.engine.core.blas import serial_blas
from firth.engine.core.threads import Progress
from firth.engine.svd.truncated import svd
from firth.kernels.search.union_find import flatten, unite

_WHOLE_DIMENSION = 0.9  # less is the solver's error, or an arbitrary share of tied dimensions
_CELLS_AT_ONCE = 2**18
_MOST_RESIDUAL = 0.3  # of a row; a converged one has about 0.01, and one of pure error nearly 1
_PROBES = 8


def factor(
    table: Any, dim: int, seed: int, threads: int, progress: Progress | None
) -> tuple[Array, Array, Array]:
    """Return U, S and V, with a row of V for each column."""
    u, values, vt = svd(table, dim, seed=seed, threads=threads, progress=progress)
    v, rank = vt.T, np.count_nonzero(values)
    u[:, rank:] = v[:, rank:] = 0  # past the rank, a direction is arbitrary
    if rank:
        _clear_missed_components(table, u, v)
        with serial_blas():
            _clear_unconverged_rows(table, u, values, v)
    return u, values, v


def _clear_missed_components(table: Any, u: Array, v: Array) -> None:
    """Zero the connected components that won no dimension.

    A dimension lies within one component, so a component's squares add up to how many it has.
    Residuals cannot show this for one that only just lost.
    """
    parents = np.arange(len(u) + len(v))
    step = 1 + _CELLS_AT_ONCE * len(u) // table.size
    for first in range(0, len(u), step):
        rows, columns = table[first : first + step].nonzero()
        unite(parents, rows + np.int64(first), columns + np.int64(len(u)))
    flatten(parents)
    dimensions = np.bincount(parents[: len(u)], np.einsum("ij,ij->i", u, u), len(parents))
    missed = dimensions[parents] < _WHOLE_DIMENSION
    u[missed[: len(u)]] = v[missed[len(u) :]] = 0


def _clear_unconverged_rows(table: Any, u: Array, values: Array, v: Array) -> None:
    """Zero the rows that fail ``X V = U S`` or ``X.T U = V S``, along a few random directions.

    Those hang on the rest by a long thread. The longer side was computed from the shorter one, so
    it fails only once that is cleared.
    """
    if len(u) >= len(v):
        table, u, v = table.T, v, u
    probes = np.random.default_rng(0).standard_normal((len(values), _PROBES), u.dtype)
    for matrix, own, other in ((table, u, v), (table.T, v, u)):
        expected = own @ (values[:, None] * probes)
        residuals = np.abs(matrix @ (other @ probes) - expected).sum(axis=1)
        own[residuals > _MOST_RESIDUAL * np.abs(expected).sum(axis=1)] = 0
