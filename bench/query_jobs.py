"""BM25 queries: firth, bm25s and PISA."""

from functools import cache, partial
from tempfile import TemporaryDirectory
from typing import NamedTuple

import bm25s
import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose

import firth
from bench.contests import Contest, Job, group
from bench.inputs import WORD, Inputs, evenly, split
from bench.search_answers import same_hits


class Queries(NamedTuple):
    inputs: Inputs
    texts: list[str]


def from_articles(inputs, length):
    """Up to so many words from the middle of each of 1,000 texts."""
    lists = (split(inputs.texts[row]) for row in evenly(len(inputs.texts), 1_000))
    return Queries(
        inputs, [" ".join(words[len(words) // 2 :][:length]) for words in lists if words]
    )


def our_index(queries, threads):
    return lambda: _space(queries.inputs, threads).match(queries.texts[:10], threads=threads)


def our_batch(queries, threads):
    return partial(_built_space(queries.inputs).match, queries.texts, threads=threads)


def our_singly(queries, threads):
    match = _built_space(queries.inputs).match
    return lambda: [match([text], threads=threads) for text in queries.texts]


def _space(inputs, threads):
    corpus = firth.Corpus.from_texts(inputs.texts, threads=threads)
    return firth.DocumentSpace.fit(corpus, weighting="bm25", threads=threads)


@cache
def _built_space(inputs):
    space = _space(inputs, None)
    space.match([""])  # builds its index
    return space


def bm25s_index(queries, threads):
    return lambda: _retrieve(_retriever(queries.inputs, "numpy"), queries.texts[:10], 0)


def bm25s_batch(queries, threads):
    return partial(_retrieve, _built_retriever(queries.inputs), queries.texts, threads)


def bm25s_singly(queries, threads):
    retriever = _built_retriever(queries.inputs)
    return lambda: [_retrieve(retriever, [text], 1) for text in queries.texts]


def _retriever(inputs, backend):
    retriever = bm25s.BM25(method="lucene", backend=backend, csc_backend="scipy")
    tokens = bm25s.tokenize(inputs.texts, token_pattern=WORD, stopwords=None, show_progress=False)
    retriever.index(tokens, show_progress=False)
    return retriever


@cache
def _built_retriever(inputs):
    return _retriever(inputs, "numba")


def _retrieve(retriever, queries, threads):
    k = min(10, retriever.scores["num_docs"])
    threads = min(threads, numba.config.NUMBA_NUM_THREADS)  # it refuses more than the cores
    return retriever.retrieve(
        list(map(split, queries)), k=k, n_threads=threads, show_progress=False
    )


def pisa_batch(queries, threads, algorithm):
    index, _ = _pisa_index(queries.inputs)
    import pandas as pd  # comes with PISA

    ids = queries.inputs.corpus.vocabulary
    spelt = [" ".join(f"t{ids[word]}" for word in split(text)) for text in queries.texts]
    frame = pd.DataFrame({"qid": list(map(str, range(len(spelt)))), "query": spelt})
    options = {"num_results": 10, "threads": threads, "query_algorithm": algorithm}
    return partial(index.bm25(k1=1.5, b=0.75, query_weighted=True, **options).transform, frame)


@cache
def _pisa_index(inputs):
    """Its tokenizer knows only ASCII, so each word is spelt as its id."""
    pisa = pytest.importorskip("pyterrier_pisa", reason="PISA is in the dependency group 'pisa'")
    folder, corpus = TemporaryDirectory(), inputs.corpus
    index = pisa.PisaIndex(folder.name, "text", "none", stops="none", threads=2, overwrite=True)
    spelt = np.array([f"t{word}" for word in range(len(corpus.vocabulary))], object)
    documents = np.split(spelt[corpus.tokens], corpus.offsets[1:-1])
    index.index({"docno": str(row), "text": " ".join(words)} for row, words in enumerate(documents))
    return index, folder


def same_answers(queries, ours, theirs):
    """PISA's idf is another, so it is compared with a search of the same weights under that idf."""
    if not hasattr(theirs, "qid"):
        return same_hits(queries, ours, theirs)
    space = _built_space(queries.inputs)
    df = np.bincount(space.vectors.indices)
    odds = (len(space) - df + 0.5) / (df + 0.5)
    counts = firth.Corpus.from_texts(queries.texts, vocabulary=space.vocabulary).document_term()
    weights = counts.multiply(2.5 * np.maximum(np.log(odds), 1e-6) / np.log1p(odds))
    scores = firth.topk(weights, space.vectors, metric="dot").scores
    return assert_allclose(scores[theirs.qid.astype(int), theirs["rank"]], theirs.score, rtol=1e-3)


PISA = {
    "PISA (MaxScore)": partial(pisa_batch, algorithm="maxscore"),
    "PISA (block maxima)": partial(pisa_batch, algorithm="block_max_wand"),
}
INDEX = Contest(our_index, {"bm25s": bm25s_index}, same_hits)
BATCH = Contest(our_batch, {"bm25s": bm25s_batch} | PISA, same_answers)
SINGLY = Contest(our_singly, {"bm25s": bm25s_singly}, same_hits)

# fmt: off
JOBS = group(
    "BM25",
    Job("bm25_index", "BM25, texts to index", INDEX, lambda i: from_articles(i, 6)),
    Job("bm25_short", "BM25, 1,000 queries of 3 words", BATCH, lambda i: from_articles(i, 3)),
    Job("bm25_batch", "BM25, 1,000 queries of 6 words", BATCH, lambda i: from_articles(i, 6)),
    Job("bm25_long", "BM25, 1,000 queries of 10 words", BATCH, lambda i: from_articles(i, 10)),
    Job("bm25_short_singly", "BM25, the queries of 3 words one at a time", SINGLY,
        lambda i: from_articles(i, 3)),
    Job("bm25_singly", "BM25, the queries of 6 words one at a time", SINGLY,
        lambda i: from_articles(i, 6)),
)
# fmt: on
