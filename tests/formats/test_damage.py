"""A file that is not a sound model is refused by name."""

import io
import json
import zipfile

import numpy as np
import pytest

import firth
from tests.formats.models import MODELS, contents

pytestmark = pytest.mark.parametrize("mapped", [False, True], ids=["read", "mapped"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


def rewrite(path, member, change, compression=zipfile.ZIP_STORED):
    """Pass one member through a function, which may return None to drop it. Checksums fit."""
    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    old = members.pop(member)
    new = change(np.load(io.BytesIO(old)) if member.endswith("npy") else json.loads(old))
    if isinstance(new, np.ndarray):
        np.save(buffer := io.BytesIO(), new)
        members[member] = buffer.getvalue()
    elif new is not None:
        members[member] = new if isinstance(new, bytes) else json.dumps(new)
    with zipfile.ZipFile(path, "w", compression) as file:
        for name, data in members.items():
            file.writestr(name, data)


def with_keys(**changes):
    return lambda manifest: manifest | changes


def with_item(at, value):
    def change(array):
        array[at] = value
        return array

    return change


def npy_with_header(header):
    return lambda _: b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header


def test_a_file_cut_short(path, mapped):
    MODELS["bm25"]().save(path)
    whole = path.read_bytes()
    for size in [0, *range(50, len(whole), 41), len(whole) - 1]:
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="cut short" if size else r"model\.npz is not a firth"):
            firth.load(path, mmap=mapped)


@pytest.mark.parametrize("kind", ["corpus", "dense", "bm25"])
def test_a_flipped_bit_is_refused_or_changes_nothing(path, mapped, kind):
    MODELS[kind]().save(path)
    whole, expected, refusals = path.read_bytes(), contents(MODELS[kind]()), []
    for bit in np.random.default_rng(0).integers(0, 8 * len(whole), 300).tolist():
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        path.unlink()
        path.write_bytes(damaged)
        try:
            assert contents(firth.load(path, mmap=mapped)) == expected
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) > 100
    assert all(message.startswith(f"{path} ") for message in refusals)


def test_foreign_files(path, mapped):
    path.write_text("the fool\n")
    with pytest.raises(ValueError, match="not a firth model: it is not a ZIP file"):
        firth.load(path, mmap=mapped)
    np.savez(path, tokens=[1, 2])
    with pytest.raises(ValueError, match="not a firth model: it has no manifest"):
        firth.load(path, mmap=mapped)


@pytest.mark.parametrize(
    ("kind", "member", "change", "message"),
    [
        ("corpus", "manifest.json", with_keys(version=4), "version 4.*upgrade firth"),
        ("corpus", "manifest.json", with_keys(version="1"), "format version is '1'"),
        ("corpus", "manifest.json", with_keys(format="other"), "not a firth model"),
        ("corpus", "manifest.json", with_keys(kind="play"), "kind must be one of"),
        ("corpus", "manifest.json", with_keys(tokenizer={}), "is damaged.*'stopwords'"),
        ("corpus", "manifest.json", with_keys(tokenization={}), "is damaged: it lacks"),
        ("corpus", "names.json", lambda names: [{"date": "May"}] * 4, "is damaged.*'May'"),
        ("corpus", "names.json", lambda names: [{"colour": "red"}] * 4, "is no name"),
        ("corpus", "manifest.json", with_keys(tokenizer=[]), "is damaged"),
        ("corpus", "manifest.json", lambda _: b"[" * 100_000, "is damaged"),
        ("corpus", "tokens.npy", lambda _: None, "lacks 'tokens.npy'"),
        ("corpus", "tokens.npy", with_item(0, 99), "holds the id 99"),
        ("corpus", "tokens.npy", with_item(0, -2), "holds -2"),
        ("corpus", "tokens.npy", lambda tokens: tokens.astype(object), "must hold <i4"),
        ("corpus", "tokens.npy", lambda _: b"", "not an array"),
        ("corpus", "tokens.npy", npy_with_header(b"{'descr': ("), "is damaged"),
        ("corpus", "offsets.npy", with_item(1, 99), "must not decrease"),
        ("corpus", "offsets.npy", with_item(-1, 99), "must run from 0"),
        ("corpus", "words.json", lambda words: [*words, "the"], "must be distinct"),
        ("corpus", "words.json", lambda words: [*words, 1], "must hold strings"),
        ("corpus", "names.json", lambda names: names[1:], "must hold 4 names"),
        ("corpus", "names.json", lambda names: [{}] * 4, "is damaged"),
        ("words", "indices.npy", with_item(-1, 99), "holds 99"),
        ("words", "indices.npy", with_item(0, -1), "holds -1"),
        ("words", "indptr.npy", with_item(1, 9999), "without decreasing"),
        ("words", "indptr.npy", with_item(-1, 1), "do not fit"),
        ("words", "data.npy", with_item(0, np.nan), "must be finite"),
        ("words", "counts.npy", with_item(0, -1), "not negative"),
        ("words", "manifest.json", with_keys(shape=[1, 1]), "do not fit"),
        ("words", "manifest.json", with_keys(weighting=[]), "weighting must be"),
        ("dense", "vectors.npy", lambda vectors: vectors[1:], "as many words as rows"),
        ("dense", "vectors.npy", np.asfortranarray, "in C order"),
        ("bm25", "idf.npy", lambda idf: idf[1:], "a weight for each"),
        ("bm25", "manifest.json", with_keys(mean_length=0), "must be above 0"),
    ],
)
def test_parts_that_do_not_fit(path, mapped, kind, member, change, message):
    MODELS[kind]().save(path)
    rewrite(path, member, change)
    with pytest.raises(ValueError, match=rf"model\.npz .*{message}"):
        firth.load(path, mmap=mapped)


def test_another_writer_need_not_align_but_may_not_compress(path, mapped):
    MODELS["bm25"]().save(path)
    rewrite(path, "manifest.json", with_keys(remark="a key that firth does not know"))
    assert contents(firth.load(path, mmap=mapped)) == contents(MODELS["bm25"]())
    path = path.rename(path.with_name("packed.npz"))
    rewrite(path, "manifest.json", with_keys(), zipfile.ZIP_DEFLATED)
    with pytest.raises(ValueError, match="is compressed"):
        firth.load(path, mmap=mapped)
