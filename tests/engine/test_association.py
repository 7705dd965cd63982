import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import association, association_from_counts, pmi
from tests import naive_spaces as naive
from tests.matrices import assert_same_bits, scrambled, tables, zipf_table

measures = pytest.mark.parametrize("measure", naive.MEASURES)
RANGES = {"npmi": (-1, 1), "dice": (0, 1), "llr": (0, math.inf), "chi2": (0, math.inf)}


@measures
@given(table=tables())
def test_a_matrix_agrees_with_the_formulas(measure, table, tiny_tasks):
    scores = association(scrambled(table), measure, threads=3)
    assert scores.nnz == np.count_nonzero(table)
    expected = naive.association(table, measure)
    np.testing.assert_allclose(scores.toarray(), expected, rtol=1e-9, atol=1e-9)


@measures
def test_counts_agree_with_a_matrix(measure, tiny_tasks):
    table = np.random.default_rng(0).integers(1, 50, (5, 7))
    rows, columns = table.sum(axis=1, keepdims=True), table.sum(axis=0)
    scores = association_from_counts(table, rows, columns, table.sum(), measure=measure)
    np.testing.assert_array_equal(scores, association(table, measure).toarray())


def test_float32_stays_and_threads_change_no_bit(tiny_tasks):
    table = zipf_table(200, 90, 12).astype(np.float32)
    scores = association(table, "pmi", threads=1)
    assert scores.dtype == np.float32
    assert_same_bits(scores, association(table, "pmi", threads=5))
    np.testing.assert_allclose(scores.toarray(), pmi(table).toarray(), atol=1e-5)


def test_the_wikipedia_table():
    first = [1938, 2438, 5578, 283891, 1761436]
    second = [1311, 2694, 2749, 3293296, 1375396]
    together = [1159, 2205, 1384, 3347, 1190]
    expected = [10.0349081703, 9.72831972408, 8.41470768304, -1.72037278119, -3.70663100173]
    scores = association_from_counts(together, first, second, 50_000_952, base=math.e)
    np.testing.assert_allclose(scores, expected, atol=1e-10, rtol=0)


@measures
@given(cells=st.tuples(*[st.sampled_from([0, 1, 2, 1e-200, 1e-9, 2**53, 1e200])] * 4))
def test_degenerate_tables_are_finite_and_in_range(measure, cells):
    a, b, c, d = map(float, cells)
    low, high = RANGES.get(measure, (-math.inf, math.inf))
    score = association_from_counts(a, a + b, a + c, a + b + c + d, measure=measure)
    for value in [score, *association([[a, b], [c, d]], measure).data]:
        assert math.isfinite(value)
        assert low <= value <= high


@pytest.mark.parametrize(
    ("measure", "never", "always"),
    [("pmi", 0, 0), ("npmi", -1, 1), ("t", 0, 0), ("dice", 0, 1), ("chi2", 10, 0)],
)
def test_pairs_that_never_or_always_meet(measure, never, always):
    assert association_from_counts(0, 5, 5, 10, measure=measure) == pytest.approx(never)
    assert association_from_counts(5, 5, 5, 5, measure=measure) == pytest.approx(always)


def test_log_likelihood_keeps_its_digits_in_a_huge_sample():
    nearly_independent = 10**6 + 1000, 10**10, 10**10, 10**14
    assert association_from_counts(*nearly_independent, measure="llr") == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((6, 5, 9, 20), {}, "together must not exceed first, but is 6 against 5"),
        ((1, 5, 30, 20), {}, "second must not exceed total"),
        ((3, 4, 4, 4), {"measure": "llr"}, r"first \+ second - together must not exceed total"),
        ((-1, 5, 5, 20), {}, "together must be finite and not negative"),
        ((1, 5, 5, math.nan), {}, "total must be finite"),
        (([1, 2], [5, 5, 5], 5, 20), {}, r"together \(2,\), first \(3,\)"),
        ((1, 5, 5, 20), {"measure": "odds"}, "measure must be one of"),
        ((1, 5, 5, 20), {"base": 1}, "base must be above 1"),
    ],
)
def test_bad_counts_are_named(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        association_from_counts(*arguments, **options)


def test_a_negative_cell_is_named():
    with pytest.raises(
        ValueError, match=r"counts must not be negative, but holds -1.0 at \[0, 1\]"
    ):
        association([[1, -1]], "dice")
