"""What ``fit`` checks first, which counts it gives, and how many threads it takes."""

import pickle
import threading

import numpy as np
import pytest

import firth
from firth import Corpus, DocumentSpace, Tokenizer, WordSpace
from firth.engine.core.inputs import PIECE
from tests.matrices import zipf_texts

CORPUS = Corpus.from_texts(zipf_texts(100))


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (WordSpace, {"weighting": "pmmi"}),
        (WordSpace, {"alpha": -1}),
        (WordSpace, {"shift": 0}),
        (WordSpace, {"decay": "steep"}),
        (WordSpace, {"subsample": -1}),
        (WordSpace, {"max_size": 0}),
        (WordSpace, {"memory": "lots"}),
        (DocumentSpace, {"weighting": "bm52"}),
        (DocumentSpace, {"tf": "sub"}),
        (DocumentSpace, {"idf": "smoth"}),
        (DocumentSpace, {"idf": [1, 2]}),
        (DocumentSpace, {"k1": -1}),
        (DocumentSpace, {"b": 2}),
    ],
)
def test_options_are_checked_before_the_counting(kind, options):
    steps = []
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must"):
        kind.fit(CORPUS, **options, progress=lambda *step: steps.append(step))
    assert not steps
    kind.fit(CORPUS, progress=lambda *step: steps.append(step))
    assert steps


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (DocumentSpace, {"k1": 9}),
        (DocumentSpace, {"b": 0, "weighting": "count"}),
        (DocumentSpace, {"tf": "raw", "weighting": "bm25"}),
        (DocumentSpace, {"idf": np.ones(2), "weighting": "count"}),
        (WordSpace, {"alpha": 1, "weighting": "count"}),
        (WordSpace, {"shift": 5, "weighting": "llr"}),
        (WordSpace, {"add_k": 1, "weighting": "pmi"}),
    ],
)
def test_an_option_of_another_weighting_is_refused(kind, options):
    message = f"^{next(iter(options))} has no effect with weighting="
    with pytest.raises(ValueError, match=message):
        kind.fit(CORPUS, **options)
    with pytest.raises(ValueError, match=message):
        kind.from_counts([[1, 2]], ["a"], ["b", "c"], **options)


def test_add_k_smooths_the_counts_of_a_fit():
    space = WordSpace.fit(CORPUS, window=2, decay="flat", alpha=1, add_k=2, min_count=1)
    expected = firth.ppmi(CORPUS.cooccurrence(2), add_k=2)
    np.testing.assert_allclose(space.vectors.toarray(), expected.toarray(), atol=1e-6)


def test_a_long_table_is_the_wide_one():
    words, contexts = (
        ["ale", "tea", "tea", "tea", "gin"],
        [("obj", 1), ("obj", 1), "hot", "hot", "dry"],
    )
    long = WordSpace.from_pairs(np.array(words), contexts, [2, 1, 3, 1, 1], min_count=2, add_k=1)
    wide = WordSpace.from_counts([[4, 1], [0, 2]], ["tea", "ale"], ["hot", ("obj", 1)], add_k=1)
    assert repr(long.table()) == repr(wide.table())
    assert WordSpace.from_pairs(words, contexts).vocabulary.counts.tolist() == [3, 1, 1]
    for columns, message in [
        ((words, contexts[1:]), "contexts has 4 values for 5 pairs"),
        ((["a", None], ["b", "c"]), "words has a missing or blank value at position 1"),
        ((["a"], ["b"], [-1]), "counts must be finite and not negative"),
        ((["a"], ["b"], [1, 2]), "counts must have 1 numbers"),
    ]:
        with pytest.raises(ValueError, match=message):
            WordSpace.from_pairs(*columns)


@pytest.mark.parametrize("memory", [None, "1MB"])
@pytest.mark.parametrize("words", [{"min_count": 9}, {"max_size": 7}, {"vocabulary": ["w3", "w0"]}])
def test_the_counts_are_those_of_the_whole_text(words, memory):
    options = {"window": 2, "weighting": "count", "memory": memory, **words}
    space = WordSpace.fit(CORPUS, **options)
    ids = [CORPUS.vocabulary[word] for word in space.vocabulary]
    expected = CORPUS.cooccurrence(2).toarray()[np.ix_(ids, ids)]
    np.testing.assert_array_equal(space.vectors.toarray(), expected)


@pytest.mark.parametrize("between", ["rare", "the"])
def test_only_ppmi_closes_up_over_the_words_that_are_left_out(between):
    def meet(on_corpus=None, **options):
        texts, tokenizer = [f"cat {between} dog", "cat", "dog"], Tokenizer(stopwords=["the"])
        corpus = Corpus.from_texts(texts, tokenizer=tokenizer, keep_positions=on_corpus)
        return bool(WordSpace.fit(corpus, window=1, min_count=2, **options).vectors.nnz)

    assert meet()
    assert not (meet(True))
    assert not (meet(keep_positions=True))
    assert not (meet(weighting="count"))
    assert not (meet(weighting="llr"))


def test_the_statistics_never_close_up():
    tokenizer = Tokenizer(stopwords=["of"])
    corpus = Corpus.from_texts(["house of representatives"], tokenizer=tokenizer)
    assert firth.collocations(corpus, min_count=1) == []
    assert firth.collocates(corpus, "house", window=1, min_count=1) == []
    assert firth.collocations(corpus, span=2, min_count=1)[0][:3] == ("house", "representatives", 1)


def test_options_that_others_override_are_refused():
    for option in ({"min_count": 1}, {"max_size": 9}):
        with pytest.raises(ValueError, match="has no effect with vocabulary"):
            WordSpace.fit(CORPUS, vocabulary=["w1"], **option)
    with pytest.raises(ValueError, match="keep_positions has no effect with window=None"):
        WordSpace.fit(CORPUS, window=None, keep_positions=True)


def test_a_missing_word_says_why_but_is_not_saved(tmp_path):
    texts = ["scald the pan", "scald a pan", "scald salad"]
    corpus = Corpus.from_texts(texts, tokenizer=Tokenizer(stopwords=["the"]))
    words = WordSpace.fit(corpus, min_count=2, max_size=1)
    words.save(tmp_path / "words.npz")
    assert b"salad" not in (tmp_path / "words.npz").read_bytes() + pickle.dumps(words)
    for space, word, message in [
        (words, "Salad", "occurs only 1 time, so min_count=2 left it out"),
        (words, "pan", "occurs only 2 times, so max_size=1 left it out"),
        (words, "The", "one of the tokenizer's stopwords"),
        (words, "scold", "'scold'; did you mean 'scald'"),
        (firth.load(tmp_path / "words.npz"), "salad", "left out by min_count=2 and max_size=1"),
    ]:
        with pytest.raises(KeyError, match=message):
            space.most_similar(word)


def starts_threads(call, threads):
    started = []
    threading.setprofile(lambda *_: started.append(True))
    try:
        call(threads=threads)
    finally:
        threading.setprofile(None)
    return bool(started)


def test_one_thread_means_one(tiny_tasks, tmp_path):
    words, documents = WordSpace.fit(CORPUS), DocumentSpace.fit(CORPUS)
    names, table, terms = words.vocabulary, documents.vectors, documents.vocabulary
    words.save(tmp_path / "words")
    dense = np.ones((len(names), 4 * PIECE // len(names) + 1))  # a smaller table is checked at once
    for call in [
        lambda **given: WordSpace(words.vectors, names, names, **given),
        lambda **given: WordSpace(dense, names, **given),
        lambda **given: WordSpace.fit(CORPUS, **given),
        lambda **given: WordSpace.from_counts(words.vectors, names, names, **given),
        lambda **given: words.reduce(4, **given),
        lambda **given: DocumentSpace(table, terms, **given),
        lambda **given: DocumentSpace.fit(CORPUS, **given),
        lambda **given: DocumentSpace.from_counts(table, None, terms, **given),
        lambda **given: firth.load(tmp_path / "words", **given),
        documents.terms,
    ]:
        assert not starts_threads(call, 1)
        assert starts_threads(call, 2)
