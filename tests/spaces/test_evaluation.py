import gzip
import math

import numpy as np
import pytest

from firth import WordSpace, evaluate_analogies, evaluate_pairs
from firth.spaces.evaluation.judgments import read_analogies, read_pairs

WORDS = [f"w{row}" for row in range(40)]
VECTORS = np.random.default_rng(0).normal(size=(40, 6)).astype(np.float32)
PAIRS = "café\ttea\t6.5\nnew\told\t1\nsun\tmoon\t-0.25\n"
QUESTIONS = ": family\nboy girl man woman\nhe she king queen\n: two words\na b c d\n"


@pytest.fixture(params=[None, range(6)], ids=["dense", "sparse"])
def space(request):
    return WordSpace(VECTORS, WORDS, request.param)


@pytest.fixture
def peer():
    vectors = pytest.importorskip("gensim.models").KeyedVectors(6)
    vectors.add_vectors(WORDS, VECTORS)
    return vectors


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "set.txt").write_bytes(text.encode(encoding))
        return tmp_path / "set.txt"

    return write


def test_pairs_agree_with_gensim(space, peer, write):
    rows = np.random.default_rng(1).integers(0, [22, 22, 9], (200, 3))
    path = write("".join(f"W{a}\tw{22 + b}\t{rating}\n" for a, b, rating in rows))
    _, spearman, missing = peer.evaluate_word_pairs(path)
    score = evaluate_pairs(space, path)
    assert score.spearman == pytest.approx(spearman.statistic, abs=1e-6)
    assert score[1:] == (pytest.approx(1 - missing / 100), (rows[:, 1] < 18).sum(), 200)


@pytest.mark.parametrize("max_size", [None, 25])
def test_analogies_agree_with_gensim(space, peer, write, max_size, monkeypatch):
    monkeypatch.setattr("firth.spaces.words.analogies._MOST_COSINES", 800)
    random = np.random.default_rng(2)
    lines = [" ".join(f"W{row}" for row in random.permutation(42)[:4]) for _ in range(600)]
    path = write("\n".join([": one", *lines[:300], ": two", *lines[300:]]))
    accuracy, sections = peer.evaluate_word_analogies(path, restrict_vocab=max_size or 99)
    right, wrong = (np.array([len(s[key]) for s in sections]) for key in ("correct", "incorrect"))
    score = evaluate_analogies(space, path, max_size=max_size)
    assert score.accuracy == accuracy > 0
    assert (score.covered, score.total) == (right[-1] + wrong[-1], 600)
    assert score.sections == dict(zip(["one", "two"], right / (right + wrong), strict=False))


def test_the_method_is_that_of_analogy(space, write):
    questions = [WORDS[at : at + 3] for at in range(30)]
    answered = [[*three, space.analogy(*three, method="mul")[0].name] for three in questions]
    path = write("\n".join(map(" ".join, answered)))
    assert evaluate_analogies(space, path, method="mul").accuracy == 1
    assert evaluate_analogies(space, path).accuracy < 1


def test_no_coverage_is_not_a_score_of_zero(space, write):
    pairs = evaluate_pairs(space, write(PAIRS))
    analogies = evaluate_analogies(space, write(QUESTIONS))
    assert math.isnan(pairs.spearman)
    assert math.isnan(analogies.accuracy)
    assert pairs[1:] == analogies[1:4] == (0, 0, 3)


@pytest.mark.parametrize(
    "text",
    [
        PAIRS,
        "\ufeff" + PAIRS.replace("\n", "\r\n"),
        PAIRS.replace("\n", "\r").rstrip(),
        PAIRS.replace("\t", "  "),
        PAIRS.replace("\t", ", "),
        PAIRS.replace("\n", "\ta remark\n"),
        PAIRS.replace("\t", ";").replace(".", ",").replace("\n", ";\n;;;\n"),
        "Ratings of 2002\n\nWord 1\tWord 2\tHuman (mean)\n" + PAIRS + "# the end\n",
        '"café","tea","6,5"\n"new","old",1\n"sun","moon",-.25\n',
    ],
)
def test_pairs_as_people_save_them(write, text):
    expected = [("café", "tea", 6.5), ("new", "old", 1), ("sun", "moon", -0.25)]
    assert read_pairs(write(text), "utf-8") == expected


@pytest.mark.parametrize(
    ("header", "line", "column"),
    [
        (
            "word1\tword2\tPOS\tSimLex999\tconc(w1)\tSimAssoc333\tSD(SimLex)",
            "A\tB\tN\tR\t2.7\t1\t.4",
            None,
        ),
        ("", "A\tB\tV\tR\tSYNONYMS", None),
        (",word1,word2,similarity", "I,A,B,R", None),
        ('"first","second","value"', "I,A,B,R", None),
        ("", "I A B R", None),
        ("id;left;right;value", "qI;A;B;R", None),
        ("Word 1,Word 2,Human (mean),1,2,3", "A,B,R,9,6,8", None),
        ("POS,word1,word2,score", "N,A,B,R", None),
        ("a,b,first,second", "A,B,7,R", "second"),
        ("", "A B R 7 8", 2),
        ("", "R A B", 0),
    ],
)
def test_the_rating_is_found_among_other_columns(write, header, line, column):
    expected = [("café", "tea", 6.5), ("new", "old", 1), ("sun", "1984", -0.25)]
    lines = [
        line.translate(dict(zip(b"IABR", map(str, (row, *pair)), strict=True)))
        for row, pair in enumerate(expected)
    ]
    assert read_pairs(write("\n".join([header, *lines])), "utf-8", column) == expected


@pytest.mark.parametrize(
    ("column", "message"), [("Score", "header has 'a', 'b', 'score'"), (3, "column must be")]
)
def test_a_column_that_is_not_there_is_refused(space, write, column, message):
    with pytest.raises(ValueError, match=message):
        evaluate_pairs(space, write("a,b,score\nw1,w2,3"), column=column)


@pytest.mark.parametrize("max_size", [40, 25])
def test_analogies_on_words_that_keep_their_case_agree_with_gensim(write, max_size):
    random = np.random.default_rng(3)
    spelled = random.permutation(
        [case + end for case in ("ab", "Ab", "AB") for end in "cdefghijklmnop"]
    )
    cased = spelled[:40].tolist()
    peer = pytest.importorskip("gensim.models").KeyedVectors(6)
    peer.add_vectors(cased, VECTORS)
    lines = [
        " ".join(f"Ab{end}" for end in random.permutation([*"cdefghijklmnop"])[:4])
        for _ in range(600)
    ]
    path = write("\n".join([": one", *lines]))
    accuracy, sections = peer.evaluate_word_analogies(path, restrict_vocab=max_size)
    score = evaluate_analogies(WordSpace(VECTORS, cased), path, max_size=max_size)
    assert score.accuracy == accuracy > 0
    assert score.covered == len(sections[-1]["correct"] + sections[-1]["incorrect"])


@pytest.mark.parametrize("text", [QUESTIONS, "Title\n\n" + QUESTIONS.replace(" ", "\t")])
def test_analogies_as_people_save_them(tmp_path, text):
    (tmp_path / "set.gz").write_bytes(gzip.compress(text.encode("utf-16")))
    assert read_analogies(tmp_path / "set.gz", "utf-16") == {
        "family": [["boy", "girl", "man", "woman"], ["he", "she", "king", "queen"]],
        "two words": [["a", "b", "c", "d"]],
    }


@pytest.mark.parametrize(
    ("evaluate", "text", "encoding", "message"),
    [
        (
            evaluate_pairs,
            PAIRS + "a\tb\tnan\n",
            "utf-8",
            "line 4 must hold just two words and a rating",
        ),
        (evaluate_pairs, PAIRS + "a\t3\n", "utf-8", "line 4 must hold"),
        (evaluate_pairs, "a\tb\t3\t4\n", "utf-8", "columns 2, 3, so it is unclear"),
        (evaluate_pairs, "a,b,x,y\nc,d,3,4\n", "utf-8", "columns 'x', 'y', so it is unclear"),
        (evaluate_pairs, "a,b,score\nc,d,3,4\n", "utf-8", "unclear which is the rating; column"),
        (evaluate_pairs, "a,b,1\nc,d,2\ne,f,6,5\n", "utf-8", "line 3 must hold"),
        (evaluate_pairs, "one\ttwo\trating\na\tb\t\n" + PAIRS, "utf-8", "line 2 must hold"),
        (evaluate_pairs, "a,b,6,5\n", "utf-8", "unclear"),
        (evaluate_pairs, "", "utf-8", "no line of"),
        (evaluate_pairs, PAIRS, "cp1252", "line 1 is not utf-8-sig text"),
        (evaluate_pairs, PAIRS, "utf-16", "encoding"),
        (evaluate_analogies, QUESTIONS + "a b c\n", "utf-8", "line 6 must hold just four words"),
        (evaluate_analogies, ": empty\n", "utf-8", "no line of four words"),
    ],
)
def test_a_broken_file_is_named(space, write, evaluate, text, encoding, message):
    with pytest.raises(ValueError, match=f"set.txt.*{message}"):
        evaluate(space, write(text, encoding))
