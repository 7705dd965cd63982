"""The files in version_1/ were written by firth 0.1, and must open for good. Never rewrite them."""

from pathlib import Path

import pytest

import firth
from tests.formats.models import NAMES, TOKENIZER

WORDS = ["the", "a", "battle", "fool", "wit", "cafe", "his", "king's"]


@pytest.fixture(params=[False, True], ids=["read", "mapped"])
def load(request):
    def load(name):
        model = firth.load(
            Path(__file__).with_name("version_1") / f"{name}.npz", mmap=request.param
        )
        assert (model.vocabulary.words, model.tokenizer) == (WORDS, TOKENIZER)
        assert model.vocabulary.counts.tolist() == [3, 2, 2, 2, 2, 1, 1, 1]
        return model

    return load


def test_corpus(load):
    corpus = load("corpus")
    assert corpus.tokens.tolist() == [0, 3, -1, 6, 4, 0, 7, 2, 0, 5, 1, 2, -1, 4, -1, 1, 3]
    assert (corpus.offsets.tolist(), corpus.names) == ([0, 5, 5, 10, 17], NAMES)


def test_sparse_words(load):
    words = load("words")
    assert (words.contexts, words.weighting) == (WORDS, "ppmi")
    assert words.similarity("the", "King’s") == pytest.approx(0.1576, abs=1e-4)


def test_dense_words(load):
    words = load("dense")
    assert (words.contexts, words.vectors.shape) == (None, (8, 3))
    assert words.similarity("the", "King’s") == pytest.approx(0.9805, abs=1e-4)


@pytest.mark.parametrize(("weighting", "score"), [("tfidf", 0.5895), ("bm25", 0.4900)])
def test_documents(load, weighting, score):
    documents = load(weighting)
    assert (documents.names, documents.weighting) == (NAMES, weighting)
    assert documents.search("Café") == [("history", pytest.approx(score, abs=1e-4))]
