"""The prefix filter: index only the rare start of each row, which a high threshold allows."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from firth.arrays import Array
from firth.engine.core.matrices import CheckedCsr, aligned_zeros, freeze, offsets_of, transpose
from firth.engine.core.threads import per_thread, run, split, split_evenly
from firth.engine.search.drivers.query_loop import (
    QueryLoop,
    new_top_k,
    no_table,
    own_to_thread,
    types_of,
)
from firth.engine.search.operands import Operand
from firth.engine.search.plans import sparse_filter
from firth.engine.search.request import Request, empty_entries, empty_pairs
from firth.kernels.compiler.jit import call_as
from firth.kernels.csr import Csr
from firth.kernels.search.plans.prefix_filter import (
    BUCKETS,
    OCTAVES,
    Prefixes,
    PrefixFilter,
    PrefixScratch,
    cut_prefixes,
    sort_postings,
)
from firth.kernels.search.query_loop import search_queries
from firth.kernels.search.selection import Entries

# Costs in nanoseconds on one core.
SETUP_COST = 400_000
CUT_COST = 8
ROW_COST = 250
COLUMN_COST = 10
SKETCH_COST = 10
RESCORE_COST = 40
RESCORED_VALUE_COST = 0.6

LOWEST_COSINE = 0.45  # below this, a prefix is most of its row
SAMPLED_SHARE, MOST_SAMPLED = 64, 128  # queries that are tried, to estimate the time of all


@dataclass
class PrefixLoop(QueryLoop):
    """A `QueryLoop` that has been tried on a sample of the queries."""

    satisfied: float = 0
    """The share of the sample that found k candidates."""


def applies(request: Request) -> bool:
    return request.least_cosine >= LOWEST_COSINE


def least_cost(request: Request) -> float:
    """To estimate this plan is to set it up, which must take a small part of what others would."""
    cost = setup_cost(request)
    return 2 * cost if cost < sparse_filter.least_cost(request) else math.inf


def setup_cost(request: Request) -> float:
    """Estimate the time that `plan` takes."""
    sides = {request.queries, request.candidates}
    rows = sum(CUT_COST * side.n_values + ROW_COST * side.n_rows for side in sides)
    return SETUP_COST + COLUMN_COST * request.queries.matrix.n_columns + rows


def plan(request: Request) -> PrefixLoop:
    """Index the prefixes, and try some queries. The plan's cost is what is left to do."""
    least, joins = request.least_cosine, _joins(request)
    queries = _prefixes(request.queries, joins, least, request.threads)
    other = (
        queries
        if request.self_join
        else _prefixes(request.candidates, joins, least, request.threads)
    )
    candidates, n_rows = (
        other._replace(csr=_postings(other.csr, request)),
        request.candidates.n_rows,
    )

    def make() -> PrefixFilter:
        scratch = np.full(n_rows, -1, np.int32), empty_entries(n_rows + 1), np.zeros(3, np.int64)
        return PrefixFilter(request.scorer(), queries, candidates, least, *scratch)

    cost, satisfied = _try_sample(request, make())
    per_nonzero = cost * request.queries.n_rows / max(queries.csr.data.size, 1)
    costs = ROW_COST + round(per_nonzero) * np.diff(queries.csr.indptr)
    return PrefixLoop(request, lambda: own_to_thread(make), costs, 0, satisfied)


def _joins(request: Request) -> Array:
    """Return how many pairs of rows share each column."""
    in_queries, in_candidates = request.queries.column_sizes, request.candidates.column_sizes
    joins = np.empty(len(in_queries), np.float32)

    def multiply(first: int, stop: int) -> None:
        others = in_candidates[first:stop] - request.self_join
        np.multiply(in_queries[first:stop], others, out=joins[first:stop], casting="unsafe")

    run(multiply, split_evenly(len(joins), request.threads, weight=2), request.threads)
    return joins


def _prefixes(operand: Operand, joins: Array, least: float, threads: int) -> Prefixes:
    rows, sizes = operand.matrix.csr, np.empty(operand.n_rows, np.int64)
    sketches, room = (
        aligned_zeros(operand.n_rows * BUCKETS, np.uint8),
        np.diff(rows.indptr).max() + 1,
    )
    scratch = per_thread(
        lambda: PrefixScratch(
            empty_entries(room), empty_entries(room), np.empty(OCTAVES), np.empty(BUCKETS)
        )
    )

    def cut(first: int, stop: int) -> tuple[Array, Array]:
        most = rows.indptr[stop] - rows.indptr[first]
        part = Csr(sizes, np.empty(most, np.uint32), np.empty(most, np.float32))
        out = Prefixes(part, sketches, operand.reaches)
        size = cut_prefixes(rows, operand.lengths, joins, least, first, stop, scratch(), out)
        return part.indices[:size].copy(), part.data[:size].copy()

    parts = run(cut, split(rows.indptr, threads, weight=2 * CUT_COST), threads)
    prefixes = Csr(offsets_of(sizes), *map(np.concatenate, zip(*parts, strict=True)))
    return Prefixes(freeze(prefixes), sketches, operand.reaches)


def _postings(prefixes: Csr, request: Request) -> Csr:
    """Return prefixes by column, each list sorted by falling rest."""
    threads = request.threads
    lists = transpose(CheckedCsr(prefixes, request.queries.matrix.n_columns), threads).csr
    out = Entries(np.empty(len(lists.data), np.int32), np.empty_like(lists.data))
    scratch = per_thread(lambda: empty_entries(request.candidates.n_rows))

    def sort(first: int, stop: int) -> None:
        sort_postings(lists, first, stop, scratch(), out)

    run(sort, split(lists.indptr, threads, weight=20), threads)
    return freeze(Csr(lists.indptr, out.ids.view(np.uint32), out.scores))


def _try_sample(request: Request, search: PrefixFilter) -> tuple[float, float]:
    """Return the mean cost of a query, and the share that finds k candidates."""
    n_queries, room = request.queries.n_rows, request.candidates.n_rows + 2
    size = min(n_queries // SAMPLED_SHARE + 1, MOST_SAMPLED)
    triangle = request.self_join and not request.k
    scratch = new_top_k(room - 1, room), no_table(request), empty_pairs(room)
    sample = ((np.arange(size) + 0.5) * n_queries / size).astype(np.int64).tolist()
    call = partial(call_as, types_of(request, search), search_queries, search)
    found = [call(row, row + 1, triangle, *scratch)[1] for row in sample]
    compared, rescored, values = search.work / size
    cost = SKETCH_COST * compared + RESCORE_COST * rescored + RESCORED_VALUE_COST * values
    return cost, sum(n >= request.k for n in found) / size
