"""Each query's plausible neighbours, known only to within bounds until they are scored exactly.

A screen reports a cosine as a 16-bit level with a known error. A list's floor is the k-th highest
lower bound that it has seen, so an entry whose upper bound is below it cannot be in the top k.
All threads share the lists, under a lock a row. What they hold at the end depends on timing, but
always includes the true top k, so the result does not.
"""

import math
from typing import NamedTuple

from firth.kernels.compiler.intrinsics import out_of_line, try_lock, unlock
from firth.kernels.compiler.jit import Array, inline, kernel, signed, span, subroutine, unsigned
from firth.kernels.compiler.references import refer
from firth.kernels.search.scoring import DenseScorer, SparseScorer, score
from firth.kernels.search.top_k import Heap, keep, sort_best

TOP_LEVEL = 2**16 - 1
LOW_SHIFT, HIGH_SHIFT, ID_MASK = 47, 31, 2**31 - 1


class Quantization(NamedTuple):
    """A cosine stands at the level ``zero + cosine * scale``."""

    zero: int
    scale: float


class Side(NamedTuple):
    """The rows on one side of a screen, by their position in it.

    The true level of a pair lies within the smaller ``below`` and the smaller ``above`` of its
    two rows, from the level that the screen reports.
    """

    ids: Array
    below: Array
    above: Array
    cutoffs: Array
    """A pair reported under a row's gate is of no use to it. `TOP_LEVEL` shuts a gate."""


class CandidateLists(NamedTuple):
    """A list for each position on the side of the queries."""

    entries: Array
    """An entry packs ``lower bound | upper bound | id`` into an int64."""
    starts: Array
    """Where each list's room in ``entries`` starts, and where the last ends."""
    sizes: Array
    floors: Array
    locks: Array
    side: Side
    levels: Quantization


class Rescorer(NamedTuple):
    """What one thread needs to rescore_lists a list: scratch for a full list, and room for k results."""

    scorer: SparseScorer | DenseScorer
    ids: Array
    scores: Array
    best: Heap


@inline
def offer(lists: CandidateLists, position: int, candidate: int, low: int, high: int) -> bool:
    """Put a candidate on a list, unless its upper bound rules it out.

    Return whether that filled the list. If so it stays locked, and the caller must `make_room`.
    """
    if high < lists.floors[unsigned(position)]:
        return False
    while not try_lock(lists.locks, position):
        pass
    end = lists.starts[unsigned(position)] + lists.sizes[unsigned(position)]
    lists.entries[unsigned(end)] = _entry(candidate, low, high)
    if end + 1 == lists.starts[unsigned(position + 1)]:
        return True
    lists.sizes[unsigned(position)] += 1
    unlock(lists.locks, position)
    return False


@subroutine
def make_room(lists: CandidateLists, rescorer: Rescorer, position: int) -> None:
    """Shorten a full list, and unlock it."""
    out_of_line()
    entries = lists.entries[lists.starts[position] : lists.starts[position + 1]]
    capacity, k = entries.size, rescorer.best.ids.size
    size = _prune(lists, position, capacity, k)
    if capacity - size < (capacity - k) // 4:  # the bounds cannot tell these apart
        size = _choose(lists, rescorer, position, size)
        for slot in range(size):
            level = math.floor(lists.levels.zero + rescorer.best.scores[slot] * lists.levels.scale)
            entries[slot] = _entry(rescorer.best.ids[slot], level - 1, level + 2)
        size = _prune(lists, position, size, k)
    lists.sizes[position] = size
    unlock(lists.locks, position)


@kernel
def rescore_lists(
    lists: CandidateLists, rescorer: Rescorer, first: int, stop: int, out: Heap
) -> None:
    """Write the exact top k of each list into its query's row of ``out``."""
    lists, rescorer = refer(lists), refer(rescorer)
    for position in range(first, stop):
        size = _prune(lists, position, signed(lists.sizes[position]), rescorer.best.ids.size)
        sort_best(rescorer.best, _choose(lists, rescorer, position, size))
        query = lists.side.ids[position]
        for slot in span(0, rescorer.best.ids.size):
            out.ids[query, slot] = rescorer.best.ids[slot]
            out.scores[query, slot] = rescorer.best.scores[slot]


@inline
def _entry(candidate: int, low: int, high: int) -> int:
    return max(low, 0) << LOW_SHIFT | min(high, TOP_LEVEL) << HIGH_SHIFT | candidate


@subroutine
def _prune(lists: CandidateLists, position: int, size: int, k: int) -> int:
    """Raise a list's floor and its gate, drop what lies below, and return its new size."""
    out_of_line()
    if size < k:
        return size
    entries = lists.entries[lists.starts[position] :]
    floor, ceiling = signed(lists.floors[position]), TOP_LEVEL + 1
    while ceiling - floor > 1:  # a search on the level has no branch to mispredict
        trial, reach = (floor + ceiling) >> 1, 0
        for slot in span(0, size):
            reach += entries[slot] >= trial << LOW_SHIFT
        floor, ceiling = (trial, ceiling) if reach >= k else (floor, trial)
    lists.floors[position] = floor
    cutoffs = lists.side.cutoffs
    cutoffs[position] = max(cutoffs[position], floor - lists.side.above[position])
    kept = 0
    for slot in span(0, size):
        entries[unsigned(kept)] = entries[slot]
        kept += entries[slot] >> HIGH_SHIFT & TOP_LEVEL >= floor
    return kept


@subroutine
def _choose(lists: CandidateLists, rescorer: Rescorer, position: int, size: int) -> int:
    """Score a list exactly, leave its top k in ``rescorer.best``, and return how many there are."""
    out_of_line()
    entries = lists.entries[lists.starts[position] :]
    for slot in span(0, size):
        rescorer.ids[slot] = entries[slot] & ID_MASK
    score(rescorer.scorer, signed(lists.side.ids[position]), rescorer.ids, size, rescorer.scores)
    chosen = 0
    for slot in span(0, size):
        if rescorer.scores[slot] >= rescorer.scorer.rules.least:
            chosen = keep(rescorer.best, chosen, signed(rescorer.ids[slot]), rescorer.scores[slot])
    return chosen
