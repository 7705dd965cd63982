"""The peers' side of each job, with the fastest settings that we found.

A contestant takes the job's input and a thread count, and returns the call to time. Whatever it
does before that is free. Each call returns the peer's own kind of result, unconverted.
"""

import math
from functools import partial

import numpy as np
from gensim.models import Phrases
from nltk.collocations import BigramCollocationFinder
from scipy import sparse
from scipy.sparse.linalg import svds
from sklearn.feature_extraction.text import TfidfVectorizer

from bench.inputs import WORD


def scipy_count(ids, threads):
    def call():
        tokens, shape = ids.tokens, (ids.n_types, ids.n_types)
        documents = np.repeat(np.arange(len(ids.offsets) - 1, dtype=np.int32), np.diff(ids.offsets))
        total = sparse.csr_array(shape, dtype=np.float32)
        for distance in range(1, ids.window + 1):
            inside = documents[:-distance] == documents[distance:]
            cells = tokens[:-distance][inside], tokens[distance:][inside]
            total += sparse.coo_array((np.ones(len(cells[0]), np.float32), cells), shape).tocsr()
        return total + total.T

    return call


def numpy_ppmi(counts, threads):
    counts = counts.copy()

    def call():
        data, rows, columns = counts.data, counts.sum(axis=1), counts.sum(axis=0) ** 0.75
        with np.errstate(divide="ignore"):  # an empty row or column has no cell to weigh
            data *= np.repeat(1 / rows, np.diff(counts.indptr))
            data *= (columns.sum() / columns).take(counts.indices)
        np.maximum(np.log2(data, out=data), 0, out=data)
        return counts

    return call


def sklearn_tfidf(inputs, threads):
    vectorizer = TfidfVectorizer(token_pattern=WORD, sublinear_tf=True, dtype=np.float32)
    return lambda: (vectorizer.fit_transform(inputs.texts), vectorizer.vocabulary_)


def gensim_collocations(inputs, threads):
    lists, options = inputs.token_lists, {"scoring": "npmi", "threshold": -1, "delimiter": " "}
    return lambda: Phrases(lists, min_count=5, **options).export_phrases()


def nltk_collocations(inputs, threads):
    lists = inputs.token_lists

    def npmi(together, each, total):
        return math.log(together * total / (each[0] * each[1])) / math.log(total / together)

    def call():
        finder = BigramCollocationFinder.from_documents(lists)
        finder.apply_freq_filter(5)
        return finder.score_ngrams(npmi)

    return call


def scipy_svd(solver, inputs, threads):
    """Ask for no more accuracy than firth's default. ARPACK squares its ``tol``."""
    tolerance = 0.1 if solver == "arpack" else 0.01
    return partial(svds, inputs.words, inputs.dim, tol=tolerance, solver=solver, rng=0)
