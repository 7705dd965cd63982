"""Checks that a peer and firth agree. Each takes the job's input, our answer and the peer's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import firth
from bench.inputs import evenly

TOLERANCE = 1e-4  # the peers add up thousands of products in float32


def same_counts(ids, ours, theirs):
    wrong = (ours != theirs).multiply(ours)
    assert ours.nnz == theirs.nnz
    assert np.all(wrong.data > 2**24)  # past this, the peer's float32 sums are not exact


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


def same_neighbors(search, ours, theirs):
    """The scores agree rank by rank, and ours belong to our rows. So ties may fall either way."""
    rows = np.arange(search.x.shape[0]) if search.rows is None else search.rows
    indices, scores = (table[rows] for table in _tables(ours))
    found = _as_sparse(theirs, search)
    order = np.lexsort((-found.data, found.row))
    row, data = found.row[order], found.data[order]
    rank = np.arange(len(row)) - np.searchsorted(row, row)
    expected = np.zeros((len(rows), search.k + 1))
    expected[row, rank] = data
    assert_allclose(np.maximum(scores, 0), expected[:, :-1], atol=TOLERANCE)

    row, rank = (places[evenly(len(places), 2_000)] for places in np.nonzero(indices >= 0))
    products = search.x[rows[row]] * search.candidates[indices[row, rank]]
    assert_allclose(products.sum(axis=1), scores[row, rank], atol=TOLERANCE)


def same_pairs(search, ours, theirs):
    """A pair that only one side has lies on the threshold, within rounding."""
    ours, theirs = ours if search.rows is None else ours[search.rows], _as_sparse(theirs, search)
    gaps = abs(ours - theirs).data
    assert np.all((gaps < TOLERANCE) | (abs(gaps - search.threshold) < TOLERANCE))


def same_hits(inputs, ours, theirs):
    """The scores agree rank by rank, and so do the documents wherever there can be no tie."""
    (indices, scores), (their_indices, their_scores) = _tables(ours), _tables(theirs)
    k = their_scores.shape[1]
    assert_allclose(np.maximum(scores[:, :k], 0), their_scores, rtol=TOLERANCE)
    steps = -np.diff(their_scores, axis=1, prepend=np.inf) > 10 * TOLERANCE
    untied = np.nonzero(steps[:, :-1] & steps[:, 1:])
    assert_array_equal(indices[untied], their_indices[untied])


def as_good_svd(inputs, ours, theirs):
    """Both are approximate, from below. Ours must be true to the matrix and capture as much."""
    (u, s, vt), (_, their_s, _) = ours, theirs
    some = evenly(len(s), 8)
    assert_allclose(u[:, some].T @ (inputs.words @ vt[some].T), np.diag(s[some]), atol=s[0] / 1e4)
    assert_allclose(s, their_s, rtol=0.05, atol=s[0] / 1e4)
    assert np.linalg.norm(s) >= 0.999 * np.linalg.norm(their_s)


def related_vectors(inputs, ours, theirs):
    """The methods differ, so ask only that they rank the same pairs of common words as close."""
    if len(inputs.corpus.tokens) < 1_000_000:
        pytest.skip("skip-gram learns too little from under a million tokens to be compared")
    words = [word for word in ours.vocabulary.words[:1_000] if word in theirs.wv]
    tables = ours.vectors[[ours.vocabulary[word] for word in words]], theirs.wv[words]
    centred = [table - table.mean(axis=0) for table in tables]
    cosines = [firth.cosine(table, table)[np.triu_indices(len(words), 1)] for table in centred]
    assert np.corrcoef(cosines)[0, 1] > 0.2


def _tables(answer):
    """Return indices and scores, from a result or from a list of results for successive rows."""
    if isinstance(answer, list):
        return tuple(map(np.vstack, zip(*map(_tables, answer), strict=True)))
    return (answer.indices, answer.scores) if isinstance(answer, firth.Neighbors) else tuple(answer)


def _as_sparse(answer, search):
    """Return a peer's positive scores as a COO array, without any row's score with itself."""
    if isinstance(answer, list) and sparse.issparse(answer[0]):
        answer = sparse.vstack(answer)
    if not sparse.issparse(answer):
        indices, scores = _tables(answer)
        cells = np.indices(indices.shape)[0].ravel(), indices.ravel()
        shape = len(indices), search.candidates.shape[0]
        answer = sparse.coo_array((scores.ravel(), cells), shape)
    found = answer.tocoo()
    kept = found.data > 0
    if search.y is None:
        kept &= found.col != (found.row if search.rows is None else search.rows[found.row])
    return sparse.coo_array((found.data[kept], (found.row[kept], found.col[kept])), found.shape)
