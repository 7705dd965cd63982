"""Pass the few promising pairs of a tile on: to the candidate lists, or to a list of hits."""

from typing import NamedTuple

from firth.kernels.compiler.intrinsics import lock, out_of_line, trailing_zeros, unlock
from firth.kernels.compiler.jit import Array, inline, signed, span, subroutine, unsigned
from firth.kernels.search.candidate_lists import CandidateLists, Rescorer, append, make_room
from firth.kernels.search.scoring import is_excluded
from firth.kernels.search.tiles import (
    LANES,
    ExactTile,
    QuantizedTile,
    Sides,
    bounds,
    hits,
    raise_cutoff,
    rows_to_test,
)


class Job(NamedTuple):
    """A rectangle of pairs, by position on each side. Both ranges begin where a block does."""

    first_lane: int
    stop_lane: int
    first_row: int
    stop_row: int


class Sink(NamedTuple):
    """Where one thread's promising pairs go: into ``lists`` if they have a k, or else ``hits``."""

    lists: CandidateLists
    locks: Array
    """One for the lists of each block."""
    rescorer: Rescorer
    rows: Array
    """Scratch for the rows of a tile."""
    masks: Array
    """Scratch: for each of those, its position and the two results of `hits`."""
    hits: Array
    """``(block, row, lanes)`` for each row with a hit."""
    n_hits: Array
    """One number, which counts on past the end of ``hits``."""


@inline
def stream_end(sides: Sides, job: Job, block: int) -> int:
    """Return where the stream stops for the block whose first lane is at position ``block``."""
    self_join = sides.lanes_query and sides.stream_queries
    return min(job.stop_row, block + LANES) if self_join else job.stop_row


@inline
def generate_candidates(
    tile: QuantizedTile | ExactTile, sides: Sides, sink: Sink, block: int, first: int, stop: int
) -> None:
    """Pass on the promising pairs of a tile, whose rows lie within one block."""
    n_rows = rows_to_test(tile, block, first, stop, sink.rows)
    if n_rows:
        _test_rows(tile, sides, sink, block, first, n_rows)


@subroutine
def _test_rows(
    tile: QuantizedTile | ExactTile, sides: Sides, sink: Sink, block: int, first: int, n_tested: int
) -> None:
    out_of_line()
    masks, rules, n_rows = sink.masks, sink.rescorer.scorer.rules, 0
    filled = ~unsigned(0) >> unsigned(max(0, block + LANES - sides.lanes.ids.size))
    diagonal = first >= block and sides.lanes_query and sides.stream_queries
    any_lane = any_row = unsigned(0)
    for i in span(0, n_tested):
        row = sink.rows[i]
        for_lanes, for_row = hits(tile, sides, rules, block, row, (row - first) * LANES)
        wanted = filled & ~unsigned(1) << unsigned(row - block) if diagonal else filled
        for_lanes, for_row, at = for_lanes & wanted, for_row & wanted, unsigned(n_rows)
        masks[at, 0], masks[at, 1], masks[at, 2] = row, for_lanes, for_row
        n_rows += for_lanes | for_row != 0
        any_lane, any_row = any_lane | for_lanes, any_row | for_row
    if not sink.lists.k:
        _note(sink, block, n_rows)
        return
    for column in (1, 2):
        if any_lane if column == 1 else any_row:
            _offer(tile, sides, sink, block, first, n_rows, column)


@inline
def _offer(
    tile: QuantizedTile | ExactTile,
    sides: Sides,
    sink: Sink,
    block: int,
    first: int,
    n_rows: int,
    column: int,
) -> None:
    """Put the pairs in a column of the masks on their lists: the lanes' or the streamed rows'."""
    lists, rules, to_lanes = sink.lists, sink.rescorer.scorer.rules, column == 1
    guard = (block if to_lanes else first) // LANES
    lock(sink.locks, guard)
    for i in range(n_rows):
        row, marked = sink.masks[i, 0], sink.masks[i, column]
        while marked:
            lane = unsigned(block) + trailing_zeros(marked)
            at = (row - unsigned(first)) * unsigned(LANES) + trailing_zeros(marked)
            marked &= marked - unsigned(1)
            low, high = bounds(tile, sides, rules, lane, row, at)
            position = signed(lane if to_lanes else row)
            candidate = signed(sides.stream.ids[row] if to_lanes else sides.lanes.ids[lane])
            query = signed(lists.queries[unsigned(position)])
            if high < lists.floors[unsigned(position)] or is_excluded(rules, query, candidate):
                continue
            if append(lists, position, candidate, low, high):
                make_room(lists, sink.rescorer, position)
                raise_cutoff(tile, to_lanes, position, lists.floors[position])
    unlock(sink.locks, guard)


@inline
def _note(sink: Sink, block: int, n_rows: int) -> None:
    for i in range(min(n_rows, sink.hits.shape[0] - sink.n_hits[0])):
        hit = sink.hits[sink.n_hits[0] + i]
        hit[0], hit[1], hit[2] = (
            block,
            sink.masks[i, 0],
            signed(sink.masks[i, 1] | sink.masks[i, 2]),
        )
    sink.n_hits[0] += n_rows
