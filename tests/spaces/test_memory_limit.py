from functools import partial

import numpy as np
import pytest

import firth
from firth.engine.core.memory import is_mapped
from tests.matrices import assert_same_bits, assert_same_neighbors, within, zipf_texts, zipf_tokens

CORPUS = firth.Corpus.from_texts(zipf_texts(400))


@pytest.fixture
def scans(monkeypatch):
    """Scan every mapped space, in several blocks."""
    monkeypatch.setattr("firth.engine.search.index.LARGEST_INDEXED", 0)
    monkeypatch.setattr("firth.engine.search.blocks.out_of_core.DEFAULT_SPARE", 200_000)


@pytest.mark.parametrize(
    "options",
    [{}, {"weighting": "npmi"}, {"weighting": "count"}, {"vocabulary": ["w3", "new", "w0"]}],
)
def test_words_are_saved_with_the_same_bytes(tmp_path, options):
    words = firth.WordSpace.fit(CORPUS, memory="200kB", **options)
    assert is_mapped(words.vectors.data)
    words.save(tmp_path / "limited")
    firth.WordSpace.fit(CORPUS, **options).save(tmp_path / "free")
    assert (tmp_path / "limited").read_bytes() == (tmp_path / "free").read_bytes()


@pytest.mark.parametrize("dim", [None, 8])
def test_words_on_disk_answer_alike(scans, tmp_path, dim):
    free = firth.WordSpace.fit(CORPUS)
    free = free.reduce(dim) if dim else free
    free.save(tmp_path / "words")
    words, some = firth.load(tmp_path / "words", mmap=True), ["w5", "w0", "w5"]
    assert words._index("cosine", None).on_disk
    assert words.most_similar("w5", k=1000) == free.most_similar("w5", k=1000)
    assert_same_neighbors(words.neighbors(memory="1MB"), free.neighbors())
    assert_same_neighbors(words.neighbors(3, some, memory="200kB"), free.neighbors(3, some))


@pytest.mark.parametrize("weighting", ["tfidf", "bm25"])
def test_documents_on_disk_answer_alike(scans, weighting):
    documents = firth.DocumentSpace.fit(CORPUS, weighting=weighting, memory="200kB")
    free = firth.DocumentSpace.fit(CORPUS, weighting=weighting)
    assert is_mapped(documents.vectors.data)
    assert_same_bits(documents.vectors, free.vectors)
    assert documents.search("w3 w40", k=30) == free.search("w3 w40", k=30)
    assert_same_neighbors(documents.neighbors(memory="1MB"), free.neighbors())


@pytest.mark.parametrize(
    "fit",
    [
        partial(firth.WordSpace.fit, window=1),
        firth.DocumentSpace.fit,
        partial(firth.DocumentSpace.fit, weighting="bm25"),
    ],
)
def test_fit_stays_within_the_limit(monkeypatch, fit):
    monkeypatch.setattr("firth.formats.archive.PIECE", 1 << 16)  # scaled down like the limit
    size, words = 1_500_000, [f"w{number}" for number in range(2000)]
    corpus = firth.Corpus(zipf_tokens(size, 2000), np.arange(0, size + 1, 150), words)
    space = within(3_000_000, partial(fit, corpus, memory=3_000_000))
    assert 8 * space.vectors.nnz > 2_000_000
