"""The sparse filter: estimate all cosines in 16 bits, heads by a panel and tails by postings."""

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
    strip_rows,
)
from firth.engine.search.drivers.quantization import can_quantize, filter_cost, quantize, tails_of
from firth.engine.search.drivers.tiled_join import Join, TiledJoin
from firth.engine.search.request import Request
from firth.kernels.search.plans.sparse_filter import RUN, SparseFilter, filter_sparse
from firth.kernels.search.tiled_join.candidate_generation import Job
from firth.kernels.search.tiled_join.tiles import LANES, QuantizedTile

TUNING = Tuning(visit=10, head=1.2, tail=0.6, lookup=4, panel=2, most_head=8192, strip=8192)
SMALL_HEAD = 256  # columns


def applies(request: Request) -> bool:
    return can_quantize(request, TUNING)


def least_cost(request: Request) -> float:
    return least_join_cost(request, TUNING)


def plan(request: Request) -> TiledJoin:
    layout = choose_layout(request, TUNING)
    if layout.n_head < SMALL_HEAD:  # the tails' sums are then most of the traffic, and should fit
        layout = layout._replace(tuning=TUNING._replace(strip=max(TUNING.strip // 2, 2 * LANES)))
    return TiledJoin(request, partial(_prepare, request, layout), filter_cost(request, layout))


def _prepare(request: Request, layout: ColumnLayout) -> Join:
    rows = quantize(request, layout)
    heads, n_rows = (rows.lanes.head, rows.stream.head), strip_rows(layout, rows.stream)
    tails = once_for_strip(tails_of(rows, layout))
    tile = per_thread(lambda: rows.new_tile(RUN * LANES))
    panel = per_thread(lambda: aligned_zeros(layout.n_head * LANES, heads[0].data.dtype))
    sums = per_thread(lambda: aligned_zeros((n_rows + RUN) * LANES, np.uint16))  # RUN staggers them

    def state(job: Job) -> tuple[SparseFilter, QuantizedTile]:
        return SparseFilter(*heads, tails(job), panel(), sums()), tile()

    costs = block_costs(rows.lanes, rows.stream, layout)
    return Join(filter_sparse, state, rows.sides, rows.errors, n_rows, costs)
