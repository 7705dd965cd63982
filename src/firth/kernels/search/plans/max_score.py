"""MaxScore (Turtle and Flood 1995): skip the long postings lists that cannot change the top k.

A query's columns are added term at a time, the commonest last. Once those that are left could not
lift a new candidate over the k-th best score, they are only looked up, for the candidates that
still have a chance. The very commonest are never read as lists: if they cannot be skipped, their
*impacts*, a byte for every candidate, show which candidates to look up.

No value may be negative, and the formula must be linear.
"""

import math
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import (
    float_bits,
    out_of_line,
    prefetch,
    trailing_zeros,
)
from firth.kernels.compiler.instructions.simd import (
    add_high_product,
    as_high_bytes,
    at_least,
    count_ones,
    load,
    splat,
    store,
)
from firth.kernels.compiler.jit import inline, kernel, signed, span, subroutine, unsigned
from firth.kernels.csr import Csr, nonzeros
from firth.kernels.search.plans.term_at_a_time import (
    Accumulator,
    list_postings,
    postings_size,
    weight_of,
)
from firth.kernels.search.scoring import SparseScorer
from firth.kernels.search.selection import Entries, write_sorted
from firth.kernels.search.top_k import TopK, just_under, push, push_all, raise_floor

WORD = 64  # candidates in a word of a bitmap, and in a vector of impacts
AHEAD = 12  # candidates
SMALLEST = 1e-300  # a sum that is lower is that of a row which takes no part
SLIGHT = 0.15  # of the floor; terms that can add no more between them are not worth a scan
FULL_ESTIMATE = 65_000  # stands for the most that a query's impacts can add up to


class CommonColumns(NamedTuple):
    """The long postings lists, longest first, in forms that find a posting in constant time."""

    slots: Array
    """For each column, its row in the other arrays, or -1."""
    maxima: Array
    """The largest value of each list, times its candidate's scale."""
    bitmaps: Array
    """For each `WORD` of candidates, two uint64: a bit for each, and where their postings start."""
    impacts: Array
    """For the first few lists, each candidate's scaled value in 256ths of the maximum."""


class MaxScoreScratch(NamedTuple):
    """One thread's room for the common columns of a query, and a uint16 for each candidate."""

    terms: Entries
    sorted_terms: Entries
    factors: Array
    """A uint16 for each of those columns: what its impacts are multiplied by."""
    estimates: Array


class MaxScore(NamedTuple):
    """The fields of a `TermAtATime`, and what it takes to skip."""

    scorer: SparseScorer
    postings: Csr
    accumulator: Accumulator
    common: CommonColumns
    scratch: MaxScoreScratch


@kernel
def index_common(
    postings: Csr, scales: Array, columns: Array, first: int, stop: int, out: CommonColumns
) -> None:
    """Fill the zeroed maxima, bitmaps and impacts of ``columns[first:stop]``."""
    for slot in range(first, stop):
        bitmap, largest = out.bitmaps[slot], 0.0
        for at in nonzeros(postings, columns[slot]):
            candidate = signed(postings.indices[at])
            largest = max(largest, postings.data[at] * scales[candidate])
            bitmap[candidate >> 6, 0] |= unsigned(1) << unsigned(candidate & 63)
        out.maxima[slot], start = largest, postings.indptr[columns[slot]]
        for word in range(bitmap.shape[0]):
            bitmap[word, 1] = start
            start += count_ones(bitmap[word, 0])
        if slot < out.impacts.shape[0] and largest:
            for at in nonzeros(postings, columns[slot]):
                share = postings.data[at] * scales[postings.indices[at]] / largest
                out.impacts[slot, postings.indices[at]] = 255.99 * share


@subroutine
def find_by_max_score(search: MaxScore, query: int, end: int, top: TopK) -> None:
    """Push the candidates that can be in the top k. ``end`` must be their number."""
    scorer, rows, common = search.scorer, search.scorer.queries.csr, search.common
    accumulator, scales, start = search.accumulator, scorer.candidates.scales, rows.indptr[query]
    terms, n_met, n_terms = search.scratch.terms, 0, 0
    for at in nonzeros(rows, query):
        column, weight = signed(rows.indices[at]), weight_of(scorer, query, signed(at))
        if common.slots[column] < 0:
            n_met = list_postings(search.postings, accumulator, scales, column, weight, n_met)
        elif weight:
            terms.ids[n_terms], terms.scores[n_terms] = signed(at) - start, common.slots[column]
            n_terms += 1
    order, bounds = search.scratch.sorted_terms.ids[:n_terms], search.scratch.sorted_terms.scores
    write_sorted(terms.ids, terms.scores, n_terms, order, bounds)
    bounds[n_terms] = 0
    for term in range(n_terms - 1, -1, -1):  # the most that a term and all later ones can add
        bounds[term] = bounds[term + 1] + _bound(search, query, start + order[term])

    term = unscanned = 0
    work = n_met
    while term < n_terms:
        column = signed(rows.indices[start + order[term]])
        work += postings_size(search.postings, column)
        if work > 2 * n_met:  # so that raising the floor never takes most of the time
            _raise_floor(search, query, n_met, order[term:], top)
            work = 0
        if bounds[term] < top.floor[0]:
            break
        if common.slots[column] < common.impacts.shape[0]:
            unscanned = term + 1
            while unscanned < n_terms and bounds[unscanned] > SLIGHT * top.floor[0]:
                unscanned += 1
            scanned = order[term:unscanned]
            n_met = _estimate(search, query, n_met, scanned, bounds[term], bounds[unscanned], top)
            break
        weight = weight_of(scorer, query, start + order[term])
        n_met = list_postings(search.postings, accumulator, scales, column, weight, n_met)
        term += 1

    met, kept, step = accumulator.met, 0, bounds[term] / FULL_ESTIMATE
    slack = bounds[unscanned] + step * _error(n_terms) if unscanned else bounds[term]
    for place in span(0, n_met):
        candidate = unsigned(met.ids[place])
        rest = slack + step * search.scratch.estimates[candidate] if unscanned else slack
        total, accumulator.sums[candidate] = accumulator.sums[candidate] * scales[candidate], 0
        kept = _keep(met, kept, signed(candidate), total, top.floor[0] - rest)
    for later in range(term, n_terms):
        needed = top.floor[0] - bounds[later + 1]
        kept = _look_up(search, query, start + order[later], met, kept, needed)
    push_all(top, scorer.rules, query, met, kept)


@inline
def _slot(search: MaxScore, term: int) -> int:
    return signed(search.common.slots[search.scorer.queries.csr.indices[term]])


@inline
def _bound(search: MaxScore, query: int, term: int) -> float:
    bound: float = weight_of(search.scorer, query, term) * search.common.maxima[_slot(search, term)]
    return bound


@inline
def _error(n_terms: int) -> int:
    """Return the most by which an estimate falls short: a 255th of each term, and its roundings."""
    return FULL_ESTIMATE // 250 + 3 * n_terms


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
        best, start = Entries(top.ids, top.scores), search.scorer.queries.csr.indptr[query]
        for place in range(top.k):
            best.scores[place] = sums[best.ids[place]] * scales[best.ids[place]]
        for term in terms:
            _look_up(search, query, start + term, best, top.k, 0.0)
        worst = math.inf
        for place in range(top.k):
            worst = min(worst, best.scores[place])
        floor = max(floor, just_under(worst))
    top.size[0], top.floor[0] = 0, floor


@subroutine
def _estimate(
    search: MaxScore, query: int, n_met: int, terms: Array, bound: float, slack: float, top: TopK
) -> int:
    """Add up some terms' impacts, and list the candidates that they bring within ``slack``.

    The estimates are lower bounds, so they raise the floor too. Return the size of the list.
    """
    estimates, sums = search.scratch.estimates, search.accumulator.sums
    step, start = bound / FULL_ESTIMATE, search.scorer.queries.csr.indptr[query]
    scales, slack = search.scorer.candidates.scales, slack + step * _error(terms.size)
    impacts, scanned = search.common.impacts, search.scratch.terms
    for i in range(terms.size):
        scanned.ids[i] = _slot(search, start + terms[i])
        search.scratch.factors[i] = _bound(search, query, start + terms[i]) / step
    cutoff = _in_steps(top.floor[0] - slack, step)
    for first in range(0, estimates.size, WORD):
        total = splat(np.uint16(0), WORD)
        for i in span(0, terms.size):
            at = scanned.ids[i] * estimates.size + first
            prefetch(impacts, at + AHEAD * WORD)
            factor = splat(search.scratch.factors[i], WORD)
            total = add_high_product(total, as_high_bytes(load(impacts, at, WORD)), factor)
        store(estimates, first, total)
        hits = at_least(total, splat(cutoff, WORD))
        while hits:
            candidate = first + signed(trailing_zeros(hits))
            hits &= hits - unsigned(1)
            if candidate < scales.size and scales[candidate] != 0:
                push(top, search.scorer.rules, query, candidate, step * estimates[candidate])
                search.accumulator.met.ids[n_met] = candidate
                n_met += float_bits(sums[candidate]) == 0
                cutoff = _in_steps(top.floor[0] - slack, step)
    raise_floor(top)
    top.size[0] = 0
    return n_met


@inline
def _in_steps(score: float, step: float) -> np.uint16:
    return np.uint16(min(max(score / step, 0.0), 2.0**16 - 1))


@inline
def _keep(out: Entries, kept: int, candidate: int, total: float, needed: float) -> int:
    """List a sum after the first ``kept`` if it is high enough, without a branch."""
    out.ids[unsigned(kept)], out.scores[unsigned(kept)] = candidate, total
    return kept + (total >= needed)


@subroutine
def _look_up(
    search: MaxScore, query: int, term: int, met: Entries, size: int, needed: float
) -> int:
    """Add the query's nonzero at ``term`` to some scores, and keep those that reach ``needed``."""
    out_of_line()
    values, scales, kept = search.postings.data, search.scorer.candidates.scales, 0
    bitmap = search.common.bitmaps[_slot(search, term)]
    weight = weight_of(search.scorer, query, term)
    for place in span(0, size):
        soon = met.ids[unsigned(min(signed(place) + AHEAD, size - 1))]
        later = met.ids[unsigned(min(signed(place) + 3 * AHEAD, size - 1))]
        prefetch(bitmap, 2 * (later >> 6))
        prefetch(values, _posting(bitmap, soon))
        candidate = signed(met.ids[place])
        at = _posting(bitmap, candidate)
        held = at >= 0  # or else read what is surely in cache, which costs less than a branch
        product = weight * values[unsigned(at * held)] * scales[unsigned(candidate * held)]
        kept = _keep(met, kept, candidate, met.scores[place] + product * held, needed)
    return kept


@inline
def _posting(bitmap: Array, candidate: int) -> int:
    """Return where a candidate's posting lies, or -1."""
    word = unsigned(candidate >> 6)
    upto = bitmap[word, 0] << unsigned(63 - (candidate & 63))  # its own bit is now the highest
    at: int = (signed(bitmap[word, 1]) + count_ones(upto)) * (signed(upto) < 0) - 1
    return at
