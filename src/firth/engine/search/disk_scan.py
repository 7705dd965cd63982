"""Search rows that are too many to index in memory."""

from typing import Any

from numpy.typing import ArrayLike
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.inputs import MatrixLike, as_rows
from firth.engine.core.matrices import Matrix
from firth.engine.core.memory import Memory, check_resources, is_mapped
from firth.engine.core.threads import Progress, thread_count
from firth.engine.search.blocks.out_of_core import schedule, top_in_blocks
from firth.engine.search.blocks.row_blocks import check_side
from firth.engine.search.criteria import top_criteria
from firth.engine.search.filters import GroupsLike
from firth.engine.search.index import Index
from firth.engine.search.metrics import MetricName
from firth.engine.search.results import Neighbors

LARGEST_INDEXED = 1 << 22  # values; an index of so few takes no more than a scan's blocks


class Scan:
    """Answers as an `Index` or its `Database` would, but reads the rows anew for each search."""

    def __init__(
        self, y: Any, metric: MetricName, threads: int | None, memory: Memory | None = None
    ) -> None:
        self._rows = check_side("y", y, thread_count(threads))
        self._metric, self._memory = metric, memory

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
        """See `Database.search`. Queries that are no `Matrix` are checked first."""
        resources = check_resources(threads, self._memory, progress)
        criteria = top_criteria(self._metric, 0.0, threshold, k)._replace(unseen=unseen)
        if not isinstance(x, Matrix):
            x = check_side("x", as_rows("x", x), resources.threads)
        elif len(x.csr.indices) < len(x.csr.data):  # dense, as `check_matrix` gives it
            x = x.csr.data.reshape(x.shape)
        criteria = criteria.filtered(x.shape[0], self._rows.shape[0], among, exclude, groups)
        return top_in_blocks(schedule(x, self._rows, criteria, resources))


def index_or_scan(vectors: Any, metric: MetricName, threads: int | None) -> Index | Scan:
    """Index vectors, unless they are large and were left on disk."""
    values = vectors.data if sparse.issparse(vectors) else vectors
    large = is_mapped(values) and values.size > LARGEST_INDEXED
    return (
        Scan(vectors, metric, threads) if large else Index(vectors, metric=metric, threads=threads)
    )
