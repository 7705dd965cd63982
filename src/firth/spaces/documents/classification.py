"""Give new texts the label of the documents that they resemble."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.columns import Factor
from firth.engine.weight.weighting import normalize

Method: TypeAlias = Literal["centroid", "neighbors"]


def centroids(vectors: Any, classes: Factor, known: Array, threads: int) -> Any:
    """Return for each class the sum of the unit vectors of its ``known`` documents."""
    cells = known.astype(vectors.dtype), (classes.codes.astype(np.int64), np.arange(len(known)))
    members = sparse.csr_array(cells, (len(classes.values), len(known)))
    return members @ normalize(vectors, threads=threads)


def weighted_vote(choices: Array, votes: Array, values: Sequence[Hashable]) -> list[Any]:
    """Return the value of each row whose votes above 0 add up to most, or ``None``."""
    rows, slots = np.nonzero(votes > 0)
    cells = votes[rows, slots].astype(float), (rows, choices[rows, slots].astype(np.int64))
    totals = sparse.csr_array(cells, (len(votes), len(values)))
    winners = np.where(np.diff(totals.indptr), totals.argmax(axis=1), -1) if len(votes) else rows
    return [None if code < 0 else values[code] for code in winners.tolist()]
