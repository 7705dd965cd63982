"""Latent semantic analysis: documents and queries in a few dense dimensions."""

from typing import Any

import numpy as np

from firth.arrays import Array
from firth.engine.core.threads import Progress
from firth.engine.svd.projection import project
from firth.engine.svd.truncated import svd
from firth.engine.weight.weighting import normalize


def latent_vectors(
    weights: Any, dim: int, seed: int, threads: int, progress: Progress | None
) -> tuple[Array, Array]:
    """Return the documents' dense vectors, and the basis, terms by dimensions, that gave them.

    The basis comes from unit rows, or long documents would choose it.
    """
    unit: Any = normalize(weights, threads=threads)
    _, values, vt = svd(unit, dim, seed=seed, threads=threads, progress=progress)
    basis = np.ascontiguousarray(vt.T)
    basis[:, values == 0] = 0  # past the rank, a direction is arbitrary
    basis[np.bincount(unit.indices, minlength=len(basis)) == 0] = 0  # terms that weigh nothing
    return project(weights, basis, threads), basis
