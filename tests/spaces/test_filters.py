"""Metrics and filters by name, and the words of a query that a space has not seen."""

import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import firth
from tests.matrices import assert_same_neighbors, zipf_texts

TEXTS = zipf_texts(60)
NAMES = [f"d{row}" for row in range(60)]
CORPUS = firth.Corpus.from_texts(TEXTS, names=NAMES)
QUERIES = ["w3 w7 w7 new", "other other w2 new w40", "w1 w5", "new", ""]


@pytest.fixture(params=["in memory", "on disk"])
def fit(request, monkeypatch):
    if request.param == "in memory":
        return partial(firth.DocumentSpace.fit, CORPUS)
    monkeypatch.setattr("firth.engine.search.index.LARGEST_INDEXED", 0)
    monkeypatch.setattr("firth.engine.search.blocks.out_of_core.DEFAULT_SPARE", 40_000)
    return partial(firth.DocumentSpace.fit, CORPUS, memory="200kB")


@pytest.mark.parametrize("weighting", ["tfidf", "bm25"])
def test_among_keeps_the_scores_of_the_whole_collection(fit, weighting):
    space, rows = fit(weighting=weighting), np.arange(0, 60, 3)
    names, mask = [NAMES[row] for row in rows], np.arange(60) % 3 == 0
    for ask in (partial(space.search, "w2 w9"), partial(space.most_similar, "d3")):
        expected = [hit for hit in ask(60) if hit.name in names][:5]
        assert len(expected) == 5
        for among in (rows, rows.tolist(), range(0, 60, 3), names, set(names), mask, list(mask)):
            assert ask(5, among=among) == expected
        assert ask(among=[]) == []
    assert set(space.match(QUERIES, among=names).indices.ravel()) <= {-1, *rows}


def test_among_takes_numbers_as_names_where_they_are_and_all_rows_of_a_name():
    def found(names, among):
        space = firth.DocumentSpace([[1], [1], [1]], ["wit"], names)
        return [hit.name for hit in space.search("wit", among=among)]

    assert (found([2, 1, 0], [2]), found([2, 1, 0], firth.Rows([2]))) == ([2], [0])
    assert found(["a", "b", "a"], ["a"]) == ["a", "a"]
    for names in ([2, 1, 0], ["2", "1", "0"]):
        with pytest.raises(ValueError, match="could mean rows or names"):
            found(names, np.array([2]))


@pytest.mark.parametrize(
    ("among", "error", "message"),
    [
        ([True, False], ValueError, "among, as a mask, needs an entry for each of 60 documents"),
        (np.array([60]), ValueError, r"among must lie in \[0, 60\), but holds 60"),
        (np.arange(60) % 2, ValueError, "among has a 0 or a 1 for each document"),
        (["d600"], KeyError, "unknown document 'd600'"),
        ("d6", TypeError, "among must be a list of documents, not one string"),
    ],
)
def test_a_bad_among_is_named(among, error, message):
    with pytest.raises(error, match=message):
        firth.DocumentSpace.fit(CORPUS).search("w1", among=among)


@pytest.mark.parametrize("weighting", ["tfidf", "count"])
def test_unseen_words_count_in_the_length_of_a_query(fit, weighting):
    space = fit(weighting=weighting)
    vectors, known = space.vectors.toarray(), space.transform(QUERIES).toarray()
    rarest = space.transform(space.vocabulary.words).max()
    twice = 2 if weighting == "count" else 1 + np.log(2)
    lengths = np.hypot(np.linalg.norm(known, axis=1), rarest * np.sqrt([1, twice**2 + 1, 0, 1, 1]))
    expected = known @ vectors.T / np.outer(lengths, np.linalg.norm(vectors, axis=1).clip(1e-9))
    found = space.match(QUERIES, k=60)
    assert_allclose(found.to_csr().toarray(), expected, rtol=1e-5)
    for row, query in enumerate(QUERIES):
        alone, hits = space.match([query], k=60), space.search(query, k=60)
        assert_allclose(alone.scores[0], found.scores[row], rtol=1e-6)
        assert [hit.name for hit in hits] == alone.to_pandas()["name"].tolist()
        cosines = firth.cosine(known[[row]], vectors)[0]
        assert_allclose([hit.score for hit in hits], -np.sort(-cosines[cosines > 0]), rtol=1e-5)
    threshold = found.scores[0, 2] * 1.001
    kept = space.match(QUERIES, k=60, threshold=threshold).to_csr().toarray()
    assert_array_equal(kept > 0, expected >= threshold)


def test_a_part_of_a_name_is_no_perfect_match():
    trigrams = firth.Tokenizer(analyzer="char", ngrams=(3, 3))
    space = firth.DocumentSpace.fit(firth.Corpus.from_texts(["Nova", "Acme"], tokenizer=trigrams))
    whole, part = space.match(["nova", "Nova Scotia Fisheries"], k=1).scores[:, 0]
    assert whole == pytest.approx(1)
    assert part < 0.5


def test_groups_are_equal_by_value():
    days = np.array(["2020-05-01", "2020-05-02", "2020-05-01"], "M8[D]")
    space = firth.DocumentSpace.fit(firth.Corpus.from_texts(["wit"] * 3, labels={"day": days}))
    assert space.clusters(groups="day") == space.clusters(groups=days.astype("M8[ns]")) == [[0, 2]]
    found = space.match(["wit"], groups=(days[1:2].astype("M8[s]"), "day"))
    assert found.pairs() == [(0, 1, pytest.approx(1))]
    with pytest.raises(ValueError, match="missing or blank"):
        space.duplicates(groups=["", "", "a"])


def test_match_within_groups(fit):
    space, labels = fit(weighting="bm25"), np.arange(60) % 2
    found = space.match(QUERIES[:2], groups=([1, 0], labels))
    for row, label in enumerate([1, 0]):
        alone = space.match([QUERIES[row]], among=labels == label)
        assert_array_equal(found.indices[row], alone.indices[0])


@pytest.mark.parametrize("memory", [None, "30MB"])
def test_joins_pass_their_options_on(memory):
    space = firth.DocumentSpace.fit(CORPUS)
    options = {"metric": "jaccard", "groups": np.arange(60) % 2, "threshold": 0.25}
    expected = firth.topk(space.vectors, k=3, shrink=1, among=range(30), **options)
    found = space.neighbors(3, shrink=1, among=NAMES[:30], memory=memory, **options)
    assert_same_neighbors(found, expected)
    scores = firth.pairs(space.vectors, **options).todok()
    assert sorted(space.duplicates(memory=memory, **options)) == sorted(
        (NAMES[a], NAMES[b], score) for (a, b), score in scores.items() if a < b
    )
    labels = firth.clusters(space.vectors, **options)
    members = [[NAMES[row] for row in np.flatnonzero(labels == label)] for label in range(60)]
    expected = [names for names in members if len(names) > 1]
    assert len(expected) > 1
    assert space.clusters(memory=memory, **options) == expected


def test_no_clusters():
    assert firth.DocumentSpace(np.eye(2), ["a", "b"]).clusters() == []


def test_neighbors_keep_their_names():
    space = firth.DocumentSpace([[3, 4], [0, 2]], ["king", "wit"], ["history", ("comedy", 1)])
    table = pickle.loads(pickle.dumps(space.match(["fool", "wit"]))).to_pandas()
    assert table[["query", "name"]].to_numpy().tolist() == [[1, ("comedy", 1)], [1, "history"]]
    assert firth.topk(np.eye(2)).to_pandas().shape == (0, 3)


def test_a_symmetric_graph_keeps_distances_of_zero():
    found = firth.topk([[1, 0], [1, 0], [1, 1]], k=1)
    graph = found.to_csr(distance=True, symmetric=True)
    assert list(zip(*graph.tocoo().coords, strict=True)) == [(0, 1), (0, 2), (1, 0), (2, 0)]
    assert_allclose(graph.data, [0, 1 - 0.5**0.5] * 2, atol=1e-12)
    with pytest.raises(ValueError, match="symmetric needs rows that were searched against them"):
        firth.topk(np.eye(2), np.eye(3, 2)).to_csr(symmetric=True)


def test_groups_may_name_a_label():
    years = [1599, 1600, 1599]
    corpus = firth.Corpus.from_texts(["wit"] * 3, labels={"year": years, "1": years})
    space = firth.DocumentSpace.fit(corpus)
    assert space.clusters(groups="year") == space.clusters(groups=np.int64(1)) == [[0, 2]]
    assert space.duplicates(groups="year") == [(0, 2, 1)]
    assert space.neighbors(1, groups="year").indices.ravel().tolist() == [2, -1, 0]
    assert space.match(["wit"], k=2, groups=([1600], "year")).indices.tolist() == [[1, -1]]


def test_clusters_of_shingles_spell_none():
    corpus = firth.Corpus.from_texts(TEXTS + TEXTS[:9], tokenizer=firth.Tokenizer(ngrams=(5, 5)))
    space = firth.DocumentSpace.fit(corpus, weighting="count")
    with pytest.warns(firth.InputWarning, match="no term has any weight"):
        assert space.clusters(0.8, metric="jaccard")
    assert "spelled" not in vars(space.vocabulary.source)
    assert space.vocabulary.words is vars(space.vocabulary.source)["spelled"]


def test_jaccard_counts_terms_that_weigh_nothing():
    corpus = firth.Corpus.from_texts(["the a b", "the a b", "the c", "the", "the"])
    space, plain = (
        firth.DocumentSpace.fit(corpus, idf="ln"),
        firth.DocumentSpace.fit(corpus, weighting="count"),
    )
    assert space.clusters(metric="jaccard") == [[0, 1], [3, 4]]
    assert space.duplicates(0.2, metric="jaccard") == plain.duplicates(0.2, metric="jaccard")
    assert space.neighbors(1, metric="jaccard").scores[2, 0] == 0.5
    with pytest.raises(ValueError, match="jaccard needs terms"):
        space.reduce(2).duplicates(metric="jaccard")
