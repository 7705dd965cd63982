"""Pairs in any order become the matrix that holds them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from firth.engine.search.pair_matrix import matrix_of_pairs
from firth.kernels.search.pairs import Pairs


def check(seed, shape, share, n_parts, dtype, threads):
    random = np.random.default_rng(seed)
    rows, columns = np.nonzero(random.random(shape) < share)
    scores = random.integers(-2, 3, len(rows)).astype(dtype)  # a score of 0 is a pair too
    cuts = np.sort(random.integers(len(rows) + 1, size=n_parts - 1))
    parts = [
        Pairs(rows[some].astype(np.int32), columns[some].astype(np.int32), scores[some])
        for some in np.split(random.permutation(len(rows)), cuts)
    ]
    matrix = matrix_of_pairs(parts, shape, threads)
    assert (matrix.shape, matrix.dtype) == (shape, dtype)
    assert_array_equal(matrix.indptr, np.searchsorted(rows, np.arange(shape[0] + 1)))
    assert_array_equal(matrix.indices, columns)
    assert_array_equal(matrix.data, scores)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@given(
    seed=st.integers(0, 2**32),
    shape=st.tuples(st.integers(1, 12), st.integers(1, 12)),
    share=st.sampled_from([0, 0.1, 0.6, 1]),
    n_parts=st.integers(1, 6),
)
def test_small_tables(dtype, seed, shape, share, n_parts):
    check(seed, shape, share, n_parts, dtype, threads=2)


def test_so_many_pairs_that_threads_share_them_out():
    check(0, (1_500, 2_500), 0.9, 20, np.float32, threads=3)
