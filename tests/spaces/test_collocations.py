import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import Corpus, Tokenizer, collocations
from tests import naive_spaces as naive

documents = st.lists(st.lists(st.sampled_from("aabcde"), max_size=15), max_size=5)


@pytest.mark.parametrize("measure", naive.MEASURES)
@given(texts=documents, span=st.integers(1, 4), min_count=st.integers(0, 3))
def test_scores_agree_with_the_formulas(measure, texts, span, min_count):
    corpus = Corpus.from_tokens(texts)
    found = collocations(corpus, span=span, measure=measure, min_count=min_count)
    expected = naive.collocations(texts, span, measure, min_count)
    assert len(found) == len(expected)
    for first, second, count, score in found:
        assert (count, score) == pytest.approx(expected[first, second], abs=1e-9)
    ids = corpus.vocabulary
    assert found == sorted(found, key=lambda pair: (-pair.score, ids[pair[0]], ids[pair[1]]))
    assert collocations(corpus, span=span, measure=measure, min_count=min_count, k=3) == found[:3]


def test_a_gap_parts_words_and_counts_as_a_token():
    tokenizer = Tokenizer(stopwords=["of"])
    corpus = Corpus.from_texts(["king of spain new york"], tokenizer=tokenizer)
    pmi = pytest.approx(math.log2(5))
    assert collocations(corpus, min_count=1) == [("new", "york", 1, pmi), ("spain", "new", 1, pmi)]


@pytest.mark.parametrize("span", [1, 3])
def test_the_plays_agree_with_nltk(data, span):
    nltk = pytest.importorskip("nltk.collocations")
    plays = [data / "shakespeare" / f"{play}.txt" for play in ("hamlet", "henryv", "cymbeline")]
    tokens = Tokenizer()(" ".join(play.read_text("utf-8") for play in plays))
    finder = nltk.BigramCollocationFinder.from_words(tokens, window_size=span + 1)
    finder.apply_freq_filter(5)
    peer = nltk.BigramAssocMeasures
    for measure, function in {"pmi": peer.pmi, "t": peer.student_t, "dice": peer.dice}.items():
        found = collocations(Corpus.from_tokens([tokens]), span=span, measure=measure)
        scores = {(first, second): score for first, second, _, score in found}
        assert scores == pytest.approx(dict(finder.score_ngrams(function)))


@pytest.mark.parametrize("span", [1, 3])
def test_llr_and_chi2_are_about_span_times_those_of_nltk(span):
    nltk = pytest.importorskip("nltk.collocations")
    tokens = [f"w{rank}" for rank in np.random.default_rng(0).zipf(1.3, 20_000) % 200]
    tokens[::50], tokens[1::50] = ["new"] * 400, ["york"] * 400
    finder = nltk.BigramCollocationFinder.from_words(tokens, window_size=span + 1)
    peer = nltk.BigramAssocMeasures
    for measure, function in {"llr": peer.likelihood_ratio, "chi2": peer.chi_sq}.items():
        best = collocations(Corpus.from_tokens([tokens]), span=span, measure=measure)[0]
        theirs = finder.score_ngram(function, "new", "york")
        assert best.score / theirs == pytest.approx(span, abs=0.05)


@pytest.mark.parametrize("options", [{"span": 0}, {"measure": "x"}, {"min_count": -1}, {"k": 0}])
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        collocations(Corpus.from_texts(["a b"]), **options)
