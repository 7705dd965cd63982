"""Pick, from the levels that a screen reports, the few pairs that deserve an exact score.

A screen holds a block of `LANES` rows side by side and streams the rows of the other side past it.
It hands their levels, `LANES` a row, to `generate_candidates`, which passes them on to one of two sinks.
"""

from typing import NamedTuple

from firth.kernels.compiler.intrinsics import trailing_zeros
from firth.kernels.compiler.jit import Array, by_class, inline, signed, subroutine, unsigned
from firth.kernels.compiler.simd import at_least, load, minimum, splat
from firth.kernels.search.candidate_lists import CandidateLists, Rescorer, Side, make_room, offer

LANES = 64


class Sides(NamedTuple):
    """The two sides of a screen, and which of them holds queries.

    If both do, they are the same rows, and each pair is met once: with the later row in a lane.
    """

    lanes: Side
    stream: Side
    lanes_ask: bool
    stream_asks: bool


class Job(NamedTuple):
    """A rectangle of pairs, by position on each side. Both ranges begin where a block does."""

    first_lane: int
    stop_lane: int
    first_row: int
    stop_row: int


class TopSink(NamedTuple):
    """Offers pairs to the shortlists."""

    lists: CandidateLists
    rescorer: Rescorer


class PairSink(NamedTuple):
    """Notes ``(block, row, lanes)`` for each row with a hit. ``size[0]`` counts on past the end."""

    hits: Array
    size: Array


@inline
def stream_end(sides: Sides, job: Job, block: int) -> int:
    """Return where the stream stops for the block whose first lane is at position ``block``."""
    self_join = sides.lanes_ask and sides.stream_asks
    return min(job.stop_row, block + LANES) if self_join else job.stop_row


@inline
def _hits(sides: Sides, block: int, row: int, levels: Array, at: int) -> int:
    """Return a bit for each lane whose level, from ``levels[at]`` on, clears either row's gate."""
    own_gate = splat(sides.stream.cutoffs[unsigned(row)], LANES)
    cutoffs = minimum(load(sides.lanes.cutoffs, block, LANES), own_gate)
    hits: int = at_least(load(levels, at, LANES), cutoffs)
    if hits:
        hits &= ~unsigned(0) >> unsigned(max(0, block + LANES - sides.lanes.ids.size))
        if row >= block and sides.lanes_ask and sides.stream_asks:
            hits &= ~unsigned(1) << unsigned(row - block)
    return hits


@subroutine
def _offer_pairs(
    sink: TopSink, sides: Sides, block: int, first: int, stop: int, levels: Array
) -> None:
    lanes, stream, excluded = sides.lanes, sides.stream, sink.rescorer.scorer.rules.excluded
    for row in range(first, stop):
        at, other = (row - first) * LANES, unsigned(row)
        hits = _hits(sides, block, row, levels, at)
        while hits:
            level = signed(levels[unsigned(at) + trailing_zeros(hits)])
            lane = unsigned(block) + trailing_zeros(hits)
            hits &= hits - unsigned(1)
            low = level - min(lanes.below[lane], stream.below[other])
            high = level + min(lanes.above[lane], stream.above[other])
            lane_id, row_id = signed(lanes.ids[lane]), signed(stream.ids[other])
            wanted = level >= lanes.cutoffs[lane] and excluded[unsigned(lane_id)] != row_id
            if wanted and offer(sink.lists, signed(lane), row_id, low, high):
                make_room(sink.lists, sink.rescorer, signed(lane))
            wanted = level >= stream.cutoffs[other] and excluded[unsigned(row_id)] != lane_id
            if wanted and offer(sink.lists, row, lane_id, low, high):
                make_room(sink.lists, sink.rescorer, row)


@subroutine
def _note_pairs(
    sink: PairSink, sides: Sides, block: int, first: int, stop: int, levels: Array
) -> None:
    for row in range(first, stop):
        hits, at = _hits(sides, block, row, levels, (row - first) * LANES), sink.size[0]
        if hits and at < sink.hits.shape[0]:
            sink.hits[at, 0], sink.hits[at, 1], sink.hits[at, 2] = block, row, signed(hits)
        sink.size[0] += hits != 0


generate_candidates = by_class({TopSink: _offer_pairs, PairSink: _note_pairs})
"""``generate_candidates(sink, sides, block, first, stop, levels)`` passes on the hits of a run of rows."""
