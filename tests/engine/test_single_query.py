"""An index answers one short query after another, as it would all of them at once."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse

from firth import Index, bm25
from tests import naive
from tests.engine.search_plans import assert_top
from tests.matrices import assert_same_neighbors, zipf_table

ROWS = bm25(np.ceil(3 * zipf_table(1500, 200, 20)))
QUERIES = np.ceil(zipf_table(200 + 24, 200, 6)[:24])


@pytest.mark.parametrize("metric", ["dot", "cosine", "jaccard", "containment"])
def test_queries_and_settings_change_from_call_to_call(metric, monkeypatch):
    monkeypatch.setattr("firth.engine.search.plans.max_score.FEWEST_ROWS", 0)
    index, x = Index(ROWS, metric=metric), QUERIES.copy()
    x[3], x[4], x[5] = 0, 1, -x[5]  # empty, long and signed
    settings = [(5, None), (5, None), (5, 0.3), (1, 0.3), (2000, 0)]
    for row, (k, threshold) in zip(x[:, None], settings * 5, strict=False):
        found = index.search(sparse.csr_array(row), k=k, threshold=threshold)
        assert_top(found, naive.admitted(row, ROWS.toarray(), threshold, metric=metric), k)


def test_an_excluded_row_holds_for_its_own_call_alone():
    index, query = Index(ROWS), sparse.csr_array(QUERIES[:1])
    best = index.search(query, k=3).indices[0].tolist()
    assert index.search(query, k=2, exclude=best[:1]).indices[0].tolist() == best[1:]
    assert index.search(query, k=2).indices[0].tolist() == best[:2]


def test_each_answer_is_the_caller_s_own_on_any_thread():
    index = Index(ROWS.astype(np.float32), metric="dot")
    rows = [row.astype(dtype) for row in QUERIES for dtype in (np.float32, np.float64)] * 4
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(index.search, rows))
    for row, found in zip(rows, answers, strict=True):
        assert_same_neighbors(found, index.search(row, among=range(1500)))
        assert found.scores.dtype == row.dtype


def test_extreme_values_are_scaled_or_refused():
    index = Index(ROWS)
    assert_top(index.search(QUERIES[0] * 1e200), naive.admitted(QUERIES[:1], ROWS.toarray()), 10)
    with pytest.raises(ValueError, match="too large for float32"):
        Index(ROWS.astype(np.float32), metric="dot").search(
            QUERIES[0].astype(np.float32).clip(0, 1) * 1e38
        )
