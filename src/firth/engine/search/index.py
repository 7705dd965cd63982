"""The public indexes."""

from typing import Any

from numpy.typing import ArrayLike
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.inputs import MatrixLike, as_rows
from firth.engine.core.matrices import Matrix, freeze
from firth.engine.core.threads import Progress, check_progress, thread_count
from firth.engine.search import database as prepared
from firth.engine.search.filters import GroupsLike
from firth.engine.search.metrics import MetricName, check_metric
from firth.engine.search.operands import check_matrix, check_widths
from firth.engine.search.results import Neighbors
from firth.kernels.csr import Csr


class Index:
    """Rows prepared once for many exact searches.

    The index keeps its own copy of ``y`` and takes about twice its memory. Several threads may
    search it at once. A pickle holds only the rows, so it opens on any processor.

    Args:
        y: Sparse or dense rows, signed or not.
        metric: ``"cosine"``, ``"dot"`` or ``"jaccard"``, as for `topk`.
        shrink: Is added to the denominator of a cosine or a Jaccard.
        threads: How many threads prepare the rows; by default all cores.

    Raises:
        ValueError: A value is not finite, or an option is out of range.

    >>> index = Index([[1, 0], [2, 2], [0, 1]], metric="dot")
    >>> index.search([3, 1], k=2).pairs()
    [(0, 1, 8.0), (0, 0, 3.0)]
    """

    def __init__(
        self,
        y: MatrixLike,
        *,
        metric: MetricName = "cosine",
        shrink: float = 0.0,
        threads: int | None = None,
    ) -> None:
        threads, checked = thread_count(threads), check_metric(metric, shrink)
        dense = not sparse.issparse(y)
        matrix = check_matrix("y", y, dense, threads)
        matrix = matrix._replace(csr=freeze(Csr(*(part.copy() for part in matrix.csr))))
        self._shape, self._database = (
            matrix.shape,
            prepared.Database(matrix, dense, checked, threads),
        )

    def __len__(self) -> int:
        return self._shape[0]

    def __repr__(self) -> str:
        metric = self._database.metric
        parts = [f"{self._shape[0]:,} rows", f"{self._shape[1]:,} columns"]
        if not metric.is_cosine:
            parts += [metric.name] + [f"shrink {metric.shrink:g}"] * bool(metric.shrink)
        return f"<{type(self).__name__} of {', '.join(parts)}>"

    def __getstate__(self) -> dict[str, Any]:
        database, matrix = self._database, self._database.rows.matrix
        state = {name: value for name, value in vars(self).items() if name != "_database"}
        return state | {
            "_matrix": (tuple(matrix.csr), matrix.n_columns, matrix.signed),
            "_dense": database.rows.dense,
            "_metric": (database.metric.name, database.metric.shrink),
            "_columns": database.columns,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if first := state.pop("_rows", None):  # release 0.1 stored all that it had prepared
            state |= {"_matrix": first.matrix, "_dense": first.dense, "_metric": ("cosine",)}
        arrays, *shape = state.pop("_matrix")
        matrix, metric = Matrix(freeze(Csr(*arrays)), *shape), check_metric(*state.pop("_metric"))
        self._database = prepared.Database(
            matrix, state.pop("_dense"), metric, thread_count(None), state.pop("_columns")
        )
        vars(self).update(state)

    def search(
        self,
        x: MatrixLike,
        *,
        k: int = 10,
        threshold: float | None = None,
        among: ArrayLike | None = None,
        exclude: MatrixLike | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Neighbors:
        """Find the best rows for each query, as ``topk(x, y, ...)`` would.

        Args:
            x: The queries, sparse or dense. A vector counts as one row.
            k: How many rows to find for each.
            threshold: The lowest score that counts. By default only positive scores do.
            among: A mask, or the numbers, of the rows that may be found.
            exclude: One row to leave out for each query, or -1 for none; or a sparse matrix,
                queries by rows, whose stored cells are left out.
            threads: How many threads to use; by default all cores.
            progress: Is called as ``progress(done, total)`` while the work runs.

        Returns:
            Each query's rows and scores, best first, and equal scores by lower row.

        Raises:
            ValueError: A shape does not fit, a value is not finite, or an option is out of range.
            MemoryError: The result cannot fit.

        >>> Index([[1, 0], [1, 1], [0, 1]]).search([[3, 1]], k=2, exclude=[0]).indices
        array([[1, 2]])
        """
        threads = thread_count(threads)
        check_progress(progress)
        queries = check_matrix("x", as_rows("x", x), self._database.rows.dense, threads)
        check_widths(queries.n_columns, self._shape[1])
        return self._database.search(
            queries,
            k=k,
            threshold=threshold,
            among=among,
            exclude=exclude,
            threads=threads,
            progress=progress,
        )


class CosineIndex(Index):
    """An `Index` by cosine.

    Args:
        y: Sparse or dense rows, signed or not.
        threads: How many threads prepare the rows; by default all cores.

    Raises:
        ValueError: A value is not finite.

    >>> CosineIndex([[1, 0], [1, 1], [0, 1]]).search([[3, 1]], k=2).indices
    array([[0, 1]])
    """

    def __init__(self, y: MatrixLike, *, threads: int | None = None) -> None:
        super().__init__(y, threads=threads)


def database_of(index: Index) -> prepared.Database:
    """Return what an index searches, for queries that need no checks."""
    return index._database  # noqa: SLF001


class Database:
    """The rows of a space, ready for many searches. Large mapped ones are left on disk."""

    def __init__(
        self, y: MatrixLike, metric: MetricName = "cosine", *, threads: int | None = None
    ) -> None:
        from firth.engine.search.disk_scan import index_or_scan

        self._dense, index = not sparse.issparse(y), index_or_scan(y, metric, threads)
        self._rows = database_of(index) if isinstance(index, Index) else index
        self.on_disk = not isinstance(index, Index)

    def search(
        self,
        x: Matrix | MatrixLike,
        *,
        k: int = 10,
        threshold: float | None = None,
        among: ArrayLike | None = None,
        exclude: MatrixLike | None = None,
        groups: GroupsLike | None = None,
        unseen: Array | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Neighbors:
        """Search as `topk` does. ``unseen`` is each query's length in columns that ``y`` lacks."""
        threads = thread_count(threads)
        if not isinstance(x, Matrix):
            x = check_matrix("x", as_rows("x", x), self._dense, threads)
        return self._rows.search(
            x,
            k=k,
            threshold=threshold,
            among=among,
            exclude=exclude,
            groups=groups,
            unseen=unseen,
            threads=threads,
            progress=progress,
        )
