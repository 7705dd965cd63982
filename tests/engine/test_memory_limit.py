import errno
import io
import tempfile
import threading
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import firth
from firth.engine.core import memory
from firth.engine.core.matrices import offsets_of
from firth.engine.core.memory import is_mapped, parse_memory
from tests import naive
from tests.matrices import (
    SIGNED,
    assert_matrix,
    assert_same_bits,
    assert_same_neighbors,
    tables,
    within,
    zipf_table,
    zipf_tokens,
)

TOKENS = zipf_tokens(60_000, 300).astype(np.int32)
TOKENS[::17] = -1
OFFSETS = np.sort([0, 0, *np.random.default_rng(0).integers(30_000, size=900), 60_000, 60_000])
COUNTS = firth.cooccurrence(TOKENS, offsets=OFFSETS)
WEIGHINGS = [
    partial(firth.ppmi, alpha=0.75),
    partial(firth.pmi, add_k=1),
    partial(firth.tfidf, norm="l2"),
    firth.bm25,
    partial(firth.association, measure="llr"),
]


@pytest.fixture
def tiny_budgets(monkeypatch):
    """Take a limit as the spare bytes, so that the smallest input is cut into many blocks."""
    monkeypatch.setattr(
        memory.Limit, "share_out", lambda limit, threads, *_: memory.Budget(threads, limit.size)
    )


@given(
    st.lists(st.lists(st.integers(-1, 69), max_size=20), max_size=6),
    st.sampled_from(
        [(1, "flat"), (9, "harmonic"), ((0, 3), "linear"), (2, [1, 0.1]), (None, "flat")]
    ),
    st.integers(80, 2000),
)
def test_counts_in_parts_agree_with_naive(tiny_budgets, documents, shape, memory):
    tokens = np.array([token for document in documents for token in document], np.int32)
    offsets, (window, decay) = offsets_of([len(document) for document in documents]), shape
    options = {"offsets": offsets, "n_types": 70, "memory": memory, "threads": 2}
    expected = naive.cooccurrence(tokens, window, offsets, 70, decay)
    assert_matrix(firth.cooccurrence(tokens, window, decay=decay, **options), expected, np.float32)
    expected = naive.document_term(tokens, offsets, 70)
    assert_matrix(firth.document_term(tokens, **options), expected, np.float32)


@pytest.mark.parametrize("memory", ["200kB", "1GB"])
@pytest.mark.parametrize(
    "options",
    [
        {"window": 5, "dtype": np.int64},
        {"window": 5, "decay": "harmonic", "dtype": np.float64},
        {"window": (20, 3), "decay": "harmonic", "dtype": np.float64},
        {"window": 7, "decay": "linear"},
        {"window": None},
    ],
)
def test_counts_have_the_same_bits(options, memory):
    counts = firth.cooccurrence(TOKENS, offsets=OFFSETS, memory=memory, **options)
    assert is_mapped(counts.data)
    assert is_mapped(counts.indices)
    assert_same_bits(counts, firth.cooccurrence(TOKENS, offsets=OFFSETS, **options))


def test_sums_widen_when_a_later_part_needs_it():
    tokens = np.concatenate([np.arange(20_000) % 50, np.zeros(20_000, int)])
    options = {"window": 1, "decay": [2**20], "dtype": np.int64}
    counts = firth.cooccurrence(tokens, memory="200kB", **options)
    assert counts[0, 0] == 2**20 * 2 * 19_999
    assert_same_bits(counts, firth.cooccurrence(tokens, **options))


def test_a_total_that_outgrows_its_dtype_raises_though_each_part_fits():
    with pytest.raises(ValueError, match="dtype=uint16 cannot hold the count 79998"):
        firth.cooccurrence(np.zeros(40_000, int), 1, dtype=np.uint16, memory="100kB")


def test_indices_widen_with_the_number_of_cells(monkeypatch):
    monkeypatch.setattr(memory, "index_dtype", lambda *n: np.uint64 if max(n) > 999 else np.uint32)
    counts = firth.cooccurrence(TOKENS, offsets=OFFSETS, memory="1MB")
    assert counts.indices.dtype == np.int64
    assert is_mapped(counts.indices)
    assert_same_bits(counts, COUNTS)


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
@pytest.mark.parametrize("weigh", WEIGHINGS)
def test_weights_have_the_same_bits(weigh, dtype):
    counts = firth.document_term(TOKENS, OFFSETS, dtype=dtype, memory="200kB")
    weights = weigh(counts, memory="300kB")
    assert is_mapped(weights.data)
    assert_same_bits(weights, weigh(firth.document_term(TOKENS, OFFSETS, dtype=dtype)))
    assert counts.dtype == dtype


def test_counts_on_disk_can_be_weighed_in_place():
    counts = firth.cooccurrence(TOKENS, offsets=OFFSETS, memory="200kB")
    assert firth.ppmi(counts, inplace=True, memory="200kB") is counts
    np.testing.assert_array_equal(counts.toarray(), firth.ppmi(COUNTS).toarray())


@given(st.data(), st.integers(1, 14), st.sampled_from([None, -1, 0.5]), st.integers(1, 9000))
def test_small_searches_in_blocks_break_ties_alike(tiny_budgets, data, k, threshold, memory):
    sides = tables(SIGNED, columns=st.just(3)).map(np.float32)
    sides |= sides.map(sparse.csr_array)
    x, y = data.draw(sides), data.draw(st.none() | sides)
    search = partial(firth.cosine_topk, x, y, k=k, threshold=threshold)
    assert_same_neighbors(search(memory=memory), search())


def test_neighbors_in_blocks_are_the_same_and_stay_on_disk():
    x = sparse.csr_array(zipf_table(1500, 300, 30), dtype=np.float32)
    found = firth.cosine_topk(x, memory="2MB")
    assert is_mapped(found.indices)
    assert_same_neighbors(found, firth.cosine_topk(x))


@pytest.mark.parametrize(("tokens", "threads"), [("zipf", 16), ("uniform", 1), ("one word", 2)])
def test_no_step_allocates_more_than_the_limit(tokens, threads):
    size, n_types, limit = 300_000, 3000, 3_000_000
    ids = {
        "zipf": zipf_tokens(size, n_types),
        "uniform": np.random.default_rng(0).integers(n_types, size=size // 5),
        "one word": np.zeros(3 * size),
    }[tokens].astype(np.int32)
    options = {"memory": limit, "threads": threads}
    counts = within(limit, partial(firth.cooccurrence, ids, n_types=n_types, **options))
    weights = within(limit, partial(firth.ppmi, counts, **options))
    within(limit, partial(firth.cosine_topk, weights[:200], **options))


@pytest.mark.parametrize(("dtype", "step"), [(np.int32, 2), (np.uint16, 1), (">i4", 1)])
def test_tokens_of_any_type_stay_within_the_limit(dtype, step):
    ids, limit = np.tile(TOKENS.clip(0) % 100, 10).astype(dtype)[::step], 500_000
    offsets = np.arange(0, len(ids) + 1, 6, dtype=np.int32)
    for count in (firth.cooccurrence, firth.document_term):
        counts = within(limit, partial(count, ids, offsets=offsets, memory=limit))
        assert_same_bits(counts, count(ids, offsets=offsets))


def test_a_very_wide_window_stays_within_the_limit(monkeypatch):
    monkeypatch.setattr("firth.engine.count.row_plans.ROW_PIECE", 1)
    ids, limit = np.arange(15_000) % 200, 2_000_000
    count = partial(firth.cooccurrence, ids, 400, n_types=3000, decay="linear")
    assert_same_bits(within(limit, partial(count, memory=limit)), count())


def test_progress_rises_to_its_total():
    calls = []
    firth.cooccurrence(TOKENS, memory="200kB", progress=lambda *call: calls.append(call))
    assert len(calls) > 2
    assert calls == sorted(calls)
    assert {total for _, total in calls} == {calls[-1][0]}


@pytest.mark.parametrize(
    ("memory", "n_bytes"),
    [
        (1e9, 10**9),
        ("1GB", 10**9),
        (" 1.5 gb", 15 * 10**8),
        ("512M", 512 * 10**6),
        ("2KiB", 2048),
        ("7B", 7),
    ],
)
def test_sizes_as_people_write_them(memory, n_bytes):
    assert parse_memory(memory) == n_bytes


@pytest.mark.parametrize("memory", ["lots", "4", "1,5GB", "-1GB", 0, True, float("nan")])
def test_a_bad_limit_is_named(memory):
    with pytest.raises((TypeError, ValueError), match="memory must be"):
        firth.cooccurrence(TOKENS, memory=memory)


@pytest.mark.parametrize(
    "call",
    [
        partial(firth.cooccurrence, TOKENS, n_types=100_000),
        partial(firth.ppmi, sparse.eye_array(100_000)),
        partial(firth.cosine_topk, sparse.eye_array(2, 1_000_000)),
    ],
)
def test_too_small_a_limit_says_what_will_do(call):
    with pytest.raises(ValueError, match=r"'1MB' is too little .* at least \d+MB") as error:
        call(memory="1MB")
    call(memory=str(error.value).split()[-1])


@pytest.fixture
def opened(monkeypatch, tmp_path):
    """The temporary files made, in a folder that has room for ``opened.room`` bytes."""

    class Files(list):
        room = np.inf

    class Limited(io.BufferedRandom):
        def write(self, values):
            files.room -= values.nbytes
            if files.room < 0:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(values)

    def temporary_file(**options):
        files.append(Limited(real(buffering=0, **options)))
        return files[-1]

    files, real = Files(), tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(tempfile, "TemporaryFile", temporary_file)
    return files


def test_a_full_disk_names_the_folder_and_leaves_nothing(opened, tmp_path):
    opened.room = 100_000
    with pytest.raises(OSError, match=r"No space left .* set TMPDIR") as error:
        firth.cooccurrence(TOKENS, memory="200kB", threads=2)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("firth")]
    assert error.value.errno == errno.ENOSPC
    assert str(tmp_path) in str(error.value)
    assert opened
    assert all(file.closed for file in opened)
    assert not list(tmp_path.iterdir())


def test_an_interrupt_leaves_nothing(opened, tmp_path):
    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        firth.cooccurrence(TOKENS, memory="200kB", progress=interrupt)
    assert opened
    assert all(file.closed for file in opened)
    assert not list(tmp_path.iterdir())
