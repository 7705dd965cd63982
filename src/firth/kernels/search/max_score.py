"""MaxScore (Turtle and Flood 1995): skip the long postings lists that cannot change the top k.

A query's columns are added term at a time, the common ones last and by falling bound. Once those
that are left could not lift a new candidate over the k-th best sum, they are only looked up, for
the candidates that still have a chance. No value may be negative, and the formula must be linear.
"""

import math
from typing import NamedTuple

from firth.kernels.compiler.intrinsics import out_of_line, prefetch, trailing_zeros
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
from firth.kernels.search.top_k import TopK, just_under, push, push_all, raise_floor

AHEAD = 12  # candidates
SMALLEST = 1e-300  # a sum that is lower is that of a row which takes no part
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
        if work > 2 * n_met:  # so that raising the floor never takes most of the time
            _raise_floor(search, query, n_met, order[term:], top)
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

    needed = top.floor[0] - bounds[term]
    n_met = _flush_listed(search, n_met, needed) if listed else _flush_all(search, end, needed)
    for later in range(term, n_terms):
        needed = top.floor[0] - bounds[later + 1]
        n_met = _look_up(search, query, start + order[later], search.accumulator.met, n_met, needed)
    met = search.accumulator.met
    for place in span(0, n_met):
        met.scores[place] *= scales[unsigned(met.ids[place])]
    push_all(top, scorer.rules, query, met, n_met)


@subroutine
def _raise_floor(search: MaxScore, query: int, n_met: int, terms: Array, top: TopK) -> None:
    """Finish the k best listed sums with the terms that are left. The floor is their worst."""
    sums, scales = search.accumulator.sums, search.scorer.candidates.scales
    floor, top.floor[0] = top.floor[0], SMALLEST
    for place in span(0, n_met):
        candidate = unsigned(search.accumulator.met.ids[place])
        push(
            top, search.scorer.rules, query, signed(candidate), sums[candidate] * scales[candidate]
        )
    raise_floor(top)
    if top.size[0] == top.k:
        best, start = Scored(top.ids, top.scores), search.scorer.queries.csr.indptr[query]
        for place in range(top.k):
            best.scores[place] = sums[best.ids[place]]
        for term in terms:
            _look_up(search, query, start + term, best, top.k, 0.0)
        worst = math.inf
        for place in range(top.k):
            worst = min(worst, best.scores[place] * scales[best.ids[place]])
        floor = max(floor, just_under(worst))
    top.size[0], top.floor[0] = 0, floor


@inline
def _keep(
    out: Scored, kept: int, scales: Array, candidate: int, total: float, needed: float
) -> int:
    """List a sum after the first ``kept`` if it is high enough, without a branch."""
    out.ids[unsigned(kept)], out.scores[unsigned(kept)] = candidate, total
    reached: int = total * scales[unsigned(candidate)] >= needed
    return kept + reached


@subroutine
def _flush_listed(search: MaxScore, n_met: int, needed: float) -> int:
    """Clear the listed sums, keep those that reach ``needed``, and return how many they are."""
    sums, scales, kept = search.accumulator.sums, search.scorer.candidates.scales, 0
    met = search.accumulator.met
    for place in span(0, n_met):
        candidate = signed(met.ids[place])
        kept = _keep(met, kept, scales, candidate, sums[unsigned(candidate)], needed)
        sums[unsigned(candidate)] = 0
    return kept


@subroutine
def _flush_all(search: MaxScore, end: int, needed: float) -> int:
    """Like `_flush_listed`, for all the sums. ``needed`` must be above 0."""
    sums, scales, kept = search.accumulator.sums, search.scorer.candidates.scales, 0
    met, whole = search.accumulator.met, end - end % GROUP
    for first in range(0, whole, GROUP):
        products = multiply(load(sums, first, GROUP), load(scales, first, GROUP))
        hits = at_least(products, splat(needed, GROUP))
        while hits:
            candidate = first + signed(trailing_zeros(hits))
            hits &= hits - unsigned(1)
            kept = _keep(met, kept, scales, candidate, sums[unsigned(candidate)], needed)
        store(sums, first, splat(0.0, GROUP))
    for candidate in range(whole, end):
        kept = _keep(met, kept, scales, candidate, sums[candidate], needed)
        sums[candidate] = 0
    return kept


@subroutine
def _look_up(search: MaxScore, query: int, term: int, met: Scored, size: int, needed: float) -> int:
    """Add the query's nonzero at ``term`` to some sums, and keep those that reach ``needed``."""
    out_of_line()
    values, scales, kept = search.postings.data, search.scorer.candidates.scales, 0
    bitmap = search.common.bitmaps[search.common.slots[search.scorer.queries.csr.indices[term]]]
    weight = weight_of(search.scorer, query, term)
    for place in span(0, size):
        soon = met.ids[unsigned(min(signed(place) + AHEAD, size - 1))]
        prefetch(values, signed(bitmap[unsigned(soon >> 6), 1]))
        candidate = signed(met.ids[place])
        word = unsigned(candidate >> 6)
        upto = bitmap[word, 0] << unsigned(63 - (candidate & 63))  # its own bit is now the highest
        at = max(signed(bitmap[word, 1]) + count_ones(upto) - 1, 0)
        total = met.scores[place] + weight * values[unsigned(at)] * (signed(upto) < 0)
        kept = _keep(met, kept, scales, candidate, total, needed)
    return kept
