"""Force each search algorithm in turn, and compare answers with a table of all scores."""

import logging
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from firth.engine.search import planner
from firth.engine.search.planner import ALGORITHMS, ChosenPlan
from firth.engine.search.plans import dense_filter, exact_join, postings_filter, sparse_filter
from firth.kernels.compiler.interpreter import JIT_IS_OFF
from tests import naive

# MaxScore needs an index of many rows, and has tests of its own.
FORCED = [name for name in ALGORITHMS if name != "max_score"]


def forcing(*, without=()):
    """Give a test the `form` of each algorithm that applies to some of its searches."""
    names = [name for name in FORCED if name not in without]
    return pytest.mark.parametrize("form", names, indirect=True)


with_high_thresholds = forcing()
for_pairs = forcing(without=["exact_join"])


@pytest.fixture
def plans_run(caplog):
    """Return a function that lists the algorithms which have run, as the log tells."""
    caplog.set_level(logging.DEBUG, "firth")
    return lambda: [
        record.args[0] for record in caplog.get_records("call") if record.msg.startswith("running")
    ]


@pytest.fixture(params=[name for name in FORCED if name != "prefix_filter"])
def form(request, monkeypatch, tiny_tasks, caplog):
    """Use one plan wherever it applies, with a small head and strip, and give its kind of input.

    The test fails unless that plan ran.
    """
    name, algorithm, usual = request.param, ALGORITHMS[request.param], planner.choose_plan

    def choose_plan(search):
        if search.is_empty or not algorithm.serves(search):
            return usual(search)
        return ChosenPlan(name, algorithm.module.plan(search), "it is forced")

    caplog.set_level(logging.DEBUG, "firth")
    monkeypatch.setattr(planner, "choose_plan", choose_plan)
    monkeypatch.setattr(planner, "MOST_NEAR", 0)
    monkeypatch.setattr("firth.engine.search.request.SMALL", 0)
    monkeypatch.setattr("firth.engine.search.drivers.tiled_join.SMALLEST_JOB", 1)
    monkeypatch.setattr(dense_filter, "STRIP_BYTES", 1 << 16)
    for module in (sparse_filter, exact_join):
        monkeypatch.setattr(
            module, "TUNING", module.TUNING._replace(most_head=5, tail=50, strip=128)
        )
    monkeypatch.setattr(postings_filter, "TUNING", postings_filter.TUNING._replace(strip=128))
    failures = request.session.testsfailed
    yield sparse.csr_array if algorithm.dense is False else np.asarray
    forced = [record for record in caplog.get_records("call") if "it is forced" in record.args]
    assert forced or failures < request.session.testsfailed or JIT_IS_OFF, f"{name} never ran"


def assert_top(found, table, k, tolerance=1e-11):
    """The scores are the k best, each belongs to its neighbour, and the order follows the rule."""
    indices, scores = naive.top_k(table, k)
    if found.are_distances:
        found = replace(found, scores=-found.scores)
    np.testing.assert_allclose(found.scores, scores, atol=tolerance, rtol=tolerance)
    np.testing.assert_array_equal(found.indices < 0, indices < 0)
    ids, values = found.indices, found.scores
    rows, ranks = np.nonzero(ids >= 0)
    own = table[rows, ids[rows, ranks]]
    np.testing.assert_allclose(own, values[rows, ranks], atol=tolerance, rtol=tolerance)
    assert len(np.unique(rows * table.shape[1] + ids[rows, ranks])) == len(rows)
    tied = (values[:, :-1] == values[:, 1:]) & (ids[:, :-1] < ids[:, 1:])
    assert ((values[:, :-1] > values[:, 1:]) | tied)[ids[:, 1:] >= 0].all()


def assert_pairs(found, table, tolerance=1e-11):
    assert isinstance(found, sparse.csr_array)
    rows, columns = (table > -np.inf).nonzero()
    np.testing.assert_array_equal(found.tocoo().coords, (rows, columns))
    np.testing.assert_allclose(found.data, table[rows, columns], atol=tolerance, rtol=tolerance)
    assert found.shape == table.shape
