"""Frequencies, keyness and collocates."""

import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

import firth
from firth import Corpus
from tests import naive_spaces
from tests import naive_study as naive

approx = pytest.approx
documents = st.lists(st.lists(st.sampled_from("abcd"), max_size=8), min_size=1, max_size=4)
some_words = documents.filter(any)


@given(documents)
def test_frequencies_are_the_naive_ones(documents):
    counts = Counter(word for words in documents for word in words)
    found = Corpus.from_tokens(documents, vocabulary=list("dcbax")).frequencies()
    assert [row.count for row in found] == sorted(counts.values(), reverse=True)
    for word, count, per_million, holders, dispersion in found:
        assert (count, holders) == (counts[word], sum(word in words for words in documents))
        assert per_million == approx(count / counts.total() * 1e6)
        assert dispersion == approx(naive.dispersion(documents, word), abs=1e-12)


@pytest.mark.parametrize(
    ("sizes", "counts", "dp"),
    [
        ((9, 9, 9), (3, 3, 3), 0),
        ((9, 9, 9), (9, 0, 0), 2 / 3),
        ((100, 100, 9800), (98, 1, 1), 0.97),
    ],
)
def test_dispersion_worked_by_hand(sizes, counts, dp):
    parts = [
        ["a"] * count + ["x"] * (size - count) for size, count in zip(sizes, counts, strict=True)
    ]
    assert Corpus.from_tokens(parts).frequencies()[1].dispersion == approx(dp)


@given(some_words, some_words)
def test_keyness_is_scipys_test_with_a_sign(ours, theirs):
    first, second = (Counter(w for words in side for w in words) for side in (ours, theirs))
    found = firth.keyness(Corpus.from_tokens(ours), Corpus.from_tokens(theirs), min_count=2)
    assert {row.word for row in found} == {w for w, n in (first + second).items() if n >= 2}
    assert [row.score for row in found] == sorted((row.score for row in found), reverse=True)
    for word, a, b, score, log_ratio in found:
        table = [[a, b], [first.total() - a, second.total() - b]]
        g2 = chi2_contingency(table, False, "log-likelihood")[0] if any(table[1]) else 0
        assert (a, b) == (first[word], second[word])
        assert score == approx(math.copysign(g2, a * second.total() - b * first.total()), abs=1e-6)
        rates = (a or 0.5) / first.total(), (b or 0.5) / second.total()
        assert log_ratio == approx(math.log2(rates[0] / rates[1]))


def test_keyness_is_nltks_likelihood_ratio():
    measures = pytest.importorskip("nltk.metrics").BigramAssocMeasures
    corpus = Corpus.from_tokens([["wit"] * 30 + ["x"] * 970, ["wit"] * 20 + ["x"] * 1980])
    best = firth.keyness(corpus.select([0]), corpus.select([1]), k=1)
    assert best == [
        (
            "wit",
            30,
            20,
            approx(measures.likelihood_ratio(30, (50, 1000), 3000)),
            approx(math.log2(3)),
        )
    ]


@given(documents, st.integers(0, 3), st.integers(1, 3), st.sampled_from(naive_spaces.MEASURES))
def test_collocates_are_the_naive_ones(documents, left, right, measure):
    documents = [*documents, list("xxxx")]  # longer than the window
    near, counts = naive.near(documents, "a", left, right), Counter(sum(documents, []))  # noqa: RUF017
    corpus, span = Corpus.from_tokens(documents), left + right
    found = firth.collocates(corpus, "a", window=(left, right), measure=measure, min_count=1)
    assert {row.word: row.count for row in found} == near
    for word, count, expected, score in found:
        assert expected == approx(near.total() * counts[word] / counts.total())
        table = count, near.total(), counts[word] * span, counts.total() * span
        if "dice" in measure:
            table = min(count, (counts["a"] + counts[word]) / 2), counts["a"], counts[word], 1
        assert score == approx(naive_spaces.score(measure, *table), abs=1e-6)


def test_words_that_avoid_love_come_last(data):
    corpus = Corpus.from_files(data / "shakespeare")
    unsigned, signed = (firth.collocates(corpus, "love", measure=m) for m in ("llr", "signed_llr"))
    assert any(row.count < row.expected for row in unsigned[:50])
    assert all(row.count > row.expected for row in signed[:50])
    assert signed[-1].word == "the"


def test_results_convert_with_their_columns():
    pytest.importorskip("pandas")
    corpus = Corpus.from_texts(["a b"])
    assert corpus.frequencies()[1:].to_pandas().to_dict("records") == [
        {"word": "b", "count": 1, "per_million": 5e5, "documents": 1, "dispersion": 0}
    ]
    assert list(firth.collocates(corpus, "x").to_pandas()) == ["word", "count", "expected", "score"]


def test_mistakes_are_named():
    corpus = Corpus.from_texts(["a b", ""])
    with pytest.raises(ValueError, match="reference holds no words"):
        firth.keyness(corpus, corpus.select([1]))
    with pytest.raises(TypeError, match="target must be a Corpus"):
        firth.keyness(["a"], corpus)
    with pytest.raises(ValueError, match="measure must be one of"):
        firth.collocates(corpus, "a", measure="g2")
    with pytest.raises(ValueError, match="must reach at least one word"):
        firth.collocates(corpus, "a", window=(0, 0))
