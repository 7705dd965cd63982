"""Plan and prepare the tiled joins for sparse rows: the quantized filters, and the exact one."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from firth.engine.core.matrices import aligned_zeros
from firth.engine.core.threads import per_thread
from firth.engine.search.head_tail_plan import (
    Layout,
    Tuning,
    block_costs,
    choose_layout,
    split_rows,
    strip_rows,
    strips_of,
)
from firth.engine.search.quantization import SIGNED, UNSIGNED, Scheme, fits_float32, quantized
from firth.engine.search.request import Request
from firth.engine.search.tiled_join import Join, TiledJoin, new_side
from firth.kernels.compiler.jit import Array
from firth.kernels.csr import Csr
from firth.kernels.search.candidate_generation import Job, Sink
from firth.kernels.search.exact_join import ExactJoin, join_exactly
from firth.kernels.search.head_tail import Split
from firth.kernels.search.postings_filter import PostingsFilter, filter_by_postings
from firth.kernels.search.sparse_filter import RUN, SparseFilter, filter_sparse
from firth.kernels.search.tail_sums import LONG_STEP, QUEUE, Tails
from firth.kernels.search.tiles import LANES, ExactTile, Quantized, QuantizedTile, Sides

FILTER = Tuning(visit=10, head=1.2, tail=0.6, lookup=4, panel=2, most_head=8192, strip=8192)
HEADLESS = Tuning(visit=1.5, head=0, tail=0.5, lookup=4, panel=0, most_head=0, strip=8192)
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
    return _plan_filter(request, layout)


def plan_postings_filter(request: Request) -> TiledJoin | None:
    """Return the plan that puts every column in the tail, if these rows can be quantized."""
    return _plan_filter(request, choose_layout(request, HEADLESS))


def _plan_filter(request: Request, layout: Layout) -> TiledJoin | None:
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
    return TiledJoin(request, partial(_prepare_filter, request, layout), cost)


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


def _split_sides(
    request: Request, layout: Layout, scheme: Scheme | None
) -> tuple[Sides, Split, Split]:
    """Put the queries in the lanes. Without a ``scheme``, the values stay as they are."""
    unit, dtype = (scheme.unit, scheme.dtype) if scheme else (None, request.dtype)
    ids, lanes = split_rows(request.queries, layout, request.threads, unit, dtype)
    asking = new_side(request, request.queries, ids, queries=True, exact=not scheme)
    if request.self_join:
        return Sides(asking, asking, True, True), lanes, lanes
    ids, stream = split_rows(request.candidates, layout, request.threads, unit, dtype)
    other = new_side(request, request.candidates, ids, queries=False, exact=not scheme)
    return Sides(asking, other, True, False), lanes, stream


def _prepare_exact(request: Request, layout: Layout) -> Join:
    sides, lanes, stream = _split_sides(request, layout, None)
    strip, n_rows = strips_of(stream, layout, request.dtype), strip_rows(layout, stream)
    panel = per_thread(lambda: aligned_zeros(layout.n_head * LANES, request.dtype))
    tails = per_thread(lambda: aligned_zeros((n_rows + 8) * LANES, np.float64))
    tile = per_thread(lambda: ExactTile(aligned_zeros(LANES * LANES, np.float64)))

    def kernel(job: Job, sink: Sink) -> None:
        join_exactly(
            ExactJoin(lanes, stream, strip(job), panel(), tails()), tile(), sides, job, sink
        )

    return Join(kernel, sides, None, n_rows, block_costs(lanes, stream, layout))


def _prepare_filter(request: Request, layout: Layout) -> Join:
    scheme = SIGNED if request.signed else UNSIGNED
    sides, lanes, stream = _split_sides(request, layout, scheme)
    asking = _errors(request, scheme, lanes, stream.head)
    other = asking if request.self_join else _errors(request, scheme, stream, None)
    tails, n_rows = _tails_of(request, layout, lanes, stream), strip_rows(layout, stream)
    longest = float(request.candidates.reaches.max())
    described = scheme.zero, scheme.scale, request.metric.is_cosine, longest, asking, other
    size = RUN * LANES if layout.tuning.most_head else n_rows
    tile = per_thread(lambda: QuantizedTile(aligned_zeros(size, np.uint16), *described))
    panel = per_thread(lambda: aligned_zeros(layout.n_head * LANES, scheme.dtype))
    # A run more staggers the lanes.
    sums = per_thread(lambda: aligned_zeros((n_rows + RUN) * LANES, np.uint16))

    def by_tiles(job: Job, sink: Sink) -> None:
        join = SparseFilter(lanes.head, stream.head, tails(job), panel(), sums())
        filter_sparse(join, tile(), sides, job, sink)

    def by_postings(job: Job, sink: Sink) -> None:
        swapped = tile()._replace(lanes=other, stream=asking), Sides(*sides[1::-1], *sides[:1:-1])
        blocks = np.empty(n_rows // LANES, np.int32)
        join = PostingsFilter(tails(job), *swapped, blocks)
        filter_by_postings(join, tile(), sides, job, sink)

    kernel = by_tiles if layout.tuning.most_head else by_postings
    return Join(kernel, sides, asking.above, n_rows, block_costs(lanes, stream, layout))


def _tails_of(
    request: Request, layout: Layout, lanes: Split, stream: Split
) -> Callable[[Job], Tails]:
    """Return a function that gives a thread what it needs to add up the tails of a job."""
    strip, longest = strips_of(stream, layout, np.uint16), np.diff(lanes.tail.indptr).max()
    smallest = math.prod(int(side.tail.data.min(initial=2**15 - 1)) for side in (lanes, stream))
    faint = not request.signed and smallest < 2**16

    @per_thread
    def scratch() -> tuple[Array, Array, Array]:
        queue = np.empty(QUEUE + LONG_STEP, np.uint32)
        return np.empty(longest, np.int64), queue.view(np.uint16), queue

    return lambda job: Tails(lanes.tail, strip(job), faint, *scratch())


def _errors(request: Request, scheme: Scheme, rows: Split, opposite: Csr | None) -> Quantized:
    """Bound each row's errors and, given the heads that it will meet, set its first cutoff.

    Each product is cut by less than a step. Cutting the values moves the sum by less than the
    sum of both rows' values, which for unit rows of n nonzeros is at most 2 root n.
    """
    sizes = np.diff(rows.head.indptr + rows.tail.indptr)
    drift = np.ceil(2 * np.sqrt(sizes)).astype(np.int64) + 2
    below, above = (drift if request.signed else np.full_like(drift, 2)), sizes + drift
    if opposite is None:
        return quantized(below, above, None)
    cutoffs = scheme.under(request.metric.least_cosine(request.least)) - above
    if not request.signed and request.least > 0:
        cutoffs = np.maximum(cutoffs, _every_overlap_shows(rows.head, opposite))
    return quantized(below, above, cutoffs)


def _every_overlap_shows(head: Csr, opposite: Csr) -> Array:
    """Tell, for each row, whether all its products reach a step, so that a sum of 0 means 0."""
    smallest = np.full(len(head.indptr) - 1, 2**16)
    filled = np.diff(head.indptr) > 0
    smallest[filled] = np.minimum.reduceat(head.data, head.indptr[:-1][filled])
    shows: Array = smallest * int(opposite.data.min(initial=UNSIGNED.unit)) >= 2**16
    return shows | ~filled
