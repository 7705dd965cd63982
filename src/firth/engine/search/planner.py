"""Choose an algorithm for a request, by estimated cost.

| plan | kernel | wins for |
|---|---|---|
| `plan_term_at_a_time` | `term_at_a_time`, `max_score` | few queries; rows that seldom overlap |
| `plan_prefix` | `prefix_filter` | a high threshold |
| `plan_sparse_filter` | `sparse_filter` | many sparse queries |
| `plan_exact_join` | `exact_join` | the same, with a large k or long rows |
| `plan_dense_filter` | `dense_filter` | many dense queries |
| `plan_packed_scan` | `packed_scan` | few dense queries, or few rows |
| `plan_exhaustive` | `exhaustive` | small groups; the rest of the dense requests |
"""

from firth.engine.search.dense_plan import plan_dense_filter, plan_packed_scan
from firth.engine.search.head_tail_plan import least_join_cost
from firth.engine.search.per_query import plan_exhaustive, plan_term_at_a_time
from firth.engine.search.prefix_plan import plan_prefix, prefix_setup_cost
from firth.engine.search.request import Plan, Request
from firth.engine.search.sparse_plan import FILTER, plan_exact_join, plan_sparse_filter

TRIFLING = 50_000  # nanoseconds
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
    best: Plan = plan_term_at_a_time(request)
    join_cost = least_join_cost(request, FILTER)
    if 2 * prefix_setup_cost(request) < min(best.cost, 2 * join_cost):
        best = _cheapest(best, plan_prefix(request))
    if best.cost <= join_cost:
        return best
    best, quantized = _cheapest(best, plan_exact_join(request)), plan_sparse_filter(request)
    if quantized is None or best.cost <= quantized.cost:
        return best
    quantized.fallback = best
    return quantized


def _choose_dense(request: Request) -> Plan:
    best: Plan = plan_exhaustive(request)
    if best.cost < TRIFLING or _is_empty(request):
        return best
    best = _cheapest(best, plan_packed_scan(request))
    return best if is_small(request) else _cheapest(best, plan_dense_filter(request))


def is_small(request: Request) -> bool:
    """Tell whether the simplest plan is done before a better one could be found."""
    return request.queries.n_rows * request.candidates.n_values <= SMALL


def _is_empty(request: Request) -> bool:
    return not (request.queries.live.size and request.candidates.live.size)


def _cheapest(plan: Plan, other: Plan | None) -> Plan:
    return plan if other is None or plan.cost <= other.cost else other
