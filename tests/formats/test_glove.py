import struct
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from firth import Corpus, Vocabulary, load_glove, save_glove


@pytest.fixture
def paths(tmp_path):
    return tmp_path / "vocab.txt", tmp_path / "cooccurrence.bin"


def packed(*records):
    return b"".join(struct.pack("<iid", *record) for record in records)


def as_glove_counts(lines, min_count, window, symmetric):
    """Return what vocab_count and cooccur find: lines of the vocabulary, and sorted records."""
    counts = Counter(word for line in lines for word in line)
    kept = sorted((w for w in counts if counts[w] >= min_count), key=lambda w: (-counts[w], w))
    cells = Counter()
    for line in lines:
        ids = [kept.index(word) + 1 for word in line if word in kept]
        for at, word in enumerate(ids):
            for before in range(max(0, at - window), at):
                cells[ids[before], word] += 1 / (at - before)
                if symmetric:
                    cells[word, ids[before]] += 1 / (at - before)
    entries = "".join(f"{word} {counts[word]}\n" for word in kept)
    return entries, sorted((*cell, value) for cell, value in cells.items())


@given(st.lists(st.lists(st.sampled_from("abcde"), max_size=9), max_size=5), st.booleans())
def test_the_files_are_those_of_glove_and_come_back(paths, monkeypatch, lines, symmetric):
    monkeypatch.setattr("firth.formats.archive.PIECE", 12)
    corpus = Corpus.from_tokens(lines).prune(min_count=2, keep_positions=False)
    counts = corpus.cooccurrence(3 if symmetric else (0, 3), decay="harmonic", dtype=float)
    save_glove(corpus.vocabulary, counts, *paths)

    entries, records = as_glove_counts(lines, 2, 3, symmetric)
    assert paths[0].read_bytes() == entries.encode()
    np.testing.assert_allclose(list(struct.iter_unpack("<iid", paths[1].read_bytes())), records)
    vocabulary, loaded = load_glove(*paths)
    assert vocabulary == corpus.vocabulary
    assert vocabulary.counts.tolist() == corpus.vocabulary.counts.tolist()
    assert np.array_equal(loaded.toarray(), counts.toarray())


def test_stored_zeros_and_spaces_are_not_written(paths):
    counts = csr_array(([0.0, 2.0], [0, 1], [0, 0, 2]), (2, 2))
    save_glove(Vocabulary(["New York", "é"], counts=[3, 2]), counts, *paths)
    assert paths[0].read_bytes() == "New_York 3\né 2\n".encode()
    assert paths[1].read_bytes() == packed((2, 2, 2.0))


@pytest.mark.parametrize(
    "text", ["a\xa0b 3\nc 2\n", "\ufeffa\xa0b 3\r\nc 2", "\n a\xa0b\t3 \n\nc  2\n\n"]
)
def test_files_as_saved_and_shuffled(paths, text):
    paths[0].write_bytes(text.encode())
    paths[1].write_bytes(packed((2, 1, 0.5), (1, 2, 1), (1, 1, 2), (2, 1, 0.25)))
    vocabulary, counts = load_glove(*paths)
    assert (vocabulary.words, vocabulary.counts.tolist()) == (["a\xa0b", "c"], [3, 2])
    assert counts.toarray().tolist() == [[2, 1], [0.75, 0]]
    assert counts.has_canonical_format


@pytest.mark.parametrize(
    ("vocab", "records", "message"),
    [
        (b"a 2\nb\n", b"", r"vocab\.txt, line 2 must hold a word, a space and a count"),
        (b"a 0.1 0.2\n", b"", "line 1 must hold"),
        (b"a -2\n", b"", "line 1 must hold"),
        (b"a 2\na 1\n", b"", "line 2 repeats the word 'a'"),
        (b"caf\xe9 2\n", b"", "line 1 is not utf-8-sig text"),
        (b"a 2\n", packed((1, 1, 1))[:-1], "cut short"),
        (b"a 2\n", packed((1, 1, 1), (0, 1, 1)), r"record 2 holds \(0, 1, 1.0\)"),
        (b"a 2\n", packed((1, 2, 1)), "ids from 1 to 1"),
        (b"a 2\n", packed((1, 1, np.nan)), "record 1 holds"),
        (b"a 2\n", packed((1, 1, -1)), "record 1 holds"),
    ],
)
def test_bad_files_are_refused(paths, vocab, records, message):
    paths[0].write_bytes(vocab)
    paths[1].write_bytes(records)
    with pytest.raises(ValueError, match=message):
        load_glove(*paths)


def test_a_refused_save_writes_neither_file(paths, tmp_path):
    one = Vocabulary(["a"], counts=[1])
    for arguments, message in [
        ((Vocabulary(["a"]), [[1]], *paths), "with counts"),
        ((one, [[1, 1]], *paths), "a row and a column for each"),
        ((one, [[-1]], *paths), "must not be negative"),
        ((Vocabulary(["<unk>"], counts=[1]), [[1]], *paths), "reserves <unk>"),
        ((Vocabulary(["é" * 500], counts=[1]), [[1]], *paths), "at most 999 bytes"),
        ((one, [[1]], paths[0], paths[0]), "the same file"),
        ((one, [[1]], paths[0], tmp_path / "missing" / "counts.bin"), "no folder"),
    ]:
        with pytest.raises((TypeError, ValueError, OSError), match=message):
            save_glove(*arguments)
    assert list(tmp_path.iterdir()) == []


def test_only_a_space_or_a_tab_ends_a_word(tmp_path):
    words = ["the", "\f", "page\fbreak", "\v", "a\x1cb", "\x85", "no\xa0break", "\u2028", "\fend\f"]
    (tmp_path / "vocab").write_bytes("".join(f"{word} 2\n" for word in words).encode())
    (tmp_path / "counts").write_bytes(b"")
    assert load_glove(tmp_path / "vocab", tmp_path / "counts")[0].words == words


def test_packed_files_and_an_empty_vocabulary(tmp_path):
    corpus = Corpus.from_texts(["the fool"])
    paths = tmp_path / "vocab.txt.gz", tmp_path / "counts.bin.xz"
    save_glove(corpus.vocabulary, corpus.cooccurrence(), *paths)
    assert [path.read_bytes()[:2] for path in paths] == [b"\x1f\x8b", b"\xfd7"]
    assert load_glove(*paths)[1].toarray().tolist() == [[0, 1], [1, 0]]
    (tmp_path / "empty.txt").touch()
    with pytest.raises(ValueError, match=r"empty\.txt holds no words"):
        load_glove(tmp_path / "empty.txt", paths[1])
