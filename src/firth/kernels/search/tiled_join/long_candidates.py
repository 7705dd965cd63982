"""Rescore a query with a much longer sparse candidate from the query's row, which is less to read.

Such entries of the candidate lists are sorted by candidate, as ``position << 32 | slot``, so that
each long row is scattered once. Scores must be float32, which the lists hold as they are.
"""

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import refer
from firth.kernels.compiler.jit import kernel, signed, span, unsigned
from firth.kernels.search.scoring import SparseScorer, rescore
from firth.kernels.search.selection import Entries
from firth.kernels.search.tiled_join.candidate_lists import CandidateLists, prune

LONGER, SPARE = 1.25, 100  # times the query's nonzeros, and so many more


@kernel
def sort_long_candidates(
    lists: CandidateLists, scorer: SparseScorer, first: int, stop: int, cursors: Array, out: Array
) -> None:
    """Write those entries at their candidates' cursors, which advance.

    If ``out`` is empty, prune the lists, and only count.
    """
    lists, own, other = refer(lists), scorer.queries.csr.indptr, scorer.candidates.csr.indptr
    for position in range(first, stop):
        if not out.size:
            prune(lists, scorer.rules, position)
        query, ids = lists.queries[position], lists.ids[lists.starts[position] :]
        least = signed(LONGER * (own[query + 1] - own[query])) + SPARE
        for slot in span(0, lists.sizes[position]):
            candidate = unsigned(ids[slot])
            if other[candidate + unsigned(1)] - other[candidate] > least:
                if out.size:
                    out[cursors[candidate]] = position << 32 | signed(slot)
                cursors[candidate] += 1


@kernel
def rescore_long_candidates(
    lists: CandidateLists,
    starts: Array,
    entries: Array,
    first: int,
    stop: int,
    flipped: SparseScorer,
    batch: Entries,
) -> None:
    """Give the entries of some candidates their scores, and mark them by inverting their ids."""
    flipped = refer(flipped)
    for candidate in range(first, stop):
        own = entries[starts[candidate] : starts[candidate + 1]]
        for i in span(0, own.size):
            batch.ids[i] = lists.queries[own[i] >> 32]
            own[i] = lists.starts[own[i] >> 32] + (own[i] & 0xFFFFFFFF)
        if own.size:
            rescore(flipped, candidate, batch.ids, own.size, batch.scores)
        for i in span(0, own.size):
            lists.ids[own[i]] = ~candidate
            lists.lows[own[i]] = lists.highs[own[i]] = batch.scores[i]
