"""Pass the few promising pairs of a tile on: to the candidate lists, or to a list of hits."""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import lock, out_of_line, trailing_zeros, unlock
from firth.kernels.compiler.jit import inline, signed, span, subroutine, unsigned
from firth.kernels.search.scoring import is_excluded
from firth.kernels.search.tiled_join.candidate_lists import (
    CandidateLists,
    Rescorer,
    append,
    make_room,
    prefetch_end,
)
from firth.kernels.search.tiled_join.tiles import (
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
    """A rectangle of pairs, by position on each side. Its rows begin where a block does.

    So do its lanes, unless the kernel takes them one by one.
    """

    first_lane: int
    stop_lane: int
    first_row: int
    stop_row: int


class Pending(NamedTuple):
    """Pairs that wait to be put on their lists together, so that their cache misses overlap."""

    positions: Array
    """The query's."""
    others: Array
    """The candidate's position, and then its row."""
    lows: Array
    """At first, the value in the tile."""
    highs: Array
    size: Array
    """One number."""


class Sink(NamedTuple):
    """Where one thread's promising pairs go: into ``lists`` if they have a k, or else ``hits``."""

    lists: CandidateLists
    locks: Array
    """One for the lists of each block."""
    rescorer: Rescorer
    pending: Pending
    rows: Array
    """Scratch for the rows of a tile."""
    masks: Array
    """Scratch: for each of those, its position and the two results of `hits`."""
    hits: Array
    """``(first lane, row, a bit for each lane from that one on)`` for each row with a hit."""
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
    for i in span(0, n_tested):
        row = sink.rows[i]
        for_lanes, for_row = hits(tile, sides, rules, block, row, (row - first) * LANES)
        wanted = filled & ~unsigned(1) << unsigned(row - block) if diagonal else filled
        for_lanes, for_row, at = for_lanes & wanted, for_row & wanted, unsigned(n_rows)
        masks[at, 0], masks[at, 1], masks[at, 2] = row, for_lanes, for_row
        n_rows += for_lanes | for_row != 0
    if not sink.lists.k:
        for i in range(n_rows):
            note_hit(sink, block, signed(masks[i, 0]), masks[i, 1] | masks[i, 2])
        return
    for column in (1, 2):  # one side after the other, since each side's lists share a lock
        for i in range(n_rows):
            row, marked = signed(masks[i, 0]), masks[i, column]
            while marked:
                offset = signed(trailing_zeros(marked))
                marked &= marked - unsigned(1)
                value = tile.values[unsigned((row - first) * LANES + offset)]
                query, other = (block + offset, row) if column == 1 else (row, block + offset)
                add_candidate(tile, sides, sink, query, other, value, unsigned(1))


@inline
def add_candidate(
    tile: QuantizedTile | ExactTile,
    sides: Sides,
    sink: Sink,
    query: int,
    other: int,
    value: float,
    wanted: int,
) -> None:
    """Send a pair, by its positions, to the query's list if ``wanted`` is 1, and drop it if 0.

    It is written either way, which saves a branch. A job must end with `flush_pending`.
    """
    pending, slot = sink.pending, unsigned(sink.pending.size[0])
    pending.positions[slot], pending.others[slot], pending.lows[slot] = query, other, value
    pending.size[0] += signed(wanted)
    if pending.size[0] == pending.positions.size:
        flush_pending(tile, sides, sink)


@subroutine
def flush_pending(tile: QuantizedTile | ExactTile, sides: Sides, sink: Sink) -> None:
    """Put the pending pairs on their lists, with the bounds on their scores."""
    out_of_line()
    lists, pending, rules = sink.lists, sink.pending, sink.rescorer.scorer.rules
    size, pending.size[0] = pending.size[0], 0
    if not size:
        return
    ids = sides.stream.ids if sides.lanes_query else sides.lanes.ids
    for slot in span(0, size):
        own, other = unsigned(pending.positions[slot]), unsigned(pending.others[slot])
        prefetch_end(lists, signed(own))
        lane, row = (own, other) if sides.lanes_query else (other, own)
        pending.lows[slot], pending.highs[slot] = bounds(
            tile, sides, rules, lane, row, pending.lows[slot]
        )
        pending.others[slot] = ids[other]
    guard = pending.positions[0] // LANES
    lock(sink.locks, guard)
    for slot in span(0, size):
        position, candidate = signed(pending.positions[slot]), signed(pending.others[slot])
        if position // LANES != guard:
            unlock(sink.locks, guard)
            guard = position // LANES
            lock(sink.locks, guard)
        query, high = signed(lists.queries[unsigned(position)]), pending.highs[slot]
        if high < lists.floors[unsigned(position)] or is_excluded(rules, query, candidate):
            continue
        if append(lists, position, candidate, pending.lows[slot], high):
            make_room(lists, sink.rescorer, position)
            raise_cutoff(tile, sides, rules, position)
    unlock(sink.locks, guard)


@inline
def note_hit(sink: Sink, block: int, row: int, lanes: int) -> None:
    """List a row's hits in a block, if there is room, and count them in any case."""
    at = sink.n_hits[0]
    if at < sink.hits.shape[0]:
        sink.hits[at, 0], sink.hits[at, 1], sink.hits[at, 2] = block, row, signed(lanes)
    sink.n_hits[0] = at + 1
