"""Search matrices on a cluster, with a task for each pair of blocks."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from firth.arrays import Array
from firth.dask.remote_matrix import Matrix, check_remote
from firth.dask.tasks import Future, finished, fold, submit
from firth.engine.core.checks import require_memory
from firth.engine.core.inputs import MatrixLike, float_dtype
from firth.engine.core.memory import Resources
from firth.engine.core.threads import Progress, check_progress
from firth.engine.search.blocks import grid as blockwise
from firth.engine.search.criteria import Criteria, join_criteria, top_criteria
from firth.engine.search.filters import GroupsLike
from firth.engine.search.metrics import MetricName
from firth.engine.search.operands import check_widths
from firth.engine.search.results import Neighbors
from firth.errors import Argument


def topk(
    x: Matrix,
    y: Matrix | None = None,
    *,
    k: int = 10,
    metric: MetricName = "cosine",
    shrink: float = 0.0,
    threshold: float | None = None,
    among: ArrayLike | None = None,
    exclude: MatrixLike | None = None,
    groups: GroupsLike | None = None,
    progress: Progress | None = None,
) -> Neighbors:
    """Find the best rows for each query, as `firth.topk` does. The filters lie on the driver.

    Args:
        x: The queries.
        y: The rows to find; by default the other rows of ``x``.
        k: How many rows to find for each query.
        metric: ``"cosine"``, ``"dot"`` or ``"jaccard"``.
        shrink: Is added to the denominator of a cosine or a Jaccard.
        threshold: The lowest score that counts. By default only positive scores do.
        among: A mask, or the numbers, of the rows that may be found.
        exclude: One row to leave out for each query, or a sparse matrix of such pairs.
        groups: A label for each row, or with ``y`` a pair of such sequences. Only rows with equal
            labels are compared.
        progress: Is told the tasks done, and their total.

    Returns:
        The neighbours, which are all that comes to the driver.

    Raises:
        ValueError: A shape does not fit, a label is missing, or an option is out of range.
        TypeError: A matrix is not on a cluster.
        MemoryError: The result cannot fit the driver.

    >>> from firth.dask import Corpus
    >>> from dask.bag import from_sequence
    >>> corpus = Corpus.from_texts(client, from_sequence(["the fool", "the wit", "a wit"]))
    >>> topk(corpus.document_term(), k=1, metric="jaccard", among=[1, 2]).indices.tolist()
    [[1], [2], [1]]
    """
    criteria = top_criteria(metric, shrink, threshold, k)
    search = _Search(x, y, criteria, progress, among=among, exclude=exclude, groups=groups)
    require_memory(32 * criteria.k * x.shape[0], Argument("k", k), f" for {x.shape[0]:,} rows")
    columns = range(len(search.y.blocks))
    best = [
        fold(blockwise.merged, [search.task(blockwise.top_of_blocks, row, at) for at in columns])
        for row in range(len(x.blocks))
    ]
    indices, scores = zip(*best[0].client.gather(finished(best, progress)), strict=True)
    return Neighbors(np.concatenate(indices), np.concatenate(scores), search.y.shape[0])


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
    """Find every pair of rows whose score reaches ``threshold``, as `firth.pairs` does.

    Args:
        x: The rows.
        y: The rows to pair them with; by default those of ``x``.
        threshold: The lowest score that counts.
        metric: ``"cosine"``, ``"dot"`` or ``"jaccard"``.
        shrink: Is added to the denominator of a cosine or a Jaccard.
        groups: A label for each row, or with ``y`` a pair of such sequences. Only rows with equal
            labels are compared.
        progress: Is told the tasks done, and their total.

    Returns:
        The scores, rows of ``x`` by rows of ``y``, memory-mapped on the driver's disk.

    Raises:
        ValueError: A shape does not fit, a label is missing, or an option is out of range.
        TypeError: A matrix is not on a cluster.
        MemoryError: The threshold lets in more pairs than can fit.

    >>> from firth.dask import Corpus
    >>> from dask.bag import from_sequence
    >>> corpus = Corpus.from_texts(client, from_sequence(["the fool", "the wit", "wit, the"]))
    >>> pairs(corpus.document_term(), threshold=0.5, metric="jaccard").toarray().tolist()
    [[0.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, 1.0, 0.0]]
    """
    search = _Search(x, y, join_criteria(metric, shrink, threshold), progress, groups=groups)
    found, dtype = search.join(blockwise.pairs_of_blocks), float_dtype(x.dtype, search.y.dtype)
    heights, widths = (np.diff(side.offsets).tolist() for side in (x, search.y))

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
    return Matrix(blocks, x.offsets, search.y.shape[0], dtype).gather()


def clusters(
    x: Matrix,
    *,
    threshold: float,
    metric: MetricName = "cosine",
    groups: GroupsLike | None = None,
    progress: Progress | None = None,
) -> Array:
    """Find the clusters that chains of pairs link, as `firth.clusters` does. No pair is kept.

    Args:
        x: The rows.
        threshold: The lowest score that links two rows.
        metric: ``"cosine"``, ``"dot"`` or ``"jaccard"``.
        groups: A label for each row. Only rows with equal labels are compared.
        progress: Is told the tasks done, and their total.

    Returns:
        For each row, as int64, the lowest row of its cluster.

    Raises:
        ValueError: A label is missing, or an option is out of range.
        TypeError: ``x`` is not on a cluster.
        MemoryError: The threshold lets in every pair of very many rows.

    >>> from firth.dask import Corpus
    >>> from dask.bag import from_sequence
    >>> corpus = Corpus.from_texts(client, from_sequence(["the fool", "the wit", "wit, the"]))
    >>> clusters(corpus.document_term(), threshold=0.8, metric="jaccard").tolist()
    [0, 1, 1]
    """
    search = _Search(x, None, join_criteria(metric, 0.0, threshold), progress, groups=groups)
    labels = np.arange(x.shape[0])
    if found := list(search.join(blockwise.links_of_blocks).values()):
        links = finished([*found, fold(blockwise.merged_links, found)], progress)[-1].result()
        labels[links.rows] = links.roots
    return labels


def cosine_topk(
    x: Matrix,
    y: Matrix | None = None,
    *,
    k: int = 10,
    threshold: float | None = None,
    progress: Progress | None = None,
) -> Neighbors:
    """Find the rows with the highest cosine for each query, by `topk`.

    Args:
        x: The queries.
        y: The rows to find; by default the other rows of ``x``.
        k: How many neighbours to find for each query.
        threshold: The lowest cosine to report.
        progress: Is told the tasks done, and their total.

    Returns:
        The neighbours, which are all that comes to the driver.

    Raises:
        ValueError: The matrices differ in width, or ``k`` is below 1.
        TypeError: A matrix is not on a cluster.

    >>> from firth.dask import Corpus
    >>> from dask.bag import from_sequence
    >>> corpus = Corpus.from_texts(client, from_sequence(["the fool", "the wit"]))
    >>> cosine_topk(corpus.document_term(), k=1).indices.tolist()
    [[1], [0]]
    """
    return topk(x, y, k=k, threshold=threshold, progress=progress)


class _Search:
    """A checked search, which makes the task for any pair of blocks."""

    def __init__(
        self,
        x: Matrix,
        y: Matrix | None,
        criteria: Criteria,
        progress: Progress | None,
        **filters: Any,
    ) -> None:
        self.x, self.y = x, x if y is None else y
        check_remote("x", x)
        check_remote("y", self.y)
        check_widths(x.n_columns, self.y.n_columns)
        check_progress(progress)
        criteria = criteria.filtered(x.shape[0], None if y is None else y.shape[0], **filters)
        asking = list(pairwise(x.offsets.tolist()))
        others = asking if y is None else list(pairwise(y.offsets.tolist()))
        self._grid = blockwise.Grid(asking, others, criteria)

    def task(self, step: Callable[..., Any], row: int, column: int) -> Future:
        """Run a function of `blockwise` on two blocks."""
        other = [] if self._grid.self_join and row == column else [self.y.blocks[column]]
        pair = self._grid.pair(row, column)
        return submit(step, self.x.blocks[row], *other, pair=pair, resources=Resources(threads=1))

    def join(self, step: Callable[..., Any]) -> dict[tuple[int, int], Future]:
        """Do so for every two blocks that a join compares."""
        self._grid.criteria.check_selective(self.x.shape[0] * self.y.shape[0], signed=True)
        return {cell: self.task(step, *cell) for cell in self._grid.joined()}


def _side_by_side(*cells: sparse.sparray) -> sparse.csr_array:
    return sparse.hstack([cell.tocsr() for cell in cells], format="csr")
