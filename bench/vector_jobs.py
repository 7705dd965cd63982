"""Word vectors against gensim: making them, and reading other tools' files."""

from functools import partial
from tempfile import NamedTemporaryFile

import pytest
from gensim.models import FastText, KeyedVectors, Word2Vec
from numpy.testing import assert_array_equal

import firth
from bench import answers
from bench.contests import Contest, Job, group

LONGEST_SENTENCE = 10_000  # gensim drops the rest of a longer one


def trainer(model, token_lists, dim, size, threads):
    """Return the call that trains gensim's ``Word2Vec`` or ``FastText`` as skip-gram."""
    step = LONGEST_SENTENCE
    lists = [t[at : at + step] for t in token_lists for at in range(0, len(t), step)]
    options = {"sg": 1, "window": 5, "epochs": 5, "negative": 5, "sample": 1e-4, "workers": threads}
    return partial(model, lists, vector_size=dim, max_final_vocab=size, **options)


def our_vectors(inputs, threads, **options):
    size, dim = inputs.ids.n_types, inputs.dim

    def call():
        corpus = firth.Corpus.from_texts(inputs.texts, threads=threads)
        words = firth.WordSpace.fit(corpus, max_size=size, threads=threads)
        return words.reduce(dim, threads=threads, **options)

    return call


def gensim_vectors(model, inputs, threads):
    if len(inputs.corpus.tokens) < 1_000_000:
        pytest.skip("skip-gram learns too little from under a million tokens to be compared")
    return trainer(model, inputs.token_lists, inputs.dim, inputs.ids.n_types, threads)


def vector_file(inputs):
    """Return an open temporary file of dense vectors, as word2vec's text."""
    file = NamedTemporaryFile(suffix=".txt")  # noqa: SIM115
    firth.WordSpace(inputs.dense, map(str, range(len(inputs.dense)))).save_word2vec(file.name)
    return file


def load(file, threads):
    return partial(firth.load_word2vec, file.name, threads=threads)


def gensim_load(file, threads):
    return partial(KeyedVectors.load_word2vec_format, file.name)


def same_vectors(file, ours, theirs):
    assert ours.vocabulary.words == theirs.index_to_key
    assert_array_equal(ours.vectors, theirs.vectors, strict=True)


SKIP_GRAM = {"gensim's skip-gram": partial(gensim_vectors, Word2Vec)}
FASTTEXT = {"gensim's fastText": partial(gensim_vectors, FastText)}
VECTORS = Contest(our_vectors, SKIP_GRAM, answers.related_vectors)
SUBWORDS = Contest(partial(our_vectors, subwords=True), FASTTEXT, answers.related_vectors)
LOAD = Contest(load, {"gensim": gensim_load}, same_vectors)

JOBS = group(
    "Word vectors",
    Job("vectors", "texts to dense vectors", VECTORS),
    Job("subwords", "texts to vectors with subwords", SUBWORDS),
    Job("load_word2vec", "reading word2vec's text", LOAD, vector_file),
)
