"""Pairs of rows, and the two steps of their counting sort."""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import prefetch
from firth.kernels.compiler.jit import kernel, span, unsigned
from firth.kernels.csr import AHEAD


class Pairs(NamedTuple):
    """Room for pairs that reach the threshold."""

    queries: Array
    candidates: Array
    scores: Array


@kernel
def count_queries(pairs: Pairs, counts: Array) -> None:
    """Add to ``counts``, which has a slot for every query, how many pairs each has."""
    for query in pairs.queries:
        counts[unsigned(query)] += 1


@kernel
def scatter_pairs(pairs: Pairs, cursors: Array, candidates: Array, scores: Array) -> None:
    """Append each pair's candidate and score at its query's cursor. There must be room."""
    last = unsigned(max(pairs.scores.size - 1, 0))
    for at in span(0, pairs.scores.size):
        soon = cursors[unsigned(pairs.queries[min(at + unsigned(AHEAD), last)])]
        prefetch(candidates, soon)
        prefetch(scores, soon)
        query = unsigned(pairs.queries[at])
        to = unsigned(cursors[query])
        candidates[to], scores[to] = pairs.candidates[at], pairs.scores[at]
        cursors[query] += 1
