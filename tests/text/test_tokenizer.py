import pickle
import re
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import Corpus, FirthError, Tokenizer
from tests import naive_text as naive
from tests.text.helpers import spelled, texts

CLASS_PATTERNS = [
    r"\S+",
    "[a-z]+",
    r"\b\w+\b",
    "[A-Za-z]{3,}",
    r"(?u)\b\w\w+\b",
    r"\b[a-z]{2,}\b",
    r"(?a)\b\w\w*\b",
    "(?i)[A-K]+",
    "[^a:]+",
    r"[]\w'-]+",
]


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
        ({}, "ΟΔΟΣ İz", ["οδος", "iz"]),
        ({}, "İzmir I\u0307zmir izmir", ["izmir"] * 3),
        ({}, "co\xadop\u2060er\u200date\u200e a\u200bb", ["cooperate", "a", "b"]),
        ({}, "ﬁsh ＵＳＢ 𝐛𝐨𝐥𝐝 ｶﾞｽ ﻛﺘﺐ ⼈ 10²", ["fish", "usb", "bold", "ガス", "كتب", "人", "10²"]),
        (
            {},
            "Pythonプログラム Java를 ภาษาGo",
            ["python", "プログラム", "java", "를", "ภาษา", "go"],
        ),
        ({"strip_accents": True}, "Łódź Tromsø Đakovo ılık", ["lodz", "tromso", "dakovo", "ilik"]),
        ({"strip_accents": True}, "كَتَبَ كـتـب שָׁלוֹם за́мок", ["كتب", "كتب", "שלום", "замок"]),
        ({"pattern": "[a-z]+"}, "Paris ﬁsh co\xadop", ["paris", "fish", "coop"]),
        ({"pattern": "[a-z]+(?:-[a-z]+)?"}, "Paris E-Mail", ["paris", "e-mail"]),
        ({"pattern": "[a-z]+", "strip_accents": True}, "Café", ["cafe"]),
        ({"pattern": r"é\w+", "strip_accents": True}, "E\u0301té en", ["ete"]),
        ({"pattern": r"[A-Z]\w+"}, "in Paris", ["paris"]),
        ({"pattern": "[a-z]+", "lowercase": False}, "Paris", ["aris"]),
        ({"pattern": "[０-９]+"}, "１２ 34", ["12"]),
        ({"split": lambda text: text.split("/")}, "New York/ /É", ["new york", "é"]),
        ({"stopwords": "English", "stemmer": "english"}, "The cats didn't run", ["cat", "run"]),
        ({"stopwords": "german", "stemmer": "german"}, "Die Häuser", ["haus"]),
        ({}, "a\ud800b\0c", ["a", "b", "c"]),
        ({"lowercase": False}, "Éa Bb", ["Éa", "Bb"]),
        ({"joiners": "'-"}, "'tis o’er-run a--b c- 漢-d", ["tis", "o'er-run", *"abc漢d"]),
        ({"joiners": "-"}, "o’er", ["o", "er"]),
        ({"strip_accents": True}, "Việt ἄλφα йод पानी が", ["viet", "αλφα", "йод", "पानी", "が"]),
        ({"stopwords": ["The", "a\u0300"]}, "THE fool à", ["fool"]),
        ({"stopwords": ["was"], "stemmer": lambda w: w.rstrip("s")}, "was cats s", ["cat"]),
        ({"pattern": r"(#|@)\w+"}, "#Fun @Me no", ["#fun", "@me"]),
        ({"pattern": r"[^,]*"}, "New\nYork,,Rome", ["new\nyork", "rome"]),
        ({"ngrams": (1, 2), "stopwords": ["x"]}, "a x b c", ["a", "b", "c", "b c"]),
        (
            {},
            "_very_ _ new_york __init__ _a_'s é_",
            ["very", "new_york", "__init__", "a", "s", "é"],
        ),
        ({"ngrams": (3, 255)}, "a b c", ["a b c"]),
        ({"analyzer": "char", "ngrams": (3, 3)}, "É,  b", [" é ", "é b", " b "]),
        ({"analyzer": "char"}, "...", []),
    ],
)
def test_rules(options, text, expected):
    tokenizer = Tokenizer(**options)
    assert tokenizer(text) == expected
    [tokens] = spelled(Corpus.from_texts([text], tokenizer=tokenizer))
    assert list(filter(None, tokens)) == expected


@given(texts, st.sampled_from(["", "'-", "’·", "_\0"]), st.booleans(), st.booleans())
def test_agrees_with_naive(text, joiners, lowercase, strip_accents):
    options = {"joiners": joiners, "lowercase": lowercase, "strip_accents": strip_accents}
    assert Tokenizer(**options)(text) == naive.features(text, **options)


@given(texts, st.sampled_from(CLASS_PATTERNS), st.booleans())
def test_a_class_of_characters_finds_what_re_does(any_blocks, text, pattern, keep_positions):
    text = text.replace("\ud800", "")
    tokenizer, twin = (Tokenizer(pattern=p, stopwords=["the"]) for p in (pattern, f"{pattern}(?:)"))
    assert tokenizer.steps.runs is not None
    assert twin.steps.runs is None
    corpus, expected = (
        Corpus.from_texts([text, "", text], tokenizer=t, keep_positions=keep_positions)
        for t in (tokenizer, twin)
    )
    assert spelled(corpus) == spelled(expected)


@pytest.mark.parametrize(
    "options",
    [{}, {"pattern": "[a-z]{2,}"}, {"pattern": "[a-z]+|!"}, {"split": str.split}],
    ids=str,
)
def test_tokens_are_found_again_as_they_were_written(options):
    text, analyzer = "The ﬁsh\n  Co\xadop fish", Tokenizer(**options).steps
    assert [text[slice(*span)] for span in analyzer.spans(text)] == text.split()
    assert analyzer.spans("\xad ") == ([(0, 1)] if "split" in options else [])


@given(st.text())
def test_any_text_agrees_with_naive(text):
    assert Tokenizer()(text) == naive.features(text)


def test_tokens_end_anywhere_in_a_vector():
    for size in range(1, 200):
        assert spelled(Corpus.from_texts(["x" * size])) == [["x" * size]]
        assert spelled(Corpus.from_texts([" " * size + "xé y"])) == [["xé", "y"]]


def test_every_assigned_character():
    characters = map(chr, range(sys.maxunicode + 1))
    known = [c for c in characters if unicodedata.category(c) not in ("Cn", "Co")]
    text = "".join(f"x{c}x {c} " for c in known[:14_000] + known[14_000::23])
    tokenizer, expected = Tokenizer(lowercase=False), naive.features(text, lowercase=False)
    assert tokenizer(text) == expected
    assert spelled(Corpus.from_texts([text], tokenizer=tokenizer)) == [expected]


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
        ({"stopwords": "the"}, ValueError, r"languages .*english.* write \['the'\]"),
        ({"stopwords": [1]}, TypeError, "position 0 holds 1"),
        ({"stemmer": "elvish"}, ValueError, "stemmer must be a function or one of .*german"),
        ({"stemmer": 3}, TypeError, "stemmer must be a language or a function"),
        ({"split": "jieba"}, TypeError, "split must be a function"),
        ({"split": str.split, "pattern": "."}, ValueError, "pattern has no effect with split"),
        ({"pattern": "a{99999999999}"}, ValueError, "not a regular expression"),
        ({"ngrams": (1, 10**6)}, ValueError, "ngrams must be at most 255"),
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
    with pytest.raises(error, match=message) as raised:
        Tokenizer(**options)
    assert isinstance(raised.value, FirthError)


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


def test_threads_share_a_scanner_that_is_still_meeting_characters():
    tokenizer = Tokenizer(joiners="-§")  # which no other test has filled in
    documents = [f"a-{chr(code)}" for code in range(0x100, 0x3000, 37)]

    def read(text):
        return spelled(Corpus.from_texts([text], tokenizer=tokenizer))[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, documents)) == [
            naive.features(t, joiners="-") for t in documents
        ]
