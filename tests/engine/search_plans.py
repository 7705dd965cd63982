"""Force each search algorithm in turn, and compare answers with a table of all scores."""

import numpy as np
import pytest
from scipy import sparse

from firth.engine.search import planner
from firth.engine.search.drivers import query_loop as per_query
from firth.engine.search.plans import dense_filter as dense_plan
from firth.engine.search.plans import exact_join as sparse_plan
from firth.engine.search.plans import prefix_filter as prefix_plan
from tests import naive


def _prefix(request):
    return (
        prefix_plan.plan_prefix(request)
        if prefix_plan.prefix_setup_cost(request) < np.inf
        else None
    )


PLANS = {
    "term at a time": per_query.plan_term_at_a_time,
    "prefix": _prefix,
    "sparse filter": sparse_plan.plan_sparse_filter,
    "postings filter": sparse_plan.plan_postings_filter,
    "exact join": sparse_plan.plan_exact_join,
    "dense, exhaustive": per_query.plan_exhaustive,
    "dense, packed scan": dense_plan.plan_packed_scan,
    "dense filter": dense_plan.plan_dense_filter,
}


@pytest.fixture(params=PLANS)
def form(request, monkeypatch, tiny_tasks):
    """Use one plan wherever it applies, with a small head and strip, and give its kind of input."""
    dense, usual = request.param.startswith("dense"), planner.choose_plan

    def choose_plan(search):
        applies = (
            search.candidates.dense == dense
            and search.queries.live.size
            and search.candidates.live.size
        )
        return (applies and PLANS[request.param](search)) or usual(search)

    monkeypatch.setattr(planner, "choose_plan", choose_plan)
    monkeypatch.setattr(dense_plan, "STRIP_BYTES", 1 << 16)
    monkeypatch.setattr("firth.engine.search.drivers.tiled_join.SMALLEST_JOB", 1)
    for name in ("FILTER", "EXACT"):
        tuning = getattr(sparse_plan, name)._replace(most_head=5, tail=50, strip=128)
        monkeypatch.setattr(sparse_plan, name, tuning)
    monkeypatch.setattr(sparse_plan, "POSTINGS", sparse_plan.POSTINGS._replace(strip=128))
    return np.asarray if dense else sparse.csr_array


def assert_top(found, table, k, tolerance=1e-11):
    """The scores are the k best, each belongs to its neighbour, and the order follows the rule."""
    indices, scores = naive.top_k(table, k)
    np.testing.assert_allclose(found.scores, scores, atol=tolerance, rtol=tolerance)
    np.testing.assert_array_equal(found.indices < 0, indices < 0)
    for row, (ids, values) in enumerate(zip(found.indices, found.scores, strict=True)):
        ids, values = ids[ids >= 0], values[ids >= 0]
        np.testing.assert_allclose(table[row, ids], values, atol=tolerance, rtol=tolerance)
        ranked = list(zip(-values, ids, strict=True))
        assert ranked == sorted(set(ranked))


def assert_pairs(found, table, tolerance=1e-11):
    assert isinstance(found, sparse.csr_array)
    rows, columns = (table > -np.inf).nonzero()
    np.testing.assert_array_equal(found.tocoo().coords, (rows, columns))
    np.testing.assert_allclose(found.data, table[rows, columns], atol=tolerance, rtol=tolerance)
    assert found.shape == table.shape
