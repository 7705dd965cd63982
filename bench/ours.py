"""firth's side of each job, through its public names.

A contestant takes the job's input and a thread count, and returns the call to time.
"""

from functools import partial

import firth


def count(ids, threads):
    options = {"offsets": ids.offsets, "n_types": ids.n_types, "threads": threads}
    return partial(firth.cooccurrence, ids.tokens, ids.window, **options)


def ppmi(counts, threads):
    return partial(firth.ppmi, counts.copy(), alpha=0.75, inplace=True, threads=threads)


def topk(search, threads):
    return partial(firth.cosine_topk, search.x, search.y, k=search.k, threads=threads)


def pairs(search, threads):
    return partial(firth.cosine_pairs, search.x, threshold=search.threshold, threads=threads)


def topk_singly(search, threads):
    index = firth.CosineIndex(search.y, threads=threads)
    queries = [search.x[row : row + 1] for row in range(search.x.shape[0])]
    index.search(queries[0])  # the index completes itself on first use
    return lambda: [index.search(query, k=search.k, threads=threads) for query in queries]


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


def vectors(inputs, threads):
    size, dim = inputs.ids.n_types, inputs.dim

    def call():
        corpus = firth.Corpus.from_texts(inputs.texts, threads=threads)
        words = firth.WordSpace.fit(corpus, max_size=size, threads=threads)
        return words.reduce(dim, threads=threads)

    return call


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
