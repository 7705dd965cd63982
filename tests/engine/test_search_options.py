"""Every metric and filter, on every algorithm, against the table of all scores."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from scipy import sparse

from firth import Index, Rows, bm25, clusters, pairs, topk
from firth.engine.search import planner
from firth.engine.search.index import Database
from tests import naive
from tests.engine.search_plans import (
    FORCED,
    assert_pairs,
    assert_top,
    for_pairs,
    forcing,
    with_high_thresholds,
)
from tests.matrices import COUNTS, SIGNED, assert_same_neighbors, tables, within, zipf_table

METRICS = [
    {},
    {"shrink": 2.5},
    {"metric": "dot"},
    {"metric": "jaccard"},
    {"metric": "jaccard", "shrink": 1},
    {"metric": "containment"},
    {"metric": "containment", "shrink": 2},
]
each_metric = pytest.mark.parametrize("metric", METRICS[:-1], ids=str)


def plans_and_metrics(without=()):
    """Pair each algorithm with the metrics that it can score."""
    pairings = [
        (name, metric)
        for name in FORCED
        for metric in METRICS[:-1]
        if name not in without
        and not (name == "packed_scan" and metric)
        and not (name == "prefix_filter" and metric.get("metric") in ("dot", "containment"))
    ]
    return pytest.mark.parametrize(("form", "metric"), pairings, indirect=["form"], ids=str)


@st.composite
def searches(draw, self_join=False, metrics=METRICS):
    """Two sides, a metric, groups, and a threshold that is often one of the scores exactly."""
    values, width = draw(st.sampled_from([COUNTS, SIGNED])), st.just(draw(st.integers(0, 9)))
    x = draw(tables(values, columns=width))
    y = None if self_join else draw(st.none() | tables(values, columns=width))
    metric = draw(st.sampled_from(metrics))
    scores = naive.scores(x, x if y is None else y, **metric).ravel()
    if metric.get("metric") not in ("dot", "euclidean"):
        scores = scores.clip(-1, 1)
    threshold = draw(
        st.sampled_from([-np.inf, -1, 0, 0.21, 0.5, 0.77, 1, *scores[abs(scores) > 0.01]])
    )
    threshold = abs(threshold) if "euclidean" in metric.values() else threshold
    labels = [
        arrays(int, len(side), elements=st.integers(0, 2)) for side in (x, y) if side is not None
    ]
    groups = draw(st.none() | (labels[0] if y is None else st.tuples(*labels)))
    return x, y, metric | {"threshold": threshold, "groups": groups}


@with_high_thresholds
@given(st.data(), searches(), st.sampled_from([1, 3, 20]), st.booleans())
def test_top_k_agrees_with_naive(form, data, search, k, positive):
    x, y, options = search
    n_rows = len(x if y is None else y)
    mask = arrays(bool, n_rows)
    options["among"] = data.draw(st.none() | mask | mask.map(np.flatnonzero))
    one_each = arrays(int, len(x), elements=st.integers(-1, n_rows - 1))
    options["exclude"] = data.draw(
        st.none() | one_each | arrays(bool, (len(x), n_rows)).map(sparse.csr_array)
    )
    if positive:
        options["threshold"] = None
    found = topk(form(x), y if y is None else form(y), k=k, threads=3, **options)
    assert_top(found, naive.admitted(x, y, **options), k)


@for_pairs
@given(searches())
def test_pairs_agree_with_naive(form, search):
    x, y, options = search
    found = pairs(form(x), y if y is None else form(y), threads=3, **options)
    assert_pairs(found, naive.admitted(x, y, **options))


@for_pairs
@given(searches(self_join=True))
def test_clusters_agree_with_naive(form, search):
    x, _, options = search
    options.pop("shrink", None)
    assert_array_equal(clusters(form(x), **options), naive.clusters(naive.admitted(x, **options)))


def near_copies(n_rows, signed=False):
    """Uneven rows, a third of which are others with a few values changed."""
    random, table = np.random.default_rng(1), zipf_table(n_rows, 120, 12, signed=signed)
    table[::3] = table[random.integers(n_rows, size=len(table[::3]))]
    return table * (random.random(table.shape) < 0.93)


@plans_and_metrics()
@pytest.mark.parametrize(("signed", "n_y"), [(False, None), (True, None), (False, 150)])
def test_filters_across_blocks_groups_and_threads(form, metric, signed, n_y, monkeypatch):
    monkeypatch.setattr("firth.engine.search.rewrites.groups.OWN_SEARCH_COST", 5_000)
    random, table = np.random.default_rng(0), near_copies(330, signed)
    x, y = (table[n_y:], table[:n_y]) if n_y else (table, None)
    sides, n_rows = (form(x), y if y is None else form(y)), n_y or len(x)
    labels = random.geometric(0.4, len(table))
    groups = (labels[n_y:], labels[:n_y]) if n_y else labels
    seen = sparse.csr_array(
        naive.scores(x, table[:n_rows]) * (random.random((len(x), n_rows)) < 0.5) > 0.3
    )
    for options in [
        {},
        {"threshold": 0.6, "exclude": seen},
        {"among": random.random(n_rows) < 0.6, "exclude": seen},
        {"among": random.random(n_rows) < 0.95, "exclude": seen, "threshold": -1},
        {"among": range(3, n_rows), "threshold": 0.7},
        {"among": range(0, n_rows, 9), "exclude": random.integers(n_rows, size=len(x))},
        {"groups": groups, "among": range(20, n_rows), "exclude": seen},
        {"groups": groups},
    ]:
        found = topk(*sides, k=4, threads=3, **options, **metric)
        assert_top(found, naive.admitted(x, y, **options, **metric), 4)
    for options in [{"threshold": 0.5}, {"threshold": 0.3, "groups": groups}]:
        assert_pairs(pairs(*sides, **options, **metric), naive.admitted(x, y, **options, **metric))


@plans_and_metrics(without=["prefix_filter"])
def test_single_precision(form, metric):
    x = near_copies(300).astype(np.float32)
    for k in (3, 40):
        found = topk(form(x), k=k, **metric)
        assert found.scores.dtype == np.float32
        assert_top(found, naive.admitted(x.astype(float), **metric), k, 1e-7)


@forcing(without=["prefix_filter", "packed_scan"])
def test_equal_jaccards_tie_by_lower_row(form):
    x = near_copies(300) != 0
    found = topk(form(x), k=8, metric="jaccard")
    assert_array_equal(found.indices, naive.top_k(naive.admitted(x, metric="jaccard"), 8)[0])


@each_metric
@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_many_copies_of_a_row(kind, metric):
    x = near_copies(900)
    x[1::3] = x[np.argmax((x != 0).sum(axis=1))]
    exclude = sparse.csr_array(np.tri(900, 900, -890, bool))
    for options in ({}, {"exclude": exclude}):
        found, table = (
            topk(kind(x), k=5, **options, **metric),
            naive.admitted(x, **options, **metric),
        )
        assert_top(found, table, 5)
        assert_array_equal(found.indices[1::3], naive.top_k(table.round(10), 5)[0][1::3])
    if "shrink" not in metric:
        expected = naive.clusters(naive.admitted(x, threshold=0.8, **metric))
        assert_array_equal(clusters(kind(x), threshold=0.8, **metric), expected)


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_clusters_never_hold_the_pairs(noise):
    x = sparse.csr_array(1 + noise * np.random.default_rng(0).random((3000, 3)))
    labels = within(30_000_000, lambda: clusters(x, threshold=0.9, threads=1))
    assert not labels.any()


@each_metric
@pytest.mark.parametrize("offset", [100, -3])
def test_dense_rows_that_all_point_one_way(metric, offset):
    x = np.random.default_rng(0).normal(size=(700, 30)) + offset
    assert_top(topk(x, k=5, **metric), naive.admitted(x, **metric), 5)
    assert_top(
        Index(x[:400], **metric).search(-x, k=5, threshold=-1),
        naive.admitted(-x, x[:400], -1, **metric),
        5,
    )


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_the_planner_gives_near_copies_to_the_exact_join(kind, monkeypatch, plans_run):
    monkeypatch.setattr(planner, "WORTH_A_PROBE", 0)
    x = np.random.default_rng(0).normal(size=(2500, 20))
    x[::2] = x[0] + 1e-3 * x[::2]
    monkeypatch.setattr(planner, "find_near_copies", lambda *_: None)
    assert_top(topk(kind(x), k=3), naive.admitted(x), 3)
    assert plans_run() == ["exact_join"]


def test_one_long_signed_row_among_short_ones(form):
    x = np.zeros((80, 33_000))
    x[:, :120] = near_copies(80, signed=True)
    x[7] = np.random.default_rng(0).choice([-1, 1], 33_000)
    assert_top(topk(form(x), k=3), naive.admitted(x), 3)


@pytest.mark.parametrize("self_join", [False, True])
def test_near_matches_first_and_a_full_search_for_the_rest(self_join, monkeypatch, plans_run):
    monkeypatch.setattr(planner, "TRIAL_SHARE", np.inf)
    random = np.random.default_rng(0)
    y = np.hstack([random.random((1000, 8)) / 4, random.random((1000, 600)) < 0.02])
    x = y * random.uniform(0.8, 1, y.shape)
    x[::10, 8:] = x[::10, :7:-1]  # these have no near match
    x, y = (np.vstack([x, y]), None) if self_join else (x, y)
    stages = set()
    found = topk(sparse.csr_array(x), y, k=1, progress=lambda _, total: stages.add(total))
    assert stages == {2000}
    assert plans_run()[0] == "prefix_filter"
    assert_top(found, naive.admitted(x, y), 1)


@pytest.mark.parametrize("metric", ["dot", "cosine"])
@pytest.mark.parametrize("length", [2, 6, 40])
def test_an_index_skips_common_columns_and_stays_exact(metric, length, plans_run, monkeypatch):
    monkeypatch.setattr("firth.engine.search.plans.max_score.FEWEST_ROWS", 0)
    y = bm25(np.ceil(3 * zipf_table(3001, 400, 25)))
    x, index = np.ceil(zipf_table(400 + 60, 400, length)[:60]), Index(y, metric=metric)
    x[:, np.argsort(-(y != 0).sum(axis=0))[:3]] = np.random.default_rng(0).integers(2, size=(60, 3))
    best = sparse.csr_array(naive.scores(x, y.toarray(), metric) > 0.4)
    for k, options in [
        (1, {}),
        (10, {"threshold": 0.3}),
        (10, {"among": range(0, 3001, 7)}),
        (10, {"exclude": best}),
        (700, {}),
    ]:
        found = index.search(sparse.csr_array(x), k=k, **options)
        assert_top(found, naive.admitted(x, y.toarray(), metric=metric, **options), k)
    assert ("max_score" in plans_run()) == (x.astype(bool).sum(axis=1).mean() <= 32)


@plans_and_metrics(without=["prefix_filter"])
def test_an_index_answers_like_a_search_after_pickling(form, metric):
    y = near_copies(200).astype(np.float32)
    x, among = y[:90].astype(float), np.arange(200) % 3 > 0
    index = pickle.loads(pickle.dumps(Index(form(y), **metric)))
    for rows in (x[:5], x):
        expected = naive.admitted(rows, y.astype(float), among=among, **metric)
        assert_top(index.search(form(rows), k=3, among=among), expected, 3)


def test_containment_is_the_query_s_share():
    x = sparse.csr_array([[2, 3, 0, 0], [1, 1, 1, 1]])
    assert pairs(x, threshold=0.1, metric="containment").toarray().tolist() == [[0, 1], [0.5, 0]]
    assert clusters(x, threshold=1, metric="containment").tolist() == [0, 0]
    found = Database(x, "containment").search(x[:1], k=2, unseen=np.sqrt([3.0]))
    assert found.scores.tolist() == [[pytest.approx(0.4)] * 2]


def test_labels_of_any_kind():
    x, expected = np.ones((4, 2)), [[2], [3], [0], [1]]
    for groups in (
        ["a", "b", "a", "b"],
        [1, "1", 1, "1"],
        np.array([0.5, 2, 0.5, 2]),
        [(1, 2), (1, 3)] * 2,
    ):
        assert topk(x, k=1, groups=groups).indices.tolist() == expected
    assert_same_neighbors(topk(x, x[:1], groups=(["a"] * 4, ["a"])), topk(x, x[:1]))


def test_equal_times_are_one_group_in_any_unit():
    days = np.array(["2020-05-01", "2020-05-02"], "datetime64[D]")
    found = topk(np.ones((2, 1)), np.ones((2, 1)), k=1, groups=(days, days[::-1].astype("M8[ns]")))
    assert found.indices.tolist() == [[1], [0]]


def test_rows_are_taken_by_among_and_exclude():
    found = topk(np.ones((3, 1)), k=1, among=Rows([1, 0, 1]), exclude=Rows([-1, -1, 0]))
    assert found.indices.tolist() == [[1], [0], [1]]


@pytest.mark.parametrize("self_join", [False, True])
def test_groups_in_a_wide_matrix_drop_the_columns_they_lack(self_join, monkeypatch):
    monkeypatch.setattr("firth.engine.search.rewrites.groups.OWN_SEARCH_COST", 0)
    table, ids = near_copies(90), np.arange(90) % 3
    wide = sparse.hstack([sparse.csr_array((90, 50_000)), sparse.csr_array(table)], "csr")
    x, y = (slice(None), None) if self_join else (slice(40), slice(40, None))
    groups = ids if self_join else (ids[x], ids[y])
    expected = naive.admitted(table[x], y and table[y], 0.3, groups=groups)
    assert_pairs(pairs(wide[x], y and wide[y], threshold=0.3, groups=groups), expected)
    assert_top(topk(wide[x], y and wide[y], threshold=0.3, groups=groups), expected, 10)


X = np.ones((3, 2))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: topk(X, metric="l2"), ValueError, "metric must be one of 'cosine', 'dot'"),
        (lambda: topk(X, shrink=-1), ValueError, "shrink must be at least 0"),
        (
            lambda: topk(X, metric="dot", shrink=1),
            ValueError,
            "shrink has no effect with metric='dot'",
        ),
        (lambda: topk(X, among=[True]), ValueError, "each of 3 rows, but has shape"),
        (lambda: topk(X, among=[3]), ValueError, r"among must lie in \[0, 3\)"),
        (lambda: topk(X, among=[1, 0, 1]), ValueError, "must hold True and False"),
        (lambda: topk(X, exclude=np.eye(3)), ValueError, r"pass csr_array\(exclude\)"),
        (lambda: topk(X, X, groups=(["1", "2", "3"], [1, 2, 3])), ValueError, "of one type"),
        (lambda: topk(X, among=[0.5]), TypeError, "among must be a mask"),
        (lambda: topk(X, exclude=sparse.eye_array(2)), ValueError, r"the shape \(3, 3\)"),
        (lambda: topk(X, groups=["", "", "a"]), ValueError, "blank value at position 0"),
        (lambda: topk(X, groups=[1, 2]), ValueError, "groups has 2 values for 3 rows"),
        (lambda: topk(X, groups="abc"), TypeError, "groups must be a list of values"),
        (lambda: topk(X, groups=[[1], [2], [3]]), TypeError, "must hold single values"),
        (lambda: topk(X, X, groups=[1, 2, 3]), ValueError, "groups must be a pair"),
        (lambda: topk(X, groups=np.array([1, np.nan, 2])), ValueError, "missing .* at position 1"),
        (
            lambda: pairs(X, X, threshold=1, groups=([1] * 3, [1, 2, None])),
            ValueError,
            "missing .* at position 2",
        ),
        (lambda: topk(X * 1e200, metric="dot"), ValueError, "x has a row whose length"),
        (lambda: topk(np.float32(X * 1e30), metric="dot"), ValueError, "too large for float32"),
        (
            lambda: pairs(np.ones((10**6, 1)), threshold=0, metric="jaccard"),
            MemoryError,
            "threshold=0",
        ),
        (
            lambda: clusters(np.ones((10**6, 1)), threshold=0, metric="jaccard"),
            MemoryError,
            "threshold=0",
        ),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


@forcing(
    without=["prefix_filter", "packed_scan", "sparse_filter", "postings_filter", "dense_filter"]
)
def test_scores_that_round_to_one_subnormal_number_tie(form):
    """The first rows have more values, so a join meets them last, and the lowest products."""
    y = np.linspace(0.9, 1.1, 300, dtype=np.float32)[:, None] * np.float32(1e-23)
    y = np.hstack([y, y * (np.arange(300) < 150)[:, None] * np.float32(1e-6)])
    x = np.full((100, 2), 1.4e-22, np.float32)
    found = topk(form(x), form(y), k=3, metric="dot", threshold=0)
    assert (found.scores == np.finfo(np.float32).smallest_subnormal).all()
    assert (found.indices == [0, 1, 2]).all()
