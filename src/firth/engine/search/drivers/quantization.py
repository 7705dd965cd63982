"""How the quantized filters stand for cosines in 16 bits, and the bounds on their errors."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.matrices import aligned_zeros
from firth.engine.core.threads import per_thread
from firth.engine.search.drivers.head_tail import (
    ColumnLayout,
    Tuning,
    split_sides,
    strip_indexer,
    strips_fit,
)
from firth.engine.search.drivers.tiled_join import listing_cost, padded
from firth.engine.search.request import Request
from firth.kernels.csr import Csr
from firth.kernels.search.tiled_join.candidate_generation import Job
from firth.kernels.search.tiled_join.head_tail import Split
from firth.kernels.search.tiled_join.tail_sums import LONG_STEP, QUEUE, STEP, Tails
from firth.kernels.search.tiled_join.tiles import SHUT, Quantized, QuantizedTile, Sides

SAFE_RANGE = 1e12  # the product of two such factors, and its inverse, are exact enough in float32
LONGEST_SIGNED = 15_000  # nonzeros; the rounding errors of two longer rows could wrap a sum around
LONGEST_ROUNDED_UP = 30_000  # nonzeros; longer rows would need over half the steps as headroom
RESCORE_COST, RESCORED_VALUE_COST = 40, 0.45  # nanoseconds


class Scheme(NamedTuple):
    """Rows get the length ``unit``, and a cosine stands at ``zero + cosine * scale``."""

    unit: int
    zero: int
    dtype: type[np.generic]

    @property
    def scale(self) -> float:
        return self.unit**2 / 2**16

    def under(self, cosine: float) -> int:
        """Return a value below that of a cosine."""
        return max(0, math.floor(self.zero + cosine * self.scale) - 1)


SIGNED = Scheme(2**15 - 1, 2**15, np.int16)
UNSIGNED = Scheme(2**16 - 2, 0, np.uint16)  # so that no value reaches `SHUT`


class QuantizedRows(NamedTuple):
    """The sparse rows of both sides, quantized and split."""

    sides: Sides
    lanes: Split
    stream: Split
    tile: QuantizedTile
    """It lacks only its values, which are each thread's own."""
    rounds_up: bool
    """Whether the products in the tail are rounded up. Those in the head never are."""
    underflows: bool
    """Whether a product in the tail may round to 0."""

    @property
    def errors(self) -> Array:
        """The width of each query's bounds."""
        widths: Array = self.tile.lanes.below + self.tile.lanes.above
        return widths

    def new_tile(self, size: int) -> QuantizedTile:
        return self.tile._replace(values=aligned_zeros(size, np.uint16))


def can_quantize(request: Request, tuning: Tuning) -> bool:
    """Tell whether a sparse filter's bounds hold."""
    could_wrap = request.signed and _most_products(request) > LONGEST_SIGNED
    return not could_wrap and fits_float32(request) and strips_fit(request, tuning)


def _most_products(request: Request) -> int:
    """A pair has no more products than its shorter row, so one long row does no harm."""
    lengths = np.diff(request.queries.matrix.csr.indptr)
    if not request.self_join:
        return int(min(lengths.max(), np.diff(request.candidates.matrix.csr.indptr).max()))
    lengths[lengths.argmax()] = 0
    return int(lengths.max())


def filter_cost(request: Request, layout: ColumnLayout) -> float:
    """Estimate the time of a sparse filter, with its candidate lists and their rescoring."""
    candidates = request.candidates
    rescored = request.queries.n_rows * min(1.5 * request.k + 3, candidates.n_rows)
    rescoring = rescored * (RESCORE_COST + RESCORED_VALUE_COST * candidates.typical_nonzeros)
    return layout.cost + listing_cost(request) / 2 + rescoring  # loose bounds lengthen lists


def shortest_candidate(request: Request) -> float:
    """Return the ``shortest`` of a tile."""
    return request.candidates.shortest if request.metric.is_distance else 0.0


def fits_float32(request: Request) -> bool:
    """Tell whether bounds on the scores can be worked out in float32."""
    if request.metric.is_cosine:
        return True
    lengths = [side.lengths[side.live] for side in (request.queries, request.candidates)]
    inside = all(each.min() > 1 / SAFE_RANGE and each.max() < SAFE_RANGE for each in lengths)
    return inside and request.metric.shrink < SAFE_RANGE


def quantized(
    below: Array, above: Array, cutoffs: Array | None, centring: tuple[Array, Array] | None = None
) -> Quantized:
    """Describe one side's rows. Those without ``cutoffs`` are not queries."""
    offsets, spreads = centring or (np.zeros(len(above)), np.ones(len(above)))
    first = np.full(len(above), SHUT) if cutoffs is None else np.maximum(cutoffs, 0)
    columns = (padded(each, 0, np.float32) for each in (below, above, offsets, spreads))
    return Quantized(padded(first, SHUT, np.uint16), *columns)


def quantize(request: Request, layout: ColumnLayout) -> QuantizedRows:
    """Split the sparse rows of both sides, and round them."""
    scheme, most = SIGNED if request.signed else UNSIGNED, _most_products(request)
    rounds_up = not layout.n_blocked and most <= LONGEST_ROUNDED_UP
    if rounds_up and not request.signed:  # so that the scale is lower by a step for each product
        scheme = scheme._replace(unit=math.isqrt(scheme.unit**2 - (most << 16)))
    sides, lanes, stream = split_sides(request, layout, scheme.unit, scheme.dtype)
    of_queries = _errors(request, scheme, lanes, stream.head, rounds_up)
    other = of_queries if request.self_join else _errors(request, scheme, stream, None, rounds_up)
    longest = float(request.candidates.reaches.max())
    described = scheme.zero, scheme.scale, request.metric.is_cosine, longest, of_queries, other
    tile = QuantizedTile(np.empty(0, np.uint16), *described, shortest_candidate(request))
    smallest = (int(side.tail.data.min(initial=scheme.unit)) for side in (lanes, stream))
    underflows = not (request.signed or rounds_up) and math.prod(smallest) < 2**16
    return QuantizedRows(sides, lanes, stream, tile, rounds_up, underflows)


def tails_of(rows: QuantizedRows, layout: ColumnLayout) -> Callable[[Job], Tails]:
    """Return a function that gives a thread what it needs to add up the tails of a job."""
    index, tail = strip_indexer(rows.stream, layout, np.uint16), rows.lanes.tail
    rounding = np.tile(np.array([rows.rounds_up, 0], np.uint16), STEP)

    @per_thread
    def scratch() -> tuple[Array, Array, Array]:
        queue = np.empty(QUEUE + LONG_STEP, np.uint32)
        return np.empty(np.diff(tail.indptr).max(), np.int64), queue.view(np.uint16), queue

    return lambda job: Tails(tail, index(job), rows.underflows, rounding, *scratch())


def _errors(
    request: Request, scheme: Scheme, rows: Split, opposite: Csr | None, rounds_up: bool
) -> Quantized:
    """Bound each row's errors and, given the heads that it will meet, set its first cutoff.

    Cutting the values moves the sum by less than the sum of both rows' values, which for unit rows
    of n nonzeros is at most 2 root n; and only down, if none is negative. A product is cut by less
    than a step or, if 1 is added to it, raised by at most a step. A pair has no more products of
    either kind than either row has nonzeros in the columns where they arise.

    Few of those products exist. So rounding up keeps the upper bound near the true score, and it
    is that bound which decides whether a pair is rescored.
    """
    sizes = np.diff(rows.head.indptr + rows.tail.indptr)
    drift = np.ceil(2 * np.sqrt(sizes)).astype(np.int64) + 2
    raised = np.diff(rows.tail.indptr) * rounds_up
    below, above = raised + (drift if request.signed else 2), sizes - raised + drift
    if opposite is None:
        return quantized(below, above, None)
    cutoffs = scheme.under(request.least_cosine) - above
    if not request.signed and request.least > 0:
        cutoffs = np.maximum(cutoffs, _every_overlap_shows(rows.head, opposite))
    return quantized(below, above, cutoffs)


def _every_overlap_shows(head: Csr, opposite: Csr) -> Array:
    """Tell, for each row, whether all its products reach a step, so that a sum of 0 means 0."""
    smallest = np.full(len(head.indptr) - 1, 2**16)
    filled = np.diff(head.indptr) > 0
    smallest[filled] = np.minimum.reduceat(head.data, head.indptr[:-1][filled])
    shows: Array = smallest * int(opposite.data.min(initial=UNSIGNED.unit)) >= 2**16
    return shows | ~filled
