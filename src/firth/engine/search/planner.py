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
from firth.engine.search.quantized_filter import Screen, pairs_by_screen, top_by_screen
from firth.engine.search.request import Problem
from firth.engine.search.sparse_plan import (
    least_sparse_screen_cost,
    plan_sparse_screen,
    sparse_screen,
)
from firth.kernels.compiler.jit import Array


def find_top(problem: Problem, k: int) -> Neighbors:
    """Return each query's best ``k`` candidates."""
    out, costs = no_neighbors(problem, k), direct_costs(problem)
    if screen := _cheaper_screen(problem, costs):
        top_by_screen(problem, screen, out)
    else:
        top_directly(problem, costs, out)
    return Neighbors(out.ids, out.scores, problem.candidates.matrix.n_rows)


def find_pairs(problem: Problem) -> csr_array:
    """Return every pair that reaches the threshold."""
    if problem.least <= (-1 if problem.signed else 0):
        check_pairs_fit(problem, len(problem.queries.live) * len(problem.candidates.live))
    costs = direct_costs(problem)
    if screen := _cheaper_screen(problem, costs):
        return pairs_by_screen(problem, screen)
    return pairs_directly(problem, costs)


def _cheaper_screen(problem: Problem, costs: Array) -> Screen | None:
    if problem.largest != 1 or not (problem.queries.live.size and problem.candidates.live.size):
        return None
    direct = direct_setup_cost(problem) + float(costs.sum(dtype=float))
    if problem.candidates.dense:
        return dense_screen(problem) if dense_screen_cost(problem) < direct else None
    if least_sparse_screen_cost(problem) >= direct:
        return None
    plan = plan_sparse_screen(problem)
    return sparse_screen(problem, plan) if plan.cost < direct else None
