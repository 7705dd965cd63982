import gzip
import struct

import numpy as np
import pytest
from xopen import xopen

from firth import WordSpace
from tests.formats.models import words


def test_the_two_layouts(tmp_path):
    space, path = WordSpace([[1, -0.5], [0.1, 0]], ["café", "New York"]), tmp_path / "vectors"
    space.save_word2vec(path)
    assert path.read_bytes() == "2 2\ncafé 1 -0.5\nNew_York 0.100000001 0\n".encode()
    space.save_word2vec(path, binary=True)
    first, second = struct.pack("<2f", 1, -0.5), struct.pack("<2f", 0.1, 0)
    assert path.read_bytes() == b"2 2\ncaf\xc3\xa9 %b\nNew_York %b\n" % (first, second)
    space.save_word2vec(path.with_suffix(".gz"), binary=True)
    assert gzip.decompress(path.with_suffix(".gz").read_bytes()) == path.read_bytes()


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("name", ["vectors", "vectors.gz", "vectors.bz2", "vectors.xz"])
def test_gensim_reads_the_same_bits(tmp_path, name, binary):
    gensim = pytest.importorskip("gensim")
    spelled = ["fool", "किताब", "a b", "line\nbreak\r", " wi", "no\xa0break", "1599"]
    random = np.random.default_rng(0)
    vectors = random.normal(size=(7, 40)) * 10.0 ** random.integers(-30, 30, (7, 40))
    WordSpace(vectors, spelled).save_word2vec(tmp_path / name, binary=binary)
    loaded = gensim.models.KeyedVectors.load_word2vec_format(str(tmp_path / name), binary=binary)
    spelled[2:5] = ["a_b", "line_break_", "_wi"]
    assert loaded.index_to_key == spelled
    assert np.array_equal(loaded.vectors, vectors.astype(np.float32))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (words, "reduce the space first"),
        (lambda: WordSpace([[1], [2]], ["a b", "a_b"]), "'a b' and 'a_b' would both"),
        (lambda: WordSpace([[1]], [""]), "empty word"),
        (lambda: WordSpace([[1]], ["\ud800"]), "not valid Unicode"),
        (lambda: WordSpace([[-1e39]], ["a"]), "too large"),
    ],
)
def test_what_the_format_cannot_hold_is_refused(tmp_path, make, message):
    with pytest.raises(ValueError, match=message):
        make().save_word2vec(tmp_path / "vectors")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("suffix", ["gz", "GZ", "bz2", "xz", "zst"])
def test_a_file_is_compressed_as_its_name_says(tmp_path, suffix):
    path = tmp_path / f"vectors.txt.{suffix}"
    WordSpace([[1.0]], ["a"]).save_word2vec(path)
    assert not path.read_bytes().startswith(b"1 1")
    with xopen(path, "rb", threads=0, format=suffix.lower()) as file:
        assert file.read() == b"1 1\na 1\n"
