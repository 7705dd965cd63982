from pathlib import Path

import numpy as np

import firth


def test_words_are_added_and_subtracted(built):
    expected = firth.load("dense.npz").most_similar(["king", "dog"], 3, negative=["cat"])
    assert built.rows("similar dense.npz king dog --negative cat -k 3") == expected
    assert "for a model of words" in built.error("similar index.npz cats dogs")


def test_subwords_and_positional_contexts(shell):
    Path("kings.txt").write_text("the king rules\nthe kings rule\na kingdom falls\n")
    shell("words kings.txt -o words.npz --min-count 1 --positional --dim 4 --subwords")
    assert "kingly" not in firth.load("words.npz").vocabulary
    words = firth.load("words.npz")
    assert repr(words).endswith("positional=True, subwords=True)>")
    assert shell.rows("vector words.npz kingly") == [("kingly", *words.vector("kingly").tolist())]
    assert shell.rows("similarity words.npz kingly King") == [
        ("kingly", "king", words.similarity("kingly", "king"))
    ]


def test_vectors_are_printed(built):
    expected = firth.load("dense.npz").embed(["the cat", "wine"]).tolist()
    assert built.rows("embed dense.npz -", "the cat\nwine") == [
        (0, *expected[0]),
        (1, *expected[1]),
    ]
    cells = {("cat", *hit) for hit in firth.load("words.npz").associates("cat", None)}
    assert set(built.rows("vector words.npz cat")) == cells


def test_vectors_leave_and_come_back(built):
    built("export word2vec dense.npz -o vectors.bin --binary")
    assert "--binary" in built.error("import word2vec vectors.bin -o back.npz")
    built("import word2vec vectors.bin -o back.npz --binary --max-size 5")
    np.testing.assert_array_equal(
        firth.load("back.npz").vectors, firth.load("dense.npz").vectors[:5]
    )


def test_documents_are_reduced(built):
    built("reduce index.npz -o topics.npz --dim 2")
    assert built.rows("search topics.npz wine") == firth.load("index.npz").reduce(2).search("wine")
    assert "--subwords is for a model of words" in built.error(
        "reduce index.npz -o t.npz --subwords"
    )


def test_the_ratings_column_is_named(built):
    Path("pairs.csv").write_text("a,b,x,y\nking,queen,9,1\ncat,wine,1,9\n")
    assert "unclear which is the rating; --column" in built.error("evaluate words.npz pairs.csv")
    scores = [built.rows(f"evaluate words.npz pairs.csv --column {c}")[0][1] for c in ("x", 3)]
    np.testing.assert_allclose(scores, [1, -1])


def test_a_word_cut_inside_a_character(shell):
    Path("cut.bin").write_bytes(b"1 2\ncaf\xc3 " + np.ones(2, "<f4").tobytes() + b"\n")
    assert "--errors" in shell.error("import word2vec cut.bin -o m --binary")
    shell("import word2vec cut.bin -o m --binary --errors replace")
    assert firth.load("m").vocabulary.words == ["caf\ufffd"]
