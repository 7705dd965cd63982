"""The files in version_2/ must open for good. Never rewrite them."""

from pathlib import Path

import numpy as np
import pytest

import firth


@pytest.fixture(params=[False, True], ids=["read", "mapped"])
def load(request):
    folder = Path(__file__).with_name("version_2")
    return lambda name: firth.load(folder / f"{name}.npz", mmap=request.param)


def test_corpus(load):
    corpus = load("corpus")
    assert corpus.vocabulary.words == ["battl", "fool", "king", "love", "new_york", "wit"]
    assert corpus.tokens.tolist() == [1, 3, 4, 2, 3, 0, 0, 5, 4, 1, 2]
    assert corpus.labels["year"].tolist() == [1599, 1600, 1599, 1601]
    assert corpus.text("history") == "A battle of wits in New York"


@pytest.mark.parametrize(
    ("name", "best", "added"), [("tfidf", 0.8165, 1), ("bm25", 0.5327, 0.2923)]
)
def test_documents_stem_merge_and_grow(load, name, best, added):
    documents = load(name)
    assert list(documents.labels["genre"]) == ["a", "b", "a", "b"]
    assert documents.search("New York fools", 1) == [("comedy", pytest.approx(best, abs=1e-4))]
    grown = documents.add(["a fool"], ["new"])
    assert grown.search("fool", 1) == [("new", pytest.approx(added, abs=1e-4))]


def test_counts_outlive_a_weight_of_zero(load):
    weights = load("zero_idf").add(["a fool"]).table(columns=["the"]).values
    np.testing.assert_allclose(weights.ravel(), [np.log10(3 / 2)] * 2 + [0], rtol=1e-6)


def test_reduced_documents(load):
    assert load("latent").search("kings", 2)[1] == ("comedy", pytest.approx(0.7557, abs=1e-4))


def test_positional_words(load):
    assert load("positional").associates("king", 1) == [("fool[-1]", pytest.approx(1.9198, 1e-4))]


def test_subwords(load):
    vector = load("subwords").vector("kingly")
    np.testing.assert_allclose(vector, [0.7782, 0.5753, -0.2518], atol=1e-4)
