"""The table of jobs and peers, which drives the checks, the timings and the report."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

import firth
from bench import answers, ours, peers
from bench.inputs import Search, counted, unit_ppmi


@dataclass(frozen=True, eq=False)
class Contest:
    """Who runs a kind of work, and how it is judged."""

    firth: Callable
    peers: dict[str, Callable]
    check: Callable
    memory_limit: Callable | None = None  # of the input and our answer: bytes beyond the input
    overwrites: bool = False  # the call must be made afresh for each round

    def against(self, peers):
        return replace(self, peers=peers)


@dataclass(frozen=True, eq=False)
class Job:
    """A contest on one input. ``must`` and ``goal`` are targets for the ratio to the best peer."""

    name: str
    title: str
    contest: Contest
    input: Callable = lambda inputs: inputs
    must: float = 1
    goal: float | None = None


def size(item):
    """Return the bytes of an input or a result."""
    if sparse.issparse(item):
        return item.data.nbytes + item.indices.nbytes + item.indptr.nbytes
    if isinstance(item, firth.Neighbors):
        return item.indices.nbytes + item.scores.nbytes
    return 0 if item is None else item.nbytes


def counting_limit(ids, counts):
    return 12 * len(ids.tokens) + 2 * size(counts)


def ppmi_limit(counts, weights):
    return 64 * sum(counts.shape)


def search_limit(search, found):
    return 4 * (size(search.x) + size(search.y)) + size(found)


def near_documents(inputs, threshold):
    """The peers need a k, and are told the least that finds every pair."""
    found = firth.cosine_pairs(inputs.documents, threshold=threshold - answers.TOLERANCE)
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
BIGRAMS = {"gensim": peers.gensim_collocations, "NLTK": peers.nltk_collocations}

COUNT = Contest(ours.count, {"SciPy": peers.scipy_count}, answers.same_counts, counting_limit)
PPMI = Contest(ours.ppmi, {"NumPy": peers.numpy_ppmi}, answers.same_weights, ppmi_limit, True)
TOPK = Contest(ours.topk, PRODUCTS, answers.same_neighbors, search_limit)
TOPK_ALL = TOPK.against(PRODUCTS | {"scikit-learn": peers.sklearn_topk})
TOPK_SMALL = TOPK.against(PRODUCTS | {"SciPy": peers.at_once(peers.scipy_product)})
TOPK_WIDE = TOPK.against(PRODUCTS | {"similaripy_unblocked": UNBLOCKED})
DENSE = TOPK.against({"faiss": peers.faiss_topk, "NumPy": peers.numpy_topk})
TOPK_SINGLY = Contest(ours.topk_singly, SINGLY, answers.same_neighbors)
PAIRS = Contest(ours.pairs, PRODUCTS, answers.same_pairs)
TFIDF = Contest(ours.tfidf, {"scikit-learn": peers.sklearn_tfidf}, answers.same_tfidf)
COLLOCATIONS = Contest(ours.collocations, BIGRAMS, answers.same_collocations)
SVD = Contest(ours.svd, {"scikit-learn": peers.sklearn_svd}, answers.as_good_svd)
VECTORS = Contest(ours.vectors, {"gensim": peers.gensim_vectors}, answers.related_vectors)
BM25_INDEX = Contest(ours.bm25_index, {"bm25s": peers.bm25s_index}, answers.same_hits)
BM25 = Contest(ours.bm25, {"bm25s": peers.bm25s_search}, answers.same_hits)
BM25_SINGLY = Contest(ours.bm25_singly, {"bm25s": peers.bm25s_singly}, answers.same_hits)

# fmt: off
JOBS = [
    Job("count", "count, window 5", COUNT, lambda i: i.ids, must=12, goal=25),
    Job("ppmi", "PPMI in place", PPMI, lambda i: i.counts, must=4, goal=8),
    Job("words", "top 10, all words", TOPK_ALL, lambda i: Search(i.words), must=10, goal=25),
    Job("documents", "top 10, all documents", TOPK_ALL,
        lambda i: Search(i.documents), must=20, goal=60),
    Job("dense", "top 10, dense vectors", DENSE, lambda i: Search(i.dense), must=2, goal=4),
    Job("tfidf", "texts to tf-idf", TFIDF, must=8, goal=20),
    Job("collocations", "texts to collocations", COLLOCATIONS, must=12, goal=30),
    Job("svd", "SVD", SVD, must=4, goal=8),
    Job("vectors", "texts to dense vectors", VECTORS, must=20, goal=50),

    Job("count_2", "count, window 2", COUNT, lambda i: i.ids._replace(window=2)),
    Job("count_15", "count, window 15", COUNT, lambda i: i.ids._replace(window=15)),
    Job("count_shuffled", "count, ids in random order", COUNT, lambda i: i.shuffled_ids),
    Job("count_million", "count, a million types", COUNT, lambda i: i.million_ids),
    Job("ppmi_million", "PPMI, a million types", PPMI, lambda i: counted(i.million_ids)),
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
    Job("pairs_high", "all pairs of documents from 0.9", PAIRS, lambda i: near_documents(i, 0.9)),
    Job("pairs_low", "all pairs of documents from 0.3", PAIRS, lambda i: near_documents(i, 0.3)),
    Job("bm25_index", "BM25, texts to index", BM25_INDEX),
    Job("bm25_batch", "BM25, 1,000 queries", BM25),
    Job("bm25_singly", "BM25, 1,000 queries one at a time", BM25_SINGLY),

    Job("small_count", "small: count", COUNT, lambda i: i.small.ids),
    Job("small_ppmi", "small: PPMI", PPMI, lambda i: i.small.counts),
    Job("small_words", "small: top 10, words", TOPK_SMALL, lambda i: Search(i.small.words)),
    Job("small_documents", "small: top 10, documents", TOPK_SMALL,
        lambda i: Search(i.small.documents)),
    Job("small_dense", "small: top 10, dense", DENSE, lambda i: Search(i.small.dense)),
    Job("modest_documents", "top 10, 2,000 short documents", TOPK_SMALL,
        lambda i: Search(i.snippets(2_000).documents)),
    Job("modest_dense", "top 10, 2,000 dense vectors", DENSE,
        lambda i: Search(i.snippets(2_000).dense)),
    Job("small_tfidf", "small: texts to tf-idf", TFIDF, lambda i: i.small),
    Job("small_collocations", "small: texts to collocations", COLLOCATIONS, lambda i: i.small),
    Job("small_svd", "small: SVD", SVD, lambda i: i.small),
]
# fmt: on
