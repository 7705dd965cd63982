"""The quantized filter for short sparse rows, such as names by their trigrams. It has no head.

One query at a time adds up its products with a strip of rows, in sums that stay in the nearest
cache, and sweeps them by vectors. There is no panel to fill and no tile to transpose.
"""

import math
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import (
    lock,
    out_of_line,
    refer,
    trailing_zeros,
    unlock,
)
from firth.kernels.compiler.instructions.simd import (
    at_least,
    count_at_least,
    load,
    minimum,
    splat,
    store,
)
from firth.kernels.compiler.jit import inline, kernel, signed, subroutine, unsigned
from firth.kernels.search.scoring import most_excluded
from firth.kernels.search.tiled_join.blocked_postings import PostingVectors, add_vectors
from firth.kernels.search.tiled_join.candidate_generation import (
    Job,
    Sink,
    add_candidate,
    flush_pending,
    note_hit,
)
from firth.kernels.search.tiled_join.tail_sums import Tails, add_tail
from firth.kernels.search.tiled_join.tiles import (
    LANES,
    QuantizedTile,
    Sides,
    bounds,
    hits,
    raise_cutoff,
    reached_by,
)


class PostingsFilter(NamedTuple):
    """The tails, and the join with its sides swapped, as here the strip lies along the vectors."""

    tails: Tails
    vectors: PostingVectors
    swapped_tile: QuantizedTile
    swapped_sides: Sides
    blocks: Array
    """Scratch for the blocks of a strip."""


@kernel
def filter_by_postings(
    join: PostingsFilter, tile: QuantizedTile, sides: Sides, job: Job, sink: Sink
) -> None:
    """Estimate the pairs of one job, and pass on the best. The tile holds one lane's sums.

    Within one strip of a self-join, each pair is met twice, and goes to the lane's list alone.
    """
    join, tile, sides, sink = refer(join), refer(tile), refer(sides), refer(sink)
    sums = tile.values[: (job.stop_row - job.first_row + LANES - 1) // LANES * LANES]
    sums[:], k = tile.zero, sink.lists.k
    for lane in range(job.first_lane, job.stop_lane):
        if join.vectors.rows.size:
            add_vectors(join.tails, lane, join.vectors, sums)
        add_tail(join.tails, lane, sums)
        mutual = k > 0 and sides.stream_queries and lane >= job.stop_row
        n_blocks = _sweep(tile, lane, job.first_row, sums, mutual, join.blocks)
        if k and n_blocks >= min(k, sums.size // LANES // 2) and not sink.lists.sizes[lane]:
            _seed_floor(tile, sides, sink, lane, job.first_row, sums)
        for at in join.blocks[:n_blocks]:
            _test_block(join, tile, sides, sink, lane, job.first_row + at, at, mutual)
            store(sums, at, splat(np.uint16(tile.zero), LANES))
    flush_pending(tile, sides, sink)


@subroutine
def _seed_floor(
    tile: QuantizedTile, sides: Sides, sink: Sink, lane: int, first: int, sums: Array
) -> None:
    """Start a query's floor from the k highest of its first sums, which keeps its list short."""
    out_of_line()
    lists, rules = sink.lists, sink.rescorer.scorer.rules
    lowest, floor = max(signed(tile.lanes.cutoffs[lane]), tile.zero), math.inf
    wanted = lists.k + most_excluded(rules, signed(lists.queries[lane]))
    value = reached_by(sums, wanted, wanted // 3, lowest)
    if value == lowest:
        return
    for block in range(0, sums.size, LANES):
        marked = at_least(load(sums, block, LANES), splat(np.uint16(value), LANES))
        while marked:
            at = unsigned(block) + trailing_zeros(marked)
            marked &= marked - unsigned(1)
            row = unsigned(first) + at
            low, _ = bounds(tile, sides, rules, unsigned(lane), row, np.float64(sums[at]))
            floor = min(floor, low)
    lock(sink.locks, lane // LANES)
    lists.floors[lane] = max(lists.floors[lane], floor)
    raise_cutoff(tile, sides, rules, lane)
    unlock(sink.locks, lane // LANES)


@inline
def _sweep(
    tile: QuantizedTile, lane: int, first: int, sums: Array, mutual: bool, blocks: Array
) -> int:
    """List the blocks that reach the lane's cutoff or, if ``mutual``, a row's. Clear the rest."""
    row_cutoffs, own = tile.stream.cutoffs, splat(tile.lanes.cutoffs[lane], LANES)
    n_blocks, blank = 0, splat(np.uint16(tile.zero), LANES)
    for at in range(0, sums.size, LANES):
        cutoffs = minimum(own, load(row_cutoffs, first + at, LANES)) if mutual else own
        if count_at_least(load(sums, at, LANES), cutoffs):
            blocks[unsigned(n_blocks)] = at
            n_blocks += 1
        else:
            store(sums, at, blank)
    return n_blocks


@inline
def _test_block(
    join: PostingsFilter,
    tile: QuantizedTile,
    sides: Sides,
    sink: Sink,
    lane: int,
    block: int,
    at: int,
    mutual: bool,
) -> None:
    """Pass on a lane's promising pairs with a block of rows, whose sums begin at ``at``."""
    rules, self_join = sink.rescorer.scorer.rules, sides.stream_queries
    end = lane if self_join and not sink.lists.k else sides.stream.ids.size
    for_rows, for_lane = hits(join.swapped_tile, join.swapped_sides, rules, block, lane, at)
    for_rows *= unsigned(mutual)
    marked = for_lane | for_rows
    while marked:
        offset = trailing_zeros(marked)
        marked &= marked - unsigned(1)
        row, value = block + signed(offset), tile.values[unsigned(at) + offset]
        if row >= end or (self_join and row == lane):
            continue
        if not sink.lists.k:
            note_hit(sink, lane, row, unsigned(1))
            continue
        add_candidate(tile, sides, sink, lane, row, value, for_lane >> offset & unsigned(1))
        add_candidate(tile, sides, sink, row, lane, value, for_rows >> offset & unsigned(1))
