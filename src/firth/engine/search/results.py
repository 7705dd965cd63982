"""The result of a top-k search."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array, frozen
from firth.engine.core.frames import data_frame
from firth.engine.core.matrices import offsets_of
from firth.errors import Argument, InvalidValueError
from firth.kernels.search.matching import match_greedily
from firth.pickling import public


@public
@dataclass(frozen=True, eq=False)
class Neighbors:
    """Each query's neighbours, best first, and equal scores by lower index.

    Args:
        indices: A row of k slots for each query, with the rows found. Unused slots hold -1.
        scores: Their scores. Unused slots hold ``-inf``.
        n_candidates: The number of rows that were searched.
        names: The names of those rows, if a space was searched.
        query_names: The names of the queries, if they have any.
        are_distances: Whether the scores are distances: lowest first, and ``inf`` if unused.

    >>> from firth import topk
    >>> topk([[1, 0], [1, 1], [0, 1]], k=2)
    <Neighbors: the top 2 of 3 rows for 3 queries>
    """

    indices: Array
    scores: Array
    n_candidates: int
    names: Sequence[Hashable] | None = None
    query_names: Sequence[Hashable] | None = None
    are_distances: bool = False

    def pairs(self) -> list[tuple[int, int, float]]:
        """List the used slots, query by query and best first.

        Returns:
            ``(query, neighbour, score)``, with the first two as row numbers.

        >>> Neighbors(np.array([[2, -1]]), np.array([[0.5, -np.inf]]), 3).pairs()
        [(0, 2, 0.5)]
        """
        return list(zip(*(column.tolist() for column in used_slots(self)), strict=True))

    def one_to_one(self) -> "Neighbors":
        """Give each query at most one of its neighbours, so that no row is used twice.

        The best pair is taken first, then the best of those that are left, and so on. Search with
        a ``k`` of 10 or more, so that a query whose first choice is taken has others.

        Returns:
            The same queries, with one slot each.

        >>> found = Neighbors(np.array([[0, 1], [0, 1]]), np.array([[0.8, 0.7], [0.9, 0.1]]), 2)
        >>> found.one_to_one().pairs()
        [(0, 1, 0.7), (1, 0, 0.9)]
        """
        queries, rows, scores = used_slots(self)
        sign, chosen = 1 if self.are_distances else -1, np.full(len(self.indices), -1)
        order, unused = np.argsort(sign * scores, kind="stable"), np.float32(sign * np.inf)
        pairs = frozen(queries[order]), frozen(rows[order].astype(np.int64))
        match_greedily(*pairs, chosen, np.zeros(self.n_candidates, bool))
        slots = np.append(order, -1)[chosen, None]
        indices = np.append(rows, rows.dtype.type(-1))[slots]
        return replace(self, indices=indices, scores=np.append(scores, unused)[slots])

    def to_csr(self, distance: bool = False, symmetric: bool = False) -> csr_array:
        """Return the used slots as a matrix, such as a graph for UMAP or HDBSCAN.

        Args:
            distance: Store ``1 - score``, which suits a cosine or a Jaccard, unless the scores are
                distances already. A distance of 0 is stored like any other.
            symmetric: Link two rows both ways if either found the other.

        Returns:
            A canonical ``csr_array`` of queries by the rows that were searched.

        Raises:
            ValueError: ``symmetric`` is asked for, and the matrix is not square.

        >>> found = Neighbors(np.array([[1], [0], [1]]), np.array([[0.75], [0.75], [0.5]]), 3)
        >>> found.to_csr(distance=True, symmetric=True).toarray()
        array([[0.  , 0.25, 0.  ],
               [0.25, 0.  , 0.5 ],
               [0.  , 0.5 , 0.  ]])
        """
        shape = len(self.indices), self.n_candidates
        if symmetric and shape[0] != shape[1]:
            raise InvalidValueError(
                Argument("symmetric"),
                f" needs rows that were searched against themselves, but here {shape[0]:,} "
                f"were searched against {shape[1]:,}",
            )
        queries, found, scores = used_slots(self)
        if symmetric:
            cells = np.concatenate([queries * shape[1] + found, found * shape[1] + queries])
            cells, firsts = np.unique(cells, return_index=True)
            (queries, found), scores = np.divmod(cells, shape[1]), np.tile(scores, 2)[firsts]
        width = np.int32 if scores.size < 2**31 else np.int64  # scikit-learn wants the narrow one
        indptr = offsets_of(np.bincount(queries, minlength=shape[0])).astype(width)
        values = 1 - scores if distance and not self.are_distances else scores
        matrix = csr_array((values, found.astype(width), indptr), shape)
        matrix.sum_duplicates()  # there are none: this sorts the columns
        return matrix

    def to_pandas(self) -> Any:
        """Return the used slots as a table, query by query and best first.

        Returns:
            A ``pandas.DataFrame`` with the columns ``query``, ``name`` and ``score``. The first
            two hold names where a space knows them, and otherwise row numbers.

        Raises:
            ImportError: pandas is not installed.

        >>> from firth import DocumentSpace
        >>> documents = DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", "comedy"])
        >>> documents.neighbors(k=1).to_pandas()
             query     name  score
        0  history   comedy    0.8
        1   comedy  history    0.8
        """
        queries, found, scores = used_slots(self)
        return data_frame(
            {
                "query": _named(self.query_names, queries),
                "name": _named(self.names, found),
                "score": scores,
            }
        )

    def __repr__(self) -> str:
        n_queries, k = self.indices.shape
        rows = "1 row" if self.n_candidates == 1 else f"{self.n_candidates:,} rows"
        queries = "1 query" if n_queries == 1 else f"{n_queries:,} queries"
        return f"<Neighbors: the top {k:,} of {rows} for {queries}>"


def used_slots(found: Neighbors) -> tuple[Array, Array, Array]:
    """Return the query, the row and the score of each used slot."""
    used = found.indices >= 0
    return used.nonzero()[0], found.indices[used], found.scores[used]


def _named(names: Sequence[Hashable] | None, rows: Array) -> Array | list[Hashable]:
    return rows if names is None else list(map(names.__getitem__, rows.tolist()))
