"""Exact cosines, summed in float64 from the caller's own values. Every reported score is one."""

import math
from typing import NamedTuple

import numpy as np

from firth.kernels.compiler.intrinsics import prefetch
from firth.kernels.compiler.jit import (
    Array,
    by_class,
    inline,
    kernel,
    reduction,
    signed,
    span,
    subroutine,
)
from firth.kernels.csr import Csr, nonzeros
from firth.kernels.weight.formulas import sum_of_squares


class Vectors(NamedTuple):
    """Rows, and one over the length of each, which is 0 for a zero row.

    Dense rows have no ``indices``.
    """

    csr: Csr
    scales: Array


class Rules(NamedTuple):
    """Which scores count, and how they are reported."""

    least: float
    largest: float
    single: bool
    """Whether scores are rounded to float32."""
    excluded: Array
    """For each query, a candidate that it may not have, or -1."""


class SparseScorer(NamedTuple):
    """Two sets of sparse rows, and one thread's scratch: a zero for each column."""

    queries: Vectors
    candidates: Vectors
    rules: Rules
    spread: Array


class DenseScorer(NamedTuple):
    """Two sets of dense rows."""

    queries: Vectors
    candidates: Vectors
    rules: Rules


@kernel
def measure_lengths(indptr: Array, values: Array, first: int, stop: int, lengths: Array) -> None:
    """Write each row's length, or infinity if products with the row could overflow or vanish."""
    for row in range(first, stop):
        length = math.sqrt(sum_of_squares(values, indptr[row], indptr[row + 1]))
        if not 1e-100 < length < 1e100:
            length = 0.0
            for at in span(indptr[row], indptr[row + 1]):
                if values[at] != 0:
                    length = math.inf
        lengths[row] = length


@inline
def reported(score: float, rules: Rules) -> float:
    """Round away a score's last, noisy bits, so that scores that are equal on paper tie."""
    if rules.single:
        score = np.float64(np.float32(score))
    else:
        stretched = score * (2**12 + 1)
        score = stretched - (stretched - score)
    return max(-rules.largest, min(rules.largest, score))


@subroutine
def _score_sparse(scorer: SparseScorer, query: int, ids: Array, size: int, scores: Array) -> None:
    queries, candidates = scorer.queries.csr, scorer.candidates.csr
    for i in range(size):
        start = candidates.indptr[ids[i]]
        prefetch(candidates.indices, start)
        prefetch(candidates.data, start)
    for at in nonzeros(queries, query):
        scorer.spread[queries.indices[at]] = queries.data[at]
    for i in range(size):
        dot = _gather_dot(candidates, signed(ids[i]), scorer.spread)
        scale = scorer.queries.scales[query] * scorer.candidates.scales[ids[i]]
        scores[i] = reported(dot * scale, scorer.rules)
    for at in nonzeros(queries, query):
        scorer.spread[queries.indices[at]] = 0


@reduction
def _gather_dot(rows: Csr, row: int, spread: Array) -> float:
    total = 0.0
    for at in nonzeros(rows, row):
        total += np.float64(rows.data[at]) * spread[rows.indices[at]]
    return total


@subroutine
def _score_dense(scorer: DenseScorer, query: int, ids: Array, size: int, scores: Array) -> None:
    queries, candidates = scorer.queries.csr, scorer.candidates.csr
    vector = queries.data[queries.indptr[query] : queries.indptr[query + 1]]
    for i in range(size):
        prefetch(candidates.data, signed(ids[min(i + 2, size - 1)]) * vector.size)
        dot = _dot(vector, candidates.data[signed(ids[i]) * vector.size :])
        scale = scorer.queries.scales[query] * scorer.candidates.scales[ids[i]]
        scores[i] = reported(dot * scale, scorer.rules)


@reduction
def _dot(vector: Array, other: Array) -> float:
    total = 0.0
    for at in span(0, vector.size):
        total += np.float64(vector[at]) * other[at]
    return total


score = by_class({SparseScorer: _score_sparse, DenseScorer: _score_dense})
"""``score(scorer, query, ids, size, scores)`` scores a query against ``ids[:size]``."""
