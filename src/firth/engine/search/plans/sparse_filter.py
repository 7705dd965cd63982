"""Prepare the two quantized filters for sparse rows: bounds on their errors, and their scratch."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.matrices import aligned_zeros
from firth.engine.core.threads import per_thread
from firth.engine.search.drivers.head_tail import (
    Layout,
    block_costs,
    once_for_strip,
    split_sides,
    strip_indexer,
    strip_rows,
)
from firth.engine.search.drivers.quantization import SIGNED, UNSIGNED, Scheme, quantized
from firth.engine.search.drivers.tiled_join import Join
from firth.engine.search.request import Request
from firth.kernels.csr import Csr
from firth.kernels.search.plans.postings_filter import PostingsFilter, filter_by_postings
from firth.kernels.search.plans.sparse_filter import RUN, SparseFilter, filter_sparse
from firth.kernels.search.tiled_join.blocked_postings import (
    LISTED,
    WIDTH,
    PostingVectors,
    block_postings,
)
from firth.kernels.search.tiled_join.candidate_generation import Job, Sink
from firth.kernels.search.tiled_join.head_tail import Split
from firth.kernels.search.tiled_join.tail_sums import LONG_STEP, QUEUE, Tails
from firth.kernels.search.tiled_join.tiles import LANES, Quantized, QuantizedTile, Sides


class _Rows(NamedTuple):
    """Both sides, quantized and split."""

    sides: Sides
    lanes: Split
    stream: Split
    tile: QuantizedTile
    """It lacks only its values, which are each thread's own."""
    faint: bool
    """Whether a product in the tail may round to 0."""

    def tile_of(self, size: int) -> QuantizedTile:
        return self.tile._replace(values=aligned_zeros(size, np.uint16))

    def join(self, kernel: Callable[[Job, Sink], None], layout: Layout) -> Join:
        costs = block_costs(self.lanes, self.stream, layout)
        return Join(
            kernel, self.sides, self.tile.lanes.above, strip_rows(layout, self.stream), costs
        )


def prepare_sparse_filter(request: Request, layout: Layout) -> Join:
    """Return the join that multiplies heads against a panel, and tails through postings."""
    rows = _quantize(request, layout)
    tails, tile = (
        once_for_strip(_tails_of(rows, layout)),
        per_thread(lambda: rows.tile_of(RUN * LANES)),
    )
    panel = per_thread(lambda: aligned_zeros(layout.n_head * LANES, rows.lanes.head.data.dtype))
    stride = strip_rows(layout, rows.stream) + RUN  # a run more staggers the lanes
    sums = per_thread(lambda: aligned_zeros(stride * LANES, np.uint16))

    def kernel(job: Job, sink: Sink) -> None:
        join = SparseFilter(rows.lanes.head, rows.stream.head, tails(job), panel(), sums())
        filter_sparse(join, tile(), rows.sides, job, sink)

    return rows.join(kernel, layout)


def prepare_postings_filter(request: Request, layout: Layout) -> Join:
    """Return the join that goes through postings alone."""
    rows = _quantize(request, layout)
    sides, tails_of, n_rows = rows.sides, _tails_of(rows, layout), strip_rows(layout, rows.stream)
    swapped = Sides(sides.stream, sides.lanes, sides.stream_queries, sides.lanes_query)
    tile = per_thread(lambda: rows.tile_of(n_rows))

    @per_thread
    def vectors() -> PostingVectors:
        most = layout.n_blocked * n_rows // WIDTH
        return PostingVectors(
            np.empty(layout.n_blocked + 1, np.uint32),
            np.empty(most, np.uint16),
            aligned_zeros(most * WIDTH, rows.stream.tail.data.dtype),
            np.empty(most + LISTED, np.uint32),
            np.arange(LISTED, dtype=np.uint32),
        )

    @once_for_strip
    def join(job: Job) -> PostingsFilter:
        tails = tails_of(job)
        block_postings(tails.strip, rows.faint, vectors())
        across = tile()._replace(lanes=rows.tile.stream, stream=rows.tile.lanes)
        return PostingsFilter(
            tails, vectors(), across, swapped, np.empty(n_rows // LANES, np.int32)
        )

    def kernel(job: Job, sink: Sink) -> None:
        filter_by_postings(join(job), tile(), sides, job, sink)

    return rows.join(kernel, layout)


def _quantize(request: Request, layout: Layout) -> _Rows:
    scheme = SIGNED if request.signed else UNSIGNED
    sides, lanes, stream = split_sides(request, layout, scheme)
    of_queries = _errors(request, scheme, lanes, stream.head)
    other = of_queries if request.self_join else _errors(request, scheme, stream, None)
    longest = float(request.candidates.reaches.max())
    described = scheme.zero, scheme.scale, request.metric.is_cosine, longest, of_queries, other
    tile = QuantizedTile(np.empty(0, np.uint16), *described)
    smallest = (int(side.tail.data.min(initial=scheme.unit)) for side in (lanes, stream))
    return _Rows(sides, lanes, stream, tile, not request.signed and math.prod(smallest) < 2**16)


def _tails_of(rows: _Rows, layout: Layout) -> Callable[[Job], Tails]:
    """Return a function that gives a thread what it needs to add up the tails of a job."""
    index, tail = strip_indexer(rows.stream, layout, np.uint16), rows.lanes.tail

    @per_thread
    def scratch() -> tuple[Array, Array, Array]:
        queue = np.empty(QUEUE + LONG_STEP, np.uint32)
        return np.empty(np.diff(tail.indptr).max(), np.int64), queue.view(np.uint16), queue

    return lambda job: Tails(tail, index(job), rows.faint, *scratch())


def _errors(request: Request, scheme: Scheme, rows: Split, opposite: Csr | None) -> Quantized:
    """Bound each row's errors and, given the heads that it will meet, set its first cutoff.

    Each product is cut by less than a step. Cutting the values moves the sum by less than the
    sum of both rows' values, which for unit rows of n nonzeros is at most 2 root n.
    """
    sizes = np.diff(rows.head.indptr + rows.tail.indptr)
    drift = np.ceil(2 * np.sqrt(sizes)).astype(np.int64) + 2
    below, above = (drift if request.signed else np.full_like(drift, 2)), sizes + drift
    if opposite is None:
        return quantized(below, above, None)
    cutoffs = scheme.under(request.metric.least_cosine(request.least)) - above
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
