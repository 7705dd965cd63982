"""The public searches: check the arguments, state the request, and solve it."""

import math
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from firth.engine.core.checks import number_array, whole_number
from firth.engine.core.inputs import MatrixLike, as_rows
from firth.engine.core.matrices import Matrix, freeze, transpose
from firth.engine.core.memory import Memory
from firth.engine.core.threads import Progress, thread_count
from firth.engine.search.blockwise import check_side, top_in_blocks
from firth.engine.search.dense_plan import packed
from firth.engine.search.neighbors import Neighbors
from firth.engine.search.planner import find_pairs, find_top
from firth.engine.search.request import (
    Operand,
    Request,
    check_matrix,
    check_threshold,
    check_widths,
    narrowed,
    unit_operand,
    used_columns,
)
from firth.errors import InvalidValueError
from firth.kernels.compiler.jit import Array
from firth.kernels.csr import Csr


def cosine_topk(
    x: MatrixLike,
    y: MatrixLike | None = None,
    *,
    k: int = 10,
    threshold: float | None = None,
    memory: Memory | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Neighbors:
    """Find, for each row of ``x``, the ``k`` rows of ``y`` with the highest cosine. It is exact.

    Neighbours come best first, and equal scores by lower index. A zero row has no neighbours and
    is no one's. Beyond the result it takes about twice the input, and 12 k + 200 bytes a row.

    Args:
        x: Sparse or dense rows, signed or not.
        y: The rows to search. By default those of ``x``, and then no row is its own neighbour.
        threshold: The lowest score that counts, with slack for rounding: 1 finds equal rows, and
            -1 admits every row. By default only positive scores count.
        memory: The most that the call may allocate, as for `cooccurrence`. The rows are then
            searched block against block, and may be memory-mapped.

    >>> cosine_topk([[1, 0], [1, 1], [0, 1]], k=2).indices
    array([[ 1, -1],
           [ 0,  2],
           [ 1, -1]])
    """
    k = whole_number("k", k, minimum=1)
    threshold = None if threshold is None else check_threshold(threshold)
    if memory is None:
        return find_top(_state(x, y, threshold, k, threads, progress), k)
    threads, search = thread_count(threads), partial(cosine_topk, threshold=threshold)
    asking, offered = (
        check_side("x", x, threads),
        None if y is None else check_side("y", y, threads),
    )
    return top_in_blocks(search, asking, offered, k, memory, threads, progress)


def cosine_pairs(
    x: MatrixLike,
    y: MatrixLike | None = None,
    *,
    threshold: float,
    threads: int | None = None,
    progress: Progress | None = None,
) -> sparse.csr_array:
    """Return the cosine of every pair of rows that reaches ``threshold``, with no k to guess.

    The rules are those of `cosine_topk`. Without ``y`` the result holds both triangles and no
    diagonal. A pair that counts is stored even if it scores 0. Memory follows the input and the
    result, and the higher the threshold, the more of the work is skipped.

    >>> cosine_pairs([[1, 0], [2, 0], [1, 1]], threshold=0.9).toarray()
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 0., 0.]])
    """
    return find_pairs(_state(x, y, check_threshold(threshold), None, threads, progress))


def _state(
    x: MatrixLike,
    y: MatrixLike | None,
    threshold: float | None,
    k: int | None,
    threads: int | None,
    progress: Progress | None,
) -> Request:
    threads = thread_count(threads)
    dense = not (sparse.issparse(x) or sparse.issparse(y))
    asking = check_matrix("x", x, dense, threads)
    offered = asking if y is None else check_matrix("y", y, dense, threads)
    check_widths(asking.n_columns, offered.n_columns)
    columns = None if dense else used_columns(offered)
    queries = candidates = unit_operand(narrowed(asking, columns), dense, threads)
    excluded = np.arange(asking.n_rows)
    if y is not None:
        candidates = unit_operand(narrowed(offered, columns), dense, threads)
        excluded[:] = -1
    return Request(queries, candidates, threshold, k, excluded, threads, progress)


class CosineIndex:
    """Rows prepared once for many searches.

    The index keeps its own copy of ``y`` and takes about twice its memory. Several threads may
    search it at once.

    >>> index = CosineIndex([[1, 0], [1, 1], [0, 1]])
    >>> index.search([[3, 1]], k=2).indices
    array([[0, 1]])
    """

    _largest = 1.0

    def __init__(self, y: MatrixLike, *, threads: int | None = None) -> None:
        threads = thread_count(threads)
        dense = self._largest == 1 and not sparse.issparse(y)
        matrix = check_matrix("y", y, dense, threads)
        matrix = matrix._replace(csr=freeze(Csr(*(part.copy() for part in matrix.csr))))
        self._shape = matrix.shape
        self._columns = None if dense else used_columns(matrix)
        self._rows = self._operand(matrix, dense, threads)
        if dense:
            packed(self._rows)
        else:
            self._rows.postings = transpose(self._rows.matrix, threads).csr

    def __len__(self) -> int:
        return self._shape[0]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self._shape[0]:,} rows, {self._shape[1]:,} columns>"

    def search(
        self,
        x: MatrixLike,
        *,
        k: int = 10,
        threshold: float | None = None,
        exclude: ArrayLike | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Neighbors:
        """Return what ``cosine_topk(x, y, ...)`` would. A vector counts as one row.

        ``exclude`` gives, for each query, one row of ``y`` to leave out, or -1 for none.
        """
        threads = thread_count(threads)
        asking = check_matrix("x", as_rows("x", x), self._rows.dense, threads)
        check_widths(asking.n_columns, self._shape[1])
        return self._search(asking, k, threshold, exclude, threads, progress)

    def _search(
        self,
        asking: Matrix,
        k: int,
        threshold: float | None,
        exclude: ArrayLike | None,
        threads: int,
        progress: Progress | None,
    ) -> Neighbors:
        """Search for rows that are known to be valid."""
        k, excluded = whole_number("k", k, minimum=1), self._check_exclude(exclude, asking.n_rows)
        threshold = None if threshold is None else check_threshold(threshold, self._largest)
        queries = self._operand(asking, self._rows.dense, threads)
        request = Request(
            queries, self._rows, threshold, k, excluded, threads, progress, self._largest
        )
        return find_top(request, k)

    def _operand(self, matrix: Matrix, dense: bool, threads: int) -> Operand:
        return unit_operand(narrowed(matrix, self._columns), dense, threads)

    def _check_exclude(self, exclude: ArrayLike | None, n_queries: int) -> Array:
        if exclude is None:
            return np.full(n_queries, -1)
        rows = number_array("exclude", exclude)
        if rows.shape != (n_queries,) or (rows.size and rows.dtype.kind not in "iu"):
            raise InvalidValueError(
                f"exclude must list a row for each of {n_queries} queries, not {rows}"
            )
        if (bad := rows[(rows < -1) | (rows >= len(self))]).size:
            raise InvalidValueError(f"exclude must lie in [-1, {len(self)}), but holds {bad[0]}")
        return rows.astype(np.int64)


class DotIndex(CosineIndex):
    """Ranks sparse rows by their plain dot product with a query, as BM25 needs."""

    _largest = math.inf

    def _operand(self, matrix: Matrix, dense: bool, threads: int) -> Operand:
        operand = super()._operand(matrix, dense, threads)
        operand.scales[operand.live] = 1
        return operand
