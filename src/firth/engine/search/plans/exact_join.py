"""The exact join: the sparse filter's loop in float64, which needs no rescoring."""

from functools import partial

import numpy as np

from firth.engine.core.matrices import aligned_zeros
from firth.engine.core.threads import per_thread
from firth.engine.search.drivers.head_tail import (
    ColumnLayout,
    Tuning,
    block_costs,
    choose_layout,
    least_join_cost,
    once_for_strip,
    split_sides,
    strip_indexer,
    strip_rows,
    strips_fit,
)
from firth.engine.search.drivers.tiled_join import Join, TiledJoin
from firth.engine.search.request import Request
from firth.kernels.search.plans.exact_join import ExactJoin, join_exactly
from firth.kernels.search.tiled_join.candidate_generation import Job
from firth.kernels.search.tiled_join.tiles import LANES, ExactTile

TUNING = Tuning(visit=60, head=5.5, tail=1.5, lookup=15, panel=3, most_head=4096, strip=4096)


def applies(request: Request) -> bool:
    """It finds only a top k, and from products alone, which do not give small distances."""
    return request.k > 0 and not request.metric.is_distance and strips_fit(request, TUNING)


def least_cost(request: Request) -> float:
    return least_join_cost(request, TUNING)


def plan(request: Request) -> TiledJoin:
    layout = choose_layout(request, TUNING)
    return TiledJoin(request, partial(_prepare, request, layout), layout.cost)


def _prepare(request: Request, layout: ColumnLayout) -> Join:
    sides, lanes, stream = split_sides(request, layout, None, request.dtype)
    strip = once_for_strip(strip_indexer(stream, layout, request.dtype))
    n_rows = strip_rows(layout, stream)
    panel = per_thread(lambda: aligned_zeros(layout.n_head * LANES, request.dtype))
    tails = per_thread(lambda: aligned_zeros((n_rows + 8) * LANES, np.float64))
    tile = per_thread(lambda: ExactTile(aligned_zeros(LANES * LANES, np.float64)))

    def state(job: Job) -> tuple[ExactJoin, ExactTile]:
        return ExactJoin(lanes, stream, strip(job), panel(), tails()), tile()

    return Join(join_exactly, state, sides, None, n_rows, block_costs(lanes, stream, layout))
