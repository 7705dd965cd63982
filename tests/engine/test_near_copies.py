"""Near copies are searched apart from the other rows, and the answer stays exact."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from firth import topk
from firth.engine.search import planner
from firth.engine.search.rewrites.near_copies import find_near_copies
from tests import naive
from tests.engine.search_plans import assert_top

each_kind = pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])


@pytest.fixture
def found_clusters(monkeypatch):
    """Look for clusters among however few rows, and list those that are found."""
    found = []

    def spy(*arguments):
        clusters = find_near_copies(*arguments)
        found.extend([clusters] * (clusters is not None))
        return clusters

    monkeypatch.setattr(planner, "WORTH_A_PROBE", 0)
    monkeypatch.setattr("firth.engine.search.request.SMALL", 0)
    monkeypatch.setattr(planner, "find_near_copies", spy)
    return found


def clustered(n_clusters, noise, width=6, seed=0):
    """Half of the rows lie in clusters. With so few columns, others lie between and beside them."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(400, width))
    x[::2] = x[1::2][random.integers(n_clusters, size=200)] + noise * x[::2]
    x[5] = 0
    return x


@each_kind
@pytest.mark.parametrize(("n_clusters", "noise"), [(1, 1e-2), (4, 1e-3), (2, 1e-9)])
def test_clusters_are_set_apart(found_clusters, kind, n_clusters, noise):
    x = clustered(n_clusters, noise)
    seen = sparse.csr_array(np.random.default_rng(1).random((400, 400)) < 0.7)
    for options in [{}, {"threshold": 0.95}, {"threshold": -1}, {"exclude": seen}]:
        found_clusters.clear()
        assert_top(topk(kind(x), k=5, **options), naive.admitted(x, **options), 5)
        assert found_clusters
    found_clusters.clear()
    assert_top(topk(kind(x[:150]), kind(x[150:]), k=5), naive.admitted(x[:150], x[150:]), 5)
    assert found_clusters


@each_kind
def test_cosines_that_round_to_one_tie_by_lower_row(found_clusters, kind):
    x = clustered(1, 1e-6, width=30).astype(np.float32)
    assert_array_equal(topk(kind(x), k=3).indices[4::2], np.tile([0, 1, 2], (198, 1)))
    assert found_clusters[0].among.sum() < 250


@settings(max_examples=25)
@given(
    st.integers(1, 6),
    st.sampled_from([1e-8, 1e-4, 0.02]),
    st.sampled_from([2, 3, 12]),
    st.sampled_from([1, 8, 120]),
    st.integers(0, 99),
)
def test_any_clusters_agree_with_naive(found_clusters, n_clusters, noise, width, k, seed):
    x = clustered(n_clusters, noise, width, seed)
    assert_top(topk(x, k=k), naive.admitted(x), k)


def test_ordinary_rows_and_other_metrics_are_left_together(found_clusters):
    topk(np.random.default_rng(0).normal(size=(400, 30)))
    topk(clustered(1, 1e-3), metric="dot")
    assert not found_clusters


@pytest.mark.parametrize("threshold", [None, 0.99])
def test_progress_runs_to_its_total(found_clusters, threshold):
    calls = []
    topk(clustered(2, 1e-3, 30), threshold=threshold, progress=lambda *call: calls.append(call))
    assert found_clusters
    assert calls == sorted(calls)
    assert calls[-1][0] == calls[-1][1]


def test_a_loose_copy_stays_outside_its_cluster(found_clusters):
    x = clustered(1, 1e-3, 30)
    x[7] = x[0] + 0.3 * x[7]
    assert_top(topk(x, k=3), naive.admitted(x), 3)
    assert found_clusters[0].groups.candidates[7] != found_clusters[0].groups.candidates[0]
