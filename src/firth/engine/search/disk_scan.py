"""Search rows that are too many to index in memory."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from firth.engine.core.checks import whole_number
from firth.engine.core.memory import Memory, is_mapped
from firth.engine.core.threads import Progress, thread_count
from firth.engine.search.blockwise import check_side, top_in_blocks
from firth.engine.search.index import Index
from firth.engine.search.metrics import MetricName
from firth.engine.search.neighbors import Neighbors
from firth.engine.search.searches import topk

LARGEST_INDEXED = 1 << 22  # values; an index of so few takes no more than a scan's blocks


class Scan:
    """Answers as an `Index` would, but reads the rows anew for each search."""

    def __init__(
        self, y: Any, metric: MetricName, threads: int | None, memory: Memory | None = None
    ) -> None:
        self._rows, self._metric, self._memory = (
            check_side("y", y, thread_count(threads)),
            metric,
            memory,
        )

    def search(
        self,
        x: Any,
        *,
        k: int = 10,
        threshold: float | None = None,
        exclude: ArrayLike | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Neighbors:
        """See `Index.search`. ``x`` is a matrix, and ``exclude`` is trusted."""
        threads, k = thread_count(threads), whole_number("k", k, minimum=1)
        search = partial(topk, metric=self._metric, threshold=threshold)
        queries, wanted = check_side("x", x, threads), k + (exclude is not None)
        found = top_in_blocks(search, queries, self._rows, wanted, self._memory, threads, progress)
        if exclude is None:
            return found
        unwanted = found.indices == np.reshape(exclude, (-1, 1))
        kept = np.argsort(unwanted, axis=1, kind="stable")[:, :k]
        indices, scores = (np.take_along_axis(t, kept, 1) for t in (found.indices, found.scores))
        return Neighbors(indices, scores, found.n_candidates)


def index_or_scan(vectors: Any, metric: MetricName, threads: int | None) -> Index | Scan:
    """Index vectors, unless they are large and were left on disk."""
    values = vectors.data if sparse.issparse(vectors) else vectors
    large = is_mapped(values) and values.size > LARGEST_INDEXED
    return (
        Scan(vectors, metric, threads) if large else Index(vectors, metric=metric, threads=threads)
    )
