"""Exhaustive search: score a query against every candidate of its group."""

from typing import NamedTuple

from firth.arrays import Array
from firth.kernels.compiler.jit import span, subroutine, unsigned
from firth.kernels.search.scoring import DenseScorer, SparseScorer
from firth.kernels.search.selection import Entries
from firth.kernels.search.top_k import TopK, push_rescored

BATCH = 256  # candidates scored in one go


class Exhaustive(NamedTuple):
    """The rows, the candidates of each query, and one thread's room for a `BATCH`."""

    scorer: SparseScorer | DenseScorer
    members: Array
    """Candidates that take part, group by group."""
    starts: Array
    """With ``stops``, where each query's group lies in ``members``."""
    stops: Array
    batch: Entries


@subroutine
def find_exhaustively(search: Exhaustive, query: int, end: int, top: TopK) -> None:
    """Push the members of the query's group that come before ``end``."""
    for first in range(search.starts[query], search.stops[query], BATCH):
        size = 0
        for at in span(first, min(first + BATCH, search.stops[query])):
            search.batch.ids[unsigned(size)] = search.members[at]
            size += search.members[at] < end
        push_rescored(top, search.scorer, query, search.batch, size)
