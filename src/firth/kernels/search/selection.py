"""Select and sort scored ids: the highest score first, and equal scores by lower id.

Quickselect and quicksort here partition without branches, and short runs are placed by counting
their ranks, so that scores in random order cost no mispredictions. The ids must be distinct.
"""

import math
from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import out_of_line
from firth.kernels.compiler.jit import inline, signed, span, subroutine, unsigned

SHORT_RUN = 32


class Entries(NamedTuple):
    """Ids and their scores, side by side."""

    ids: Array
    scores: Array


@subroutine
def select(ids: Array, scores: Array, size: int, k: int) -> None:
    """Move the best ``k`` of ``size`` entries to the front, the k-th best last. 0 < k <= size."""
    out_of_line()
    start, stop = 0, size
    while stop - start > 1:
        pivot = _partition(ids, scores, start, stop)
        if pivot == k - 1:
            return
        start, stop = (pivot + 1, stop) if pivot < k - 1 else (start, pivot)


@subroutine
def write_sorted(ids: Array, scores: Array, size: int, out_ids: Array, out_scores: Array) -> None:
    """Write the best entries in order, and fill the unused slots with -1 and -inf."""
    out_of_line()
    k = out_ids.size
    if size > max(k, SHORT_RUN):
        select(ids, scores, size, k)
        size = k
    start, stop = 0, size
    while start < size:
        while stop - start > SHORT_RUN:
            pivot = _partition(ids, scores, start, stop)
            out_ids[pivot], stop = stop, pivot  # where a waiting run begins, note where it ends
        for at in span(start, stop):
            rank = start
            for other in span(start, stop):
                rank += _better(scores[other], ids[other], scores[at], ids[at])
            if rank < k:
                out_ids[unsigned(rank)], out_scores[unsigned(rank)] = ids[at], scores[at]
        start, stop = stop, signed(out_ids[stop]) if stop < size else size
    for slot in span(min(size, k), k):
        out_ids[slot], out_scores[slot] = -1, -math.inf


@inline
def _better(score: float, candidate: int, other_score: float, other: int) -> bool:
    return (score > other_score) | ((score == other_score) & (candidate < other))


@subroutine
def _partition(ids: Array, scores: Array, start: int, stop: int) -> int:
    """Split a run around the median of three of its entries, and return where that one lands."""
    last = unsigned(stop - 1)
    a, b, c = unsigned(start + (stop - start) // 8), unsigned((start + stop) // 2), last
    a_over_b = _better(scores[a], ids[a], scores[b], ids[b])
    median = a if a_over_b != _better(scores[a], ids[a], scores[c], ids[c]) else c
    median = b if a_over_b == _better(scores[b], ids[b], scores[c], ids[c]) else median
    pivot_id, pivot_score = ids[median], scores[median]
    ids[median], scores[median] = ids[last], scores[last]
    split = unsigned(start)
    for at in span(start, stop - 1):
        candidate, score = ids[at], scores[at]
        ids[at], scores[at] = ids[split], scores[split]
        ids[split], scores[split] = candidate, score
        split += unsigned(_better(score, candidate, pivot_score, pivot_id))
    ids[last], scores[last] = ids[split], scores[split]
    ids[split], scores[split] = pivot_id, pivot_score
    return signed(split)
