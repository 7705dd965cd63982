"""Latent semantic analysis: documents and queries in a few dense dimensions."""

from typing import Any

from firth.arrays import Array
from firth.engine.core.threads import Progress
from firth.engine.svd.projection import project
from firth.engine.weight.weighting import normalize
from firth.spaces.factoring import factor


def latent_vectors(
    weights: Any, dim: int, seed: int, threads: int, progress: Progress | None
) -> tuple[Array, Array]:
    """Return the documents' dense vectors, and the basis, terms by dimensions, that gave them.

    The basis comes from unit rows, or long documents would choose it.
    """
    *_, basis = factor(normalize(weights, threads=threads), dim, seed, threads, progress)
    return project(weights, basis, threads), basis
