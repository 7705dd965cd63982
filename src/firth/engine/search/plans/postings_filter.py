"""The postings filter: estimate all cosines in 16 bits, through postings lists alone."""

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
from firth.kernels.search.plans.postings_filter import PostingsFilter, filter_by_postings
from firth.kernels.search.tiled_join.blocked_postings import (
    LISTED,
    WIDTH,
    PostingVectors,
    block_postings,
)
from firth.kernels.search.tiled_join.candidate_generation import Job
from firth.kernels.search.tiled_join.tiles import LANES, QuantizedTile, Sides

TUNING = Tuning(visit=1.5, head=0, tail=0.5, lookup=4, panel=0, most_head=0, strip=8192, vector=1)


def applies(request: Request) -> bool:
    return can_quantize(request, TUNING)


def least_cost(request: Request) -> float:
    return least_join_cost(request, TUNING)


def plan(request: Request) -> TiledJoin:
    layout = choose_layout(request, TUNING)
    return TiledJoin(request, partial(_prepare, request, layout), filter_cost(request, layout))


def _prepare(request: Request, layout: ColumnLayout) -> Join:
    rows = quantize(request, layout)
    sides, tails_for, n_rows = rows.sides, tails_of(rows, layout), strip_rows(layout, rows.stream)
    swapped = Sides(sides.stream, sides.lanes, sides.stream_queries, sides.lanes_query)
    tile = per_thread(lambda: rows.new_tile(n_rows))

    @per_thread
    def vectors() -> PostingVectors:
        most = layout.n_blocked * n_rows // WIDTH
        return PostingVectors(
            np.empty(layout.n_blocked + 1, np.uint32),
            np.empty(most, np.uint16),
            aligned_zeros(most * WIDTH, rows.stream.tail.data.dtype),
            np.empty(most + LISTED, np.uint32),
            np.arange(LISTED, dtype=np.uint32),
        )

    @once_for_strip
    def state(job: Job) -> tuple[PostingsFilter, QuantizedTile]:
        tails, blocks = tails_for(job), np.empty(n_rows // LANES, np.int32)
        block_postings(tails.strip, rows.underflows, vectors())
        across = tile()._replace(lanes=rows.tile.stream, stream=rows.tile.lanes)
        return PostingsFilter(tails, vectors(), across, swapped, blocks), tile()

    costs = block_costs(rows.lanes, rows.stream, layout)
    return Join(filter_by_postings, state, sides, rows.errors, n_rows, costs, step=1)
