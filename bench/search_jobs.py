"""The search jobs: firth's side of each, the checks of the answers, and the table."""

from functools import partial

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import firth
from bench import search_peers as peers
from bench.answers import TOLERANCE
from bench.contests import Contest, Job, group, size
from bench.inputs import Search, counted, evenly, unit_ppmi


def topk(search, threads):
    return partial(firth.cosine_topk, search.x, search.y, k=search.k, threads=threads)


def pairs(search, threads):
    return partial(firth.cosine_pairs, search.x, threshold=search.threshold, threads=threads)


def topk_singly(search, threads):
    index = firth.CosineIndex(search.y, threads=threads)
    queries = [search.x[row : row + 1] for row in range(search.x.shape[0])]
    index.search(queries[0])  # the index completes itself on first use
    return lambda: [index.search(query, k=search.k, threads=threads) for query in queries]


def bm25_index(inputs, threads):
    queries = inputs.queries[:10]
    return lambda: _bm25_space(inputs, threads).match(queries, threads=threads)


def bm25(inputs, threads):
    space = _bm25_space(inputs, threads)
    space.match(inputs.queries[:1])
    return partial(space.match, inputs.queries, threads=threads)


def bm25_singly(inputs, threads):
    match = bm25(inputs, threads).func
    return lambda: [match([query], threads=threads) for query in inputs.queries]


def _bm25_space(inputs, threads):
    corpus = firth.Corpus.from_texts(inputs.texts, threads=threads)
    return firth.DocumentSpace.fit(corpus, weighting="bm25", threads=threads)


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


def search_limit(search, found):
    return 4 * (size(search.x) + size(search.y)) + size(found)


def near_documents(inputs, threshold):
    """The peers need a k, and are told the least that finds every pair."""
    found = firth.cosine_pairs(inputs.documents, threshold=threshold - TOLERANCE)
    return Search(inputs.documents, k=max(1, int(np.diff(found.indptr).max())), threshold=threshold)


PRODUCTS = {
    "similaripy": peers.at_once(peers.similaripy_product),
    "sparse_dot_topn": peers.at_once(peers.topn_product),
}
# similaripy works in blocks only past 262,144 rows. There, either way may be the faster.
UNBLOCKED = peers.at_once(peers.similaripy_product, block_size=None)
SINGLY = {
    "similaripy": peers.singly(peers.similaripy_product),
    "sparse_dot_topn": peers.singly(peers.topn_product),
    "SciPy": peers.singly(peers.scipy_product),
}

TOPK = Contest(topk, PRODUCTS, same_neighbors, search_limit)
TOPK_ALL = TOPK.against(PRODUCTS | {"scikit-learn": peers.sklearn_topk})
TOPK_SMALL = TOPK.against(PRODUCTS | {"SciPy": peers.at_once(peers.scipy_product)})
TOPK_WIDE = TOPK.against(PRODUCTS | {"similaripy_unblocked": UNBLOCKED})
DENSE = TOPK.against({"faiss": peers.faiss_topk, "NumPy": peers.numpy_topk})
TOPK_SINGLY = Contest(topk_singly, SINGLY, same_neighbors)
PAIRS = Contest(pairs, PRODUCTS, same_pairs)
BM25_INDEX = Contest(bm25_index, {"bm25s": peers.bm25s_index}, same_hits)
BM25 = Contest(bm25, {"bm25s": peers.bm25s_search}, same_hits)
BM25_SINGLY = Contest(bm25_singly, {"bm25s": peers.bm25s_singly}, same_hits)

# fmt: off
JOBS = group(
    "Top-k search",
    Job("words", "top 10, all words", TOPK_ALL, lambda i: Search(i.words), headline=True),
    Job("documents", "top 10, all documents", TOPK_ALL,
        lambda i: Search(i.documents), headline=True),
    Job("dense", "top 10, dense vectors", DENSE, lambda i: Search(i.dense), headline=True),
    Job("k_1", "top 1, all words", TOPK, lambda i: Search(i.words, k=1)),
    Job("k_100", "top 100, all words", TOPK, lambda i: Search(i.words, k=100)),
    Job("k_1000", "top 1,000, all words", TOPK, lambda i: Search(i.words, k=1_000)),
    Job("top_shuffled", "top 10, words in random order", TOPK,
        lambda i: Search(unit_ppmi(counted(i.shuffled_ids)))),
    Job("top_million", "top 10, 2,000 of a million types", TOPK_WIDE,
        lambda i: i.held_out(2_000, unit_ppmi(counted(i.million_ids)))),
    Job("names", "top 10, names as trigrams", TOPK, lambda i: Search(i.names())),
    Job("uniform_wide", "top 10, uniform columns, 10 a row", TOPK_WIDE,
        lambda i: Search(i.uniform(1_000_000, 1_000_000, per_row=10))),
    Job("uniform_narrow", "top 10, uniform columns, 50 a row", TOPK,
        lambda i: Search(i.uniform(50_000, 5_000, per_row=50))),
    Job("x_y", "top 10, 10,000 documents against the rest", TOPK,
        lambda i: i.held_out(10_000, i.documents)),
    Job("top_singly", "top 10, 200 documents one at a time", TOPK_SINGLY,
        lambda i: i.held_out(200, i.documents)),
)
JOBS += group(
    "Pairs above a threshold",
    Job("pairs_high", "all pairs of documents from 0.9", PAIRS, lambda i: near_documents(i, 0.9)),
    Job("pairs_low", "all pairs of documents from 0.3", PAIRS, lambda i: near_documents(i, 0.3)),
)
JOBS += group(
    "BM25",
    Job("bm25_index", "BM25, texts to index", BM25_INDEX),
    Job("bm25_batch", "BM25, 1,000 queries", BM25),
    Job("bm25_singly", "BM25, 1,000 queries one at a time", BM25_SINGLY),
)
JOBS += group(
    "Small inputs",
    Job("small_words", "small: top 10, words", TOPK_SMALL, lambda i: Search(i.small.words)),
    Job("small_documents", "small: top 10, documents", TOPK_SMALL,
        lambda i: Search(i.small.documents)),
    Job("small_dense", "small: top 10, dense", DENSE, lambda i: Search(i.small.dense)),
    Job("modest_documents", "top 10, 2,000 short documents", TOPK_SMALL,
        lambda i: Search(i.snippets(2_000).documents)),
    Job("modest_dense", "top 10, 2,000 dense vectors", DENSE,
        lambda i: Search(i.snippets(2_000).dense)),
)
# fmt: on
