"""Collect one query's best candidates: append them, and select the top k whenever room runs out."""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import bits_float, float_bits, out_of_line
from firth.kernels.compiler.jit import inline, signed, span, subroutine, unsigned
from firth.kernels.search.scoring import (
    SMALLEST_STEP,
    DenseScorer,
    Rules,
    SparseScorer,
    is_excluded,
    rescore,
    rounded,
)
from firth.kernels.search.selection import Entries, select

BISECTIONS = 7


class TopK(NamedTuple):
    """One thread's room for more than ``k`` candidates, in no order."""

    ids: Array
    scores: Array
    k: int
    size: Array
    """One number: how many are held."""
    floor: Array
    """One number: the pruning threshold. A lower score cannot be in the top k."""


@inline
def just_under(score: float) -> float:
    """Return the lowest value that rounding may yet bring level with a score."""
    return score - max(2e-7 * abs(score), SMALLEST_STEP)


@inline
def push(top: TopK, rules: Rules, query: int, candidate: int, score: float) -> None:
    """Hold a candidate, unless its score is under the floor or the query may not have it."""
    if score >= top.floor[0] and not is_excluded(rules, query, candidate):
        size = top.size[0]
        top.ids[unsigned(size)], top.scores[unsigned(size)] = candidate, rounded(rules, score)
        top.size[0] = size + 1
        if size + 1 == top.ids.size:
            raise_floor(top)


@subroutine
def raise_floor(top: TopK) -> None:
    """Drop all but the top k, if there are so many, and raise the floor to the last of those."""
    out_of_line()
    if top.size[0] >= top.k:
        select(top.ids, top.scores, top.size[0], top.k)
        top.size[0] = top.k
        top.floor[0] = max(top.floor[0], just_under(top.scores[top.k - 1]))


@subroutine
def push_rescored(
    top: TopK, scorer: SparseScorer | DenseScorer, query: int, batch: Entries, size: int
) -> None:
    """Score the first ``size`` ids of a batch exactly, and push them."""
    if size:
        rescore(scorer, query, batch.ids, size, batch.scores)
        push_all(top, scorer.rules, query, batch, size)


@subroutine
def push_all(top: TopK, rules: Rules, query: int, batch: Entries, size: int) -> None:
    """Push the first ``size`` entries of a batch, which is overwritten."""
    out_of_line()
    guess_floor(top, rules, batch.scores[:size])
    kept, floor = 0, top.floor[0]
    for slot in span(0, size):  # drops most of them without a branch
        candidate, score = batch.ids[slot], batch.scores[slot]
        batch.ids[unsigned(kept)], batch.scores[unsigned(kept)] = candidate, score
        kept += score >= floor
    for slot in span(0, kept):
        push(top, rules, query, signed(batch.ids[slot]), batch.scores[slot])


@subroutine
def guess_floor(top: TopK, rules: Rules, scores: Array) -> None:
    """Bisect for a floor that few more than k of a query's first scores reach.

    That spares the selection most of them. Rows that take no part must score 0 at most.
    """
    out_of_line()
    wanted = top.k + 1  # one may be the query itself
    if top.size[0] or scores.size <= 2 * wanted or rules.excluded.size:
        return
    highest = 0
    for at in span(0, scores.size):  # positive floats rise with their bits, and integers vectorise
        highest = max(highest, float_bits(scores[at]))
    floor, ceiling = 0.0, bits_float(highest)
    for _ in range(BISECTIONS):
        trial, reach = (floor + ceiling) / 2, 0
        for at in span(0, scores.size):
            reach += scores[at] >= trial
        floor, ceiling = (trial, ceiling) if reach >= wanted else (floor, trial)
        if wanted <= reach <= wanted + 2:
            break
    if floor > 0:
        top.floor[0] = max(top.floor[0], just_under(floor))
