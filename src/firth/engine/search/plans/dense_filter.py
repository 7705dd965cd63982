"""The dense filter: estimate all cosines in 16 bits, from rows packed for vector registers."""

import math
from functools import partial

import numpy as np

from firth.arrays import Array, frozen
from firth.engine.core.matrices import aligned_zeros
from firth.engine.core.threads import per_thread, run, split_evenly
from firth.engine.search.drivers.quantization import SIGNED, fits_float32, quantized
from firth.engine.search.drivers.tiled_join import Join, TiledJoin, new_side
from firth.engine.search.operands import Operand
from firth.engine.search.request import Request
from firth.kernels.search.plans.dense_filter import (
    GROUP,
    DenseFilter,
    Packed,
    filter_dense,
    pack_dense,
)
from firth.kernels.search.tiled_join.tiles import LANES, Quantized, QuantizedTile, Side, Sides

# Costs in nanoseconds on one core.
SETUP_COST = 300_000
PACK_COST = 1.5
VISIT_COST = 5
COLUMN_COST = 0.6
LISTING_COST = 2000  # for each query

STRIP_BYTES = 1 << 20
CENTRE_SAMPLE = 256  # rows
SHORTEST_CENTRE = 0.8  # taking a shorter one away would not repay the slower test of each tile


def applies(request: Request) -> bool:
    return fits_float32(request)


def least_cost(request: Request) -> float:
    return SETUP_COST


def plan(request: Request) -> TiledJoin:
    queries, candidates = request.queries, request.candidates
    unpacked = 0 if candidates.prepared.packed is not None else candidates.n_values
    visits = queries.n_rows * -(-len(candidates.live) // LANES) / (2 if request.self_join else 1)
    cost = SETUP_COST + PACK_COST * unpacked + visits * _visit_cost(request)
    cost += LISTING_COST * queries.n_rows
    return TiledJoin(request, partial(_prepare, request), cost)


def _visit_cost(request: Request) -> int:
    return int(VISIT_COST + COLUMN_COST * request.candidates.matrix.n_columns)


def _prepare(request: Request) -> Join:
    """A top-k search streams its queries, so that even a few of them fill every lane."""
    queries, candidates = request.queries, request.candidates
    database = candidates.prepared.packed or pack(candidates, request.threads)
    packed_queries = (
        database if request.self_join else pack(queries, request.threads, database.centre)
    )
    of_queries = _side(request, queries, packed_queries, are_queries=True)
    others = (
        of_queries if request.self_join else _side(request, candidates, database, are_queries=False)
    )
    lanes, lane_side, lane_errors = others if request.k else of_queries
    stream, row_side, row_errors = of_queries if request.k else others
    both = Sides(
        lane_side, row_side, request.self_join or not request.k, request.self_join or request.k > 0
    )
    join = DenseFilter(lanes, stream, -(-queries.matrix.n_columns // 2))
    plain = request.metric.is_cosine and not database.centre.any()
    longest = 0.0 if database.centre.any() else float(candidates.reaches.max())
    described = SIGNED.zero, SIGNED.scale, plain, longest, lane_errors, row_errors
    tile = per_thread(lambda: QuantizedTile(aligned_zeros(LANES * LANES, np.uint16), *described))

    def block_costs(first: int, stop: int) -> Array:
        return np.full(-(-len(lane_side.ids) // LANES), (stop - first) * _visit_cost(request))

    strip = LANES * max(1, STRIP_BYTES // (4 * LANES * max(join.n_pairs, 2)))
    return Join(
        filter_dense, lambda _: (join, tile()), both, of_queries[2].above, strip, block_costs
    )


def _side(
    request: Request, operand: Operand, packed: Packed, *, are_queries: bool
) -> tuple[Array, Side, Quantized]:
    error = np.full(len(operand.live), rounding_error(operand.matrix.n_columns))
    least = 0 if packed.centre.any() else SIGNED.under(request.metric.least_cosine(request.least))
    errors = quantized(
        error, error, least - error if are_queries else None, (packed.offsets, packed.spreads)
    )
    side = new_side(request, operand, operand.live, queries=are_queries, exact=False)
    return as_pairs(packed), side, errors


def rounding_error(width: int) -> int:
    """Rounding moves each value by half a step, and those of a unit row sum to at most root d."""
    return math.ceil(math.sqrt(width) / 2 + width / 2**18) + 2


def as_pairs(packed: Packed) -> Array:
    """View packed rows as kernels read them."""
    return frozen(packed.values.ravel().view(np.int32))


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
