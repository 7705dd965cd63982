"""Keep the best few of a stream of scores: highest first, and equal scores by lower id."""

import math
from typing import NamedTuple

from firth.kernels.compiler.intrinsics import out_of_line
from firth.kernels.compiler.jit import Array, inline, subroutine, unsigned


class Heap(NamedTuple):
    """Room for k results. Once full they form a heap, with the worst at the root."""

    ids: Array
    scores: Array


@subroutine
def keep(best: Heap, size: int, candidate: int, score: float) -> int:
    """Offer a score, already rounded to the dtype of ``best``, and return the new size."""
    out_of_line()
    if size < best.ids.size:
        best.ids[size], best.scores[size] = candidate, score
        size += 1
        if size == best.ids.size:
            _heapify(best, size)
    elif _worse(best.scores[0], best.ids[0], score, candidate):
        _sink(best, 0, size, candidate, score)
    return size


@subroutine
def sort_best(best: Heap, size: int) -> None:
    """Put the results in order, and fill the unused slots with -1 and -inf."""
    if size < best.ids.size:
        _heapify(best, size)
    for last in range(size - 1, 0, -1):
        candidate, score = best.ids[last], best.scores[last]
        best.ids[last], best.scores[last] = best.ids[0], best.scores[0]
        _sink(best, 0, last, candidate, score)
    for slot in range(size, best.ids.size):
        best.ids[slot], best.scores[slot] = -1, -math.inf


@inline
def _worse(score: float, candidate: int, other_score: float, other: int) -> bool:
    return (score < other_score) | ((score == other_score) & (candidate > other))


@subroutine
def _heapify(best: Heap, size: int) -> None:
    for slot in range(size // 2 - 1, -1, -1):
        _sink(best, slot, size, best.ids[slot], best.scores[slot])


@inline
def _sink(best: Heap, slot: int, size: int, candidate: int, score: float) -> None:
    ids, scores = best.ids, best.scores
    while 2 * slot + 1 < size:
        left, right = unsigned(2 * slot + 1), unsigned(min(2 * slot + 2, size - 1))
        child = 2 * slot + 1 + _worse(scores[right], ids[right], scores[left], ids[left])
        if not _worse(scores[unsigned(child)], ids[unsigned(child)], score, candidate):
            break
        ids[unsigned(slot)], scores[unsigned(slot)] = ids[unsigned(child)], scores[unsigned(child)]
        slot = child
    ids[unsigned(slot)], scores[unsigned(slot)] = candidate, score
