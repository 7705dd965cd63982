"""The result of a top-k search."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from firth.engine.core.matrices import offsets_of
from firth.kernels.compiler.jit import Array


@dataclass(frozen=True, eq=False)
class Neighbors:
    """Each query's neighbours, best first, and equal scores by lower index.

    ``indices`` and ``scores`` have a row for each query and k slots. Unused slots hold -1 and
    ``-inf``. ``n_candidates`` is the number of rows that were searched.
    """

    indices: Array
    scores: Array
    n_candidates: int

    def pairs(self) -> list[tuple[int, int, float]]:
        """List ``(query, neighbour, score)`` for each used slot, query by query and best first.

        >>> Neighbors(np.array([[2, -1]]), np.array([[0.5, -np.inf]]), 3).pairs()
        [(0, 2, 0.5)]
        """
        used = self.indices >= 0
        columns = (used.nonzero()[0], self.indices[used], self.scores[used])
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def to_csr(self, distance: bool = False) -> csr_array:
        """Return the used slots as a matrix of queries by candidates.

        With ``distance``, cells hold 1 - cosine, and a distance of 0 is stored like any other.
        """
        used = self.indices >= 0
        values = 1 - self.scores[used] if distance else self.scores[used]
        width = np.int32 if values.size < 2**31 else np.int64  # scikit-learn wants the narrow one
        cells = (
            values,
            self.indices[used].astype(width),
            offsets_of(used.sum(axis=1)).astype(width),
        )
        matrix = csr_array(cells, (len(used), self.n_candidates))
        matrix.sum_duplicates()  # there are none: this sorts the columns
        return matrix

    def __repr__(self) -> str:
        n_queries, k = self.indices.shape
        rows = "1 row" if self.n_candidates == 1 else f"{self.n_candidates:,} rows"
        queries = "1 query" if n_queries == 1 else f"{n_queries:,} queries"
        return f"<Neighbors: the top {k:,} of {rows} for {queries}>"
