"""Count a corpus in shards and add them up: the steps that disk and cluster share.

A shard's counts stay whole numbers, neither divided nor rounded, until all have been added. So the
result has the same bits wherever the corpus is cut. Only sums of fractions depend on their order.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array, frozen
from firth.engine.core.matrices import freeze, offsets_of
from firth.engine.core.memory import Blocks, Budget, Cells, Resources, spool_csr, spool_rows
from firth.engine.core.threads import LARGEST_TASK, Range, Report, map_ahead, split_at_most, stage
from firth.engine.count.row_plans import (
    CELL_COST,
    SUMS_PER_OCCURRENCE,
    RowPlan,
    plan_cooccurrence,
    plan_documents,
    row_counter,
    sums_dtype_for,
)
from firth.engine.count.times import as_ticks, check_span
from firth.engine.count.tokens import Decay, Tokens, WindowLike, window_reach
from firth.kernels.count.shard_sums import add_shards
from firth.kernels.csr import Csr

# Bytes, for sharing out a limit.
TABLES_PER_TYPE = 80
THREAD_PER_TYPE = 48  # an accumulator, and the longest possible row in each block under way
BYTES_PER_CELL = 20  # a column and a sum, and that sum converted
BYTES_PER_DOCUMENT = 64
BYTES_PER_TOKEN = (
    16  # the position index, the word counts, and the tokens, which are read at random
)
BYTES_PER_BAGGED_TOKEN = 40  # whole documents as windows: the bags of words, and their transpose
# A token takes a byte more for each step of radius between these: the commonest words' sums.
NARROW, WIDE = 7, 8 * SUMS_PER_OCCURRENCE
BLOCKS_SHARE = 8  # one part in this many of the spare bytes goes to blocks under way


def undivided(plan: RowPlan) -> tuple[RowPlan, np.dtype[Any]]:
    """Return the plan and the type that give a shard's raw sums."""
    return plan._replace(divisor=1.0), np.dtype(plan.sums_dtype)


def plan_sum(stack: Csr, shape: tuple[int, int], ceiling: float, divisor: float) -> RowPlan:
    """Plan to add raw sums of one shape, stacked. ``ceiling`` is the total of their ceilings."""
    additions = np.zeros(shape[0], np.int64)
    for first in range(0, len(stack.indptr) - 1, max(shape[0], 1)):
        additions += np.diff(stack.indptr[first : first + shape[0] + 1])
    sums_dtype = np.float64 if stack.data.dtype.kind == "f" else sums_dtype_for(ceiling)
    add = partial(add_shards, freeze(stack), frozen(additions))
    return RowPlan(add, additions, shape[1], ceiling, sums_dtype, divisor)


def cooccurrence_on_disk(
    corpus: Tokens,
    times: Array | None,
    window: WindowLike,
    decay: Decay,
    dtype: np.dtype[Any],
    resources: Resources,
) -> csr_array:
    """Write the raw sums of each shard to disk, and then their total. The corpus is read once."""
    budget, n_types, progress = _budget(corpus, resources), corpus.n_types, resources.progress
    if times is None:
        reach = window_reach(window, decay)
        ticks: Any = range(len(corpus.ids))
        sides: Any = reach, reach
    else:
        reach, ticks = WIDE, as_ticks(times)
        sides = check_span(window, decay, times.dtype)
    cost = BYTES_PER_TOKEN + max(min(reach, WIDE) - NARROW, 0) if reach else BYTES_PER_BAGGED_TOKEN
    spans = list(_spans(corpus, budget, cost, whole=not reach))
    ceilings, divisors = [], []

    def plan_shard(span: Range) -> RowPlan:
        shard, (first, stop) = _with_margins(corpus, span, ticks, *sides)
        centres = span[0] - first, span[1] - first
        own_times = None if times is None else times[first:stop]
        return plan_cooccurrence(shard, window, decay, budget.threads, centres, own_times)

    def raw_blocks() -> Blocks:
        for number, span in enumerate(spans):
            plan = plan_shard(span)
            ceilings.append(plan.ceiling)
            divisors.append(plan.divisor)
            yield from _blocks(*undivided(plan), budget, stage(progress, number, len(spans) + 1))
            del plan  # frees the index before the next is made

    if len(spans) == 1:
        return spool_csr(_blocks(plan_shard(spans[0]), dtype, budget, progress), dtype, n_types)
    stack = spool_rows(raw_blocks(), np.uint32, n_types)
    total = plan_sum(stack, (n_types, n_types), sum(ceilings), divisors[0])
    last = stage(progress, len(spans), len(spans) + 1)
    return spool_csr(_blocks(total, dtype, budget, last), dtype, n_types)


def document_term_on_disk(corpus: Tokens, dtype: np.dtype[Any], resources: Resources) -> csr_array:
    """Write the documents' rows to disk as they are counted."""
    budget, progress = _budget(corpus, resources), resources.progress
    step = _shard_bytes(budget) // BYTES_PER_DOCUMENT
    firsts = range(0, len(corpus.offsets) - 1, step)

    def blocks() -> Blocks:
        for number, first in enumerate(firsts):
            plan = plan_documents(corpus._replace(offsets=corpus.offsets[first : first + step + 1]))
            yield from _blocks(plan, dtype, budget, stage(progress, number, len(firsts)))

    return spool_csr(blocks(), dtype, corpus.n_types)


def _budget(corpus: Tokens, resources: Resources) -> Budget:
    assert resources.limit is not None
    shared, own = TABLES_PER_TYPE * corpus.n_types, THREAD_PER_TYPE * corpus.n_types
    return resources.limit.share_out(
        resources.threads, shared, own, f"counting {corpus.n_types:,} words"
    )


def _shard_bytes(budget: Budget) -> int:
    return budget.spare - budget.spare // BLOCKS_SHARE


def _spans(corpus: Tokens, budget: Budget, token_cost: int, *, whole: bool) -> Iterator[Range]:
    """Cut the tokens into as few equal shards as fit, and if ``whole``, only between documents."""
    offsets, size = corpus.offsets, len(corpus.ids)

    def cost(position: int) -> int:
        return token_cost * position + BYTES_PER_DOCUMENT * int(offsets.searchsorted(position))

    n_shards = cost(size) // _shard_bytes(budget) + 1
    shares = (cost(size) * shard // n_shards for shard in range(1, n_shards))
    cuts = [bisect_right(range(size), share, key=cost) for share in shares]
    if whole:
        cuts = offsets[offsets.searchsorted(cuts)].tolist()
    return pairwise([0, *sorted({*cuts} - {0, size}), size])


def _with_margins(
    corpus: Tokens, span: Range, ticks: Any, before: Any, after: Any
) -> tuple[Tokens, Range]:
    """Return a span and the tokens that its windows reach, and where all those lie.

    ``ticks`` are the tokens' times or their positions, and the window is in the same unit.
    """
    (low, high), offsets = span, corpus.offsets
    start = int(offsets[offsets.searchsorted(low, "right") - 1])
    earlier, later = range(start, low), range(high, offsets[offsets.searchsorted(high)])
    with np.errstate(over="ignore"):  # ticks wrap around, and their differences back
        first = start + bisect_left(earlier, True, key=lambda at: ticks[low] - ticks[at] <= before)
        stop = high + bisect_left(later, True, key=lambda at: ticks[at] - ticks[high - 1] > after)
    inner = offsets[offsets.searchsorted(first, "right") : offsets.searchsorted(stop)]
    bounds = frozen(np.concatenate([[first], inner, [stop]]) - first)
    return Tokens(corpus.ids[first:stop], bounds, corpus.n_types), (first, stop)


def _blocks(plan: RowPlan, dtype: np.dtype[Any], budget: Budget, progress: Report | None) -> Blocks:
    """Count rows on threads, while the caller writes out the blocks that are finished."""
    count, sizes, room = row_counter(plan, dtype)
    most_cells = budget.spare // BLOCKS_SHARE // (2 * budget.threads + 2) // BYTES_PER_CELL
    cell_cost = max(CELL_COST, LARGEST_TASK // (most_cells + 1))
    jobs = split_at_most(offsets_of(plan.additions + cell_cost * (room + 1)), LARGEST_TASK)
    with closing(map_ahead(lambda job: count(*job), jobs, budget.threads)) as counted:
        for done, (job, cells) in enumerate(zip(jobs, counted, strict=True), 1):
            yield Cells(sizes[slice(*job)], *cells)
            if progress is not None:
                progress(done, len(jobs))
