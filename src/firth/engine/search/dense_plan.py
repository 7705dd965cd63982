"""Plan and prepare the screen for dense rows."""

import math

import numpy as np

from firth.engine.core.matrices import aligned_zeros
from firth.engine.core.threads import per_thread, run, split_evenly
from firth.engine.search.quantized_filter import SIGNED_LEVELS, Screen, least_level, new_side
from firth.engine.search.request import Operand, Problem
from firth.kernels.compiler.jit import Array, frozen
from firth.kernels.search.candidate_generation import LANES, Job, PairSink, Sides, TopSink
from firth.kernels.search.candidate_lists import Side
from firth.kernels.search.dense_filter import GROUP, DenseScreen, pack_dense, screen_dense

# Costs in nanoseconds on one core.
SETUP_COST = 150_000
PACK_COST = 1.0
VISIT_COST = 5
COLUMN_COST = 0.6
STRIP_BYTES = 1 << 20


def dense_screen_cost(problem: Problem) -> float:
    """Estimate the time that `dense_screen` and its search take."""
    queries, candidates = problem.queries.matrix, problem.candidates.matrix
    unpacked = 0 if problem.candidates.packed is not None else candidates.csr.data.size
    visits = queries.n_rows * -(-candidates.n_rows // LANES) / (2 if problem.mirrored else 1)
    return SETUP_COST + PACK_COST * unpacked + visits * _visit_cost(problem)


def _visit_cost(problem: Problem) -> int:
    return int(VISIT_COST + COLUMN_COST * problem.candidates.matrix.n_columns)


def dense_screen(problem: Problem) -> Screen:
    """Prepare the screen. A top-k search streams its queries, so that a few fill every lane too."""
    queries, candidates = problem.queries, problem.candidates
    asking = _side(problem, queries, asks=True)
    other = asking if problem.mirrored else _side(problem, candidates, asks=False)
    if problem.k is None:
        lanes, stream, sides = queries, candidates, Sides(asking, other, True, problem.mirrored)
    else:
        lanes, stream, sides = candidates, queries, Sides(other, asking, problem.mirrored, True)
    screen = DenseScreen(packed(lanes), packed(stream), -(-lanes.matrix.n_columns // 2))
    levels = per_thread(lambda: aligned_zeros(LANES * LANES, np.uint16))

    def kernel(sides: Sides, job: Job, sink: TopSink | PairSink) -> None:
        screen_dense(screen, levels(), sides, job, sink)

    def block_costs(first: int, stop: int) -> Array:
        return np.full(-(-len(lanes.live) // LANES), (stop - first) * _visit_cost(problem))

    strip = LANES * max(1, STRIP_BYTES // (4 * LANES * screen.n_pairs))
    return Screen(kernel, sides, SIGNED_LEVELS, strip, block_costs)


def _side(problem: Problem, operand: Operand, *, asks: bool) -> Side:
    """Rounding moves each weight by half a unit, and a unit row's weights sum to at most root d."""
    width = operand.matrix.n_columns
    error = np.full(
        len(operand.live), math.ceil(math.sqrt(width) / 2 + width / 2**18) + 2, np.int32
    )
    gates = least_level(problem, SIGNED_LEVELS) - error if asks else None
    return new_side(operand.live, error, error, gates)


def packed(operand: Operand) -> Array:
    """Return the rows that are not zero as a `DenseScreen` takes them, packing them only once."""
    if operand.packed is None:
        ids, width = operand.live, operand.matrix.n_columns
        shape = (-(-len(ids) // LANES) * LANES // GROUP, -(-width // 2), GROUP, 2)
        out = aligned_zeros(math.prod(shape), np.int16).reshape(shape)
        jobs = split_evenly(len(ids), operand.threads, weight=width)
        run(pack_dense, [(operand.vectors, ids, *job, out) for job in jobs], operand.threads)
        operand.packed = frozen(out.ravel().view(np.int32))
    return operand.packed
