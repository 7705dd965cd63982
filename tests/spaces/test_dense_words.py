"""What `reduce` adds to the plain SVD: discounting, smoothing, subwords and positional contexts."""

import math
import pickle
from collections import Counter
from functools import partial
from pydoc_data.topics import topics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import firth
from firth import Corpus, Vocabulary, WordSpace
from firth.engine.count.subsampling import as_if_subsampled
from firth.engine.svd.projection import project
from tests import naive_spaces as naive


@pytest.fixture(scope="module")
def corpus():
    return Corpus.from_texts(topics.values())


@pytest.fixture(scope="module")
def manual(corpus):
    return WordSpace.fit(corpus, max_size=200)


def unit(rows):
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def spelled(words, vectors, word):
    """Follow the formula of docs/quality.md, one n-gram at a time."""

    def ngrams(word):
        marked = (None, *word, None)
        return {marked[at : at + n] for n in (4, 5, 6) for at in range(len(marked) - n + 1)}

    sizes = Counter(ngram for known in words for ngram in ngrams(known))
    idf = {ngram: math.log(len(words) / n) for ngram, n in sizes.items() if 1 < n < len(words)}
    table = unit(np.array([[idf[g] * (g in ngrams(w)) for g in idf] for w in [*words, word]]))
    means = table[:-1].T @ unit(vectors) / table[:-1].sum(axis=0)[:, None]
    return unit(table[-1] @ means)


@given(st.lists(st.text("ab 😀", max_size=7), min_size=3, max_size=8, unique=True))
def test_subwords_follow_their_formula(words):
    *known, unknown = words
    counts = np.arange(len(known)) * 50
    table = np.random.default_rng(0).normal(size=(len(known), 3))
    space = WordSpace(table, Vocabulary(known, counts=counts))
    plain, smoothed = space.reduce(2).vectors, space.reduce(2, subwords=True)
    spellings = np.array([spelled(known, plain, word) for word in known])
    expected = unit(plain) + spellings * (200 / (200 + counts))[:, None]
    np.testing.assert_allclose(smoothed.vectors, expected, atol=1e-9)
    if (vector := spelled(known, expected, unknown)).any():
        np.testing.assert_allclose(smoothed.vector(unknown), vector, atol=1e-9)


def test_an_unknown_word_is_known_by_its_spelling(manual, tmp_path):
    space = manual.reduce(20, subwords=True)
    space.save(tmp_path / "words.npz")
    for words in (
        space,
        firth.load(tmp_path / "words.npz", mmap=True),
        pickle.loads(pickle.dumps(space)),
    ):
        assert "Functionnal" not in words
        [(name, score)] = words.most_similar("Functionnal", 1)
        assert name in ("function", "functions")
        assert words.similarity("functionnal", name) == pytest.approx(score, abs=1e-5)
        np.testing.assert_allclose(
            words.embed(["FUNCTIONNAL"]), [space.vector("functionnal")], atol=1e-6
        )
        for ask in (words.vector, words.most_similar, partial(words.similarity, name)):
            with pytest.raises(KeyError, match="shares a subword with unknown word 'qqq'"):
                ask("qqq")
    with pytest.raises(KeyError, match="unknown word"):
        manual.reduce(20).vector("functionnal")


@pytest.mark.parametrize("alpha", [0.75, 1])
def test_discounting_afterwards_is_exact_where_all_words_keep_the_same_share(alpha):
    occurrences = np.array([900, 80, 15, 5])
    keep = np.minimum(1, np.sqrt(0.01 * 1000 / occurrences))
    counts = np.outer(occurrences, occurrences)
    whole = sparse.csr_array(naive.ppmi(counts, alpha, 1 / 64))
    found = as_if_subsampled(whole, occurrences, 0.01, alpha, np.ones(4), threads=1).toarray()
    np.testing.assert_allclose(found, naive.ppmi(counts * np.outer(keep, keep), alpha, 1 / 64))


def test_the_default_follows_its_formula(corpus):
    space = WordSpace.fit(corpus, vocabulary=corpus.vocabulary.words[:1200:10])
    counts, table = space.vocabulary.counts, space.vectors.toarray().astype(float)
    assert counts.min() < 20
    discounted = as_if_subsampled(space.vectors, counts, 180 / counts.sum(), 0.75, np.ones(120), 1)
    u, s, vt = firth.svd(discounted.toarray() * np.minimum(1, counts / 20), 5)
    sums = unit(table @ unit(vt.T * np.sqrt(s)))
    left, values, right = np.linalg.svd(sums - sums.mean(axis=0), full_matrices=False)
    shares = (1 - 10 * 5 / 120) * np.sqrt(300 / counts)
    expected = unit(u * np.sqrt(s)) + unit(left * values**0.1 @ right) * shares[:, None]
    expected[~table.any(axis=1)] = 0
    np.testing.assert_allclose(space.reduce(5).vectors, expected, atol=1e-3)


@pytest.mark.parametrize("options", [{}, {"positional": True}])
def test_a_saved_space_reduces_alike_on_any_threads(corpus, tmp_path, tiny_tasks, options):
    space = WordSpace.fit(corpus, max_size=100, **options)
    space.save(tmp_path / "words.npz")
    loaded = firth.load(tmp_path / "words.npz", mmap=True)
    assert repr(loaded) == repr(space)
    ours, theirs = (s.reduce(3, subwords=True, threads=n) for s, n in [(space, 1), (loaded, 3)])
    assert ours.vectors.tobytes() == theirs.vectors.tobytes()


@given(
    st.lists(st.lists(st.sampled_from("abcd"), min_size=5, max_size=9), min_size=1, max_size=4),
    st.sampled_from([(1, 0), (2, 1), (3, 3)]),
    st.sampled_from([None, "50MB"]),
)
def test_positional_contexts_know_their_side_and_nearness(texts, window, memory):
    options = {"weighting": "count", "decay": "harmonic", "min_count": 1, "memory": memory}
    space = WordSpace.fit(Corpus.from_tokens(texts), window=window, positional=True, **options)
    expected = Counter()
    for text in texts:
        for at, word in enumerate(text):
            for step in set(range(max(-window[0], -at), min(window[1] + 1, len(text) - at))) - {0}:
                sign, reach = "-+"[step > 0], window[step > 0]
                band = f"{step:+}" if abs(step) == 1 or reach == 2 else f"{sign}2..{sign}{reach}"
                expected[word, f"{text[at + step]}[{band}]"] += 1 / abs(step)
    found = {(w, c): n for w in space.vocabulary for c, n in space.associates(w, None)}
    assert found == pytest.approx(expected)


def test_the_commonest_words_choose_positional_dimensions(corpus):
    space = WordSpace.fit(corpus, vocabulary=corpus.vocabulary.words[99::-1], positional=True)
    table = space.vectors.toarray().astype(float)
    common = np.argsort(-space.vocabulary.counts, kind="stable")[:50]
    _, s, vt = np.linalg.svd(unit(table[common]), full_matrices=False)
    strength, weights = 1 - 10 * 2 / 100, space.vocabulary.counts**0.75
    rows = unit(table @ vt[:2].T / s[:2] ** ((1 + strength) / 2))
    variances, axes = np.linalg.eigh(np.cov(rows.T, aweights=weights))
    expected = (rows - np.average(rows, 0, weights)) @ axes / variances ** (strength / 2)
    found = space.reduce(2).vectors
    np.testing.assert_allclose(
        unit(found) @ unit(found).T, unit(expected) @ unit(expected).T, atol=1e-2
    )


@given(st.integers(0, 9), st.integers(0, 20), st.sampled_from([0, 3, 64, 70]), st.floats(0, 1))
def test_project_multiplies(tiny_tasks, n_rows, n_columns, width, density):
    random = np.random.default_rng(0)
    table = random.normal(size=(n_rows, n_columns)) * (random.random((n_rows, n_columns)) < density)
    dense = random.normal(size=(n_columns, width))
    np.testing.assert_allclose(
        project(sparse.csr_array(table), dense, 2), table @ dense, atol=1e-12
    )


@pytest.mark.parametrize("power", ["auto", 0.5])
@pytest.mark.parametrize("positional", [False, True])
def test_a_word_that_no_dimension_reaches_has_no_direction(positional, power):
    texts = [
        " ".join(map(str, row)) for row in np.random.default_rng(0).integers(0, 300, (400, 20))
    ]
    corpus = firth.Corpus.from_texts([*texts, "far off"])
    words = firth.WordSpace.fit(corpus, window=2, min_count=1, positional=positional)
    dense = words.reduce(2, singular_power=power, subwords=True)
    blank = [word for word in dense.vocabulary.words if not dense.vector(word).any()]
    assert sorted(blank) == ["far", "off"]
