"""A corpus that goes straight to a file equals the one that is built in memory."""

import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import firth
from firth import Corpus, Tokenizer
from firth.engine.core.memory import is_mapped
from tests.formats.models import contents

DOCUMENTS = st.lists(st.lists(st.sampled_from("abcde"), max_size=12), max_size=8)
VOCABULARY = st.none() | st.lists(st.sampled_from("abcz"), unique=True)
FEW = settings(max_examples=min(20, settings().max_examples))  # each one writes several files


@pytest.fixture(params=[8, 1 << 22], ids=["tiny pieces", "real pieces"])
def path(request, tmp_path, monkeypatch):
    monkeypatch.setattr("firth.formats.archive.PIECE", request.param)
    monkeypatch.setattr("firth.text.encode.blocks.BLOCK_SIZE", request.param)
    return tmp_path / "corpus.npz"


def assert_same(on_disk, in_memory, path):
    assert contents(on_disk) == contents(firth.load(path)) == contents(in_memory)
    assert is_mapped(on_disk.tokens)
    saved = path.read_bytes()
    in_memory.save(path)
    assert path.read_bytes() == saved
    assert list(path.parent.glob(".*")) == []


@FEW
@given(DOCUMENTS, VOCABULARY, st.none() | st.booleans())
def test_texts_and_tokens(path, documents, vocabulary, keep_positions):
    options = {"vocabulary": vocabulary, "keep_positions": keep_positions}
    on_disk = Corpus.from_tokens(iter(documents), to=path, **options)
    assert_same(on_disk, Corpus.from_tokens(documents, **options), path)

    texts = list(map(" ".join, documents))
    options |= {"tokenizer": Tokenizer(stopwords=["e"]), "names": texts}
    on_disk = Corpus.from_texts(texts, to=path, **options)
    assert_same(on_disk, Corpus.from_texts(texts, **options), path)


def test_files(path):
    source = path.with_name("plays.csv")
    source.write_text("title,text\nLear,the fool\nHenry,the battle of the king\n")
    options = {"column": "text", "name_column": "title"}
    on_disk = Corpus.from_files(source, to=path, **options)
    assert_same(on_disk, Corpus.from_files(source, **options), path)
    assert on_disk.names == ["Lear", "Henry"]


@FEW
@given(DOCUMENTS, st.integers(1, 6), st.none() | st.booleans())
def test_pruning_onto_its_own_file(path, documents, min_count, keep_positions):
    options = {"min_count": min_count, "keep_positions": keep_positions}
    whole = Corpus.from_tokens(documents, to=path)
    assert_same(whole.prune(to=path, **options), whole.prune(**options), path)
    assert contents(whole) == contents(Corpus.from_tokens(documents))


@FEW
@given(DOCUMENTS, DOCUMENTS, VOCABULARY)
def test_adding_documents_equals_starting_again(path, old, new, vocabulary):
    options = {"vocabulary": vocabulary, "keep_positions": True}
    Corpus.from_tokens(old, to=path, **options)
    parts = [firth.load(path, mmap=True), Corpus.from_tokens(new, **options)]
    assert_same(Corpus.concat(parts, to=path), Corpus.from_tokens(old + new, **options), path)


def test_a_bad_destination_is_refused_before_any_text_is_read(tmp_path):
    texts = iter(["the fool"])
    with pytest.raises(FileNotFoundError, match="no folder"):
        Corpus.from_texts(texts, to=tmp_path / "missing" / "corpus.npz")
    assert list(texts) == ["the fool"]


def test_bad_input_leaves_the_old_file(path):
    Corpus.from_texts(["old"], to=path)
    with pytest.raises(TypeError, match="position 9"):
        Corpus.from_texts(["some new text"] * 9 + [None], to=path)
    with pytest.raises(ValueError, match="2 names for 1 document"):
        Corpus.from_texts(["new"], names=["a", "b"], to=path)
    assert firth.load(path).vocabulary.words == ["old"]
    assert list(path.parent.iterdir()) == [path]


def test_the_tokens_are_never_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("firth.formats.archive.PIECE", 1 << 14)
    monkeypatch.setattr("firth.text.encode.blocks.BLOCK_SIZE", 1 << 14)
    path = tmp_path / "corpus.npz"

    def build(n_texts):
        corpus = Corpus.from_texts(["a b c a " * 250] * n_texts, to=path, threads=1)
        return Corpus.concat([corpus.prune(max_size=2, to=path)] * 2, to=path)

    build(1)
    tracemalloc.start()
    corpus = build(4000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(corpus.tokens) == 8_000_000
    assert peak < 4_000_000
