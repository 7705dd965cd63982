import pickle
import pkgutil

import numpy as np
import pytest
from scipy import sparse

from firth import (
    CosineIndex,
    Index,
    Neighbors,
    clusters,
    cooccurrence,
    cosine_pairs,
    cosine_topk,
    normalize,
    pairs,
    ppmi,
    tfidf,
    topk,
)
from firth.engine.search import plans
from firth.engine.search.operands import check_sides
from firth.engine.search.options import check_options
from firth.engine.search.planner import ALGORITHMS
from firth.engine.search.request import make_request
from firth.kernels.search import plans as kernel_plans
from firth.kernels.search.plans.term_at_a_time import CACHED_SUMS, FEW_POSTINGS
from tests import naive
from tests.engine.search_plans import (
    assert_pairs,
    assert_top,
    forcing,
    with_high_thresholds,
)
from tests.matrices import scrambled, zipf_table, zipf_tokens

TOP = check_options(k=3)


@with_high_thresholds
@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize(
    ("n_x", "n_y"), [(64, None), (65, None), (531, None), (129, 300), (3, 700)]
)
def test_sizes_across_blocks_tiles_and_threads(form, n_x, n_y, signed):
    table = zipf_table(n_x + (n_y or 0), 301, 25, signed=signed)
    x, y = table[:n_x], table[n_x:] if n_y else None
    arguments = (form(x), None if y is None else form(y))
    for k, threshold in [(1, None), (10, None), (10, 0.6), (150, -1)]:
        one, many = (cosine_topk(*arguments, k=k, threshold=threshold, threads=n) for n in (1, 5))
        assert_top(one, naive.admitted(x, y, threshold), k)
        np.testing.assert_array_equal(one.indices, many.indices)
        np.testing.assert_array_equal(one.scores, many.scores)
    for threshold in (-0.05, 0.3, 0.9):
        found = cosine_pairs(*arguments, threshold=threshold, threads=5)
        assert_pairs(found, naive.admitted(x, y, threshold))
        assert n_y or (found != found.T).nnz == 0


@pytest.mark.parametrize("n_y", [20_000, CACHED_SUMS + 1_000])
def test_short_queries_among_many_rows(n_y):
    """Few of the rows share a column with a query. Their sums collide, and pass through zero."""
    random, y = np.random.default_rng(0), np.zeros((n_y, 7))
    y[:, 6] = 1
    touched = random.choice(n_y, FEW_POSTINGS // 3, replace=False)
    y[touched] = random.integers(-2, 3, (len(touched), 7))
    x = random.integers(-1, 2, (12, 7)) * (np.arange(7) < 6)
    arguments = sparse.csr_array(x), sparse.csr_array(y)
    for k in (3, 400):
        found = CosineIndex(arguments[1]).search(arguments[0], k=k)
        assert_top(found, naive.admitted(x, y), k)
    for threshold in (0.05, 0.7):
        found = cosine_pairs(*arguments, threshold=threshold)
        assert_pairs(found, naive.admitted(x, y, threshold))


def test_differences_finer_than_a_filter_can_see(form):
    table = 1 + 1e-3 * np.random.default_rng(0).random((300, 40))
    assert_top(cosine_topk(form(table), k=5), naive.admitted(table), 5)


def test_overlaps_that_underflow_in_a_filter(form):
    table = np.hstack([np.eye(200), 1e-4 * zipf_table(200, 30, 2).clip(max=1e-1).round(1)])
    assert_top(cosine_topk(form(table), k=150), naive.admitted(table), 150)


def test_long_rows_whose_products_all_round_down(form):
    table = np.random.default_rng(0).random((70, 9000)) ** 0.1
    assert_top(cosine_topk(form(table), k=3), naive.admitted(table), 3)


def opposite_rows(width):
    """Each product of these rows loses almost a whole step."""
    table = np.random.default_rng(0).choice([-1.0, 1.0], (40, width))
    table[1:6] = -table[0]
    return table


def test_long_signed_rows_wrap_no_sum_around(form):
    table = opposite_rows(14_000)
    assert_top(cosine_topk(form(table), k=3), naive.admitted(table), 3)


@forcing(without=["sparse_filter", "postings_filter", "prefix_filter"])
def test_signed_rows_too_long_for_a_sparse_filter(form):
    table = opposite_rows(33_000)
    request = make_request(*check_sides(sparse.csr_array(table), None, TOP), TOP)
    assert not any(row.serves(request) for row in ALGORITHMS.values() if row.quantized)
    assert_top(cosine_topk(form(table), k=3), naive.admitted(table), 3)


def test_the_highest_value_passes_no_shut_cutoff(form):
    """Rows that are all but one-hot score the most in the head, and also touch in the tail."""
    x = np.hstack([np.ones((200, 1)), 1e-9 * np.eye(200)])
    found = cosine_topk(form(x), form(x[::-5]), k=3)
    np.testing.assert_allclose(found.scores, 1)
    assert (found.indices == [0, 1, 2]).all()


@forcing(without=["exact_join", "prefix_filter"])
def test_more_pairs_than_the_first_buffer_holds(form, monkeypatch):
    monkeypatch.setattr("firth.engine.search.drivers.tiled_join.HIT_ROOM", 3)
    monkeypatch.setattr("firth.engine.search.drivers.query_loop.PAIR_ROOM", 3)
    table = zipf_table(200, 20, 5)
    found = cosine_pairs(form(table), threshold=0.1, threads=1)
    assert_pairs(found, naive.admitted(table, threshold=0.1))


def test_the_planner_s_own_choice_on_word_vectors():
    vectors = ppmi(cooccurrence(zipf_tokens(60_000, 1500), 3))
    found = cosine_topk(vectors)
    assert found.scores.dtype == np.float32
    assert_top(found, naive.admitted(vectors.toarray().astype(float)), 10, 1e-7)


@with_high_thresholds
@pytest.mark.parametrize("threads", [1, 4])
def test_equal_rows_tie_by_lower_index(form, threads):
    assert cosine_topk(form(np.ones((4, 2))), k=1, threads=threads).indices.T.tolist() == [
        [1, 0, 0, 0]
    ]
    parallel = np.outer(np.arange(1, 301), [0.1, 0.7, 0.3])
    found = cosine_topk(form(parallel), k=3, threshold=1, threads=threads)
    assert (found.indices[3:] == [0, 1, 2]).all()
    assert (found.scores == 1).all()


def test_a_zero_row_has_no_neighbours():
    found = cosine_topk(tfidf([[1, 0], [1, 1], [1, 1]]), k=2, threshold=-1)
    assert found.pairs() == [(1, 2, 1), (2, 1, 1)]


def test_k_above_the_row_count(form):
    found = cosine_topk(form(np.array([[1, 0], [1, 1]])), k=10)
    assert found.indices.tolist() == [[1] + 9 * [-1], [0] + 9 * [-1]]
    assert found.scores[0].tolist() == pytest.approx([0.70711] + 9 * [-np.inf], abs=1e-5)


def test_a_shared_input_is_not_sorted():
    row = sparse.csr_array(([4.0, 3], [1, 0], [0, 2]))
    row.data.flags.writeable = row.indices.flags.writeable = False
    assert cosine_topk(row, [[1, 0]], k=1).scores.item() == pytest.approx(0.6)
    assert row.indices.tolist() == [1, 0]


def test_forms_and_widths_mix(form):
    table = zipf_table(40, 30, 6).astype(np.float32)
    expected = naive.admitted(*[table.astype(float)] * 2)
    found = cosine_topk(form(table), form(table.astype(float)))
    assert_top(cosine_topk(scrambled(table), table.astype(float)), expected, 10)
    assert found.scores.dtype == np.float64
    assert_top(found, expected, 10)


def test_extreme_magnitudes(form):
    table = zipf_table(6, 5, 9) + 0.1
    scaled = table * np.array([[1e-300], [1e300], [1], [1e-120], [1e160], [1e307]])
    assert_top(cosine_topk(form(scaled), k=4), naive.admitted(table), 4)


def test_columns_beyond_32_bits():
    def wide(columns):
        return sparse.csr_array(([3.0, 4, 1], columns, [0, 2, 3]), (2, 2**40))

    x, y = wide([5, 2**39, 2**39]), wide([7, 2**39, 5])
    assert cosine_topk(x, k=1).scores.ravel() == pytest.approx([0.8, 0.8])
    for found in (cosine_topk(x, y, k=2), CosineIndex(y).search(x, k=2)):
        np.testing.assert_allclose(found.scores, [[0.64, 0.6], [0.8, -np.inf]])


def test_an_index_answers_like_a_search_and_keeps_its_own_copy(form):
    table = zipf_table(300, 50, 8)
    y = form(table.copy())
    index = CosineIndex(y)
    y *= 0
    expected = naive.admitted(table[:70], table)
    assert_top(index.search(form(table[:70]), k=4), expected, 4)
    assert_top(pickle.loads(pickle.dumps(index)).search(table[5], k=4), expected[5:6], 4)
    np.fill_diagonal(expected, -np.inf)
    assert_top(index.search(table[:70], k=4, exclude=range(70)), expected, 4)


def test_neighbours_as_a_matrix():
    found = cosine_topk([[1, 0], [0, 0]], [[3, 4], [2, 0], [0, 1]], k=3)
    np.testing.assert_allclose(found.to_csr().toarray(), [[0.6, 1, 0], [0, 0, 0]])
    distances = found.to_csr(distance=True)
    assert distances.indices.tolist() == [0, 1]
    assert distances.data == pytest.approx([0.4, 0])


@with_high_thresholds
def test_progress_runs_to_its_total(form):
    calls = []
    x = form(zipf_table(300, 50, 8))
    cosine_topk(x, threshold=0.5, threads=2, progress=lambda *call: calls.append(call))
    assert calls == sorted(set(calls))
    assert {total for _, total in calls} == {calls[-1][0]}
    assert calls[-1][0] > 1


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: cosine_topk([[1, 0]], [[1, 0, 0]]), ValueError, "x has 2 columns, but y has 3"),
        (lambda: cosine_topk([[1]], k=0), ValueError, "k must be at least 1"),
        (lambda: cosine_topk([[1]], k=2.5), TypeError, "k must be an integer"),
        (lambda: cosine_topk([[1]], k=10**15), MemoryError, "k=1000000000000000"),
        (lambda: cosine_topk([[1]], threshold=90), ValueError, "threshold must be at most 1"),
        (lambda: cosine_topk([[1]], [[np.inf]]), ValueError, "y must be finite"),
        (lambda: cosine_topk([1, 2]), ValueError, "x must have two dimensions"),
        (lambda: cosine_pairs([[1]], threshold=None), TypeError, "threshold must be a number"),
        (lambda: cosine_pairs(np.ones((10**6, 1)), threshold=-1), MemoryError, "threshold=-1"),
        (lambda: CosineIndex([[1]]).search([1, 2]), ValueError, "x has 2 columns, but y has 1"),
        (lambda: CosineIndex([[1]]).search([1], exclude=[1]), ValueError, "exclude must lie in"),
        (lambda: CosineIndex([[1]]).search([1], exclude=[0, 0]), ValueError, "exclude must list"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_many_rows_without_common_columns_go_to_the_postings_filter(plans_run):
    x = sparse.random_array((30_000, 3_000), density=0.01, format="csr", rng=0)
    found, rows = cosine_topk(x), np.arange(0, 30_000, 600)
    assert plans_run()[-1] == "postings_filter"
    unit = normalize(x)
    table = (unit[rows] @ unit.T).toarray()
    table[np.arange(len(rows)), rows] = -np.inf
    assert_top(Neighbors(found.indices[rows], found.scores[rows], 30_000), table, 10)


@pytest.mark.parametrize("tiny_side", [0, 1])
def test_tiny_overlaps_in_a_column_that_many_rows_share(form, tiny_side):
    """Each row has a column of its own, so all pairs meet only where one side is tiny."""
    sides = [np.eye(70, 141, 1 + 70 * side) for side in (0, 1)]
    sides[tiny_side][:, 0], sides[1 - tiny_side][::2, 0] = np.linspace(1e-7, 1e-5, 70), 0.3
    assert_top(cosine_topk(*map(form, sides), k=3), naive.admitted(*sides), 3)


@forcing(without=["exact_join", "prefix_filter"])
@pytest.mark.parametrize("threshold", [2e-16, 1e-300])
def test_a_positive_threshold_never_admits_a_score_of_zero(form, threshold):
    for table in (np.eye(2), np.array([[1.0, 1], [1, -1]])):
        assert clusters(form(table), threshold=threshold).tolist() == [0, 1]
        assert not pairs(form(table), threshold=threshold, metric="dot").nnz
        assert not topk(form(table), threshold=threshold).pairs()


@forcing(without=["prefix_filter", "packed_scan"])
@pytest.mark.parametrize("sign", [1, -1])
def test_scores_that_are_small_for_shrink_or_scale_count(form, sign):
    table = np.array([[sign * 1e-8, 0]] * 2)
    for options in ({"shrink": 1}, {"metric": "dot"}):
        found = topk(form(table), k=1, **options)
        np.testing.assert_allclose(found.scores, 1e-16, rtol=1e-9)


def test_a_tiny_cosine_counts_if_nothing_can_cancel(form):
    found = topk(form(np.array([[1, 0], [1e-20, 1]])), k=1)
    np.testing.assert_allclose(found.scores, 1e-20, rtol=1e-9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e-200, 1e-60, 1e60])
def test_any_scale_is_searched_without_a_warning(form, scale):
    table = zipf_table(70, 20, 5)
    assert_top(topk(form(table * scale), k=3), naive.admitted(table), 3)
    assert_top(
        topk(form(table * max(scale, 1e-60)), k=3, metric="jaccard"),
        naive.admitted(table, metric="jaccard"),
        3,
    )


def test_dot_products_that_all_underflow_are_refused():
    tiny = sparse.csr_array(np.full((2, 2), 1e-25, np.float32))
    with pytest.raises(ValueError, match="too small for float32"):
        topk(tiny, metric="dot")
    with pytest.raises(ValueError, match="too small for float32"):
        Index(tiny, metric="dot").search(tiny[:1])


def test_the_table_lists_every_plan_and_its_kernel():
    for package in (plans, kernel_plans):
        assert {each.name for each in pkgutil.iter_modules(package.__path__)} == set(ALGORITHMS)
    assert all(row.module.__name__.endswith(f".{name}") for name, row in ALGORITHMS.items())


def test_the_log_says_which_plan_ran_and_why(plans_run, caplog):
    topk(sparse.eye_array(3))
    topk(np.random.default_rng(0).normal(size=(300, 8)))
    assert plans_run() == ["term_at_a_time", "packed_scan"]
    small, dense = (text for text in caplog.messages if text.startswith("running"))
    assert small.endswith("on 3 by 3 rows: the request is small")
    assert "the cheapest estimate of packed_scan" in dense
