"""What a search asks for, apart from its rows, and how that narrows to a block of them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from firth.arrays import Array
from firth.engine.core.checks import require_memory, whole_number
from firth.engine.core.inputs import MatrixLike
from firth.engine.core.matrices import Matrix
from firth.engine.core.memory import Resources
from firth.engine.core.threads import Range
from firth.engine.search.blocks.row_blocks import check_side, row_block
from firth.engine.search.filters import Groups, GroupsLike, check_among, check_exclude, check_groups
from firth.engine.search.joins import BYTES_PER_PAIR
from firth.engine.search.metrics import Metric, check_metric
from firth.engine.search.operands import (
    at_least_as_wide,
    check_matrix,
    check_widths,
    measured,
    narrowed,
    used_columns,
)
from firth.engine.search.request import Request
from firth.engine.search.rewrites.unshared_columns import without_loners
from firth.errors import Argument


class Criteria(NamedTuple):
    """Checked options. With a ``k`` of 0, every pair that counts is wanted."""

    metric: Metric
    threshold: float | None
    k: int = 0
    among: Array | None = None
    exclude: Any = None
    """A row for each query, or a sparse matrix: a `Matrix` until it is cut to a block."""
    groups: Groups | None = None
    unseen: Array | None = None
    """The length of each query's part in columns that the candidates lack."""

    def filtered(
        self,
        n_queries: int,
        n_rows: int | None,
        among: ArrayLike | None = None,
        exclude: MatrixLike | None = None,
        groups: GroupsLike | None = None,
    ) -> "Criteria":
        """Check and add the filters. ``n_rows`` is ``None`` for a self-join."""
        shape = n_queries, n_queries if n_rows is None else n_rows
        if exclude is not None and sparse.issparse(exclude) and exclude.shape == shape:
            exclude = check_side("exclude", exclude, 1)
        elif exclude is not None:
            exclude, _ = check_exclude(exclude, shape, self_join=False)
        return self._replace(
            among=check_among(among, shape[1]),
            exclude=exclude,
            groups=check_groups(groups, n_queries, n_rows),
        )

    def between(self, queries: Range, candidates: Range) -> "Criteria":
        """Return what applies to two blocks, with the rows of each numbered from 0."""
        asked, offered, exclude = slice(*queries), slice(*candidates), self.exclude
        if isinstance(exclude, Matrix):
            exclude = row_block(exclude, queries)[:, offered]
        elif exclude is not None:
            rows = exclude[asked]
            exclude = np.where(
                (rows >= offered.start) & (rows < offered.stop), rows - offered.start, -1
            )
        return self._replace(
            among=None if self.among is None else self.among[offered],
            exclude=exclude,
            groups=self.groups and Groups(self.groups[0][asked], self.groups[1][offered]),
            unseen=None if self.unseen is None else self.unseen[asked],
        )

    def check_selective(self, n_pairs: int, signed: bool) -> None:
        """Refuse a join whose threshold lets in all of too many pairs, as no one block would."""
        lowest = -self.metric.largest if signed and not self.metric.binary else 0
        if self.groups is None and self.threshold is not None and self.threshold <= lowest:
            what = Argument("threshold", self.threshold), f", which lets in {n_pairs:,} pairs,"
            require_memory(n_pairs * BYTES_PER_PAIR, *what)


def top_criteria(metric: str, shrink: float, threshold: float | None, k: int) -> Criteria:
    """Check the options of a search for the top k."""
    k, checked = whole_number("k", k, minimum=1), check_metric(metric, shrink)
    return Criteria(checked, None if threshold is None else checked.check_threshold(threshold), k)


def join_criteria(metric: str, shrink: float, threshold: float) -> Criteria:
    """Check the options of a search for all pairs."""
    checked = check_metric(metric, shrink)
    return Criteria(checked, checked.check_threshold(threshold))


def state_request(
    x: MatrixLike, y: MatrixLike | None, criteria: Criteria, resources: Resources
) -> Request:
    """Check and measure the rows, and check ``exclude``. The search is dense if both sides are."""
    (threads, _, progress), metric = resources, criteria.metric
    dense = not (sparse.issparse(x) or sparse.issparse(y))
    asking = check_matrix("x", x, dense, threads)
    if y is None and metric.binary and criteria.threshold is not None and not dense:
        asking = without_loners(asking, criteria.threshold, threads)
    offered = asking if y is None else check_matrix("y", y, dense, threads)
    check_widths(asking.n_columns, offered.n_columns)
    exclusions = check_exclude(criteria.exclude, (asking.n_rows, offered.n_rows), y is None)
    columns = None if dense else used_columns(offered)
    asking = at_least_as_wide(narrowed(asking, columns), offered.dtype)
    queries = candidates = measured("x", asking, dense, metric, threads)
    if y is not None:
        candidates = measured("y", narrowed(offered, columns), dense, metric, threads)
    if criteria.unseen is not None:
        queries = queries.lengthened(criteria.unseen, metric)
    return Request(
        queries, candidates, metric, criteria.threshold, criteria.k, *exclusions, threads, progress
    )
