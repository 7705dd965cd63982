"""What a search asks for, apart from its rows. A public call checks it once, and hands it down."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.checks import require_memory, whole_number
from firth.engine.core.inputs import MatrixLike
from firth.engine.core.memory import Limit, Memory, check_resources
from firth.engine.core.rows import Selection, row_mask
from firth.engine.core.threads import Progress, Report, stage
from firth.engine.search.filters import GroupIds, GroupsLike, check_exclude, check_groups
from firth.engine.search.metrics import BEYOND_ALL, Metric, check_metric
from firth.errors import Argument

BYTES_PER_PAIR = 40  # as found, joined, and in the result
_ALL_PAIRS = object()
_NO_ROWS = np.empty(0, np.int64)


@dataclass(kw_only=True, eq=False)
class SearchOptions:
    """Checked options. With a ``k`` of 0, every pair that counts is wanted."""

    metric: Metric
    threshold: float | None = None
    k: int = 0
    among: Array | None = None
    """A mask of the candidates that may be found."""
    groups: GroupIds | None = None
    own: Array = field(default_factory=lambda: _NO_ROWS)
    """For each query, a candidate that it may not have, such as itself, or -1; or empty."""
    excluded: csr_array | None = None
    """Queries by candidates: its stored cells are more pairs to leave out."""
    unseen: Array | None = None
    """The length of each query's part in columns that the candidates lack."""
    threads: int = 1
    limit: Limit | None = None
    progress: Report | None = None

    def filtered(
        self,
        n_queries: int,
        n_rows: int | None,
        among: Selection | None = None,
        exclude: MatrixLike | None = None,
        groups: GroupsLike | None = None,
    ) -> Self:
        """Check and add the filters. ``n_rows`` is ``None`` for a self-join."""
        if among is None and exclude is None and groups is None:
            return self
        shape = n_queries, n_queries if n_rows is None else n_rows
        own, excluded = check_exclude(exclude, shape, on_disk=self.limit is not None)
        return replace(
            self,
            among=None if among is None else row_mask("among", among, shape[1]),
            groups=None if groups is None else check_groups(groups, n_queries, n_rows),
            own=own,
            excluded=excluded,
        )

    def excluding_self(self, n_rows: int) -> Self:
        """Let no row find itself."""
        excluded, listed = self.excluded, self.own >= 0
        if listed.any():
            cells = self.own[listed], np.append(0, np.cumsum(listed))
            excluded = csr_array((np.ones(len(cells[0]), bool), *cells), (n_rows, n_rows))
        return replace(self, own=np.arange(n_rows), excluded=excluded)

    def staged(self, number: int, n_stages: int) -> Self:
        """Report progress as one of several equal steps."""
        return replace(self, progress=stage(self.progress, number, n_stages))

    def check_selective(self, n_pairs: int, signed: bool) -> None:
        """Refuse at once a threshold that lets in all of too many pairs."""
        metric, threshold = self.metric, self.threshold or 0
        lowest = -min(metric.largest, BEYOND_ALL) if signed and not metric.binary else 0
        takes_all = threshold >= BEYOND_ALL if metric.is_distance else threshold <= lowest
        if takes_all and self.groups is None:
            self.check_room(n_pairs)

    def check_room(self, n_pairs: int) -> None:
        """Refuse a threshold that lets in more pairs than memory holds."""
        what = Argument("threshold", self.threshold), f", which lets in {n_pairs:,} pairs or more,"
        require_memory(n_pairs * BYTES_PER_PAIR, *what)


def check_options(
    *,
    k: object = _ALL_PAIRS,
    metric: str | Metric = "cosine",
    shrink: float = 0.0,
    threshold: float | None = None,
    memory: Memory | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> SearchOptions:
    """Check all but the filters. Without ``k``, it is a search for pairs, and needs a threshold."""
    size = 0 if k is _ALL_PAIRS else whole_number("k", k, minimum=1)
    metric = metric if isinstance(metric, Metric) else check_metric(metric, shrink)
    if threshold is not None or not size:
        threshold = metric.check_threshold(threshold)
    threads, limit, report = check_resources(threads, memory, progress)
    return SearchOptions(
        metric=metric, threshold=threshold, k=size, threads=threads, limit=limit, progress=report
    )
