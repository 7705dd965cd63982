import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from firth import cosine
from tests import naive
from tests.matrices import SIGNED, scrambled, tables

FORMS = st.sampled_from([np.asarray, sparse.csr_array, scrambled])
TABLES = tables(SIGNED, columns=st.just(5))


@given(TABLES, TABLES, FORMS, FORMS)
def test_tables_and_pairs_agree_with_naive(tiny_tasks, a, b, form_a, form_b):
    expected, n = naive.cosine(a, b), min(len(a), len(b))
    np.testing.assert_allclose(cosine(form_a(a), form_b(b), threads=3), expected, atol=1e-12)
    paired = cosine(form_a(a[:n]), form_b(b[:n]), paired=True)
    np.testing.assert_allclose(paired, expected.diagonal(), atol=1e-12)


def test_vectors_give_a_float():
    assert cosine([0, 0], [1, 2]) == 0
    assert cosine(sparse.csr_array([[3, 4]])[0], [1, 0]) == pytest.approx(0.6)
    assert cosine([1, 0], [[3, 4], [0, 1]]) == pytest.approx([0.6, 0])


def test_float32_stays_float32():
    single = np.ones((2, 3), np.float32)
    assert cosine(single, single).dtype == np.float32
    assert cosine(single, single.astype(int)).dtype == np.float64


def test_shapes_must_fit():
    with pytest.raises(ValueError, match="a has 2 columns, but b has 3"):
        cosine([1, 0], [1, 0, 0])
    with pytest.raises(ValueError, match="a has 1 rows and b has 2"):
        cosine([[1]], [[1], [2]], paired=True)
