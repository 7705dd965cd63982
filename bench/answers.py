"""Checks that a peer and firth agree. Each takes the job's input, our answer and the peer's."""

import numpy as np
from numpy.testing import assert_allclose

import firth
from bench.inputs import evenly

TOLERANCE = 1e-4  # the peers add up thousands of products in float32


def same_counts(ids, ours, theirs):
    wrong = (ours != theirs).multiply(ours)
    assert ours.nnz == theirs.nnz
    assert np.all(wrong.data > 2**24)  # past this, the peer's float32 sums are not exact


def about_as_many_pairs(ids, by_time, by_position):
    assert_allclose(by_time.sum(dtype=float), by_position.sum(dtype=float), rtol=0.05)


def same_weights(counts, ours, theirs):
    assert abs(ours - theirs).max() < TOLERANCE


def same_tfidf(inputs, ours, theirs):
    (weights, words), (their_weights, their_columns) = ours, theirs
    assert set(words) == set(their_columns)
    same_weights(inputs, weights, their_weights[:, [their_columns[word] for word in words]])


def same_collocations(inputs, ours, theirs):
    if isinstance(theirs, list):
        theirs = {" ".join(pair): score for pair, score in theirs}
    scores = {f"{pair.first} {pair.second}": pair.score for pair in ours}
    assert scores.keys() == theirs.keys()
    assert_allclose(list(scores.values()), [theirs[pair] for pair in scores], atol=1e-9)


def as_good_svd(inputs, ours, theirs):
    """Ours must be true to the matrix, and have the same values."""
    (u, s, vt), (_, their_s, _) = ours, theirs
    some = evenly(len(s), 8)
    assert_allclose(u[:, some].T @ (inputs.words @ vt[some].T), np.diag(s[some]), atol=s[0] / 1e4)
    assert_allclose(s, np.sort(their_s)[::-1], rtol=0.01, atol=s[0] / 1e4)


def related_vectors(inputs, ours, theirs):
    """The methods differ, so ask only that they rank the same pairs of common words as close."""
    words = [word for word in ours.vocabulary.words[:1_000] if word in theirs.wv]
    tables = ours.vectors[[ours.vocabulary[word] for word in words]], theirs.wv[words]
    centred = [table - table.mean(axis=0) for table in tables]
    cosines = [firth.cosine(table, table)[np.triu_indices(len(words), 1)] for table in centred]
    assert np.corrcoef(cosines)[0, 1] > 0.2
