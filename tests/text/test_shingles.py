import pickle
import random
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import firth
from firth import Corpus, DocumentSpace, Tokenizer
from firth.text.vocabulary import extended, ids_of, taken
from tests import naive_text as naive
from tests.text.helpers import contents

SPLIT = {"split": lambda text: text.split("/")}


def ngrams(words, sizes):
    sizes = range(sizes[0], sizes[1] + 1)
    return [" ".join(words[at : at + n]) for n in sizes for at in range(len(words) - n + 1)]


@pytest.fixture(scope="module")
def texts():
    """Enough words for several buckets, with ties that reach every depth."""
    rng, words = random.Random(0), [f"w{number}" for number in range(5000)]
    weights = [1 / rank for rank in range(1, 5001)]
    texts = [" ".join(rng.choices(words, weights, k=rng.randrange(300))) for _ in range(500)]
    return [*texts, *texts[:50], "w1 " * 3000]


@pytest.mark.parametrize("sizes", [(5, 5), (1, 3)])
def test_a_large_corpus_agrees_with_naive(texts, sizes):
    expected = naive.encode([ngrams(text.split(), sizes) for text in texts])
    for threads in (1, 3):
        corpus = Corpus.from_texts(texts, tokenizer=Tokenizer(ngrams=sizes), threads=threads)
        assert contents(corpus) == expected


@given(
    st.lists(st.lists(st.sampled_from(["a", "ab", "a!", "b", "é"]), max_size=40), max_size=5),
    st.integers(1, 5),
    st.sampled_from([0, 1, 3, 9]),
    st.sampled_from(["a", "a b", "a\x01"]),  # the last two do not sort as their ids would
)
def test_any_words_agree_with_naive(tiny_tasks, documents, least, more, extra):
    documents, sizes = [*documents, [extra, "b", "a", "b", "b"]], (least, least + more)
    corpus = Corpus.from_texts(map("/".join, documents), tokenizer=Tokenizer(ngrams=sizes, **SPLIT))
    assert contents(corpus) == naive.encode([ngrams(words, sizes) for words in documents])


def test_shingles_are_spelled_only_on_demand(texts):
    def blocks_held(work):
        tracemalloc.start()
        try:
            result = work()
            return result, len(tracemalloc.take_snapshot().traces)
        finally:
            tracemalloc.stop()

    def use(texts):
        corpus = Corpus.from_texts(texts, tokenizer=Tokenizer(ngrams=(5, 5)))
        both = Corpus.concat([corpus, corpus]).prune(min_df=2)
        return both, repr(both.vocabulary), corpus.bag_of_words(0), repr(DocumentSpace.fit(both))

    use(texts[:200])  # compiles
    (corpus, *_), held = blocks_held(lambda: use(texts[:200]))
    assert held < len(corpus.vocabulary) / 10 < blocks_held(lambda: corpus.vocabulary.words)[1]


def test_shingles_are_pruned_pickled_and_saved(texts, tmp_path):
    tokenizer, lists = (
        Tokenizer(ngrams=(2, 2)),
        [ngrams(text.split(), (2, 2)) for text in texts[:40]],
    )
    corpus = Corpus.from_texts(texts[:40], tokenizer=tokenizer)
    assert contents(corpus.prune(min_df=2)) == contents(Corpus.from_tokens(lists).prune(min_df=2))
    corpus.save(tmp_path / "saved.npz")
    streamed = Corpus.from_texts(texts[:40], tokenizer=tokenizer, to=tmp_path / "streamed.npz")
    for copy in (pickle.loads(pickle.dumps(corpus)), firth.load(tmp_path / "saved.npz"), streamed):
        assert contents(copy) == naive.encode(lists)


@given(
    st.lists(
        st.lists(st.sampled_from("aaabbcx"), max_size=12).map(" ".join), min_size=2, max_size=5
    ),
    st.sampled_from([(1, 2), (2, 2), (3, 4)]),
)
def test_many_shingles_are_found_joined_and_saved_unspelled(monkeypatch, tmp_path, texts, sizes):
    monkeypatch.setattr("firth.text.vocabulary.MOST_SPELLED", 0)
    tokenizer = Tokenizer(ngrams=sizes, stopwords=["x"])
    lists = [naive.features(text, ngrams=sizes, stopwords=["x"]) for text in texts]
    corpus = Corpus.from_texts(texts, tokenizer=tokenizer)
    corpus.select([0]).save(tmp_path / "first.npz")
    first, words = firth.load(tmp_path / "first.npz").vocabulary, corpus.vocabulary
    places = ids_of(words, first)
    both = extended(first, taken(words, np.flatnonzero(places < 0)))
    found = [both[word] for document in lists for word in document]
    assert not any(absent in words for absent in ("a x", "", 5))
    assert [both.words[word] for word in found] == [word for each in lists for word in each]
    assert places.tolist() == [first.ids.get(word, -1) for word in words]
    assert sorted(first) == sorted(set(lists[0]))
    assert contents(corpus) == naive.encode(lists)


def test_saved_shingles_hold_no_text_that_was_left_out(monkeypatch, tmp_path):
    monkeypatch.setattr("firth.text.vocabulary.MOST_SPELLED", 0)
    corpus = Corpus.from_texts(["a b secret", "a b c"], tokenizer=Tokenizer(ngrams=(2, 2)))
    for part in (corpus.select([1]), corpus.prune(min_df=2)):
        part.save(tmp_path / "part.npz")
        assert b"secret" not in (tmp_path / "part.npz").read_bytes()
        assert firth.load(tmp_path / "part.npz").bag_of_words(-1) == part.bag_of_words(-1)
