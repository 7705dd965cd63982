"""The files in pickles_1/ were made by firth 0.1, and must open for good. Never rewrite them."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import firth
from tests.formats import models

pytestmark = pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")


def released(name):
    return pickle.loads((Path(__file__).with_name("pickles_1") / f"{name}.pickle").read_bytes())


def test_functions_and_classes():
    for name, value in released("functions").items():
        assert value is getattr(firth, name)


def test_dask_functions_and_classes():
    for name, value in released("dask").items():
        assert value is getattr(firth.dask, name)


def test_corpora():
    corpus = released("model_corpus")
    assert corpus.tokens.tolist() == [0, 3, -1, 6, 4, 0, 7, 2, 0, 5, 1, 2, -1, 4, -1, 1, 3]
    assert corpus.names == models.NAMES
    assert corpus.bag_of_words(2) == {"the": 2, "king's": 1, "battle": 1, "cafe": 1}
    assert released("model_tokens").vocabulary.words == ["New York", "Rome"]


@pytest.mark.parametrize(("name", "cosine"), [("words", 0.1576), ("dense", 0.9526)])
def test_words(name, cosine):
    words = released(f"model_{name}")
    assert words.similarity("the", "King’s") == pytest.approx(cosine, abs=1e-4)
    assert len(words.most_similar("fool", 2)) == 2


def test_words_from_a_table():
    assert released("model_table").contexts == [("a", 1), 2.5]


@pytest.mark.parametrize(("name", "score"), [("tfidf", 0.5895), ("bm25", 0.49), ("count", 0.378)])
def test_documents(name, score, tmp_path):
    documents = released(f"model_{name}")
    assert documents.weighting == name
    documents.save(tmp_path / "again.npz")
    for space in (documents, firth.load(tmp_path / "again.npz")):
        assert space.search("Café") == [("history", pytest.approx(score, abs=1e-4))]


@pytest.mark.parametrize(("name", "lowest"), [("dense", -np.inf), ("sparse", 0)])
def test_indexes(name, lowest):
    table = np.maximum(np.random.RandomState(0).standard_normal((150, 7)), lowest).astype("f4")
    queries = np.tile(table, (20, 1))  # enough to repay the quantized filter
    found, expected = released(f"index_{name}").search(queries), firth.cosine_topk(queries, table)
    assert_array_equal(found.indices, expected.indices)


def test_an_index_of_few_columns_among_many():
    query = np.zeros(2**23, np.float32)
    query[[5, 2**22]] = 1, 2
    found = released("index_wide").search(query, k=3)
    assert found.indices.tolist() == [[0, 1, -1]]
    assert_allclose(found.scores[0, :2], [1, 2 / 5**0.5])


def test_results():
    results = released("results")
    assert results["neighbors"].indices.tolist() == [[1, -1], [0, 2], [1, -1]]
    assert [hit.name for hit in results["search"]] == ["comedy", "duel"]
    assert results["duplicates"][0].second == "duel"
    assert results["collocations"][0][:3] == ("his", "wit", 1)
    assert results["concordance"][0].right == "his wit"
    assert (results["pairs"].spearman, results["analogies"].sections) == (0.5, {"s": 1.0})
    assert results["table"].rows == results["vocabulary"].words
    assert results["tokenizer"]("The King’s café and") == ["the", "king's", "cafe"]
    assert all(str(result) for result in results.values())


def test_estimators():
    from firth.sklearn import CountVectorizer, PpmiTransformer, TfidfVectorizer

    old, counts = released("sklearn"), CountVectorizer().fit_transform(models.TEXTS)
    for name, new, given in [
        ("count", CountVectorizer(), models.TEXTS),
        ("tfidf", TfidfVectorizer(sublinear_tf=True), models.TEXTS),
        ("ppmi", PpmiTransformer(alpha=0.75), counts),
    ]:
        assert_allclose(old[name].transform(given).toarray(), new.fit_transform(given).toarray())
        assert new.get_params().items() <= old[name].get_params().items()
