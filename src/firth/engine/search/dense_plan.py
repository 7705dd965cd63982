"""Plan and prepare the screen for dense rows."""

import math

import numpy as np

from firth.engine.core.matrices import aligned_zeros
from firth.engine.core.threads import per_thread, run, split_evenly
from firth.engine.search.request import Operand, Request
from firth.engine.search.tiled_join import SIGNED_LEVELS, Screen, least_level, new_side
from firth.kernels.compiler.jit import Array, frozen
from firth.kernels.search.candidate_generation import LANES, Job, PairSink, Sides, TopSink
from firth.kernels.search.candidate_lists import Side
from firth.kernels.search.dense_filter import GROUP, DenseFilter, filter_dense, pack_dense

# Costs in nanoseconds on one core.
SETUP_COST = 150_000
PACK_COST = 1.0
VISIT_COST = 5
COLUMN_COST = 0.6
STRIP_BYTES = 1 << 20


def dense_screen_cost(request: Request) -> float:
    """Estimate the time that `dense_screen` and its search take."""
    queries, candidates = request.queries.matrix, request.candidates.matrix
    unpacked = 0 if request.candidates.packed is not None else candidates.csr.data.size
    visits = queries.n_rows * -(-candidates.n_rows // LANES) / (2 if request.self_join else 1)
    return SETUP_COST + PACK_COST * unpacked + visits * _visit_cost(request)


def _visit_cost(request: Request) -> int:
    return int(VISIT_COST + COLUMN_COST * request.candidates.matrix.n_columns)


def dense_screen(request: Request) -> Screen:
    """Prepare the screen. A top-k search streams its queries, so that a few fill every lane too."""
    queries, candidates = request.queries, request.candidates
    asking = _side(request, queries, asks=True)
    other = asking if request.self_join else _side(request, candidates, asks=False)
    if request.k is None:
        lanes, stream, sides = queries, candidates, Sides(asking, other, True, request.self_join)
    else:
        lanes, stream, sides = candidates, queries, Sides(other, asking, request.self_join, True)
    screen = DenseFilter(packed(lanes), packed(stream), -(-lanes.matrix.n_columns // 2))
    levels = per_thread(lambda: aligned_zeros(LANES * LANES, np.uint16))

    def kernel(sides: Sides, job: Job, sink: TopSink | PairSink) -> None:
        filter_dense(screen, levels(), sides, job, sink)

    def block_costs(first: int, stop: int) -> Array:
        return np.full(-(-len(lanes.live) // LANES), (stop - first) * _visit_cost(request))

    strip = LANES * max(1, STRIP_BYTES // (4 * LANES * screen.n_pairs))
    return Screen(kernel, sides, SIGNED_LEVELS, strip, block_costs)


def _side(request: Request, operand: Operand, *, asks: bool) -> Side:
    """Rounding moves each weight by half a unit, and a unit row's weights sum to at most root d."""
    width = operand.matrix.n_columns
    error = np.full(
        len(operand.live), math.ceil(math.sqrt(width) / 2 + width / 2**18) + 2, np.int32
    )
    cutoffs = least_level(request, SIGNED_LEVELS) - error if asks else None
    return new_side(operand.live, error, error, cutoffs)


def packed(operand: Operand) -> Array:
    """Return the rows that are not zero as a `DenseFilter` takes them, packing them only once."""
    if operand.packed is None:
        ids, width = operand.live, operand.matrix.n_columns
        shape = (-(-len(ids) // LANES) * LANES // GROUP, -(-width // 2), GROUP, 2)
        out = aligned_zeros(math.prod(shape), np.int16).reshape(shape)
        jobs = split_evenly(len(ids), operand.threads, weight=width)
        run(pack_dense, [(operand.vectors, ids, *job, out) for job in jobs], operand.threads)
        operand.packed = frozen(out.ravel().view(np.int32))
    return operand.packed
