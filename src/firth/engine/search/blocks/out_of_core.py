"""Search within a memory limit: one pair of blocks at a time, with large results on disk."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.inputs import score_dtype
from firth.engine.core.matrices import SCATTER_COST, CheckedCsr, offsets_of
from firth.engine.core.memory import Spool, mapped_csr, spooled
from firth.engine.core.threads import Range, split_at_most, split_evenly
from firth.engine.search import planner
from firth.engine.search.blocks.grid import BlockPair, Grid, links_of_blocks, merged, top_of_blocks
from firth.engine.search.operands import Checked, check_sides
from firth.engine.search.options import SearchOptions
from firth.engine.search.results import Neighbors
from firth.kernels.csr import Csr
from firth.kernels.search.pairs import Pairs, count_queries, scatter_pairs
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
SMALLER_BLOCKS = (
    2  # if a large k makes the queries' so many times smaller, candidates keep their own
)


class Schedule(NamedTuple):
    """The rows of a search, and how they are gone through."""

    x: Checked
    y: Checked
    grid: Grid
    narrow: bool
    """Whether tables by column would be too large, so that each block keeps only its own."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return score_dtype(self.x, self.y)

    def steps(self) -> Iterator[BlockPair]:
        """Yield the pairs of blocks to compare, each as a stage of the progress."""
        signed = any(getattr(side, "signed", True) for side in (self.x, self.y))
        if not self.grid.options.k:
            self.grid.options.check_selective(self.x.shape[0] * self.y.shape[0], signed)
        for number, cell in enumerate(cells := self.grid.cells()):
            pair = self.grid.pair(*cell)
            yield pair._replace(options=pair.options.staged(number, len(cells)))

    def blocks(self, pair: BlockPair) -> tuple[Any, Any]:
        """Return the block of queries and, unless it is the same, that of candidates."""
        blocks = [_row_block(self.x, pair.queries)]
        if not (self.grid.self_join and pair.queries == pair.candidates):
            blocks.append(_row_block(self.y, pair.candidates))
        x, y, *_ = *(_without_empty_columns(*blocks) if self.narrow else blocks), None
        return x, y


def find_top(x: Checked, y: Checked | None, options: SearchOptions) -> Neighbors:
    """Find the top k. Unless the queries are one block, the result is on disk."""
    schedule = _schedule(x, y, options)
    bests = (
        reduce(merged, (top_of_blocks(*schedule.blocks(pair), pair=pair) for pair in pairs))
        for _, pairs in groupby(schedule.steps(), lambda pair: pair.queries)
    )
    if len(schedule.grid.queries) == 1:
        return replace(next(bests), n_candidates=schedule.y.shape[0])
    with Spool(np.int64) as indices, Spool(schedule.dtype) as scores:
        for found in bests:
            indices.append(found.indices.ravel())
            scores.append(found.scores.ravel())
        tables = indices.mapped().reshape(-1, options.k), scores.mapped().reshape(-1, options.k)
    return Neighbors(*tables, schedule.y.shape[0], are_distances=options.metric.is_distance)


def find_pairs(x: Checked, y: Checked | None, options: SearchOptions) -> csr_array:
    """Write the pairs to disk as they are found, and then sort them there into rows."""
    schedule, lock = _schedule(x, y, options), threading.Lock()
    with Spool(np.int32) as rows, Spool(np.int32) as columns, Spool(schedule.dtype) as scores:

        def keep(pair: BlockPair, found: Pairs) -> None:
            with lock:
                ends = found.queries + pair.queries[0], found.candidates + pair.candidates[0]
                for first, second in [ends, ends[::-1]][: 1 + schedule.grid.mirrored]:
                    rows.append(first)
                    columns.append(second)
                    scores.append(found.scores)

        for pair in schedule.steps():
            options = pair.options
            planner.each_pair(
                *check_sides(*schedule.blocks(pair), options), options, partial(keep, pair)
            )
        found = Pairs(rows.mapped(), columns.mapped(), scores.mapped())
    return _by_row(found, x.shape[0], schedule.y.shape[0])


def find_clusters(x: Checked, y: None, options: SearchOptions) -> Array:
    """Return for each row the lowest one of its cluster."""
    schedule, roots = _schedule(x, y, options), np.arange(x.shape[0])
    for pair in schedule.steps():
        unite(roots, *links_of_blocks(*schedule.blocks(pair), pair=pair))
    flatten(roots)
    return roots


def _schedule(x: Checked, y: Checked | None, options: SearchOptions) -> Schedule:
    """Share out the limit, and cut both sides into blocks that fit it."""
    rows, k, threads, limit = x if y is None else y, options.k, options.threads, options.limit
    (n_queries, width), n_candidates = x.shape, rows.shape[0]
    n_sparse = isinstance(x, CheckedCsr) + isinstance(rows, CheckedCsr)
    spare, narrow = DEFAULT_SPARE, False
    if limit is not None:
        own = 0 if k else THREAD_FOR_PAIRS
        tables = (TABLES_PER_COLUMN + 2 * THREAD_PER_COLUMN) * width + 2 * own
        narrow = n_sparse == 2 and tables > MOST_FOR_TABLES * limit.size
        per_row = TABLES_PER_ROW + GROUPS_PER_ROW * (options.groups is not None)
        shared = per_row * (n_queries + n_candidates) + 2 * BLOCK_PER_SLOT * k
        shared += (RENUMBERING_PER_COLUMN if narrow else TABLES_PER_COLUMN) * width
        own += 0 if narrow else THREAD_PER_COLUMN * width
        what = f"searching {n_candidates:,} rows of {width:,} columns"
        what += f" for the top {k:,}" * (k > n_candidates)
        threads, spare = limit.share_out(threads, shared, own, what)
    per_cell = COPIES * (score_dtype(x, rows).itemsize + 4 * (n_sparse > 0))
    if narrow:  # each cell may have a column to itself
        per_cell += RENUMBERING_PER_CELL + TABLES_PER_COLUMN + THREAD_PER_COLUMN * threads
    costs = _costs(x, per_cell, BLOCK_PER_ROW + BLOCK_PER_SLOT * k)
    if options.excluded is not None:
        costs += BLOCK_PER_EXCLUDED * options.excluded.indptr.astype(np.int64)
    queries = split_at_most(costs, spare // 2) or [(0, 0)]
    candidates = split_at_most(_costs(rows, per_cell, BLOCK_PER_ROW), spare // 2) or [(0, 0)]
    if y is None and len(queries) > SMALLER_BLOCKS * len(candidates):
        options = options.excluding_self(n_queries)
    elif y is None:
        candidates = queries
    grid = Grid(queries, candidates, replace(options, threads=threads, limit=None))
    return Schedule(x, rows, grid, narrow)


def _costs(matrix: Checked, per_cell: int, per_row: int) -> Array:
    rows = np.arange(matrix.shape[0] + 1)
    cells = matrix.csr.indptr if isinstance(matrix, CheckedCsr) else rows * matrix.shape[1]
    costs: Array = per_cell * cells + per_row * rows
    return costs


def _row_block(matrix: Checked, span: Range) -> Any:
    """Return some rows of a checked matrix, in time and memory that follow only them."""
    if not isinstance(matrix, CheckedCsr):
        return matrix[slice(*span)]
    indptr, indices, data = matrix.csr
    bounds = indptr[span[0] : span[1] + 1]
    cells, width = slice(bounds[0], bounds[-1]), f"i{indices.itemsize}"
    # SciPy copies a small view of a large array, but not a view of a buffer.
    arrays = (np.asarray(part.data) for part in (data[cells], indices[cells].view(width)))
    shape = (len(bounds) - 1, matrix.n_columns)
    return csr_array((*arrays, (bounds - bounds[0]).astype(width)), shape)


def _without_empty_columns(*blocks: csr_array) -> list[csr_array]:
    """Return blocks of one width without the columns that none of them uses."""
    places = np.zeros(blocks[0].shape[1], blocks[0].indices.dtype)
    for block in blocks:
        places[block.indices] = 1
    width = int(np.count_nonzero(places))
    np.cumsum(places, out=places)
    return [
        csr_array((block.data, places[block.indices] - 1, block.indptr), (block.shape[0], width))
        for block in blocks
    ]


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
