"""Run every search plan, for each pair of types that queries and candidates can have."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import firth
from firth.engine.core.memory import Resources
from firth.engine.search.criteria import Criteria, state_request
from firth.engine.search.drivers import query_loop as per_query
from firth.engine.search.metrics import check_metric
from firth.engine.search.plans import dense_filter as dense_plan
from firth.engine.search.plans import exact_join as sparse_plan
from firth.engine.search.plans import prefix_filter as prefix_plan
from firth.engine.search.request import Plan, Request
from firth.engine.search.rewrites.copies import surplus_copies
from firth.kernels.search.selection import Scored
from firth.warmup.samples import compressed, table

TYPE_PAIRS = ((np.float32, np.float32), (np.float64, np.float64), (np.float64, np.float32))


def _request(dtypes: tuple[Any, Any], k: int, *, dense: bool = False, least: int = 0) -> Request:
    x, y = (table(dtype) + dtype(least) for dtype in dtypes)
    sides = (x, y) if dense else (compressed(x), compressed(y))
    return state_request(*sides, Criteria(check_metric("cosine"), 0.7, k), Resources(threads=1))


def _run(planner: Callable[[Request], Plan | None], request: Request) -> Any:
    plan, found = planner(request), []
    assert plan is not None
    if not request.k:
        plan.pairs(lambda pairs: found.append([column.copy() for column in pairs]))
        return found
    shape = request.queries.n_rows, request.k
    plan.top(out := Scored(np.empty(shape, np.int64), np.empty(shape, request.dtype)))
    return out


def _sparse_filter(dtypes: tuple[Any, Any]) -> Any:
    planners = sparse_plan.plan_sparse_filter, sparse_plan.plan_postings_filter
    requests = (_request(dtypes, k, least=least) for k in (3, 0) for least in (0, -1))
    return [_run(each, request) for request in requests for each in planners]


def _exact_join(dtypes: tuple[Any, Any]) -> Any:
    return _run(sparse_plan.plan_exact_join, _request(dtypes, 3))


def _dense(dtypes: tuple[Any, Any]) -> Any:
    planners = dense_plan.plan_dense_filter, dense_plan.plan_packed_scan, per_query.plan_exhaustive
    found = [_run(each, _request(dtypes, k, dense=True)) for each in planners for k in (3, 0)]
    found.append(_run(dense_plan.plan_packed_scan, _request(dtypes, 3, dense=True)))
    return found, _copies(dtypes[0], dense=True)


def _term_at_a_time(dtypes: tuple[Any, Any]) -> Any:
    return [_run(per_query.plan_term_at_a_time, _request(dtypes, k)) for k in (3, 0)]


def _max_score(dtypes: tuple[Any, Any]) -> Any:
    index = firth.Index(compressed(table(dtypes[1], 2 * per_query.FEWEST_COMMON, 3)), threads=1)
    return index.search(table(dtypes[0], 2, 3), threads=1).scores


def _query_loops(dtypes: tuple[Any, Any]) -> Any:
    planners = prefix_plan.plan_prefix, per_query.plan_exhaustive
    found = [_run(each, _request(dtypes, k)) for each in planners for k in (3, 0)]
    x = compressed(table(dtypes[0]))
    pairs = firth.pairs(x, threshold=0.8, threads=1).toarray()
    return (
        found,
        pairs,
        firth.clusters(x, threshold=0.8, threads=1),
        _copies(dtypes[0], dense=False),
    )


def _copies(dtype: Any, *, dense: bool) -> Any:
    rows = np.tile(table(dtype, 2), (6, 1))
    x = rows if dense else compressed(rows)
    request = state_request(
        x, None, Criteria(check_metric("cosine"), None, 1), Resources(threads=1)
    )
    return surplus_copies(request.queries, 2, 1)


RECIPES: dict[str, Callable[[], object]] = {
    f"{recipe.__name__[1:]}, {np.dtype(dtypes[0])} by {np.dtype(dtypes[1])}": partial(
        recipe, dtypes
    )
    for recipe in (_sparse_filter, _query_loops, _term_at_a_time, _max_score, _dense, _exact_join)
    for dtypes in TYPE_PAIRS
}
