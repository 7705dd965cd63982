"""What a search is asked, and what an algorithm offers in answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from firth.arrays import Array
from firth.engine.core.threads import Progress
from firth.engine.search.metrics import Metric
from firth.engine.search.operands import Operand
from firth.errors import InvalidValueError
from firth.kernels.search.query_loop import Pairs
from firth.kernels.search.scoring import DenseScorer, Rules, SparseScorer
from firth.kernels.search.selection import Scored

SINGLE_SLACK, DOUBLE_SLACK = 3e-7, 1e-11  # on a threshold; a few roundings of a score
CANCELLATION = 1e-14  # what may be left of signed products that cancel on paper
_TINY = {True: float(np.finfo(np.float32).tiny), False: float(np.finfo(np.float64).tiny)}
LARGEST_SINGLE = float(np.finfo(np.float32).max)
_NONE = np.empty(0, np.int64)

Consumer: TypeAlias = Callable[[Pairs], None]
"""Takes some pairs, on any thread, and must copy what it keeps."""


@dataclass
class Request:
    """A search to run. With a ``k`` of 0, every pair that counts is wanted.

    If the queries are the candidates, it is a self-join, and a pair is reported once.
    """

    queries: Operand
    candidates: Operand
    metric: Metric
    threshold: float | None
    k: int
    own: Array
    """For each query, a candidate that it may not have, such as itself; or -1."""
    excluded: csr_array | None
    """Queries by candidates: more pairs to leave out."""
    threads: int
    progress: Progress | None
    seek_crowds: bool = True
    """Whether to look for near copies to search apart. The parts of such a search do not."""

    def __post_init__(self) -> None:
        unbounded = self.metric.largest == np.inf and self.dtype == np.float32
        if unbounded and self.queries.longest * self.candidates.longest > LARGEST_SINGLE:
            raise InvalidValueError("these dot products may be too large for float32; pass float64")

    @property
    def self_join(self) -> bool:
        return self.queries is self.candidates

    @property
    def signed(self) -> bool:
        return self.queries.matrix.signed or self.candidates.matrix.signed

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.queries.matrix.dtype

    @cached_property
    def least(self) -> float:
        """The lowest score that counts."""
        single, noise = self.dtype == np.float32, CANCELLATION if self.signed else 0.0
        if noise and not self.metric.is_cosine:
            for side in (self.queries, self.candidates):
                noise *= float(side.reaches[side.live].min(initial=1))
        if self.threshold is None:
            return max(noise, _TINY[single])
        slack = SINGLE_SLACK if single else DOUBLE_SLACK
        return self.threshold - slack * abs(self.threshold) - noise

    @cached_property
    def rules(self) -> Rules:
        lists = (_NONE, _NONE)
        if self.excluded is not None:
            lists = self.excluded.indptr.astype(np.int64), self.excluded.indices.astype(np.int64)
        metric, single = self.metric, self.dtype == np.float32
        return Rules(metric.formula, self.least, metric.largest, single, self.own, *lists)

    def scorer(self, *, rescoring: bool = True) -> Any:
        """Make one thread's scorer. Without ``rescoring``, it only carries the rows and rules."""
        queries, candidates = self.queries.vectors, self.candidates.vectors
        if self.candidates.dense:
            return DenseScorer(queries, candidates, self.rules)
        width = self.queries.matrix.n_columns if rescoring else 0
        return SparseScorer(queries, candidates, self.rules, np.zeros(width, self.dtype))

    def restricted(self, queries: Array | None, candidates: Array | None) -> "Request":
        """Return the request for some rows, in rising order, or for all if ``None``.

        A self-join stays one if it is given the same array twice.
        """
        part = replace(self)
        if queries is not None:
            part.queries, part.own = self.queries.take(queries, self.threads), self.own[queries]
            part.excluded = None if self.excluded is None else self.excluded[queries]
        if candidates is not None:
            same = self.self_join and candidates is queries
            part.candidates = (
                part.queries if same else self.candidates.take(candidates, self.threads)
            )
            places = np.searchsorted(candidates, part.own)
            part.own = np.where(np.append(candidates, -2)[places] == part.own, places, -1)
            part.excluded = None if part.excluded is None else part.excluded[:, candidates]
        return part


class Plan(Protocol):
    """One algorithm, set up for one request. All give the same answers."""

    @property
    def cost(self) -> float:
        """The estimated time in nanoseconds on one core. Only ratios between plans matter."""

    def top(self, out: Scored) -> None:
        """Fill every row of ``out`` with that query's neighbours."""

    def pairs(self, consume: Consumer) -> None:
        """Hand over every pair that counts, a bounded number at a time."""


def empty_scored(size: int) -> Scored:
    """Return scratch for some candidates and their scores."""
    return Scored(np.empty(size, np.int32), np.empty(size))


def empty_pairs(size: int) -> Pairs:
    """Return room for pairs."""
    return Pairs(np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size))
