"""Choose an algorithm for a request, by estimated cost.

| plan | kernel | wins for |
|---|---|---|
| `plan_term_at_a_time` | `term_at_a_time`, `max_score` | few queries; rows that seldom overlap |
| `plan_prefix` | `prefix_filter` | a high threshold |
| `plan_sparse_filter` | `sparse_filter` | many sparse queries |
| `plan_postings_filter` | `postings_filter` | the same, with short rows or no common columns |
| `plan_exact_join` | `exact_join` | the same, with a large k or long rows |
| `plan_dense_filter` | `dense_filter` | many dense queries |
| `plan_packed_scan` | `packed_scan` | few dense queries, or few rows |
| `plan_exhaustive` | `exhaustive` | small groups; the rest of the dense requests |
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from firth.engine.search.drivers.head_tail import least_join_cost
from firth.engine.search.drivers.query_loop import (
    exhaustive_row_cost,
    least_postings_cost,
    plan_exhaustive,
    plan_term_at_a_time,
)
from firth.engine.search.drivers.tiled_join import TiledJoin
from firth.engine.search.plans.dense_filter import plan_dense_filter, plan_packed_scan
from firth.engine.search.plans.exact_join import (
    FILTER,
    POSTINGS,
    plan_exact_join,
    plan_postings_filter,
    plan_sparse_filter,
)
from firth.engine.search.plans.prefix_filter import plan_prefix, prefix_setup_cost
from firth.engine.search.request import Plan, Request
from firth.engine.search.rewrites.copies import sample_rows
from firth.kernels.search.selection import Scored

TRIFLING = 50_000  # nanoseconds
WORTH_A_JOIN = 4e7  # nanoseconds; less would not repay loading its kernels, let alone compiling
WORTH_A_PROBE = 1e9  # nanoseconds, if every pair had to be rescored
PROBED_SHARE, FEWEST_PROBED = 64, 100  # rows
USUALLY_RESCORED = 3  # for each row, to find its best match
CROWD_PROBE_SHARE = 0.02  # of that, for the parts of a search that is known to have crowds
RESCORING_FACTOR, LISTING_COST = 2, 50  # a full list is rescored and pruned again and again
SMALL = 1 << 22  # queries times the candidates' values


def choose_plan(request: Request) -> Plan:
    """Return the cheapest plan. A costly one is not even estimated once it cannot win."""
    queries, candidates = request.queries, request.candidates
    if candidates.dense:
        return _choose_dense(request)
    if (
        is_small(request)
        or (queries.n_rows == 1 and candidates.prepared.postings)
        or _is_empty(request)
    ):
        return plan_term_at_a_time(request, estimate=False)
    best = _choose_query_loop(request)
    if best.cost <= least_join_cost(request, POSTINGS) + WORTH_A_JOIN:
        return best
    best = _cheapest(best, plan_exact_join(request))
    plans = {each: each(request) for each in (plan_sparse_filter, plan_postings_filter)}
    filters = [(plan, each) for each, plan in plans.items() if plan and plan.cost < best.cost]
    if not filters:
        return best
    quantized, plan_filter = min(filters, key=lambda pair: pair[0].cost)
    quantized.cost += _crowding_cost(plan_filter, request)
    return _cheapest(best, quantized)


def _choose_query_loop(request: Request) -> Plan:
    """Prefixes are tried only if cutting them takes a small part of what the others would."""
    stake = 2 * prefix_setup_cost(request)
    if stake >= 2 * least_join_cost(request, FILTER):
        return plan_term_at_a_time(request)
    if stake < (least := least_postings_cost(request)):
        prefix = plan_prefix(request)
        return prefix if prefix.cost < least else _cheapest(prefix, plan_term_at_a_time(request))
    plain = plan_term_at_a_time(request)
    return _cheapest(plain, plan_prefix(request)) if stake < plain.cost else plain


def _choose_dense(request: Request) -> Plan:
    best: Plan = plan_exhaustive(request)
    if best.cost < TRIFLING or _is_empty(request):
        return best
    best = _cheapest(best, plan_packed_scan(request))
    if is_small(request):
        return best
    quantized = plan_dense_filter(request)
    if quantized is None or best.cost <= quantized.cost:
        return best
    extra = _crowding_cost(plan_dense_filter, request)
    if extra <= quantized.cost:
        return quantized
    queries = request.queries.as_sparse()
    candidates = queries if request.self_join else request.candidates.as_sparse()
    quantized.cost += extra
    return _cheapest(
        quantized, plan_exact_join(replace(request, queries=queries, candidates=candidates))
    )


def _crowding_cost(plan_filter: Callable[[Request], TiledJoin | None], request: Request) -> float:
    """Estimate the time to rescore the pairs that a filter cannot tell apart, as of near copies.

    A search of a sample shows how many there are, beyond the best match of each row.
    """
    if not (request.k and is_worth_a_probe(request)):
        return 0
    queries, candidates, row_cost = request.queries, request.candidates, _rescoring_cost(request)
    rows = [
        sample_rows(side, max(side.n_rows // PROBED_SHARE, FEWEST_PROBED))
        for side in (queries, candidates)
    ]
    probe = replace(request, k=1, threads=1, progress=None)
    plan = plan_filter(
        probe := probe.restricted(rows[0], rows[0] if request.self_join else rows[1])
    )
    if plan is None:
        return 0
    out = Scored(np.empty((len(rows[0]), 1), np.int64), np.empty((len(rows[0]), 1), probe.dtype))
    plan.top(out)
    crowded = max(plan.n_rescored - USUALLY_RESCORED * len(rows[0]), 0)
    return (
        row_cost * crowded * len(queries.live) / len(rows[0]) * len(candidates.live) / len(rows[1])
    )


def is_worth_a_probe(request: Request) -> bool:
    """Tell whether it would take long to rescore every pair."""
    n_pairs = len(request.queries.live) * len(request.candidates.live)
    least = WORTH_A_PROBE * (1 if request.seek_crowds else CROWD_PROBE_SHARE)
    return _rescoring_cost(request) * n_pairs > least


def _rescoring_cost(request: Request) -> int:
    return RESCORING_FACTOR * exhaustive_row_cost(request.candidates) + LISTING_COST


def is_small(request: Request) -> bool:
    """Tell whether the simplest plan is done before a better one could be found."""
    return request.queries.n_rows * request.candidates.n_values <= SMALL


def _is_empty(request: Request) -> bool:
    return not (request.queries.live.size and request.candidates.live.size)


def _cheapest(plan: Plan, other: Plan | None) -> Plan:
    return plan if other is None or plan.cost <= other.cost else other
