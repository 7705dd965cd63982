"""Run a plan that answers one query at a time, over ranges of queries."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np

from firth.arrays import Array
from firth.engine.core.matrices import offsets_of
from firth.engine.core.threads import Range, per_thread, run, split, split_evenly
from firth.engine.search.request import Consumer, Request, empty_entries, empty_pairs
from firth.engine.search.results import Neighbors
from firth.kernels.compiler.jit import call_as
from firth.kernels.search.pairs import Pairs
from firth.kernels.search.query_loop import Search, search_queries
from firth.kernels.search.selection import Entries
from firth.kernels.search.top_k import TopK

QUERY_COST = 100  # nanoseconds
PAIR_ROOM = 1 << 16

Borrow: TypeAlias = Callable[[], AbstractContextManager[Search]]
"""Lends a task the state of a search, with scratch that no other thread uses meanwhile."""

_NO_PAIRS = empty_pairs(0)


@dataclass
class QueryLoop:
    """A `Plan` that runs `search_queries` over ranges of queries."""

    request: Request
    prepare: Callable[[], Borrow]
    costs: Array | int
    """The time of each query, or one time for all alike."""
    setup_cost: float = 0

    @cached_property
    def cost(self) -> float:
        if isinstance(self.costs, int):
            return self.setup_cost + self.costs * self.request.queries.n_rows
        return self.setup_cost + float(self.costs.sum(dtype=float))

    def top(self, out: Neighbors) -> None:
        request, borrow = self.request, self.prepare()

        def task(first: int, stop: int) -> None:
            with borrow() as search:
                top_k_call(request, search, first, stop, out)()

        run(task, self._jobs(), request.threads, request.progress)

    def pairs(self, consume: Consumer) -> None:
        request, borrow, size = self.request, self.prepare(), self.request.candidates.n_rows + 1
        rooms = per_thread(lambda: (new_top_k(size, size + 1), empty_pairs(size + PAIR_ROOM)))
        out = no_table(request)

        def task(first: int, stop: int) -> None:
            top, pairs = rooms()
            with borrow() as search:
                while first < stop:
                    first, n = search_queries(
                        search, first, stop, request.self_join, top, out, pairs
                    )
                    consume(Pairs(*(column[:n] for column in pairs)))

        run(task, self._jobs(), request.threads, request.progress)

    def _jobs(self) -> list[Range]:
        if isinstance(self.costs, int):
            return split_evenly(
                self.request.queries.n_rows, self.request.threads, weight=self.costs
            )
        return split(offsets_of(self.costs), self.request.threads)


def top_k_call(
    request: Request, search: Search, first: int, stop: int, out: Neighbors
) -> Callable[[], object]:
    """Return the call of the kernel that writes the top k of some queries."""
    k = min(request.k, request.candidates.n_rows) or 1
    table = Entries(out.indices, out.scores)
    arguments = search, first, stop, False, new_top_k(k, 2 * k + 12), table, _NO_PAIRS
    return partial(call_as, types_of(request, search), search_queries, *arguments)


def types_of(request: Request, search: Search) -> tuple[object, ...]:
    """Return all that decides the types of the arguments of `search_queries`."""
    return type(search), type(search.scorer), request.dtype, request.candidates.matrix.dtype


def new_top_k(k: int, room: int) -> TopK:
    """Return one thread's collector."""
    return TopK(*empty_entries(room), k, np.zeros(1, np.int64), np.zeros(1))


def no_table(request: Request) -> Entries:
    """Return the table that tells `search_queries` to write pairs."""
    return Entries(np.empty((0, 0), np.int64), np.empty((0, 0), request.dtype))


def own_to_thread(make: Callable[[], Search]) -> Borrow:
    """Lend each thread the same state every time."""
    own = per_thread(make)
    return lambda: nullcontext(own())
