import gzip
import struct
from itertools import count

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from firth import WordSpace, load_word2vec
from firth.errors import InputWarning

BODY = "café 1 -0.5\nno\xa0break .25 3e-2\n1599 +4. -0\n"
TEXT = "3 2\n" + BODY
WORDS, VECTORS = ["café", "no\xa0break", "1599"], np.float32([[1, -0.5], [0.25, 0.03], [4, 0]])
BINARY = b"3 2\n" + b"".join(
    word.encode() + b" " + row.tobytes() for word, row in zip(WORDS, VECTORS, strict=True)
)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("word2vec") / "vectors"

    def load(data, **options):
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return load_word2vec(path, **options)

    return load


def assert_holds(space, words, vectors):
    assert space.vocabulary.words == words
    np.testing.assert_array_equal(space.vectors, vectors, strict=True)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (TEXT, {}),
        (BODY, {}),
        (TEXT.replace("\n", " \n"), {}),
        ("\ufeff\n" + TEXT.replace("\n", "\r\n\r\n"), {}),
        (BODY.replace(" ", "\t").rstrip(), {}),
        (TEXT.replace(" ", "   ").replace("\n", "\n "), {}),
        (TEXT.encode("utf-16"), {"encoding": "utf-16"}),
        (gzip.compress(TEXT.encode()), {}),
        (BINARY, {"binary": True}),
        (gzip.compress(BINARY + b"\n"), {"binary": True}),
    ],
    ids=count(),
)
def test_files_as_tools_write_them(load, data, options):
    assert_holds(load(data, **options), WORDS, VECTORS)
    assert_holds(load(data, **options, max_size=2), WORDS[:2], VECTORS[:2])
    assert_holds(load(data, **options, max_size=9), WORDS, VECTORS)


spellings = st.one_of(
    st.from_regex(r"[-+]?([0-9]{1,25}\.?[0-9]{0,25}|\.[0-9]{1,25})([eE]-?[0-9])?", fullmatch=True),
    st.builds(str.format, st.sampled_from(["{!r}", "{:.18e}", "{:.6f}"]), st.floats(-1e38, 1e38)),
)


@given(st.lists(spellings, min_size=1, max_size=4))
@example(["16777217", "16777217.000000001", "1.00000005960464477539062500001", "3.4028235e38"])
@example(["1e-45", "7e-46", "0e999", "1e-99999999999999999999"])
def test_numbers_round_as_pythons_do(load, numbers):
    text = "".join(f"w{row} {number}\n" for row, number in enumerate(numbers))
    assert load(text).vectors.tobytes() == np.float32([*map(float, numbers)]).tobytes()


@pytest.mark.parametrize("binary", [False, True])
def test_what_gensim_writes_in_many_blocks(tmp_path, monkeypatch, binary):
    monkeypatch.setattr("firth.text.encode.blocks.BLOCK_SIZE", 50)
    words = ["किताब", "\x85", "form\ffeed", "#", *map(str, range(26))]
    vectors = np.random.default_rng(0).normal(size=(30, 7)).astype(np.float32)
    peer = pytest.importorskip("gensim.models").KeyedVectors(7)
    peer.add_vectors(words, vectors)
    peer.save_word2vec_format(str(path := tmp_path / "vectors"), binary=binary)
    assert_holds(load_word2vec(path, binary=binary, threads=2), words, vectors)
    WordSpace(vectors[4:], words[4:]).save_word2vec(path := tmp_path / "v.xz", binary=binary)
    assert_holds(load_word2vec(path, binary=binary, max_size=20), words[4:24], vectors[4:24])


def test_binary_words_are_taken_as_they_are(load):
    one = np.float32(1).tobytes()
    data = b"3 1\n" + b"".join(w + b" " + one for w in (b"\xef\xbb\xbfthe", b"the", b"caf\xc3"))
    words = load(data, binary=True, errors="replace").vocabulary.words
    assert words == ["\ufeffthe", "the", "caf\ufffd"]
    assert load(b"caf\xc3 1\n", errors="replace").vocabulary.words == ["caf\ufffd"]


def test_the_first_of_a_repeated_word_is_kept(load):
    with pytest.warns(InputWarning, match="lists 'a' more than once"):
        space = load("4 1\na 1\nb 2\na 3\nc 4\n")
    assert_holds(space, ["a", "b", "c"], np.float32([[1], [2], [4]]))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (BODY + "\nshort 1\nok 1 2\n", "line 5 has 1 value after 'short'.*cut short"),
        (BODY + "new york 1 2\n", "line 4 has 3 values after 'new'.*cannot hold a space"),
        (TEXT[:-4], "line 4 has 1 value"),
        ("4 2\n" + BODY, "cut short: it ends at line 4, after 3 of the 4 words"),
        ("2 2\n" + BODY, "line 4 lies past the 2 words"),
        ("3 999999999\n" + BODY, "line 2 has 2 values"),
        *[
            (BODY + f"a 1 {bad}\n", "line 4 has .*no number")
            for bad in ["nan", "1e39", "0,5", "1e", "-", ".", "1_0", "1-2"]
        ],
        ("a,1,2\n", "line 1 must hold two sizes, or a word and its numbers"),
        ("", "holds no vectors"),
        ("0 2\n", "holds no vectors"),
        (BINARY, "binary=True"),
        (gzip.compress(TEXT.encode())[:-9], "cut short"),
    ],
    ids=count(),
)
def test_broken_text_is_named(load, data, message):
    with pytest.raises(ValueError, match=f"vectors.*{message}"):
        load(data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (BINARY[:-1], "cut short, in entry 3 of 3"),
        (BINARY + b"more", "what follows entry 3"),
        (BINARY.replace("é".encode(), b"\xc3"), "entry 1 has the word b'caf.xc3'.*latin-1"),
        (b"1 1\na " + struct.pack("<f", np.inf), "not finite in the vector of 'a'"),
        ("1 2\na 0.123456 -0.654321\n", "If it is text"),
        (BODY, "If it is text"),
    ],
)
def test_a_broken_binary_file_is_named(load, data, message):
    with pytest.raises(ValueError, match=f"vectors.*{message}"):
        load(data, binary=True)


def test_an_archive_is_to_be_unpacked(tmp_path):
    (tmp_path / "glove.zip").write_bytes(b"PK\3\4")
    with pytest.raises(ValueError, match="is an archive; unpack it"):
        load_word2vec(tmp_path / "glove.zip")


def test_binary_entries_may_end_as_lines_do_on_windows(tmp_path):
    (path := tmp_path / "v.bin").write_bytes(b"2 1\r\na \0\0\0@\r\nb \0\0\0?\r\n")
    space = load_word2vec(path, binary=True)
    assert (space.vocabulary.words, space.vectors.tolist()) == (["a", "b"], [[2], [0.5]])
