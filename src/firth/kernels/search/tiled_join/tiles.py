"""Tiles of dot products, exact or quantized, and which of their pairs reach a floor.

A tiled join holds a block of `LANES` rows side by side and streams the rows of the other side past
it. Each streamed row gives `LANES` products, and a run of such rows a tile.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array
from firth.kernels.compiler.instructions.simd import (
    add,
    as_float32,
    at_least,
    count_at_least,
    load,
    minimum,
    multiply,
    multiply_add,
    splat,
)
from firth.kernels.compiler.jit import by_class, inline, signed, unsigned
from firth.kernels.search.scoring import Formula, Rules, apply_formula, is_linear, rounded

LANES = 64
SHUT = 2**16 - 1  # a cutoff that no quantized product reaches
MARGIN = 5e-7  # on a cosine, for the roundings of a few steps in float32
SIZE_MARGIN = 2 * MARGIN  # likewise, on a squared distance, as a share of the two sizes


class Side(NamedTuple):
    """The rows on one side of a join, by position. All arrays but ``ids`` have `LANES` to spare."""

    ids: Array
    floors: Array
    """The pruning thresholds, which are infinite unless the rows are queries."""
    factors: Array
    """Two of these turn what a tile holds, or estimates, into a scaled dot product."""
    sizes: Array


class Sides(NamedTuple):
    """The two sides of a join, and which of them holds queries.

    If both do, they are the same rows, and one meeting serves both: the later is in a lane.
    """

    lanes: Side
    stream: Side
    lanes_query: bool
    stream_queries: bool


class Quantized(NamedTuple):
    """What is known of the quantized rows on one side, by position.

    A pair's cosine is ``offset + offset + spread * spread * (value - zero) / scale``, where the
    true value lies within the smaller ``below`` and the smaller ``above`` of that in the tile.
    """

    cutoffs: Array
    """A value under a row's cutoff is of no use to it."""
    below: Array
    above: Array
    offsets: Array
    spreads: Array


class QuantizedTile(NamedTuple):
    """Cosines as 16-bit integers: ``zero + cosine * scale``, with a proven bound on the error."""

    values: Array
    zero: int
    scale: float
    plain: bool
    """Whether the score is what the tile estimates."""
    longest: float
    """The largest factor of any candidate; or 0 if the rows are centred, and have no cutoffs."""
    lanes: Quantized
    stream: Quantized
    shortest: float = 0.0
    """For a distance, a length that every candidate has at least."""


class ExactTile(NamedTuple):
    """Dot products in float64."""

    values: Array


@inline
def reached_by(values: Array, wanted: int, few: int, floor: int) -> int:
    """Bisect for a value above ``floor`` that ``wanted`` of some uint16 reach, or return that.

    It stops once only ``few`` more do. The values must fill whole blocks.
    """
    ceiling = 2**16
    while ceiling - floor > 1:
        trial, reach = (floor + ceiling) >> 1, 0
        for at in range(0, values.size, LANES):
            reach += count_at_least(load(values, at, LANES), splat(np.uint16(trial), LANES))
        if wanted <= reach <= wanted + few:
            return trial
        floor, ceiling = (trial, ceiling) if reach >= wanted else (floor, trial)
    return floor


@inline
def _signed_square(floor: float) -> float:
    wide = np.float64(floor)
    return max(wide * abs(wide), -3e38)


@inline
def _reaching(formula: Formula, sides: Sides, block: int, row: int, values: Any) -> tuple[int, int]:
    """Return a bit for each lane that reaches its own floor, and each that reaches the row's."""
    lanes, stream, at = sides.lanes, sides.stream, unsigned(row)
    factors = multiply(load(lanes.factors, block, LANES), splat(stream.factors[at], LANES))
    products = multiply(values, factors)
    lane_floors, row_floor = load(lanes.floors, block, LANES), splat(stream.floors[at], LANES)
    if formula.distance:  # square the floors, as roots are slow
        real = lanes.floors.dtype.type
        sizes = add(load(lanes.sizes, block, LANES), splat(stream.sizes[at], LANES))
        squares = multiply_add(
            add(products, products), sizes, splat(real(2 * SIZE_MARGIN - 1), LANES)
        )
        lowest = minimum(lane_floors, multiply(lane_floors, splat(real(-1), LANES)))
        products, lane_floors = (
            squares,
            multiply(multiply(lane_floors, lowest), splat(real(-1), LANES)),
        )
        row_floor = splat(real(_signed_square(stream.floors[at])), LANES)
    elif not is_linear(formula):  # multiply the floors by the denominator, as division is slow
        real, size = lanes.floors.dtype.type, stream.sizes[at]
        divisors = splat(real(formula.constant + formula.union * size), LANES)
        slope = splat(real(formula.union + formula.damping * size), LANES)
        divisors = multiply_add(divisors, slope, load(lanes.sizes, block, LANES))
        divisors = multiply_add(divisors, splat(real(-formula.union), LANES), products)
        lane_floors, row_floor = multiply(lane_floors, divisors), multiply(row_floor, divisors)
    return at_least(products, lane_floors), at_least(products, row_floor)


@inline
def _rows_over_cutoff(tile: QuantizedTile, block: int, first: int, stop: int, rows: Array) -> int:
    values, row_cutoffs, size = tile.values, tile.stream.cutoffs, 0
    lane_cutoffs = load(tile.lanes.cutoffs, block, LANES)
    for row in range(first, stop):
        cutoffs = minimum(lane_cutoffs, splat(row_cutoffs[unsigned(row)], LANES))
        rows[unsigned(size)] = row
        size += count_at_least(load(values, (row - first) * LANES, LANES), cutoffs) != 0
    return size


@inline
def _all_rows(tile: ExactTile, block: int, first: int, stop: int, rows: Array) -> int:
    for row in range(first, stop):
        rows[row - first] = row
    return max(stop - first, 0)


@inline
def _exact_hits(
    tile: ExactTile, sides: Sides, rules: Rules, block: int, row: int, at: int
) -> tuple[int, int]:
    return _reaching(rules.formula, sides, block, row, load(tile.values, at, LANES))


@inline
def _quantized_hits(
    tile: QuantizedTile, sides: Sides, rules: Rules, block: int, row: int, at: int
) -> tuple[int, int]:
    lanes, stream, other = tile.lanes, tile.stream, unsigned(row)
    values = load(tile.values, at, LANES)
    for_lanes = at_least(values, load(lanes.cutoffs, block, LANES))
    for_row = at_least(values, splat(stream.cutoffs[other], LANES))
    if tile.plain:
        return for_lanes, for_row
    highs = minimum(load(lanes.above, block, LANES), splat(stream.above[other], LANES))
    highs = add(highs, as_float32(values))
    highs = add(highs, splat(np.float32(-tile.zero), LANES))
    spread = splat(np.float32(stream.spreads[other] / tile.scale), LANES)
    offset = splat(np.float32(stream.offsets[other] + 2 * MARGIN), LANES)
    cosines = add(offset, load(lanes.offsets, block, LANES))
    cosines = multiply_add(cosines, highs, multiply(load(lanes.spreads, block, LANES), spread))
    cosines = minimum(cosines, splat(np.float32(1 + 2 * MARGIN), LANES))
    lanes_reached, row_reached = _reaching(rules.formula, sides, block, row, cosines)
    return for_lanes & lanes_reached, for_row & row_reached


@inline
def _score(sides: Sides, rules: Rules, lane: int, row: int, value: float, side: int) -> float:
    """Turn a value into a score, which errs upward if ``side`` is 1 and downward if -1."""
    lanes, stream = sides.lanes, sides.stream
    product: float = value * (np.float64(lanes.factors[lane]) * stream.factors[row])
    if is_linear(rules.formula):
        return product
    size, other_size = np.float64(lanes.sizes[lane]), np.float64(stream.sizes[row])
    product += side * rules.formula.distance * SIZE_MARGIN * (size + other_size) / 2
    return apply_formula(rules.formula, product, size, other_size)


@inline
def _exact_bounds(
    tile: ExactTile, sides: Sides, rules: Rules, lane: int, row: int, value: float
) -> tuple[float, float]:
    score = rounded(rules, _score(sides, rules, lane, row, value, 0))
    return score, score


@inline
def _quantized_bounds(
    tile: QuantizedTile, sides: Sides, rules: Rules, lane: int, row: int, value: float
) -> tuple[float, float]:
    lanes, stream = tile.lanes, tile.stream
    value, step = value - tile.zero, 1 / tile.scale
    low = (value - min(lanes.below[lane], stream.below[row])) * step
    high = (value + min(lanes.above[lane], stream.above[row])) * step
    if tile.plain:
        return low, high
    offset = np.float64(lanes.offsets[lane]) + stream.offsets[row]
    spread = np.float64(lanes.spreads[lane]) * stream.spreads[row]
    low, high = offset + spread * low - MARGIN, min(offset + spread * high, 1.0) + MARGIN
    return _score(sides, rules, lane, row, low, -1), _score(sides, rules, lane, row, high, 1)


@inline
def _follow_floor(tile: QuantizedTile, sides: Sides, rules: Rules, position: int) -> None:
    side = sides.lanes if sides.lanes_query else sides.stream
    errors = tile.lanes if sides.lanes_query else tile.stream
    cosine: float = np.float64(side.floors[position])
    if rules.formula.distance:  # take the candidate's length at which the least cosine will do
        gap = side.sizes[position] * (1 - 2 * SIZE_MARGIN) - cosine * cosine * (1 + SIZE_MARGIN)
        other = min(max(math.sqrt(max(gap, 0.0)), tile.shortest), tile.longest)
        if not other:
            return
        cosine = (gap + other * other) / (2 * other * side.factors[position])
        cosine = min(max(cosine - 2 * MARGIN, -1.0), 1.0)
    elif not tile.plain:  # find the least cosine for that score, as `Metric.least_cosine` does
        if cosine <= 0 or not tile.longest:
            return
        by_sizes = rules.formula.union != 0
        reach = (1 + cosine) / 2 if by_sizes else side.factors[position] * tile.longest
        cosine = min(cosine / reach, 1.0)
    cutoff = math.floor(tile.zero + cosine * tile.scale - errors.above[position])
    errors.cutoffs[position] = max(signed(errors.cutoffs[position]), cutoff)


@inline
def _no_cutoffs(tile: ExactTile, sides: Sides, rules: Rules, position: int) -> None:
    pass


rows_to_test = by_class({QuantizedTile: _rows_over_cutoff, ExactTile: _all_rows})
"""``rows_to_test(tile, block, first, stop, rows)`` lists the rows that may have `hits`.

It returns their number. This is all that most tiles ever see.
"""

hits = by_class({QuantizedTile: _quantized_hits, ExactTile: _exact_hits})
"""``hits(tile, sides, rules, block, row, at)`` tests `LANES` values from ``at`` on, at once.

It returns a bit for each lane that may want the row, and a bit for each that the row may want.
"""

bounds = by_class({QuantizedTile: _quantized_bounds, ExactTile: _exact_bounds})
"""``bounds(tile, sides, rules, lane, row, value)`` gives a pair's lowest and highest score."""

raise_cutoff = by_class({QuantizedTile: _follow_floor, ExactTile: _no_cutoffs})
"""``raise_cutoff(tile, sides, rules, position)`` tells a tile of a query's new floor."""
