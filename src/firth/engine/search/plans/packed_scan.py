"""The packed scan: the dense filter's estimates, for one query at a time."""

import numpy as np

from firth.engine.search.drivers.packing import pack, packed_filter
from firth.engine.search.drivers.query_loop import Borrow, QueryLoop, own_to_thread
from firth.engine.search.packed_rows import Packing
from firth.engine.search.plans.dense_filter import ready_refining_cost
from firth.engine.search.request import Request, empty_entries
from firth.kernels.search.plans.dense_filter import STRIDE
from firth.kernels.search.plans.packed_scan import PackedScan
from firth.kernels.search.tiled_join.tiles import LANES

# Costs in nanoseconds on one core.
SETUP_COST = 50_000
QUERY_COST = 600
ROW_COST = 0.3
WORD_COST = 0.05

LONGEST_CENTRE = 0.99
_UNCENTRED = np.empty((2, 0)), np.empty((2, 0))


def applies(request: Request) -> bool:
    """The score must be the cosine, and an index's cosines must differ within 16 bits."""
    ready = request.candidates.prepared.packed
    return request.metric.is_cosine and (not ready or ready.packing.reach < LONGEST_CENTRE)


def least_cost(request: Request) -> float:
    return SETUP_COST


def plan(request: Request) -> QueryLoop:
    queries, candidates, threads = request.queries, request.candidates, request.threads
    ready, n_live = candidates.prepared.packed, len(candidates.live)
    packing = ready.packing if ready else Packing(np.zeros(queries.matrix.n_columns))
    n_rows = len(ready.ids) if ready else n_live

    def prepare() -> Borrow:
        database = ready or pack(candidates, packing, threads)
        stream = database if request.self_join else pack(queries, packing, threads, lanes=False)
        packed, positions = packed_filter(database, stream), queries.live
        if len(positions) < queries.n_rows:
            positions = np.searchsorted(positions, np.arange(queries.n_rows))
        centring = (database.centring, stream.centring) if ready and packing.reach else _UNCENTRED
        size = -(-n_rows // LANES) * LANES
        batch = STRIDE if queries.n_rows >= STRIDE and not packing.head else 1

        def state() -> PackedScan:
            shared = packed, database.ids, n_live < n_rows, positions, packing.error
            scratch = np.empty(batch * size, np.uint16), np.array([-1]), empty_entries(size + 1)
            return PackedScan(request.scorer(), *shared, centring[0], centring[1], *scratch)

        return own_to_thread(state)

    refining = ready_refining_cost(request, ready) / LANES if ready else 0
    each = QUERY_COST + int(n_rows * (ROW_COST + WORD_COST * packing.n_words + refining))
    return QueryLoop(request, prepare, each, 0 if ready else n_rows * packing.cost)
