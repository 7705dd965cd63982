"""Run a tiled join: cut all pairs into rectangles, and collect what their tiles pass on."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import require_memory
from firth.engine.core.matrices import offsets_of
from firth.engine.core.threads import fill_tables, per_thread, run, split, split_into
from firth.engine.search.drivers import long_candidates
from firth.engine.search.operands import Operand
from firth.engine.search.request import Consumer, Request, empty_entries, empty_pairs
from firth.engine.search.results import Neighbors
from firth.errors import Argument
from firth.kernels.search.pairs import Pairs
from firth.kernels.search.selection import Entries
from firth.kernels.search.tiled_join.candidate_generation import Job, Pending, Sink
from firth.kernels.search.tiled_join.candidate_lists import (
    GROUP,
    CandidateLists,
    Rescorer,
    write_lists,
)
from firth.kernels.search.tiled_join.pair_rescoring import score_hits
from firth.kernels.search.tiled_join.tiles import LANES, Side, Sides

SMALLEST_JOB, LARGEST_JOB = 1_000_000, 60_000_000  # nanoseconds
JOBS_PER_THREAD = 8
ENTRY_COST = 40
SPARE_ENTRIES = 6
FEWEST_IN_PLACE = 10  # neighbours; for fewer, a list of twice as many would be too short
ERROR_PER_ENTRY = 200  # steps of error that, for each neighbour wanted, call for one more entry
PENDING = 64  # pairs that are put on their lists together
LISTING_COST = 28  # nanoseconds to put one candidate on a list, and to drop it again
HIT_ROOM = 1 << 17  # rows with hits in one job; no strip is longer
RESCORED_HITS = 1 << 12  # at a time


class Join(NamedTuple):
    """A sparse or a dense join, ready to run."""

    kernel: Callable[[Any, Any, Sides, Job, Sink], None]
    state: Callable[[Job], tuple[Any, Any]]
    """The kernel's first two arguments, the join and a tile, with one thread's scratch."""
    sides: Sides
    errors: Array | None
    """How far each query's quantized products may be off; ``None`` if the tiles are exact."""
    strip: int
    """How many rows a job streams: whole blocks, and few enough to stay in cache."""
    block_costs: Callable[[int, int], Array]
    """The time that each block of lanes takes against the rows from ``first`` to ``stop``."""
    step: int = LANES
    """How many lanes the kernel takes at once. They make at most one hit for each row."""

    def run(self, job: Job, sink: Sink) -> None:
        self.kernel(*self.state(job), self.sides, job, sink)


@dataclass
class TiledJoin:
    """A `Plan` that visits every pair, `LANES` at a time."""

    request: Request
    prepare: Callable[[], Join]
    cost: float
    n_rescored: int = 0
    """How many pairs `top` had to rescore."""

    def top(self, out: Neighbors) -> None:
        request, threads = self.request, self.request.threads
        lists, rescorers = self.fill_lists(table := Entries(out.indices, out.scores))

        if not lists.exact and long_candidates.applies(request):
            long_candidates.rescore(request, lists)

        def write(first: int, stop: int, rescorer: Rescorer) -> None:
            write_lists(lists, rescorer, first, stop, table)

        lengths = 0 if lists.exact else np.diff(request.queries.matrix.csr.indptr)[lists.queries]
        jobs = split(offsets_of(lists.sizes * (lengths + ENTRY_COST)), threads)
        rescorers += fill_tables(write, jobs, threads, lambda: _new_rescorer(request, lists))
        idle = request.queries.scales == 0
        out.indices[idle], out.scores[idle] = -1, -np.inf
        self.n_rescored = int(sum(rescorer.work[0] for rescorer in rescorers))

    def fill_lists(self, out: Entries) -> tuple[CandidateLists, list[Rescorer]]:
        """Run the join, whose copy of the rows is then freed before the result is written."""
        request, join, rescorers = self.request, self.prepare(), []
        lists = _new_lists(request, join, out)
        locks = np.zeros(len(lists.queries) // LANES + 1, np.uint8)

        @per_thread
        def sink() -> Sink:
            rescorers.append(rescorer := _new_rescorer(request, lists))
            return _new_sink(lists, locks, rescorer, 0)

        jobs = _jobs(join, request.threads)
        run(lambda job: join.run(job, sink()), jobs, request.threads, request.progress)
        return lists, rescorers

    def pairs(self, consume: Consumer) -> None:
        """The queries must be in the lanes."""
        request, join = self.request, self.prepare()
        lists, locks = _new_lists(request, join, None), np.zeros(0, np.uint8)
        room, has_own = max(HIT_ROOM, join.strip), not request.self_join and request.own.max() >= 0
        sinks = per_thread(lambda: _new_sink(lists, locks, _new_rescorer(request, lists), room))

        def task(job: Job, sink: Sink) -> None:
            sink.n_hits[0] = 0
            join.run(job, sink)
            n_hits = int(sink.n_hits[0])
            if n_hits > room:
                for part in _cut(job, 2 * n_hits // room, join.step):
                    task(part, sink)
                return
            for first in range(0, n_hits, RESCORED_HITS):
                hits = sink.hits[first : min(first + RESCORED_HITS, n_hits)]
                pairs = empty_pairs(int(np.bitwise_count(hits[:, 2].view(np.uint64)).sum()))
                size = score_hits(sink.rescorer.scorer, join.sides, hits, pairs)
                wanted: slice | Array = slice(size)
                if has_own:
                    wanted = np.flatnonzero(
                        request.own[pairs.queries[:size]] != pairs.candidates[:size]
                    )
                consume(Pairs(*(column[wanted] for column in pairs)))

        jobs = _jobs(join, request.threads)
        run(lambda job: task(job, sinks()), jobs, request.threads, request.progress)


def listing_cost(request: Request) -> float:
    """Of n scores in random order, about k (1 + ln(n / k)) enter the top k on the way."""
    k = min(request.k, request.candidates.n_rows)
    entered = k * (1 + math.log(request.candidates.n_rows / max(k, 1)))
    return LISTING_COST * entered * request.queries.n_rows


def new_side(request: Request, operand: Operand, ids: Array, *, queries: bool, exact: bool) -> Side:
    """Describe some rows, in the order in which a join takes them."""
    dtype = np.float64 if exact else np.float32
    floors = np.full(len(ids) + LANES, np.inf, dtype)
    if queries:
        floors[: len(ids)] = np.clip(request.least, np.finfo(dtype).min, np.finfo(dtype).max)
    factors = operand.scales if exact else operand.reaches
    unused = request.metric.is_linear  # and then they may lie beyond float32
    sizes = padded(np.ones(len(ids)) if unused else operand.sizes[ids], 1, dtype)
    return Side(ids.astype(np.int32), floors, padded(factors[ids], 1, dtype), sizes)


def padded(values: Array, filler: float, dtype: Any) -> Array:
    """Return values with a block more, so that a vector may be loaded at any position."""
    out = np.full(len(values) + LANES, filler, dtype)
    out[: len(values)] = values
    return out


def _new_lists(request: Request, join: Join, out: Entries | None) -> CandidateLists:
    """Give each query a list, with more room the looser its bounds are. Pairs need none."""
    side = join.sides.lanes if join.sides.lanes_query else join.sides.stream
    k = min(request.k, len(request.candidates.live))
    queries, exact = side.ids[: None if k else 0], join.errors is None
    limits = np.full(len(queries), k + k // 2 + SPARE_ENTRIES, np.int32)
    capacities = limits.copy()
    if join.errors is not None:
        spare = join.errors[: len(queries)] * (min(k, 100) + 10) / ERROR_PER_ENTRY
        capacities += np.minimum(spare, request.candidates.n_rows).astype(np.int32)
    starts = offsets_of(capacities)
    total = int(starts[-1])
    tight = join.errors is None or join.errors.max() <= ERROR_PER_ENTRY
    if out is not None and tight and k >= FEWEST_IN_PLACE:
        # Until it is written, each row of the result has room for twice as many int32.
        ids, limits[:], capacities[:] = out.ids.view(np.int32).ravel(), 2 * k, 2 * k
        starts, total = queries * np.int64(2 * out.ids.shape[1]), 2 * out.ids.size
    else:
        ids = np.empty(total, np.int32)
    require_memory(
        12 * (total + len(queries) * k), Argument("k", request.k), f" for {len(queries):,} rows"
    )
    lows = np.empty(total + GROUP, request.dtype if exact else np.float32)
    highs, sizes = lows if exact else np.empty_like(lows), np.zeros(len(queries), np.int32)
    return CandidateLists(
        queries, k, exact, starts, capacities, sizes, limits, ids, lows, highs, side.floors
    )


def _new_rescorer(request: Request, lists: CandidateLists) -> Rescorer:
    scorer = request.scorer(rescoring=not lists.exact)
    if request.self_join or request.own.max() < 0:  # a join never pairs a row with itself
        scorer = scorer._replace(rules=scorer.rules._replace(own=request.own[:0]))
    return Rescorer(scorer, empty_entries(lists.capacities.max(initial=0)), np.zeros(1, np.int64))


def _new_sink(lists: CandidateLists, locks: Array, rescorer: Rescorer, n_hits: int) -> Sink:
    masks, hits = np.empty((LANES, 3), np.uint64), np.empty((n_hits, 3), np.int64)
    (positions, others), (lows, highs) = np.empty((2, PENDING), np.int32), np.empty((2, PENDING))
    pending = Pending(positions, others, lows, highs, np.zeros(1, np.int64))
    rows = np.empty(LANES, np.int64)
    return Sink(lists, locks, rescorer, pending, rows, masks, hits, np.zeros(1, np.int64))


def _cut(job: Job, n_parts: int, least: int) -> list[Job]:
    """Cut a job's lanes into so many parts, each a multiple of ``least``."""
    step = least * max((job.stop_lane - job.first_lane) // least // n_parts, 1)
    return [
        job._replace(first_lane=first, stop_lane=min(first + step, job.stop_lane))
        for first in range(job.first_lane, job.stop_lane, step)
    ]


def _jobs(join: Join, threads: int) -> list[tuple[Job]]:
    """Cut the pairs into rectangles of equal cost, strip by strip, but the diagonal first.

    Rows of like length make good neighbours, so in that order the floors rise early.
    """
    sides = join.sides
    n_lanes, n_rows = len(sides.lanes.ids), len(sides.stream.ids)
    self_join = sides.lanes_query and sides.stream_queries
    strips = [(first, min(first + join.strip, n_rows)) for first in range(0, n_rows, join.strip)]
    bounds = [
        offsets_of(join.block_costs(*strip)[strip[0] // LANES if self_join else 0 :])
        for strip in strips
    ]
    total = sum(each[-1] for each in bounds)
    target = min(max(total / (JOBS_PER_THREAD * threads), SMALLEST_JOB), LARGEST_JOB)
    jobs = []
    for strip, costs in zip(strips, bounds, strict=True):
        skipped = strip[0] if self_join else 0
        parts = split_into(costs, math.ceil(costs[-1] / target))
        cuts = {n_lanes, *(skipped + first * LANES for first, _ in parts)}
        cuts |= {strip[1]} if self_join else set()
        jobs += [Job(*lanes, *strip) for lanes in pairwise(sorted(cuts))]
    jobs.sort(key=lambda job: not job.first_row <= job.first_lane < job.stop_row)
    return [(job,) for job in jobs]
