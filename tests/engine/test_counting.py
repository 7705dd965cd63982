import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firth import cooccurrence, document_term
from firth.engine.core.matrices import offsets_of
from tests import naive
from tests.matrices import assert_matrix, assert_same_bits, zipf_tokens

WINDOWS = st.integers(1, 9) | st.tuples(st.integers(0, 4), st.integers(0, 4)).filter(any)


@st.composite
def corpora(draw):
    n_types = draw(st.sampled_from([1, 5, 63, 64, 300]))
    documents = draw(st.lists(st.lists(st.integers(-1, n_types - 1), max_size=20), max_size=6))
    tokens = np.array([token for document in documents for token in document], np.int64)
    return tokens, offsets_of([len(document) for document in documents]), n_types


def sort_short_rows(monkeypatch, ratio):
    monkeypatch.setattr("firth.engine.count.row_plans.MOST_CACHED_TYPES", 0)
    monkeypatch.setattr("firth.engine.count.row_plans.TYPES_PER_SORTED", ratio)


@given(corpora(), WINDOWS, st.sampled_from(["flat", "harmonic", "linear", "listed"]), st.data())
def test_windows_agree_with_naive(tiny_tasks, corpus, window, decay, data):
    tokens, offsets, n_types = corpus
    if decay == "listed":
        decay = [data.draw(st.sampled_from([0, 1, 3, 0.1])) for _ in range(np.max(window))]
    counts = cooccurrence(tokens, window, offsets=offsets, n_types=n_types, decay=decay, threads=3)
    assert_matrix(counts, naive.cooccurrence(tokens, window, offsets, n_types, decay), np.float32)


@given(corpora(), WINDOWS, st.sampled_from(["flat", "harmonic"]), st.sampled_from([2, 10]))
def test_sorted_rows_agree_with_naive(tiny_tasks, monkeypatch, corpus, window, decay, ratio):
    sort_short_rows(monkeypatch, ratio)
    tokens, offsets, n_types = corpus
    monkeypatch.setattr("firth.engine.count.row_plans._narrowed", lambda ids, threads: ids)
    counts = cooccurrence(tokens, window, offsets=offsets, n_types=n_types, decay=decay, threads=3)
    assert_matrix(counts, naive.cooccurrence(tokens, window, offsets, n_types, decay), np.float32)


@pytest.mark.parametrize("times", [None, np.arange(9_000) // 2])
def test_a_large_vocabulary_counts_as_a_small_one(times):
    tokens, n_types = zipf_tokens(9_000, 3_000), 3_000 * 400
    counts = cooccurrence(np.maximum(tokens * 400, -1), 2, n_types=n_types, times=times)
    expected = cooccurrence(tokens, 2, n_types=3_000, times=times)
    assert counts.nnz == expected.nnz
    assert_same_bits(counts[::400, ::400], expected)


@given(corpora())
def test_whole_documents_agree_with_naive(tiny_tasks, corpus):
    tokens, offsets, n_types = corpus
    counts = cooccurrence(tokens, None, offsets=offsets, n_types=n_types, threads=3)
    assert_matrix(counts, naive.cooccurrence(tokens, None, offsets, n_types), np.float32)


@given(corpora())
def test_document_term_agrees_with_naive(tiny_tasks, corpus):
    tokens, offsets, n_types = corpus
    counts = document_term(tokens, offsets, n_types=n_types, threads=3)
    assert_matrix(counts, naive.document_term(tokens, offsets, n_types), np.float32)


@pytest.mark.parametrize(("window", "decay"), [(3, "flat"), ((2, 7), "harmonic"), (None, "flat")])
def test_any_thread_count_gives_the_same_bits(tiny_tasks, window, decay):
    tokens, offsets = zipf_tokens(20_000, 200), np.arange(0, 20_001, 25)
    one, *others = (
        cooccurrence(tokens, window, offsets=offsets, decay=decay, dtype=float, threads=threads)
        for threads in (1, 2, 7)
    )
    assert_matrix(one, naive.cooccurrence(tokens, window, offsets, 200, decay), np.float64)
    for other in others:
        assert_same_bits(one, other)


@pytest.mark.parametrize("decay", ["flat", [0.3, 0.2, 0.1]])
def test_common_words_are_summed_in_pieces(tiny_tasks, monkeypatch, decay):
    monkeypatch.setattr("firth.engine.count.row_plans.ROW_PIECE", 1)
    tokens, offsets = zipf_tokens(5_000, 30), np.arange(0, 5_001, 25)
    one, many = (
        cooccurrence(tokens, 3, offsets=offsets, decay=decay, dtype=float, threads=threads)
        for threads in (1, 7)
    )
    assert_matrix(one, naive.cooccurrence(tokens, 3, offsets, 30, decay), np.float64)
    assert_same_bits(one, many)


@pytest.mark.parametrize("n_types", [4095, 4096, 4097, 65_535, 65_536, 262_143, 262_144, 600_000])
def test_ids_at_every_boundary_of_the_tally(n_types):
    edges = [edge + step for edge in (2, 64, 4096, 262_144, n_types) for step in (-2, -1, 0)]
    ids = np.unique([edge for edge in edges if edge < n_types])
    small = np.random.default_rng(0).integers(ids.size, size=300)
    counts = cooccurrence(ids[small], 2, n_types=n_types)
    assert_matrix(counts[ids][:, ids], naive.cooccurrence(small, 2, [0, 300], ids.size), np.float32)
    assert counts.sum() == 4 * 300 - 6


def test_a_wide_window_needs_wide_index_entries():
    tokens = zipf_tokens(1500, 20)
    assert_same_bits(cooccurrence(tokens, 10**12), cooccurrence(tokens, None))


def test_cell_numbers_do_not_wrap():
    counts = cooccurrence([69_999, 69_998], 1)
    assert dict(counts.todok()) == {(69_998, 69_999): 1, (69_999, 69_998): 1}


def test_offsets_do_not_wrap():
    assert offsets_of(np.array([2**31 - 1, 2], np.int32))[-1] == 2_147_483_649


def test_float32_does_not_stop_counting():
    assert cooccurrence(np.zeros(16_777_219, np.int32), 1)[0, 0] == 33_554_436


def test_sums_do_not_wrap():
    assert cooccurrence([0] * 4, 1, decay=[2**31], dtype=np.int64)[0, 0] == 6 * 2**31
    assert cooccurrence(np.zeros(70_000, int), None, dtype=np.int64)[0, 0] == 70_000 * 69_999


def test_windows_stay_within_documents():
    counts = cooccurrence([0, 1, 2, 3], 5, offsets=[0, 2, 2, 4])
    assert dict(counts.todok()) == {(0, 1): 1, (1, 0): 1, (2, 3): 1, (3, 2): 1}


def test_the_diagonal_counts_both_ways():
    assert_matrix(cooccurrence([0, 1, 0], 2), [[2, 2], [2, 0]], np.float32)
    assert_matrix(cooccurrence([0, 1, 0], 2, decay="harmonic"), [[1, 2], [2, 0]], np.float32)


def test_a_gap_keeps_its_place_and_counts_nothing():
    assert cooccurrence([0, -1, 1], 1, n_types=3).nnz == 0
    counts = cooccurrence([0, -1, 1], 2, n_types=3, decay="harmonic")
    assert dict(counts.todok()) == {(0, 1): 0.5, (1, 0): 0.5}


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint64, ">i4"])
def test_any_integer_array_will_do(tmp_path, dtype):
    np.save(tmp_path / "tokens.npy", np.array([0, 9, 1, 9, 0], dtype))
    tokens = np.load(tmp_path / "tokens.npy", mmap_mode="r")[::2]
    assert_matrix(cooccurrence(tokens, 2, dtype=np.int32), [[2, 2], [2, 0]], np.int32)


def test_an_integer_dtype_is_exact_or_raises():
    assert cooccurrence([0, 1] * 100, 1, dtype=np.uint8)[0, 1] == 199
    with pytest.raises(ValueError, match="int8 cannot hold the count 199"):
        cooccurrence([0, 1] * 100, 1, dtype=np.int8)
    with pytest.raises(ValueError, match=r"cannot hold the count 0\.5"):
        cooccurrence([0, 1, 2], 2, decay="linear", dtype=np.int32)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"tokens": [0.0, 1.0]}, TypeError, "tokens must hold integers"),
        ({"tokens": ["a", "b"]}, TypeError, "tokens must hold real numbers"),
        ({"tokens": [[0, 1]]}, ValueError, "tokens must have one dimension"),
        ({"tokens": [0, -2]}, ValueError, "tokens .* holds -2"),
        ({"tokens": [0, 2**32]}, ValueError, "tokens .* holds 4294967296"),
        ({"n_types": 1}, ValueError, "id 1, but n_types is only 1"),
        ({"offsets": [0, 1]}, ValueError, "offsets must run from 0"),
        ({"offsets": [0, 3, 2]}, ValueError, "offsets must not decrease.* 3 to 2"),
        ({"window": 0}, ValueError, "window must be at least 1"),
        ({"window": 1.5}, TypeError, "window must be an integer"),
        ({"window": (0, 0)}, ValueError, "window must reach"),
        ({"window": (1, 2, 3)}, ValueError, "window must be a radius"),
        ({"window": None, "decay": "linear"}, ValueError, "window=None needs"),
        ({"decay": "cubic"}, ValueError, "decay must be one of"),
        ({"decay": [1, 1]}, ValueError, "decay must list 5 weights"),
        ({"decay": [np.nan] * 5}, ValueError, "decay must be finite"),
        ({"decay": [1e300] * 5}, ValueError, "float32 cannot hold"),
        ({"dtype": bool}, TypeError, "dtype must be"),
        ({"threads": 0}, ValueError, "threads must be at least 1"),
    ],
)
def test_bad_input_is_named(arguments, error, message):
    with pytest.raises(error, match=message):
        cooccurrence(**{"tokens": [0, 1]} | arguments)


def test_a_result_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr("firth.engine.core.checks.installed_memory", lambda: 10**6)
    for window in (None, 500):
        with pytest.raises(MemoryError, match="needs at least"):
            cooccurrence(np.arange(1000), window)
    with pytest.raises(MemoryError, match="n_types=1000001"):
        cooccurrence([10**6])


def test_the_result_needs_no_more_addresses_than_the_system_gives(monkeypatch):
    tokens, empty = np.arange(3_000) // 100, np.empty
    expected = cooccurrence(tokens, 5)

    def scarce(size, dtype=float):
        if dtype is np.uint8 and size > 3_000:
            raise MemoryError
        return empty(size, dtype)

    monkeypatch.setattr(np, "empty", scarce)
    assert_same_bits(cooccurrence(tokens, 5), expected)
