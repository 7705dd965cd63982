import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from firth import (
    association,
    association_from_counts,
    bm25,
    cooccurrence,
    idf,
    normalize,
    pmi,
    ppmi,
    svd,
    tfidf,
)
from tests import naive
from tests.matrices import SIGNED, assert_matrix, assert_same_bits, scrambled, tables, zipf_table

DTYPES = st.sampled_from([np.float32, np.float64])
IDF_SCHEMES = st.sampled_from(["log10", "ln", "log2", "smooth"])
PMI_OPTIONS = st.fixed_dictionaries(
    {
        "alpha": st.sampled_from([1.0, 0.75, 0.0, 2.0]),
        "shift": st.sampled_from([1.0, 5.0, 0.5]),
        "add_k": st.sampled_from([0.0, 0.1, 2.0]),
        "base": st.sampled_from([2.0, math.e]),
    }
)
every_weighting = pytest.mark.parametrize("weigh", [ppmi, pmi, tfidf, bm25, normalize])


def assert_both_ways(weigh, table, dtype, expected, **options):
    counts = sparse.csr_array(table.astype(dtype))
    assert_matrix(weigh(counts, threads=3, **options), expected, dtype)
    assert weigh(counts, inplace=True, threads=3, **options) is counts
    assert_matrix(counts, expected, dtype, stored_zeros=True)


@given(tables(), DTYPES, PMI_OPTIONS)
def test_pmi_and_ppmi_agree_with_naive(tiny_tasks, table, dtype, options):
    expected = naive.pmi(table, **options)
    assert_both_ways(pmi, table, dtype, expected, **options)
    assert_both_ways(ppmi, table, dtype, np.maximum(expected, 0), **options)


@pytest.mark.parametrize(("spread", "alpha"), [(1, 0.75), (25, 1), (25, 3)])
def test_float32_ppmi_is_as_precise_as_float32(spread, alpha):
    """The last case has ratios beyond float32. All cross the batches of sums and logarithms."""
    random = np.random.default_rng(0)
    sizes = np.exp(random.uniform(-spread, spread, 300))
    table = (zipf_table(400, 300, 40) * sizes).astype(np.float32)
    expected = np.maximum(naive.pmi(table.astype(float), alpha=alpha), 0)
    np.testing.assert_allclose(ppmi(table, alpha=alpha).toarray(), expected, rtol=3e-7, atol=2e-7)


@given(
    tables(),
    DTYPES,
    st.sampled_from(["log10", "raw", "binary", "sublinear"]),
    IDF_SCHEMES,
    st.sampled_from([None, "l1", "l2"]),
)
def test_tfidf_agrees_with_naive(tiny_tasks, table, dtype, tf, scheme, norm):
    expected = naive.tfidf(table, tf, scheme)
    if norm and expected.size:
        expected = naive.normalize(expected, norm)
    assert_both_ways(tfidf, table, dtype, expected, tf=tf, idf=scheme, norm=norm)


@given(tables(), IDF_SCHEMES)
def test_idf_agrees_with_naive(tiny_tasks, table, scheme):
    np.testing.assert_allclose(idf(scrambled(table), scheme), naive.idf(table, scheme))


@given(tables(), DTYPES, st.sampled_from([0, 1.5]), st.sampled_from([0, 0.75, 1]))
def test_bm25_agrees_with_naive(tiny_tasks, table, dtype, k1, b):
    assert_both_ways(bm25, table, dtype, naive.bm25(table, k1, b), k1=k1, b=b)


@given(tables(SIGNED), DTYPES, st.sampled_from(["l1", "l2"]))
def test_normalize_agrees_with_naive(tiny_tasks, table, dtype, norm):
    expected = naive.normalize(table, norm)
    assert_both_ways(normalize, table, dtype, expected, norm=norm)
    dense = table.astype(dtype)
    copy = normalize(dense, norm, threads=3)
    assert normalize(dense, norm, inplace=True) is dense
    for result in (copy, dense):
        assert result.dtype == dtype
        np.testing.assert_allclose(result, expected, atol=1e-6)


@every_weighting
def test_any_thread_count_gives_the_same_bits(tiny_tasks, weigh):
    counts = sparse.csr_array(zipf_table(3000, 70, 60))
    for threads in (2, 7):
        assert_same_bits(weigh(counts, threads=1), weigh(counts, threads=threads))


def test_long_rows_and_many_pieces_agree_with_naive(tiny_tasks):
    table = np.random.default_rng(0).exponential(size=(140, 131)) ** 4
    assert_both_ways(pmi, table, np.float64, naive.pmi(table, alpha=0.75), alpha=0.75)
    assert_both_ways(tfidf, table, np.float64, naive.tfidf(table, "log10", "smooth"), idf="smooth")


@every_weighting
@pytest.mark.parametrize(
    "form", [scrambled, sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_array]
)
def test_every_form_of_a_matrix_means_the_same(weigh, form):
    table = np.array([[4.0, 0, 2], [0, 0, 0], [2, 6, 0]])
    counts = form(table)
    before = repr(vars(counts))
    result = weigh(counts)
    assert_same_bits(result, weigh(sparse.csr_array(table)))
    result.data[:], result.indices[:], result.indptr[:] = 0, 0, 0
    assert repr(vars(counts)) == before


@pytest.mark.parametrize("scale", [1e-320, 1e-200, 1e200, 1e307])
def test_extreme_magnitudes(scale):
    table = np.array([[3.0, 4], [0, 4]])
    np.testing.assert_allclose(normalize(table * scale), [[0.6, 0.8], [0, 1]], rtol=1e-3)
    np.testing.assert_allclose(pmi(table * scale).toarray(), naive.pmi(table), rtol=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_independence_scores_exactly_zero(dtype):
    assert pmi(np.outer([1, 7, 45], [3, 11, 90, 5]).astype(dtype)).nnz == 0


@pytest.mark.parametrize(
    ("part", "value", "message"),
    [
        ("data", np.nan, "finite"),
        ("data", np.inf, "finite"),
        ("data", -1, "negative"),
        ("indices", 70, "must lie in"),
        ("indices", -1, "must lie in"),
    ],
)
def test_a_fault_is_seen_anywhere_in_a_long_row(part, value, message):
    for at in range(140):
        counts = sparse.csr_array(np.ones((2, 70), np.float32))
        getattr(counts, part)[at] = value
        with pytest.raises(ValueError, match=message):
            ppmi(counts, inplace=True)


def test_smoothed_ppmi_is_not_symmetric():
    weights = ppmi(cooccurrence([0, 1, 2], 1), alpha=0.75, base=math.e)
    assert (weights[0, 1], weights[1, 0]) == pytest.approx((0.783539, 0.610253), abs=1e-6)


def test_in_place_leaves_shared_indices_alone():
    table = [[5, 1, 0], [1, 5, 2]]
    counts = sparse.csr_array(table)
    assert 0 in ppmi(sparse.csr_array(counts, dtype=float), inplace=True).data
    np.testing.assert_array_equal(counts.toarray(), table)


@every_weighting
def test_in_place_takes_unsorted_columns_and_stored_zeros(weigh):
    counts = sparse.csr_matrix(([3.0, 0, 1, 2], [2, 1, 0, 1], [0, 3, 4]))
    expected = weigh(counts).toarray()
    weigh(counts, inplace=True)
    assert counts.indices.tolist() == [2, 1, 0, 1]
    np.testing.assert_allclose(counts.toarray(), expected)


def read_only(table):
    csr = sparse.csr_array(table)
    csr.data.setflags(write=False)
    return csr


@every_weighting
@pytest.mark.parametrize(
    ("form", "message"),
    [
        (lambda table: sparse.csr_array(table.astype(int)), "float32 or float64, not int64"),
        (read_only, "read-only"),
        (sparse.csc_array, "CSR matrix, not csc_array"),
        (scrambled, "duplicate entries"),
    ],
)
def test_in_place_raises_before_any_write(weigh, form, message):
    counts = form(np.array([[4.0, 2], [0, 6]]))
    before = counts.data.copy()
    with pytest.raises((TypeError, ValueError), match=message):
        weigh(counts, inplace=True)
    np.testing.assert_array_equal(counts.data, before)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ppmi([[1, -2]]), r"counts must not be negative, but holds -2.0 at \[0, 1\]"),
        (lambda: ppmi([[1e308, 1e308]]), "counts must have a finite sum"),
        (lambda: ppmi([[1]], alpha=-1), "alpha must be at least 0"),
        (lambda: ppmi([[1]], shift=0), "shift must be above 0"),
        (lambda: ppmi([[1]], add_k=np.nan), "add_k must be finite"),
        (lambda: ppmi([[1]], base=1), "base must be above 1"),
        (lambda: tfidf([[1]], tf="log"), "tf must be one of"),
        (lambda: tfidf([[1]], idf="log"), "idf must be one of"),
        (lambda: tfidf([[1]], idf=[1, 2]), "idf must have a weight for each of the 1 columns"),
        (lambda: tfidf([[1]], idf=[np.inf]), "idf must be finite"),
        (lambda: tfidf([[1]], norm="max"), "norm must be one of"),
        (lambda: idf(df=[3]), "either counts, or both df and n_documents"),
        (lambda: idf(df=[3], n_documents=2), "df must not exceed n_documents, 2, but holds 3"),
        (lambda: bm25([[1]], b=2), "b must be at most 1"),
        (lambda: normalize([[1, np.nan]]), r"x must be finite, but holds nan at \[0, 1\]"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_weights_that_would_overflow_are_refused_before_any_is_written():
    counts = sparse.csr_array(np.float32([[3e38, 0], [0, 1]]))
    with pytest.raises(ValueError, match=r"weights overflow float32.* convert it to float64"):
        tfidf(counts, tf="raw", idf=[2, 1], inplace=True)
    assert counts.data.tolist() == np.float32([3e38, 1]).tolist()
    assert np.isfinite(tfidf(counts, tf="raw", idf=[1, 2]).data).all()
    with pytest.raises(ValueError, match="scores overflow float32"):
        association(np.eye(2, dtype=np.float32) * 3e38, "chi2")
    with pytest.raises(ValueError, match="singular values overflow float32"):
        svd(np.full((2, 2), 3e38, np.float32), 1)


def test_options_without_effect_are_refused():
    with pytest.raises(ValueError, match="base needs measure='pmi'"):
        association_from_counts(1, 2, 2, 9, measure="t", base=10)
    with pytest.raises(TypeError, match="inplace must be True or False"):
        ppmi(sparse.eye_array(2, format="csr"), inplace="no")
