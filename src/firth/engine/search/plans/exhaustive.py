"""Exhaustive search: score a query against every candidate, or every one of its group."""

import numpy as np

from firth.arrays import Array
from firth.engine.search.drivers.query_loop import QUERY_COST, QueryLoop, own_to_thread
from firth.engine.search.operands import Operand
from firth.engine.search.request import Request, empty_entries
from firth.kernels.search.plans.exhaustive import BATCH, Exhaustive

# Costs in nanoseconds on one core.
DENSE_VALUE_COST = 0.15
SPARSE_VALUE_COST = 0.5
ROW_COST = 8


def applies(request: Request) -> bool:
    """Sparse rows go through postings, unless they are in small groups or have distances."""
    return request.candidates.dense or request.metric.is_distance


def least_cost(request: Request) -> float:
    return ROW_COST * request.queries.n_rows * len(request.candidates.live)


def plan(request: Request, groups: tuple[Array, Array, Array] | None = None) -> QueryLoop:
    """``groups`` are the candidates group by group, and where each query's start and stop."""
    n_queries, members = request.queries.n_rows, groups[0] if groups else request.candidates.live

    def state() -> Exhaustive:
        starts = groups[1] if groups else np.zeros(n_queries, np.int64)
        stops = groups[2] if groups else np.full(n_queries, len(members))
        return Exhaustive(request.scorer(), members, starts, stops, empty_entries(BATCH))

    sizes = groups[2] - groups[1] if groups else len(members)
    costs = QUERY_COST + sizes * pair_cost(request.candidates)
    return QueryLoop(request, lambda: own_to_thread(state), costs)


def pair_cost(candidates: Operand) -> int:
    """Estimate the time to score one pair from its rows."""
    value_cost = DENSE_VALUE_COST if candidates.dense else SPARSE_VALUE_COST
    return int(ROW_COST + value_cost * candidates.n_values / max(candidates.n_rows, 1))
