import pickle
import re
import sys
import unicodedata
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import Corpus, Tokenizer
from firth.kernels.text import scanner as kernels
from firth.text.encode import scanning
from tests import naive_text as naive
from tests.text.helpers import spelled, texts


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        ({}, "किताब पानी น้ำ", ["किताब", "पानी", "น้ำ"]),
        ({}, "a b", ["a", "b"]),
        ({}, "", []),
        ({}, "snake_case 3.14 x²", ["snake_case", "3", "14", "x²"]),
        ({}, "abc漢字かなカナ", ["abc", "漢", "字", "か", "な", "カナ"]),
        ({}, "か\u3099 Cafe\u0301 \u0301x", ["が", "café", "x"]),
        ({}, "می\u200cخواهم", ["می\u200cخواهم"]),
        ({}, "ΟΔΟΣ İz", ["οδος", "i\u0307z"]),
        ({}, "a\ud800b\0c", ["a", "b", "c"]),
        ({"lowercase": False}, "Éa Bb", ["Éa", "Bb"]),
        ({"joiners": "'-"}, "'tis o’er-run a--b c- 漢-d", ["tis", "o'er-run", *"abc漢d"]),
        ({"joiners": "-"}, "o’er", ["o", "er"]),
        ({"strip_accents": True}, "Việt ἄλφα йод पानी が", ["viet", "αλφα", "йод", "पानी", "が"]),
        ({"stopwords": ["The", "a\u0300"]}, "THE fool à", ["fool"]),
        ({"stopwords": ["was"], "stemmer": lambda w: w.rstrip("s")}, "was cats s", ["cat"]),
        ({"pattern": r"(#|@)\w+"}, "#Fun @Me no", ["#fun", "@me"]),
        ({"pattern": r"[^,]*"}, "New\nYork,,Rome", ["new\nyork", "rome"]),
        ({"ngrams": (1, 2), "stopwords": ["x"]}, "a x b c", ["a", "b", "c", "a b", "b c"]),
        ({"ngrams": (3, 10**9)}, "a b c", ["a b c"]),
        ({"analyzer": "char", "ngrams": (3, 3)}, "É,  b", [" é ", "é b", " b "]),
        ({"analyzer": "char"}, "...", []),
    ],
)
def test_rules(options, text, expected):
    tokenizer = Tokenizer(**options)
    assert tokenizer(text) == expected
    assert spelled(Corpus.from_texts([text], tokenizer=tokenizer)) == [expected]


@given(texts, st.sampled_from(["", "'-", "’·", "_\0"]), st.booleans(), st.booleans())
def test_agrees_with_naive(text, joiners, lowercase, strip_accents):
    options = {"joiners": joiners, "lowercase": lowercase, "strip_accents": strip_accents}
    assert Tokenizer(**options)(text) == naive.features(text, **options)


@given(st.text())
def test_any_text_agrees_with_naive(text):
    assert Tokenizer()(text) == naive.features(text)


def test_tokens_end_anywhere_in_a_vector():
    for size in range(1, 200):
        assert Tokenizer()("x" * size) == ["x" * size]
        assert Tokenizer()(" " * size + "xé y") == ["xé", "y"]


def test_every_assigned_character():
    characters = map(chr, range(sys.maxunicode + 1))
    known = [c for c in characters if unicodedata.category(c) not in ("Cn", "Co")]
    text = "".join(f"x{c}x {c} " for c in known[:14_000] + known[14_000::23])
    assert Tokenizer(lowercase=False)(text) == naive.features(text, lowercase=False)


def test_ten_scripts_in_either_normal_form(data):
    paths = sorted((data / "scripts").iterdir())
    documents = [path.read_text("utf-8") for path in paths]
    expected = [naive.features(text) for text in documents]
    assert len(expected) == 10
    assert spelled(Corpus.from_files(data / "scripts")) == expected
    decomposed = (unicodedata.normalize("NFD", text) for text in documents)
    assert spelled(Corpus.from_texts(decomposed)) == expected


def test_is_a_value():
    tokenizer = Tokenizer(joiners="-", stopwords=iter(["b", "a"]), ngrams=[1, 2])
    tokenizer("fills its caches")
    twin = Tokenizer(joiners="-", stopwords={"a", "b"}, ngrams=(1, 2))
    assert pickle.loads(pickle.dumps(tokenizer)) == twin != Tokenizer()
    assert hash(tokenizer) == hash(twin)
    assert repr(tokenizer) == "Tokenizer(joiners='-', stopwords=['a', 'b'], ngrams=(1, 2))"
    with pytest.raises(AttributeError):
        tokenizer.lowercase = False


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"stopwords": "english"}, TypeError, "stopwords must be a list of strings, not one"),
        ({"stopwords": [1]}, TypeError, "position 0 holds 1"),
        ({"stemmer": "porter"}, TypeError, "stemmer must be a function"),
        ({"lowercase": "no"}, TypeError, "lowercase must be True or False"),
        ({"joiners": ["-"]}, TypeError, "joiners must be one string"),
        ({"joiners": "- "}, ValueError, "white space"),
        ({"joiners": "-", "pattern": "."}, ValueError, "no effect"),
        ({"pattern": "("}, ValueError, "not a regular expression"),
        ({"pattern": re.compile(".")}, TypeError, "pattern must be a string"),
        ({"analyzer": "char_wb"}, ValueError, "analyzer must be one of"),
        ({"ngrams": 2}, TypeError, "ngrams must be a pair"),
        ({"ngrams": (0, 1)}, ValueError, "at least 1"),
        ({"ngrams": (3, 2)}, ValueError, "at least 3"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        Tokenizer(**options)


def test_bad_text_and_bad_stems():
    with pytest.raises(TypeError, match="text must be a string, not bytes"):
        Tokenizer()(b"a")
    with pytest.raises(TypeError, match="gave None for 'a'"):
        Corpus.from_texts(["a"], tokenizer=Tokenizer(stemmer={}.get))


def test_a_subclass_cannot_split_in_its_own_way():
    class Plain(Tokenizer):
        pass

    class Own(Tokenizer):
        def __call__(self, text):
            return text.split()

    assert Corpus.from_texts(["a-b"], tokenizer=Plain()).vocabulary.words == ["a", "b"]
    with pytest.raises(TypeError, match=r"Own, a subclass that overrides __call__.*from_tokens"):
        Corpus.from_texts(["a-b"], tokenizer=Own())


def test_another_thread_may_classify_a_character_just_after_it_is_read(monkeypatch):
    scanner, read = scanning.Scanner(partial(scanning.class_of, joiners="-")), kernels._read

    def read_and_be_overtaken(*arguments):
        kind, following = read(*arguments)
        if kind == kernels.UNCLASSIFIED:
            scanner._fill(ord("é") // kernels.PAGE)
        return kind, following

    monkeypatch.setattr(scanning, "scan", kernels.scan.function)
    monkeypatch.setattr(kernels, "_plain_run", lambda *_: (0, 0))
    monkeypatch.setattr(kernels, "_read", read_and_be_overtaken)
    tokens, _ = scanner.split(bytearray("a-é".encode() + scanning.PADDING), lowercase=False)
    assert tokens.edges.tolist() == [0, 4]
