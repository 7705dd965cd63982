import pickle
from itertools import combinations
from pydoc_data.topics import topics

import numpy as np
import pytest

from firth import Corpus, DocumentSpace, InputWarning, Tokenizer, bm25, idf, topk
from tests import naive_spaces as naive

PLAYS = ["As You Like It", "Twelfth Night", "Julius Caesar", "Henry V"]
TERMS = ["battle", "good", "fool", "wit"]
COUNTS = np.array([[1, 0, 7, 13], [114, 80, 62, 89], [36, 58, 1, 4], [20, 15, 2, 3]]).T
TEXTS = list(dict.fromkeys(topics.values()))
QUERIES = ["Raise an exception", "loop loop over a list", "class xyzzy"]
weightings = pytest.mark.parametrize("weighting", ["tfidf", "bm25", "count"])


@pytest.fixture(scope="module")
def corpus():
    return Corpus.from_texts(TEXTS)


@pytest.fixture(scope="module")
def plays():
    return DocumentSpace.from_counts(COUNTS, PLAYS, TERMS, weighting="count")


def assert_best(ranking, scores):
    best = np.argsort(-scores, kind="stable")[: len(ranking)]
    assert [name for name, _ in ranking] == best.tolist()
    assert [score for _, score in ranking] == pytest.approx(scores[best], rel=1e-4)


def test_the_textbook_weights():
    published = idf(df=[21, 37, 36, 34], n_documents=37)
    space = DocumentSpace.from_counts(COUNTS, PLAYS, TERMS, tf="log10", idf=published)
    table = space.terms().table(["battle", "good"], PLAYS)
    np.testing.assert_allclose(table, [[0.0740, 0, 0.2221, 0.2819], [0, 0, 0, 0]], atol=1e-4)
    assert [term for term, _ in space.keywords("Henry V")] == ["battle", "wit", "fool"]


def test_the_textbook_cosines(plays):
    assert plays.similarity("As You Like It", "Twelfth Night") == pytest.approx(0.9499, abs=1e-4)
    assert plays.most_similar("Henry V", k=1) == [
        ("Julius Caesar", pytest.approx(0.9991, abs=1e-4))
    ]
    assert plays.neighbors(1).indices.ravel().tolist() == [1, 0, 3, 2]
    shares = plays.explain("Twelfth Night", "Julius Caesar")
    assert [term for term, _ in shares] == ["good", "fool", "wit"]
    assert sum(share for _, share in shares) == pytest.approx(0.8090, abs=1e-4)


def test_search_agrees_with_scikit_learn(corpus):
    text = pytest.importorskip("sklearn.feature_extraction.text")
    peer = text.TfidfVectorizer(analyzer=Tokenizer(), sublinear_tf=True).fit(TEXTS)
    space = DocumentSpace.fit(corpus)
    for query in QUERIES:
        scores = (peer.transform([query]) @ peer.transform(TEXTS).T).toarray()[0]
        assert_best(space.search(query, k=5), scores)


@pytest.mark.parametrize("options", [{}, {"k1": 0.9, "b": 0.4}])
def test_bm25_agrees_with_lucene(corpus, options):
    peer = pytest.importorskip("bm25s").BM25(method="lucene", **options)
    peer.index(list(map(Tokenizer(), TEXTS)), show_progress=False)
    space = DocumentSpace.fit(corpus, weighting="bm25", **options)
    for query in QUERIES:
        assert_best(space.search(query, k=5), peer.get_scores(Tokenizer()(query)))
    expected = bm25(corpus.document_term(), **options)
    np.testing.assert_allclose(space.vectors.toarray(), expected.toarray(), rtol=1e-6)


@weightings
def test_new_texts_are_weighed_as_the_old_were(corpus, weighting):
    space = DocumentSpace.fit(corpus, weighting=weighting)
    np.testing.assert_array_equal(
        space.transform(TEXTS[3:6]).toarray(), space.vectors[3:6].toarray()
    )


@weightings
def test_match_is_search_for_many(corpus, weighting):
    space = pickle.loads(pickle.dumps(DocumentSpace.fit(corpus, weighting=weighting)))
    found = space.match(iter([*QUERIES, "xyzzy", ""]), k=3)
    assert found.indices[:3].tolist() == [[n for n, _ in space.search(q, 3)] for q in QUERIES]
    assert (found.indices[3:] == -1).all()
    assert space.search("xyzzy") == []
    cut = space.match(QUERIES[:1], 3, found.scores[0, :2].mean())
    assert cut.indices.tolist() == [[found.indices[0, 0], -1, -1]]


@weightings
def test_queries_as_arrays_rank_as_a_search_does(corpus, weighting):
    space = DocumentSpace.fit(corpus, weighting=weighting)
    found = topk(space.transform_queries(QUERIES), space.vectors, k=3, metric=space.query_metric)
    for query, rows, scores in zip(QUERIES, found.indices, found.scores, strict=True):
        assert space.search(query, 3) == list(zip(rows, map(pytest.approx, scores), strict=True))


@pytest.mark.parametrize("join", [DocumentSpace.clusters, DocumentSpace.duplicates])
def test_a_join_says_which_documents_are_empty(join):
    texts, shingles = ["too short", "too short", "a b c d e"], Tokenizer(ngrams=(5, 5))
    space = DocumentSpace.fit(Corpus.from_texts(texts, tokenizer=shingles))
    with pytest.warns(InputWarning, match="in 2 of 3 documents.*: 0, 1$"):
        assert join(space) == []
    with pytest.warns(InputWarning, match="so they pass for copies: 0, 1$"):
        assert len(join(space, metric="euclidean")) == 1


def test_duplicates_by_containment_have_a_direction():
    space = DocumentSpace.fit(Corpus.from_texts(["a b c d", "a b"], names=["whole", "part"]))
    assert space.duplicates(0.5, metric="containment") == [
        ("part", "whole", 1),
        ("whole", "part", 0.5),
    ]


def test_by_distance_the_nearest_come_first():
    space = DocumentSpace([[3, 4], [0, 0], [3, 4], [3, 0]], ["king", "wit"])
    assert space.duplicates(3.5, metric="euclidean") == [(0, 2, 0), (1, 3, 3)]
    assert space.neighbors(1, metric="euclidean").are_distances


def test_duplicates_lists_each_pair_once(corpus):
    space = DocumentSpace.fit(corpus)
    cosines = naive.cosines(*[space.vectors.toarray().astype(float)] * 2)
    expected = [pair for pair in combinations(range(len(space)), 2) if cosines[pair] >= 0.5]
    expected.sort(key=lambda pair: -cosines[pair])
    found = space.duplicates(0.5)
    assert len(found) > 3
    assert found == [(*pair, pytest.approx(cosines[pair], abs=1e-5)) for pair in expected]


def test_names_match_by_their_trigrams():
    names = ["Jon Smith", "John Smith", "Ada Lovelace", "", "john smith"]
    trigrams = Tokenizer(analyzer="char", ngrams=(3, 3))
    space = DocumentSpace.fit(Corpus.from_texts(names, tokenizer=trigrams, names=names))
    assert space.search("Ada Lovelance")[0].name == "Ada Lovelace"
    assert space.duplicates(1.0) == [("John Smith", "john smith", pytest.approx(1))]
    assert space.most_similar("") == space.keywords("") == []


def test_a_space_of_tokens_takes_tokens_or_text():
    space = DocumentSpace.fit(Corpus.from_tokens([["C++", "New York"], ["c", "rome"]]))
    queries = ["C++", ["New York"], "Rome!", "c++"]
    assert [[name for name, _ in space.search(q)] for q in queries] == [[0], [0], [1], [1]]
    assert DocumentSpace.fit(Corpus.from_tokens([["c"], ["c++"]])).search("C++")[0].name == 1


def test_a_row_number_stands_in_for_a_name_that_repeats():
    space = DocumentSpace.fit(Corpus.from_texts(["a b", "a", "b"], names=["x", "y", "x"]))
    with pytest.raises(KeyError, match=r"2 documents are named 'x'; use a number.*: 0, 2"):
        space.keywords("x")
    assert "x" in space
    assert [term for term, _ in space.keywords(np.int32(2))] == ["b"]
    assert space.terms().contexts == ["x", "y", "x"]


def test_numbers_as_names_are_not_rows():
    space = DocumentSpace.fit(Corpus.from_texts(["a", "b"], names=[1, 7]))
    assert space.keywords(1)[0].name == "a"
    assert 0 not in space


@weightings
@pytest.mark.parametrize("texts", [[], [""]])
def test_a_space_without_terms_finds_nothing(weighting, texts):
    space = DocumentSpace.fit(Corpus.from_texts(texts), weighting=weighting)
    assert space.search("a") == space.duplicates() == []
    assert space.table().values.shape == (len(texts), 0)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda _: DocumentSpace.fit("a b"), TypeError, "corpus must be a Corpus"),
        (lambda _: DocumentSpace.from_counts(COUNTS, PLAYS[1:], TERMS), ValueError, "3 and 4"),
        (lambda _: DocumentSpace.from_counts([[1]], None, ["a"], idf="x"), ValueError, "idf must"),
        (lambda _: DocumentSpace.from_counts([[1]], None, ["a"], idf=[1, 2]), ValueError, "each"),
        (lambda _: DocumentSpace.from_counts([[1]], None, ["a"], b=2), ValueError, "b must be"),
        (
            lambda _: DocumentSpace.from_counts([[1]], None, ["a"], weighting="x"),
            ValueError,
            "bm25",
        ),
        (lambda _: DocumentSpace([[1]], ["a"]).keywords(1), KeyError, "numbers below 1"),
        (lambda space: space.keywords("henry v"), KeyError, "did you mean 'Henry V'"),
        (lambda space: space.match("wit"), TypeError, "not one string"),
        (lambda space: space.search(None), TypeError, "query must be a string"),
    ],
)
def test_mistakes_are_named(plays, call, error, message):
    with pytest.raises(error, match=message):
        call(plays)
