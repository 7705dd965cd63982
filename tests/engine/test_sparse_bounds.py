"""The sparse filters lose no pair, on rows that are made to strain the bounds on their errors."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import firth
from firth.engine.search.drivers import long_candidates, quantization
from firth.engine.search.plans import sparse_filter
from tests import naive
from tests.engine.search_plans import assert_pairs, assert_top

filters = pytest.mark.parametrize("form", ["sparse_filter", "postings_filter"], indirect=True)


def straining_rows(random, width, step, signed):
    """Rows whose cosines lie close, though their estimates lie far apart.

    All share a column, and each has one of its own. Some also share many columns in which every
    product is about ``step`` steps, so that all those are rounded the same way.
    """
    n_rows, small = 70, np.sqrt(step / 2**16)
    many = small * (np.arange(width) < random.choice([0, width // 2, width], (n_rows, 1)))
    many *= random.choice([-1, 1] if signed else [1], (n_rows, 1))
    shared = 0.5 + random.random((n_rows, 1)) * random.choice([1e-4, 0.02])
    own = np.sqrt(1 - shared**2 - np.square(many).sum(axis=1, keepdims=True))
    return np.hstack([shared, many, own * np.eye(n_rows)])


@filters
@given(
    seed=st.integers(0, 2**32),
    width=st.sampled_from([40, 700]),
    step=st.sampled_from([1e-6, 0.02, 0.97, 1.03, 7.5]),
    signed=st.booleans(),
    head=st.sampled_from([0, 350, 800]),
    rounds_up=st.booleans(),
    k=st.sampled_from([1, 5, 30]),
    split=st.booleans(),
)
def test_products_that_all_round_one_way(
    form, monkeypatch, seed, width, step, signed, head, rounds_up, k, split
):
    monkeypatch.setattr(quantization, "LONGEST_ROUNDED_UP", 1000 * rounds_up)
    monkeypatch.setattr(sparse_filter, "TUNING", sparse_filter.TUNING._replace(most_head=head + 1))
    random = np.random.default_rng(seed)
    table = straining_rows(random, width, step, signed)
    sides = (table[:20], table[20:]) if split else (table,)
    scores = naive.admitted(*sides)
    assert_top(firth.topk(*map(form, sides), k=k), scores, k)
    threshold = random.choice(scores[scores > 0]) - 1e-9
    found = firth.pairs(*map(form, sides), threshold=threshold)
    assert_pairs(found, naive.admitted(*sides, threshold=threshold))


@filters
@settings(max_examples=15)
@given(
    seed=st.integers(0, 2**32),
    k=st.sampled_from([1, 5, 30]),
    metric=st.sampled_from([{}, {"metric": "containment"}, {"metric": "dot"}, {"shrink": 3.0}]),
    split=st.booleans(),
)
def test_long_candidates_are_scored_from_their_queries(form, monkeypatch, seed, k, metric, split):
    random, scored, rescore = np.random.default_rng(seed), [], long_candidates.rescore

    def counting(request, lists):
        rescore(request, lists)
        spans = zip(lists.starts, lists.sizes, strict=False)
        scored.extend(np.count_nonzero(lists.ids[at : at + size] < 0) for at, size in spans)

    kept = random.random((90, 400)) < random.choice([0.05, 0.3, 0.9], (90, 1))
    table = (random.integers(1, 4, kept.shape) * kept).astype(np.float32)
    table[80:] = table[70:80]
    sides = (table[:20], table[20:]) if split else (table,)
    with monkeypatch.context() as patch:
        patch.setattr(long_candidates, "WORTH_SORTING", -np.inf)
        patch.setattr(long_candidates, "rescore", counting)
        found = firth.topk(*map(form, sides), k=k, threads=1 + seed % 3, **metric)
    assert_top(found, naive.admitted(*sides, **metric), k, tolerance=1e-6)
    assert sum(scored) or k == 1


@filters
@pytest.mark.parametrize("width", [5_000, quantization.LONGEST_ROUNDED_UP + 1])
def test_copies_of_a_long_row_wrap_no_sum_around(form, width):
    """Their cosine is 1, and rounding their tiny products up adds a whole step for each."""
    long = np.r_[1, np.full(width - 1, 1e-6)]
    table = sparse.block_diag([np.tile(long, (2, 1)), np.eye(200)], format="csr")
    found = firth.topk(form(table), k=1, threshold=0.9)
    assert found.indices[:2, 0].tolist() == [1, 0]
    np.testing.assert_allclose(found.scores[:2], 1)
