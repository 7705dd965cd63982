import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import Concordance, Corpus, Tokenizer
from tests import naive_study as naive

words = st.sampled_from(["a", "b", "c", "é"])
documents = st.lists(st.lists(words, max_size=8), min_size=1, max_size=4)
BANKS = ["The Bank of England, rich.", "A bank in England; bank Zzz England", "bank England"]


@given(documents, st.lists(words, min_size=1, max_size=3), st.integers(0, 3))
def test_lines_are_the_naive_ones(tiny_tasks, documents, phrase, window):
    expected, texts = naive.lines(documents, phrase, window), list(map(" ".join, documents))
    for corpus in (
        Corpus.from_tokens(documents),
        Corpus.from_texts(texts),
        Corpus.from_texts(texts, keep_text=True),
        Corpus.from_texts(texts, keep_text=True, tokenizer=Tokenizer(split=str.split)),
    ):
        assert corpus.concordance(" ".join(phrase), window, threads=2) == expected
        assert corpus.concordance(phrase, window, match="glob") == expected


@given(st.lists(st.text("aAbé’ ,.\n中", max_size=20), min_size=1, max_size=3), st.integers(0, 3))
def test_the_text_is_shown_alike_whatever_was_left_out(texts, window):
    options = {"tokenizer": Tokenizer(stopwords=["b"]), "keep_text": True}
    whole = Corpus.from_texts(texts, keep_text=True)
    expected = whole.concordance("a", window)
    assert all(line.word in "aA" for line in expected)
    for corpus in (
        Corpus.from_texts(texts, **options),
        Corpus.from_texts(texts, **options, keep_positions=True),
        Corpus.from_texts(texts, vocabulary=["a"], keep_text=True),
    ):
        assert corpus.concordance("a", window) == expected


def test_lines_keep_case_and_punctuation():
    corpus = Corpus.from_texts(["“O, LOVE!\nBe moderate;\tallay thy ecstasy.”"], keep_text=True)
    assert corpus.concordance("love", 2) == [(0, "“O,", "LOVE", "! Be moderate")]
    assert corpus.concordance("thy ecstasy", 1) == [(0, "allay", "thy ecstasy", ".”")]
    merged = corpus.merge_phrases(["be moderate"])
    assert merged.concordance("Be moderate", 1) == [(0, "LOVE!", "Be moderate", "; allay")]


def test_a_stem_finds_its_forms():
    stems = Tokenizer(stemmer=lambda word: word[:3])
    corpus = Corpus.from_texts(["Loving, she loved"], tokenizer=stems, keep_text=True)
    assert [line.word for line in corpus.concordance("loves")] == ["Loving", "loved"]


@pytest.mark.filterwarnings("ignore:.*a stop word matches any")
@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("pruning_gaps", [False, True])
def test_a_phrase_with_a_stop_word_is_found(gaps, pruning_gaps):
    options = {"tokenizer": Tokenizer(stopwords=["of", "in", "the"]), "keep_positions": gaps}

    def rows(**more):
        corpus = Corpus.from_texts(BANKS, **options, **more)
        corpus = corpus.prune(min_count=2, keep_positions=pruning_gaps)
        return [line.name for line in corpus.concordance("the bank of england")]

    assert rows()[0] == 0
    assert rows(keep_text=True) == [0]
    if pruning_gaps and not gaps:  # the pruned word is no stop word
        assert rows() == [0, 1, 2]


def test_patterns_fit_whole_words():
    corpus = Corpus.from_texts(["Love, my lover, my glove; I loved"], keep_text=True)

    def found(query, match):
        return [line.word for line in corpus.concordance(query, match=match)]

    assert found("LOV*", "glob") == ["Love", "lover", "loved"]
    assert found("my *", "glob") == ["my lover", "my glove"]
    assert found(r"g?love\S?", "regex") == ["Love", "lover", "glove", "loved"]
    assert found("ove", "regex") == found("", "glob") == []


def test_lines_sort_by_the_nearest_words():
    corpus = Corpus.from_texts(["a Z, x b", "z b x “C", "x a"], keep_text=True)
    assert [line.name for line in corpus.concordance("x", sort="left")] == [2, 1, 0]
    assert [line.name for line in corpus.concordance("x", sort="right")] == [2, 0, 1]


def test_a_slice_is_still_a_table_and_text_stays_text():
    lines = Corpus.from_texts(["<b> x \x1b[2J", "x"], keep_text=True).concordance("x")[:1]
    assert isinstance(lines, Concordance)
    assert "\x1b" not in str(lines)
    assert "&lt;b&gt;" in lines._repr_html_()
    pytest.importorskip("pandas")
    assert list(lines[:0].to_pandas()) == ["name", "left", "word", "right"]


def test_signs_get_a_message():
    corpus = Corpus.from_texts(["love or woman"])
    for query in ("lov*", "wom?n", "love|woman"):
        with pytest.raises(ValueError, match="for a pattern, use match='glob'"):
            corpus.concordance(query)
    with pytest.warns(UserWarning, match=re.escape("the '?' in 'woman?' is ignored")):
        assert len(corpus.concordance("woman?")) == 1
    with pytest.raises(ValueError, match=re.escape("'lov(' is not a regular expression")):
        corpus.concordance("lov(", match="regex")
    assert len(Corpus.from_tokens([["a*", "b"]]).concordance("a* b")) == 1


PHRASES = [
    "A well-known, well kept inn",
    "Don't go; I don't",
    "北京大学在北京",
    "Happy days, happily",
]


@pytest.mark.parametrize(
    ("options", "query", "match", "found"),
    [
        ({}, "well-*", "glob", ["well-known", "well kept"]),
        ({"joiners": "-"}, "well-*", "glob", ["well-known"]),
        ({}, "don't *", "glob", ["Don't go"]),
        ({}, "don't .+", "regex", ["Don't go"]),
        ({}, "北京*", "glob", ["北京", "北京"]),
        ({}, "北京?", "glob", ["北京大"]),
        ({"stemmer": "english"}, "happy *", "glob", ["Happy days"]),
        ({"stemmer": "english"}, "happy*", "glob", ["Happy"]),
        ({"stopwords": ["a", "i"]}, "go *", "glob", ["go; I"]),
        ({"stopwords": ["a", "i"]}, "a wel?", "glob", ["A well"]),
        ({"stopwords": ["a", "i"]}, "i wel?", "glob", []),
        ({"stopwords": ["a", "i"]}, "I", "exact", ["I"]),
    ],
)
def test_a_pattern_is_read_as_the_text_was(options, query, match, found):
    corpus = Corpus.from_texts(PHRASES, tokenizer=Tokenizer(**options), keep_text=True)
    assert [line.word for line in corpus.concordance(query, match=match)] == found


@pytest.mark.parametrize(
    ("options", "query", "match", "cause"),
    [
        ({}, r"well\skept", "regex", "white space"),
        ({}, r"well-\w+", "regex", "the tokenizer cuts 'well-'"),
        ({"stemmer": "english"}, "*ays", "glob", "only the stems"),
        ({"stopwords": ["don", "t"]}, "don't *", "glob", "only stop words"),
    ],
)
def test_a_pattern_that_can_fit_no_token_is_refused(options, query, match, cause):
    with pytest.raises(ValueError, match=cause):
        Corpus.from_texts(PHRASES, tokenizer=Tokenizer(**options)).concordance(query, match=match)
