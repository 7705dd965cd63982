"""Search within a memory limit: one pair of blocks at a time, with large results on disk."""

import threading
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.inputs import float_dtype
from firth.engine.core.matrices import SCATTER_COST, Matrix, offsets_of
from firth.engine.core.memory import Resources, Spool, mapped_csr, spooled
from firth.engine.core.threads import Range, split_at_most, split_evenly, stage
from firth.engine.search.blocks import grid as blockwise
from firth.engine.search.blocks.grid import BlockPair, Found, Grid
from firth.engine.search.blocks.row_blocks import Rows, row_block, without_empty_columns
from firth.engine.search.criteria import Criteria, state_request
from firth.engine.search.joins import each_pair
from firth.engine.search.operands import check_widths
from firth.engine.search.results import Neighbors
from firth.kernels.csr import Csr
from firth.kernels.search.pairs import count_queries, scatter_pairs
from firth.kernels.search.query_loop import Pairs
from firth.kernels.search.union_find import flatten, unite

# Bytes, for sharing out a limit.
TABLES_PER_COLUMN = 80
THREAD_PER_COLUMN = 16
RENUMBERING_PER_COLUMN = 8
RENUMBERING_PER_CELL = 16
TABLES_PER_ROW = 32
GROUPS_PER_ROW = 64
THREAD_FOR_PAIRS = 12 << 20  # the pairs that it has found, and not yet handed over
COPIES = 3  # of a block: itself, and what a search makes of it
BLOCK_PER_ROW = 300
BLOCK_PER_SLOT = 100  # a shortlist, the results so far, the new ones, and their merging
BLOCK_PER_EXCLUDED = 64
DEFAULT_SPARE = 1 << 27  # for blocks, where no limit is given

MOST_FOR_TABLES = 0.75  # of a limit; renumbering the columns of every block takes long


class Schedule(NamedTuple):
    """The rows of a search, and how they are gone through."""

    x: Rows
    y: Rows
    grid: Grid
    resources: Resources
    narrow: bool
    """Whether tables by column would be too large, so that each block keeps only its own."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return float_dtype(self.x.dtype, self.y.dtype)

    def blocks(self, pair: BlockPair) -> list[Any]:
        """Return the block of queries and, unless it is the same, that of candidates."""
        blocks = [row_block(self.x, pair.queries)]
        if not (self.grid.self_join and pair.queries == pair.candidates):
            blocks.append(row_block(self.y, pair.candidates))
        return without_empty_columns(*blocks) if self.narrow else blocks

    def stage(self, number: int, n_stages: int) -> Resources:
        """Return the resources of one of several equal steps."""
        threads, _, progress = self.resources
        return Resources(threads, None, stage(progress, number, n_stages))

    def joins(self) -> Iterator[tuple[BlockPair, Resources]]:
        """Yield the pairs of blocks that a join compares."""
        signed = any(getattr(side, "signed", True) for side in (self.x, self.y))
        self.grid.criteria.check_selective(self.x.shape[0] * self.y.shape[0], signed)
        cells = self.grid.joined()
        for number, cell in enumerate(cells):
            yield self.grid.pair(*cell), self.stage(number, len(cells))


def schedule(x: Rows, y: Rows | None, criteria: Criteria, resources: Resources) -> Schedule:
    """Share out the limit, and cut both sides into blocks that fit it."""
    offered, k, (threads, limit, progress) = x if y is None else y, criteria.k, resources
    (n_queries, width), n_candidates = x.shape, offered.shape[0]
    check_widths(width, offered.shape[1])
    n_sparse = isinstance(x, Matrix) + isinstance(offered, Matrix)
    spare, narrow = DEFAULT_SPARE, False
    if limit is not None:
        own = 0 if k else THREAD_FOR_PAIRS
        tables = (TABLES_PER_COLUMN + 2 * THREAD_PER_COLUMN) * width + 2 * own
        narrow = n_sparse == 2 and tables > MOST_FOR_TABLES * limit.size
        per_row = TABLES_PER_ROW + GROUPS_PER_ROW * (criteria.groups is not None)
        shared = per_row * (n_queries + n_candidates) + 2 * BLOCK_PER_SLOT * k
        shared += (RENUMBERING_PER_COLUMN if narrow else TABLES_PER_COLUMN) * width
        own += 0 if narrow else THREAD_PER_COLUMN * width
        what = f"searching {n_candidates:,} rows of {width:,} columns"
        what += f" for the top {k:,}" * (k > n_candidates)
        threads, spare = limit.share_out(threads, shared, own, what)
    per_cell = COPIES * (float_dtype(x.dtype, offered.dtype).itemsize + 4 * (n_sparse > 0))
    if narrow:  # each cell may have a column to itself
        per_cell += RENUMBERING_PER_CELL + TABLES_PER_COLUMN + THREAD_PER_COLUMN * threads
    costs = _costs(x, per_cell, BLOCK_PER_ROW + BLOCK_PER_SLOT * k)
    if isinstance(criteria.exclude, Matrix):
        costs += BLOCK_PER_EXCLUDED * criteria.exclude.csr.indptr
    asking = _spans(costs, spare)
    others = asking if y is None else _spans(_costs(y, per_cell, BLOCK_PER_ROW), spare)
    grid = Grid(asking, others, criteria)
    return Schedule(x, offered, grid, Resources(threads, None, progress), narrow)


def _costs(matrix: Rows, per_cell: int, per_row: int) -> Array:
    rows = np.arange(matrix.shape[0] + 1)
    cells = matrix.csr.indptr if isinstance(matrix, Matrix) else rows * matrix.shape[1]
    costs: Array = per_cell * cells + per_row * rows
    return costs


def _spans(costs: Array, spare: int) -> list[Range]:
    return split_at_most(costs, spare // 2) or [(0, 0)]


def top_in_blocks(plan: Schedule) -> Neighbors:
    """Find the top k. Unless the queries are one block, the result is on disk."""
    grid, k, n_candidates = plan.grid, plan.grid.criteria.k, plan.y.shape[0]
    n_rows, n_columns = len(grid.queries), len(grid.candidates)

    def search(row: int, column: int) -> Found:
        pair, share = (
            grid.pair(row, column),
            plan.stage(row * n_columns + column, n_rows * n_columns),
        )
        return blockwise.top_of_blocks(*plan.blocks(pair), pair=pair, resources=share)

    def best_for(row: int) -> Found:
        return reduce(blockwise.merged, (search(row, column) for column in range(n_columns)))

    if n_rows == 1:
        return Neighbors(*best_for(0), n_candidates)
    with Spool(np.int64) as indices, Spool(plan.dtype) as scores:
        for found in map(best_for, range(n_rows)):
            indices.append(found.indices.ravel())
            scores.append(found.scores.ravel())
        tables = indices.mapped().reshape(-1, k), scores.mapped().reshape(-1, k)
    return Neighbors(*tables, n_candidates)


def clusters_in_blocks(plan: Schedule) -> Array:
    """Label each row of a self-join with the lowest row of its cluster."""
    labels = np.arange(plan.x.shape[0])
    for pair, share in plan.joins():
        unite(labels, *blockwise.links_of_blocks(*plan.blocks(pair), pair=pair, resources=share))
    flatten(labels)
    return labels


def pairs_in_blocks(plan: Schedule) -> csr_array:
    """Write the pairs to disk as they are found, and then sort them there into rows."""
    lock = threading.Lock()
    with Spool(np.int32) as rows, Spool(np.int32) as columns, Spool(plan.dtype) as scores:

        def keep(pair: BlockPair, found: Pairs) -> None:
            with lock:
                ends = found.queries + pair.queries[0], found.candidates + pair.candidates[0]
                for first, second in [ends, ends[::-1]][: 1 + plan.grid.self_join]:
                    rows.append(first)
                    columns.append(second)
                    scores.append(found.scores)

        def search(pair: BlockPair, share: Resources) -> None:
            x, y, *_ = *plan.blocks(pair), None
            request = state_request(x, y, pair.criteria, share)
            each_pair(request, pair.criteria.groups, partial(keep, pair), spanning=False)

        for pair, share in plan.joins():
            search(pair, share)
        found = Pairs(rows.mapped(), columns.mapped(), scores.mapped())
    return _by_row(found, plan.x.shape[0], plan.y.shape[0])


def _by_row(pairs: Pairs, n_rows: int, n_columns: int) -> csr_array:
    """Sort pairs into a matrix on disk, by counting. One thread does it, to need but one table."""
    size, sizes = len(pairs.scores), np.zeros(n_rows, np.int64)
    spans = split_evenly(size, 1, weight=SCATTER_COST)
    parts = [Pairs(*(column[first:stop] for column in pairs)) for first, stop in spans]
    for part in parts:
        count_queries(part, sizes)
    indptr = offsets_of(sizes)
    cursors = indptr[:-1].copy()
    indices, data = _zeros_on_disk(size, np.int32), _zeros_on_disk(size, pairs.scores.dtype)
    for part in parts:
        scatter_pairs(part, cursors, indices, data)
    matrix = mapped_csr(Csr(indptr, indices.view(np.uint32), data), n_columns)
    matrix.has_sorted_indices = False
    matrix.sort_indices()
    return matrix


def _zeros_on_disk(size: int, dtype: DTypeLike) -> Array:
    return spooled([np.broadcast_to(np.zeros((), dtype), size)], dtype)
