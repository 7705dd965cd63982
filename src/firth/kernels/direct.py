"""Answer one query at a time, exactly: through postings lists, or by scoring every dense row.

The time follows the multiplications, so this suits few queries, and rows that seldom overlap.
"""

import math
from typing import NamedTuple

from firth.kernels.best import Best, keep, sort_best
from firth.kernels.exact import DenseScorer, SparseScorer, reported, score
from firth.kernels.jit import Array, by_class, inline, kernel, signed, span, subroutine, unsigned
from firth.kernels.machine import leading_zeros, out_of_line, prefetch, trailing_zeros
from firth.kernels.references import refer
from firth.kernels.rows import Rows, cells
from firth.kernels.simd import at_least, load, splat, store

BATCH = 256  # candidates scored exactly in one go
OCTAVES = 33  # postings lengths, by their number of bits
GROUP = 32  # sums compared at once
BISECTIONS = 8
STRETCH = 32 * GROUP  # sums that stay in the nearest cache from scaling to clearing
SCAN_RATIO = 10  # looking at this many sums costs as much as following one posting again
SKIPPED_SHARE = 0.75  # of the threshold; a larger share walks less but leaves more to score


class PostingsSearch(NamedTuple):
    """The candidates by column, and one thread's scratch."""

    scorer: SparseScorer
    postings: Rows
    skippable: float
    """The length of the part of a query that may go unwalked; 0 to walk it all."""
    sums: Array
    """A float64 zero for each candidate, and `GROUP` more."""
    masses: Array
    ids: Array
    scores: Array


class DenseSearch(NamedTuple):
    """One thread's scratch for scoring every row."""

    scorer: DenseScorer
    ids: Array
    scores: Array


class Pairs(NamedTuple):
    """Room for pairs that reach the threshold."""

    queries: Array
    candidates: Array
    scores: Array


@kernel
def search_top(search: PostingsSearch | DenseSearch, first: int, stop: int, out: Best) -> None:
    """Write the top k of each query into its row of ``out``."""
    search = refer(search)
    for query in range(first, stop):
        best = Best(out.ids[query], out.scores[query])
        sort_best(best, _find(search, query, search.scorer.candidates.scales.size, best))


@kernel
def search_pairs(
    search: PostingsSearch | DenseSearch,
    mirrored: bool,
    first: int,
    stop: int,
    found: Best,
    out: Pairs,
) -> int:
    """Write the pairs that count while there is room, and return how many there are in all.

    ``found`` has more slots than there are candidates. ``mirrored`` keeps to one triangle.
    """
    search, total = refer(search), 0
    for query in range(first, stop):
        size = _find(search, query, query if mirrored else found.ids.size - 1, found)
        for slot in range(min(size, out.scores.size - total)):
            out.queries[total + slot], out.candidates[total + slot] = query, found.ids[slot]
            out.scores[total + slot] = found.scores[slot]
        total += size
    return total


@kernel
def count_postings(search: PostingsSearch, first: int, stop: int, counts: Array) -> None:
    """Write how many postings each query would walk. Only their ``indptr`` is read."""
    search = refer(search)
    rows = search.scorer.queries.rows
    for query in range(first, stop):
        limit, total = _choose_columns(search, query)[0], 0
        for at in cells(rows, query):
            size = _postings_size(search, rows.indices[at])
            total += size if size < limit else 0
        counts[query] = total


@inline
def _postings_size(search: PostingsSearch, column: int) -> int:
    size: int = (
        search.postings.indptr[unsigned(column) + unsigned(1)] - search.postings.indptr[column]
    )
    return size


@subroutine
def _choose_columns(search: PostingsSearch, query: int) -> tuple[int, float]:
    """Return the postings size from which columns are skipped, and the length that they make up."""
    if search.skippable == 0:
        return 1 << OCTAVES, 0.0
    rows, masses = search.scorer.queries.rows, search.masses
    for octave in range(OCTAVES):
        masses[octave] = 0
    for at in cells(rows, query):
        weight = rows.data[at] * search.scorer.queries.scales[query]
        masses[64 - leading_zeros(_postings_size(search, rows.indices[at]))] += weight * weight
    octave, mass = OCTAVES - 1, 0.0
    while octave > 0 and mass + masses[octave] <= search.skippable**2:
        mass += masses[octave]
        octave -= 1
    return 1 << octave, math.sqrt(mass)


@subroutine
def _find_in_postings(search: PostingsSearch, query: int, end: int, best: Best) -> int:
    """Fill ``best`` from the candidates before ``end``, and return how many it holds."""
    if search.scorer.queries.scales[query] == 0:
        return 0
    limit, skipped = _choose_columns(search, query)
    walked = _accumulate(search, query, limit)
    if search.scorer.rules.least <= 0 or (not skipped and walked * SCAN_RATIO > search.sums.size):
        return _scan_sums(search, query, end, best)
    return _collect_sums(search, query, end, limit, skipped, best)


@subroutine
def _scan_sums(search: PostingsSearch, query: int, end: int, best: Best) -> int:
    """Go through all the sums by vectors, a stretch at a time, and clear them."""
    sums, scales = search.sums, search.scorer.candidates.scales
    size, floor, stretch = 0, search.scorer.rules.least, max(STRETCH, best.ids.size * GROUP)
    for start in range(0, end, stretch):
        stop = min(start + stretch, end)
        for candidate in span(start, stop):
            sums[candidate] *= scales[candidate]
        if not size:
            floor = _first_floor(search, sums[start:stop], best, floor)
        for first in range(start, stop, GROUP):
            hits = at_least(load(sums, first, GROUP), splat(floor, GROUP))
            while hits:
                candidate = first + signed(trailing_zeros(hits))
                hits &= hits - unsigned(1)
                if candidate < stop and scales[unsigned(candidate)] != 0:
                    total = sums[unsigned(candidate)]
                    size, floor = _take(search, query, candidate, total, best, size, floor)
            store(sums, first, splat(0.0, GROUP))
    for candidate in span(end, sums.size):
        sums[candidate] = 0
    return size


@subroutine
def _collect_sums(
    search: PostingsSearch, query: int, end: int, limit: int, skipped: float, best: Best
) -> int:
    """Walk the postings again to find the sums, and clear them.

    They are set aside in batches without a branch, so that their cache misses overlap.
    """
    rows, postings = search.scorer.queries.rows, search.postings
    size = waiting = 0
    floor = _needed(search.scorer.rules.least, skipped)
    for at in cells(rows, query):
        if _postings_size(search, rows.indices[at]) < limit:
            for posting in cells(postings, signed(rows.indices[at])):
                candidate = postings.indices[posting]
                total = search.sums[candidate] * search.scorer.candidates.scales[candidate]
                search.sums[candidate] = 0
                search.ids[unsigned(waiting)], search.scores[unsigned(waiting)] = candidate, total
                waiting += (total >= floor) & (signed(candidate) < end)
                if waiting == BATCH:
                    size, floor = _keep_sums(search, query, waiting, skipped, best, size, floor)
                    waiting = 0
    return _keep_sums(search, query, waiting, skipped, best, size, floor)[0] if waiting else size


@inline
def _needed(least: float, skipped: float) -> float:
    """Return the lowest partial sum from which a candidate could still reach the threshold.

    The query's walked part lies ``asin(skipped)`` from it, and a match at most ``acos(least)``, so
    a match lies within the sum of those angles from the walked part.
    """
    if not skipped:
        return least
    walked = math.sqrt(1 - skipped**2)
    return 0.999 * walked * (walked * least - skipped * math.sqrt(1 - least**2))


@subroutine
def _keep_sums(
    search: PostingsSearch,
    query: int,
    waiting: int,
    skipped: float,
    best: Best,
    size: int,
    floor: float,
) -> tuple[int, float]:
    out_of_line()
    if skipped:  # the sums are partial
        return _keep_batch(search, query, waiting, best, size), floor
    floor = _first_floor(search, search.scores[:waiting], best, floor)
    for slot in span(0, waiting):
        total = search.scores[slot]
        size, floor = _take(search, query, search.ids[slot], total, best, size, floor)
    return size, floor


@subroutine
def _first_floor(search: PostingsSearch, totals: Array, best: Best, least: float) -> float:
    """Bisect for a floor that few more than k totals reach, which spares the heap most of them."""
    out_of_line()
    wanted = best.ids.size + 1  # one may be excluded
    if totals.size <= 2 * wanted or search.scorer.rules.largest != 1:
        return least
    floor, ceiling = 0.0, 1.0  # zero rows score 0, and must not be counted
    for _ in range(BISECTIONS):
        trial, reach = (floor + ceiling) / 2, 0
        for at in span(0, totals.size):
            reach += totals[at] >= trial
        floor, ceiling = (trial, ceiling) if reach >= wanted else (floor, trial)
    return max(least, _just_under(floor)) if floor else least


@inline
def _just_under(score: float) -> float:
    """Return the lowest total that rounding may yet bring level with a score."""
    return score - 1e-6 * abs(score)


@subroutine
def _accumulate(search: PostingsSearch, query: int, limit: int) -> int:
    """Add up the query's products in the columns with fewer postings than ``limit``."""
    rows, postings, walked = search.scorer.queries.rows, search.postings, 0
    for at in cells(rows, min(query + 1, rows.indptr.size - 2)):
        prefetch(postings.indptr, rows.indices[at])
    for at in cells(rows, query):
        start = postings.indptr[rows.indices[at]]
        prefetch(postings.indices, start)
        prefetch(postings.data, start)
    for at in cells(rows, query):
        size = _postings_size(search, rows.indices[at])
        if size < limit:
            weight = rows.data[at] * search.scorer.queries.scales[query]
            for posting in cells(postings, signed(rows.indices[at])):
                search.sums[postings.indices[posting]] += weight * postings.data[posting]
            walked += size
    return walked


@inline
def _take(
    search: PostingsSearch,
    query: int,
    candidate: int,
    total: float,
    best: Best,
    size: int,
    floor: float,
) -> tuple[int, float]:
    """Offer a candidate's total to ``best``, and return its size and the floor for the next."""
    if total >= floor and candidate != search.scorer.rules.excluded[query]:
        size = keep(best, size, candidate, reported(total, search.scorer.rules))
        if size == best.ids.size:
            floor = max(floor, _just_under(best.scores[0]))
    return size, floor


@subroutine
def _find_in_table(search: DenseSearch, query: int, end: int, best: Best) -> int:
    size = 0
    for first in range(0, end if search.scorer.queries.scales[query] else 0, BATCH):
        waiting = 0
        for candidate in range(first, min(first + BATCH, end)):
            search.ids[waiting] = candidate
            waiting += search.scorer.candidates.scales[candidate] != 0
        size = _keep_batch(search, query, waiting, best, size)
    return size


@subroutine
def _keep_batch(
    search: PostingsSearch | DenseSearch, query: int, waiting: int, best: Best, size: int
) -> int:
    out_of_line()
    rules = search.scorer.rules
    score(search.scorer, query, search.ids, waiting, search.scores)
    for slot in span(0, waiting):
        if search.scores[slot] >= rules.least and search.ids[slot] != rules.excluded[query]:
            size = keep(best, size, signed(search.ids[slot]), search.scores[slot])
    return size


_find = by_class({PostingsSearch: _find_in_postings, DenseSearch: _find_in_table})
