"""Term-at-a-time search: add up a query's products through the postings list of each column.

The time follows the multiplications, so this suits few queries, and rows that seldom overlap.
"""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import float_bits, prefetch, trailing_zeros
from firth.kernels.compiler.instructions.simd import at_least, load, multiply, splat, store, widen
from firth.kernels.compiler.jit import inline, kernel, signed, span, subroutine, unsigned
from firth.kernels.csr import Csr, nonzeros
from firth.kernels.search.scoring import SparseScorer, apply_formula, finish, is_linear
from firth.kernels.search.selection import Entries
from firth.kernels.search.top_k import TopK, guess_floor, push, push_all

GROUP = 32  # sums compared at once
STRETCH = 32 * GROUP  # sums that stay in the nearest cache from scaling to clearing
SCAN_RATIO = 10  # looking at this many sums costs as much as listing one posting
STEP = 16  # postings copied at once
AHEAD = 12  # lists
CACHED_SUMS = 1 << 17  # with more candidates, a short query hashes them into the first `SLOTS` sums
SLOT_BITS = 12
SLOTS = 1 << SLOT_BITS
FEW_POSTINGS = SLOTS // 4
SCRAMBLE = 0x61C8864680B583EB  # 2**64 over the golden ratio squared, which spreads runs of ids


class Accumulator(NamedTuple):
    """One thread's sparse accumulator. A listed sum that is zero is kept as -0.0."""

    sums: Array
    """A float64 zero for each candidate, and `GROUP` more."""
    owners: Array
    """The candidate in each of the `SLOTS`, while its sum is in use."""
    met: Entries
    """Room to list every candidate, `GROUP` more, and a `STEP`."""
    listed: Array
    """The ids of ``met``, as uint32."""


class TermAtATime(NamedTuple):
    """The rows, the candidates by column, and an accumulator."""

    scorer: SparseScorer
    postings: Csr
    accumulator: Accumulator


@kernel
def count_postings(queries: Csr, sizes: Array, first: int, stop: int, counts: Array) -> None:
    """Write how many postings each query reads, given the size of each column's list."""
    for query in range(first, stop):
        total = 0
        for at in nonzeros(queries, query):
            total += sizes[queries.indices[at]]
        counts[query] = total


@subroutine
def find_term_at_a_time(search: TermAtATime, query: int, end: int, top: TopK) -> None:
    """Push the candidates before ``end``."""
    scorer, sums = search.scorer, search.accumulator.sums
    size = _list_products(search, query) if scorer.rules.least > 0 else -1
    if size < 0:
        rows = scorer.queries.csr
        for at in nonzeros(rows, query):
            column, weight = signed(rows.indices[at]), weight_of(scorer, query, at)
            for posting in nonzeros(search.postings, column):
                sums[search.postings.indices[posting]] += weight * search.postings.data[posting]
        _scan_sums(search, query, end, top)
        return
    _add_up(search.accumulator, scorer.candidates.scales, size)
    met = search.accumulator.met
    if not is_linear(scorer.rules.formula) or end < scorer.candidates.scales.size:
        for place in span(0, size):
            candidate, product = signed(met.ids[place]), met.scores[place]
            met.scores[place] = finish(scorer, query, candidate, product) * (candidate < end)
    push_all(top, scorer.rules, query, met, size)


@inline
def _add_up(accumulator: Accumulator, scales: Array, size: int) -> None:
    """Put each listed row's scaled sum in place of its first product, and 0 in place of the rest.

    The loops are kept short and apart, so that many of their cache misses overlap.
    """
    sums, listed, products = accumulator.sums, accumulator.listed, accumulator.met.scores
    if size <= FEW_POSTINGS and sums.size > CACHED_SUMS:
        for place in span(0, size):
            prefetch(scales, listed[place])
            slot = _claim(accumulator, unsigned(listed[place]))
            listed[place], sums[slot] = slot, sums[slot] + products[place] or -0.0
        for place in span(0, size):
            slot = unsigned(listed[place])
            listed[place], products[place], sums[slot] = accumulator.owners[slot], sums[slot], 0
    else:
        for place in span(0, size):
            sums[listed[place]] += products[place]
        for place in span(0, size):
            slot = unsigned(listed[place])
            products[place], sums[slot] = sums[slot], 0
    for place in span(0, size):
        products[place] *= scales[listed[place]]


@inline
def _list_products(search: TermAtATime, query: int) -> int:
    """List a query's products and their rows, and return how many; or -1 if a scan is quicker.

    A loop over each list would mispredict its end. So whole vectors are copied, and each list is
    written over the excess of the last. Reading ahead runs on into the next query.
    """
    rows, postings, accumulator = search.scorer.queries.csr, search.postings, search.accumulator
    last, size = unsigned(max(rows.indices.size - 1, 0)), 0
    most, products = accumulator.sums.size // SCAN_RATIO, accumulator.met.scores
    for nonzero in nonzeros(rows, query):
        prefetch(postings.indptr, rows.indices[min(nonzero + unsigned(3 * AHEAD), last)])
        soon = signed(postings.indptr[rows.indices[min(nonzero + unsigned(AHEAD), last)]])
        for posting in (soon, soon + STEP - 1):
            prefetch(postings.indices, posting)
            prefetch(postings.data, posting)
        column, weight = signed(rows.indices[nonzero]), weight_of(search.scorer, query, nonzero)
        at = signed(postings.indptr[unsigned(column)])
        stop = size + postings_size(postings, column)
        if stop > most:
            return -1
        while at + STEP <= postings.indices.size:
            store(accumulator.listed, size, load(postings.indices, at, STEP))
            values = widen(load(postings.data, at, STEP))
            store(products, size, multiply(values, splat(weight, STEP)))
            size, at = size + STEP, at + STEP
            if size >= stop:
                break
        while size < stop:
            accumulator.listed[unsigned(size)] = postings.indices[unsigned(at)]
            products[unsigned(size)] = weight * postings.data[unsigned(at)]
            size, at = size + 1, at + 1
        size = stop
    return size


@inline
def weight_of(scorer: SparseScorer, query: int, at: int) -> float:
    """Return one of a query's nonzeros, scaled."""
    weight: float = scorer.queries.csr.data[at] * scorer.queries.scales[query]
    return weight


@inline
def postings_size(postings: Csr, column: int) -> int:
    """Return how many candidates hold a column."""
    size: int = postings.indptr[unsigned(column + 1)] - postings.indptr[unsigned(column)]
    return size


@inline
def list_postings(
    postings: Csr,
    accumulator: Accumulator,
    scales: Array,
    column: int,
    weight: float,
    size: int,
) -> int:
    """Add one column's products, and list each new sum after the first ``size``. Count them all."""
    sums, met = accumulator.sums, accumulator.met
    for at in nonzeros(postings, column):
        candidate = unsigned(postings.indices[at])
        prefetch(scales, candidate)
        met.ids[unsigned(size)] = candidate
        size += float_bits(sums[candidate]) == 0
        sums[candidate] = sums[candidate] + weight * postings.data[at] or -0.0
    return size


@inline
def _claim(accumulator: Accumulator, candidate: int) -> int:
    """Return the slot that a candidate has, or a free one."""
    slot = candidate * unsigned(SCRAMBLE) >> unsigned(64 - SLOT_BITS)
    while (float_bits(accumulator.sums[slot]) != 0) & (accumulator.owners[slot] != candidate):
        slot = (slot + unsigned(1)) % unsigned(SLOTS)
    accumulator.owners[slot] = candidate
    return slot


@subroutine
def _scan_sums(search: TermAtATime, query: int, end: int, top: TopK) -> None:
    """Go through all the sums by vectors, a stretch at a time, and clear them."""
    sums, rules = search.accumulator.sums, search.scorer.rules
    scales, sizes = search.scorer.candidates.scales, search.scorer.candidates.sizes
    own_size, stretch = search.scorer.queries.sizes[query], max(STRETCH, top.k * GROUP)
    for start in range(0, end, stretch):
        stop = min(start + stretch, end)
        for at in span(start, stop):
            sums[at] *= scales[at]
        if not is_linear(rules.formula):
            for at in span(start, stop):
                sums[at] = apply_formula(rules.formula, sums[at], own_size, sizes[at])
        if not start:
            guess_floor(top, rules, sums[:stop])
        for first in range(start, stop, GROUP):
            hits = at_least(load(sums, first, GROUP), splat(top.floor[0], GROUP))
            while hits:
                candidate = first + signed(trailing_zeros(hits))
                hits &= hits - unsigned(1)
                if candidate < stop and scales[unsigned(candidate)] != 0:
                    push(top, rules, query, candidate, sums[unsigned(candidate)])
            store(sums, first, splat(0.0, GROUP))
    for at in span(end, sums.size):
        sums[at] = 0
