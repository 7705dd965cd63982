"""Term at a time: add up each query's products through the postings lists of its columns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from firth.arrays import Array
from firth.engine.core.matrices import transpose
from firth.engine.core.threads import run, split
from firth.engine.search.drivers.query_loop import QUERY_COST, Borrow, QueryLoop
from firth.engine.search.operands import Operand, Scratch
from firth.engine.search.request import Request, empty_entries
from firth.kernels.csr import Csr
from firth.kernels.search.plans.term_at_a_time import (
    GROUP,
    SCAN_RATIO,
    SLOTS,
    STEP,
    Accumulator,
    TermAtATime,
    count_postings,
)
from firth.kernels.search.query_loop import Search

# Costs in nanoseconds on one core.
POSTING_COST = 0.85
SCAN_COST = 0.3
RESULT_COST = 110
TRANSPOSE_COST = 6.0


def applies(request: Request) -> bool:
    """It rescores nothing, and the products of close rows do not give their distance."""
    return not request.metric.is_distance


def least_cost(request: Request) -> float:
    sizes = request.queries.column_sizes, request.candidates.column_sizes
    return POSTING_COST * float(np.einsum("i,i", *sizes))


def plan(request: Request) -> QueryLoop:
    candidates, small = request.candidates, request.is_small
    postings = candidates.prepared.postings

    def prepare() -> Borrow:
        if postings is not None:
            return partial(lent, request, postings, state)
        wanted = None if small or request.self_join else request.queries.column_sizes > 0
        lists = transpose(candidates.matrix, request.threads, wanted).csr
        return partial(lent, request, lists, state)

    setup_cost = 0 if postings else TRANSPOSE_COST * candidates.n_values
    return QueryLoop(request, prepare, QUERY_COST if small else query_costs(request), setup_cost)


def state(request: Request, postings: Csr, scratch: Scratch) -> TermAtATime:
    """Return the kernel's arguments."""
    return TermAtATime(request.scorer(rescoring=False), postings, scratch.accumulator)


def query_costs(request: Request, most_read: int | None = None) -> Array:
    """Estimate each query's time. One that reads only ``most_read`` postings also scans no sums."""
    rows, n_candidates = request.queries.matrix.csr, request.candidates.n_rows
    sizes, costs = request.candidates.column_sizes, np.empty(request.queries.n_rows, np.int64)

    def estimate(first: int, stop: int) -> None:
        count_postings(rows, sizes, first, stop, costs)
        read = costs[first:stop]
        scanned = np.minimum(read * SCAN_RATIO, n_candidates) if request.least > 0 else n_candidates
        if most_read is not None:
            read[:], scanned = np.minimum(read, most_read), 0
        results = np.minimum(read, min(request.k, n_candidates))
        read[:] = QUERY_COST + POSTING_COST * read + SCAN_COST * scanned + RESULT_COST * results

    run(estimate, split(rows.indptr, request.threads), request.threads)
    return costs


@contextmanager
def lent(
    request: Request, postings: Csr, make: Callable[[Request, Csr, Scratch], Search]
) -> Iterator[Search]:
    """Lend a task scratch that the candidates keep, as zeroing it would outlast a short query."""
    scratch = take_scratch(request.candidates)
    yield make(request, postings, scratch)
    request.candidates.prepared.scratch.append(scratch)  # not after an error: sums may be left


def take_scratch(candidates: Operand) -> Scratch:
    """Take cleared scratch from the candidates' pool, or make some."""
    try:
        return candidates.prepared.scratch.pop()
    except IndexError:
        sums, owners = np.zeros(candidates.n_rows + GROUP), np.empty(SLOTS, np.uint32)
        met = empty_entries(candidates.n_rows + GROUP + STEP)
        return Scratch(Accumulator(sums, owners, met, met.ids.view(np.uint32)))
