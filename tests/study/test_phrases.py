import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import firth
from firth import Corpus, Tokenizer
from tests import naive_study as naive

words = st.sampled_from(["a", "b", "c", "a_b"])
documents = st.lists(st.lists(words, max_size=10), min_size=1, max_size=4)
phrases = st.lists(st.lists(words, min_size=2, max_size=4).map(tuple), max_size=6)
TEXTS = ["The New York Times, of New York", "a new day in York", "new york, new york"]


def spelled(corpus):
    words, offsets = [*corpus.vocabulary.words, ""], corpus.offsets
    return [[words[at] for at in corpus.tokens[a:b]] for a, b in zip(offsets, offsets[1:])]  # noqa: B905, RUF007


@given(documents, phrases, phrases)
def test_merging_is_the_naive_one_and_the_tokenizer_repeats_it(tiny_tasks, documents, first, then):
    expected = [naive.merged(naive.merged(words, first), then) for words in documents]
    texts = list(map(" ".join, documents))
    merged = Corpus.from_texts(texts).merge_phrases(first, threads=2).merge_phrases(then)
    assert spelled(merged) == list(map(merged.tokenizer, texts)) == expected
    fresh = Corpus.from_texts(texts, tokenizer=merged.tokenizer)
    assert (fresh.vocabulary, spelled(fresh)) == (merged.vocabulary, expected)
    assert (
        spelled(Corpus.from_tokens(documents).merge_phrases(first).merge_phrases(then)) == expected
    )


def test_the_longest_phrase_wins_and_none_crosses_a_gap():
    corpus = Corpus.from_texts(TEXTS).merge_phrases([("New", "York"), "new york times"])
    assert spelled(corpus)[0] == ["the", "new_york_times", "of", "new_york"]
    gapped = Corpus.from_texts(TEXTS, tokenizer=Tokenizer(stopwords=["of"]), keep_positions=True)
    assert spelled(gapped.merge_phrases(["times new"])) == spelled(gapped)


def test_collocations_become_words_in_later_queries(tmp_path):
    corpus = Corpus.from_texts(TEXTS)
    merged = corpus.merge_phrases(firth.collocations(corpus, min_count=3))
    assert (merged.vocabulary.words[0], corpus.tokenizer("new york")) == (
        "new_york",
        ["new", "york"],
    )
    firth.DocumentSpace.fit(merged).save(tmp_path / "index.npz")
    documents = pickle.loads(pickle.dumps(firth.load(tmp_path / "index.npz")))
    assert documents.tokenizer == merged.tokenizer != corpus.tokenizer
    assert [name for name, _ in documents.search("New York")] == [2, 0]
    assert "New York" in firth.WordSpace.fit(merged, min_count=1)


def test_mistakes_are_named():
    corpus = Corpus.from_texts(TEXTS)
    with pytest.raises(ValueError, match="'new' has 1; write the words of each phrase"):
        corpus.merge_phrases(["new", "york"])
    with pytest.raises(TypeError, match="not one string"):
        corpus.merge_phrases("new york")
    with pytest.raises(TypeError, match="strings, or tuples of words, not 3"):
        corpus.merge_phrases([3])
    with pytest.raises(ValueError, match="cannot go with ngrams"):
        Corpus.from_texts(TEXTS, tokenizer=Tokenizer(ngrams=(1, 2))).merge_phrases(["new york"])
