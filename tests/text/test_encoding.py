import multiprocessing
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import Corpus, Tokenizer, Vocabulary
from firth.text.encode.lexicon import by_count, spans_of
from tests import naive_text as naive
from tests.text.helpers import FRAGMENTS, contents, ids, spelled, texts

documents = st.lists(texts, max_size=6)
word_options = st.fixed_dictionaries(
    {},
    optional={
        "lowercase": st.booleans(),
        "strip_accents": st.booleans(),
        "joiners": st.just("'-"),
        "stopwords": st.just(["the", "a", "é", "k"]),
        "stemmer": st.just(lambda word: word[1:]),
    },
)


@given(documents, word_options, st.booleans())
def test_words_agree_with_naive(any_blocks, tiny_tasks, documents, options, keep):
    corpus = Corpus.from_texts(
        iter(documents), tokenizer=Tokenizer(**options), keep_positions=keep, threads=3
    )
    words = [naive.words(text, **options) for text in documents]
    assert contents(corpus) == naive.encode(words, keep_positions=keep)


@given(documents, word_options, st.sampled_from(["word", "char"]), st.integers(1, 3), st.booleans())
def test_ngrams_agree_with_naive(any_blocks, documents, options, analyzer, least, more):
    options = options | {"analyzer": analyzer, "ngrams": (least, least + 2 * more)}
    expected = [naive.features(text, **options) for text in documents]
    tokenizer = Tokenizer(**options)
    assert list(map(tokenizer, documents)) == expected
    assert contents(Corpus.from_texts(documents, tokenizer=tokenizer)) == naive.encode(expected)


@pytest.mark.filterwarnings("ignore:vocabulary holds words")
@given(documents, word_options, st.booleans(), st.sampled_from([list, iter]))
def test_given_vocabulary(any_blocks, tiny_tasks, documents, options, keep, container):
    words = [naive.words(text, **options) for text in documents]
    known = ["never", "", *naive.encode(words)[1][::-2]]
    vocabulary = Vocabulary(known, counts=[7] * len(known), document_counts=[7] * len(known))
    corpus = Corpus.from_texts(
        container(documents),
        tokenizer=Tokenizer(**options),
        vocabulary=vocabulary,
        keep_positions=keep,
    )
    assert contents(corpus) == naive.encode(words, known, keep)
    assert set(vocabulary.counts) == {7}


@given(st.lists(st.lists(st.text("aA \0\né𝒜", max_size=20), max_size=9), max_size=6))
def test_tokens_are_taken_as_they_are(any_blocks, token_lists):
    assert contents(Corpus.from_tokens(map(iter, token_lists))) == naive.encode(token_lists)


def test_fuzzed_text_in_many_blocks(block_size):
    block_size(3000)
    rng = random.Random(0)
    documents = ["".join(rng.choices(FRAGMENTS, k=rng.randrange(2000))) for _ in range(40)]
    expected = naive.encode([naive.words(text, joiners="-") for text in documents])
    for threads in (1, 4):
        corpus = Corpus.from_texts(documents, tokenizer=Tokenizer(joiners="-"), threads=threads)
        assert contents(corpus) == expected


def test_many_words_with_long_common_beginnings():
    rng = random.Random(1)
    stems = ["", "é" * 4, "x" * 15, "x" * 16, "y" * 90]
    words = [f"{rng.choice(stems)}{rng.randrange(60_000)}" for _ in range(80_000)]
    assert contents(Corpus.from_texts([" ".join(words)])) == naive.encode([words])


def test_counts_beyond_32_bits_keep_their_order():
    words = [f"w{number:03}" for number in range(200)]
    counts = np.arange(200) // 2 * 2**33
    expected = sorted(range(200), key=lambda word: -counts[word])
    assert by_count(spans_of(words), np.arange(200), counts, 2).tolist() == expected


def test_stemmer_sees_each_spelling_once(any_blocks):
    seen = []
    tokenizer = Tokenizer(stemmer=lambda word: seen.append(word) or word[:-1])
    corpus = Corpus.from_texts(["abc ab Abc"] * 9, tokenizer=tokenizer)
    assert sorted(seen) == ["ab", "abc"]
    assert spelled(corpus)[-1] == ["ab", "a", "ab"]


def test_text_is_drawn_as_it_is_needed(block_size):
    block_size(100)
    drawn, reports = [], []
    source = (drawn.append(1) or "word " * 10 for _ in range(500))
    Corpus.from_texts(source, threads=2, progress=lambda *at: reports.append((*at, len(drawn))))
    assert reports[-1] == (500, 0, 500)
    assert max(ahead - done for done, _, ahead in reports) <= 12


def test_an_error_in_progress_ends_the_threads(block_size):
    block_size(100)

    def interrupt(done, total):
        assert total == 500
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Corpus.from_texts(["word " * 10] * 500, threads=2, progress=interrupt)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("firth")]


def encode_sample(_=None):
    return ids(Corpus.from_texts([f"Ωμέγα {n % 7} 語{n}" for n in range(300)], threads=2))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_threads_and_forks(block_size):
    block_size(500)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(encode_sample, range(8)))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert results == [pool.apply(encode_sample)] * 8


@pytest.mark.parametrize("vocabulary", [None, ["aa"]])
@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["aa", float("nan"), None, "bb"], "position 1 holds nan"),
        ("red fox", r"not one string; write \['red fox'\]"),
        ([b"red"], "decode it first"),
        ([["red"]], "Corpus.from_tokens"),
        ({"name": "text"}, "not a dict"),
        (None, "texts must be a list of strings, not None"),
        (np.array("a"), "texts must be a list of strings, not array"),
    ],
)
def test_bad_texts(texts, message, vocabulary):
    with pytest.raises(TypeError, match=message):
        Corpus.from_texts(texts, vocabulary=vocabulary)


@pytest.mark.parametrize(
    ("token_lists", "error", "message"),
    [
        (["red fox"], TypeError, r"position 0 holds the string 'red fox'; write \[text.split"),
        ([["a"], None], TypeError, "position 1 of token_lists"),
        ([["a"], [], ["b", float("nan")]], TypeError, "position 2 holds nan"),
        ([["a"], ["\ud800"]], ValueError, "valid Unicode, but the list at position 1"),
    ],
)
def test_bad_token_lists(any_blocks, token_lists, error, message):
    with pytest.raises(error, match=message):
        Corpus.from_tokens(token_lists)


def test_limit_on_tokens():
    longest = "x" * 2**20
    assert spelled(Corpus.from_texts([f"a {longest} b"])) == [["a", longest, "b"]]
    with pytest.raises(ValueError, match=r"position 2 holds a token .* limit of 1,048,576 bytes"):
        Corpus.from_texts(["a " * 2**20, "", f"a {longest}x b"])


def test_limit_on_text_that_cannot_be_cut(block_size, monkeypatch):
    block_size(10)
    monkeypatch.setattr("firth.text.encode.blocks.MAX_UNBROKEN", 100)
    assert len(Corpus.from_texts(["a " * 500]).tokens) == 500
    with pytest.raises(ValueError, match=r"position 1 .* 100 bytes without white space"):
        Corpus.from_texts(["", "a," * 500])
    with pytest.raises(ValueError, match="100 bytes for a text that is split in Python"):
        Corpus.from_texts(["a " * 500], tokenizer=Tokenizer(pattern="a|b"))


@given(documents, st.integers(0, 6))
def test_a_list_is_read_as_an_iterator_is(block_size, documents, at):
    block_size(40)
    assert contents(Corpus.from_texts(documents)) == contents(Corpus.from_texts(iter(documents)))
    with pytest.raises(TypeError, match=f"position {min(at, len(documents))} holds"):
        Corpus.from_texts([*documents[:at], ["a"], *documents[at:]])
