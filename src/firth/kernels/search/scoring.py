"""Exact scores, summed in float64 from the caller's own values. Every reported score is one."""

import math
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import out_of_line, prefetch
from firth.kernels.compiler.jit import by_class, inline, signed, subroutine, unsigned
from firth.kernels.csr import Csr, nonzeros
from firth.kernels.search.dense_rows import (
    DenseRows,
    dot_row,
    prefetch_row,
    squared_distance_row,
    widen_row,
)
from firth.kernels.sums import gather_dot

SMALLEST_STEP = 1.5e-45  # just over the gap between subnormal float32 numbers
CLOSE = 1 / 16  # of two rows' sizes; a lower squared distance loses digits if found from a product


class Vectors(NamedTuple):
    """Rows, and the two numbers for each that a `Formula` takes. Dense rows lie elsewhere."""

    csr: Csr
    scales: Array
    """0 for a row that takes no part, such as a zero row."""
    sizes: Array


class Formula(NamedTuple):
    """A metric, as kernels see it.

    Two rows of sizes ``a`` and ``b``, whose dot product times their scales is ``p``, score
    ``p / (constant + union * (a + b - p) + damping * a * b)``. With a ``distance`` of 1, the sizes
    are squared lengths, and the score is the negative distance, ``-sqrt(a + b - 2 p)``.
    """

    constant: float
    union: float
    damping: float
    distance: float = 0.0


class Rules(NamedTuple):
    """Which pairs count, and how their scores are reported."""

    formula: Formula
    least: float
    largest: float
    single: bool
    """Whether scores are rounded to float32."""
    own: Array
    """For each query, the candidate that is the query itself, or -1; or empty."""
    excluded_starts: Array
    """With ``excluded``, each query's sorted list of other candidates to leave out; or empty."""
    excluded: Array


class SparseScorer(NamedTuple):
    """Two sets of sparse rows, and one thread's scratch: a zero for each column."""

    queries: Vectors
    candidates: Vectors
    rules: Rules
    scattered: Array


class DenseScorer(NamedTuple):
    """Two sets of dense rows, of any types, and one thread's room for a row in float64."""

    queries: Vectors
    candidates: Vectors
    rules: Rules
    query_rows: DenseRows
    candidate_rows: DenseRows
    widened: Array


@inline
def is_linear(formula: Formula) -> bool:
    """Tell whether a score is the scaled dot product itself."""
    return formula.union == 0 and formula.damping == 0 and formula.distance == 0


@inline
def apply_formula(formula: Formula, product: float, size: float, other_size: float) -> float:
    """Return the score for a scaled dot product. It rises with the product."""
    if formula.distance:
        return 0 - math.sqrt(max(size + other_size - 2 * product, 0.0))
    union = formula.union * (size + other_size - product)
    return product / (formula.constant + union + formula.damping * size * other_size)


@inline
def finish(scorer: SparseScorer | DenseScorer, query: int, candidate: int, product: float) -> float:
    """Return the score of a pair, not yet rounded, from its scaled dot product."""
    formula = scorer.rules.formula
    if is_linear(formula):
        return product
    size, other_size = scorer.queries.sizes[query], scorer.candidates.sizes[unsigned(candidate)]
    return apply_formula(formula, product, size, other_size)


@inline
def rounded(rules: Rules, score: float) -> float:
    """Round away a score's last, noisy bits, so that scores that are equal on paper tie."""
    if rules.single:
        score = np.float64(np.float32(score))
    else:
        stretched = score * (2**12 + 1)
        score = stretched - (stretched - score)
    return max(-rules.largest, min(rules.largest, score))


@inline
def lowest_tie(rules: Rules, score: float) -> float:
    """Return a value below all that are `rounded` to a score."""
    if rules.single:
        return score - max(6.1e-8 * abs(score), SMALLEST_STEP / 2)
    return score - 1e-12 * abs(score)


@inline
def is_excluded(rules: Rules, query: int, candidate: int) -> bool:
    """Tell whether a query may not have a candidate."""
    if rules.own.size and candidate == rules.own[unsigned(query)]:
        return True
    return rules.excluded.size > 0 and _is_listed(rules, query, candidate)


@inline
def most_excluded(rules: Rules, query: int) -> int:
    """Return how many candidates a query may not have, at most. One may be the query itself."""
    if not rules.excluded.size:
        return 1
    n_listed: int = rules.excluded_starts[query + 1] - rules.excluded_starts[query]
    return 1 + n_listed


@subroutine
def _is_listed(rules: Rules, query: int, candidate: int) -> bool:
    out_of_line()
    low, high = rules.excluded_starts[query], rules.excluded_starts[query + 1]
    end = high
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if rules.excluded[middle] < candidate else (low, middle)
    listed: bool = low < end and rules.excluded[low] == candidate
    return listed


@inline
def _exact(scorer: SparseScorer | DenseScorer, query: int, candidate: int, total: float) -> float:
    scale = scorer.queries.scales[query] * scorer.candidates.scales[unsigned(candidate)]
    return rounded(scorer.rules, finish(scorer, query, candidate, total * scale))


@subroutine
def _rescore_sparse(scorer: SparseScorer, query: int, ids: Array, size: int, scores: Array) -> None:
    out_of_line()
    queries, candidates = scorer.queries.csr, scorer.candidates.csr
    for i in range(min(size, 4)):
        prefetch(candidates.indptr, signed(ids[i]))
        prefetch(scorer.candidates.scales, signed(ids[i]))
    for at in nonzeros(queries, query):
        scorer.scattered[queries.indices[at]] = queries.data[at]
    for i in range(-4, size):
        later = signed(ids[min(i + 8, size - 1)])
        prefetch(candidates.indptr, later)
        prefetch(scorer.candidates.scales, later)
        start = candidates.indptr[unsigned(ids[min(i + 4, size - 1)])]
        for soon in (start, start + 15, start + 31):
            prefetch(candidates.indices, soon)
            prefetch(candidates.data, soon)
        if i >= 0:
            start, end = candidates.indptr[ids[i]], candidates.indptr[ids[i] + 1]
            then = candidates.indptr[unsigned(ids[min(i + 1, size - 1)])]
            total = gather_dot(
                candidates.data, candidates.indices, start, end, scorer.scattered, then
            )
            scores[i] = _exact(scorer, query, signed(ids[i]), total)
    for at in nonzeros(queries, query):
        scorer.scattered[queries.indices[at]] = 0
    for i in range(size if scorer.rules.formula.distance else 0):
        if scores[i] ** 2 < CLOSE * (scorer.queries.sizes[query] + scorer.candidates.sizes[ids[i]]):
            squares = _squared_distance(queries, query, candidates, signed(ids[i]))
            scores[i] = rounded(scorer.rules, 0 - math.sqrt(squares))


@inline
def _squared_distance(queries: Csr, query: int, candidates: Csr, candidate: int) -> float:
    """Merge two rows. The query's columns must be sorted, but for those past all of the other's."""
    at, end, total = candidates.indptr[candidate], candidates.indptr[candidate + 1], 0.0
    last = signed(candidates.indices[end - 1]) if at < end else -1
    for own in nonzeros(queries, query):
        column, difference = signed(queries.indices[own]), np.float64(queries.data[own])
        while column <= last and at < end and candidates.indices[at] <= column:
            value = np.float64(candidates.data[at])
            if candidates.indices[at] == column:
                difference -= value
            else:
                total += value * value
            at += 1
        total += difference * difference
    for rest in range(at, end):
        total += np.float64(candidates.data[rest]) * candidates.data[rest]
    return total


@subroutine
def _rescore_dense(scorer: DenseScorer, query: int, ids: Array, size: int, scores: Array) -> None:
    out_of_line()
    vector, rows = scorer.widened, scorer.candidate_rows
    prefetch_row(rows, signed(ids[0]))
    widen_row(scorer.query_rows, query, vector)
    for i in range(size):
        prefetch_row(rows, signed(ids[min(i + 1, size - 1)]))
        if scorer.rules.formula.distance:
            squares = squared_distance_row(vector, rows, signed(ids[i]))
            scores[i] = rounded(scorer.rules, 0 - math.sqrt(squares))
        else:
            scores[i] = _exact(scorer, query, signed(ids[i]), dot_row(vector, rows, signed(ids[i])))


rescore = by_class({SparseScorer: _rescore_sparse, DenseScorer: _rescore_dense})
"""``rescore(scorer, query, ids, size, scores)`` scores a query against ``ids[:size]``, size > 0."""
