"""Plan and prepare the screen for sparse rows."""

from functools import partial
from typing import NamedTuple

import numpy as np

from firth.engine.core.matrices import aligned_zeros, freeze, offsets_of
from firth.engine.core.threads import per_thread, run, split
from firth.engine.search.request import Operand, Request
from firth.engine.search.tiled_join import (
    SIGNED_LEVELS,
    SIGNED_UNIT,
    UNSIGNED_LEVELS,
    UNSIGNED_UNIT,
    Screen,
    least_level,
    new_side,
)
from firth.kernels.compiler.jit import Array
from firth.kernels.csr import Csr
from firth.kernels.search.candidate_generation import LANES, Job, PairSink, Sides, TopSink
from firth.kernels.search.candidate_lists import Side
from firth.kernels.search.sparse_filter import (
    QUEUE,
    RUN,
    STEP,
    SparseFilter,
    Split,
    Workspace,
    fill_split,
    filter_sparse,
    index_tails,
    measure_split,
)

# Costs in nanoseconds on one core.
SETUP_COST = 500_000
PREPARE_COST = 8.0
VISIT_COST = 8.0
HEAD_COST = 1.1
TAIL_COST = 0.8
LOOKUP_COST = 4.0
PANEL_COST = 2.0
OFFER_COST = 400  # all the offers that it takes to find one neighbour
RESCORE_COST = 1.2
MOST_HEAD = 8192
TILE_ROWS = 8192  # so that one lane's sums stay in the nearest cache
MOST_POSTINGS = 2**30
LONGEST_SIGNED = 15_000  # the rounding errors of a longer row could wrap a level around


class Plan(NamedTuple):
    """Which columns go where."""

    ranks: Array
    """Each column's place, the head's first; -1 for a column that joins no pair."""
    n_head: int
    n_tail: int
    tail_cost: float
    cost: float


def least_sparse_screen_cost(request: Request) -> float:
    """Return the time that any plan takes at least, without the work of making one."""
    queries, candidates = request.queries.matrix, request.candidates.matrix
    cells = candidates.csr.data.size + (0 if request.self_join else queries.csr.data.size)
    return SETUP_COST + PREPARE_COST * cells + VISIT_COST * _visits(request)


def _visits(request: Request) -> float:
    blocks = -(-request.queries.matrix.n_rows // LANES)
    return blocks * request.candidates.matrix.n_rows / (2 if request.self_join else 1)


def plan_sparse_screen(request: Request) -> Plan:
    """Put in the head the columns that cost less there than in the tail."""
    asked, offered = request.queries.column_sizes, request.candidates.column_sizes
    lengths = np.diff(request.candidates.matrix.csr.indptr)
    products = asked * ((offered - 1) / 2 if request.self_join else offered.astype(np.float64))
    tiles = -(-len(lengths) // TILE_ROWS) * (0.7 if request.self_join else 1)
    tail_costs = TAIL_COST * products + LOOKUP_COST * tiles * asked * (products > 0)
    head_costs = HEAD_COST * _blocks_met(request, lengths) * offered + PANEL_COST * tiles * asked
    savings = tail_costs - head_costs
    head = np.flatnonzero(savings > 0)
    head = head[np.argsort(-savings[head], kind="stable")[:MOST_HEAD]]
    tail_costs[head] = 0
    tail = np.flatnonzero(tail_costs)
    ranks = np.full(len(products), -1, np.int32)
    ranks[np.concatenate([head, tail])] = np.arange(len(head) + len(tail))

    rescored = request.queries.matrix.n_rows * min(1.5 * (request.k or 0) + 3, len(lengths))
    cost = least_sparse_screen_cost(request) + head_costs[head].sum() + tail_costs.sum()
    typical = np.sqrt(np.square(lengths, dtype=float).mean())  # long rows are neighbours more often
    cost += rescored * (OFFER_COST + RESCORE_COST * typical)
    too_long = request.signed and lengths.max() > LONGEST_SIGNED
    if too_long or min(lengths.sum(), TILE_ROWS * lengths.max()) > MOST_POSTINGS:
        cost = np.inf
    return Plan(ranks, len(head), len(tail), tail_costs.sum(), cost)


def _blocks_met(request: Request, lengths: Array) -> float:
    """Return how many blocks a streamed cell meets: when self_join, only those of longer rows."""
    blocks = -(-request.queries.matrix.n_rows // LANES)
    if not request.self_join:
        return blocks
    return float(np.average(np.linspace(blocks, 1, len(lengths)), weights=np.sort(lengths)))


def sparse_screen(request: Request, plan: Plan) -> Screen:
    """Prepare the screen, with the queries in the lanes."""
    lane_ids, lanes = _split(request, request.queries, plan)
    stream_ids, stream = lane_ids, lanes
    if not request.self_join:
        stream_ids, stream = _split(request, request.candidates, plan)
    asking = _side(request, lane_ids, lanes, stream.head)
    other = asking if request.self_join else _side(request, stream_ids, stream, None)
    levels = SIGNED_LEVELS if request.signed else UNSIGNED_LEVELS
    screen = SparseFilter(lanes, stream, levels.zero)

    tile_rows = min(TILE_ROWS, -(-len(stream_ids) // LANES) * LANES)
    tile_ends = np.minimum(np.arange(len(stream_ids)) + tile_rows, len(stream_ids))
    tile_cells = (stream.tail.indptr[tile_ends] - stream.tail.indptr[:-1]).max()
    workspace = per_thread(
        lambda: Workspace(
            aligned_zeros(plan.n_head * LANES, lanes.head.data.dtype),
            aligned_zeros((tile_rows + RUN) * LANES, np.uint16),  # a run more staggers the lanes
            aligned_zeros(RUN * LANES, np.uint16),
            np.empty(plan.n_tail + 2, np.uint32),
            np.empty(2 * (tile_cells + STEP), np.uint16),
            np.empty(np.diff(lanes.tail.indptr).max(), np.int64),
            np.empty(2 * (QUEUE + STEP), np.uint16),
        )
    )

    indexed = per_thread(list[int])

    def kernel(sides: Sides, job: Job, sink: TopSink | PairSink) -> None:
        if indexed() != [job.first_row]:
            index_tails(stream.tail, job.first_row, job.stop_row, workspace())
            indexed()[:] = [job.first_row]
        filter_sparse(screen, workspace(), sides, job, sink)

    sides = Sides(asking, other, True, request.self_join)
    return Screen(kernel, sides, levels, tile_rows, partial(_block_costs, screen, plan))


def _block_costs(screen: SparseFilter, plan: Plan, first: int, stop: int) -> Array:
    """Share out the tail's cost by the tail cells on both sides, and add that of the heads."""
    heads, tails = screen.stream.head.indptr, screen.stream.tail.indptr
    lane_tails = screen.lanes.tail.indptr
    block_tails = np.diff(lane_tails[:-1:LANES], append=lane_tails[-1])
    share = (tails[stop] - tails[first]) / max(tails[-1], 1) * block_tails / max(lane_tails[-1], 1)
    triangles = 2 if screen.lanes is screen.stream else 1
    visits = VISIT_COST * (stop - first) + HEAD_COST * (heads[stop] - heads[first])
    costs: Array = visits + triangles * plan.tail_cost * share
    return costs


def _split(request: Request, operand: Operand, plan: Plan) -> tuple[Array, Split]:
    """Return the rows that are not zero, shortest head first, and their 16-bit weights.

    In that order a pair costs the shorter head, and runs of equal length keep branches predictable.
    """
    rows, threads = operand.matrix.csr, request.threads
    sizes = np.empty((2, operand.matrix.n_rows), np.int64)
    jobs = [(rows, plan.ranks, plan.n_head, *job, sizes) for job in split(rows.indptr, threads)]
    run(measure_split, jobs, threads)
    ids = operand.live[np.argsort(sizes[0, operand.live].astype(np.uint16), kind="stable")]

    unit, dtype = (SIGNED_UNIT, np.int16) if request.signed else (UNSIGNED_UNIT, np.uint16)
    heads, tails = offsets_of(sizes[0, ids]), offsets_of(sizes[1, ids])
    out = Split(
        Csr(heads, np.empty(heads[-1], np.uint16), np.empty(heads[-1], dtype)),
        Csr(tails, np.empty(tails[-1], np.uint32), np.empty(tails[-1], dtype)),
    )
    shared = (operand.vectors, ids, plan.ranks, plan.n_head, float(unit))
    run(
        fill_split,
        [(*shared, *job, out) for job in split(heads + tails, threads, weight=3)],
        threads,
    )
    return ids, Split(freeze(out.head), freeze(out.tail))


def _side(request: Request, ids: Array, rows: Split, opposite: Csr | None) -> Side:
    """Bound each row's errors and, given the heads that it will meet, set its first gate.

    Each product is cut by less than a level. Cutting the weights moves the sum by less than the
    sum of both rows' weights, which for unit rows of n cells is at most 2 root n.
    """
    sizes = np.diff(rows.head.indptr + rows.tail.indptr)
    drift = np.ceil(2 * np.sqrt(sizes)).astype(np.int64) + 2
    below, above = (drift if request.signed else np.full_like(drift, 2)), sizes + drift
    if opposite is None:
        return new_side(ids, below, above, None)
    cutoffs = least_level(request, SIGNED_LEVELS if request.signed else UNSIGNED_LEVELS) - above
    if not request.signed and request.least > 0:
        cutoffs = np.maximum(cutoffs, _every_overlap_shows(rows.head, opposite))
    return new_side(ids, below, above, cutoffs)


def _every_overlap_shows(head: Csr, opposite: Csr) -> Array:
    """Tell, for each row, whether all its products reach a level, so that level 0 means 0."""
    smallest = np.full(len(head.indptr) - 1, 2**16)
    filled = np.diff(head.indptr) > 0
    smallest[filled] = np.minimum.reduceat(head.data, head.indptr[:-1][filled])
    shows: Array = smallest * int(opposite.data.min(initial=UNSIGNED_UNIT)) >= 2**16
    return shows | ~filled
