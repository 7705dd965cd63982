"""`add`, `select` and `classify` on a space of documents, and its working."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import firth
from firth import Corpus, DocumentSpace, WordSpace

texts = st.lists(
    st.lists(st.sampled_from("abcde"), max_size=6).map(" ".join), min_size=1, max_size=4
)
OPTIONS = [{}, {"idf": "log10", "tf": "log10"}, {"weighting": "bm25"}, {"weighting": "count"}]
each_weighting = pytest.mark.parametrize("options", OPTIONS, ids=str)
TEXTS = ["the fool and wit", "the king at war", "the wit of the fool", "the war"]
GENRES = ["comedy", "history", "comedy", "history"]


def fit(texts, names=None, labels=None, **options):
    return DocumentSpace.fit(Corpus.from_texts(texts, names=names, labels=labels), **options)


def assert_same(found, fresh):
    """The columns may be in another order."""
    assert len(found.vocabulary) == len(fresh.vocabulary)
    terms, ids = fresh.vocabulary, [found.vocabulary[term] for term in fresh.vocabulary]
    assert (found.vectors.nnz, list(found.names)) == (fresh.vectors.nnz, list(fresh.names))
    assert np.array_equal(found.vectors.toarray()[:, ids], fresh.vectors.toarray())
    assert np.array_equal(found.vocabulary.counts[ids], terms.counts)
    assert np.array_equal(found.vocabulary.document_counts[ids], terms.document_counts)
    queries = [space.transform([" ".join(terms.words * 2)]).toarray() for space in (found, fresh)]
    assert np.array_equal(queries[0][:, ids], queries[1])


@each_weighting
@given(texts, texts, st.data())
def test_adding_and_selecting_equal_a_fresh_fit(options, old, new, data):
    start = fit(old, **options)
    before, whole = start.vectors.toarray(), start.add(new)
    assert_same(whole, fit(old + new, **options))
    assert np.array_equal(start.vectors.toarray(), before)
    rows = data.draw(st.lists(st.integers(0, len(whole) - 1), min_size=1, max_size=4))
    assert_same(whole.select(firth.Rows(rows)), fit([(old + new)[row] for row in rows], **options))


@each_weighting
@pytest.mark.parametrize("memory", [None, "200MB"])
def test_a_saved_space_still_grows(options, memory, tmp_path):
    fit(TEXTS[:3], labels={"genre": GENRES[:3]}, **options, memory=memory).save(tmp_path / "a.npz")
    loaded = firth.load(tmp_path / "a.npz", mmap=True)
    for space in (loaded, pickle.loads(pickle.dumps(loaded))):
        assert_same(space.add(["wit"]), fit([*TEXTS[:3], "wit"], **options))
        assert space.add(["wit"]).select([3, 1]).labels == {"genre": [None, "history"]}


def test_counts_that_are_large_or_fractional_are_kept():
    for table in ([[70_000, 1], [2, 0]], [[0.5, 1], [2, 0]]):
        grown = DocumentSpace.from_counts(table, None, ["a", "b"]).add([["b", "c"]])
        fresh = DocumentSpace.from_counts(
            [[*row, 0] for row in table] + [[0, 1, 1]], None, list("abc")
        )
        assert np.array_equal(grown.vectors.toarray(), fresh.vectors.toarray())


def test_a_pruned_vocabulary_stays():
    pruned = Corpus.from_texts(TEXTS[:3]).prune(min_count=2)
    fresh = DocumentSpace.fit(Corpus.from_texts(TEXTS, vocabulary=pruned.vocabulary))
    with pytest.warns(firth.InputWarning, match="no search will find 1 word .* 'war'"):
        grown = DocumentSpace.fit(pruned).add(TEXTS[3:])
    assert grown.vocabulary == pruned.vocabulary
    assert_same(grown, fresh)


@each_weighting
def test_the_words_of_removed_documents_count_as_unseen_and_are_not_saved(options, tmp_path):
    texts = ["a red fox", "a blue hen", "a secret plan"]
    corpus, fresh = Corpus.from_texts(texts), fit(texts[:2], **options)
    late = DocumentSpace.fit(corpus, **options).select([0, 1])
    early = DocumentSpace.fit(corpus.select([0, 1]), **options)
    assert early.vocabulary == corpus.vocabulary
    for space in (late, early):
        for queries in (["red fox secret plan"], ["red secret", "plan", "hen"]):
            assert_allclose(space.match(queries).scores, fresh.match(queries).scores, rtol=1e-6)
        assert space.search("red secret") == fresh.search("red secret")
        for model in (space.reduce(2), space.terms(), space):
            model.save(tmp_path / "a.npz")
            assert b"secret" not in (tmp_path / "a.npz").read_bytes()
        assert_same(firth.load(tmp_path / "a.npz").add(texts[2:]), fit(texts, **options))


def test_an_unnamed_add_keeps_the_meaning_of_earlier_numbers():
    named = fit(TEXTS, list("abcd")).add(["the fool"])
    assert named.most_similar(0, among=["a", "b"]) == named.most_similar("a", among=[0, 1])
    assert named.keywords(4, 1)[0].name == "fool"
    with pytest.raises(ValueError, match="the name 2 is already taken"):
        fit(TEXTS[:2], [1, 2]).add(["the fool"])


def test_a_corpus_brings_its_names_and_labels():
    new = Corpus.from_texts(["war"], names=["john"], labels={"genre": ["history"]})
    grown = fit(["wit"], ["night"], {"genre": ["comedy"]}).add(new)
    assert (grown.names, grown.labels) == (["night", "john"], {"genre": ["comedy", "history"]})
    with pytest.raises(ValueError, match="the space and the corpus must share a tokenizer"):
        grown.add(Corpus.from_texts(["wars"], tokenizer=firth.Tokenizer(stemmer="english")))


def test_a_phrase_with_a_gap_is_read_alike_in_queries_and_new_texts():
    texts, tokenizer = ["the Bank of England rose", "a bank"], firth.Tokenizer(stopwords=["of"])
    corpus = Corpus.from_texts(texts, tokenizer=tokenizer).merge_phrases(["Bank of England"])
    space = DocumentSpace.fit(corpus)
    assert [hit.name for hit in space.search("Bank of England")] == [0]
    assert_allclose(space.match(texts, k=1).scores, 1, rtol=1e-6)
    assert space.add(texts[:1]).similarity(0, 2) == pytest.approx(1)


def test_phrases_merge_in_queries_without_a_tokenizer():
    corpus = Corpus.from_tokens([["New", "York"], ["York"]]).merge_phrases([("New", "York")])
    documents = DocumentSpace.fit(corpus)
    assert documents.search("New York") == documents.search(["New", "York"]) == [(0, 1)]


def test_mistakes_are_named():
    space = fit(TEXTS, list("abcd"))
    for names in (["x", "b"], ["x", "x"]):
        with pytest.raises(ValueError, match=f"the name '{names[1]}' is already taken"):
            space.add(["wit", "war"], names)
    with pytest.raises(ValueError, match="names has 1 name for 2 documents"):
        space.add(["wit", "war"], ["x"])
    with pytest.raises(ValueError, match="selects no document"):
        space.select([False] * 4)
    with pytest.raises(KeyError, match="unknown label 'genre'; the documents have none"):
        space.classify(["wit"], "genre")
    with pytest.raises(ValueError, match="labels has 3 values for 4 documents"):
        space.classify(["wit"], GENRES[:3])
    old = firth.load(Path(__file__).parents[1] / "formats/version_1/bm25.npz")
    with pytest.raises(ValueError, match="saved by a release that did not keep them"):
        old.add(["wit"])


@pytest.mark.parametrize("method", ["centroid", "neighbors"])
@given(texts, texts, st.data())
def test_classes_are_the_naive_ones(method, old, new, data):
    labels = ["x", *(data.draw(st.sampled_from(["x", "y", None])) for _ in old)]
    space = fit(["a b", *old])
    unit, queries = (firth.normalize(v).toarray() for v in (space.vectors, space.transform(new)))
    for query, found in zip(queries, space.classify(new, labels, method=method), strict=True):
        sums = {label: unit[np.array(labels) == label].sum(axis=0) for label in {*labels} - {None}}
        scores = {  # every document is among the ten nearest, so votes add up to a dot product
            label: query @ total / ((method == "centroid" and np.linalg.norm(total)) or 1)
            for label, total in sums.items()
        }
        assert scores.get(found, 0) == pytest.approx(max(scores.values()), abs=1e-5)
        assert (found is None) == (max(scores.values()) == 0)


def test_only_k_neighbours_vote():
    space, labels = fit(["a", "a b", "a c"], weighting="count"), ["x", "y", "y"]
    with pytest.raises(ValueError, match="k has no effect with method='centroid'"):
        space.classify(["a"], labels, k=3)
    assert [space.classify(["a"], labels, method="neighbors", k=k)[0] for k in (1, 3)] == ["x", "y"]
    assert space.classify([], labels) == []


TABLE = [[0, 0, 1, 0, 1], [0, 0, 1, 0, 1], [2, 1, 0, 1, 0], [1, 6, 0, 4, 0]]
WORDS = ["apricot", "pineapple", "digital", "information"]
CONTEXTS = ["computer", "data", "pinch", "result", "sugar"]


def test_the_steps_of_ppmi_are_the_textbooks():
    counts = WordSpace.from_counts(TABLE, WORDS, CONTEXTS, weighting="count")
    steps = firth.ppmi_steps(counts, ["information"], ["data", "computer", "sugar"])
    assert steps["counts"].values.tolist() == [[6, 1, 0, 11], [7, 3, 2, 19]]
    assert_allclose(steps["probabilities"].values, steps["counts"].values / 19)
    assert_allclose(steps["pmi"].values, [[0.5661, np.log2(19 / 33), -np.inf]], atol=1e-4)
    assert_allclose(steps["ppmi"].values, [[0.5661, 0, 0]], atol=1e-4)
    assert "-inf" in repr(steps)
    with pytest.raises(ValueError, match='weighting="count"'):
        firth.ppmi_steps(WordSpace.from_counts(TABLE, WORDS, CONTEXTS))


@pytest.mark.parametrize("options", [{"add_k": 2}, {"alpha": 0.75, "shift": 1.5, "base": 10}])
def test_the_last_step_is_ppmi(options):
    counts = WordSpace.from_counts(TABLE, WORDS, CONTEXTS, weighting="count")
    found = firth.ppmi_steps(counts, **options)["ppmi"]
    assert_allclose(found.values, firth.ppmi(TABLE, **options).toarray(), atol=1e-6)


def test_the_steps_of_tfidf_multiply_out():
    steps = firth.tfidf_steps(fit(TEXTS, tf="log10", idf="log10"), [2], ["the", "wit", "king"])
    counts, tf, df, idf, product = (table.values for table in steps.values())
    assert (counts.tolist(), df.tolist()) == ([[2, 1, 0]], [[4, 2, 1]])
    assert_allclose([tf, idf], np.log10([1 + counts, 4 / df]))
    assert_allclose(product, tf * idf, rtol=1e-6)
