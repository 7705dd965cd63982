"""The search jobs: firth's side of each, and the table."""

from functools import partial

import numpy as np

import firth
from bench import search_peers as peers
from bench.answers import TOLERANCE
from bench.contests import Contest, Job, group, size
from bench.inputs import Search, counted, trigram_vectors, unit_ppmi
from bench.search_answers import same_neighbors, same_pairs


def topk(search, threads):
    options = {
        "metric": search.metric,
        "shrink": search.shrink,
        "threshold": search.threshold or None,
    }
    return partial(firth.topk, search.x, search.y, k=search.k, threads=threads, **options)


def pairs(search, threads):
    return partial(firth.cosine_pairs, search.x, threshold=search.threshold, threads=threads)


def topk_singly(search, threads):
    index = firth.CosineIndex(search.y, threads=threads)
    queries = [search.x[row : row + 1] for row in range(search.x.shape[0])]
    index.search(queries[0])  # the index completes itself on first use
    options = {"k": search.k, "among": search.among, "threads": threads}
    return lambda: [index.search(query, **options) for query in queries]


def search_limit(search, found):
    return 4 * (size(search.x) + size(search.y)) + size(found)


def near_documents(inputs, threshold):
    """The peers need a k, and are told the least that finds every pair."""
    found = firth.cosine_pairs(inputs.documents, threshold=threshold - TOLERANCE)
    return Search(inputs.documents, k=max(1, int(np.diff(found.indptr).max())), threshold=threshold)


def misspelt_names(inputs, threshold):
    """Half of the names, and as many queries: four in five are those with a letter dropped."""
    names, random = inputs.name_texts, np.random.default_rng(5)
    known, others = names[::2], names[1::2]
    typed = [
        name[:at] + name[at + 1 :] if random.random() < 0.8 else other
        for name, other in zip(known, others, strict=False)
        for at in [random.integers(len(name))]
    ]
    vectors = trigram_vectors(known + typed)
    return Search(vectors[len(known) :], vectors[: len(known)], k=1, threshold=threshold)


def as_sets(matrix):
    return (matrix != 0).astype(matrix.dtype)


def unscaled_tfidf(inputs):
    return firth.tfidf(inputs.corpus.document_term(), tf="sublinear", idf="smooth")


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
NAMES = TOPK.against(PRODUCTS | {"sp-matmul-rs": peers.at_once(peers.rust_product)})
METRIC = TOPK.against({"similaripy": peers.at_once(peers.similaripy_metric)})
TOPK_ALL = TOPK.against(PRODUCTS | {"scikit-learn": peers.sklearn_topk})
TOPK_SMALL = TOPK.against(PRODUCTS | {"SciPy": peers.at_once(peers.scipy_product)})
TOPK_WIDE = TOPK.against(PRODUCTS | {"similaripy_unblocked": UNBLOCKED})
DENSE = TOPK.against({"faiss": peers.faiss_topk, "NumPy": peers.numpy_topk})
TOPK_SINGLY = Contest(topk_singly, SINGLY, same_neighbors)
PAIRS = Contest(pairs, PRODUCTS, same_pairs)

# fmt: off
JOBS = group(
    "Top-k search",
    Job("words", "top 10, all words", TOPK_ALL, lambda i: Search(i.words)),
    Job("documents", "top 10, all documents", TOPK_ALL, lambda i: Search(i.documents)),
    Job("dense", "top 10, dense vectors", DENSE, lambda i: Search(i.dense)),
    Job("k_1", "top 1, all words", TOPK, lambda i: Search(i.words, k=1)),
    Job("k_100", "top 100, all words", TOPK, lambda i: Search(i.words, k=100)),
    Job("k_1000", "top 1,000, all words", TOPK, lambda i: Search(i.words, k=1_000)),
    Job("top_shuffled", "top 10, words in random order", TOPK,
        lambda i: Search(unit_ppmi(counted(i.shuffled_ids)))),
    Job("top_million", "top 10, 2,000 of a million types", TOPK_WIDE,
        lambda i: i.held_out(2_000, unit_ppmi(counted(i.million_ids)))),
    Job("long_words", "top 10, words from a window of 15", TOPK,
        lambda i: Search(unit_ppmi(counted(i.ids._replace(window=15))))),
    Job("names", "top 10, names as trigrams", NAMES,
        lambda i: Search(trigram_vectors(i.name_texts))),
    Job("titles", "top 10, the first three words of each text as trigrams", NAMES,
        lambda i: Search(trigram_vectors([" ".join(text.split()[:3]) for text in i.texts]))),
    Job("best_match", "best match from 0.8 for misspelt names", NAMES,
        lambda i: misspelt_names(i, 0.8)),
    Job("any_match", "best match for misspelt names", NAMES, lambda i: misspelt_names(i, 0)),
    Job("jaccard", "top 10 documents by Jaccard", METRIC,
        lambda i: Search(as_sets(i.documents), metric="jaccard")),
    Job("dot", "top 10 documents by dot product", METRIC,
        lambda i: Search(unscaled_tfidf(i), metric="dot")),
    Job("shrink", "top 10 documents by cosine with shrink", METRIC,
        lambda i: Search(unscaled_tfidf(i), shrink=100.0)),
    Job("uniform_wide", "top 10, uniform columns, 10 a row", TOPK_WIDE,
        lambda i: Search(i.uniform(1_000_000, 1_000_000, per_row=10))),
    Job("uniform_narrow", "top 10, uniform columns, 50 a row", TOPK,
        lambda i: Search(i.uniform(50_000, 5_000, per_row=50))),
    Job("uniform_sparse", "top 10, 60,000 uniformly random rows", TOPK,
        lambda i: Search(i.uniform(60_000, 200_000, per_row=40))),
    Job("x_y", "top 10, 10,000 documents against the rest", TOPK,
        lambda i: i.held_out(10_000, i.documents)),
    Job("top_singly", "top 10, 200 documents one at a time", TOPK_SINGLY,
        lambda i: i.held_out(200, i.documents)),
)
JOBS += group(
    "Pairs above a threshold",
    Job("pairs_high", "all pairs of documents from 0.9", PAIRS,
        lambda i: near_documents(i, 0.9)),
    Job("pairs_low", "all pairs of documents from 0.3", PAIRS, lambda i: near_documents(i, 0.3)),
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
