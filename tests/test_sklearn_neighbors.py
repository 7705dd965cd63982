"""`KNeighborsTransformer` gives what scikit-learn's gives."""

import logging

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

neighbors = pytest.importorskip("sklearn.neighbors")

from sklearn.cluster import DBSCAN  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402

from firth.sklearn import KNeighborsTransformer  # noqa: E402

X, NEW = np.split(np.random.default_rng(0).normal(size=(90, 20)), [70])


def both(**parameters):
    return KNeighborsTransformer(**parameters), neighbors.KNeighborsTransformer(**parameters)


def assert_same_graph(ours, theirs):
    assert (type(ours), ours.shape, ours.dtype) == (type(theirs), theirs.shape, theirs.dtype)
    assert_array_equal(ours.indptr, theirs.indptr)
    assert_array_equal(ours.indices, theirs.indices)
    assert_allclose(ours.data, theirs.data, atol=1e-6)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("mode", ["distance", "connectivity"])
@pytest.mark.parametrize("metric", ["minkowski", "euclidean", "cosine", "manhattan"])
def test_the_graph_is_the_same(form, mode, metric, caplog):
    caplog.set_level(logging.DEBUG, "firth")
    pair = both(metric=metric, mode=mode)
    assert_same_graph(*(each.fit_transform(form(X)) for each in pair))
    assert_same_graph(*(each.transform(form(NEW)) for each in pair))
    assert_same_graph(*(each.kneighbors_graph(mode=mode) for each in pair))
    assert bool(caplog.records) == (metric != "manhattan")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_zero_rows_have_neighbours_and_are_some(form, metric):
    x = form(X[:12] * (np.arange(12) % 4 > 0)[:, None])
    for queries in (x[:6], None):
        ours, theirs = (each.fit(x).kneighbors(queries, 10)[0] for each in both(metric=metric))
        assert_allclose(ours, theirs, atol=1e-6)


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32])
def test_cosine_distances_have_scikit_learn_s_type(dtype):
    x = np.abs(X * 9).astype(dtype)
    ours, theirs = (each.fit_transform(x).dtype for each in both(metric="cosine"))
    assert ours == theirs


def test_a_pipeline_clusters_alike():
    last = DBSCAN(eps=4.6, min_samples=3, metric="precomputed")
    assert_array_equal(*(make_pipeline(each, last).fit_predict(X) for each in both(n_neighbors=9)))


def test_the_errors_are_scikit_learn_s():
    graph = KNeighborsTransformer(n_neighbors=70).fit(X)
    with pytest.raises(ValueError, match="Expected n_neighbors <= n_samples_fit"):
        graph.transform(X)
    with pytest.raises(ValueError, match="expecting 20 features"):
        graph.kneighbors(X[:, :5], 1)
