"""Answer one query at a time, exactly: through postings lists, or by scoring every dense row.

The time follows the multiplications, so this suits few queries, and rows that seldom overlap.
"""

import math
from typing import NamedTuple

from firth.kernels.best import Best, keep, sort_best
from firth.kernels.exact import DenseScorer, SparseScorer, reported, score
from firth.kernels.jit import Array, by_class, inline, kernel, signed, span, subroutine, unsigned
from firth.kernels.machine import leading_zeros, out_of_line, prefetch
from firth.kernels.references import refer
from firth.kernels.rows import Rows, cells

BATCH = 256  # candidates scored exactly in one go
OCTAVES = 33  # postings lengths, by their number of bits
SCAN_RATIO = 6  # looking at this many sums costs as much as following one posting again
SKIPPED_SHARE = 0.75  # of the threshold; a larger share walks less but leaves more to score


class PostingsSearch(NamedTuple):
    """The candidates by column, and one thread's scratch."""

    scorer: SparseScorer
    postings: Rows
    skippable: float
    """The length of the part of a query that may go unwalked; 0 to walk it all."""
    sums: Array
    """A float64 zero for each candidate."""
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
    least = search.scorer.rules.least
    if skipped:
        return _verify(search, query, end, limit, skipped, best)
    size, floor = 0, least
    if least <= 0 or walked * SCAN_RATIO > search.sums.size:
        for candidate in span(0, search.sums.size):
            size, floor = _take(search, query, signed(candidate), end, best, size, floor)
        return size
    rows, postings = search.scorer.queries.rows, search.postings
    for at in cells(rows, query):
        for posting in cells(postings, signed(rows.indices[at])):
            size, floor = _take(
                search, query, signed(postings.indices[posting]), end, best, size, floor
            )
    return size


@subroutine
def _accumulate(search: PostingsSearch, query: int, limit: int) -> int:
    """Add up the query's products in the columns with fewer postings than ``limit``."""
    rows, postings, walked = search.scorer.queries.rows, search.postings, 0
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
    end: int,
    best: Best,
    size: int,
    floor: float,
) -> tuple[int, float]:
    """Offer a candidate's sum to ``best``, and clear it so that it is not taken twice."""
    scale, rules = search.scorer.candidates.scales[unsigned(candidate)], search.scorer.rules
    total = search.sums[unsigned(candidate)] * scale
    search.sums[unsigned(candidate)] = 0
    if total >= floor and scale != 0 and candidate < end and candidate != rules.excluded[query]:
        size = keep(best, size, candidate, reported(total, rules))
        if size == best.ids.size:  # just under the worst score, since rounding may yet make a tie
            floor = max(floor, best.scores[0] - 1e-6 * abs(best.scores[0]))
    return size, floor


@subroutine
def _verify(
    search: PostingsSearch, query: int, end: int, limit: int, skipped: float, best: Best
) -> int:
    """Score exactly the candidates whose partial sums could still reach the threshold.

    The query's walked part lies ``asin(skipped)`` from it, and a match at most ``acos(least)``, so
    a match lies within the sum of those angles from the walked part.
    """
    rows, postings, least = search.scorer.queries.rows, search.postings, search.scorer.rules.least
    walked = math.sqrt(1 - skipped**2)
    needed = 0.999 * walked * (walked * least - skipped * math.sqrt(1 - least**2))
    size = waiting = 0
    for at in cells(rows, query):
        if _postings_size(search, rows.indices[at]) < limit:
            for posting in cells(postings, signed(rows.indices[at])):
                candidate = postings.indices[posting]
                total = search.sums[candidate] * search.scorer.candidates.scales[candidate]
                search.sums[candidate] = 0
                if total >= needed and signed(candidate) < end:
                    search.ids[waiting] = candidate
                    waiting += 1
                    if waiting == BATCH:
                        size, waiting = _keep_batch(search, query, waiting, best, size), 0
    return _keep_batch(search, query, waiting, best, size) if waiting else size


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
