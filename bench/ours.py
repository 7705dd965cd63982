"""firth's side of each job, through its public names.

A contestant takes the job's input and a thread count, and returns the call to time.
"""

from functools import partial

import numpy as np

import firth


def count(ids, threads):
    options = {"offsets": ids.offsets, "n_types": ids.n_types, "threads": threads}
    return partial(firth.cooccurrence, ids.tokens, ids.window, **options)


def count_times(ids, threads):
    """Events come at random, a second apart on average, so windows are as full as by position."""
    steps = np.random.default_rng(0).exponential(1e9, len(ids.tokens)).astype(np.int64)
    options = {"offsets": ids.offsets, "n_types": ids.n_types, "threads": threads}
    window, times = np.timedelta64(ids.window, "s"), steps.cumsum().view("M8[ns]")
    return partial(firth.cooccurrence, ids.tokens, window, times=times, **options)


def ppmi(counts, threads):
    return partial(firth.ppmi, counts.copy(), alpha=0.75, inplace=True, threads=threads)


def tfidf(inputs, threads):
    def call():
        corpus = firth.Corpus.from_texts(inputs.texts, threads=threads)
        counts = corpus.document_term(threads=threads)
        options = {"tf": "sublinear", "idf": "smooth", "norm": "l2", "threads": threads}
        return firth.tfidf(counts, inplace=True, **options), corpus.vocabulary.words

    return call


def collocations(inputs, threads):
    def call():
        corpus = firth.Corpus.from_texts(inputs.texts, threads=threads)
        return firth.collocations(corpus, measure="npmi", min_count=5, threads=threads)

    return call


def svd(inputs, threads):
    return partial(firth.svd, inputs.words, inputs.dim, threads=threads)
