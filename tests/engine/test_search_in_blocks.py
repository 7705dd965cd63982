"""Under a memory limit, every metric and filter gives what it gives in memory."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from scipy import sparse

from firth import clusters, cosine_pairs, cosine_topk, pairs, topk
from firth.engine.core.memory import is_mapped
from tests.engine.test_memory_limit import tiny_budgets  # noqa: F401
from tests.engine.test_search_options import METRICS, near_copies, searches
from tests.matrices import assert_same_bits, assert_same_neighbors, within

in_tiny_blocks = pytest.mark.usefixtures("tiny_budgets")
forms = st.sampled_from([np.asarray, sparse.csr_array])
metrics = [*METRICS, {"metric": "euclidean"}]
limits = st.integers(1, 12_000)


@in_tiny_blocks
@given(forms, st.data(), searches(metrics=metrics), st.sampled_from([1, 3, 20]), limits)
def test_top_k(form, data, search, k, memory):
    x, y, options = search
    n_rows = len(x if y is None else y)
    options["among"] = data.draw(st.none() | arrays(bool, n_rows))
    one_each = arrays(int, len(x), elements=st.integers(-1, n_rows - 1))
    options["exclude"] = data.draw(
        st.none() | one_each | arrays(bool, (len(x), n_rows)).map(sparse.csr_array)
    )
    find = partial(topk, form(x), y if y is None else form(y), k=k, **options)
    assert_same_neighbors(find(memory=memory), find())


@in_tiny_blocks
@given(forms, searches(metrics=metrics), limits)
def test_pairs(form, search, memory):
    x, y, options = search
    find = partial(pairs, form(x), y if y is None else form(y), **options)
    assert_same_bits(find(memory=memory), find())


@in_tiny_blocks
@given(forms, searches(True, metrics), limits)
def test_clusters(form, search, memory):
    x, _, options = search
    options.pop("shrink", None)
    find = partial(clusters, form(x), **options)
    assert_array_equal(find(memory=memory), find(), strict=True)


def test_a_chain_through_many_blocks_is_one_cluster(tiny_budgets):  # noqa: F811
    order = np.random.default_rng(0).permutation(40)
    chain = sparse.csr_array(np.eye(40, 41) + np.eye(40, 41, 1))[order]
    assert not clusters(chain, threshold=0.3, metric="jaccard", memory=8000).any()


def shingles(n_rows, size=40):
    """Rows whose columns are mostly their own. Each fourth is the one before, less a column."""
    indices = np.arange(n_rows * size).reshape(n_rows, size) * 3
    indices[3::4, :-1] = indices[2::4, :-1]
    cells = np.ones(indices.size, bool), indices.ravel(), np.arange(n_rows + 1) * size
    return sparse.csr_array(cells, (n_rows, 3 * indices.size))


def test_wide_rows_keep_to_a_limit_below_their_tables_by_column():
    x, limit = shingles(8000), 40_000_000
    find = partial(clusters, x, threshold=0.8, metric="jaccard")
    labels = within(limit, partial(find, memory=limit))
    assert_array_equal(labels, np.arange(8000) - (np.arange(8000) % 4 == 3))


def test_more_pairs_than_the_limit_holds_stay_on_disk():
    x, limit = np.random.default_rng(0).random((2000, 4), np.float32), 28_000_000
    found = within(limit, partial(cosine_pairs, x, threshold=0.1, memory=limit))
    assert is_mapped(found.data)
    assert 8 * found.nnz > limit
    assert_same_bits(found, cosine_pairs(x, threshold=0.1))
    assert not within(limit, partial(clusters, x, threshold=0.1, memory=limit)).any()


@pytest.mark.parametrize("dtype", [np.float16, np.int8, bool, ">f4", np.float64])
def test_mapped_rows_of_any_type_and_order_keep_to_the_limit(tmp_path, dtype):
    np.save(
        tmp_path / "y.npy", np.random.default_rng(0).integers(3, size=(20_000, 128)).astype(dtype)
    )
    y, limit = np.load(tmp_path / "y.npy", mmap_mode="r")[:, ::2], 3_000_000
    found = within(limit, partial(topk, y[:5], y, memory=limit))
    assert_same_neighbors(found, topk(y[:5], y))


@pytest.mark.parametrize("dtype", [np.float32, np.int8, bool])
def test_unsorted_rows_are_sorted_on_disk(dtype):
    indices = np.random.default_rng(0).integers(300, size=800_000, dtype=np.int32)
    indptr, limit = np.arange(0, 800_001, 80, np.int32), 3_000_000
    y = sparse.csr_array((np.ones(800_000, dtype), indices, indptr))
    find = partial(topk, y[:5], y)
    assert_same_neighbors(within(limit, partial(find, memory=limit)), find())


def test_a_value_that_is_not_finite_is_found_before_any_block():
    y = np.ones((3000, 100), np.float16)
    y[2999, 7] = np.inf
    with pytest.raises(ValueError, match=r"y must be finite, but holds inf at \[2999, 7\]"):
        topk(y[:1], y, memory="1MB")


def test_blocks_that_share_no_group_are_not_compared(tiny_budgets, plans_run):  # noqa: F811
    x, groups = near_copies(120), np.arange(120) // 3
    expected = topk(x, k=2, groups=groups)
    assert_same_neighbors(topk(x, k=2, groups=groups, memory=70_000), expected)
    assert len(plans_run()) <= 1 + 3 * 12


def test_a_large_k_leaves_the_blocks_of_candidates_large(plans_run):
    x, exclude = np.random.default_rng(0).normal(size=(300, 4)), np.arange(300)[::-1]
    find = partial(topk, x, k=200, exclude=exclude)
    assert_same_neighbors(find(memory="2MB"), find())
    assert 3 < len(plans_run()) < 12


def test_filters_count_against_the_limit():
    x, limit = sparse.csr_array(near_copies(1200)), 3_000_000
    seen = sparse.random_array((1200, 1200), density=0.2, format="csr", rng=0) > 0
    find = partial(topk, x, metric="jaccard", exclude=seen, groups=np.arange(1200) % 3)
    assert_same_neighbors(within(limit, partial(find, memory=limit)), find())


def test_a_k_that_cannot_keep_to_the_limit_is_refused():
    with pytest.raises(ValueError, match=r"'50MB' is too little .* for the top 100,000,000"):
        cosine_topk(np.eye(3), k=10**8, memory="50MB")


def test_a_threshold_that_lets_in_every_pair_is_refused():
    x = sparse.csr_array((np.ones(10**6), np.zeros(10**6, int), np.arange(10**6 + 1)))
    with pytest.raises(
        MemoryError, match=r"threshold=0.0, which lets in 1,000,000,000,000 pairs or"
    ):
        pairs(x, threshold=0, metric="jaccard", memory="200MB")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"among": [True]}, "among, as a mask, needs an entry for each of 3 rows"),
        ({"groups": [1, 2]}, "groups has 2 values for 3 rows"),
        ({"exclude": sparse.eye_array(2)}, r"exclude must have the shape \(3, 3\)"),
    ],
)
def test_filters_are_checked_against_the_whole(options, message):
    with pytest.raises(ValueError, match=message):
        topk(np.eye(3), memory="1MB", **options)


@pytest.mark.parametrize("threshold", [0.5, 39 / 41, 0.96, 1])
def test_rows_of_mostly_unshared_columns_lose_no_pair(threshold):
    x = sparse.block_diag(
        [shingles(80), sparse.kron(np.eye(400), np.ones((1, 40)), "csr"), [[1] * 9, [1] * 9]],
        "csr",
        float,
    )
    x.data[: x.indptr[8] : 7] = 0
    options = {"metric": "jaccard", "threshold": threshold}
    expected = pairs(x, x, **options).toarray()
    np.fill_diagonal(expected, 0)
    assert expected.any()
    assert_array_equal(pairs(x, **options).toarray(), expected)
    assert_array_equal(topk(x, **options).to_csr().toarray(), expected)
    assert not pairs(sparse.eye_array(20_000), **options).nnz
