"""Answer one query at a time, exactly: through postings lists, or by scoring every dense row.

The time follows the multiplications, so this suits few queries, and rows that seldom overlap.
"""

import math
from typing import NamedTuple

from firth.kernels.compiler.intrinsics import out_of_line, trailing_zeros
from firth.kernels.compiler.jit import (
    Array,
    by_class,
    inline,
    kernel,
    signed,
    span,
    subroutine,
    unsigned,
)
from firth.kernels.compiler.references import refer
from firth.kernels.compiler.simd import at_least, load, splat, store
from firth.kernels.search.scoring import DenseScorer, reported, score
from firth.kernels.search.term_at_a_time import (
    TermAtATime,
    accumulate,
    choose_columns,
    list_sums,
    read_ahead,
    walk_length,
)
from firth.kernels.search.top_k import Heap, keep, sort_best

BATCH = 256  # dense rows scored exactly in one go
GROUP = 32  # sums compared at once
BISECTIONS = 8
STRETCH = 32 * GROUP  # sums that stay in the nearest cache from scaling to clearing
SCAN_RATIO = 10  # looking at this many sums costs as much as listing one posting
SKIPPED_SHARE = 0.75  # of the threshold; a larger share walks less but leaves more to score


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
def search_top(search: TermAtATime | DenseSearch, first: int, stop: int, out: Heap) -> None:
    """Write the top k of each query into its row of ``out``."""
    search = refer(search)
    for query in range(first, stop):
        best = Heap(out.ids[query], out.scores[query])
        sort_best(best, _find(search, query, search.scorer.candidates.scales.size, best))


@kernel
def search_pairs(
    search: TermAtATime | DenseSearch,
    self_join: bool,
    first: int,
    stop: int,
    found: Heap,
    out: Pairs,
) -> int:
    """Write the pairs that count while there is room, and return how many there are in all.

    ``found`` has more slots than there are candidates. ``self_join`` keeps to one triangle.
    """
    search, total = refer(search), 0
    for query in range(first, stop):
        size = _find(search, query, query if self_join else found.ids.size - 1, found)
        for slot in range(min(size, out.scores.size - total)):
            out.queries[total + slot], out.candidates[total + slot] = query, found.ids[slot]
            out.scores[total + slot] = found.scores[slot]
        total += size
    return total


@subroutine
def _find_in_postings(search: TermAtATime, query: int, end: int, best: Heap) -> int:
    """Fill ``best`` from the candidates before ``end``, and return how many it holds."""
    if search.scorer.queries.scales[query] == 0:
        return 0
    limit, skipped = choose_columns(search, query)
    read_ahead(search, query)
    walked = walk_length(search, query, limit)
    if search.scorer.rules.least <= 0 or (not skipped and walked * SCAN_RATIO > search.sums.size):
        accumulate(search, query)
        return _scan_sums(search, query, end, best)
    met = list_sums(search, query, limit, walked)
    waiting = _sift(search, met, end, _needed(search.scorer.rules.least, skipped))
    if skipped:  # the sums are partial
        return _keep_batch(search, query, waiting, best, 0) if waiting else 0
    size, floor = 0, _first_floor(search, search.scores[:waiting], best, search.scorer.rules.least)
    for slot in span(0, _sift(search, waiting, end, floor)):
        size, floor = _take(search, query, search.ids[slot], search.scores[slot], best, size, floor)
    return size


@subroutine
def _scan_sums(search: TermAtATime, query: int, end: int, best: Heap) -> int:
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
def _sift(search: TermAtATime, size: int, end: int, floor: float) -> int:
    """Shorten the list to the candidates before ``end`` that reach a floor, without a branch."""
    kept = 0
    for slot in span(0, size):
        candidate, total = search.ids[slot], search.scores[slot]
        search.ids[unsigned(kept)], search.scores[unsigned(kept)] = candidate, total
        kept += (total >= floor) & (candidate < end)
    return kept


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
def _first_floor(search: TermAtATime, totals: Array, best: Heap, least: float) -> float:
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


@inline
def _take(
    search: TermAtATime,
    query: int,
    candidate: int,
    total: float,
    best: Heap,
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
def _find_in_table(search: DenseSearch, query: int, end: int, best: Heap) -> int:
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
    search: TermAtATime | DenseSearch, query: int, waiting: int, best: Heap, size: int
) -> int:
    out_of_line()
    rules = search.scorer.rules
    score(search.scorer, query, search.ids, waiting, search.scores)
    for slot in span(0, waiting):
        if search.scores[slot] >= rules.least and search.ids[slot] != rules.excluded[query]:
            size = keep(best, size, signed(search.ids[slot]), search.scores[slot])
    return size


_find = by_class({TermAtATime: _find_in_postings, DenseSearch: _find_in_table})
