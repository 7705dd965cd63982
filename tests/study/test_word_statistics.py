"""Frequencies, keyness and collocates."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, ttest_ind

import firth
from firth import Corpus, Tokenizer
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


several = documents.filter(lambda documents: sum(map(bool, documents)) > 1)


@pytest.mark.filterwarnings("ignore::RuntimeWarning:scipy")
@given(several, several)
def test_welch_is_scipys_test_on_relative_frequencies(ours, theirs):
    corpora = map(Corpus.from_tokens, (ours, theirs))
    for row in firth.keyness(*corpora, measure="welch", min_count=1):
        rates = [[d.count(row.word) / len(d) for d in side if d] for side in (ours, theirs)]
        if all(len(set(side)) == 1 for side in rates):
            gap = rates[0][0] - rates[1][0]
            assert row.score == (gap and math.copysign(math.inf, gap))
        else:
            assert row.score == approx(ttest_ind(*rates, equal_var=False).statistic, abs=1e-9)


def test_on_a_random_split_of_bursty_documents_only_welch_finds_no_keywords():
    random = np.random.default_rng(0)
    counts = random.poisson(random.gamma(0.3, 10, (80, 200)))
    corpus = Corpus.from_tokens([np.repeat(np.arange(200), row).astype(str) for row in counts])
    halves = corpus.select(range(40)), corpus.select(range(40, 80))
    assert sum(abs(row.score) > 15.13 for row in firth.keyness(*halves)) > 20  # p < 0.0001
    assert max(abs(row.score) for row in firth.keyness(*halves, measure="welch")) < 3.89


def test_a_frequency_list_counts_as_its_text_would():
    tokenizer = Tokenizer(stemmer="english")
    target = Corpus.from_texts(["The dogs don't bark", "dogs"], tokenizer=tokenizer)
    listed = {"The": 2, "the": 3.0, "dog": 1, "Dogs": 2, "don't": 1, "cats": 4}
    text = " ".join(f"{word} " * int(count) for word, count in listed.items())
    reference = Corpus.from_texts([text], tokenizer=tokenizer)
    found, expected = (firth.keyness(target, each, min_count=1) for each in (listed, reference))
    assert sorted(found) == sorted(expected)
    with pytest.raises(ValueError, match="needs documents, and a frequency list has none"):
        firth.keyness(target, listed, measure="welch")
    with pytest.raises(TypeError, match=r"the count of 'dog' must be an integer, not 0\.5"):
        firth.keyness(target, {"dog": 0.5})


def test_a_list_of_single_words_has_no_count_of_a_phrase():
    merged = Corpus.from_texts(["new york is new"]).merge_phrases(["new york"])
    bigrams = Corpus.from_texts(["new york is new"], tokenizer=Tokenizer(ngrams=(2, 2)))
    for target, word in ((merged, "new_york"), (bigrams, "new york")):
        with pytest.raises(ValueError, match="only single words"):
            firth.keyness(target, {"new": 5, "york": 3})
        assert (word, 1, 5) in [row[:3] for row in firth.keyness(target, {"New York": 5})]


def test_keyness_reports_no_false_zero_for_a_pruned_word():
    pruned = Corpus.from_texts(["a a b"]).prune(min_count=2)
    with pytest.warns(firth.InputWarning, match="left out 2 words .* 'b', 'c'"):
        found = firth.keyness(pruned, Corpus.from_texts(["a b b c"]), min_count=1)
    assert [row[:3] for row in found] == [("a", 2, 1)]


def test_keyness_refuses_corpora_split_by_different_rules():
    stemmed = Corpus.from_texts(["dogs"], tokenizer=Tokenizer(stemmer="english"))
    with pytest.raises(ValueError, match="must share a tokenizer"):
        firth.keyness(stemmed, Corpus.from_texts(["dogs"]))


@given(documents)
def test_collocates_in_whole_documents(documents):
    corpus, near = Corpus.from_tokens(documents), naive.near(documents, "a", 8, 8)
    found = firth.collocates(corpus, "a", window=None, measure="llr", min_count=2)
    assert {row.word: row.count for row in found} == {w: n for w, n in near.items() if n >= 2}
    options = {"window": None, "measure": "llr", "min_count": 2, "among": ["B", "c", "unknown"]}
    assert firth.collocates(corpus, "a", **options) == [row for row in found if row.word in "bc"]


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


def test_numbers_from_a_file_order_the_rates_as_numbers():
    corpus = Corpus.from_texts(["a"] * 4, labels={"chapter": ["10", None, "9", "100"]})
    assert list(corpus.frequencies(by="chapter").rows) == ["9", "10", "100", None]
