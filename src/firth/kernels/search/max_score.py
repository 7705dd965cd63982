"""MaxScore (Turtle and Flood 1995): skip the long postings lists that cannot change the top k.

A query's columns are added term at a time, the common ones last and by falling bound. Once those
that are left could not lift a new candidate over the k-th best sum, they are only looked up, for
the candidates that still have a chance. No value may be negative, and the formula must be linear.
"""

from typing import NamedTuple

from firth.kernels.compiler.intrinsics import trailing_zeros
from firth.kernels.compiler.jit import Array, inline, kernel, signed, span, subroutine, unsigned
from firth.kernels.compiler.lanes import count_ones
from firth.kernels.compiler.simd import at_least, load, multiply, splat, store
from firth.kernels.csr import Csr, nonzeros
from firth.kernels.search.scoring import SparseScorer
from firth.kernels.search.selection import Scored, write_sorted
from firth.kernels.search.term_at_a_time import (
    GROUP,
    Accumulator,
    add_postings,
    list_postings,
    postings_size,
    weight_of,
)
from firth.kernels.search.top_k import TopK, push, push_all, raise_floor

LISTED_SHARE = 4  # past one candidate in so many, a scan of the sums costs less than a list
SCANNED_BOUND = 0.6  # of the floor; skipping more after a scan leaves too many to look up


class CommonColumns(NamedTuple):
    """The long postings lists, as bitmaps with ranks, which find a posting in constant time."""

    slots: Array
    """For each column, its row in the other arrays, or -1."""
    maxima: Array
    """The largest value of each list, times its candidate's scale."""
    bitmaps: Array
    """For each 64 candidates, two uint64: a bit for each, and where their postings start."""


class MaxScore(NamedTuple):
    """The fields of a `TermAtATime`, the common columns, and room to sort those of one query."""

    scorer: SparseScorer
    postings: Csr
    accumulator: Accumulator
    common: CommonColumns
    terms: Scored
    sorted_terms: Scored


@kernel
def index_common(
    postings: Csr, scales: Array, columns: Array, first: int, stop: int, out: CommonColumns
) -> None:
    """Fill the zeroed maxima and bitmaps of ``columns[first:stop]``."""
    for slot in range(first, stop):
        bitmap, largest = out.bitmaps[slot], 0.0
        for at in nonzeros(postings, columns[slot]):
            candidate = signed(postings.indices[at])
            largest = max(largest, postings.data[at] * scales[candidate])
            bitmap[candidate >> 6, 0] |= unsigned(1) << unsigned(candidate & 63)
        start = postings.indptr[columns[slot]]
        for word in range(bitmap.shape[0]):
            bitmap[word, 1] = start
            start += count_ones(bitmap[word, 0])
        out.maxima[slot] = largest


@subroutine
def find_by_max_score(search: MaxScore, query: int, end: int, top: TopK) -> None:
    """Push the candidates that can be in the top k. ``end`` must be their number."""
    rows = search.scorer.queries.csr
    scorer, start = search.scorer, rows.indptr[query]
    scales, n_met, n_terms = scorer.candidates.scales, 0, 0
    for at in nonzeros(rows, query):
        column, weight = signed(rows.indices[at]), weight_of(scorer, query, at)
        slot = search.common.slots[column]
        if slot < 0:
            n_met = list_postings(
                search.postings, search.accumulator, scales, column, weight, n_met, False
            )
        else:
            search.terms.ids[n_terms] = signed(at) - start
            search.terms.scores[n_terms] = weight * search.common.maxima[slot]
            n_terms += 1
    order, bounds = search.sorted_terms.ids[:n_terms], search.sorted_terms.scores[: n_terms + 1]
    write_sorted(search.terms.ids, search.terms.scores, n_terms, order, bounds)
    bounds[n_terms] = 0
    for term in range(n_terms - 1, -1, -1):  # from here on, the most that all later terms can add
        bounds[term] += bounds[term + 1]

    term, listed, work = 0, True, n_met
    while term < n_terms:
        at = start + order[term]
        column, weight = signed(rows.indices[at]), weight_of(scorer, query, at)
        size = postings_size(search.postings, column)
        work += size
        if work > 3 * n_met:  # so that raising the floor never takes most of the time
            _floor_from_sums(search, query, n_met, top)
            work = 0
        if bounds[term] < top.floor[0] * (1 if listed else SCANNED_BOUND):
            break
        listed &= n_met < top.k or (n_met + size) * LISTED_SHARE < end
        if listed:
            n_met = list_postings(
                search.postings, search.accumulator, scales, column, weight, n_met, False
            )
        else:
            add_postings(search.postings, search.accumulator, column, weight)
        term += 1

    if term == n_terms and not listed:
        _floor_from_sums(search, query, n_met, top)
    needed = top.floor[0] - bounds[term]
    n_met = _flush_listed(search, n_met, needed) if listed else _flush_all(search, end, needed)
    for later in range(term, n_terms):
        at = start + order[later]
        weight, needed = weight_of(scorer, query, at), top.floor[0] - bounds[later + 1]
        n_met = _look_up(search, signed(rows.indices[at]), weight, n_met, needed)
    met = search.accumulator.met
    for place in span(0, n_met):
        met.scores[place] *= scales[unsigned(met.ids[place])]
    push_all(top, scorer.rules, query, met, n_met)


@subroutine
def _floor_from_sums(search: MaxScore, query: int, n_met: int, top: TopK) -> None:
    """Raise the floor to the k-th best of the listed sums, which can only grow."""
    sums, scales = search.accumulator.sums, search.scorer.candidates.scales
    for place in span(0, n_met):
        candidate = unsigned(search.accumulator.met.ids[place])
        score = sums[candidate] * scales[candidate]
        push(top, search.scorer.rules, query, signed(candidate), score)
    raise_floor(top)
    top.size[0] = 0


@inline
def _keep(search: MaxScore, kept: int, candidate: int, total: float, needed: float) -> int:
    """List a sum after the first ``kept`` if it is high enough, without a branch."""
    met = search.accumulator.met
    met.ids[unsigned(kept)], met.scores[unsigned(kept)] = candidate, total
    reached: int = total * search.scorer.candidates.scales[unsigned(candidate)] >= needed
    return kept + reached


@subroutine
def _flush_listed(search: MaxScore, n_met: int, needed: float) -> int:
    """Clear the listed sums, keep those that reach ``needed``, and return how many they are."""
    sums, kept = search.accumulator.sums, 0
    for place in span(0, n_met):
        candidate = signed(search.accumulator.met.ids[place])
        kept = _keep(search, kept, candidate, sums[unsigned(candidate)], needed)
        sums[unsigned(candidate)] = 0
    return kept


@subroutine
def _flush_all(search: MaxScore, end: int, needed: float) -> int:
    """Like `_flush_listed`, for all the sums. ``needed`` must be above 0."""
    sums, scales, kept = search.accumulator.sums, search.scorer.candidates.scales, 0
    whole = end - end % GROUP
    for first in range(0, whole, GROUP):
        products = multiply(load(sums, first, GROUP), load(scales, first, GROUP))
        hits = at_least(products, splat(needed, GROUP))
        while hits:
            candidate = first + signed(trailing_zeros(hits))
            hits &= hits - unsigned(1)
            kept = _keep(search, kept, candidate, sums[unsigned(candidate)], needed)
        store(sums, first, splat(0.0, GROUP))
    for candidate in range(whole, end):
        kept = _keep(search, kept, candidate, sums[candidate], needed)
        sums[candidate] = 0
    return kept


@subroutine
def _look_up(search: MaxScore, column: int, weight: float, n_met: int, needed: float) -> int:
    """Add a common column to the kept sums, and keep again those that reach ``needed``."""
    met, values, kept = search.accumulator.met, search.postings.data, 0
    bitmap = search.common.bitmaps[search.common.slots[column]]
    for place in span(0, n_met):
        candidate = signed(met.ids[place])
        word = unsigned(candidate >> 6)
        upto = bitmap[word, 0] << unsigned(63 - (candidate & 63))  # its own bit is now the highest
        at = max(signed(bitmap[word, 1]) + count_ones(upto) - 1, 0)
        total = met.scores[place] + weight * values[unsigned(at)] * (signed(upto) < 0)
        kept = _keep(search, kept, candidate, total, needed)
    return kept
