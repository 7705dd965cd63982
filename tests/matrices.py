"""Inputs and assertions that the engine's tests share."""

import tracemalloc

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

COUNTS = st.sampled_from([0, 0, 0, 1, 1, 2, 3, 0.5, 17, 1000])
SIGNED = st.sampled_from([0, 0, 0, 1, -1, 2, -3, 0.5, 0.001, 40])


def tables(values=COUNTS, rows=st.integers(0, 12), columns=st.integers(0, 9)):  # noqa: B008
    return arrays(np.float64, st.tuples(rows, columns), elements=values, fill=st.nothing())


def zipf_tokens(size, n_types, seed=0):
    weights = 1 / np.arange(1, n_types + 1)
    return np.random.default_rng(seed).choice(n_types, size, p=weights / weights.sum())


def zipf_table(n_rows, n_columns, length, seed=0, signed=False):
    """Rows of uneven length, some empty, over columns of very uneven popularity."""
    random = np.random.default_rng(seed)
    rows = np.repeat(np.arange(n_rows), random.geometric(1 / length, n_rows) - 1)
    table = np.zeros((n_rows, n_columns))
    values = random.normal(size=rows.size) if signed else random.random(rows.size) ** 3
    table[rows, random.permutation(n_columns)[zipf_tokens(rows.size, n_columns, seed)]] = values
    return table


def scrambled(table):
    """The table as CSR with int64 indices, columns in reverse, duplicates and stored zeros."""
    n_rows, n_columns = table.shape
    data = np.repeat(table[:, ::-1] / 2, 2, axis=1).ravel()
    csr = sparse.csr_array(table.shape, dtype=table.dtype)
    csr.data, csr.indptr = data, np.arange(n_rows + 1) * 2 * n_columns
    csr.indices = np.tile(np.repeat(np.arange(n_columns)[::-1], 2), n_rows)
    return csr


def assert_matrix(actual, expected, dtype, stored_zeros=False):
    """Check structure, dtype and values together."""
    assert isinstance(actual, sparse.csr_array)
    assert actual.dtype == dtype
    actual.check_format(full_check=True)
    rows = np.repeat(np.arange(actual.shape[0]), np.diff(actual.indptr))
    assert (np.diff(rows * actual.shape[1] + actual.indices) > 0).all()
    assert stored_zeros or actual.data.all()
    tolerance = 1e-6 if dtype == np.float32 else 1e-12
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(actual.toarray(), expected, rtol=tolerance, atol=tolerance)


def assert_same_bits(first, second):
    for part in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(first, part), getattr(second, part))


def within(limit, call):
    """Return what a call returns, and check that it never has ``limit`` bytes allocated."""
    call()  # compiles
    tracemalloc.start()
    try:
        result = call()
        assert tracemalloc.get_traced_memory()[1] < limit
    finally:
        tracemalloc.stop()
    return result


def assert_same_neighbors(actual, expected):
    np.testing.assert_array_equal(actual.indices, expected.indices, strict=True)
    np.testing.assert_array_equal(actual.scores, expected.scores, strict=True)
    assert actual.n_candidates == expected.n_candidates


def zipf_texts(n_texts, n_types=300):
    """Texts of uneven length, some empty, of the words w0, w1 and so on."""
    cuts = np.sort(np.random.default_rng(0).integers(30 * n_texts, size=n_texts - 1))
    documents = np.split(zipf_tokens(30 * n_texts, n_types), cuts)
    return [" ".join(f"w{word}" for word in document) for document in documents]
