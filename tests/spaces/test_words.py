import pickle
from pydoc_data.topics import topics

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from firth import Corpus, DocumentSpace, Tokenizer, WordSpace
from tests import naive_spaces as naive

WORDS = ["apricot", "pineapple", "digital", "information"]
CONTEXTS = ["computer", "data", "pinch", "result", "sugar"]
COUNTS = [[0, 0, 1, 0, 1], [0, 0, 1, 0, 1], [2, 1, 0, 1, 0], [1, 6, 0, 4, 0]]
documents = st.lists(st.lists(st.sampled_from("abcdef"), min_size=2, max_size=12), min_size=1)


@pytest.fixture(scope="module")
def fruit():
    return WordSpace.from_counts(COUNTS, WORDS, CONTEXTS, alpha=1)


@pytest.fixture(scope="module")
def manual():
    return WordSpace.fit(Corpus.from_texts(topics.values()), max_size=300)


@pytest.fixture(scope="module", params=["sparse", "dense"])
def either(request, manual):
    return manual if request.param == "sparse" else manual.reduce(20)


def dense(space):
    return sparse.csr_array(space.vectors).toarray().astype(float)


def assert_ranking(ranking, expected):
    assert [name for name, _ in ranking] == [name for name, _ in expected]
    assert [score for _, score in ranking] == pytest.approx([s for _, s in expected], abs=1e-4)


@pytest.mark.parametrize("form", [np.array, sparse.coo_array, sparse.csr_matrix])
def test_the_textbook_table(form):
    space = WordSpace.from_counts(form(COUNTS), WORDS, CONTEXTS)
    table = space.table(["apricot", "Information"], ["pinch", "data"])
    assert (table.rows, table.columns) == (["apricot", "information"], ["pinch", "data"])
    np.testing.assert_allclose(table, [[1.9823, 0], [0, 0.7523]], atol=1e-4)


@pytest.mark.parametrize("weighting", ["ppmi", "count", "dice"])
def test_from_counts_neither_changes_nor_shares_its_table(weighting):
    table = sparse.csr_array(COUNTS, dtype=float)
    WordSpace.from_counts(table, WORDS, CONTEXTS, weighting=weighting).vectors.data[:] = -1
    assert table.toarray().tolist() == COUNTS


@given(documents, st.sampled_from([None, 0, 0.2, "auto"]))
def test_fit_subsamples_and_weighs(tiny_tasks, texts, subsample):
    corpus = Corpus.from_tokens(texts)
    space = WordSpace.fit(corpus, window=3, shift=1.2, subsample=subsample, min_count=1, threads=2)
    frequencies = corpus.vocabulary.counts / len(corpus.tokens)
    limit = 1 if subsample == "auto" else subsample or 1
    keep = np.minimum(1, np.sqrt(limit / frequencies))
    counts = naive.window_counts(texts, space.vocabulary.words, [1, 1 / 2, 1 / 3])
    expected = naive.ppmi(counts * np.outer(keep, keep), 0.75, 1.2)
    np.testing.assert_allclose(dense(space), expected, atol=1e-5)


@given(documents, st.sampled_from(["count", *naive.MEASURES]))
def test_other_weightings_start_from_true_counts(texts, weighting):
    space = WordSpace.fit(Corpus.from_tokens(texts), window=2, weighting=weighting, min_count=1)
    counts = naive.window_counts(texts, space.vocabulary.words, [1, 1])
    expected = counts if weighting == "count" else naive.association(counts, weighting)
    np.testing.assert_allclose(dense(space), expected, rtol=1e-5, atol=1e-5)


@given(documents)
def test_a_given_vocabulary_is_neither_pruned_nor_renumbered(texts):
    words = ["z", "c", "a", "b"]
    space = WordSpace.fit(Corpus.from_tokens(texts), window=1, weighting="count", vocabulary=words)
    assert space.vocabulary.words == space.contexts == words
    assert space.vocabulary.counts.tolist() == [sum(t.count(w) for t in texts) for w in words]
    expected = naive.window_counts(texts, [*words, *"defgh"], [1])  # the others keep their places
    np.testing.assert_array_equal(dense(space), expected[:4, :4])


def test_a_whole_document_window_needs_no_other_option():
    space = WordSpace.fit(Corpus.from_texts(["a b c", "d e"]), window=None, min_count=1)
    assert [name for name, _ in space.associates("a")] == ["b", "c"]


def test_first_and_second_order(fruit):
    assert_ranking(fruit.most_similar("apricot", k=10**12), [("pineapple", 1)])
    assert_ranking(fruit.associates("information"), [("data", 0.5661), ("result", 0.4666)])
    assert_ranking(fruit.associates("apricot", k=1), [("pinch", 2.2479)])
    assert fruit.similarity("apricot", "digital") == 0
    assert fruit.explain("apricot", "digital") == []


def test_neighbours_agree_with_all_cosines(either):
    words, cosines = either.vocabulary.words, naive.cosines(dense(either), dense(either))
    np.fill_diagonal(cosines, -1)
    best = np.argsort(-cosines, kind="stable")[:, :3]
    np.testing.assert_allclose(either.neighbors(3).scores, -np.sort(-cosines)[:, :3], atol=1e-5)
    assert either.neighbors(3, [words[9], words[2]]).indices.tolist() == best[[9, 2]].tolist()
    assert either.neighbors(3, []).indices.shape == (0, 3)
    assert_ranking(either.most_similar(words[7], 3), [(words[i], cosines[7, i]) for i in best[7]])
    assert either.similarity(words[4], words[8]) == pytest.approx(cosines[4, 8], abs=1e-5)


def test_shares_add_up_to_the_cosine(manual):
    shares = manual.explain("list", "tuple")
    first, second = (dense(manual)[manual.vocabulary[word]] for word in ("list", "tuple"))
    parts = first * second / np.linalg.norm(first) / np.linalg.norm(second)
    order = np.argsort(-parts)[: np.count_nonzero(parts)]
    assert_ranking(shares, [(manual.contexts[at], parts[at]) for at in order])
    assert sum(share for _, share in shares) == pytest.approx(manual.similarity("list", "tuple"))
    assert manual.explain("list", "tuple", k=3) == shares[:3]


@pytest.mark.parametrize("method", ["add", "mul"])
def test_analogy(either, method):
    words = either.vocabulary.words
    expected = [(words[i], s) for i, s in naive.analogy(dense(either), 20, 31, 42, method)[:5]]
    assert_ranking(either.analogy(words[20], words[31], words[42], 5, method), expected)


def test_a_word_without_company_is_near_nothing():
    words = [*Corpus.from_texts(topics.values()).vocabulary.words[:150], "unseen"]
    space = WordSpace.fit(Corpus.from_texts(topics.values()), vocabulary=words)
    for variant in (space, space.reduce(10), space.reduce(500)):
        assert variant.most_similar("unseen") == []
        assert variant.similarity("unseen", "the") == 0
        assert len(variant.analogy("the", "a", "is", k=1000)) == len(words) - 4


@pytest.mark.parametrize(("power", "weight"), [(1, False), (0, True), (0.5, 0.3)])
def test_reduce_follows_its_formula(manual, power, weight):
    u, s, vt = np.linalg.svd(dense(manual))
    expected = (u + weight * vt.T) * s**power
    vectors = dense(manual.reduce(300, singular_power=power, add_contexts=weight))
    np.testing.assert_allclose(vectors @ vectors.T, expected @ expected.T, atol=2e-3)


def test_reduce_caps_the_largest_values_by_default():
    manual = WordSpace.fit(Corpus.from_texts(topics.values()), max_size=300, subsample=None)
    u, s, vt = np.linalg.svd(dense(manual))
    expected = (u + 0.25 * vt.T) * np.sqrt(np.minimum(s, s[10]))
    vectors = dense(manual.reduce(300))
    np.testing.assert_allclose(vectors @ vectors.T, expected @ expected.T, atol=2e-3)


def test_reduce_past_the_rank_adds_no_noise(fruit):
    small = fruit.reduce(singular_power=0)
    assert small.vectors.shape == (4, 4)
    assert small.similarity("apricot", "pineapple") == pytest.approx(1)
    assert small.reduce(2).vectors.shape == (4, 2)


def test_words_are_looked_up_as_they_are_and_then_through_the_tokenizer():
    cased = WordSpace(np.eye(2), ["US", "us"])
    assert cased.table(["US", "Us"]).rows == ["US", "us"]
    tokenizer = Tokenizer(strip_accents=True, stemmer=lambda word: word[:4], ngrams=(1, 2))
    corpus = Corpus.from_texts(["cafes in New York"], tokenizer=tokenizer)
    space = WordSpace.fit(corpus, min_count=1)
    assert space.table(["Cafés", "New  York"]).rows == ["cafe", "new york"]
    assert "CAFE" in space
    assert "tea" not in space


def test_an_unknown_word_gets_close_spellings(fruit):
    with pytest.raises(KeyError, match=r"unknown word 'Aprikot'; did you mean 'apricot'\?"):
        fruit.most_similar("Aprikot")
    with pytest.raises(KeyError, match="unknown context 'sugars'; did you mean 'sugar'"):
        fruit.table(["apricot"], ["sugars"])


def test_pickle_leaves_the_indexes_out(either):
    expected = either.most_similar("list")
    copy = pickle.loads(pickle.dumps(either))
    assert "_indexes" in vars(either).keys() - vars(copy).keys()
    assert copy.most_similar("List") == expected


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda _: WordSpace.fit(["a b"]), TypeError, "Corpus.from_texts"),
        (lambda _: WordSpace.fit(Corpus.from_texts(["a b"])), ValueError, "min_count=5"),
        (lambda _: WordSpace.fit(Corpus.from_texts([""])), ValueError, "no words"),
        (lambda _: WordSpace.from_counts(COUNTS, CONTEXTS, WORDS), ValueError, r"shape \(4, 5\)"),
        (lambda _: WordSpace.from_counts([[-1]], ["a"], ["b"]), ValueError, "table must not be"),
        (lambda _: WordSpace.from_counts([[1]], ["a"], ["b"], weighting="x"), ValueError, "'ppmi'"),
        (lambda _: WordSpace(sparse.eye_array(1), ["a"]), TypeError, "need contexts"),
        (lambda space: space.neighbors(words="apricot"), TypeError, "not one string"),
        (lambda space: space.similarity(["apricot"], "a"), TypeError, "expected one word"),
        (lambda space: space.most_similar([]), ValueError, "word must hold a word or a vector"),
        (lambda space: space.most_similar([1, 2]), ValueError, "each of 5 contexts"),
        (lambda space: space.most_similar(np.full(5, np.nan)), ValueError, "finite"),
        (lambda space: space.most_similar("apricot", negative=["x"]), KeyError, "word 'x'"),
        (lambda space: space.most_similar("apricot", among=["x"]), KeyError, "word 'x'"),
        (lambda space: space.embed("apricot"), TypeError, "not one string"),
        (lambda space: space.reduce(2, subwords="no"), TypeError, "subwords must be True or"),
        (
            lambda _: WordSpace.fit(Corpus.from_texts(["a"]), window=None, positional=True),
            ValueError,
            "needs a window",
        ),
        (lambda space: space.most_similar("apricot", k=0), ValueError, "k must be at least 1"),
        (lambda space: space.associates("apricot", k=-1), ValueError, "k must be at least 1"),
        (lambda space: space.analogy(*WORDS[:3], method="x"), ValueError, "method must be"),
        (lambda space: space.reduce(2, add_contexts=True), ValueError, "add_contexts needs"),
        (lambda space: space.reduce(2).associates("apricot"), ValueError, "dense space"),
        (lambda space: space.reduce(2).explain(*WORDS[:2]), ValueError, "dense space"),
    ],
)
def test_mistakes_are_named(fruit, call, error, message):
    with pytest.raises(error, match=message):
        call(fruit)


def test_add_k_gives_the_textbooks_smoothed_table():
    space = WordSpace.from_counts(COUNTS, WORDS, CONTEXTS, alpha=1, add_k=2)
    np.testing.assert_allclose(space.vector("apricot"), [0, 0, 0.56, 0, 0.56], atol=0.005)
    assert repr(space).endswith("ppmi (alpha=1, add_k=2)>")


def test_the_repr_shows_the_settings():
    space = WordSpace.fit(Corpus.from_texts(["a b c"]), window=(1, 2), shift=2, min_count=1)
    assert repr(space).endswith("ppmi (window=[1, 2], decay=harmonic, alpha=0.75, shift=2)>")


def test_a_query_adds_and_subtracts_unit_vectors(either):
    words, unit = either.vocabulary.words, dense(either)
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    query = unit[20] + unit[31] - unit[42]
    [cosines] = naive.cosines(query[None], unit)
    best = [(words[row], cosines[row]) for row in np.argsort(-cosines)]
    assert_ranking(either.most_similar(query, 5), best[:5])
    others = [hit for hit in best if hit[0] not in (words[20], words[31], words[42])]
    assert_ranking(either.most_similar([words[20], words[31]], 5, negative=words[42]), others[:5])
    mixed = either.most_similar(
        [words[20], 9 * unit[31]], 3, negative=[words[42]], among=words[99:]
    )
    assert_ranking(mixed, [hit for hit in best if hit[0] in words[99:]][:3])


@pytest.mark.parametrize("options", [{}, {"metric": "dot"}, {"shrink": 9}, {"memory": "50MB"}])
def test_neighbours_take_metrics_and_filters(either, options):
    words, rows = either.vocabulary.words, dense(either)
    lengths = np.linalg.norm(rows, axis=1)
    divisors = 1 if "metric" in options else np.outer(lengths, lengths) + options.get("shrink", 0)
    scores = rows @ rows.T / divisors
    scores[:, :100] = scores[np.diag_indices(len(words))] = -np.inf
    best = np.argsort(-scores)[:, :2]
    assert either.neighbors(2, among=words[100:], **options).indices.tolist() == best.tolist()
    found = either.neighbors(2, [words[150], words[3]], among=range(100, 300), **options)
    assert found.indices.tolist() == best[[150, 3]].tolist()
    assert (found.names, found.query_names) == (words, [words[150], words[3]])


def test_embed_weighs_unit_vectors_against_their_frequency(either):
    def mean(*words):
        rows, counts = [either.vocabulary[word] for word in words], either.vocabulary.counts
        unit = dense(either)[rows] / np.linalg.norm(dense(either)[rows], axis=1, keepdims=True)
        return np.average(unit, 0, 0.001 / (0.001 + counts[rows] / counts.sum()))

    expected = [mean("the", "list", "the", "tuple"), 0 * mean("a"), 0 * mean("a"), mean("class")]
    found = either.embed(["The list, the tuple", "", "zyzzyva", "class zyzzyva"])
    np.testing.assert_allclose(found, expected, atol=1e-6)
    assert either.embed([]).shape == (0, either.vectors.shape[1])


def test_embed_without_a_tokenizer_keeps_case_and_known_pieces():
    space = WordSpace(np.eye(4), ["us", "US", "c++", "new york"])
    found = space.embed(["US.", "Us", "C++", ["new york"]])
    np.testing.assert_allclose(found, np.eye(4)[[1, 0, 2, 3]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: WordSpace([[1]], ["a"], weighting=5), "weighting must be a string or None, not 5"),
        (lambda: WordSpace([[1]], ["a"], {"x"}), "contexts must be a list, not a set"),
        (lambda: DocumentSpace([[1]], ["a"], {"x"}), "names must be a list, not a set"),
        (lambda: WordSpace.from_counts([[1]], "a", ["x"]), "words must be a list of strings"),
        (lambda: DocumentSpace.from_counts([[1]], None, "a"), "terms must be a list of strings"),
    ],
)
def test_bad_labels_are_refused_under_their_own_name(call, message):
    with pytest.raises(TypeError, match=message):
        call()


def test_a_flag_is_no_row_number(fruit):
    with pytest.raises(KeyError, match="unknown word True"):
        fruit.most_similar(True)


def test_one_query_is_singular(fruit):
    assert repr(fruit.neighbors(2, ["digital"])) == "<Neighbors: the top 2 of 4 rows for 1 query>"


def test_without_a_tokenizer_a_word_is_only_lowered():
    words = WordSpace(np.eye(3), ["c", "c#", "go"])
    assert words.similarity("C#", "c#") == 1
    assert "C++" not in words


def test_the_words_of_a_query_may_come_from_arrow():
    words = WordSpace([[1, 0], [1, 1], [0, 1]], ["a", "b", "c"])
    assert words.most_similar(pa.array(["a", "c"])) == words.most_similar(["a", "c"])
