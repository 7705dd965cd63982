"""Run a search through a screen: estimate every pair cheaply, and score the survivors exactly."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from firth.engine.core.checks import require_memory
from firth.engine.core.matrices import offsets_of
from firth.engine.core.threads import per_thread, run, split, split_into
from firth.engine.search.buffers import empty_best, empty_pairs, fill_roomy, gather_pairs
from firth.engine.search.request import Request
from firth.errors import Argument
from firth.kernels.compiler.jit import Array
from firth.kernels.search.candidate_generation import LANES, Job, PairSink, Sides, TopSink
from firth.kernels.search.candidate_lists import (
    TOP_LEVEL,
    CandidateLists,
    Quantization,
    Rescorer,
    Side,
    rescore_lists,
)
from firth.kernels.search.pair_rescoring import score_hits
from firth.kernels.search.query_loop import Pairs
from firth.kernels.search.top_k import Heap

SIGNED_UNIT = 2**15 - 1
UNSIGNED_UNIT = 2**16 - 2  # so that no level reaches `TOP_LEVEL`, and passes a shut gate
SIGNED_LEVELS = Quantization(2**15, SIGNED_UNIT**2 / 2**16)
UNSIGNED_LEVELS = Quantization(0, UNSIGNED_UNIT**2 / 2**16)
SMALLEST_JOB, LARGEST_JOB = 2_000_000, 60_000_000  # nanoseconds
JOBS_PER_THREAD = 8
PAIR_COST = 40
LEVELS_PER_ENTRY = 16


class Screen(NamedTuple):
    """A sparse or a dense screen, ready to run."""

    kernel: Callable[[Sides, Job, TopSink | PairSink], None]
    sides: Sides
    levels: Quantization
    strip: int
    """How many rows a job streams: whole blocks, and few enough to stay in cache."""
    block_costs: Callable[[int, int], Array]
    """The time that each block of lanes takes against the rows from ``first`` to ``stop``."""


def least_level(request: Request, levels: Quantization) -> int:
    """Return a level below that of every score that counts."""
    return max(0, math.floor(levels.zero + request.least * levels.scale) - 1)


def new_side(ids: Array, below: Array, above: Array, cutoffs: Array | None) -> Side:
    """Describe one side of a screen. Rows without ``cutoffs`` are not queries."""
    padded = np.full(len(ids) + LANES, TOP_LEVEL, np.uint16)
    if cutoffs is not None:
        padded[: len(ids)] = np.maximum(cutoffs, 0)
    return Side(ids.astype(np.int32), below.astype(np.int32), above.astype(np.int32), padded)


def _capacities(k: int, side: Side) -> Array:
    """Give each list whole cache lines, with more to spare the looser its bounds are."""
    spare = np.clip(side.above // 2, 14, 22) + np.minimum(side.above // LEVELS_PER_ENTRY, 1000)
    capacities: Array = (k + k // 2 + spare) // 8 * 8
    return capacities


def top_by_screen(request: Request, screen: Screen, out: Heap) -> None:
    """Fill ``out`` with each query's neighbours."""
    sides, threads = screen.sides, request.threads
    side = sides.lanes if sides.lanes_ask else sides.stream
    k = min(out.ids.shape[1], len(request.candidates.live))
    n_lists, capacities = len(side.ids), _capacities(k, side)
    starts, capacity = offsets_of(capacities), capacities.max()
    require_memory(8 * starts[-1] + out.ids.nbytes, Argument("k", k), f" for {n_lists:,} rows")
    lists = CandidateLists(
        np.empty(starts[-1], np.int64),
        starts,
        np.zeros(n_lists, np.int32),
        np.full(n_lists, least_level(request, screen.levels), np.int32),
        np.zeros(n_lists, np.uint8),
        side,
        screen.levels,
    )
    rescorer = per_thread(lambda: Rescorer(request.scorer(), *empty_best(capacity), empty_best(k)))

    def screen_job(job: Job) -> None:
        screen.kernel(sides, job, TopSink(lists, rescorer()))

    def settle_lists(first: int, stop: int) -> None:
        rescore_lists(lists, rescorer(), first, stop, out)

    run(screen_job, _jobs(screen, threads), threads, request.progress)
    lengths = np.diff(request.queries.matrix.csr.indptr)[side.ids]
    run(settle_lists, split(offsets_of(lists.sizes * (lengths + PAIR_COST)), threads), threads)


def pairs_by_screen(request: Request, screen: Screen) -> csr_array:
    """Return every pair that counts. The queries must be in the lanes."""
    scorer = per_thread(request.scorer)
    fill = fill_roomy(lambda room: np.empty((room, 3), np.int64))

    def note_hits(job: Job, hits: Array) -> int:
        sink = PairSink(hits, np.zeros(1, np.int64))
        screen.kernel(screen.sides, job, sink)
        return int(sink.size[0])

    def find(job: Job) -> tuple[Pairs, int]:
        buffer, size = fill(partial(note_hits, job))
        hits = buffer[:size]
        pairs = empty_pairs(int(np.bitwise_count(hits[:, 2].view(np.uint64)).sum()))
        return pairs, score_hits(scorer(), screen.sides, hits, pairs)

    return gather_pairs(request, find, _jobs(screen, request.threads))


def _jobs(screen: Screen, threads: int) -> list[tuple[Job]]:
    """Cut the pairs into rectangles of equal cost, strip by strip, but the diagonal first.

    Rows of like length make good neighbours, so in that order the cutoffs rise early.
    """
    sides = screen.sides
    n_lanes, n_rows = len(sides.lanes.ids), len(sides.stream.ids)
    self_join = sides.lanes_ask and sides.stream_asks
    strips = [
        (first, min(first + screen.strip, n_rows)) for first in range(0, n_rows, screen.strip)
    ]

    def costs(first: int, stop: int) -> Array:
        return screen.block_costs(first, stop)[first // LANES if self_join else 0 :]

    total = sum(costs(*strip).sum() for strip in strips)
    target = min(max(total / (JOBS_PER_THREAD * threads), SMALLEST_JOB), LARGEST_JOB)
    jobs = []
    for strip in strips:
        bounds, skipped = offsets_of(costs(*strip)), strip[0] if self_join else 0
        for first, stop in split_into(bounds, math.ceil(bounds[-1] / target)):
            lanes = skipped + first * LANES, min(skipped + stop * LANES, n_lanes)
            jobs.append(Job(*lanes, *strip))
    jobs.sort(key=lambda job: not job.first_row <= job.first_lane < job.stop_row)
    return [(job,) for job in jobs]
