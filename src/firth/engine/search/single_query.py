"""Search postings lists for one short query after another, with all else set up once.

Making a request and planning it would take longer than such a search itself.
"""

import logging
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from firth.engine.core.matrices import CheckedCsr, freeze
from firth.engine.search.drivers.query_loop import top_k_call
from firth.engine.search.operands import Checked, Operand, Scratch, aligned
from firth.engine.search.options import SearchOptions
from firth.engine.search.plans import max_score, term_at_a_time
from firth.engine.search.request import LARGEST_SINGLE, SMALLEST_SINGLE, Request
from firth.engine.search.results import Neighbors
from firth.kernels.csr import Csr
from firth.kernels.search.row_measures import measure_lengths

MOST_NEIGHBORS = 1 << 12

Chooser: TypeAlias = Callable[[Request], tuple[str, Any]]
"""Gives the name and the module of the algorithm, which must be one that reads postings lists."""

logger = logging.getLogger("firth")


def search(x: Checked, rows: Operand, options: SearchOptions, choose: Chooser) -> Neighbors | None:
    """Answer one short, unsigned query on an index, or return ``None``. It may exclude a row."""
    if not (isinstance(x, CheckedCsr) and x.n_rows == 1 and x.csr.data.size <= max_score.LONGEST):
        return None
    if not (options.among is None and options.groups is None and options.excluded is None):
        return None
    if (postings := rows.prepared.postings) is None or options.progress:
        return None
    if x.signed or rows.matrix.signed or options.k > MOST_NEIGHBORS or not options.metric.is_linear:
        return None
    x, scratch = aligned(x, rows), term_at_a_time.take_scratch(rows)
    key = options.k, options.threshold, x.dtype
    if scratch.last is None or scratch.last[0] != key:
        scratch.last = key, _Searcher(x, rows, postings, options, scratch, choose)
    found = scratch.last[1](x.csr, options)
    rows.prepared.scratch.append(scratch)  # not after an error, which may leave sums in it
    return found


class _Searcher:
    """The kernel's call, whose query is overwritten each time.

    It holds arrays alone, so that it forms no cycle with the index whose scratch it lies in.
    """

    def __init__(
        self,
        x: CheckedCsr,
        rows: Operand,
        postings: Csr,
        options: SearchOptions,
        scratch: Scratch,
        choose: Chooser,
    ) -> None:
        room = np.zeros(max_score.LONGEST, np.uint32), np.zeros(max_score.LONGEST, x.dtype)
        self._row, self._metric = Csr(np.zeros(2, np.int64), *room), options.metric
        matrix = CheckedCsr(freeze(self._row), x.n_columns)
        self._query = Operand(matrix, False, np.zeros(1), np.zeros(1), np.zeros(1), threads=1)
        request = Request(queries=self._query, candidates=rows, **vars(options))
        self._own, longest = request.own, rows.longest or 1.0
        self._lengths = SMALLEST_SINGLE / longest, LARGEST_SINGLE / max(longest, 1.0)
        (self._name, module), self._out = choose(request), request.new_result()
        self._call = top_k_call(request, module.state(request, postings, scratch), 0, 1, self._out)

    def __call__(self, x: Csr, options: SearchOptions) -> Neighbors | None:
        """Return a query's neighbours, or ``None`` if its values are extreme."""
        row, query, size, out = self._row, self._query, x.data.size, self._out
        row.indptr[1], row.indices[:size], row.data[:size] = size, x.indices, x.data
        if self._metric.binary:
            row.data[:size] = x.data != 0
        (indptr, _, values), lengths = query.matrix.csr, query.lengths
        extreme = measure_lengths(indptr, values, 0, 1, lengths)
        length = lengths.item()
        if extreme or (length and not self._lengths[0] <= length <= self._lengths[1]):
            return None
        if options.unseen is not None and length:
            length = np.hypot(lengths, options.unseen).item()
        query.scales[0] = self._metric.query_scales(length)
        self._own[0] = options.own[0] if options.own.size else -1
        logger.debug("running %s on 1 by %d rows: one short query", self._name, out.n_candidates)
        self._call()
        return Neighbors(out.indices.copy(), out.scores.copy(), out.n_candidates)
