"""`changes` and `changed_contexts`."""

import numpy as np
import pytest
from scipy.stats import chi2_contingency, spearmanr

import firth
from firth import Corpus, Tokenizer, WordSpace

N_WORDS = 150


def documents(n, seed):
    """Sample a Markov chain, in which Zipfian words each have their own successors."""
    chain = np.random.default_rng(0).gamma(0.1, size=(N_WORDS, N_WORDS)) / np.arange(3, N_WORDS + 3)
    chain, random = np.cumsum(chain, axis=1), np.random.default_rng(seed)
    ids = [random.integers(N_WORDS, size=n)]
    for _ in range(199):
        ids.append((chain[ids[-1]] < random.random((n, 1)) * chain[ids[-1], -1:]).sum(axis=1))
    return [[f"w{word}" for word in row] for row in np.array(ids).T]


@pytest.fixture(scope="module")
def halves():
    return Corpus.from_tokens(documents(70, 1)), Corpus.from_tokens(documents(50, 2))


def test_planted_changes_come_first():
    swapped = {"w30": "w40", "w40": "w30"}
    after = [[swapped.get(word, word) for word in words] for words in documents(50, 2)]
    found = firth.changes(Corpus.from_tokens(documents(70, 1)), Corpus.from_tokens(after), k=2)
    assert {row.word for row in found} == set(swapped)
    assert found[1].score > 6


def test_on_a_random_split_the_score_does_not_follow_frequency(halves):
    _, scores, similarities, _, before, after = map(
        np.array, zip(*firth.changes(*halves), strict=True)
    )
    assert spearmanr(similarities, before + after).statistic > 0.4
    assert abs(spearmanr(scores, before + after).statistic) < 0.25
    assert abs(scores.mean()) < 0.5 < scores.std() < 1.5


def test_a_word_that_only_became_rare_has_not_changed():
    before, after = documents(300, 1), documents(300, 2)
    pieces = [  # each word with its neighbours, so that some can go and leave the rest alone
        [words[at - 2 : at + 3] for words in side for at in range(2, 198, 5)]
        for side in (before, after)
    ]
    kept = [piece for row, piece in enumerate(pieces[1]) if "w0" not in piece or row % 40 == 0]
    found = firth.changes(Corpus.from_tokens(pieces[0]), Corpus.from_tokens(kept), permutations=20)
    [row] = [row for row in found if row.word == "w0"]
    assert row.before > 20 * row.after
    assert abs(row.score) < 3


@pytest.mark.parametrize("window", [3, (0, 1)])
def test_the_similarity_is_that_of_two_fitted_spaces(halves, window):
    shared = Corpus.concat(halves).prune(min_count=40).vocabulary
    first, second = (
        WordSpace.fit(half, window=window, decay="flat", vocabulary=shared) for half in halves
    )
    found = firth.changes(*halves, window=window, min_count=40, permutations=2)
    counts = dict(
        zip(shared, zip(*(s.vocabulary.counts for s in (first, second)), strict=True), strict=True)
    )
    assert {row.word: row[4:] for row in found} == {w: n for w, n in counts.items() if min(n) >= 40}
    for row in found:
        expected = firth.cosine(first.vector(row.word), second.vector(row.word))
        assert row.similarity == pytest.approx(expected, abs=1e-5)


def test_only_the_seed_changes_the_result(halves):
    one, two, other = (
        firth.changes(*halves, permutations=3, **options)
        for options in ({"threads": 1}, {"threads": 2}, {"seed": 1})
    )
    assert one == two != other


def test_equal_documents_score_nothing():
    corpus = Corpus.from_texts(["a b c a"] * 4)
    assert [row.score for row in firth.changes(corpus, corpus, min_count=1)] == pytest.approx(
        [0] * 3, abs=1e-3
    )


def test_contexts_are_gained_and_lost():
    old = Corpus.from_texts(["grey mouse ran", "a b c d e f"] * 6)
    new = Corpus.from_texts(["click mouse", "grey mouse", "click mouse", "a b c d"] * 4)
    found = firth.changed_contexts(old, new, "Mouse", window=1)
    assert [row[:3] for row in found] == [("click", 0, 8), ("grey", 6, 4), ("ran", 6, 0)]
    g2 = chi2_contingency([[0, 8], [12, 4]], False, "log-likelihood")[0]
    assert found[0].score == pytest.approx(g2)
    assert found[-1].score < 0
    with pytest.raises(KeyError, match="'ran' does not occur in after"):
        firth.changed_contexts(old, new, "ran")


def test_mistakes_are_named(halves):
    with pytest.raises(ValueError, match="after needs two or more documents"):
        firth.changes(halves[0], halves[1].select([0]))
    with pytest.raises(ValueError, match="no word occurs min_count=9999 times in each"):
        firth.changes(*halves, min_count=9999)
    with pytest.raises(ValueError, match="permutations must be at least 2"):
        firth.changes(*halves, permutations=1)
    stemmed = Corpus.from_texts(["dogs"] * 2, tokenizer=Tokenizer(stemmer="english"))
    with pytest.raises(ValueError, match="must share a tokenizer"):
        firth.changes(stemmed, Corpus.from_texts(["dogs"] * 2))
