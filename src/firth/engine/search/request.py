"""A search to run: its options, with both sides measured. And what an algorithm makes of one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np

from firth.arrays import Array
from firth.engine.core.checks import require_memory
from firth.engine.core.inputs import score_dtype
from firth.engine.search.metrics import BEYOND_ALL
from firth.engine.search.operands import Checked, Operand, compacted, measure
from firth.engine.search.options import SearchOptions
from firth.engine.search.results import Neighbors
from firth.errors import Argument, InvalidValueError
from firth.kernels.search.pairs import Pairs
from firth.kernels.search.scoring import DenseScorer, Rules, SparseScorer
from firth.kernels.search.selection import Entries

SINGLE_SLACK, DOUBLE_SLACK = 3e-7, 1e-11  # of a threshold; a few roundings of a score
CANCELLATION = 1e-14  # the cosine that may be left of signed products which cancel on paper
SMALLEST_SINGLE, SMALLEST_DOUBLE = (float(np.finfo(code).tiny) for code in "fd")
LARGEST_SINGLE = float(np.finfo(np.float32).max)
SMALL = 1 << 22  # queries times the candidates' values
NEGLIGIBLE_RESULT = 1 << 20  # bytes; asking the system about so few would outlast a short query
_NONE = np.empty(0, np.int64)

Consumer: TypeAlias = Callable[[Pairs], None]
"""Takes some pairs, on any thread, and must copy what it keeps."""


@dataclass(kw_only=True, eq=False)
class Request(SearchOptions):
    """If the queries are the candidates, it is a self-join, and a pair is reported once.

    Under a metric that is not symmetric they never are, as they have other scales.
    """

    queries: Operand
    candidates: Operand
    seeks_near_copies: bool = True
    """Whether to look for near copies to search apart. The parts of such a search do not."""

    def __post_init__(self) -> None:
        if not self.own.size:
            size = self.queries.n_rows
            self.own = np.arange(size) if self.self_join else np.full(size, -1)

    @property
    def self_join(self) -> bool:
        return self.queries is self.candidates

    @property
    def signed(self) -> bool:
        return self.queries.matrix.signed or self.candidates.matrix.signed

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return score_dtype(self.queries.matrix.csr.data, self.candidates.matrix.csr.data)

    @property
    def is_empty(self) -> bool:
        return not all(side.live.size and side.n_values for side in (self.queries, self.candidates))

    @property
    def is_small(self) -> bool:
        """Whether the simplest plan is done before a better one could be found."""
        n_queries, candidates = self.queries.n_rows, self.candidates
        indexed = candidates.prepared.postings is not None
        return n_queries * candidates.n_values <= SMALL or (n_queries == 1 and indexed)

    @cached_property
    def least(self) -> float:
        """The lowest score that counts. The slack on a positive threshold is relative to it."""
        single, threshold = self.dtype == np.float32, self.threshold
        slack = SINGLE_SLACK if single else DOUBLE_SLACK
        if self.metric.is_distance:
            return -BEYOND_ALL if threshold is None else -min(threshold, BEYOND_ALL) * (1 + slack)
        noise = self._noise() if self.signed else 0.0
        if threshold is None:
            return max(noise, SMALLEST_SINGLE if single else SMALLEST_DOUBLE)
        if threshold > 0:
            noise = min(noise, SINGLE_SLACK * threshold)
        return threshold - slack * abs(threshold) - noise

    @cached_property
    def least_cosine(self) -> float:
        """A cosine that every pair which counts has."""
        if not self.metric.is_distance:
            return self.metric.least_cosine(self.least)
        shortest = self.queries.shortest * (1 - DOUBLE_SLACK)
        return math.sqrt(1 - (self.least / shortest) ** 2) if -self.least < shortest else -1.0

    def _noise(self) -> float:
        """Return the score of the shortest rows, at a cosine of `CANCELLATION`."""
        if self.metric.is_cosine:
            return CANCELLATION
        product, damping = CANCELLATION, self.metric.formula.damping
        for side in (self.queries, self.candidates):
            product *= float(side.reaches[side.live].min(initial=1))
            damping *= float(side.sizes[side.live].max(initial=0)) if damping else 0
        return product / (1 + damping)

    @cached_property
    def rules(self) -> Rules:
        """The options, as kernels see them."""
        lists = (_NONE, _NONE)
        if self.excluded is not None:
            lists = self.excluded.indptr.astype(np.int64), self.excluded.indices.astype(np.int64)
        metric, single = self.metric, self.dtype == np.float32
        return Rules(metric.formula, self.least, metric.largest, single, self.own, *lists)

    def scorer(self, *, rescoring: bool = True) -> Any:
        """Make one thread's scorer. Without ``rescoring``, it only carries the rows and rules."""
        queries, candidates = self.queries.vectors, self.candidates.vectors
        if self.candidates.dense:
            rows, widened = self.candidates.stored, np.empty(self.queries.matrix.n_columns)
            return DenseScorer(queries, candidates, self.rules, self.queries.stored, rows, widened)
        width = self.queries.matrix.n_columns if rescoring else 0
        return SparseScorer(queries, candidates, self.rules, np.zeros(width, self.dtype))

    def new_result(self) -> Neighbors:
        """Return a result for a plan to fill."""
        n_queries, k = shape = self.queries.n_rows, self.k
        if (size := n_queries * k * (8 + self.dtype.itemsize)) > NEGLIGIBLE_RESULT:
            require_memory(size, Argument("k", k), f" for {n_queries:,} rows")
        tables = np.empty(shape, np.int64), np.empty(shape, self.dtype)
        return Neighbors(*tables, self.candidates.n_rows, are_distances=self.metric.is_distance)

    def restricted(self, queries: Array | None, candidates: Array | None) -> "Request":
        """Return the request for some rows, in rising order, in place of ``among`` and ``groups``.

        ``None`` stands for all rows. A self-join stays one if it is given the same array twice.
        """
        part = replace(self, among=None, groups=None)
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
            part.queries, part.candidates = compacted(part.queries, part.candidates)
        return part

    def as_sparse(self) -> "Request":
        """Return the request for dense rows with a column for each value."""
        queries = self.queries.as_sparse(self.candidates.table)
        candidates = queries if self.self_join else self.candidates.as_sparse()
        return replace(self, queries=queries, candidates=candidates)


def make_request(x: Checked, y: Checked | Operand | None, options: SearchOptions) -> Request:
    """Measure the rows of both sides, which have one form and width. ``y`` may be measured."""
    metric, threads = options.metric, options.threads
    if y is None:
        queries = candidates = measure("x", x, metric, threads)
        if options.own.size or not metric.symmetric:
            options = options.excluding_self(queries.n_rows)
    else:
        candidates = y if isinstance(y, Operand) else measure("y", y, metric, threads)
        queries = measure("x", x, metric, threads, against=candidates)
    if options.unseen is not None or not metric.symmetric:
        queries = queries.as_queries(metric, options.unseen)
    request = Request(queries=queries, candidates=candidates, **vars(options))
    single = request.dtype == np.float32
    if single and metric.is_distance and queries.longest + candidates.longest > LARGEST_SINGLE:
        raise InvalidValueError("these distances may be too large for float32; pass float64")
    if single and metric.name == "dot":
        most = queries.longest * candidates.longest
        if most > LARGEST_SINGLE or (0 < most < SMALLEST_SINGLE and options.threshold is None):
            size = "large" if most > 1 else "small"
            raise InvalidValueError(
                f"these dot products may be too {size} for float32; pass float64"
            )
    return request


class Plan(Protocol):
    """One algorithm, set up for one request. All give the same answers."""

    @property
    def cost(self) -> float:
        """The estimated time in nanoseconds on one core. Only ratios between plans matter."""

    def top(self, out: Neighbors) -> None:
        """Fill every row of ``out`` with that query's neighbours."""

    def pairs(self, consume: Consumer) -> None:
        """Hand over every pair that counts, a bounded number at a time."""


def empty_entries(size: int) -> Entries:
    """Return scratch for some candidates and their scores."""
    return Entries(np.empty(size, np.int32), np.empty(size))


def empty_pairs(size: int) -> Pairs:
    """Return room for pairs."""
    return Pairs(np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size))
