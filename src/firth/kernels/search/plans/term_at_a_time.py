"""Term-at-a-time search: add up a query's products through the postings list of each column.

The time follows the multiplications, so this suits few queries, and rows that seldom overlap.
"""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.intrinsics import float_bits, prefetch, trailing_zeros
from firth.kernels.compiler.jit import inline, kernel, signed, span, subroutine, unsigned
from firth.kernels.compiler.simd import at_least, load, splat, store
from firth.kernels.csr import Csr, nonzeros
from firth.kernels.search.scoring import SparseScorer, apply_formula, finish, is_linear
from firth.kernels.search.selection import Entries
from firth.kernels.search.top_k import TopK, guess_floor, push, push_all

GROUP = 32  # sums compared at once
STRETCH = 32 * GROUP  # sums that stay in the nearest cache from scaling to clearing
SCAN_RATIO = 10  # looking at this many sums costs as much as listing one posting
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
    """Room to list every candidate, and one more."""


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
    scorer, rows = search.scorer, search.scorer.queries.csr
    _read_ahead(search, query)
    n_postings, n_sums = 0, search.accumulator.sums.size
    for at in nonzeros(rows, query):
        n_postings += postings_size(search.postings, signed(rows.indices[at]))
        if n_postings * SCAN_RATIO > n_sums:
            break
    if scorer.rules.least <= 0 or n_postings * SCAN_RATIO > n_sums:
        for at in nonzeros(rows, query):
            add_postings(
                search.postings,
                search.accumulator,
                signed(rows.indices[at]),
                weight_of(scorer, query, at),
            )
        _scan_sums(search, query, end, top)
        return
    hashed, size = n_postings <= FEW_POSTINGS and n_sums > CACHED_SUMS, 0
    for at in nonzeros(rows, query):
        weight = weight_of(scorer, query, at)
        size = list_postings(
            search.postings,
            search.accumulator,
            scorer.candidates.scales,
            signed(rows.indices[at]),
            weight,
            size,
            hashed,
        )
    sums, owners, met = search.accumulator.sums, search.accumulator.owners, search.accumulator.met
    for place in span(0, size):
        slot = unsigned(met.ids[place])
        candidate = signed(owners[slot]) if hashed else signed(slot)
        product = sums[slot] * scorer.candidates.scales[unsigned(candidate)]
        met.ids[place], sums[slot] = candidate, 0
        met.scores[place] = finish(scorer, query, candidate, product) * (candidate < end)
    push_all(top, scorer.rules, query, met, size)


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
def add_postings(postings: Csr, accumulator: Accumulator, column: int, weight: float) -> None:
    """Add one column's products to the sums."""
    sums = accumulator.sums
    for at in nonzeros(postings, column):
        sums[postings.indices[at]] += weight * postings.data[at]


@inline
def list_postings(
    postings: Csr,
    accumulator: Accumulator,
    scales: Array,
    column: int,
    weight: float,
    size: int,
    hashed: bool,
) -> int:
    """Like `add_postings`, but list each new sum after the first ``size``. Return the new size."""
    sums, met = accumulator.sums, accumulator.met
    for at in nonzeros(postings, column):
        candidate = unsigned(postings.indices[at])
        prefetch(scales, candidate)
        slot = _claim(accumulator, candidate) if hashed else candidate
        met.ids[unsigned(size)] = slot
        size += float_bits(sums[slot]) == 0
        sums[slot] = sums[slot] + weight * postings.data[at] or -0.0
    return size


@inline
def _claim(accumulator: Accumulator, candidate: int) -> int:
    """Return the slot that a candidate has, or a free one."""
    slot = candidate * unsigned(SCRAMBLE) >> unsigned(64 - SLOT_BITS)
    while (float_bits(accumulator.sums[slot]) != 0) & (accumulator.owners[slot] != candidate):
        slot = (slot + unsigned(1)) % unsigned(SLOTS)
    accumulator.owners[slot] = candidate
    return slot


@inline
def _read_ahead(search: TermAtATime, query: int) -> None:
    """Start to load the next query's lists, and where those of the one after it lie."""
    rows, postings = search.scorer.queries.csr, search.postings
    if postings.indices.size < CACHED_SUMS:
        return
    last = rows.indptr.size - 2
    for at in nonzeros(rows, min(query + 2, last)):
        prefetch(postings.indptr, rows.indices[at])
    for at in nonzeros(rows, min(query + 1, last)):
        start = postings.indptr[rows.indices[at]]
        for posting in (start, start + 15):
            prefetch(postings.indices, posting)
            prefetch(postings.data, posting)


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
