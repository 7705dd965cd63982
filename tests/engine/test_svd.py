from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from firth import cooccurrence, ppmi, svd
from firth.engine.svd.cholesky_qr import blocks
from tests.matrices import SIGNED, scrambled, tables, zipf_table, zipf_tokens

forms = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
dtypes = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def with_spectrum(values, shape):
    random = np.random.default_rng(1)
    left, right = (np.linalg.qr(random.normal(size=(size, len(values))))[0] for size in shape)
    return left * values @ right.T


def assert_well_formed(u, s, vt, dtype):
    assert u.dtype == s.dtype == vt.dtype == dtype
    tolerance = 300 * np.finfo(dtype).eps
    np.testing.assert_allclose(u.T @ u, np.eye(len(s)), atol=tolerance)
    np.testing.assert_allclose(vt @ vt.T, np.eye(len(s)), atol=tolerance)
    assert (np.diff(s) <= 0).all()
    assert all(column.max() == abs(column).max() for column in u.T)


@pytest.mark.parametrize("form", [np.asarray, scrambled])
@given(table=tables(SIGNED), dim=st.integers(1, 14))
def test_small_tables_are_exact(form, table, dim, tiny_tasks):
    u, s, vt = svd(form(table), dim, threads=2)
    kept = min(dim, *table.shape)
    assert (u.shape, s.shape, vt.shape) == ((len(table), kept), (kept,), (kept, table.shape[1]))
    assert_well_formed(u, s, vt, np.float64)
    np.testing.assert_allclose(s, np.linalg.svdvals(table)[:dim], atol=1e-10)
    np.testing.assert_allclose(table @ vt.T, u * s, atol=1e-10)


@pytest.mark.parametrize(
    ("form", "dtype", "shape"),
    [(np.asarray, np.float64, (400, 260)), (sparse.csr_array, np.float32, (260, 400))],
)
@pytest.mark.parametrize("orders", [0.2, 0.6])
def test_a_steep_spectrum_keeps_its_small_values(form, dtype, shape, orders):
    last = np.finfo(dtype).eps ** orders
    values = last ** (np.arange(250) / 69)
    u, s, vt = svd(form(with_spectrum(values, shape).astype(dtype)), 70)
    assert_well_formed(u, s, vt, dtype)
    np.testing.assert_allclose(s, values[:70], rtol=2e-3)


@forms
@dtypes
@pytest.mark.parametrize("rank", [0, 1, 7, 20])
def test_values_past_the_rank_are_zero(form, dtype, rank):
    random = np.random.default_rng(rank)
    table = random.integers(0, 4, (300, rank)) @ random.integers(0, 4, (rank, 170))
    u, s, vt = svd(form(table.astype(dtype)), 20)
    assert_well_formed(u, s, vt, dtype)
    assert np.count_nonzero(s) == rank
    np.testing.assert_allclose(u * s @ vt, table, atol=1e4 * np.finfo(dtype).eps)


@dtypes
def test_equal_values_and_empty_rows(dtype):
    table = sparse.diags_array(np.tile([2, 2, 0], 100), dtype=dtype)
    u, s, vt = svd(table, 30)
    assert_well_formed(u, s, vt, dtype)
    np.testing.assert_allclose(s, 2, rtol=1e-3)


@forms
@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_the_unit_does_not_matter(form, unit):
    table = zipf_table(150, 120, 30).astype(np.float32)
    scaled = form(table * np.float32(unit))
    before = scaled.copy()
    np.testing.assert_allclose(svd(scaled, 5)[1] / unit, svd(table, 5)[1], rtol=1e-4)
    assert abs(scaled - before).max() == 0


def residuals(table, u, s, vt):
    sides = table @ vt.T - u * s, table.T @ u - vt.T * s
    return np.maximum(*(np.linalg.norm(side, axis=0) for side in sides)) / s


@dtypes
@pytest.mark.parametrize(("dim", "tolerance"), [(2, 1e-4), (48, 0.01), (48, 1e-4)])
def test_it_converges_to_the_tolerance(dtype, dim, tolerance):
    weights = ppmi(cooccurrence(zipf_tokens(30_000, 700))).astype(dtype)
    u, s, vt = svd(weights, dim, tolerance=tolerance)
    assert_well_formed(u, s, vt, dtype)
    assert residuals(weights, u, s, vt).max() <= tolerance
    exact = np.linalg.svdvals(weights.toarray())[:dim]
    np.testing.assert_allclose(s, exact, rtol=max(tolerance / 10, 1e-5))


@dtypes
@pytest.mark.parametrize("spread", [0, 1e-6, 1e-3])
@pytest.mark.parametrize("ties", [33, 90])
def test_a_value_is_found_as_often_as_it_occurs(dtype, ties, spread):
    values = np.r_[3, 2 + spread * np.linspace(1, 0, ties), 1 / np.arange(1, 900) ** 0.3]
    u, s, vt = svd(sparse.diags_array(values, dtype=dtype), 100)
    assert_well_formed(u, s, vt, dtype)
    np.testing.assert_allclose(s, values[:100], rtol=2e-3)


def test_a_flat_spectrum_takes_restarts_and_warns_if_they_run_out(monkeypatch):
    table = sparse.diags_array(np.linspace(2, 1, 3_000))
    u, s, vt = svd(table, 5, tolerance=1e-6)
    assert residuals(table, u, s, vt).max() <= 1e-6
    np.testing.assert_allclose(s, table.diagonal()[:5], rtol=1e-8)
    monkeypatch.setattr("firth.engine.svd.lanczos._MOST_RESTARTS", 1)
    with pytest.warns(UserWarning, match="short of tolerance=1e-06"):
        assert_well_formed(*svd(table, 5, tolerance=1e-6), np.float64)


def test_a_tolerance_finer_than_the_dtype_warns():
    with pytest.warns(UserWarning, match="short of tolerance=1e-12, because it is float32"):
        svd(zipf_table(300, 200, 9).astype(np.float32), 3, tolerance=1e-12)


@pytest.mark.parametrize("tolerance", [0, 2, np.nan])
def test_the_tolerance_is_a_share(tolerance):
    with pytest.raises(ValueError, match="tolerance must be"):
        svd([[1.0]], 1, tolerance=tolerance)


@forms
def test_a_seed_gives_one_result_on_any_threads(form, tiny_tasks):
    table = form(zipf_table(900, 500, 20, signed=True))
    assert len(blocks(500, 4 * 64 * 32)) > 1  # or every thread count would run one task
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda n: svd(table, 60, threads=n), [1, 2, 5])
    for other in others:
        for expected, actual in zip(first, other, strict=True):
            np.testing.assert_array_equal(actual, expected)
    assert not np.array_equal(svd(table, 60, seed=1)[0], first[0])


def test_progress_runs_to_its_total():
    calls = []
    svd(zipf_table(300, 200, 9), 3, progress=lambda *call: calls.append(call))
    assert calls == sorted(calls)
    assert {total for _, total in calls} == {calls[-1][0]}
    assert len(calls) > 1


@pytest.mark.parametrize(
    ("x", "dim", "error", "message"),
    [
        ([[1.0]], 0, ValueError, "dim must be at least 1"),
        ([[1.0]], 1.5, TypeError, "dim must be an integer"),
        ([[1.0, np.nan]], 1, ValueError, "x must be finite"),
        ([1.0, 2.0], 1, ValueError, "x must have two dimensions"),
        (sparse.csr_array((10**6, 10**7)), 10**6, MemoryError, "svd to 1000000 dimensions"),
    ],
)
def test_bad_arguments_are_named(x, dim, error, message):
    with pytest.raises(error, match=message):
        svd(x, dim)


@dtypes
@pytest.mark.parametrize("rank", [9, 40, 140])
def test_values_whose_squares_underflow(dtype, rank):
    values = np.pad(np.logspace(0, -19, rank), (0, 300 - rank))
    u, s, vt = svd(np.diag(values).astype(dtype), 70)
    assert_well_formed(u, s, vt, dtype)
    np.testing.assert_allclose(s, values[:70], atol=1e-3)
