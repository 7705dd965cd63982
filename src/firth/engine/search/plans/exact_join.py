"""Plan the tiled joins for sparse rows: the two quantized filters, and the exact one."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from firth.arrays import Array
from firth.engine.core.matrices import aligned_zeros
from firth.engine.core.threads import per_thread
from firth.engine.search.drivers.head_tail import (
    Layout,
    Tuning,
    block_costs,
    choose_layout,
    once_for_strip,
    split_sides,
    strip_indexer,
    strip_rows,
)
from firth.engine.search.drivers.quantization import fits_float32
from firth.engine.search.drivers.tiled_join import Join, TiledJoin
from firth.engine.search.plans.sparse_filter import prepare_postings_filter, prepare_sparse_filter
from firth.engine.search.request import Request
from firth.kernels.search.plans.exact_join import ExactJoin, join_exactly
from firth.kernels.search.tiled_join.candidate_generation import Job, Sink
from firth.kernels.search.tiled_join.tiles import LANES, ExactTile

FILTER = Tuning(visit=10, head=1.2, tail=0.6, lookup=4, panel=2, most_head=8192, strip=8192)
POSTINGS = Tuning(visit=1.5, head=0, tail=0.5, lookup=4, panel=0, most_head=0, strip=8192, vector=1)
EXACT = Tuning(visit=60, head=5.5, tail=1.5, lookup=15, panel=3, most_head=4096, strip=4096)
OFFER_COST = 28  # nanoseconds to put one candidate on a list, and to drop it again
RESCORE_COST = 60
RESCORED_VALUE_COST = 0.9
SMALL_HEAD = 256  # columns
MOST_POSTINGS = 2**30  # in a strip
LONGEST_SIGNED = 15_000  # the rounding errors of two longer rows could wrap a sum around


def plan_sparse_filter(request: Request) -> TiledJoin | None:
    """Return the plan, if these rows can be quantized."""
    layout = choose_layout(request, FILTER)
    if layout.n_head < SMALL_HEAD:  # the tails' sums are then most of the traffic, and should fit
        layout = layout._replace(tuning=FILTER._replace(strip=max(FILTER.strip // 2, 2 * LANES)))
    return _plan_filter(request, layout, prepare_sparse_filter)


def plan_postings_filter(request: Request) -> TiledJoin | None:
    """Return the plan that puts every column in the tail, if these rows can be quantized."""
    return _plan_filter(request, choose_layout(request, POSTINGS), prepare_postings_filter)


def _plan_filter(
    request: Request, layout: Layout, prepare: Callable[[Request, Layout], Join]
) -> TiledJoin | None:
    lengths = np.diff(request.candidates.matrix.csr.indptr)
    if not (fits_float32(request) and _strips_fit(lengths, layout.tuning)) or _could_wrap(request):
        return None
    typical = math.sqrt(np.square(lengths, dtype=float).mean())  # long rows are often neighbours
    rescored = request.queries.n_rows * min(1.5 * request.k + 3, len(lengths))
    cost = (
        layout.cost
        + 1.5 * _offers_cost(request)
        + rescored * (RESCORE_COST + RESCORED_VALUE_COST * typical)
    )
    return TiledJoin(request, partial(prepare, request, layout), cost)


def plan_exact_join(request: Request) -> TiledJoin | None:
    """Return the plan, if the request is for a top k."""
    if not (request.k and _strips_fit(np.diff(request.candidates.matrix.csr.indptr), EXACT)):
        return None
    layout = choose_layout(request, EXACT)
    return TiledJoin(
        request, partial(_prepare_exact, request, layout), layout.cost + _offers_cost(request)
    )


def _offers_cost(request: Request) -> float:
    """Of n scores in random order, about k (1 + ln(n / k)) enter the top k on the way."""
    k = min(request.k, request.candidates.n_rows)
    offers = k * (1 + math.log(request.candidates.n_rows / max(k, 1)))
    return OFFER_COST * offers * request.queries.n_rows


def _strips_fit(lengths: Array, tuning: Tuning) -> bool:
    return bool(min(lengths.sum(), tuning.strip * lengths.max()) <= MOST_POSTINGS)


def _could_wrap(request: Request) -> bool:
    """A pair has no more products than its shorter row, so one long row does no harm."""
    sides = request.queries, request.candidates
    n_long = (np.count_nonzero(np.diff(side.matrix.csr.indptr) > LONGEST_SIGNED) for side in sides)
    return request.signed and bool(min(n_long) > request.self_join)


def _prepare_exact(request: Request, layout: Layout) -> Join:
    sides, lanes, stream = split_sides(request, layout, None)
    strip = once_for_strip(strip_indexer(stream, layout, request.dtype))
    n_rows = strip_rows(layout, stream)
    panel = per_thread(lambda: aligned_zeros(layout.n_head * LANES, request.dtype))
    tails = per_thread(lambda: aligned_zeros((n_rows + 8) * LANES, np.float64))
    tile = per_thread(lambda: ExactTile(aligned_zeros(LANES * LANES, np.float64)))

    def kernel(job: Job, sink: Sink) -> None:
        join_exactly(
            ExactJoin(lanes, stream, strip(job), panel(), tails()), tile(), sides, job, sink
        )

    return Join(kernel, sides, None, n_rows, block_costs(lanes, stream, layout))
