"""Search postings lists for one short query after another, with all else set up once.

Stating a request and planning it would take longer than such a search itself.
"""

from typing import Any, NamedTuple

import numpy as np

from firth.arrays import Array
from firth.engine.core.matrices import Matrix, freeze
from firth.engine.search.drivers.query_loop import LONGEST_SKIPPING, postings_search, top_k_call
from firth.engine.search.filters import check_exclude
from firth.engine.search.metrics import Metric
from firth.engine.search.operands import Operand, Scratch
from firth.engine.search.request import LARGEST_SINGLE, Request
from firth.kernels.csr import Csr
from firth.kernels.search.row_measures import measure_lengths
from firth.kernels.search.selection import Scored

MOST_NEIGHBORS = 1 << 12


class Settings(NamedTuple):
    """What the queries of one `RepeatedSearch` have in common."""

    k: int
    threshold: float | None
    dtype: np.dtype[Any]


def is_one_short_query(x: Matrix, rows: Operand, metric: Metric, k: int) -> bool:
    """Tell whether a `RepeatedSearch` can answer, if there are no filters."""
    short = x.n_rows == 1 and x.csr.data.size <= LONGEST_SKIPPING and k <= MOST_NEIGHBORS
    return short and not (x.signed or rows.matrix.signed) and metric.is_linear


class RepeatedSearch:
    """A request whose query is overwritten each time. It serves one thread at a time."""

    def __init__(
        self, rows: Operand, postings: Csr, metric: Metric, settings: Settings, scratch: Scratch
    ) -> None:
        self.settings, self.scratch, self._metric = settings, scratch, metric
        k, threshold, dtype = settings
        room = np.zeros(LONGEST_SKIPPING, np.uint32), np.zeros(LONGEST_SKIPPING, dtype)
        self._row = Csr(np.zeros(2, np.int64), *room)
        matrix = Matrix(freeze(self._row), rows.matrix.n_columns)
        self._query = Operand(matrix, False, np.zeros(1), np.zeros(1), np.zeros(1), threads=1)
        exclusions = check_exclude(None, (1, rows.n_rows), self_join=False)
        request = Request(self._query, rows, metric, threshold, k, *exclusions, 1, None)
        self._longest = LARGEST_SINGLE / max(rows.longest, 1.0)
        self._out = Scored(np.empty((1, k), np.int64), np.empty((1, k), dtype))
        search = postings_search(request, postings, scratch)
        self._search = top_k_call(request, search, 0, 1, self._out)

    def __call__(self, x: Csr, unseen: Array | None) -> Scored | None:
        """Return a query's row of neighbours, or ``None`` if its values are extreme."""
        row, query, size = self._row, self._query, x.data.size
        row.indptr[1], row.indices[:size], row.data[:size] = size, x.indices, x.data
        indptr, _, values = query.matrix.csr
        if measure_lengths(indptr, values, 0, 1, query.lengths) or query.lengths[0] > self._longest:
            return None
        lengths = query.lengths
        if unseen is not None and lengths[0]:
            lengths = np.hypot(lengths, unseen)
        query.scales[:] = self._metric.scales(lengths)
        self._search()
        return Scored(self._out.ids.copy(), self._out.scores.copy())
