"""Score the pairs that a quantized filter has let through."""

from firth.arrays import Array
from firth.kernels.compiler.instructions.intrinsics import refer
from firth.kernels.compiler.jit import inline, kernel, signed
from firth.kernels.search.pairs import Pairs
from firth.kernels.search.scoring import DenseScorer, SparseScorer, rescore
from firth.kernels.search.tiled_join.tiles import LANES, Sides


@kernel
def score_hits(scorer: SparseScorer | DenseScorer, sides: Sides, hits: Array, out: Pairs) -> int:
    """Write the pairs that count, a lane's row first, and return how many there are.

    ``hits`` comes from a `Sink`, the scorer's queries are the lanes, and ``out`` has a slot for
    each bit.
    """
    scorer = refer(scorer)
    size = first = 0
    while first < hits.shape[0]:
        block, stop, used = hits[first, 0], first, 0
        while stop < hits.shape[0] and hits[stop, 0] == block:
            used |= hits[stop, 2]
            stop += 1
        for lane in range(LANES):
            if used >> lane & 1:
                query = signed(sides.lanes.ids[block + lane])
                size = _score_lane(
                    scorer, query, sides.stream.ids, hits[first:stop], lane, out, size
                )
        first = stop
    return size


@inline
def _score_lane(
    scorer: SparseScorer | DenseScorer,
    query: int,
    ids: Array,
    hits: Array,
    lane: int,
    out: Pairs,
    start: int,
) -> int:
    end = start
    for hit in range(hits.shape[0]):
        if hits[hit, 2] >> lane & 1:
            out.candidates[end] = ids[hits[hit, 1]]
            end += 1
    rescore(scorer, query, out.candidates[start:], end - start, out.scores[start:])
    size = start
    for at in range(start, end):
        out.queries[size], out.candidates[size], out.scores[size] = (
            query,
            out.candidates[at],
            out.scores[at],
        )
        size += out.scores[at] >= scorer.rules.least
    return size
