"""Rescore from the shorter row, where sparse candidates are much longer than their queries."""

import numpy as np

from firth.arrays import Array
from firth.engine.core.matrices import count_pieces, cursors_for, offsets_of
from firth.engine.core.threads import fill_tables, run, split, split_into
from firth.engine.search.request import Request, empty_entries
from firth.kernels.search.scoring import SparseScorer
from firth.kernels.search.selection import Entries
from firth.kernels.search.tiled_join.candidate_lists import CandidateLists
from firth.kernels.search.tiled_join.long_candidates import (
    LONGER,
    SPARE,
    rescore_long_candidates,
    sort_long_candidates,
)

WORTH_SORTING = 4e8  # values that need not be read; fewer would not repay compiling


def applies(request: Request) -> bool:
    """Tell whether `rescore` can serve, and is likely to repay its passes."""
    if request.candidates.dense or request.metric.is_distance or request.dtype != np.float32:
        return False
    excess = request.candidates.typical_nonzeros
    excess -= LONGER * request.queries.n_values / request.queries.n_rows + SPARE
    return excess * request.k * request.queries.n_rows > WORTH_SORTING


def rescore(request: Request, lists: CandidateLists) -> None:
    """Give those entries of the lists their scores."""
    threads, scorer, n_rows = request.threads, request.scorer(), request.candidates.n_rows
    bounds = offsets_of(lists.sizes)
    pieces = split_into(bounds, count_pieces(int(bounds[-1]), n_rows, threads))

    def sort(tables: Array, out: Array) -> None:
        jobs = [(lists, scorer, *job, own, out) for job, own in zip(pieces, tables, strict=True)]
        run(sort_long_candidates, jobs, threads)

    sort(sizes := np.zeros((len(pieces), n_rows), np.int64), np.empty(0, np.int64))
    starts = offsets_of(sizes.sum(axis=0))
    entries = np.empty(starts[-1] + 1, np.int64)  # never empty, which would mean to count
    sort(cursors_for(sizes), entries)
    flipped = scorer._replace(queries=scorer.candidates, candidates=scorer.queries)

    def scratch() -> tuple[SparseScorer, Entries]:
        own = flipped._replace(scattered=np.zeros_like(flipped.scattered))
        return own, empty_entries(np.diff(starts).max())

    def score(first: int, stop: int, own: tuple[SparseScorer, Entries]) -> None:
        rescore_long_candidates(lists, starts, entries, first, stop, *own)

    each = SPARE + request.queries.n_values / request.queries.n_rows
    fill_tables(score, split(starts, threads, weight=each), threads, scratch)
