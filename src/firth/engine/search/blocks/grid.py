"""Search block against block and merge the results: the steps that disk and cluster share."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.memory import Resources
from firth.engine.core.threads import Range
from firth.engine.search.criteria import Criteria, state_request
from firth.engine.search.joins import find_clusters, find_pairs
from firth.engine.search.nearest import find_neighbors
from firth.kernels.search.union_find import flatten, unite


class BlockPair(NamedTuple):
    """Which rows of the whole two blocks hold, and the criteria that apply between them."""

    queries: Range
    candidates: Range
    criteria: Criteria


class Grid(NamedTuple):
    """A search, with each side cut into blocks. A self-join has one list twice."""

    queries: list[Range]
    candidates: list[Range]
    criteria: Criteria

    @property
    def self_join(self) -> bool:
        return self.queries is self.candidates

    def pair(self, row: int, column: int) -> BlockPair:
        """Describe a block of queries against one of candidates."""
        spans = self.queries[row], self.candidates[column]
        return BlockPair(*spans, self.criteria.between(*spans))

    def joined(self) -> list[tuple[int, int]]:
        """List the blocks that a join must compare. Those of a self-join are compared once."""
        return [
            (row, column)
            for row in range(len(self.queries))
            for column in range(row if self.self_join else 0, len(self.candidates))
            if (groups := self.pair(row, column).criteria.groups) is None or np.isin(*groups).any()
        ]


class Found(NamedTuple):
    """The best of some candidates, as in `Neighbors`, by their rows in the whole matrix."""

    indices: Array
    scores: Array


class Links(NamedTuple):
    """Rows of the whole matrix, and for each a lower row of its cluster."""

    rows: Array
    roots: Array


def top_of_blocks(x: Any, y: Any = None, *, pair: BlockPair, resources: Resources) -> Found:
    """Find the top k. Here and below, a block of a self-join meets itself without ``y``."""
    criteria = pair.criteria
    request = state_request(x, y, criteria, resources)
    found = find_neighbors(request, criteria.among, criteria.groups)
    return Found(np.where(found.indices < 0, -1, found.indices + pair.candidates[0]), found.scores)


def merged(*parts: Found) -> Found:
    """Keep the best of the same queries' results. Parts must come in the order of their rows."""
    indices, scores = map(np.hstack, zip(*parts, strict=True))
    best = np.argsort(-scores, axis=1, kind="stable")[:, : parts[0].indices.shape[1]]
    return Found(np.take_along_axis(indices, best, 1), np.take_along_axis(scores, best, 1))


def pairs_of_blocks(x: Any, y: Any = None, *, pair: BlockPair, resources: Resources) -> csr_array:
    """Find the pairs, as a matrix of one block by the other."""
    return find_pairs(state_request(x, y, pair.criteria, resources), pair.criteria.groups)


def links_of_blocks(x: Any, y: Any = None, *, pair: BlockPair, resources: Resources) -> Links:
    """Find the clusters that two blocks of a self-join form. ``x`` is the earlier one."""
    labels = find_clusters(state_request(x, y, pair.criteria, resources), pair.criteria.groups)
    rows = np.r_[slice(*pair.queries), slice(*pair.candidates)][: len(labels)]
    return _links(rows, labels)


def merged_links(*parts: Links) -> Links:
    """Join the clusters that share a row, so that every root is the lowest of its cluster."""
    rows, ends = np.unique(np.hstack(parts), return_inverse=True)
    labels = np.arange(len(rows))
    unite(labels, *ends.reshape(2, -1))
    flatten(labels)
    return _links(rows, labels)


def _links(rows: Array, labels: Array) -> Links:
    linked = labels != np.arange(len(labels))
    return Links(rows[linked], rows[labels[linked]])
