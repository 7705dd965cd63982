"""Plan and run a search one query at a time."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from firth.engine.core.matrices import freeze, offsets_of, transpose
from firth.engine.core.threads import per_thread, run, split
from firth.engine.search.buffers import empty_best, empty_pairs, fill_roomy, gather_pairs
from firth.engine.search.request import NO_INDICES, Problem
from firth.kernels.compiler.jit import Array
from firth.kernels.csr import Csr
from firth.kernels.search import term_at_a_time as kernels
from firth.kernels.search.heap import Best
from firth.kernels.search.postings import OCTAVES, SLOTS, PostingsSearch, count_postings
from firth.kernels.search.term_at_a_time import DenseSearch, Pairs

# Costs in nanoseconds on one core. Only their ratios to those of the screens matter.
QUERY_COST = 100
POSTING_COST = 0.7
TAKE_COST = 0.3
KEEP_COST = 100
TRANSPOSE_COST = 6.0
DENSE_CELL_COST = 0.15
DENSE_ROW_COST = 10
LOWEST_PRUNED = 0.1  # a lower threshold rules out too few candidates to repay scoring the rest


def direct_costs(problem: Problem) -> Array:
    """Estimate the time that each query takes."""
    queries, candidates = problem.queries.matrix, problem.candidates.matrix
    if problem.candidates.dense:
        cost = candidates.n_rows * (DENSE_ROW_COST + DENSE_CELL_COST * candidates.n_columns)
        return np.full(queries.n_rows, QUERY_COST + int(cost))
    if queries.n_rows == 1 and problem.candidates.postings:
        return np.zeros(1, np.int64)  # there is nothing to share out, and no screen could pay
    sizes = problem.candidates.postings or freeze(
        Csr(offsets_of(problem.candidates.column_sizes), NO_INDICES, candidates.csr.data[:0])
    )
    walked = np.empty(queries.n_rows, np.int64)

    def count(first: int, stop: int) -> None:
        search = _postings_search(problem, sizes, scratch=False)
        count_postings(search, first, stop, walked)

    run(count, split(queries.csr.indptr, problem.threads), problem.threads)
    taken = np.minimum(walked * kernels.SCAN_RATIO, candidates.n_rows)
    if problem.least <= 0:
        taken[:] = candidates.n_rows
    kept = np.minimum(walked, min(problem.k or 0, candidates.n_rows))
    costs: Array = QUERY_COST + POSTING_COST * walked + TAKE_COST * taken + KEEP_COST * kept
    return costs.astype(np.int64)


def direct_setup_cost(problem: Problem) -> float:
    """Estimate the time that passes before the first query."""
    ready = problem.candidates.dense or problem.candidates.postings
    return 0 if ready else TRANSPOSE_COST * problem.candidates.matrix.csr.data.size


def top_directly(problem: Problem, costs: Array, out: Best) -> None:
    """Fill ``out`` with each query's neighbours."""
    search = _searches(problem)

    def task(first: int, stop: int) -> None:
        kernels.search_top(search(), first, stop, out)

    run(task, split(offsets_of(costs), problem.threads), problem.threads, problem.progress)


def pairs_directly(problem: Problem, costs: Array) -> csr_array:
    """Return every pair that counts."""
    search = _searches(problem)
    found = per_thread(lambda: empty_best(problem.candidates.matrix.n_rows + 1))
    fill = fill_roomy(empty_pairs)

    def find(first: int, stop: int) -> tuple[Pairs, int]:
        return fill(partial(kernels.search_pairs, search(), problem.mirrored, first, stop, found()))

    return gather_pairs(problem, find, split(offsets_of(costs), problem.threads))


def _searches(problem: Problem) -> Callable[[], PostingsSearch | DenseSearch]:
    candidates = problem.candidates
    if candidates.dense:
        return per_thread(lambda: DenseSearch(problem.scorer(), *empty_best(kernels.BATCH)))
    postings = candidates.postings
    if postings is None:
        wanted = None if problem.mirrored else problem.queries.column_sizes > 0
        postings = transpose(candidates.matrix, problem.threads, wanted).csr
    return per_thread(lambda: _postings_search(problem, postings, scratch=True))


def _postings_search(problem: Problem, postings: Csr, *, scratch: bool) -> PostingsSearch:
    least = problem.least
    skippable = (
        kernels.SKIPPED_SHARE * least if problem.largest == 1 and least >= LOWEST_PRUNED else 0.0
    )
    n_sums = problem.candidates.matrix.n_rows + kernels.GROUP if scratch else 0
    n_listed = 1 + (n_sums if skippable else n_sums // kernels.SCAN_RATIO)
    return PostingsSearch(
        problem.scorer(scratch=scratch and skippable > 0),
        postings,
        skippable,
        np.zeros(n_sums),
        np.empty(SLOTS, np.uint32),
        np.empty(OCTAVES),
        *empty_best(n_listed),
    )
