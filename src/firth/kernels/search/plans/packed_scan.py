"""Search packed dense rows for one query at a time: estimate its cosines, and rescore the best.

This is the dense filter without candidate lists, which few queries or few rows would not repay.
"""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.byte_products import add_quad_products, add_sums
from firth.kernels.compiler.instructions.intrinsics import out_of_line, trailing_zeros
from firth.kernels.compiler.instructions.simd import (
    add_pair_products,
    at_least,
    high_halves,
    load,
    splat,
    store,
)
from firth.kernels.compiler.jit import inline, signed, span, subroutine, unsigned
from firth.kernels.search.packing import GROUP, SCALE, ZERO
from firth.kernels.search.plans.dense_filter import (
    HIGHEST,
    STRIDE,
    DenseFilter,
    estimate_tile,
    upper_bounds,
)
from firth.kernels.search.scoring import DenseScorer, most_excluded
from firth.kernels.search.selection import Entries
from firth.kernels.search.tiled_join.tiles import LANES, reached_by
from firth.kernels.search.top_k import TopK, push_rescored, raise_floor

SPARE = 4  # so many times k of the highest bounds are scored first, to find a floor


class PackedScan(NamedTuple):
    """The candidates in the lanes, the queries in the stream, and one thread's scratch."""

    scorer: DenseScorer
    packed: DenseFilter
    ids: Array
    """The candidate at each position."""
    masked: bool
    """Whether some of those take no part."""
    positions: Array
    """The position of each query that takes part."""
    error: int
    """The most by which a quantized cosine can be off. One from bytes may be far too high."""
    centring: Array
    query_centring: Array
    """The offsets and spreads of each side, if it has a centre; or else empty."""
    values: Array
    """A uint16 for each position, in whole blocks: one row, or in 16 bits `STRIDE` for a batch."""
    held: Array
    """One number: the position of the last query, whose successors' values a batch holds."""
    batch: Entries
    """Room for every candidate."""


@subroutine
def find_in_packed(search: PackedScan, query: int, end: int, top: TopK) -> None:
    """Push the candidates before ``end`` whose estimates come close enough to the k-th best."""
    packed, ids, position = search.packed, search.ids, search.positions[query]
    size, wanted = -(-ids.size // LANES) * LANES, top.k + most_excluded(search.scorer.rules, query)
    start = _write_values(search, position, size)
    values = search.values[start : start + size]
    if search.centring.size:
        _restore(search, position, values)
    values[ids.size :] = 0
    for at in span(0, ids.size if search.masked else 0):
        values[at] *= search.scorer.candidates.scales[unsigned(ids[at])] != 0
    if packed.n_runs or search.centring.size:  # the values are only upper bounds
        _push_from(search, values, query, end, top, reached_by(values, SPARE * wanted, wanted, 0))
        raise_floor(top)
        cutoff = 0
    else:
        cutoff = reached_by(values, wanted, 1, 0) - 2 * search.error
    _push_from(search, values, query, end, top, cutoff)


@inline
def _write_values(search: PackedScan, position: int, size: int) -> int:
    """Work out the values of a query, and return where they begin."""
    packed, n_rows, table = search.packed, search.ids.size, search.values
    if packed.n_runs:
        _bound(packed, position, n_rows, table)
    elif table.size == size:
        _estimate(packed, position, n_rows, table)
    else:
        first = position - position % STRIDE
        for lane in range(0, 0 if first <= search.held[0] < position else n_rows, GROUP):
            estimate_tile(packed, lane, first, first + STRIDE, table[lane:], size)
        search.held[0] = position
        return position % STRIDE * size
    return 0


@inline
def _restore(search: PackedScan, position: int, values: Array) -> None:
    """Turn the values of centred rows into upper bounds on their cosines."""
    base = ZERO + 2 + SCALE * search.query_centring[0, position]
    spread, offsets, spreads = (
        search.query_centring[1, position],
        search.centring[0],
        search.centring[1],
    )
    for at in span(0, offsets.size):
        high = np.float64(values[at]) + (search.error - ZERO)
        values[at] = np.int32(
            min(base + SCALE * offsets[at] + spread * spreads[at] * high, HIGHEST)
        )


@inline
def _estimate(packed: DenseFilter, position: int, n_rows: int, out: Array) -> None:
    row = packed.stream.values[(position - position % GROUP) * packed.n_words + position % GROUP :]
    for lane in range(0, n_rows, GROUP):
        lanes = packed.lanes.values[lane * packed.n_words :]
        total = splat(np.int32(-(2**31)), GROUP)
        for at in range(0, packed.n_words * GROUP, GROUP):
            word = splat(row[unsigned(at)], GROUP)
            total = add_pair_products(total, load(lanes, at, GROUP), word)
        store(out, lane, high_halves(total))


@inline
def _bound(packed: DenseFilter, position: int, n_rows: int, out: Array) -> None:
    row, length = packed.stream.values[position * packed.n_words :], packed.n_words // packed.n_runs
    for lane in range(0, n_rows, GROUP):
        lanes, total = packed.lanes.values[lane * packed.n_words :], splat(np.int32(0), GROUP)
        for run in range(packed.n_runs):
            sums = splat(packed.stream.starts[unsigned(position * packed.n_runs + run)], GROUP)
            for at in range(run * length, (run + 1) * length):
                word = splat(row[unsigned(at)], GROUP)
                sums = add_quad_products(sums, load(lanes, at * GROUP, GROUP), word)
            total = add_sums(total, sums)
        store(out, lane, upper_bounds(packed, lane, position, total))


@subroutine
def _push_from(
    search: PackedScan, values: Array, query: int, end: int, top: TopK, cutoff: int
) -> None:
    """Push the candidates whose values reach both a cutoff and the floor, and clear those."""
    out_of_line()
    size = 0
    floor = signed(ZERO + max(top.floor[0], -1.0) * SCALE) - search.error
    least = np.uint16(max(cutoff, floor))
    for first in range(0, values.size, LANES):
        hits = at_least(load(values, first, LANES), splat(least, LANES))
        while hits:
            position = unsigned(first) + trailing_zeros(hits)
            hits &= hits - unsigned(1)
            search.batch.ids[unsigned(size)], values[position] = search.ids[position], 0
            size += search.ids[position] < end
    push_rescored(top, search.scorer, query, search.batch, size)
