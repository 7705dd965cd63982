"""The quantized filter for dense rows: estimate every cosine in 16 bits, or bound it in 8."""

from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.byte_products import add_quad_products, add_sums, saturated
from firth.kernels.compiler.instructions.intrinsics import (
    out_of_line,
    prefetch,
    refer,
    trailing_zeros,
)
from firth.kernels.compiler.instructions.simd import (
    add_pair_products,
    as_float32,
    high_halves,
    lane_sum,
    load,
    minimum,
    multiply,
    multiply_add,
    splat,
    store,
)
from firth.kernels.compiler.instructions.stored_types import load_stored
from firth.kernels.compiler.jit import inline, kernel, signed, span, subroutine, unsigned
from firth.kernels.search.dense_rows import DenseRows, prefetch_row
from firth.kernels.search.packing import GROUP, ROW_WORDS, SCALE, ZERO, Words
from firth.kernels.search.tiled_join.candidate_generation import (
    Job,
    Sink,
    flush_pending,
    generate_candidates,
    stream_end,
)
from firth.kernels.search.tiled_join.tiles import LANES, QuantizedTile, Sides, hits, rows_to_test
from firth.kernels.sums import WIDE

HIGHEST = ZERO + 2**14  # just over a cosine of 1
LINE_WORDS, FETCHED_WORDS = 16, 256  # of a row in 16 bits: in a cache line, and asked for early
STRIDE = 4  # streamed rows that share each load of the lanes


class DenseFilter(NamedTuple):
    """The packed rows of both sides."""

    lanes: Words
    stream: Words
    n_words: int
    n_runs: int
    """Bytes are summed in so many equal runs of words. It is 0 for rows in 16 bits."""


class FullRows(NamedTuple):
    """One side's rows as stored, with their lengths; and perhaps in 16 bits, by position."""

    stored: DenseRows
    lengths: Array
    words: Array


class DenseJoin(NamedTuple):
    """Both sides as packed, and what their bounds are refined from."""

    packed: DenseFilter
    lanes: FullRows
    stream: FullRows
    width: int


@kernel
def filter_dense(join: DenseJoin, tile: QuantizedTile, sides: Sides, job: Job, sink: Sink) -> None:
    """Estimate the pairs of one job, a block by a block, and pass on the best."""
    join, tile, sides, sink = refer(join), refer(tile), refer(sides), refer(sink)
    for block in range(job.first_lane, job.stop_lane, LANES):
        last = (stream_end(sides, job, block) - 1) // LANES * LANES
        for start in range(job.first_row, last + 1, LANES):
            # Rows in clusters are best met from the diagonal on, but memory is quicker forward.
            first = job.first_row + last - start if join.packed.n_runs and last == block else start
            stop = min(first + LANES, job.stop_row)
            for lane in range(0, LANES, GROUP):
                if join.packed.n_runs:
                    _bound_tile(join.packed, block + lane, first, stop, tile.values[lane:])
                else:
                    estimate_tile(join.packed, block + lane, first, stop, tile.values[lane:], LANES)
            if join.packed.n_runs and sink.lists.k:  # pairs are about to be scored in any case
                _refine(join, tile, sides, sink, block, first, stop)
            generate_candidates(tile, sides, sink, block, first, stop)
    flush_pending(tile, sides, sink)


@subroutine
def estimate_tile(
    packed: DenseFilter, lane: int, start: int, stop: int, out: Array, gap: int
) -> None:
    """The inner loop in 16 bits: write the cosines of a group of lanes with rows, ``gap`` apart."""
    out_of_line()
    lanes = packed.lanes.values[lane * packed.n_words :]
    for row in range(start, stop, STRIDE):
        rows = packed.stream.values[(row - row % GROUP) * packed.n_words + row % GROUP :]
        first = second = third = fourth = splat(np.int32(-(2**31)), GROUP)  # a cosine of 0
        for word in range(packed.n_words):
            at = word * GROUP
            panel = load(lanes, at, GROUP)
            first = add_pair_products(first, panel, splat(rows[unsigned(at)], GROUP))
            second = add_pair_products(second, panel, splat(rows[unsigned(at + 1)], GROUP))
            third = add_pair_products(third, panel, splat(rows[unsigned(at + 2)], GROUP))
            fourth = add_pair_products(fourth, panel, splat(rows[unsigned(at + 3)], GROUP))
        to = (row - start) * gap
        store(out, to, high_halves(first))
        store(out, to + gap, high_halves(second))
        store(out, to + 2 * gap, high_halves(third))
        store(out, to + 3 * gap, high_halves(fourth))


@subroutine
def _bound_tile(packed: DenseFilter, lane: int, start: int, stop: int, out: Array) -> None:
    """The inner loop in 8 bits: write upper bounds on those cosines."""
    out_of_line()
    n_words, n_runs = packed.n_words, packed.n_runs
    lanes, length = packed.lanes.values[lane * n_words :], n_words // n_runs
    for row in range(start, stop, STRIDE):
        rows, starts = packed.stream.values[row * n_words :], packed.stream.starts[row * n_runs :]
        first = second = third = fourth = splat(np.int32(0), GROUP)
        for run in range(n_runs):
            a, b = _copies(starts, run), _copies(starts, n_runs + run)
            c, d = _copies(starts, 2 * n_runs + run), _copies(starts, 3 * n_runs + run)
            for word in range(run * length, (run + 1) * length):
                panel = load(lanes, word * GROUP, GROUP)
                a = add_quad_products(a, panel, _copies(rows, word))
                b = add_quad_products(b, panel, _copies(rows, n_words + word))
                c = add_quad_products(c, panel, _copies(rows, 2 * n_words + word))
                d = add_quad_products(d, panel, _copies(rows, 3 * n_words + word))
            first, second = add_sums(first, a), add_sums(second, b)
            third, fourth = add_sums(third, c), add_sums(fourth, d)
        to = (row - start) * LANES
        store(out, to, upper_bounds(packed, lane, row, first))
        store(out, to + LANES, upper_bounds(packed, lane, row + 1, second))
        store(out, to + 2 * LANES, upper_bounds(packed, lane, row + 2, third))
        store(out, to + 3 * LANES, upper_bounds(packed, lane, row + 3, fourth))


@inline
def _copies(values: Array, at: int) -> Any:
    return splat(values[unsigned(at)], GROUP)


@inline
def upper_bounds(packed: DenseFilter, lane: int, row: int, products: Any) -> Any:
    """Turn a row's products of bytes with a group of lanes into values no lower than the true."""
    lanes, stream, at = packed.lanes, packed.stream, unsigned(row)
    base = splat(np.float32(ZERO + 2), GROUP)  # 2 covers the roundings here
    slacks = multiply_add(base, load(lanes.slacks, lane, GROUP), splat(stream.slacks[at], GROUP))
    scaled = multiply(as_float32(products), load(lanes.steps, lane, GROUP))
    bounds = multiply_add(slacks, scaled, splat(stream.steps[at], GROUP))
    return minimum(saturated(bounds), splat(np.uint16(HIGHEST), GROUP))


@subroutine
def _refine(
    join: DenseJoin,
    tile: QuantizedTile,
    sides: Sides,
    sink: Sink,
    block: int,
    first: int,
    stop: int,
) -> None:
    """Replace the upper bounds that reach a floor by estimates in 16 bits, or the true values.

    Floors only rise, so the other bounds will fail the same test again.
    """
    out_of_line()
    masks, rules, n_rows = sink.masks, sink.rescorer.scorer.rules, 0
    filled = ~unsigned(0) >> unsigned(max(0, block + LANES - sides.lanes.ids.size))
    diagonal = first >= block and sides.lanes_query and sides.stream_queries
    n_words = join.stream.words.size // sides.stream.ids.size
    for i in span(0, rows_to_test(tile, block, first, stop, sink.rows)):
        row = sink.rows[i]
        for_lanes, for_row = hits(tile, sides, rules, block, row, (row - first) * LANES)
        wanted = filled & ~unsigned(1) << unsigned(row - block) if diagonal else filled
        if wanted & (for_lanes | for_row):
            masks[n_rows, 0], masks[n_rows, 1] = row, wanted & (for_lanes | for_row)
            for word in range(0, min(n_words, FETCHED_WORDS), LINE_WORDS):
                prefetch(join.stream.words, row * n_words + word)
            if not n_words:
                prefetch_row(join.stream.stored, signed(sides.stream.ids[row]))
            n_rows += 1
    for i in span(0, n_rows):
        row, marked = signed(masks[i, 0]), masks[i, 1]
        while marked:
            lane = block + signed(trailing_zeros(marked))
            marked &= marked - unsigned(1)
            sink.rescorer.work[0] += 1
            if n_words:
                value = _from_words(join, lane * n_words, row * n_words, n_words)
            else:
                value = _from_stored(join, tile, sides, lane, row)
            tile.values[(row - first) * LANES + lane - block] = ZERO + value


@inline
def _from_words(join: DenseJoin, lane_start: int, row_start: int, n_words: int) -> float:
    """Return a cosine times `SCALE`, with the errors of `estimate_tile`."""
    sums = splat(np.int32(0), ROW_WORDS)
    for word in range(0, n_words, ROW_WORDS):
        left = load(join.lanes.words, lane_start + word, ROW_WORDS)
        sums = add_pair_products(sums, left, load(join.stream.words, row_start + word, ROW_WORDS))
    total: float = lane_sum(as_float32(sums))
    return total / 2**16


@inline
def _from_stored(join: DenseJoin, tile: QuantizedTile, sides: Sides, lane: int, row: int) -> float:
    """Return a cosine times `SCALE`, from the rows as they are stored."""
    one, other = signed(sides.lanes.ids[lane]), signed(sides.stream.ids[row])
    cosine = _dot(join.lanes.stored, one, join.stream.stored, other, join.width)
    cosine /= join.lanes.lengths[one] * join.stream.lengths[other]
    if not tile.plain and not tile.longest:  # the rows are centred
        cosine -= np.float64(tile.lanes.offsets[lane]) + tile.stream.offsets[row]
        cosine /= np.float64(tile.lanes.spreads[lane]) * tile.stream.spreads[row] + 1e-30
    return max(-1.0, min(cosine, 1.0)) * SCALE


@inline
def _dot(left: DenseRows, lane: int, right: DenseRows, row: int, width: int) -> float:
    """Return the product of two rows as they are stored. Most meet too few others to be widened."""
    at, sums = 0, splat(0.0, WIDE)
    while at + WIDE <= width:
        values = load_stored(left.raw, left.code, lane * width + at, WIDE)
        sums = multiply_add(
            sums, values, load_stored(right.raw, right.code, row * width + at, WIDE)
        )
        at += WIDE
    total: float = lane_sum(sums)
    for rest in range(at, width):
        value = lane_sum(load_stored(left.raw, left.code, lane * width + rest, 1))
        total += value * lane_sum(load_stored(right.raw, right.code, row * width + rest, 1))
    return total
