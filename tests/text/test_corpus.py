import pickle
import threading
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import Corpus, FirthError, Tokenizer, Vocabulary
from tests import naive_text as naive
from tests.text.helpers import contents, ids, spelled

token_lists = st.lists(st.lists(st.sampled_from("abcdefgé"), max_size=8), max_size=6)


@given(token_lists, st.integers(0, 3), st.none() | st.integers(1, 4), st.booleans(), st.booleans())
def test_prune_agrees_with_naive(tiny_tasks, documents, min_count, max_size, keep, reordered):
    _, words, counts, df = naive.encode(documents)
    passing = zip(words, counts, df, strict=True)
    kept = [w for w, n, d in passing if n >= min_count and d <= 0.75 * len(documents)][:max_size]
    corpus = Corpus.from_tokens(documents, vocabulary=["z", *words[::-1]] if reordered else None)
    before = contents(corpus)
    pruned = corpus.prune(min_count=min_count, max_size=max_size, max_df=0.75, keep_positions=keep)
    assert contents(pruned) == naive.encode(documents, kept, keep)
    assert contents(corpus) == before


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        ({"min_df": 2}, "ab"),
        ({"min_df": 1.0}, "a"),
        ({"max_df": 1}, "c"),
        ({"max_df": 1.0}, "abc"),
        ({"min_count": 9}, ""),
    ],
)
def test_integers_count_documents_and_floats_are_shares(limits, words):
    assert Corpus.from_texts(["a b c", "a b", "a"]).prune(**limits).vocabulary.words == [*words]


@pytest.mark.parametrize("limits", [{"min_df": 2.0}, {"max_df": -1}, {"max_size": 0}])
def test_bad_limits(limits):
    with pytest.raises(ValueError, match=next(iter(limits))):
        Corpus.from_texts(["a"]).prune(**limits)


def test_prune_keeps_earlier_gaps_names_and_tokenizer():
    tokenizer = Tokenizer(stopwords=["of"])
    corpus = Corpus.from_texts(["a of b a"], tokenizer=tokenizer, names=["x"], keep_positions=True)
    pruned = corpus.prune(min_count=2)
    assert (ids(pruned), pruned.names, pruned.tokenizer) == ([[0, -1, -1, 0]], ["x"], tokenizer)
    assert ids(corpus.prune(min_count=2, keep_positions=False)) == [[0, -1, 0]]


@given(st.lists(token_lists, min_size=1, max_size=3))
def test_concat_is_starting_again(tiny_tasks, groups):
    joined = Corpus.concat(Corpus.from_tokens(group) for group in groups)
    documents = [document for group in groups for document in group]
    assert contents(joined) == naive.encode(documents)
    assert joined.names == range(len(documents))


def test_concat_keeps_a_shared_vocabulary_gaps_and_names():
    options = {"vocabulary": ["z", "b", "a"], "keep_positions": True}
    first = Corpus.from_texts(["a ? x a"], names=["first"], **options)
    joined = Corpus.concat([first, Corpus.from_texts(["b"], **options)])
    assert contents(joined) == ([[2, -1, 2], [1]], ["z", "b", "a"], [0, 1, 2], [0, 1, 1])
    assert joined.names == ["first", 1]
    assert spelled(Corpus.concat([first, Corpus.from_texts(["b"])])) == [["a", None, "a"], ["b"]]


def test_concat_refuses_what_it_cannot_join():
    cased = Corpus.from_texts(["A"], tokenizer=Tokenizer(lowercase=False))
    with pytest.raises(ValueError, match="must share a tokenizer"):
        Corpus.concat([cased, Corpus.from_texts(["A"])])
    with pytest.raises(ValueError, match="at least one"):
        Corpus.concat([])
    with pytest.raises(TypeError, match="not str"):
        Corpus.concat([cased, "text"])


def test_counts_cover_the_whole_vocabulary():
    corpus = Corpus.from_texts(["a b a", "", "b"], vocabulary=["a", "b", "unused"])
    assert corpus.document_term().toarray().tolist() == [[2, 1, 0], [0, 0, 0], [0, 1, 0]]
    counts = corpus.cooccurrence(2, decay="harmonic").toarray()
    assert counts.tolist() == [[1, 2, 0], [2, 0, 0], [0, 0, 0]]
    assert Corpus.from_texts([]).document_term().shape == (0, 0)


def test_bag_of_words():
    corpus = Corpus.from_texts(["", "a x b a"], vocabulary=["a", "b"], keep_positions=True)
    assert corpus.bag_of_words(0) == Counter()
    assert corpus.bag_of_words(-1) == corpus.bag_of_words(np.int8(1)) == Counter(a=2, b=1)
    with pytest.raises(IndexError, match="2 documents, not 2"):
        corpus.bag_of_words(2)


def test_concordance_stays_inside_documents():
    tokenizer = Tokenizer(stopwords=["the"])
    corpus = Corpus.from_texts(
        ["a b c Fool", "", "fool the d e"], tokenizer=tokenizer, names=[*"xyz"], keep_positions=True
    )
    assert corpus.concordance("FOOL", 2) == [("x", "b c", "fool", ""), ("z", "", "fool", "_ d")]
    assert corpus.concordance("absent") == []
    with pytest.warns(UserWarning, match="only stop words"):
        assert corpus.concordance("the") == []


@pytest.mark.parametrize("keep_positions", [False, True])
def test_concordance_finds_phrases(keep_positions):
    texts = ["O'er the hill, my lord, my", "lord 权利 my"]
    options = {"tokenizer": Tokenizer(stopwords=["the"]), "keep_positions": keep_positions}
    corpus = Corpus.from_texts(texts, **options)
    assert corpus.concordance("My Lord", 1) == [(0, "hill", "my lord", "my")]
    with pytest.warns(UserWarning, match="a stop word matches any"):
        [line] = corpus.concordance("o'er the hill", 1)
    assert line.word == ("o er _ hill" if keep_positions else "o er hill")
    assert corpus.concordance("权利", 1) == [(1, "lord", "权 利", "my")]
    assert corpus.concordance("my my") == corpus.concordance("my king") == []


def test_limits_that_no_word_could_meet():
    with pytest.raises(ValueError, match="min_df=3 asks for more documents than max_df=2"):
        Corpus.from_texts(["a"] * 5).prune(min_df=3, max_df=2)


def test_constructor_checks_its_parts():
    tokens = np.array([1, -1, 1], np.int32)
    corpus = Corpus(tokens, [0, 2, 3], Vocabulary(["a", "b"]), names=np.array(["x", "y"]))
    assert contents(corpus) == ([[1, -1], [1]], ["a", "b"], [0, 2], [0, 2])
    assert (corpus.names, corpus.tokenizer) == (["x", "y"], None)
    with pytest.raises(ValueError, match="tokens holds the id 1"):
        Corpus(tokens, [0, 3], ["a"])
    with pytest.raises(ValueError, match="offsets"):
        Corpus(tokens, [0, 2], ["a", "b"])
    with pytest.raises(ValueError, match="names has 2 names for 1 document"):
        Corpus(tokens, [0, 3], ["a", "b"], names=["x", "y"])
    with pytest.raises(TypeError, match=r"must be a firth\.Tokenizer"):
        Corpus(tokens, [0, 3], ["a", "b"], tokenizer=str.split)


@pytest.mark.parametrize("kind", ["array", "read-only view", "writable map"])
def test_a_later_write_does_not_reach_the_corpus(tmp_path, kind):
    tokens, offsets = np.array([1, 0, 1], np.int32), np.array([0, 2, 3])
    if kind == "writable map":
        np.save(tmp_path / "tokens.npy", tokens)
        tokens = np.load(tmp_path / "tokens.npy", mmap_mode="r+")
    given = tokens.view()
    given.flags.writeable = kind != "read-only view"
    corpus = Corpus(given, offsets, ["a", "b"])
    tokens[0] = offsets[1] = 10**9
    assert corpus.document_term().toarray().tolist() == [[1, 1], [0, 1]]


def test_tokens_that_are_mapped_read_only_are_not_copied(tmp_path):
    np.save(tmp_path / "tokens.npy", np.array([1, 0, 1], np.int32))
    tokens = np.load(tmp_path / "tokens.npy", mmap_mode="r")
    assert np.shares_memory(Corpus(tokens, [0, 3], ["a", "b"]).tokens, tokens)


@pytest.mark.parametrize(("threads", "expected"), [(1, False), (3, True)])
def test_constructors_keep_to_their_threads(tiny_tasks, threads, expected):
    tokens, started = np.arange(5000) % 2, []
    threading.setprofile(lambda *_: started.append(True))
    try:
        assert Corpus(tokens, np.arange(5001), ["a", "b"], threads=threads).vocabulary.counts[0]
        known = Corpus.from_texts(["a b"] * 2000, vocabulary=["a"], threads=threads)
        assert Corpus.concat([known, known], threads=threads).vocabulary.counts.tolist() == [4000]
    finally:
        threading.setprofile(None)
    assert bool(started) == expected


@pytest.mark.parametrize(
    "options",
    [{"to": "absent/corpus.npz"}, {"threads": 0}, {"unit": "word"}, {"names": ["one"]}],
    ids=str,
)
def test_options_are_checked_before_any_text_is_read(options):
    class Unread(list):
        def __iter__(self):
            pytest.fail("the texts were read")

    with pytest.raises((FirthError, FileNotFoundError)):
        Corpus.from_texts(Unread("ab"), **options)


@pytest.mark.parametrize(
    ("options", "words", "idle"),
    [
        ({}, ["Oslo", "oslo", "new york", "é", "e-mail"], "'Oslo', 'new york', 'e-mail'"),
        ({"ngrams": (2, 2), "stopwords": ["of"]}, ["a b", "a", "a of"], "'a', 'a of'"),
        ({"analyzer": "char", "ngrams": (2, 2)}, [" a", "abc", "Ab"], "'abc', 'Ab'"),
        ({"pattern": ".+"}, ["a b", "Oslo"], "'Oslo'"),
    ],
)
def test_a_given_word_that_can_never_match(options, words, idle):
    with pytest.warns(UserWarning, match=f"never gives, so their counts stay 0: {idle}$") as caught:
        Corpus.from_texts(["Oslo"], vocabulary=words, tokenizer=Tokenizer(**options))
    assert caught[0].filename == __file__


def test_pickle():
    corpus = Corpus.from_texts(["a-b c", "c"], tokenizer=Tokenizer(joiners="-"), names=["x", "y"])
    copy = pickle.loads(pickle.dumps(corpus))
    assert contents(copy) == contents(corpus)
    assert (copy.names, copy.tokenizer, copy.vocabulary["a-b"]) == (["x", "y"], corpus.tokenizer, 1)
    assert not copy.tokens.flags.writeable


def test_vocabulary():
    vocabulary = Vocabulary(np.array(["b", "a"]), counts=[3.0, 1])
    assert [type(word) for word in vocabulary] == [str, str]
    assert (vocabulary.counts.tolist(), vocabulary.document_counts) == ([3, 1], None)
    assert vocabulary == Vocabulary(["b", "a"]) != Vocabulary({"b", "a"})
    assert repr(vocabulary) == "<Vocabulary of 2 words: ['b', 'a']>"
    with pytest.raises(KeyError, match="'c' is not in the vocabulary"):
        vocabulary["c"]


@pytest.mark.parametrize(
    ("words", "counts", "error", "message"),
    [
        (["a", "b", "a"], None, ValueError, "holds 'a' 2 times"),
        ("ab", None, TypeError, "not one string"),
        ({"a": 1, "b": 0}, None, TypeError, "not a dict"),
        (["a"], [1, 2], ValueError, "one entry for each"),
        (["a"], [-1], ValueError, "not -1"),
        (["a"], [0.5], ValueError, "not 0.5"),
    ],
)
def test_bad_vocabularies(words, counts, error, message):
    with pytest.raises(error, match=message):
        Vocabulary(words, counts=counts)


def test_the_real_plays(data):
    plays = Corpus.from_files(data / "shakespeare", unit="file", tokenizer=Tokenizer(joiners="'-"))
    known = plays.vocabulary
    words = "romeo salad falstaff forest battle wit fool good sweet action"
    df = [known.document_counts[known[word]] for word in words.split()]
    assert df == [1, 2, 4, 12, 21, 34, 36, 37, 37, 30]
    assert (known.counts[known["romeo"]], known.counts[known["action"]]) == (115, 113)
    four = ["asyoulikeit", "twelfth_night", "julius_caesar", "henryv"]
    bags = [plays.bag_of_words(plays.names.index(name)) for name in four]
    table = [[bag[word] for bag in bags] for word in ["battle", "good", "fool", "wit"]]
    assert table == [[1, 0, 7, 13], [115, 81, 71, 91], [36, 58, 2, 4], [21, 15, 2, 3]]


def test_names_must_have_an_order():
    assert Corpus.from_texts(["a", "b"], names={"y": 1, "x": 2}.keys()).names == ["y", "x"]
    with pytest.raises(TypeError, match="not a set, which has no order"):
        Corpus.from_texts(["a", "b"], names={"x", "y"})


@pytest.mark.parametrize(
    "read",
    [
        lambda **options: Corpus.from_texts(["a"], **options),
        lambda **options: Corpus.from_texts(["a"], vocabulary=["a"], **options),
        lambda **options: Corpus.from_tokens([["a"]], **options),
        lambda **options: Corpus.from_files(__file__, **options),
    ],
)
def test_progress_must_be_a_function(read):
    with pytest.raises(TypeError, match=r"progress must be a function .*, not .bar.$"):
        read(progress="bar")
