"""The packed scan: the dense filter's estimates, for one query at a time."""

import numpy as np

from firth.engine.search.drivers.query_loop import Borrow, QueryLoop, own_to_thread
from firth.engine.search.plans.dense_filter import PACK_COST, as_pairs, pack, rounding_error
from firth.engine.search.request import Request, empty_entries
from firth.kernels.search.plans.dense_filter import DenseFilter
from firth.kernels.search.plans.packed_scan import PackedScan
from firth.kernels.search.tiled_join.tiles import LANES

# Costs in nanoseconds on one core.
SETUP_COST = 50_000
QUERY_COST = 600
ROW_COST = 0.3
VALUE_COST = 0.025


def applies(request: Request) -> bool:
    """The score must be what the packed rows estimate."""
    ready = request.candidates.prepared.packed
    return request.metric.is_cosine and (ready is None or not ready.centre.any())


def least_cost(request: Request) -> float:
    return SETUP_COST


def plan(request: Request) -> QueryLoop:
    queries, candidates = request.queries, request.candidates
    ready, width, n_rows = (
        candidates.prepared.packed,
        queries.matrix.n_columns,
        len(candidates.live),
    )

    def prepare() -> Borrow:
        origin = np.zeros(width)
        database = ready or pack(candidates, request.threads, origin)
        stream = database if request.self_join else pack(queries, request.threads, origin)
        packed = DenseFilter(as_pairs(database), as_pairs(stream), -(-width // 2))
        positions = np.empty(queries.n_rows, np.int64)
        positions[queries.live] = np.arange(len(queries.live))
        shared = request.scorer(), packed, candidates.live, positions, rounding_error(width)
        size = -(-n_rows // LANES) * LANES
        return own_to_thread(
            lambda: PackedScan(*shared, np.empty(size, np.uint16), empty_entries(size + 1))
        )

    each = QUERY_COST + int(n_rows * (ROW_COST + VALUE_COST * width))
    return QueryLoop(request, prepare, each, 0 if ready else PACK_COST * candidates.n_values)
