"""Rows prepared once for many searches: what an `Index`, and a space, search through."""

from numpy.typing import ArrayLike

from firth.arrays import Array
from firth.engine.core.checks import whole_number
from firth.engine.core.inputs import MatrixLike
from firth.engine.core.matrices import Matrix
from firth.engine.core.threads import Progress
from firth.engine.search.drivers.query_loop import new_scratch, prepare_postings
from firth.engine.search.filters import GroupsLike, check_among, check_exclude, check_groups
from firth.engine.search.metrics import Metric
from firth.engine.search.nearest import find_neighbors
from firth.engine.search.operands import at_least_as_wide, measured, narrowed, used_columns
from firth.engine.search.plans.dense_filter import pack
from firth.engine.search.request import Request
from firth.engine.search.results import Neighbors
from firth.engine.search.single_query import RepeatedSearch, Settings, is_one_short_query
from firth.kernels.search.selection import Scored


class Database:
    """Checked rows, which must not change, with their postings lists or their packed form.

    ``columns`` lists what the columns of ``matrix`` stand for, if it is `narrowed` already.
    """

    def __init__(
        self,
        matrix: Matrix,
        dense: bool,
        metric: Metric,
        threads: int,
        columns: Array | None = None,
    ) -> None:
        self.metric, self.columns = metric, columns
        self._idle: list[RepeatedSearch] = []
        if columns is None and not dense:
            self.columns = used_columns(matrix)
            matrix = narrowed(matrix, self.columns)
        self.rows = measured("y", matrix, dense, metric, threads)
        if dense:
            self.rows.prepared.packed = pack(self.rows, threads)
        else:
            prepare_postings(self.rows, linear=metric.is_linear)

    def search(
        self,
        x: Matrix,
        *,
        k: int,
        threshold: float | None = None,
        among: ArrayLike | None = None,
        exclude: MatrixLike | None = None,
        groups: GroupsLike | None = None,
        unseen: Array | None = None,
        threads: int,
        progress: Progress | None = None,
    ) -> Neighbors:
        """Search for checked rows of the right width and form, as `topk` does.

        ``unseen`` is the length of each query's part in columns that the database lacks.
        """
        rows, metric, k = self.rows, self.metric, whole_number("k", k, minimum=1)
        threshold = None if threshold is None else metric.check_threshold(threshold)
        x = at_least_as_wide(narrowed(x, self.columns), rows.matrix.dtype)
        plain = among is None and exclude is None and groups is None and progress is None
        if plain and (found := self._search_one(x, Settings(k, threshold, x.dtype), unseen)):
            return Neighbors(*found, rows.n_rows)
        exclusions = check_exclude(exclude, (x.n_rows, rows.n_rows), self_join=False)
        filters = check_among(among, rows.n_rows), check_groups(groups, x.n_rows, rows.n_rows)
        queries = measured("x", x, rows.dense, metric, threads)
        if unseen is not None:
            queries = queries.lengthened(unseen, metric)
        request = Request(queries, rows, metric, threshold, k, *exclusions, threads, progress)
        return find_neighbors(request, *filters)

    def _search_one(self, x: Matrix, settings: Settings, unseen: Array | None) -> Scored | None:
        """Return the neighbours, if a `RepeatedSearch` can find them."""
        postings = self.rows.prepared.postings
        if postings is None or not is_one_short_query(x, self.rows, self.metric, settings.k):
            return None
        try:
            search = self._idle.pop()
        except IndexError:
            search = None
        if search is None or search.settings != settings:
            scratch = new_scratch(self.rows) if search is None else search.scratch
            search = RepeatedSearch(self.rows, postings, self.metric, settings, scratch)
        found = search(x.csr, unseen)
        self._idle.append(search)  # not after an error, which may leave sums in its scratch
        return found
