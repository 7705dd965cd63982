"""Pass the few promising pairs of a tile on: to the candidate lists, or to a list of hits."""

from typing import NamedTuple

from firth.kernels.compiler.intrinsics import lock, out_of_line, trailing_zeros, unlock
from firth.kernels.compiler.jit import Array, inline, signed, subroutine, unsigned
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
    masks: Array
    """Scratch: for each row of a tile, its position and the two results of `hits`."""
    hits: Array
    """``(block, row, lanes)`` for each row with a hit."""
    n_hits: Array
    """One number, which counts on past the end of ``hits``."""


@inline
def stream_end(sides: Sides, job: Job, block: int) -> int:
    """Return where the stream stops for the block whose first lane is at position ``block``."""
    self_join = sides.lanes_query and sides.stream_queries
    return min(job.stop_row, block + LANES) if self_join else job.stop_row


@subroutine
def generate_candidates(
    tile: QuantizedTile | ExactTile, sides: Sides, sink: Sink, block: int, first: int, stop: int
) -> None:
    """Pass on the promising pairs of a tile, whose rows lie within one block."""
    masks, rules, n_rows = sink.masks, sink.rescorer.scorer.rules, 0
    filled = ~unsigned(0) >> unsigned(max(0, block + LANES - sides.lanes.ids.size))
    diagonal = first >= block and sides.lanes_query and sides.stream_queries
    for row in range(first, stop):
        for_lanes, for_row = hits(tile, sides, rules, block, row, (row - first) * LANES)
        wanted = filled & ~unsigned(1) << unsigned(row - block) if diagonal else filled
        at = unsigned(n_rows)
        masks[at, 0], masks[at, 1], masks[at, 2] = row, for_lanes & wanted, for_row & wanted
        n_rows += (for_lanes | for_row) & wanted != 0
    if n_rows and sink.lists.k:
        _offer(tile, sides, sink, block, first, n_rows, True)
        _offer(tile, sides, sink, block, first, n_rows, False)
    elif n_rows:
        _note(sink, block, n_rows)


@subroutine
def _offer(
    tile: QuantizedTile | ExactTile,
    sides: Sides,
    sink: Sink,
    block: int,
    first: int,
    n_rows: int,
    to_lanes: bool,
) -> None:
    """Put the marked pairs on the lists of the lanes, or on those of the streamed rows."""
    out_of_line()
    lists, rules, column = sink.lists, sink.rescorer.scorer.rules, 1 if to_lanes else 2
    marked = unsigned(0)
    for i in range(n_rows):
        marked |= sink.masks[i, column]
    if not marked:
        return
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
