"""The peers' side of the search jobs, under the rules of peers.py."""

from concurrent.futures import ThreadPoolExecutor

import faiss
import numpy as np
import similaripy
import sp_matmul_rs
from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from sparse_dot_topn import sp_matmul_topn
from threadpoolctl import threadpool_limits

# Sparse search. The rows have unit length already, so a dot product does.


def similaripy_product(queries, postings, search, threads, **options):
    options |= {"threshold": search.threshold, "num_threads": threads, "verbose": False}
    return similaripy.dot_product(queries, postings, search.peer_k, **options)


def similaripy_metric(queries, postings, search, threads):
    if search.metric == "dot":
        return similaripy_product(queries, postings, search, threads)
    options = {"shrink": search.shrink, "num_threads": threads, "verbose": False}
    return getattr(similaripy, search.metric)(queries, postings, search.peer_k, **options)


def rust_product(queries, postings, search, threads):
    options = {"threshold": search.threshold, "n_threads": threads}
    return sp_matmul_rs.sp_matmul_topn(queries, postings, search.peer_k, **options)


def topn_product(queries, postings, search, threads):
    return sp_matmul_topn(queries, postings, search.peer_k, search.threshold, n_threads=threads)


def scipy_product(queries, postings, search, threads):
    return best_columns((queries @ postings).toarray(), search.peer_k)


def best_columns(table, k):
    columns = np.argpartition(table, -k, axis=1)[:, -k:].copy()
    return columns, np.take_along_axis(table, columns, axis=1)


def at_once(product, **options):
    def contestant(search, threads):
        queries, candidates = map(sparse.csr_matrix, (search.queries, search.candidates))
        return lambda: product(queries, candidates.T.tocsr(), search, threads, **options)

    return contestant


def singly(product):
    def contestant(search, threads):
        queries = list(sparse.csr_matrix(search.queries))
        postings = sparse.csr_matrix(search.candidates).T.tocsr()
        return lambda: [product(query, postings, search, 1) for query in queries]

    return contestant


def sklearn_topk(search, threads):
    queries = search.queries

    def call():
        finder = NearestNeighbors(n_neighbors=search.peer_k, metric="cosine", n_jobs=threads)
        distances, columns = finder.fit(search.candidates).kneighbors(queries)
        return columns, 1 - distances

    return call


# Dense search

# By default faiss leaves BLAS unused below 128,000 query cells, which makes a sample of the queries
# ten times slower than the whole job.
faiss.cvar.distance_compute_blas_threshold = 4096
faiss.cvar.distance_compute_blas_query_bs = 1024
faiss.cvar.distance_compute_blas_database_bs = 2048


def flat_index(rows):
    index = faiss.IndexFlatIP(rows.shape[1])
    index.add(rows)
    return index


def faiss_topk(search, threads):
    arguments = search.queries, search.candidates, search.peer_k, faiss.METRIC_INNER_PRODUCT
    return lambda: faiss.knn(*arguments)[::-1]


def numpy_topk(search, threads):
    queries, block = search.queries, 64

    def best(first):
        return best_columns(queries[first : first + block] @ search.candidates.T, search.peer_k)

    def call():
        if len(queries) <= 4 * block:  # too few to repay starting threads
            return list(map(best, range(0, len(queries), block)))
        with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
            return list(pool.map(best, range(0, len(queries), block)))

    return call
