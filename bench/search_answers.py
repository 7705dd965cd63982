"""Checks that a peer and firth found the same. Each takes the input, our answer and the peer's."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import firth
from bench.answers import TOLERANCE
from bench.inputs import evenly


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
    clear = np.maximum(scores, expected[:, :-1]) > search.threshold + TOLERANCE
    assert_allclose(scores[clear], expected[:, :-1][clear], atol=TOLERANCE, rtol=TOLERANCE)

    row, rank = (places[evenly(len(places), 2_000)] for places in np.nonzero(indices >= 0))
    expected = paired_scores(search, search.x[rows[row]], search.candidates[indices[row, rank]])
    assert_allclose(expected, scores[row, rank], atol=TOLERANCE, rtol=TOLERANCE)


def paired_scores(search, left, right):
    products, sizes = (
        (left * right).sum(axis=1),
        [(side * side).sum(axis=1) for side in (left, right)],
    )
    if search.metric == "jaccard":
        return products / (sum(sizes) - products)
    return products / (
        1 if search.metric == "dot" else np.sqrt(np.multiply(*sizes)) + search.shrink
    )


def same_pairs(search, ours, theirs):
    """A pair that only one side has lies on the threshold, within rounding."""
    ours, theirs = ours if search.rows is None else ours[search.rows], _as_sparse(theirs, search)
    gaps = abs(ours - theirs).data
    assert np.all((gaps < TOLERANCE) | (abs(gaps - search.threshold) < TOLERANCE))


def same_hits(queries, ours, theirs):
    """The scores agree rank by rank, and so do the documents wherever there can be no tie."""
    (indices, scores), (their_indices, their_scores) = _tables(ours), _tables(theirs)
    k = their_scores.shape[1]
    assert_allclose(np.maximum(scores[:, :k], 0), their_scores, rtol=TOLERANCE)
    steps = -np.diff(their_scores, axis=1, prepend=np.inf) > 10 * TOLERANCE
    untied = np.nonzero(steps[:, :-1] & steps[:, 1:])
    assert_array_equal(indices[untied], their_indices[untied])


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
