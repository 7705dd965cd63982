"""Search packed dense rows for one query at a time: estimate its cosines, and rescore the best.

This is the dense filter without candidate lists, which few queries or few rows would not repay.
"""

from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.intrinsics import trailing_zeros
from firth.kernels.compiler.jit import signed, subroutine, unsigned
from firth.kernels.compiler.simd import add_pair_products, at_least, high_halves, load, splat, store
from firth.kernels.search.plans.dense_filter import GROUP, UNIT, DenseFilter
from firth.kernels.search.scoring import DenseScorer, most_excluded
from firth.kernels.search.selection import Entries
from firth.kernels.search.tiled_join.tiles import LANES, reached_by
from firth.kernels.search.top_k import TopK, push_rescored


class PackedScan(NamedTuple):
    """The candidates in the lanes, the queries in the stream, and one thread's scratch."""

    scorer: DenseScorer
    packed: DenseFilter
    ids: Array
    """The candidate at each position."""
    positions: Array
    """The position of each query that takes part."""
    error: int
    """The most by which a quantized cosine can be off."""
    values: Array
    """A uint16 for each position, in whole blocks."""
    batch: Entries
    """Room for every candidate."""


@subroutine
def find_in_packed(search: PackedScan, query: int, end: int, top: TopK) -> None:
    """Push the candidates before ``end`` whose estimates come close enough to the k-th best."""
    packed, values, rules = search.packed, search.values, search.scorer.rules
    position, n_rows = search.positions[query], search.ids.size
    row = packed.stream[(position - position % GROUP) * packed.n_pairs + position % GROUP :]
    for lane in range(0, n_rows, GROUP):
        lanes, total = packed.lanes[lane * packed.n_pairs :], splat(np.int32(-(2**31)), GROUP)
        for at in range(0, packed.n_pairs * GROUP, GROUP):
            total = add_pair_products(
                total, load(lanes, at, GROUP), splat(row[unsigned(at)], GROUP)
            )
        store(values, lane, high_halves(total))
    values[n_rows:] = 0

    floor = reached_by(values, top.k + most_excluded(rules, query), 1, 0)
    least = signed(2**15 + rules.least * (UNIT**2 / 2**16))
    cutoff, size = np.uint16(max(max(floor - search.error, least) - search.error, 1)), 0
    for first in range(0, values.size, LANES):
        hits = at_least(load(values, first, LANES), splat(cutoff, LANES))
        while hits:
            candidate = search.ids[unsigned(first) + trailing_zeros(hits)]
            hits &= hits - unsigned(1)
            search.batch.ids[unsigned(size)] = candidate
            size += candidate < end
    push_rescored(top, search.scorer, query, search.batch, size)
