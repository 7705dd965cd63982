"""Search block against block and merge the results: the steps that disk and cluster share."""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from firth.engine.core.inputs import MatrixLike, check_dense, check_large, float_dtype
from firth.engine.core.matrices import Matrix
from firth.engine.core.memory import Memory, Spool, share_out
from firth.engine.core.threads import Progress, Range, split_at_most, stage
from firth.engine.search.neighbors import Neighbors
from firth.engine.search.operands import check_widths
from firth.kernels.compiler.jit import Array

Search: TypeAlias = Callable[..., Neighbors]
"""Called as `cosine_topk` is, with ``x``, ``y``, ``k``, ``threads`` and ``progress``."""

# Bytes, for sharing out a limit.
TABLES_PER_COLUMN = 80
THREAD_PER_COLUMN = 16
TABLES_PER_ROW = 32
COPIES = 3  # of a block: itself, and what a search makes of it
BLOCK_PER_ROW = 300
BLOCK_PER_SLOT = 100  # a shortlist, the results so far, the new ones, and their merging
DEFAULT_SPARE = 1 << 27  # for blocks, where no limit is given


class Found(NamedTuple):
    """The best of some candidates, as in `Neighbors`, by their rows in the whole matrix."""

    indices: Array
    scores: Array


def search_block(
    x: Any, y: Any | None = None, *, first: int, search: Search, **options: Any
) -> Found:
    """Search candidates that start at row ``first``. Without ``y`` they are the queries."""
    found = search(x, y, **options)
    return Found(np.where(found.indices < 0, -1, found.indices + first), found.scores)


def merged(*parts: Found) -> Found:
    """Keep the best of the same queries' results. Parts must come in the order of their rows."""
    indices, scores = map(np.hstack, zip(*parts, strict=True))
    best = np.argsort(-scores, axis=1, kind="stable")[:, : parts[0].indices.shape[1]]
    return Found(np.take_along_axis(indices, best, 1), np.take_along_axis(scores, best, 1))


def row_block(matrix: Matrix | Array, span: Range) -> Any:
    """Return some rows of a checked matrix, in time and memory that follow only them."""
    if not isinstance(matrix, Matrix):
        return matrix[slice(*span)]
    indptr, indices, data = matrix.csr
    bounds = indptr[span[0] : span[1] + 1]
    cells, width = slice(bounds[0], bounds[-1]), f"i{indices.itemsize}"
    # SciPy copies a small view of a large array, but not a view of a buffer.
    arrays = (np.asarray(part.data) for part in (data[cells], indices[cells].view(width)))
    shape = (len(bounds) - 1, matrix.n_columns)
    return sparse.csr_array((*arrays, (bounds - bounds[0]).astype(width)), shape)


def check_side(name: str, x: MatrixLike, threads: int) -> Matrix | Array:
    """Check a sparse or a dense matrix once, for `row_block` to cut up."""
    return (check_large if sparse.issparse(x) else check_dense)(name, x, threads)


def top_in_blocks(
    search: Search,
    x: Matrix | Array,
    y: Matrix | Array | None,
    k: int,
    memory: Memory | None,
    threads: int,
    progress: Progress | None,
) -> Neighbors:
    """Search one pair of blocks at a time. Unless it is one block, the result is on disk."""
    offered = x if y is None else y
    (n_queries, width), n_candidates = x.shape, offered.shape[0]
    check_widths(width, offered.shape[1])
    shared = TABLES_PER_COLUMN * width + TABLES_PER_ROW * (n_queries + n_candidates)
    what = f"searching {n_candidates:,} rows of {width:,} columns"
    spare = DEFAULT_SPARE
    if memory is not None:
        threads, spare = share_out(memory, threads, shared, THREAD_PER_COLUMN * width, what)
    dtype = float_dtype(x.dtype, offered.dtype)
    dense = not (isinstance(x, Matrix) or isinstance(offered, Matrix))
    asking = _spans(x, k, spare // 2, dense)
    others = asking if y is None else _spans(y, 0, spare // 2, dense)

    def search_pair(row: int, column: int) -> Found:
        queries, span = row_block(x, asking[row]), others[column]
        candidates = None if y is None and row == column else row_block(offered, span)
        report = stage(progress, row * len(others) + column, len(asking) * len(others))
        options = {"k": k, "threads": threads, "progress": report}
        return search_block(queries, candidates, first=span[0], search=search, **options)

    def best_for(row: int) -> Found:
        return reduce(merged, (search_pair(row, column) for column in range(len(others))))

    if len(asking) == 1:
        return Neighbors(*best_for(0), n_candidates)
    with Spool(np.int64) as indices, Spool(dtype) as scores:
        for found in map(best_for, range(len(asking))):
            indices.append(found.indices.ravel())
            scores.append(found.scores.ravel())
        tables = indices.mapped().reshape(-1, k), scores.mapped().reshape(-1, k)
    return Neighbors(*tables, n_candidates)


def _spans(matrix: Matrix | Array, k: int, n_bytes: int, dense: bool) -> list[Range]:
    n_rows, width = matrix.shape
    rows = np.arange(n_rows + 1)
    cells = matrix.csr.indptr if isinstance(matrix, Matrix) else rows * width
    cell_bytes = matrix.dtype.itemsize + (0 if dense else 4)
    costs = COPIES * cell_bytes * cells + (BLOCK_PER_ROW + BLOCK_PER_SLOT * k) * rows
    return split_at_most(costs, n_bytes) or [(0, 0)]
