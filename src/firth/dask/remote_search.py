"""Search matrices on a cluster, with a task for each pair of blocks."""

from collections.abc import Callable
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from scipy import sparse

from firth.arrays import Array
from firth.dask.remote_matrix import Matrix, check_remote
from firth.dask.tasks import Future, finished, fold, submit
from firth.engine.core.checks import require_memory
from firth.engine.core.inputs import MatrixLike, float_dtype
from firth.engine.core.rows import Selection
from firth.engine.core.threads import Progress, check_progress
from firth.engine.search.blocks import grid
from firth.engine.search.filters import GroupsLike
from firth.engine.search.metrics import MetricName
from firth.engine.search.operands import check_widths
from firth.engine.search.options import SearchOptions, check_options
from firth.engine.search.results import Neighbors
from firth.errors import Argument
from firth.pickling import public


@public
def topk(
    x: Matrix,
    y: Matrix | None = None,
    *,
    k: int = 10,
    metric: MetricName = "cosine",
    shrink: float = 0.0,
    threshold: float | None = None,
    among: Selection | None = None,
    exclude: MatrixLike | None = None,
    groups: GroupsLike | None = None,
    progress: Progress | None = None,
) -> Neighbors:
    """Find the best rows for each query. The arguments are those of `firth.topk`.

    The filters lie on the driver.

    Returns:
        The neighbours, which are all that comes to the driver.

    >>> topk(corpus.document_term(), k=1, metric="jaccard", among=[1, 2]).indices.tolist()
    [[1], [2], [1]]
    """
    options = check_options(k=k, metric=metric, shrink=shrink, threshold=threshold, threads=1)
    blocks = _cut(x, y, options, progress, among, exclude, groups)
    require_memory(32 * options.k * x.shape[0], Argument("k", k), f" for {x.shape[0]:,} rows")
    rows = groupby(_submit(grid.top_of_blocks, x, y, blocks).items(), lambda task: task[0][0])
    best = [fold(grid.merged, [future for _, future in tasks]) for _, tasks in rows]
    parts = best[0].client.gather(finished(best, progress))
    indices, scores = np.vstack([p.indices for p in parts]), np.vstack([p.scores for p in parts])
    n_rows = (x if y is None else y).shape[0]
    return Neighbors(indices, scores, n_rows, are_distances=options.metric.is_distance)


@public
def pairs(
    x: Matrix,
    y: Matrix | None = None,
    *,
    threshold: float,
    metric: MetricName = "cosine",
    shrink: float = 0.0,
    groups: GroupsLike | None = None,
    progress: Progress | None = None,
) -> sparse.csr_array:
    """Find every pair of rows that reaches a score. The arguments are those of `firth.pairs`.

    Returns:
        The scores, rows of ``x`` by rows of ``y``, memory-mapped on the driver's disk.

    >>> pairs(corpus.document_term(), threshold=0.5, metric="jaccard").toarray().tolist()
    [[0.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, 1.0, 0.0]]
    """
    options = check_options(metric=metric, shrink=shrink, threshold=threshold, threads=1)
    found = _submit(grid.pairs_of_blocks, x, y, _cut(x, y, options, progress, groups=groups))
    others = x if y is None else y
    dtype = float_dtype(x.dtype, others.dtype)
    heights, widths = (np.diff(side.offsets).tolist() for side in (x, others))

    def cell(row: int, column: int) -> Future:
        if (row, column) in found:
            return found[row, column]
        if y is None and (column, row) in found:
            return submit(sparse.csr_array.transpose, found[column, row])
        shape = heights[row], widths[column]
        return x.blocks[0].client.submit(sparse.csr_array, shape, dtype=dtype)

    blocks = [
        submit(_side_by_side, *(cell(row, column) for column in range(len(widths))))
        for row in range(len(heights))
    ]
    finished([*found.values(), *blocks], progress)
    return Matrix(blocks, x.offsets, others.shape[0], dtype).gather()


@public
def clusters(
    x: Matrix,
    *,
    threshold: float,
    metric: MetricName = "cosine",
    groups: GroupsLike | None = None,
    progress: Progress | None = None,
) -> Array:
    """Find the clusters that chains of pairs link. The arguments are those of `firth.clusters`.

    Returns:
        For each row, as int64, the lowest row of its cluster. No pair is kept.

    >>> clusters(corpus.document_term(), threshold=0.8, metric="jaccard").tolist()
    [0, 1, 1]
    """
    options = check_options(metric=metric, threshold=threshold, threads=1)
    blocks = _cut(x, None, options, progress, groups=groups)
    roots = np.arange(x.shape[0])
    if found := list(_submit(grid.links_of_blocks, x, None, blocks).values()):
        links = finished([*found, fold(grid.merged_links, found)], progress)[-1].result()
        roots[links.rows] = links.roots
    return roots


@public
def cosine_topk(
    x: Matrix,
    y: Matrix | None = None,
    *,
    k: int = 10,
    threshold: float | None = None,
    progress: Progress | None = None,
) -> Neighbors:
    """Call `topk` with ``metric="cosine"``.

    >>> cosine_topk(corpus.document_term(), k=1).indices.tolist()
    [[1], [2], [1]]
    """
    return topk(x, y, k=k, threshold=threshold, progress=progress)


def _cut(
    x: Matrix,
    y: Matrix | None,
    options: SearchOptions,
    progress: Progress | None,
    among: Selection | None = None,
    exclude: MatrixLike | None = None,
    groups: GroupsLike | None = None,
) -> grid.Grid:
    """Check the other arguments, and describe the blocks."""
    others = x if y is None else y
    check_remote("x", x)
    check_remote("y", others)
    check_widths(x.n_columns, others.n_columns)
    check_progress(progress)
    options = options.filtered(
        x.shape[0], None if y is None else y.shape[0], among, exclude, groups
    )
    if not options.k:
        options.check_selective(x.shape[0] * others.shape[0], signed=True)
    queries = list(pairwise(x.offsets.tolist()))
    return grid.Grid(queries, queries if y is None else list(pairwise(y.offsets.tolist())), options)


def _submit(
    step: Callable[..., Any], x: Matrix, y: Matrix | None, blocks: grid.Grid
) -> dict[tuple[int, int], Future]:
    """Run a function of `grid` on every two blocks that must be compared."""

    def task(row: int, column: int) -> Future:
        other = [] if y is None and row == column else [(x if y is None else y).blocks[column]]
        return submit(step, x.blocks[row], *other, pair=blocks.pair(row, column))

    return {cell: task(*cell) for cell in blocks.cells()}


def _side_by_side(*cells: sparse.sparray) -> sparse.csr_array:
    return sparse.hstack([cell.tocsr() for cell in cells], format="csr")
