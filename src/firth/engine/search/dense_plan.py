"""Plan and prepare the quantized filter for dense rows."""

import math
from functools import partial

import numpy as np

from firth.engine.core.matrices import aligned_zeros
from firth.engine.core.threads import per_thread, run, split_evenly
from firth.engine.search.operands import Operand
from firth.engine.search.quantization import SIGNED, fits_float32, quantized
from firth.engine.search.request import Request
from firth.engine.search.tiled_join import Join, TiledJoin, new_side
from firth.kernels.compiler.jit import Array, frozen
from firth.kernels.search.candidate_generation import Job, Sink
from firth.kernels.search.dense_filter import GROUP, DenseFilter, Packed, filter_dense, pack_dense
from firth.kernels.search.tiles import LANES, Quantized, QuantizedTile, Side, Sides

# Costs in nanoseconds on one core.
SETUP_COST = 300_000
PACK_COST = 1.5
VISIT_COST = 5
COLUMN_COST = 0.6

STRIP_BYTES = 1 << 20
CENTRE_SAMPLE = 256  # rows
SHORTEST_CENTRE = 0.8  # taking a shorter one away would not repay the slower test of each tile


def plan_dense_filter(request: Request) -> TiledJoin | None:
    """Return the plan, if the metric allows it for these rows."""
    if not fits_float32(request):
        return None
    queries, candidates = request.queries, request.candidates
    unpacked = 0 if candidates.prepared.packed is not None else candidates.n_values
    visits = queries.n_rows * -(-len(candidates.live) // LANES) / (2 if request.self_join else 1)
    cost = SETUP_COST + PACK_COST * unpacked + visits * _visit_cost(request)
    return TiledJoin(request, partial(_prepare, request), cost)


def _visit_cost(request: Request) -> int:
    return int(VISIT_COST + COLUMN_COST * request.candidates.matrix.n_columns)


def _prepare(request: Request) -> Join:
    """A top-k search streams its queries, so that even a few of them fill every lane."""
    queries, candidates = request.queries, request.candidates
    database = candidates.prepared.packed or pack(candidates, request.threads)
    asking = database if request.self_join else pack(queries, request.threads, database.centre)
    sides = [_side(request, queries, asking, asks=True)]
    sides.append(
        sides[0] if request.self_join else _side(request, candidates, database, asks=False)
    )
    (lanes, lane_side, lane_errors), (stream, row_side, row_errors) = sides[
        :: -1 if request.k else 1
    ]
    both = Sides(
        lane_side, row_side, request.self_join or not request.k, request.self_join or request.k > 0
    )
    join = DenseFilter(lanes, stream, -(-queries.matrix.n_columns // 2))
    plain = request.metric.is_cosine and not database.centre.any()
    described = SIGNED.zero, SIGNED.scale, plain, lane_errors, row_errors
    tile = per_thread(lambda: QuantizedTile(aligned_zeros(LANES * LANES, np.uint16), *described))

    def kernel(job: Job, sink: Sink) -> None:
        filter_dense(join, tile(), both, job, sink)

    def block_costs(first: int, stop: int) -> Array:
        return np.full(-(-len(lane_side.ids) // LANES), (stop - first) * _visit_cost(request))

    strip = LANES * max(1, STRIP_BYTES // (4 * LANES * join.n_pairs))
    return Join(kernel, both, sides[0][2].above, strip, block_costs)


def _side(
    request: Request, operand: Operand, packed: Packed, *, asks: bool
) -> tuple[Array, Side, Quantized]:
    """Rounding moves each value by half a step, and those of a unit row sum to at most root d."""
    width = operand.matrix.n_columns
    error = np.full(len(operand.live), math.ceil(math.sqrt(width) / 2 + width / 2**18) + 2)
    least = 0 if packed.centre.any() else SIGNED.under(request.metric.least_cosine(request.least))
    errors = quantized(
        error, error, least - error if asks else None, (packed.offsets, packed.spreads)
    )
    side = new_side(request, operand, operand.live, queries=asks, exact=False)
    return frozen(packed.values.ravel().view(np.int32)), side, errors


def pack(operand: Operand, threads: int, centre: Array | None = None) -> Packed:
    """Quantize the rows that take part, about a given centre or their own."""
    ids, width = operand.live, operand.matrix.n_columns
    table = operand.matrix.csr.data.reshape(operand.matrix.shape)
    shape = (-(-len(ids) // LANES) * LANES // GROUP, -(-width // 2), GROUP, 2)
    values = aligned_zeros(math.prod(shape), np.int16).reshape(shape)
    centre = _centre(table, operand) if centre is None else centre
    out = Packed(values, centre, np.empty(len(ids)), np.empty(len(ids)))
    jobs = split_evenly(len(ids), threads, weight=PACK_COST * width)
    run(
        pack_dense,
        [(table, operand.lengths, ids, *job, np.empty(width), out) for job in jobs],
        threads,
    )
    return out


def _centre(table: Array, operand: Operand) -> Array:
    """Return the mean of some unit rows if most of them lie near it, and otherwise zeros."""
    sample = operand.live[:: len(operand.live) // CENTRE_SAMPLE + 1]
    mean: Array = (table[sample] / operand.lengths[sample, None]).sum(axis=0) / max(len(sample), 1)
    return mean if np.square(mean).sum() > SHORTEST_CENTRE**2 else np.zeros(len(mean))
