"""Rows prepared once for many searches."""

from typing import Self

import numpy as np
from scipy import sparse

from firth.arrays import Array, frozen
from firth.engine.core.inputs import MatrixLike, as_rows
from firth.engine.core.matrices import CheckedCsr, freeze
from firth.engine.core.memory import is_mapped
from firth.engine.core.rows import Selection
from firth.engine.core.threads import Progress, thread_count
from firth.engine.search import planner
from firth.engine.search.blocks import out_of_core
from firth.engine.search.filters import GroupsLike
from firth.engine.search.metrics import MetricName, check_metric
from firth.engine.search.operands import Checked, Operand, check_side, check_widths, measure
from firth.engine.search.options import check_options
from firth.engine.search.results import Neighbors
from firth.kernels.csr import Csr
from firth.pickling import Pickled, State, public

LARGEST_INDEXED = 1 << 22  # values; an index of so few takes no more than the blocks of a scan


class Database:
    """What an `Index` or a space searches: its own copy of the rows, as postings lists or packed.

    A ``lasting`` one is built for very many searches. Otherwise large memory-mapped rows stay
    ``on_disk``, and each search reads them anew.
    """

    def __init__(
        self,
        y: MatrixLike,
        metric: MetricName = "cosine",
        *,
        shrink: float = 0.0,
        threads: int | None = None,
        lasting: bool = False,
    ) -> None:
        threads, self.metric = thread_count(threads), check_metric(metric, shrink)
        self.dense = not sparse.issparse(y)
        values = y if self.dense else getattr(y, "data", ())
        self.on_disk = not lasting and is_mapped(values) and np.size(values) > LARGEST_INDEXED
        rows = check_side("y", y, None if self.on_disk else self.dense, threads)
        self.shape = rows.shape
        self.rows: Checked | Operand = rows
        if not self.on_disk:
            self.rows = measure("y", _copied(rows), self.metric, threads)
            planner.prepare_index(self.rows, self.metric, lasting=lasting)

    def search(
        self,
        x: CheckedCsr | MatrixLike,
        *,
        k: int = 10,
        threshold: float | None = None,
        among: Selection | None = None,
        exclude: MatrixLike | None = None,
        groups: GroupsLike | None = None,
        unseen: Array | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Neighbors:
        """Search as `topk` does. A `CheckedCsr` is trusted, and must be for sparse rows.

        ``unseen`` is the length of each query's part in columns that the rows lack.
        """
        x = x if isinstance(x, CheckedCsr) else as_rows("x", x)
        if threads is None and x.shape[:1] == (1,) and not (self.dense or self.on_disk):
            threads = 1  # it is one task, and counting the cores would show
        options = check_options(
            k=k, metric=self.metric, threshold=threshold, threads=threads, progress=progress
        )
        options.unseen = unseen
        if not isinstance(x, CheckedCsr):
            x = check_side("x", x, self.dense, options.threads)
            check_widths(x.shape[1], self.shape[1])
        options = options.filtered(x.shape[0], self.shape[0], among, exclude, groups)
        if isinstance(self.rows, Operand):
            return planner.find_top(x, self.rows, options)
        return out_of_core.find_top(x, self.rows, options)


def _copied(rows: Checked) -> Checked:
    if isinstance(rows, CheckedCsr):
        return rows._replace(csr=freeze(Csr(*(part.copy() for part in rows.csr))))
    return frozen(rows.copy())


@public
class Index(Pickled):
    """Rows prepared once for many exact searches.

    The index keeps its own copy of ``y`` and takes two to three times its memory. Several threads
    may search it at once. A pickle holds only the rows, so it opens on any processor.

    Args:
        y: Sparse or dense rows, signed or not.

    Raises:
        ValueError: A value is not finite, or an option is out of range.

    >>> index = Index([[1, 0], [2, 2], [0, 1]], metric="dot")
    >>> index.search([3, 1], k=2).pairs()
    [(0, 1, 8.0), (0, 0, 3.0)]
    """

    _database: Database

    def __init__(
        self,
        y: MatrixLike,
        *,
        metric: MetricName = "cosine",
        shrink: float = 0.0,
        threads: int | None = None,
    ) -> None:
        self._database = Database(y, metric, shrink=shrink, threads=threads, lasting=True)

    def __len__(self) -> int:
        return int(self._database.shape[0])

    def __repr__(self) -> str:
        (n_rows, width), metric = self._database.shape, self._database.metric
        parts = [f"{n_rows:,} rows", f"{width:,} columns"]
        if not metric.is_cosine:
            parts += [metric.name] + [f"shrink {metric.shrink:g}"] * bool(metric.shrink)
        return f"<{type(self).__name__} of {', '.join(parts)}>"

    def _state(self) -> State:
        operand, shape, metric = self._database.rows, self._database.shape, self._database.metric
        assert isinstance(operand, Operand)
        indptr, indices, data = operand.matrix.csr
        if operand.columns is not None:
            indices = operand.columns[indices]
        rows = data.reshape(shape) if operand.dense else (data, indices, indptr)
        return {"rows": rows, "shape": shape, "metric": metric.name, "shrink": metric.shrink}

    @classmethod
    def _from_state(cls, state: State) -> Self:
        index, rows = cls.__new__(cls), state["rows"]
        if isinstance(rows, tuple):
            rows = sparse.csr_array(rows, state["shape"])
        Index.__init__(index, rows, metric=state["metric"], shrink=state["shrink"])
        return index

    def search(
        self,
        x: MatrixLike,
        *,
        k: int = 10,
        threshold: float | None = None,
        among: Selection | None = None,
        exclude: MatrixLike | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Neighbors:
        """Find the best rows for each query, as ``topk(x, y, ...)`` would.

        Args:
            x: The queries, sparse or dense. A vector counts as one row.
            k: How many rows to find for each.
            exclude: One row to leave out for each query, or -1 for none; or a sparse matrix,
                queries by rows, whose stored cells are left out.

        Returns:
            Each query's rows and scores, best first, and equal scores by lower row.

        Raises:
            ValueError: A shape does not fit, a value is not finite, or an option is out of range.
            MemoryError: The result cannot fit.

        >>> Index([[1, 0], [1, 1], [0, 1]]).search([[3, 1]], k=2, exclude=[0]).indices
        array([[1, 2]])
        """
        return self._database.search(
            x,
            k=k,
            threshold=threshold,
            among=among,
            exclude=exclude,
            threads=threads,
            progress=progress,
        )


@public
class CosineIndex(Index):
    """An `Index` with ``metric="cosine"``. The other arguments are those of `firth.Index`.

    >>> CosineIndex([[1, 0], [1, 1], [0, 1]]).search([[3, 1]], k=2).indices
    array([[0, 1]])
    """

    def __init__(self, y: MatrixLike, *, threads: int | None = None) -> None:
        super().__init__(y, threads=threads)
