"""Plans that answer one query at a time: term at a time, by MaxScore, or exhaustively."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from firth.arrays import Array
from firth.engine.core.matrices import offsets_of, transpose
from firth.engine.core.threads import Range, per_thread, run, split, split_evenly
from firth.engine.search.operands import Operand, Scratch
from firth.engine.search.request import Consumer, Request, empty_pairs, empty_scored
from firth.kernels.compiler.jit import call_as
from firth.kernels.csr import Csr
from firth.kernels.search.plans.exhaustive import BATCH, Exhaustive
from firth.kernels.search.plans.max_score import (
    WORD,
    CommonColumns,
    MaxScore,
    MaxScoreScratch,
    index_common,
)
from firth.kernels.search.plans.term_at_a_time import (
    GROUP,
    SCAN_RATIO,
    SLOTS,
    Accumulator,
    TermAtATime,
    count_postings,
)
from firth.kernels.search.query_loop import Pairs, Search, search_queries
from firth.kernels.search.selection import Scored
from firth.kernels.search.top_k import TopK

# Costs in nanoseconds on one core.
QUERY_COST = 100
POSTING_COST = 0.85
SCAN_COST = 0.3
RESULT_COST = 110
TRANSPOSE_COST = 6.0
DENSE_VALUE_COST = 0.15
SPARSE_VALUE_COST = 0.5
ROW_COST = 8

COMMON_SHARE = 64  # a column is common if one row in so many has it; its bitmap is then no larger
IMPACT_SHARE = 24  # and gets impacts, at most three times its list in size, if one in so many has
FEWEST_COMMON = 256  # rows; a shorter list is read sooner than it is skipped
LONGEST_SKIPPING = 32  # nonzeros; the bounds of a longer query add up to too much
PAIR_ROOM = 1 << 16

Borrow: TypeAlias = Callable[[], AbstractContextManager[Search]]
"""Lends a task the state of a search, with scratch that no other thread uses meanwhile."""

_NO_PAIRS = empty_pairs(0)


@dataclass
class QueryLoop:
    """A `Plan` that runs `search_queries` over ranges of queries."""

    request: Request
    prepare: Callable[[], Borrow]
    costs: Array | int
    """The time of each query, or one time for all alike."""
    setup_cost: float = 0

    @property
    def cost(self) -> float:
        if isinstance(self.costs, int):
            return self.setup_cost + self.costs * self.request.queries.n_rows
        return self.setup_cost + float(self.costs.sum(dtype=float))

    def top(self, out: Scored) -> None:
        request, borrow = self.request, self.prepare()

        def task(first: int, stop: int) -> None:
            with borrow() as search:
                top_k_call(request, search, first, stop, out)()

        run(task, self._jobs(), request.threads, request.progress)

    def pairs(self, consume: Consumer) -> None:
        request, borrow, size = self.request, self.prepare(), self.request.candidates.n_rows + 1
        rooms = per_thread(lambda: (new_top_k(size, size + 1), empty_pairs(size + PAIR_ROOM)))
        out = no_table(request)

        def task(first: int, stop: int) -> None:
            top, pairs = rooms()
            with borrow() as search:
                while first < stop:
                    first, n = search_queries(
                        search, first, stop, request.self_join, top, out, pairs
                    )
                    consume(Pairs(*(column[:n] for column in pairs)))

        run(task, self._jobs(), request.threads, request.progress)

    def _jobs(self) -> list[Range]:
        if isinstance(self.costs, int):
            return split_evenly(
                self.request.queries.n_rows, self.request.threads, weight=self.costs
            )
        return split(offsets_of(self.costs), self.request.threads)


def top_k_call(
    request: Request, search: Search, first: int, stop: int, out: Scored
) -> Callable[[], object]:
    """Return the call of the kernel that writes the top k of some queries."""
    k = min(request.k, request.candidates.n_rows) or 1
    arguments = search, first, stop, False, new_top_k(k, 2 * k + 12), out, _NO_PAIRS
    return partial(call_as, types_of(request, search), search_queries, *arguments)


def types_of(request: Request, search: Search) -> tuple[object, ...]:
    """Return all that decides the types of the arguments of `search_queries`."""
    return type(search), type(search.scorer), request.dtype, request.candidates.matrix.dtype


def new_top_k(k: int, room: int) -> TopK:
    """Return one thread's collector."""
    return TopK(*empty_scored(room), k, np.zeros(1, np.int64), np.zeros(1))


def no_table(request: Request) -> Scored:
    """Return the table that tells `search_queries` to write pairs."""
    return Scored(np.empty((0, 0), np.int64), np.empty((0, 0), request.dtype))


def own_to_thread(make: Callable[[], Search]) -> Borrow:
    """Lend each thread the same state every time."""
    own = per_thread(make)
    return lambda: nullcontext(own())


def plan_exhaustive(
    request: Request, groups: tuple[Array, Array, Array] | None = None
) -> QueryLoop:
    """Score every candidate, or with ``groups`` those of each query, as `Exhaustive` lists them."""
    n_queries, row_cost = request.queries.n_rows, exhaustive_row_cost(request.candidates)
    members = groups[0] if groups else request.candidates.live

    def make() -> Exhaustive:
        starts, stops = (
            groups[1:]
            if groups
            else (np.zeros(n_queries, np.int64), np.full(n_queries, len(members)))
        )
        return Exhaustive(request.scorer(), members, starts, stops, empty_scored(BATCH))

    costs = QUERY_COST + (groups[2] - groups[1] if groups else len(members)) * row_cost
    return QueryLoop(request, lambda: own_to_thread(make), costs)


def exhaustive_row_cost(candidates: Operand) -> int:
    """Estimate the time to score one pair from its rows."""
    value_cost = DENSE_VALUE_COST if candidates.dense else SPARSE_VALUE_COST
    return int(ROW_COST + value_cost * candidates.n_values / max(candidates.n_rows, 1))


def plan_term_at_a_time(request: Request, *, estimate: bool = True) -> QueryLoop:
    """Go through postings lists, with MaxScore if the candidates are an index that allows it."""
    queries, candidates = request.queries, request.candidates
    postings = candidates.prepared.postings

    def prepare() -> Borrow:
        wanted = (
            queries.column_sizes > 0
            if estimate and postings is None and not request.self_join
            else None
        )
        lists = postings or transpose(candidates.matrix, request.threads, wanted).csr
        return lambda: _Lender(request, lists)

    setup_cost = 0 if postings else TRANSPOSE_COST * candidates.n_values
    return QueryLoop(
        request, prepare, _postings_costs(request) if estimate else QUERY_COST, setup_cost
    )


def least_postings_cost(request: Request) -> float:
    """Return the time that `plan_term_at_a_time` takes at least, without going through the rows."""
    if _skips(request):
        return 0
    sizes = request.queries.column_sizes, request.candidates.column_sizes
    return POSTING_COST * float(np.einsum("i,i", *sizes))


def _postings_costs(request: Request) -> Array:
    rows, n_candidates = request.queries.matrix.csr, request.candidates.n_rows
    sizes, costs = request.candidates.column_sizes, np.empty(request.queries.n_rows, np.int64)

    def estimate(first: int, stop: int) -> None:
        count_postings(rows, sizes, first, stop, costs)
        read = costs[first:stop]
        scanned = (
            n_candidates if request.least <= 0 else np.minimum(read * SCAN_RATIO, n_candidates)
        )
        if _skips(request):  # a rough guess at what is left of that
            read[:], scanned = np.minimum(read, n_candidates // 8), 0
        results = np.minimum(read, min(request.k, n_candidates))
        read[:] = QUERY_COST + POSTING_COST * read + SCAN_COST * scanned + RESULT_COST * results

    run(estimate, split(rows.indptr, request.threads), request.threads)
    return costs


def _skips(request: Request) -> bool:
    """Tell whether MaxScore applies."""
    ready, queries = request.candidates.prepared.common is not None, request.queries
    short = queries.n_values <= LONGEST_SKIPPING * queries.n_rows
    return ready and short and request.k > 0 and request.least > 0 and not request.signed


class _Lender:
    """Lends a task scratch that an index keeps, since zeroing it would outlast a short query."""

    def __init__(self, request: Request, postings: Csr) -> None:
        self._request, self._postings = request, postings

    def __enter__(self) -> TermAtATime | MaxScore:
        request, prepared = self._request, self._request.candidates.prepared
        try:
            self._scratch = prepared.scratch.pop()
        except IndexError:
            self._scratch = new_scratch(request.candidates)
        return postings_search(request, self._postings, self._scratch)

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:  # or sums may be left in it
            self._request.candidates.prepared.scratch.append(self._scratch)


def postings_search(request: Request, postings: Csr, scratch: Scratch) -> TermAtATime | MaxScore:
    """Return the state of a search through postings lists."""
    common, (accumulator, skipping) = request.candidates.prepared.common, scratch
    fields = request.scorer(rescoring=False), postings, accumulator
    if common is not None and skipping is not None and _skips(request):
        return MaxScore(*fields, common, skipping)
    return TermAtATime(*fields)


def new_scratch(candidates: Operand) -> Scratch:
    """Return what one thread needs to go through the candidates' postings lists."""
    n_rows, common = candidates.n_rows, candidates.prepared.common
    accumulator = Accumulator(
        np.zeros(n_rows + GROUP), np.empty(SLOTS, np.uint32), empty_scored(n_rows + 1)
    )
    if common is None:
        return accumulator, None
    room, size = len(common.maxima) + 1, common.impacts.shape[1]
    return accumulator, MaxScoreScratch(
        empty_scored(room), empty_scored(room), np.empty(room, np.uint16), np.empty(size, np.uint16)
    )


def prepare_postings(candidates: Operand, linear: bool) -> None:
    """Keep the postings lists, and what MaxScore needs if it can serve."""
    postings = candidates.prepared.postings = transpose(candidates.matrix, candidates.threads).csr
    sizes, n_rows = np.diff(postings.indptr), candidates.n_rows
    columns = np.flatnonzero(sizes >= max(n_rows // COMMON_SHARE, FEWEST_COMMON))
    if not (linear and len(columns)) or candidates.matrix.signed:
        return
    columns = columns[np.argsort(-sizes[columns], kind="stable")]
    slots, n_words = np.full(len(sizes), -1, np.int32), n_rows // WORD + 1
    slots[columns] = np.arange(len(columns))
    bitmaps = np.zeros((len(columns), n_words, 2), np.uint64)
    impacts = np.zeros(
        (np.count_nonzero(sizes[columns] * IMPACT_SHARE > n_rows), n_words * WORD), np.uint8
    )
    common = CommonColumns(slots, np.zeros(len(columns)), bitmaps, impacts)
    jobs = split(offsets_of(sizes[columns]), candidates.threads, weight=4)
    shared = postings, candidates.scales, columns
    run(index_common, [(*shared, *job, common) for job in jobs], candidates.threads)
    candidates.prepared.common = common
