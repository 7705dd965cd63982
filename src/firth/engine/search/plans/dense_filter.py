"""The dense filter: estimate or bound all cosines, from rows packed for vector registers."""

import logging
from dataclasses import replace
from functools import partial

import numpy as np

from firth.arrays import Array
from firth.engine.core.matrices import aligned_zeros
from firth.engine.core.threads import per_thread
from firth.engine.search.drivers.packing import centre_of, pack, packed_filter
from firth.engine.search.drivers.principal_axes import (
    choose_packing,
    n_visits,
    refining_cost,
    visit_cost,
)
from firth.engine.search.drivers.quantization import (
    SIGNED,
    fits_float32,
    quantized,
    shortest_candidate,
)
from firth.engine.search.drivers.tiled_join import Join, TiledJoin, new_side
from firth.engine.search.metrics import Metric
from firth.engine.search.operands import Operand
from firth.engine.search.packed_rows import Packed, Packing
from firth.engine.search.request import Request
from firth.kernels.search.plans.dense_filter import DenseJoin, FullRows, filter_dense
from firth.kernels.search.tiled_join.tiles import LANES, Quantized, QuantizedTile, Side, Sides

# Costs in nanoseconds on one core.
SETUP_COST = 300_000
LISTING_COST = 2000  # for each query

STRIP_BYTES = 1 << 20
USUAL_K = 10  # what an index is packed for
REPACKING_SHARE = 0.1  # of a search; one that is so long gets a packing of its own

logger = logging.getLogger("firth")


def applies(request: Request) -> bool:
    return fits_float32(request)


def least_cost(request: Request) -> float:
    return SETUP_COST


def plan(request: Request) -> TiledJoin:
    """Unless an index has them packed, the cost is that of rows in 16 bits, which is the most."""
    candidates, visits = request.candidates, n_visits(request)
    plain, ready = Packing(np.zeros(candidates.matrix.n_columns)), candidates.prepared.packed
    cost = visits * visit_cost(plain) + len(candidates.live) * plain.cost
    if ready is not None and request.k and len(ready.ids) == len(candidates.live):
        own = visits * (visit_cost(ready.packing) + ready_refining_cost(request, ready))
        suits = own < cost and REPACKING_SHARE * own < len(ready.ids) * ready.packing.cost
        cost, ready = min(own, cost), ready if suits else None
    else:
        ready = None
    cost += SETUP_COST + LISTING_COST * request.queries.n_rows
    return TiledJoin(request, partial(_prepare, request, ready), cost)


def ready_refining_cost(request: Request, ready: Packed) -> float:
    """Estimate the time to refine the pairs of a visit to an index."""
    return refining_cost(ready.packing) * max(request.k / USUAL_K, 1)


def pack_for_index(rows: Operand, metric: Metric, *, lasting: bool) -> Packed:
    """Pack rows for queries like themselves. Only a ``lasting`` index repays a trial.

    Rows of bytes stay bytes, whatever it shows, since 16 bits would take twice their memory.
    """
    in_bytes, rows = rows.matrix.dtype.itemsize == 1, rows.translated()
    if lasting or in_bytes:
        request = Request(queries=rows, candidates=rows, metric=metric, k=USUAL_K)
        packing = choose_packing(request, in_bytes=in_bytes)
    else:
        packing = Packing(centre_of(rows))
    return pack(rows, packing, rows.threads, stream=False)


def _prepare(request: Request, ready: Packed | None) -> Join:
    """A top-k search streams its queries, so that even a few of them fill every lane."""
    threads, top, both = request.threads, request.k > 0, request.self_join
    candidates = request.candidates.translated()
    queries = candidates if both else request.queries.translated()
    request = replace(request, queries=queries, candidates=candidates)
    lanes, stream = (request.queries, request.candidates)[:: -1 if top else 1]
    # A copy in 16 bits refines several times as fast, but would be twice the size of bytes.
    whole = top and min(side.matrix.dtype.itemsize for side in (lanes, stream)) > 1
    packing = choose_packing(request, whole=whole) if ready is None else ready.packing
    if packing.head:
        logger.debug("keeping %d of %d columns in 8 bits", packing.head, len(packing.centre))
    reorder = both and top and packing.axes is not None
    in_lanes = ready or pack(lanes, packing, threads, stream=both, reorder=reorder)
    streamed = in_lanes if both else pack(stream, packing, threads, lanes=False)
    lane_side, lane_errors = of_lanes = _side(request, lanes, in_lanes, are_queries=both or not top)
    row_side, row_errors = of_lanes if both else _side(request, stream, streamed, are_queries=top)
    sides = Sides(lane_side, row_side, both or not top, both or top)
    centred = packing.reach > 0
    plain = request.metric.is_cosine and not centred
    longest = 0.0 if centred else float(request.candidates.reaches.max())
    described = SIGNED.zero, SIGNED.scale, plain, longest, lane_errors, row_errors
    shortest = shortest_candidate(request)
    join = DenseJoin(
        packed_filter(in_lanes, streamed),
        FullRows(lanes.stored, lanes.lengths, in_lanes.whole),
        FullRows(stream.stored, stream.lengths, streamed.whole),
        len(packing.centre),
    )
    tile = per_thread(
        lambda: QuantizedTile(aligned_zeros(LANES**2, np.uint16), *described, shortest)
    )

    def block_costs(first: int, stop: int) -> Array:
        each = int(visit_cost(packing) + refining_cost(packing))
        return np.full(-(-len(lane_side.ids) // LANES), (stop - first) * each)

    strip = LANES * max(1, STRIP_BYTES // (4 * LANES * max(packing.n_words, 2)))
    errors = (row_errors if top else lane_errors).above
    return Join(filter_dense, lambda _: (join, tile()), sides, errors, strip, block_costs)


def _side(
    request: Request, operand: Operand, packed: Packed, *, are_queries: bool
) -> tuple[Side, Quantized]:
    error, centred = np.full(len(packed.ids), packed.packing.error), packed.packing.reach > 0
    least = 0 if centred else SIGNED.under(request.least_cosine)
    offsets, spreads = packed.centring
    errors = quantized(error, error, least - error if are_queries else None, (offsets, spreads))
    return new_side(request, operand, packed.ids, queries=are_queries, exact=False), errors
