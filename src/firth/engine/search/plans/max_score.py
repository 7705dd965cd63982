"""MaxScore: term at a time on an index, skipping the long lists that cannot change the top k."""

from functools import partial

import numpy as np

from firth.engine.core.matrices import offsets_of
from firth.engine.core.threads import run, split
from firth.engine.search.drivers.query_loop import QUERY_COST, QueryLoop
from firth.engine.search.operands import Operand, Scratch
from firth.engine.search.plans.term_at_a_time import lent, query_costs
from firth.engine.search.request import Request, empty_entries
from firth.kernels.csr import Csr
from firth.kernels.search.plans.max_score import (
    WORD,
    CommonColumns,
    MaxScore,
    MaxScoreScratch,
    index_common,
)

FEWEST_ROWS = 8192  # in a smaller index it gains nothing, and it takes seconds to compile
COMMON_SHARE = 64  # a column is common if one row in so many has it; its bitmap is then no larger
IMPACT_SHARE = 24  # and gets impacts, at most three times its list in size, if one in so many has
FEWEST_COMMON = 256  # rows; a shorter list is read sooner than it is skipped
LONGEST = 32  # nonzeros; the bounds of a longer query add up to too much
READ_SHARE = 8  # a rough guess: a query reads a posting for one row in so many, at most


def applies(request: Request) -> bool:
    ready, queries = request.candidates.prepared.common is not None, request.queries
    short = queries.n_values <= LONGEST * queries.n_rows
    return ready and short and request.k > 0 and request.least > 0 and not request.signed


def least_cost(request: Request) -> float:
    return 0


def plan(request: Request) -> QueryLoop:
    postings, most_read = (
        request.candidates.prepared.postings,
        request.candidates.n_rows // READ_SHARE,
    )
    assert postings is not None
    costs = QUERY_COST if request.is_small else query_costs(request, most_read)
    return QueryLoop(request, lambda: partial(lent, request, postings, state), costs)


def state(request: Request, postings: Csr, scratch: Scratch) -> MaxScore:
    """Return the kernel's arguments."""
    common = request.candidates.prepared.common
    assert common is not None
    if scratch.max_score is None:
        room, size = len(common.maxima) + 1, common.impacts.shape[1]
        tables = np.empty(room, np.uint16), np.empty(size, np.uint16)
        scratch.max_score = MaxScoreScratch(empty_entries(room), empty_entries(room), *tables)
    scorer = request.scorer(rescoring=False)
    return MaxScore(scorer, postings, scratch.accumulator, common, scratch.max_score)


def common_columns(candidates: Operand, postings: Csr) -> CommonColumns | None:
    """Index the long postings lists of rows with a linear metric, unless a value is negative."""
    sizes, n_rows = np.diff(postings.indptr), candidates.n_rows
    columns = np.flatnonzero(sizes >= max(n_rows // COMMON_SHARE, FEWEST_COMMON))
    if not len(columns) or candidates.matrix.signed:
        return None
    columns = columns[np.argsort(-sizes[columns], kind="stable")]
    slots, n_words = np.full(len(sizes), -1, np.int32), n_rows // WORD + 1
    slots[columns] = np.arange(len(columns))
    bitmaps = np.zeros((len(columns), n_words, 2), np.uint64)
    n_impacts = np.count_nonzero(sizes[columns] * IMPACT_SHARE > n_rows)
    impacts = np.zeros((n_impacts, n_words * WORD), np.uint8)
    common = CommonColumns(slots, np.zeros(len(columns)), bitmaps, impacts)
    jobs = split(offsets_of(sizes[columns]), candidates.threads, weight=4)
    shared = postings, candidates.scales, columns
    run(index_common, [(*shared, *job, common) for job in jobs], candidates.threads)
    return common
