"""Search block against block and merge the results: the steps that disk and cluster share."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.threads import Range
from firth.engine.search import planner
from firth.engine.search.filters import GroupIds
from firth.engine.search.operands import check_sides
from firth.engine.search.options import SearchOptions
from firth.engine.search.results import Neighbors
from firth.kernels.search.union_find import flatten, unite


class BlockPair(NamedTuple):
    """Which rows of the whole two blocks hold, and the options that apply between them."""

    queries: Range
    candidates: Range
    options: SearchOptions


class Grid(NamedTuple):
    """A search, with each side cut into blocks. A self-join has one list twice."""

    queries: list[Range]
    candidates: list[Range]
    options: SearchOptions

    @property
    def self_join(self) -> bool:
        return self.queries is self.candidates

    @property
    def mirrored(self) -> bool:
        """Whether a pair that is found one way stands for the other way too."""
        return self.self_join and self.options.metric.symmetric

    def cells(self) -> list[tuple[int, int]]:
        """List the blocks to compare, row by row: those that share a group.

        A `mirrored` join compares them once. For a top k, every row has a cell.
        """
        shared = np.ones((len(self.queries), len(self.candidates)), bool)
        if (groups := self.options.groups) is not None:
            present = np.zeros(max(side.max(initial=0) for side in groups) + 1, bool)
            starts = np.array(self.candidates)[:, 0]
            for row, span in enumerate(self.queries):
                present[:] = False
                present[groups.queries[slice(*span)]] = True
                shared[row] = np.logical_or.reduceat(np.append(present[groups[1]], False), starts)
        if self.options.k:
            shared[~shared.any(axis=1), 0] = True
        elif self.mirrored:
            shared = np.triu(shared)
        return [(row, column) for row, column in np.argwhere(shared).tolist()]

    def pair(self, row: int, column: int) -> BlockPair:
        """Describe a block of queries against one of candidates."""
        spans, whole = (self.queries[row], self.candidates[column]), self.options
        queries, others = slice(*spans[0]), slice(*spans[1])
        own = whole.own[queries]
        options = replace(
            whole,
            among=None if whole.among is None else whole.among[others],
            groups=whole.groups and GroupIds(whole.groups[0][queries], whole.groups[1][others]),
            own=np.where((own >= others.start) & (own < others.stop), own - others.start, -1),
            excluded=None if whole.excluded is None else whole.excluded[queries, others],
            unseen=None if whole.unseen is None else whole.unseen[queries],
        )
        return BlockPair(*spans, options)


class Links(NamedTuple):
    """Rows of the whole matrix, and for each a lower row of its cluster."""

    rows: Array
    roots: Array


def top_of_blocks(x: Any, y: Any = None, *, pair: BlockPair) -> Neighbors:
    """Find the top k, by their rows in the whole. A block of a self-join meets itself without y."""
    found = planner.find_top(*check_sides(x, y, pair.options), pair.options)
    np.add(found.indices, pair.candidates[0], out=found.indices, where=found.indices >= 0)
    return found


def merged(*parts: Neighbors) -> Neighbors:
    """Keep the best of the same queries' results. Parts must come in the order of their rows."""
    indices, scores = np.hstack([p.indices for p in parts]), np.hstack([p.scores for p in parts])
    best = np.argsort(scores if parts[0].are_distances else -scores, axis=1, kind="stable")
    best = best[:, : parts[0].indices.shape[1]]
    tables = np.take_along_axis(indices, best, 1), np.take_along_axis(scores, best, 1)
    n_candidates = sum(part.n_candidates for part in parts)
    return Neighbors(*tables, n_candidates, are_distances=parts[0].are_distances)


def pairs_of_blocks(x: Any, y: Any = None, *, pair: BlockPair) -> csr_array:
    """Find the pairs, as a matrix of one block by the other."""
    return planner.find_pairs(*check_sides(x, y, pair.options), pair.options)


def links_of_blocks(x: Any, y: Any = None, *, pair: BlockPair) -> Links:
    """Find the clusters that two blocks of a self-join form."""
    roots = planner.find_clusters(*check_sides(x, y, pair.options), pair.options)
    return _links(np.r_[slice(*pair.queries), slice(*pair.candidates)][: len(roots)], roots)


def merged_links(*parts: Links) -> Links:
    """Join the clusters that share a row, so that every root is the lowest of its cluster."""
    rows, ends = np.unique(np.hstack(parts), return_inverse=True)
    roots = np.arange(len(rows))
    unite(roots, *ends.reshape(2, -1))
    flatten(roots)
    return _links(rows, roots)


def _links(rows: Array, roots: Array) -> Links:
    linked = roots != np.arange(len(roots))
    return Links(rows[linked], rows[roots[linked]])
