"""Inputs that broke other libraries, through each way in that could share the fault.

The engine's own tests hold each kind's plainest case, ``engine/test_inputs.py`` the unsorted and
shared matrices, ``test_faults.py`` forks and threads, and ``kernels/test_cache.py`` the cache.
"""

import math
import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import firth
from firth import Corpus, CosineIndex, DocumentSpace, Tokenizer, Vocabulary, WordSpace

NAN = float("nan")


def cells(matrix):
    return dict(matrix.todok())


def pairs(ranking):
    return {(first, second): count for first, second, count, _ in ranking}


def counted(corpus, **options):
    limits = {} if "vocabulary" in options else {"min_count": 1}
    return WordSpace.fit(corpus, weighting="count", **limits, **options).vectors


def test_cell_numbers_beyond_32_bits():
    words = [f"w{i}" for i in range(70_000)]
    corpus = Corpus([69_999, 69_998], [0, 2], words)
    both = {(69_998, 69_999), (69_999, 69_998)}

    def check():
        for window in (1, None):
            counts = corpus.cooccurrence(window)
            assert cells(counts) == dict.fromkeys(both, 1)
        for weigh in (firth.ppmi, firth.tfidf, firth.bm25, firth.normalize):
            assert set(cells(weigh(counts))) == both
        assert cells(firth.association(counts, "dice")) == dict.fromkeys(both, 1)
        assert firth.cosine_topk(counts, counts, k=1).indices[-2:].tolist() == [[69_998], [69_999]]
        assert cells(firth.cosine_pairs(counts, counts, threshold=1)) == {
            (i, i): 1 for i, _ in both
        }
        assert pairs(firth.collocations(corpus, min_count=1)) == {("w69999", "w69998"): 1}

    check()
    tracemalloc.start()  # on the second run, when nothing compiles
    try:
        check()
        assert tracemalloc.get_traced_memory()[1] < 70_000**2 / 50
    finally:
        tracemalloc.stop()


def test_float32_does_not_stop_counting():
    n = 2**24 + 4
    corpus = Corpus(np.zeros(n, np.int32), [0, n], ["a"])
    assert corpus.vocabulary.counts.tolist() == [n]
    assert corpus.document_term()[0, 0] == n
    assert corpus.cooccurrence(1)[0, 0] == 2 * (n - 1)
    assert corpus.cooccurrence(2, decay="harmonic")[0, 0] == np.float32(3 * n - 4)
    assert pairs(firth.collocations(corpus)) == {("a", "a"): n - 1}


def test_float32_does_not_stop_adding():
    row = np.ones((1, 4097), np.float32)
    row[0, 0] = 2**24  # in float32, adding 1 to this changes nothing
    share = 2**24 / (2**24 + 4096)
    for form in (np.asarray, sparse.csr_array):
        assert firth.normalize(form(row), "l1")[0, 0] == pytest.approx(share, abs=1e-7)
    for table in (row, row.T):
        assert firth.association(table, "dice")[0, 0] == pytest.approx(2 * share / (1 + share))
        assert firth.pmi(table).nnz == 0


@pytest.mark.parametrize("window", [5, (5, 5), None])
def test_windows_do_not_cross_documents(window, tmp_path):
    (tmp_path / "lines.txt").write_text("a b\n\nc d")
    for corpus in [
        Corpus.from_tokens([["a", "b"], [], ["c", "d"]]),
        Corpus.from_files(tmp_path / "lines.txt"),
        Corpus.concat([Corpus.from_texts(["a b", ""]), Corpus.from_texts(["c d"])]),
        Corpus.from_texts(["a b x", "x", "x c d"]).prune(max_df=2),
    ]:
        assert cells(counted(corpus, window=window)) == {(0, 1): 1, (1, 0): 1, (2, 3): 1, (3, 2): 1}
        assert pairs(firth.collocations(corpus, span=5, min_count=1)) == {
            ("a", "b"): 1,
            ("c", "d"): 1,
        }


def test_ngrams_do_not_cross_documents():
    corpus = Corpus.from_texts(["a b", "", "c d"], tokenizer=Tokenizer(ngrams=(2, 2)))
    assert corpus.vocabulary.words == ["a b", "c d"]


def test_the_diagonal_counts_both_ways():
    corpus = Corpus.from_texts(["a b a"])
    assert cells(counted(corpus, window=None)) == {(0, 0): 2, (0, 1): 2, (1, 0): 2}
    assert cells(counted(corpus, window=2, decay="linear")) == {(0, 0): 1, (0, 1): 2, (1, 0): 2}
    assert pairs(firth.collocations(corpus, span=2, min_count=1))["a", "a"] == 1  # ordered pairs


def test_a_gap_is_not_the_last_word():
    corpus = Corpus([0, -1, 1], [0, 3], ["a", "b", "last"])
    assert corpus.vocabulary.counts.tolist() == [1, 1, 0]
    assert cells(corpus.document_term()) == {(0, 0): 1, (0, 1): 1}
    assert cells(corpus.cooccurrence(None)) == {(0, 1): 1, (1, 0): 1}
    assert corpus.bag_of_words(0) == {"a": 1, "b": 1}
    assert corpus.concordance("a") == [(0, "", "a", "_ b")]
    assert corpus.prune().tokens.tolist() == [0, -1, 1]
    assert Corpus.concat([corpus, Corpus.from_texts(["c"])]).tokens.tolist() == [0, -1, 1, 2]
    assert cells(counted(corpus, window=1, vocabulary=["b", "a", "last"])) == {}


def test_smoothed_ppmi_is_not_symmetric():
    space = WordSpace.fit(Corpus.from_texts(["a b c"]), window=1, min_count=1, subsample=None)
    expected = [[0, 0.783539], [0.610253, 0]]
    table = np.asarray(space.table(["a", "b"], ["a", "b"]))
    np.testing.assert_allclose(table * math.log(2), expected, atol=1e-6)


def test_a_zero_row_gives_no_nan():
    corpus = Corpus.from_texts(["x", "x y", "x y"])
    documents = DocumentSpace.fit(corpus, tf="log10", idf="log10")
    assert documents.most_similar(0) == documents.explain(0, 1) == documents.search("x") == []
    assert documents.similarity(0, 0) == documents.similarity(0, 1) == 0
    assert documents.duplicates(-1) == [(1, 2, 1)]
    assert firth.tfidf(corpus.document_term(), norm="l2").toarray().tolist()[0] == [0, 0]
    for vectors in (documents.vectors, documents.vectors.toarray()):
        assert firth.cosine(vectors, vectors).tolist() == [[0, 0, 0], [0, 1, 1], [0, 1, 1]]
        assert CosineIndex(vectors).search(vectors[[0]], threshold=-1).pairs() == []


@pytest.mark.parametrize("weigh", [firth.ppmi, firth.pmi, firth.tfidf, firth.bm25, firth.normalize])
def test_a_matrix_of_stored_zeros_gives_no_nan(weigh):
    zeros = sparse.csr_array(([0.0, 0.0], [0, 1], [0, 2, 2]))
    assert weigh(zeros).nnz == 0
    assert weigh(zeros, inplace=True).data.tolist() == [0, 0]


def test_k_above_the_row_count():
    table, k = [[1, 0], [1, 1]], 10**12
    documents = DocumentSpace.from_counts(table, None, ["a", "b"], weighting="count")
    assert documents.most_similar(0, k) == [(1, pytest.approx(0.70711, abs=1e-5))]
    assert documents.terms().most_similar("a", k) == [("b", pytest.approx(0.70711, abs=1e-5))]
    assert len(documents.search("a", k)) == len(documents.keywords(1, k)) == 2
    assert documents.match(["b"], 3).indices.tolist() == [[1, -1, -1]]
    assert len(firth.collocations(Corpus.from_texts(["a b"]), min_count=1, k=k)) == 1


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "compare",
    [
        firth.cosine,
        firth.cosine_topk,
        lambda x, y: firth.cosine_pairs(x, y, threshold=0.5),
        lambda x, y: CosineIndex(y).search(x),
    ],
)
def test_widths_that_differ(compare, form):
    for one, other in [(2, 3), (3, 2)]:
        with pytest.raises(ValueError, match=f"has {one} columns, but . has {other}"):
            compare(form(np.ones((2, one))), form(np.ones((2, other))))


def test_equal_rows_leave_out_themselves_and_not_the_first_hit():
    documents = DocumentSpace.fit(Corpus.from_texts(["a b"] * 4))
    assert [documents.most_similar(row, 1)[0].name for row in range(4)] == [1, 0, 0, 0]
    assert documents.neighbors(1).indices.ravel().tolist() == [1, 0, 0, 0]
    assert len(documents.duplicates(1)) == 6
    words = WordSpace(np.ones((4, 2)), list("abcd"))
    assert words.neighbors(1, list("abcd")).indices.ravel().tolist() == [1, 0, 0, 0]
    assert [name for name, _ in words.analogy("b", "c", "d")] == ["a"]


@pytest.mark.parametrize("weigh", [firth.pmi, firth.tfidf, firth.bm25, firth.normalize])
def test_in_place_with_shared_indices(weigh):
    counts = sparse.csr_array(([5, 1, 1, 0, 2], [1, 0, 2, 1, 0], [0, 2, 5]))
    before = repr(vars(counts))
    floats = sparse.csr_array((counts.data.astype(float), counts.indices, counts.indptr))
    assert np.shares_memory(floats.indices, counts.indices)
    weigh(floats, inplace=True)
    assert repr(vars(counts)) == before


@pytest.mark.parametrize("options", [{}, {"strip_accents": True}, {"joiners": "'-"}])
def test_words_are_not_cut_at_vowel_marks(options, tmp_path):
    text, tokenizer = "किताब पानी น้ำ", Tokenizer(**options)
    (tmp_path / "text").write_text(text, encoding="utf-8")
    assert tokenizer(text) == text.split()
    corpus = Corpus.from_files(tmp_path / "text", tokenizer=tokenizer)
    assert corpus.vocabulary.words == text.split()
    assert DocumentSpace.fit(corpus).transform([text]).nnz == 3


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("a b", {"unit": "line"}),
        ("a b", {"unit": "paragraph"}),
        ("a b", {"unit": "file"}),
        ("text\na b", {"column": "text"}),
        ('{"text": "a b"}', {"column": "text"}),
    ],
)
def test_the_last_token_needs_no_newline(content, options, tmp_path):
    (tmp_path / "text").write_text(content)
    corpus = Corpus.from_files([tmp_path / "text"] * 2, **options)
    assert (corpus.tokens.tolist(), corpus.offsets.tolist()) == ([0, 1, 0, 1], [0, 2, 4])


def index():
    return DocumentSpace.fit(Corpus.from_texts(["red fox"]))


TAKE_STRINGS = {
    "texts": Corpus.from_texts,
    "texts, known words": lambda texts: Corpus.from_texts(texts, vocabulary=["aa"]),
    "texts, pattern": lambda texts: Corpus.from_texts(texts, tokenizer=Tokenizer(pattern=".")),
    "tokens": lambda tokens: Corpus.from_tokens([[], tokens]),
    "words": Vocabulary,
    "vocabulary": lambda words: Corpus.from_texts([], vocabulary=words),
    "stopwords": lambda words: Tokenizer(stopwords=words),
    "rows": lambda words: WordSpace.from_counts(np.ones((4, 1)), words, ["context"]),
    "match": lambda texts: index().match(texts),
    "transform": lambda texts: index().transform(texts),
}
TAKE_NAMES = {
    "names": lambda names: Corpus.from_texts([""] * 7, names=names),
    "contexts": lambda names: WordSpace.from_counts(np.ones((1, 7)), ["word"], names),
    "table": lambda names: index().table(columns=names),
    "neighbors": lambda words: index().terms().neighbors(words=words),
}


@pytest.mark.parametrize("missing", [NAN, None])
@pytest.mark.parametrize("taker", TAKE_STRINGS)
def test_a_missing_cell_is_placed(taker, missing):
    with pytest.raises(TypeError, match=f"position 1 holds {missing}"):
        TAKE_STRINGS[taker](["aa", missing, None, "bb"])


@pytest.mark.parametrize("taker", TAKE_STRINGS | TAKE_NAMES)
def test_a_string_where_a_list_belongs(taker):
    error = ValueError if taker == "stopwords" else TypeError  # one string is a language there
    with pytest.raises(error, match=r"write \[('red fox'\]|text\.split\(\) for)"):
        (TAKE_STRINGS | TAKE_NAMES)[taker]("red fox")
