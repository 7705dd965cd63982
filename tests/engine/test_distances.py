"""Euclidean distances are exact, on every algorithm that serves them."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from firth import Index, clusters, pairs, topk
from tests import naive
from tests.engine.search_plans import assert_pairs, assert_top, forcing
from tests.engine.test_search_options import near_copies, searches

EUCLIDEAN = {"metric": "euclidean"}
OTHERS = ["term_at_a_time", "exact_join", "packed_scan"]
with_radius, without_radius = forcing(without=OTHERS), forcing(without=[*OTHERS, "prefix_filter"])


@without_radius
@given(st.data(), searches(metrics=[EUCLIDEAN]), st.sampled_from([1, 3, 20]))
def test_all_three_searches_agree_with_naive(form, data, search, k):
    x, y, options = search
    sides, table = (form(x), y if y is None else form(y)), naive.admitted(x, y, **options)
    assert_pairs(-pairs(*sides, threads=3, **options), table)
    if y is None:
        assert_array_equal(clusters(form(x), **options), naive.clusters(table))
    options["among"] = data.draw(st.none() | arrays(bool, table.shape[1]))
    options["exclude"] = data.draw(st.none() | arrays(bool, table.shape).map(sparse.csr_array))
    options["threshold"] = data.draw(st.sampled_from([None, options["threshold"]]))
    assert_top(topk(*sides, k=k, threads=3, **options), naive.admitted(x, y, **options), k)


@with_radius
@pytest.mark.parametrize(("signed", "n_y"), [(False, None), (True, None), (True, 150)])
def test_rows_of_uneven_and_of_equal_length_across_tiles(form, signed, n_y):
    uneven = near_copies(330, signed) * np.random.default_rng(0).lognormal(size=(330, 1))
    uneven[[5, 200]] = 0
    for table in (uneven, naive.normalize(uneven[uneven.any(axis=1)])):
        x, y = (table[n_y:], table[:n_y]) if n_y else (table, None)
        sides = form(x), y if y is None else form(y)
        for k, radius in [(1, None), (12, None), (4, 0.5)]:
            found = topk(*sides, k=k, threshold=radius, threads=3, **EUCLIDEAN)
            assert_top(found, naive.admitted(x, y, radius, **EUCLIDEAN), k)
        for radius in (0, 0.6):
            found = pairs(*sides, threshold=radius, **EUCLIDEAN)
            assert_pairs(-found, naive.admitted(x, y, radius, **EUCLIDEAN))


@without_radius
@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 1e4), (np.float64, 1e9)])
def test_rows_far_from_the_origin(form, dtype, offset):
    x = (np.random.default_rng(0).normal(size=(200, 19)) + offset).astype(dtype)
    x[7], x[9], tolerance = x[3], 0, 1e-7 if dtype is np.float32 else 1e-11
    wide, found = x.astype(float), topk(form(x), k=3, **EUCLIDEAN)
    assert_top(found, naive.admitted(wide, **EUCLIDEAN), 3, tolerance)
    assert found.scores[7, 0] == 0
    assert not np.signbit(found.scores).any()
    index = pickle.loads(pickle.dumps(Index(form(x[50:]), **EUCLIDEAN)))
    expected = naive.admitted(wide[:50], wide[50:], **EUCLIDEAN)
    assert_top(index.search(form(x[:50]), k=3), expected, 3, tolerance)


def test_close_sparse_rows_with_columns_that_the_other_side_lacks():
    x = sparse.csr_array(([1e-3, 1e9, 2e-3, 1e9], [1, 5, 6, 2**39], [0, 4]), (1, 2**40))
    y = sparse.csr_array(([2e-3, 1e9, 1e9], [2, 5, 2**39], [0, 3]), (1, 2**40))
    assert_allclose(topk(x, y, k=1, **EUCLIDEAN).scores, 3e-3)


def test_scores_are_distances():
    found = topk([[0, 0], [3, 4], [3, 5]], k=2, threshold=5, **EUCLIDEAN)
    assert found.scores.tolist() == [[5, np.inf], [1, 5], [1, np.inf]]
    assert found.to_csr(distance=True).toarray()[1].tolist() == [5, 0, 1]
    found = topk([[0], [2], [9]], [[3], [-4]], k=2, **EUCLIDEAN).one_to_one()
    assert found.scores.ravel().tolist() == [4, 1, np.inf]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"threshold": -1}, "threshold must be at least 0"), ({"shrink": 1}, "shrink has no effect")],
)
def test_options_that_mean_nothing_for_a_distance_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        topk(np.eye(2), **options, **EUCLIDEAN)
