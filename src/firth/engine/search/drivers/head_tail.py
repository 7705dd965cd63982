"""Choose the head of a sparse tiled join by cost, and split the rows accordingly."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from firth.arrays import Array
from firth.engine.core.matrices import freeze, offsets_of
from firth.engine.core.threads import per_thread, run, split
from firth.engine.search.drivers.tiled_join import listing_cost, new_side
from firth.engine.search.operands import Operand
from firth.engine.search.request import Request
from firth.kernels.csr import Csr
from firth.kernels.search.tiled_join.blocked_postings import MOST_VECTORS, WIDTH, key_by_commonest
from firth.kernels.search.tiled_join.candidate_generation import Job
from firth.kernels.search.tiled_join.head_tail import (
    Split,
    Strip,
    fill_split,
    index_tails,
    measure_split,
)
from firth.kernels.search.tiled_join.tail_sums import LONG_STEP
from firth.kernels.search.tiled_join.tiles import LANES, Sides

SETUP_COST = 500_000  # nanoseconds
PREPARE_COST = 8.0  # for each nonzero
BLOCKED_SHARE = 80  # a column's postings seldom lie close unless one row in so many has it
MOST_POSTINGS = 2**30  # in a strip

T = TypeVar("T")


class Tuning(NamedTuple):
    """What each step of a join costs, in nanoseconds on one core, and what fits in cache."""

    visit: float
    """A streamed row against a block."""
    head: float
    """One of that row's nonzeros against the panel."""
    tail: float
    """One product in the tail."""
    lookup: float
    """Finding a postings list in a strip."""
    panel: float
    """Writing one value to a panel, and wiping it."""
    most_head: int
    strip: int
    vector: float = math.inf
    """One vector of blocked postings, if the join has them, and so no head."""


class ColumnLayout(NamedTuple):
    """Which columns go where."""

    tuning: Tuning
    ranks: Array
    """Each column's place, the head's first; -1 for a column that joins no pair."""
    n_head: int
    n_tail: int
    n_blocked: int
    """How many of the tail's columns get blocked postings."""
    tail_cost: float
    cost: float


def strips_fit(request: Request, tuning: Tuning) -> bool:
    """Tell whether the postings of every strip can be numbered."""
    lengths = np.diff(request.candidates.matrix.csr.indptr)
    return bool(min(lengths.sum(), tuning.strip * lengths.max()) <= MOST_POSTINGS)


def least_join_cost(request: Request, tuning: Tuning) -> float:
    """Return the time that any layout takes at least, without the work of choosing one."""
    n_values = sum(side.n_values for side in {request.queries, request.candidates})
    visits = -(-request.queries.n_rows // LANES) * request.candidates.n_rows
    visiting = tuning.visit * visits / (1 + request.self_join)
    return SETUP_COST + PREPARE_COST * n_values + visiting + listing_cost(request)


def choose_layout(request: Request, tuning: Tuning) -> ColumnLayout:
    """Put in the head the columns that cost less there than in the tail."""
    in_queries, in_candidates = request.queries.column_sizes, request.candidates.column_sizes
    ranks = np.full(len(in_queries), -1, np.int32)
    joining = np.flatnonzero(
        in_queries > 1 if request.self_join else (in_queries > 0) & (in_candidates > 0)
    )
    in_queries, in_candidates = in_queries[joining], in_candidates[joining]
    products = in_queries * (
        (in_candidates - 1) / 2 if request.self_join else in_candidates.astype(np.float64)
    )
    strips = -(-request.candidates.n_rows // tuning.strip) * (0.7 if request.self_join else 1)
    n_rows = request.candidates.n_rows
    product_costs = np.minimum(tuning.tail, tuning.vector * n_rows / WIDTH / in_candidates)
    tail_costs = product_costs * products + tuning.lookup * strips * in_queries
    head_costs = (
        tuning.head * _blocks_met(request) * in_candidates + tuning.panel * strips * in_queries
    )
    savings = tail_costs - head_costs
    head = np.flatnonzero(savings > 0)
    head = head[np.argsort(-savings[head], kind="stable")[: tuning.most_head]]
    tail_costs[head] = 0
    tail = np.flatnonzero(tail_costs)
    sizes = np.minimum(in_candidates[tail], 2**16 - 1).astype(np.uint16)
    tail = tail[np.argsort(~sizes, kind="stable")]  # what is read most then shares cache lines
    ranks[joining[np.concatenate([head, tail])]] = np.arange(len(joining))
    n_common = int(np.count_nonzero(in_candidates * BLOCKED_SHARE >= n_rows))
    n_blocked = 0 if tuning.most_head else min(n_common, MOST_VECTORS * WIDTH // tuning.strip)
    cost = least_join_cost(request, tuning) + head_costs[head].sum() + tail_costs.sum()
    return ColumnLayout(tuning, ranks, len(head), len(tail), n_blocked, tail_costs.sum(), cost)


def _blocks_met(request: Request) -> float:
    """Return how many blocks a streamed nonzero meets: in a self-join, those of longer rows."""
    blocks = -(-request.queries.n_rows // LANES)
    if not request.self_join:
        return blocks
    lengths = np.sort(np.diff(request.candidates.matrix.csr.indptr))
    return float(np.average(np.linspace(blocks, 1, len(lengths)), weights=lengths))


def _split_rows(
    operand: Operand, layout: ColumnLayout, threads: int, unit: int | None, dtype: Any
) -> tuple[Array, Split]:
    """Return the rows that take part, shortest head first, scaled to the length ``unit`` if given.

    In that order a pair costs the shorter head, and runs of equal length keep branches predictable.
    For blocked postings, the rows go by their commonest columns instead.
    """
    rows, sizes = operand.matrix.csr, np.empty((2, operand.n_rows), np.int64)
    columns = layout.ranks, layout.n_head
    run(
        measure_split,
        [(rows, *columns, *job, sizes) for job in split(rows.indptr, threads)],
        threads,
    )
    if layout.n_blocked:
        ids = _by_commonest(operand, layout, threads)
    else:
        ids = operand.live[np.argsort(sizes[0, operand.live].astype(np.uint16), kind="stable")]
    scales = np.ones(len(ids)) if unit is None else unit / operand.lengths[ids]
    heads, tails = offsets_of(sizes[0, ids]), offsets_of(sizes[1, ids])
    out = Split(
        Csr(heads, np.empty(heads[-1], np.uint16), np.empty(heads[-1], dtype)),
        Csr(tails, np.empty(tails[-1], np.uint32), np.empty(tails[-1], dtype)),
    )
    jobs = split(heads + tails, threads, weight=3)
    run(fill_split, [(rows, scales, ids, *columns, *job, out) for job in jobs], threads)
    return ids, Split(freeze(out.head), freeze(out.tail))


def _by_commonest(operand: Operand, layout: ColumnLayout, threads: int) -> Array:
    rows, keys = operand.matrix.csr, np.empty(operand.n_rows, np.int64)
    jobs = split(rows.indptr, threads, weight=2)
    run(key_by_commonest, [(rows, layout.ranks, *job, keys) for job in jobs], threads)
    return operand.live[np.argsort(keys[operand.live])]


def split_sides(
    request: Request, layout: ColumnLayout, unit: int | None, dtype: Any
) -> tuple[Sides, Split, Split]:
    """Put the queries in the lanes. Without a ``unit`` length, the values stay as they are."""
    ids, lanes = _split_rows(request.queries, layout, request.threads, unit, dtype)
    queries = new_side(request, request.queries, ids, queries=True, exact=not unit)
    if request.self_join:
        return Sides(queries, queries, True, True), lanes, lanes
    ids, stream = _split_rows(request.candidates, layout, request.threads, unit, dtype)
    other = new_side(request, request.candidates, ids, queries=False, exact=not unit)
    return Sides(queries, other, True, False), lanes, stream


def strip_rows(layout: ColumnLayout, stream: Split) -> int:
    """Return how many rows a job streams."""
    return min(layout.tuning.strip, -(-(len(stream.tail.indptr) - 1) // LANES) * LANES)


def strip_indexer(stream: Split, layout: ColumnLayout, dtype: Any) -> Callable[[Job], Strip]:
    """Return a function that writes the postings of a job's rows over a thread's last ones."""
    indptr = stream.tail.indptr
    most = np.diff(indptr[: -1 : strip_rows(layout, stream)], append=indptr[-1]).max()

    @per_thread
    def strip() -> Strip:
        postings = np.empty(2 * (most + LONG_STEP), dtype)
        starts = np.empty(layout.n_tail + 2, np.uint32)
        return Strip(starts, postings, postings.view(f"u{postings.itemsize}"))

    def index(job: Job) -> Strip:
        index_tails(stream.tail, job.first_row, job.stop_row, strip())
        return strip()

    return index


def once_for_strip(build: Callable[[Job], T]) -> Callable[[Job], T]:
    """Let each thread keep what it built for one job, as long as its jobs have the same rows."""
    last = per_thread(dict[int, T])

    def kept(job: Job) -> T:
        if job.first_row not in (built := last()):
            built.clear()
            built[job.first_row] = build(job)
        return built[job.first_row]

    return kept


def block_costs(lanes: Split, stream: Split, layout: ColumnLayout) -> Callable[[int, int], Array]:
    """Share out the tail's cost by the tail nonzeros on both sides, and add that of the heads."""
    heads, tails, lane_tails = stream.head.indptr, stream.tail.indptr, lanes.tail.indptr
    shares = np.diff(lane_tails[:-1:LANES], append=lane_tails[-1]) / max(lane_tails[-1], 1)
    tail_cost = (2 if lanes is stream else 1) * layout.tail_cost / max(tails[-1], 1)

    def costs(first: int, stop: int) -> Array:
        visits = layout.tuning.visit * (stop - first) + layout.tuning.head * (
            heads[stop] - heads[first]
        )
        each: Array = visits + tail_cost * (tails[stop] - tails[first]) * shares
        return each

    return costs
