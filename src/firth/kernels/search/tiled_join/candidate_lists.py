"""Each query's plausible neighbours in a tiled join, with bounds on their scores.

A list's floor is the k-th highest lower bound that it has seen, so an entry whose upper bound is
below it cannot be in the top k. All threads share the lists, under locks. What they hold at the
end depends on timing, but always includes the true top k, so the result does not.
"""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import out_of_line, prefetch, refer
from firth.kernels.compiler.instructions.simd import at_least, count_ones, load, splat
from firth.kernels.compiler.jit import inline, kernel, signed, span, subroutine, unsigned
from firth.kernels.search.scoring import DenseScorer, Rules, SparseScorer, lowest_tie, rescore
from firth.kernels.search.selection import Entries, select, write_sorted
from firth.kernels.search.top_k import just_under

BISECTIONS = 11
LOOSE = 0.02  # of a score; bounds so far apart repay rescoring a list in parts
FEWEST_RESCORED = 4  # in one part
GROUP = 32  # bounds compared at once; ``lows`` has so many to spare


class CandidateLists(NamedTuple):
    """A list for each position on the side of the queries."""

    queries: Array
    """The row of each."""
    k: int
    exact: bool
    """Whether the bounds are the scores themselves. ``lows`` is then ``highs``."""
    starts: Array
    """With ``capacities`` and ``sizes``, where each list lies in the next three arrays."""
    capacities: Array
    sizes: Array
    limits: Array
    """The size at which each list is next shortened. It grows toward the capacity if need be."""
    ids: Array
    """The candidates. One that is inverted already has its score for both bounds."""
    lows: Array
    highs: Array
    floors: Array


class Rescorer(NamedTuple):
    """A scorer, one thread's room for the longest list, and its count of rows rescored."""

    scorer: SparseScorer | DenseScorer
    entries: Entries
    work: Array


@inline
def append(lists: CandidateLists, position: int, candidate: int, low: float, high: float) -> bool:
    """Put a candidate on a list. Return whether it is now full, and needs `make_room`."""
    size = lists.sizes[unsigned(position)]
    at = unsigned(lists.starts[unsigned(position)] + size)
    lists.ids[at], lists.lows[at], lists.highs[at] = candidate, low, high
    lists.sizes[unsigned(position)] = size + 1
    full: bool = size + 1 == lists.limits[unsigned(position)]
    return full


@inline
def prefetch_end(lists: CandidateLists, position: int) -> None:
    """Start to load the place of a list's next entry."""
    at = lists.starts[unsigned(position)] + lists.sizes[unsigned(position)]
    prefetch(lists.ids, at)
    prefetch(lists.lows, at)
    prefetch(lists.highs, at)


@subroutine
def make_room(lists: CandidateLists, rescorer: Rescorer, position: int) -> None:
    """Shorten a full list, and raise its floor."""
    out_of_line()
    prune(lists, rescorer.scorer.rules, position)
    capacity, kept = lists.capacities[position], lists.sizes[position]
    lists.limits[position] = min(max(lists.limits[position], kept + kept // 2), capacity)
    if 4 * (capacity - kept) >= capacity - lists.k:
        return
    size, best = _exact_entries(lists, rescorer, position), rescorer.entries
    if size >= lists.k:
        select(best.ids, best.scores, size, lists.k)
        size = lists.k
        last = best.scores[size - 1]
        floor = lowest_tie(rescorer.scorer.rules, last) if lists.exact else just_under(last)
        lists.floors[position] = max(lists.floors[position], floor)
    start, lists.sizes[position] = lists.starts[position], size
    for slot in span(0, size):
        at, score = unsigned(start) + slot, best.scores[slot]
        low, high = (score, score) if lists.exact else (just_under(score), -just_under(-score))
        lists.ids[at], lists.lows[at], lists.highs[at] = best.ids[slot], low, high


@kernel
def write_lists(
    lists: CandidateLists, rescorer: Rescorer, first: int, stop: int, out: Entries
) -> None:
    """Write the exact top k of each list into its query's row of ``out``."""
    lists, rescorer = refer(lists), refer(rescorer)
    for position in range(first, stop):
        prune(lists, rescorer.scorer.rules, position)
        size, query = _exact_entries(lists, rescorer, position), lists.queries[position]
        best = rescorer.entries
        write_sorted(best.ids, best.scores, size, out.ids[query], out.scores[query])


@subroutine
def prune(lists: CandidateLists, rules: Rules, position: int) -> None:
    """Raise a list's floor by its lower bounds, and drop what lies below."""
    out_of_line()
    start, size = lists.starts[position], signed(lists.sizes[position])
    if size <= lists.k:
        return
    ids, lows, highs = lists.ids[start:], lists.lows[start:], lists.highs[start:]
    floor = ceiling = lows[0]
    for slot in span(1, size):
        floor, ceiling = min(floor, lows[slot]), max(ceiling, lows[slot])
    for _ in range(BISECTIONS):  # close enough to the k-th highest, and free of branches
        trial, reach = lows.dtype.type((floor + ceiling) / 2), 0
        for first in range(0, size, GROUP):
            reached = at_least(load(lows, first, GROUP), splat(trial, GROUP))
            reach += count_ones(reached << unsigned(64 - min(size - first, GROUP)))
        floor, ceiling = (trial, ceiling) if reach >= lists.k else (floor, trial)
    least = lists.floors[position] = max(lists.floors[position], lowest_tie(rules, floor))
    kept = unsigned(0)
    for slot in span(0, size):
        ids[kept], lows[kept], highs[kept] = ids[slot], lows[slot], highs[slot]
        kept += unsigned(highs[slot] >= least)
    lists.sizes[position] = kept


@subroutine
def _exact_entries(lists: CandidateLists, rescorer: Rescorer, position: int) -> int:
    """Score a list's entries that may be in the top k, and return how many of them count.

    They are put in ``rescorer.entries``. If the bounds are loose, the highest go first, since the
    k-th of their scores rules out more than any lower bound did.
    """
    out_of_line()
    start, size = unsigned(lists.starts[position]), signed(lists.sizes[position])
    ids, scores, k = rescorer.entries.ids, rescorer.entries.scores, lists.k
    for slot in span(0, size):
        ids[slot], scores[slot] = lists.ids[start + slot], lists.highs[start + slot]
    if lists.exact or not size:
        return size
    done, last = 0, start
    for slot in span(0, size):  # those that have their scores go first
        if ids[slot] < 0:
            ids[slot], ids[done] = ids[done], ~ids[slot]
            scores[slot], scores[done] = scores[done], scores[slot]
            done += 1
        else:
            last = start + slot
    query = signed(lists.queries[position])
    tight = lists.highs[last] - lists.lows[last] < LOOSE * abs(lists.highs[last])
    while done < size:
        batch = max(k - done, (size - done) // 3, FEWEST_RESCORED)
        if tight or done + batch + batch // 4 + 2 >= size:
            batch = size - done
        else:
            select(ids[done:], scores[done:], size - done, batch)
        rescore(rescorer.scorer, query, ids[done:], batch, scores[done:])
        kept = done = done + batch
        if done < size:
            select(ids, scores, done, k)
        for slot in span(done, size):
            ids[unsigned(kept)], scores[unsigned(kept)] = ids[slot], scores[slot]
            kept += scores[unsigned(kept)] >= just_under(scores[k - 1])
        size = kept
    rescorer.work[0] += size
    kept = 0
    for slot in span(0, size):
        ids[unsigned(kept)], scores[unsigned(kept)] = ids[slot], scores[slot]
        kept += scores[slot] >= rescorer.scorer.rules.least
    return kept
