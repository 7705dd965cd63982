"""Choose, by estimated cost, between answering queries directly and going through a screen."""

from scipy.sparse import csr_array

from firth.engine.search.buffers import check_pairs_fit, no_neighbors
from firth.engine.search.dense_plan import dense_screen, dense_screen_cost
from firth.engine.search.neighbors import Neighbors
from firth.engine.search.per_query import (
    direct_costs,
    direct_setup_cost,
    pairs_directly,
    top_directly,
)
from firth.engine.search.request import Request
from firth.engine.search.sparse_plan import (
    least_sparse_screen_cost,
    plan_sparse_screen,
    sparse_screen,
)
from firth.engine.search.tiled_join import Screen, pairs_by_screen, top_by_screen
from firth.kernels.compiler.jit import Array


def find_top(request: Request, k: int) -> Neighbors:
    """Return each query's best ``k`` candidates."""
    out, costs = no_neighbors(request, k), direct_costs(request)
    if screen := _cheaper_screen(request, costs):
        top_by_screen(request, screen, out)
    else:
        top_directly(request, costs, out)
    return Neighbors(out.ids, out.scores, request.candidates.matrix.n_rows)


def find_pairs(request: Request) -> csr_array:
    """Return every pair that reaches the threshold."""
    if request.least <= (-1 if request.signed else 0):
        check_pairs_fit(request, len(request.queries.live) * len(request.candidates.live))
    costs = direct_costs(request)
    if screen := _cheaper_screen(request, costs):
        return pairs_by_screen(request, screen)
    return pairs_directly(request, costs)


def _cheaper_screen(request: Request, costs: Array) -> Screen | None:
    if request.largest != 1 or not (request.queries.live.size and request.candidates.live.size):
        return None
    direct = direct_setup_cost(request) + float(costs.sum(dtype=float))
    if request.candidates.dense:
        return dense_screen(request) if dense_screen_cost(request) < direct else None
    if least_sparse_screen_cost(request) >= direct:
        return None
    plan = plan_sparse_screen(request)
    return sparse_screen(request, plan) if plan.cost < direct else None
