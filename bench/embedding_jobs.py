"""Dense embeddings, as a neural model makes them: against faiss and scikit-learn."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import faiss
import numpy as np
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import neighbors
from threadpoolctl import threadpool_limits

import firth
import firth.sklearn
from bench.answers import TOLERANCE
from bench.contests import Contest, Job, group
from bench.inputs import Search
from bench.search_answers import same_neighbors, same_pairs
from bench.search_jobs import DENSE, pairs, topk_singly
from bench.search_peers import flat_index


def faiss_pairs(search, threads):
    index, queries = flat_index(search.x), search.queries

    def call():
        starts, scores, columns = index.range_search(queries, search.threshold)
        return sparse.csr_array((scores, columns, starts), (len(queries), len(search.x)))

    return call


def among_half(inputs):
    search = inputs.held_out(20, inputs.embeddings)
    return replace(search, among=np.random.default_rng(0).random(len(search.y)) < 0.5)


def faiss_among(search, threads):
    index, bitmap = flat_index(search.y), np.packbits(search.among, bitorder="little")

    def call():
        options = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bitmap))
        return [index.search(query[None], search.k, params=options)[::-1] for query in search.x]

    return call


def our_graph(search, threads):
    graph = firth.sklearn.KNeighborsTransformer(n_neighbors=search.k, threads=threads)
    return partial(graph.fit_transform, search.x)


def sklearn_graph(search, threads):
    """Beside faiss, scikit-learn's OpenMP loop keeps to one core, so the threads are ours."""
    graph = neighbors.KNeighborsTransformer(n_neighbors=search.k)
    parts = np.array_split(search.queries, min(threads, len(search.queries)))

    def call():
        with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
            return sparse.vstack(list(pool.map(graph.fit(search.x).transform, parts)))

    return call


def same_graph(search, ours, theirs):
    """scikit-learn's small distances come from products, so their squares are compared."""
    distances = ours.data.reshape(len(search.x), -1)[
        search.rows if search.rows is not None else ...
    ]
    assert_allclose(distances.ravel() ** 2, theirs.data**2, atol=TOLERANCE, rtol=TOLERANCE)


def narrowed(dtype, inputs):
    rows = inputs.embeddings
    return np.round(rows * (127 / abs(rows).max())).astype(dtype)


def indexing(rows, threads):
    return lambda: firth.Index(rows, threads=threads).search(rows[:100], threads=threads)


def same_scores(rows, ours, theirs):
    assert_allclose(ours.scores, theirs.scores, atol=TOLERANCE / 100)


PAIRS = Contest(pairs, {"faiss": faiss_pairs}, same_pairs)
AMONG = Contest(topk_singly, {"faiss": faiss_among}, same_neighbors)
GRAPH = Contest(our_graph, {"scikit-learn": sklearn_graph}, same_graph)
WIDE = {"firth, in float32": lambda rows, threads: indexing(rows.astype(np.float32), threads)}
NARROW = Contest(indexing, WIDE, same_scores, lambda rows, _: 3 * rows.nbytes)

# fmt: off
JOBS = group(
    "Embeddings",
    Job("embeddings", "top 10, all embeddings", DENSE, lambda i: Search(i.embeddings)),
    Job("embeddings_pairs", "pairs of embeddings from 0.9", PAIRS,
        lambda i: Search(i.embeddings, threshold=0.9)),
    Job("embeddings_among", "20 embeddings one at a time, among half", AMONG, among_half),
    Job("graph", "`KNeighborsTransformer`, embeddings", GRAPH, lambda i: Search(i.embeddings)),
    Job("index_float16", "an `Index` of float16", NARROW, partial(narrowed, np.float16)),
    Job("index_int8", "an `Index` of int8", NARROW, partial(narrowed, np.int8)),
)
# fmt: on
