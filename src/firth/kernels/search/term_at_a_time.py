"""Add up one query's products through the lists of the rows that hold each of its columns."""

import math
from typing import NamedTuple

from firth.kernels.compiler.intrinsics import float_bits, leading_zeros, prefetch
from firth.kernels.compiler.jit import Array, inline, kernel, signed, span, subroutine, unsigned
from firth.kernels.compiler.references import refer
from firth.kernels.csr import Csr, nonzeros
from firth.kernels.search.scoring import SparseScorer

OCTAVES = 33  # postings lengths, by their number of bits
CACHED_SUMS = 1 << 17  # with more candidates, a short walk hashes them into the first `SLOTS` sums
SLOT_BITS = 12
SLOTS = 1 << SLOT_BITS
SHORT_WALK = SLOTS // 4
SCRAMBLE = 0x61C8864680B583EB  # 2**64 over the golden ratio squared, which spreads runs of ids


class TermAtATime(NamedTuple):
    """The candidates by column, and one thread's scratch."""

    scorer: SparseScorer
    postings: Csr
    skippable: float
    """The length of the part of a query that may go unwalked; 0 to walk it all."""
    sums: Array
    """A float64 zero for each candidate, and one vector more."""
    owners: Array
    """The candidate in each of the `SLOTS`, while its sum is in use."""
    masses: Array
    ids: Array
    """With ``scores``, room for the candidates of any query that is not scanned, and one more."""
    scores: Array


@kernel
def count_postings(search: TermAtATime, first: int, stop: int, counts: Array) -> None:
    """Write how many postings each query would walk. Only their ``indptr`` is read."""
    search = refer(search)
    for query in range(first, stop):
        counts[query] = walk_length(search, query, choose_columns(search, query)[0])


@inline
def walk_length(search: TermAtATime, query: int, limit: int) -> int:
    rows, total = search.scorer.queries.csr, 0
    for at in nonzeros(rows, query):
        size = _postings_size(search, rows.indices[at])
        total += size if size < limit else 0
    return total


@inline
def _postings_size(search: TermAtATime, column: int) -> int:
    size: int = (
        search.postings.indptr[unsigned(column) + unsigned(1)] - search.postings.indptr[column]
    )
    return size


@subroutine
def choose_columns(search: TermAtATime, query: int) -> tuple[int, float]:
    """Return the postings size from which columns are skipped, and the length that they make up."""
    if search.skippable == 0:
        return 1 << OCTAVES, 0.0
    rows, masses = search.scorer.queries.csr, search.masses
    for octave in range(OCTAVES):
        masses[octave] = 0
    for at in nonzeros(rows, query):
        weight = rows.data[at] * search.scorer.queries.scales[query]
        masses[64 - leading_zeros(_postings_size(search, rows.indices[at]))] += weight * weight
    octave, mass = OCTAVES - 1, 0.0
    while octave > 0 and mass + masses[octave] <= search.skippable**2:
        mass += masses[octave]
        octave -= 1
    return 1 << octave, math.sqrt(mass)


@inline
def read_ahead(search: TermAtATime, query: int) -> None:
    """Start to load the next query's lists, and where those of the one after it lie."""
    rows, postings = search.scorer.queries.csr, search.postings
    last = rows.indptr.size - 2
    for at in nonzeros(rows, min(query + 2, last)):
        prefetch(postings.indptr, rows.indices[at])
    for at in nonzeros(rows, min(query + 1, last)):
        start = postings.indptr[rows.indices[at]]
        for posting in (start, start + 15):
            prefetch(postings.indices, posting)
            prefetch(postings.data, posting)


@subroutine
def accumulate(search: TermAtATime, query: int) -> None:
    """Add the query's products to the sums of all the candidates."""
    rows, postings = search.scorer.queries.csr, search.postings
    for at in nonzeros(rows, query):
        weight = rows.data[at] * search.scorer.queries.scales[query]
        for posting in nonzeros(postings, signed(rows.indices[at])):
            search.sums[postings.indices[posting]] += weight * postings.data[posting]


@subroutine
def list_sums(search: TermAtATime, query: int, limit: int, walked: int) -> int:
    """Sum the columns with fewer postings than ``limit``, and list only the candidates met.

    Return how many ``ids`` and ``scores`` that fills. The sums end up clear. Until then one that is
    zero, but already listed, is kept as -0.0.
    """
    rows, postings, sums = search.scorer.queries.csr, search.postings, search.sums
    scales, met = search.scorer.candidates.scales, 0
    hashed = walked <= SHORT_WALK and sums.size > CACHED_SUMS
    for at in nonzeros(rows, query):
        if _postings_size(search, rows.indices[at]) < limit:
            weight = rows.data[at] * search.scorer.queries.scales[query]
            for posting in nonzeros(postings, signed(rows.indices[at])):
                candidate = unsigned(postings.indices[posting])
                prefetch(scales, candidate)
                slot = _claim(search, candidate) if hashed else candidate
                search.ids[unsigned(met)] = slot
                met += float_bits(sums[slot]) == 0
                sums[slot] = sums[slot] + weight * postings.data[posting] or -0.0
    for place in span(0, met):
        slot = unsigned(search.ids[place])
        candidate = search.ids[place] = search.owners[slot] if hashed else slot
        search.scores[place], sums[slot] = sums[slot] * scales[candidate], 0
    return met


@inline
def _claim(search: TermAtATime, candidate: int) -> int:
    """Return the slot that a candidate has, or a free one."""
    slot = candidate * unsigned(SCRAMBLE) >> unsigned(64 - SLOT_BITS)
    while (float_bits(search.sums[slot]) != 0) & (search.owners[slot] != candidate):
        slot = (slot + unsigned(1)) % unsigned(SLOTS)
    search.owners[slot] = candidate
    return slot
