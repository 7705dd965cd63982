"""Plan and run a search one query at a time."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from firth.engine.core.matrices import freeze, offsets_of, transpose
from firth.engine.core.threads import per_thread, run, split
from firth.engine.search.buffers import empty_best, empty_pairs, fill_roomy, gather_pairs
from firth.engine.search.request import NO_INDICES, Request
from firth.kernels.compiler.jit import Array
from firth.kernels.csr import Csr
from firth.kernels.search import query_loop as kernels
from firth.kernels.search.query_loop import DenseSearch, Pairs
from firth.kernels.search.term_at_a_time import OCTAVES, SLOTS, TermAtATime, count_postings
from firth.kernels.search.top_k import Heap

# Costs in nanoseconds on one core. Only their ratios to those of the screens matter.
QUERY_COST = 100
POSTING_COST = 0.7
TAKE_COST = 0.3
KEEP_COST = 100
TRANSPOSE_COST = 6.0
DENSE_CELL_COST = 0.15
DENSE_ROW_COST = 10
LOWEST_PRUNED = 0.1  # a lower threshold rules out too few candidates to repay scoring the rest


def direct_costs(request: Request) -> Array:
    """Estimate the time that each query takes."""
    queries, candidates = request.queries.matrix, request.candidates.matrix
    if request.candidates.dense:
        cost = candidates.n_rows * (DENSE_ROW_COST + DENSE_CELL_COST * candidates.n_columns)
        return np.full(queries.n_rows, QUERY_COST + int(cost))
    if queries.n_rows == 1 and request.candidates.postings:
        return np.zeros(1, np.int64)  # there is nothing to share out, and no screen could pay
    sizes = request.candidates.postings or freeze(
        Csr(offsets_of(request.candidates.column_sizes), NO_INDICES, candidates.csr.data[:0])
    )
    walked = np.empty(queries.n_rows, np.int64)

    def count(first: int, stop: int) -> None:
        search = _postings_search(request, sizes, scratch=False)
        count_postings(search, first, stop, walked)

    run(count, split(queries.csr.indptr, request.threads), request.threads)
    taken = np.minimum(walked * kernels.SCAN_RATIO, candidates.n_rows)
    if request.least <= 0:
        taken[:] = candidates.n_rows
    kept = np.minimum(walked, min(request.k or 0, candidates.n_rows))
    costs: Array = QUERY_COST + POSTING_COST * walked + TAKE_COST * taken + KEEP_COST * kept
    return costs.astype(np.int64)


def direct_setup_cost(request: Request) -> float:
    """Estimate the time that passes before the first query."""
    ready = request.candidates.dense or request.candidates.postings
    return 0 if ready else TRANSPOSE_COST * request.candidates.matrix.csr.data.size


def top_directly(request: Request, costs: Array, out: Heap) -> None:
    """Fill ``out`` with each query's neighbours."""
    search = _searches(request)

    def task(first: int, stop: int) -> None:
        kernels.search_top(search(), first, stop, out)

    run(task, split(offsets_of(costs), request.threads), request.threads, request.progress)


def pairs_directly(request: Request, costs: Array) -> csr_array:
    """Return every pair that counts."""
    search = _searches(request)
    found = per_thread(lambda: empty_best(request.candidates.matrix.n_rows + 1))
    fill = fill_roomy(empty_pairs)

    def find(first: int, stop: int) -> tuple[Pairs, int]:
        return fill(
            partial(kernels.search_pairs, search(), request.self_join, first, stop, found())
        )

    return gather_pairs(request, find, split(offsets_of(costs), request.threads))


def _searches(request: Request) -> Callable[[], TermAtATime | DenseSearch]:
    candidates = request.candidates
    if candidates.dense:
        return per_thread(lambda: DenseSearch(request.scorer(), *empty_best(kernels.BATCH)))
    postings = candidates.postings
    if postings is None:
        wanted = None if request.self_join else request.queries.column_sizes > 0
        postings = transpose(candidates.matrix, request.threads, wanted).csr
    return per_thread(lambda: _postings_search(request, postings, scratch=True))


def _postings_search(request: Request, postings: Csr, *, scratch: bool) -> TermAtATime:
    least = request.least
    skippable = (
        kernels.SKIPPED_SHARE * least if request.largest == 1 and least >= LOWEST_PRUNED else 0.0
    )
    n_sums = request.candidates.matrix.n_rows + kernels.GROUP if scratch else 0
    n_listed = 1 + (n_sums if skippable else n_sums // kernels.SCAN_RATIO)
    return TermAtATime(
        request.scorer(scratch=scratch and skippable > 0),
        postings,
        skippable,
        np.zeros(n_sums),
        np.empty(SLOTS, np.uint32),
        np.empty(OCTAVES),
        *empty_best(n_listed),
    )
